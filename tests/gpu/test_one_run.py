"""What one run with no flag gives for kernels that are launched once, or one after another."""

import subprocess

import pytest

pytestmark = pytest.mark.complete

OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
DRAM = "dram__bytes.sum.per_second"
SCOREBOARD = "smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct"


def test_one_launch_gets_a_verdict_and_changing_grids_are_one_row(record, programs):
    run = record(programs / "once")
    eliminate = run.kernel("eliminate")
    assert (eliminate.row["folded"], eliminate.row["launches"]) == (True, 128)
    assert eliminate.missing() == {}
    assert run.kernel("walk").stalls["pct"]["long_scoreboard"] > 80

    judged = [kernel for kernel in run.kernels if kernel.row["verdict"]["bound"] != "unknown"]
    assert sum(kernel["time_pct"] for kernel in judged) > 95


def test_a_long_launch_gets_occupancy_and_dram_beside_its_stalls(record, programs, ncu):
    run = record(programs / "once", "long")
    if run.snapshot["devices"][0]["limits"]["compute_major"] < 9:
        pytest.skip("this GPU has no GPM")

    # The brief form of the kernel does the same for fewer steps.
    (theirs,) = ncu([programs / "once"], [OCCUPANCY, DRAM], "--kernel-name", "walk")["walk"]
    walk = run.kernel("walk")
    assert walk.missing() == {}
    assert walk["occupancy_pct"] == pytest.approx(theirs[OCCUPANCY], abs=5)
    assert walk["dram_bytes_per_s"] == pytest.approx(theirs[DRAM], rel=0.1)


def test_shapes_that_run_in_turn_have_their_own_stalls(record, programs, ncu):
    # The last launch of the first shape, and the first of the second.
    which = ("--launch-skip", "50", "--launch-count", "2")
    theirs = ncu([programs / "row_max"], [SCOREBOARD], *which)["row_max"]
    rows = sorted(record(programs / "row_max").snapshot["kernels"], key=lambda row: row["block"])
    ours = [row["stalls"]["pct"]["long_scoreboard"] for row in rows]
    assert ours == pytest.approx([launch[SCOREBOARD] for launch in theirs], abs=5)


def times_printed(output):
    return [float(line.split()[1]) for line in output.splitlines()]


def test_a_benchmark_of_twenty_kernels_gets_every_figure_and_keeps_its_times(record, programs):
    bare = subprocess.run([programs / "twenty"], capture_output=True, text=True, check=True)
    run = record(programs / "twenty")
    assert [kernel.missing() for kernel in run.kernels] == [{}] * 20
    # The trace adds up to 5 µs to each of these launches, and a hold would add thousands.
    assert times_printed(run.done.stdout) == pytest.approx(
        times_printed(bare.stdout), rel=0.1, abs=6
    )
