"""`explain`: each cause is named from evidence, and only where it applies."""
import re

import pytest
from harness import CAPPED, KERNELS, LOGS, NVCC, TOOLKIT_VERSION, Project, heavy, light

MORE_KINDS = f"""
__global__ void k_waves(float* p, int n) {{ for (int i = 0; i < n; ++i) p[0] += sinf(p[i]) * cosf(p[i + n]); }}
__global__ void {CAPPED} k_spill(float* p, int n) {{ p[0] = pressure<48>(p, n); }}
"""
CAUSES = {"spills": "True spills", "array": "Registers cannot be indexed", "printf": "printf passes",
          "trig": "trigonometric slow path", "recursion": "Recursion:", "callee": "A callee:"}


def explain(project, *argv):
    """The output as one line, so that wrapping does not matter."""
    return " ".join(project.kb("explain", *argv).stdout.split())


def causes(text):
    return {cause for cause, phrase in CAUSES.items() if phrase in text}


@pytest.fixture(scope="module")
def stacks(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("stacks") / "project")
    project.write("kinds.cu", (KERNELS / "stack_kinds.cu").read_text() + MORE_KINDS)
    project.write("build.log", project.nvcc("-cubin", "-lineinfo", "-Xptxas=-v", "kinds.cu").stderr)
    return project


@pytest.mark.toolkit
@pytest.mark.parametrize("kernel, expected", [
    ("k_spill", {"spills"}), ("k_array", {"array"}), ("k_printf", {"printf"}), ("k_waves", {"trig"}),
    ("k_sind", {"trig"}), ("k_rec", {"recursion"}), ("k_fptr", {"callee"}), ("k_empty", set())])
def test_local_memory_is_traced_to_its_cause_and_no_other(stacks, kernel, expected):
    assert causes(explain(stacks, kernel, ".")) == expected


def test_only_the_steps_that_apply_are_given(stacks):
    steps = {"k_spill": "kernel-budget tune", "k_array": "indices constant (#pragma unroll",
             "k_printf": "Keep printf out", "k_waves": "sinpi and cospi", "k_rec": "into a loop",
             "k_empty": "Nothing here calls for a change"}
    for kernel in ("k_spill", "k_array", "k_printf", "k_empty"):
        text = explain(stacks, "--block-size", 32, kernel, ".")
        assert [name for name, step in steps.items() if step in text] == [kernel]
    assert all(steps[kernel] in explain(stacks, kernel, ".") for kernel in steps)


def test_a_log_leaves_the_cause_open_and_a_report_does_not(stacks):
    text = explain(stacks, "k_waves", "build.log")
    assert "the evidence does not decide" in text and not causes(text)
    stacks.kb("report", "--format", "json", "-o", "report.json", ".")
    assert causes(explain(stacks, "k_waves", "report.json")) == {"trig"}
    assert causes(explain(stacks, "k_waves", "kinds.cubin")) == {"trig"}


def test_spills_are_placed_on_their_lines(stacks):
    if TOOLKIT_VERSION < (12, 6):
        pytest.skip("ptxas marks spill instructions from CUDA 12.6 on")
    assert re.search(r"pressure\.cuh:9: \d+ stored, \d+ loaded, in a loop", explain(stacks, "k_spill", "."))


def test_many_matches_show_a_few_screens_that_fit_the_terminal(stacks):
    lines = stacks.kb("explain", "k_*", ".", env={"COLUMNS": 80}).stdout.splitlines()
    assert sum(line == "Next" for line in lines) == 3
    assert "Those are the worst 3 of 12 matches. Name one of the others to see it:" in lines
    assert max(map(len, lines)) <= 80


def test_a_misspelt_name_is_refused_with_the_nearest(stacks):
    assert "did you mean 'k_printf'" in stacks.kb("explain", "k_prinft", ".", status=2).stderr


def test_figures_stand_beside_their_limits_and_the_baseline(project):
    both = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90", "-fatbin", "k.cu"]

    def registers(live):
        project.write("k.cu", heavy(live=live))
        figures = project.plain_figures(*both)
        project.kb("--mode", "record", NVCC, *both)
        return " ".join(str(figures["_Z5heavyPfi", arch]["registers"]) for arch in ("sm_80", "sm_90"))

    project.budget('[baseline]\n[defaults]\nmax_registers = 200\n[[kernel]]\nname = "heavy"\narch = "sm_90"\n'
                   'max_registers = 48\nreason = "five blocks"\n')
    before = registers(24)
    project.kb("baseline", "accept", ".", status=None)
    after = registers(64)
    project.kb("explain", "-o", "why.txt", "heavy", ".")
    text = " ".join(project.read("why.txt").split())
    assert f"sm_80 sm_90 registers {after} per thread" in text
    assert "limit 200 48 not met; set at kernel-budget.toml:3 and kernel-budget.toml:7: five blocks" in text
    assert f"five blocks baseline {before}" in text
    assert "kernel-budget baseline accept --kernel" in text


