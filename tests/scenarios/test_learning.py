"""What the baseline learns from a profile, and `check` and `diff` of profiles."""
import json
import re
import shutil

import pytest
from harness import ROOT
from stand_in import autotuning, cubin_of, profile
from test_triton import caches_of, names

KNOWN_TIMES = r",(launch|known_\w+):[^,\s]+"  # What the model expects of a launch that was learnt.
SAMPLES = ROOT / "tests" / "data" / "formats"
SOURCE = """
extern "C" __global__ void blur(float* p, int n) {
  __shared__ float table[256];
  table[threadIdx.x % 256] = p[0];
  __syncthreads();
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) p[i] = table[255 - i % 256];
}
extern "C" __global__ void clear(float* p) { p[threadIdx.x] = 0; }
"""
# It has no source in the project, like a kernel that JAX compiles.
AT_RUN_TIME = 'extern "C" __global__ void fusion(float* p) { for (int i = 0; i < 999; ++i) p[0] = p[0] * 0.9f + 1; }'
BOTH = ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=sm_90"]
USUAL = "blur(4096, 1024, 0, 2048, shared=70000, ns=8000)\nclear(1, 32, 0, ns=2000)"


def record(project, launches=USUAL, output="run", source=SOURCE, fusion=AT_RUN_TIME):
    profile(project, f"module = load({str(cubin_of(source))!r})\n"
                     "blur, clear = Kernel(module, 'blur', 8, 4), Kernel(module, 'clear', 8)\n"
                     f"fusion = Kernel(load({str(cubin_of(fusion))!r}), 'fusion', 8)\n{launches}", output=output)


def build(project, source=SOURCE, targets=BOTH, **expected):
    project.write("k.cu", source)
    (project / "build").mkdir(exist_ok=True)
    return project.nvcc(*targets, "-std=c++17", "-c", "k.cu", "-o", "build/k.o", **expected)


def learnt(project, name):
    """What each row of that kernel has learnt."""
    rows = re.findall(rf"(?m)^.* kernel {name}$", project.read("kernel-budget.lock"))
    return [" ".join(re.findall(r"(?:share|\w*launch|parameters)=\S+", row)) for row in rows]


def judged_launch(project, name="blur"):
    return project.report("--kernel", name, "--arch", "sm_90", "build")["kernels"][0].get("judged_launch")


@pytest.fixture
def adopted(project):
    build(project)
    project.kb("init", "build")
    return project


@pytest.fixture
def taught(adopted):
    record(adopted)
    adopted.kb("baseline", "accept", "run")
    return adopted


def test_the_example_fails_only_once_its_launch_is_known(project):
    """The profile is the one that a real GPU gave for the example."""
    shutil.copytree(ROOT / "examples/profile", project.path, dirs_exist_ok=True)
    adopt, on_gpu, learn, edit = re.findall(r"(?s)```sh\n(.*?)```", project.read("README.md"))
    assert on_gpu.startswith("kernel-budget profile -o run1")
    project.run("bash", "-ec", adopt)
    source = project.read("smooth.cu")
    assert "error" not in project.run("bash", "-ec", edit.replace("! make", "make")).out
    project.write("smooth.cu", source)
    shutil.copytree(SAMPLES / "profile-1", project / "run1")
    ramp, smooth = map(int, re.findall(r'"nanoseconds":(\d+)', project.read("run1/profile.json")))
    assert re.search(rf"(?m)^smooth +{smooth / (ramp + smooth):.0%} +8 ", project.run("bash", "-ec", learn).stdout)
    text = project.run("bash", "-ec", edit).out
    assert "at 1024 threads that is 1 block per SM instead of 2" in text
    assert "it took 90% of the GPU time and had blocks of 1024 threads and 98304 bytes of dynamic shared memory" in text


def test_the_stored_lock_file_with_launches_is_read_whole(project):
    shutil.copy(SAMPLES / "baseline-3-profiled.lock", project / "kernel-budget.lock")
    project.budget("[baseline]\n")
    assert "0 rows added, 0 changed" in project.kb("baseline", "accept", SAMPLES / "profile-1").stdout
    project.write("kernel-budget.lock", project.read("kernel-budget.lock").replace("block:1024", "block:1024x2"))
    assert "kernel-budget.lock:6: expected a launch such as" in project.kb("check", SAMPLES / "profile-1",
                                                                           status=2).stderr


def test_accept_adds_launches_to_every_architecture_and_keeps_the_other_facts(adopted):
    before = adopted.read("kernel-budget.lock")
    record(adopted, source=SOURCE.replace("table[256]", "table[512]"))
    assert "0 rows added, 4 changed, 0 removed" in adopted.kb("baseline", "accept", "run").stdout
    assert learnt(adopted, "blur") == ["share=80 launch=block:1024,grid:4096,shared:70000,2:2048 parameters=8,4"] * 2
    assert re.sub(r" (share|launch|parameters)=\S+|" + KNOWN_TIMES, "", adopted.read("kernel-budget.lock")) == before
    build(adopted, targets=[*BOTH, "-gencode=arch=compute_89,code=sm_89"])
    adopted.kb("baseline", "accept", "build")
    assert learnt(adopted, "clear") == ["share=20 launch=block:32,grid:1"] * 3


