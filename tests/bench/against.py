"""Times two builds of kernel-budget on the same work, in turns. Usage: against.py EARLIER PRESENT

Each has a folder of its own, with the records and the lock file that it wrote itself.
"""
import contextlib
import os
import shutil
import sys
import tempfile

from measuring import medians, run
from workloads import compile_kernels, find_cusparse, write_lock, write_log, write_records

PROGRAMS = {"earlier": sys.argv[1], "present": sys.argv[2]}


def row(work, earlier, present):
    print(f"| {work} | {earlier * 1000:.1f} ms | {present * 1000:.1f} ms | {present / earlier:.2f} |", flush=True)


def compare_check(work, operand, **repeats):
    row(work, *medians(*([program, "check", operand] for program in PROGRAMS.values()), **repeats))


def in_own_folders(prepare):
    """Has each program prepare a copy of the current folder, and returns how to run each in its copy."""
    for name in PROGRAMS:
        shutil.rmtree(name, ignore_errors=True)
        shutil.copytree(".", name, ignore=shutil.ignore_patterns(*PROGRAMS))
        with contextlib.chdir(name):
            prepare(PROGRAMS[name])
    return [["env", "-C", name, program] for name, program in PROGRAMS.items()]


def turn_hazards_off(program):
    """A build that does not know the key has no hazards to turn off."""
    if "--hazards" in run(program, "report", "--help").stdout:
        with open("kernel-budget.toml", "a") as budget:
            budget.write('\n[baseline]\nhazards = "off"\n')


def wrapper():
    command = compile_kernels(20)
    for case, with_hazards in [("hazards off", False), ("as by default", True)]:
        def prepare(program):
            if not with_hazards:
                turn_hazards_off(program)
            write_lock(program, command, 4000)

        wrapped = [[*start, *command] for start in in_own_folders(prepare)]
        bare, earlier, present = medians(["env", "-C", ".", *command], *wrapped, rounds=100, runs=10)
        row(f"Added to a compile: 20 kernels, 50 rules, 4,000 baseline rows, {case}", earlier - bare, present - bare)


def small_object():
    compile_kernels(200)
    compare_check("`check` on an object of 200 kernels", "saved.o", rounds=100, runs=10)


def cusparse():
    compare_check("`check` on cuSPARSE", find_cusparse(), rounds=15)


def records():
    command = compile_kernels(50)
    starts = in_own_folders(lambda program: write_records(program, command, 2000))
    starts.append(["env", "-C", "earlier", PROGRAMS["present"]])
    earlier, present, on_same_files = medians(*([*start, "check", "build2000"] for start in starts), rounds=21)
    row("`check` on 100,000 entries with a baseline, both on the earlier one's files", earlier, on_same_files)
    row("The same, each on its own files", earlier, present)


def log():
    compile_kernels(20)
    for kind, with_commands in [("a third of it reports", True), ("nothing but reports", False)]:
        write_log(with_commands)
        compare_check(f"`check` on a 1 GB log, {kind}", "build.log", rounds=7)


if __name__ == "__main__":
    print("| Work | Earlier | Present | Ratio |\n|---|---|---|---|")
    for comparison in (wrapper, small_object, cusparse, records, log):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            comparison()
