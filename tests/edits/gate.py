#!/usr/bin/env python3
"""Scores the whole gate on timed edits: `init` on the old kernels, then a wrapped compile of the new ones."""
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import batch
import edits

OCCUPANCY_METRICS = ("registers", "shared_memory")


@dataclass
class Score:
    slow: int
    harmless: int
    missed: list[str]
    misnamed: list[str]  # Caught, but the labelled cause is not among the errors.
    false_alarms: list[str]

    @property
    def caught(self) -> int:
        return self.slow - len(self.missed)


def errors(program: Path, nvcc: Path, arch: str, versions: list[str], folder: Path) -> dict[str, list[str]]:
    """The metrics or causes for which each kernel fails when the first version of a source becomes the second."""

    def run(*argv: object) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([str(program), *map(str, argv)], cwd=folder, capture_output=True, text=True,
                              env={**os.environ, "KERNEL_BUDGET_LINES": "off"})

    compile_it = [nvcc, f"-arch={arch}", "-cubin", "-w", "all.cu"]
    folder.mkdir(parents=True)
    (folder / "all.cu").write_text(versions[0])
    run(*compile_it).check_returncode()
    run("init", ".").check_returncode()
    (folder / "all.cu").write_text(versions[1])
    status = run(*compile_it).returncode
    found: dict[str, list[str]] = {}
    for finding in json.loads(run("check", "--format", "json", ".").stdout)["findings"]:
        if finding["severity"] == "error":
            found.setdefault(finding["name"].split("(")[0].split("::")[-1], []).append(finding["metric"])
    assert status == (1 if found else 0), "the compile and `check` disagree"
    return found


def is_named(cause: str, metrics: list[str]) -> bool:
    is_spill = cause == "local_memory" and any(metric.startswith("spill") for metric in metrics)
    return cause in metrics or is_spill or (cause == "occupancy" and any(m in OCCUPANCY_METRICS for m in metrics))


def score(program: Path, nvcc: Path, path: Path, folder: Path) -> Score:
    timed = edits.read(path)
    versions = [batch.merge({edit.name: edit.source(side) for edit in timed}) for side in edits.SIDES]
    red = errors(program, nvcc, "sm_90", versions, folder)
    slow = [edit for edit in timed if edit.is_slow]
    harmless = [edit.name for edit in timed if edit.is_harmless]
    return Score(
        slow=len(slow),
        harmless=len(harmless),
        missed=[edit.name for edit in slow if edit.name not in red],
        misnamed=[e.name for e in slow if e.name in red and not is_named(e.settings["cause"], red[e.name])],
        false_alarms=[name for name in harmless if name in red],
    )


def reported(program: Path, nvcc: Path, folder: Path) -> dict[str, list[str]]:
    """Why each of reported/ fails on sm_86."""
    results = {}
    for path in sorted((Path(__file__).parent / "reported").glob("*.cu")):
        versions = [path.read_text(), "#define AFTER\n" + path.read_text()]
        results[path.stem] = sum(errors(program, nvcc, "sm_86", versions, folder / path.stem).values(), [])
    return results


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit("usage: gate.py KERNEL_BUDGET EDITS NEW_DIRECTORY")
    print(score(Path(sys.argv[1]).resolve(), Path("nvcc"), Path(sys.argv[2]), Path(sys.argv[3])))
