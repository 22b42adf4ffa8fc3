"""The HTML pages of `report`, `history` and `compare`, in Chromium."""
import json
import re
import shlex
import shutil

import pytest
from harness import ANY_GROWTH, CAPPED, ROOT, Project, heavy, missing, tool
from once import made_once
from reports import AWKWARD, at, kernel, write_report
from repositories import import_commits, lock, row

PROFILE = ROOT / "tests/data/formats/profile-1"
FP64 = {"cause": "fp64", "weight": 98, "detail": "a value is widened", "locations": [at(21, "k.cu")]}
ENTER, ESCAPE, DOWN, RIGHT = "\ue007", "\ue00c", "\ue015", "\ue014"  # WebDriver's codes for the keys.
IS_CLOSED = "!location.hash.includes('kernel=') && !document.querySelector('#detail').open"


@pytest.fixture(scope="session")
def chromium():
    try:
        from browser import start_chromium
    except ImportError:
        missing("selenium")
    with start_chromium(tool("chromium"), tool("chromedriver")) as driver:
        yield driver


@pytest.fixture
def page(chromium):
    from browser import DESKTOP, Page
    page = Page(chromium)
    page.resize(*DESKTOP)
    chromium.get_log("performance")
    yield page
    assert chromium.get_log("browser") == [], "the page logged an error"


def show(page, project, *argv, command="report", status=0):
    """Makes a report, opens it and returns its address."""
    report = project / f"report{len(list(project.path.glob('*.html')))}.html"
    project.kb(command, "--format", "html", "-o", report, *argv, status=status)
    page.visit(report.as_uri())
    return report.as_uri()


def controls(page):
    return page.script("return ['filter', 'arch', 'show', 'group'].map(id => document.getElementById(id).value)")


def suggested_commands(output):
    return sorted(re.findall(r"`(kernel-budget [^`]*)`", output))


@pytest.fixture
def build(project):
    """A build with a regression, an improvement and a new kernel."""
    project.budget("[defaults]\nmax_registers = 100\nblock_size = 256\n[baseline]\n")
    same = [kernel("gemm<float>", 96), kernel("gemm<half>", 40, source="src/b.cu", arch="sm_80")]
    project.kb("baseline", "accept", write_report(project, same + [kernel("blur", 64), kernel("scan", 50)]))
    write_report(project, same + [
        kernel("blur", 64, spill_stores=24, spill_loads=16, location=at(12),
               spill_sites=[at(15) | {"stores": 24, "loads": 16, "in_loop": True}]),
        kernel("scan", 42, location=at(3, "include/scan.cuh")),
        kernel("fresh", 8, source="src/b.cu", shared_memory=512, cumulative_stack=None)])
    return project


# The verdict and the findings

def test_the_verdict_the_closest_kernels_and_the_baseline_marks(page, build):
    show(page, build, "kernels.json", command="check", status=1)
    assert page.texts("h1, #opening") == ["Over budget", "1 of 5 kernels got worse: blur."]
    assert page.texts("#findings .message a") == ["blur [sm_90] has 24 bytes of spill stores; the baseline has 0"]
    assert page.texts("#closest .name") == ["gemm<float>", "scan", "gemm<half>", "fresh"]
    assert page.texts("#closest .headroom")[0] == "registers: 4 to spare"
    assert page.find("#closest .bar span").get_attribute("style") == "width: 96%;"
    assert page.texts("#kernels :is(.change, .new)") == ["+40 B", "−8", "new"]
    assert (page.texts("#kernels .change.worse"), page.texts("#kernels .change.better")) == (["+40 B"], ["−8"])
    page.click("scan")
    assert page.texts("#changes li") == ["registers 50 → 42 −8"]


def test_a_kernel_that_may_be_either_of_two_rows_is_not_marked_new(page, project):
    project.budget(ANY_GROWTH)
    project.kb("baseline", "accept", write_report(project, [kernel("k(int)", 24), kernel("k(float)", 40)]))
    show(page, project, write_report(project, [kernel("k(long)", 20), kernel("k(double)", 32), kernel("fresh")]))
    assert " 1 new" in page.find("#summary").text
    assert page.texts("#kernels .kernel:has(.new) .name") == ["fresh"]
    page.click("k(double)")
    assert "No row of the baseline is known to be its own" in page.find("#changes").text


def test_a_kernel_whose_parameters_changed_is_not_marked_new(page, project):
    project.budget(ANY_GROWTH)
    project.kb("baseline", "accept", write_report(project, [kernel("k(int)", source="")]))
    show(page, project, write_report(project, [kernel("k(int, float)", source="")]))
    assert len(page.names()) == 1 and page.texts("#kernels .new") == []


def test_a_finding_has_the_terminals_commands_and_they_can_be_copied(page, build):
    show(page, build, "kernels.json", command="check", status=1)
    commands = page.texts("#findings .command code")
    assert len(commands) == 2
    assert sorted(commands) == suggested_commands(build.kb("check", "kernels.json", status=1).out)
    page.click("Copy", within="#findings")
    assert page.focused() == "Copied"
    page.find("#filter").send_keys("\ue009", "v")  # Control and V
    assert controls(page)[0] == commands[0]
    page.search("")
    page.click("blur")
    assert page.texts("#detail .command code") == commands
    for command in commands:
        build.run(*shlex.split(command))
    show(page, build, "kernels.json", command="check")
    assert page.texts("h1") == ["Within budget"] and page.texts("#findings") == []


