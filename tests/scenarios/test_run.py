"""`kernel-budget run`. The commands here stand in for Python: they copy what real caches had."""
import json
import os
import pty
import signal
import subprocess
import sys
import tarfile

import pytest
from harness import KB, ROOT

COMPILE = 'cp -r run/triton/{0}* "$TRITON_CACHE_DIR"'
FITS, SPILLS = "BAYP", "PUVR"  # The starts of two entries' names.


@pytest.fixture(autouse=True)
def samples(project):
    with tarfile.open(ROOT / "tests/data/triton/h200.tar.xz") as archive:
        archive.extractall(project.path)
    project.budget("[defaults]\nmax_spill_bytes = 0\n")


def run(project, script, *options, **more):
    return project.kb("run", *options, "--", "sh", "-c", script, **more)


def test_each_run_checks_only_what_it_compiled(project):
    assert "spills" in run(project, COMPILE.format(SPILLS), status=1).out
    assert run(project, COMPILE.format(FITS)).stdout.startswith("No kernel is over budget.\n1 kernel")


def test_all_three_caches_are_read_and_stay_for_other_commands(project):
    script = ('cp -r run/triton/* "$TRITON_CACHE_DIR"; cp -r run/inductor/* "$TORCHINDUCTOR_CACHE_DIR"; '
              'cp run/cupy/* "$CUPY_CACHE_DIR"; echo chatter')
    result = run(project, script, "--format", "json", status=1)
    report = json.loads(result.stdout)
    assert "chatter" in result.stderr and report["summary"]["lost_autotuning"] == 9
    assert {"halve", "double", "triton_poi_fused_add_sin_0"} <= {k["symbol"] for k in report["kernels"]}
    assert "registers" in project.kb("explain", "halve", ".kernel-budget-cache").stdout
    project.run("git", "init", "-q")
    assert ".kernel-budget-cache" not in project.run("git", "status", "--short").stdout


def test_a_folder_that_the_command_made_for_itself_is_emptied_too(project):
    assert "spills" in run(project, f'mkdir "$TRITON_CACHE_DIR"_7; {COMPILE.format(SPILLS)}_7', status=1).out
    assert "compiled no kernel" in run(project, "true", status=2).stderr


def test_cupys_copy_of_cufft_is_not_the_users_code(project):
    """A kernel that spills stands in for cuFFT."""
    script = "; ".join([f'cp run/triton/{SPILLS}*/*.cubin "$CUPY_CACHE_DIR/{name}"' for name in (
        "cupy_callback_0123abcd.cpython-312-x86_64-linux-gnu.so", "libcufft_static_11000_sm9.a")])
    assert "2 paths left out" in run(project, f'{script}; cp run/cupy/* "$CUPY_CACHE_DIR"').stdout


def test_the_first_run_says_how_to_adopt(project):
    (project / "kernel-budget.toml").unlink()
    assert "`kernel-budget init .kernel-budget-cache`" in run(project, COMPILE.format(SPILLS), status=2).stderr
    project.kb("init", ".kernel-budget-cache")
    assert "excused" in run(project, COMPILE.format(SPILLS)).stdout


def test_cupy_alone_is_enough(project):
    assert run(project, 'cp run/cupy/* "$CUPY_CACHE_DIR"').stdout.startswith("No kernel is over budget.\n1 kernel")


def test_finding_no_kernel_is_no_pass(project):
    run(project, COMPILE.format(FITS))
    assert "compiled no kernel" in run(project, "true", "--partial", status=2).stderr


def test_the_commands_failure_passes_through(project):
    assert "nothing was checked" in run(project, COMPILE.format(FITS) + "; exit 5", status=5).stderr
    run(project, "kill -SEGV $$", status=-signal.SIGSEGV)
    assert "cannot run it" in project.kb("run", "--", "no-such-program", status=2).stderr


def test_the_command_gets_its_arguments_its_input_and_caches_that_hide_nothing(project):
    script = 'cat; echo "$@" ${TRITON_DISABLE_LINE_INFO-unset} $TRITON_CACHE_AUTOTUNING "$TRITON_CACHE_DIR"; exit 3'
    result = project.kb("run", "--cache", "a b", "sh", "-c", script, "sh", "--help", "--", "-o", input="typed ",
                        env={"TRITON_DISABLE_LINE_INFO": 1, "TRITON_CACHE_DIR": "/elsewhere"}, status=3)
    assert result.stdout == f"typed --help -- -o unset 1 {project / 'a b/triton'}\n"


@pytest.mark.parametrize("options, budget", [(["--format", "jsno"], ""), (["--budget", "gone"], ""), ([], "max = 1")])
def test_a_mistake_is_refused_before_the_command_runs(project, options, budget):
    project.budget(budget)
    run(project, "touch ran", *options, status=2)
    assert not (project / "ran").exists()


def test_a_folder_that_is_not_ours_or_is_in_use_is_left_alone(project):
    assert "did not make" in run(project, "true", "--cache", "run", status=2).stderr
    assert list((project / "run/triton").iterdir())
    (project / "empty").mkdir()
    assert "working directory" in run(project, "true", "--cache", ".", cwd="empty", status=2).stderr
    assert "is using this folder" in run(project, f"{COMPILE.format(FITS)}; ! {KB} run true").stderr


# It counts the signals that it gets while it cleans up, and then claims success.
PATIENT = """import signal, sys, time
got = []
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, lambda number, frame: got.append(number))
print("ready", sys.stdout.isatty(), flush=True)
while not got:
    time.sleep(0.01)
time.sleep(0.3)
open("got", "w").write(str(got))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_reaches_the_command_which_may_clean_up(project, number):
    with subprocess.Popen([KB, "run", sys.executable, "-c", PATIENT], cwd=project.path, stdout=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(60) == -number
    assert project.read("got") == str([int(number)])


def test_ctrl_c_reaches_the_command_once(project):
    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.login_tty(theirs)

    ours, theirs = pty.openpty()
    with open(ours, "r+b", buffering=0) as terminal, subprocess.Popen(
            [KB, "run", sys.executable, "-c", PATIENT], cwd=project.path, preexec_fn=take_terminal) as process:
        os.close(theirs)
        assert terminal.readline().strip() == b"ready True"
        terminal.write(b"\x03")
        assert process.wait(60) == -signal.SIGINT
    assert project.read("got") == "[2]"
