"""`compare`, and `tune` and `blame` with a command, on the stand-in for the GPU.

tests/gpu/confirm_compare.py tries them on a real one.
"""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from harness import KB, NVCC, heavy, wait_until
from repositories import import_commits, snapshot
from stand_in import autotuning, cubin_of, libraries, profile, program
from test_triton import caches_of

SOURCE = """extern "C" __global__ void scale(float* p) { p[threadIdx.x] *= 2; }
extern "C" __global__ void fade(float* p) {
  float x = p[threadIdx.x];
  for (int i = 0; i < 999; ++i) x = x * 0.9f + 0.1f;
  p[threadIdx.x] = x;
}
"""
DOUBLED = SOURCE.replace("0.9f", "0.9")
# Sets `run` to the number of this program's earlier runs.
COUNTED = "with open(sys.argv[0] + '.runs', 'a') as log:\n    run = log.tell()\n    log.write('.')\n"
USUAL = "scale(8, 256, P, ns=100_000, count=10)\nfade(8, 256, P, ns=200_000, count=10)\n"


def body(launches, source=SOURCE):
    return (f"module = load({str(cubin_of(source))!r})\nP = POINTER_VALUE\n"
            f"scale, fade = Kernel(module, 'scale', 8), Kernel(module, 'fade', 8)\n{launches}")


def timed(project, command, *words, **expected):
    return project.kb(command, "--cupti", libraries() / "cupti.so", *words, env={"STAND_IN": libraries()}, **expected)


def compare(project, old, new, *options, source=SOURCE, **expected):
    """`old` and `new` are what the two programs launch; `source` is that of the new one's kernels."""
    commands = program(project, body(old), "old.py"), program(project, body(new, source), "new.py")
    return timed(project, "compare", *options, *map(shlex.join, commands), **expected)


def rows(result):
    return {row["label"]: row for row in json.loads(result.stdout)["work"]}


def reasons(row):
    return "\n".join(reason["text"] for reason in row["reasons"])


@pytest.mark.sanitized
def test_a_slowdown_has_its_line_and_cause_after_three_runs_in_turns(project):
    project.write("k.cu", DOUBLED)
    project.run(NVCC, "-cubin", "-lineinfo", "-arch=sm_90", "k.cu")
    turn = "print('noise')\nopen('turns', 'a').write(sys.argv[0][0])\n"
    new = "fade = Kernel(load('k.cubin'), 'fade', 8)\n" + USUAL.replace("200_", "600_")
    result = compare(project, turn + USUAL, turn + new, status=1)
    lines = result.stdout.splitlines()
    assert re.fullmatch(r"slower +2 ms +6 ms +3.00x +2.9\dx to 3.0\dx +fade", lines[1])
    assert lines[2].startswith("  k.cu:4: gained double-precision arithmetic")
    assert re.search(r"(?m)^same +1 ms +1 ms .* scale\nslower +3 ms +7 ms .* in all\n  4 ms more, in fade$",
                     result.stdout)
    assert lines[-1] == "kernel-budget: slower: 1 slower, 1 same; 3 runs of each side on Stand-in GPU"
    assert project.read("turns") == "onnoon" and "noise" not in result.out and "run 3 of each side" in result.stderr


@pytest.mark.parametrize("new, label, reason", [
    (USUAL.replace("8, 256, P, ns=2", "64, 32, P, ns=4"), "fade",
     "(8 blocks of 256 threads) -> (64 blocks of 32 threads)"),
    (USUAL + "fade(8, 256, P, ns=200_000, count=5)", "fade", "launches 10 -> 15"),
    (USUAL.replace("200_", "300_"), "fade", "nothing explains it: its code and launches are the same"),
    (USUAL + "driver.upload(4096, 900_000)", "host to device", "count 1, bytes 4096")])
def test_a_slowdown_on_the_host_side_has_its_reason(project, new, label, reason):
    assert reason in reasons(rows(compare(project, USUAL, new, "--format=json", status=1))[label])


def test_a_kernel_is_paired_with_the_instance_that_replaces_it(project):
    source = SOURCE + "template <int N> __global__ void tile(float* p) { p[0] = N; }\n" + "".join(
        f"template __global__ void tile<{size}>(float*);\n" for size in (32, 64))
    launch = f"Kernel(load({str(cubin_of(source))!r}), '_Z4tileILi{{}}EEvPf', 8)(1, 32, P, ns={{}})\n"
    result = compare(project, USUAL + launch.format(64, 20_000), USUAL + launch.format(32, 40_000), "-fjson", status=1)
    row = rows(result)["tile<32>"]
    assert (row["old"]["name"], row["ratio"]) == ("tile<64>(float*)", 2) and "in place of tile<64>" in reasons(row)


