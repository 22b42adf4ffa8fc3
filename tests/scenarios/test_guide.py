"""docs/guide.md: its transcript is what the commands print, and its method works on any toolkit."""
import json
import os
import re
import shutil

import pytest
from harness import NVCC, ROOT, TOOLKIT, tool

GUIDE = (ROOT / "docs" / "guide.md").read_text()


@pytest.fixture
def example(project):
    shutil.copytree(ROOT / "examples" / "guide", project.path, dirs_exist_ok=True)
    return project


def transcript():
    """Each command of the guide, with the lines under it."""
    for block in re.findall(r"```console\n(.*?)```", GUIDE, re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *lines = step.splitlines()
            yield command, lines


def test_the_guide_shows_what_the_commands_print(example):
    shown = re.search(r"The output is from CUDA (\d+\.\d+)", GUIDE)[1]
    nvcc = NVCC if TOOLKIT == shown else tool("nvcc", f"cuda-{shown}")
    env = {"COLUMNS": 90, "PATH": f"{nvcc.parent}:{os.environ['PATH']}", "KERNEL_BUDGET_LINES": "on"}
    steps = list(transcript())
    assert sum(" explain " in command or " tune " in command for command, _ in steps) == 7
    for command, lines in steps:
        fails = any(": error: " in line for line in lines)
        output = example.run("sh", "-c", f"{command} 2>&1", status=int(fails), env=env).stdout
        pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines)
        assert re.fullmatch(pattern, output), f"$ {command}\n{output}"


@pytest.mark.toolkit
@pytest.mark.parametrize("kernel, diagnosis", [("smooth", "True spills"), ("blend", "A cap may bring")])
def test_pasting_what_tune_prints_fixes_the_build(example, kernel, diagnosis):
    example.nvcc("-cubin", f"{kernel}.cu", status=1)
    assert diagnosis in example.kb("explain", kernel, ".").stdout
    advice = json.loads(example.kb("tune", "--format", "json", kernel, ".").stdout)["recommended"]
    source = re.sub(r"void (__launch_bounds__\(.*?\) )?", f"void {advice['attribute'] or ''} ",
                    example.read(f"{kernel}.cu"))
    example.write(f"{kernel}.cu", source)
    example.budget(example.read("kernel-budget.toml") + advice["rule"])
    example.nvcc("-cubin", f"{kernel}.cu")


@pytest.mark.toolkit
def test_fast_math_removes_the_stack_as_tune_says(example):
    example.nvcc("-cubin", "wave.cu", status=1)
    assert "trigonometric slow path" in example.kb("explain", "wave", ".").stdout
    fast = json.loads(example.kb("tune", "--format", "json", "wave", ".").stdout)["fast_math"]
    real, = example.plain_figures("-arch=sm_80", "-cubin", "--use_fast_math", "wave.cu").values()
    assert (fast["registers"], fast["stack"]) == (real["registers"], real["stack_frame"]) and fast["stack"] == 0
    example.nvcc("-cubin", "--use_fast_math", "wave.cu")
