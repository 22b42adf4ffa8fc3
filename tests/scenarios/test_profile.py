"""`profile` and its recorder, on a stand-in for the GPU. tests/gpu/confirm_profile.py does the same on a real one."""
import json
import os
import re
import shutil
import signal
import statistics
import subprocess

import pytest
from harness import KB, KERNELS, PREFIX
from stand_in import cubin_of, launches, libraries, profile, program, recorded

SOURCE = """
extern "C" __global__ void scale(float* p, int n, unsigned seed) {
  if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) p[i] *= (i ^ seed) * 2654435761u;
}
extern "C" __global__ void fade(float* p) { for (int i = 0; i < 999; ++i) p[0] = p[0] * 0.9 + 0.1; }
extern "C" __global__ void unused(float* p) { p[0] = 1; }
"""


@pytest.fixture
def kernels():
    """The start of a program that has `scale` and `fade`."""
    return (f"module = load({str(cubin_of(SOURCE))!r})\n"
            "scale, fade = Kernel(module, 'scale', 8, 4, 4), Kernel(module, 'fade', 8)\nP = POINTER_VALUE\n")


def counts(project, folder="run"):
    return {symbol: sum(launch["count"] for launch in each) for symbol, each in launches(project, folder).items()}


@pytest.mark.sanitized
def test_a_profile_has_each_launch_with_its_times_and_the_transfers(project, kernels):
    result = profile(project, kernels + """
for ns in (1000, 2000, 6000):
    scale((64, 2), (32, 8), P, 4096, 77, shared=512, ns=ns)
scale(8, 128, P, 100, 77, cluster=2, ns=500)
fade(1, 32, P, count=5, ns=8000)
driver.upload(4096, 300)
driver.upload(4096, 100)
driver.fill(64, 100)
print("the program's own output")
""")
    assert result.stdout == "the program's own output\n"
    assert "run: 2 kernels in 9 launches took 49.5 us on Stand-in GPU" in result.stderr
    assert launches(project)["scale"] == [
        dict(block=[32, 8, 1], grid=[64, 2, 1], dynamic_shared_memory=512, arguments={"2": 4096}, count=3,
             nanoseconds=9000, shortest=1000, longest=6000, deviation=round(statistics.pstdev([1000, 2000, 6000]))),
        dict(block=[128, 1, 1], grid=[8, 1, 1], cluster=[2, 1, 1], dynamic_shared_memory=0, arguments={"2": 100},
             count=1, nanoseconds=500, shortest=500, longest=500, deviation=0)]
    transfers = {kind: (each["count"], each["bytes"]) for kind, each in recorded(project)["transfers"].items()}
    assert transfers == {"host to device": (2, 8192), "fills": (1, 64)}
    [code] = (project / "run/code").iterdir()
    assert code.read_bytes() == cubin_of(SOURCE).read_bytes()

    table = project.kb("report", "run", env={"COLUMNS": 160}).stdout.splitlines()
    assert re.match(r"fade +80% +5 +8 us +sm_90 .* fp64", table[1]), table
    assert re.match(r"scale +19% +4 ", table[2]) and "unused" not in "".join(table)
    assert re.match(r" *0.8% +2 +200 ns +host to device, 8192 bytes", table[4])
    assert "50 us of GPU time in 1 process on Stand-in GPU" in table


def test_a_json_report_of_a_profile_stands_in_for_it(project, kernels):
    profile(project, kernels + "scale(4, 64, P, 200, 1, count=3)\ndriver.fill(64, 1000)")
    project.kb("report", "--format=json", "-o", "run.json", "run")
    assert project.kb("report", "run.json").stdout == project.kb("report", "run").stdout
    assert project.kb("report", "--format=csv", "run").stdout.splitlines()[1].endswith(",3,3000,75")
    assert "| `scale [sm_90]` | 75% |" in project.kb("report", "--format=markdown", "run").stdout


