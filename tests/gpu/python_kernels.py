"""Runs kernels of Triton, torch.compile and CuPy on a GPU, and saves what each of them says of its kernels.

  kernel-budget run -- python tests/gpu/python_kernels.py seen.json
"""
import json
import sys

import cupy
import torch
import triton
import triton.language as tl


@triton.jit
def scale_rows(src, dst, width, BLOCK: tl.constexpr):
    at = tl.program_id(0) * width + tl.arange(0, BLOCK)
    x = tl.load(src + at)
    tl.store(dst + at, x / tl.sum(x * x, 0))


@triton.jit
def product(a, b, c, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    depth = tl.arange(0, DEPTH)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, DEPTH):
        left = tl.load(a + rows[:, None] * n + (start + depth)[None, :])
        right = tl.load(b + (start + depth)[:, None] * n + columns[None, :])
        total += tl.dot(left, right)
    tl.store(c + rows[:, None] * n + columns[None, :], total)


@triton.autotune([triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in [(32, 1), (32, 4), (1024, 4)]],
                 key=["n"])
@triton.jit
def double(src, dst, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(dst + at, 2 * tl.load(src + at, at < n), at < n)


def launched(kernel, grid: tuple[int, ...], *arguments, **options) -> dict:
    """The driver's figures for the kernel, or Triton's reason for not launching it."""
    built = kernel.warmup(*arguments, grid=grid, **options)
    seen = {"symbol": built.name, "num_warps": built.metadata.num_warps, "shared": built.metadata.shared}
    try:
        kernel[grid](*arguments, **options)
    except triton.OutOfResources as error:
        return seen | {"failure": str(error)}
    return seen | {"registers": built.n_regs, "local_bytes": 4 * built.n_spills}


def main() -> None:
    x = torch.rand(1 << 24, device="cuda")
    square = torch.rand(1024, 1024, device="cuda", dtype=torch.float16)
    out = torch.empty_like(x)
    kernels = [launched(scale_rows, (4,), x, out, block, BLOCK=block) for block in (256, 32768)]
    kernels += [launched(product, (4, 4), square, square, out, 1024, TILE=tile, DEPTH=depth, num_warps=8)
                for tile, depth in [(64, 64), (128, 256)]]
    double[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, out, len(x))

    torch.compile(lambda a, b: torch.sin(a) + b)(x, out)
    torch.compile(lambda a: torch.softmax(a * 2, 1))(x.view(-1, 4096))
    torch.compile(lambda a, b: (a + b.t()).relu())(x.view(4096, 4096), out.view(4096, 4096))

    raw = cupy.RawKernel('extern "C" __global__ void halve(float* p) { p[threadIdx.x] *= 0.5f; }', "halve")
    raw((1,), (32,), (cupy.empty(32, cupy.float32),))
    kernels.append({"symbol": "halve", "registers": raw.num_regs, "local_bytes": raw.local_size_bytes})
    torch.cuda.synchronize()
    winner = double.best_config
    with open(sys.argv[1], "w") as file:
        json.dump({"kernels": kernels, "winner": winner.kwargs | {"num_warps": winner.num_warps}}, file, indent=1)


if __name__ == "__main__":
    main()
