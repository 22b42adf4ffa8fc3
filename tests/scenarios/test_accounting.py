"""`check BUILD` starts from the device code that is there: each piece is judged, or counted with a reason."""
import json
import os
import random
import re
import shutil

import pytest
from harness import CAPPED, KB, NVCC, TOOLKIT_VERSION, Project, heavy, light, shared, tool
from once import made_once

LIMIT = "[defaults]\nmax_shared_memory = 1024\n"
HEAD = "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\n"
ENABLE = "find_package(KernelBudget REQUIRED)\nkernel_budget_enable()\n"
WARN = {"KERNEL_BUDGET_MODE": "warn"}


def unwrapped(project, name, to):
    """Copies in an object that plain nvcc made of a kernel `tiled`: "big" is over LIMIT, "small" is within it."""
    def build(folder):
        maker = Project(folder)
        for size, floats in [("big", 4096), ("small", 16)]:
            maker.write("k.cu", shared(floats=floats))
            maker.run(NVCC, "-arch=sm_80", "-std=c++14", "-Xcompiler=-fPIC", "-c", "k.cu", "-o", f"{size}.o")

    (project / to).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(made_once(("unwrapped", str(NVCC)), build) / f"{name}.o", project / to)
    os.utime(project / to, (1, 1))


@pytest.fixture
def passing(project):
    """A build folder with one wrapped cubin, within its budget."""
    project.budget(LIMIT)
    project.write("good.cu", light("good"))
    (project / "build").mkdir()
    project.nvcc("-cubin", "../good.cu", cwd="build")
    return project


def database(project, *commands):
    entries = [{"directory": str(project / "build"), "command": command, "file": "x"} for command in commands]
    project.write("build/compile_commands.json", json.dumps(entries))


def test_a_database_adds_what_is_missing_and_hides_nothing(passing):
    passing.write("bad.cu", shared(floats=4096))
    passing.nvcc("-cubin", "../bad.cu", cwd="build", env=WARN)
    database(passing, "nvcc -DMSG=it's -cubin ../good.cu", r"c++ -DAPI=f\(x\) -c ../document.cpp",
             r"""nvcc "-DA=\"it's\"" '-DB="b"' -c ../later.cu -o 'a b.o'""",
             ": && kernel-budget nvcc -dlink a.o -o link.o && :", "")
    text = passing.kb("check", "build", status=1).stdout
    assert "error: tiled" in text and text.endswith("1 violation, 1 object not built\n")
    assert [gap["source"] for gap in passing.report("build")["unmeasured"]] == ["build/a b.o"]
    for options in ([], ["--hazards"]):
        assert passing.kb("report", *options, "build").stdout.endswith(", 1 object not built\n")


@pytest.mark.parametrize("text", ['{"a": 1}', "[1]", '[{"command": []}]', "["])
def test_a_database_of_the_wrong_shape_is_named(project, text):
    project.write("build/compile_commands.json", text)
    assert "build/compile_commands.json:" in project.kb("report", "build", status=2).stderr


def test_a_source_that_make_deleted_keeps_its_object_and_its_row(project):
    project.budget(LIMIT)
    project.write("gen.cu.in", shared(floats=4096))
    project.write("Makefile", f"all: gen.cubin\n%.cubin: %.cu\n\t{KB} {NVCC} -arch=sm_80 -cubin $<\n"
                  "%.cu: %.cu.in\n\tcp $< $@\n")
    project.run("make", env=WARN)
    assert not (project / "gen.cu").exists()
    project.kb("baseline", "accept", ".")
    assert "0 removed" in project.kb("baseline", "prune", ".").stdout
    assert "error: tiled" in project.kb("check", ".", status=1).stdout


@pytest.mark.parametrize("name", ["good.cubin", "no-ending", "sub/k.obj"])
def test_an_object_with_no_record_of_its_bytes_fails_whatever_its_name_and_time(passing, name):
    unwrapped(passing, "big", f"build/{name}")
    assert f"{name}: error: unmeasured: built without" in passing.kb("check", "build", status=2).stdout


@pytest.mark.threaded
def test_archive_members_and_programs_are_accounted_for(passing):
    passing.write("k.cu", shared(floats=16))
    passing.nvcc("-Xcompiler=-fPIC", "-c", "../k.cu", cwd="build")
    passing.run("sh", "-ec", "ar rc libk.a k.o; g++ -shared -s k.o -o libk.so; ln -s libk.so l.so; rm k.o", cwd="build")
    assert passing.kb("check", "build").stdout == "No kernel is over budget.\n2 kernels, 1 architecture\n"

    unwrapped(passing, "big", "big.o")
    passing.run("ar", "rc", "build/libtheirs.a", "big.o")
    passing.write("k.cu", light("other"))
    passing.nvcc("-cubin", "../k.cu", "-o", "k.o", cwd="build")
    passing.run("rm", "build/libk.a", "build/libk.so", "build/l.so")
    assert "libtheirs.a(big.o): error: unmeasured" in passing.kb("check", "build", status=2).stdout
    passing.run("g++", "-shared", "big.o", "-o", "build/libtheirs.so")
    passing.budget(LIMIT + '[[kernel]]\nsource = "**/libtheirs.a"\nignore = true\nreason = "vendored"\n')
    text = passing.kb("check", "build").stdout
    assert "libtheirs.so: warning: unmeasured: it has device code, such as tiled [sm_80], that no record" in text
    assert "note: 1 path left out; --verbose" in text
    assert "libtheirs.a(big.o): note: left out: the budget ignores it: vendored" in passing.kb(
        "check", "--verbose", "build").stdout


