"""Signals, terminals and faults. A shell script stands in for the compiler where the real one cannot be made to."""
import json
import os
import pty
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import KB, LOGS, NVCC, heavy, light, wait_until

REPORT = f"cat '{LOGS / 'callee_spills_entry_clean.log'}' >&2"


def fake(project, body):
    """Its arguments are `-c k.cu -o OUTPUT`."""
    project.write("k.cu", "")
    path = project.write("fake/nvcc", f'#!/bin/bash\n[ "$1" = --version ] && exit\n{body}\n')
    path.chmod(0o755)
    return [KB, path, "-c", "k.cu", "-o", "k.o"]


def processes_in(folder):
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (entry / "cwd").resolve() == folder:
                found[int(entry.name)] = (entry / "comm").read_text().strip()
        except OSError:
            continue
    return found


def capped(**limits):
    return lambda: [resource.setrlimit(getattr(resource, f"RLIMIT_{k}"), (v, v)) for k, v in limits.items()]


def test_arguments_arrive_untouched_with_one_more(project):
    odd = ["", "a b", '"q"', "$(touch x)", "*", "'", "\\", "-DX=\n"]
    project.run(*fake(project, "printf '%s\\0' \"$@\" > seen"), *odd)
    assert project.read("seen").split("\0")[:-1] == ["-c", "k.cu", "-o", "k.o", *odd, "-Xptxas=-v"]


