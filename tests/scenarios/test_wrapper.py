"""The wrapper around the real nvcc: what it measures, what it hides, and what a violation leaves behind."""
import json
import os
import re
import shutil
import stat

import pytest
from harness import (CAPPED, DROP_IN, KB, NVCC, TOOLKIT, forwarder, heavy, light, ptxas_figures, reported_figures,
                     shared)

TWO_ARCHS = ["-gencode", "arch=compute_80,code=sm_80", "-gencode", "arch=compute_90,code=sm_90"]
TIGHT = "[defaults]\nmax_registers = 1\n"


@pytest.mark.toolkit
def test_figures_are_those_of_ptxas_and_nothing_is_printed(project):
    project.copy("stack_kinds.cu")
    project.write("all.cu", '#include "stack_kinds.cu"\n')
    project.budget("[defaults]\nmax_registers = 255\n")
    assert project.nvcc(*TWO_ARCHS, "--threads", "2", "-w", "-c", "all.cu").out == ""
    kernels = project.report("all.o.kernels.json")["kernels"]
    assert reported_figures(kernels) == project.plain_figures(*TWO_ARCHS, "-c", "all.cu", "-o", "/dev/null")
    assert {(k["source"], k["toolkit"]) for k in kernels} == {("all.cu", TOOLKIT)}
    stacks = {k["symbol"]: k["cumulative_stack"] for k in kernels}
    assert (stacks["k_array"], stacks["k_empty"], stacks["k_rec"]) == (256, 0, None)


@pytest.mark.toolkit
def test_a_violation_lists_everything_keeps_the_record_and_leaves_no_object(project):
    project.write("k.cu", heavy("spiller", attributes=CAPPED) + shared("tiled", 4096) + light())
    project.budget('[defaults]\nmax_spill_bytes = 0\n\n[[kernel]]\nname = "tiled"\nmax_shared_memory = "8 KiB"\n'
                   'reason = "two must fit"\n')
    spiller = project.plain_figures("-arch=sm_80", "-cubin", "k.cu")["_Z7spillerPfi", "sm_80"]
    result = project.nvcc("-c", "k.cu", status=1)
    spilled = spiller["spill_stores"] + spiller["spill_loads"]
    assert result.stdout == ""
    assert f"k.cu: error: spiller [sm_80] spills {spilled} bytes; the budget is 0\n" in result.stderr
    assert ("k.cu: error: tiled [sm_80] uses 16384 bytes of shared memory; the budget is 8192\n"
            "kernel-budget.toml:6: note: set here: two must fit\n") in result.stderr
    assert "light" not in result.stderr and result.stderr.count("-lineinfo") == 1
    assert not (project / "k.o").exists()
    assert len(project.kernels("k.o.kernels.json")) == 3


@pytest.mark.toolkit
def test_a_callees_spills_count_for_its_callers_only(project):
    project.copy("callee_spills.cu")
    project.budget("debug_builds = 'check'\n[defaults]\nmax_spill_bytes = 0\n")
    result = project.nvcc("-c", "-maxrregcount=32", "callee_spills.cu", status=1)
    assert re.findall(r"error: (\w+)", result.stderr) == ["k_a", "k_b"]
    assert "are in heavy, which it calls" in result.stderr
    # With -rdc the order of ptxas's lines says nothing about who calls whom.
    result = project.nvcc("-dc", "-maxrregcount=32", "callee_spills.cu", status=1)
    assert re.findall(r"error: (\w+)", result.stderr) == ["k_a", "k_b"]


def test_recursion_is_named_as_the_cause_of_spills(project):
    project.copy("stack_kinds.cu")
    project.budget('[[kernel]]\nname = "k_rec"\nmax_spill_bytes = 0\n')
    assert "recursive" in project.nvcc("-c", "stack_kinds.cu", status=1).stderr


def test_a_compiler_failure_passes_through_and_removes_the_record(project):
    project.write("k.cu", light())
    project.nvcc("-c", "k.cu")
    project.write("k.cu", "__global__ void k() { nonsense; }\n")
    plain = project.run(NVCC, "-arch=sm_80", "-c", "k.cu", status="fail")
    assert project.nvcc("-c", "k.cu", status=plain.returncode).stderr == plain.stderr
    assert not (project / "k.o.kernels.json").exists()


def test_a_failure_in_ptxas_shows_its_error_and_no_figures(project):
    project.copy("too_much_smem.cu")
    plain = project.run(NVCC, "-arch=sm_80", "-cubin", "too_much_smem.cu", status="fail")
    assert project.nvcc("-cubin", "too_much_smem.cu", status=plain.returncode).stderr == plain.stderr