def test_hundreds_of_findings_are_folded_and_counted(page, project):
    project.budget("[defaults]\nmax_registers = 64\n")
    instances = [kernel(f"gemm<{i}>", 100 + i, arch=arch) for i in range(100) for arch in ("sm_80", "sm_90")]
    show(page, project, write_report(project, instances + [kernel(f"k{i}", 65) for i in range(200)]))
    assert page.texts("#findings h2") == ["Findings 400"]
    messages = page.texts("#findings .message")
    assert len(messages) == 3 and messages[0].startswith("gemm<99> [sm_80] uses 199 registers")
    assert "worst of 200 findings in 100 instances" in page.find("#findings .subject").text
    assert page.is_in_view("#filter"), "the findings push the table away"
    page.click("Show 25 of 198 more", within="#findings")
    assert len(page.texts("#findings .message")) == 28
    page.click("Each of the 200 entries", within="#findings")
    page.wait_until("document.querySelector('#findings details .more')")
    assert page.texts("#findings details .more") == ["Show 25 of 196 more"]
    page.click(page.texts("#findings details a")[2], within="#findings details")
    assert page.open_kernel() == "gemm<98>"


def test_excused_ignored_and_unmeasured_kernels(page, project):
    project.budget('[defaults]\nmax_spill_bytes = 0\nmax_stack = 64\n[baseline]\nexcuse = ["spills"]\n'
                   '[[kernel]]\nname = "vendor"\nignore = true\nreason = "not ours"\n')
    kernels = [kernel("old", spill_stores=8), kernel("vendor", spill_stores=800), kernel("fine", cumulative_stack=8),
               kernel("opaque", spill_stores=None, spill_loads=None)]
    project.kb("baseline", "accept", write_report(project, kernels))
    gap = {"source": "src/jit.cu", "arch": "sm_90", "reason": "built as PTX only", "kind": "no_figures"}
    show(page, project, write_report(project, kernels, unmeasured=[gap]), command="check")
    assert dict(zip(page.names(), page.column("Status"))) == {
        "opaque": "warning", "old": "excused", "fine": "ok", "vendor": "ignored"}
    assert page.texts("#kernels .new") == []
    assert "2 unmeasured" in page.find("#summary").text and "1 excused" in page.find("#summary").text
    assert "unmeasured [sm_90]: built as PTX only src/jit.cu" in page.texts("#findings .message")
    page.choose("show", "excused")
    assert page.names() == ["old"]
    page.click("old")
    assert "no worse than its row in the baseline" in page.find("#meaning").text


def test_what_could_not_be_told_is_no_pass(page, project):
    show(page, project, write_report(project, []), command="check", status=2)
    assert page.texts("h1") == ["Could not tell"] and "no kernels to check" in page.find("#findings").text
    assert page.texts("#all") == []
    project.budget("[defaults]\nmax_registers = 64\n")
    gaps = [{"source": f"f{i}.o", "reason": "built without the wrapper", "kind": "no_record"} for i in range(30)]
    show(page, project, write_report(project, [kernel("k", 65)], unmeasured=gaps), command="check", status=2)
    assert page.texts("h1") == ["Could not tell"]
    assert "built without the wrapper" in page.texts("#findings .message")[0]
    assert page.texts("#findings .more") == ["Show 25 of 26 more", "Show 1 more"]
    page.click("Show 1 more", within="#findings")
    assert "uses 65 registers" in page.texts("#findings .message")[-1]


@pytest.mark.parametrize("budget, verdict", [(None, "No budget"), ("", "Nothing enforced")])
def test_with_nothing_enforced_no_violations_are_counted(page, project, budget, verdict):
    if budget is not None:
        project.budget(budget)
    show(page, project, write_report(project, [kernel("k")]))
    assert page.texts("h1") == [verdict] and "violation" not in page.find("body").text
    assert page.texts("#kernels thead th") == ["Kernel", "Built for", "Registers"]


# The address

def test_the_view_survives_a_reload_a_link_and_back(page, build):
    def view():
        return (controls(page), page.texts("#kernels th[aria-sort]"), page.texts(".group [aria-expanded=false]"),
                page.names(), page.open_kernel())

    show(page, build, "kernels.json")
    views = [view()]
    for action in (lambda: page.click("Registers"), lambda: page.click("Registers"),
                   lambda: page.choose("group", "source"), lambda: page.click("src/b.cu"),
                   lambda: page.choose("arch", "sm_90"), lambda: page.choose("show", "changed or new"),
                   lambda: page.press("/", "blu"), lambda: page.click("blur")):
        action()
        assert view() != views[-1]
        views.append(view())
    assert views[-1] == (["blu", "sm_90", "changed", "source"], ["Registers"], [], ["blur"], "blur")
    address = page.driver.current_url
    page.reload()
    assert view() == views[-1]
    for earlier in reversed(views[:-1]):
        page.back()
        assert view() == earlier
    page.visit("about:blank")
    page.back()
    assert view() == views[0]
    page.follow_link(address)
    assert view() == views[-1]
    page.click("Go to the table", within="#detail")
    assert view() == views[-2]


