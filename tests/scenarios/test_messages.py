"""Plain words first, one message for each kernel, names that show what differs, and commands that can be pasted."""
import json
import re
import shlex
import xml.etree.ElementTree as ElementTree

import pytest
from harness import ANY_GROWTH, CAPPED, LIBRARIES, NVCC, ROOT, heavy, missing
from reports import at, kernel, write_report

ARCHITECTURES = ("sm_80", "sm_90")
LIMIT = "[defaults]\nmax_registers = 40\n"
TRAITS = "library::detail::Traits<library::layout::RowMajor, library::layout::ColumnMajor, unsigned long long>"


def instances(registers):
    """A template for two architectures. `registers` has each instance's argument and its figure on sm_80."""
    return [kernel(f"gemm<{size}>(float*)", count + extra, arch=arch, location=at(7))
            for size, count in registers.items() for extra, arch in enumerate(ARCHITECTURES)]


def long_name(size):
    return f"library::gemm<{TRAITS}, library::Tile<float, {size}>, {TRAITS}>(float*)"


def adopt(project, kernels, budget=LIMIT):
    project.budget(budget)
    project.kb("baseline", "accept", write_report(project, kernels))


def check(project, kernels, *options, status=1):
    return project.kb("check", *options, write_report(project, kernels), status=status).stdout


def commands(text):
    return re.findall(r"`(kernel-budget .*)`", text)


def errors(text):
    return [line for line in text.splitlines() if ": error: " in line]


@pytest.fixture
def grown(project):
    """Two instances on two architectures, each over both its budget and its baseline."""
    adopt(project, instances({64: 30, 128: 32}))
    return instances({64: 70, 128: 95})


@pytest.mark.sanitized
def test_one_edit_to_a_template_is_one_message_as_the_manual_shows(project, grown):
    shown = re.search(r"(?s)```text\n(.*?)```", (ROOT / "docs/messages.md").read_text())[1]
    text = check(project, grown)
    assert errors(text) == ["src/a.cu:7: error: gemm<128> [sm_90] uses 96 registers; the budget is 40, "
                            "and the baseline has 33"]
    assert shown in text.replace("kernels.json", "build")
    assert "8 violations" in text


def test_the_next_step_cures_every_finding_that_was_folded(project, grown):
    text = check(project, grown)
    explain, accept = commands(text)
    assert project.run("sh", "-c", explain).stdout.startswith("gemm<128> ")
    project.budget(LIMIT.replace("40", re.search(r"raise max_registers to (\d+)", text)[1]))
    project.run("sh", "-c", accept)
    check(project, grown, status=0)


def test_formats_for_people_fold_and_those_for_programs_keep_every_finding(project, grown):
    annotation, = check(project, grown, "--format", "github").splitlines()
    markdown = check(project, grown, "--format", "markdown")
    assert markdown.count("**error**") == 1
    for text in annotation, markdown:
        assert "the worst of 8 findings" in text and text.count("baseline accept") == 1
    assert len(errors(check(project, grown, "--verbose"))) == 8
    assert len(json.loads(check(project, grown, "--format", "json"))["findings"]) == 8
    assert len(json.loads(check(project, grown, "--format", "sarif"))["runs"][0]["results"]) == 8
    failures = ElementTree.fromstring(check(project, grown, "--format", "junit")).iter("failure")
    assert sum(failure.text.count(" uses ") for failure in failures) == 8


def test_many_instances_are_counted_and_the_worst_are_named(project):
    project.budget(LIMIT)
    text = check(project, instances({size: 40 + size for size in range(1, 51)}))
    assert "the worst of 100 findings in 50 instances on sm_80 and sm_90" in text
    assert "the others are gemm<49> (90), gemm<48> (89), gemm<47> (88) and 46 more" in text
    assert len(text.splitlines()) < 10


def test_other_kernels_keep_their_own_messages_and_another_cause_is_named(project):
    project.budget(LIMIT + "max_shared_memory = 100\n")
    text = check(project, [kernel("gemm<1>()", 50), kernel("gemm<2>()", shared_memory=110),
                           kernel("other::gemm<1>()", 50),
                           kernel("fill()", 50), kernel("fill()", 50, source="src/b.cu"), kernel("fill(int)", 50)])
    assert len(set(errors(text))) == 5
    assert re.search(r"note: gemm<2> \[sm_90\] uses 110 bytes of .*; the budget is 100", text)


def test_a_check_opens_with_the_kernels_that_got_worse(project):
    steady = [kernel(f"steady{i}") for i in range(3)]
    adopt(project, [*steady, kernel("blur", 30), *instances(dict.fromkeys(range(8), 30))], budget=ANY_GROWTH)
    assert check(project, steady, status=0).startswith("No kernel that could be checked got worse.\n")
    kernels = [*steady, kernel("blur", 60), *instances(dict.fromkeys(range(8), 40))]
    opening = "9 of 12 kernels got worse: blur and gemm (8 instances).\n"
    text = check(project, kernels)
    assert text.startswith(opening) and "\n12 kernels, 2 architectures, 17 violations; baseline: 3 not" in text
    assert project.kb("diff", "kernel-budget.lock", "kernels.json", status=1).stdout.startswith(opening)
    assert "\n9 of 12 kernels got worse: `blur` and `gemm (8" in check(project, kernels, "--format", "markdown")


