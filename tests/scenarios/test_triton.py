"""The caches of Triton and torch.compile as inputs. Real Triton makes them; tests/data/triton has some from a GPU."""
import json
import os
import re
import shutil
import subprocess
import tarfile

import pytest
from harness import KB, ROOT, ptxas_figures, tool
from once import made_once

VERSIONS = ["3.3", "3.6"]
SCALE = "scale<warps=1, stages=3, #{}>(*fp32:16, *fp32:16)"


def triton_path(version):
    """A PATH with that Triton's python and ptxas first."""
    return {"PATH": f"{tool('python', f'triton-{version}').parent}:{os.environ['PATH']}"}


def caches_of(version, script="triton_caches.py"):
    def fill(folder):
        ptxas = {"TRITON_PTXAS_BLACKWELL_PATH": str(tool("ptxas", f"triton-{version}"))}
        subprocess.run(["python", "-B", ROOT / "tests/scenarios" / script], cwd=folder, check=True,
                       env=os.environ | triton_path(version) | ptxas)

    return made_once((script, version), fill)


@pytest.fixture(params=VERSIONS)
def caches(request):
    return caches_of(request.param)


@pytest.fixture
def from_gpu(project):
    with tarfile.open(ROOT / "tests/data/triton/h200.tar.xz") as archive:
        archive.extractall(project.path)


def names(project, *inputs):
    return [(k["name"], k["arch"]) for k in project.report(*inputs)["kernels"]]


def running(project, cache, symbol):
    """The warps and tiles of the kernels that did not lose the autotuning."""
    facts = [k["triton"] for k in project.report(cache)["kernels"] if k["symbol"].startswith(symbol)]
    return sorted((f["num_warps"], f["tiles"]) for f in facts if not f["lost_autotuning"])


def test_the_example_does_what_it_says(project):
    shutil.copytree(ROOT / "examples/triton", project.path, dirs_exist_ok=True)
    steps = re.findall(r"(?s)```sh\n(.*?)```", project.read("README.md"))
    adoption, spill, tile = [
        project.run("bash", "-ec", re.sub(r"(?m)^! (.*)", r"\1 && exit 9 || test $? = 1", step),
                    env=triton_path("3.6")).out for step in steps]
    assert "kernel-budget run --" in adoption
    lines = project.read("kernels.py").splitlines()
    spilling = re.search(r"kernels.py:(\d+): error: scale_rows.* spills", spill)
    assert lines.index("def scale_rows(src, dst, BLOCK: tl.constexpr):") < int(spilling[1]) <= 13
    assert "product" not in spill
    assert "cannot launch" in tile.splitlines()[1] and "baseline accept" not in tile
    line = lines.index("def product(a, b, c, n, TILE: tl.constexpr):") + 1
    assert re.findall(r"kernels.py:(\d+): error: product.* \[(\w+)\] cannot launch", tile) == [(str(line), "sm_86")]
    for quoted in re.search(r"(?s)```text\n(.*?)```", (ROOT / "docs/python.md").read_text())[1].splitlines():
        assert re.sub(r"\b\d+\b", "N", quoted) in re.sub(r"\b\d+\b", "N", tile)


@pytest.mark.parametrize("cache", ["mixed", "spills", "too_large"])
def test_the_figures_are_those_of_ptxas_and_triton(project, caches, cache):
    expected = []
    for built in json.loads((caches / "expected.json").read_text())[cache]:
        [(key, figures)] = ptxas_figures(built["log"]).items()
        expected.append((key, figures | {"shared_memory": figures["shared_memory"] + built["shared"]}))
    reported = [((k["symbol"], k["arch"]), {name: k[name] for name in figures})
                for k in project.report(caches / cache)["kernels"]]
    assert sorted(reported, key=repr) == sorted(expected, key=repr)


