"""Work that many scenarios need is done once in a run, whichever worker comes first."""
import fcntl
import hashlib
import re
import shutil
import subprocess

STORE: list = []  # The folder that the workers share; conftest.py puts it here.


def made_once(key, make):
    """A folder that `make(folder)` has filled. Do not change it."""
    folder = STORE[0] / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.with_suffix(".done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            folder.with_suffix(".done").touch()
    return folder


def share_trials(cmake, nvcc, build):
    """Gives a new build folder what CMake learns by trying the compilers, and returns the options that say so."""
    def try_compilers(folder):
        (folder / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.25)\nproject(p CXX CUDA)\n")
        subprocess.run([cmake, "-B", "build", f"-DCMAKE_CUDA_COMPILER={nvcc}", "-DCMAKE_CUDA_ARCHITECTURES=80"],
                       cwd=folder, check=True, capture_output=True)

    tried = made_once(("trials", str(cmake)), try_compilers) / "build"
    for result in tried.glob("CMakeFiles/[0-9]*/*.cmake"):
        (build / result.relative_to(tried)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(result, build / result.relative_to(tried))
    found = r"(?m)^CMAKE_(?:AR|RANLIB|STRIP|LINKER|OBJDUMP|EXECUTABLE_FORMAT|PLATFORM_INFO_INITIALIZED):.*"
    return [f"-D{entry}" for entry in re.findall(found, (tried / "CMakeCache.txt").read_text())]
