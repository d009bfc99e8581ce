"""Exact capture against Nsight Compute, and the launches that it must leave alone."""

import pytest
from support.gpu import launches_by_name, launches_printed

EXACT = ["--exact"]
OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"
# The compared kernels have no half arithmetic: the half FMAs that it counts only load constants.
FLOPS = {
    f"smsp__sass_thread_inst_executed_op_{op}_pred_on.sum": flops
    for op, flops in {"fadd": 1, "fmul": 1, "ffma": 2, "hadd": 2, "hmul": 2}.items()
}
SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"
CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"
WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"
LOCAL = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"
DRAM = "dram__bytes.sum.per_second"

# Shares, which may differ by 2 points.
SHARES = {
    "occupancy_pct": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "long_scoreboard_pct": "smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct",
    "short_scoreboard_pct": "smsp__warp_issue_stalled_short_scoreboard_per_warp_active.pct",
}
PLAIN = {
    "compute_pct": "sm__throughput" + OF_PEAK,
    "memory_pct": "gpu__compute_memory_throughput" + OF_PEAK,
    "l1_hit_pct": "l1tex__t_sector_hit_rate.pct",
    "l2_hit_pct": "lts__t_sector_hit_rate.pct",
    "threads_per_instruction": "smsp__thread_inst_executed_per_inst_executed.ratio",
    "dram_bytes_per_s": DRAM,
}
DERIVED = {
    "flops": lambda m: sum(m[name] * flops for name, flops in FLOPS.items()),
    "local_load_bytes": lambda m: 32 * m[LOCAL],
    "load_sectors_per_request": lambda m: m[SECTORS] / m[REQUESTS],
    "bank_conflict_pct": lambda m: 100 * m[CONFLICTS] / m[WAVEFRONTS],
}
NEEDED = [
    *SHARES.values(),
    *PLAIN.values(),
    *FLOPS,
    SECTORS,
    REQUESTS,
    CONFLICTS,
    WAVEFRONTS,
    LOCAL,
]

# For each kernel, the figures that are not just noise around zero.
COMMON = [*SHARES, "compute_pct", "memory_pct", "threads_per_instruction", "flops"]
COMPARED = {
    "registers_capped": [*COMMON, "local_load_bytes", "dram_bytes_per_s", "l1_hit_pct"],
    "scattered_read": [*COMMON, "load_sectors_per_request", "dram_bytes_per_s", "l2_hit_pct"],
    "bank_conflicts": [*COMMON, "bank_conflict_pct"],
}


def reference_of(figure, metrics):
    return DERIVED[figure](metrics) if figure in DERIVED else metrics[(SHARES | PLAIN)[figure]]


def test_exact_figures_agree_with_nsight_compute(record, samples, ncu):
    command = [samples, "--order", "sequential", *(name.replace("_", "-") for name in COMPARED)]
    theirs = ncu([*command, "--launches", "3"], NEEDED)
    run = record(*command, "--launches", "30", options=EXACT)
    wrong = []

    assert launches_by_name(run.snapshot) == launches_printed(run.done.stdout)
    for name, figures in COMPARED.items():
        kernel = run.kernel(name)
        assert kernel.row["capture"]["state"] == "done"
        assert kernel.stalls["samples"] >= 1000
        for figure in figures:
            values = [reference_of(figure, launch) for launch in theirs[name]]
            margin = 2 if figure in SHARES else 0.02 * max(values)
            print(f"exact {name} {figure} {kernel[figure]} {min(values):.5g} {max(values):.5g}")
            assert kernel.metrics[figure]["source"] == "exact"
            if not min(values) - margin <= kernel[figure] <= max(values) + margin:
                wrong.append((name, figure, kernel[figure], values))
    assert wrong == []


def test_interleaved_kernels_keep_their_own_passes(record, samples):
    run = record(samples, "--launches", "12", "stream-copy", "fma-chain", options=EXACT)

    assert launches_by_name(run.snapshot) == {"stream_copy": 12, "fma_chain": 12}
    assert run.kernel("stream_copy")["load_sectors_per_request"] == pytest.approx(16)
    assert run.kernel("stream_copy")["flops"] == 0
    assert run.kernel("fma_chain")["flops"] > 1e9


def test_kernel_launched_once_gets_the_first_pass(record, scenarios):
    kernel = record(scenarios, "once", options=EXACT).kernel("work")
    figures = [*SHARES, "local_load_bytes", "local_store_bytes", "dram_bytes_per_s"]

    assert kernel.row["launches"] == 1
    assert [kernel.metrics[figure]["source"] for figure in figures] == ["exact"] * len(figures)


def test_graph_launches_stay_sampled_and_say_so(record, scenarios):
    run = record(scenarios, "graph-and-stream", options=EXACT)

    assert "counted 100" in run.done.stdout
    assert launches_by_name(run.snapshot) == launches_printed(run.done.stdout)
    assert run.kernel("other_work").row["capture"]["state"] == "done"
    assert run.kernel("work").row["capture"]["state"] == "in_graph"
    assert run.kernel("work").metrics["occupancy_pct"]["source"] == "sampled"


def test_capture_is_skipped_beside_a_kernel_that_waits_for_the_host(record, scenarios):
    run = record(scenarios, "host-wait", "0.5", options=[*EXACT, "--kernel", "^_Z4work"])

    assert "counted 500" in run.done.stdout
    assert run.kernel("work").row["capture"]["state"] == "never_idle"


@pytest.mark.tuning
def test_kernels_that_take_turns_all_get_their_figures_and_l2_keeps_its_scale(record, programs):
    sampled = record(programs / "particles", "30").kernel("lj_force")
    run = record(programs / "particles", "30", options=["--exact"])
    rate = sampled.metrics["l2_bytes_per_s"]

    assert [kernel.row["capture"]["state"] for kernel in run.kernels] == ["done"] * 4
    assert run.kernel("integrate")["load_sectors_per_request"] == pytest.approx(32, abs=1)
    assert run.kernel("lj_force")["l2_pct"] > 80
    assert sampled["l2_pct"] == pytest.approx(run.kernel("lj_force")["l2_pct"], abs=5)
    assert 100 * rate["value"] / rate["limit"] == pytest.approx(sampled["l2_pct"])


def test_a_green_context_stays_sampled(record, scenarios):
    kernel = record(scenarios, "green", options=["--exact"]).kernel("work")

    assert (kernel.row["capture"]["state"], kernel.row["launches"]) == ("green_context", 600)
    assert kernel.missing() == {}
