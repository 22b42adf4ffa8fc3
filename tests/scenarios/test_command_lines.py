"""The wrapper fails closed: we read a command as nvcc does, and where we cannot, what it wrote decides."""
import random
import re
import shlex

import pytest
from harness import BUILD, KB, NVCC, Project, clang_layout, forwarder, light, tool

TIGHT = "[defaults]\nmax_registers = 1\n"


def our_reading(project, commands):
    """For each command, its outputs, and the words taken for inputs or unknown options."""
    lines = "".join(f"nvcc {command}\n" for command in commands)
    answer = project.run(BUILD / "tests/read-commands", input=lines).stdout
    return [tuple(set(part.split()) for part in line.split("\t")) for line in answer.splitlines()]


def written_by(steps):
    """The files of a dry run that outlive it, if ptxas or a device link of the user's files made code for them."""
    makes_code = re.search(r"(?m)^#\$ (ptxas |nvlink .*\"[a-z]\.(o|a|lib)\")", steps)
    named = re.findall(r'(?:-o |--create=|cr )"([^"]*)"', steps)
    return {name for name in named if makes_code and "tmpxft_" not in name}


@pytest.mark.toolkit
def test_every_option_in_the_help_is_known_with_its_value(project):
    commands = []
    for name, value, short in re.findall(r"(?m)^(--[\w-]+) *(.*?) *\((-[\w-]+)\) *$", project.run(NVCC, "--help").out):
        takes_value = value or name in ("--qpp-config", "--dependency-output")  # The help does not show theirs.
        commands += [f"{spelling} {'VALUE ' if takes_value else ''}k.cu" for spelling in (name, short)]
    assert len(commands) > 200
    misread = [c for c, (_, words) in zip(commands, our_reading(project, commands)) if words != {"k.cu"}]
    assert misread == []


@pytest.mark.toolkit
def test_generated_commands_write_what_the_dry_run_says(project):
    for name in ("a.cu", "b.cu", "c.cup", "d.cpp", "e.ptx", "f.o", "g.a", "h.lib", "i.h"):
        project.write(name, "")
    project.write("flags", "-o out/from-file")
    chance = random.Random(7)
    phases = ["-c", "-c", "--compile", "-dc", "-dw", "-cubin", "-fatbin", "-lib", "-dlink", "-link", "-cuda", "-ptx"]
    options = ["-o x.y", "-o=out/z", "--output-file w", "-odir out", "-optf flags", "-x cu", "-x c++", "-rdc=true",
               "-include i.h", "-Xcompiler -fPIC", "-I a.cu", "-DX=b.cu", "-t2", "-O3", "-ftz true", "-MD", "-MT f.o",
               "-forward-unknown-to-host-compiler -xHost", "-forward-unknown-to-host-compiler -openmp", "-lineinfo"]
    inputs = ["a.cu", "a.cu", "a.cu b.cu", "c.cup", "d.cpp", "e.ptx", "f.o", "g.a", "h.lib", "a.cu f.o"]
    commands = []
    for _ in range(250):
        words = [*chance.sample(phases, chance.choice([0, 1, 1, 1, 2])), *chance.sample(options, chance.randrange(4)),
                 chance.choice(inputs)]
        chance.shuffle(words)
        commands.append(" ".join(["-arch=sm_80", *words]))
    misread, with_code = [], 0
    for command, (outputs, _) in zip(commands, our_reading(project, commands)):
        dry = project.run(NVCC, "--dryrun", *shlex.split(command), status=None)
        expected = written_by(dry.stderr)
        with_code += bool(expected)
        if dry.returncode == 0 and outputs != expected:
            misread.append((command, outputs, expected))
    assert not misread and with_code > 80, "\n".join(map(str, misread))


@pytest.mark.parametrize("arguments, env, output", [
    (["-cubin", "-forward-unknown-to-host-compiler", "-xc++", "k.cu"], {}, "k.cubin"),
    (["-cubin", "k.cu"], {"NVCC_APPEND_FLAGS": '-o "q r"'}, '"q r"'),
    (["-cubin", "p.cup"], {}, "p.cubin")])
def test_an_unusual_command_is_gated(project, arguments, env, output):
    project.write("k.cu", light())
    project.run(NVCC, "-arch=sm_80", "-std=c++14", "-E", "k.cu", "-o", "p.cup")
    project.budget(TIGHT)
    assert "error: light" in project.nvcc(*arguments, env=env, status=1).stderr
    assert not (project / output).exists() and (project / f"{output}.kernels.json").exists()


def test_a_device_link_is_gated_as_a_library_and_from_a_lib_file(project):
    project.write("k.cu", light() + "void go() { light<<<1, 1>>>(0); }\n")
    project.nvcc("-dc", "k.cu")
    project.run("ar", "rc", "k.lib", "k.o")
    project.budget(TIGHT)
    for arguments in (["-lib", "k.o"], ["k.lib"]):
        assert "error: light" in project.nvcc("-dlink", *arguments, status=1).stderr
        assert not (project / "a_dlink.o").exists()


def test_an_option_that_we_do_not_know_cannot_hide_a_compile_or_its_output(project):
    """The script stands for a toolkit with two new options."""
    project.write("k.cpp", light())
    project.write("host.cpp", "int x;\n")
    project.budget(TIGHT)
    future = project.write("bin/nvcc", '#!/bin/bash\nset -- "${@/--as-cuda/-x=cu}"\n'
                           f'exec "{NVCC}" -arch=sm_80 -std=c++14 "${{@/--into=/-o=}}"\n')
    future.chmod(0o755)
    assert "error: light" in project.kb(future, "--as-cuda", "--into=else.o", "-c", "k.cpp", status=1).stderr
    assert not (project / "else.o").exists() and (project / "else.o.kernels.json").exists()
    assert project.kb(future, "--into=host.o", "-c", "host.cpp").out == ""
    assert [path.name for path in project.path.glob("host.o*")] == ["host.o"]


@pytest.mark.parametrize("arguments", [
    ["--cuda-host-only", "--cuda-device-only", "-c", "k.cu"], ["-mllvm", "-opt-bisect-limit=-1", "-c", "--", "k.cu"]])
def test_an_unusual_clang_command_is_gated_and_leaves_no_output(project, arguments):
    options = [*clang_layout(project), "--cuda-gpu-arch=sm_80", "-std=c++14", "-O1"]
    project.write("k.cu", light())
    project.budget(TIGHT)
    assert "error: light" in project.kb(tool("clang++-19"), *options, *arguments, status=1).stderr
    made = [path.name for path in project.path.glob("k[.-]*") if path.name != "k.cu"]
    assert len(made) == 1 and made[0].endswith(".kernels.json")


def test_ninja_comes_to_rest_in_a_folder_with_odd_characters(tmp_path):
    project = Project(tmp_path / "r&d's")
    project.write("k.cu", light())
    project.budget("")
    nvcc = forwarder(project, "bin/nvcc", f'"{KB}" "{NVCC}" -arch=sm_80')
    project.write("build.ninja", f"rule cu\n  command = bin/{nvcc.name} -MD -MF k.d -cubin k.cu\n  depfile = k.d\n"
                  "  deps = gcc\nbuild k.cubin: cu k.cu\n")
    project.run("ninja")
    assert "no work to do" in project.run("ninja").stdout
    project.budget(TIGHT)
    project.run("ninja", status=1)