def test_each_specialisation_has_a_name_and_a_number_means_one_size_everywhere(project, caches):
    assert names(project, caches / "mixed") == [
        ("product<warps=8, stages=3>(*fp16:16, *fp16:16, *fp32:16, i32:16)", "sm_86"),
        (SCALE.format(1), "sm_86"), (SCALE.format(2), "sm_86"), (SCALE.format(2), "sm_90a"),
        ("scale<warps=2, stages=3, maxnreg=64>(*fp64:16, *fp64:16)", "sm_86")]
    kernels = project.report("--block-size", 1024, caches / "mixed")["kernels"]
    assert [k["triton"]["tiles"] for k in kernels] == [[32, 64], [128], [1024], [1024], [128]]
    assert [k["occupancy"]["block_size"] for k in kernels] == [256, 32, 32, 32, 64]


def test_a_harmless_edit_in_another_checkout_keeps_the_names_and_passes(project, caches):
    assert not set(os.listdir(caches / "group")) & set(os.listdir(caches / "edited"))
    assert names(project, caches / "edited") == names(project, caches / "group")
    project.kb("init", caches / "group")
    assert "violation" not in project.kb("check", caches / "edited").out


def test_another_block_size_disturbs_no_other(project, caches):
    project.kb("init", "--strict", caches / "group")
    summary = json.loads(project.kb("check", "-f", "json", caches / "inserted").stdout)["summary"]
    assert (summary["kernels"], summary["new"], summary["stale"], summary["warnings"]) == (4, 1, 0, 0)
    project.kb("baseline", "accept", caches / "inserted")
    assert "->" not in project.kb("baseline", "accept", caches / "group").out


def test_a_block_size_that_spills_fails_alone_and_can_be_accepted(project, caches):
    project.kb("init", caches / "group")
    findings = json.loads(project.kb("check", "-f", "json", caches / "spills", status=1).stdout)["findings"]
    assert {f["name"] for f in findings} == {SCALE.format(3)}
    assert all(f["file"].endswith("kernels.py") and 6 <= f["line"] <= 9 for f in findings)
    failure = project.kb("check", caches / "spills", status=1).out
    assert "tl.arange of 8192" in failure and "num_warps" in failure and "__launch_bounds__" not in failure
    assert "#3" in project.kb("diff", caches / "group", caches / "spills", status=None).out
    project.run("bash", "-ec", re.search(r"`(kernel-budget baseline accept .*)`", failure)[1])
    project.kb("check", caches / "spills")


def test_a_partial_run_is_held_only_to_the_rows_of_its_own_block_size(project):
    caches = caches_of("3.6")
    project.kb("init", "--strict", caches / "spills")
    project.kb("check", "--partial", caches / "other_size")
    project.kb("baseline", "accept", caches / "group")
    assert "warning" in project.kb("check", "--partial", caches / "other_size").out
    project.kb("check", caches / "other_size", status=1)


@pytest.mark.parametrize("cache, rows", [("one_size", 3), ("other_size", 4)])
def test_accepting_a_partial_run_keeps_the_other_block_sizes(project, cache, rows):
    caches = caches_of("3.6")
    project.kb("init", "--strict", caches / "group")
    before = set(re.findall(r"(?m)^sm_86 .* tiles=(?:128|512) .*", project.read("kernel-budget.lock")))
    for action in ("accept", "prune"):
        project.kb("baseline", action, "--partial", "--kernel", "scale", caches / cache)
    after = set(re.findall(r"(?m)^sm_86 .*", project.read("kernel-budget.lock")))
    assert len(before) == 2 and before < after and len(after) == rows
    assert " new" not in project.kb("check", "--partial", caches / cache).out


def test_other_launch_options_do_not_hide_a_new_hazard(project):
    caches = caches_of("3.6")
    project.kb("init", caches / "group")
    assert re.search(r"error: scale<warps=1, stages=2>.* double-precision",
                     project.kb("check", caches / "fp64_other_stages", status=1).out)


def test_a_rule_that_its_other_keys_leave_empty_does_not_blame_the_name(project):
    project.budget('[[kernel]]\nname = "scale"\nnum_warps = 16\nmax_registers = 99\n')
    assert "the rule's other keys leave it out" in project.kb("check", caches_of("3.6") / "group", status=1).out


