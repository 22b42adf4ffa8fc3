"""Copies of a project, git's hooks and submodules: each command keeps to the checkout that it is run in."""
import os
import shutil

import pytest
from harness import KB, Project, heavy
from repositories import commit, git, import_commits, lock, row, snapshot

LOCK = "kernel-budget.lock"
WARN = {"KERNEL_BUDGET_MODE": "warn"}
MODULE = ("cmake_minimum_required(VERSION 3.25)\nproject(p CUDA)\nfind_package(KernelBudget REQUIRED)\n"
          "kernel_budget_enable()\nadd_library(k k.cu)\n")


def built(project, wiring):
    project.write("k.cu", heavy(live=16))
    if wiring == "module":
        project.write("CMakeLists.txt", MODULE)
        project.configure()
        project.build(env=WARN)
    else:
        (project / "build").mkdir(exist_ok=True)
        project.nvcc("-cubin", project / "k.cu", "-o", "build/k.o", env=WARN)


def copy_of(project, name):
    copy = Project(project.path.parent / name)
    shutil.copytree(project.path, copy.path, symlinks=True, dirs_exist_ok=True)
    return copy


@pytest.mark.parametrize("wiring, name", [("module", "copy"), ("plain", "copy"), ("plain", "deeper/project")])
def test_a_copy_of_a_built_project_works_on_its_own_files(project, wiring, name):
    project.budget("[baseline]\n")
    built(project, wiring)
    project.kb("baseline", "accept", "build")
    copy, before = copy_of(project, name), snapshot(project)
    [record] = copy.path.glob("build/**/*.kernels.json")
    for given in ("build", record, str(record).removesuffix(".kernels.json")):
        (copy / LOCK).unlink()
        copy.kb("baseline", "accept", given)
        assert copy.read(LOCK) == project.read(LOCK)
    copy.budget("[defaults]\nmax_registers = 1\n")
    assert copy.kb("check", "build", status=1).stdout.splitlines()[1].startswith("k.cu:")
    assert snapshot(project) == before


@pytest.mark.parametrize("wiring", ["module", "plain"])
def test_a_copy_from_before_there_was_a_budget_gets_its_own(project, wiring):
    built(project, wiring)
    copy = copy_of(project, "copy")
    project.kb("init", "build")
    before = snapshot(project)
    copy.kb("init", "build")
    (copy / LOCK).unlink()
    copy.kb("baseline", "accept", "build")
    assert copy.read(LOCK) == project.read(LOCK) and snapshot(project) == before


def test_the_build_of_another_project_changes_no_lock_file_unless_its_budget_is_named(project):
    project.budget("[baseline]\n")
    built(project, "plain")
    copy = copy_of(project, "copy")
    assert "run the command there" in copy.kb("baseline", "accept", project / "build", status=2).stderr
    assert not (project / LOCK).exists() and not (copy / LOCK).exists()
    copy.kb("baseline", "accept", "--budget", "kernel-budget.toml", project / "build")
    assert not (project / LOCK).exists() and "[k.cu]" in copy.read(LOCK)


def with_a_lock_file(project):
    import_commits(project, [("Start", {"gpu/kernel-budget.toml": "", f"gpu/{LOCK}": lock(a=row("blur", 8))})])


def test_a_hook_in_a_linked_work_tree_reads_that_tree(project):
    with_a_lock_file(project)
    git(project, "worktree", "add", "../linked")
    project.write(".git/hooks/pre-commit", f'#!/bin/sh\ncd gpu && exec "{KB}" diff HEAD\n').chmod(0o755)
    git(project, "commit", "--allow-empty", "-m", "Nothing", cwd="../linked")
    project.write(f"../linked/gpu/{LOCK}", lock(a=row("blur", 200)))
    assert "registers 8 -> 200" in git(project, "commit", "-am", "Worse", cwd="../linked", status=None).stderr


def test_a_repository_that_only_the_environment_names_is_found(project):
    with_a_lock_file(project)
    (project / ".git").rename(project / "../kept.git")
    assert "1 commit" in project.kb("history", cwd="gpu", env={"GIT_DIR": "../../kept.git", "GIT_WORK_TREE": ".."}).out


def test_a_repository_of_another_user_gets_the_command_that_trusts_it(project):
    with_a_lock_file(project)
    env = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": 1, "GIT_CONFIG_GLOBAL": project / "../gitconfig",
           "GIT_CONFIG_SYSTEM": os.devnull}
    refusal = project.kb("history", cwd="gpu", env=env, status=2).stderr
    assert "clone" not in refusal
    project.run("sh", "-c", refusal.split("`")[1], env=env)
    project.kb("history", cwd="gpu", env=env)


def test_blame_borrows_submodules_and_ignored_headers_wherever_they_are_included_from(project):
    library = Project(project.path.parent / "library")
    import_commits(library, [("Library", {"one.h": "#define ONE 1\n", "two.h": "#define TWO 2\n"})])
    includes = "".join(f"#include {name}\n" for name in (
        "<ext/one.h>", '"third_party/ext/two.h"', "<config.h>", '"made/beside.h"'))
    import_commits(project, [("Start", {
        ".gitignore": "build\nconfig.h\nmade\n", "include/kept.h": "",
        "pressure.cuh": project.read("pressure.cuh"), "kernel-budget.toml": '[baseline]\nregisters = "any"\n'})])
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", library.path, "third_party/ext")
    good = commit(project, "Add the kernel", {"k.cu": includes + heavy(live=8)})
    commit(project, "Culprit", {"k.cu": includes + heavy(live=48)})
    for name in ("include/config.h", "made/beside.h", "build/.keep"):
        project.write(name, "")
    project.nvcc("-cubin", "-Ithird_party", "-Iinclude", "k.cu", "-o", "build/k.cubin", env=WARN)
    before = snapshot(project)
    result = project.kb("blame", "heavy", "build", "--good", good).stdout
    assert "Culprit" in result.splitlines()[0] and "include/config.h" in result
    assert snapshot(project) == before
