"""What the scenarios share: the tools under test, a project folder, and kernels with known traits.

`./dev test` sets the environment:
  KB_TEST_PREFIX     where kernel-budget is installed
  KB_TEST_BUILD      the build directory, with the programs of tests/tools
  KB_TEST_NVCC       the nvcc to use (default: the one on PATH)
  KB_TEST_TOOLS      the folder of the extra tools that `./dev tools` installs
  KB_TEST_LIBRARIES  the folder of cuRAND, cuBLAS and cuSPARSE
  KB_TEST_STRICT     if set, a missing tool fails its tests instead of skipping them
"""
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from once import share_trials

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "tests" / "kernels"
LOGS = ROOT / "tests" / "logs"
PREFIX = Path(os.environ.get("KB_TEST_PREFIX", ROOT / "build")).resolve()
BUILD = Path(os.environ.get("KB_TEST_BUILD", ROOT / "build")).resolve()
KB = PREFIX / "bin" / "kernel-budget"
DROP_IN = PREFIX / "libexec" / "kernel-budget" / "nvcc"
TOOLS = Path(os.environ.get("KB_TEST_TOOLS", Path.home() / ".cache" / "kernel-budget" / "tools"))
# The nvcc on PATH may be a script far from its toolkit, as Debian's is. The scenarios make such scripts themselves.
DRY_RUN = subprocess.check_output([os.environ.get("KB_TEST_NVCC") or "nvcc", "--dryrun", "-c", "k.cu"],
                                  stderr=subprocess.STDOUT, text=True)
CUDA_BIN = Path(re.findall(r"_HERE_=(.*)", DRY_RUN)[0])
NVCC = CUDA_BIN / "nvcc"
LIBRARIES = Path(os.environ.get("KB_TEST_LIBRARIES", TOOLS / "libraries" / "lib"))
TOOLKIT = re.findall(r"release (\d+\.\d+)", subprocess.check_output([NVCC, "--version"], text=True))[0]
TOOLKIT_VERSION = tuple(map(int, TOOLKIT.split(".")))


