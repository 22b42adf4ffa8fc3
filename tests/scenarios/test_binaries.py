"""Binaries as input, against ptxas, cuobjdump and nvdisasm."""
import collections
import csv
import re
import subprocess

import pytest
from harness import CAPPED, LIBRARIES, NVCC, TOOLKIT, TOOLKIT_VERSION, heavy, light, missing, reported_figures, tool

TWO_ARCHS = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90a,code=sm_90a"]


@pytest.mark.toolkit
@pytest.mark.sanitized
def test_every_kind_of_binary_gives_the_figures_of_ptxas(project):
    project.copy("smem_reserved.cu")
    project.write("k.cu", heavy("spiller", 48, CAPPED) + '#include "smem_reserved.cu"\nint main() {}\n')
    expected = project.plain_figures(*TWO_ARCHS, "-Xcompiler=-fPIC", "-Xfatbin=-compress-all", "-c", "k.cu")
    project.run("ar", "rcs", "k.a", "k.o")
    project.run("g++", "-shared", "k.o", "-o", "k.so")
    project.run(NVCC, *TWO_ARCHS, "k.o", "-o", "app")
    project.run(NVCC, *TWO_ARCHS, "-fatbin", "k.cu")
    project.run(NVCC, "-arch=sm_80", "-cubin", "k.cu")
    if TOOLKIT_VERSION < (12, 6):  # These do not mark spills, which must then be unknown.
        for arch in ("sm_80", "sm_90a"):
            expected["_Z7spillerPfi", arch].update(spill_stores=None, spill_loads=None)
    for name in ("k.o", "k.a", "k.so", "app", "k.fatbin"):
        kernels = project.report(name)["kernels"]
        assert reported_figures(kernels) == expected, name
    assert reported_figures(project.report("k.cubin")["kernels"]) == {k: v for k, v in expected.items() if "sm_80" in k}
    assert {(k["toolkit"], k["launch_bound"], k["occupancy"]["blocks_per_sm"]) for k in kernels
            if "spiller" in k["name"]} == {(TOOLKIT, 1024, 2)}
    assert project.kb("diff", "k.so", "app").stdout == "No kernel's code changed.\n"


def test_spill_lines_are_those_of_nvdisasm_and_a_violation_points_at_them(project):
    project.write("k.cu", "\n\n" + heavy("spiller", 48, CAPPED))
    project.run(NVCC, "-arch=sm_80", "-lineinfo", "-cubin", "k.cu", "-o", "plain.cubin")
    expected, place = collections.Counter(), None
    for line in project.run(tool("nvdisasm", "cuda-13.2"), "-g", "-c", "plain.cubin").stdout.splitlines():
        if found := re.search(r'File ".*/(.*?)", line (\d+)', line):
            place = (found[1], int(found[2]))
        elif found := re.search(r"\b(?:STL|LDL)\S*", line):
            expected[place] += 16 if ".128" in found[0] else 8 if ".64" in found[0] else 4
    project.budget("[defaults]\nmax_spill_bytes = 0\n")
    failure = project.nvcc("-lineinfo", "-cubin", "k.cu", status=1).stderr
    sites = project.kernels("k.cubin.kernels.json")["spiller"]["spill_sites"]
    assert {(s["file"], s["line"]): s["stores"] + s["loads"] for s in sites} == expected
    file, line = expected.most_common(1)[0][0]
    assert failure.startswith("k.cu:4: error: spiller") and f"{file}:{line}: note: spills here" in failure
    assert "-lineinfo" not in failure


def test_printf_sin_and_local_arrays_are_stack_not_spills(project):
    project.copy("stack_kinds.cu")
    project.run(NVCC, "-arch=sm_80", "-lineinfo", "-cubin", "stack_kinds.cu")
    kernels = project.kernels("stack_kinds.cubin")
    for name in ("k_printf", "k_sind", "k_array"):
        assert kernels[name]["stack_frame"] > 0 and not kernels[name]["spill_sites"]
        assert not kernels[name]["spill_stores"]


def test_code_size_is_the_section_s_and_can_be_limited(project):
    project.write("k.cu", heavy())
    project.budget('[defaults]\nmax_code_size = "0.5 KiB"\n')
    failure = project.nvcc("-cubin", "k.cu", status=1).stderr
    project.run(NVCC, "-arch=sm_80", "-cubin", "k.cu")
    size = re.search(r"\.text\._Z5heavyPfi +PROGBITS +\w+ \w+ (\w+)", project.run("readelf", "-SW", "k.cubin").stdout)
    assert f"has {int(size[1], 16)} bytes of code; the budget is 512" in failure


@pytest.mark.sanitized
def test_a_damaged_binary_is_an_error_but_costs_a_build_only_the_extra_facts(project):
    project.write("k.cu", light())
    script = project.write("bin/nvcc", f'#!/bin/sh\n"{NVCC}" "$@" && truncate -c -s 300 k.o\n')
    script.chmod(0o755)
    assert project.kb(script, "-arch=sm_80", "-c", "k.cu").out == ""
    kernel = project.kernels("k.o.kernels.json")["light"]
    assert (kernel["code_size"], kernel["toolkit"]) == (None, TOOLKIT) and kernel["registers"] > 0
    assert "k.o: " in project.kb("report", "k.o", status=2).stderr


@pytest.mark.parametrize("library", ["curand", "cublas", "cusparse"])
def test_every_kernel_of_the_toolkit_s_libraries_agrees_with_cuobjdump(project, library):
    path = min(LIBRARIES.glob(f"lib{library}.so*"), default=None) or missing(f"lib{library}.so in {LIBRARIES}")
    listing = subprocess.run([tool("cuobjdump", "cuda-13.2"), "-res-usage", path], capture_output=True, text=True)
    expected, arch = set(), None
    pattern = r"arch = (\w+)|Function (\S+):\n +REG:(\d+) STACK:(\w+) SHARED:(\d+) .*CONSTANT\[0\]"
    for new_arch, symbol, registers, stack, shared in re.findall(pattern, listing.stdout):
        arch = new_arch or arch
        if symbol:
            number = int(re.search(r"\d+", arch)[0])
            static = int(shared) - (1024 if number >= 90 and int(shared) else 0)
            expected.add((symbol, number, int(registers), int(stack) if stack.isdigit() else None, static))
    assert len(expected) > 1000
    # As CSV, since a JSON report would decode the machine code, which the libraries' licence forbids.
    rows = csv.DictReader(project.kb("report", "--format", "csv", path).stdout.splitlines())
    assert {(row["symbol"], int(re.search(r"\d+", row["arch"])[0]), int(row["registers"]),
             int(row["stack"]) if row["stack"] and "stack" not in row["lower_bounds"] else None,
             int(row["shared_memory"])) for row in rows if row["registers"]} == expected
