"""How long the HTML report of a large library takes to load in Chromium, and the longest that it stalls."""
import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "scenarios"))
from browser import DESKTOP, Page, start_chromium  # noqa: E402
from reports import at, kernel  # noqa: E402

ARCHITECTURES = (75, 80, 86, 90, 120)
POLICY = "sparse::detail::Policy<sparse::layout::RowMajor, sparse::Tile<128, 64, 32>, sparse::Epilogue<float, true>>"

# The browser reports each task of 50 ms or more.
WATCH = """
window.stalls = [];
new PerformanceObserver((list) => stalls.push(...list.getEntries().map((task) => task.duration)))
  .observe({type: "longtask", buffered: true});
const poll = () => (document.querySelector("#kernels .entry")
  ? requestAnimationFrame(() => setTimeout(() => { window.loadedAt = performance.now(); })) : setTimeout(poll, 10));
poll();
"""


def library(entries: int, growth: int) -> list[dict]:
    """Long template names in 300 families. With `growth`, one kernel in ten has that many more registers."""
    return [kernel(f"sparse::family{i % 300}<{POLICY}, {i}>(float const*, float*, int)",
                   16 + (i + arch) % 160 + (growth if i % 10 == 0 else 0), arch=f"sm_{arch}",
                   source=f"src/part{i % 90}.cu", location=at(10 + i % 300, f"src/part{i % 90}.cu"),
                   shared_memory=i % 23 * 1024, code_size=1024 + 128 * (i % 997))
            for i in range(entries // len(ARCHITECTURES)) for arch in ARCHITECTURES]


def make_report(kb: Path, work: Path, entries: int) -> Path:
    def run_on(kernels: list[dict], *argv: str) -> None:
        (work / "kernels.json").write_text(json.dumps({"schema": 1, "kernels": kernels}))
        subprocess.run([kb, *argv, "kernels.json"], cwd=work, check=True, capture_output=True)

    (work / "kernel-budget.toml").write_text("[defaults]\nmax_registers = 200\nblock_size = 256\n[baseline]\n")
    run_on(library(entries, 0), "baseline", "accept")
    run_on(library(entries, 40), "report", "--format", "html", "-o", "report.html")
    return work / "report.html"


def use(page: Page) -> None:
    """What a reviewer does: sort, group, type a search, open a kernel, and search the kernels' pages."""
    for heading in ("Registers", "Kernel", "Headroom"):
        page.click(heading)
    for grouping in ("source", "template", "nothing"):
        page.choose("group", grouping)
    page.press("/", *"family10<*>", " sm_90")
    page.click(page.names()[0])
    page.back()
    page.search("registers: 24 to spare")
    page.search("")
    page.choose("show", "changed or new")


def measure(kb: Path, work: Path, entries: int = 40_000, rounds: int = 5) -> dict[str, float]:
    """The medians of the time until the table is painted, and of each round's longest task; 0 if none took 50 ms."""
    report = make_report(kb, work, entries)
    loads, stalls = [], []
    with start_chromium(shutil.which("chromium"), shutil.which("chromedriver")) as driver:
        page = Page(driver)
        page.resize(*DESKTOP)
        driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH})
        for _ in range(rounds):
            driver.get("about:blank")
            page.visit(report.as_uri())
            page.wait_until("window.loadedAt")
            loads.append(page.script("return loadedAt") / 1000)
            if page.texts("#count") != [f"{entries:,} of {entries:,} entries"]:
                raise RuntimeError(f"the page shows {page.texts('#count')}")
            use(page)
            stalls.append(page.script("return Math.max(0, ...stalls)"))
    return {"load_s": statistics.median(loads), "stall_ms": statistics.median(stalls),
            "mb": report.stat().st_size / 1e6}
