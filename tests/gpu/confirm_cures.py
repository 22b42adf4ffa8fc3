"""Makes the cures that are worked out for tests/kernels/cures.cu, and times them. It needs a GPU and CuPy.

Usage: confirm_cures.py KERNEL_BUDGET
"""
import json
import re
import statistics
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import cupy

KB = Path(sys.argv[1]).resolve()
SOURCE = Path(__file__).resolve().parents[1] / "kernels/cures.cu"
BUDGET = SOURCE.with_suffix(".toml")
SIDE = 8192


def extents(value):
    return tuple(value) if isinstance(value, list) else (value,)


def cured_launch(grid, block, cure):
    shape = re.match(r"launch blocks of (\d+) x (\d+)", cure)
    wanted = (int(shape[1]), int(shape[2])) if shape else block
    return tuple(blocks * old // new for blocks, old, new in zip(grid, block, wanted)), wanted


def run(cubin, symbol, grid, block, data):
    """The kernel's median time, and its result."""
    kernel = cupy.RawModule(path=str(cubin)).get_function(symbol)
    result = cupy.zeros_like(data)
    times = []
    for _ in range(15):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        for _ in range(5):
            kernel(grid, block, (data, result, cupy.int32(SIDE)))
        end.record()
        end.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, end))
    return statistics.median(times), result.view(cupy.int32)


def main(folder):
    cubins = [folder / "before.cubin", folder / "after.cubin"]
    for cured, cubin in enumerate(cubins):
        subprocess.run(["nvcc", "-arch=native", "-cubin", f"-DCURED={cured}", SOURCE, "-o", cubin], check=True)
    report = subprocess.check_output([KB, "report", "--format=json", "--budget", BUDGET, cubins[0]])
    kernels = {kernel["name"].split("(")[0]: kernel for kernel in json.loads(report)["kernels"]}
    data = cupy.random.random(SIDE * SIDE, dtype=cupy.float32)
    faults = 0
    for rule in tomllib.loads(BUDGET.read_text())["kernel"]:
        kernel = kernels[rule["name"]]
        [advice] = [cause for cause in kernel["code"]["causes"] if cause["cure"]]
        launch = extents(rule["grid_size"]), extents(rule["block_size"])
        before, old = run(cubins[0], kernel["symbol"], *launch, data)
        after, new = run(cubins[1], kernel["symbol"], *cured_launch(*launch, advice["cure"]), data)
        is_same = bool((old == new).all())
        faults += not is_same or after > 0.9 * before
        print(f"{rule['name']}: expected {advice['saving']}%, saved {1 - after / before:.0%}, "
              f"{'the same' if is_same else 'ANOTHER'} result; {advice['cure']}")
    return faults


with tempfile.TemporaryDirectory() as temporary:
    sys.exit(main(Path(temporary)) > 0)
