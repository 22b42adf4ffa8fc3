"""Inputs that are large enough to be shared out among threads."""
import json

import pytest
from harness import NVCC, heavy
from reports import kernel, write_report

pytestmark = pytest.mark.threaded


def test_one_worse_kernel_is_found_among_thousands(project):
    def report(worse):
        return write_report(project, [kernel(f"k{i}", spill_stores=64 * (i == worse), source=f"src/{i % 7}.cu")
                                      for i in range(2000)])

    project.kb("init", report(worse=None))
    project.budget(project.read("kernel-budget.toml") + '[[kernel]]\nname = "k1*"\nmax_registers = 64\n')
    findings = json.loads(project.kb("check", "-f", "json", report(worse=1777), status=1).stdout)["findings"]
    assert {finding["name"] for finding in findings if finding["severity"] == "error"} == {"k1777"}


def test_the_images_of_a_large_fatbin_are_all_decoded(project):
    project.write("k.cu", heavy(live=16) + "__device__ char table[5 << 20] = {1};\n")  # More than one thread's share.
    architectures = ["sm_80", "sm_86", "sm_90"]
    project.run(NVCC, "-fatbin", "k.cu", *(f"-gencode=arch=compute_80,code={arch}" for arch in architectures))
    kernels = project.report("k.fatbin")["kernels"]
    assert [k["arch"] for k in kernels if k["live_registers"] >= 16] == architectures
