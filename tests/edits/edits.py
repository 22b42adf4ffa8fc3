#!/usr/bin/env python3
"""Turns a file of edits into pairs of kernels, and times them on a GPU.

  edits.py write EDITS DIRECTORY   writes DIRECTORY/NAME/{before,after}/work.cu
  edits.py time EDITS DIRECTORY    also compiles and runs them (needs CuPy and a GPU), and prints a table
"""
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

SIDES = ("before", "after")
SLOW = 1.25  # The least ratio of a slow edit.
HARMLESS = 1.05  # The greatest ratio of a harmless one.

BUFFER_FLOATS = 1 << 26  # 256 MiB, so that no buffer fits a cache.
WARM_UP_ROUNDS = 3
TIMED_ROUNDS = 9
LAUNCHES_A_ROUND = 3


@dataclass
class Edit:
    name: str
    settings: dict[str, str]
    lines: list[str] = field(default_factory=list)

    @property
    def is_slow(self) -> bool:
        return float(self.settings["ratio"]) >= SLOW

    @property
    def is_harmless(self) -> bool:
        return float(self.settings["ratio"]) <= HARMLESS

    def source(self, side: str) -> str:
        own, other = ("-", "+") if side == "before" else ("+", "-")
        kept = (line for line in self.lines if not line.startswith(other))
        return "".join((" " + line[1:] if line.startswith(own) else line) + "\n" for line in kept)

    def new_lines(self) -> set[int]:
        """The numbers of the lines that only the new version has."""
        kept = (line for line in self.lines if not line.startswith("-"))
        return {number for number, line in enumerate(kept, 1) if line.startswith("+")}

    def shape(self, key: str, side: str = "before") -> tuple[int, ...]:
        text = self.settings.get(f"{key}_{side}", self.settings[key])
        return tuple(int(size) for size in text.split("x"))


def read(path: Path) -> list[Edit]:
    edits: list[Edit] = []
    for line in path.read_text().splitlines():
        if line.startswith("=== "):
            name, *settings = line.split()[1:]
            edits.append(Edit(name, dict(setting.split("=", 1) for setting in settings)))
        elif edits:
            edits[-1].lines.append(line)
    return edits


def source_path(directory: Path, edit: Edit, side: str) -> Path:
    return directory / edit.name / side / "work.cu"


def write(edits: list[Edit], directory: Path) -> list[Path]:
    paths = []
    for edit in edits:
        for side in SIDES:
            path = source_path(directory, edit, side)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(edit.source(side))
            paths.append(path)
    return paths


def milliseconds(edit: Edit, side: str, cubin: Path) -> float:
    import cupy  # type: ignore

    work = cupy.RawModule(path=str(cubin)).get_function("work")
    random = cupy.random.RandomState(1)
    buffers = [random.uniform(0.5, 1.5, BUFFER_FLOATS, dtype=cupy.float32) for _ in range(3)]
    arguments = (*buffers, cupy.int32(edit.settings["n"]))
    start, stop = cupy.cuda.Event(), cupy.cuda.Event()
    times: list[float] = []
    for _ in range(WARM_UP_ROUNDS + TIMED_ROUNDS):
        start.record()
        for _ in range(LAUNCHES_A_ROUND):
            work(edit.shape("grid", side), edit.shape("block", side), arguments)
        stop.record()
        stop.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, stop) / LAUNCHES_A_ROUND)
    return statistics.median(times[WARM_UP_ROUNDS:])


def build(source: Path) -> None:
    subprocess.run(["nvcc", "-arch=native", "-cubin", source, "-o", source.with_suffix(".cubin")], check=True)


def time(edits: list[Edit], directory: Path) -> None:
    with ThreadPoolExecutor() as pool:
        list(pool.map(build, write(edits, directory)))
    print("edit\tbefore_ms\tafter_ms\tratio")
    for edit in edits:
        cubins = (source_path(directory, edit, side).with_suffix(".cubin") for side in SIDES)
        before, after = (milliseconds(edit, side, cubin) for side, cubin in zip(SIDES, cubins))
        print(f"{edit.name}\t{before:.3f}\t{after:.3f}\t{after / before:.2f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("write", "time"):
        sys.exit(__doc__)
    action = write if sys.argv[1] == "write" else time
    action(read(Path(sys.argv[2])), Path(sys.argv[3]))
