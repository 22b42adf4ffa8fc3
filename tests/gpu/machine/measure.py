#!/usr/bin/env python3
"""Measures the figures of a GPU for its row in the table of machines.

It builds benchmarks.cu for the first visible GPU, runs it, and fits each figure as the slope of time over work.
Nothing else may use the GPU meanwhile. Exit status: 0, or 1 if a figure is doubtful, or 2 if there are none.
"""
import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import linear_regression

# A fit is doubtful if a timing is further from its line than this share of the line's rise.
TOLERANCE = 0.05
# All figures are doubtful if the clock changed by more than this share during the run.
CLOCK_TOLERANCE = 0.02

# What is printed: under each heading, the experiments of benchmarks.cu that it explains.
SECTIONS = {
    "Latency: cycles from an instruction to one that needs its result":
        "l1_latency l2_latency dram_latency shared_latency constant_latency shuffle_latency fp32_latency "
        "fp64_latency mufu_latency hmma_latency",
    "The same for DRAM, by the bytes that every other thread of a full GPU keeps in flight":
        "dram_latency_loaded",
    "Cycles of an SM for one warp instruction (hmma is m16n8k16, half into float)":
        "fp32_fma half2_fma fp64_fma integer_alu imad imad_hi imad_wide mufu f2f_to_double f2f_from_double i2f "
        "i2f_nearest f2i popc shuffle hmma",
    "Cycles of an SM for a warp's load that hits L1, by 128-byte lines: at one offset in each, or in different banks":
        "l1_load l1_load_own_banks",
    "Cycles of an SM for a warp's access to shared memory, by the lanes that share a bank or an address":
        "shared_load shared_atomic_bank shared_atomic_address shared_atomic_float_address",
    "Cycles of an SM for a 32-byte sector, with all SMs busy (partial: 4 bytes of it; lone: one sector of each line)":
        "l2_read l2_read_lone l2_write l2_write_partial l2_write_partial_lone "
        "dram_read dram_read_lone dram_write dram_write_partial dram_write_partial_lone",
    "Cycles of the whole GPU for a warp's atomic addition to one global address, by all of its lanes or by one":
        "atomic_int_one_address atomic_int_one_address_one_lane "
        "atomic_float_one_address atomic_float_one_address_one_lane",
    "Cycles of an SM for a warp's atomic addition to 32 addresses in L2, with all SMs busy":
        "atomic_int_consecutive atomic_int_scattered atomic_float_consecutive atomic_float_scattered",
    "Cycles for a block to pass a barrier, or a store and a fence, by its warps":
        "syncthreads threadfence",
    "Cycles of an SM to start an empty block, by its threads":
        "block_start",
    "Cycles for an empty launch: as fast as the host makes them, and when they are already queued":
        "launch launch_queued",
    "Cycles of an SM for one warp instruction of a loop of FP32 FMAs, by kilobytes of code":
        "long_loop_4_warps long_loop_32_warps",
}


@dataclass
class Fit:
    name: str
    size: str
    nanoseconds: float  # of one operation
    is_doubtful: bool


def run_benchmarks(nvcc: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "benchmarks"
        source = Path(__file__).with_name("benchmarks.cu")
        subprocess.run([nvcc, "-std=c++17", "-O3", "-arch=native", source, "-o", program], check=True)
        return subprocess.run([program], check=True, stdout=subprocess.PIPE, text=True, timeout=300).stdout


def fit_line(line: str) -> Fit:
    """Fits a line of the benchmarks' output, whose timings are of once, twice, ... its count of operations."""
    name, size, count, *columns = line.split()
    timings = [float(column) for column in columns]
    counts = [int(count) * times for times in range(1, len(timings) + 1)]
    slope, overhead = linear_regression(counts, timings)
    worst = max(abs(overhead + slope * work - timing) for work, timing in zip(counts, timings))
    rise = slope * (counts[-1] - counts[0])
    return Fit(name, size, slope, is_doubtful=worst >= TOLERANCE * rise)


def show_figure(fit: Fit, cycle: float) -> str:
    name = fit.name if fit.size == "-" else f"{fit.name}[{fit.size}]"
    return f"{name:38}{fit.nanoseconds / cycle:10.2f}" + ("  doubtful" if fit.is_doubtful else "")


def report(samples: str) -> tuple[list[str], list[str]]:
    """The lines to print, and the reasons to doubt them."""
    lines = [line.removeprefix("# ") for line in samples.splitlines() if line.startswith("# ")]
    fits = [fit_line(line) for line in samples.splitlines() if line and not line.startswith("#")]
    clocks = {fit.name: fit.nanoseconds for fit in fits if fit.name.startswith("clock")}
    if clocks.keys() != {"clock", "clock_afterwards"}:
        raise ValueError("the samples are not those of a whole run")
    cycle = clocks["clock"]
    lines.append(f"clock_mhz {1000 / cycle:.0f}")
    for heading, names in SECTIONS.items():
        lines += ["", f"# {heading}"]
        lines += [show_figure(fit, cycle) for name in names.split() for fit in fits if fit.name == name]
    doubts = sorted({f"the timings of {fit.name} do not lie on a rising line" for fit in fits if fit.is_doubtful})
    if abs(clocks["clock_afterwards"] / cycle - 1) > CLOCK_TOLERANCE:
        doubts.append(f"the clock went from {1000 / cycle:.0f} to {1000 / clocks['clock_afterwards']:.0f} MHz")
    return lines, doubts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nvcc", default="nvcc", help="the compiler (default: nvcc)")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--save", type=Path, metavar="FILE", help="also write the raw samples to FILE")
    source.add_argument("--samples", type=Path, metavar="FILE", help="fit these saved samples; needs no GPU")
    options = parser.parse_args()
    try:
        samples = options.samples.read_text() if options.samples else run_benchmarks(options.nvcc)
        if options.save:
            options.save.write_text(samples)
        lines, doubts = report(samples)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        print(f"error: {error}\nnote: run this with nvcc and a GPU, or give --samples a file that --save wrote",
              file=sys.stderr)
        return 2
    print("\n".join(lines))
    for doubt in doubts:
        print(f"warning: {doubt}; run it again while nothing else uses the GPU", file=sys.stderr)
    return 1 if doubts else 0


if __name__ == "__main__":
    sys.exit(main())
