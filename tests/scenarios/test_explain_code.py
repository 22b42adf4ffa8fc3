"""`explain` on machine code: live registers, lines without -lineinfo, and two builds.

Counts come from nvdisasm, and lines from the sources.
"""
import json
import os
import re
import shutil

import pytest
from harness import NVCC, ROOT, TOOLKIT_VERSION, Project, tool

pytestmark = pytest.mark.sanitized

LINES = {"KERNEL_BUDGET_LINES": "on"}
BLUR = (ROOT / "examples" / "cmake" / "src" / "blur.cu").read_text()
BLUR = BLUR.replace("sum / k_taps", "sum")  # nvdisasm does not count what a call needs.
WIDE_BLUR = BLUR.replace("k_taps = 9", "k_taps = 81")
BUDGET = '[[kernel]]\nname = "blur"\nmax_registers = 40\nreason = "six blocks"\n'
OTHERS = """\
#include <cuda_fp16.h>
namespace {
template <int N> __global__ void weigh(const __half* in, float* out, int n) {
  float weight[N];
#pragma unroll
  for (int i = 0; i < N; ++i) weight[i] = __half2float(__ldg(in + i * 256 + threadIdx.x));
#pragma unroll 1
  for (int pass = 0; pass < n; ++pass) {
    float x = out[pass];
#pragma unroll
    for (int i = 0; i < N; ++i) x = x * x + weight[i];
    out[pass * 256 + threadIdx.x] = x; // \x1b[2J
  }
}
}
void* keep = (void*)weigh<40>;
__global__ void divide(long long* p, long long by) {
  p[threadIdx.x] /= by;
}
__global__ void tiled(float* p, int n) {
  __shared__ float tile[32][32];
  for (int i = 0; i < n; ++i) {
    tile[threadIdx.x][i & 31] += 1;
    __syncwarp();
  }
  p[threadIdx.x] = tile[0][threadIdx.x];
}
"""


def line_of(source, text):
    number, = [i + 1 for i, line in enumerate(source.splitlines()) if text in line]
    return number


def flat(result):
    return " ".join(result.stdout.split())


def live_by_line(project, cubin):
    """The most live registers at each line, for a cubin with one kernel and nothing inlined."""
    nvdisasm = tool("nvdisasm", "cuda-13.2")
    line_at, most = {}, {}
    for row in project.run(nvdisasm, "-c", "-g", cubin).stdout.splitlines():
        if found := re.search(r'File ".*", line (\d+)', row):
            line = int(found[1])
        elif found := re.match(r"\s+/\*([0-9a-f]+)\*/", row):
            line_at[found[1]] = line
    chart = project.run(nvdisasm, "-c", "-plr", "-lrm", "count", cubin).stdout
    for offset, count in re.findall(r"/\*([0-9a-f]+)\*/.*?// \|\s*(\d+)", chart):
        most[line_at[offset]] = max(most.get(line_at[offset], 0), int(count))
    return most


@pytest.fixture(scope="module")
def blur(tmp_path_factory):
    """old/ has the narrow filter with lines. Its source was then edited, and build/ has none."""
    project = Project(tmp_path_factory.mktemp("blur") / "project")
    project.budget(BUDGET)
    project.write("blur.cu", BLUR)
    (project / "build").mkdir()
    project.nvcc("-cubin", "-lineinfo", "-o", "build/blur.cubin", "blur.cu")
    shutil.copytree(project / "build", project / "old")
    project.source = "// Three\n// new\n// lines.\n" + WIDE_BLUR
    project.write("blur.cu", project.source)
    project.nvcc("-cubin", "-o", "build/blur.cubin", "blur.cu", env={"KERNEL_BUDGET_MODE": "record"})
    (project / "build/blur.cubin").rename(project / "build/blur.cubin.kernels.held")
    project.run(NVCC, "-arch=sm_80", "-std=c++14", "-cubin", "-lineinfo", "-o", "plain.cubin", "blur.cu")
    project.live = live_by_line(project, "plain.cubin")
    return project


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("others") / "project")
    project.write("k.cu", OTHERS)
    project.nvcc("-c", "-lineinfo", "k.cu")
    return project


