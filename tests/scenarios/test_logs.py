"""`check` and `report` on saved logs and reports, which need no compiler."""
import csv
import io
import json

import pytest
from harness import LOGS, ROOT

pytestmark = pytest.mark.sanitized

ANSWERED = sorted(path.stem for path in LOGS.glob("*.json"))


def assert_answer(kernels, name):
    expected = json.loads((LOGS / f"{name}.json").read_text())["kernels"]
    assert len(kernels) == len(expected)
    for wanted in expected:
        assert any(wanted.items() <= kernel.items() for kernel in kernels), wanted


@pytest.mark.parametrize("name", ANSWERED)
def test_each_log_gives_its_answer_and_survives_a_round_trip(project, name):
    first = project.kb("report", "--format", "json", LOGS / f"{name}.log").stdout
    assert_answer(json.loads(first)["kernels"], name)
    assert project.kb("report", "--format", "json", "-", input=first).stdout == first


@pytest.mark.parametrize("change", [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "Build log\n=========\n\n" + text.replace("\n", "\n\n").rstrip(),
    lambda text: "".join(f"2026-01-02T03:04:05.6789Z #12 3.45 {line}" for line in text.splitlines(True)),
    lambda text: "".join(f"\x1b[0m[info] gpu-job | \x1b[1;32m{line}\x1b[0m\n" for line in text.splitlines()),
    lambda text: text.replace("    ", "\u00a0\u00a0 \u00a0").replace("\n", " \n"),
    lambda text: "".join(f'12:00:{i:02}> "{line}" |\n' for i, line in enumerate(text.splitlines())),
], ids=["bom-crlf", "cr", "title", "timestamps", "colour", "no-break-space", "quoted"])
@pytest.mark.parametrize("name", ["rdc_link_overrides_compile", "callee_spills_entry_clean"])
def test_a_log_reads_the_same_however_it_was_saved(project, name, change):
    (project / "saved.log").write_bytes(change((LOGS / f"{name}.log").read_text()).encode())
    assert project.report("saved.log") == project.report(LOGS / f"{name}.log")


@pytest.mark.parametrize("field, shared", [("8192 bytes smem.", 8192), ("8192 bytes sm", None), ("81", None),
                                           ("8192 bytes shared memory", None), ("2 textures", 0)])
def test_shared_memory_that_is_cut_off_or_renamed_is_unknown(project, field, shared):
    log = f"ptxas info : Compiling entry function 'k' for 'sm_80'\nptxas info : Used 32 registers, {field}"
    assert project.kernels("-", input=log)["k"]["shared_memory"] == shared


@pytest.mark.parametrize("more", ["ptxas info : Compiling kernel 'k'\nptxas info : Registers: 200\n",
                                  (LOGS / "logger_warning_only.log").read_text()], ids=["future", "warning"])
def test_signs_of_a_kernel_with_no_figures_are_unmeasured(project, more):
    project.budget('unmeasured = "error"\n')
    log = LOGS / "ci_timestamp.log"
    assert project.kb("check", "-", input=log.read_text() + more, status=1).stdout.endswith(" 1 unmeasured\n")
    assert "no figures at all" in project.kb("check", log, "pressure.cuh", status=1).stdout


def test_utf16_is_named_as_the_cause(project):
    (project / "saved.log").write_text((LOGS / "ci_timestamp.log").read_text(), encoding="utf-16")
    assert "UTF-16" in project.kb("report", "saved.log", status=2).stderr


def test_mixed_output_is_refused_with_its_line(project):
    for command in ("check", "report"):
        assert "interleaved_ambiguous.log:6:" in project.kb(command, LOGS / "interleaved_ambiguous.log", status=2).out


def test_msbuild_s_job_numbers_untangle_mixed_output(project):
    lines = (LOGS / "interleaved_ambiguous.log").read_text().splitlines(True)
    project.write("build.log", "".join(f"{2 if 4 <= i < 10 else 1}>  {line}" for i, line in enumerate(lines)))
    assert {name: k["registers"] for name, k in project.kernels("build.log").items()} == {
        "tide_sweep": 128, "reef_reduce": 37}


def test_a_log_with_no_kernels_cannot_pass(project):
    project.budget("")
    assert "no kernels to check" in project.kb("check", LOGS / "logger_warning_only.log", status=2).stdout


def test_check_needs_a_budget(project):
    assert "kernel-budget init" in project.kb("check", LOGS / "ci_timestamp.log", status=2).stderr


def test_callee_spills_fail_a_zero_spill_budget(project):
    project.budget("[defaults]\nmax_spill_bytes = 0\n")
    result = project.kb("check", "-", input=(LOGS / "callee_spills_entry_clean.log").read_text(), status=1)
    assert "tide_sweep [sm_90] spills 1040 bytes" in result.stdout
    assert result.stdout.endswith("\n2 kernels, 1 architecture, 1 violation\n")
    # Here nothing ties the function to the kernel.
    result = project.kb("check", LOGS / "rdc_link_overrides_compile.log", status=1)
    assert "the device function eddy_term spills 248 bytes" in result.stdout


@pytest.mark.parametrize("level, status, shown", [("allow", 0, False), ("warn", 0, True), ("error", 1, True)])
def test_an_unknown_figure_is_unmeasured_not_zero(project, level, status, shown):
    project.budget(f'unmeasured = "{level}"\n[defaults]\nmax_spill_bytes = 0\n')
    result = project.kb("check", LOGS / "negative_spills.log", status=status)
    assert ("is unmeasured in spill bytes" in result.stdout) == shown and " 1 unmeasured" in result.stdout


