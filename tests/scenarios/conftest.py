"""Fixtures for the scenarios, which drive the installed program with real compilers."""
import os
from collections import Counter

import once
import pytest
from harness import NVCC, PREFIX, Project


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, however many tests it stopped."""
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ")
                      for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count:4} skipped: {reason}")


@pytest.fixture(autouse=True, scope="session")
def shared_store(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    once.STORE.append((own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "once")
    once.STORE[0].mkdir(exist_ok=True)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("KERNEL_BUDGET_", "NVCC_", "CCACHE_", "SCCACHE_", "MAKE", "CMAKE_", "CLICOLOR", "GITHUB_")):
            monkeypatch.delenv(name)
    for name in ("NO_COLOR", "COLUMNS", "CUDACXX", "MFLAGS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KERNEL_BUDGET_LINES", "off")  # It doubles a failing compile, so only its own tests have it.
    monkeypatch.setenv("PATH", f"{PREFIX / 'bin'}:{NVCC.parent}:{os.environ['PATH']}")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
