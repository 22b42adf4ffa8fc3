"""Whose machine code changed: a refactor changes none, an edit always shows, and what is not seen is unknown."""
import json
import shutil

import pytest
from harness import KB, KERNELS, LOGS, NVCC, light
from reports import code, kernel, write_report
from repositories import import_commits

EDITED = {"immediate", "calls", "calls_two", "reads_constant", "reads_table", "counts", "scales_double", "prints",
          "bounded", "renamed_kernel", "asserts", "gives_up", "shares", "each"}


def compile_sample(project, folder, source, flags, *defines):
    """Returns the binary. Relocatable code is linked."""
    (project / folder).mkdir()
    shutil.copy(KERNELS / "code_changes.cu", project / folder / source)
    project.run(NVCC, "-std=c++14", "--extended-lambda", *flags, *defines, "-cubin", project / folder / source, "-o",
                f"{folder}/k.cubin")
    if "-rdc=true" not in flags:
        return f"{folder}/k.cubin"
    project.run(NVCC, flags[0], "-dlink", "-cubin", f"{folder}/k.cubin", "-o", f"{folder}/linked.cubin")
    return f"{folder}/linked.cubin"


def code_diff(project, old, new, answer):
    status = ["same", "changed", "unknown"].index(answer)
    diff = json.loads(project.kb("diff", "--code", "--format", "json", old, new, status=status).stdout)
    assert diff["code"] == answer
    return diff


@pytest.mark.parametrize("flags", [["-arch=sm_80"], ["-arch=sm_90"], ["-arch=sm_80", "-rdc=true"]], ids=" ".join)
def test_a_refactor_changes_no_code_and_every_edit_does(project, flags):
    old = compile_sample(project, "old", "k.cu", flags)
    refactored = compile_sample(project, "other checkout", "renamed.cu", flags, "-DREFACTORED", "-lineinfo")
    assert {change["kind"] for change in code_diff(project, old, refactored, "same")["changes"]} == {"renamed"}
    assert project.kb("diff", old, refactored).stdout.startswith("No kernel's code changed.\n")

    edited = compile_sample(project, "edited", "k.cu", flags, "-DEDITED")
    project.write("old.json", json.dumps(project.report(old)))
    diff = code_diff(project, "old.json", edited, "changed")
    changed = [change["new"]["name"] for change in diff["changes"] if change["code"] == "changed"]
    assert {name.split("(")[0].split("<")[0] for name in changed} == EDITED and diff["unchanged"] == 1
    assert "\nThe code of 15 of 16 kernels changed: " in project.kb("diff", old, edited).stdout


def test_a_constant_counts_however_it_is_reached_and_a_neighbours_shared_memory_does_not(project):
    def build(name, last, neighbour):
        project.write("k.cu", f"__constant__ float table[2] = {{1, {last}}};\n"
                      "__global__ void indexes(float* p, int n) { p[0] = table[n]; }\n"
                      "__device__ __noinline__ float load(const float* p, int n) { return p[n]; }\n"
                      "__global__ void points(float* p, int n) { p[0] = load(n > 2 ? table : p, n); }\n"
                      f"__global__ void __cluster_dims__({last}, 1, 1) clustered(float* p) {{ p[0] = 2; }}\n"
                      f"__global__ void neighbour(float* p) {{ {neighbour}; }}\n" + light())
        project.run(NVCC, "-std=c++14", "-arch=sm_90", "-cubin", "k.cu", "-o", name)
        return name

    old = build("old.cubin", 2, "p[1] = 0")
    new = build("new.cubin", 4, "extern __shared__ float s[]; p[1] = s[threadIdx.x]")
    assert {change["new"]["name"].split("(")[0] for change in code_diff(project, old, new, "changed")["changes"]} == {
        "indexes", "points", "clustered", "neighbour"}


def test_a_baseline_or_a_log_leaves_the_answer_unknown_unless_a_figure_gives_it(project):
    project.budget("[baseline]\n")
    project.write("k.cu", light())
    project.nvcc("-c", "k.cu", env={"KERNEL_BUDGET_MODE": "record"})
    project.kb("baseline", "accept", "k.o")
    code_diff(project, "k.o", ".", "same")
    reason = code_diff(project, "kernel-budget.lock", ".", "unknown")["code_unknown"]
    assert reason.startswith("a baseline has figures but no code")
    log = LOGS / "ci_timestamp.log"
    assert "Whether any kernel's code changed is unknown: a log" in project.kb("diff", log, log).stdout
    old = write_report(project, [kernel("k", 30)], "old.json")
    code_diff(project, old, write_report(project, [kernel("k", 31)]), "changed")


