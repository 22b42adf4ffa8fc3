"""What is advised: the ranked list of hazards, cures that are worked out, and where explain says the time goes."""
import json
import re

import pytest
from harness import NVCC, ROOT

CURES = ROOT / "tests/kernels/cures.cu"
LAUNCHES = CURES.with_suffix(".toml")

LIBRARY = """\
#include <cstdio>
__device__ float shade(float x) { return powf(x, 2.4f) * powf(x + 1, 0.3f) * powf(x + 2, 1.7f); }
template <int N> __global__ void tint(float* p) { p[threadIdx.x + N] = shade(p[threadIdx.x]); }
template __global__ void tint<256>(float*);
template __global__ void tint<512>(float*);
__global__ void glow(float* p) { p[threadIdx.x + 256] = 2 * shade(p[threadIdx.x]); }
__global__ void scale(float* p, int step) { p[(blockIdx.x * 256 + threadIdx.x) * step] *= 2; }
__global__ void halves(float* p, float* q) { int i = blockIdx.x * 256 + threadIdx.x; q[i] = p[i * 3]; }
__global__ void stub() { if (threadIdx.x == 0) printf("no code for this GPU\\n"); __trap(); }
__global__ void exact(double* p, int n) {
  double x = p[threadIdx.x];
  for (int i = 0; i < n; ++i) x = x * 0.99 + 0.01;
  p[threadIdx.x] = x;
}
__global__ void product(const float* a, const float* b, float* c, int n) {
  int row = blockIdx.y * 32 + threadIdx.x / 32, column = blockIdx.x * 32 + threadIdx.x % 32;
  float sum = 0;
  for (int i = 0; i < n; ++i)
    sum += a[row * n + i] * b[i * n + column];
  c[row * n + column] = sum;
}
__global__ void stream(const float4* p, float4* q) { int i = blockIdx.x * 256 + threadIdx.x; q[i] = p[i]; }
__global__ void expand(const short* p, short* q) {  // One warp writes all that lies between two blocks.
  for (int k = 0; k < 4; ++k) q[blockIdx.x * 128 + threadIdx.x * 4 + k] = k;
}
"""


@pytest.fixture
def library(project):
    project.write("k.cu", LIBRARY)
    project.run(NVCC, "-arch=sm_90", "-cubin", "-lineinfo", "k.cu")
    return project


def code_by_name(project, *argv):
    kernels = json.loads(project.kb("report", "--format", "json", *argv).stdout)["kernels"]
    return {kernel["name"].split("(")[0]: kernel["code"] for kernel in kernels}


def known_time(code):
    return float(re.search(r"known_cost:([^/]+)", code["summaries"][0])[1])


def prose(text):
    return " ".join(text.split())


@pytest.mark.toolkit
def test_a_cure_is_worked_out_and_the_source_that_has_it_saves_what_was_promised(project):
    for cured in (0, 1):
        project.run(NVCC, "-arch=sm_90", "-cubin", f"-DCURED={cured}", CURES, "-o", f"{cured}.cubin")
    reshaped = LAUNCHES.read_text().replace("[1, 256]", "[32, 8]").replace("[8192, 32]", "[256, 1024]")
    project.write("cured.toml", reshaped)
    before = code_by_name(project, "--budget", LAUNCHES, "0.cubin")
    after = code_by_name(project, "--budget", "cured.toml", "1.cubin")
    cures = {"transpose": "32 4-byte elements become 33", "row_products": "8 16-byte elements become 9",
             "full_tile": "[row][column ^ (row % 32)]", "ramp": "alignas(16), so that 8 accesses become 1",
             "by_columns": "swap x and y", "thin_blocks": "32 x 8 threads instead of 1 x 256"}
    for name, words in cures.items():
        [advice] = [cause for cause in before[name]["causes"] if cause["cure"]]
        assert words in advice["cure"] and not advice["unless"], name
        assert advice["cause"] not in [cause["cause"] for cause in after[name]["causes"]], name
        assert abs(100 * (1 - known_time(after[name]) / known_time(before[name])) - advice["saving"]) < 10, name


def test_a_partial_cure_says_so_and_a_wrapping_index_is_no_repeated_load(project):
    project.write("k.cu", """
__global__ void turn(float* out, const float* in, int n) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  out[column * n + row] = in[row * n + column];
}
__global__ void ring(float* out, const float* in, int n) {
  __shared__ float window[256 * 17];
  for (int k = 0; k < 17; ++k) window[k * 256 + threadIdx.x] = in[k * 256 + threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += window[threadIdx.x * 17 + (k & 15)];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}""")
    project.run(NVCC, "-arch=sm_80", "-cubin", "k.cu")
    text = project.kb("report", "--hazards", "k.cubin").stdout
    assert re.findall(r"warning: (\w+)", text) == ["turn"]
    assert re.search("swap x and y.*cures a part; for the rest,.*through shared memory", text)
    assert "swap x and y" in project.kb("report", "--hazards", "--format", "csv", "k.cubin").stdout


