"""Two Triton kernels, and the sizes that they are launched with."""
import triton
import triton.language as tl

ROW_BLOCK = 1024
TILE = 64


@triton.jit
def scale_rows(src, dst, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    row = tl.load(src + at)
    tl.store(dst + at, row * tl.rsqrt(tl.sum(row * row, 0)))


@triton.jit
def product(a, b, c, n, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, TILE):
        depth = start + tl.arange(0, TILE)
        left = tl.load(a + rows[:, None] * n + depth[None, :])
        right = tl.load(b + depth[:, None] * n + columns[None, :])
        total += tl.dot(left, right)
    tl.store(c + rows[:, None] * n + columns[None, :], total)
