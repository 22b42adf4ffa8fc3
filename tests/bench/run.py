"""Measures speed and memory against other tools, side by side. Usage: run.py KERNEL_BUDGET [ROW...]"""
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import cpu_medians, cpu_times, heap_mb, medians, peak_mb, run
from workloads import (COMPILE, HERE, NVCC, compile_kernels, find_cusparse, write_kernels, write_lock, write_log,
                       write_records)

KB = sys.argv[1]
TOOLS = Path(os.environ["KB_TEST_TOOLS"])
CUOBJDUMP = TOOLS / "cuda-13.2/bin/cuobjdump"
PROGRAMS = Path(KB).parents[1] / "tests"
EDITS = HERE.parent / "edits"


def row(work, measured):
    print(f"| {work} | {measured} |", flush=True)


def beside_real_compile(work, rounds):
    """Compiles k.cu with the real nvcc, with and without the wrapper in turns."""
    bare, wrapped = zip(*((cpu_times(*COMPILE), cpu_times(KB, *COMPILE)) for _ in range(rounds)))
    own = statistics.median(each.own for each in wrapped)
    share = statistics.median(each.own / each.children for each in wrapped)
    totals = [sorted(map(sum, side)) for side in (bare, wrapped)]
    spans = [f"{statistics.median(side):.2f} s ({side[0]:.2f} to {side[-1]:.2f})" for side in totals]
    row(work, f"{own * 1000:.1f} ms, {share:.2%} of nvcc's time; in all {spans[0]} bare, {spans[1]} wrapped")


def wrapper():
    write_kernels(20)
    for count in (4000, 100_000):
        write_lock(KB, COMPILE, count)
        beside_real_compile(f"A compile of 20 one-line kernels, with 50 rules and {count:,} baseline rows", 15)


def real_source():
    Path("k.cu").write_text("#include <cub/cub.cuh>\nvoid go(float* p, size_t& b, int n) {\n"
                            "cub::DeviceRadixSort::SortKeys(0, b, p, p, n); cub::DeviceReduce::Sum(0, b, p, p, n); }\n")
    run(KB, *COMPILE)
    run(KB, "init", "k.o.kernels.json")
    beside_real_compile("A compile of a CUB sort and sum, with `init`'s settings", 3)


def edits():
    sys.path.append(str(EDITS))
    import gate
    for names in (["held_out"], ["edits", "realistic", "reported"], ["relaunched"], ["more_edits"]):
        paths = [EDITS / f"{name}.txt" for name in names]
        scores = gate.score(Path(KB), Path(NVCC), paths, Path(names[0]).resolve())
        title = "The timed edits of " + ", ".join(f"`{path.name}`" for path in paths)
        for launch, score in (("unknown", scores.unknown), ("declared", scores.declared)):
            row(f"{title}, launch {launch}",
                f"{score.caught} of {score.slow} slow ones caught, {len(score.misnamed)} for another cause than "
                f"their label, {len(score.misplaced)} at a line that the edit left alone; "
                f"red on {len(score.false_alarms)} of {score.harmless} harmless ones")
        row(f"{title}, ratios", f"{scores.close} of {scores.edits} are expected within 25%")
    results = gate.reported(Path(KB), Path(NVCC), Path("reported").resolve())
    red = sum(bool(causes) for causes in results.values())
    row("The reported slowdowns, on sm_86", f"{red} of {len(results)} red")


def stability():
    others = [f"--other-nvcc={TOOLS / name / 'bin/nvcc'}" for name in ("cuda-12.9", "cuda-13.2")]
    lines = run(sys.executable, EDITS / "stability.py", PROGRAMS / "dump-hazards", EDITS / "edits.txt", ".", *others)
    for change, red, count in re.findall(r"(.*): (\d+) of (\d+) red", lines.stdout):
        change = re.sub(r"/\S*/cuda-([\d.]+)/bin/nvcc", r"CUDA \1", change)
        row(f"The edits' kernels rebuilt, {change}", f"{red} of {count} are worse")