def test_a_fusion_passes(project):
    result = compare(project, USUAL, "fade(8, 256, P, ns=280_000, count=10)")
    assert re.search(r"(?m)^moved .* fade\n  the time has moved here from scale\nremoved ", result.stdout)


def test_the_same_copies_may_vary_but_not_double(project):
    upload = USUAL + "driver.upload(4096, {})"
    compare(project, upload.format(5_000_000), upload.format(6_000_000))
    assert "pinned" in compare(project, upload.format(5_000_000), upload.format(11_000_000), status=1).stdout


def test_a_red_gate_with_no_loss_gets_an_accept_command_that_works(project):
    project.write("k.cu", SOURCE)
    (project / "build").mkdir()
    compile_it = ["-arch=sm_90", "-c", "k.cu", "-o", "build/k.o"]
    project.nvcc(*compile_it)
    project.kb("init", "build")
    project.write("k.cu", DOUBLED)
    project.nvcc(*compile_it, status=1)
    output = compare(project, USUAL, USUAL, source=DOUBLED).stdout
    assert "the gate fails this change, but the GPU finds no loss" in output
    project.run("bash", "-c", re.findall("to accept it: (.*)", output)[0])
    project.nvcc(*compile_it)


def test_thresholds_come_from_the_option_and_the_budget(project):
    for name, launches in (("old", USUAL), ("new", USUAL.replace("200_", "240_"))):
        profile(project, body(launches), output=name)
    assert "a profile is one run" in project.kb("compare", "old", "new", status=1).stdout
    project.kb("compare", "--threshold=30%", "old", "new")
    project.kb("compare", "--kernel=scale", "old", "new")
    assert "no kernel that matches" in project.kb("compare", "--kernel=scael", "old", "new", status=2).stderr
    rule = '[[kernel]]\nname = "fade"\nmax_slowdown = "{}"\n'
    for budget, status in [('[defaults]\nmax_slowdown = "30%"\n', 0), (rule.format("30%"), 0), (rule.format("none"), 0),
                           ('[defaults]\nmax_slowdown = "30%"\n' + rule.format("10%"), 1)]:
        project.budget(budget)
        project.kb("compare", "old", "new", status=status)
    project.budget("[defaults]\nmax_slowdown = 5\n")
    assert 'a share such as "10%"' in project.kb("compare", "old", "new", status=2).stderr


def test_profiles_of_two_models_or_with_missing_work_are_refused(project):
    profile(project, body(USUAL), output="old")
    shutil.copytree(project / "old", project / "new")
    assert "both sides ran the same machine code" in project.kb("compare", "old", "new").stdout
    recorded = json.loads(project.read("old/profile.json"))
    for change, message in [({"gpus": ["Other GPU"]}, "ran on Stand-in GPU and the new on Other GPU"),
                            ({"incomplete": ["a process was killed"]}, "not recorded")]:
        project.write("new/profile.json", json.dumps(recorded | change))
        result = project.kb("compare", "old", "new", status=2)
        assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("first_run", ["fade(8, 256, P, count=77)",
                                       "fade(8, 256, P, ns=9_000_000, count=10)\nsys.exit()"])
def test_a_first_run_that_warms_up_is_left_out(project, first_run):
    new = COUNTED + "scale(8, 256, P, ns=100_000, count=10)\nif run == 0:\n    " + first_run.replace("\n", "\n    ")
    result = json.loads(compare(project, USUAL, new + "\n" + USUAL.splitlines()[1], "-fjson").stdout)
    assert (result["verdict"], result["runs"], result["whole"]["ratio"]) == ("same", 4, 1)


def test_a_suspect_beside_a_slower_kernel_gets_a_few_more_runs(project):
    old = "scale(8, 256, P, ns=100_000)\nfade(8, 256, P, ns=100_000)"
    new = COUNTED + "scale(8, 256, P, ns=900_000)\nfade(8, 256, P, ns=[140_000, 200_000][run == 0])"
    result = compare(project, old, new, "-fjson", status=1)
    assert (rows(result)["fade"]["verdict"], json.loads(result.stdout)["runs"]) == ("slower", 4)


def test_an_autotuner_that_runs_each_time_is_refused(project, monkeypatch):
    cache = caches_of("3.6") / "group"
    monkeypatch.setenv("TRITON_CACHE_DIR", str(cache))
    tuning = autotuning(dict(enumerate(sorted(cache.glob("*/scale.cubin"))))) + "scale[0](64, 32, 0, 0)"
    assert "it autotunes in each run" in compare(project, tuning, tuning, status=2).stderr


