"""A change of policy costs no compile, and a change of anything else always does."""
import os
import random
import re
import shutil

import pytest
from harness import CUDA_BIN, KB, NVCC, ROOT, Project, forwarder, heavy, light, reported_figures, shared, tool

SIZED = '#include "size.h"\n' + shared("sized", "SIZE + EXTRA")
COMMAND = ["-optf", "flags.rsp", "-Iearly", "-isystem", "late", "-cubin", "k.cu", "-MF", "k.d"]


def limit(project, floats):
    project.budget(f"[defaults]\nmax_shared_memory = {floats * 4}\n")


def prepare(project):
    project.write("k.cu", SIZED)
    project.write("late/size.h", '#if __has_include("maybe.h")\n#define SIZE 8\n#else\n#define SIZE 64\n#endif\n')
    project.write("flags.rsp", "-DEXTRA=0")
    (project / "early").mkdir()


def test_the_make_example_fails_and_recovers_without_compiling(project):
    shutil.copytree(ROOT / "examples/make", project / "a dir")
    make = dict(cwd="a dir")
    command = ["make", "NVCC=kernel-budget nvcc"]
    assert project.run(*command, **make).stderr == "" and len(project.compiles()) == 1
    assert "up to date" in project.run(*command, **make).stdout
    project.write("a dir/kernel-budget.toml", "[defaults]\nmax_registers = 1\n")
    for _ in range(2):
        assert "error: saxpy" in project.run(*command, status=2, **make).stderr and project.compiles() == []
    project.write("a dir/kernel-budget.toml", "[defaults]\nmax_registers = 99\n")
    assert project.run(*command, **make).stderr == "" and project.compiles() == []
    assert "up to date" in project.run(*command, **make).stdout
    project.run(*command, "-B", **make)
    assert len(project.compiles()) == 1
    (project / "a dir/kernel-budget.toml").unlink()
    project.run(*command, **make)


def keep_time(project):
    before = os.stat(project / "late/size.h")
    project.write("late/size.h", project.read("late/size.h").replace("64", " 8"))
    os.utime(project / "late/size.h", ns=(before.st_atime_ns, before.st_mtime_ns))


FIXES = {
    "source": lambda p: p.write("k.cu", SIZED.replace("SIZE +", "8 +")),
    "header with its old size and time": keep_time,
    "options file": lambda p: p.write("flags.rsp", "-DEXTRA=-56"),
    "header found earlier": lambda p: p.write("early/size.h", "#define SIZE 8\n"),
    "header beside the source": lambda p: p.write("size.h", "#define SIZE 8\n"),
}


@pytest.mark.parametrize("depfile, fix", [*(("-MD", fix) for fix in FIXES), ("-MD", "header that is asked for"),
                                          ("-MMD", "header with its old size and time")])
def test_a_fix_is_always_compiled(project, depfile, fix):
    prepare(project)
    limit(project, 10)
    project.nvcc(*COMMAND, depfile, status=1)
    project.nvcc(*COMMAND, depfile, status=1)
    assert project.compiles() == []
    FIXES.get(fix, lambda p: p.write("early/maybe.h", ""))(project)
    project.nvcc(*COMMAND, depfile)
    assert project.kernels("k.cubin")["sized"]["shared_memory"] == 32


def test_a_passing_compile_runs_no_preprocessor_of_ours_and_leaves_no_file(project, tmp_path):
    prepare(project)
    limit(project, 999)
    (tmp_path / "scratch").mkdir()
    project.nvcc(*COMMAND, "-MD", "-lineinfo", env={"TMPDIR": tmp_path / "scratch"})
    assert "preprocess" not in project.log.read_text() and not list((tmp_path / "scratch").iterdir())
    project.run(NVCC, "-arch=sm_80", "-Xptxas=-v", "-lineinfo", *COMMAND[:-2], "-o", "plain.cubin")
    assert (project / "k.cubin").read_bytes() == (project / "plain.cubin").read_bytes()


