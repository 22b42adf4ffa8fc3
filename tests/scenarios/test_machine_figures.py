"""tests/gpu/machine/measure.py fits a GPU's figures. Here it gets samples that were recorded on an H100."""
import re
import sys

import pytest
from harness import ROOT

MEASURE = ROOT / "tests" / "gpu" / "machine" / "measure.py"
SAMPLES = (ROOT / "tests" / "data" / "machine" / "h100.txt").read_text()


def fit(project, samples, status=0):
    return project.run(sys.executable, MEASURE, "--samples", project.write("samples.txt", samples), status=status)


def figures_in(text):
    return {name: float(value) for name, value in re.findall(r"^(\S+) +([\d.]+)$", text, re.M)}


def with_timings(name, timings):
    return re.sub(rf"^({name} - \d+) .*", rf"\1 {timings}", SAMPLES, flags=re.M)


def test_the_fitted_figures_agree_with_the_hardware(project):
    figures = figures_in(fit(project, SAMPLES).stdout)
    # An H100's SM has this many lanes for each, and its shared memory serves one address of a bank in a cycle.
    for name, lanes in dict(fp32_fma=128, fp64_fma=64, integer_alu=64, shuffle=32, mufu=16, popc=16).items():
        assert figures[name] == pytest.approx(32 / lanes, rel=0.03), name
    for ways in (1, 2, 4, 8, 16, 32):
        assert figures[f"shared_load[{ways}]"] == pytest.approx(ways, rel=0.03)
    assert figures["clock_mhz"] == pytest.approx(1980, rel=0.01)
    bytes_per_second = figures["sms"] * 32 / figures["dram_read"] * figures["clock_mhz"] * 1e6
    assert 0.85 < bytes_per_second / 3.35e12 < 1
    assert figures["shared_latency"] < figures["l1_latency"] < figures["l2_latency"] < figures["dram_latency"]


def test_every_experiment_is_shown(project):
    shown = figures_in(fit(project, SAMPLES).stdout)
    experiments = re.findall(r"^(?!#|clock)(\S+) (\S+)", SAMPLES, re.M)
    assert len(experiments) > 100
    assert {name if size == "-" else f"{name}[{size}]" for name, size in experiments} <= shown.keys()


def test_the_time_of_the_launch_does_not_count(project):
    clock = "clock - 1000 600 1100 1600 2100\nclock_afterwards - 1000 600 1100 1600 2100\n"
    figures = figures_in(fit(project, clock + "mufu - 100 9100 9200 9300 9400\n").stdout)
    assert figures == {"clock_mhz": 2000, "mufu": 2}


def test_disturbed_timings_and_a_changed_clock_are_doubted(project):
    for timings in ("100 200 390 400", "400 300 200 100", "100 100 100 100"):
        result = fit(project, with_timings("popc", timings), status=1)
        assert re.findall(r"^(\S+) .*doubtful$", result.stdout, re.M) == ["popc"] and "popc" in result.stderr
    slower = with_timings("clock_afterwards", "4000000 8000000 12000000 16000000")
    assert "to 1000 MHz" in fit(project, slower, status=1).stderr


def test_what_is_not_a_whole_run_is_refused(project):
    for text in ("", "some other file\n", SAMPLES[:SAMPLES.index("clock_afterwards")]):
        result = fit(project, text, status=2)
        assert "a file that --save wrote" in result.stderr and not result.stdout
