"""Following a kernel through a change of its name or its template arguments."""
import re

from harness import CAPPED, TOOLKIT, heavy, light

LOCK = "kernel-budget.lock"


def template(parameters, live, *instances):
    return (f'#include "pressure.cuh"\ntemplate <{parameters}> __global__ void __launch_bounds__(THREADS)\n'
            f"scan(float* p, int n) {{ p[0] = pressure<{live}>(p, n); }}\n"
            + "".join(f"template __global__ void scan<{arguments}>(float*, int);\n" for arguments in instances))


def compile_as(project, text, **options):
    project.write("k.cu", text)
    return project.nvcc("-cubin", "k.cu", **options).out


def test_an_instance_that_grew_as_its_template_gained_an_argument_fails(project):
    compile_as(project, template("int THREADS", 26, "128", "1024"))
    project.kb("init", ".")
    gained = template("int THREADS, bool WIDE", "WIDE ? 34 : 26", "128, false", "1024, false", "1024, true")
    failure = compile_as(project, gained, status=1)
    grown = 50 if TOOLKIT == "12.0" else 40
    expected = f"scan<1024, true> [sm_80] uses {grown} registers; the baseline has 32 for its predecessor scan<1024>"
    assert re.findall(r"error: (scan.*)", failure) == [expected]
    assert "at 1024 threads that is 1 block per SM instead of 2" in failure
    assert expected in project.kb("check", ".", status=1).stdout
    assert f"registers 32 -> {grown}; was scan<1024>" in project.kb("diff", LOCK, ".", status=1).stdout
    project.run("bash", "-c", re.search(r"run `(.*)`", failure)[1])
    assert compile_as(project, gained) == ""
    assert "baseline: 2 moved" in project.kb("check", ".").stdout
    project.kb("baseline", "accept", ".")
    assert "moved" not in project.kb("check", ".").stdout and "scan<1024>" not in project.read(LOCK)


def test_a_pure_rename_keeps_its_excuse_even_after_prune(project):
    compile_as(project, heavy("blur", 48, CAPPED))
    project.kb("init", ".")
    assert compile_as(project, heavy("smooth", 48, CAPPED)) == ""
    assert "0 removed" in project.kb("baseline", "prune", ".").stdout
    assert "baseline: 1 excused, 1 moved" in project.kb("check", ".").stdout
    assert "the budget is 0" in compile_as(project, heavy("other", 44, CAPPED), status=1)


def test_an_unrelated_kernel_passes_and_a_guess_only_warns(project):
    compile_as(project, heavy("blur", 8) + light())
    project.kb("init", ".")
    assert compile_as(project, heavy("sort", 96) + light()) == ""
    warning = compile_as(project, heavy("blur_rows", 96) + light())
    assert re.search(r"warning: blur_rows .* the match is a guess, but it may be the baseline's blur with", warning)
    assert "violation" not in project.kb("check", ".").stdout
