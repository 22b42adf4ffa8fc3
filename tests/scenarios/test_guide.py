"""docs/guide-fix.md: its transcript is what the commands print, and its method works on any toolkit."""
import json
import re
import shutil

import pytest
from harness import ROOT
from transcripts import follow_transcript, transcript

GUIDE = (ROOT / "docs" / "guide-fix.md").read_text()


@pytest.fixture
def example(project):
    shutil.copytree(ROOT / "examples" / "guide", project.path, dirs_exist_ok=True)
    return project


def test_the_guide_shows_what_the_commands_print(example):
    assert sum(" explain " in command or " tune " in command for command, _ in transcript(GUIDE)) == 8
    follow_transcript(example, GUIDE)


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
