"""The HTML report, in Chromium."""
import json
import os

import pytest
from harness import missing, tool
from reports import AWKWARD, at, kernel, write_report

ENTER, ESCAPE, TAB, DOWN = "\ue007", "\ue00c", "\ue004", "\ue015"  # WebDriver's codes for these keys.


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, project, *argv, command="report", status=0):
        project.kb(command, "--format", "html", "-o", "report.html", *argv, status=status)
        self.driver.get_log("performance")
        self.driver.get((project / "report.html").as_uri())

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def names(self):
        return self.texts("#kernels .entry .name")

    def click(self, text, within="#kernels"):
        buttons = f"{within} button"
        self.driver.find_elements("css selector", buttons)[self.texts(buttons).index(text)].click()

    def choose(self, menu, text):
        self.driver.find_element("xpath", f"//select[@id='{menu}']/option[.='{text}']").click()

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def focused(self):
        return self.driver.switch_to.active_element.text

    def prefer(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})


@pytest.fixture(scope="module")
def browser():
    try:
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service
    except ImportError:
        missing("selenium")
    options = webdriver.ChromeOptions()
    options.binary_location = str(tool("chromium"))
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "window-size=1280,900",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(str(tool("chromedriver"))), options=options) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == [], "the page logged an error"


@pytest.fixture
def build(project):
    """A build with a regression, an improvement and a new kernel."""
    project.budget("[defaults]\nmax_registers = 100\nblock_size = 256\n[baseline]\n")
    same = [kernel("gemm<float>", 96), kernel("gemm<half>", 40, source="src/b.cu", arch="sm_80")]
    project.kb("baseline", "accept", write_report(project, same + [kernel("blur", 64), kernel("scan", 50)]))
    write_report(project, same + [
        kernel("blur", 64, spill_stores=24, spill_loads=16, location=at(12),
               spill_sites=[at(15) | {"stores": 24, "loads": 16, "in_loop": True}]),
        kernel("scan", 42), kernel("fresh", 8, source="src/b.cu", cumulative_stack=None)])
    return project


def test_the_verdict_and_the_closest_kernels_come_first(page, build):
    page.open(build, "kernels.json", command="check", status=1)
    assert page.texts("h1, h2") == ["Over budget", "Findings", "Closest to a limit", "Kernels"]
    assert "blur [sm_90] has 24 bytes of spill stores; the baseline has 0" in page.texts("#findings li button")
    assert page.texts("#closest .name") == ["gemm<float>", "scan", "gemm<half>", "fresh"]
    assert page.texts("#closest .headroom")[0] == "registers: 4 to spare"
    assert page.find("#closest .bar span").get_attribute("style") == "width: 96%;"
    assert page.texts("#kernels .change, #kernels .new") == ["+40", "−8", "new"]
    assert "?" in page.texts("#kernels td"), "an unknown figure is not zero"


def test_sorting_filtering_and_grouping(page, build):
    page.open(build, "kernels.json")
    assert page.texts(".group button") == ["src/a.cu", "src/b.cu"]
    page.click("src/a.cu")
    assert page.names() == ["gemm<half>", "fresh"]
    page.choose("group", "template")
    assert page.texts(".group button") == ["blur", "gemm", "scan", "fresh"]
    page.choose("group", "nothing")
    page.click("Registers")
    assert page.names() == ["gemm<float>", "blur", "scan", "gemm<half>", "fresh"]
    page.click("Registers")
    assert page.names() == ["fresh", "gemm<half>", "scan", "blur", "gemm<float>"]
    page.choose("show", "changed or new")
    assert page.names() == ["fresh", "scan", "blur"]
    page.choose("show", "all")
    page.choose("arch", "sm_90")
    page.find("#filter").send_keys("GEMM a.cu")
    assert (page.names(), page.texts("#count")) == (["gemm<float>"], ["1 of 5 entries"])


def test_the_keyboard_reaches_a_kernels_spill_lines_and_comes_back(page, build):
    page.open(build, "kernels.json")
    page.press("/", "a.cu")
    for _ in range(20):
        if page.focused() != "src/a.cu":
            page.press(TAB)
    page.press(DOWN, ENTER)
    assert page.find("#detail-name").text == "blur"
    assert page.texts("#spills td") == ["src/a.cu:15", "24 B", "16 B", "yes"]
    page.press(ESCAPE)
    assert not page.find("#detail").is_displayed() and page.focused() == "blur"
    page.press(DOWN)
    assert page.focused() == "gemm<float>"