def test_what_caps_the_registers_is_named(project):
    project.copy("reg_caps.cu")
    project.nvcc("-cubin", "-maxrregcount=40", "reg_caps.cu")
    assert "-maxrregcount=40 caps the registers at 40" in explain(project, "plain", ".")
    assert "does not say whether by __maxnreg__ or by -maxrregcount" in explain(project, "plain", "reg_caps.cubin")
    assert "Launch bounds silently override -maxrregcount=40" in explain(project, "lb256", ".")
    assert "__launch_bounds__ caps the registers at 64, to fit 4 blocks" in explain(project, "lb256x4", ".")
    if TOOLKIT_VERSION >= (12, 4):
        assert "__maxnreg__(48) caps the registers at 48" in explain(project, "mx48", ".")
    # On an H200, 81 to 96 registers allow 640 threads; sm_80 has the same register file.
    project.write("free.cu", heavy("unbounded", 80))
    real = project.plain_figures("-arch=sm_80", "-cubin", "free.cu")["_Z9unboundedPfi", "sm_80"]
    assert 81 <= real["registers"] <= 96
    project.nvcc("-cubin", "free.cu")
    text = explain(project, "--block-size", 1024, "unbounded", ".")
    assert "It cannot launch" in text and "Launch at most 640 threads" in text and "Nothing caps" in text


def test_the_callee_that_sets_the_count_is_named(project):
    project.write("caller.cu", "extern __device__ float wide(const float*, int);\n"
                  "__global__ void caller(float* p, int n) { p[0] = wide(p, n); }\n"
                  "int main() { caller<<<1, 1>>>(0, 0); }\n")
    project.write("wide.cu", '#include "pressure.cuh"\n'
                  "__device__ float wide(const float* p, int n) { return pressure<48>(p, n); }\n")
    project.nvcc("-dc", "caller.cu", "wide.cu")
    assert "provisional" in explain(project, "caller", ".")
    project.nvcc("-dlink", "caller.o", "wide.o")
    text = explain(project, "caller", ".")
    assert "The count is that of wide" in text and "provisional" not in text


def test_old_notation_and_advisories_are_explained(project):
    text = explain(project, "tide_sweep", LOGS / "cuda2_no_arch.log")
    assert "32+16 bytes smem" in text and "`lmem` is local memory" in text and "cmem[1], 20 bytes" in text
    text = explain(project, "bundle", LOGS / "c75xx_advisories.log")
    assert "C7511" in text and "tensor cores idle" in text and "Raise the register cap" in text


def test_names_cannot_drive_the_terminal(project):
    project.write("k.cu", light())
    project.budget('[[kernel]]\nname = "light"\nmax_registers = 99\nreason = "a\\u001b[2Jb"\n')
    project.nvcc("-cubin", "k.cu")
    text = explain(project, "light", ".")
    assert "[2Jb" in text and "\x1b" not in text


def test_a_device_function_s_spills_are_put_down_to_its_file_s_flag(project):
    project.write("f.cu", '#include "pressure.cuh"\n__device__ float wide(float* p) { return pressure<48>(p, *p); }\n')
    project.nvcc("-dc", "-maxrregcount=32", "f.cu")
    text = explain(project, "wide", ".")
    assert "Raise or drop -maxrregcount=32" in text and "No cap is to blame" not in text


def test_unknown_spills_stay_among_the_causes(project):
    assert "Spills, an array indexed at run time" in explain(project, "*", LOGS / "negative_spills.log")


def test_more_stack_than_printf_can_use_gets_the_cure_for_an_array(project):
    project.write("k.cu", "#include <cstdio>\n__global__ void k(int* p, int n) { int a[256];\n"
                  'for (int i = 0; i < n; ++i) a[p[i]] = i;\nprintf("%d", a[n]); }\n')
    project.nvcc("-cubin", "k.cu")
    assert "#pragma unroll" in explain(project, "k", ".")
