"""Confirms `kernel-budget compare` and `tune -- COMMAND` on a GPU of sm_90.

  confirm_compare.py KERNEL_BUDGET FOLDER [PART[=COUNT]...]

The parts are edits, together, itself, loaded, ncu, tune, example, triton and record. COUNT is the number of edits or
trials. JOBS in the environment is how many trials run side by side. It needs nvcc 12.8, make, git, ncu, PyTorch
and Triton.
"""
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path.insert(0, str(HERE.parent / "edits"))
from edits import SIDES, Edit, read  # noqa: E402

KB = str(Path(sys.argv[1]).resolve())
JOBS = int(os.environ.get("JOBS", "1"))
UNCHANGED = 1.02  # No edit with this ratio or less may be called slower.
wrong = []


def run(*argv, cwd=None) -> subprocess.CompletedProcess:
    return subprocess.run(["timeout", "-s", "KILL", "150", *map(str, argv)], cwd=cwd, capture_output=True, text=True)


def expect(what: str, holds: bool, evidence="") -> None:
    print("ok   " if holds else "WRONG", what, evidence, flush=True)
    if not holds:
        wrong.append(what)


def all_edits() -> list[Edit]:
    """Those that change the launch come first, and the rest in a seeded order."""
    rest = [edit for name in ("edits", "more_edits", "held_out") for edit in read(HERE.parent / f"edits/{name}.txt")]
    random.Random(1).shuffle(rest)
    edits = read(HERE / "relaunched.txt") + rest
    for number, edit in enumerate(edits):
        edit.name = f"e{number}_{re.sub(r'[^a-z0-9]', '_', edit.name)}"
    return edits


def list_line(edit: Edit, side: str) -> str:
    """Compiles one side of an edit, with the edit's name for its kernel."""
    cubin = Path(f"{edit.name}.{side}.cubin")
    if not cubin.exists():
        source = cubin.with_suffix(".cu")
        source.write_text(edit.source(side))
        run("nvcc", "-arch=sm_90", "-cubin", "-lineinfo", f"-Dwork={edit.name}", source, "-o", cubin).check_returncode()
    shapes = [edit.settings.get(f"{key}_{side}", edit.settings[key]) for key in ("grid", "block")]
    sizes = [size for shape in shapes for size in (*shape.split("x"), "1", "1")[:3]]
    return f"{cubin} {edit.name} {' '.join(sizes)} {edit.settings['n']}\n"


def commands(edits: list[Edit], name: str, rounds: int = 10) -> list[str]:
    """The old and the new program."""
    for side in SIDES:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            Path(f"{name}.{side}").write_text("".join(pool.map(list_line, edits, [side] * len(edits))))
    return [f"./run_edits {name}.{side} {rounds} lock" for side in SIDES]


def compare(old: str, new: str, seconds: int = 20) -> dict:
    result = run(KB, "compare", "--format=json", f"--time-limit={seconds}", old, new)
    return json.loads(result.stdout) if result.stdout else {"verdict": result.stderr[-300:], "runs": 0, "work": []}


def compare_each(pairs: list[list[str]]) -> list[dict]:
    with ThreadPoolExecutor(JOBS) as pool:
        return list(pool.map(lambda pair: compare(pair[0], pair[1]), pairs))


def row_of(result: dict, edit: Edit) -> dict:
    return next((row for row in result["work"] if row["new"] and row["new"]["name"] == edit.name), {})


def score(part: str, edits: list[Edit], results: list[dict], verdicts: list[str]) -> None:
    Path(f"{part}.json").write_text(json.dumps([
        dict(edit=edit.name, known=edit.settings["ratio"], verdict=verdict, runs=result["runs"],
             row=row_of(result, edit))
        for edit, result, verdict in zip(edits, results, verdicts)]))
    trials = list(zip(edits, results, verdicts))
    slow = [trial for trial in trials if trial[0].is_slow]
    unchanged = [trial for trial in trials if float(trial[0].settings["ratio"]) <= UNCHANGED]
    for group, is_slow in ((slow, True), (unchanged, False)):
        misses = [(edit.name, edit.settings["ratio"], row_of(result, edit).get("ratio"), verdict)
                  for edit, result, verdict in group if (verdict == "slower") != is_slow]
        expect(f"{part}: {len(group)} {'slow' if is_slow else 'unchanged'} edits", not misses,
               f"{Counter(trial[2] for trial in group)}, runs {Counter(trial[1]['runs'] for trial in group)} {misses}")


def edits_part(count: int = 1000) -> None:
    edits = all_edits()[:count]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = compare_each(list(pool.map(lambda edit: commands([edit], edit.name), edits)))
    score("edits", edits, results, [result["verdict"] for result in results])


def together_part(count: int = 1000) -> None:
    """All the edits are kernels of one program."""
    edits = all_edits()[:count]
    old, new = commands(edits, "together", rounds=3)
    result = compare(old, new)
    print("together:", result["verdict"])
    score("together", edits, [result] * len(edits), [row_of(result, edit).get("verdict", "") for edit in edits])


