"""Fixtures for the scenarios, which drive the installed program with real compilers."""
import os

import pytest
from harness import NVCC, PREFIX, Project


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("KERNEL_BUDGET_", "NVCC_", "CCACHE_", "SCCACHE_", "MAKE", "CMAKE_", "CLICOLOR", "GITHUB_")):
            monkeypatch.delenv(name)
    for name in ("NO_COLOR", "COLUMNS", "CUDACXX", "MFLAGS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{PREFIX / 'bin'}:{NVCC.parent}:{os.environ['PATH']}")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
