"""Compiles many edits as one source, and asks dump-hazards what differs between two such builds."""
import hashlib
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

INCLUDE = re.compile(r"^ *#include .*$", re.MULTILINE)


def merge(sources: Mapping[str, str]) -> str:
    """One source with each kernel in a namespace of its own, and named after its key."""
    includes = sorted({line for source in sources.values() for line in INCLUDE.findall(source)})
    parts = [
        f'namespace in_{name} {{\n#define work {name}\n#line 1 "{name}.cu"\n{INCLUDE.sub("", source)}#undef work\n}}'
        for name, source in sources.items()
    ]
    return "\n".join(includes + parts) + "\n"


@dataclass
class Builder:
    """Keeps its cubins in `directory`, and builds none twice."""

    directory: Path
    arch: str
    nvcc: str = "nvcc"

    def build(self, sources: Mapping[str, str]) -> Path:
        text = merge(sources)
        source = self.directory / (hashlib.sha256(f"{self.nvcc} {self.arch} {text}".encode()).hexdigest()[:16] + ".cu")
        cubin = source.with_suffix(".cubin")
        if not cubin.exists():
            self.directory.mkdir(parents=True, exist_ok=True)
            source.write_text(text)
            subprocess.run([self.nvcc, f"-arch={self.arch}", "-cubin", "-w", source, "-o", cubin], check=True)
        return cubin


@dataclass
class Verdict:
    causes: list[str]  # What got worse, worst first.
    before: str
    after: str
    ratio: float  # The least that the model expects.


def verdicts(dump_hazards: Path, before: Path, after: Path, *launches: Path) -> dict[str, Verdict]:
    command = [dump_hazards.absolute(), before, after, *launches]
    table = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rows = (line.split("\t") for line in table.splitlines())
    return {kernel: Verdict(causes.split(), old, new, float(ratio)) for kernel, causes, old, new, ratio in rows}
