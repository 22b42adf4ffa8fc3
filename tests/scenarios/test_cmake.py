"""The CMake module, under each generator and both CMake versions."""
import re
import shutil

import pytest
from harness import (CAPPED, CUDA_BIN, DROP_IN, KB, NVCC, PREFIX, ROOT, Project, heavy, light, reported_figures,
                     shared, tool)

HEAD = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX CUDA)\n"
ENABLE = "find_package(KernelBudget REQUIRED)\nkernel_budget_enable()\n"
NO_EDIT = f"-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES={PREFIX}/share/kernel-budget/Enable.cmake"
GENERATORS = ["Unix Makefiles", "Ninja", "Ninja Multi-Config"]


def forbid(project, name):
    project.budget(f"[[kernel]]\nname = '{name}'\nmax_registers = 1\n" if name else "[defaults]\nmax_registers = 255\n")


def test_cub_and_thrust_for_two_architectures_under_the_bare_launcher(project):
    project.copy("names_cub_thrust.cu")
    project.write("own.cu", light())
    project.write("CMakeLists.txt", HEAD + "add_library(k names_cub_thrust.cu)\nadd_library(own own.cu)\n"
                  "target_compile_options(k PRIVATE --extended-lambda)\n"
                  "target_compile_features(k PRIVATE cuda_std_17)\n")
    project.budget('[defaults]\nmax_spill_bytes = 0\n[[kernel]]\nname = "own"\nmax_registers = 40\n'
                   'max_shared_memory = 1024\n[[kernel]]\nname = "cub::*"\nmax_spill_bytes = "none"\n')
    project.configure(f"-DCMAKE_CUDA_COMPILER_LAUNCHER={KB}", architectures="80-real;90-real")
    assert not re.search("ptxas|note|warning|error", project.build().out)
    expected = project.plain_figures("-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90",
                                     "--extended-lambda", "-std=c++17", "-fatbin", project / "names_cub_thrust.cu")
    library = [k for k in project.report("build")["kernels"] if k["source"] == "names_cub_thrust.cu"]
    assert len(expected) >= 8 and reported_figures(library) == expected
    assert not any(re.search(r"SM_800|_NS\b", k["name"]) for k in library)
    callee = heavy("inner").replace("__global__", "__device__ __noinline__") + \
        f"__global__ void {CAPPED} own(float* p, int n) {{ inner(p, n); }}\n"
    for source, message in [(heavy("own"), "registers; the budget is 40"), (heavy("own", 48, CAPPED), "spills"),
                            (callee, "are in inner, which it calls"), (shared("own"), "4096 bytes of shared memory")]:
        project.write("own.cu", source)
        for _ in range(2):
            assert message in project.build(status="fail").out


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("version", ["system", "current"])
def test_every_kind_of_target_is_rechecked_without_compiling(tmp_path, generator, version):
    project = Project(tmp_path / "my project")
    cmake = "cmake" if version == "system" else tool("cmake", "current")
    project.write("CMakeLists.txt", HEAD + "add_subdirectory(sub)\nadd_executable(app main.cpp)\n"
                  "target_link_libraries(app st sh ob rdc)\nset_property(TARGET app PROPERTY "
                  "CUDA_SEPARABLE_COMPILATION ON)\ninstall(TARGETS app st sh ob rdc EXPORT p OBJECTS DESTINATION o)\n"
                  "install(EXPORT p DESTINATION cmake)\n")
    project.write("sub/CMakeLists.txt", 'add_library(st STATIC "s t.cpp")\nadd_library(sh SHARED sh.cu)\n'
                  'set_source_files_properties("s t.cpp" PROPERTIES LANGUAGE CUDA)\nadd_library(ob OBJECT ob.cu)\n'
                  "add_library(rdc STATIC rdc.cu ${MORE})\nset_property(TARGET rdc PROPERTY "
                  "CUDA_SEPARABLE_COMPILATION ON)\nadd_library(unused EXCLUDE_FROM_ALL ob.cu)\n")
    project.write("main.cpp", "void go();\nint main() { go(); }\n")
    for file, name in [("s t.cpp", "k_st"), ("sh.cu", "k_sh"), ("ob.cu", "k_ob")]:
        project.write(f"sub/{file}", light(name))
    project.write("sub/rdc.cu", "__device__ float far(float*, int);\n__global__ void k_rdc(float* p) "
                  "{ p[0] = far(p, 9); }\nvoid go() { k_rdc<<<1, 1>>>(0); }\n#ifndef MORE\n"
                  '#include "../pressure.cuh"\n__device__ __noinline__ float far(float* p, int n) '
                  "{ return pressure<64>(p, n); }\n#endif\n")
    project.write("sub/more.cu", light("k_more"))
    new_ninja = version == "current" and "Ninja" in generator
    ninja = [f"-DCMAKE_MAKE_PROGRAM={tool('ninja', 'current')}"] if new_ninja else []
    project.configure(NO_EDIT, "-DMORE=more.cu", *ninja, generator=generator, cmake=cmake)
    config = ["--config", "Release"] if "Multi" in generator else []

    def build(*argv, status=0):
        result = project.build(*config, *argv, cmake=cmake, status=status)
        return result.out if status == 0 else re.findall(r"error: (k_\w+)", result.out) or result.out

    def assert_idle(text):
        assert not re.search("Building|Linking|Checking", text), text

    build()
    assert len(project.compiles()) == 5
    assert_idle(build())
    forbid(project, "")  # The budget appears only now.
    assert "Checking" in (text := build()) and not re.search("Building|Linking", text)
    assert_idle(build())
    for target, name in [("st", "k_st"), ("sh", "k_sh"), ("app", "k_ob")]:
        forbid(project, name)
        # The object that fails is judged without a compile, and compiled by each build after that.
        for argv, compiles in [(["--target", target], 0), ([], 1)]:
            assert build(*argv, status="fail") == [name] and len(project.compiles()) == compiles
        forbid(project, "")
        build()
        assert len(project.compiles()) == 1
    # Only the device link, in a target with no CUDA source, knows that this kernel has more than 24 registers.
    project.budget("[[kernel]]\nname = 'k_rdc'\nmax_registers = 40\n")
    for _ in range(2):
        assert build("--target", "app", status="fail") == ["k_rdc"] and project.compiles() == []
    assert build("--target", "kernel-budget-check", status="fail") == ["k_rdc"]
    project.configure("-DKERNEL_BUDGET_MODE=warn", generator=generator, cmake=cmake)
    assert "warning: k_rdc" in build() and project.compiles() == []
    forbid(project, "misspelt")
    project.configure("-DKERNEL_BUDGET_MODE=error", generator=generator, cmake=cmake)
    assert "warning: the pattern 'misspelt' matches no kernel" in (text := build()) and "Linking" not in text
    forbid(project, "")
    assert "k_sh" in build("--target", "kernel-budget-report")
    assert "No problems" in project.kb("doctor", "build").stdout
    assert project.kernels("build")["k_rdc"]["variant"] == ("Release" if config else None)

    project.configure("-DMORE=", generator=generator, cmake=cmake)
    build()
    assert set(project.kernels("build")) == {"k_st", "k_sh", "k_ob", "k_rdc"}
    assert project.kb("check", "build").stdout.endswith("1 architecture, 1 object not built\n")
    project.run(cmake, "--install", "build", *config, "--prefix", "installed")
    for path in filter(lambda p: p.is_file(), (project / "installed").rglob("*")):
        contents = path.read_bytes().replace(bytes(CUDA_BIN.parent), b"")  # nvlink records the toolkit's path.
        assert "kernels." not in path.name and b"kernel-budget" not in contents
    build("--target", "clean")
    assert [p.name for p in (project / "build").rglob("*.kernels.*") if "more.cu" not in p.name] == []