def test_a_link_to_a_filtered_view_shows_the_table_and_its_filter(page, project):
    page.resize(1280, 500)
    project.budget("[defaults]\nmax_registers = 64\n")
    address = show(page, project, write_report(project, [kernel(f"k{i}", 65 + i) for i in range(130)]))
    assert not page.is_in_view(".entry") and page.texts("#filters") == []
    for follow in (page.visit, page.follow_link):
        page.script("scrollTo(0, 0)")
        follow(address + "#filter=k&arch=sm_90&show=findings&sort=registers&reversed=true&page=2")
        assert page.is_in_view("#filters") and page.is_in_view(".entry")
        assert page.texts("#view > span") == [
            "Filtered: “k”, sm_90, with findings Show all", "Sorted by Registers, ascending · page 2 of 3"]


@pytest.mark.parametrize("way_out", ["Go to the table", "Close"])
def test_a_link_to_a_kernel_has_a_way_to_the_table(page, build, way_out):
    page.resize(1280, 400)
    show(page, build, "kernels.json")
    link = page.find("#kernels a").get_attribute("href")
    page.follow_link(link)
    page.click("sm_90", within="#detail")
    page.click(way_out, within="#detail")
    page.wait_until(IS_CLOSED)
    assert page.is_in_view("#filter") and page.is_in_view(".entry")
    page.back()
    assert page.open_kernel() == "blur"


def test_a_link_to_a_kernel_works_in_the_next_report_or_says_why_not(page, project):
    builds = [kernel("k", 40, arch="sm_80"), kernel("k", 48)]
    show(page, project, write_report(project, builds))
    link = page.find("#kernels a").get_attribute("hash")
    later = show(page, project, write_report(project, [kernel("a", 200), *builds]))
    page.visit(later + link)
    assert (page.open_kernel(), page.texts("#detail [aria-current]")) == ("k", ["sm_90"])
    page.click("sm_80", within="#detail")
    assert page.texts("#figures td")[:2] == ["registers Registers per thread.", "40"]
    page.click("Close", within="#detail")
    page.wait_until(IS_CLOSED)
    page.visit(show(page, project, write_report(project, [kernel("a")])) + link + "&sort=x&arch=x&group=x&page=99")
    assert (page.open_kernel(), page.names(), controls(page)) == ("No such kernel", ["a"], [""] * 4)
    assert page.texts("#warnings p") == [
        "This report has no arch=x or group=x or sort=x, so that part of the link is ignored."]


# The table

def test_searching_by_name_pattern_source_and_architecture(page, build):
    show(page, build, "kernels.json")
    for query, found in {
        "GEMM a.cu": "gemm<float>", "scan.cuh": "scan", "src/a.cu:12:": "blur", "include/*.cuh": "scan",
        "sm_80": "gemm<half>", "gemm >= sm_86": "gemm<float>", "<sm_90": "gemm<half>", "g*<half>": "gemm<half>",
        "gemm<*>": "gemm<float> gemm<half>", "gemm sm_80 sm_90": "gemm<float> gemm<half>",
        "'gemm< half >'": "gemm<half>", "gemm<float> [sm_90]": "gemm<float>",
        "gemm<half> [sm_90]": "", "(": "", "blur sm_75": "",
    }.items():
        assert page.search(query) == found.split(), query
    assert page.texts(".nothing") == ["No kernel matches “blur sm_75”. Show all"]
    page.click("Show all")
    assert page.texts("#count") == ["5 of 5 entries"] and controls(page)[0] == ""


def with_code(summary, causes=(), held=()):
    return dict(live_registers=30, code={"summaries": [f"v2,{summary}"], "causes": list(causes), "held": list(held)})


def test_searching_for_badges_places_and_the_text_of_a_kernels_page(page, project):
    def kernels(product, fade):
        return [kernel("product", location=at(2, "k.cu"), **with_code(product)),
                kernel("fade", 40, location=at(210, "k.cu"), **fade),
                kernel("token", toolkit="12.8", **with_code("cost:100,tensor_cores:60"))]

    project.budget("[defaults]\nmax_registers = 100\n[baseline]\n")
    project.kb("baseline", "accept", write_report(project, kernels("cost:100,tensor_cores:60", with_code("cost:100"))))
    show(page, project, write_report(project, [
        *kernels("cost:900", with_code("cost:17000,fp64:98", [FP64])),
        kernel("renew", 77, spill_stores=1234, spill_sites=[at(7, "inl.cuh") | {"stores": 1234}],
               **with_code("cost:100"))]))
    assert sorted(page.texts("#kernels .hazards .badge")) == ["+fp64", "−tensor_cores"]
    for query, found in {
        "+fp64": "fade", "-fp64": "", "−tensor_cores": "product", "-tensor_cores": "product",
        "tensor_cores": "product token", "new": "renew", "spills": "renew", "ok": "renew token",
        "k.cu:21": "fade", "k.cu:2": "product", "k.cu:21:5:": "fade", "inl.cuh:7": "renew", "k.cu:22": "",
        "a value is widened": "fade", "CUDA 12.8": "token", "1,234 B": "renew", "registers: 23 to spare": "renew",
        "widened sm_90": "fade",
    }.items():
        assert sorted(page.search(query)) == found.split(), query
    assert "have the text in their figures or on their pages" in page.find("#warnings").text


