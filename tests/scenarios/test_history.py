"""The lock file in git: `diff` of revisions, `history`, and the merge driver."""
import csv
import json
import re
from html.parser import HTMLParser

import pytest
from harness import ANY_GROWTH, KB, light
from repositories import commit, git, import_commits, lock, row

LOCK = "kernel-budget.lock"
PLAIN = "hazards=v2,cost:100"
MIGRATED = "advisories=? unchecked=no_code"  # What an earlier version's row does not say.
SLOW = "hazards=v2,cost:1500,fp64:85"


@pytest.fixture
def past(project):
    """The ids of a history with a new lock version, a broken lock, a renamed kernel and a renamed lock."""
    steady = "".join(row(f"steady{i}", 20 + i) for i in range(6))
    last = lock(a=row("smooth", 48, SLOW), b=row("scan", 17) + steady)
    return import_commits(project, [
        ("Start", {"README": ""}),
        ("Adopt", {"old.lock": lock(1, a=row("blur", 32) + row("gone", 99), b=row("scan", 16) + steady)}),
        ("Grow <script>", {"old.lock": lock(a=row("blur", 48, PLAIN), b=row("scan", 16) + steady)}),
        ("Merge badly", {"old.lock": lock(a="<<<<<<< ours\n=======\n>>>>>>> theirs\n", b=steady)}),
        ("=Use doubles", {"old.lock": lock(a=row("blur", 48, SLOW), b=row("scan", 17) + steady)}),
        ("Rename the kernel", {"old.lock": last}),
        ("Rename the lock", {"old.lock": None, LOCK: last}),
    ])


def history(project, *argv):
    return json.loads(project.kb("history", "--format", "json", *argv).stdout)


def test_diff_takes_revisions_for_their_lock_files(project, past):
    project.budget(ANY_GROWTH)
    assert "registers 32 -> 48" in project.kb("diff", past[1], ":/Grow", status=1).stdout
    assert "No kernel got worse" in project.kb("diff", "main").stdout
    project.write(LOCK, project.read(LOCK).replace("registers=17", "registers=19"))
    (project / "below").mkdir()
    assert "registers 17 -> 19" in project.kb("diff", "main", status=1, cwd="below").stdout
    assert "registers 19 -> 17" in project.kb("diff", LOCK, "main").stdout
    assert "has no kernel-budget.lock" in project.kb("diff", past[0], status=2).stderr


def test_a_path_wins_over_a_revision_of_its_name(project, past):
    project.budget(ANY_GROWTH)
    project.write("main", project.read(LOCK).replace("registers=17", "registers=11"))
    assert "registers 11 -> 17" in project.kb("diff", "main", "heads/main", status=1).stdout
    assert "heads/main" in project.kb("diff", "main", status=2).stderr


@pytest.mark.parametrize("revision", ["nowhere", "--output=written", "^main", "main~2..main", "main:README"])
def test_what_is_no_commit_is_refused(project, past, revision):
    assert f"git knows no revision '{revision}'" in project.kb("diff", "--", revision, status=2).stderr
    assert not list(project.path.glob("written*"))


def test_errors_outside_a_repository_and_in_a_shallow_clone_give_the_remedy(project, past, tmp_path):
    git(project, "clone", "--depth=1", project.path.as_uri(), tmp_path / "shallow")
    (tmp_path / "outside").mkdir()
    for words in (["history"], ["diff", "HEAD~1"]):
        assert "git fetch --unshallow" in project.kb(*words, cwd="../shallow", status=2).stderr
        refusal = project.kb(*words, cwd="../outside", env={"GIT_CEILING_DIRECTORIES": tmp_path}, status=2).stderr
        assert "run this in a clone" in refusal
    assert "no git on PATH" in project.kb("history", env={"PATH": tmp_path}, status=2).stderr


def test_history_follows_a_kernel_through_versions_and_renames(project, past):
    for setting in ("diff.context=9", "diff.interHunkContext=9", "color.diff=always", "log.showRoot=false"):
        git(project, "config", *setting.split("="))
    result = history(project, "blur")
    kernel, = result["kernels"]
    assert [(past.index(e["commit"]), e["event"], e["name"]) for e in kernel["events"]] == [
        (1, "added", "blur(float*)"), (2, "changed", "blur(float*)"), (4, "changed", "blur(float*)"),
        (5, "renamed", "smooth(float*)")]
    assert kernel["events"][1]["changes"] == [{"metric": "registers", "before": 32, "after": 48}]
    assert kernel["events"][2]["hazards"] == [{"cause": "fp64", "worse": True, "before": 0, "after": 85}]
    assert result["notes"] == [f"the lock file of {past[3][:10]} is left out: it has merge conflict markers"]
    assert [k["name"] for k in history(project)["drifted"]] == ["smooth(float*)", "scan(float*)"]
    assert "no committed row" in project.kb("history", "nothing", status=2).stderr


def test_history_sees_a_move_that_changes_no_row(project):
    import_commits(project, [("Adopt", {LOCK: lock(a=row("blur", 32))}), ("Move", {LOCK: lock(b=row("blur", 32))})])
    assert "blur [sm_80] in b.cu (CUDA 13.0): was blur in a.cu" in project.kb("history").stdout