def test_of_several_sources_none_is_left_unchecked_when_one_fails(project):
    project.write("a.cu", light())
    project.write("b.cu", "nonsense")
    project.nvcc("-c", "a.cu", "b.cu", status="fail")
    assert not (project / "a.o").exists()


@pytest.mark.toolkit
def test_warnings_and_advisories_come_through_and_can_fail_the_build(project):
    project.copy("advisory_wgmma.cu", "advisory_setmaxnreg.cu")
    project.write("k.cu", '#include "advisory_wgmma.cu"\n__global__ void unused() { int ptxas; }\n')
    command = ["-arch=sm_90a", "-cubin", "k.cu"]
    plain = project.run(NVCC, *command).stderr
    assert "Performance Loss" in plain and "never referenced" in plain
    assert project.nvcc(*command).stderr == plain
    project.budget('[defaults]\nadvisories = "error"\n')
    failed = set(re.findall(r"error: (\w+) .* advisory C75", project.nvcc(*command, status=1).stderr))
    assert "wg_touch" in failed and "wg_ok" not in failed
    assert "error: ptxas advisory C7508" in project.nvcc("-arch=sm_90a", "-cubin", "advisory_setmaxnreg.cu",
                                                         status=1).stderr


@pytest.mark.parametrize("arguments, env", [
    (["-Xptxas", "-O3 -v"], {}), (["--ptxas-options=--verbose,-O2"], {}), (["-res-usage"], {}),
    (["-optf", "outer.rsp"], {}), ([], {"NVCC_APPEND_FLAGS": "-Xptxas=-v"})])
def test_a_report_that_the_user_asked_for_is_shown_once(project, arguments, env):
    project.write("k.cu", light())
    project.write("outer.rsp", '"--options-file"\r\ninner.rsp\r\n')
    project.write("inner.rsp", "-Xptxas -v")
    result = project.nvcc("-cubin", "k.cu", *arguments, env=env)
    assert len(ptxas_figures(result.stderr)) == 1 and result.stderr.count("Used") == 1


@pytest.mark.parametrize("arguments, env, output", [
    (["-cubin", "k.cu"], {}, "k.cubin"),
    (["-fatbin", "-odir", "out", "k.cu"], {}, "out/k.fatbin"),
    (["-lib", "k.cu"], {}, "a.a"),
    (["-cubin", "--options-file", "a b.rsp"], {}, "out/x y.cubin"),
    (["k.cu"], {"NVCC_PREPEND_FLAGS": "-cubin", "NVCC_APPEND_FLAGS": "-o out/env.cubin"}, "out/env.cubin"),
    (["-x", "cu", "-cubin", "k.cpp", "--output-file=z.cubin"], {}, "z.cubin"),
])
def test_the_output_is_found_however_it_is_named(project, arguments, env, output):
    for name in ("k.cu", "k.cpp"):
        project.write(name, light())
    project.write("a b.rsp", '-o "out/x y.cubin" k.cu')
    (project / "out").mkdir()
    project.budget(TIGHT)
    project.nvcc(*arguments, env=env, status=1)
    assert not (project / output).exists()
    assert list(project.kernels(output + ".kernels.json")) == ["light"]


def test_dev_null_and_standard_input_are_gated_and_nothing_else_is_touched(project):
    project.budget(TIGHT)
    result = project.nvcc("-x", "cu", "-cubin", "-", "-o", "/dev/null", input=light(), status=1)
    assert "light [sm_80]" in result.stderr
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode) and not os.path.exists("/dev/null.kernels.json")


@pytest.mark.toolkit
@pytest.mark.parametrize("arguments", [["-c", "-t2"], ["-o", "app"], ["-o", "app", "-t2"]])
def test_each_kernel_of_several_sources_gets_its_own(project, arguments):
    launch = "void use_{0}() {{ same<<<1, 1>>>(0, 0); }}\n"
    project.write("a.cu", heavy("same", 64).replace("__global__", "static __global__") + launch.format("a"))
    project.write("b.cu", heavy("same", 2).replace("__global__", "static __global__") + launch.format("b")
                  + "int main() {}\n")
    project.nvcc(*arguments, "a.cu", "b.cu")
    registers = {k["source"]: k["registers"] for k in project.report(".")["kernels"]}
    assert set(registers) == {"a.cu", "b.cu"} and registers["a.cu"] > 64 > registers["b.cu"]