@pytest.mark.parametrize("arch", ["sm_75", "sm_80", "sm_90", "sm_120"])
def test_only_bounds_strides_and_flags_are_stored(project, arch):
    source = (KERNELS / "argument_uses.cu").read_text()
    body, expected = f"module = load({str(cubin_of(source, arch))!r})\n", {}
    for name, parameters in re.findall(r"KERNEL (\w+)\((.*)\)", source):
        parameters = parameters.split(", ")
        sizes = [8 if re.search(r"\*|64|size_t", each) else 1 if "bool" in each else 4 for each in parameters]
        # Small seeds and low addresses are the hardest to tell from flags and sizes.
        values = [4711 if "pin" in each else 1 for each in parameters]
        body += f"Kernel(module, {name!r}, *{sizes})(1, 32, *{values})\n"
        expected[name] = [str(i + 1) for i, each in enumerate(parameters) if "keep_" in each]
    profile(project, body)
    assert {name: list(each[0]["arguments"]) for name, each in launches(project).items()} == expected


def test_nothing_private_is_in_the_folder_even_while_the_command_runs(project, kernels):
    profile(project, kernels + """
scale(4, 64, P, 200, 987654321)
driver.synchronise()
import shutil, time
while "scale" not in "".join(part.read_text() for part in Path("run/recording").glob("*.json")):
    time.sleep(0.01)
shutil.copytree("run", "under-way", ignore=shutil.ignore_patterns("*.tmp"))
""", env={"SECRET_TOKEN": "hunter2"})
    for folder in ("run", "under-way"):
        text = "".join(path.read_text() for path in (project / folder).rglob("*.json"))
        assert "scale" in text
        assert not re.search(f"987654321|{0x7f1234567800}|hunter2|app.py|{project.path}", text)
    # That copy is what a kill of kernel-budget itself leaves.
    assert "the profile is incomplete" in project.kb("report", "under-way").stdout


def test_processes_and_profiles_merge(project, kernels):
    rank = " ".join(program(project, kernels + "scale(4, 64, P, 200, 1, count=int(sys.argv[1]))"))
    launcher = " ".join(program(project, "os._exit(0)", "launcher.py"))
    assert "incomplete" not in profile(project, ["sh", "-c", f"{launcher}; {rank} 2 & {rank} 3; wait"]).stderr
    assert (recorded(project)["processes"], counts(project)) == (2, {"scale": 5})
    profile(project, [*rank.split(), "10"], output="all/other")
    shutil.copytree(project / "run", project / "all/run")
    project.run("tar", "czf", "all.tar.gz", "all")
    for inputs in (["run", "all/other"], ["all"], ["all.tar.gz"], ["run/profile.json", "all/other"]):
        report = project.report(*inputs)
        [kernel] = report["kernels"]
        assert (kernel["launches"][0]["count"], report["run"]["processes"]) == (15, 3)


def test_a_record_may_come_before_its_launch_returns(project, kernels):
    profile(project, kernels + "driver.make_haste()\nscale(4, 64, P, 200, 1, count=2)")
    [kernel] = project.report("run")["kernels"]
    assert [(each["arguments"], each["count"]) for each in kernel["launches"]] == [({"2": 200}, 2)]


def test_a_graph_counts_when_it_is_replayed(project, kernels):
    capture = kernels + """
driver.begin_capture()
scale(4, 64, P, 100, 1)
scale(4, 64, P, 200, 1, ns=5000)
driver.instantiate()
"""
    profile(project, capture + "for _ in range(3): driver.replay()")
    assert [(each["arguments"], each["count"]) for each in launches(project)["scale"]] == [
        ({"2": 200}, 3), ({"2": 100}, 3)]
    profile(project, capture + "driver.update_graph()\ndriver.replay()")
    assert [(each["arguments"], each["count"]) for each in launches(project)["scale"]] == [({}, 2)]