def test_the_noise_of_a_second_run_changes_no_line(adopted):
    def accept(times):
        record(adopted, "\n".join(f"blur({grid}, 256, 0, 64, ns={ns})" for grid, ns in enumerate(times[:-1], 1))
               + f"\nclear(1, 32, 0, ns={times[-1]})")
        adopted.kb("baseline", "accept", "run")
        return adopted.read("kernel-budget.lock")

    first = accept([3000, 2990, 700, 690, 2800])  # Near 27.5%, and with two close races.
    assert accept([2990, 3100, 690, 720, 2700]) == first
    assert accept([100, 100, 100, 9000, 100]) != first


def test_launches_that_vary_are_learnt_in_coarser_terms(adopted):
    record(adopted, "for n in range(1, 50): blur(n, 256, 0, n)\nblur(1, 1024, 0, 1, ns=1)")
    adopted.kb("baseline", "accept", "run")
    assert learnt(adopted, "blur")[0] == "share=100 launch=block:256 rare_launch=block:1024"
    bounded = SOURCE.replace("void blur", "void __launch_bounds__(512) blur")
    assert "no longer launches with 1024 threads, as it did in the profile" in build(adopted, bounded, status=1).out
    adopted.kb("baseline", "accept", "build")
    assert build(adopted, bounded).out == ""


def test_each_architecture_is_judged_at_the_launch_if_it_fits_there(taught):
    # Two blocks of 70,000 bytes and the table fit the 164 KiB of sm_80, until the table has 16 KiB.
    text = build(taught, SOURCE.replace("table[256]", "table[4096]"), status=1).out
    assert "[sm_80]" in text and "1 block per SM instead of 2" in text and "sm_90" not in text
    record(taught, USUAL.replace("70000", "200000"))
    taught.kb("baseline", "accept", "run")
    assert build(taught).out == ""
    assert "no longer launches" in build(taught, SOURCE.replace("[256]", "[10000]"), BOTH[1:], status=1).out


def test_a_rule_wins_over_what_was_learnt(taught):
    assert judged_launch(taught) == dict(block=[1024, 1, 1], grid=[4096, 1, 1], dynamic_shared_memory=70000,
                                         arguments={"2": 2048})
    taught.budget('[[kernel]]\nname = "blur"\nblock_size = [1, 256]\ngrid_size = [4096, 8]\narguments = { 2 = 7 }\n'
                  "dynamic_shared_memory = 0\n")
    assert judged_launch(taught) == dict(block=[1, 256, 1], grid=[4096, 8, 1], dynamic_shared_memory=0,
                                         arguments={"2": 7})
    build(taught, SOURCE.replace("table[256]", "table[4096]"))
    taught.budget("[defaults]\nblock_size = [64, 32]\n")
    assert "kernel-budget.toml:2: 'block_size' should be" in taught.kb("check", "build", status=2).stderr


def test_arguments_are_forgotten_when_the_parameters_change(taught):
    build(taught, SOURCE.replace("p, int n", "p, float unused, int n"))
    assert judged_launch(taught)["arguments"] == {}
    taught.kb("baseline", "accept", "build")
    assert learnt(taught, "blur")[0] == "share=80 launch=block:1024,grid:4096,shared:70000"


def test_another_instance_of_a_template_does_not_inherit_the_launch(project):
    source = ("template <int N> __global__ void __launch_bounds__(N) fill(float* p) { p[threadIdx.x] = N; }\n"
              "template __global__ void fill<1024>(float*);\n")
    build(project, source)
    project.kb("init", "build")
    profile(project, f"Kernel(load({str(cubin_of(source))!r}), '_Z4fillILi1024EEvPf', 8)(1, 1024, 0)")
    project.kb("baseline", "accept", "run")
    assert "launch=block:1024" in project.read("kernel-budget.lock")
    assert build(project, source.replace("1024", "256")).out == ""


def test_of_two_static_kernels_of_one_name_only_the_one_that_ran_learns(project):
    source = "static __global__ void work(float* p) { __shared__ float s[SIZE]; s[*(int*)p] = 1; *p = s[0]; }\n"
    source += "void call_SIZE() { work<<<1, 1>>>(0); }\n"
    for size in ("64", "128"):
        project.write(f"k{size}.cu", source.replace("SIZE", size))
        project.nvcc("-arch=sm_90", "-c", f"k{size}.cu")
    project.kb("init", ".")
    profile(project, f"Kernel(load({str(cubin_of(source.replace('SIZE', '64')))!r}), '_Z4workPf', 8)(1, 32, 0)")
    project.kb("baseline", "accept", "run")
    assert learnt(project, r"work\(float\*\)") == ["", "share=100 launch=block:32,grid:1"]