def test_history_as_a_table_and_as_csv(project, past):
    table = project.kb("history").stdout
    assert "Drifted most\n  smooth [sm_80] in a.cu (CUDA 13.0): registers 32 -> 48, gained double" in table
    assert re.search(rf"2025-01-05 {past[4][:10]} =Use doubles \(Ada\)\n  blur .*: gained double", table)
    assert re.search(r"gone .*: removed", table)
    rows = list(csv.DictReader(project.kb("history", "scan", "--format", "csv").stdout.splitlines()))
    assert [(r["subject"], r["before"], r["after"]) for r in rows if r["metric"] == "registers"] == [
        ("'=Use doubles", "16", "17"), ("Adopt", "", "16")]


def test_the_history_page_has_a_chart_and_keeps_subjects_as_text(project, past):
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(project.kb("history", "smooth", "--format", "html").stdout)
    assert [attributes for tag, attributes in tags if tag == "script"] == [{}], "only the theme's"
    assert all(attributes.get("href", "#").startswith(("#", "data:")) and "src" not in attributes
               for _, attributes in tags)
    assert f"registers 48 at {past[2][:10]} Grow <script>" in texts
    heights = [float(attributes["cy"]) for tag, attributes in tags if tag == "circle"]
    assert len(heights) == 4 and heights[0] > heights[1] == heights[3]


def merge(project, base, ours, theirs, status=0):
    import_commits(project, [("Adopt", {LOCK: base, ".gitattributes": f"{LOCK} merge=kernel-budget\n"})])
    git(project, "config", "merge.kernel-budget.driver", f"'{KB}' merge %O %A %B")
    git(project, "checkout", "-b", "topic")
    commit(project, "Theirs", {LOCK: theirs})
    git(project, "checkout", "main")
    commit(project, "Ours", {LOCK: ours})
    return git(project, "merge", "--no-edit", "topic", status=status)


def test_neighbouring_sources_and_rows_merge_by_themselves(project):
    rich = row("two", 24, f"{SLOW} novelty=7")
    merge(project, lock(1, a=row("one", 16) + row("three", 8) + row("two", 16)),
          lock(1, a=row("one", 20) + row("two", 16), b=row("both", 8), c=row("mine", 8)),
          lock(2, a=row("one", 16) + row("three", 8) + rich, b=row("both", 8), d=row("yours", 8)))
    assert project.read(LOCK) == lock(
        3, a=row("one", 20, MIGRATED) + row("two", 24, f"{SLOW} advisories=? novelty=7"), b=row("both", 8, MIGRATED),
        c=row("mine", 8, MIGRATED), d=row("yours", 8, MIGRATED))
    two, = history(project, "two")["kernels"]
    assert two["events"][-1]["commit"] == git(project, "rev-parse", "HEAD").stdout.strip()


def test_a_row_that_both_sides_changed_is_a_conflict_that_accept_mends(project):
    project.budget("[baseline]\n")
    project.write("a.cu", light("one"))
    project.nvcc("-cubin", "a.cu")
    project.kb("baseline", "accept", ".")
    real = project.read(LOCK)

    def side(registers, other):
        return re.sub(r"registers=\d+", f"registers={registers}", real).replace("\nend", f"\n[b.cu]\n{other}\nend")

    result = merge(project, side(30, row("two", 8)), side(40, row("two", 8)), side(50, row("two", 9)), status=1)
    assert "both sides changed 1 row: one [sm_80]" in result.stderr
    assert re.search(r"<<<<<<< ours\n.*registers=40.*\n=======\n.*registers=50.*\n>>>>>>> theirs\n", project.read(LOCK))
    assert "conflict resolved" in project.kb("baseline", "accept", ".").stdout
    assert project.read(LOCK) == real.replace("\nend", f"\n[b.cu]\n{row('two', 9)}\nend")


def test_a_row_that_one_side_removed_and_the_other_changed_is_a_conflict(project):
    merge(project, lock(a=row("one", 16)), lock(), lock(a=row("one", 24)), status=1)
    assert f"[a.cu]\n<<<<<<< ours\n=======\n{row('one', 24, MIGRATED)}>>>>>>> theirs\n" in project.read(LOCK)


def test_a_lock_of_a_later_version_is_merged_as_text(project):
    result = merge(project, lock(a=row("one", 16)), lock(a=row("one", 20)), lock(9, a=row("one", 24)), status=1)
    assert "merging line by line" in result.stderr
    assert "registers=20" in project.read(LOCK) and "registers=24" in project.read(LOCK)


def test_accept_takes_only_the_named_sources(project):
    project.budget("[baseline]\n")
    project.write("src/a.cu", light("one"))
    project.write("b.cu", light("two"))
    project.nvcc("-cubin", "src/a.cu", "b.cu")
    project.kb("baseline", "accept", ".")
    real = project.read(LOCK)
    project.write(LOCK, re.sub(r"registers=\d+", "registers=1", real))
    assert "0 rows added, 1 changed, 0 removed" in project.kb("baseline", "accept", "--source", "src/*.cu", ".").stdout
    assert project.read(LOCK) == re.sub(r"registers=\d+", "registers=1", real, count=1)
    assert "matches no source" in project.kb("baseline", "accept", "--source", "lib", ".", status=2).stderr
    assert "only for" in project.kb("baseline", "prune", "--source", "src", ".", status=2).stderr