def test_a_hazard_fails_at_its_python_line(project, caches):
    project.kb("init", caches / "group")
    findings = json.loads(project.kb("check", "-f", "json", caches / "fp64", status=1).stdout)["findings"]
    found = [f for f in findings if f["metric"] == "fp64"]
    assert found and all(f["file"].endswith("kernels.py") and f["line"] == 9 for f in found)


def test_a_rule_can_require_the_wide_loads_that_alignment_gives(project, caches):
    project.budget('[[kernel]]\nname = "scale"\nrequire = ["wide_access"]\n')
    project.kb("check", caches / "group")
    assert re.search(r"kernels.py:\d+: error: scale", project.kb("check", caches / "unaligned", status=1).out)


def test_explain_shows_the_python_source_and_tritons_cures(project, caches):
    page = project.kb("explain", "scale<warps=1, stages=3, #3>", caches / "spills").stdout
    assert "row = tl.load(src + at)" in page and "num_warps" in page and "static and dynamic" in page
    assert not re.search("nvcc|__launch_bounds__|maxrregcount|kernel-budget tune", page)


def test_a_tile_that_cannot_launch_fails_in_every_form_of_the_input(project, caches):
    project.budget("")
    cache = caches / "too_large"
    project.write("report.json", json.dumps(project.report(cache)))
    shutil.make_archive(project / "cache", "zip", cache)
    shutil.copytree(cache, project / "artifacts/torchinductor_me/triton/0")
    for inputs in ([cache], ["report.json"], ["cache.zip"], ["artifacts"], cache.glob("*"), cache.glob("*/*.cubin")):
        [finding] = json.loads(project.kb("check", "-f", "json", *inputs, status=1).stdout)["findings"]
        assert (finding["kind"], finding["arch"], finding["line"]) == ("launch", "sm_86", 13)


def test_no_baseline_excuses_a_kernel_that_cannot_launch(project, caches):
    assert "cannot launch" in project.kb("init", caches / "too_large", status=None).out
    assert "cannot launch" in project.kb("check", caches / "too_large", status=1).out


def test_rows_are_kept_apart_by_tritons_version(project):
    old, new = (caches_of(version) / "group" for version in VERSIONS)
    project.kb("init", old)
    assert "no rows for" in (refusal := project.kb("check", new, status=2).out) and "Triton 3.6" in refusal
    project.kb("baseline", "accept", new)
    toolkits = re.findall(r"(?m)^sm_86 (\S+)", project.read("kernel-budget.lock"))
    assert sorted(toolkits) == ["12.9+triton3.3"] * 3 + ["12.9+triton3.6"] * 3
    project.kb("check", old)


@pytest.mark.parametrize("selector, count", [
    ("num_warps = 8", 1), ('num_warps = ">=2"', 2), ("num_warps = [1, 2]", 4), ('num_stages = "<4"', 5),
    ("num_ctas = 2", 0), ('triton = ">=3.4"', 5), ('triton = "3.3"', 0), ('toolkit = "12.9"', 5),
    ('name = "scale<warps=1, stages=3>"', 3), ('name = "scale<*, #2>"', 2)])
def test_a_rule_picks_by_what_triton_recorded(project, selector, count):
    project.budget(f"[[kernel]]\n{selector}\nmax_registers = 1\n")
    result = project.kb("check", "-f", "json", "--partial", caches_of("3.6") / "mixed", status=1 if count else 0)
    assert len(json.loads(result.stdout)["findings"]) == count


def test_an_installed_package_has_one_source_on_every_machine(project, caches):
    assert project.report(caches / "installed")["kernels"][0]["source"] == "<site-packages>/norms/kernels.py"
    project.budget('[[kernel]]\nsource = "<site-packages>"\nignore = true\nreason = "not ours"\n')
    assert "1 ignored" in project.kb("check", caches / "installed").out


def test_a_kernel_in_two_caches_or_reports_is_one_kernel(project):
    caches = caches_of("3.6")
    for device in "01":
        shutil.copytree(caches / "group", project / "both" / device)
    for name in ("group", "inserted"):
        project.write(f"{name}.json", json.dumps(project.report(caches / name)))
    assert len(names(project, "both")) == 3
    for inputs in ([caches / "group", caches / "inserted"], ["group.json", "inserted.json"]):
        assert [(k["name"], k["triton"]["tiles"]) for k in project.report(*inputs)["kernels"]] == [
            (SCALE.format(number), [64 << number]) for number in (1, 2, 3, 4)]


