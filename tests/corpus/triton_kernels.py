"""Compiles the kinds of kernel that people write in Triton, with no GPU: triton_kernels.py FOLDER ARCH [NAME...]"""
import os
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def matmul(a, b, c, n, SIDE: tl.constexpr, SUM: tl.constexpr):
    rows = tl.program_id(0) * SIDE + tl.arange(0, SIDE)
    columns = tl.program_id(1) * SIDE + tl.arange(0, SIDE)
    total = tl.zeros((SIDE, SIDE), SUM)
    for start in range(0, n, 64):
        depth = start + tl.arange(0, 64)
        left = tl.load(a + rows[:, None] * n + depth[None, :], mask=rows[:, None] < n)
        right = tl.load(b + depth[:, None] + columns[None, :] * n)
        total = tl.dot(left, right, total, out_dtype=SUM)
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(c.dtype.element_ty))


@triton.jit
def described_matmul(a, b, c, n, SPECIALISE: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [n, n], [n, 1], [128, 64])
    right = tl.make_tensor_descriptor(b, [n, n], [n, 1], [128, 64])
    result = tl.make_tensor_descriptor(c, [n, n], [n, 1], [128, 128])
    row, column = tl.program_id(0) * 128, tl.program_id(1) * 128
    total = tl.zeros((128, 128), tl.float32)
    for start in tl.range(0, n, 64, warp_specialize=SPECIALISE):
        total = tl.dot(left.load([row, start]), right.load([column, start]).T, total)
    result.store([row, column], total.to(tl.float16))


@triton.jit
def scaled_matmul(a, b, scales, c, n, FORMAT: tl.constexpr, PACKED: tl.constexpr):
    side, depth, blocks = tl.arange(0, 128), tl.arange(0, 128 // PACKED), tl.arange(0, 4)
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, n, 128):
        left = tl.load(a + start + side[:, None] * n + depth[None, :])
        right = tl.load(b + start + side[None, :] * n + depth[:, None])
        scale = tl.load(scales + start + side[:, None] * n + blocks[None, :])
        total = tl.dot_scaled(left, scale, FORMAT, right, scale, FORMAT, total)
    tl.store(c + side[:, None] * n + side[None, :], total)


@triton.jit
def attention(q, k, v, out, n):
    rows, width = tl.program_id(0) * 64 + tl.arange(0, 64), tl.arange(0, 64)
    query = tl.load(q + rows[:, None] * 64 + width[None, :])
    most, weight = tl.full((64,), -float("inf"), tl.float32), tl.zeros((64,), tl.float32)
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, n, 64):
        at = (start + width[:, None]) * 64 + width[None, :]
        score = tl.where(rows[:, None] >= start + width[None, :], tl.dot(query, tl.trans(tl.load(k + at))), -1e6)
        new_most = tl.maximum(most, tl.max(score, 1))
        share, decay = tl.exp2(score - new_most[:, None]), tl.exp2(most - new_most)
        weight, most = weight * decay + tl.sum(share, 1), new_most
        total = tl.dot(share.to(query.dtype), tl.load(v + at), total * decay[:, None])
    tl.store(out + rows[:, None] * 64 + width[None, :], (total / weight[:, None]).to(query.dtype))


@triton.jit
def activations(src, dst, n):
    at = tl.program_id(0).to(tl.int64) * n + tl.arange(0, 1024)
    row = tl.load(src + at, mask=at % n < n - 3, other=0.0, eviction_policy="evict_first")
    wide = tl.maximum(row, -row * row).to(tl.float32)
    wide = tl.softmax(wide) * tl.sigmoid(wide) + tl.erf(wide) + tl.log(tl.abs(wide)) + tl.sin(wide) + tl.floor(wide)
    wide = tl.where(tl.rand(n, at) > 0.1, tl.clamp(wide / tl.sqrt_rn(tl.sum(wide * wide, 0)), -448.0, 448.0), 0.0)
    tl.store(dst + at, wide.to(dst.dtype.element_ty), cache_modifier=".cs")


