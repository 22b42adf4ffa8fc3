"""Colour, the progress bar and completion on a real pseudo-terminal; closed pipes; the man page."""
import contextlib
import os
import pty
import re
import select
import subprocess
import termios
import time

import pytest
from harness import KB, LOGS, PREFIX, light, tool
from reports import kernel, write_report

RED = "\x1b[1;31m"
BASH_COMPLETION = PREFIX / "share/bash-completion/completions/kernel-budget.bash"


class Terminal:
    """A program whose three streams are one pseudo-terminal."""

    def __init__(self, project, *argv, columns=100, env=None, **options):
        self.fd, far_end = pty.openpty()
        termios.tcsetwinsize(far_end, (24, columns))
        streams = dict(stdin=far_end, stdout=far_end, stderr=far_end) | options
        self.process = subprocess.Popen([str(a) for a in argv], cwd=project.path, start_new_session=True,
                                        env={**os.environ, "TERM": "xterm", **(env or {})}, **streams)
        os.close(far_end)

    def read(self, until=None):
        """Up to the text `until`, or to the end."""
        data = b""
        with contextlib.suppress(OSError):  # EIO is how a terminal ends.
            while until is None or until.encode() not in data:
                assert select.select([self.fd], [], [], 120)[0], data
                data += os.read(self.fd, 65536)
        return data.decode().replace("\r\n", "\n")

    def finish(self):
        text = self.read()
        self.process.wait()
        os.close(self.fd)
        return text


@pytest.fixture
def over(project):
    project.budget("[defaults]\nmax_registers = 8\n")
    write_report(project, [kernel(f"some_namespace::a_long_kernel_name<{i}>") for i in range(3)])
    return project


def help_of(project, *command):
    return project.kb(*command, "--help").stdout


def commands(project):
    return re.findall(r"(?m)^  (\w+) ", re.search(r"(?s)Commands:\n(.*?)\n\n", help_of(project))[1])


def options_of(project, *command):
    return set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", help_of(project, *command)))


def choices_of(project, option):
    """The values that the program lists when it refuses one."""
    refusal = project.kb("report", option, "?", ".", status=2).stderr
    return set(refusal.split(" are ")[1].strip().split(", "))


def test_the_help_for_o_says_what_each_command_writes(project):
    assert re.findall(r"--output (\w+) +(\w+ \w+)", help_of(project, "profile") + help_of(project, "report")) == [
        ("DIR", "the folder"), ("FILE", "write the")]