def test_a_revision_is_built_to_compare_its_code(project):
    import_commits(project, [("start", {"src/k.cu": light("a") + light("b")})])
    build = f"mkdir -p build && {KB} {NVCC} -std=c++14 -arch=sm_80 -cubin src/k.cu -o build/k.cubin"
    project.write("src/k.cu", "// A comment.\n" + light("b").replace("= 1", "= 2") + light("a"))
    project.run("sh", "-c", build)
    assert project.kb("diff", "--code", "--build", build, "HEAD", "build", status=1).stdout == (
        "No kernel got worse.\nThe code of 1 of 2 kernels changed: b.\n"
        "changed b [sm_80] in src/k.cu: other machine code, with the same figures\n")
    assert "the build fails" in project.kb("diff", "--code", "--build", "false", "HEAD", "build", status=2).stderr


A, B, C = (code(letter * 16) for letter in "abc")


@pytest.mark.parametrize("old, new, answer", [
    ([kernel("k", code=A)], [kernel("other", code=A, source="src/b.cu")], "same"),
    ([kernel("k", code=A), kernel("j", code=B)], [kernel("k", code=B), kernel("j", code=A)], "changed"),
    ([kernel("k", code=A)], [kernel("k", code=A), kernel("copy", code=A)], "changed"),
    ([kernel("k", code=A), kernel("j", code=B)], [kernel("k", code=A)], "changed"),
    ([kernel("k", code=A), kernel("k", code=C)], [kernel("k", code=B), kernel("k", code=C)], "changed"),
    ([kernel("k", code=A)], [kernel("k", code=A), kernel("k", code=B, arch="sm_80")], "changed"),
    ([kernel("k", code=A), kernel("k", code=B, arch="sm_80")], [kernel("k", code=A)], "unknown"),
    ([kernel("k", code=code("a" * 8))], [kernel("k", code=code("a" * 8))], "unknown"),
    ([kernel("k", code=A | {"summaries": []})], [kernel("k", code=A | {"summaries": []})], "unknown"),
    ([kernel("k", code=A, provisional=True)], [kernel("k", code=A, provisional=True)], "unknown"),
    ([kernel("k", code=A, estimated=True)], [kernel("k", code=A, estimated=True)], "unknown"),
    ([kernel("k", code=A), kernel("j", code=B, debug=True)], [kernel("k", code=A), kernel("j", code=C, debug=True)],
     "not same"),
], ids=["moved and renamed", "swapped", "copied", "removed", "one of two builds", "new architecture",
        "architecture left out", "earlier report", "not decoded", "not linked", "from PTX", "debug build"])
def test_only_code_that_is_seen_on_both_sides_is_the_same(project, old, new, answer):
    reports = write_report(project, old, "old.json"), write_report(project, new, "new.json")
    if answer == "not same":
        project.kb("diff", "--code", *reports, status="fail")
    else:
        code_diff(project, *reports, answer)


def test_a_source_that_moved_is_one_note(project):
    old = write_report(project, [kernel("k", code=A), kernel("j", code=B)], "old.json")
    new = write_report(project, [kernel("k", code=A, source="new/a.cu"), kernel("j", code=C, source="new/a.cu")])
    assert project.kb("diff", old, new).stdout.splitlines()[2:] == [
        "note: kernels moved from src/a.cu to new/a.cu",
        "changed j [sm_90] in new/a.cu: other machine code, with the same figures"]
    assert "renamed" not in project.kb("diff", "--format", "markdown", old, new).stdout
    assert [change["kind"] for change in code_diff(project, old, new, "changed")["changes"]] == ["changed", "renamed"]


def test_unmeasured_code_leaves_the_answer_unknown(project):
    gaps = [{"source": "src/jit.cu", "arch": "sm_90", "reason": "built as PTX only"}]
    report = write_report(project, [kernel("k", code=A)], unmeasured=gaps)
    assert code_diff(project, report, report, "unknown")["code_unknown"] == "some code is unmeasured"
