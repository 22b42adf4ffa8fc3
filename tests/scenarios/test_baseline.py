"""The baseline: adoption, regressions, identity and upgrades."""
import json
import os
import re
import shutil
import subprocess

import pytest
from harness import ANY_GROWTH, CAPPED, KB, LOGS, NVCC, ROOT, TOOLKIT, Project, heavy, light, tool

LOCK = "kernel-budget.lock"


def saved_report(project, name, *kernels, **more):
    """Each kernel is (source, name, registers) and perhaps a dict of other fields."""
    project.write(name, json.dumps({"schema": 1, **more, "kernels": [
        {"symbol": k[1], "source": k[0], "registers": k[2], "arch": "sm_80", "toolkit": "13.0", "spill_stores": 0,
         "spill_loads": 0, "stack_frame": 0, "cumulative_stack": 0, "shared_memory": 0, **(k[3] if k[3:] else {})}
        for k in kernels]}))
    return name


def rows(project):
    return [line for line in project.read(LOCK).splitlines() if line.startswith("sm_")]


def test_the_adoption_example_runs_as_its_readme_says(project):
    old, new = tool("nvcc", "cuda-12.9"), tool("nvcc", "cuda-13.2")
    shutil.copytree(ROOT / "examples/adoption", project.path, dirs_exist_ok=True)
    env = {"PATH": f"{old.parent}:{os.environ['PATH']}", "NEW_CUDA": new.parents[1]}
    commands = "".join(re.findall(r"```sh\n(.*?)```", project.read("README.md"), re.S)).splitlines()
    results = [(project.run("bash", "-c", command, env=env).out, len(project.compiles())) for command in commands]
    outputs, compiles = zip(*results)
    assert 'make NVCC="kernel-budget nvcc"' in outputs[1] and "1 excused" in outputs[2]
    assert re.search(r"collide \[sm_80\] uses \d+ registers; the baseline has \d+", outputs[4])
    assert "react" not in outputs[4] and compiles[6] == 1
    assert "warning" not in outputs[8] and compiles[8] == 1
    assert "no rows for sm_80, CUDA 13.2" in outputs[9] and "nearest that it has (sm_80, CUDA 12.9)" in outputs[9]
    assert sorted(row.split()[1] for row in rows(project)) == ["12.9", "12.9", "13.2", "13.2"]


def test_old_spills_are_excused_new_ones_are_not_and_the_printed_command_accepts(project):
    project.write("k.cu", heavy("old", 48, CAPPED))
    project.nvcc("-c", "k.cu")
    project.kb("init", ".")
    assert "overwrites nothing" in project.kb("init", ".", status=2).stderr
    assert project.nvcc("-c", "k.cu").out == ""
    fresh = heavy("fresh", 48, CAPPED).split("\n", 1)[1]
    project.write("k.cu", heavy("old", 56, CAPPED) + fresh)
    failure = project.nvcc("-c", "k.cu", status=1).stderr
    assert re.search(r"fresh \[sm_80\] spills \d+ bytes; the budget is 0", failure)
    assert re.search(r"old \[sm_80\] has \d+ bytes of spill stores; the baseline has \d+", failure)
    for_fresh, for_old = sorted(re.findall(r"run `(.*)`", failure))
    accepted = project.run("bash", "-c", for_old).stdout
    assert "1 changed" in accepted and "cannot cure" not in accepted  # The other command cures the other kernel.
    assert re.findall(r"error: (\w+)", project.nvcc("-c", "k.cu", status=1).stderr) == ["fresh"]
    project.run("bash", "-c", for_fresh)
    assert project.nvcc("-c", "k.cu").out == ""


@pytest.mark.toolkit
def test_identity_survives_another_checkout_rdc_and_an_earlier_function(project, tmp_path):
    project.copy("names_internal.cu", "names_no_external.cu")
    command = ["--extended-lambda", "-c", "names_internal.cu", "names_no_external.cu"]
    project.nvcc(*command)
    project.kb("init", ".")
    other = Project(tmp_path / "deeper" / "checkout")
    other.copy("names_no_external.cu")
    other.write("names_internal.cu", "void first() {}\n" + project.read("names_internal.cu"))
    other.nvcc(*command)
    other.kb("init", ".")
    assert other.read(LOCK) == project.read(LOCK) and len(rows(project)) == 10
    ids = {k["id"] for k in project.report(".")["kernels"]}
    assert len(ids) == 10
    assert other.nvcc("-rdc=true", *command).out == ""
    other.nvcc("-dlink", "names_internal.o", "names_no_external.o", env={"KERNEL_BUDGET_MODE": "record"})
    assert {k["id"] for k in other.report(".")["kernels"]} == ids


