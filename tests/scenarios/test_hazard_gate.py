"""Hazards in the gate: the baseline's memory of them, the rules, and the inputs that can and cannot tell."""
import csv
import json
import re
import shutil
import xml.etree.ElementTree as ElementTree

import pytest
from harness import LOGS, NVCC, ROOT, tool

LOCK = "kernel-budget.lock"
COMPILE = ("-arch=sm_86", "-cubin", "k.cu")
LINES = {"KERNEL_BUDGET_LINES": "on"}
DECAY = """__global__ void decay(float* p, int n) {
  float x = p[threadIdx.x];
  for (int i = 0; i < n; ++i)
    x = x * 0.999f + 0.5f;
  p[threadIdx.x] = x;
}
"""
IN_DOUBLE = DECAY.replace("0.999f", "0.999")
PRODUCT = (ROOT / "tests/edits/reported/lost-tensor-cores.cu").read_text()


def adopt(project, source=DECAY):
    project.write("k.cu", source)
    project.nvcc(*COMPILE)
    project.kb("init", ".")


def break_it(project, **options):
    adopt(project)
    project.write("k.cu", IN_DOUBLE)
    return project.nvcc(*COMPILE, status=1, **options).stderr


def edit_budget(project, old, new):
    text = project.read("kernel-budget.toml")
    assert old in text
    project.budget(text.replace(old, new))


def findings(project, *inputs, status=1):
    return json.loads(project.kb("check", "--format", "json", *inputs, status=status).stdout)["findings"]


@pytest.mark.toolkit
@pytest.mark.sanitized
def test_a_missing_f_fails_at_its_line_with_the_cure_and_the_printed_command_accepts_it(project):
    failure = break_it(project, env=LINES)
    assert re.search(r"(?m)^k.cu:4: error: decay \[sm_86\] gained double-precision", failure)
    assert "end float literals in f" in failure and "compiling k.cu again with -lineinfo" in failure
    assert not (project / "k.cubin").exists()
    assert "gained double-precision" in project.run("bash", "-c", re.search(r"run `(.*)`", failure)[1]).stdout
    assert project.nvcc(*COMPILE, env=LINES).out == ""
    project.write("k.cu", "\n\n// Moved down.\n" + IN_DOUBLE)
    assert project.nvcc(*COMPILE).out == ""


@pytest.mark.sanitized
def test_every_format_has_the_kind_and_the_cause(project):
    break_it(project, env=LINES)
    [finding] = findings(project, ".")
    assert [finding[key] for key in ("kind", "metric", "file", "line")] == ["hazard", "fp64", "k.cu", 4]

    def output(name):
        return project.kb("check", "--format", name, ".", status=1).stdout

    [row] = csv.DictReader(output("csv").splitlines())
    assert (row["kind"], row["metric"], row["line"]) == ("hazard", "fp64", "4")
    [result] = json.loads(output("sarif"))["runs"][0]["results"]
    assert result["ruleId"] == "hazard/fp64"
    failure = ElementTree.fromstring(output("junit")).find(".//failure")
    assert failure.get("type") == "hazard" and "fp64" in failure.get("message")
    assert "::error file=k.cu,line=4,title=kernel-budget%3A fp64::" in output("github")
    assert "fp64" in output("markdown") and "fp64" in output("html")


def test_the_level_is_set_for_all_causes_by_cause_or_by_a_rule(project):
    adopt(project)
    project.write("k.cu", IN_DOUBLE)
    command = (*COMPILE, "-MD")
    project.nvcc(*command, status=1)
    starter = project.read("kernel-budget.toml")
    for setting, said in [('hazards = "warn"', "warning"), ("", "error"), ('hazards = "off"', None),
                          ('hazards = { default = "error", fp64 = "off" }', None),
                          ('hazards = { FP64 = "error" }', "error")]:
        project.budget(starter.replace('hazards = "error"', setting))
        output = project.nvcc(*command, status=int(said == "error")).out
        assert re.findall(r"(error|warning): decay", output) == ([said] if said else []), setting
    project.budget(starter + '[[kernel]]\nname = "decay"\nallow = ["fp64"]\n')
    assert project.nvcc(*command).out == ""


