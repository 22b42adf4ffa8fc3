"""Each way of getting the tool does the main job outside the checkout.

KB_TEST_BUILD names the build directory, and KB_TEST_JOBS how many compilers may run at once.
"""
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, NVCC, PREFIX, ROOT, heavy, tool
from once import made_once


@pytest.fixture(autouse=True)
def without_the_tool_under_test(clean_environment, monkeypatch):
    monkeypatch.setenv("PATH", ":".join(p for p in os.environ["PATH"].split(":") if p != str(PREFIX / "bin")))


def passes_then_fails_on_a_regression(project, wiring, program, *options):
    project.write("CMakeLists.txt", f"cmake_minimum_required(VERSION 3.25)\nproject(user CUDA)\n{wiring}\n"
                  "kernel_budget_enable()\nadd_executable(app main.cu)\n")
    project.write("main.cu", heavy(live=16) + "int main() {}\n")
    project.run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_CUDA_COMPILER={NVCC}",
                "-DCMAKE_CUDA_ARCHITECTURES=80", *options)
    project.build("-j", os.environ.get("KB_TEST_JOBS", os.cpu_count()))
    project.run(program, "init", "build")
    assert not re.search(r"/\w+/", project.read("kernel-budget.toml")), "a path of this machine"
    project.build()
    project.write("main.cu", heavy(live=48) + "int main() {}\n")
    assert re.search(r"heavy \[sm_80\] uses \d+ registers; the baseline has", project.build(status="fail").out)


def elfutils_archives_are_broken():
    """Version 0.192 left out the file that defines this function."""
    symbols = subprocess.check_output("nm $(c++ -print-file-name=libelf.a)", shell=True, text=True)
    return "U eu_search_tree_init" in symbols and "T eu_search_tree_init" not in symbols


def gates_a_build_from(project, prefix):
    program = prefix / "bin/kernel-budget"
    assert "Cuda compilation tools" in project.run(prefix / "libexec/kernel-budget/nvcc", "--version").stdout
    injected = project.run(program, "profile", "sh", "-c", 'echo "$CUDA_INJECTION64_PATH"', status=2).stdout.strip()
    assert Path(injected).samefile(prefix / "lib/kernel-budget/recorder.so")
    for name in ("doc/kernel-budget/NOTICE", "man/man1/kernel-budget.1", "kernel-budget/kernel-budget.schema.json",
                 "bash-completion/completions/kernel-budget.bash"):
        assert (prefix / "share" / name).is_file()
    passes_then_fails_on_a_regression(project, "find_package(KernelBudget REQUIRED)", program,
                                      f"-DCMAKE_PREFIX_PATH={prefix}")
    assert str(program) in project.read("build/build.ninja")


def test_the_debian_package_works_and_needs_only_libc(project, tmp_path):
    tool("dpkg-shlibdeps")
    project.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", "packages")
    deb, = (project / "packages").glob("*.deb")
    needs = re.sub(r" \(.*?\)|,", "", project.run("dpkg-deb", "--field", deb, "Depends").stdout).split()
    assert needs == ["libc6"] + (["libdw1t64", "libelf1t64"] if elfutils_archives_are_broken() else [])
    project.run("dpkg-deb", "--extract", deb, tmp_path / "root")
    share = tmp_path / "root/usr/share"
    assert (share / "zsh/vendor-completions/_kernel-budget").is_file()
    assert {"LGPL-3", "GPL-3", "libdw-dev.txt"} <= set(os.listdir(share / "doc/kernel-budget/licenses"))
    loaded = project.run("ldd", share.parent / "bin/kernel-budget").stdout
    shared = set(re.findall("boost|spdlog|fmt|libelf|libdw|LLVM|archive|nettle|lzma|bz2", loaded))
    assert shared == ({"libdw", "libelf"} if elfutils_archives_are_broken() else set())
    gates_a_build_from(project, share.parent)


def snapshot(origin):
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (origin / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, origin / name)
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Snapshot"]):
        subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words], cwd=origin,
                       check=True, capture_output=True)


@pytest.fixture
def origin(monkeypatch):
    """The URL of a repository of this checkout's files. Builds of it share the objects of the build under test."""
    monkeypatch.setenv("CMAKE_CXX_COMPILER_LAUNCHER", str(Path(__file__).with_name("same_object.py")))
    return made_once("origin", snapshot).as_uri()