def test_cub_kernels_keep_their_rows_under_another_list_of_architectures(project):
    project.write("k.cu", "#include <cub/device/device_reduce.cuh>\n"
                  "void go(float* p, size_t& b) { cub::DeviceReduce::Sum(0, b, p, p, 100); }\n")
    first = ["-std=c++17", "-fatbin", "k.cu", "-gencode=arch=compute_80,code=sm_80"]
    project.nvcc(*first)
    project.kb("init", ".")
    project.nvcc(*first, "-gencode=arch=compute_90,code=compute_90")
    assert not re.search("improved|stale|new", project.kb("check", ".").stdout)


def test_a_moved_file_and_a_changed_parameter_neither_alarm_nor_hide(project):
    def build(folder, live, parameter, status=0):
        for stale in project.path.glob("*/k.cu"):
            stale.unlink()
        project.write(f"{folder}/k.cu", heavy("k", live, CAPPED).replace("int n", f"{parameter} n"))
        return project.nvcc("-I.", "-cubin", f"{folder}/k.cu", status=status).out

    build("a", 48, "int")
    project.kb("init", ".")
    assert build("b", 48, "unsigned") == ""
    assert "baseline: 1 excused, 1 moved" in project.kb("check", ".").stdout
    assert "the baseline has" in build("a", 56, "unsigned", status=1)
    build("b", 56, "int", status=1)
    assert "in a/k.cu" in project.kb("check", ".", status=1).stdout
    project.kb("baseline", "accept", ".")
    assert "[a/k.cu]" not in project.read(LOCK) and len(rows(project)) == 1


def test_an_inserted_lambda_passes_and_one_that_grew_fails(project):
    def build(*sizes, status=0):
        calls = "".join(f"each<<<1, 1>>>([=] __device__() {{ p[0] = pressure<{n}>(p, n); }});\n" for n in sizes)
        project.write("k.cu", '#include "pressure.cuh"\ntemplate <class F> __global__ void each(F f) { f(); }\n'
                      f"void run(float* p, int n) {{\n{calls}}}\n")
        return project.nvcc("--extended-lambda", "-cubin", "k.cu", status=status).stderr

    build(2, 40)
    project.kb("init", "--strict", ".")
    assert build(80, 2, 40) == ""
    assert re.search(r"baseline: (1 excused, )?1 new", project.kb("check", ".").stdout)
    assert build(2, 60, status=1).count("error:") == 1
    build(80, 30, 40, status=1)


def test_a_regression_in_a_callee_fails_the_link_and_excused_callees_compile(project):
    project.copy("link_kernel.cu", "link_callee.cu")
    link = ["-dlink", "link_kernel.o", "link_callee.o"]
    project.nvcc("-dc", "link_kernel.cu", "link_callee.cu")
    project.nvcc(*link)
    project.kb("init", "--strict", ".")
    assert project.nvcc("-dc", "link_kernel.cu", "link_callee.cu").out == ""
    assert "error" not in project.nvcc(*link).stderr
    project.write("link_callee.cu", project.read("link_callee.cu").replace("<48>", "<64>"))
    project.nvcc("-dc", "link_callee.cu")
    assert re.findall(r"error: (\w+) .* the baseline has", project.nvcc(*link, status=1).stderr) == ["k_ext"]
    project.kb("baseline", "accept", ".")
    project.nvcc(*link)


def test_rows_from_a_log_match_any_source_until_replaced(project):
    project.write("k.cu", heavy("k", 48, CAPPED))
    project.write("build.log", project.run(NVCC, "-arch=sm_80", "-Xptxas=-v", "-cubin", "k.cu").stderr)
    project.kb("init", "--strict", "build.log")
    project.kb("check", "build.log")
    [warning] = project.kb("--variant", "Release", NVCC, "-arch=sm_80", "-cubin", "k.cu").out.splitlines()
    assert "from a log" in warning and "violation" not in project.kb("check", ".", status=2).stdout
    project.kb("baseline", "accept", ".")
    assert [row.split()[:3] for row in rows(project)] == [["sm_80", TOOLKIT, "Release"]]
    assert "violation" not in project.kb("check", "build.log", status=2).stdout
    project.write("k.cu", light())
    project.nvcc("-cubin", "k.cu")
    assert "no rows for sm_80" in project.kb("check", ".", status=2).stdout