def test_a_record_made_with_hazards_off_gains_them_when_they_are_turned_on(project):
    adopt(project)
    edit_budget(project, 'hazards = "error"', 'hazards = "off"')
    project.write("k.cu", IN_DOUBLE)
    project.nvcc(*COMPILE, "-MD")
    edit_budget(project, 'hazards = "off"', 'hazards = "error"')
    assert [finding["metric"] for finding in findings(project, ".")] == ["fp64"]
    assert "gained double-precision" in project.nvcc(*COMPILE, "-MD", status=1).stderr and project.compiles() == []


@pytest.mark.sanitized
def test_forbid_holds_with_no_baseline_and_accept_cannot_cure_it(project):
    project.budget('[defaults]\nforbid = ["fp64"]\nreason = "it runs on sm_86"\n')
    project.write("k.cu", IN_DOUBLE)
    failure = project.nvcc(*COMPILE, status=1).stderr
    assert "which the budget forbids" in failure and "kernel-budget.toml:2: note: set here: it runs on" in failure
    assert "baseline accept" not in failure
    assert "cannot cure 1 violation" in project.kb("baseline", "accept", ".").stdout
    project.budget(project.read("kernel-budget.toml") + '[[kernel]]\nname = "decay"\nallow = "fp64"\n')
    project.kb("check", ".")


def test_lost_tensor_cores_fail_are_never_better_and_can_be_required(project):
    adopt(project, PRODUCT)
    shutil.copy(project / "k.cubin", project / "old.bin")
    project.write("k.cu", "#define AFTER\n" + PRODUCT)
    assert "lost tensor core instructions" in project.nvcc(*COMPILE, status=1).stderr
    project.nvcc(*COMPILE, env={"KERNEL_BUDGET_MODE": "record"})
    for old in (LOCK, "old.bin"):
        assert re.search(r"(?m)^worse .*lost tensor core", project.kb("diff", old, "k.cubin", status=1).stdout)
    (project / LOCK).unlink()
    project.budget('[defaults]\nrequire = ["tensor_cores"]\n')
    project.kb("check", "old.bin")
    assert "lacks tensor core instructions" in project.kb("check", "k.cubin", status=1).stdout


@pytest.mark.parametrize("text, message", [
    ('[defaults]\nforbid = ["fp46"]', ":2: 'fp46' is no hazard or asset; did you mean 'fp64'?"),
    ('[defaults]\nforbid = ["tensor_cores"]', "belongs under 'require'"),
    ('[defaults]\nrequire = ["fp64"]', "belongs under 'forbid'"),
    ('[defaults]\nforbid = ["fp64"]\nallow = ["fp64"]', ":3: this rule both allows 'fp64' and forbids it"),
    ('[baseline]\nhazards = true', '"error", "warn" or "off"'),
    ('[baseline.hazards]\nbanks = "off"', ":2: 'banks' is no hazard or asset"),
    ('[defaults]\nblock_size_from_argument = 0', "counted from 1"),
    ('[defaults]\nblock_size = 32\nblock_size_from_argument = 1', "keep one"),
])
def test_a_mistake_in_the_new_keys_is_named(project, text, message):
    project.budget(text)
    assert message in project.kb("check", LOGS / "ci_timestamp.log", status=2).stderr


@pytest.mark.sanitized
def test_a_json_report_can_tell_and_a_log_says_that_it_cannot(project):
    adopt(project)
    project.write("k.cu", IN_DOUBLE)
    project.write("build.log", project.run(NVCC, *COMPILE, "-Xptxas=-v", "-o", "plain.bin").stderr)
    project.kb("report", "--format", "json", "-o", "report.json", "plain.bin")
    (project / "plain.bin").unlink()
    assert [finding["metric"] for finding in findings(project, "report.json")] == ["fp64"]
    assert "was not checked for hazards" in project.kb("check", "build.log", status=2).stdout
    assert "a log has none" in project.kb("report", "--hazards", "build.log").stdout
    project.budget('unmeasured = "error"\n' + project.read("kernel-budget.toml"))
    project.kb("check", "build.log", status=1)


