"""Takes the README's picture: the HTML report of the CMake example after two edits. `./dev picture` runs it.

usage: report_picture.py BUILD_DIRECTORY PICTURE
"""
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests" / "scenarios"))
from browser import Page, start_chromium  # noqa: E402

WIDTH = 1320
EDITS = {"src/blur.cu": ("k_taps = 9;", "k_taps = 81;"), "src/fade.cu": ("0.98f", "0.98")}


def make_report(build: Path, project: Path) -> Path:
    def run(*argv: str | Path, status: int = 0) -> None:
        result = subprocess.run(argv, cwd=project, capture_output=True, text=True)
        if result.returncode != status:
            sys.exit(f"{argv} gave {result.returncode}, not {status}:\n{result.stdout}{result.stderr}")

    kb = build / "bin" / "kernel-budget"
    shutil.copytree(ROOT / "examples" / "cmake", project)
    with open(project / "kernel-budget.toml", "a") as budget:
        budget.write("\n[baseline]\n")
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={build}", "-DCHECK_KERNEL_BUDGET=ON")
    run("cmake", "--build", "build")
    run(kb, "baseline", "accept", "build")
    for name, (old, new) in EDITS.items():
        (project / name).write_text((project / name).read_text().replace(old, new))
    run("ninja", "-C", "build", "-k", "0", status=1)
    run(kb, "report", "--format", "html", "-o", "kernels.html", "build")
    return project / "kernels.html"


def screenshot(report: Path) -> bytes:
    with start_chromium(shutil.which("chromium"), shutil.which("chromedriver")) as driver:
        page = Page(driver)
        page.prefer("light")
        page.resize(WIDTH, 4000)
        page.visit(report.as_uri())
        page.resize(WIDTH, page.script("return Math.ceil(document.body.getBoundingClientRect().height)"))
        return driver.get_screenshot_as_png()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        picture = screenshot(make_report(Path(sys.argv[1]).resolve(), Path(work) / "filters"))
    subprocess.run(["pngquant", "--force", "--nofs", "--strip", "--output", sys.argv[2], "128", "-"],
                   input=picture, check=True)