def test_accept_tighten_and_prune_leave_other_builds_alone(project):
    others = [("a.cu", "f()", 50, {key: value}) for key, value in
              [("arch", "sm_90"), ("toolkit", "12.9"), ("variant", "Debug")]]
    project.kb("init", "--strict", saved_report(project, "old.json", ("a.cu", "f()", 50), ("a.cu", "g()", 50),
                                                ("b.cu", "gone()", 9), *others))
    untouched = {row for row in rows(project) if not row.startswith("sm_80 13.0 -")}

    def registers():
        assert untouched <= set(rows(project))
        return {row.split()[-1]: int(row.split()[3][10:]) for row in set(rows(project)) - untouched}

    new = saved_report(project, "new.json", ("a.cu", "f()", 40), ("a.cu", "g()", 60), ("a.cu", "h()", 8))
    assert "baseline: 1 improved, 1 stale, 1 new" in project.kb("check", new, status=1).stdout
    project.kb("baseline", "tighten", new)
    assert registers() == {"f()": 40, "g()": 50, "gone()": 9}
    project.kb("baseline", "accept", "--kernel", "h", new)
    assert registers() == {"f()": 40, "g()": 50, "gone()": 9, "h()": 8}
    project.write("b.cu", "")
    project.kb("baseline", "prune", "--partial", new)
    assert "gone()" in registers()
    project.kb("baseline", "prune", new)
    project.kb("baseline", "accept", new)
    assert registers() == {"f()": 40, "g()": 60, "h()": 8}
    assert "matches no kernel" in project.kb("baseline", "accept", "--kernel", "typo", new, status=2).stderr


def test_branches_merge_cleanly_and_accept_mends_a_conflict(project):
    def git(*argv, **options):
        return project.run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *argv, **options)

    def branch(name, *kernels):
        git("checkout", "-q", "-b", name, "main")
        project.kb("baseline", "accept", "--partial", saved_report(project, f"{name}.json", *kernels))
        git("commit", "-qam", name)

    project.kb("init", "--strict", saved_report(project, "base.json", ("a.cu", "a()", 10), ("c.cu", "c()", 10)))
    for name in "abcd":
        project.write(f"{name}.cu", "")
    git("init", "-q", "-b", "main")
    git("add", LOCK)
    git("commit", "-qm", "base")
    branch("grow-a", ("a.cu", "a()", 20), ("a.cu", "z()", 20))
    branch("add-b", ("b.cu", "b()", 20))
    branch("grow-c", ("c.cu", "c()", 20))
    branch("add-d", ("d.cu", "d()", 20))
    branch("rival", ("a.cu", "a()", 30), ("a.cu", "y()", 30))
    git("checkout", "-q", "main")
    for name in ("grow-a", "add-b", "grow-c", "add-d"):
        git("merge", "-q", "--no-edit", name)
    git("merge", "--no-edit", "rival", status=1)
    for command in (["check", "base.json"], [NVCC, "-c", "a.cu"]):
        assert re.search(r"lock:\d+: .*conflict markers.*accept", project.kb(*command, status=2).stderr)
    # The input is from before the merge, so it must not undo what the merge settled for c.cu.
    project.kb("baseline", "accept", saved_report(project, "merged.json", ("a.cu", "a()", 25), ("c.cu", "c()", 10)))
    assert [(row.split()[-1], row.split()[3][10:]) for row in rows(project)] == [
        ("a()", "25"), ("y()", "30"), ("z()", "20"), ("b()", "20"), ("c()", "20"), ("d()", "20")]


def test_accepting_part_of_an_upgrade_does_not_let_the_rest_through(project):
    project.kb("init", "--strict", saved_report(project, "old.json", ("a.cu", "a()", 20), ("a.cu", "b()", 20)))
    newer = {"toolkit": "13.2"}
    new = saved_report(project, "new.json", ("a.cu", "a()", 21, newer), ("a.cu", "b()", 120, newer))
    project.kb("baseline", "accept", "--kernel", "a", new)
    assert "uses 120 registers; the baseline has 20 under sm_80, CUDA 13.0" in project.kb("check", new, status=1).stdout


