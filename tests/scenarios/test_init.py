"""What `init` writes, and the wiring that it advises."""
import shutil

import pytest
from harness import PREFIX, Project, light
from once import made_once
from reports import kernel, write_report

WIRINGS = {"cmake": "find_package(KernelBudget", "wired": "kernel_budget_enable() already", "meson": "--native-file",
           "make": 'make NVCC="kernel-budget nvcc"', "pytorch": "PYTORCH_NVCC", "plain": "kernel-budget nvcc ...",
           "check": "kernel-budget check ", "run": "kernel-budget run -- "}


def advised(project, *inputs):
    text = project.kb("init", *inputs).stdout.split("Commit both.")[1]
    return {name for name, mark in WIRINGS.items() if mark in text}


def compile_one_kernel(folder):
    project = Project(folder / "project")
    project.write("a.cu", light())
    (project / "build").mkdir()
    project.nvcc("-cubin", "../a.cu", cwd="build")


@pytest.fixture
def built(project):
    shutil.copytree(made_once("one wrapped cubin", compile_one_kernel) / "project", project.path, dirs_exist_ok=True)
    return project


@pytest.mark.parametrize("files, wiring", [
    ({}, "plain"),
    ({"Makefile": ""}, "make"),
    ({"Makefile": "", "CMakeLists.txt": "project(p CUDA)"}, "make"),
    ({"Makefile": "", "build/CMakeCache.txt": ""}, "cmake"),
    ({"CMakeLists.txt": "kernel_budget_enable()", "build/CMakeCache.txt": ""}, "wired"),
    ({"CMakeLists.txt": "project(p CUDA)", "build/meson-private/coredata.dat": ""}, "meson"),
    ({"setup.py": "setup(ext_modules=[CUDAExtension('p', ['a.cu'])])"}, "pytorch"),
])
def test_a_build_gets_the_wiring_of_its_own_build_system(built, files, wiring):
    for name, text in files.items():
        built.write(name, text)
    assert advised(built, "build") == {wiring}


@pytest.mark.parametrize("files, wirings", [
    ({}, {"check"}),
    ({"Makefile": "html:\n\tsphinx-build . out\n"}, {"check"}),
    ({"Makefile": "NVCC ?= nvcc\n"}, {"check", "make"}),
    ({"meson.build": "project('p', 'cuda')"}, {"check", "meson"}),
    ({"CMakeLists.txt": "project(p CUDA)"}, {"check", "cmake"}),
])
def test_a_binary_is_checked_as_it_is_and_by_the_build_that_makes_it(built, files, wirings):
    for name, text in files.items():
        built.write(name, text)
    shutil.copy(built / "build/a.cubin", built / "library.cubin")
    assert advised(built, "library.cubin") == wirings


def test_the_budget_has_no_path_of_this_machine_and_needs_a_release_that_knows_its_keys(project):
    project.kb("init", project / write_report(project, [kernel("k")]))
    for name in "kernel-budget.toml", "kernel-budget.lock":
        assert str(PREFIX) not in project.read(name) and str(project.path) not in project.read(name)
    assert 'requires = ">=0.3"' in project.read("kernel-budget.toml")  # 0.2 cannot read its lock file.
    assert project.kb("--version").stdout.startswith("kernel-budget 0.3.0")
    project.kb("check", "kernels.json")