def test_noise_ends_in_cannot_tell_when_the_time_is_up(project):
    noisy = COUNTED + "fade(8, 256, P, ns=100_000 * (1 + run % 3))"
    result = compare(project, noisy, noisy, "--time-limit=1", status=2)
    assert "the time is up" in result.stdout and "kernel-budget: cannot tell" in result.stdout


@pytest.mark.parametrize("new, message", [
    (USUAL + "sys.exit('bad luck')", "the new command failed with exit status 1, so it cannot be timed\n  | bad luck"),
    ("", "the new command cannot be timed: the command launched no kernel"),
    (COUNTED + "fade(8, 256, P, count=run + 1)",
     "the new command does different work each time: fade ran 2 times, then 3")])
def test_a_command_that_cannot_be_timed_gets_no_verdict(project, new, message):
    result = compare(project, USUAL, new, status=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("words, message", [
    (["compare", "true"], "give two commands"), (["compare", ".", "true"], "not a profile"),
    (["compare", "--rev=main", "a", "b"], "one command, after --"),
    (["compare", "--threshold=x", "a", "b"], "per cent"),
    (["compare", "--time-limit=-1", "a", "b"], "seconds"), (["compare", "-fcsv", "a", "b"], "no format"),
    (["tune", "--threshold=2", "k", "."], "add -- COMMAND"), (["blame", "--", "true"], "--good REV")])
def test_wrong_usage_is_explained(project, words, message):
    assert message in project.kb(*words, status=2).stderr


def test_every_format_has_the_verdict_and_keeps_names_as_text(project):
    name = "<script>&|@all`"
    launch = f"Kernel(module, {name!r}, 8)(1, 32, P, ns={{}})\n"
    result = compare(project, USUAL + launch.format(50_000), USUAL + launch.format(100_000), "--reports=out", status=1)
    assert project.read("out/compare.txt") == result.stdout
    report = json.loads(project.read("out/compare.json"))
    assert (report["verdict"], report["work"][0]["new"]) == ("slower", dict(name=name, nanoseconds=100_000, count=1))
    suite = ElementTree.parse(project / "out/compare.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("4", "1")
    assert [case.get("name") for case in suite.iterfind(".//testcase[failure]")] == [name]
    assert re.search(r"\| `` ?<script>&\\\|@all` ?`` \| slower \| 50 us \| 100 us \| 2.00x",
                     project.read("out/compare.md"))
    page = project.read("out/compare.html")
    assert page.count("<script") == 1, "only the theme's"
    plot = ElementTree.fromstring(re.findall("<svg.*</svg>", page)[0])
    assert [(dot.get("href"), dot.find("text").text) for dot in plot.iterfind("a[text]")] == [("#row-1", "1")]
    assert re.search(r'<tr id="row-1">.*&lt;script&gt;', page)
    dots = {dot.find("title").text: dot.find("circle").attrib for dot in plot.iter("a")}
    heights = {title: round(float(dot["cx"]) + float(dot["cy"])) for title, dot in dots.items()}
    assert heights[f"{name}: 2.00x"] < heights["fade: +0.0%"] == heights["scale: +0.0%"]


def history(project, times):
    """One commit for each time that `fade` takes; "broken" does not build."""
    program(project, body("fade(8, 256, P, ns=int(Path('built').read_text()))"))
    files = {"app.py": project.read("app.py")}
    commits = import_commits(project, [(f"step {i}", files | {"time": str(each)}) for i, each in enumerate(times)])
    return commits, ["--build", "grep -v broken time > built", "--", sys.executable, "-BS", "app.py"]


def test_a_revision_is_built_in_a_tree_of_its_own(project):
    commits, words = history(project, ["broken", 100_000, 100_000])
    project.write("built", "150000")
    before = snapshot(project)
    assert rows(timed(project, "compare", "-fjson", "--rev=HEAD~", *words, status=1))["fade"]["ratio"] == 1.5
    assert f"at {commits[0][:10]} the build fails" in timed(project, "compare", "--rev=HEAD~2", *words, status=2).stderr
    assert snapshot(project) == before


def test_blame_bisects_by_time(project):
    commits, words = history(project, [100_000, 100_000, "broken", 103_000, 150_000, 150_000, 151_000])
    before = snapshot(project)
    output = timed(project, "blame", "--good", commits[0], *words).stdout
    assert output.startswith(f"The command became slower at {commits[4][:10]} step 4") and "+50.0%" in output
    assert "is not slower" in timed(project, "blame", "fade", "--good", commits[4], *words, status=2).stderr
    output = timed(project, "blame", "--good", commits[0], "--bad", commits[3], "--threshold=2", *words, status=2).out
    assert f"it may have begun at {commits[2][:10]} step 2, which was skipped" in output
    assert snapshot(project) == before


def capped_build(project, nanoseconds, folder="build"):
    """A program whose kernel takes `nanoseconds`, an expression of whether a cap has changed its code."""
    project.write("k.cu", heavy())
    project.write("Makefile", f"build/k.cubin: k.cu\n\t{KB} {NVCC} -std=c++14 -arch=sm_90 -cubin $< -o $@\n")
    (project / "build").mkdir()
    project.run("make")
    (project / "plain").mkdir()
    shutil.copy(project / "build/k.cubin", project / "plain")
    launch = (f"capped = Path('{folder}/k.cubin').stat().st_size != Path('plain/k.cubin').stat().st_size\n"
              f"Kernel(load('{folder}/k.cubin'), '_Z5heavyPfi', 8, 4)(8, 512, POINTER_VALUE, 1, ns={nanoseconds})")
    return ["heavy", "build", "--build=make", "--caps=32", "--", *program(project, launch)]


def test_tune_recommends_a_cap_that_is_faster(project):
    words = capped_build(project, "70_000 if capped else 100_000")
    words.remove("--caps=32")
    before = snapshot(project)
    output = timed(project, "tune", *words).stdout
    assert "heavy [sm_90], in blocks of 512 threads" in output
    assert re.search(r"__maxnreg__\(32\) +32 +[1-9]\d* +4 +70 us +-30.0% .* faster", output)
    assert re.search(r"Use __maxnreg__\(\d+\): the kernel takes 30% less time", output)
    assert snapshot(project) == before


def test_tune_recommends_no_cap_that_is_slower(project):
    words = capped_build(project, "300_000 if capped else 100_000")
    project.budget('[[kernel]]\nname = "heavy"\nmax_slowdown = "none"\n')
    result = json.loads(timed(project, "tune", "-fjson", *words).stdout)
    assert result["best"] is None
    assert [(cap["cap"], cap["verdict"], cap["ratio"]) for cap in result["caps"]] == [(32, "slower", 3)]


def test_tune_builds_a_cmake_project_by_itself_and_keeps_its_gate_out_of_the_way(project):
    project.write("k.cu", heavy())
    project.write("CMakeLists.txt", """cmake_minimum_required(VERSION 3.25)
project(p CUDA)
find_package(KernelBudget REQUIRED)
kernel_budget_enable()
add_library(k k.cu)
target_compile_options(k PRIVATE --keep)
""")
    project.budget("[defaults]\nmax_spill_bytes = 0\n")
    project.configure(architectures="90-real")
    project.build()
    [cubin] = (project / "build").glob("k.*cubin")
    command = program(project, f"""
Path("build/log").write_text("as a test runner would")
capped = os.path.getsize({str(cubin)!r}) != {cubin.stat().st_size}
Kernel(load({str(cubin)!r}), '_Z5heavyPfi', 8, 4)(8, 512, POINTER_VALUE, 1, ns=50_000 if capped else 100_000)
""")
    before = snapshot(project)
    assert "Use __maxnreg__(32)" in timed(project, "tune", "heavy", "build", "--caps=32", "--", *command).stdout
    assert snapshot(project) == before


def test_tune_refuses_a_command_that_runs_another_build(project):
    assert "it must run the program" in timed(project, "tune", *capped_build(project, 1000, "plain"), status=2).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_tune_leaves_the_build_as_it_was(project, tmp_path_factory, stop):
    mark = tmp_path_factory.mktemp("mark") / "capped"
    words = capped_build(project, 1000)
    words[2] = f'--build=make && if [ -n "$NVCC_APPEND_FLAGS" ]; then touch {mark}; sleep 60; fi'
    before = snapshot(project)
    with subprocess.Popen([KB, "tune", "--cupti", libraries() / "cupti.so", *words], cwd=project.path,
                          env=os.environ | {"STAND_IN": str(libraries())}, start_new_session=True) as tune:
        wait_until(lambda: mark.exists() or tune.poll() is not None)
        assert mark.exists()
        assert (project / "build/k.cubin").read_bytes() != (project / "plain/k.cubin").read_bytes()
        os.killpg(tune.pid, stop)
    wait_until(lambda: not (project / "build.kernel-budget-tune").exists())
    assert snapshot(project) == before