def test_a_slowdown_with_no_hazard_has_a_badge_too(page, project):
    project.budget("[baseline]\n")
    project.kb("baseline", "accept", write_report(project, [kernel("k", **with_code("cost:100"))]))
    show(page, project, write_report(project, [kernel("k", **with_code("cost:900"))]))
    assert page.column("Hazards") == ["+more_work"] and page.search("+more_work") == ["k"]


def test_a_filter_says_what_it_cannot_tell(page, project):
    unread = kernel("unread", spill_stores=None, spill_loads=None, arch="")
    show(page, project, write_report(project, [unread]))
    assert "Hazards and assets are unknown for 1 entry" in page.find("#legend").text
    for choice, reason in {"with hazards": "machine code was not read", "spilling": "does not record all spills",
                           "changed or new": "no baseline", "excused": "no baseline",
                           "with findings": "No budget is enforced"}.items():
        page.choose("show", choice)
        assert reason in page.find("#warnings").text and page.texts("#count") == ["unknown for all 1 entry"]
        assert page.find(".nothing").text.startswith("No kernel is known to match")

    show(page, project, write_report(project, [
        unread, kernel("slow", location=at(3), **with_code("cost:17000,fp64:98", [FP64])),
        kernel("fine", location=at(9), **with_code("cost:100"))]))
    for query, subject in {"fp64": "Hazards and assets are", "slow fp64": None, "a.cu:3": "Source lines are",
                           "slow >=sm_80": None}.items():
        assert page.search(query) == ["slow"]
        assert [text.partition(" unknown for 1 entry")[0] for text in page.texts("#warnings p")] == (
            [subject] if subject else []), query
    page.search("")
    page.choose("arch", "sm_90")
    assert page.texts("#count") == ["2 of 3 entries, and 1 unknown"]


def test_labels_are_unique_and_one_from_the_terminal_finds_its_kernel(page, project):
    shared = "library::detail::Policy<library::arch::Tensor, library::layout::RowMajor, library::layout::ColumnMajor>"
    names = [f"library::gemm<{shared}, {a}, {b}>(float*)" for a in (64, 128) for b in (64, 128)]
    names += [f"library::sort<{shared}, Key{letter * 110}>(int)" for letter in "AB"]
    names += ["copy(float*)", "copy(float**)", "scale<float*>(int)", "scale<float**>(int)"]
    kernels = [kernel(name, 16 + i) for i, name in enumerate(names)]
    kernels += [kernel("twin", 30 + i, source=f"src/{i}.cu", location=at(1, "twin.cuh")) for i in range(2)]
    project.budget("[defaults]\nmax_registers = 8\n")
    show(page, project, write_report(project, kernels))
    assert len(set(page.names())) == len(kernels)

    pasted = {}
    for width in (60, 90, 200):
        table = project.kb("report", "--sort", "registers", "kernels.json", env={"COLUMNS": width}).stdout
        rows = re.findall(r"(?m)^\s*(\S.*?)\s+sm_90\s+(\d+)/8", table)
        assert len(rows) == len(kernels), table
        pasted |= dict(rows)
    messages = project.kb("check", "--verbose", "kernels.json", status=1).out
    pasted |= {label: registers for label, registers in re.findall(r"error: (.*\]) uses (\d+)", messages)
               if not label.startswith("twin")}
    assert any(" #" in label for label in pasted) and any("<…" in label for label in pasted)
    for label, registers in pasted.items():
        page.search(label)
        assert page.column("Registers") == [registers], label
    patterns = [shlex.split(command)[2] for command in suggested_commands(messages) if " explain " in command]
    assert patterns and all(len(page.search(f"'{pattern}'")) == 1 for pattern in patterns if "twin" not in pattern)


def test_a_sort_ranks_rows_and_groups_and_collapsed_groups_stay_so(page, build):
    show(page, build, "kernels.json")
    page.click("Registers")
    assert page.names() == ["gemm<float>", "blur", "scan", "gemm<half>", "fresh"]
    page.choose("group", "source")
    assert page.texts(".group button") == ["src/a.cu", "include/scan.cuh", "src/b.cu"]
    page.click("src/a.cu")
    page.click("Registers")
    assert page.texts(".group button") == ["src/b.cu", "include/scan.cuh", "src/a.cu"]
    assert page.names() == ["fresh", "gemm<half>", "scan"]
    assert page.search("gemm") == ["gemm<half>"]
    assert page.search("") == ["fresh", "gemm<half>", "scan"]
    page.choose("group", "template")
    assert page.texts(".group button") == ["fresh", "gemm", "scan", "blur"]


def test_all_groups_collapse_and_expand_at_once(page, build):
    show(page, build, "kernels.json")
    assert page.texts("#folding") == []
    page.choose("group", "source")
    page.click("Collapse all", within="#all")
    assert page.names() == [] and len(page.texts(".group")) == 3
    page.click("include/scan.cuh")
    page.reload()
    assert page.names() == ["scan"] and "2 groups collapsed" in page.find("#order").text
    page.click("include/scan.cuh")
    assert page.names() == []
    page.click("Expand all", within="#all")
    assert len(page.names()) == 5