def test_a_held_back_object_without_lines_is_explained_by_line(blur):
    before = sorted(blur.path.rglob("*"))
    result = blur.kb("explain", "blur", "build", env=LINES)
    assert result.stderr.startswith("kernel-budget: compiling blur.cu for sm_80")
    assert sorted(blur.path.rglob("*")) == before
    text = flat(result)
    assert f"{max(blur.live.values())} live at the peak" in text
    count, line, loop = map(int, re.search(r"(\d+) from blur.cu:(\d+), loaded in the loop at (\d+)", text).groups())
    assert 79 <= count <= 81
    assert (line, loop) == (line_of(blur.source, "window[i] = "), line_of(blur.source, "for (int y"))
    assert "A cap of 40 would probably spill" in text and f"Start with the {count} from blur.cu:{line}" in text
    rows = re.findall(r"^ +(\d+) +(\d+) [|>] (.*)", result.stdout, re.M)
    assert line in [int(number) for _, number, _ in rows]
    for live, number, source in rows:
        assert int(live) == blur.live[int(number)]
        assert source.strip() == blur.source.splitlines()[int(number) - 1].strip()


@pytest.mark.parametrize("argv, env", [(["--no-lines"], LINES), ([], {})])
def test_the_side_compile_can_be_turned_off(blur, argv, env):
    result = blur.kb("explain", *argv, "blur", "build", env=env)
    assert not result.stderr and "turned off" in flat(result) and "from blur.cu" not in flat(result)
    assert f"{max(blur.live.values())} live at the peak" in flat(result)


def test_a_binary_has_code_and_a_report_has_none(blur):
    assert f"from blur.cu:{line_of(blur.source, 'window[i] = ')}" in flat(blur.kb("explain", "blur", "plain.cubin"))
    report = blur.kb("report", "--format", "json", "build").stdout
    assert "holds no machine code" in flat(blur.kb("explain", "blur", "-", input=report))


def edited_record(blur, tmp_path, edit, env=LINES):
    record = json.loads(blur.read("build/blur.cubin.kernels.json"))
    edit(record["record"])
    (tmp_path / "edited.json").write_text(json.dumps(record))
    return blur.kb("explain", "blur", tmp_path / "edited.json", env=env)


def test_other_bytes_than_the_record_s_are_not_read(blur, tmp_path):
    text = flat(edited_record(blur, tmp_path, lambda record: record.update(output_hash="0" * 16), env={}))
    assert "has changed since it was measured" in text and "at the peak" not in text


def test_a_failed_compile_that_left_no_object_is_explained_from_its_source(blur, tmp_path):
    text = flat(edited_record(blur, tmp_path, lambda record: record.update(output=str(tmp_path / "gone.cubin"))))
    assert f"{max(blur.live.values())} live at the peak" in text and "from blur.cu:" in text


def test_a_command_that_cannot_be_replayed_only_costs_the_lines(blur, tmp_path):
    result = edited_record(blur, tmp_path, lambda record: record["command"].append("-DA=$B"))
    assert "will not run it" in flat(result) and "at the peak" in flat(result) and not result.stderr


def test_lines_of_other_code_are_not_used(blur, tmp_path):
    text = flat(edited_record(blur, tmp_path, lambda record: record["command"].append("-Xptxas=-O0")))
    assert "the source has changed since the build" in text and "from blur.cu" not in text


def test_new_text_is_not_shown_against_old_lines(blur):
    text = flat(blur.kb("explain", "blur", "old"))
    assert f"from blur.cu:{line_of(BLUR, 'window[i] = ')}" in text
    assert "its text is not shown" in text and "window" not in text


def test_two_builds_are_compared_by_line_although_the_lines_moved(blur):
    result = blur.kb("explain", "blur", "plain.cubin", "--against", "old")
    peaks = max(live_by_line(blur, "old/blur.cubin").values()), max(blur.live.values())
    assert "Live registers at the peak: %d -> %d" % peaks in result.stdout
    before, now, line = map(int, re.search(r"(\d+) +(\d+)  from blur.cu:(\d+)", result.stdout).groups())
    assert (now - before, line) == (81 - 9, line_of(blur.source, "window[i] = "))
    assert "is gone" not in result.stdout
    before, now = map(int, re.search(r"single precision +(\d+) -> (\d+)", result.stdout).groups())
    assert now - before == 81 - 9  # One addition a tap.


