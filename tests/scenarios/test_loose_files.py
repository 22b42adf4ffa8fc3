"""Inputs that no build accounts for: CuPy's cache, folders of cubins, wheels and other archives, and PTX."""
import bz2
import gzip
import hashlib
import io
import json
import lzma
import re
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from harness import CAPPED, KB, KERNELS, NVCC, ROOT, heavy, light, ptxas_figures, reported_figures, tool
from once import made_once

SOURCES = {"small": heavy("work", 16) + light(), "large": heavy("work", 48) + light(),
           "spills": heavy("work", 48, CAPPED) + light()}


def compile_all(folder):
    shutil.copy(KERNELS / "pressure.cuh", folder)
    for name, text in SOURCES.items():
        (folder / f"{name}.cu").write_text(text)
        for command in (f"{NVCC} -std=c++14 -arch=compute_80 -lineinfo -ptx {name}.cu",
                        f"{NVCC} -arch=sm_80 -lineinfo -Xptxas=-v -cubin {name}.ptx 2>{name}.log"):
            subprocess.run(command, shell=True, cwd=folder, check=True)
    for name, source, code in [("small", "small", "sm_80"), ("large", "large", "sm_80"),
                               ("jit", "large", "compute_80")]:
        subprocess.run(f"{NVCC} -std=c++14 -gencode=arch=compute_80,code={code} -Xcompiler=-fPIC -c {source}.cu -o k.o"
                       f" && g++ -shared k.o -o {name}.so", shell=True, cwd=folder, check=True)


@pytest.fixture
def built():
    """NAME.ptx, NAME.cubin and ptxas's NAME.log for each source; small.so, large.so, and jit.so with PTX alone."""
    return made_once(("loose files", str(NVCC)), compile_all)


def figures(project, *inputs):
    return reported_figures(project.report(*inputs)["kernels"])


def expected(built, name):
    return ptxas_figures((built / f"{name}.log").read_text())


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def save(project, name, data):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_bytes(data)
    return name


def wheel(project, version, library, python="312"):
    return save(project, f"pkg-{version}-cp{python}-cp{python}-linux_x86_64.whl", zipped({
        "pkg/__init__.py": "", "pkg/table.json": "{}", f"pkg-{version}.dist-info/METADATA": "Name: pkg\n",
        f"pkg/_C.cpython-{python}-x86_64-linux-gnu.so": library.read_bytes()}))


def cupy_entry(project, folder, code):
    """CuPy names a file by a hash of its source, and puts the hash of the code in front of the code."""
    data = code.read_bytes()
    name = hashlib.sha1(code.name.encode()).hexdigest()
    return save(project, f"{folder}/{name}.cubin", hashlib.sha1(data).hexdigest().encode() + data)


@pytest.mark.sanitized
def test_what_cupy_wrote_on_a_gpu_has_the_figures_of_its_cubin(project):
    with tarfile.open(ROOT / "tests/data/triton/h200.tar.xz") as archive:
        archive.extractall(project.path)
    [entry] = (project / "run/cupy").iterdir()
    save(project, "bare.cubin", entry.read_bytes()[40:])
    assert list(project.kernels(entry)) == ["halve"]
    assert figures(project, entry) == figures(project, "run/cupy") == figures(project, "bare.cubin")


def test_a_cupy_kernel_meets_its_baseline_under_another_hash(project, built):
    for name in ("small", "spills"):
        cupy_entry(project, name, built / f"{name}.cubin")
    assert figures(project, "spills") == expected(built, "spills")
    project.kb("init", "small")
    project.kb("check", "small")
    assert re.search(r"error: work \[sm_80\] spills", project.kb("check", "spills", status=1).out)


@pytest.mark.threaded
def test_kernels_of_one_name_stay_apart_and_are_compared_as_a_group(project, built):
    for folder, names in [("old", ["large", "small"]), ("new", ["small", "spills"])]:
        for name in names:
            cupy_entry(project, folder, built / f"{name}.cubin")
    kernels = project.kernels("old")
    assert [kernels[f"work#{number}"]["registers"] for number in (1, 2)] == [
        expected(built, name)["_Z4workPfi", "sm_80"]["registers"] for name in ("small", "large")]
    project.kb("init", "old")
    findings = json.loads(project.kb("check", "-f", "json", "new", status=1).stdout)["findings"]
    assert {finding["name"] for finding in findings} == {"work#2(float*, int)"}


