"""The timeline, NVTX ranges, several processes and refused launches."""

import re
from pathlib import Path

import pytest
from reading import table
from support import standin
from support.jobs import ranks
from support.recording import Recording

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
SIZES = {"80x24": {"columns": 80, "rows": 24}, "200x50": {"columns": 200, "rows": 50}}
VIEWS = {"kernels": [], "timeline": ["t"], "ranges": ["n"], "processes": ["P"]}


@pytest.fixture
def job(tmp_path):
    return ranks(tmp_path / "shared")


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("view", VIEWS)
def test_each_view_of_a_job(dashboard, expect_dump, job, view, size):
    screen = dashboard("view", job, **SIZES[size])
    screen.press(*VIEWS[view])
    expect_dump(screen, f"hand-made-ranks-{view}-{size}")


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("name", "view"), [("pytorch", "timeline"), ("pytorch", "ranges"), ("refused", "kernels")]
)
def test_views_of_real_recordings(dashboard, expect_dump, name, view, size):
    screen = dashboard("view", RECORDINGS / name, **SIZES[size])
    screen.press(*VIEWS[view])
    expect_dump(screen, f"{name}-{view}-{size}")


def test_a_partly_traced_run_marks_its_times_and_gives_its_cost(dashboard, tmp_path):
    with Recording(tmp_path / "run") as run:
        run.launch_untraced(run.kernel("counted", launches=100, mean_ns=6 * 10**6), 900)
        run.launch_untraced(
            run.kernel("guessed", launches=50, mean_ns=4 * 10**6), 450, counted=False
        )
        run.activity(10**10, 8 * 10**8, held_ns=0, untraced_ns=9 * 10**9)
        run.status(after_s=10, untraced_ns=9 * 10**9, tracing_ns=2 * 10**8, measured=True)
    screen = dashboard("view", run.folder, **SIZES["200x50"])
    screen.wait_for(r"traced 12% of the time  tracing costs 2%\+")
    screen.wait_for(r"counted .* 1,000 +6 mse[\s\S]*guessed .* 500e +4 mse")
    screen.press("t")
    screen.wait_for(r"first kernel to last \(extrapolated\)[\s\S]*kernels .* 80% .* idle .* 20%")


def test_the_timeline_of_a_run_that_ends_with_copies_opens_on_its_kernels(dashboard):
    screen = dashboard("view", RECORDINGS / "demo")
    screen.press("t")
    screen.wait_for(r"to a cell[\s\S]*registers_capped")


@pytest.fixture
def training(warptop, tmp_path):
    """A snapshot from the stand-in, whose steps have more launches than are kept one by one."""
    step = "(push data) (sleep 30) pop (push model) (launch array 1500 20) sync pop"
    done = warptop(
        *("record", "--trace-only", "-o", tmp_path / "run.json", standin.folder() / "program"),
        *("start", f"repeat 8 {step}"),
        env=standin.environment(),
    )
    assert done.stdout == "ran 12000\n", done.stderr
    return tmp_path / "run.json"


def test_the_timeline_opens_on_whole_steps_with_their_ranges_and_waits(dashboard, training):
    screen = dashboard("view", training, columns=200)
    screen.press("t")
    text = screen.wait_for(r"The latest 12,000 launches[\s\S]*^ waiting .*━[\s\S]*Quit").string
    (ranges,) = re.findall(r"^ ranges .*", text, re.MULTILINE)
    (stream,) = re.findall(r"^ stream .*", text, re.MULTILINE)

    assert re.findall(r"\|(\w+)", ranges)[-7:] == ["model", "data"] * 3 + ["model"]
    assert len(re.findall("A+", stream)) >= 4
    assert {stream[each.start() + 3] for each in re.finditer(r"\|data", ranges)} == {"·"}


def test_a_range_that_launches_nothing_has_its_wall_and_idle_time(dashboard, training):
    screen = dashboard("view", training)
    screen.press("n")
    screen.wait_for(r"GPU +WALL +IDLE +CALLS[\s\S]*^ data [· ]+0% +0 ns +([\d.]+ m?s) +\1 +8 ")


@pytest.mark.parametrize("key", ["t", "n", "P"])
def test_the_views_survive_any_size_in_ascii(dashboard, job, key):
    screen = dashboard("view", job, env={"LC_ALL": "C"})
    screen.press(key)
    assert screen.wait_for("Esc Back").string.isascii()
    for columns, rows in ((40, 8), (41, 30), (300, 9), (80, 24)):
        screen.resize(columns, rows)
        screen.press("End", "-", "Left")
        screen.wait_until(
            lambda text, rows=rows: "Quit" in "".join(text.split("\n")[rows - 1 : rows])
        )


def test_a_process_and_a_range_narrow_the_table_and_escape_widens_it(dashboard, job):
    screen = dashboard("view", job, columns=160, rows=50)
    screen.wait_for(r"▸gemm .* 3,600\+")
    screen.press("P", "Down", "Down", "Enter")
    screen.wait_for(r"only rank 1 [\s\S]*^>gemm .* rank 1 .* 900 ")
    screen.press("n", "Down", "Down", "Enter")
    text = screen.wait_for(r"only rank 1, step/backward [\s\S]*^>gemm .* 600 .* 40/100~").string
    assert len(table(text)) == 1

    screen.press("Escape")
    screen.wait_for(r"only rank 1 +Esc[\s\S]*^ norm")
    screen.press("Escape")
    screen.wait_for(r"▸gemm")


def test_saving_while_narrowed_saves_the_whole_run(dashboard, warptop, job, tmp_path):
    screen = dashboard("view", job)
    screen.press("P", "Down", "Enter", "F8")
    saved = screen.wait_for(r"Saved (\S+\.json)")[1]
    assert "10,800 launches" in warptop("report", tmp_path / saved).stdout


def test_the_last_few_seconds_of_a_range_leave_out_its_earlier_launches(dashboard, live):
    row = live.kernel("k", launches=1000)
    live.in_range(["early"], row, 900)
    live.in_range(["both"], row, 100)
    for _ in range(10):
        live.status(after_s=1)
    live.launch(row, 7)
    live.in_range(["both"], row, 7)
    live.status()

    screen = dashboard("view", live.folder)
    screen.press("n")
    screen.wait_for(r"^ both .* 107 ")
    screen.press("w")
    assert "early" not in screen.wait_for(r"^ both .* 7 ").string


def test_the_timeline_zooms_pans_and_goes_through_the_processes(dashboard, job):
    screen = dashboard("view", job, columns=100, rows=30)
    screen.press("t")
    lanes = screen.wait_for(
        r"rank 3 on node1 GPU 1[\s\S]* (\d+) µs to a cell[\s\S]*latest\|[\s\S]*Quit"
    )
    assert re.search(r"^ stream 13 .*>>·", lanes.string, re.MULTILINE)

    screen.press("+")
    halved = screen.wait_for(rf" (?!{lanes[1]} )([\d.]+) µs to a cell")[1]
    assert float(halved) == pytest.approx(int(lanes[1]) / 2, abs=1)
    screen.press("Left")
    screen.wait_for_absence(r"latest\|")
    screen.press("Right")
    screen.wait_for(r"latest\|")
    screen.press(*"-" * 9)
    screen.wait_for(r"229 µs to a cell")  # 19.89 ms of events over 87 cells
    screen.press("Space")
    screen.wait_for("rank 0 on node0 GPU 0")