def test_a_larger_namesake_in_a_library_is_not_taken_for_a_copy(passing):
    passing.write("k.cu", shared(floats=16))
    passing.nvcc("-cubin", "../k.cu", cwd="build")
    for size, status in [("small", 0), ("big", 2)]:
        unwrapped(passing, size, "k.o")
        passing.run("ar", "rc", "build/libk.a", "k.o")
        passing.kb("check", "build", status=status)


def test_device_code_that_cannot_be_read_is_never_absent(passing):
    unwrapped(passing, "big", "big.o")
    passing.run("ar", "rc", "build/libcut.a", "big.o")
    os.truncate(passing / "build/libcut.a", (passing / "build/libcut.a").stat().st_size - 200)
    assert passing.kb("check", "build").stdout.endswith(" 1 unmeasured\n")
    passing.run(NVCC, "-arch=sm_80", "-std=c++14", "-Xcompiler=-flto", "-c", "good.cu", "-o", "build/lto.o")
    assert "lto.o: error: unmeasured" in passing.kb("check", "build", status=2).stdout
    report = passing.report("build/lto.o")
    assert report["kernels"] or report["unmeasured"]


def test_copies_in_a_package_or_among_data_are_accounted_for(passing):
    passing.write("data.s", '.section .rodata\n.incbin "k.cubin"\n.section .note.GNU-stack,"",@progbits\n')
    pack = "gcc -c ../data.s; gcc -shared data.o -o libdata.so; tar czf all.tgz libdata.so k.cubin; rm k.cubin"
    shutil.copy(passing / "build/good.cubin", passing / "build/k.cubin")
    passing.run("sh", "-ec", pack, cwd="build")
    assert passing.kb("check", "build").stdout == "No kernel is over budget.\n1 kernel, 1 architecture\n"
    passing.run(NVCC, "-arch=sm_80", "-cubin", passing.write("k.cu", light("other")), "-o", "build/k.cubin")
    passing.run("sh", "-ec", pack, cwd="build")
    assert sorted(gap["source"] for gap in passing.report("build")["unmeasured"]) == [
        "build/all.tgz(k.cubin)", "build/all.tgz(libdata.so)", "build/data.o", "build/libdata.so"]


def test_a_linked_folder_is_part_of_the_build(passing):
    (passing / "scratch").mkdir()
    (passing / "build/objects").symlink_to("../scratch")
    passing.write("bad.cu", shared(floats=4096))
    passing.nvcc("-cubin", "../bad.cu", cwd="build/objects", env=WARN)
    assert "error: tiled" in passing.kb("check", "build", status=1).stdout


def test_what_is_left_out_is_counted_in_every_form(passing):
    passing.write("gone.cu", shared(floats=4096))
    passing.nvcc("-cubin", "../gone.cu", cwd="build", status=1)
    (passing / "gone.cu").unlink()
    passing.write("build/venv/pyvenv.cfg", "")
    (passing / "build/far").symlink_to(passing.path.parent)
    listed = re.findall(r"build/(\S+): note: left out", passing.kb("check", "--verbose", "build").stdout)
    assert listed == ["far", "gone.cubin", "venv"]
    result = passing.kb("check", "--format", "json", "-o", "saved.json", "build")
    assert "3 paths left out" in result.stderr and json.loads(passing.read("saved.json"))["summary"]["left_out"] == 3
    assert "3 paths left out" in passing.kb("check", "saved.json").stdout


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.threaded
def test_a_device_link_in_a_shortened_folder_is_judged_and_rechecked(project, generator):
    cmake = tool("cmake", "current")
    project.copy("link_kernel.cu", "link_callee.cu")
    project.write("CMakeLists.txt", HEAD + ENABLE + "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n"
                  "add_executable(app link_kernel.cu link_callee.cu)\n")
    project.budget("")
    project.configure("-DCMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT", cmake=cmake, generator=generator)
    project.build(cmake=cmake)
    assert project.kb("check", "build").stdout.endswith(
        "1 architecture; nothing is enforced, as the budget has no limits and no baseline\n")
    project.budget("[defaults]\nmax_registers = 64\n")
    assert "error: k_ext" in project.kb("check", "build", status=1).stdout
    assert "error: k_ext" in project.build(cmake=cmake, status="fail").out