def test_a_long_table_is_cut_says_so_and_keeps_its_headings_in_view(page, project):
    project.budget("[defaults]\nmax_registers = 200\n")
    show(page, project, write_report(project, [
        kernel(f"k<{i}>", 16 + i, source=f"src/{i % 2}.cu") for i in range(120)]))
    assert page.texts("#closest p") == ["The table has 115 more within the limits."]
    assert page.texts("#pager span") == ["Lines 1 to 50; 70 more"]
    page.script("scrollTo(0, document.body.scrollHeight)")
    assert page.is_in_view("#kernels th.number") and not page.is_in_view("#filter")
    page.click("Kernel")
    page.click("Next", within="#pager")
    page.reload()
    assert page.names() == [f"k<{i}>" for i in range(50, 100)]
    page.choose("group", "source")
    assert page.texts(".rest") == ["Show 52 more of this group"] * 2
    page.click("Show 52 more of this group")
    assert page.names() == [f"k<{i}>" for i in range(0, 98, 2)]


def test_unknown_figures_are_explained_alike_in_the_table_and_on_the_kernels_page(page, project):
    show(page, project, write_report(project, [
        kernel("bounded", 32, launch_bound=128, spill_stores=8, spills_lower_bound=True),
        kernel("free", 24, estimated=True)]))
    assert page.column("Built for") == ["sm_90", "sm_90 estimate"]
    assert (page.column("Occupancy"), page.column("Spills")) == (["100%", "?"], ["≥ 8 B", "0 B"])
    legend = page.find("#legend").text
    assert "≥ is a lower bound" in legend and "Left out, as zero for every kernel: stack, shared memory." in legend
    reason = re.search(r"Occupancy: \? is unknown, not zero: (.*)", legend)[1]
    page.click("free")
    assert page.texts("#unknown-occupancy") == [f"Unknown (?): {reason}"]
    assert "an estimate from PTX" in page.find("#detail").text
    assert page.find("#launch").text.startswith("If a block had 256 threads")


@pytest.mark.parametrize("width", [390, 1150])
def test_a_name_and_its_figures_show_together_at_any_width(page, project, width):
    page.resize(width, 800)
    project.budget("[defaults]\nmax_registers = 64\nblock_size = 256\nmax_barriers = 4\nmax_code_size = 99999\n"
                   "min_blocks_per_sm = 1\nmax_spill_stores = 8\n")
    name = "library::detail::a_kernel_with_a_long_name<library::Tile<128, 128, 32>, float>"
    show(page, project, write_report(project, [
        kernel(name, 99, spill_stores=8, shared_memory=4096, code_size=80000, cumulative_stack=64,
               source="src/some/deep/folder/of/the/library/kernels.cu")]))
    page.script("document.querySelector('.entry').scrollIntoView({block: 'center'})")
    assert page.script("return document.documentElement.scrollWidth") <= width
    for cell in ("Kernel", "Registers", "Spills", "Occupancy", "Status"):
        assert page.is_in_view(f".entry [data-label={cell}]"), cell
    page.click("a_kernel_with_a_long_name<Tile<128, 128, 32>, float>")
    assert page.is_in_view("#close")
    assert page.script("return arguments[0].scrollWidth <= arguments[0].clientWidth", page.find("#detail-body"))


# A kernel's page

def test_a_whole_row_opens_and_a_click_outside_closes(page, build):
    page.resize(1280, 600)
    show(page, build, "kernels.json")
    cell = page.find(".entry .number")
    assert cell.value_of_css_property("cursor") == "pointer"
    page.script("arguments[0].scrollIntoView({block: 'center'})", cell)
    cell.click()
    assert page.open_kernel() == "blur"
    page.script("document.querySelector('#figures').scrollIntoView()")
    assert page.is_in_view("#close") and not page.is_in_view("#detail nav")
    page.find("#figures h3").click()
    assert page.open_kernel() == "blur"
    page.pointer().move_to_element_with_offset(page.find("#close"), 90, 0).click().perform()
    page.wait_until(IS_CLOSED)


def test_a_double_click_does_what_one_click_does(page, build):
    page.resize(1500, 600)
    show(page, build, "kernels.json")
    for target in (".entry .name", ".entry .number", ".entry .status"):
        page.double_click(target)
        assert page.open_kernel() == "blur" and page.script("return getSelection().isCollapsed"), target
        page.double_click("#close")
        page.wait_until(IS_CLOSED)
    page.choose("group", "source")
    page.double_click(".group button")
    assert page.texts(".group [aria-expanded=false]") == ["src/a.cu"]


def test_the_margin_gives_each_reason_of_a_line_as_the_finding_does(page, project):
    reasons = {12: "loaded and waiting to be used", 8: "addresses"}
    held = [at(5) | {"registers": count, "text": text} for count, text in reasons.items()]
    project.budget("[defaults]\nmax_registers = 16\n")
    show(page, project, write_report(project, [kernel("k", **with_code("cost:100", held=held))]))
    page.click("k")
    assert page.texts("#source li small") == [f"holds {count}: {text}" for count, text in reasons.items()]
    assert f"holds 12 of the 30 live registers: {reasons[12]}" in page.find("#detail .finding").text