def test_a_kernel_that_spills_gets_one_short_message(project):
    project.write("k.cu", heavy(live=16))
    project.nvcc("-c", "k.cu")
    project.kb("init", ".")
    project.write("k.cu", heavy(attributes=CAPPED))
    lines = project.nvcc("-lineinfo", "-c", "k.cu", status=1).stderr.splitlines()
    assert "heavy [sm_80] spills " in lines[0] and all("note: " in line for line in lines[1:]) and len(lines) <= 8
    for fact in "times as long", "__launch_bounds__", "live registers", "spills here", "--kernel 'heavy' ":
        assert sum(fact in line for line in lines) == 1


def test_folding_hides_no_failure_to_launch(project):
    adopt(project, [kernel("k", 16, arch="sm_80"), kernel("k", 64), kernel("k", 64, arch="sm_86")])
    text = check(project, [kernel("k", 100, arch="sm_80"), kernel("k", 66), kernel("k", 65, arch="sm_86")])
    assert len(errors(text)) == 1 and "note: it no longer launches with 1024 threads" in text
    assert "note: a launch also fails for k [sm_86]" in text and "raise max_registers to 100" in text


def test_a_suggested_command_takes_no_overload_and_no_kernel_of_the_same_name(project):
    names = ["blur(float*)", "ns::blur(float*)", "fill(float*)", "fill(float*, int)", long_name(16), long_name(116)]
    places = [(name, "src/a.cu") for name in names] + [(names[2], "src/b.cu")]
    adopt(project, [kernel(name, source=source) for name, source in places], budget=ANY_GROWTH)
    grown = [kernel(name, 40, source=source) for name, source in places]
    suggested = commands(check(project, [each for each in grown if each["name"] != long_name(116)], "--partial"))
    write_report(project, grown)
    assert len(suggested) == 12 and not any("\\" in command or len(command) > 120 for command in suggested)
    for explain, accept in zip(suggested[::2], suggested[1::2]):
        assert len(project.report("--kernel", *shlex.split(explain)[2:])["kernels"]) == 1
        assert " 1 changed" in project.run("sh", "-c", accept).stdout


def test_a_warning_never_hides_an_error(project):
    project.budget(LIMIT + "[[kernel]]\nname = 'gemm<128>'\nseverity = 'warning'\n")
    error, = errors(check(project, instances({64: 50, 128: 200})))
    assert "gemm<64>" in error


def test_a_figure_that_follows_from_another_joins_its_message(project):
    project.budget(LIMIT + "max_spill_bytes = 0\nmax_stack = 0\n"
                   "[[kernel]]\nname = 'wide'\nblock_size = 256\nmin_blocks_per_sm = 6\n"
                   "reason = 'it waits on memory'\n")
    text = check(project, [kernel("wide", 128), kernel("tight", spill_stores=8, spill_loads=8, stack_frame=8,
                                                       cumulative_stack=8)])
    assert len(errors(text)) == 2 and text.count("note: it also ") == 2 and "it waits on memory" in text


def test_a_compile_of_a_template_gives_one_message_and_a_command_for_any_folder(project):
    project.budget("[defaults]\nmax_registers = 32\n")
    project.write("src/gemm.cu", '#include "../pressure.cuh"\n'
                  "template <int N> __global__ void gemm(float* p, int n) { p[0] = pressure<N>(p, n); }\n"
                  "template __global__ void gemm<40>(float*, int);\ntemplate __global__ void gemm<56>(float*, int);\n")
    flags = ["-gencode=arch=compute_80,code=[sm_80,sm_86]", "-std=c++14", "-fatbin", project / "src/gemm.cu"]
    worst = max(figures["registers"] for figures in project.plain_figures(*flags).values())
    text = project.kb(NVCC, *flags, "-o", project / "src/gemm.fatbin", cwd="src", status=1).stderr
    error, = errors(text)
    assert re.search(rf"gemm<56> \[sm_8\d\] uses {worst} registers", error)
    assert "the worst of 4 findings in 2 instances on sm_80 and sm_86" in text
    command, = commands(text)
    assert command == "kernel-budget explain 'gemm<56>' src/gemm.fatbin.kernels.json"
    for folder in ".", "src":
        assert project.run("sh", "-c", command, cwd=folder).stdout.startswith("gemm<56> ")


@pytest.mark.parametrize("place, shown", [("out/k.json", "out/k.json"), ("../k.json", "../k.json")])
def test_a_suggested_command_shortens_an_absolute_path(project, place, shown):
    project.budget(LIMIT)
    path = (project / write_report(project, [kernel("k", 50)], place)).resolve()
    assert commands(project.kb("check", path, status=1).stdout) == [f"kernel-budget explain 'k' {shown}"]


