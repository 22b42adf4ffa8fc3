"""`tune`: its figures are the compiler's, it leaves the build alone, and it runs nothing but nvcc."""
import json
import re
import shutil

import pytest
from harness import CAPPED, NVCC, Project, heavy, light

RECORD = "k.cubin.kernels.json"


def tune(project, *argv, **options):
    return json.loads(project.kb("tune", "--format", "json", *argv, **options).stdout)


def figures(point):
    return {key: point[key] for key in ("registers", "spill_stores", "spill_loads")}


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built") / "project")
    project.write("k.cu", heavy() + light() + light("lighter"))
    project.write("build.log", project.nvcc("-cubin", "-Xptxas=-v", "k.cu").stderr)
    return project


@pytest.fixture
def edited(built, project):
    """Writes a copy of the record with a changed command. The program `marker` leaves a file if it is run."""
    project.write("marker/nvcc", f"#!/bin/sh\ntouch '{project / 'ran'}'\nexit 1\n").chmod(0o755)
    shutil.copy(project / "marker/nvcc", project / "marker/g++")

    def edit(change):
        record = json.loads(built.read(RECORD))
        change(record["record"]["command"])
        return project.write(RECORD, json.dumps(record))

    yield edit
    assert not (project / "ran").exists()


@pytest.mark.toolkit
@pytest.mark.parametrize("bounds, flags", [("", ["-maxrregcount=32"]), ("__launch_bounds__(256, 8)", [])])
def test_the_recommended_attribute_gives_the_promised_figures(project, bounds, flags):
    project.write("k.cu", heavy(attributes=bounds))
    project.nvcc("-cubin", "k.cu", *flags)
    result = tune(project, "heavy", ".")
    points = {point["cap"]: point for point in result["points"]}
    assert list(points) == [32, 40, 48, 64, 80, 128, 255]
    assert [points[cap]["blocks_per_sm"] for cap in (32, 40, 48, 64)] == [8, 6, 5, 4]
    assert all(points[cap]["spill_stores"] > 0 for cap in (32, 40, 48))
    assert result["recommended"]["cap"] == 64 and result["recommended"]["confirmed"]
    project.write("k.cu", heavy(attributes=result["recommended"]["attribute"]))
    real = project.plain_figures("-arch=sm_80", "-cubin", "k.cu", *flags)["_Z5heavyPfi", "sm_80"]
    assert figures(result["compiled"][-1]) == figures(real) and real["spill_stores"] == 0
    project.budget(result["recommended"]["rule"])
    project.nvcc("-cubin", "k.cu", *flags)
    project.kb("check", ".")


@pytest.mark.threaded
def test_estimates_are_those_of_ptxas(built, project):
    project.run(NVCC, "-arch=sm_80", "-ptx", built / "k.cu")
    points = tune(built, "--quick", "--caps", "40,32", "heavy", ".")["points"]
    assert [point["cap"] for point in points] == [32, 40]
    real = project.plain_figures("-arch=sm_80", "-cubin", "-maxrregcount=40", "k.ptx")["_Z5heavyPfi", "sm_80"]
    assert figures(points[1]) == figures(real)


def test_a_kernel_with_nothing_to_gain_is_left_alone(built):
    text = " ".join(built.kb("tune", "light", ".").stdout.split())
    assert "it needs no new one" in text and "only a timing" in text and "__maxnreg__" not in text


def test_a_cmake_command_is_repeated_without_touching_the_build(project, tmp_path):
    project.write("in clude/size.h", "#define LIVE 48\n")
    project.write("k.cu", '#include "size.h"\nstatic_assert(sizeof(TEXT) == 7 && FROM_FLAGS && __PIC__, "");\n'
                  "namespace {\n" + heavy(live="LIVE", attributes=CAPPED) + "}\n"
                  "void run() { heavy<<<1, 1>>>(0, 0); }\n")
    project.write("build/includes.rsp", '-I"../in clude"\n')
    project.write("build/kept/.keep", "")
    project.nvcc("-forward-unknown-to-host-compiler", f"-ccbin={shutil.which('g++')}", '-DTEXT="a; (b)"',
                 "--options-file", "includes.rsp", "-O3", "-std=c++17", "-Xcompiler=-fPIC", "-Wall", "--keep",
                 "--keep-dir", "kept", "-gencode=arch=compute_75,code=[compute_75,sm_80]", "-MD", "-MT", "k.o", "-MF",
                 "k.o.d", "-x", "cu", "-c", "../k.cu", "-o", "k.o", cwd="build",
                 env={"NVCC_APPEND_FLAGS": "-DFROM_FLAGS=1"})
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    before = snapshot(project.path)
    result = project.kb("tune", "--format", "json", "heavy", "build", env={"TMPDIR": scratch})
    assert snapshot(project.path) == before and not list(scratch.iterdir())
    assert result.stderr.startswith("kernel-budget: running ") and "-arch=compute_75" in result.stderr
    assert "left out" not in result.stderr
    assert json.loads(result.stdout)["recommended"]["attribute"] == "__launch_bounds__(1024, 1)"


