"""Compiler caches keep their hits, and hits are checked too."""
import json
import re
import shutil
import socket
import subprocess
import time

import pytest
from harness import KB, NVCC, forwarder, light, tool

PROJECT = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX CUDA)\n{}\nadd_library(k k.cu host.cpp)\n"
ENABLE = "find_package(KernelBudget REQUIRED)\nkernel_budget_enable()\n"
TIGHT = "[defaults]\nmax_registers = 1\n"


def ccache_hits(project, ccache):
    counts = dict(line.split("\t") for line in project.run(ccache, "--print-stats").stdout.splitlines())
    project.run(ccache, "--zero-stats")
    return int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]), int(counts["cache_miss"])


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture
def redis(tmp_path):
    port = free_port()
    server = subprocess.Popen([tool("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""],
                              cwd=tmp_path, stdout=subprocess.DEVNULL)
    for _ in range(600):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.1)
    yield f"redis://127.0.0.1:{port}"
    server.terminate()
    server.wait()


@pytest.mark.parametrize("within", [None, "current"])
def test_ccache_hits_as_often_as_without_us_and_hits_are_gated(project, monkeypatch, within):
    ccache = tool("ccache", within)
    monkeypatch.setenv("CCACHE_DIR", str(project / "cache"))
    monkeypatch.setenv("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime")
    project.write("k.cu", light())
    command = [ccache, NVCC, "-arch=sm_80", "-c", "k.cu", "-o", "k.o"]
    for _ in range(2):
        project.run(*command)
    without = ccache_hits(project, ccache)
    assert project.kb(*command).out == ""
    first = project.report("k.o.kernels.json")
    project.budget(TIGHT)
    assert "error: light" in project.kb(*command, status=1).stderr
    assert ccache_hits(project, ccache) == without == (1, 1)
    assert project.report("k.o.kernels.json") == first


@pytest.mark.parametrize("within", [None, "current"])
def test_a_script_around_ccache_misses_once_and_then_hits(project, monkeypatch, within):
    ccache = tool("ccache", within)
    monkeypatch.setenv("CCACHE_DIR", str(project / "cache"))
    project.write("k.cu", light())
    project.budget(TIGHT)
    script = forwarder(project, "bin/nvcc", f'"{ccache}" "{NVCC}"')
    for hits_and_misses in [(0, 1), (1, 0)]:
        project.kb(script, "-arch=sm_80", "-MD", "-MF", "k.d", "-c", "k.cu", "-o", "k.o", status=1)
        assert ccache_hits(project, ccache) == hits_and_misses


@pytest.mark.parametrize("setting, generator", [
    ("set(CMAKE_CUDA_COMPILER_LAUNCHER ccache)", "Ninja"),
    ("set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)\nset_property(GLOBAL PROPERTY RULE_LAUNCH_LINK ccache)",
     "Ninja"),
    ('set_property(DIRECTORY PROPERTY RULE_LAUNCH_COMPILE "CCACHE_NOHASHDIR=1 ccache")', "Unix Makefiles")])
def test_the_module_goes_outside_the_project_s_cache(project, monkeypatch, setting, generator):
    ccache = tool("ccache")
    monkeypatch.setenv("CCACHE_DIR", str(project / "cache"))
    project.write("k.cu", light())
    project.write("host.cpp", "int x;\n")
    project.write("CMakeLists.txt", PROJECT.format(ENABLE + setting))
    project.configure(generator=generator)
    project.build()
    _, misses = ccache_hits(project, ccache)
    assert "No problems" in project.kb("doctor", "build").stdout
    project.build("--target", "clean")
    project.budget(TIGHT)
    assert "error: light" in project.build("--", *(["-k0"] if generator == "Ninja" else ["-k"]), status="fail").out
    assert ccache_hits(project, ccache) == (misses, 0) and misses > 0


def test_a_cache_that_stays_outside_is_found(project):
    project.write("k.cu", light())
    project.write("host.cpp", "")
    project.write("CMakeLists.txt", PROJECT.format("set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)"))
    for build, generator in [("ninja", "Ninja"), ("make", "Unix Makefiles")]:
        project.configure(f"-DCMAKE_CUDA_COMPILER_LAUNCHER={KB}", build=build, generator=generator)
        assert "ccache runs outside kernel-budget" in project.kb("doctor", build, status=1).stdout
    project.write("CMakeLists.txt", PROJECT.format(
        ENABLE + 'set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "cd . && ccache")'))
    assert "CMAKE_CUDA_COMPILER_LAUNCHER" in project.configure(build="ninja", status=1).stderr


def test_a_second_tree_is_gated_wholly_from_a_shared_redis_cache(project, redis):
    sccache = tool("sccache", "current")
    project.write("k.cu", light())
    project.write("host.cpp", "")
    project.write("CMakeLists.txt", PROJECT.format(ENABLE))

    def build_on_a_new_machine(name, status):
        env = {"SCCACHE_REDIS_ENDPOINT": redis, "SCCACHE_SERVER_PORT": free_port(), "SCCACHE_DIR": project / name,
               "SCCACHE_IDLE_TIMEOUT": 120}
        shutil.rmtree(project / "build", ignore_errors=True)
        project.configure(f"-DCMAKE_CUDA_COMPILER_LAUNCHER={sccache}", architectures="80-real;90-real")
        try:
            text = project.build(env=env, status=status).out
            stats = json.loads(project.run(sccache, "--show-stats", "--stats-format=json", env=env).stdout)
        finally:
            project.run(sccache, "--stop-server", env=env, status=None)
        assert "redis" in stats["cache_location"].lower() and "ptxas" not in text.replace("-Xptxas", "")
        counts = [sum(stats["stats"][key]["counts"].values()) for key in ("cache_hits", "cache_misses")]
        return text, counts, project.report("build")["kernels"]

    project.budget("")
    _, (hits, misses), first = build_on_a_new_machine("first", 0)
    assert hits == 0 and misses > 0
    project.budget(TIGHT)
    text, (hits, misses), second = build_on_a_new_machine("second", "fail")
    assert hits > 0 and misses == 0 and second == first
    assert re.findall(r"error: light \[(\w+)\]", text) == ["sm_80"] and "2 findings on sm_80 and sm_90" in text


def test_reports_of_sharded_jobs_merge(project):
    project.budget("[[kernel]]\nname = ['a', 'b']\nmax_registers = 99\n")
    for name in "ab":
        project.write(f"{name}.cu", light(name))
        project.nvcc("-cubin", f"{name}.cu")
        project.kb("check", "--partial", "--format", "json", "-o", f"{name}.json", f"{name}.cubin.kernels.json")
    project.kb("check", "a.json", status=1)
    assert project.kb("check", "a.json", "b.json", "a.json").stdout.endswith("\n2 kernels, 1 architecture\n")
