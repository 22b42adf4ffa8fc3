"""Under the default settings no kernel passes without being compared, and all commands agree."""
import json
import re
import shutil

import pytest
from harness import CAPPED, ROOT, TOOLKIT, heavy, light

LOCK = "kernel-budget.lock"
COMPILE = ("-cubin", "k.cu")
RECORD = {"KERNEL_BUDGET_MODE": "record"}


def decay(name="k", factor="0.99f", step="x * {} + 1.5f"):
    return (f"__global__ void {name}(float* p, int n) {{ float x = p[threadIdx.x];\n"
            f"for (int s = 0; s < n; ++s) x = {step.format(factor)};\np[threadIdx.x] = x; }}\n")


def build(project, source, *options, **more):
    project.write("k.cu", source)
    return project.nvcc(*COMPILE, *options, **more).stderr


def adopt(project, source, *options):
    """With a budget that leaves every key to its default."""
    build(project, source, *options)
    project.budget("[baseline]\n")
    project.kb("baseline", "accept", ".")


def edit_lock(project, pattern, replacement):
    text, count = re.subn(pattern, replacement, project.read(LOCK))
    assert count
    project.write(LOCK, text)


def fails_everywhere(project, source, *options):
    """The compile's message, once check and diff have agreed, and accept has listed it and cured it."""
    failure = build(project, source, *options, status=1)
    project.nvcc(*COMPILE, *options, env=RECORD)
    project.kb("check", ".", status=1)
    worse = re.findall(r"(?m)^worse +(.*)", project.kb("diff", LOCK, ".", status=1).stdout)
    shutil.copy(project / LOCK, project / "old.lock")
    assert re.findall(r"(?m)^  (.*)", project.kb("baseline", "accept", ".").stdout) == worse
    project.kb("diff", "old.lock", LOCK, status=1)
    assert project.nvcc(*COMPILE, *options).out == ""
    return failure


def is_not_compared_until_accepted(project, reason):
    assert re.search(rf"warning: .*{reason}", project.nvcc(*COMPILE).stderr)
    assert re.search(rf"error: .*{reason}", project.kb("check", ".", status=2).stdout)
    project.kb("baseline", "accept", ".")
    assert project.nvcc(*COMPILE).out == ""
    _, last_line = project.kb("check", ".").stdout.splitlines()
    return last_line


@pytest.mark.parametrize("text", [None, "", "version 2\nend\n"])
def test_a_missing_lock_file_is_named(project, text):
    adopt(project, decay())
    (project / LOCK).unlink()
    if text is not None:
        project.write(LOCK, text)
    is_not_compared_until_accepted(project, "missing or empty")


@pytest.mark.parametrize("pattern, replacement, reason", [
    (r"hazards=v\d+", "hazards=v0", "earlier release"), (r" hazards=\S+", "", "earlier release"),
    (" kernel ", " provisional kernel ", "provisional figures")])
def test_rows_that_cannot_be_compared_get_one_line(project, pattern, replacement, reason):
    adopt(project, decay() + decay("j"))
    edit_lock(project, pattern, replacement)
    assert len(project.nvcc(*COMPILE).stderr.splitlines()) == 1
    assert "not compared" not in is_not_compared_until_accepted(project, f"like 1 more: .*{reason}")


def test_a_doubt_only_warns_if_hazards_do(project):
    adopt(project, decay())
    edit_lock(project, r" hazards=\S+", "")
    project.budget('[baseline]\nhazards = "warn"\n')
    assert "warning: k [sm_80] was not checked" in project.kb("check", ".").stdout


def test_code_behind_a_pointer_is_counted_once_accepted_and_never_satisfies_forbid(project):
    callee = "__device__ __noinline__ float f(float x) { return x * 0.5f; }\n__device__ float (*op)(float) = f;\n"
    source = callee + "__global__ void k(float* p) { for (int i = 0; i < 999; ++i) p[i] += 1; *p = CALLED(*p); }\n"
    adopt(project, source.replace("CALLED", "f"))
    project.write("k.cu", source.replace("CALLED", "op"))
    project.budget('[defaults]\nallow = ["call"]\n[baseline]\ntolerance = { spills = 64 }\n')
    assert "1 not compared in full" in is_not_compared_until_accepted(project, "function pointer")
    project.budget('unmeasured = "error"\n[defaults]\nforbid = ["fp64"]\n')
    assert "function pointer" in project.kb("check", ".", status=1).stdout