def test_a_function_row_from_a_log_records_no_architecture(project):
    project.kb("init", "--strict", LOGS / "rdc_link_overrides_compile.log")
    project.kb("check", saved_report(project, "new.json", ("a.cu", "k()", 200, {"arch": "sm_100"})), status=2)


def test_only_a_source_that_the_input_shows_whole_loses_or_lowers_rows(project):
    for name in ("a.cu", "b.cu"):
        project.write(name, "")
    project.kb("init", "--strict", saved_report(project, "old.json", ("a.cu", "k()", 20)))
    before = rows(project)

    def gap(source, kind):
        return dict(unmeasured=[{"source": source, "kind": kind, "reason": ""}])

    unbuilt = gap("<build>/CMakeFiles/t.dir/a.cu.o", "not_built")
    project.kb("baseline", "tighten", saved_report(project, "r.json", ("a.cu", "k()", 10), **unbuilt))
    project.kb("baseline", "accept", "--partial", "--kernel", "k", saved_report(project, "r.json", ("a.cu", "k()", 10)))
    project.kb("baseline", "prune", saved_report(project, "r.json", ("b.cu", "j()", 9), **gap("a.cu", "no_figures")))
    debug = ("a.cu", "k()", 9, {"debug": True})
    project.kb("baseline", "prune", saved_report(project, "r.json", ("b.cu", "j()", 9), debug))
    assert rows(project) == before
    moved = saved_report(project, "r.json", ("b.cu", "k()", 120), sources=["a.cu"], **gap("t.dir/c.cu.o", "not_built"))
    project.kb("check", moved, status=1)
    project.kb("baseline", "accept", saved_report(project, "shard.json", ("b.cu", "k()", 120), **unbuilt))
    assert len(rows(project)) == 2
    other_shard = saved_report(project, "other.json", ("a.cu", "k()", 20), sources=["a.cu"])
    assert "not built" not in project.kb("check", "shard.json", other_shard).stdout


def test_the_build_that_init_saw_passes_with_a_function_that_nothing_calls(project):
    project.copy("link_callee.cu")
    project.write("k.cu", light() + "void go() { light<<<1, 1>>>(0); }\n")
    project.nvcc("-dc", "k.cu", "link_callee.cu")
    project.nvcc("-dlink", "k.o", "link_callee.o")
    project.kb("init", "--strict", ".")
    assert project.nvcc("-dc", "link_callee.cu").out == project.nvcc("-dlink", "k.o", "link_callee.o").out == ""
    assert "stale" not in project.kb("check", ".").stdout


def test_missing_rows_can_be_a_warning(project):
    project.kb("init", "--strict", LOGS / "ci_timestamp.log")
    other = LOGS / "callee_spills_entry_clean.log"
    project.kb("check", other, status=2)
    project.budget('[baseline]\nmissing = "warn"\n')
    assert "warning: the baseline has no rows for sm_90" in project.kb("check", other).stdout


def test_diff_puts_the_worst_first_across_toolkits(project):
    old = saved_report(project, "old.json", ("a.cu", "same()", 9), ("a.cu", "grew()", 20), ("a.cu", "spills()", 40),
                       ("a.cu", "fell()", 40), ("a.cu", "moved(int)", 11), ("c.cu", "gone()", 12))
    newer = {"toolkit": "13.2"}
    new = saved_report(project, "new.json", ("a.cu", "same()", 9, newer), ("a.cu", "grew()", 60, newer),
                       ("a.cu", "spills()", 32, {**newer, "spill_loads": 8}), ("a.cu", "fell()", 30, newer),
                       ("b.cu", "moved(long)", 11, newer), ("b.cu", "came()", 13, newer))
    project.kb("init", "--strict", old)
    for side in (old, LOCK):
        lines = project.kb("diff", side, new, status=1).stdout.splitlines()
        assert [line.split()[:2] for line in lines[6:]] == [
            ["worse", "spills"], ["worse", "grew"], ["better", "fell"], ["added", "came"], ["removed", "gone"],
            ["renamed", "moved"]]
        assert "registers 20 -> 60" in lines[7] and lines[0] == "2 of 6 kernels got worse: spills and grew."
    assert json.loads(project.kb("diff", "--format", "json", LOCK, old).stdout)["unchanged"] == 6