def test_kernels_of_one_name_keep_their_own_code(project):
    sources = [SOURCE.replace("0.9 + 0.1", "0.9f + 0.1f"), SOURCE]
    profile(project, f"""
plain, slow = [Kernel(load(cubin), "fade", 8) for cubin in {[str(cubin_of(source)) for source in sources]}]
plain(1, 32, 0)
slow(1, 64, 0)
""")
    causes = {kernel["launches"][0]["block"][0]: [each["cause"] for each in kernel["code"]["causes"]]
              for kernel in project.report("run")["kernels"]}
    assert "fp64" in causes[64] and "fp64" not in causes[32]


def test_nvtx_ranges_choose_what_is_recorded(project, kernels):
    body = kernels + """
fade(1, 32, P)
driver.push_range(b"step")
warm_up = driver.start_registered_range(b"warm-up")
scale(4, 64, P, 200, 1, count=2)
driver.upload(1, 100)
driver.end_registered_range(warm_up)
driver.push_range(b"inner")
scale(4, 64, P, 200, 1, count=4)
driver.pop_range()
driver.copy_to_peer(2, 100)
driver.pop_range()
driver.fill(4, 100)
"""
    for options, expected, moved in [(["--range", "step"], {"scale": 6}, 3),
                                     (["--skip-range", "warm-up"], {"fade": 1, "scale": 4}, 6),
                                     (["--range", "step", "--skip-range", "warm-up"], {"scale": 4}, 2)]:
        profile(project, body, *options)
        assert counts(project) == expected
        assert sum(each["bytes"] for each in recorded(project)["transfers"].values()) == moved
    assert "in an NVTX range named 'stepp'" in profile(project, body, "--range", "stepp", status=2).stderr


@pytest.mark.parametrize("library, is_kept",
                         [("libcublas.so.13", False), ("libstatic.so", False), ("libmine.so", True)])
def test_the_code_of_nvidias_libraries_is_never_kept(project, kernels, library, is_kept):
    profile(project, kernels + f"scale(4, 64, P, 200, 1, count=3, caller=ctypes.CDLL(FOLDER / {library!r}))")
    assert counts(project) == {"scale": 3}
    assert bool(list((project / "run").rglob("*.cubin"))) == is_kept
    assert launches(project)["scale"][0]["arguments"] == ({"2": 200} if is_kept else {})
    assert ("scale (NVIDIA's)" in project.kb("report", "run").stdout) != is_kept


def test_memory_does_not_grow_with_ten_million_launches(project, kernels):
    result = profile(project, kernels + """
import resource
for count in (1_000_000, 9_000_000):
    scale(4, 64, P, 200, 0, count=count, counter=3)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
for grid in range(1, 5000):
    fade(grid, 32, P)
""")
    after_one, after_ten = map(int, result.stdout.split())
    assert after_ten - after_one < 2048
    [launch] = launches(project)["scale"]
    assert (launch["count"], launch["arguments"]) == (10_000_000, {"2": 200})
    assert counts(project)["fade"] == 4999 and len(launches(project)["fade"]) < 2000


@pytest.mark.parametrize("ending, status, is_complete", [
    ("sys.exit(7)", 7, True), ("os._exit(0)", 0, False), ("os.kill(os.getpid(), 9)", -9, False),
    ("fade(1, 32, P, ns=0)", 0, False), ("os.fork() and os.wait()", 0, True)])
def test_however_the_command_ends_its_status_passes_and_the_launches_are_kept(project, kernels, ending, status,
                                                                              is_complete):
    result = profile(project, f"{kernels}scale(4, 64, P, 200, 1, count=3)\ndriver.synchronise()\n{ending}",
                     status=status)
    assert counts(project) == {"scale": 3}
    assert ("incomplete" not in result.stderr) == is_complete
    assert ("incomplete" not in project.kb("report", "run").stdout) == is_complete


