"""Fills Triton's caches for test_triton.py, with no GPU. It runs under the Python that has Triton.

Each cache is a folder of the working directory. expected.json has what Triton and plain ptxas say of each kernel.
"""
import importlib.util
import json
import os
import subprocess
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

SOURCE = """import triton
import triton.language as tl


@triton.jit
def scale(src, dst, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    row = tl.load(src + at)
    tl.store(dst + at, row * tl.rsqrt(tl.sum(row * row, 0)))


@triton.jit
def product(a, b, c, n, DEPTH: tl.constexpr):
    side = tl.arange(0, 32)
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, n, DEPTH):
        depth = start + tl.arange(0, DEPTH)
        total += tl.dot(tl.load(a + side[:, None] * n + depth[None, :]), tl.load(b + depth[:, None] * n + side))
    tl.store(c + side[:, None] * n + side[None, :], total)
"""
EXPECTED: dict = {}


def load(path, text=SOURCE):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def build(cache, kernel, types, constants, arch=86, aligned=True, **options):
    os.environ["TRITON_CACHE_DIR"] = cache
    signature = dict(zip(kernel.arg_names, types + ["constexpr"]))
    marks = {(position,): [["tt.divisibility", 16]] for position in range(len(types)) if aligned}
    built = triton.compile(ASTSource(kernel, signature, constants, marks), GPUTarget("cuda", arch, 32), options)
    if cache in ("mixed", "spills", "too_large"):
        Path("k.ptx").write_text(built.asm["ptx"])
        ptxas = ["ptxas", "-v", "-lineinfo", f"-arch=sm_{arch}{'a' * (arch == 90)}", "k.ptx", "-o", "k.cubin"]
        log = subprocess.run(ptxas, check=True, capture_output=True, text=True).stderr
        EXPECTED.setdefault(cache, []).append({"log": log, "shared": built.metadata.shared})


def scale(cache, module, *blocks, element="fp32", **options):
    for block in blocks:
        build(cache, module.scale, [f"*{element}"] * 2, {"BLOCK": block}, **{"num_warps": 1, **options})


def product(cache, module, depth, **options):
    build(cache, module.product, ["*fp16", "*fp16", "*fp32", "i32"], {"DEPTH": depth}, **options)


def main():
    edited = "# A comment moves every line.\n" + SOURCE.replace("row * row, 0)", "row * row, 0) + 1e-6")
    doubles = SOURCE.replace("at, row *", "at, (row.to(tl.float64) * 0.1 + 1) *")
    scale("one_size", load("kernels.py", edited), 1024)
    scale("fp64_other_stages", load("kernels.py", doubles), 512, num_stages=2)
    first = load("kernels.py")
    scale("group", first, 128, 512, 1024)
    scale("inserted", first, 128, 256, 512, 1024)
    scale("spills", first, 128, 512, 8192)
    scale("unaligned", first, 128, 512, 1024, aligned=False)
    scale("mixed", first, 128, 1024)
    scale("mixed", first, 1024, arch=90)
    scale("mixed", first, 128, element="fp64", num_warps=2, maxnreg=64)
    product("mixed", first, 64, num_warps=8)
    for arch in (86, 90):
        product("too_large", first, 256, arch=arch, num_stages=5)
    scale("edited", load("another checkout (2)/kernels.py", edited), 128, 512, 1024)
    scale("other_size", first, 4096)
    scale("fp64", load("doubles/kernels.py", doubles), 128, 512, 1024)
    scale("installed", load("venv/lib/python3.12/site-packages/norms/kernels.py"), 128)
    Path("expected.json").write_text(json.dumps(EXPECTED))


if __name__ == "__main__":
    main()
