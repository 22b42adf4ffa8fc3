"""What a test's program uses in place of CUDA. STAND_IN names the folder with the libraries made of gpu.cpp."""
import ctypes
import os
from ctypes import POINTER, c_char_p, c_int, c_long, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

FOLDER = Path(os.environ["STAND_IN"])
driver = ctypes.CDLL(str(FOLDER / "libcuda.so.1"))
driver.load_module.restype = driver.find_kernel.restype = c_void_p
driver.load_module.argtypes = [c_char_p, c_size_t]
driver.find_kernel.argtypes = [c_void_p, c_char_p, POINTER(c_size_t), c_size_t]
POINTER_VALUE = 0x7f1234567800
KEPT = []  # A graph's nodes point into these.


class Work(ctypes.Structure):
    _fields_ = [("function", c_void_p), ("grid", c_uint * 3), ("block", c_uint * 3), ("cluster", c_uint * 3),
                ("shared", c_uint), ("nanoseconds", c_uint64), ("arguments", POINTER(c_void_p))]


def extent(sizes):
    return (c_uint * 3)(*(*(sizes if isinstance(sizes, tuple) else (sizes,)), 1, 1)[:3])


def load(cubin):
    code = Path(cubin).read_bytes()
    return driver.load_module(code, len(code))


class Kernel:
    def __init__(self, module, symbol, *sizes):
        self.handle = driver.find_kernel(module, symbol.encode(), (c_size_t * len(sizes))(*sizes), len(sizes))

    def __call__(self, grid, block, *arguments, shared=0, cluster=None, ns=1000, count=1, counter=None, caller=driver):
        """`counter` is the position of an argument that rises with each launch; `caller` the library that launches."""
        values = [ctypes.c_int64(value) for value in arguments]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        KEPT.append((values, pointers))
        work = Work(self.handle, extent(grid), extent(block), extent(cluster or (0, 0, 0)), shared, ns, pointers)
        rising = ctypes.cast(pointers[counter - 1] if counter else None, POINTER(c_int))
        (driver.launch if caller is driver else caller.forward)(ctypes.byref(work), c_long(count), rising)