@triton.jit
def bookkeeping(keys, sums, lock, n):
    at = tl.arange(0, 256)
    key = tl.load(keys + at * 2 // n)
    tl.device_assert(key >= 0, "a negative key")
    tl.store(keys + at, tl.sort(key) + tl.cumsum(key, 0) + tl.argmax(key, 0) + tl.histogram(key, 256))
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.atomic_add(sums + at, key.to(sums.dtype.element_ty), sem="relaxed")
    tl.atomic_max(keys + key, tl.gather(key, 255 - at, 0))
    tl.atomic_xchg(lock, 0)


# The kernel, its arguments, the oldest architecture, and options.
KERNELS = {
    "matmul_fp16": (matmul, ["*fp16", "*fp16", "*fp16", "i32", 128, tl.float32], 75, {}),
    "matmul_fp16_sum": (matmul, ["*fp16", "*fp16", "*fp16", "i32", 64, tl.float16], 75, {}),
    "matmul_bf16": (matmul, ["*bf16", "*bf16", "*bf16", "i32", 64, tl.float32], 80, {}),
    "matmul_small": (matmul, ["*fp16", "*fp16", "*fp32", "i32", 32, tl.float32], 75, {}),
    "matmul_tf32": (matmul, ["*fp32", "*fp32", "*fp32", "i32", 64, tl.float32], 80, {}),
    "matmul_int8": (matmul, ["*i8", "*i8", "*i32", "i32", 128, tl.int32], 80, {}),
    "matmul_fp8": (matmul, ["*fp8e4nv", "*fp8e4nv", "*fp8e4nv", "i32", 128, tl.float32], 89, {}),
    "matmul_fp8_e5": (matmul, ["*fp8e5", "*fp8e5", "*fp16", "i32", 64, tl.float16], 89, {}),
    "matmul_cluster": (matmul, ["*fp16", "*fp16", "*fp16", "i32", 128, tl.float32], 90, {"num_ctas": 2}),
    "described": (described_matmul, ["*fp16", "*fp16", "*fp16", "i32", False], 90, {}),
    "specialised": (described_matmul, ["*fp16", "*fp16", "*fp16", "i32", True], 100, {}),
    "scaled_fp8": (scaled_matmul, ["*fp8e4nv", "*fp8e4nv", "*u8", "*fp32", "i32", "=e4m3", 1], 120, {}),
    "scaled_fp4": (scaled_matmul, ["*u8", "*u8", "*u8", "*fp32", "i32", "=e2m1", 2], 120, {}),
    "attention": (attention, ["*fp16"] * 4 + ["i32"], 75, {}),
    "attention_bf16": (attention, ["*bf16"] * 4 + ["i32"], 80, {}),
    "activations": (activations, ["*fp16", "*fp16", "i32"], 75, {}),
    "activations_fp8": (activations, ["*bf16", "*fp8e4nv", "i32"], 89, {}),
    "bookkeeping": (bookkeeping, ["*i32", "*fp32", "*i32", "i32"], 75, {"debug": True}),
    "bookkeeping_fp16": (bookkeeping, ["*i32", "*fp16", "*i32", "i32"], 75, {}),
}


def cubin_of(kernel, arguments, arch, options):
    """An argument is a type or, if it is no text or starts with "=", the value of a constant."""
    types, constants = {}, {}
    for name, argument in zip(kernel.arg_names, arguments):
        is_type = isinstance(argument, str) and not argument.startswith("=")
        types[name] = argument if is_type else "constexpr"
        if not is_type:
            constants[name] = argument[1:] if isinstance(argument, str) else argument
    aligned = {(position,): [["tt.divisibility", 16]] for position in range(len(types) - len(constants))}
    source = ASTSource(kernel, types, constants, aligned)
    return triton.compile(source, GPUTarget("cuda", arch, 32), options).asm["cubin"]


if __name__ == "__main__":
    folder, arch = Path(sys.argv[1]), int(sys.argv[2])
    os.environ["TRITON_CACHE_DIR"] = str(folder / "cache")
    for name in sys.argv[3:] or KERNELS:
        kernel, arguments, oldest, options = KERNELS[name]
        if arch >= oldest:
            (folder / f"{name}.cubin").write_bytes(cubin_of(kernel, arguments, arch, options))
