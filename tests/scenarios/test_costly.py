"""registers = "costly": growth fails when it has a consequence, and is drift until then."""
import json

import pytest
from harness import LOGS

pytestmark = pytest.mark.sanitized


def report(project, registers, name="k<float, 32, 32>(float*)", **more):
    kernel = {"symbol": "k", "name": name, "source": "k.cu", "arch": "sm_90", "toolkit": "13.0", "registers": registers,
              "spill_stores": 0, "spill_loads": 0, "stack_frame": 0, "cumulative_stack": 0, "shared_memory": 0,
              "code": {"summaries": ["v2,cost:100"]}, **more}
    return project.write("report.json", json.dumps({"schema": 1, "kernels": [kernel]}))


def add_to_budget(project, text):
    project.budget(project.read("kernel-budget.toml") + text)


def test_small_growth_is_drift_and_adds_up_until_it_matters(project):
    project.kb("init", report(project, 21, launch_bound=1024))
    for name, shown in [("table", "k.cu: note: k<float, 32, 32> [sm_90] drifted: registers 21 -> 23"),
                        ("markdown", "21 → 23"), ("github", "::notice file=k.cu,"), ("json", '"drifted":1')]:
        assert shown in project.kb("check", "--format", name, report(project, 23, launch_bound=1024)).stdout
    project.kb("baseline", "tighten", report(project, 32, launch_bound=1024))
    failure = project.kb("check", report(project, 40, launch_bound=1024), status=1).stdout
    assert "uses 40 registers; the baseline has 21" in failure and "1 block per SM instead of 2" in failure


def test_an_unusual_size_only_warns_until_a_rule_names_it(project):
    project.kb("init", report(project, 32))
    output = project.kb("check", report(project, 40)).stdout
    assert "warning: k<float, 32, 32> [sm_90] uses 40 registers" in output and "at 1024 threads" in output
    add_to_budget(project, '[[kernel]]\nname = "k"\nblock_size_from_argument = [2, 3]\n')
    project.kb("check", "report.json", status=1)
    add_to_budget(project, '[[kernel]]\nname = "k"\nblock_size = 256\n')
    assert "warning" not in project.kb("check", "report.json").stdout
    add_to_budget(project, '[[kernel]]\nname = "k"\nblock_size_from_argument = 1\n')
    assert "has no block size from 1 to 1024" in project.kb("check", "report.json").stdout


@pytest.mark.parametrize("growth, status", [
    ({"cumulative_stack": 64, "stack_frame": 64}, 0), ({"shared_memory": 4096}, 0), ({"shared_memory": 49152}, 1),
    ({"spill_stores": 4, "spill_loads": 4}, 1)])
def test_stack_and_shared_memory_fail_only_with_a_consequence_and_a_spill_always(project, growth, status):
    project.kb("init", report(project, 20))
    assert ("drifted" in project.kb("check", report(project, 20, **growth), status=status).stdout) == (status == 0)


@pytest.mark.parametrize("limit", ["tolerance = { registers = 1 }\n", '[[kernel]]\nname = "k"\nmax_registers = 22\n'])
def test_a_limit_that_the_user_wrote_holds_exactly(project, limit):
    project.kb("init", report(project, 21))
    add_to_budget(project, limit)
    project.kb("check", report(project, 22))
    project.kb("check", report(project, 23), status=1)


def test_strict_fails_all_growth_and_a_budget_without_the_key_does_not(project):
    project.kb("init", "--strict", report(project, 21))
    project.kb("check", report(project, 22), status=1)
    project.budget("[baseline]\n")
    assert "drifted" in project.kb("check", "report.json").stdout


def test_a_baseline_made_from_a_log_passes_that_log(project):
    project.kb("init", LOGS / "ci_timestamp.log")
    assert "violation" not in project.kb("check", LOGS / "ci_timestamp.log").stdout