def test_fetchcontent_builds_the_tool_without_the_projects_flags(project, origin):
    passes_then_fails_on_a_regression(project, f"""
        add_compile_options(--expt-relaxed-constexpr)
        set(CMAKE_CXX_FLAGS "-fno-exceptions")
        include(FetchContent)
        FetchContent_Declare(KernelBudget GIT_REPOSITORY "{origin}" GIT_TAG main)
        FetchContent_MakeAvailable(KernelBudget)""", project / "build/_deps/kernelbudget-build/bin/kernel-budget",
                                      "-DCMAKE_BUILD_TYPE=Release")
    project.run("cmake", "--install", "build", "--prefix", "installed")
    assert not (project / "installed").exists()


def pip_install(project, name, *what, environment="wheel"):
    """Installs into a new virtual environment. The build backend is lent to pip, as there may be no index."""
    python = tool("python", environment)
    project.run(python, "-m", "venv", "--without-pip", name)
    lent = project.run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'), end='')").stdout
    project.run(project / name / "bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation", *what,
                env={"PYTHONPATH": lent, "PIP_CACHE_DIR": project / "pip-cache"})
    return project / name


def test_pip_builds_from_a_git_url_and_promises_no_other_system(project, origin):
    commit = project.run("git", "ls-remote", origin, "main").stdout.split()[0]
    prefix = pip_install(project, "from-git", f"git+{origin}@{commit}")
    version = project.run(prefix / "bin/kernel-budget", "--version").stdout.split()[1]
    wheel, = (project / "pip-cache").rglob("*.whl")  # pip keeps what it built from a commit.
    assert wheel.name == f"kernel_budget-{version}-py3-none-linux_{platform.machine()}.whl"


def works_on_old_glibc(project, prefix):
    """Gives the program the loader and libraries of glibc 2.28, which is all that RHEL 8 would."""
    program = prefix / "bin/kernel-budget"
    patchelf = tool("patchelf", "portable")
    glibc = patchelf.parents[1] / "x86_64-conda-linux-gnu/sysroot/lib64"
    for binary in (program, prefix / "lib/kernel-budget/recorder.so"):
        assert project.run(patchelf, "--print-rpath", binary).stdout.strip() == ""
        listed = project.run(glibc / "ld-2.28.so", "--library-path", glibc, "--list", binary)
        assert "not found" not in listed.out and "libstdc++" not in listed.out
    project.run(patchelf, "--set-interpreter", glibc / "ld-2.28.so", "--force-rpath", "--set-rpath", glibc, program)
    loaded = project.run(glibc / "ld-2.28.so", "--list", program).stdout
    assert {Path(path).parent for path in re.findall(r"(/.*) \(0x", re.sub(r".* => ", "", loaded))} == {glibc}
    recorder = prefix / "lib/kernel-budget/recorder.so"
    assert project.run(patchelf, "--print-rpath", recorder).stdout.strip() == ""
    linked = project.run(glibc / "ld-2.28.so", "--library-path", glibc, recorder,
                         env={"LD_TRACE_LOADED_OBJECTS": 1, "LD_BIND_NOW": 1, "LD_WARN": 1}).out
    assert f"{glibc}/libc.so.6" in linked and not re.search(r"not found|undefined|stdc\+\+", linked)
    licenses = set(os.listdir(prefix / "share/doc/kernel-budget/licenses"))
    assert {"elfutils", "libarchive", "libopenssl", "llvmdev", "GPL-3"} <= licenses
    assert any(name.startswith("libboost") for name in licenses)

    gates_a_build_from(project, prefix)
    project.run("tar", "czf", "app.tar.gz", "-C", "build", "app")
    assert "heavy" in project.run(program, "report", "app.tar.gz").stdout
    project.budget("[defaults]\nmax_registers = 24\n")
    drop_in_first = {"PATH": f"{prefix}/libexec/kernel-budget:{os.environ['PATH']}"}
    assert "registers" in project.run("nvcc", "-arch=sm_80", "-c", "main.cu", env=drop_in_first, status=1).stderr


@pytest.mark.portable
def test_the_portable_wheel_works_on_old_glibc(project):
    wheel, = (ROOT / "dist").glob("kernel_budget-*-py3-none-manylinux_2_28_x86_64.whl")
    works_on_old_glibc(project, pip_install(project, "from-wheel", wheel, environment="portable"))


@pytest.mark.portable
def test_the_portable_archive_works_on_old_glibc_wherever_it_is_unpacked(project, tmp_path):
    archive, = (ROOT / "dist").glob("kernel-budget-*-linux-x86_64.tar.gz")
    prefix = tmp_path / "some where"
    prefix.mkdir()
    project.run("tar", "xf", archive, "--strip-components=1", "-C", prefix)
    works_on_old_glibc(project, prefix)