def test_the_keyboard_reaches_a_kernels_spill_lines_and_comes_back(page, build):
    show(page, build, "kernels.json")
    page.press("/", "a.cu")
    page.tab_to("blur")
    page.press(ENTER)
    assert page.texts("#source li :is(.line-number, .badge, small)") == [
        "15", "spills", "spills: 24 B stored, 16 B loaded, in a loop"]
    page.press(ESCAPE)
    page.wait_until(IS_CLOSED)
    assert page.focused() == "blur"
    page.press(DOWN)
    assert page.focused() == "gemm<float>"


def test_the_plots_agree_with_the_json_report(page, project):
    def readings(plot):
        """What the plot says as the pointer crosses it."""
        return page.script("""
            const figure = document.querySelectorAll("figure")[arguments[0]], picture = figure.querySelector("svg");
            const {left, right} = picture.getBoundingClientRect(), texts = new Set();
            for (let clientX = left; clientX < right; clientX++) {
              picture.dispatchEvent(new PointerEvent("pointermove", {clientX}));
              texts.add(figure.querySelector("output").textContent.replaceAll(",", ""));
            }
            return [...texts];
        """, plot)

    def expected(kernels, block_size=256):
        found = project.kernels("--block-size", block_size, write_report(project, kernels, "probe.json"))
        return [(found[k["name"]]["occupancy"]["blocks_per_sm"],
                 pytest.approx(found[k["name"]]["occupancy"]["percent"], abs=0.051)) for k in kernels]

    figures = dict(registers=72, shared_memory=9000)
    show(page, project, "--block-size", 256, write_report(project, [kernel("k", **figures)]))
    page.click("k")
    assert page.find("#launch").text == "At 256 threads: 3 blocks per SM, 37.5%, limited by registers."
    assert page.texts("figcaption")[0] == "Now 72 registers. 8 fewer (64): 4 blocks. 9 more (81): 2 blocks."
    assert page.texts("figure:first-child .blocks") == ["8", "6", "4", "2", "1"], "those that have room"
    assert page.texts("figure output")[0] == "65–80 registers: 3 blocks, 37.5%"
    page.find("figure svg").send_keys(RIGHT)
    assert page.texts("figure output")[0] == "81–128 registers: 2 blocks, 25%"
    page.pointer().move_to_element_with_offset(page.find("figure svg"), 100, 0).perform()
    assert page.texts("figure output")[0] == "129 or more registers: 1 block, 12.5%"

    for plot, field in [(0, "registers"), (2, "shared_memory")]:
        plotted = {}
        for text in readings(plot):
            first, last, blocks, percent = re.match(r"(\d+)(?:–(\d+))? .*: (\d+) blocks? ([\d.]+)%", text).groups()
            plotted |= {int(amount): (int(blocks), float(percent)) for amount in (first, last or first)}
        assert len(plotted) > 4
        assert list(plotted.values()) == expected([kernel(f"k{n}", **figures | {field: n}) for n in plotted])
    for text in readings(1)[::6]:
        threads, blocks, percent = re.match(r"(\d+) threads: (\d+) blocks? ([\d.]+)%", text).groups()
        assert [(int(blocks), float(percent))] == expected([kernel("k", **figures)], threads)


def test_a_triton_kernel_is_shown_in_tritons_terms(page, project):
    def candidate(warps, has_lost):
        return kernel(f"scale<warps={warps}, stages=3>(*fp32)", 32, toolkit="12.8+triton3.6", source="ops.py",
                      shared_memory=65536,
                      code={"summaries": ["v2,cost:17000,fp64:98"], "causes": [FP64], "held": []},
                      triton=dict(num_warps=warps, num_stages=3, shared=65536, tiles=[128], lost_autotuning=has_lost)
                      ) | {"symbol": "scale"}

    project.budget("[defaults]\nmax_registers = 64\nblock_size = 1024\n")
    show(page, project, write_report(project, [candidate(4, False), candidate(8, True)]))
    assert page.column("Status") == ["ok", "lost"]
    assert page.search("scale<warps=4, stages=3> [sm_90]") == ["scale<warps=4, stages=3>"]
    page.click("scale<warps=4, stages=3>")
    assert "Triton 3.6, CUDA 12.8 · num_warps=4, num_stages=3, tl.arange of 128" in page.find("#detail").text
    assert page.find("#launch").text == "At 128 threads: 3 blocks per SM, 18.8%, limited by shared memory."
    assert page.texts("figure h4") == ["registers per thread", "shared memory per block, KiB"]
    assert "tl.float32" in page.find("#causes").text and "-lineinfo" not in page.find("#detail").text


def compile_edits(folder):
    """The example's kernels and one that spills, with a baseline from before two edits."""
    project = Project(folder)
    example = ROOT / "examples/cmake/src"
    text = (example / "fade.cu").read_text() + (example / "blur.cu").read_text() + heavy(attributes=CAPPED)
    project.budget('[defaults]\nblock_size = 256\n[baseline]\nhazards = "error"\n')
    project.write("k.cu", text)
    project.nvcc("-lineinfo", "-c", "k.cu", env={"KERNEL_BUDGET_MODE": "record"})
    project.kb("baseline", "accept", "k.o.kernels.json")
    project.write("k.cu", text.replace("0.98f", "0.98").replace("k_taps = 9;", "k_taps = 81;"))
    project.nvcc("-lineinfo", "-c", "k.cu", env={"KERNEL_BUDGET_MODE": "record"})