@pytest.mark.parametrize("file, text, message", [
    ("scale.json", '{"num_warps": 4, "sha', "scale.json:1: damaged JSON"),
    ("scale.json", '{"num_warps": 4}', '"shared" is missing; remove this entry'),
    ("scale.json", '{"num_warps": -4, "shared": 0}', '"num_warps" should hold a whole number'),
    ("scale.json", " " * (2 << 20), "larger than the limit of 1 MiB"),
    ("scale.cubin", "", "scale.cubin: "),
    ("scale.autotune.json", '{"configs_timings": [[{}]]}', "should hold pairs; remove this record"),
    ("scale.json", None, "its shared memory is unknown"),
    ("scale.cubin", None, "has no cubin")], ids=range(8))
def test_a_damaged_entry_never_passes(project, file, text, message):
    project.budget('unmeasured = "error"\n')
    entry = next(shutil.copytree(caches_of("3.6") / "group", project / "cache").iterdir())
    (entry / file).unlink() if text is None else (entry / file).write_text(text)
    assert message in project.kb("check", "cache", status="fail").out


def test_a_cache_is_read_through_a_link_and_inside_a_build(project):
    cache = caches_of("3.6") / "too_large"
    project.budget("")
    (project / "d").mkdir()
    (project / "d/cache").symlink_to(cache)
    for marker in ("notes.txt", "Makefile"):
        project.write(f"d/{marker}", "")
        assert names(project, "d") == names(project, cache)
        assert "cannot launch" in project.kb("check", "d", status=1).out


def test_an_entry_that_cannot_be_opened_is_unmeasured(project):
    entry = next(shutil.copytree(caches_of("3.6") / "group", project / "cache").iterdir())
    entry.chmod(0)
    unprivileged = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    report = json.loads(project.run(*unprivileged, KB, "report", "-f", "json", "cache").stdout)
    entry.chmod(0o755)
    [gap] = report["unmeasured"]
    assert len(report["kernels"]) == 2 and entry.name in gap["source"] and "cannot be opened" in gap["reason"]


def test_a_cache_with_no_intermediate_code_still_meets_its_baseline(project):
    caches = caches_of("3.6")
    project.kb("init", caches / "group")
    for name, status in [("group", 0), ("fp64", 1)]:
        shutil.copytree(caches / name, project / name, ignore=shutil.ignore_patterns("*ir", "*.ptx", "*.source"))
        project.kb("check", name, status=status)


def test_the_figures_and_the_refusal_to_launch_are_the_gpus(project, from_gpu):
    seen = json.loads(project.read("seen.json"))["kernels"]
    kernels = project.report("run")["kernels"]
    [refused] = [k for k in seen if "failure" in k]
    for driver in seen:
        alike = [(k["registers"], k["stack_frame"]) for k in kernels
                 if (k["symbol"], k["shared_memory"]) == (driver["symbol"], driver.get("shared", 0))]
        assert driver is refused or (driver["registers"], driver["local_bytes"]) in alike
    project.budget("")
    [finding] = json.loads(project.kb("check", "-f", "json", "run", status=1).stdout)["findings"]
    needed, limit = re.findall(r"\d{6}", refused["failure"])
    assert re.findall(r"\d{6}", finding["message"]) == [needed, needed, limit]  # All of it is dynamic.


def test_only_the_autotuners_winner_is_judged(project, from_gpu):
    winner = json.loads(project.read("seen.json"))["winner"]
    assert running(project, "run", "double") == [(winner["num_warps"], [winner["BLOCK"]])]
    project.budget('[[kernel]]\nname = "product"\nignore = true\nreason = "r"\n'
                   '[[kernel]]\nname = "double"\nnum_warps = 1\nmax_registers = 1\n')
    assert "9 lost the autotuning" in project.kb("check", "run").out
    next(project.path.glob("run/triton/*/double.autotune.json")).unlink()
    assert "the budget is 1" in project.kb("check", "run", status=1).out