def test_a_folder_of_dumps_counts_each_kernel_once_under_a_stable_source(project, built):
    for folder, digest, name in [("old", "0a1b2c3d4e5f", "small"), ("new", "ffee00112233", "spills")]:
        project.write(f"{folder}/notes.txt", "not code")
        for ending in ("cubin", "ptx"):
            save(project, f"{folder}/{digest}/gemm_{digest}.{ending}", (built / f"{name}.{ending}").read_bytes())
    report = project.report("old")
    assert reported_figures(report["kernels"]) == expected(built, "small") and not report["unmeasured"]
    assert {kernel["source"] for kernel in report["kernels"]} == {"gemm.cubin"}
    project.kb("init", "old")
    assert "spills" in project.kb("check", "new", status=1).out
    assert "live at the peak" in project.kb("explain", "work", "new").stdout.lower()


@pytest.mark.parametrize("name", ["cuda-1{}.0/k.cubin", "gemm-1.{}.cubin", "k.so.{}"])
def test_files_that_differ_only_in_a_version_do_not_hide_each_other(project, built, name):
    ending = "so" if ".so" in name else "cubin"
    small, large = ((built / f"{size}.{ending}").read_bytes() for size in ("small", "large"))
    save(project, "d/" + name.format(2), small)
    save(project, "d/" + name.format(3), large)
    project.kb("init", "--strict", "d")
    save(project, "d/" + name.format(2), large)
    assert "the baseline has" in project.kb("check", "d", status=1).out


def test_a_label_with_its_source_picks_one_of_two_namesakes(project, built):
    def fill(size):
        for name in "ab":
            save(project, f"d/{name}.cubin", (built / f"{size}.cubin").read_bytes())

    fill("small")
    project.kb("init", "--strict", "d")
    fill("large")
    assert [k["source"] for k in project.report("--kernel", "work in b.cubin", "d")["kernels"]] == ["b.cubin"]
    assert "1 changed" in project.kb("baseline", "accept", "--kernel", "work [sm_80] in a.cubin", "d").out
    assert "accept --source b.cubin --kernel" in project.kb("check", "d", status=1).out
    assert "no kernel is in 'c.cubin'" in project.kb("explain", "work in c.cubin", "d", status=2).stderr


def test_what_was_asked_for_and_not_measured_is_said(project, built):
    save(project, "d/k.cubin", (built / "small.cubin").read_bytes())
    [gap] = project.report("--arch", "sm_80,sm_90", "d")["unmeasured"]
    assert gap["arch"] == "sm_90" and "no code built for it" in gap["reason"]
    assert "no kernels here for sm_90" in project.kb("check", "--arch", "sm_90", "d", status=2).out
    save(project, "d/other.ptx", (built / "large.ptx").read_bytes())
    page = project.kb("diff", "--format", "markdown", "d", "d").stdout
    assert "no kernel that could be compared got worse" in page and "other.ptx" in page and "arch" in page


@pytest.mark.sanitized
def test_two_wheels_are_compared_across_versions_and_pythons(project, built):
    old, new = wheel(project, "1.0", built / "small.so"), wheel(project, "1.1", built / "large.so", python="313")
    assert figures(project, new) == expected(built, "large")
    changes = project.kb("diff", old, new, status=1).stdout
    assert "worse   work [sm_80] in pkg/_C.so" in changes
    assert changes.startswith("1 of 2 kernels got worse: work.\nNo other kernel's code changed.\n")
    project.kb("init", "--strict", old)
    project.kb("check", old)
    assert "the baseline has" in project.kb("check", new, status=1).out
    assert "live at the peak" in project.kb("explain", "work", new).stdout.lower()


def test_wheels_for_two_pythons_are_one_set_of_kernels(project, built):
    wheels = [wheel(project, "1.0", built / "small.so", python) for python in ("312", "313")]
    assert sorted(project.kernels(*wheels)) == ["light", "work"]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_each_kind_of_archive_is_read_by_name_in_a_folder_and_from_a_pipe(project, built, kind):
    save(project, "tree/tool-2.3/lib/libk.so.2.3", (built / "large.so").read_bytes())
    if kind != "zip":
        (project / "tree/tool-2.3/lib/libk.so").symlink_to("libk.so.2.3")
    archive = shutil.make_archive(project / "dist/tool", kind, project / "tree")
    with open(archive, "rb") as file:
        reports = [project.report(archive), project.report("dist"), project.report("-", stdin=file)]
    for report in reports:
        assert reported_figures(report["kernels"]) == expected(built, "large")
        assert [kernel["source"] for kernel in report["kernels"]] == ["tool/lib/libk.so"] * 2


