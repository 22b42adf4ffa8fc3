"""The GitHub Action and the recipes under examples/ci, run as a runner would run them."""
import json
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from harness import PREFIX, ROOT, heavy, light, tool
from reports import at, code, kernel, write_report
from repositories import import_commits
from stand_in import cubin_of, libraries, program

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run_action(project, status, **given):
    """Runs the first step of action.yml, and returns its log, the job summary and its outputs."""
    inputs = {name: entry["default"] for name, entry in ACTION["inputs"].items()} | given
    step = ACTION["runs"]["steps"][0]
    env = {name: re.sub(r"\$\{\{ inputs\.([\w-]+) }}", lambda m: inputs[m[1]], text)
           for name, text in step["env"].items()}
    env |= dict(GITHUB_ACTION_PATH=ROOT, GITHUB_WORKSPACE=project.path, RUNNER_TEMP=project.path.parent,
                GITHUB_OUTPUT=project.write("outputs", ""), GITHUB_STEP_SUMMARY=project.write("summary", ""))
    log = project.run("bash", "-e", "-o", "pipefail", "-c", step["run"], env=env, status=status).out
    outputs = dict(line.split("=", 1) for line in project.read("outputs").splitlines())
    assert outputs["status"] == str(status)
    return log, project.read("summary"), outputs


@pytest.mark.parametrize("registers, status, verdict, opening", [
    (64, 0, "within budget", "No kernel is over budget."),
    (65, 1, "over budget", "1 of 2 kernels is over budget: `a`.")])
def test_the_action_annotates_summarises_and_leaves_the_reports(project, registers, status, verdict, opening):
    project.write("gpu code/limits.toml", "[defaults]\nmax_registers = 64\n")
    write_report(project, [kernel("a", registers, location=at(4))], "shard $(one).json")
    write_report(project, [kernel("b")], "-two.json")
    log, summary, outputs = run_action(project, status, inputs="shard $(one).json\n\n-two.json\n",
                                       budget="gpu code/limits.toml")
    assert ("::error file=gpu code/src/a.cu,line=4," in log) == (status == 1)
    assert summary.startswith(f"### kernel-budget: {verdict}\n\n" + opening)
    reports = Path(outputs["reports"])
    assert {file.name for file in reports.iterdir()} == {"kernels.json", "kernels.html", "kernels.sarif", "summary.md"}
    assert len(json.loads((reports / "kernels.json").read_text())["findings"]) == status


@pytest.mark.parametrize("base, answer, shown", [
    ("same.json", "same", "no kernel's code changed"), ("other.json", "changed", "The code of 1 kernel changed: `a`."),
    ("missing", "unknown", "within budget"), ("", "unknown", "within budget")])
def test_the_action_says_whether_any_code_changed(project, base, answer, shown):
    project.budget("[defaults]\nmax_registers = 64\n")
    for name, digest in ("now.json", "a"), ("same.json", "a"), ("other.json", "b"):
        write_report(project, [kernel("a", code=code(digest * 16))], name)
    log, summary, outputs = run_action(project, 0, inputs="now.json", base=base)
    assert outputs["code"] == answer and shown in summary and ("::warning" in log) == (base == "missing")


def test_the_action_times_a_command_against_a_revision(project, monkeypatch):
    monkeypatch.setenv("STAND_IN", str(libraries()))
    command = program(project, f"Kernel(load({str(cubin_of(light()))!r}), '_Z5lightPf', 8)"
                               "(1, 32, POINTER_VALUE, ns=int(Path('built').read_text()))")
    cupti = f"KERNEL_BUDGET_RECORDER_CUPTI={libraries()}/cupti.so "
    import_commits(project, [("start", {"app.py": project.read("app.py")})])
    project.write("built", "150000")
    _, summary, outputs = run_action(project, 1, command=cupti + shlex.join(command), rev="HEAD",
                                     build="echo 100000 > built")
    assert summary.startswith("### kernel-budget compare: slower\n") and "+50.0%" in summary
    assert json.loads((Path(outputs["reports"]) / "compare.json").read_text())["whole"]["ratio"] == 1.5


def test_the_action_checks_a_shard_as_partial(project):
    project.budget('[[kernel]]\nname = "elsewhere"\nmax_registers = 8\n')
    shard = write_report(project, [kernel("a")])
    run_action(project, 1, inputs=shard)
    run_action(project, 0, inputs=shard, partial="true")


@pytest.mark.parametrize("given, hint", [({"inputs": "missing"}, "missing"), ({"program": "absent"}, "Install it"),
                                         ({"partial": "yes"}, "true or false"), ({"inputs": ""}, "usage"),
                                         ({"command": "true"}, "needs 'rev'"),
                                         ({"command": "true", "rev": "absent"}, "could not be timed")])
def test_the_action_fails_visibly_when_it_cannot_check(project, given, hint):
    log, summary, outputs = run_action(project, 2, **given)
    assert "::error" in log and hint in log and "could not tell" in summary and "reports" not in outputs


def test_the_example_workflow_and_the_scripts_lint_clean(project):
    project.run(tool("shellcheck"), "--shell=bash", ROOT / "action/check.sh", ROOT / "shell/kernel-budget.bash")
    # As a local action, action.yml is read too, and the workflow's inputs are held to it.
    workflow = (ROOT / "examples/ci/github.yml").read_text()
    project.write(".github/workflows/local.yml", re.sub(r"uses: OWNER/\S+", "uses: ./", workflow))
    project.write(".github/workflows/example.yml", workflow)
    shutil.copy(ROOT / "action.yml", project.path)
    project.run("git", "init")
    project.run(tool("actionlint", "current"))


def test_the_gitlab_recipe_fails_the_job_and_leaves_its_artifacts(project):
    job = yaml.safe_load((ROOT / "examples/ci/gitlab.yml").read_text())["kernel-budget"]
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nadd_library(k k.cu)\n")
    project.write("k.cu", heavy())
    project.budget("[defaults]\nmax_registers = 24\n")
    project.run("bash", "-ec", "\n".join(job["script"]), env={"KB_PREFIX": PREFIX, "CUDAARCHS": "80"}, status=1)
    assert all((project / name).is_file() for name in job["artifacts"]["paths"])
    failure = ElementTree.parse(project / job["artifacts"]["reports"]["junit"]).find(".//failure")
    assert failure.text.startswith("k.cu:2: error: heavy [sm_80] uses")
