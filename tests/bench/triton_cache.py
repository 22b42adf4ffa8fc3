"""A cache of thousands of Triton kernels, and one library with the same cubins.

Real Triton compiles a few kernels. Each entry is then copied under other names of the same length, as compiling them
all would take an hour.
"""
import base64
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# For each mix of kernels: the folder to run in, and the Python that compiles it.
MIXES = {
    "model": (ROOT / "tests/corpus", """from triton_kernels import KERNELS, cubin_of
for name in ("matmul_fp16", "matmul_bf16", "attention", "activations"):
    kernel, arguments, _, options = KERNELS[name]
    for arch in (86, 90):
        cubin_of(kernel, arguments, arch, options)
"""),
    "small": (ROOT / "examples/triton", """import kernels, runpy
for kernels.ROW_BLOCK, kernels.TILE in [(256, 16), (1024, 32), (4096, 64)]:
    runpy.run_module("compile")
""")}


def compile_originals(triton: Path, folder: Path, mix: str) -> list[Path]:
    place, script = MIXES[mix]
    variables = {"PATH": f"{triton / 'bin'}:{os.environ['PATH']}", "TRITON_CACHE_DIR": str(folder)}
    subprocess.run(["python", "-B", "-c", script], cwd=place, env=os.environ | variables, check=True)
    return sorted(folder.glob("*/*.cubin"))


def copy_entry(cubin: Path, name: str, cache: Path) -> Path:
    """Returns the new cubin. The files that no check reads are links, which saves gigabytes."""
    digest = hashlib.sha256(f"{cubin}{name}".encode())
    old_hash = base64.b32decode(cubin.parent.name + "====").hex()
    entry = cache / base64.b32encode(digest.digest()).decode().rstrip("=")
    entry.mkdir(parents=True)
    for file in cubin.parent.iterdir():
        copy = entry / file.name.replace(cubin.stem, name)
        if file.suffix in (".cubin", ".json", ".ttir"):
            renamed = file.read_bytes().replace(cubin.stem.encode(), name.encode())
            copy.write_bytes(renamed.replace(old_hash.encode(), digest.hexdigest().encode()))
        else:
            copy.hardlink_to(file)
    return entry / f"{name}.cubin"


def make_inputs(triton: Path, folder: Path, count: int, mix: str) -> tuple[Path, Path]:
    """`count` kernels, some of them in groups, as a cache and as a static library."""
    originals = compile_originals(triton, folder / "originals", mix)
    cache, members, library = folder / "cache", folder / "members", folder / "kernels.a"
    members.mkdir(parents=True)
    for number in range(count):
        copy, place = divmod(number, len(originals))
        original = originals[place]
        cubin = copy_entry(original, f"{original.stem[:-4]}{copy:04}", cache)
        (members / f"{number}.cubin").hardlink_to(cubin)
    subprocess.run(["ar", "qcS", library, *sorted(os.listdir(members))], cwd=members, check=True)
    shutil.rmtree(members)
    return cache, library
