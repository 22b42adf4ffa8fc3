"""Confirms `kernel-budget profile` on a GPU of sm_90 or later, and times it.

  confirm_profile.py KERNEL_BUDGET FOLDER [PART...]

The parts are cuda, python, example, memory and speed. The profiles stay in FOLDER. It needs nvcc, make, mpirun, ncu,
PyTorch, Triton, CuPy, JAX and Numba.
"""
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
KB = str(Path(sys.argv[1]).resolve())
PYTHON = [sys.executable, str(HERE / "profiled.py")]
MEASURED = ["--range", "measured"]
wrong = []


def run(*argv, env=None, cwd=None) -> subprocess.CompletedProcess:
    return subprocess.run(["timeout", "-s", "KILL", "120", *map(str, argv)], env=os.environ | (env or {}), cwd=cwd,
                          capture_output=True, text=True)


def expect(what: str, holds: bool, evidence="") -> None:
    print("ok   " if holds else "WRONG", what, str(evidence)[:100 if holds else 700], flush=True)
    if not holds:
        wrong.append(what)


def printed(result: subprocess.CompletedProcess) -> dict[str, float]:
    return {name: float(value) for name, value in re.findall(r"(?m)^(\w+) ([\d.]+)$", result.stdout)}


class Profile:
    def __init__(self, name: str, command: list, *options: str, env=None):
        self.name = name
        self.result = run(KB, "profile", "-o", name, *options, "--", *command, env=env)
        report = json.loads(run(KB, "report", "--format=json", name).stdout or '{"kernels": [], "run": {}}')
        self.run = report["run"]
        self.kernels = report["kernels"]
        self.is_clean = self.result.returncode == 0 and bool(self.run) and not (
            self.run["incomplete"] or report["unmeasured"])

    def launches(self, name: str) -> list[dict]:
        named = [kernel for kernel in self.kernels if kernel["name"].startswith(name)]
        return [each for kernel in named for each in kernel.get("launches", [])]

    def counts(self, name: str, position: str) -> dict:
        return {each["arguments"].get(position): each["count"] for each in self.launches(name)}

    def expect(self, what: str, holds: bool = True) -> None:
        holds = holds and self.is_clean
        seen = [(kernel["name"][:20], kernel.get("launches")) for kernel in self.kernels]
        expect(f"{self.name}: {what}", holds, "" if holds else f"{self.result.stderr[-300:]} {seen}")

    def expect_time(self, key: str, nanoseconds: int | None = None) -> None:
        """The program's own time has the gaps between the launches in it too."""
        ours = (self.run.get("nanoseconds", 0) if nanoseconds is None else nanoseconds) / 1000
        ratio = ours / printed(self.result).get(key, float("inf"))
        self.expect(f"GPU time is {ratio:.3f} of the program's own", 0.95 <= ratio <= 1.01)


def build(name: str = "profiled", target: str = "-arch=native") -> str:
    subprocess.run(["nvcc", "-O2", target, HERE / "profiled.cu", "-ldl", "-o", name], check=True)
    return f"./{name}"