def decoder():
    """Both are timed as whole programs. The long kernels show whether time and memory grow with the code."""
    def ours(cubin):
        return [PROGRAMS / "dump-code", "--once", cubin]

    sys.path.append(str(EDITS))
    import batch
    from edits import read
    sources = {edit.name: edit.source("after") for edit in read(EDITS / "more_edits.txt")}
    cubin = batch.Builder(Path.cwd(), "sm_90", str(TOOLS / "cuda-13.2/bin/nvcc")).build(sources)
    mine, theirs = medians(ours(cubin), [TOOLS / "cuda-13.2/bin/nvdisasm", "-plr", cubin], rounds=3)
    row(f"Decoding, flow and live registers of {len(sources)} kernels",
        f"{mine * 1000:.1f} ms, {theirs / mine:.0f} times faster than `nvdisasm -plr`")
    mine = medians([KB, "report", "--hazards", cubin], rounds=10)[0]
    row("`report --hazards` on them, with the model", f"{mine * 1000:.0f} ms, {theirs / mine:.0f} times faster")
    for steps in (0, 200, 2000):
        body = "".join(f"if (p[{i}] > x) p[{i} + threadIdx.x] = x = x * p[n + {i}] + 1;\n" for i in range(steps))
        Path("long.cu").write_text("__global__ void k(float* p, int n) { float x = 0; while (n--) {\n" + body + "} }\n")
        run(NVCC, "-arch=sm_90", "-cubin", "-w", "long.cu", "-o", f"{steps}.cubin")
    commands = [[KB, "report", "--hazards", f"{steps}.cubin"] for steps in (0, 200, 2000)]
    (t0, t1, t2), (m0, m1, m2) = medians(*commands, rounds=10, runs=5), [heap_mb(*command) for command in commands]
    row("The same, with hazards, on a kernel of 10 times the code",
        f"{(t2 - t0) / (t1 - t0):.1f} times the time, {(m2 - m0) / (m1 - m0):.1f} times the heap")


def small_object():
    compile_kernels(200)
    ours, theirs = medians([KB, "check", "saved.o"], [CUOBJDUMP, "-res-usage", "saved.o"], rounds=10, runs=10)
    row("`check` on an object of 200 kernels", f"{ours * 1000:.1f} ms; cuobjdump {theirs * 1000:.1f} ms")


def cusparse():
    library = find_cusparse()
    commands = [KB, "check", library], [CUOBJDUMP, "-res-usage", library]
    (ours, theirs), (our_mb, their_mb) = medians(*commands, rounds=7), [peak_mb(*c) for c in commands]
    row("`check` on cuSPARSE", f"{ours:.2f} s and {our_mb:.0f} MB: {theirs / ours:.1f} times faster than cuobjdump, "
        f"in {our_mb / their_mb:.2f} of its memory")


def records():
    command = compile_kernels(50)
    measured = []
    for count in (200, 2000):
        folder = write_records(KB, command, count)
        assert f"\n{count * 50} kernels" in run(KB, "check", folder).stdout
        measured.append((cpu_medians([KB, "check", folder], rounds=7)[0], peak_mb(KB, "check", folder)))
    (tenth, _), (seconds, mb) = measured
    row("`check` on 100,000 entries in 2,000 records, with a baseline",
        f"{seconds:.2f} s of CPU time and {mb:.0f} MB; a tenth of it takes {tenth / seconds:.2f} of the time")


def log():
    compile_kernels(20)
    for kind, with_commands in [("a third of it reports", True), ("nothing but reports", False)]:
        write_log(with_commands)
        ours, theirs = medians([KB, "check", "build.log"], ["grep", "-c", "ptxas", "build.log"], rounds=3)
        row(f"`check` on a 1 GB log, {kind}", f"{ours:.2f} s, {ours / theirs:.1f} times `grep -c ptxas`, in "
            f"{peak_mb(KB, 'check', 'build.log'):.0f} MB")


