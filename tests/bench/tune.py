"""The register sweep of `tune` against the same caps tried with whole compiles, on a file of CUB kernels."""
import json
import os
import subprocess
import time
from pathlib import Path

CAPS = [24, 32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255]

SOURCE = """
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

template <int Items> __global__ void sort_tiles(int* keys) {
  using Sort = cub::BlockRadixSort<int, 128, Items>;
  __shared__ typename Sort::TempStorage storage;
  int own[Items];
  for (int i = 0; i < Items; ++i) own[i] = keys[threadIdx.x * Items + i];
  Sort(storage).Sort(own);
  for (int i = 0; i < Items; ++i) keys[threadIdx.x * Items + i] = own[i];
}

template <class T> __global__ void scan_tiles(T* values) {
  using Scan = cub::BlockScan<T, 128>;
  __shared__ typename Scan::TempStorage storage;
  Scan(storage).InclusiveSum(values[threadIdx.x], values[threadIdx.x]);
}

template <class T> __global__ void sum_tiles(T* values) {
  using Reduce = cub::BlockReduce<T, 128>;
  __shared__ typename Reduce::TempStorage storage;
  values[threadIdx.x] = Reduce(storage).Sum(values[threadIdx.x]);
}

template __global__ void sort_tiles<4>(int*);
template __global__ void sort_tiles<8>(int*);
template __global__ void sort_tiles<16>(int*);
template __global__ void scan_tiles<int>(int*);
template __global__ void scan_tiles<double>(double*);
template __global__ void sum_tiles<int>(int*);
template __global__ void sum_tiles<double>(double*);
"""


def measure(kb, nvcc, work):
    """Wall seconds of `tune --quick`, which includes making the PTX, and of one `nvcc -c` a cap, in turn."""
    work = Path(work)
    work.mkdir(parents=True, exist_ok=True)
    (work / "tiles.cu").write_text(SOURCE)
    compile_command = [nvcc, "-arch=sm_80", "-std=c++17", "-c", "tiles.cu"]

    def timed(*argv):
        start = time.perf_counter()
        result = subprocess.run([str(word) for word in argv], cwd=work, check=True, capture_output=True, text=True,
                                env={**os.environ, "KERNEL_BUDGET_NVCC": str(nvcc)})
        return time.perf_counter() - start, result.stdout

    timed(kb, "--mode", "record", *compile_command)
    sweep_s, output = timed(kb, "tune", "--quick", "--format", "json", "--block-size", 128,
                            "--caps", ",".join(map(str, CAPS)), "sort_tiles<16>", "tiles.o.kernels.json")
    measured = [point["cap"] for point in json.loads(output)["points"] if point["registers"]]
    if measured != CAPS:
        raise RuntimeError(f"the sweep measured only the caps {measured}")
    compiles_s = sum(timed(*compile_command, "-Xptxas=-v", f"-maxrregcount={cap}", "-o", "capped.o")[0]
                     for cap in CAPS)
    return {"sweep_s": sweep_s, "compiles_s": compiles_s, "caps": len(CAPS)}
