"""The formats for CI. Each is read back by a parser of its own, not by the program."""
import csv
import gzip
import io
import json
import re
import subprocess
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
import pytest
from harness import ANY_GROWTH, ROOT, heavy, tool
from reports import AWKWARD, at, kernel, write_report

BUDGET = """[defaults]
max_registers = 64
max_spill_bytes = 0

[[kernel]]
name = "tolerated"
severity = "warning"

[[kernel]]
name = "vendored"
ignore = true
reason = "not ours"
"""
SARIF_SCHEMA = json.loads(gzip.decompress((ROOT / "tests/data/sarif/sarif-2.1.0-rtm.5.json.gz").read_bytes()))


@pytest.fixture
def mixed(project):
    project.budget(BUDGET)
    write_report(project, [
        kernel("a_little_over", 66, location=at(3)), kernel("far_over", 128, location=at(9)),
        kernel("spiller", spill_stores=8, spill_loads=4, location=at(20), spill_sites=[at(22) | {"stores": 8}]),
        kernel("fine", 60), kernel("tolerated", 200), kernel("vendored", 255)])
    return project


@pytest.fixture
def awkward(project):
    """A violation with awkward text in its name, its path and its reason."""
    reason = json.dumps(AWKWARD + "\n::error::injected\r\x01\uffff")
    project.budget(f"[defaults]\nmax_registers = 1\nreason = {reason}\n")
    write_report(project, [kernel("k<a|b, &c, \"d\">(char*)", source=f"{AWKWARD}.cu")])
    return project


def check(project, form, status=1, **options):
    return project.kb("check", "--format", form, "kernels.json", status=status, **options).stdout


def rendered(markdown):
    """The document as GitHub's own parser reads it. Raw HTML is let through, so that any which leaks shows."""
    html = subprocess.run([tool("cmark-gfm"), "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"],
                          input=markdown, capture_output=True, text=True, check=True).stdout
    return ElementTree.fromstring("<page>" + html.replace("<br>", "<br/>\n").replace("\uffff", "") + "</page>")


def text_of(element):
    return "".join(element.itertext())


def rows_of(element):
    return [[text_of(cell) for cell in row] for body in element.iter("tbody") for row in body]


def annotations(text):
    """(level, properties, message) for each line, unescaped as the runner does."""
    parsed = [re.fullmatch(r"::(\w+) (.*?)::(.*)", line).groups() for line in text.split("\n")[:-1]]
    return [(level, {key: unquote(value) for key, value in (p.split("=", 1) for p in properties.split(","))},
             unquote(message)) for level, properties, message in parsed]