@pytest.mark.toolkit
@pytest.mark.parametrize("phase", ["-c", "-dc"])
def test_a_header_that_only_one_architecture_asks_for_is_noticed(project, phase):
    project.write("k.cu", '#if __CUDA_ARCH__ == 900 && __has_include("big.h")\n#define SIZE 4096\n#else\n'
                  "#define SIZE 16\n#endif\n" + shared("sized", "SIZE"))
    command = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90", "-MD", phase, "k.cu"]
    for floats, compiles in [(100, 1), (101, 0)]:
        limit(project, floats)
        project.nvcc(*command)
        assert len(project.compiles()) == compiles
    os.utime(project.write("big.h", ""), (1, 1))
    limit(project, 102)
    assert "[sm_90] uses 16384 bytes" in project.nvcc(*command, status=1).stderr


def test_random_changes_to_the_headers_and_the_budget_agree_with_clean_builds(project):
    """Every file is given an old time, and only the budget's change makes the build run the command again."""
    chance = random.Random(4)
    project.write("k.cu", '#include <size.h>\n#define ASK(name) __has_include(name)\n#if ASK("extra.h")\n'
                  "#define EXTRA 5\n#else\n#define EXTRA 0\n#endif\n" + shared("sized", "SIZE + EXTRA"))
    for name, size in [("late/size.h", 8), ("store/big.h", 64)]:
        project.write(name, f"#define SIZE {size}\n")
    (project / "early").mkdir()
    flags = "-arch=sm_80 -std=c++14 -Iearly -Ilate -cubin k.cu"
    project.write("Makefile", f"k.cubin: k.cu\n\t{KB} {NVCC} {flags} -o $@ -MD -MP\n-include k.d\n")
    makers = {"early/size.h": lambda path: path.symlink_to("../store/big.h"),
              "extra.h": lambda path: path.touch(), "late/extra.h": lambda path: path.touch()}
    clean, seen = {}, set()
    for step in range(16):
        changed = chance.choice([None, None, *makers]) if step else "extra.h"
        if changed and (project / changed).exists():
            (project / changed).unlink()
        elif changed:
            makers[changed](project / changed)
            os.utime(project / changed, (1, 1), follow_symlinks=False)
        floats = chance.choice([10, 20, 66, 90])
        limit(project, floats)
        tree = tuple((project / name).exists() for name in makers)
        if tree not in clean:
            clean[tree] = project.plain_figures(*flags.split(), "-o", "/dev/null")
        [figures] = clean[tree].values()
        passes = figures["shared_memory"] <= floats * 4
        project.run("make", status=0 if passes else "fail")
        assert changed or project.compiles() == [], step
        built = "k.cubin" if passes else "k.cubin.kernels.held"
        assert reported_figures(project.report(built)["kernels"]) == clean[tree], step
        seen.add((passes, changed is None))
    assert len(seen) == 4


def test_another_environment_compiler_or_held_object_is_compiled(project):
    project.write("k.cu", light())
    project.budget("[defaults]\nmax_registers = 1\n")
    script = forwarder(project, "bin/nvcc", f'"{NVCC}"')

    def compiles(**env):
        project.kb(script, "-arch=sm_80", "-cubin", "-MD", "k.cu", "-DX=$VALUE", env=env, status=1)
        return len(project.compiles())

    assert (compiles(), compiles(UNRELATED=1)) == (1, 0)
    assert (compiles(CPATH="/opt"), compiles(CPATH="/opt", VALUE=2), compiles()) == (1, 1, 1)
    script.write_text(script.read_text() + "\n")
    assert compiles() == 1
    project.write("k.cubin.kernels.held", "damaged")
    assert (compiles(), compiles()) == (1, 0)


@pytest.mark.toolkit
def test_flags_that_a_script_takes_from_a_file_or_a_variable_are_compiled(project):
    project.write("k.cu", heavy())
    project.budget("[defaults]\nmax_registers = 1\n")
    script = forwarder(project, "bin/nvcc", f'"{NVCC}" $(cat site) $SITE')
    for in_file, in_variable, compiles in [("", "", 1), ("", "", 0), ("-maxrregcount=32", "", 1),
                                           ("", "-maxrregcount=40", 1), ("", "-maxrregcount=40", 0)]:
        project.write("site", in_file)
        flags = (in_file + in_variable).split()
        expected = project.plain_figures("-arch=sm_80", "-cubin", "k.cu", "-o", "plain", *flags)
        project.kb(script, "-arch=sm_80", "-cubin", "-MD", "k.cu", env={"SITE": in_variable}, status=1)
        assert len(project.compiles()) == compiles
        assert reported_figures(project.kernels("k.cubin.kernels.json").values()) == expected


