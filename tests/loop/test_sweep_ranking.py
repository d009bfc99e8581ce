"""`sweep` ranks whole runs. They are hand-made unless they name RECORDINGS."""

import json
import re

import pytest
from runs import GEMM, HUNDREDTH, MS, NORM, RECORDINGS, S, for_a_second, k, made, untimed
from support.recording import Recording

REPLAY = ["sh", "-c", 'cp -r "$0/." "$WARPTOP_RECORDING" | cat', "{R}"]


@pytest.fixture
def sweep(warptop):
    """Sweeps over recordings, forwards and backwards, which must give these results."""

    def run(results, *options):
        for order in (list(results)[::-1], list(results)):
            values = "R=" + ",".join(map(str, order))
            result = warptop("sweep", "--format=json", "-p", values, *options, *REPLAY)
            document = json.loads(result.stdout)
            assert [run["result"] for run in document["runs"]] == [results[each] for each in order]
        return document

    return run


@pytest.mark.parametrize(
    ("kernels", "then", "why"),
    [
        (HUNDREDTH, Recording.crash, "the run was cut short"),
        ([NORM], untimed("gemm", 1000), "the run has no times for 1,000 launches"),
        ([NORM], lambda run: run.status(lost_records=1000), "the run lost 1,000 records"),
    ],
)
def test_a_run_that_is_not_whole_cannot_win(sweep, kernels, then, why):
    document = sweep({made(*kernels, then=then): "failed", made(GEMM, NORM): "fastest"})
    assert document["runs"][0]["problem"].startswith(why)


@pytest.mark.parametrize("kernels", [HUNDREDTH, [k("setup", 1, 50)]])
def test_a_run_that_gave_up_quietly_cannot_win(sweep, kernels):
    sweep({made(*kernels): "unplaced", made(GEMM, NORM, k("setup", 1, 50)): "unplaced"})


def test_four_streams_beat_one_though_each_launch_is_slower(sweep, warptop):
    serial, streams = made(k("work", 100, 1000)), made(k("work", 100, 1600), kernel_ns=40 * MS)
    runs = sweep({serial: "slower", streams: "fastest"})["runs"]
    assert [(run["total_ns"], run["span_ns"]) for run in runs] == [
        (100 * MS, 100 * MS),
        (160 * MS, 40 * MS),
    ]
    text = warptop("sweep", "-p", f"R={serial},{streams}", *REPLAY).stdout
    assert re.search("Span +Busy .*\n.* 100 ms +100 ms .* 2.5x slower\n.* 40 ms +40 ms ", text), (
        text
    )


@pytest.mark.parametrize("part", ["copy_only_ns", "short_gap_ns", "idle_ns"])
def test_copies_and_gaps_count_in_a_sweep(sweep, part):
    sweep(
        {
            made(k("work", 100, 800), **{part: 100 * MS}): "slower",
            made(k("work", 100, 1000)): "fastest",
        }
    )


def test_holds_do_not(sweep):
    sweep({made(k("work", 100, 800), held_ns=S): "fastest", made(k("work", 100, 1000)): "slower"})


def test_time_on_the_gpu_decides_where_the_host_hides_it(sweep):
    quick, slow = k("work", 20, 100), k("work", 20, 200)
    document = sweep({made(quick, idle_ns=1010 * MS): "fastest", made(slow, idle_ns=S): "slower"})
    assert "Time on the GPU decided" in document["conclusion"]
    sweep({made(quick, idle_ns=1120 * MS): "tie", made(slow, idle_ns=S): "tie"})


def test_the_same_work_in_fewer_launches_wins(sweep):
    sliced = made(k("double", 20 * 1024, 1.4, grid=32), short_gap_ns=90 * MS)
    sweep({sliced: "slower", made(k("double", 20, 64, grid=32 * 1024)): "fastest"})


def test_a_program_that_runs_for_a_fixed_time_is_ranked_per_round(sweep):
    runs = {for_a_second(600, 200): "slower", for_a_second(100, 200): "fastest"}
    assert "per round" in sweep(runs)["conclusion"]
    sweep({RECORDINGS / "copy-bound": "slower", RECORDINGS / "copy-bound-mended": "fastest"})


def test_a_real_mend_is_not_called_slower_for_doing_more_in_the_same_time(sweep):
    runs = {RECORDINGS / "launch-bound": "unplaced", RECORDINGS / "launch-bound-mended": "unplaced"}
    assert sweep(runs)["conclusion"].startswith("No winner")


def test_fused_kernels_are_not_taken_for_fewer_rounds(sweep):
    apart, fused = made(GEMM, NORM, k("bias", 1000, 100)), made(k("fused", 1000, 200))
    sweep({apart: "slower", fused: "fastest"})