def test_a_debug_build_in_the_place_of_a_recorded_one_is_not_compared(project):
    project.write("other.cu", light())
    project.nvcc("-cubin", "other.cu")
    adopt(project, decay())
    assert re.fullmatch(r"k.cu(:\d+)?: warning: k .* was not compared: it is built with -G.*\n",
                        project.nvcc(*COMPILE, "-G").stderr)
    assert "error: k [sm_80] was not compared" in project.kb("check", ".", status=2).stdout
    assert project.nvcc(*COMPILE, "-G", env={"KERNEL_BUDGET_VARIANT": "debug"}).out == ""
    project.nvcc(*COMPILE)
    project.nvcc(*COMPILE, "-G", "-o", "debug.cubin")
    assert "1 skipped as debug builds" in project.kb("check", ".").stdout


def test_unlinked_code_is_not_compared_until_that_is_accepted(project):
    adopt(project, light())
    for output in project.path.glob("k.cubin*"):
        output.unlink()
    assert project.nvcc("-dc", "k.cu").out == ""
    assert "no device link" in project.kb("check", ".", status=2).stdout
    project.kb("baseline", "accept", ".")
    assert project.kb("check", ".").stdout.endswith("1 not compared in full\n")


def test_an_unknown_opcode_is_not_compared_and_the_row_keeps_its_hazards(project):
    adopt(project, decay())
    report = project.report(".")
    report["kernels"][0]["code"]["summaries"] = []
    project.write("report.json", json.dumps(report))
    assert "cannot decode" in project.kb("check", "report.json", status=2).stdout
    project.kb("baseline", "accept", "report.json")
    assert "1 not compared in full" in project.kb("check", "report.json").stdout
    build(project, decay(factor="0.99"), status=1)


def test_the_clean_build_of_a_source_that_is_built_twice_cannot_hide_behind_the_other(project):
    def build_both(factor):
        for real in ("float", "double"):
            build(project, decay(factor=factor), f"-DREAL={real}", "-o", f"{real}.cubin")

    build_both("REAL(0.99)")
    project.kb("init", ".")
    project.kb("check", ".")
    build_both("0.99")
    assert "built in several ways" in project.kb("check", ".", status=2).stdout


@pytest.mark.parametrize("pattern, replacement, scope", [
    (f" {TOOLKIT} ", " 11.8 ", "sm_80, CUDA 11.8"), (" - ", " Release ", f"sm_80, CUDA {TOOLKIT}, Release"),
    ("sm_80", "sm_86", f"sm_86, CUDA {TOOLKIT}")])
def test_a_new_toolkit_variant_or_architecture_is_held_to_the_nearest(project, pattern, replacement, scope):
    adopt(project, decay() + decay("j"))
    edit_lock(project, pattern, replacement)
    assert ("warning" in project.nvcc(*COMPILE).stderr) == (pattern == "sm_80")
    build(project, decay(factor="0.99") + decay("j"), status=1)
    project.kb("baseline", "accept", "--kernel", "j", ".")
    failure = fails_everywhere(project, decay(factor="0.99") + decay("j"))
    assert "gained double-precision" in failure and f"under {scope}" in failure


def test_losing_the_largest_block_fails_until_the_size_is_declared(project):
    adopt(project, heavy(live=96), "-maxrregcount=64")
    failure = build(project, heavy(live=96), "-maxrregcount=72", status=1)
    assert "no longer launches with 1024 threads" in failure and "block_size" in failure
    project.budget('[defaults]\nblock_size = 256\n[baseline]\n')
    assert project.nvcc(*COMPILE, "-maxrregcount=72").out == ""


