"""Compiles the kernels for each GPU that they must run on. It needs no GPU."""
import kernels
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

ARCHITECTURES = [86, 90]


def build(kernel: triton.JITFunction, types: dict[str, str], constants: dict[str, int], num_warps: int) -> None:
    """Every argument is taken to be a multiple of 16, as Triton finds at a launch with whole tensors."""
    signature = types | dict.fromkeys(constants, "constexpr")
    aligned = {(position,): [["tt.divisibility", 16]] for position in range(len(types))}
    source = ASTSource(kernel, signature, constants, aligned)
    for architecture in ARCHITECTURES:
        triton.compile(source, target=GPUTarget("cuda", architecture, 32), options={"num_warps": num_warps})


build(kernels.scale_rows, {"src": "*fp32", "dst": "*fp32"}, {"BLOCK": kernels.ROW_BLOCK}, num_warps=4)
build(kernels.product, {"a": "*fp16", "b": "*fp16", "c": "*fp32", "n": "i32"}, {"TILE": kernels.TILE}, num_warps=8)
