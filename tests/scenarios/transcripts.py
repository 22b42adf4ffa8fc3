"""Runs the commands that a page of the manual shows, and holds their output against the page."""
import os
import re

from harness import NVCC, TOOLKIT, tool


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page)


def transcript(page):
    """Each command of the page, with the lines under it."""
    for block in blocks(page, "console"):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *lines = step.splitlines()
            yield command, lines


def follow_transcript(project, page):
    """Uses the toolkit that the page names. A line of "..." stands for any lines."""
    shown = re.search(r"The output is from CUDA (\d+\.\d+)", page.replace("\n", " "))[1]
    nvcc = NVCC if TOOLKIT == shown else tool("nvcc", f"cuda-{shown}")
    env = {"COLUMNS": 90, "PATH": f"{nvcc.parent}:{os.environ['PATH']}", "KERNEL_BUDGET_LINES": "on"}
    for command, lines in transcript(page):
        fails = any(": error: " in line for line in lines)
        output = project.run("sh", "-c", f"{command} 2>&1", status=int(fails), env=env).stdout
        pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines)
        assert re.fullmatch(pattern, output), f"$ {command}\n{output}"