@pytest.mark.parametrize("front", ["script", "ccache link"])
def test_a_toolkit_that_changes_behind_a_front_is_compiled(project, front):
    project.write("k.cu", light())
    project.budget("[defaults]\nmax_registers = 1\n")
    # A toolkit of links, but for a ptxas that can be replaced.
    real, copy = CUDA_BIN.parent, project / "the toolkit"
    (copy / "bin").mkdir(parents=True)
    for part in [*real.iterdir(), *CUDA_BIN.iterdir()]:
        if part.name not in ("bin", "nvcc", "ptxas"):
            (copy / part.relative_to(real)).symlink_to(part)
    shutil.copy(CUDA_BIN / "nvcc", copy / "bin")
    forwarder(project, copy / "bin/ptxas", f'"{CUDA_BIN}/ptxas"')
    if front == "script":
        forwarder(project, "front/nvcc", f'"{copy}/bin/nvcc"')
    else:
        (project / "front").mkdir()
        (project / "front/nvcc").symlink_to(tool("ccache"))

    def compiles():
        project.kb(project / "front/nvcc", "-arch=sm_80", "-cubin", "-MD", "k.cu", status=1,
                   env={"CCACHE_PATH": copy / "bin", "CCACHE_DIR": project / "cache"})
        return len(project.compiles())

    assert (compiles(), compiles()) == (1, 0)
    forwarder(project, copy / "bin/ptxas", f'"{CUDA_BIN}/ptxas" -O1')
    assert (compiles(), compiles()) == (1, 0)


def test_an_edited_launcher_or_a_script_with_no_dry_run_is_compiled(project):
    project.write("k.cu", light())
    project.budget("[defaults]\nmax_registers = 1\n")

    def compiles(*compiler):
        project.kb(*compiler, "-arch=sm_80", "-cubin", "-MD", "k.cu", status=1)
        return len(project.compiles())

    launcher = forwarder(project, "launch", "")
    assert (compiles(launcher, NVCC), compiles(launcher, NVCC)) == (1, 0)
    forwarder(project, "launch", "env NVCC_APPEND_FLAGS=-lineinfo")
    assert compiles(launcher, NVCC) == 1
    silent = forwarder(project, "bin/nvcc", f'"{NVCC}"')
    silent.write_text(silent.read_text().replace("exec", '[ "$1" = --dryrun ] || exec'))
    assert (compiles(silent), compiles(silent)) == (1, 1)


def test_an_edit_during_the_compile_is_not_missed(project):
    project.write("k.cu", light())
    project.budget("")
    script = project.write("bin/nvcc", f'#!/bin/sh\n"{NVCC}" "$@"\n[ "$1" = --dryrun ] && exit\necho >> k.cu\n'
                           "printf '[defaults]\\nmax_registers = 1\\n' > kernel-budget.toml\n")
    script.chmod(0o755)
    for _ in range(2):
        project.kb(script, "-arch=sm_80", "-cubin", "-MD", "k.cu", status=1)
        assert len(project.compiles()) == 1


