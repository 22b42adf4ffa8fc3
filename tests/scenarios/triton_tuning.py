"""Runs Triton's own autotuner for test_triton.py, with no GPU: a launch only compiles, and the times are given.

Each cache is a folder of the working directory.
"""
import os
import types

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import JITFunction
from triton_caches import load

SOURCE = """import triton
import triton.language as tl


@triton.jit
def product(a, b, c, n, SPECIALISE: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [n, n], [n, 1], [128, 64])
    right = tl.make_tensor_descriptor(b, [n, n], [n, 1], [128, 64])
    total = tl.zeros((128, 128), tl.float32)
    for start in tl.range(0, n, 64, warp_specialize=SPECIALISE):
        total = tl.dot(left.load([0, start]), right.load([0, start]).T, total)
    tl.make_tensor_descriptor(c, [n, n], [n, 1], [128, 128]).store([0, 0], total.to(tl.float16))


@triton.jit
def fill(p, n, BLOCK: tl.constexpr):
    tl.store(p + tl.arange(0, BLOCK), n)


def tuned(kernel, configs, do_bench):
    return triton.autotune(configs, key=["n"], do_bench=do_bench)(kernel)
"""
COMPILE = JITFunction.run
launches = []


def compile_only(kernel, *arguments, grid, warmup, **options):
    launches.append(options)
    return COMPILE(kernel, *arguments, grid=grid, warmup=True, **options)


def tensor(dtype):
    return types.SimpleNamespace(dtype=dtype, data_ptr=lambda: 4096)


def tune(cache, name, configs, wins, *arguments):
    def do_bench(launch, quantiles):
        launch()
        return [1.0 if wins(launches[-1]) else 2.0] * 3

    os.environ["TRITON_CACHE_DIR"] = cache
    module = load(f"{cache}.py", SOURCE)
    module.tuned(getattr(module, name), configs, do_bench)[(1,)](*arguments)
    return module


os.environ["TRITON_CACHE_AUTOTUNING"] = "1"
JITFunction.run = compile_only
triton.runtime.driver.set_active(types.SimpleNamespace(
    get_current_device=lambda: 0, get_current_stream=lambda device: 0,
    get_current_target=lambda: GPUTarget("cuda", 100, 32)))

choices = [triton.Config({"SPECIALISE": on}, num_warps=warps, num_stages=2) for on, warps in [(0, 4), (1, 4), (0, 8)]]
tune("specialised", "product", choices, lambda launch: launch["SPECIALISE"], *[tensor(tl.float16)] * 3, 1024)
blocks = [triton.Config({"BLOCK": block}) for block in (128, 256)]
tune("tuned", "fill", blocks, lambda launch: launch["BLOCK"] == 128, tensor(tl.float32), 64)
also = tune("also_plain", "fill", blocks, lambda launch: launch["BLOCK"] == 128, tensor(tl.float32), 64)
also.fill[(1,)](tensor(tl.float16), 64, BLOCK=256)