def test_check_warns_where_the_launches_no_longer_match(taught):
    taught.budget('[[kernel]]\nname = "clear"\nmax_stack = 0\n')
    assert "warning" not in taught.kb("check", "run").stdout
    record(taught, "blur(8192, 512, 0, 2048, shared=70000)")
    text = taught.kb("check", "run").stdout
    assert re.search(r"warning: blur .*launched as 8192 blocks of 512 threads.* has 4096 blocks of 1024 threads", text)
    assert "warning: clear did not run; in the baseline it takes 20% of the GPU time" in text
    taught.kb("baseline", "prune", "run")
    taught.kb("baseline", "accept", "run")
    assert "warning" not in taught.kb("check", "run").stdout
    assert learnt(taught, "clear") == ["launch=block:32,grid:1"] * 2


def test_code_from_run_time_is_gated_beside_a_build(adopted):
    launches = USUAL + "\nfusion(1, 32, 0)"
    record(adopted, launches)
    assert "1 row added" in adopted.kb("baseline", "accept", "run").stdout
    assert "stale" not in adopted.kb("check", "build").stdout
    adopted.kb("baseline", "prune", "build")
    record(adopted, launches, fusion=AT_RUN_TIME.replace("0.9f", "0.9"))
    assert "fusion [sm_90] gained double-precision" in adopted.kb("check", "run", status=1).stdout
    assert "gained double-precision" in adopted.kb("baseline", "accept", "run").stdout
    adopted.kb("check", "run")


def test_a_profile_alone_can_start_a_baseline(project):
    record(project)
    project.kb("init", "run")
    assert learnt(project, "clear") == ["share=20 launch=block:32,grid:1"]
    assert "violation" not in project.kb("check", "run").stdout


def test_a_profile_in_a_build_directory_is_not_part_of_the_build(adopted):
    record(adopted, "fusion(1, 32, 0)", output="build/run")
    assert {kernel["name"] for kernel in adopted.report("build")["kernels"]} == {"blur", "clear"}


def test_diff_shows_kernels_launches_and_copies_that_changed(project):
    library = "Kernel(module, 'nvjet_gemm')(1, 32, count={}, caller=ctypes.CDLL(FOLDER / 'libcublas.so.13'))"
    record(project, f"{USUAL}\n{library.format(1)}\ndriver.upload(64, 100)", "old")
    record(project, f"blur(2048, 1024, 0, 2048, shared=70000, count=2)\nfusion(1, 32, 0)\n{library.format(3)}\n"
                    "driver.upload(64, 100)\ndriver.upload(32, 100)\ndriver.fill(8, 100)", "new")
    changes = json.loads(project.kb("diff", "--format=json", "old", "new").stdout)["changes"]
    found = {(change["new"] or change["old"])["name"]: (change["kind"], change["message"]) for change in changes}
    assert {name: kind for name, (kind, _) in found.items()} == {
        "blur": "changed", "nvjet_gemm": "changed", "host to device": "changed", "fusion": "added", "fills": "added",
        "clear": "removed"}
    assert re.match(r"launches 1 -> 2, launch \(4096 blocks .*\) -> \(2048 blocks ", found["blur"][1])
    assert (found["nvjet_gemm"][1], found["host to device"][1]) == ("launches 1 -> 3", "count 1 -> 2, bytes 64 -> 96")
    for form in ("table", "markdown", "csv"):
        assert "host to device" in project.kb("diff", "--format", form, "old", "new").stdout
    assert project.kb("diff", "old", "old").stdout.splitlines() == [
        "No kernel got worse.",
        "Whether any kernel's code changed is unknown: a profile lacks the code of some kernels."]
    record(project, USUAL, "own")
    assert project.kb("diff", "--code", "own", "own").stdout == "No kernel's code changed.\n"


def test_what_ran_says_who_won_tritons_autotuning(project):
    cache = caches_of("3.6") / "group"
    cubins = {kernel["triton"]["tiles"][0]: str(path) for path in cache.glob("*/scale.cubin")
              for kernel in project.report(path)["kernels"]}
    tuning = autotuning(cubins)
    for winners in ([128], [512], [1024], [128, 1024], []):
        profile(project, f"{tuning}for tile in {winners}: scale[tile](64, 32, 0, 0)", env={"TRITON_CACHE_DIR": cache})
        kernels = project.report("run")["kernels"]
        judged = sorted(each["triton"]["tiles"][0] for each in kernels if not each["triton"]["lost_autotuning"])
        assert judged == (winners or [128, 512, 1024])
    assert sorted(names(project, "run")) == names(project, cache) == sorted(names(project, "run", cache))

    project.kb("init", cache)
    before = project.read("kernel-budget.lock")
    profile(project, f"Kernel(load({cubins[512]!r}), 'scale', 8, 8)(64, 32, 0, 0)", env={"TRITON_CACHE_DIR": cache})
    project.kb("baseline", "accept", "run")
    assert [row for row in project.read("kernel-budget.lock").splitlines() if "share=100" in row and "tiles=512" in row]
    # The winner is recorded as it ran, so its weights are those of that launch.
    learnt = rf" (share|launch)=\S+|{KNOWN_TIMES}|(?<=wide_access):\d+"
    assert re.sub(learnt, "", project.read("kernel-budget.lock")) == re.sub(learnt, "", before)
    assert "warning" not in project.kb("check", "run").stdout