@pytest.mark.parametrize("blocks, times, expected", [
    ([32, 32, 1024], [1, 2, float("inf")], [(1, [32])]),
    ([32, 32, 1024], [2, 1, 1], [(4, [32]), (4, [1024])]),
    ([64, 64, 2048], [3, 2, 1], [(4, [32]), (4, [1024])]),  # As with tl.arange(0, BLOCK // 2).
    ([32, 32, 1024], [float("inf")] * 3, [(1, [32]), (4, [32]), (4, [1024])])])
def test_whatever_may_be_the_winner_is_judged(project, from_gpu, blocks, times, expected):
    path = next(project.path.glob("run/triton/*/double.autotune.json"))
    configs = [config | {"kwargs": {"BLOCK": block}}
               for (config, _), block in zip(json.loads(path.read_text())["configs_timings"], blocks)]
    path.write_text(json.dumps({"configs_timings": list(zip(configs, times))}))
    assert running(project, "run", "double") == expected


@pytest.mark.threaded
def test_a_baseline_holds_when_another_candidate_wins(project, from_gpu):
    for entry in project.path.glob("run/triton/*/product.cubin"):
        shutil.rmtree(entry.parent)
    project.kb("init", "run")
    path = next(project.path.glob("run/triton/*/double.autotune.json"))
    path.write_text(path.read_text().replace("[0.0372", "[9.0372"))
    assert running(project, "run", "double") == [(4, [32])]
    summary = json.loads(project.kb("check", "-f", "json", "run").stdout)["summary"]
    assert (summary["new"], summary["stale"], summary["warnings"]) == (0, 0, 0)


def tuned(name):
    return caches_of("3.6", "triton_tuning.py") / name


def edit_entries(folder, pattern, old, new):
    for path in folder.glob(pattern):
        path.write_text(re.sub(old, new, path.read_text()))


def test_a_winner_that_was_given_more_warps_than_it_asked_for_is_judged(project):
    [winner] = [ir.parent for ir in tuned("specialised").glob("*/*.ttgir") if "warp_specialize(" in ir.read_text()]
    [expected] = project.report(winner)["kernels"]
    lost = {k["registers"]: k["triton"]["lost_autotuning"] for k in project.report(tuned("specialised"))["kernels"]
            if k["triton"]["num_warps"] == 8}
    assert lost.pop(expected["registers"]) is False and list(lost.values()) == [True]
    shutil.copytree(tuned("specialised"), project / "bare", ignore=shutil.ignore_patterns("*.ttgir"))
    assert len(running(project, "bare", "product")) == 3  # Nothing tells the winner now.


def test_tensor_memory_limits_the_blocks_of_an_sm(project):
    entry = min(tuned("specialised").glob("*/product.json"), key=lambda path: json.loads(path.read_text())["num_warps"])
    assert json.loads(entry.read_text())["tmem_size"] == 128
    shutil.copytree(entry.parent, project / "cache")
    edit_entries(project / "cache", "product.json", r'"shared": \d+', '"shared": 0')
    project.budget("[defaults]\nmin_blocks_per_sm = 2\n")
    project.kb("check", "cache")
    edit_entries(project / "cache", "product.json", '"tmem_size": 128', '"tmem_size": 512')
    assert "the limit is tensor memory" in project.kb("check", "cache", status=1).out