def test_a_new_advisory_fails_unless_a_rule_allows_it(project):
    source = (ROOT / "tests/edits/shapes/wgmma_error_path.cu").read_text()
    adopt(project, source, "-arch=sm_90a")
    project.budget('[defaults]\nadvisories = "allow"\nallow = ["call"]\n')
    build(project, source, "-arch=sm_90a", "-DAFTER")
    project.budget("")
    project.write("k.cu", source)
    failure = project.nvcc(*COMPILE, "-arch=sm_90a", "-DAFTER", status=1).stderr
    assert re.search(r"error: work \[sm_90a\] has the ptxas advisory C7510, which the baseline lacks", failure)
    assert "gained the ptxas advisory C7510" in project.kb("diff", LOCK, ".", status=1).stdout
    project.kb("baseline", "accept", ".")
    project.kb("check", ".")
    edit_lock(project, r"(?s)version 3(.*) advisories=\S+", r"version 2\1")
    assert "earlier release" in project.kb("check", ".", status=2).stdout


@pytest.mark.parametrize("use", ["p[1] = p[1] * 0.3;", "if (n == 12345) rare(p);"])
def test_forbid_forbids_whatever_the_weight(project, use):
    project.budget('[defaults]\nforbid = ["fp64"]\n')
    rare = "__device__ __noinline__ void rare(float* p) { p[1] *= 0.3; }\n"
    assert "which the budget forbids" in build(project, rare + decay().replace("= x; }", f"= x; {use} }}"), status=1)
    assert "fp64" not in json.dumps(project.report(".")["kernels"][0]["code"]["summaries"])
    build(project, decay(step="sinf(x) * {}"))


def test_an_instance_that_replaces_another_answers_for_its_new_hazards(project):
    def rows(threads, body):
        return ("template <int N> __global__ void __launch_bounds__(N) rows(const float* in, float* out) {\n"
                f"int i = blockIdx.x * N + threadIdx.x; {body}; }}\n"
                f"template __global__ void rows<{threads}>(const float*, float*);\n")

    adopt(project, rows(256, "out[i] = in[i] * 0.3f"))
    assert build(project, rows(128, "out[i] = in[i] * 0.3f")) == ""
    failure = fails_everywhere(project, rows(128, "out[i * 64] = in[i * 64] * 0.3f"))
    assert "uncoalesced" in failure and "predecessor rows<256>" in failure and "rows<256>" not in project.read(LOCK)


def test_a_new_kernel_with_a_significant_hazard_gets_a_warning(project):
    adopt(project, light())
    assert "warning: k [sm_80] is new, and has double-precision" in build(project, light() + decay(factor="0.99"))


def test_a_lambda_cannot_take_over_the_hazard_of_a_deleted_sibling(project):
    def lambdas(*factors):
        calls = "".join("each<<<1, 1>>>([=] __device__() { float x = *p; "
                        f"for (int s = 0; s < n; ++s) x = x * {factor} + 1; *p = x; }});\n" for factor in factors)
        return f"template <class F> __global__ void each(F f) {{ f(); }}\nvoid run(float* p, int n) {{\n{calls}}}\n"

    adopt(project, lambdas("0.3", "0.7f"), "--extended-lambda")
    assert build(project, lambdas("0.3"), "--extended-lambda") == ""
    assert "worse than one of the rows" in build(project, lambdas("0.7"), "--extended-lambda")
    project.kb("check", ".", status=2)


def test_diff_calls_small_growth_a_change_and_nothing_that_gained_a_hazard_better(project):
    def report(name, registers, summary):
        kernel = {**project.report(".")["kernels"][0], "registers": registers}
        kernel["code"]["summaries"] = [re.sub(r",.*", summary, kernel["code"]["summaries"][0])]
        return project.write(name, json.dumps({"schema": 1, "kernels": [kernel]}))

    build(project, light())
    old = report("old.json", 21, ",cost:100")
    for registers, summary, kind in [(23, ",cost:100", "changed"), (20, ",cost:100,fp64:8", "changed"),
                                     (20, ",cost:100", "better")]:
        assert f"\n{kind:7} light " in project.kb("diff", old, report("new.json", registers, summary)).stdout


