"""`backtest` lists the past commits that the gate would have failed, with real git and real nvcc."""
import json
import os
import re
import signal
import subprocess

import pytest
from harness import CAPPED, KB, KERNELS, heavy, light, wait_until
from repositories import commit, git, import_commits, snapshot

RECORD = {"KERNEL_BUDGET_MODE": "record"}


def fade(factor="k_factor", start=""):
    return (f"{start}__global__ void fade(float* p, int n) {{\n  float x = p[threadIdx.x];\n"
            f"  for (int i = 0; i < n; ++i) x = x * {factor} + 1;\n  p[threadIdx.x] = x;\n}}\n")


def build(project, *sources, flags=()):
    (project / "build").mkdir(exist_ok=True)
    for source in sources:
        project.nvcc("-Iinclude", *flags, "-cubin", source, "-o", f"build/{source.replace('/', '_')}.cubin", env=RECORD)


def backtest(project, *words, **options):
    return json.loads(project.kb("backtest", *words, "--format", "json", **options).stdout)


def statuses(result):
    return {each["subject"]: each["status"] for each in result["commits"]}


def compiled(project):
    """The file name in each replay that did more than preprocess."""
    return re.findall(r"\] replay .*/(\w+\.cu) .* -cubin ", project.log.read_text())


@pytest.mark.threaded
def test_each_commit_is_judged_against_its_parent_and_no_version_is_compiled_twice(project):
    source = fade(start='#ifdef __CUDA_ARCH__\n#include "factor.cuh"\n#endif\n')
    single, double = "#define k_factor 0.3f\n", "#define k_factor 0.3\n"
    ids = import_commits(project, [
        ("Start", {"old.cu": source, "include/factor.cuh": single, "other.cu": light()}),
        ("Write a note", {"README": "text"}),
        ("Drop the f", {"include/factor.cuh": double}),
        ("Add a namesake", {"docs/factor.cuh": "not an input"}),
        ("Revert", {"include/factor.cuh": single}),
        ("Lose the header", {"include/factor.cuh": None}),
        ("Find it", {"include/factor.cuh": single}),
        ("Move", {"old.cu": None, "src/fade.cu": source}),
        ("Shadow the header", {"src/factor.cuh": double})])
    build(project, "src/fade.cu", "other.cu")
    project.write("src/factor.cuh", "an edit that is not committed")
    before = snapshot(project)
    result = backtest(project, f"{ids[0]}..", "build")
    assert statuses(result) == {
        "Write a note": "unchanged", "Drop the f": "red", "Add a namesake": "unchanged", "Revert": "green",
        "Lose the header": "not_buildable", "Find it": "not_buildable", "Move": "unchanged", "Shadow the header": "red"}
    assert sorted(compiled(project)) == ["fade.cu", "fade.cu", "old.cu", "old.cu"]
    finding = result["commits"][1]["findings"][0]
    assert (finding["cause"], finding["file"], finding["line"], finding["arch"]) == ("fp64", "old.cu", 6, "sm_80")
    assert re.match(r"old.cu does not compile: old.cu:2.*factor.cuh", result["commits"][4]["not_buildable"][0])
    assert result["commits"][5]["not_buildable"][0].startswith("at its parent, ")
    assert result["summary"] == dict(commits=8, changed_code=3, red=2, warned=0, green=1, not_buildable=2,
                                     not_compared=0, unchanged=3, red_by_cause={"fp64": 2})
    assert snapshot(project) == before


def test_old_spills_are_excused_and_new_ones_fail_under_the_default_budget(project):
    subject = "Add <b>one</b> | for @ada \x1b[31m"
    ids = import_commits(project, [
        ("Start", {"pressure.cuh": (KERNELS / "pressure.cuh").read_text()}),
        (subject, {"k.cu": heavy(attributes=CAPPED)}),
        ("Add a neighbour", {"k.cu": heavy(attributes=CAPPED) + light()})])
    build(project, "k.cu")
    result = project.kb("backtest", f"{ids[0]}..main", "build")
    assert result.stdout.startswith(f"red: 2025-01-02 {ids[1][:10]} Add <b>one</b>")
    assert re.search(r"k.cu:\d+: error: heavy \[sm_80\] spills", result.stdout)
    assert "2 commits tried, 2 changed device code, 1 would have failed" in result.stdout
    assert "There is no budget" in result.stdout and "[2/2] compiling k.cu [sm_80]" in result.stderr
    assert "\x1b" not in result.out
    row = project.kb("backtest", f"{ids[0]}..{ids[1]}", "build", "-f", "markdown").stdout.splitlines()[-1]
    outside_code = re.sub("`[^`]*`", "", row).replace("<br>", "")
    assert "@ada" in row and not re.search("[<@\x1b]", outside_code) and len(re.findall(r"(?<!\\)\|", row)) == 5