def against_itself(part: str, count: int) -> None:
    programs = [commands([edit], edit.name)[0] for edit in all_edits()[:min(count, 16)]]
    results = compare_each([[programs[trial % len(programs)]] * 2 for trial in range(count)])
    verdicts = Counter(result["verdict"] for result in results)
    allowed = {"same", "faster", "cannot tell"} if part == "loaded" else {"same"}
    expect(f"{part}: {count} trials", set(verdicts) <= allowed,
           f"{verdicts}, runs {Counter(r['runs'] for r in results)}")


def itself_part(count: int = 200) -> None:
    against_itself("itself", count)


@contextmanager
def busy_gpu() -> Iterator[None]:
    commands(all_edits()[:1], "load")
    with subprocess.Popen(["./run_edits", "load.after", "300000"]) as load:
        try:
            yield
            expect("the load ran throughout", load.poll() is None)
        finally:
            load.kill()


def loaded_part(count: int = 20) -> None:
    with busy_gpu():
        against_itself("loaded", count)


def record_part(count: int = 16) -> None:
    """Writes runs.csv, of which tests/data/h200_runs.csv is a copy: each kernel's nanoseconds in each run."""
    edits = all_edits()[:16]
    old, new = commands(edits, "record")
    lines = ["run," + ",".join(edit.name for edit in edits)]

    def record(label: str, command: str, runs: int) -> None:
        for _ in range(runs):
            run(KB, "profile", "-o", "profile", "--", *command.split()).check_returncode()
            kernels = json.loads(Path("profile/profile.json").read_text())["kernels"]
            times = {kernel["symbol"]: kernel["launches"][0]["nanoseconds"] for kernel in kernels}
            lines.append(",".join([label, *(str(times[edit.name]) for edit in edits)]))
            Path("runs.csv").write_text("\n".join(lines) + "\n")

    record("old", old, count)
    record("new", new, 3)
    with busy_gpu():
        record("loaded", old, count // 2)


def seconds_of(*argv) -> float:
    start = time.monotonic()
    result = run(*argv)
    seconds = time.monotonic() - start
    has_run = result.returncode in (0, 1) and "ERROR" not in result.stdout
    expect(f"{Path(argv[0]).name} ran", has_run, f"{seconds:.1f} s")
    return seconds


def ncu_part(count: int = 200) -> None:
    """ncu gets each side once, with its default sections. `count` is the number of launches."""
    old, new = commands(all_edits()[:1], "ncu", rounds=count)
    ours = seconds_of(KB, "compare", old, new)
    theirs = sum(seconds_of("ncu", "--clock-control=none", *command.split()) for command in (old, new))
    expect(f"ncu: 10 times faster at {count} launches", theirs >= 10 * ours, f"{ours:.1f} s against {theirs:.1f} s")


def tune_part() -> None:
    Path("build").mkdir(exist_ok=True)
    Path("Makefile").write_text(f"build/capped: build/capped.o\n\tnvcc -arch=sm_90 $< -o $@\n"
                                f"build/capped.o:\n\t{KB} nvcc -arch=sm_90 -c {HERE}/capped.cu -o $@\n")
    run("make").check_returncode()
    built = Path("build/capped").read_bytes()
    for kernel, advice in (("gains", "Use __maxnreg__"), ("loses", "Leave it as it is")):
        result = run(KB, "tune", kernel, "build", "--build=make", "--", "build/capped")
        expect(f"tune: {kernel}", advice in result.stdout, "\n" + (result.stdout or result.stderr))
    expect("tune: the build is as it was", Path("build/capped").read_bytes() == built)


def example_part() -> None:
    """Follows the manual's page."""
    shutil.copytree(ROOT / "examples/compare", "example")
    steps = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/guide-gpu.md").read_text().split("\n## ")[1])
    commit = "git init -q && git add . && git -c user.name=Ada -c user.email=ada@example.invalid commit -qm Start"
    result = run("bash", "-c", f"exec 2>&1; PATH={Path(KB).parent}:$PATH; {commit}\n{''.join(steps)}", cwd="example")
    holds = re.search(r"(?m)^slower .* fade$", result.stdout) and "accept --kernel limit build" in result.stdout
    expect("example", bool(holds), "\n" + result.stdout)


def triton_part() -> None:
    os.environ["TRITON_CACHE_DIR"] = str(Path("triton").resolve())
    result = compare(f"{sys.executable} {HERE}/autotuned.py 256", f"{sys.executable} {HERE}/autotuned.py 512")
    expect("triton: the run that autotunes is left out", (result["verdict"], result["runs"]) == ("slower", 4),
           (result["verdict"], result["work"][:1]))


def main() -> None:
    Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[2])
    if not Path("run_edits").exists():
        run("nvcc", "-arch=sm_90", HERE / "run_edits.cu", "-o", "run_edits").check_returncode()
    for part in sys.argv[3:] or ["edits", "together", "itself", "loaded", "ncu", "tune", "example", "triton"]:
        name, *count = part.split("=")
        start = time.monotonic()
        globals()[f"{name}_part"](*map(int, count))
        print(f"      {part} took {time.monotonic() - start:.0f} s", flush=True)
    sys.exit(f"wrong: {wrong}" if wrong else 0)


if __name__ == "__main__":
    main()