@pytest.fixture
def edited(project):
    shutil.copytree(made_once("html edits", compile_edits), project.path, dirs_exist_ok=True)
    return project


def source_lines(page, mark):
    """The number, the live registers and the text of each line with that mark in its margin."""
    return page.script("""
        return [...document.querySelectorAll("#source li")]
            .filter(line => [...line.querySelectorAll(".badge")]
                .some(mark => mark.textContent.startsWith(arguments[0])))
            .map(line => [".line-number", ".live", "code"].map(part => line.querySelector(part)?.textContent.trim()));
    """, mark)


def test_the_source_has_live_registers_spills_and_hazards_in_its_margin(page, edited):
    lines = [line.strip() for line in edited.read("k.cu").splitlines()]
    show(page, edited, "--embed-source", "k.o.kernels.json")
    assert "+fp64" in page.column("Hazards")
    page.click("filters::fade")
    [(number, _, text)] = source_lines(page, "fp64")
    assert text == lines[int(number) - 1] == "value = 0.98 * value + 0.01f;"
    assert "gained double-precision arithmetic fp64" in page.texts("#changes li")
    explained = " ".join(edited.kb("explain", "filters::fade", "k.o.kernels.json").stdout.split())
    assert page.texts("#time p")[0].startswith("It is bound by") and page.texts("#time p")[0] in explained
    assert int(page.texts("#source li:has(.worse) .time")[0].rstrip("%")) > 80
    page.back()
    page.click("filters::blur")
    number, live, text = source_lines(page, "holds 80")[0]
    assert text == lines[int(number) - 1] and text.startswith("window[i] =") and int(live) > 80
    assert page.texts("#changes li")[0].startswith("registers ") and len(page.texts("figure .before")) == 1
    page.back()
    page.click("heavy")
    assert source_lines(page, "spills") and all(text for _, _, text in source_lines(page, "spills"))


def test_each_badge_place_and_note_on_a_kernels_page_finds_the_kernel(page, edited):
    show(page, edited, "--embed-source", "k.o.kernels.json")
    for name in page.names():
        page.search("")
        page.click(name)
        texts = page.texts("#detail :is(.badge, .place, .marked small, #launch, #time p, li .detail)")
        assert page.script("return document.querySelector('[title]')") is None, "text in a hover tip"
        page.back()
        assert len(texts) > 4
        for text in set(texts) - {""}:
            assert name in page.search(text), text


def test_the_table_has_the_hazards_that_report_lists(page, edited):
    (edited / "kernel-budget.lock").unlink()
    edited.budget("[defaults]\nblock_size = 256\n")
    listed = edited.kb("report", "--hazards", "--verbose", "k.o.kernels.json").stdout
    show(page, edited, "k.o.kernels.json")
    shown = {(name, cause) for name, causes in zip(page.names(), page.column("Hazards")) for cause in causes.split()}
    assert ("filters::fade", "fp64") in shown
    assert shown == set(re.findall(r"(?m)warning: (\S+) \[sm_\w+\] has .* \[(\w+)\]$", listed))
    page.click("filters::fade")
    assert re.search(r"that would save about \d+% of its time", page.find("#causes").text)[0] in listed


def test_source_text_is_embedded_only_on_request(page, edited):
    show(page, edited, "k.o.kernels.json")
    assert not re.search(r"0\.98|window\[i\]|slides a window", edited.read("report0.html"))
    page.click("filters::fade")
    [(number, live, text)] = source_lines(page, "fp64")
    assert (number, text) == ("8", None) and int(live) > 0
    assert "--embed-source adds it" in page.find("#source").text
    assert "--format html" in edited.kb("report", "--embed-source", "k.o.kernels.json", status=2).stderr


def test_a_stored_report_embeds_no_file_from_outside_the_project(project):
    (project.path.parent / "private.txt").write_text("private words\n")
    project.write("src/a.cu", "public words\r\n")
    project.budget("")
    paths = ["src/a.cu", "../private.txt", str(project.path.parent / "private.txt")]
    report = write_report(project, [kernel(f"k{i}", location=at(1, path)) for i, path in enumerate(paths)])
    text = project.kb("report", "--format", "html", "--embed-source", report).stdout
    assert '"public words"' in text and "private words" not in text


# The page as a whole

def history_page(page, project):
    ids = import_commits(project, [
        (subject, {"kernel-budget.lock": lock(a=row("blur", registers, f"hazards=v2,{summary}")
                                              .replace("stack=0", f"stack={stack}"))})
        for subject, registers, stack, summary in [
            ("Adopt", 32, 0, "cost:100"), ("Unroll", 60, 0, "cost:100"), ("Use <b>", 60, 0, "cost:1500,fp64:85"),
            ("Add a table", 64, 24, "cost:1500,fp64:85")]])
    show(page, project, command="history")
    return [commit[:10] for commit in ids]