@pytest.mark.parametrize("arguments", [["--version"], ["-E", "k.cu"], ["-M", "k.cu"], ["-ptx", "k.cu"],
                                       ["--dryrun", "--objdir-as-tempdir", "-c", "k.cu"], ["-c", "host.cpp"],
                                       ["-v", "__cmake_determine_cuda"], []])
def test_what_cannot_give_figures_is_exactly_as_without_us(project, arguments):
    project.write("k.cu", light())
    project.write("host.cpp", "int x;\n")
    project.budget("not a budget")
    plain = project.run(NVCC, *arguments, status=None)
    files = set(project.path.iterdir())
    wrapped = project.kb(NVCC, *arguments, status=plain.returncode)
    assert re.sub(r"tmpxft_\w+", "", wrapped.out) == re.sub(r"tmpxft_\w+", "", plain.out)
    assert set(project.path.iterdir()) == files


def test_the_machine_code_is_the_same(project):
    project.write("k.cu", heavy())
    project.run(NVCC, "-arch=sm_80", "-cubin", "k.cu", "-o", "plain.cubin", "-Xptxas=-v")
    project.nvcc("-cubin", "k.cu")
    assert (project / "k.cubin").read_bytes() == (project / "plain.cubin").read_bytes()


def test_the_four_modes(project):
    project.write("k.cu", light())
    project.budget(TIGHT)
    record = project / "k.cubin.kernels.json"
    command = [NVCC, "-arch=sm_80", "-cubin", "k.cu"]
    assert project.kb("--mode", "off", *command).out == "" and not record.exists()
    assert project.kb("--mode=record", *command).out == "" and record.exists()
    warned = project.kb(*command, env={"KERNEL_BUDGET_MODE": "warn"}).stderr
    assert "warning: light" in warned and "error" not in warned and (project / "k.cubin").exists()
    project.kb("check", ".", status=1)
    project.kb("--mode", "error", *command, env={"KERNEL_BUDGET_MODE": "warn"}, status=1)
    assert "KERNEL_BUDGET_MODE" in project.kb(*command, env={"KERNEL_BUDGET_MODE": "loud"}, status=2).stderr


def test_a_bad_budget_is_refused_before_the_compiler_runs(project):
    project.write("k.cu", light())
    project.budget("[defaults]\nmax_regs = 32\n")
    result = project.nvcc("-c", "k.cu", status=2)
    assert "kernel-budget.toml:2: unknown key 'max_regs'; did you mean 'max_registers'?" in result.stderr
    assert project.compiles() == []
    assert "no such budget" in project.kb("--budget", "typo.toml", NVCC, "-c", "k.cu", status=2).stderr


def test_the_budget_is_the_option_then_the_variable_then_the_nearest_to_the_source(project):
    project.write("lib/src/k.cu", light())
    project.write("lib/kernel-budget.toml", "[[kernel]]\nsource = 'src/**'\nmax_registers = 1\n")
    project.write("two.toml", "[defaults]\nmax_registers = 2\n")
    project.budget("[defaults]\nmax_registers = 3\n")
    command = [NVCC, "-arch=sm_80", "-cubin", "lib/src/k.cu"]
    assert "budget is 1" in project.kb(*command, status=1).stderr
    assert "budget is 1" in project.kb("check", "k.cubin.kernels.json", status=1).stdout
    variable = {"KERNEL_BUDGET_FILE": "two.toml"}
    assert "budget is 2" in project.kb(*command, env=variable, status=1).stderr
    assert "budget is 3" in project.kb("--budget", "kernel-budget.toml", *command, env=variable, status=1).stderr


def test_debug_builds_are_skipped_unless_asked_for(project):
    project.write("k.cu", light())
    project.budget(TIGHT)
    assert project.nvcc("-G", "-cubin", "k.cu").out == ""
    assert "1 skipped as debug builds" in project.kb("check", ".", status=2).stdout
    project.budget('debug_builds = "check"\n' + TIGHT)
    project.nvcc("-G", "-cubin", "k.cu", status=1)


