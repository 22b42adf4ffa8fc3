"""A change of policy costs no compile of an object that passed, and a change of anything else always does."""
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


def compiles_after_edit(project, *command, **env):
    """How often the compiler runs when a build repeats `command` for a harmless edit of the budget."""
    limit(project, 9999)
    project.kb(*command[:1], "-arch=sm_80", *command[1:], env=env)
    return len(project.compiles())


def prepare(project):
    project.write("k.cu", SIZED)
    project.write("late/size.h", '#if __has_include("maybe.h")\n#define SIZE 8\n#else\n#define SIZE 64\n#endif\n')
    project.write("flags.rsp", "-DEXTRA=0")
    (project / "early").mkdir()


def test_the_make_example_is_judged_again_without_compiling(project):
    shutil.copytree(ROOT / "examples/make", project / "a dir")
    make = dict(cwd="a dir")
    command = ["make", "NVCC=kernel-budget nvcc"]
    assert project.run(*command, **make).stderr == "" and len(project.compiles()) == 1
    assert "up to date" in project.run(*command, **make).stdout
    project.write("a dir/kernel-budget.toml", "[defaults]\nmax_registers = 1\n")
    for compiles in (0, 1):
        assert "error: saxpy" in project.run(*command, status=2, **make).stderr and len(project.compiles()) == compiles
    for registers, compiles in [(99, 1), (98, 0)]:
        project.write("a dir/kernel-budget.toml", f"[defaults]\nmax_registers = {registers}\n")
        assert project.run(*command, **make).stderr == "" and len(project.compiles()) == compiles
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
    assert [compiles_after_edit(project, NVCC, *COMMAND, depfile) for _ in range(2)] == [1, 0]
    FIXES.get(fix, lambda p: p.write("early/maybe.h", ""))(project)
    limit(project, 10)
    project.kb(NVCC, "-arch=sm_80", *COMMAND, depfile)
    assert project.kernels("k.cubin")["sized"]["shared_memory"] == 32


def test_a_passing_compile_runs_no_preprocessor_of_ours_and_leaves_no_file(project, tmp_path):
    prepare(project)
    limit(project, 999)
    (tmp_path / "scratch").mkdir()
    project.nvcc(*COMMAND, "-MD", "-lineinfo", env={"TMPDIR": tmp_path / "scratch"})
    assert "] preprocess" not in project.log.read_text() and not list((tmp_path / "scratch").iterdir())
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
    clean, seen, passes = {}, set(), False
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
        passed, passes = passes, figures["shared_memory"] <= floats * 4
        project.run("make", status=0 if passes else "fail")
        assert changed or len(project.compiles()) == (not passed), step
        built = "k.cubin" if passes else "k.cubin.kernels.held"
        assert reported_figures(project.report(built)["kernels"]) == clean[tree], step
        seen.add((passes, changed is None))
    assert len(seen) == 4


def test_another_environment_toolkit_or_object_is_compiled(project):
    project.write("k.cu", light())
    # A toolkit of links, but for two programs.
    real, copy = CUDA_BIN.parent, project / "the toolkit"
    (copy / "bin").mkdir(parents=True)
    for part in [*real.iterdir(), *CUDA_BIN.iterdir()]:
        if part.name not in ("bin", "nvcc", "ptxas"):
            (copy / part.relative_to(real)).symlink_to(part)
    for name in ("nvcc", "ptxas"):
        shutil.copy(CUDA_BIN / name, copy / "bin")

    def compiles(**env):
        return compiles_after_edit(project, copy / "bin/nvcc", "-cubin", "-MD", "k.cu", "-DX=$VALUE", **env)

    assert (compiles(), compiles(UNRELATED=1)) == (1, 0)
    assert (compiles(CPATH="/opt"), compiles(CPATH="/opt", VALUE=2), compiles()) == (1, 1, 1)
    project.write("k.cubin", "damaged")
    assert (compiles(), compiles()) == (1, 0) and "the budget or the baseline has changed" in project.log.read_text()
    os.utime(copy / "bin/ptxas")
    assert (compiles(), compiles()) == (1, 0)
    forwarder(project, copy / "bin/ptxas", f'"{CUDA_BIN}/ptxas"')
    assert (compiles(), compiles()) == (1, 1) and "ptxas reads and writes is unknown" in project.log.read_text()


@pytest.mark.toolkit
def test_flags_that_a_script_takes_from_a_file_or_a_variable_are_compiled(project):
    project.write("k.cu", heavy())
    script = project.write("bin/nvcc", f'#!/bin/sh\n. ./site\nexec "{NVCC}" $SITE "$@"\n')
    script.chmod(0o755)
    for exported, in_variable in [("", ""), ("-maxrregcount=32", ""), ("", "-maxrregcount=40")]:
        project.write("site", f"export NVCC_PREPEND_FLAGS={exported}\n")
        flags = (exported + in_variable).split()
        expected = project.plain_figures("-arch=sm_80", "-cubin", "k.cu", "-o", "plain", *flags)
        assert compiles_after_edit(project, script, "-cubin", "-MD", "k.cu", SITE=in_variable) == 1
        assert reported_figures(project.kernels("k.cubin.kernels.json").values()) == expected


