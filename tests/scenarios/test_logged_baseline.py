"""A compile reads only its own kernels' rows of a baseline made from a log, unless it needs the others."""
from harness import CAPPED, NVCC, heavy, light


def test_a_compile_finds_its_rows_by_name_and_a_forerunner_among_the_rest(project):
    def compile_as(text, **options):
        project.write("k.cu", text)
        return project.nvcc("-cubin", "k.cu", **options).out

    project.write("k.cu", heavy("blur", 48, CAPPED) + light() + light("elsewhere"))
    project.write("build.log", project.run(NVCC, "-arch=sm_80", "-Xptxas", "-v", "-cubin", "k.cu").stderr)
    project.kb("init", "build.log")
    assert compile_as(heavy("blur", 48, CAPPED) + light()) == ""
    assert "the baseline has" in compile_as(heavy("blur", 56, CAPPED) + light(), status=1)
    project.budget("[baseline]\n")
    renamed = compile_as(heavy("blur", 56, CAPPED).replace("int n", "long n") + light(), status=1)
    assert "blur" in renamed and "the baseline has" in renamed