def test_a_cache_hit_is_judged_too(project):
    adopt(project)
    project.write("k.cu", IN_DOUBLE)
    ccache, env = tool("ccache"), {"CCACHE_DIR": project / "cache"}
    for _ in range(2):
        failure = project.kb(ccache, NVCC, "-arch=sm_86", "-std=c++14", "-c", "k.cu", status=1, env=env).stderr
        assert "gained double-precision" in failure
    assert re.search(r"(?m)^(direct|preprocessed)_cache_hit\t1", project.run(ccache, "--print-stats", env=env).stdout)


def test_a_hazard_in_another_file_s_function_fails_the_device_link(project):
    project.write("k.cu", "__device__ float step(float, int);\n"
                  "__global__ void k(float* p, int n) { *p = step(*p, n); }\n")
    step = "__device__ float step(float x, int n) { for (int i = 0; i < n; ++i) x = x * 0.999f + 0.5f; return x; }\n"
    project.write("step.cu", step)
    link = ("-arch=sm_86", "-dlink", "k.o", "step.o")
    project.nvcc("-arch=sm_86", "-dc", "k.cu", "step.cu")
    project.nvcc(*link)
    project.kb("init", ".")
    project.write("step.cu", step.replace("0.999f", "0.999"))
    project.nvcc("-arch=sm_86", "-dc", "step.cu")
    assert "k.cu:2: error: k [sm_86] gained double-precision" in project.nvcc(*link, status=1, env=LINES).stderr


def test_a_source_built_in_two_ways_passes_in_both(project):
    project.write("k.cu", f"#ifdef WIDE\n{IN_DOUBLE}#else\n{DECAY}#endif\n")
    builds = [(*COMPILE, f"-D{name}", "-o", f"{name}.cubin") for name in ("WIDE", "NARROW")]
    for build in builds:
        project.nvcc(*build)
    project.kb("init", ".")
    assert [project.nvcc(*build).out for build in builds] == ["", ""] and findings(project, ".", status=0) == []


def test_an_inserted_lambda_with_the_same_figures_does_not_take_another_s_row(project):
    def build(*bodies):
        calls = "".join(f"each<<<1, 1>>>([=] __device__() {{ {body} }});\n" for body in bodies)
        project.write("k.cu", "template <class F> __global__ void each(F f) { f(); }\n"
                      f"void run(float* p) {{\n{calls}}}\n")
        return project.nvcc("--extended-lambda", *COMPILE).out

    plain, strided = "p[threadIdx.x] = 1;", "p[threadIdx.x * 1024] = 1;"
    build(plain)
    project.kb("init", ".")
    assert re.findall(r"(?:warning|error): .*(#\d).* (is new, and has \w+)", build(strided, plain)) == [
        ("#1", "is new, and has uncoalesced")]


@pytest.mark.sanitized
def test_a_lock_file_of_version_1_fails_no_build_and_accept_migrates_it(project):
    adopt(project)
    current = project.read(LOCK)
    project.write(LOCK, re.sub(r" hazards=\S+", "", current).replace("version 3", "version 1"))
    assert "warning" in project.nvcc(*COMPILE).stderr
    assert "the baseline does not have them yet" in project.kb("check", ".", status=2).stdout
    project.kb("baseline", "accept", ".")
    assert project.read(LOCK) == current


def test_tighten_forgets_a_cured_hazard_and_never_records_a_new_one(project):
    adopt(project, IN_DOUBLE)
    for source in (DECAY, IN_DOUBLE):
        project.write("k.cu", source)
        project.nvcc(*COMPILE, env={"KERNEL_BUDGET_MODE": "record"})
        project.kb("baseline", "tighten", ".")
        assert "fp64" not in project.read(LOCK)


@pytest.mark.sanitized
def test_report_lists_the_hazards_of_a_binary_worst_first_with_no_budget(project):
    strided = "__global__ void gather(float* p, float* q) { q[threadIdx.x] = p[threadIdx.x * 4]; }\n"
    project.write("k.cu", strided + DECAY.replace("decay", "fine") + IN_DOUBLE)
    project.run(NVCC, *COMPILE, "-lineinfo")
    listed = json.loads(project.kb("report", "--hazards", "--format", "json", "k.cubin").stdout)["findings"]
    assert [(f["name"].split("(")[0], f["metric"], f["line"]) for f in listed] == [
        ("decay", "fp64", 11), ("gather", "uncoalesced", 1)]