def test_a_pattern_that_matches_nothing_fails_unless_it_may(project):
    log = LOGS / "ci_timestamp.log"
    project.budget('[[kernel]]\nname = ["silt_pack", "reef_reduse"]\nmax_registers = 99\n')
    result = project.kb("check", log, status=1)
    assert "kernel-budget.toml:1: error: the pattern 'reef_reduse' matches no kernel" in result.stdout
    assert "the nearest name is 'reef_reduce'" in result.stdout
    project.kb("check", "--partial", log)
    project.budget('[[kernel]]\nname = "only_on_hopper"\narch = ">=sm_90"\nmax_registers = 99\n')
    project.kb("check", log)


def test_findings_in_json_and_figures_in_csv(project):
    project.budget("[defaults]\nmax_registers = 64\n")
    document = json.loads(project.kb("check", "--format", "json", LOGS / "ci_timestamp.log", status=1).stdout)
    [finding] = document["findings"]
    assert {"kind": "budget", "arch": "sm_70", "metric": "registers", "value": 72, "limit": 64, "severity": "error",
            "id": document["kernels"][0]["id"]}.items() <= finding.items()
    text = project.kb("report", "--format", "csv", "--sort", "shared_memory", LOGS / "cuda2_no_arch.log").stdout
    assert [(row["name"], row["shared_memory"], row["stack"], row["spill_bytes"]) for row in
            csv.DictReader(io.StringIO(text))] == [("tide_sweep(float*, float const*, int)", "48", "24", ""),
                                                   ("silt_pack(unsigned int*, unsigned int)", "28", "0", "")]


@pytest.mark.parametrize("width", [40, 60, 80, 160])
def test_the_table_fits_and_shows_headroom(project, width):
    project.budget("[defaults]\nmax_registers = 200\nblock_size = 128\n")
    table = project.kb("report", LOGS / "cuda13_multi_arch.log", env={"COLUMNS": width}).stdout
    assert max(map(len, table.splitlines())) <= width
    assert "128/200" in table and ("72 regs" in table or width == 40)


def test_report_narrows_and_gives_occupancy(project):
    log = LOGS / "cuda13_multi_arch.log"
    [kernel] = project.report("--arch", "sm_90", "--kernel", "bundle", "--block-size", "256", log)["kernels"]
    # 128 registers at 256 threads: 2 blocks on an H200, and 3 from 80 registers down.
    assert {"blocks_per_sm": 2, "percent": 25, "limiter": "registers",
            "registers_to_gain": {"at": 80, "blocks_per_sm": 3}}.items() <= kernel["occupancy"].items()
    [kernel] = project.report("--arch", "sm_90", "--kernel", "bundle", log)["kernels"]
    assert (kernel["occupancy"], kernel["max_block_size"]) == (None, 512)


@pytest.mark.parametrize("keys, message", [
    ("block_size = 640", "cannot launch with 640 threads: its 128 registers allow at most 512 threads"),
    ('dynamic_shared_memory = "220 KiB"', "cannot launch: it needs 233472 bytes of shared memory"),
    ("block_size = 256\nmin_blocks_per_sm = 3", "48 fewer registers gain a block"),
    ("block_size = 256\nmin_occupancy = 30", "reaches 25% occupancy; the budget is at least 30%"),
    ("block_size = 256\nmax_registers = 80", "at 256 threads that is 2 blocks per SM instead of 3"),
])
def test_launch_and_occupancy_limits_say_why(project, keys, message):
    project.budget(f'[[kernel]]\nname = "bundle"\narch = "sm_90"\n{keys}\n')
    assert message in project.kb("check", LOGS / "cuda13_multi_arch.log", status=1).stdout


def holds(read, stored):
    """Later releases may add keys."""
    if isinstance(stored, dict):
        return all(holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


def test_every_stored_format_version_still_opens(project):
    samples = ROOT / "tests" / "data" / "formats"
    for name in ("report-1.json", "record-1.kernels.json", "report-1-with-code.json"):
        stored = json.loads((samples / name).read_text())["kernels"]
        read = project.report(samples / name)["kernels"]
        assert len(read) == len(stored) > 0 and all(map(holds, read, stored))
    for lock, report, rows in [("baseline-1.lock", "report-1.json", 4),
                               ("baseline-2.lock", "report-1-with-code.json", 2)]:
        diff = json.loads(project.kb("diff", "--format", "json", samples / lock, samples / report).stdout)
        assert (diff["changes"], diff["unchanged"], diff["incomparable"], diff["code"]) == ([], rows, 0, "unknown")
    project.write("kernel-budget.lock", (samples / "baseline-3.lock").read_text())
    project.budget("")
    project.kb("baseline", "accept", LOGS / "ci_timestamp.log")
    sample_lines = set((samples / "baseline-3.lock").read_text().splitlines())
    assert sample_lines < set(project.read("kernel-budget.lock").split("\n"))


def test_help_version_and_bad_usage(project):
    assert project.kb("--version").stdout.startswith("kernel-budget 0.")
    assert "Examples:" in project.kb("--help").stdout and "Examples:" in project.kb("check", "--help").stdout
    explains_inputs = ["An INPUT is" in project.kb(name, "--help").stdout for name in ("check", "diff", "merge", "run")]
    assert explains_inputs == [True, True, False, False]
    for arguments, message in [([], "Usage:"), (["chek", "."], "did you mean 'check'"), (["check"], "usage:"),
                               (["check", "--partail", "."], "--partial"), (["report", "nowhere"], "nowhere"),
                               (["report", "--format", "xls", "."], "the formats are")]:
        assert message in project.kb(*arguments, status=2).stderr