@pytest.mark.parametrize("generator", GENERATORS[:2])
def test_an_existing_tree_is_measured_when_the_module_comes_or_leaves_off(project, generator):
    project.write("CMakeLists.txt", HEAD + "add_library(k k.cu)\n")
    project.write("k.cu", light())
    forbid(project, "light")
    project.configure(generator=generator)
    project.build()
    project.write("CMakeLists.txt", HEAD + ENABLE + "add_library(k k.cu)\n")
    project.build(status="fail")
    project.configure("-DKERNEL_BUDGET_MODE=off", generator=generator)
    project.build()
    project.kb("check", "build", status=2)
    project.configure("-DKERNEL_BUDGET_MODE=", generator=generator)
    project.build(status="fail")
    project.build(env={"KERNEL_BUDGET_MODE": "warn"})
    project.build(status="fail")
    assert project.compiles() == []
    forbid(project, "")
    project.build()
    assert "Checking" not in project.build().out


@pytest.mark.parametrize("generator", GENERATORS[:2])
def test_the_accept_target_works_on_a_failed_build_and_only_the_failed_object_is_compiled(project, generator):
    project.write("CMakeLists.txt", HEAD + ENABLE + "add_library(k k.cu)\nadd_library(j j.cu)\n")
    project.write("k.cu", heavy("k", 8))
    project.write("j.cu", light())
    project.configure("-DCMAKE_BUILD_TYPE=Release", generator=generator)
    project.build("--target", "k")
    assert "not built yet" in project.kb("init", "build", status=2).stderr
    project.build()
    project.budget("[baseline]\n")
    assert project.build().out.count("warning: the baseline has no rows for sm_80") == 1
    assert "no rows" in project.kb("doctor", "build", status=1).stdout
    (project / "kernel-budget.toml").unlink()
    project.kb("init", "build")
    assert "Linking" not in project.build().out
    assert "Checking" not in project.build().out
    before = project.read("kernel-budget.lock")
    project.write("k.cu", heavy("k", 48))
    assert "the baseline has" in project.build(status="fail").out and project.read("kernel-budget.lock") == before
    project.build("--target", "kernel-budget-accept")
    project.build()
    assert len(project.compiles()) == 1
    project.write("kernel-budget.lock", before)
    project.build(status="fail")