def test_the_theme_follows_the_system_and_keeps_a_choice_on_every_page(page, project):
    def is_dark():
        colour = page.find("body").value_of_css_property("background-color")
        return int(colour.split("(")[1].split(",")[0]) < 128

    history_page(page, project)
    addresses = [page.driver.current_url, show(page, project, PROFILE, PROFILE, command="compare", status=2),
                 show(page, project, PROFILE)]
    for scheme, chosen_on in zip(("dark", "light", "dark"), addresses):
        page.prefer(scheme)
        page.visit(chosen_on)
        assert is_dark() == (scheme == "dark")
        page.find("#theme").click()
        assert is_dark() != (scheme == "dark")
        for address in addresses:
            page.follow_link(address)
            assert is_dark() != (scheme == "dark")
            assert page.find("#theme").get_attribute("aria-pressed") == str(is_dark()).lower()
        page.find("#theme").click()


def test_text_stays_text_and_nothing_is_fetched(page, project):
    text = f"{AWKWARD}<script><img src=picture.png>{{style}}é…🚀"
    project.budget(f"[defaults]\nmax_registers = 1\nreason = {json.dumps(text, ensure_ascii=False)}\n")
    project.write("k.cu", text + "\n")
    address = show(page, project, "--embed-source", write_report(project, [
        kernel("k<a|b, &c>", source=text, variant=text, spill_sites=[at(1, "k.cu") | {"stores": 4}])]))
    page.choose("group", "source")
    page.click(text)
    page.reload()
    assert page.texts(".group [aria-expanded=false]") == [text]
    page.find("#findings .message a").click()
    assert page.open_kernel() == "k<a|b, &c>"
    assert f"set at kernel-budget.toml:2: {text}" in page.texts("#detail li small")
    assert page.texts("#source li code") == [text]
    assert page.script("return document.querySelectorAll('img, b, script:not([data-list])').length") == 2
    events = [json.loads(entry["message"])["message"] for entry in page.driver.get_log("performance")]
    urls = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert urls - {"data:,"} == {address}
    assert project.read("report0.html").isascii()


def test_forty_thousand_entries_make_a_small_page_that_finds_each(page, project):
    project.budget("[defaults]\nmax_registers = 200\n")
    show(page, project, write_report(project, [
        kernel(f"family{i % 300}<{i}>", 255 if (i, arch) == (4321, 90) else 16 + i % 24 * 8, arch=f"sm_{arch}",
               source=f"src/part{i % 90}.cu", shared_memory=i % 7 * 1024)
        for i in range(8000) for arch in (75, 80, 86, 90, 120)]))
    assert (project / "report0.html").stat().st_size < 4_000_000
    assert page.texts("#count") == ["40,000 of 40,000 entries"]
    assert page.names()[0] == "family121<4321>"
    assert page.script("return document.querySelectorAll('*').length") < 6000
    page.click("Kernel")
    assert page.names()[0] == "family0<0>"
    assert page.search("<7999>") == ["family199<7999>"] * 5


def test_a_kernels_share_and_launch_come_from_a_profile_or_the_baseline(page, project):
    launch = "2048 blocks of 1024 threads, 98304 bytes of dynamic shared memory, argument 2 = 24576"
    show(page, project, PROFILE)
    assert page.names() == ["smooth", "ramp"]
    assert page.column("GPU time") == ["91% 8 × 151 us", "9.0% 1 × 120 us"]
    page.click("smooth")
    assert "It took 91% of the GPU time" in page.find("#usage").text and page.texts("#usage li div") == [launch]

    build = [kernel("ramp(float*, int)", 10), kernel("smooth(float*, int)", 11), kernel("idle", 99)]
    project.budget("[defaults]\nmax_registers = 64\n[baseline]\n")
    project.write("kernel-budget.lock", lock(3, **{"src/a": row("smooth", 11, "share=90 launch=block:1024,grid:2048")
                                                   .replace("sm_80", "sm_90").replace("float*", "float*, int")}))
    show(page, project, write_report(project, build))
    assert page.names()[0] == "idle", "the violation comes first"
    assert dict(zip(page.names(), page.column("GPU time"))) == {
        "smooth": "90%", "ramp": "not profiled", "idle": "not profiled"}
    page.click("smooth")
    assert "90% of the GPU time in the baseline" in page.find("#usage").text
    assert page.texts("#usage li") == ["2048 blocks of 1024 threads"]
    page.back()
    page.click("idle")
    assert "Its launch is unknown" in page.find("#usage").text


# The history

def test_a_drift_has_its_commit_beside_it_and_the_keyboard_follows_it(page, project):
    page.resize(390, 500)
    ids = history_page(page, project)
    assert page.texts(".drift li") == [
        f"registers 32 -> 64; the largest step is registers 32 -> 60, in {ids[1]} Unroll 2025-01-02, Ada",
        f"stack 0 -> 24 bytes, in {ids[3]} Add a table 2025-01-04, Ada",
        f"gained double-precision arithmetic, in {ids[2]} Use <b> 2025-01-03, Ada"]
    assert page.texts(".steps a") == [f"{ids[3]} Add a table", f"{ids[2]} Use <b>", f"{ids[1]} Unroll",
                                      f"{ids[0]} Adopt"]
    assert "24 bytes" in page.texts("svg text")
    assert page.script("return document.documentElement.scrollWidth") <= 390
    page.tab_to(ids[1])
    page.press(ENTER)
    assert page.is_in_view(":target h3") and page.texts(":target li span") == ["registers 32 -> 60"]
