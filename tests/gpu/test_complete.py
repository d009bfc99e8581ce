"""--complete: every figure for kernels that one run cannot serve, against Nsight Compute."""

import pytest
from support.gpu import launches_by_name, launches_printed

pytestmark = pytest.mark.complete

COMPLETE = ["--complete"]
KERNELS = ["indexed_array", "scattered_read", "stream_copy", "fma_chain"]
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
LOCAL = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"
DRAM = "dram__bytes.sum.per_second"


def once(samples):
    return [samples, "--launches", "1", *(name.replace("_", "-") for name in KERNELS)]


def share_with_every_figure(run):
    whole = [kernel for kernel in run.kernels if not kernel.missing()]
    return sum(kernel.row["total_ns"] for kernel in whole) / run.snapshot["kernel_ns"]


def test_kernels_that_are_launched_once_get_every_figure_in_two_runs(record, samples, ncu):
    theirs = ncu(once(samples), [OCCUPANCY, LOCAL, DRAM])
    run = record(*once(samples), options=COMPLETE)
    assert run.done.returncode == 0
    assert (run.snapshot["later_runs"], run.snapshot.get("later_runs_problem")) == (1, None)
    assert launches_by_name(run.snapshot) == launches_printed(run.done.stdout)
    for name in KERNELS:
        kernel, (reference,) = run.kernel(name), theirs[name]
        assert kernel.missing() == {}
        assert kernel.function["pcs"]
        assert kernel["occupancy_pct"] == pytest.approx(reference[OCCUPANCY], abs=3)
        assert kernel["local_load_bytes"] == pytest.approx(32 * reference[LOCAL], rel=0.02)
    copy = run.kernel("stream_copy")["dram_bytes_per_s"]
    assert copy == pytest.approx(theirs["stream_copy"][0][DRAM], rel=0.1)
    assert run.kernel("fma_chain")["fma_pct"] > 70


def test_exact_replays_a_kernel_that_is_launched_once(record, samples):
    run = record(*once(samples), options=[*COMPLETE, "--exact"])
    assert (run.snapshot["later_runs"], run.snapshot.get("later_runs_problem")) == (2, None)
    assert {run.kernel(name).row["capture"]["state"] for name in KERNELS} == {"done"}
    assert run.kernel("scattered_read")["load_sectors_per_request"] > 16
    assert run.kernel("fma_chain")["flops"] > 0
    assert run.kernel("stream_copy")["l2_pct"] > 70  # with the link between L2's halves


def test_twenty_kernels_in_turn_get_every_figure(record, programs):
    run = record(programs / "twenty", options=COMPLETE)
    assert (run.snapshot["later_runs"], run.snapshot.get("later_runs_problem")) == (1, None)
    assert share_with_every_figure(run) > 0.99


@pytest.mark.parametrize("scenario", ["overlap", "threads", "contexts", "graph-and-stream"])
def test_an_awkward_program_gets_every_figure(record, scenarios, scenario):
    run = record(scenarios, scenario, options=COMPLETE)
    assert run.done.returncode == 0
    assert launches_by_name(run.snapshot) == launches_printed(run.done.stdout)
    assert "gave nothing" not in run.snapshot.get("later_runs_problem", "")
    assert share_with_every_figure(run) > 0.99
