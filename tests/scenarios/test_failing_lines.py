"""A failing compile names the lines that hold the registers, and finds them without -lineinfo."""
import re
import shutil

import pytest
from harness import NVCC, ROOT

LINES = {"KERNEL_BUDGET_LINES": "on"}
COMPILE = ("-arch=sm_80", "-std=c++14", "-cubin", "blur.cu")
HOLDER = r"(?m)^blur.cu:14: note: this line holds (7|8)\d of the \d+ live registers: loaded"


def prepare(project, limit=40):
    project.write("blur.cu", (ROOT / "examples/cmake/src/blur.cu").read_text().replace("= 9;", "= 81;"))
    project.budget(f"[defaults]\nmax_registers = {limit}\n")


def replays(project):
    return project.log.read_text().count("] replay ")


@pytest.mark.toolkit
@pytest.mark.sanitized
def test_the_line_is_found_on_the_side_and_the_object_stays_what_nvcc_writes(project):
    prepare(project)
    failure = project.nvcc(*COMPILE, "-MD", status=1, env=LINES).stderr
    assert re.search(HOLDER, failure) and "again with -lineinfo" in failure and replays(project) == 1
    assert re.search(HOLDER, project.kb("check", ".", status=1).stdout)
    prepare(project, 255)
    assert project.nvcc(*COMPILE, "-MD", env=LINES).out == ""
    shutil.move(project / "blur.cubin", project / "wrapped")
    project.run(NVCC, *COMPILE, "-Xptxas=-v")
    assert (project / "wrapped").read_bytes() == (project / "blur.cubin").read_bytes()


@pytest.mark.parametrize("options, limit, status", [(["--no-lines"], 40, 1), (["--mode=warn"], 40, 0), ([], 255, 0)])
def test_a_compile_that_passes_or_says_no_does_not_pay(project, options, limit, status):
    prepare(project, limit)
    output = project.kb(*options, NVCC, *COMPILE, status=status, env=LINES).out
    assert replays(project) == 0 and "holds" not in output


def test_a_build_with_lines_needs_no_second_compile_and_a_spill_names_the_holder_too(project):
    prepare(project)
    project.budget("[defaults]\nmax_spill_bytes = 0\n")
    failure = project.nvcc(*COMPILE, "-lineinfo", "-maxrregcount=48", status=1, env=LINES).stderr
    assert "spills here" in failure and "live registers" in failure and replays(project) == 0


def test_lines_are_not_taken_from_other_code(project):
    """The side compile leaves out host options that it does not know, and this one changes the kernel."""
    prepare(project)
    project.write("blur.cu", project.read("blur.cu").replace("= 81;", "= 81 + __SIZEOF_WCHAR_T__;"))
    failure = project.nvcc(*COMPILE, "-Xcompiler=-fshort-wchar", status=1, env=LINES).stderr
    assert replays(project) == 1 and "blur.cu: error:" in failure and "holds" not in failure
