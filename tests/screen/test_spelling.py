"""The screen and the reports spell a row alike. The recordings are hand-made."""

import re
from pathlib import Path

import pytest
from support.recording import Recording

RECORDINGS = Path(__file__).resolve().parent.parent / "recordings"


@pytest.fixture
def both(dashboard, warptop, tmp_path):
    """Takes a function that fills a recording; gives its details on the screen, and its report."""

    def show(fill):
        with Recording(tmp_path / "run") as run:
            fill(run)
            run.status(lost_records=1)
        screen = dashboard("view", run.folder, columns=200, rows=50)
        return screen.settled(), warptop("report", run.folder).stdout

    return show


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ({"grid": (8, 4, 2), "block": (16, 16, 1)}, "<<<8x4x2, 16x16>>>"),
        (
            {"dynamic_shared": 4096, "cluster": (2, 2, 1)},
            "<<<1056, 128, 4096>>> in clusters of 2x2",
        ),
        ({"folded": True}, "(other shapes)"),
    ],
)
def test_a_shape(both, shape, words):
    for text in both(lambda run: run.launch(run.row(run.function("k"), **shape), 10)):
        assert words in text


def test_a_figure_with_two_doubts_has_one_mark_which_is_explained(both):
    def fill(run):
        run.counters(run.kernel("k", launches=100), mixed=True, launches=1, covered=0.1, issue=33)

    for text in both(fill):
        assert set(re.findall(r"33%(\S*)", text)) == {"~"}
        assert "~ mixed" in text
        assert "100+" in text


def test_provisional_samples_are_thin_however_many_there_are(both):
    def fill(run):
        run.counters(run.kernel("k", launches=100), launches=100, provisional=True, issue=33)

    for text in both(fill):
        assert set(re.findall(r"33%(\S*)", text)) == {"?"}


def test_a_small_ceiling_is_rounded_as_the_occupancy_is(both, toolkit):
    def fill(run):
        row = run.row(run.function("k"), dynamic_shared=200_000)
        run.launch(row, 100)
        run.counters(row, occupancy=6.25)

    screen, report = both(fill)
    assert "6.3/6.3" in screen
    assert "6.3% of 6.3%" in report


@pytest.mark.parametrize(
    ("columns", "row"),
    [
        (120, r" {13}733 µs {12}120 µs   8.6%  6.12x faster"),
        (80, r" {12}733 µs {11}120 µs  8.6% 6.12x faster"),
        (70, r"  Old 733 µs  New 120 µs  Noise 8.6%"),
    ],
)
def test_the_whole_runs_figures_keep_their_titles_at_any_width(dashboard, warptop, columns, row):
    runs = [RECORDINGS / "copy-bound", RECORDINGS / "copy-bound-mended"]
    screen = dashboard("view", "--baseline", *runs, columns=columns, rows=30)
    screen.wait_for("against copy-bound")
    screen.press("D")
    screen.wait_for("GPU busy time per round" + row)
    assert re.search("per round +733 us +120 us +8.6% +6.12x faster", warptop("diff", *runs).stdout)
