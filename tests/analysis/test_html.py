"""The HTML page, as a browser shows it."""

import json
import math
import re
from pathlib import Path

import pytest
from support import callers, jobs
from support.browser import Browser, Page
from support.recording import Recording

TESTS = Path(__file__).resolve().parents[1]
WITH_SOURCE = TESTS / "snapshots/format-1.json"
MARKUP = ["<script>", "</td><img src=x>", '"><b>&amp;', "<!--", "</title></svg>"]
NO_FLOPS = {f"fp{bits}_{kind}": 0 for bits in (16, 32, 64) for kind in ("adds", "muls", "fmas")}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def show(browser, warptop):
    """Opens a command's page. None may fetch anything, or put anything on the console."""
    pages = []

    def open_page(*words, status=0, **settings):
        done = warptop(*words, "--format", "html")
        assert done.returncode == status, done.stderr
        path = Path(f"{len(pages)}.html")
        path.write_text(done.stdout)
        pages.append(Page(browser, path, **settings))
        return pages[-1]

    yield open_page
    for page in pages:
        assert (page.complaints(), page.requests()) == ([], [])
        page.close()


def column(page, title, expression="each.textContent"):
    """Of the first table that has such a column, from top to bottom."""
    find = f"[...document.querySelectorAll('.table th')].find(th => th.textContent === '{title}')"
    cells = "[...th.closest('table').tBodies[0].rows].map(row => row.cells[th.cellIndex])"
    return page.evaluate(f"(th => {cells})({find}).map(each => {expression})")


def sort_by(page, title):
    page.click(".table th", title)
    return column(page, "Kernel")


def test_the_browser_tells_of_requests_and_errors(browser):
    Path("bad.html").write_text('<script src="other.js"></script><script>throw "thrown"</script>')
    Path("other.js").write_text("")
    page = Page(browser, "bad.html")
    assert "thrown" in json.dumps(page.complaints())
    assert page.requests() == [Path("other.js").resolve().as_uri()]
    page.close()


def test_columns_sort_by_value_with_unknowns_last(show, run):
    run.kernel("b", launches=1000, mean_ns=900_000, dram=9)
    run.kernel("k10", launches=90, mean_ns=2_000_000)
    run.kernel("k9", launches=200, mean_ns=30_000, dram=80)
    run.kernel("a", launches=5, mean_ns=950, dram=0)
    page = show("report", run.folder)
    assert column(page, "Kernel") == ["b", "k10", "k9", "a"]
    assert sort_by(page, "Mean") == ["k10", "b", "k9", "a"]
    assert column(page, "Mean") == ["2 ms", "900 us", "30 us", "950 ns"]
    assert sort_by(page, "Mean") == ["a", "k9", "b", "k10"]
    assert sort_by(page, "Launches") == ["b", "k9", "k10", "a"]
    assert sort_by(page, "Kernel") == ["a", "b", "k9", "k10"]
    assert sort_by(page, "DRAM") == ["k9", "b", "a", "k10"]
    assert sort_by(page, "DRAM") == ["a", "b", "k9", "k10"]
    assert page.each("th[aria-sort]", "[each.textContent, each.ariaSort]") == [
        ["DRAM", "ascending"]
    ]


def test_a_bar_is_the_share_of_its_limit_and_an_unknown_has_none(show, run):
    run.kernel("known", launches=300, dram=62)
    run.kernel("unknown", launches=100)
    page = show("report", run.folder)
    got = "each.querySelector('.bar')?.style.getPropertyValue('--got') ?? null"
    assert column(page, "DRAM", got) == ["62.0%", None]
    assert column(page, "Time", got) == ["75.0%", "25.0%"]
    assert "2.98 TB/s of 4.8 TB/s (62%)" in page.each("dd:has(.bar)")


def test_an_occupancy_bar_ends_at_the_kernels_ceiling(show):
    page = show("report", "--kernel", "registers_free", WITH_SOURCE)
    (text,) = column(page, "Occupancy")
    got, limit = map(float, re.findall(r"([\d.]+)%", text))
    (style,) = column(page, "Occupancy", "each.querySelector('.bar').getAttribute('style')")
    assert (style, limit) == (f"--got:{got:.1f}%;--limit:37.5%", 37.5)


@pytest.mark.parametrize("command", ["report", "diff"])
def test_names_stay_text(show, command):
    for folder, registers in (("<i>old", 32), ("<i>new", 64)):
        with Recording(folder, command=["<u>app"], name="<s>GPU") as run:
            for place, name in enumerate(MARKUP):
                row = run.kernel(name, 100 - place, grid=2, registers=registers, dram=1, issue=1)
                run.exact(row, duration_ns=100_000, **{**NO_FLOPS, "fp32_fmas": 10**6})
                run.in_range([name], row, 1)
            run.end(problem="<hr>\x1b")
    page = show(command, *["<i>old", "<i>new"][: 1 + (command == "diff")])
    assert sorted(column(page, "Kernel")) == sorted(MARKUP)
    assert sorted(page.each("summary .name")) == sorted(MARKUP)
    assert page.each("script", "each.parentElement.tagName") == ["BODY"]
    assert page.each("img, i, u, s, hr, td b") == []
    assert "<u>app" in page.each("main")[0]
    if command == "report":
        assert page.each(".point title") == MARKUP
        assert "<hr>\\x1b" in page.each(".notice")[0]


@pytest.mark.usefixtures("toolkit")
def test_a_finding_leads_to_its_kernels_details(show, run):
    for place in range(5):
        run.kernel(f"healthy{place}", launches=200 - place)
    run.kernel("narrow", grid=2, occupancy=6, issue=1, dram=1)
    page = show("report", run.folder)
    assert page.each("article h3")[0].startswith("1 small-grid in narrow")
    assert "narrow" not in page.each("details[open] summary .name")
    page.click("article a", "narrow")
    assert "narrow" in page.each("details[open] summary .name")


