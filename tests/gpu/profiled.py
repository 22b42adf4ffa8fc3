"""The Python programs that tests/gpu/confirm_profile.py runs. Usage: profiled.py MODE

Each prints "NAME VALUE" for what it has measured by itself. Times are in microseconds.
"""
import sys
import time


def time_with_events(name: str, work, count: int = 20) -> None:
    import torch
    work()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    with torch.cuda.nvtx.range("measured"):
        start.record()
        for _ in range(count):
            work()
        end.record()
    end.synchronize()
    print(name, start.elapsed_time(end) * 1000)


def run_torch() -> None:
    import torch
    x = torch.rand(8192, 8192, device="cuda", dtype=torch.bfloat16)
    time_with_events("all", lambda: torch.sin(x @ x))
    torch.fft.fft(x.float())
    torch.nn.functional.conv2d(x.view(64, 64, 128, 128), x[:64, :576].reshape(64, 64, 3, 3))
    torch.cuda.synchronize()


def run_compiled() -> None:
    import torch
    x = torch.rand(16384, 16384, device="cuda")
    softmax = torch.compile(lambda a: torch.softmax(a * 2, 1))
    softmax(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        softmax(x).sin_()
    time_with_events("all", graph.replay)


def run_triton() -> None:
    import torch
    import triton
    from python_kernels import double
    x = torch.rand(1 << 27, device="cuda")
    out = torch.empty_like(x)
    time_with_events("all", lambda: double[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, out, len(x)))
    print("block", double.best_config.kwargs["BLOCK"])
    print("warps", double.best_config.num_warps)


def run_cupy() -> None:
    import cupy
    source = '''extern "C" __global__ void work(float* p, int passes) {
      float v = p[threadIdx.x];
      for (int i = 0; i < passes; ++i) v = %s;
      p[threadIdx.x] = v; }'''
    kernels = [cupy.RawKernel(source % step, "work") for step in ("v * 0.9f + 1", "v * 0.9 + 1")]
    for kernel in kernels:
        kernel.compile()
    data = cupy.zeros(64, cupy.float32)
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    cupy.cuda.nvtx.RangePush("measured")
    start.record()
    for threads, kernel in zip((32, 64), kernels):
        for _ in range(10):
            kernel((1,), (threads,), (data, cupy.int32(200000)))
    end.record()
    cupy.cuda.nvtx.RangePop()
    end.synchronize()
    print("all", cupy.cuda.get_elapsed_time(start, end) * 1000)


def run_jax() -> None:
    import jax
    import jax.numpy as jnp
    import torch
    step = jax.jit(lambda a: jnp.tanh(a) * 2 + jnp.sin(a))
    x = step(jnp.ones((16384, 32768))).block_until_ready()
    # JAX keeps its stream to itself, so this one is timed by the clock.
    start = time.perf_counter()
    with torch.cuda.nvtx.range("measured"):
        for _ in range(50):
            x = step(x)
        x.block_until_ready()
    print("all", (time.perf_counter() - start) * 1e6)


def run_numba() -> None:
    import numpy
    numpy.row_stack = numpy.vstack  # numba-cuda still asks for it.
    from numba import cuda

    @cuda.jit
    def halve(values):
        values[cuda.grid(1)] *= 0.5

    halve[128, 64](cuda.to_device(numpy.ones(128 * 64, numpy.float32)))
    cuda.synchronize()


def time_loop(size: int, count: int, with_profiler: bool) -> None:
    import contextlib
    import torch
    x = torch.zeros(size, device="cuda")
    x.add_(1)
    torch.cuda.synchronize()
    only_gpu = [torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=only_gpu) if with_profiler else contextlib.nullcontext():
        start = time.perf_counter()
        for _ in range(count):
            x.add_(1)
        torch.cuda.synchronize()
        print("each", (time.perf_counter() - start) * 1e6 / count)


if sys.argv[1] == "loop":
    time_loop(int(sys.argv[2]), int(sys.argv[3]), "torch.profiler" in sys.argv)
else:
    globals()[f"run_{sys.argv[1]}"]()
