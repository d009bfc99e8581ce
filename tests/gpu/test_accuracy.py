"""Sampled figures against Nsight Compute and the driver, and what short programs get."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

import pytest
from support.gpu import kernels_of, launches_by_name, launches_printed

KERNELS = Path(__file__).resolve().parents[2] / "kernels"

# These fit one pass, so Nsight Compute replays nothing and the caches are as the program left them.
DURATION = "gpu__time_duration.sum"
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"
CEILING = "sm__maximum_warps_per_active_cycle_pct"
SCOREBOARD = "smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct"
DRAM = "dram__bytes.sum"
LOCAL = {
    "local_load_bytes": "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
    "local_store_bytes": "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum",
}


def reference_for(ncu, command):
    """By kernel: the mean of each metric, past the first launch."""
    metrics = [DURATION, OCCUPANCY, CEILING, SCOREBOARD, DRAM, *LOCAL.values()]
    return {
        name: {metric: mean(each[metric] for each in launches[1:]) for metric in metrics}
        for name, launches in ncu(command, metrics).items()
    }


@pytest.fixture(scope="module")
def reference(ncu, samples):
    """By order of launches."""
    return {
        order: reference_for(ncu, [samples, "--order", order, "--launches", "4"])
        for order in ("interleaved", "sequential")
    }


def disagreements(kernel, theirs):
    """Among the figures that it has. The caller checks which are missing."""
    rate = theirs[DRAM] / theirs[DURATION] * 1e9
    peak = kernel.metrics["dram_bytes_per_s"].get("limit") or 0
    checks = [
        ("ceiling", kernel.metrics["occupancy_pct"]["limit"], theirs[CEILING], 0.005),
        ("occupancy", kernel["occupancy_pct"], theirs[OCCUPANCY], 4),
        ("scoreboard", kernel.stalls["pct"].get("long_scoreboard", 0), theirs[SCOREBOARD], 5),
        ("DRAM", kernel["dram_bytes_per_s"], rate, max(0.1 * rate, 0.01 * peak)),
        *(
            (name, kernel[name], 32 * theirs[metric], 3.2 * theirs[metric] or 1000)
            for name, metric in LOCAL.items()
        ),
    ]
    checks = [check for check in checks if check[1] is not None]
    for what, ours, reference, _ in checks:
        print(f"accuracy {kernel.name} {what} {ours:.4g} {reference:.4g}")
    return [
        f"{kernel.name} {what}: {ours:.4g}, but Nsight Compute has {reference:.4g}"
        for what, ours, reference, allowed in checks
        if abs(ours - reference) > allowed
    ]


@pytest.mark.parametrize(
    ("order", "options"),
    [
        pytest.param("interleaved", [], id="interleaved"),
        pytest.param("sequential", [], id="sequential"),
        pytest.param("interleaved", ["--graph"], id="graph"),
    ],
)
def test_twenty_launches_agree_with_nsight_compute(record, samples, reference, order, options):
    run = record(samples, "--order", order, *options)

    assert run.done.returncode == 0
    assert launches_by_name(run.snapshot) == dict.fromkeys(reference[order], 20)
    assert {kernel.name: kernel.missing() for kernel in run.kernels if kernel.missing()} == {}
    for kernel in run.kernels:
        assert kernel.stalls["samples"] >= 1000
        assert "mixed" not in [each["source"] for each in kernel.four_figures().values()]
    assert [
        each
        for kernel in run.kernels
        for each in disagreements(kernel, reference[order][kernel.name])
    ] == []


@pytest.mark.parametrize(("scenario", "rows"), [("lives", 28), ("elementwise", 2)])
def test_occupancy_of_brief_blocks_agrees_with_nsight_compute(
    record, ncu, scenarios, scenario, rows
):
    theirs = ncu([scenarios, scenario, "0.001"], [OCCUPANCY])
    pairs = {
        kernel.name: (kernel["occupancy_pct"], theirs[kernel.name][-1][OCCUPANCY])
        for kernel in record(scenarios, scenario).kernels
    }
    print(*(f"occupancy {name} {pair}" for name, pair in sorted(pairs.items())), sep="\n")

    assert len(pairs) == rows
    assert {
        name: pair for name, pair in pairs.items() if pair[0] != pytest.approx(pair[1], abs=3)
    } == {}


def test_kernels_of_microseconds_get_all_four_figures(record, scenarios):
    run = record(scenarios, "brief")

    assert [kernel.missing() for kernel in run.kernels] == [{}, {}, {}]


def test_kernel_launched_once_gets_its_stalls_and_a_reason_for_the_rest(record, scenarios):
    kernel = record(scenarios, "once").kernel("work")

    assert kernel.stalls["source"] == "sampled"
    assert kernel.metrics["occupancy_pct"]["limit"] == 100
    assert "--complete" in kernel.missing()["occupancy_pct"]


def test_kernels_that_overlap_on_two_streams_are_mixed(record, scenarios):
    run = record(scenarios, "overlap")

    for name in ("work", "other_work"):
        assert run.kernel(name).metrics["occupancy_pct"]["source"] == "mixed"
        assert run.kernel(name).metrics["issue_pct"]["source"] == "mixed"


def test_two_programs_at_once_keep_their_counts_and_one_gets_the_counters(record, samples):
    both = '"$0" --seconds 3 stream-copy & "$0" --seconds 3 fma-chain; wait'
    run = record("sh", "-c", both, samples)

    assert launches_by_name(run.snapshot) == launches_printed(run.done.stdout)
    assert run.snapshot["lost_records"] == 0
    assert any(not kernel.missing() for kernel in run.kernels)
    for kernel in run.kernels:
        assert all("warptop" in why or "launch" in why for why in kernel.missing().values())
    # The other process's traffic never passes for this one's.
    dram = run.kernel("fma_chain").metrics["dram_bytes_per_s"]
    assert dram["source"] != "sampled" or dram["value"] < 0.05 * dram["limit"]


def test_filter_and_trace_only_are_obeyed(record, samples):
    filtered = record(samples, "stream-copy", "fma-chain", options=["--kernel", "copy"])
    traced = record(samples, "stream-copy", options=["--trace-only"])

    assert [(kernel.name, kernel.missing()) for kernel in filtered.kernels] == [("stream_copy", {})]
    assert "--trace-only" in traced.kernel("stream_copy").missing()["stalls"]
    assert traced.snapshot["held_ns"] == 0


def test_occupancy_ceilings_equal_the_drivers(record, warptop, scenarios):
    run = record(scenarios, "occupancy-sweep", options=["--trace-only"])
    lines = [list(map(int, line.split())) for line in run.done.stdout.splitlines()]
    arch = run.snapshot["devices"][0]["arch"]

    def predicted(line):
        registers, block, static, dynamic, _ = map(str, line)
        sizes = [
            "--registers",
            registers,
            "--block",
            block,
            "--shared",
            str(int(static) + int(dynamic)),
        ]
        answer = warptop("occupancy", "--arch", arch, *sizes, "--format", "json")
        return json.loads(answer.stdout)["blocks_per_sm"]

    assert len(lines) > 300
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(predicted, lines)) == [line[-1] for line in lines]
    assert {k.row["grid"][0]: k.row["blocks_per_sm"] for k in run.kernels} == {
        number: line[-1] for number, line in enumerate(lines, 1) if line[-1]
    }


def marked_line(file, comment):
    lines = (KERNELS / file).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if comment in text)


def test_hottest_lines_and_the_awaited_load_are_the_planted_ones(record, warptop, samples):
    run = record(samples, "indexed-array", "scattered-read")
    hottest = {
        kernel.name: max(kernel.function["lines"], key=lambda line: line["samples"])["line"]
        for kernel in kernels_of(run.snapshot)
    }
    load = marked_line("reads.cu", "// the scattered load")

    assert hottest == {
        "indexed_array": marked_line("indexed_array.cu", "// indexed at run time"),
        "scattered_read": marked_line("reads.cu", "// its first use"),
    }
    assert re.search(rf"global load at reads.cu:{load}\b", warptop("report", run.path).stdout)


def test_refused_launches_say_what_is_short(record, scenarios):
    run = record(scenarios, "refused")
    bare = subprocess.run([scenarios, "refused"], capture_output=True, text=True, check=True)
    registers, shared = (failure["why"] for failure in run.snapshot["failures"])

    assert run.done.stdout == bare.stdout
    assert "registers" in registers
    assert "cudaFuncAttributeMaxDynamicSharedMemorySize" in shared


def test_nvtx_ranges_hold_their_launches(record, scenarios):
    ranges = record(scenarios, "ranges").snapshot["ranges"]

    assert [(each["name"], each["depth"], each["launches"]) for each in ranges] == [
        ("run", 0, 90),
        ("forward", 1, 60),
    ]