def test_no_row_from_a_log_outlives_a_whole_accept_or_records_a_new_variant(project):
    project.budget("[baseline]\n")
    project.kb("baseline", "accept", saved_report(project, "log.json", (None, "a", 20, {"toolkit": None})))
    built = saved_report(project, "built.json", ("a.cu", "a", 30), ("b.cu", "b", 30))
    other = saved_report(project, "other.json", ("b.cu", "b", 99, {"variant": "Release"}))
    project.kb("baseline", "accept", "--kernel", "*", built)
    assert "[*]" in project.read(LOCK) and "the baseline has 30" in project.kb("check", other, status=2).stdout
    project.kb("baseline", "accept", built)
    assert "[*]" not in project.read(LOCK)


@pytest.mark.parametrize("worse", [{"cumulative_stack": 3200}, {"shared_memory": 64}, {"cumulative_stack": None}])
def test_tighten_leaves_a_row_alone_if_anything_got_worse(project, worse):
    project.kb("init", "--strict", saved_report(project, "good.json", ("a.cu", "k()", 160)))
    before = project.read(LOCK)
    project.kb("baseline", "tighten", saved_report(project, "bad.json", ("a.cu", "k()", 72, worse)))
    assert project.read(LOCK) == before


def test_accepts_at_once_lose_no_row_and_clear_what_a_kill_left(project):
    project.budget("")
    reports = [saved_report(project, f"{arch}.json", *[("a.cu", f"k{i}()", 20, {"arch": arch}) for i in range(500)])
               for arch in ("sm_80", "sm_86", "sm_90", "sm_120")]
    dead = project.run("sh", "-c", "echo $$").stdout.strip()
    abandoned, in_use = (project.write(f".kernel-budget-{pid}-{pid}.tmp", "") for pid in (dead, os.getpid()))
    for _ in range(5):
        (project / LOCK).unlink(missing_ok=True)
        running = [subprocess.Popen([KB, "baseline", "accept", name], cwd=project.path, stdout=subprocess.DEVNULL)
                   for name in reports]
        assert [process.wait() for process in running] == [0] * 4 and len(rows(project)) == 2000
    assert (abandoned.exists(), in_use.exists()) == (False, True)


def test_accept_names_each_row_that_it_raises(project):
    project.budget(ANY_GROWTH)
    project.kb("baseline", "accept", saved_report(project, "old.json", ("a.cu", "init", 14), ("b.cu", "init", 30)))
    grown = saved_report(project, "new.json", ("a.cu", "init", 16), ("b.cu", "init", 108))
    assert project.kb("baseline", "accept", "--kernel", "init", grown).stdout.splitlines()[1:] == [
        "  init [sm_80] in b.cu: registers 30 -> 108", "  init [sm_80] in a.cu: registers 14 -> 16"]


def test_static_namesakes_in_a_binary_do_not_hide_each_other(project):
    for name, live in [("small", 8), ("grown", 24), ("large", 64)]:
        project.write(f"{name}.cu", heavy("init", live, "static") + f"void {name}() {{ init<<<1, 1>>>(0, 0); }}\n")
    project.nvcc("-c", "small.cu", "grown.cu", "large.cu")
    project.run("ar", "rc", "old.a", "small.o", "large.o")
    project.run("ar", "rc", "new.a", "large.o", "grown.o")
    project.budget(ANY_GROWTH)
    assert "1 of 2 kernels got worse" in project.kb("diff", "old.a", "new.a", status=1).stdout
    assert project.kb("diff", "old.a", "old.a").stdout == "No kernel's code changed.\n"
    project.run("ar", "rc", "alone.a", "large.o")
    project.kb("baseline", "accept", "alone.a")
    assert "shares a row" in project.kb("diff", LOCK, "new.a").stdout
    assert "shares a row" in project.kb("check", "new.a", status=2).stdout
    project.kb("baseline", "accept", "new.a")
    assert project.kb("check", "new.a").stdout.endswith("baseline: 2 not compared in full\n")


def test_init_and_doctor_say_when_the_build_does_not_watch_the_budget(project):
    project.write("k.cu", light())
    project.nvcc("-MD", "-c", "k.cu")
    assert "Rebuild them once" in project.kb("init", "--strict", ".").stdout
    assert "Rebuild them once" in project.kb("doctor", ".", status=1).stdout
    project.nvcc("-MD", "-c", "k.cu")
    project.kb("doctor", ".")