def test_a_record_from_another_machine_uses_this_checkout(project, tmp_path):
    project.budget("")
    project.write("include/live.h", "#define LIVE 48\n")
    project.write("k.cu", "#include <live.h>\n" + heavy(live="LIVE"))
    project.nvcc("-cubin", "-Iinclude", "k.cu")
    project.path.rename(tmp_path / "moved")
    assert tune(Project(tmp_path / "moved"), "--quick", "--caps", 32, "heavy", RECORD)["points"][0]["registers"] == 32


def test_an_options_file_that_is_gone_is_named(project):
    project.write("k.cu", light())
    options = project.write("flags.rsp", "-use_fast_math\n")
    project.nvcc("-cubin", "-optf", "flags.rsp", "k.cu")
    options.unlink()
    assert "left out of the recorded command: --options-file=flags.rsp" in project.kb("tune", "light", ".").stderr


def test_a_separately_compiled_callee_sets_the_floor(project):
    project.write("caller.cu", "extern __device__ float wide(const float*, int);\n"
                  "__global__ void caller(float* p, int n) { p[0] = wide(p, n); }\n"
                  "int main() { caller<<<1, 1>>>(0, 0); }\n")
    project.write("wide.cu", '#include "pressure.cuh"\n'
                  "__device__ float wide(const float* p, int n) { return pressure<48>(p, n); }\n")
    project.nvcc("-dc", "caller.cu", "wide.cu")
    assert tune(project, "--quick", "caller", ".")["provisional"]
    linked = project.nvcc("-dlink", "-Xnvlink=-v", "caller.o", "wide.o").stderr
    result = tune(project, "--quick", "caller", ".")
    assert f"used {result['points'][0]['registers']} registers" in linked and not result["provisional"]
    assert "would not link: wide" in result["points"][0]["problem"]
    assert result["recommended"]["attribute"] is None


def test_the_recorded_program_is_never_run(project, edited):
    def swap_compiler(command):
        command[0] = str(project / "marker/nvcc")

    result = project.kb("tune", "--quick", "light", edited(swap_compiler))
    assert "marker" not in result.stderr


def test_options_that_run_other_programs_are_left_out(project, edited):
    def add_options(command):
        marker = project / "marker/g++"
        command += [f"-ccbin={marker}", "-Xcompiler", f"-wrapper,{marker}", f"-Xcompiler=-B{marker.parent}",
                    "-Xptxas", f"-O3;{marker}", "--run"]

    assert "will not run it" in project.kb("tune", "--quick", "light", edited(add_options), status=2).stderr

    def add_droppable(command):
        add_options(command)
        del command[-3:-1]

    ran, left_out = project.kb("tune", "--quick", "light", edited(add_droppable)).stderr.splitlines()
    assert "marker" not in ran and "--run" not in ran and "-wrapper" in left_out


@pytest.mark.parametrize("argument", ["-DA=$({})", "-I`{}`", "-DA=1,@{}"])
def test_values_that_a_shell_would_run_are_refused(project, edited, argument):
    record = edited(lambda command: command.append(argument.format(project / "marker/nvcc")))
    assert "will not run it" in project.kb("tune", "light", record, status=2).stderr


def test_an_unknown_toolkit_needs_the_users_word(built, project):
    record = json.loads(built.read(RECORD))
    for kernel in record["kernels"]:
        kernel["toolkit"] = "11.1"
    project.write(RECORD, json.dumps(record))
    assert "set KERNEL_BUDGET_NVCC" in project.kb("tune", "light", RECORD, status=2).stderr
    assert "The build used CUDA 11.1" in project.kb("tune", "--quick", "light", RECORD,
                                                    env={"KERNEL_BUDGET_NVCC": NVCC}).stdout


def test_inputs_without_a_command_say_why(built):
    built.kb("report", "--format", "json", "-o", "report.json", ".")
    for name in ("build.log", "report.json", "k.cubin"):
        assert "holds no compile command" in built.kb("tune", "heavy", name, status=2).stderr


def test_several_kernels_are_listed_and_bad_options_refused(built):
    assert "name one of:\n  light in k.cu\n  lighter in k.cu\n" in built.kb("tune", "light*", ".", status=2).stderr
    assert "--caps should be" in built.kb("tune", "--caps", "40,x", "light", ".", status=2).stderr
    assert "table, json and csv" in built.kb("tune", "--format", "sarif", "light", ".", status=2).stderr