def test_archives_nest_to_a_limit(project, built):
    data = zipped({"k.cubin": (built / "small.cubin").read_bytes()})
    for _ in range(3):
        data = zipped({"inner.zip": data})
    assert figures(project, save(project, "four.zip", data)) == expected(built, "small")
    refusal = project.kb("report", save(project, "five.zip", zipped({"inner.zip": data})), status=2).stderr
    assert "five.zip(inner.zip)" in refusal and "nested over 4 deep" in refusal


@pytest.mark.sanitized
def test_an_archive_writes_nothing_outside_its_scratch_folder_and_leaves_none(project, built):
    (project / "tmp/deep").mkdir(parents=True)
    cubin = (built / "small.cubin").read_bytes()
    save(project, "k.zip", zipped({"../../../up.cubin": cubin, f"{project.path}/absolute.cubin": cubin}))
    before = set(project.path.rglob("*"))
    assert len(project.report("k.zip", env={"TMPDIR": project / "tmp/deep"})["kernels"]) == 4
    assert set(project.path.rglob("*")) == before


def test_an_archive_that_expands_too_far_is_refused(project):
    member = tarfile.TarInfo("huge.cubin")
    member.size = 4 << 30
    save(project, "k.tar", member.tobuf() + bytes(10240))
    assert "expands to over 258 MiB" in project.kb("report", "k.tar", status=2).stderr


