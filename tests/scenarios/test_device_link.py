"""Separate compilation: the device link's figures are the true ones."""
import re

import pytest
from harness import CUDA_BIN, NVCC, light, tool

pytestmark = pytest.mark.toolkit
SOURCES = ["link_kernel.cu", "link_callee.cu"]
OBJECTS = ["link_kernel.o", "link_callee.o"]


def nvlink_registers(text):
    return {s: int(n) for s, n in re.findall(r"properties for '(\S+)':.*\n.*used (\d+) registers", text)}


def lto_nvcc():
    """A toolkit that was trimmed of nvvm/lib64 cannot link with -dlto."""
    return NVCC if (CUDA_BIN.parent / "nvvm/lib64").exists() else tool("nvcc", "cuda-13.2")


def test_link_figures_replace_provisional_ones_once_and_keep_the_source(project):
    project.copy(*SOURCES)
    project.budget("[defaults]\nmax_registers = 255\n")
    assert project.nvcc("-arch=sm_90a", "-dc", *SOURCES).out == ""
    assert all(k["provisional"] for k in project.kernels(".").values())
    unlinked = project.kb("check", ".").stdout
    assert "no device link has settled" in unlinked and "5 unmeasured" in unlinked
    assert "no wrapped device link" in project.kb("doctor", ".", status=1).stdout

    link = ["-arch=sm_90a", "-dlink", *OBJECTS, "-o"]
    assert project.nvcc(*link, "link.o").stderr == project.run(NVCC, *link, "/dev/null").stderr
    expected = nvlink_registers(project.run(NVCC, "-Xnvlink=-v", *link, "/dev/null").stderr)
    kernels = project.kernels(".")
    assert {k["symbol"]: k["registers"] for k in kernels.values()} == expected
    assert {(k["source"], k["arch"], k["provisional"]) for k in kernels.values()} == {
        ("link_kernel.cu", "sm_90a", False)}
    assert {name: k["shared_memory"] for name, k in kernels.items() if k["shared_memory"]} == {
        "k_ext": 4100, "k_tmpl<50>": 200}
    assert kernels["k_plain"]["barriers"] == 0
    assert project.kb("check", ".").stdout.startswith("No kernel is over budget.\n")

    project.budget("[defaults]\nmax_registers = 64\n")
    assert "link_kernel.cu: error: k_ext [sm_90a]" in project.nvcc(*link, "link.o", status=1).stderr
    assert not (project / "link.o").exists()


def test_spills_of_a_callee_in_an_archive_count_for_its_caller(project):
    project.copy(*SOURCES)
    (project / "lib").mkdir()
    callee = ["-arch=sm_80", "-dc", "-maxrregcount=32", "link_callee.cu", "-o", "lib/link_callee.o"]
    plain = project.run(NVCC, "-Xptxas=-v", *callee).stderr
    stores = re.search(r"ext_heavy.*\n.* (\d+) bytes spill stores", plain)[1]
    project.budget('[[kernel]]\nname = ["k_ext", "k_plain"]\nmax_spill_stores = 0\n')
    project.nvcc(*callee)
    project.nvcc("-dc", "link_kernel.cu")
    project.run("ar", "rcs", "lib/libcallee.a", "lib/link_callee.o")
    result = project.nvcc("link_kernel.o", "-Llib", "-lcallee", "-o", "app", status=1)
    assert re.findall(r"error: (\w+) .* has (\d+) bytes", result.stderr) == [("k_ext", stores)]


def test_compile_and_link_in_one_command_lists_each_kernel_once(project):
    project.copy(*SOURCES)
    archs = ["-gencode", "arch=compute_80,code=sm_80", "-gencode", "arch=compute_90,code=sm_90"]
    project.nvcc(*archs, "-rdc=true", *SOURCES, "-o", "app")
    for arch in ("sm_80", "sm_90"):
        kernel = project.kernels("--arch", arch, ".")["k_ext"]
        assert (kernel["source"], kernel["provisional"], kernel["shared_memory"]) == ("link_kernel.cu", False, 4100)
        assert kernel["registers"] > 64


@pytest.mark.parametrize("compile_flags, link_flags", [
    (["-gencode", "arch=compute_80,code=lto_80"], ["-dlto"]), (["-gencode", "arch=compute_80,code=compute_80"], [])],
    ids=["lto", "ptx"])
def test_code_that_is_compiled_at_the_link_is_measured_there(project, compile_flags, link_flags):
    nvcc = lto_nvcc() if link_flags else NVCC
    project.copy(*SOURCES)
    project.budget('unmeasured = "error"\n')
    assert project.kb(nvcc, *compile_flags, "-dc", *SOURCES).out == ""
    assert "no device link" in project.kb("check", ".", status=2).stdout
    link = ["-arch=sm_80", *link_flags, "-dlink", *OBJECTS, "-o"]
    plain = project.run(nvcc, "-Xptxas=-v", "-Xnvlink=-v", *link, "/dev/null").stderr
    expected = re.findall(r"k_ext\w*'.*\n(?:.*\n){0,2}?.*sed (\d+) registers", plain)[-1]
    project.kb(nvcc, *link, "link.o")
    kernel = project.kernels(".")["k_ext"]
    assert (kernel["source"], kernel["registers"], kernel["provisional"]) == ("link_kernel.cu", int(expected), False)
    project.kb("check", ".")


def test_the_module_gates_a_link_with_lto(project):
    project.copy(*SOURCES)
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\n"
                  "find_package(KernelBudget REQUIRED)\nkernel_budget_enable()\n"
                  "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\nset(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)\n"
                  "add_library(k link_kernel.cu link_callee.cu)\n"
                  "set_property(TARGET k PROPERTY CUDA_RESOLVE_DEVICE_SYMBOLS ON)\n")
    project.budget('unmeasured = "error"\n')
    project.configure(f"-DCMAKE_CUDA_COMPILER={lto_nvcc()}")
    project.build()
    project.kb("check", "build")
    project.budget("[[kernel]]\nsource = 'link_kernel.cu'\nmax_registers = 48\n")
    assert re.findall(r"error: (\w+)", project.build(status="fail").out) == ["k_ext"] and project.compiles() == []


def test_the_runtime_s_kernels_are_not_the_user_s(project):
    project.write("k.cu", light("child") + "__global__ void parent(float* p) { child<<<1, 1>>>(p); "
                  "cudaMemsetAsync(p, 0, 4); }\nint main() { parent<<<1, 1>>>(0); }\n")
    project.budget('unmeasured = "error"\n[defaults]\nmax_registers = 255\n')
    project.nvcc("-rdc=true", "k.cu", "-o", "app")
    assert set(project.kernels(".")) == set(project.kernels("app")) == {"parent", "child"}


def test_a_kernel_in_two_links_takes_its_worst_and_a_stale_link_counts_for_nothing(project):
    project.copy(*SOURCES)
    project.write("cheap.cu", "__device__ float ext_heavy(const float*, int) { return 0; }\n"
                  "__device__ int ext_rec(int*, int) { return 0; }\n")
    project.nvcc("-dc", *SOURCES, "cheap.cu")
    project.nvcc("-dlink", "link_kernel.o", "cheap.o", "-o", "a.o")
    assert project.kernels(".")["k_ext"]["registers"] < 64
    project.nvcc("-dlink", *OBJECTS, "-o", "b.o")
    assert project.kernels(".")["k_ext"]["registers"] > 64
    project.nvcc("-dc", "-Dk_plain=k_renamed", "link_kernel.cu")
    kernels = project.kernels(".")
    assert "k_plain" not in kernels and kernels["k_ext"]["provisional"]