def test_a_signal_reaches_the_command_which_decides_the_status(project, kernels):
    command = program(project, kernels + """
import signal, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(5))
fade(1, 32, P)
print("ready", flush=True)
time.sleep(60)
""")
    with subprocess.Popen([KB, "profile", "-o", "run", "--cupti", libraries() / "cupti.so", *command], cwd=project.path,
                          env={**os.environ, "STAND_IN": libraries()}, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        assert "is writing there" in project.kb("profile", "-o", "run", "true", status=2).stderr
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 5
    assert counts(project) == {"fade": 1}


def test_an_empty_profile_is_an_error_with_its_remedy(project, kernels):
    def refusal(command, *options, **more):
        result = profile(project, command, *options, status=2, **more)
        assert not (project / "run").exists()
        return result.out

    launch = kernels + "fade(1, 32, P)\nprint('it ran')"
    has_gpu = os.path.exists("/dev/nvidiactl")
    assert ("no process of the command used CUDA" if has_gpu else "has no NVIDIA GPU") in refusal(["true"])
    assert "launched no kernel" in refusal(kernels)
    assert "cannot find the program 'nothing'" in refusal(["nothing"])
    assert "there is no such file" in refusal(launch, "--cupti", "missing.so")
    assert "another profiler" in refusal(launch, env={"CUDA_INJECTION64_PATH": "/opt/other.so"})
    for options, start, words in [(["--cupti", PREFIX / "lib/kernel-budget/recorder.so"], "", "not the CUPTI of"),
                                  (["--cupti", project.write("text.so", "")], "", "CUPTI was not found"),
                                  ([], "driver.take_subscription()\n", "another profiler is in the process")]:
        text = refusal(program(project, launch, start=start + "driver.start_gpu()"), *options)
        assert words in text and "it ran" in text
    taken = profile(project, launch + "\ndriver.take_records()\nfade(1, 32, P)", status=2)
    assert "Another profiler in the process may have taken them" in taken.stderr


def test_only_a_profile_is_replaced(project, kernels):
    project.write("run/notes.txt", "mine")
    assert "is not a profile" in profile(project, kernels + "fade(1, 32, P)", status=2).stderr
    profile(project, kernels + "fade(1, 32, P)", output="other")
    project.write("other/code/notes.txt", "mine")
    profile(project, kernels + "scale(4, 64, P, 200, 1)", output="other")
    assert counts(project, "other") == {"scale": 1}
    assert project.read("run/notes.txt") == project.read("other/code/notes.txt") == "mine"


def test_the_recorder_shows_the_program_only_its_entry_points(project):
    library = PREFIX / "lib/kernel-budget/recorder.so"
    symbols = project.run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).stdout.split()
    assert symbols == ["InitializeInjection", "InitializeInjectionNvtx2"]
    assert not re.search(r"NEEDED.*(stdc\+\+|cuda|cupti)", project.run("readelf", "-d", library).stdout)


@pytest.mark.sanitized
def test_a_damaged_profile_is_refused(project, kernels):
    profile(project, kernels + "scale(4, 64, P, 200, 1)")
    text = project.read("run/profile.json")
    expected = project.kb("report", "run").stdout
    project.write("run/profile.json", "\ufeff" + json.dumps(json.loads(text), indent=1).replace("\n", "\r\n"))
    assert project.kb("report", "run").stdout == expected
    for damaged, words in [(text[:-30], "run/profile.json:2"), ("", "run/profile.json:1"),
                           (text.replace('"profile":1', '"profile":2'), "from a newer kernel-budget"),
                           (text.replace("[64,1,1]", "[64,64,1]"), "from 1 to 1024 threads"),
                           (re.sub('"code":"', '"code":"../', text), "sixteen hexadecimal digits")]:
        project.write("run/profile.json", damaged)
        assert words in project.kb("report", "run", status=2).stderr
    project.write("run/profile.json", text)
    [cubin] = (project / "run/code").iterdir()
    cubin.write_bytes(cubin.read_bytes()[:-1] + b"x")
    assert "is damaged" in project.kb("report", "run", status=2).stderr
    cubin.unlink()
    assert "is missing" in project.kb("report", "run", status=2).stderr