def test_the_roofline_puts_kernels_on_logarithmic_axes(show, run):
    """Each has ten times the rate of the next; the DRAM traffic of all is the same."""
    for place in range(3):
        row = run.kernel(f"k{place}", launches=100 - place, dram=100)
        run.exact(row, duration_ns=100_000, **{**NO_FLOPS, "fp32_fmas": 24 * 10 ** (7 - place)})
    run.kernel("unsampled", launches=1)
    page = show("report", run.folder)
    assert column(page, "FLOP/byte") == ["1", "0.1", "0.01"]
    ticks = dict(page.each("svg > text.middle", "[each.textContent, +each.getAttribute('x')]"))
    rates = dict(page.each("svg > text.end", "[each.textContent, +each.getAttribute('y')]"))
    dots = page.each("circle", "[+each.getAttribute('cx'), +each.getAttribute('cy')]")
    decade = rates["100G"] - rates["1T"]
    for place, tick in enumerate(["1", "0.1", "0.01"]):
        expected = [ticks[tick], rates["1T"] - decade * (math.log10(4.8) - place)]
        assert dots[place] == pytest.approx(expected, abs=0.5)
    assert page.each(".point text") == ["A", "B", "C"]
    assert page.each(".estimate") == []
    assert "1its DRAM traffic is not known" in page.each(".list tr")


def test_source_lines_are_coloured_by_their_samples_and_stay_text(show):
    markup = "</table><script>alert(1)</script>"
    Path("edited.json").write_text(WITH_SOURCE.read_text().replace("every cell stays live", markup))
    page = show("report", "--kernel", "registers_capped", "edited.json")
    cells = "[...each.cells].map(cell => cell.textContent)"
    rows = page.each(".listing tbody tr", f"[getComputedStyle(each).backgroundColor, ...{cells}]")
    rows.sort(key=lambda row: float(re.search(r"([\d.]+)\)", row[0])[1]), reverse=True)
    assert rows[0][1:4] == ["26", "83.7%", "L1TEX wait"]
    assert rows[0][4].endswith(f"% CELLS]); // {markup}")
    assert rows[1][1:3] == ["19", "9.4%"]
    assert (rows[-1][0][-4:], rows[-1][2]) == (", 0)", "")


def test_source_that_lies_on_this_machine_is_published_only_when_asked(report, tmp_path):
    snapshot = json.loads(WITH_SOURCE.read_text())
    (text,) = (each["text"] for each in snapshot.pop("sources") if "registers.cu" in each["path"])
    Path("registers.cu").write_text(text)
    Path("bare.json").write_text(json.dumps(snapshot))
    found = f"--source-map=/usr/src/warptop/build/../kernels={tmp_path}"
    assert "fmaf(cell" in report("bare.json", "text", found)

    page = report("bare.json", "html", found)
    assert "fmaf(cell" not in page
    assert "--embed-source puts it in" in page

    page = report("bare.json", "html", found, "--embed-source")
    assert "fmaf(cell" in page
    assert str(tmp_path) not in page

    Path("registers.cu").write_text("\n" + text)
    page = report("bare.json", "html", found, "--embed-source")
    assert "fmaf(cell" not in page
    assert "registers.cu changed after the build" in page


def test_a_diff_opens_with_its_gate_and_sorts_by_change(show):
    for folder, times_us in (("old", (100, 2000, 100)), ("new", (300, 2200, 50))):
        with Recording(folder) as run:
            for name, time_us in zip(("tripled", "heavy", "halved"), times_us, strict=True):
                run.kernel(name, mean_ns=1000 * time_us)
            run.end()
    page = show("diff", "--fail-slower=5", "old", "new", status=1)
    assert "The gate failed" in page.each("section:first-child > p")[-1]
    page.click("h2 + .table th", "Change")
    assert column(page, "Kernel") == ["tripled", "heavy", "halved"]
    assert sort_by(page, "Net")[-1] == "halved"


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1400, "light")])
@pytest.mark.parametrize(
    "source", ["recordings/pytorch", "snapshots/format-1.json", "ranks", "empty"]
)
def test_a_page_fits_its_window_and_every_link_leads_somewhere(show, run, source, width, scheme):
    made = {"ranks": jobs.ranks(Path("job")), "empty": run.folder}
    page = show("report", made.get(source, TESTS / source), width=width, scheme=scheme)
    page.each("details", "each.open = true")
    assert page.each("html", "each.scrollWidth <= each.clientWidth") == [True]
    assert all(page.each("a", "!!document.querySelector(each.getAttribute('href'))"))
    (background,) = page.each("body", "getComputedStyle(each).backgroundColor")
    assert (int(re.search(r"\d+", background)[0]) < 128) == (scheme == "dark")


def test_the_flame_graph_is_to_scale_and_zooms(show, warptop, tmp_path):
    def shares():
        boxes = page.each(".flame button", "[each.textContent, each.offsetWidth]")
        return {name: round(100 * width / boxes[0][1]) for name, width in boxes if width}

    page = show("report", callers.training(warptop, tmp_path))
    wanted = {"train.py:30 <module>": 98, "AddmmBackward0": 50, "<script>.py:7 <b>&": 8}
    assert shares().items() >= (wanted | {"blocks.py:88 Block.forward": 40, "sub f32": 20}).items()
    assert not any("_call_impl" in name for name in shares())

    page.click(".flame button", "train.py:20 step")
    assert shares().items() >= {"train.py:20 step": 100, "aten::sub": 50}.items()
    assert "AddmmBackward0" not in shares()
    page.click(".flame button", "Every launch")
    assert shares().items() >= wanted.items()