def test_todays_budget_decides_and_what_the_parent_broke_too_is_not_held_against_a_commit(project):
    ids = import_commits(project, [("Start", {"k.cu": fade("0.3f") + light()}),
                                   ("Drop the f", {"k.cu": fade("0.3") + light()})])
    project.budget('[[kernel]]\nname = "light"\nmax_registers = 1\n[baseline]\nhazards = "warn"\n')
    build(project, "k.cu")
    assert "light" in project.kb("check", "build", status="fail").out
    (judged,) = backtest(project, f"{ids[0]}..", "build")["commits"]
    assert judged["status"] == "warned"
    assert {(each["severity"], each["kernel"]) for each in judged["findings"]} == {("warning", "fade(float*, int)")}


def test_a_debug_build_is_not_taken_for_a_quiet_gate(project):
    ids = import_commits(project, [("Start", {"k.cu": fade("0.3f")}), ("Drop the f", {"k.cu": fade("0.3")})])
    build(project, "k.cu", flags=["-G"])
    (judged,) = backtest(project, f"{ids[0]}..", "build", status=2)["commits"]
    assert judged["status"] == "not_compared" and "give a release build" in judged["not_compared"][0]


def test_a_change_of_flags_needs_the_real_build(project):
    def script(factor):
        return ("mkdir -p build\n"
                f"kernel-budget nvcc -std=c++14 -arch=sm_80 -Dk_factor={factor} -cubin k.cu -o build/k.cubin\n")

    ids = import_commits(project, [("Start", {"k.cu": fade(), "make.sh": script("0.3f")}),
                                   ("Change a flag", {"make.sh": script("0.3")}),
                                   ("Break", {"make.sh": "echo 'error: no rule'; exit 1"})])
    before = snapshot(project)
    result = backtest(project, f"{ids[0]}..", "build", "--build", "sh make.sh")
    assert statuses(result) == {"Change a flag": "red", "Break": "not_buildable"}
    assert result["commits"][1]["not_buildable"] == ["the build fails: error: no rule"]
    assert snapshot(project) == before
    build(project, "k.cu", flags=["-Dk_factor=0.3"])
    replayed = project.kb("backtest", f"{ids[0]}..", "build").stdout
    assert "0 changed device code" in replayed and "--build COMMAND" in replayed


def test_what_cannot_be_told_is_never_green_and_bad_input_is_refused(project):
    ids = import_commits(project, [("Start", {"k.cu": "not C++\n"}),
                                   ("Mend", {"k.cu": fade(start='#include "library/factor.cuh"\n')})])
    project.write("library/factor.cuh", "#define k_factor 0.3f\n")
    git(project, "update-index", "--add", "--cacheinfo", f"160000,{ids[0]},library")
    commit(project, "Add the submodule", {"README": "text"})
    build(project, "k.cu")
    result = backtest(project, f"{ids[0]}..", "build", status=2)
    assert statuses(result) == {"Mend": "not_buildable", "Add the submodule": "not_buildable"}
    assert result["commits"][0]["not_buildable"][0].startswith("at its parent, k.cu does not compile")
    assert result["commits"][1]["not_buildable"][0].startswith("it changes library,")
    for words, remedy in [(["HEAD"], "such as v1.2..HEAD"), (["HEAD..HEAD~1"], "older revision first"),
                          (["v9.."], "knows no revision"), (["HEAD~1..", "--source", "x/*"], "check any --source"),
                          (["HEAD~1..", "--arch", "sm_90"], "or --arch"), (["HEAD~1..", "-f", "csv"], "try table")]:
        assert remedy in project.kb("backtest", *words, "build", status=2).stderr


def test_an_interrupt_leaves_nothing_behind(project, tmp_path):
    ids = import_commits(project, [(f"Step {i}", {"k.cu": fade(f"0.{i}f")}) for i in (1, 2)])
    build(project, "k.cu")
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    before = snapshot(project)

    with subprocess.Popen([KB, "backtest", f"{ids[0]}..", "build"], cwd=project.path, start_new_session=True,
                          env={**os.environ, "TMPDIR": str(temporary)}, stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        assert any("compiling" in line for line in process.stderr)
        wait_until(lambda: any(temporary.glob("*/tmpxft*")))
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    wait_until(lambda: not any(temporary.iterdir()))
    assert snapshot(project) == before
