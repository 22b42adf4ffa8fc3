"""The inputs that the benchmarks share. Each function fills the current folder."""
import os
import shutil
from pathlib import Path

from measuring import run

HERE = Path(__file__).resolve().parent
NVCC = shutil.which("nvcc")
COMPILE = [NVCC, "-arch=sm_90", "-MD", "-MF", "k.d", "-c", "k.cu", "-o", "k.o"]


def write_kernels(count):
    """A source of that many kernels, and a budget of 50 rules."""
    Path("kernel-budget.toml").write_text("[defaults]\nmax_registers = 128\nmax_spill_bytes = 0\n" + "".join(
        f'\n[[kernel]]\nname = "stencil<float, {i % 20}>"\narch = ">=sm_80"\nmax_registers = {64 + i}\n'
        'reason = "measured"\n' for i in range(50)))
    Path("k.cu").write_text(
        "namespace solver { template <class T, int N> __global__ void stencil(const T* in, T* out, int n) "
        "{ out[threadIdx.x] = in[n + N] * N; }\n"
        + "".join(f"template __global__ void stencil<float, {i}>(const float*, float*, int);\n" for i in range(count))
        + "}\n")


def compile_kernels(count):
    """Compiles such a source for real, and returns the command of a stand-in that replays that compile."""
    write_kernels(count)
    result = run(NVCC, "-arch=sm_90", "-Xptxas=-v", "-MD", "-c", "k.cu", "-o", "saved.o")
    Path("saved.log").write_text(result.stderr)
    Path("saved.headers").write_text(Path("saved.d").read_text().split("\n", 1)[1])
    run("g++", "-std=c++20", "-O2", "-static", HERE / "replay.cpp", "-o", "nvcc")
    os.environ["REPLAY"] = os.getcwd()
    return ["./nvcc", *COMPILE[1:]]


def write_lock(program, command, count):
    """A lock file of `count` rows, of which the last 20 are the command's."""
    Path("kernel-budget.lock").unlink(missing_ok=True)
    run(program, *command)
    run(program, "baseline", "accept", "k.o.kernels.json")
    head, rows = Path("kernel-budget.lock").read_text().removesuffix("end\n").split("[k.cu]")
    names = [f"dir{i}/file.cu" for i in range(count // 20 - 1)] + ["k.cu"]
    Path("kernel-budget.lock").write_text(head + "".join(f"[{name}]{rows}" for name in names) + "end\n")


def write_records(program, command, count):
    """A build folder with copies of the command's record under other names, and their baseline."""
    Path("kernel-budget.lock").unlink(missing_ok=True)
    run(program, *command)
    template = Path("k.o.kernels.json").read_text()
    folder = Path(f"build{count}")
    folder.mkdir()
    for i in range(count):
        Path(f"f{i}.cu").touch()
        text = template.replace("k.cu", f"f{i}.cu").replace("6solver", f"6s{i:05}").replace("solver", f"s{i:05}")
        (folder / f"f{i}.o.kernels.json").write_text(text.replace("k.o", f"f{i}.o"))
    run(program, "baseline", "accept", folder)
    return folder


def write_log(with_commands):
    """A gigabyte of the saved compile's report. With commands and warnings between, the reports are a third of it."""
    piece = Path("saved.log").read_text()
    if with_commands:
        includes = " ".join(f"-I/src/third_party/library{i}/include" for i in range(20))
        command = (f"[12/900] /usr/local/cuda/bin/nvcc {includes} -c /src/k.cu -o k.o\n"
                   '/src/k.cu(12): warning #177-D: variable "n" was declared but never referenced\n')
        piece = command * (2 * len(piece) // len(command)) + piece
    block = piece * (10_000_000 // len(piece))
    with open("build.log", "w") as file:
        for _ in range(100):
            file.write(block)


def find_cusparse():
    Path("kernel-budget.toml").write_text("[defaults]\nmax_registers = 255\n")
    return min(Path(os.environ["KB_TEST_LIBRARIES"]).glob("libcusparse.so*"))