def test_a_callee_is_judged_with_its_caller_or_else_at_the_end(project):
    project.copy("link_kernel.cu", "link_callee.cu")
    project.write("CMakeLists.txt", HEAD + ENABLE + "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n"
                  "add_library(far link_callee.cu)\nif(APP)\nadd_executable(app link_kernel.cu)\n"
                  "target_link_libraries(app far)\nendif()\n")
    project.budget("[defaults]\nmax_spill_bytes = 0\n")
    project.configure()
    assert "error: the device function ext_rec" in project.build(status="fail").out
    project.configure("-DAPP=ON")
    assert re.findall(r"error: (\w+)", project.build(status="fail").out) == ["k_rec"]
    project.budget("[defaults]\nmax_spill_bytes = 0\n[[kernel]]\nname = 'k_rec'\nmax_spill_bytes = 'none'\n")
    assert "warning: k" not in project.build().out


def test_targets_budget_and_mode_can_be_named_and_a_subproject_is_left_alone(project):
    project.write("dep/CMakeLists.txt", HEAD + "find_package(KernelBudget REQUIRED)\nadd_library(a a.cu)\n"
                  "add_library(b b.cu)\nkernel_budget_enable(TARGETS a BUDGET ci/tight.toml MODE warn)\n")
    project.write("dep/ci/tight.toml", "[defaults]\nmax_registers = 1\n")
    for name in "ab":
        project.write(f"dep/{name}.cu", light(f"k_{name}"))
    project.configure(cwd="dep")
    assert re.findall(r"warning: (\w+)", project.build(cwd="dep").out) == ["k_a"]
    assert project.kernels("dep/build")["k_a"]["source"] == "../a.cu"
    project.write("CMakeLists.txt", HEAD + "add_subdirectory(dep)\n")
    project.configure()
    assert "kernel-budget" not in project.read("build/build.ninja").replace(str(project.path), "").replace(
        str(PREFIX / "share"), "").replace("/kernel-budget/KernelBudget", "")


def test_the_drop_in_as_the_compiler_sees_the_device_link_and_the_bare_launcher_does_not(project):
    project.copy("link_kernel.cu", "link_callee.cu")
    project.write("CMakeLists.txt", HEAD + "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n"
                  "set(CMAKE_EXPORT_COMPILE_COMMANDS ON)\nadd_executable(app link_kernel.cu link_callee.cu)\n")
    project.budget("[defaults]\nmax_registers = 64\n")
    project.configure(f"-DCMAKE_CUDA_COMPILER={DROP_IN}")
    assert "error: k_ext" in project.build(status="fail").out
    project.kb("check", "build", status=1)
    assert str(NVCC) in project.kb("doctor", "build").stdout
    project.configure(f"-DCMAKE_CUDA_COMPILER_LAUNCHER={KB}", build="bare")
    project.build(build="bare")
    assert "5 unmeasured" in project.kb("check", "bare").stdout
    assert "is not wrapped" in project.kb("doctor", "bare", status=1).stdout


def test_the_example_passes_and_its_one_line_regression_fails(project):
    shutil.copytree(ROOT / "examples/cmake", project.path, dirs_exist_ok=True)
    project.configure("-DCHECK_KERNEL_BUDGET=ON")
    assert not re.search("note|warning", project.build().out)
    project.write("src/blur.cu", project.read("src/blur.cu").replace("k_taps = 9;", "k_taps = 81;"))
    assert "src/blur.cu:6: error: filters::blur [sm_80] uses" in project.build(status="fail").out


@pytest.mark.parametrize("generator", GENERATORS[:2])
def test_a_full_build_tells_a_move_from_a_copy(project, generator):
    project.write("CMakeLists.txt", HEAD + ENABLE + "add_library(k a.cu b.cu)\n")
    project.write("a.cu", heavy("spilly", attributes=CAPPED) + heavy("mover", 16).split("\n", 1)[1])
    project.write("b.cu", "")
    project.configure(generator=generator)
    project.build()
    project.kb("init", "--strict", "build")
    project.write("a.cu", heavy("spilly", attributes=CAPPED))
    project.write("b.cu", heavy("mover", 16))
    project.build()
    assert "baseline: 1 excused, 1 moved" in project.kb("check", "build").stdout

    copy = heavy("spilly", attributes=CAPPED).replace("int n", "long n").split("\n", 1)[1]
    for text, error in [(heavy("mover", 48), r"mover \[sm_80\] uses \d+ registers; the baseline has"),
                        (heavy("mover", 48) + copy,
                         r"spilly\(float\*, long\) \[sm_80\] spills \d+ bytes; the budget is 0")]:
        project.write("b.cu", text)
        for _ in range(2):
            output = project.build(status="fail").out
            assert re.search(error, output)
        accept = re.search(r"`(kernel-budget baseline accept .*)`", output)[1]
        assert "--source b.cu --kernel " in accept and "\\" not in accept
        project.run("bash", "-c", accept)
        project.build()