def test_builds_that_differ_only_in_their_lines_are_the_same(blur):
    text = flat(blur.kb("explain", "blur", "build", "--against", "plain.cubin"))
    assert text.endswith("The figures are the same. The machine code is the same.")


def test_a_new_hazard_and_a_new_kernel_are_named(others, project):
    project.write("k.cu", OTHERS[OTHERS.index("__global__ void tiled"):].replace("[32][32]", "[32][33]"))
    project.nvcc("-cubin", "-lineinfo", "k.cu")
    text = flat(others.kb("explain", "*", ".", "--against", project.path))
    assert f"Worse: gained shared memory bank conflicts at k.cu:{line_of(OTHERS, '+= 1')}" in text
    assert "divide on sm_80 is not in" in text
    undone = flat(project.kb("explain", "tiled", ".", "--against", others.path))
    assert "Better: lost shared memory bank conflicts." in undone


def test_a_build_without_lines_is_compared_by_kind(blur):
    text = flat(blur.kb("explain", "blur", "old", "--against", "build"))
    before, now = map(int, re.search(r"before now (\d+) (\d+) loaded in a loop", text).groups())
    assert before - now == 81 - 9 and "Before: No lines" in text


def test_the_user_s_line_is_named_and_its_text_stays_text(others):
    result = others.kb("explain", "weigh", ".")
    made, loop = line_of(OTHERS, "__ldg"), line_of(OTHERS, "int pass")
    assert re.search(rf"40 from k.cu:{made}, \w+ before the loop at {loop} and kept through it", flat(result))
    assert ".hpp" not in result.stdout and "\x1b" not in result.stdout


def test_routines_and_hazards_are_named_with_their_lines(others):
    assert f"64-bit integer division at k.cu:{line_of(OTHERS, '/= by')}" in flat(others.kb("explain", "divide", "."))
    text = flat(others.kb("explain", "tiled", "."))
    assert f"Hazard: shared memory bank conflicts at k.cu:{line_of(OTHERS, '+= 1')}" in text and "Cure: pad" in text
    assert "own routines" not in text and "holds spills" not in text


def test_an_edited_source_gives_its_lines_if_the_code_is_the_same(project):
    source = "namespace { __global__ void half(long long* p) {\n  p[0] /= p[1];\n} }\nvoid* keep = (void*)half;\n"
    project.write("k.cu", source)
    project.nvcc("-c", "-lineinfo", "k.cu")
    later = (project / "k.o").stat().st_mtime + 1
    os.utime(project.write("k.cu", "\n\n" + source), (later, later))
    assert "division at k.cu:4" in flat(project.kb("explain", "half", "k.o", env=LINES))


def test_spills_to_shared_memory_are_counted(project):
    if TOOLKIT_VERSION < (12, 9):
        pytest.skip("enable_smem_spilling needs CUDA 12.9")
    project.write("k.cu", '#include "pressure.cuh"\n__global__ void __launch_bounds__(256, 4) k(float* p, int n) {\n'
                  'asm volatile(".pragma \\"enable_smem_spilling\\";"); p[0] = pressure<70>(p, n); }\n')
    project.nvcc("-cubin", "k.cu")
    listing = project.run(tool("nvdisasm", "cuda-13.2"), "-c", "k.cubin").stdout
    stores, loads = (sum(int(bits or 32) // 8 for bits in re.findall(rf" {name}(?:\.(\d+))? ", listing))
                     for name in ("STS", "LDS"))
    text = flat(project.kb("explain", "k", ".", env=LINES))
    assert f"enable_smem_spilling sends {stores} bytes of stores and {loads} of loads" in text
    assert re.search(r"True spills.* pressure\.cuh:\d+: \d+ stored.*Shared memory holds spills", text)
