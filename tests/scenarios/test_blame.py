"""`blame` finds the commit that made a kernel worse, with real git and real nvcc."""
import os
import re
import signal
import subprocess

from harness import KB, KERNELS, TOOLKIT, wait_until
from repositories import commit, git, import_commits, lock, row, snapshot

BUDGET = '[baseline]\nregisters = "any"\n'
START = {"kernel-budget.toml": BUDGET, "include/pressure.cuh": (KERNELS / "pressure.cuh").read_text()}


def source(name="blur", note=""):
    return ('#include "pressure.cuh"\n#include "tile.cuh"\n'
            f"__global__ void {name}(float* p, int n) {{\n  p[0] = pressure<k_tile>(p, n);\n}}\n"
            + "".join(f"// Line {i} of the file's description.\n" for i in range(8)) + f"// {note}\n")


def tile(size, note=""):
    return f"constexpr int k_tile = {size}; // {note}\n"


def build(project, name, *flags, output="k.cubin"):
    """A cubin takes half as long as an object."""
    (project / "build").mkdir(exist_ok=True)
    kind = "-c" if output.endswith(".o") else "-cubin"
    project.nvcc("-Iinclude", *flags, kind, name, "-o", f"build/{output}", env={"KERNEL_BUDGET_MODE": "record"})


def replays(project):
    return project.log.read_text().count("] replay ")


def test_a_regression_in_a_header_is_found_among_200_commits(project):
    commits = [("Start", {**START, "old.cu": source("smear"), "include/tile.cuh": tile(8)})]
    for i in range(1, 200):
        path, name = ("old.cu", "smear") if i < 40 else ("src/blur.cu", "blur")
        commits.append((f"Step {i}", {path: source(name, i)}))
    commits[40][1]["old.cu"] = None
    commits[100] = ("Break the build", {"src/blur.cu": source() + "not C++\n"})
    commits[137] = ("Widen the tile", {"include/tile.cuh": tile(48)})
    ids = import_commits(project, commits)
    build(project, "src/blur.cu", output="k.o")
    registers = project.kernels("build")["blur"]["registers"]
    project.write("include/tile.cuh", "an edit that is not committed")
    before = snapshot(project)
    result = project.kb("blame", "blur", "build", "--good", ids[0])
    assert result.stdout.startswith(f"blur [sm_80] got worse in {ids[137][:10]} Widen the tile\n")
    assert re.search(rf"registers +\d+ +{registers}\n", result.stdout)
    assert "Live registers at the peak" in result.stdout and "src/blur.cu" in result.stdout
    assert f"Skipped {ids[100][:10]} Break the build: src/blur.cu does not compile" in result.stdout
    assert replays(project) == result.stderr.count("compiling") <= 12
    assert f"Searched 199 commits in {replays(project)} compiles" in result.stdout
    assert snapshot(project) == before


def test_it_starts_from_the_row_enters_a_merge_and_compiles_no_unrelated_commit(project):
    recorded = row("blur", 16).replace("(float*)", "(float*, int)").replace("13.0", TOOLKIT)
    ids = import_commits(project, [
        ("Start", {**START, "k.cu": "not C++", "include/tile.cuh": tile(8)}),
        ("Accept", {"k.cu": source(), "kernel-budget.lock": lock(k=recorded)}),
        ("Accept another", {"kernel-budget.lock": lock(k=recorded, z=row("other", 8))}),
        *((f"Note {i}", {"README": str(i)}) for i in range(30))])
    git(project, "checkout", "-b", "topic")
    culprit = commit(project, "Widen the tile", {"include/tile.cuh": tile(48)})
    git(project, "checkout", "main")
    git(project, "merge", "--no-ff", "-m", "Merge the topic", "topic")
    project.write("build/made.cuh", "")
    build(project, "k.cu", "-include", "build/made.cuh")
    result = project.kb("blame", "blur", "build")
    assert f"got worse in {culprit[:10]}" in result.stdout and "Merge the topic" in result.stdout
    assert f"compiling {ids[1][:10]} Accept\n" in result.stderr
    assert "the same at every commit: build/made.cuh" in result.stdout
    assert replays(project) == 4


def test_a_change_of_flags_needs_the_real_build(project):
    def script(size):
        return ("mkdir -p build\n"
                f"kernel-budget nvcc -std=c++14 -arch=sm_80 -Iinclude -DTILE={size} -cubin k.cu -o build/k.cubin\n")

    ids = import_commits(project, [
        ("Start", {**START, "k.cu": source(), "include/tile.cuh": tile("TILE"), "make.sh": script(8)}),
        ("Change a flag", {"make.sh": script(48)})])
    build(project, "k.cu", "-DTILE=48")
    words = ["blame", "blur", "build", "--good", ids[0], "--metric", "registers"]
    refusal = project.kb(*words, status=2).stderr
    assert "is no worse" in refusal and "--build COMMAND" in refusal
    before = snapshot(project)
    found = project.kb(*words, "--build", "sh make.sh").stdout
    assert f"got worse in {ids[1][:10]} Change a flag" in found and re.search(r"- registers \d+ -> \d+", found)
    assert snapshot(project) == before


def test_a_broken_commit_just_before_leaves_it_open_and_bad_ends_are_refused(project):
    def scaling(factor):
        return ("__global__ void blur(float* p, int n) {\n  float x = p[threadIdx.x];\n"
                f"  for (int i = 0; i < n; ++i) x = x * {factor} + 1;\n  p[threadIdx.x] = x;\n}}\n")

    ids = import_commits(project, [
        ("Start", {"kernel-budget.toml": '[baseline]\nhazards = "error"\n', "k.cu": scaling("0.3f")}),
        ("Break", {"k.cu": '#include "missing.cuh"\n'}),
        ("Mend", {"k.cu": scaling("0.3")})])
    build(project, "k.cu")
    open_end = project.kb("blame", "blur", "build", "--good", ids[0], status=2).stdout
    assert f"in or just before {ids[2][:10]}" in open_end and f"also be the skipped {ids[1][:10]}" in open_end
    assert "Worse: gained double-precision" in open_end
    for words, remedy in [([], "give --good REV"), (["--good", "HEAD"], "give an earlier --good"),
                          (["--good", "HEAD", "--bad", ids[0]], "not an ancestor"),
                          (["--good=--all"], "knows no revision"), (["--good", ids[1]], "Give another --good"),
                          (["--metric", "speed"], "one of registers")]:
        assert remedy in project.kb("blame", "blur", "build", *words, status=2).stderr


def test_an_interrupt_leaves_nothing_behind(project, tmp_path):
    ids = import_commits(project, [("Start", {**START, "k.cu": source(), "include/tile.cuh": tile(8)}),
                                   ("Widen", {"include/tile.cuh": tile(48)})])
    build(project, "k.cu")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    before = snapshot(project)

    with subprocess.Popen([KB, "blame", "blur", "build", "--good", ids[0]], cwd=project.path, start_new_session=True,
                          env={**os.environ, "TMPDIR": str(temporary)},
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until(lambda: any(temporary.glob("*/tmpxft*")))
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    wait_until(lambda: not any(temporary.iterdir()))
    assert snapshot(project) == before