def budget_edit():
    compile_kernels(20)
    for i in range(500):
        Path(f"f{i}.cu").touch()
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nfind_package(KernelBudget REQUIRED)\n"
        f"kernel_budget_enable()\nset(CMAKE_CUDA_COMPILER_LAUNCHER {Path('nvcc').resolve().with_name('replay')})\n"
        + "".join(f"add_library(l{t} {' '.join(f'f{t * 20 + i}.cu' for i in range(20))})\n" for t in range(25)))
    shutil.copy("nvcc", "replay")
    for generator in ("Ninja", "Unix Makefiles"):
        shutil.rmtree("build", ignore_errors=True)
        run("cmake", "-B", "build", "-G", generator, f"-DCMAKE_PREFIX_PATH={Path(KB).parents[1]}",
            "-DCMAKE_CUDA_ARCHITECTURES=90")
        run("cmake", "--build", "build", "-j2")
        run(KB, "baseline", "accept", "build")
        seconds, quiet = {False: [], True: []}, True
        for edit in [False] + [False, True] * 5:
            if edit:
                Path("kernel-budget.toml").write_text(Path("kernel-budget.toml").read_text() + "\n")
            start = time.perf_counter()
            text = run("cmake", "--build", "build", "-j2").stdout
            seconds[edit].append(time.perf_counter() - start)
            quiet = quiet and "Building" not in text and "Linking" not in text
        idle = statistics.median(seconds[False])
        extra = statistics.median(seconds[True]) - idle
        row(f"A passing budget edit, 500 files, {generator}", f"{extra:.2f} s above a no-op build of {idle:.2f} s, "
            f"{'no' if quiet else 'WITH a'} compile or link")


def sweep():
    from tune import measure
    result = measure(Path(KB), Path(NVCC), Path.cwd())
    ratio = result["compiles_s"] / result["sweep_s"]
    row(f"The sweep of `tune` over {result['caps']} caps, on CUB kernels",
        f"{result['sweep_s']:.1f} s, {ratio:.1f} times faster than as many runs of `nvcc -c`")


def history():
    """Each commit changes the registers of three rows."""
    registers = [32] * 5000
    draw = random.Random(1)
    run("git", "init", "--initial-branch=main")
    with subprocess.Popen(["git", "fast-import", "--quiet"], stdin=subprocess.PIPE, text=True) as importer:
        for revision in range(1000):
            for i in draw.sample(range(len(registers)), 3):
                registers[i] += 1
            text = "version 2\n" + "".join(
                (f"\n[src/file{i // 20:03}.cu]\n" if i % 20 == 0 else "")
                + f"sm_90 13.0 Release registers={count} spill_stores=0 spill_loads=0 stack=0 shared_memory=0 "
                f"hazards=v2,cost:1500 kernel solver::stencil<float, {i}>(float const*, float*, int)\n"
                for i, count in enumerate(registers)) + "\nend\n"
            importer.stdin.write(f"commit refs/heads/main\ncommitter A <a@example.invalid> {revision} +0000\n"
                                 f"data 6\nAccept\nM 644 inline kernel-budget.lock\ndata {len(text)}\n{text}\n")
    assert len(json.loads(run(KB, "history", "--format", "json").stdout)["commits"]) == 1000
    ours, theirs = medians([KB, "history"], ["git", "log", "-p", "--", "kernel-budget.lock"], rounds=3)
    row("`history` of 1,000 revisions of a 5,000-row lock file",
        f"{ours:.1f} s, {ours / theirs:.1f} times `git log -p`")


def triton():
    from triton_cache import make_inputs
    Path("kernel-budget.toml").write_text("[defaults]\nmax_registers = 255\n")
    for mix, words in [("model", "matrix products, attention and activations"), ("small", "kernels of a few lines")]:
        cache, library = make_inputs(TOOLS / "triton-3.6", Path(mix).resolve(), 5000, mix)
        assert len(run(KB, "report", "--format", "csv", cache).stdout.splitlines()) == 1 + 5000
        ours, theirs = cpu_medians([KB, "check", cache], [KB, "check", library], rounds=10)
        row(f"`check` on a Triton cache of 5,000 {words}",
            f"{ours:.2f} s of CPU time, {ours / theirs:.1f} times their cubins as one library")


def html_page():
    from html_page import measure
    result = measure(Path(KB), Path.cwd())
    stall = f"{result['stall_ms']:.0f} ms" if result["stall_ms"] else "under 50 ms"
    row("The HTML report of 40,000 entries with a baseline, a tenth of them grown, in Chromium",
        f"{result['mb']:.1f} MB, loads in {result['load_s']:.2f} s; the longest stall is {stall}")


ROWS = {f.__name__: f for f in (
    edits, stability, wrapper, real_source, decoder, small_object, cusparse, records, log, budget_edit, sweep,
    history, triton, html_page)}

if __name__ == "__main__":
    if unknown := set(sys.argv[2:]) - set(ROWS):
        sys.exit(f"unknown row {unknown.pop()}; the rows are {', '.join(ROWS)}")
    print("| Work | Measured |\n|---|---|")
    for name in sys.argv[2:] or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            ROWS[name]()