def confirm_launches(program: str) -> None:
    plain = Profile("plain", [program, "plain"])
    [noisy], [clustered], [together] = (plain.launches(name) for name in ("noisy", "clustered", "together"))
    plain.expect("bound, stride and flag, but no seed", noisy["arguments"] == {"2": 1 << 20, "3": 3, "5": 1})
    plain.expect("shapes", (noisy["grid"], together["block"], clustered["cluster"], clustered["dynamic_shared_memory"])
                 == ([4096, 1, 1], [8, 4, 1], [2, 1, 1], 2048))
    plain.expect("transfers", {kind: each["bytes"] for kind, each in plain.run["transfers"].items()}
                 == {"fills": 4096, "device to host": 4096})
    ranged = Profile("ranged", [program, "plain"], *MEASURED)
    ranged.expect("its range", ranged.counts("", "2") == {200000: 20} and [*ranged.run["transfers"]] == ["fills"])
    ranged.expect_time("repeat")
    graphs = Profile("graphs", [program, "graphs"], *MEASURED)
    graphs.expect("captured and added nodes", graphs.counts("", "2") == {100000: 10, 300000: 10, 512: 10})
    graphs.expect_time("repeat", sum(each["nanoseconds"] for each in graphs.launches("repeat")))
    threads = Profile("threads", [program, "threads"])
    threads.expect("each thread's launches", threads.counts("repeat", "2") == dict.fromkeys([1, 2, 3, 4], 20000))
    ranks = Profile("ranks", ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3", program, "plain"])
    ranks.expect("three ranks", ranks.run["processes"] == 3 and ranks.counts("repeat", "2") == {1: 3, 200000: 60})
    for name, command, env in [("ptx", [build("from-ptx", "-arch=compute_90"), "plain"], {}),
                               ("eager", [program, "plain"], {"CUDA_MODULE_LOADING": "EAGER"}),
                               ("blocking", [program, "plain"], {"CUDA_LAUNCH_BLOCKING": "1"}),
                               ("reset", [program, "reset"], {}), ("fork", [program, "fork"], {})]:
        profile = Profile(name, command, env=env)
        profile.expect("code and launches", profile.counts("repeat", "2") == {1: 1, 200000: 20})


def confirm_mishaps(program: str) -> None:
    for mode, status in [("_exit", 0), ("kill", -9), ("unfinished", 0)]:
        profile = Profile(mode, [program, mode])
        expect(f"{mode}: kept, and marked incomplete", profile.result.returncode in (status, 128 - status)
               and "incomplete" in profile.result.stderr and len(profile.launches("repeat")) == 2,
               profile.result.stderr)
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    for name, command, options, env, words in [
            ("idle", [program, "idle"], [], {}, "launched no kernel"),
            ("hidden", ["sh", "-c", f"{program} plain; true"], [], hidden, "CUDA_VISIBLE_DEVICES"),
            ("no-cupti", [program, "plain"], ["--cupti", HERE / "profiled.cu"], {}, "CUPTI was not found"),
            ("under-ncu", ["sh", "-c", f"ncu --metrics gpu__time_duration.sum -c 1 {program} plain; true"], [], {},
             "another profiler")]:
        result = Profile(name, command, *options, env=env).result
        expect(f"{name}: refused", result.returncode == 2 and words in result.stderr, result.stderr[-300:])


def confirm_cuda() -> None:
    program = build()
    confirm_launches(program)
    confirm_mishaps(program)


def confirm_python() -> None:
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", TRITON_CACHE_DIR=os.path.abspath("triton-cache"))
    names = ("torch", "compiled", "triton", "cupy", "jax")
    profiles = {name: Profile(name, [*PYTHON, name], *MEASURED) for name in names}
    for profile in profiles.values():
        profile.expect_time("all")
    torch = Profile("torch-whole", [*PYTHON, "torch"])
    torch.expect("NVIDIA's kernels are timed, and only PyTorch's are kept", len(torch.run.get("kernels", [])) >= 3
                 and all(kernel["name"].startswith("at::") for kernel in torch.kernels)
                 and not any(re.search(b"cudnn|nvjet|regular_fft|xmma", path.read_bytes())
                             for path in Path("torch-whole/code").iterdir()))
    profiles["compiled"].expect("Triton's kernel in a graph", bool(profiles["compiled"].launches("triton_")))
    for profile in (profiles["triton"], Profile("triton-whole", [*PYTHON, "triton"])):
        tried, chosen = [each["triton"] for each in profile.kernels if "triton" in each], printed(profile.result)
        winners = [(each["tiles"], each["num_warps"]) for each in tried if not each["lost_autotuning"]]
        profile.expect("the autotuner's winner", len(tried) == 3 and winners == [([chosen["block"]], chosen["warps"])])
    has_doubles = {kernel["launches"][0]["block"][0]: "fp64" in str(kernel["code"]["causes"])
                   for kernel in profiles["cupy"].kernels}
    profiles["cupy"].expect("namesakes have their own code", has_doubles == {32: False, 64: True})
    numba = Profile("numba", [*PYTHON, "numba"])
    numba.expect("code and launch", [each["grid"] for each in numba.launches("")] == [[128, 1, 1]])
    ranks = Profile("torchrun", [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", PYTHON[1],
                                 "loop", 1024, 100])
    ranks.expect("both ranks", sorted(each["count"] for each in ranks.launches("")) == [2, 202])
    late = Profile("torch-profiler", [*PYTHON, "loop", 1024, 100, "torch.profiler"])
    late.expect("it is refused, and our profile is whole", "MULTIPLE_SUBSCRIBERS" in late.result.stderr
                and sorted(each["count"] for each in late.launches("")) == [1, 101])


def confirm_example() -> None:
    shutil.rmtree("example", ignore_errors=True)
    shutil.copytree(HERE.parents[1] / "examples/profile", "example")
    steps = "".join(re.findall(r"(?s)```sh\n(.*?)```", Path("example/README.md").read_text()))
    result = run("bash", "-ec", steps, cwd="example", env={"PATH": f"{Path(KB).parent}:{os.environ['PATH']}"})
    expect("example", result.returncode == 0 and "1 block per SM instead of 2" in result.stderr, result.stderr[-600:])
    before = Path("example/kernel-budget.lock").read_text()
    for _ in range(5):
        run(KB, "profile", "-o", "run2", "./smooth", cwd="example")
        run(KB, "baseline", "accept", "run2", cwd="example")
    expect("example: more runs change no line", Path("example/kernel-budget.lock").read_text() == before)


def time_beside(title: str, commands: dict[str, list], rounds: int) -> dict[str, float]:
    """Takes the commands in turns. Returns each one's median time for a launch, as a ratio to the first's."""
    times: dict[str, list] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            times[name].append(printed(run(*command)).get("each", float("nan")))
    bare = statistics.median(times["bare"])
    ratios = {name: statistics.median(each) / bare for name, each in times.items()}
    for name, each in times.items():
        print(f"{title}, {name}: {ratios[name]:.3f} ({min(each) / bare:.3f} to {max(each) / bare:.3f}) x {bare:.2f} us")
    return ratios


def confirm_speed() -> None:
    program, ours = build(), [KB, "profile", "-o", "timed", "--"]
    ncu = ["ncu", "--metrics", "gpu__time_duration.sum", "--clock-control", "none", "--log-file", "ncu.log"]
    for mode, count, most in [("busy", 10000, 1.03), ("empty", 200000, 1.5)]:
        bare = [program, mode, count]
        ratios = time_beside(f"CUDA, {mode}", {"bare": bare, "profile": ours + bare}, 5)
        time_beside(f"CUDA, {mode}", {"bare": bare, "ncu": [*ncu, program, mode, 100]}, 1)
        expect(f"{mode}: under {most} times", ratios["profile"] < most)
    for title, size, count in [("busy", 24 << 20, 20000), ("empty", 1, 100000)]:
        bare = [*PYTHON, "loop", size, count]
        ratios = time_beside(f"PyTorch, {title}", {"bare": bare, "profile": ours + bare,
                                                   "torch.profiler": [*bare, "torch.profiler"]}, 3)
        expect(f"{title}: no more than torch.profiler, within 1%", ratios["profile"] <= ratios["torch.profiler"] + 0.01)


def confirm_memory() -> None:
    program = build()
    few, many = (Profile("many", [program, "empty", count]) for count in (1_000_000, 10_000_000))
    growth = printed(many.result)["peak_kib"] - printed(few.result)["peak_kib"]
    many.expect(f"ten million launches take {growth:.0f} KiB more than one million",
                growth < 4096 and many.counts("empty", "1") == {None: 10_000_000})


os.makedirs(sys.argv[2], exist_ok=True)
os.chdir(sys.argv[2])
for part in sys.argv[3:] or ["cuda", "python", "example", "memory", "speed"]:
    globals()[f"confirm_{part}"]()
print(f"{len(wrong)} wrong")
sys.exit(bool(wrong))
