#!/usr/bin/env python3
"""Scores the whole gate on timed edits: `init` on the old kernels, then a wrapped compile of the new ones."""
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import batch
import edits

OCCUPANCY_METRICS = ("registers", "shared_memory", "low_occupancy")
CLOSE = 1.25  # An expected ratio is close if it is within this factor of the measured one.
WHOLE_TIME = re.compile(r"known_cost:([^/,\s]+)")


@dataclass
class Error:
    metric: str  # Or cause.
    line: int


Errors = dict[str, list[Error]]  # By kernel.


@dataclass
class Score:
    slow: int
    harmless: int
    missed: list[str]
    misnamed: list[str]  # Caught, but the labelled cause is not among the errors.
    misplaced: list[str]  # Caught, but no error is at a line that the edit wrote, though it wrote some.
    false_alarms: list[str]

    @property
    def caught(self) -> int:
        return self.slow - len(self.missed)


@dataclass
class Scores:
    unknown: Score  # With nothing said of the launches.
    declared: Score
    edits: int
    close: int  # How many of them have a close ratio, with the launches declared.


@dataclass
class Project:
    program: Path
    nvcc: Path
    arch: str
    folder: Path

    def run(self, *argv: object) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([str(self.program), *map(str, argv)], cwd=self.folder, capture_output=True, text=True,
                              env={**os.environ, "KERNEL_BUDGET_LINES": "off"})

    def compile(self, source: str) -> int:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "all.cu").write_text(source)
        return self.run(self.nvcc, f"-arch={self.arch}", "-cubin", "-lineinfo", "-w", "all.cu", "-MD", "-MF", "all.d",
                        "-o", "all.cubin").returncode

    def adopt(self, source: str) -> None:
        assert self.compile(source) == 0
        self.run("init", ".").check_returncode()

    def errors(self, *options: str) -> Errors:
        found: Errors = {}
        for finding in json.loads(self.run("check", "--format", "json", *options, ".").stdout)["findings"]:
            if finding["severity"] == "error":
                error = Error(finding["metric"], finding.get("line") or 0)
                found.setdefault(finding["name"].split("(")[0].split("::")[-1], []).append(error)
        return found

    def errors_after(self, source: str) -> Errors:
        status = self.compile(source)
        found = self.errors()
        assert status == (1 if found else 0), "the compile and `check` disagree"
        return found

    def declare(self, timed: list[edits.Edit], side: str) -> None:
        """Writes declared.toml: the budget of `init`, with a lock file of its own and a rule for each launch."""
        budget = (self.folder / "kernel-budget.toml").read_text().replace("kernel-budget.lock", "declared.lock")
        for edit in timed:
            budget += (f'[[kernel]]\nname = "{edit.name}"\nblock_size = {list(edit.shape("block", side))}\n'
                       f'grid_size = {list(edit.shape("grid", side))}\narguments = {{ 4 = {edit.settings["n"]} }}\n')
        (self.folder / "declared.toml").write_text(budget)

    def accept_declared(self) -> dict[str, float]:
        """Returns the time that the model expects of each launch."""
        self.run("baseline", "accept", "--budget", "declared.toml", ".").check_returncode()
        rows = (self.folder / "declared.lock").read_text().splitlines()
        return {row.split()[-1]: float(time[1]) for row in rows if (time := WHOLE_TIME.search(row))}


def is_named(cause: str, errors: list[Error]) -> bool:
    metrics = [error.metric for error in errors]
    is_spill = cause == "local_memory" and any(metric.startswith("spill") for metric in metrics)
    return cause in metrics or is_spill or (cause == "occupancy" and any(m in OCCUPANCY_METRICS for m in metrics))


def tally(timed: list[edits.Edit], red: Errors) -> Score:
    def names(holds: Callable[[edits.Edit], object]) -> list[str]:
        return [edit.name for edit in timed if holds(edit)]

    caught = names(lambda e: e.is_slow and e.name in red)
    return Score(
        slow=len(names(lambda e: e.is_slow)),
        harmless=len(names(lambda e: e.is_harmless)),
        missed=names(lambda e: e.is_slow and e.name not in red),
        misnamed=names(lambda e: e.name in caught and "cause" in e.settings
                       and not is_named(e.settings["cause"], red[e.name])),
        misplaced=names(lambda e: e.name in caught and e.new_lines()
                        and e.new_lines().isdisjoint(error.line for error in red[e.name])),
        false_alarms=names(lambda e: e.is_harmless and e.name in red),
    )


def score(program: Path, nvcc: Path, paths: list[Path], folder: Path) -> Scores:
    timed = [edit for path in paths for edit in edits.read(path)]
    before, after = (batch.merge({edit.name: edit.source(side) for edit in timed}) for side in edits.SIDES)
    project = Project(program, nvcc, "sm_90", folder)
    project.adopt(before)
    project.declare(timed, "before")
    old_times = project.accept_declared()
    unknown = tally(timed, project.errors_after(after))
    project.declare(timed, "after")
    declared = tally(timed, project.errors("--budget", "declared.toml"))
    new_times = project.accept_declared()
    deviations = [new_times[e.name] / old_times[e.name] / float(e.settings["ratio"]) for e in timed]
    return Scores(unknown, declared, len(timed), sum(1 / CLOSE <= deviation <= CLOSE for deviation in deviations))


def reported(program: Path, nvcc: Path, folder: Path) -> dict[str, list[str]]:
    """Why each of reported/ fails on sm_86."""
    results = {}
    for path in sorted((Path(__file__).parent / "reported").glob("*.cu")):
        project = Project(program, nvcc, "sm_86", folder / path.stem)
        project.adopt(path.read_text())
        found = project.errors_after("#define AFTER\n" + path.read_text())
        results[path.stem] = [error.metric for errors in found.values() for error in errors]
    return results


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit("usage: gate.py KERNEL_BUDGET NEW_DIRECTORY EDITS...")
    print(score(Path(sys.argv[1]).resolve(), Path("nvcc"), [Path(name) for name in sys.argv[3:]], Path(sys.argv[2])))