def test_under_the_module_a_custom_command_is_judged_and_a_budget_is_noticed_by_content(project):
    project.write("CMakeLists.txt", HEAD + ENABLE + "add_library(k k.cu)\n")
    project.write("k.cu", light())
    project.write("extra.cu", shared(floats=4096))
    project.budget(LIMIT)
    project.configure()
    project.build()
    project.nvcc("-cubin", "../extra.cu", cwd="build", env=WARN)
    assert "error: tiled" in project.kb("check", "build", status=1).stdout
    os.utime(project.budget("[defaults]\nmax_registers = 1\n"), (1, 1))
    assert "error: light" in project.build(status="fail").out and project.compiles() == []


def test_two_builds_of_a_source_never_make_a_bound_exact(project):
    project.budget('unmeasured = "error"\n[defaults]\nmax_stack = 1024\n')
    project.write("k.cu", "#ifdef REC\n__device__ __noinline__ int f(int n) { return n < 2 ? n : f(n-1) + f(n-2); }\n"
                  "__global__ void k(int* p) { *p = f(*p); }\n#else\n__global__ void k(int* p) { int a[64];"
                  "for (int i = 0; i < *p; i++) a[p[i] & 63] = i; *p = a[*p & 63]; }\n#endif\n")
    for name in ("REC", "FLAT"):
        project.nvcc("-cubin", f"-D{name}", "k.cu", "-o", f"{name}.cubin", env={"KERNEL_BUDGET_MODE": "record"})
    assert "is unmeasured in stack" in project.kb("check", ".", status=1).stdout
    project.budget("[defaults]\nmax_stack = 255\n")
    assert "uses at least 256 bytes of stack" in project.kb("check", ".", status=1).stdout


@pytest.mark.toolkit
def test_the_wrapper_the_build_and_the_object_give_one_verdict(project):
    project.copy("stack_kinds.cu", "smem_spilling_negative.cu")
    spills_to_shared = '#include "smem_spilling_negative.cu"\n' if TOOLKIT_VERSION >= (13, 0) else ""
    project.write("pressure.cuh", "#pragma once\n" + project.read("pressure.cuh"))
    project.write("k.cu", heavy("spiller", 48, CAPPED) + shared() + '#include "stack_kinds.cu"\n' + spills_to_shared)
    command = ["-arch=sm_90", "-cubin", "k.cu", "-o", "build/k.cubin"]
    (project / "build").mkdir()
    project.budget("")
    # A stand-in replays that one real compile under each budget.
    project.write("report", project.run(NVCC, "-Xptxas=-v", *command[:-1], "made.cubin").stderr)
    project.write("bin/nvcc", "#!/bin/sh\ncp made.cubin build/k.cubin; cat report >&2\n").chmod(0o755)
    names = [k["name"].split("(")[0] for k in project.report("made.cubin")["kernels"]]
    chance, seen = random.Random(12), set()
    for _ in range(40):
        key = chance.choice(["registers", "spill_bytes", "spill_stores", "stack", "shared_memory", "code_size"])
        scope = chance.choice(["", 'source = "k.cu"\n'])
        project.budget(f'unmeasured = "{chance.choice(["warn", "error"])}"\n[[kernel]]\n{scope}'
                       f'name = "{chance.choice(names)}"\nmax_{key} = {chance.choice([0, 0, 30, 300])}\n')
        status = project.kb(project / "bin/nvcc", *command, status=None).returncode
        project.kb(project / "bin/nvcc", *command, env=WARN)
        for name in ("build", "build/k.cubin"):
            project.kb("check", name, status=status)
        seen.add(status)
    assert seen == {0, 1}


def test_spills_that_ptxas_miscounts_are_taken_from_the_binary(project):
    nvcc = tool("nvcc", "cuda-13.2")
    project.copy("smem_spilling_negative.cu")
    command = ["-arch=sm_90", "-cubin", "smem_spilling_negative.cu"]
    assert re.search(r"-\d+ bytes spill", project.run(nvcc, "-Xptxas=-v", *command, "-o", "plain.cubin").stderr)
    listing = project.run(tool("nvdisasm", "cuda-13.2"), "-c", "plain.cubin").stdout
    listing = re.sub(r"(?s)\n\$__internal.*?(?=\n\.text|$)", "", listing)  # ptxas never counts its own routines.
    stored = sum({".64": 8, ".128": 16}.get(width, 4) for width in re.findall(r"\bSTL(\.64|\.128)?", listing))
    project.budget("[defaults]\nmax_spill_stores = 0\n")
    found = re.findall(r"has (\d+) bytes of spill stores", project.kb(nvcc, *command, status=1).stderr)
    assert sum(map(int, found)) == stored > 0


def test_an_input_of_no_known_kind_says_what_was_looked_for(project):
    project.write("notes.txt", "hello\n")
    (project / "noise.bin").write_bytes(bytes(range(1, 9)) + bytes(64))
    (project / "empty").mkdir()
    for name in ("notes.txt", "noise.bin", "empty"):
        assert f"{name}: no kernels here; an input is a build directory, or" in project.kb(
            "report", name, status=2).stderr