@pytest.mark.parametrize("generator, seed", [("Ninja", 3), ("Unix Makefiles", 5)])
def test_a_random_sequence_of_edits_agrees_with_clean_builds(project, generator, seed):
    chance = random.Random(seed)
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\n"
                  "find_package(KernelBudget REQUIRED)\nkernel_budget_enable()\nadd_library(k k.cu)\n"
                  "target_compile_definitions(k PRIVATE EXTRA=${EXTRA})\n")
    state = dict(source=0, header=8, flag=0, budget=60, mode="error")
    edits = dict(
        source=lambda n: project.write("k.cu", SIZED.replace("SIZE +", f"{n} + SIZE +")),
        header=lambda n: project.write("size.h", f"#define SIZE {n}\n"),
        budget=lambda n: limit(project, n),
        flag=lambda n: project.configure(f"-DEXTRA={n}", generator=generator),
        mode=lambda n: project.configure(f"-DKERNEL_BUDGET_MODE={n}", generator=generator))
    for kind in ("source", "header", "budget", "flag"):
        edits[kind](state[kind])
    clean, seen = {}, set()
    for step in range(24):
        kinds = chance.sample(["budget", "budget", "budget", "mode", "source", "header", "flag"],
                              chance.choice([1, 1, 2])) if step else ["source"]
        for kind in kinds:
            state[kind] = chance.choice({"budget": [10, 30, 45, 90], "mode": ["error", "error", "warn"]}
                                        .get(kind, [4, 20]))
            edits[kind](state[kind])
        code = (state["source"], state["header"], state["flag"])
        if code not in clean:
            clean[code] = project.plain_figures("-arch=sm_80", f"-DEXTRA={state['flag']}", "-cubin", "k.cu")
        [figures] = clean[code].values()
        passes = state["mode"] == "warn" or figures["shared_memory"] <= state["budget"] * 4
        project.build(status=0 if passes else "fail")
        policy_only = set(kinds) <= {"budget", "mode"}
        assert not (policy_only and project.compiles()), (step, kinds)
        assert reported_figures(project.report("build")["kernels"]) == clean[code], (step, kinds)
        if passes:
            assert reported_figures(project.report("build/libk.a")["kernels"]) == clean[code], (step, kinds)
        seen.add((passes, policy_only))
    assert len(seen) == 4


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_bare_launcher_rechecks_without_compiling(project, generator):
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nadd_library(k k.cu)\n")
    project.write("k.cu", light())
    project.budget("[defaults]\nmax_registers = 1\n")
    # From the environment, the launcher also runs for CMake's own trials, which must not be gated.
    project.configure("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", generator=generator,
                      env={"CMAKE_CUDA_COMPILER_LAUNCHER": KB})
    assert "1 object not built" in project.kb("check", "build", status=2).stdout
    project.build(status="fail")
    for registers, status in [(99, 0), (2, "fail"), (2, "fail"), (98, 0)]:
        project.budget(f"[defaults]\nmax_registers = {registers}\n")
        project.build(status=status)
        assert project.compiles() == []
    assert not re.search("Building|Linking", project.build().out)
    assert project.kb("check", "build").stdout == "1 kernel, 1 architecture, 0 violations, 0 unmeasured\n"


@pytest.mark.parametrize("source, arguments", [
    ('#include "library.h"\n', ["-MMD"]),
    ('#ifndef __CUDA_ARCH__\nasm(".incbin \\"unlisted.h\\"");\n#endif\n', ["-MD"]),
    ("", ["-MD", "-Xcompiler=-specs=unlisted.h"])], ids=["system-header", "incbin", "named-file"])
def test_an_input_that_the_depfile_cannot_list_is_never_missed(project, source, arguments):
    project.write("library.h", '#pragma GCC system_header\n#include "unlisted.h"\n')
    project.write("k.cu", source + light())
    project.budget("[defaults]\nmax_registers = 1\n")
    for text in ("", "\n"):
        project.write("unlisted.h", text)
        project.nvcc("-c", "k.cu", *arguments, status=1)
        assert len(project.compiles()) == 1 and "unlisted.h" not in project.read("k.d")


def test_a_checkout_whose_name_a_depfile_cannot_hold_is_still_watched(tmp_path):
    project = Project(tmp_path / "feature%2Fx")
    project.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\n"
                  "find_package(KernelBudget REQUIRED)\nkernel_budget_enable()\nadd_library(k k.cu)\n")
    project.write("k.cu", light())
    project.write("Makefile", "k.o: k.cu\n\tkernel-budget nvcc -arch=sm_80 -MD -c k.cu\n-include k.d\n")
    project.configure()
    for budget, status in [("", 0), ("[defaults]\nmax_registers = 1\n", "fail")]:
        project.budget(budget)
        project.build(status=status)
        project.run("make", status=status)
    project.run("make", "-B", status="fail")
    assert len(project.compiles()) == 1