@pytest.mark.parametrize("env, coloured", [
    ({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False),
    ({"NO_COLOR": "1", "CLICOLOR_FORCE": "1"}, False)])
def test_colour_on_a_terminal(over, env, coloured):
    text = Terminal(over, KB, "check", "kernels.json", env=env).finish()
    assert (f"{RED}error:" in text, "\x1b[0m" in text) == (coloured, coloured)


def test_no_colour_in_a_pipe_a_file_or_another_format(over):
    assert "\x1b" not in over.kb("check", "kernels.json", status=1).out
    assert RED in over.kb("check", "kernels.json", status=1, env={"CLICOLOR_FORCE": "1"}).stdout
    Terminal(over, KB, "check", "-o", "out.txt", "kernels.json").finish()
    assert "error:" in over.read("out.txt") and "\x1b" not in over.read("out.txt")
    assert RED not in Terminal(over, KB, "check", "--format", "markdown", "kernels.json").finish()


@pytest.mark.parametrize("columns", [60, 80, 200])
def test_the_table_fits_the_terminal(over, columns):
    text = Terminal(over, KB, "report", "kernels.json", columns=columns, env={"NO_COLOR": "1"}).finish()
    assert re.findall(r"name<(\d)> .* 32/8", text) == ["0", "1", "2"]
    assert max(map(len, text.split("\n"))) <= columns


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_long_scan_shows_a_bar_on_a_terminal_and_clears_it(over, on_terminal):
    """A log that arrives late makes the scan long."""
    os.mkfifo(over / "late.log")
    with open(over / "errors", "w") as errors:
        terminal = Terminal(over, KB, "report", "late.log", LOGS / "ci_timestamp.log",
                            **({} if on_terminal else {"stderr": errors}))
    with open(over / "late.log", "w") as log:
        time.sleep(0.3)
        log.write((LOGS / "cuda13_multi_arch.log").read_text())
    text = terminal.finish()
    assert terminal.process.returncode == 0 and over.read("errors") == ""
    assert bool(re.match(r"(\rreading \[[#.]+\] \d+%\x1b\[K)+\r\x1b\[K[^\r]+$", text)) == on_terminal


@pytest.mark.parametrize("argv, status", [(["report", "kernels.json"], 0), (["check", "kernels.json"], 1),
                                          (["--help"], 0)])
def test_a_closed_pipe_is_quiet_and_keeps_the_status(over, argv, status):
    near_end, far_end = os.pipe()
    os.close(near_end)
    terminal = Terminal(over, KB, *argv, stdout=far_end)
    os.close(far_end)
    assert not re.search("error|pipe", terminal.finish()) and terminal.process.returncode == status


def test_a_full_disk_is_an_error(over):
    with open("/dev/full", "w") as full:
        terminal = Terminal(over, KB, "report", "kernels.json", stdout=full)
    assert "cannot write to standard output" in terminal.finish() and terminal.process.returncode == 2


@pytest.mark.parametrize("argv", [["report", "."], ["diff", ".", "."], ["tune", "--quick", "light", "."]])
def test_help_lists_the_formats_that_a_command_takes(project, argv):
    project.write("k.cu", light())
    project.nvcc("-cubin", "k.cu")
    listed = set(re.findall(r"\w+", re.search(r"--format FORMAT(.*)", help_of(project, argv[0]))[1]))
    for name in choices_of(project, "--format"):
        project.kb(*argv, "--format", name, status=0 if name in listed else 2)


def test_bash_completes_what_help_lists(project):
    def offered(*words):
        script = ('source "$0"; COMP_WORDS=(kernel-budget "$@"); COMP_CWORD=$#; _kernel_budget kernel-budget;'
                  'echo "${COMPREPLY[@]}"')
        return set(project.run("bash", "-c", script, BASH_COMPLETION, *words).stdout.split())

    assert offered("") == {*commands(project), "nvcc", "ccache", "sccache"}
    for command in [[], *([name] for name in commands(project))]:
        assert offered(*command, "--") == options_of(project, *command)
    assert offered("report", "--format", "") == choices_of(project, "--format")
    assert offered("report", "--sort", "=") == choices_of(project, "--sort")
    assert offered("--budget", "=", "b.toml", "baseline", "--partial", "t") == {"tighten"}
    assert offered("--mode", "warn", "nvcc", "--") == offered("check", "") == set()


def test_zsh_completes_what_help_lists(project):
    # Control-T completes, and then prints a mark.
    project.write(".zshrc", f"""fpath=({PREFIX}/share/zsh/site-functions $fpath); autoload compinit; compinit -uD
        offer() {{ zle list-choices; zle -R; zle -Rc; zle -I; print -r -- '<end>'; BUFFER= }}
        zle -N offer; bindkey '^T' offer; unsetopt always_last_prompt; LISTMAX=999; PS1='ready '""")
    shell = Terminal(project, "setsid", "--wait", "--ctty", tool("zsh"), "-d", "-i", columns=200,
                     env={"ZDOTDIR": str(project.path)})

    def offered(line):
        os.write(shell.fd, f"kernel-budget {line}\x14".encode())
        return set(re.findall(r"[\w-]+", re.sub(r"\x1b\[[\d;?]*\w", " ", shell.read("<end>"))))

    try:
        shell.read("ready ")
        assert offered("") >= set(commands(project))
        for command in commands(project):
            assert set(filter(re.compile(r"--\w").match, offered(f"{command} --"))) == options_of(project, command)
        assert offered("report --format ") >= choices_of(project, "--format")
        assert offered("report --sort=") >= choices_of(project, "--sort")
        assert offered("baseline ") >= {"accept", "tighten", "prune"}
    finally:
        os.close(shell.fd)  # The hang-up ends the shell.
        shell.process.wait()


def test_the_man_page_has_the_commands_and_options_of_help(project):
    result = project.run(tool("groff"), "-man", "-ww", "-Tascii", "-P-cbou", PREFIX / "share/man/man1/kernel-budget.1")
    assert result.stderr == ""
    sections = dict(re.findall(r"(?ms)^([A-Z ]+)\n(.*?)(?=^\S)", result.stdout))
    assert set(re.findall(r"(?m)^ {7}(\w+) ", sections["COMMANDS"])) == set(commands(project))
    every_option = options_of(project).union(*(options_of(project, name) for name in commands(project)))
    assert set(re.findall(r"--[\w-]+", sections["OPTIONS"])) == every_option
    assert choices_of(project, "--format") <= set(re.findall(r"\w+", sections["OPTIONS"]))
