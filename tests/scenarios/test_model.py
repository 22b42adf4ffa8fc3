"""The performance model in the gate: its rates on timed edits, the launches that it is given, and its version."""
import lzma
import re
import sys

import pytest
from harness import KB, NVCC, ROOT

EDITS = ROOT / "tests/edits"
sys.path.append(str(EDITS))
import gate  # noqa: E402
import golden  # noqa: E402

COMPILE = ("-arch=sm_86", "-use_fast_math", "-cubin", "-lineinfo", "k.cu")


def adopt(project, source, rule=""):
    project.write("k.cu", source)
    project.nvcc(*COMPILE)
    project.kb("init", ".")
    if rule:
        project.write("kernel-budget.toml", (project / "kernel-budget.toml").read_text() + "[[kernel]]\n" + rule)
        project.kb("baseline", "accept", ".")


def edit(project, source, status):
    """The compile and `check` must agree. Returns what the compile said."""
    project.write("k.cu", source)
    said = project.nvcc(*COMPILE, status=status).stderr
    project.kb("check", ".", status=status)
    return said


def edit_shape(project, name, status, rule=""):
    source = (EDITS / "shapes" / f"{name}.cu").read_text()
    adopt(project, "\n" + source, rule)
    return edit(project, "#define AFTER\n" + source, status)


@pytest.mark.parametrize("names, least_caught, most_alarms", [
    (["edits", "reported"], 0.9, 0.04),
    (["realistic", "relaunched"], 0.8, 0.04),
    (["more_edits"], 0.8, 0.07),
])
def test_the_timed_edits_meet_their_targets(project, names, least_caught, most_alarms):
    scores = gate.score(KB, NVCC, [EDITS / f"{name}.txt" for name in names], project / "edits")
    unknown, declared = scores.unknown, scores.declared
    assert unknown.caught >= least_caught * unknown.slow, scores
    assert declared.caught >= 0.9 * declared.slow, scores
    for score in (unknown, declared):
        assert len(score.false_alarms) <= most_alarms * score.harmless, scores
        assert len(score.misnamed) <= 0.1 * score.caught, scores
        assert len(score.misplaced) <= 2 / 3 * score.caught, scores  # Often an edit to one line slows another.
    assert scores.close >= 2 / 3 * scores.edits, scores


def test_the_model_gives_what_its_version_gave(project):
    cubin = project / "golden.cubin"
    cubin.write_bytes(lzma.decompress(golden.CUBIN.read_bytes()))
    assert golden.summaries(KB, cubin) == golden.TEXT.read_text(), "raise hazards::k_version, and run golden.py"


@pytest.mark.parametrize("name", ["block_1xN", "dynamic_to_registers", "revealed_by_fastdiv", "trap_stub"])
def test_a_harmless_edit_passes(project, name):
    assert "error" not in edit_shape(project, name, 0)


def test_a_stub_that_only_traps_has_no_hazard(project):
    edit_shape(project, "trap_stub", 0)
    assert "[call]" not in project.kb("report", "--hazards", ".").stdout


def test_a_guess_only_warns_and_says_how_to_settle_it(project):
    said = edit_shape(project, "unit_stride_param", 0)
    assert "k.cu:7: warning: add_rows [sm_86] gained uncoalesced global memory access" in said
    assert "but not if its strides are 1; to find out, accept a profile, or give" in said


def test_what_memory_may_hide_is_a_warning(project):
    source = (EDITS / "reported/bank-conflict.cu").read_text()
    adopt(project, "\n" + source)
    said = edit(project, "#define AFTER\n" + source, 0)
    assert "warning: flip [sm_86] gained shared memory bank conflicts: the conflict is 32-way" in said


@pytest.mark.parametrize("step, status", [(1, 0), (64, 1)])
def test_a_declared_stride_settles_it(project, step, status):
    rule = f'name = "add_rows"\narguments = {{ 5 = {step}, 6 = {step} }}\n'
    said = edit_shape(project, "unit_stride_param", status, rule)
    assert "warning" not in said
    assert ("at the launch that is known" in said) == bool(status)


@pytest.mark.parametrize("steps, status", [(1, 1), (4096, 0)])
def test_what_is_outside_a_loop_counts_if_the_loop_is_short(project, steps, status):
    rule = f'name = "recur"\nblock_size = [32, 4]\ngrid_size = [1024, 32]\narguments = {{ 4 = {steps} }}\n'
    assert ("[uncoalesced]" in edit_shape(project, "miss_short_loop", status, rule)) == bool(status)


@pytest.mark.parametrize("name, cause", [("fp64_called_better", "fp64"), ("miss_new_value", "uncoalesced")])
def test_a_slow_edit_fails(project, name, cause):
    assert f"[{cause}]" in edit_shape(project, name, 1)


SCALE = """__global__ void scale(const float* __restrict__ in, float* __restrict__ out) {
  for (int k = 0; k < ITEMS; ++k) {
    const int i = (blockIdx.x * ITEMS + k) * 256 + threadIdx.x;
    float x = in[i];
    for (int step = 0; step < STEPS; ++step) x = x * x + 0.25f;
    out[i] = x;
  }
}
"""


def scale(items, steps):
    return SCALE.replace("ITEMS", str(items)).replace("STEPS", str(steps))


def test_more_work_fails_at_its_line_and_more_of_the_job_does_not(project):
    adopt(project, scale(1, 512))
    edit(project, scale(4, 512), 0)
    said = edit(project, scale(1, 1024), 1)
    assert "k.cu:5: error: scale [sm_86] has more work" in said
    assert "it is bound by instruction issue [more_work]" in said


def test_a_known_launch_that_no_longer_fits_is_noticed(project):
    adopt(project, scale(1, 512), 'name = "scale"\nblock_size = 256\ngrid_size = 16384\n')
    assert "its known launch may be out of date" in edit(project, scale(4, 512), 0)
    budget = project / "kernel-budget.toml"
    budget.write_text(budget.read_text().replace("16384", "4096"))
    assert "warning" not in project.kb("check", ".").stdout


def test_a_row_of_the_first_model_still_fails_a_heavy_hazard_and_asks_for_an_accept(project):
    source = scale(1, 512)
    adopt(project, source)
    lock = project / "kernel-budget.lock"
    lock.write_text(re.sub(r"hazards=\S+", "hazards=v1,cost:130", lock.read_text()))
    assert "baseline accept" in project.kb("check", ".", status=2).stdout
    assert "[fp64]" in edit(project, source.replace("0.25f", "0.1"), 1)
