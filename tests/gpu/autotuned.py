"""An autotuned Triton kernel whose loop takes as many steps as the argument says."""
import sys

import torch  # type: ignore
import triton  # type: ignore
import triton.language as tl  # type: ignore


@triton.autotune([triton.Config({"BLOCK": size}) for size in (32, 1024)], key=["steps"])
@triton.jit
def fade(signal, steps, BLOCK: tl.constexpr):
    places = signal + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    samples = tl.load(places)
    for _ in range(steps):
        samples = samples * 0.98 + 0.01
    tl.store(places, samples)


signal = torch.zeros(1 << 24, device="cuda")
for _ in range(20):
    fade[lambda chosen: (len(signal) // chosen["BLOCK"],)](signal, int(sys.argv[1]))
torch.cuda.synchronize()
