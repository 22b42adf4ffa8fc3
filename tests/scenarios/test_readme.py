"""The README does what it says, and the manual's links lead somewhere."""
import re
import shutil

from harness import NVCC, PREFIX, ROOT
from transcripts import blocks, follow_transcript, transcript

README = (ROOT / "README.md").read_text()
ADOPTING = (ROOT / "docs/guide-adopt.md").read_text()


def without_figures(text):
    return re.sub(r"(?<![:\w])\d+\b", "N", text)


def test_the_first_example_goes_red_and_is_cured(project):
    project.write("fade.cu", blocks(README, "cuda")[0])
    compiles = [lines for command, lines in transcript(README) if " nvcc " in command]
    assert [bool(lines) for lines in compiles] == [False, True, False]
    follow_transcript(project, README)


def test_a_project_is_wired_in_and_fails_as_the_readme_shows(project):
    assert blocks(ADOPTING, "cmake") == blocks(README, "cmake")
    shutil.copytree(ROOT / "examples/cmake/src", project / "src")
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(filters CUDA)\n"
                  f"{blocks(README, 'cmake')[0]}add_library(filters src/blur.cu src/fade.cu)\n")
    env = {"CMAKE_PREFIX_PATH": PREFIX, "CUDACXX": NVCC, "CUDAARCHS": 80, "CUDAFLAGS": "-std=c++14"}
    assert "2 kernels, 1 architecture" in project.run("bash", "-ec", blocks(README, "sh")[1], env=env).stdout

    project.write("src/blur.cu", project.read("src/blur.cu").replace("k_taps = 9;", "k_taps = 81;"))
    project.write("src/fade.cu", project.read("src/fade.cu").replace("0.98f", "0.98"))
    failure = project.build("--", "-k", status="fail", env={"KERNEL_BUDGET_LINES": "on"}).out
    for line in without_figures(blocks(README, "text")[0]).splitlines():
        assert line in without_figures(failure.replace(f"{project.path}/", ""))
    assert "src/fade.cu:8: error: filters::fade [sm_80] gained double-precision arithmetic" in failure
    for command in re.findall(r"`(kernel-budget baseline accept .*)`", failure):
        project.run("bash", "-ec", command)
    project.build()

    project.budget(project.read("kernel-budget.toml") + blocks(ADOPTING, "toml")[0])
    assert "the budget is 40" in project.build(status="fail").out


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]:
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings], (page, anchor)
