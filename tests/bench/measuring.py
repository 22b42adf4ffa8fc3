"""Time and memory of whole programs."""
import json
import os
import re
import shlex
import statistics
import subprocess
import time
from collections import namedtuple
from pathlib import Path

CpuTimes = namedtuple("CpuTimes", "own children")


def run(*argv):
    return subprocess.run([str(a) for a in argv], capture_output=True, text=True, check=True)


def medians(*commands, rounds, runs=1):
    """The median seconds of each command. They take turns, so that a change in the machine's load hits all alike."""
    samples = [[] for _ in commands]
    for _ in range(rounds):
        run("hyperfine", "--shell=none", "--output=pipe", "--runs", runs, "--export-json", "times.json",
            *(shlex.join(map(str, command)) for command in commands))
        for sample, result in zip(samples, json.loads(Path("times.json").read_text())["results"]):
            sample += result["times"]
    return [statistics.median(sample) for sample in samples]


def cpu_times(*command):
    """The CPU seconds of a program's own threads, and of the programs that it ran."""
    process = subprocess.Popen([str(a) for a in command], stdout=subprocess.DEVNULL)
    # Its clock can still be read after its end, until it is reaped. This is clock_getcpuclockid's formula on Linux.
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    own = time.clock_gettime(~process.pid << 3 | 2)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return CpuTimes(own, usage.ru_utime + usage.ru_stime - own)


def cpu_medians(*commands, rounds):
    """As `medians`, in CPU seconds on all cores, which other work on the machine disturbs less."""
    samples = [[sum(cpu_times(*command)) for command in commands] for _ in range(rounds)]
    return [statistics.median(sample) for sample in zip(*samples)]


def peak_mb(*command):
    run("/usr/bin/time", "-f", "%M", "-o", "peak", *command)
    return int(Path("peak").read_text()) / 1024


def heap_mb(*command):
    """For a program so small that its resident size hides the growth."""
    run("valgrind", "--tool=massif", "--massif-out-file=heap", *command)
    return max(map(int, re.findall(r"mem_heap_B=(\d+)", Path("heap").read_text()))) / 2**20