@pytest.mark.sanitized
@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_that_is_cut_short_never_passes(project, built, kind):
    project.budget("")
    for name in SOURCES:
        save(project, f"tree/{name}.cubin", (built / f"{name}.cubin").read_bytes())
    archive = project / shutil.make_archive(project / "k", kind, project / "tree")
    archive.write_bytes(archive.read_bytes()[:-archive.stat().st_size // 4])
    assert archive.name in project.kb("check", archive.name, status=2).stderr


def test_a_damaged_member_is_named(project, built):
    save(project, "k.whl", zipped({"pkg/k.cubin": (built / "small.cubin").read_bytes()[:500]}))
    assert "k.whl(pkg/k.cubin): " in project.kb("report", "k.whl", status=2).stderr


@pytest.mark.sanitized
@pytest.mark.parametrize("name", ["large.ptx", "jit.so"])
@pytest.mark.threaded
def test_ptx_is_measured_for_the_architectures_given(project, built, name):
    figures_of_ptxas = {}
    for arch in ("sm_86", "sm_90"):
        figures_of_ptxas |= ptxas_figures(project.run("ptxas", "-v", f"-arch={arch}", built / "large.ptx").stderr)
    kernels = project.report("--arch", "sm_86,sm_90", built / name)["kernels"]
    assert reported_figures(kernels) == figures_of_ptxas and all(kernel["estimated"] for kernel in kernels)
    assert "estimate" in project.kb("report", "--arch", "sm_86", built / name).stdout


def test_ptx_is_gated_like_any_other_input(project, built):
    project.kb("init", "--arch", "sm_80", save(project, "k.ptx", (built / "small.ptx").read_bytes()))
    project.kb("check", "--arch", "sm_80", "k.ptx")
    save(project, "k.ptx", b"\xef\xbb\xbf" + (built / "spills.ptx").read_bytes().replace(b"\n", b"\r\n"))
    failure = project.kb("check", "--arch", "sm_80", "k.ptx", status=1).out
    assert re.search(r"spills.cu:2: error: work \[sm_80\] spills", failure) and "estimate" in failure
    project.run("bash", "-ec", re.search(r"`(kernel-budget baseline accept .*)`", failure)[1])
    project.kb("check", "--arch", "sm_80", "k.ptx")
    assert "worse   work" in project.kb("diff", "--arch", "sm_80", built / "small.ptx", "k.ptx", status=1).stdout


def test_ptx_that_cannot_be_measured_says_why(project, built):
    ptx = built / "small.ptx"
    assert "--arch sm_80" in project.kb("report", ptx, status=2).stderr
    assert "cannot run on sm_75" in project.kb("report", "--arch", "sm_75", ptx, status=2).stderr
    assert "needs ptxas" in project.run(KB, "report", "--arch", "sm_80", ptx, env={"PATH": "/none"}, status=2).stderr
    project.write("broken.ptx", ptx.read_text().replace("ret;", "rot;"))
    assert "broken.ptx: " in project.kb("report", "--arch", "sm_80", "broken.ptx", status=2).stderr
    [gap] = project.report(wheel(project, "1.0", built / "jit.so"), status=None)["unmeasured"]
    assert gap["source"] == "pkg/_C.so" and "--arch sm_80" in gap["reason"]


def test_ptx_is_not_measured_where_a_cubin_runs(project, built):
    def measured(ptx):
        project.run(NVCC, "-gencode=arch=compute_80,code=sm_80", f"-gencode=arch={ptx},code={ptx}", "-fatbin",
                    project.write("k.cu", light()), "-o", "k.fatbin")
        kernels = project.report("--arch", "sm_80,sm_86,sm_90", "k.fatbin")["kernels"]
        return {(kernel["arch"], kernel.get("estimated", False)) for kernel in kernels}

    assert measured("compute_86") == {("sm_80", False), ("sm_90", True)}
    assert measured("compute_80") == {("sm_80", False)}  # A fallback for newer GPUs, as nvcc adds by default.


def test_an_input_with_no_kernel_says_what_was_looked_for_and_is_no_pass(project):
    project.budget("")
    project.write("folder/notes.txt", "nothing")
    project.write("empty.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n")
    save(project, "pure.whl", zipped({"pkg/__init__.py": ""}))
    for name, words in [("folder", "a folder of cubins"), ("pure.whl", "among its members"),
                        (shutil.which("true"), "fatbins and cubins"), ("empty.ptx", "`.entry`")]:
        output = project.kb("check", "--arch", "sm_80", name, status=2).out
        assert "no kernels here" in output and words in output


def test_device_code_kept_as_data_is_found(project, built):
    project.run(NVCC, "-arch=sm_80", "-fatbin", built / "large.ptx", "-o", "k.fatbin")
    project.write("data.s", '.section .rodata\n.ascii "other data"\n.balign 8\n.incbin "k.fatbin"\n'
                            '.section .note.GNU-stack,"",@progbits\n')
    project.run("gcc", "-shared", "data.s", "-o", "libdata.so")
    assert figures(project, "libdata.so") == expected(built, "large")


def with_a_good_kernel(project, place, name, data):
    """Puts the file where `place` says, beside a kernel that passes, and returns the input."""
    project.write("good.cu", light("good"))
    good = made_once(("good", str(NVCC)), lambda folder: project.run(
        NVCC, "-arch=sm_80", "-cubin", "good.cu", "-o", folder / "good.cubin")) / "good.cubin"
    if place == "wheel":
        return save(project, "p.whl", zipped({"good.cubin": good.read_bytes(), f"pkg/{name}": data}))
    save(project, f"elsewhere/{name}" if place == "link" else f"d/pkg/{name}", data)
    if place == "build":
        project.nvcc("-cubin", "good.cu", "-o", "d/good.cubin")
    else:
        save(project, "d/good.cubin", good.read_bytes())
    if place == "link":
        (project / "d/pkg").symlink_to("../elsewhere")
        (project / "elsewhere/back").symlink_to("../d")
    return "d"


def readable_forms(project, built):
    """The large kernel in each form, under names that say nothing."""
    cubin, library = ((built / name).read_bytes() for name in ("large.cubin", "large.so"))
    save(project, "deb/lib/k.so", library)
    project.write("deb/DEBIAN/control", "Package: k\nVersion: 1\nArchitecture: all\nMaintainer: k\nDescription: k\n")
    project.run(tool("dpkg-deb"), "--build", "deb", "k.deb")
    return {"cubin": cubin, "library": library, "cupy": hashlib.sha1(cubin).hexdigest().encode() + cubin,
            "ptx": (built / "large.ptx").read_bytes(), "zip": zipped({"k": cubin}),
            "zipapp": b"#!/usr/bin/env python3\n" + zipped({"k": library}), "tar": tarred({"k": library}),
            "gzip": gzip.compress(cubin), "xz": lzma.compress(library), "bzip2": bz2.compress(cubin),
            "tgz": gzip.compress(tarred({"k": zipped({"k": cubin})})), "deb": (project / "k.deb").read_bytes()}


@pytest.mark.sanitized
@pytest.mark.parametrize("place", ["folder", "link", "wheel", "build"])
def test_what_is_read_by_name_is_read_anywhere(project, built, place):
    registers = expected(built, "large")["_Z4workPfi", "sm_80"]["registers"]
    for form, data in readable_forms(project, built).items():
        assert project.kernels("--arch", "sm_80", save(project, "by-name", data))["work"]["registers"] == registers
        shutil.rmtree(project / "d", ignore_errors=True)
        shutil.rmtree(project / "elsewhere", ignore_errors=True)
        report = project.report("--arch", "sm_80", with_a_good_kernel(project, place, "blob", data))
        found = [kernel["registers"] for kernel in report["kernels"] if kernel["name"].startswith("work")]
        gaps = [gap["source"] for gap in report["unmeasured"]]
        if place == "build" and form not in ("cupy", "ptx"):  # There, a compiler's output needs a record.
            assert not found and len(gaps) == 1 and gaps[0].startswith("d/pkg/blob"), form
        else:
            assert (found, gaps) == ([registers], []), form


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1:]


def unreadable_forms(built):
    library = (built / "large.so").read_bytes()
    stored = zipped({"k": library}, zipfile.ZIP_STORED)
    gzipped = gzip.compress(tarred({"k": library}) + bytes(1 << 20), 0)
    return {"cut.so": library[:3000], "empty.so.1": b"", "start.so": flipped(library, 0),
            "lfs.so": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
            "checksum.npz": flipped(stored, stored.index(library)), "cut.npz": stored[:2000],
            "checksum.gz": flipped(gzipped, gzipped.index(library[:64])), "cut.gz": gzipped[:-4],
            "checksum.xz": flipped(lzma.compress(tarred({"k": library}) + bytes(1 << 20)), -20),
            "start.cubin.gz": flipped(gzip.compress(library), 0), "k.dll": b"MZ" + bytes(400) + b".nv_fatb",
            "k.7z": b"7z\xbc\xaf\x27\x1c" + bytes(64), "lto": b"\xed\x43\x4e\x7f" + bytes(64),
            "thin.a": b"!<thin>\n" + b"gone.o/".ljust(48) + b"8".ljust(10) + b"`\n"}


@pytest.mark.sanitized
@pytest.mark.parametrize("place", ["folder", "link", "wheel", "build"])
def test_what_may_hold_device_code_and_cannot_be_read_is_unmeasured(project, built, place):
    for name, data in unreadable_forms(built).items():
        project.kb("report", save(project, name, data), status=2)
        shutil.rmtree(project / "d", ignore_errors=True)
        shutil.rmtree(project / "elsewhere", ignore_errors=True)
        report = project.report(with_a_good_kernel(project, place, name, data))
        [gap] = report["unmeasured"]
        assert f"pkg/{name.removesuffix('.1')}" in gap["source"] and "/tmp" not in gap["source"]
        assert [kernel["name"] for kernel in report["kernels"]] == ["good(float*)"]


@pytest.mark.parametrize("place", ["folder", "build"])
def test_what_has_no_device_code_raises_no_alarm(project, place):
    folder = with_a_good_kernel(project, place, "libc.so", b"/* GNU ld script */\nGROUP ( libc.so.6 )\n")
    for name, data in {"weights.npz": zipped({"a.npy": bytes(9000)}), "build.log.gz": gzip.compress(b"text"),
                       "none.gz": gzip.compress(b""), "none.xz": lzma.compress(b""), "tool.exe": b"MZ" + bytes(400),
                       "host.o": b"BC\xc0\xde" + bytes(64), "mesh.obj": b"v 0 0 0\n", "none.zip": zipped({})}.items():
        save(project, f"d/{name}", data)
    (project / "d/libk.so").symlink_to("libk.so.1")
    (project / "d/again").symlink_to("pkg")
    (project / "d/twin.cubin").symlink_to("good.cubin")
    project.budget("[defaults]\nmax_registers = 64\n")
    assert project.kb("check", folder).stdout == "No kernel is over budget.\n1 kernel, 1 architecture\n"


def test_a_link_into_a_folder_that_is_not_entered_or_to_nowhere_counts(project, built):
    save(project, "d/.git/annex/k", (built / "large.cubin").read_bytes())
    (project / "d/k.cubin").symlink_to(".git/annex/k")
    (project / "d/libgone.so").symlink_to("/not/mounted/libgone.so")
    report = project.report("d")
    assert reported_figures(report["kernels"]) == expected(built, "large")
    assert [gap["source"] for gap in report["unmeasured"]] == ["d/libgone.so"]


def test_a_member_of_an_ar_archive_is_known_by_its_content(project, built):
    project.run("ar", "rc", "libk.a", built / "large.ptx")
    assert figures(project, "--arch", "sm_80", "libk.a") == expected(built, "large")
    project.run("ar", "rc", "libk.a", save(project, "k.gz", gzip.compress((built / "small.cubin").read_bytes())))
    assert "libk.a(k.gz): it may hold device code" in project.kb("report", "libk.a", status=2).stderr