def test_csv_goes_to_the_named_file(built, project):
    built.kb("tune", "--quick", "--caps", "32,64", "--format", "csv", "-o", project / "out.csv", "heavy", ".")
    header, tight, loose = (line.split(",") for line in project.read("out.csv").splitlines())
    assert header[:2] == ["cap", "registers"] and tight[:2] == ["32", "32"]
    assert (tight[-1], loose[0], loose[-1]) == ("false", "64", "true")


@pytest.mark.parametrize("sizes", [(4, 48), (48, 4)])
def test_a_source_that_is_built_twice_is_tuned_under_its_worst_command(project, sizes):
    project.write("k.cu", heavy(live="LIVE"))
    for name, size in zip("ab", sizes):
        project.nvcc("-cubin", f"-DLIVE={size}", "k.cu", "-o", f"{name}.cubin")
    assert "-DLIVE=48 " in project.kb("tune", "--quick", "--caps", 32, "heavy", ".").stderr


def test_a_variant_is_picked_and_a_misspelt_one_refused(project):
    project.write("k.cu", heavy(live="LIVE"))
    for name, size in [("Big", 48), ("Small", 4)]:
        project.nvcc("-cubin", f"-DLIVE={size}", "k.cu", "-o", f"{name}.cubin", env={"KERNEL_BUDGET_VARIANT": name})
    assert "-DLIVE=4 " in project.kb("tune", "--quick", "--variant", "Small", "heavy", ".").stderr
    assert "it has Big, Small" in project.kb("report", "--variant", "small", ".", status=2).stderr
    assert len(project.report(".", env={"KERNEL_BUDGET_VARIANT": "Small"})["kernels"]) == 2


@pytest.mark.parametrize("flags", [["-cubin"], ["-dc"]])
def test_fast_math_gets_no_credit_for_an_edit(project, flags):
    project.write("k.cu", heavy())
    project.nvcc(*flags, "k.cu")
    assert "edited" not in project.kb("tune", "--quick", "heavy", ".").stdout
    project.write("k.cu", "__global__ void heavy(float* p, int n) { p[n] = 1; }\n")
    text = " ".join(project.kb("tune", "heavy", ".").stdout.split())
    assert "has probably been edited" in text and "the spills stay the same" in text and "?" not in text


def test_a_block_that_is_too_large_is_named_and_the_suggested_command_ends_the_spills(project):
    project.write("k.cu", heavy(live=80, attributes="__launch_bounds__(1024)"))
    project.nvcc("-cubin", "k.cu")
    assert "try --block-size 512" in " ".join(project.kb("tune", "--quick", "heavy", ".").stdout.split())
    command = re.search(r"kernel-budget tune .*", project.kb("explain", "heavy", ".").stdout)[0]
    attribute = json.loads(project.run("bash", "-c", f"{command} --format json").stdout)["recommended"]["attribute"]
    project.write("k.cu", heavy(live=80, attributes=attribute))
    assert project.plain_figures("-arch=sm_80", "-cubin", "k.cu")["_Z5heavyPfi", "sm_80"]["spill_stores"] == 0


def test_each_suggested_command_reaches_its_own_kernel(project):
    project.budget("[defaults]\nmax_registers = 24\nseverity = 'warning'\n")
    launch = "void run() { heavy<<<1, 1>>>(0, 0); }\n"
    project.write("a.cu", heavy(live=32, attributes="static") + launch)
    project.write("b.cu", heavy(live=48, attributes="static") + launch + f"namespace fast {{\n{heavy(live=40)}}}\n")
    project.nvcc("-c", "-gencode=arch=compute_80,code=[sm_80,sm_86]", "a.cu", "b.cu")
    reached = set()
    for command in re.findall(r"kernel-budget tune .*", project.kb("explain", "--arch", "sm_86", "heavy", ".").stdout):
        result = json.loads(project.run("bash", "-c", f"{command} --quick --format json").stdout)
        reached.add((result["name"].split("(")[0], result["source"], result["arch"]))
    assert reached == {("heavy", "a.cu", "sm_86"), ("heavy", "b.cu", "sm_86"), ("fast::heavy", "b.cu", "sm_86")}
    assert 'source = "b.cu"' in tune(project, "--quick", "heavy", ".")["recommended"]["rule"]


def test_advice_for_a_template_warns_of_its_other_instances(project):
    project.write("k.cu", f"template <int N>\n{light()}template __global__ void light<1>(float*);\n")
    project.nvcc("-cubin", "k.cu")
    assert "every instance of the template" in project.kb("tune", "--quick", "light", ".").stdout
