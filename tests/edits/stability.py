#!/usr/bin/env python3
"""Counts the kernels that go red when they are rebuilt with another block size, unroll factor or toolkit."""
import argparse
import re
from collections.abc import Callable
from pathlib import Path

import batch
import edits

RUN_TIME_LOOP = re.compile(r"\s*for \([^;]*;[^;]*\bn\b")


def with_block_size(size: int) -> Callable[[str], str]:
    """Most of the kernels write their block size as 256 or as blockDim.x."""
    return lambda source: re.sub(r"\b256\b|blockDim\.x", str(size), source)


def with_unrolling(factor: int) -> Callable[[str], str]:
    """Unrolls each loop up to `n` that has no pragma of its own."""

    def change(source: str) -> str:
        lines: list[str] = []
        for line in source.splitlines():
            if RUN_TIME_LOOP.match(line) and not lines[-1].startswith("#pragma"):
                lines.append(f"#pragma unroll {factor}")
            lines.append(line)
        return "\n".join(lines) + "\n"

    return change


def report(title: str, verdicts: dict[str, batch.Verdict], verbose: bool) -> None:
    red = {kernel: verdict for kernel, verdict in verdicts.items() if verdict.causes}
    print(f"{title}: {len(red)} of {len(verdicts)} red", flush=True)
    for kernel, verdict in red.items() if verbose else ():
        print(f"  {kernel} {','.join(verdict.causes)}: {verdict.before} -> {verdict.after}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump_hazards", type=Path, help="the program built from tests/tools/dump_hazards.cpp")
    parser.add_argument("edits", type=Path, help="both sides of each edit are taken as kernels")
    parser.add_argument("directory", type=Path, help="where to keep the cubins")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--other-nvcc", action="append", default=[], help="a toolkit to change to; may be repeated")
    parser.add_argument("--verbose", action="store_true", help="name the kernels")
    options = parser.parse_args()

    sources = {f"{edit.name}_{side}": edit.source(side) for edit in edits.read(options.edits) for side in edits.SIDES}
    builder = batch.Builder(options.directory, options.arch)

    def built(change: Callable[[str], str]) -> Path:
        return builder.build({name: change(source) for name, source in sources.items()})

    def compare(title: str, before: Path, after: Path) -> None:
        report(title, batch.verdicts(options.dump_hazards, before, after), options.verbose)

    for size in (128, 512):
        compare(f"block size 256 to {size}", built(with_block_size(256)), built(with_block_size(size)))
    for old, new in ((4, 8), (8, 4), (4, 2), (1, 4), (4, 1)):
        compare(f"unroll {old} to {new}", built(with_unrolling(old)), built(with_unrolling(new)))
    for nvcc in options.other_nvcc:
        own, other = builder.build(sources), batch.Builder(options.directory, options.arch, nvcc).build(sources)
        compare(f"to {nvcc}", own, other)
        compare(f"from {nvcc}", other, own)


if __name__ == "__main__":
    main()