def test_more_tensor_memory_fails_once_it_costs_resident_blocks(project):
    def set_columns(count):
        edit_entries(project / "cache", "product.json", r'"tmem_size": \d+', f'"tmem_size": {count}')

    entry = min(tuned("specialised").glob("*/product.json"), key=lambda path: json.loads(path.read_text())["num_warps"])
    shutil.copytree(entry.parent, project / "cache")
    edit_entries(project / "cache", "product.json", r'"shared": \d+', '"shared": 0')
    set_columns(32)
    project.budget("[baseline]\n")
    project.kb("baseline", "accept", "cache")
    set_columns(64)  # Its registers are the limit.
    project.kb("check", "cache")
    assert re.search("changed .*tensor memory 32 -> 64", project.kb("diff", "kernel-budget.lock", "cache").stdout)
    set_columns(256)
    project.kb("baseline", "accept", "cache")
    shutil.copy(project / "kernel-budget.lock", project / "old.lock")
    set_columns(512)
    assert "uses 512 columns of tensor memory; the baseline has 256" in project.kb("check", "cache", status=1).out
    project.kb("baseline", "tighten", "cache")
    project.kb("diff", "kernel-budget.lock", "cache", status=1)
    assert "tensor memory 256 -> 512" in project.kb("baseline", "accept", "cache").stdout
    project.kb("check", "cache")
    project.kb("diff", "old.lock", "kernel-budget.lock", status=1)
    set_columns(256)
    project.kb("baseline", "tighten", "cache")
    assert project.read("kernel-budget.lock") == project.read("old.lock")


def test_a_launch_beside_the_autotuner_is_not_taken_for_a_loser(project):
    assert running(project, tuned("tuned"), "fill") == [(4, [128])]
    assert running(project, tuned("also_plain"), "fill") == [(4, [128]), (4, [256]), (4, [256])]


def test_with_newer_triton_a_loser_is_judged_if_pruning_may_run_it_unrecorded(project, from_gpu):
    shutil.copytree(tuned("tuned"), project / "no_pruning")
    for cache in ("no_pruning", "run/triton"):
        edit_entries(project / cache, "*/*.json", r'"triton_version": "3\.6', '"triton_version": "3.10')
    assert running(project, "no_pruning", "fill") == [(4, [128])]
    assert len(running(project, "run", "double")) == 3  # Its source is not here to say.


def test_torch_compile_falls_back_to_one_stage_and_writes_no_record(project, from_gpu):
    [fits] = project.path.glob("max-autotune/triton/0/*/triton_tem*.json")
    edit_entries(shutil.copytree(fits.parent, project / "cache/first"), "*.json", r'"shared": \d+', '"shared": 300000')
    project.budget("")
    assert "cannot launch" in project.kb("check", "cache", status=1).out
    again = shutil.copytree(fits.parent, project / "cache/again")
    again.joinpath(fits.name).write_text(json.dumps(json.loads(fits.read_text()) | {"num_stages": 1, "hash": "again"}))
    assert "1 lost the autotuning" in project.kb("check", "cache").out


def test_trials_are_known_where_triton_only_numbers_the_arguments(project, from_gpu):
    edit_entries(project / "max-autotune", "**/*.ttir", r"%(in_ptr0|arg_A|arg_B)", "%arg0")
    edit_entries(project / "max-autotune", "**/*.ttir", r' loc\("\w+"\(#loc\)\)', "")
    assert running(project, "max-autotune", "triton_mm") == []
    assert running(project, "max-autotune", "triton_tem") == [(8, [32, 64])]


def test_torch_compiles_kernels_have_stable_names_and_recorded_winners(project, from_gpu):
    kernels = [k for k in project.report("run")["kernels"] if k["symbol"].startswith("triton_")]
    assert {k["source"] for k in kernels} == {"<torch.compile>"}
    assert {k["name"].split("<")[0] for k in kernels} == {
        "triton_poi_fused_add_relu_t", "triton_poi_fused_add_sin", "triton_red_fused__softmax_amax_mul_sub"}
    records = [json.loads(path.read_text()) for path in project.path.glob("run/inductor/*/*.best_config")]
    assert running(project, "run", "triton_") == sorted(
        (r["num_warps"], sorted(size for key, size in r.items() if "BLOCK" in key and size > 1)) for r in records)


def test_max_autotunes_trials_may_be_too_large_to_launch(project, from_gpu):
    assert max(k["shared_memory"] for k in project.report("max-autotune")["kernels"]) == 262144
    assert running(project, "max-autotune", "triton_mm") == []
    assert running(project, "max-autotune", "triton_tem") == [(8, [32, 64])]
    assert running(project, "max-autotune", "triton_per") == [(4, [4, 128])]  # Its record has XBLOCK 128, 4 warps.
    project.budget("")
    assert project.kb("check", "max-autotune").stdout.splitlines()[1].startswith("2 kernels")