def sarif_run(text):
    log = json.loads(text)
    jsonschema.validate(log, SARIF_SCHEMA)
    run, = log["runs"]
    assert {r["ruleId"] for r in run["results"]} == {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    return run


def sarif_place(result, key="locations"):
    place = result[key][0]["physicalLocation"]
    return unquote(place["artifactLocation"]["uri"]), place["region"]["startLine"]


@pytest.mark.parametrize("form", ["markdown", "github", "sarif", "junit"])
@pytest.mark.sanitized
def test_the_exit_status_does_not_depend_on_the_format(mixed, form):
    check(mixed, form)
    mixed.kb("report", "--format", form, "kernels.json")
    mixed.budget("")
    check(mixed, form, status=0)
    write_report(mixed, [])
    assert "no kernels to check" in check(mixed, form, status=2)


def test_markdown_gives_the_verdict_then_the_worst_first(mixed):
    page = rendered(check(mixed, "markdown"))
    assert page[0].text == "kernel-budget: over budget"
    assert text_of(page[1]) == "3 of 5 kernels are over budget: spiller, far_over and a_little_over."
    rows = rows_of(page)
    assert [(row[0], row[1].split()[0]) for row in rows] == [
        ("error", "spiller"), ("error", "far_over"), ("error", "a_little_over"), ("warning", "tolerated")]
    assert "spills at src/a.cu:22" in rows[0][2]
    assert "kernel-budget explain 'spiller' kernels.json" in text_of(page.find("pre"))


@pytest.mark.parametrize("command, status", [("check", 1), ("report", 0), ("diff", 1)])
def test_long_markdown_is_folded_and_fits_a_comment(project, command, status):
    project.budget("[defaults]\nmax_registers = 16\n")
    names = [f"kernel_{i}<{'long_argument, ' * 5}{i}>" for i in range(1500)]
    write_report(project, [kernel(name, 20) for name in names], "old.json")
    write_report(project, [kernel(name, 255 if i == 777 else 40) for i, name in enumerate(names)])
    inputs = ["old.json", "kernels.json"] if command == "diff" else ["kernels.json"]
    text = project.kb(command, "--format", "markdown", *inputs, status=status).stdout
    assert 50000 < len(text.encode()) < 65536
    page = rendered(text)
    first, folded = rows_of(page.find("table")), rows_of(page.find("details"))
    assert len(first) == 10 and "kernel_777<" in first[0][1]
    assert 10 + len(folded) + int(re.search(r"(\d+) \w+ left out", text)[1]) == 1500


def test_a_markdown_report_shows_limits_and_the_baseline(project):
    project.budget("[defaults]\nmax_registers = 64\n[baseline]\n")
    project.kb("baseline", "accept", write_report(project, [kernel("roomy", 16), kernel("tight", 64)]))
    write_report(project, [kernel("roomy", 16), kernel("tight", 60, shared_memory=None)])
    rows = rows_of(rendered(project.kb("report", "--format", "markdown", "kernels.json").stdout))
    assert [(row[1], row[4]) for row in rows[-2:]] == [("60 / 64 (was 64)", "?"), ("16 / 64", "0")]


@pytest.mark.sanitized
def test_text_stays_text_in_markdown(awkward):
    page = rendered(check(awkward, "markdown"))
    (_, where, finding), = rows_of(page)
    assert f"{AWKWARD}.cu" in where and "k<a|b, &c, \"d\">" in where and AWKWARD in finding
    assert {e.tag for e in page.find("table/tbody").iter()} == {"tbody", "tr", "td", "strong", "code", "br", "sub"}
    for code in page.iter("code"):
        code.text = ""
    assert not re.search(r"[@#$]|:\+1", text_of(page)), "GitHub acts on these outside code"


def test_annotations_come_worst_first_on_their_lines(mixed):
    found = annotations(check(mixed, "github"))
    assert [(level, p["file"], p.get("line")) for level, p, _ in found] == [
        ("error", "src/a.cu", "20"), ("error", "src/a.cu", "9"), ("error", "src/a.cu", "3"),
        ("warning", "src/a.cu", None)]
    assert found[1][2].startswith("far_over [sm_90] uses 128 registers; the budget is 64\nset at kernel-budget.toml:2")


@pytest.mark.sanitized
def test_text_stays_text_in_annotations(awkward):
    (_, properties, message), = annotations(check(awkward, "github"))
    assert properties["file"] == f"{AWKWARD}.cu"
    assert f"{AWKWARD}\n::error::injected" in message


@pytest.mark.parametrize("root", ["git", "workspace", "submodule", "checkout in a subfolder", "working directory"])
def test_paths_count_from_the_repository_when_the_budget_is_in_a_subfolder(project, root):
    project.write("gpu/kernel-budget.toml", "[defaults]\nmax_registers = 8\n")
    write_report(project, [kernel("k", location=at(7))], "gpu/kernels.json")
    options = {"cwd": "gpu"}
    if root == "git":
        (project / ".git").mkdir()
    elif root == "workspace":
        options["env"] = {"GITHUB_WORKSPACE": project.path}
    elif root != "working directory":
        (project / ".git").mkdir()
        options["env"] = {"GITHUB_WORKSPACE": project.path if root == "submodule" else project.path.parent}
        if root == "submodule":
            project.write("gpu/.git", "gitdir: ../.git/modules/gpu\n")
    else:
        options["cwd"] = "."
    argv = ["check", "--budget", project / "gpu/kernel-budget.toml", project / "gpu/kernels.json", "--format"]
    assert annotations(project.kb(*argv, "github", status=1, **options).stdout)[0][1]["file"] == "gpu/src/a.cu"
    result, = sarif_run(project.kb(*argv, "sarif", status=1, **options).stdout)["results"]
    assert sarif_place(result) == ("gpu/src/a.cu", 7)
    assert sarif_place(result, "relatedLocations") == ("gpu/kernel-budget.toml", 2)


@pytest.mark.parametrize("source", ["/opt/library/a.cu", "<build>/generated.cu"])
def test_a_finding_outside_the_repository_lands_on_its_rule(project, source):
    project.budget("[defaults]\nmax_registers = 8\n")
    write_report(project, [kernel("k", source=source)])
    (_, properties, message), = annotations(check(project, "github"))
    assert (properties["file"], properties["line"]) == ("kernel-budget.toml", "2")
    assert message.startswith(f"{source}: k [sm_90]")


def test_a_real_build_is_annotated_on_the_kernels_line(project):
    project.budget("[defaults]\nmax_registers = 24\n")
    project.write("src/k.cu", "\n\n" + heavy())
    project.nvcc("-I.", "-lineinfo", "-c", "src/k.cu", "-o", "k.o", status=1)
    (_, properties, _), = annotations(project.kb("check", "--format", "github", ".", status=1).stdout)
    assert (properties["file"], properties["line"]) == ("src/k.cu", "4")


def test_sarif_fingerprints_are_distinct_and_outlive_moves_and_new_figures(project):
    def fingerprints(shift):
        project.budget("\n" * shift + '[defaults]\nmax_registers = 8\nmax_stack = 0\nadvisories = "error"\n'
                       '[[kernel]]\nname = ["gone2", "gone3"]\nmax_registers = 9\n')
        advisories = [{"code": code, "text": f"lost {5 + shift} cycles"} for code in ("C7510", "C7511")]
        kernels = [kernel(name, 32 + shift, arch=arch, variant=variant, toolkit=toolkit, location=at(5 + shift),
                          cumulative_stack=16 + shift, advisories=advisories)
                   for name in ["early(int)"] * shift + ["k(int)", "k(float)"] for arch in ("sm_80", "sm_90")
                   for variant in ("Debug", "Release") for toolkit in ("12.8", f"13.{shift}")]
        write_report(project, kernels, unmeasured=[{"source": "b.cu", "reason": "PTX only"}])
        results = sarif_run(check(project, "sarif"))["results"]
        by_print = {r["partialFingerprints"]["kernelBudget/v1"]:
                    (r["ruleId"], r["properties"]["arch"], r["message"]["text"].split()[0]) for r in results}
        assert len(by_print) == len(results)
        return by_print

    before = fingerprints(0)
    assert len(before) == 16 * 4 + 3
    assert before.items() < fingerprints(1).items()


@pytest.mark.sanitized
def test_text_stays_text_in_sarif(awkward):
    result, = sarif_run(check(awkward, "sarif"))["results"]
    assert sarif_place(result)[0] == f"{AWKWARD}.cu"
    assert re.fullmatch(r"[\w%./~-]+", result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
    assert r"\[l\](u) {{0}}" in result["message"]["text"]


def test_sarif_says_when_it_could_not_tell(project):
    write_report(project, [])
    run = sarif_run(check(project, "sarif", status=2))
    assert run["invocations"] == [{"executionSuccessful": False}]
    assert [sarif_place(result) for result in run["results"]] == [("kernel-budget.toml", 1)]


def test_sarif_keeps_the_worst_results_that_github_takes(project):
    project.budget("[defaults]\nmax_registers = 16\n")
    write_report(project, [kernel(f"k{i:05}", 255 if i == 25002 else 20) for i in range(25003)])
    run, = json.loads(check(project, "sarif"))["runs"]
    assert len(run["results"]) == 25000 and run["results"][-1]["properties"]["value"] == 255
    assert "of 25003" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    assert list(run["results"][0]["partialFingerprints"]) == ["kernelBudget/v1"]


@pytest.mark.parametrize("command", [["check"], ["report"], ["report", "-f", "markdown"], ["check", "-f", "github"],
                                     ["explain", "*"], ["diff", "none.json"]])
def test_no_name_or_path_drives_a_terminal_or_a_runner(project, command):
    project.budget("[defaults]\nmax_registers = 1\n")
    write_report(project, [kernel("other")], "none.json")
    write_report(project, [kernel("::error::k\u009b2J", source="::error::x\u0085.cu")])
    text = project.kb(*command, "kernels.json", status=None).stdout
    assert "2J" in text and not re.search("[\x80-\x9f]|(^|\n) *::error::", text)


def test_junit_has_a_case_for_each_kernel(mixed):
    suite = ElementTree.fromstring(check(mixed, "junit")).find("testsuite")
    assert {case.get("name").split()[0]: [child.tag for child in case] for case in suite.iter("testcase")} == {
        "a_little_over": ["failure"], "far_over": ["failure"], "spiller": ["failure"], "fine": [],
        "tolerated": ["system-out"], "vendored": ["skipped"]}
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["6", "3", "0", "1"]


def test_junit_shows_what_could_not_be_checked(project):
    project.budget("")
    write_report(project, [kernel("k", toolkit="12.8"), kernel("k")], unmeasured=[
        {"source": "b.cu", "reason": "no record", "kind": "no_record"}, {"source": "c.cu", "reason": "PTX only"}])
    cases = list(ElementTree.fromstring(check(project, "junit", status=2)).iter("testcase"))
    assert len({(case.get("classname"), case.get("name")) for case in cases}) == 4
    assert {case.get("classname"): case[0].tag for case in cases if len(case)} == {"b_cu": "error", "c_cu": "skipped"}


@pytest.mark.sanitized
def test_text_stays_text_in_junit(awkward):
    case = ElementTree.fromstring(check(awkward, "junit")).find("testsuite/testcase")
    assert (case.get("classname"), case.get("file")) == (f"{AWKWARD}_cu", f"{AWKWARD}.cu")
    assert AWKWARD in case.find("failure").text


@pytest.mark.parametrize("start", ["=", "+", "-", "@"])
def test_a_formula_stays_text_in_csv(project, start):
    project.budget(f"[defaults]\nmax_registers = 1\nreason = {json.dumps(start + AWKWARD + chr(10))}\n")
    write_report(project, [kernel("k<1, 2>", source=f"{start}SUM(A1).cu")])
    row, = csv.DictReader(io.StringIO(check(project, "csv")))
    assert (row["name"], row["file"], row["reason"]) == ("k<1, 2>", f"'{start}SUM(A1).cu", f"'{start}{AWKWARD}\n")


def test_a_diff_for_a_pull_request(project):
    project.budget(ANY_GROWTH)
    write_report(project, [kernel("grows", 32), kernel("shrinks", 40)], "old.json")
    write_report(project, [kernel("grows", 48), kernel("shrinks", 24)], "new.json")
    page = rendered(project.kb("diff", "--format", "markdown", "old.json", "new.json", status=1).stdout)
    assert [(row[0], row[2]) for row in rows_of(page)] == [
        ("worse", "registers 32 → 48"), ("better", "registers 40 → 24")]
    lines = project.kb("diff", "--format", "github", "old.json", "new.json", status=1).stdout.splitlines(True)
    assert annotations(lines[0]) == [
        ("error", {"file": "src/a.cu", "title": "kernel-budget: worse"}, "grows [sm_90]: registers 32 -> 48")]
    assert lines[1:] == ["1 of 2 kernels got worse: grows.\n", "1 of 2 kernels got better: shrinks.\n",
                         "No other kernel's code changed.\n"]
    refusal = project.kb("diff", "--format", "sarif", "old.json", "new.json", status=2).stderr
    assert "a diff has no sarif form" in refusal


def test_a_diff_is_annotated_on_the_line_and_keeps_a_name_whole(project):
    project.budget(ANY_GROWTH)
    write_report(project, [kernel("k(float*, int)", 32)], "old.json")
    write_report(project, [kernel("k(double*, int)", 48, location=at(7))], "new.json")
    assert "file=src/a.cu,line=7," in project.kb("diff", "-f", "github", "old.json", "new.json", status=1).stdout
    assert "`k(float*, int)`" in project.kb("diff", "-f", "markdown", "old.json", "new.json", status=1).stdout


@pytest.mark.toolkit
def test_a_path_that_is_not_ascii_keeps_its_line(project):
    project.budget("[defaults]\nmax_registers = 1\n")
    project.write("josé/核.cu", "\n__global__ void k(float* p) { *p = 1; }\n")
    assert project.nvcc("-cubin", "-lineinfo", "josé/核.cu", status=1).stderr.startswith("josé/核.cu:2: error")
