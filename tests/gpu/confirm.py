"""Compares kernel-budget's figures with the driver's. It needs a GPU. Usage: confirm.py KERNEL_BUDGET"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
KB = Path(sys.argv[1]).resolve()


def output(*argv):
    return subprocess.check_output(argv, text=True)


compared = wrong = 0
for extra in ([], ["-rdc=true", HERE / "callee.cu"]):
    with tempfile.TemporaryDirectory() as folder:
        output(KB, "--mode=record", "nvcc", "-arch=native", HERE / "ask_driver.cu", *extra, "-o", f"{folder}/ask")
        for line in output(f"{folder}/ask").splitlines():
            name, block, *driver = line.split()
            for kind, source in [("record", folder), ("binary", f"{folder}/ask")]:
                report = output(KB, "report", "--format=json", "--kernel", name, "--block-size", block, source)
                [kernel] = json.loads(report)["kernels"]
                blocks = kernel["occupancy"]["blocks_per_sm"]
                ours = [kernel["registers"], kernel["shared_memory"], blocks, kernel["max_block_size"], int(blocks > 0)]
                agrees = ours == [int(figure) for figure in driver]
                compared, wrong = compared + 1, wrong + (not agrees)
                print("ok   " if agrees else "WRONG", "-rdc" if extra else "", kind, line, "" if agrees else ours)
print(f"{compared} compared, {wrong} wrong")
sys.exit(wrong > 0 or compared == 0)