def test_the_plots_agree_with_the_json_report(page, project):
    def percents(kernels, block_size=256):
        write_report(project, kernels, "probe.json")
        found = project.kernels("--block-size", block_size, "probe.json")
        return [found[k["name"]]["occupancy"]["percent"] for k in kernels]

    figures = dict(registers=72, shared_memory=9000)
    page.open(project, "--block-size", 256, write_report(project, [kernel("k", **figures)]))
    page.click("k", within="#kernels .entry")
    assert page.find("#launch").text == "At 256 threads: 3 blocks per SM, 37.5%, limited by registers."
    assert page.texts("figcaption")[0] == "Now 72 registers. At 64 registers: 4 blocks. At 81 registers: 2 blocks."
    assert len(page.texts("#detail polyline")) == 3
    curves = page.script("return ['byRegisters', 'byShared', 'byBlockSize'].map(k => data.parts[rows[0].launch[k]])")
    for curve, field, amounts in [(curves[0], "registers", range(1, 256)),
                                  (curves[1], "shared_memory", range(0, 240000, 384))]:
        plotted = [[percent for start, percent, _ in curve if start <= amount][-1] for amount in amounts]
        assert plotted == percents([kernel(f"k{amount}", **figures | {field: amount}) for amount in amounts])
    for threads, percent, _ in curves[2][::5]:
        assert [percent] == percents([kernel("k", **figures)], threads)


def test_the_theme_follows_the_system_and_the_button(page, build):
    def is_dark():
        colour = page.find("body").value_of_css_property("background-color")
        return int(colour.split("(")[1].split(",")[0]) < 128

    for scheme in ("dark", "light"):
        page.prefer(scheme)
        page.open(build, "kernels.json")
        assert is_dark() == (scheme == "dark")
        page.find("#theme").click()
        assert is_dark() != (scheme == "dark")


def test_text_stays_text_and_nothing_is_fetched(page, project):
    text = f"{AWKWARD}<script><img src=picture.png>{{style}}"
    project.budget(f"[defaults]\nmax_registers = 1\nreason = {json.dumps(text)}\n")
    page.open(project, write_report(project, [
        kernel("k<a|b, &c>", source=text, variant=text, spill_sites=[at(1, text) | {"stores": 4}])]))
    assert page.texts(".group button") == [text]
    page.find("#findings li button").click()
    assert page.texts("#detail-name") == ["k<a|b, &c>"]
    assert f"set at kernel-budget.toml:2: {text}" in page.texts("#detail li small")
    assert page.texts("img, b") == [] and len(page.texts("script")) == 2
    events = [json.loads(entry["message"])["message"] for entry in page.driver.get_log("performance")]
    urls = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert urls - {"data:,"} == {(project / "report.html").as_uri()}


def test_no_kernels_is_no_pass(page, project):
    page.open(project, write_report(project, []), command="check", status=2)
    assert page.texts("h1") == ["Could not tell"] and "no kernels to check" in page.find("#findings").text


def test_forty_thousand_entries_make_a_small_page_that_finds_each(page, project):
    project.budget("[defaults]\nmax_registers = 200\n")
    page.open(project, write_report(project, [
        kernel(f"family{i % 300}<{i}>", 255 if (i, arch) == (4321, 90) else 16 + i % 24 * 8, arch=f"sm_{arch}",
               source=f"src/part{i % 90}.cu", shared_memory=i % 7 * 1024)
        for i in range(8000) for arch in (75, 80, 86, 90, 120)]))
    assert (project / "report.html").stat().st_size < 4_000_000
    assert page.texts("#count") == ["40,000 of 40,000 entries"]
    assert page.names()[0] == "family121<4321>"
    assert page.script("return document.querySelectorAll('*').length") < 6000
    page.choose("group", "nothing")
    page.click("Kernel")
    assert page.names()[0] == "family0<0>"
    page.find("#more-rows").click()
    assert len(page.names()) == 200
    page.find("#filter").send_keys("<7999>")
    assert page.names() == ["family199<7999>"] * 5
