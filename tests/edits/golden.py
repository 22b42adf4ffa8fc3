#!/usr/bin/env python3
"""Writes golden.txt: what the model makes of the kernels in golden.cubin.xz. Run it after raising its version."""
import json
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

CUBIN = Path(__file__).with_name("golden.cubin.xz")  # The new sides of edits.txt, for sm_90, by CUDA 13.0.
TEXT = Path(__file__).with_name("golden.txt")


def summaries(program: Path, cubin: Path) -> str:
    report = subprocess.run([program, "report", "--format", "json", cubin], check=True, capture_output=True).stdout
    return "".join(sorted(f"{kernel['name']} {kernel['code']['summaries'][0]}\n"
                          for kernel in json.loads(report)["kernels"]))


def version_of(text: str) -> str:
    return text.split()[1].split(",")[0]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: golden.py KERNEL_BUDGET")
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder, "golden.cubin")
        cubin.write_bytes(lzma.decompress(CUBIN.read_bytes()))
        text = summaries(Path(sys.argv[1]), cubin)
    if TEXT.exists() and text != TEXT.read_text() and version_of(text) == version_of(TEXT.read_text()):
        sys.exit("the model has changed and its version has not; raise hazards::k_version")
    TEXT.write_text(text)


if __name__ == "__main__":
    main()
