"""A compile reads only its own kernels' rows of a baseline made from a log, unless it needs the others."""
from harness import CAPPED, NVCC, heavy, light


def instance(live):
    return (f"template <int LIVE> __global__ void {CAPPED} scan(float* p, int n) {{ p[0] = pressure<LIVE>(p, n); }}\n"
            f"template __global__ void scan<{live}>(float*, int);\n")


def test_a_compile_finds_its_rows_by_name_and_a_sibling_among_the_rest(project):
    def compile_as(text, **options):
        project.write("k.cu", text)
        return project.nvcc("-cubin", "k.cu", **options).out

    project.write("k.cu", heavy("blur", 48, CAPPED) + light("elsewhere") + instance(4))
    project.write("build.log", project.run(NVCC, "-arch=sm_80", "-Xptxas", "-v", "-cubin", "k.cu").stderr)
    project.budget("[baseline]\n")
    project.kb("baseline", "accept", "build.log")
    assert "the baseline has" in compile_as(heavy("blur", 56, CAPPED), status=1)
    assert "scan<4>" in compile_as(heavy("blur", 48, CAPPED) + instance(96))