@pytest.mark.parametrize("front", ["-ccbin", "NVCC_CCBIN", "PATH", "program"])
def test_a_host_compiler_that_reads_its_environment_is_always_run(project, front):
    project.write("k.cu", light() + "int api() { return 1; }\n")
    host = forwarder(project, "bin/gcc", f"{tool('gcc')} $HOST_EXTRA")
    if front == "program":
        project.write("front.c", f'#include <unistd.h>\nint main(int, char** argv) {{ execv("{host}", argv); }}\n')
        project.run("g++", "front.c", "-o", host := project / "mpicxx")
    chosen = {"NVCC_CCBIN": host, "PATH": f"{host.parent}:{os.environ['PATH']}"}
    env = {front: chosen[front]} if front in chosen else {}
    for extra, visibility in [("", "DEFAULT"), ("-fvisibility=hidden", "HIDDEN")]:
        compiles_after_edit(project, NVCC, *([] if env else ["-ccbin", host]), "-std=c++14", "-c", "-MD", "k.cu",
                            HOST_EXTRA=extra, **env)
        assert re.search(rf"{visibility} .* _Z3apiv", project.run("readelf", "-sW", "k.o").stdout)


@pytest.mark.parametrize("options, side_output", [
    (["-Xcompiler=--coverage"], "k.gcno"), (["-Xcompiler", "-g,-gsplit-dwarf"], "k.dwo"),
    (["-forward-unknown-to-host-compiler", "-fstack-usage"], "k.su"), (["--keep"], "k.ptx")])
def test_what_a_compile_writes_beside_its_object_is_written_again(project, options, side_output):
    project.write("k.cu", light())
    for _ in range(2):
        compiles_after_edit(project, NVCC, "-std=c++14", "-c", "-MD", "k.cu", "-o", "k.o", *options)
        (project / side_output).unlink()


def test_usual_host_options_allow_reuse_and_a_launcher_does_not(project):
    project.write("k.cu", light())
    command = ["-std=c++14", "-c", "-MD", "k.cu", "-Xcompiler=-fPIC,-Wall,-O2", "-Xcompiler", "-g -fopenmp"]
    assert [compiles_after_edit(project, NVCC, *command) for _ in range(2)] == [1, 0]
    project.budget("")
    project.kb(forwarder(project, "launch", ""), NVCC, "-arch=sm_80", *command)
    assert len(project.compiles()) == 1 and not (project / "k.o.kernels.state").exists()


def test_an_edit_during_the_compile_is_not_missed(project):
    # The pipe holds the preprocessor until the budget and the source have been edited.
    project.write("k.cu", '#ifndef __CUDA_ARCH__\n#include "pipe.h"\n#endif\n' + light())
    project.budget("")
    os.mkfifo(project / "pipe.h")
    edit = "{ echo >> k.cu; printf '[defaults]\\nmax_registers = 1\\n' > kernel-budget.toml; } > pipe.h"
    project.run("sh", "-c", f'{edit} & exec "{KB}" "{NVCC}" -arch=sm_80 -c -MD k.cu', status=1)
    assert not (project / "k.o.kernels.state").exists()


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
    clean, seen, passes = {}, set(), False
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
        passed, passes = passes, state["mode"] == "warn" or figures["shared_memory"] <= state["budget"] * 4
        project.build(status=0 if passes else "fail")
        policy_only = set(kinds) <= {"budget", "mode"}
        assert not (policy_only and passed and project.compiles()), (step, kinds)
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
    for registers, status, compiles in [(99, 0, 1), (2, "fail", 0), (2, "fail", 1), (98, 0, 1), (97, 0, 0)]:
        project.budget(f"[defaults]\nmax_registers = {registers}\n")
        project.build(status=status)
        assert len(project.compiles()) == compiles
    assert not re.search("Building|Linking", project.build().out)
    assert project.kb("check", "build").stdout == "No kernel is over budget.\n1 kernel, 1 architecture\n"


@pytest.mark.parametrize("source, arguments", [
    ('#include "library.h"\n', ["-MMD"]),
    ('#ifndef __CUDA_ARCH__\nasm(".incbin \\"unlisted.h\\"");\n#endif\n', ["-MD"]),
    ("", ["-MD", "-Xcompiler=-specs=unlisted.h"])], ids=["system-header", "incbin", "named-file"])
def test_an_input_that_the_depfile_cannot_list_is_never_missed(project, source, arguments):
    project.write("library.h", '#pragma GCC system_header\n#include "unlisted.h"\n')
    project.write("k.cu", source + light())
    for text in ("", "\n"):
        project.write("unlisted.h", text)
        assert compiles_after_edit(project, NVCC, "-std=c++14", "-c", "k.cu", *arguments) == 1
        assert "unlisted.h" not in project.read("k.d")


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