def test_a_red_build_gives_the_cure_that_was_worked_out(project):
    project.write("k.cu", CURES.read_text())
    project.nvcc("-arch=sm_90", "-cubin", "-DCURED=1", "k.cu")
    project.kb("init", ".")
    errors = project.nvcc("-arch=sm_90", "-cubin", "-lineinfo", "k.cu", status=1).stderr
    assert "transpose [sm_90] has shared" in project.kb("report", "--hazards", ".").stdout  # It rests on no guess.
    assert "note: the cure, tried in the model: pad the array that this line uses by column" in errors


@pytest.mark.sanitized
def test_the_list_has_one_message_a_construct_the_best_cure_first_and_guesses_apart(library):
    sure, guessed = library.kb("report", "--hazards", "k.cubin").stdout.split("rest on a guess")
    places = re.findall(r"k\.cu:(\d+): warning: .*\[(\w+)\]$", sure, re.M)
    assert places == [("2", "precise_math"), ("8", "uncoalesced")]
    savings = [int(figure) for figure in re.findall(r"save about (\d+)%", sure)]
    assert savings == sorted(savings, reverse=True) and len(savings) == 2
    assert all(name in sure for name in ("glow", "tint<256>", "tint<512>"))
    assert re.findall(r"warning: (\w+)", guessed) == ["scale", "expand"]
    _, table = library.kb("report", "--hazards", "--format", "markdown", "k.cubin").stdout.split("rest on a guess")
    assert re.findall(r"warning \| `(\w+)", table) == ["scale", "expand"]
    assert re.findall(r"unless (.*)", guessed) == ["its strides are 1", "its blocks have only 32 threads"]

    declared = library.kb("report", "--hazards", "--kernel", "expand", "--block-size", 256, "k.cubin").stdout
    assert "expand [sm_90] has narrow" in declared

    findings = json.loads(library.kb("report", "--hazards", "--format", "json", "k.cubin").stdout)["findings"]
    assert [(each["construct"], each["line"]) for each in findings] == [(1, 2), (1, 2), (1, 2), (2, 8), (3, 7), (4, 24)]


def test_a_share_of_the_run_outranks_a_larger_saving_and_a_known_launch_ends_the_guess(library):
    library.budget('[baseline]\n[[kernel]]\nname = "scale"\nblock_size = 256\ngrid_size = 4096\n'
                   'arguments = { 2 = 1 }\n[[kernel]]\nname = "expand"\nblock_size = 32\ngrid_size = 65536\n')
    library.kb("baseline", "accept", "k.cubin")
    lock = library.read("kernel-budget.lock")
    for name, share in (("halves", 80), ("glow", 10)):
        lock, count = re.subn(rf" kernel {name}\(", f" share={share} kernel {name}(", lock)
        assert count == 1
    library.write("kernel-budget.lock", lock)
    text = library.kb("report", "--hazards", "k.cubin").stdout
    assert re.findall(r"warning: (\w+)", text) == ["halves", "glow"] and "guess" not in text
    own, of_run = re.search(r"save about (\d+)% of its time; in all, (\d+)% of the run", text).groups()
    assert abs(int(of_run) - 0.8 * int(own)) <= 1


@pytest.mark.sanitized
def test_explain_says_what_bounds_a_kernel_and_what_each_line_costs(library):
    product = library.kb("explain", "product", "k.cubin").stdout
    assert "bound by shared memory and the L1 cache" in prose(product)
    assert "2.0 loads for each multiply-add" in prose(product) and "Nothing here" not in product
    assert int(re.search(r"(\d+)% +19 > +sum \+=", product)[1]) > 80

    stream = prose(library.kb("explain", "stream", "k.cubin").stdout)
    assert "bound by memory bandwidth" in stream and "fewer bytes" in stream
    exact = prose(library.kb("explain", "exact", "k.cubin").stdout)
    assert "bound by double precision" in exact and "Hazard:" not in exact

    library.budget('[[kernel]]\nname = "product"\nblock_size = 1024\ngrid_size = [2, 2]\narguments = { 4 = 4096 }\n')
    small = prose(library.kb("explain", "product", "k.cubin").stdout)
    assert "2x2 blocks of 1024 threads" in small and "split it into more blocks" in small
