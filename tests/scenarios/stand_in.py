"""Runs `kernel-budget profile` with no GPU, on small Python programs that use the stand-in of tests/stand_in."""
import json
import subprocess
import sys
import textwrap

from harness import CUDA_BIN, NVCC, ROOT, TOOLS, missing
from once import made_once

SOURCES = ROOT / "tests" / "stand_in"
# A library that launches for its caller. With MARK, it has the name of one of cuBLAS's kernels inside.
FORWARDER = """extern void launch(void*, long, int*);
const char* mark = MARK;
void forward(void* work, long count, int* counter) { launch(work, count, counter); }
"""


def header_folders():
    """The toolkit's, if it has CUPTI and NVTX, or else those that `./dev tools` installs."""
    for top in (CUDA_BIN.parent, TOOLS / "cupti"):
        folders = [*top.glob("include"), *top.glob("extras/CUPTI/include"), *top.glob("targets/*/include")]
        if all(any((folder / name).exists() for folder in folders) for name in ("cupti.h", "nvtx3/nvToolsExt.h")):
            return folders
    missing("CUPTI's headers")


def build_libraries(folder):
    includes = [f"-isystem{path}" for path in header_folders()]
    subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", "-O1", "-w", *includes, SOURCES / "gpu.cpp", "-ldl",
                    "-Wl,-soname,libcuda.so.1", "-o", "libcuda.so.1"], cwd=folder, check=True)
    (folder / "cupti.so").symlink_to("libcuda.so.1")
    for name, mark in [("libcublas.so.13", ""), ("libstatic.so", "_Z4gemv16cublasGemvParams"), ("libmine.so", "")]:
        subprocess.run(["gcc", "-shared", "-fPIC", "-s", f'-DMARK="{mark}"', "-xc", "-", "-xnone", "libcuda.so.1",
                        "-o", name], input=FORWARDER, text=True, cwd=folder, check=True)


def libraries():
    return made_once("stand-in", build_libraries)


def cubin_of(source, arch="sm_90"):
    def compile_it(folder):
        (folder / "k.cu").write_text(source)
        subprocess.run([NVCC, "-cubin", "-std=c++17", f"-arch={arch}", "k.cu"], cwd=folder, check=True)

    return made_once(("cubin", source, arch), compile_it) / "k.cubin"


def program(project, body, name="app.py", start="driver.start_gpu()"):
    """The command for a program with that body, which has all of gpu.py at hand."""
    head = f"import ctypes, os, sys\nsys.path.insert(0, {str(SOURCES)!r})\nfrom gpu import *\n{start}\n"
    project.write(name, head + textwrap.dedent(body))
    return [sys.executable, "-BS", name]


def autotuning(cubins):
    """The launches of Triton's do_bench, which times one candidate after another.

    `cubins` maps a key to each candidate's file. The rest of the program has that candidate as scale[key].
    """
    paths = {key: str(path) for key, path in cubins.items()}
    return f"""
zero = Kernel(None, "vectorized_elementwise_kernel<FillFunctor<int>>")
scale = {{key: Kernel(load(path), "scale", 8, 8) for key, path in {paths}.items()}}
for candidate in scale.values():
    candidate(1, 32, 0, 0, count=6)
    for _ in range(10):
        zero(1, 32, caller=ctypes.CDLL(FOLDER / "libcublas.so.13"))
        driver.record_event()
        candidate(1, 32, 0, 0)
        driver.record_event()
"""


def profile(project, command, *options, output="run", env=None, **expected):
    """`command` is a program's body, or a list of words."""
    words = program(project, command) if isinstance(command, str) else command
    cupti = [] if "--cupti" in options else ["--cupti", libraries() / "cupti.so"]
    return project.kb("profile", "-o", output, *cupti, *options, "--", *words,
                      env={"STAND_IN": libraries(), **(env or {})}, **expected)


def recorded(project, folder="run"):
    return json.loads(project.read(f"{folder}/profile.json"))


def launches(project, folder="run"):
    """Each kernel's launches by its symbol, straight from the file."""
    return {kernel["symbol"]: kernel["launches"] for kernel in recorded(project, folder)["kernels"]}