def missing(what):
    if os.environ.get("KB_TEST_STRICT"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing; `./dev tools` installs it")


def tool(name, within=None):
    """A program on PATH, or in one of the environments under TOOLS, such as "current" or "cuda-13.2"."""
    path = TOOLS / within / "bin" / name if within else Path(shutil.which(name) or "/missing")
    if not path.exists():
        missing(within or name)
    return path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in two minutes"
        time.sleep(0.005)


def clang_layout(project):
    """The options that give clang a toolkit. It wants the classic layout, and one header of cuRAND's."""
    toolkit = tool("nvcc", "cuda-12.0").parents[1]
    (project / "cuda").mkdir()
    for name, target in [("bin", "bin"), ("nvvm", "nvvm"), ("include", "targets/x86_64-linux/include"),
                         ("lib64", "targets/x86_64-linux/lib")]:
        (project / "cuda" / name).symlink_to(toolkit / target)
    project.write("stubs/curand_mtgp32_kernel.h", "")
    return ["--cuda-path=cuda", "-Istubs"]


def heavy(name="heavy", live=48, attributes=""):
    """A kernel that keeps `live` floats in registers; under a lower cap it spills. Needs pressure.cuh."""
    return (f'#include "pressure.cuh"\n__global__ void {attributes} {name}(float* p, int n) '
            f"{{ p[0] = pressure<{live}>(p, n); }}\n")


def light(name="light"):
    return f"__global__ void {name}(float* p) {{ p[0] = 1; }}\n"


def shared(name="tiled", floats=1024):
    return (f"__global__ void {name}(float* p, int n) {{ __shared__ float s[{floats}]; s[threadIdx.x] = p[n];"
            " __syncthreads(); p[0] = s[n]; }\n")


ANY_GROWTH = '[baseline]\nregisters = "any"\n'

# Launch bounds that leave 32 registers a thread on sm_80 and sm_90.
CAPPED = "__launch_bounds__(1024, 2)"


def forwarder(project, name, command):
    """A script that runs `command` with its own arguments added."""
    path = project.write(name, f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)
    return path


def ptxas_figures(text):
    """{(symbol, arch): figures} from plain `-Xptxas -v` output, read without the program under test."""
    figures = {}
    pattern = (r"Compiling entry function '(\S+)' for '(\w+)'\n.*\n\s+(\d+) bytes stack frame, "
               r"(\d+) bytes spill stores, (\d+) bytes spill loads\n.*Used (\d+) registers(.*)")
    for symbol, arch, frame, stores, loads, registers, rest in re.findall(pattern, text):
        smem = re.search(r"(\d+) bytes smem", rest)
        figures[symbol, arch] = dict(registers=int(registers), spill_stores=int(stores), spill_loads=int(loads),
                                     stack_frame=int(frame), shared_memory=int(smem[1]) if smem else 0)
    assert len(figures) == len(set(re.findall(r"Compiling entry function (.*)", text)))
    return figures


def reported_figures(kernels):
    """The same form, from the kernels of a JSON report."""
    keys = ("registers", "spill_stores", "spill_loads", "stack_frame", "shared_memory")
    return {(k["symbol"], k["arch"]): {key: k[key] for key in keys} for k in kernels}


def quick_standard(argv):
    """Most of a small compile is the standard library's headers, which are a third shorter before C++17."""
    return [] if any(str(a).startswith("-std") for a in argv) else ["-std=c++14"]


class Project:
    """A folder to write files and run commands in. Each command's exit status is asserted: zero by default."""

    def __init__(self, path):
        self.path = path
        self.log = path.parent / f"{path.name}.log"
        path.mkdir(parents=True, exist_ok=True)
        shutil.copy(KERNELS / "pressure.cuh", path)

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, text):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(text)
        return self / name

    def read(self, name):
        return (self / name).read_text()

    def copy(self, *names):
        for name in names:
            shutil.copy(KERNELS / name, self.path)

    def budget(self, text):
        return self.write("kernel-budget.toml", text)

    def run(self, *argv, status=0, env=None, cwd=".", **options):
        """`status` is a number, "fail" for any but zero, or None. The result's `out` is both streams."""
        variables = {**os.environ, "KERNEL_BUDGET_LOG": str(self.log), **{k: str(v) for k, v in (env or {}).items()}}
        self.log.unlink(missing_ok=True)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        result = subprocess.run([str(a) for a in argv], cwd=self / cwd, env=variables, capture_output=True,
                                text=True, errors="replace", timeout=900, **options)
        result.out = result.stdout + result.stderr
        expected = status is None or (result.returncode != 0 if status == "fail" else result.returncode == status)
        assert expected, f"{argv} gave {result.returncode}, not {status}:\n{result.out[-6000:]}"
        return result

    def kb(self, *argv, **options):
        return self.run(KB, *argv, **options)

    def nvcc(self, *argv, **options):
        """A wrapped compile for sm_80, unless the arguments name an architecture."""
        named = any(str(a).startswith(("-arch", "-gencode")) for a in argv)
        return self.kb(NVCC, *([] if named else ["-arch=sm_80"]), *quick_standard(argv), *argv, **options)

    def plain_figures(self, *argv):
        return ptxas_figures(self.run(NVCC, "-Xptxas", "-v", *quick_standard(argv), *argv).stderr)

    def report(self, *argv, **options):
        return json.loads(self.kb("report", "--format", "json", *argv, **options).stdout)

    def kernels(self, *argv, **options):
        """The report's kernels by name, without parameters. Each must be there once."""
        listed = self.report(*argv, **options)["kernels"]
        by_name = {k["name"].rsplit("(", 1)[0]: k for k in listed}
        assert len(by_name) == len(listed), [k["name"] for k in listed]
        return by_name

    def configure(self, *argv, generator="Ninja", build="build", cmake="cmake", architectures="80", **options):
        """Unless the test names a compiler or an environment, CMake's trials of the compilers are shared."""
        folder = self / options.get("cwd", ".") / build
        is_usual = "env" not in options and not any("CMAKE_CUDA_COMPILER=" in str(a) for a in argv)
        known = share_trials(cmake, NVCC, folder) if is_usual and not folder.exists() else []
        return self.run(cmake, "-S", ".", "-B", build, "-G", generator, *known, f"-DCMAKE_CUDA_COMPILER={NVCC}",
                        f"-DCMAKE_CUDA_ARCHITECTURES={architectures}", f"-DCMAKE_PREFIX_PATH={PREFIX}",
                        "-DCMAKE_CUDA_STANDARD=14", *argv, **options)

    def build(self, *argv, build="build", cmake="cmake", **options):
        return self.run(cmake, "--build", build, *argv, **options)

    def compiles(self):
        """The compiles that the wrapper really ran during the last command, not counting device links."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [line for line in lines if "] run " in line and "-dlink" not in line]