@pytest.mark.toolkit
def test_ptx_only_code_is_unmeasured(project):
    project.write("k.cu", light())
    project.write("real.cu", light("real"))
    command = ["-gencode", "arch=compute_80,code=compute_80", "-c", "k.cu"]
    project.budget('unmeasured = "error"\n')
    assert "code=sm_XX" in project.nvcc(*command, status=1).stderr
    project.budget('unmeasured = "allow"\n')
    assert project.nvcc(*command).out == project.nvcc("-c", "real.cu").out == ""
    assert project.kb("check", ".").stdout == (
        "The kernels were only measured.\n1 kernel, 1 architecture, 1 unmeasured; "
        "nothing is enforced, as the budget has no limits and no baseline\n")


def test_very_long_names_demangle_match_and_are_shortened(project):
    project.copy("names_hard_demangle.cu")
    project.budget("[[kernel]]\nname = 'longname<*Shape<190>*>'\nmax_registers = 1\n")
    result = project.nvcc("-std=c++20", "--extended-lambda", "-cubin", "names_hard_demangle.cu", status=1)
    assert result.stderr.count("error: longname<") == 1 and max(map(len, result.stderr.splitlines())) < 400
    longest = max(project.report(".")["kernels"], key=lambda k: len(k["symbol"]))
    assert len(longest["symbol"]) > 1024 and longest["name"].count("SomeRatherLongCutlassLikeTileShape<") == 190
    pattern = re.search(r"explain '(.*)' ", result.stderr)[1]
    assert longest in project.report("--kernel", pattern, ".")["kernels"]


def test_the_drop_in_finds_the_real_nvcc_and_never_itself(project):
    project.write("k.cu", light())
    project.budget(TIGHT)
    (project / "copy").mkdir()
    (project / "copy/nvcc").symlink_to(shutil.copy(KB, project / "kernel-budget"))
    path = {"PATH": f"{DROP_IN.parent}:{project / 'copy'}:{os.environ['PATH']}"}
    for command in (["nvcc"], [KB, "nvcc"], [KB, DROP_IN]):
        result = project.run(*command, "-arch=sm_80", "-cubin", "k.cu", env=path, status=1)
        assert result.stderr.count("error:") == 1 and project.compiles()[0].count(str(NVCC)) == 1
    alone = {"PATH": str(DROP_IN.parent)}
    assert "no real nvcc" in project.run(DROP_IN, "--version", env=alone, status=2).stderr
    assert "release" in project.run(DROP_IN, "--version", env={**alone, "KERNEL_BUDGET_NVCC": NVCC}).stdout
    forwarder(project, "loop/nvcc", f'"{DROP_IN}"')
    looped = project.run(DROP_IN, "--version", env={"PATH": project / "loop"}, status=2)
    assert "leads back to kernel-budget" in looped.stderr


def test_records_can_go_to_a_folder_of_their_own(project):
    elsewhere = {"KERNEL_BUDGET_RECORDS": project / "records"}
    for folder in "ab":
        project.write(f"{folder}/k.cu", light(folder))
        project.nvcc("-c", "k.cu", cwd=folder, env=elsewhere)
    assert not list(project.path.glob("[ab]/*.json"))
    assert set(project.kernels("records")) == set(project.kernels(".", env=elsewhere)) == {"a", "b"}


def test_a_half_measured_build_never_passes(project):
    project.budget("")
    project.write("a.cu", light("a"))
    project.write("b.cu", light("b"))
    project.nvcc("-c", "a.cu")
    project.run(NVCC, "-arch=sm_80", "-c", "b.cu")
    assert "b.o: error: unmeasured: built without kernel-budget" in project.kb("check", ".", status=2).stdout
    project.kb("check", "--partial", ".")
    project.kb("report", "--format", "json", "-o", "saved.json", ".")
    project.kb("check", "saved.json", status=2)
    assert "1 CUDA object with no record" in project.kb("doctor", ".", status=1).stdout
    project.nvcc("-c", "b.cu")
    assert json.loads(project.kb("check", "--format", "json", ".").stdout)["summary"]["kernels"] == 2
    project.run(NVCC, "-arch=sm_90", "-c", "b.cu")
    project.kb("check", ".", status=2)
    (project / "b.cu").unlink()
    assert list(project.kernels(".")) == ["a"]


def test_make_s_jobserver_reaches_the_compiler(project):
    if "--jobserver" not in project.run(NVCC, "--help").stdout:
        pytest.skip("this nvcc does not use the jobserver")
    project.write("k.cu", light())
    project.write("Makefile", f"all:\n\t+{KB} {NVCC} --jobserver -t 2 {' '.join(TWO_ARCHS)} -fatbin k.cu\n")
    assert project.run("make", "-s", "-j3").stderr == ""
    assert len(project.report(".")["kernels"]) == 2