@pytest.mark.parametrize("ending, status", [("exit 15", 15), ("kill -TERM $$", -15), ("kill -SEGV $$", -11)])
def test_the_compiler_s_ending_is_ours_and_its_half_object_is_gone(project, ending, status):
    result = project.run(*fake(project, f"echo half > k.o; {REPORT}; printf 'last words' >&2; {ending}"),
                         status=status, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert result.stderr == "last words" and not list(project.path.glob("k.o*"))


@pytest.mark.parametrize("number, group", [(signal.SIGTERM, False), (signal.SIGINT, False), (signal.SIGINT, True),
                                           (signal.SIGKILL, False)])
def test_a_signal_leaves_no_real_compiler_running(project, number, group):
    project.write("k.cu", heavy("k", 3000))
    wrapper = subprocess.Popen([KB, NVCC, "-arch=sm_80", "-c", "k.cu"], cwd=project.path, start_new_session=True,
                               stderr=subprocess.PIPE, env={**os.environ, "TMPDIR": str(project.path)},
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: "cicc" in processes_in(project.path).values())
    (os.killpg if group else os.kill)(wrapper.pid, number)
    wrapper.communicate()
    assert wrapper.returncode == -number
    assert set(processes_in(project.path).values()) <= {"kernel-budget"} and not list(project.path.glob("k.o*"))


def test_ctrl_c_in_tune_leaves_no_files(project, tmp_path):
    project.write("k.cu", heavy())
    project.nvcc("-cubin", "k.cu")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    tune = subprocess.Popen([KB, "tune", "heavy", "."], cwd=project.path, start_new_session=True,
                            stderr=subprocess.PIPE, env={**os.environ, "TMPDIR": str(scratch)},
                            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: any(files for _, _, files in os.walk(scratch)))
    os.killpg(tune.pid, signal.SIGINT)
    tune.communicate()
    assert tune.returncode == -signal.SIGINT and not list(scratch.iterdir())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_tune_alone_ends_all_its_compilers(project, tmp_path, number):
    project.write("k.cu", heavy())
    project.nvcc("-cubin", "k.cu")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    stuck = project.write("stuck/nvcc", f'#!/bin/bash\n[[ $* == *-cubin* ]] && sleep 600\nexec "{NVCC}" "$@"\n')
    stuck.chmod(0o755)
    tune = subprocess.Popen([KB, "tune", "heavy", "."], cwd=project.path, stderr=subprocess.PIPE,
                            env={**os.environ, "TMPDIR": str(scratch), "KERNEL_BUDGET_NVCC": str(stuck)})
    wait_until(lambda: any("sleep" in processes_in(folder).values() for folder in scratch.glob("kernel-budget-*")))
    workbench, = scratch.glob("kernel-budget-*")
    tune.send_signal(number)
    tune.communicate()
    assert tune.returncode == -number and not list(scratch.iterdir())
    assert processes_in(Path(f"{workbench} (deleted)")) == {}


@pytest.mark.parametrize("group", [False, True])
def test_killed_after_the_object_is_written_leaves_no_unchecked_object(project, group):
    wrapper = subprocess.Popen(fake(project, "echo object > k.o; sleep 600"), cwd=project.path,
                               start_new_session=True, stderr=subprocess.PIPE)
    wait_until((project / "k.o").exists)
    (os.killpg if group else os.kill)(wrapper.pid, signal.SIGKILL)
    wrapper.communicate()
    assert not (project / "k.o").exists()


def test_killed_at_any_moment_a_violation_never_stands_and_files_stay_whole(project):
    def kill_at_every_stage(argv, status, holds):
        """Kills later and later, until three runs in a row have ended by themselves.

        On a busy machine a short run can end before the kill, so the delay grows only once one has been killed.
        """
        endings, delay = [], 0
        while endings[-3:] != [status] * 3 or -signal.SIGKILL not in endings:
            assert len(endings) < 2000
            process = subprocess.Popen(argv, cwd=project.path, start_new_session=True, stderr=subprocess.PIPE)
            time.sleep(delay)
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            endings.append(process.returncode)
            delay = delay * 1.05 + 0.0002 if -signal.SIGKILL in endings else 0
            assert endings[-1] in (status, -signal.SIGKILL) and holds()

    def no_object_and_a_whole_record():
        record = project / "k.o.kernels.json"
        return not (project / "k.o").exists() and (not record.exists() or json.loads(record.read_text())["kernels"])

    project.budget("[defaults]\nmax_registers = 1\n")
    kill_at_every_stage(fake(project, f"{REPORT}; echo object > k.o"), 1, no_object_and_a_whole_record)
    assert len(project.kernels("k.o.kernels.json")) == 2

    accept = [KB, "baseline", "accept", LOGS / "ci_timestamp.log"]
    project.kb("baseline", "accept", LOGS / "cuda13_multi_arch.log")
    old = project.read("kernel-budget.lock")
    project.run(*accept)
    new = project.read("kernel-budget.lock")

    def old_or_new():
        text = project.read("kernel-budget.lock")
        project.write("kernel-budget.lock", old)
        return text in (old, new)

    assert old != new and old_or_new()
    kill_at_every_stage(accept, 0, old_or_new)


def test_diagnostics_come_as_they_happen_and_a_daemon_does_not_hold_us(project):
    command = fake(project, "setsid sleep 60 >/dev/null </dev/null & echo $! > daemon; printf early >&2; read -r go")
    wrapper = subprocess.Popen(command, cwd=project.path, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    assert wrapper.stderr.read(5) == b"early"
    wrapper.communicate(b"go\n")
    assert wrapper.returncode == 0
    os.kill(int(project.read("daemon")), signal.SIGKILL)


def test_a_terminal_gets_the_compiler_s_own_colours(project):
    def on_terminal(*argv):
        ours, theirs = pty.openpty()
        subprocess.run(argv, cwd=project.path, stderr=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
        text = b""
        while select.select([ours], [], [], 0.2)[0]:
            text += os.read(ours, 65536)
        return text

    project.write("k.cu", "__global__ void k() { int unused; }\n")
    plain = on_terminal(NVCC, "-arch=sm_80", "-cubin", "k.cu")
    assert b"\x1b[" in plain and on_terminal(KB, NVCC, "-arch=sm_80", "-cubin", "k.cu") == plain


@pytest.mark.parametrize("flood", ["yes 'a warning' | head -c 100000000", "head -c 100000000 /dev/zero | tr '\\0' p"])
def test_100_mb_of_diagnostics_all_arrive_in_little_memory(project, flood):
    with open(project / "errors", "wb") as errors:
        subprocess.run(fake(project, f"({flood}; echo) >&2; {REPORT}; echo object > k.o"), cwd=project.path,
                       stderr=errors, check=True, preexec_fn=capped(AS=64 << 20))
    assert (project / "errors").stat().st_size == 100_000_001 and len(project.kernels("k.o.kernels.json")) == 2
    (project / "errors").unlink()


def test_a_full_disk_loses_neither_the_diagnostics_nor_the_baseline(project):
    project.budget("[defaults]\nmax_spill_bytes = 0\nseverity = 'warning'\n")
    result = project.run(*fake(project, f"{REPORT}; echo object > k.o"), status=2, preexec_fn=capped(FSIZE=512),
                         env={"KERNEL_BUDGET_LOG": ""})
    assert "warning: tide_sweep" in result.stderr and "k.o.kernels.json: cannot write" in result.stderr
    assert not list(project.path.glob("k.o*"))
    project.kb("baseline", "accept", LOGS / "ci_timestamp.log")
    before = project.read("kernel-budget.lock")
    project.kb("baseline", "accept", LOGS / "cuda13_multi_arch.log", status=2, preexec_fn=capped(FSIZE=512))
    assert project.read("kernel-budget.lock") == before and not list(project.path.glob(".*"))
    with open("/dev/full", "w") as full:
        assert subprocess.run([KB, "report", LOGS / "ci_timestamp.log"], stdout=full, stderr=full).returncode == 2


def test_a_read_only_folder_for_records_leaves_no_object(project):
    # Unlike a folder's permissions, this one stops root too.
    result = project.run(*fake(project, f"{REPORT}; echo object > k.o"), status=2,
                         env={"KERNEL_BUDGET_RECORDS": "/proc/self"})
    assert "cannot write" in result.stderr and not (project / "k.o").exists()


def test_32_wrappers_at_once(project):
    command = fake(project, f'{REPORT}; echo object > "$4"')[:-1]
    project.budget("[defaults]\nmax_registers = 64\n")
    wrappers = [subprocess.Popen([*command, f"k{i % 24}.o"], cwd=project.path) for i in range(32)]
    assert [wrapper.wait() for wrapper in wrappers] == [0] * 32
    records = list(project.path.glob("*.kernels.json"))
    assert [len(json.loads(record.read_text())["kernels"]) for record in records] == [2] * 24


@pytest.mark.parametrize("rewrite", ["s/Used \\([0-9]*\\) registers/Registers: \\1/", "s/^ptxas info *:/[ptxas]/"])
def test_a_report_that_we_no_longer_understand_is_unmeasured(project, rewrite):
    command = fake(project, f"\"{NVCC}\" -arch=sm_80 \"$@\" 2>&1 | sed '{rewrite}' >&2")
    project.write("k.cu", light())
    project.budget('unmeasured = "error"\n')
    assert "error: unmeasured" in project.run(*command, status=1).stderr
    assert project.report(".")["unmeasured"]
    project.kb("check", ".", status=1)


@pytest.mark.parametrize("damage, message", [
    (lambda text: text[:len(text) // 2], "damaged JSON"), (lambda text: "", "damaged JSON"),
    (lambda text: text.replace('"schema":1', '"schema":2'), "newer kernel-budget"),
    (lambda text: text.replace('"registers":64', '"registers":"64"'), "whole number"),
    (lambda text: '{"schema": 1}', "not a record"), (lambda text: '{"a":' + "[" * 1000000, "damaged JSON")])
def test_a_damaged_record_is_named_and_never_passes(project, damage, message):
    project.budget("")
    project.run(*fake(project, f"{REPORT}; echo object > k.o"))
    project.write("k.o.kernels.json", damage(project.read("k.o.kernels.json")))
    for name in (".", "k.o.kernels.json"):
        result = project.kb("check", name, status=2)
        assert "k.o.kernels.json" in result.stderr and message in result.stderr


def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(project):
    small = dict(preexec_fn=capped(AS=256 << 20, CPU=10), status=2)
    for name, start in [("big.toml", b""), ("big.json", b'{"schema"'), ("big.log", b"xx"),
                        ("big.lock", b"# kernel-budget baseline\n")]:
        with open(project / name, "wb") as file:
            file.write(start)
            file.truncate(2 << 30)
    log = LOGS / "ci_timestamp.log"
    assert "limit of 4 MiB" in project.kb("check", "--budget", "big.toml", log, **small).stderr
    assert "limit of 1024 MiB" in project.kb("report", "big.json", **small).stderr
    assert "big.log:1: a line is longer than the limit" in project.kb("report", "big.log", **small).stderr
    assert "limit of 512 MiB" in project.kb("diff", "big.lock", log, **small).stderr
    project.write("loop.rsp", "-optf loop.rsp,loop.rsp")
    assert "nest more than 32 deep" in project.nvcc("-optf", "loop.rsp", **small).stderr
    project.budget("a." * 100000 + "a = 1\n")
    assert "kernel-budget.toml:1: more than 1024 dots" in project.kb("check", log, **small).stderr
    project.budget("a = " + "[" * 100000)
    assert "kernel-budget.toml:1:" in project.kb("check", log, **small).stderr


def test_extreme_names_and_patterns_cost_little(project):
    deep, huge = "_Z1f" + "P" * 100000 + "i", "_Z200000" + "a" * 200000 + "v"
    project.write("build.log", "".join(f"ptxas info : Compiling entry function '{symbol}' for 'sm_80'\n"
                                       "ptxas info : Used 8 registers\n" for symbol in (deep, huge)))
    project.budget(f"[[kernel]]\nname = '{'*a' * 5000}*b'\nmax_registers = 1\n")
    names = [k["name"] for k in project.report("build.log", preexec_fn=capped(AS=1 << 30, CPU=10))["kernels"]]
    assert sorted(names) == [huge, "f(int" + "*" * 100000 + ")"]
