"""No command passes a control character from a name, a path, a reason or a commit on to a terminal or a file."""
import json
import re

import pytest
from harness import heavy
from reports import at, kernel, write_report
from repositories import commit, git

NOISE = "a\x1b[31m\x07\x08\x7f\x9bz"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
LOCK = "kernel-budget.lock"


def outputs_of(project, command, *argv):
    """What the command prints in each format that it has."""
    forms = ("table", "json", "csv", "markdown", "github", "sarif", "junit", "html")
    return {(command, form): project.kb(command, *argv, "--format", form, status=None).out for form in forms}


def leaks(outputs):
    return {key: text[max(found.start() - 60, 0):found.end()] for key, text in outputs.items()
            if (found := CONTROL.search(text))}


def noisy_report(project, registers, name):
    path = f"{NOISE}.cu"
    kernels = [kernel(f"k{NOISE}", registers, source=path, variant=NOISE, location=at(3, path),
                      advisories=[{"code": "C7510", "text": NOISE}])]
    return write_report(project, kernels, name, left_out=[{"path": NOISE, "reason": NOISE}],
                        unmeasured=[{"source": NOISE, "arch": NOISE, "reason": NOISE, "kind": "no_figures"}])


@pytest.mark.sanitized
def test_reports_and_history_hold_none_and_json_loses_none(project):
    old, new = noisy_report(project, 32, "old.json"), noisy_report(project, 200, f"{NOISE}.json")
    git(project, "init")
    outputs = {"init": project.kb("init", old).out}
    commit(project, NOISE, {LOCK: project.read(LOCK)})
    project.budget(f"[defaults]\nmax_registers = 64\nreason = {json.dumps(NOISE)}\n")
    for command in (["check", "--verbose", new], ["report", new], ["diff", old, new]):
        outputs |= outputs_of(project, *command)
    outputs["explain", "table"] = project.kb("explain", "k*", new).out
    outputs["accept"] = project.kb("baseline", "accept", new, status=None).out
    git(project, "commit", "-am", NOISE, f"--author={NOISE} <a@example.invalid>")
    outputs |= outputs_of(project, "history") | {"error": project.kb("check", NOISE, status=2).out}
    assert leaks(outputs) == {}
    assert all("31m" in text for key, text in outputs.items() if key[0] == "check" or key == ("history", "csv"))
    assert all("31m" in outputs[command, "table"] for command in ("report", "diff", "explain", "history"))
    assert json.loads(outputs["report", "json"])["kernels"][0]["source"] == f"{NOISE}.cu"


def test_a_compile_and_its_source_lines_hold_none(project):
    project.write("k.cu", heavy().removesuffix("\n") + f" // {NOISE}\n")
    project.budget(f"[defaults]\nmax_registers = 24\nreason = {json.dumps(NOISE)}\n")
    build = project.write(f"{NOISE}/Makefile", "").parent
    compiled = project.nvcc("-lineinfo", "-cubin", "../k.cu", cwd=build, env={"KERNEL_BUDGET_MODE": "warn"})
    outputs = {"compile": compiled.out, "doctor": project.kb("doctor", build, status=None).out,
               "explain": project.kb("explain", "heavy", build).out,
               "page": project.kb("report", "--format", "html", "--embed-source", build).out}
    assert leaks(outputs | outputs_of(project, "tune", "heavy", build)) == {}
    assert all("[31m" in outputs[name] for name in ("compile", "explain", "page"))
