"""Meson, clang, ptxas on its own, and the commands of PyTorch extensions."""
import re
import shutil

import pytest
from harness import CAPPED, CUDA_BIN, NVCC, ROOT, clang_layout, heavy, light, ptxas_figures, reported_figures, tool

TIGHT = "[defaults]\nmax_registers = 1\n"


def test_the_meson_example(project):
    shutil.copytree(ROOT / "examples/meson", project.path, dirs_exist_ok=True)
    generous = project.read("kernel-budget.toml")
    project.budget(TIGHT)  # Meson's own trials of the compiler must pass all the same.
    project.run(tool("meson"), "setup", "build", "--native-file", "kernel-budget.ini")
    assert "error: saxpy" in project.run("ninja", "-C", "build", status=1).out
    project.budget(generous)
    project.run("ninja", "-C", "build")
    assert project.kb("check", "build").stdout == "No kernel is over budget.\n1 kernel, 1 architecture\n"


def test_clang_as_the_cuda_compiler(project):
    clang = tool("clang++-19")
    clang_layout(project)
    project.write("k.cu", heavy("spiller", attributes=CAPPED) + "static " + light("inner")
                  + "void go() { inner<<<1, 1>>>(0); }\n")
    project.write("host.cpp", "int x;\n")
    project.write("flags", "--cuda-path=cuda -Istubs '--cuda-gpu-arch=sm_80' -O2 -Werror -MD")
    command = [clang, "@flags", "-c", "k.cu", "-o", "k.o"]
    expected = ptxas_figures(project.run(*command, "-Xcuda-ptxas", "-v").stderr)
    project.budget("[defaults]\nmax_spill_bytes = 0\n")
    result = project.kb(*command, status=1)
    assert "error: spiller [sm_80]" in result.stderr and "ptxas info" not in result.stderr
    kernels = project.kernels("k.o.kernels.json")
    assert reported_figures(kernels.values()) == expected and kernels["inner"]["toolkit"] == "12.0"
    project.budget("")
    assert project.kb(*command).out == ""
    assert project.kb(clang, "-Werror", "-c", "host.cpp").out == ""


@pytest.mark.toolkit
def test_ptxas_run_directly(project):
    project.write("k.cu", heavy())
    project.run(NVCC, "-arch=sm_80", "-ptx", "k.cu")
    command = [CUDA_BIN / "ptxas", "-arch", "sm_80", "--maxrregcount", "32", "k.ptx", "-o", "k.cubin"]
    expected = ptxas_figures(project.run(*command, "-v").stderr)
    assert project.kb(*command).out == ""
    assert reported_figures(project.report(".")["kernels"]) == expected
    project.budget("[defaults]\nmax_spill_bytes = 0\n")
    assert "k.ptx: error: heavy" in project.kb(*command, status=1).stderr and not (project / "k.cubin").exists()


def test_the_commands_of_a_pytorch_extension(project):
    project.copy("link_kernel.cu", "link_callee.cu")
    # The rules and flags that torch.utils.cpp_extension writes, with PYTORCH_NVCC="kernel-budget nvcc".
    project.write("build/build.ninja", f"""nvcc = kernel-budget nvcc
flags = -D__CUDA_NO_HALF_OPERATORS__ --expt-relaxed-constexpr --compiler-options ''"'"'-fPIC'"'"'' -dc $
  '-DPYBIND11_COMPILER_TYPE="_gcc"' -DTORCH_EXTENSION_NAME=ext -gencode=arch=compute_80,code=compute_80 $
  -gencode=arch=compute_80,code=sm_80 -std=c++17
rule cuda_compile
  depfile = $out.d
  deps = gcc
  command = $nvcc --generate-dependencies-with-compile --dependency-output $out.d -I.. -c $in -o $out $flags
rule cuda_devlink
  command = $nvcc $in -o $out -dlink -gencode=arch=compute_80,code=sm_80 --compiler-options '-fPIC'
build kernel.o: cuda_compile {project / 'link_kernel.cu'}
build callee.o: cuda_compile {project / 'link_callee.cu'}
build dlink.o: cuda_devlink kernel.o callee.o
""")
    project.budget("")
    project.run("ninja", "-C", "build")
    project.budget("[defaults]\nmax_registers = 64\n")
    assert re.findall(r"error: (\w+)", project.run("ninja", "-C", "build", status=1).out) == ["k_ext"]
    assert project.compiles() == []
    project.kb("check", "build", status=1)