def test_the_suggested_command_accepts_no_namesake(project):
    def build_all(factor, **options):
        project.write("k.cu", "static " + decay(factor=factor) + f"namespace other {{ {decay(factor=factor)} }}"
                      "void* use_k = (void*)k;\n")
        project.write("j.cu", "static " + decay(factor=factor) + "void* use_j = (void*)k;\n")
        project.nvcc("-c", "k.cu", "j.cu", **options)

    build_all("0.99f")
    project.kb("init", ".")
    build_all("0.99", env=RECORD)
    commands = re.findall(r"run `(.*)`", project.kb("check", ".", status=1).stdout)
    for left, command in reversed(list(enumerate(commands))):
        assert project.run("bash", "-c", command).stdout.count("gained double-precision") == 1
        assert project.kb("check", ".", status=int(left > 0)).stdout.count(": error: ") == left
    assert len(commands) == 3


@pytest.mark.parametrize("old_source", ["deleted", "kept"])
def test_a_kernel_that_moves_and_gains_a_hazard_fails_the_cmake_build(project, old_source):
    def configure(*sources):
        project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nfind_package("
                      f"KernelBudget REQUIRED)\nkernel_budget_enable()\nadd_library(k {' '.join(sources)})\n")
        project.configure()

    project.write("a.cu", decay())
    configure("a.cu")
    project.build()
    project.kb("init", "build")
    project.write("moved.cu", decay(factor="0.99"))
    project.write("a.cu", light())
    if old_source == "deleted":
        (project / "a.cu").unlink()
    configure("moved.cu", *(["a.cu"] if old_source == "kept" else []))
    for _ in range(2):
        assert "error: k [sm_80] gained double-precision" in project.build(status="fail").out


def test_mending_a_conflict_lists_what_neither_side_had_and_keeps_comments(project):
    adopt(project, decay())
    base = project.write("base", project.read(LOCK))
    project.write("theirs", re.sub(r"registers=\d+", "registers=11", base.read_text()).replace("[k", "# theirs\n[k"))
    edit_lock(project, r"(sm_80.*)registers=\d+", r"# ours\n\1registers=12")
    build(project, decay(factor="0.99"), status=1)
    project.kb("merge", "base", LOCK, "theirs", status=1)
    assert "gained double-precision" in project.kb("baseline", "accept", ".").stdout
    assert re.search(r"# theirs\n\[k.cu\]\n# ours\nsm_80", project.read(LOCK))


def test_where_spills_are_counted_in_part_the_stack_stands_for_them(project):
    def report(name, spills, stack):
        kernel = {**project.report(".")["kernels"][0], "spill_stores": spills, "spill_loads": spills,
                  "stack_frame": stack, "cumulative_stack": stack, "spills_lower_bound": True}
        return project.write(name, json.dumps({"schema": 1, "kernels": [kernel]}))

    build(project, heavy(attributes=CAPPED))
    small, large = report("small.json", 400, 300), report("large.json", 100, 1800)
    assert "stack 300 -> 1800" in project.kb("diff", small, large, status=1).stdout
    project.kb("diff", large, small)


def test_the_list_of_hazards_names_a_command_that_lists_the_other_instances(project):
    source = "template <int N> " + decay(factor="(0.9 + N)")
    build(project, source + "".join(f"template __global__ void k<{n}>(float*, int);\n" for n in range(6)))
    [command] = re.findall(r"which `(.*)` lists", project.kb("report", "--hazards", ".").stdout)
    assert project.kb(*command.split(), ".").stdout.count("has double-precision") == 6


def test_the_log_says_which_budget_and_rows_were_used(project):
    adopt(project, decay())
    project.nvcc(*COMPILE, env={"KERNEL_BUDGET_LOG_LEVEL": "debug"})
    log = project.log.read_text()
    for part in ("kernel-budget.toml", "not reusing", "] run ", "by 1 row of", "has the row of k(float*, int) in k.cu"):
        assert part in log
    project.nvcc(*COMPILE, env={"KERNEL_BUDGET_LOG_LEVEL": "warning"})
    assert project.log.read_text() == ""