@pytest.mark.sanitized
def test_a_long_name_keeps_what_differs_and_finds_its_kernel_alone(project):
    adopt(project, [kernel(long_name(size)) for size in (16, 116, 32)], budget=ANY_GROWTH)
    kernels = [kernel(long_name(size), 40) for size in (16, 116, 32)]
    label = "gemm<…, Tile<float, 16>, …>"
    assert f"{label} [sm_90] uses 40" in check(project, kernels, "--verbose")
    for pasted in label, f"{label} [sm_90]":
        found = project.report("--kernel", pasted, "kernels.json")["kernels"]
        assert [each["name"] for each in found] == [long_name(16)]
    assert project.kb("explain", label, "kernels.json").stdout.startswith(label)
    assert "1 changed" in project.kb("baseline", "accept", "--kernel", label, "kernels.json").stdout


def test_a_kernel_whose_parameters_changed_is_not_labelled_as_an_overload(project):
    adopt(project, [kernel("k(int)")], budget=ANY_GROWTH)
    text = check(project, [kernel("k(long)", 40)])
    assert "error: k [sm_90] uses" in text and "in the baseline it is k(int)" in text
    assert "k [sm_90] in src/a.cu: registers 32 -> 40; was k(int)" in project.kb(
        "diff", "kernel-budget.lock", "kernels.json", status=1).stdout
    project.run("sh", "-c", commands(text)[1])
    assert "k(int)" not in project.read("kernel-budget.lock")


def test_accepting_one_kernel_says_nothing_of_another(project):
    adopt(project, [kernel("a"), kernel("b")], budget="[defaults]\nmax_spill_bytes = 0\n")
    report = write_report(project, [kernel(name, spill_stores=8, spill_loads=8) for name in "ab"])
    said = project.kb("baseline", "accept", "--kernel", "a", report).stdout
    assert "1 changed" in said and "cannot cure" not in said


def test_a_note_on_an_earlier_name_shows_how_it_differs(project):
    before = long_name(16)
    adopt(project, [kernel(before)], budget=ANY_GROWTH)
    kernels = [kernel(before.replace("float, 16", "float, 16, true"), 40)]
    now, was = re.search(r"error: (.*) \[sm_90\] .* its predecessor (.*)", check(project, kernels)).groups()
    assert "true" in now and "true" not in was
    difference = project.kb("diff", "kernel-budget.lock", "kernels.json", status=1).stdout
    assert f"{now} [sm_90]" in difference and f"was {was}" in difference


def test_no_two_kernels_of_a_real_library_share_a_label(project):
    library = LIBRARIES / "libcusparse.so"
    if not library.exists():
        missing("cuSPARSE")
    table = project.kb("report", "--arch", "sm_90", library, env={"COLUMNS": 80}).stdout
    labels = re.findall(r"(?m)^ *(\S.*?) +sm_90", table)
    assert len(labels) > 4000 and len(set(labels)) == len(labels)
    assert max(map(len, table.splitlines())) <= 80
    cut = [label for label in labels if "…" in label and "(copy" not in label]
    found = project.kb("report", "--arch", "sm_90", "--kernel", cut[len(cut) // 2], library, env={"COLUMNS": 80}).stdout
    assert re.search(r"(?m)^1 kernel,", found)


def test_an_empty_budget_with_no_baseline_says_that_nothing_is_enforced(project):
    for budget in "", "[defaults]\n# max_registers = 40\n", "[[kernel]]\nname = 'k'\nreason = 'later'\n":
        project.budget(budget)
        assert "nothing is enforced" in check(project, [kernel("k")], status=0)
    assert "kernel-budget: nothing enforced" in check(project, [kernel("k")], "--format", "markdown", status=0)
    assert "nothing is enforced" in project.kb("doctor").stdout
    project.budget(LIMIT)
    assert "enforced" not in check(project, [kernel("k")], status=0)
    adopt(project, [kernel("k")], budget="")
    assert "enforced" not in check(project, [kernel("k")], status=0)


def test_the_list_of_what_was_left_out_agrees_with_its_count(project):
    project.budget("[[kernel]]\nsource = 'vendor'\nignore = true\nreason = 'not ours'\n")
    write_report(project, [kernel("k")], left_out=[{"path": "venv", "reason": "a Python or conda environment"}],
                 unmeasured=[{"source": "vendor/a.cu", "arch": arch, "reason": "no figures"} for arch in ARCHITECTURES])
    for _ in "first", "from its own report":
        report = json.loads(project.kb("check", "--format", "json", "kernels.json").stdout)
        assert [item["path"] for item in report["left_out"]] == ["venv", "vendor/a.cu"]
        assert report["summary"]["left_out"] == 2
        project.write("kernels.json", json.dumps(report))
