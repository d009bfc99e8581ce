"""The edges of the rules, on hand-made figures."""

import csv
import io

import pytest
from support.planted import problems

pytestmark = pytest.mark.usefixtures("toolkit")

WAITING = {"long_scoreboard": 9000, "wait": 700, "selected": 300}
IDLE = {"issue": 5, "dram": 20, "l2": 10, "l2_busy": 14, "fma": 2, "alu": 2, "fp64": 0, "tensor": 0}
MANY = {"grid": 100_000, "block": 256}


def latency_advice(run, only, **options):
    run.kernel("k", stalls=WAITING, **{**IDLE, **MANY, **options})
    (finding,) = only()["findings"]
    assert finding["id"] == "exposed-latency"
    return finding


def test_a_register_cap_is_a_last_resort_that_reaches_a_real_step(run, only):
    finding = latency_advice(run, only, registers=72, occupancy=36)
    assert "limited to 38% by registers" in finding["evidence"]
    assert "Failing that, time a cap of 64 registers, which allows 50%" in finding["advice"]


def test_no_cap_is_offered_when_the_next_step_is_far(run, only):
    assert "cap" not in latency_advice(run, only, registers=200, occupancy=12)["advice"]


def test_tiny_blocks_are_named_as_the_limit(run, only):
    assert "larger than 32 threads" in latency_advice(run, only, block=32, occupancy=48)["advice"]


def test_too_few_warps_for_dependent_arithmetic_is_exposed_latency_too(run, only):
    stalls = {"wait": 7500, "selected": 2500}
    run.kernel("k", stalls=stalls, dynamic_shared=200_000, grid=9000, occupancy=6, **IDLE)
    assert problems(only()) == ["exposed-latency"]
    assert "by shared memory" in only()["findings"][0]["evidence"]


def test_full_occupancy_is_not_blamed_for_latency(run, only):
    finding = latency_advice(run, only, occupancy=95)
    assert finding["suspected"]
    assert "resources are not the cause" in finding["evidence"]


def test_resources_are_not_cleared_beside_a_low_ceiling(run, only):
    finding = latency_advice(run, only, registers=128, grid=250, occupancy=23)
    assert "Occupancy is 23% of a possible 25%. " in finding["evidence"]


@pytest.mark.parametrize(
    ("l2_busy", "words"), [(14, "no unit passes 20% of its"), (70, "DRAM reaches only 20% of its")]
)
def test_no_claim_about_all_units_is_made_beside_a_busier_l2(run, only, l2_busy, words):
    assert words in latency_advice(run, only, occupancy=95, l2_busy=l2_busy)["evidence"]


@pytest.mark.parametrize("l2_busy", [14, 75])
def test_a_full_queue_is_not_said_to_leave_a_busy_l2_idle(run, only, l2_busy):
    stalls = {"long_scoreboard": 5000, "lg_throttle": 4000, "selected": 300}
    run.kernel("k", stalls=stalls, occupancy=95, **{**IDLE, **MANY, "l2_busy": l2_busy})
    evidence = only()["findings"][0]["evidence"]
    assert "their queue is full" in evidence
    assert ("no unit near its peak" in evidence) == (l2_busy == 14)


@pytest.mark.parametrize("unit", ["dram", "fma", "tensor"])
def test_low_occupancy_is_no_problem_beside_a_busy_unit(run, only, unit):
    run.kernel("k", stalls=WAITING, registers=128, occupancy=24, **{**IDLE, **MANY, unit: 85})
    assert [finding["id"] for finding in only()["findings"]] == ["at-roof"]


def test_little_dram_traffic_is_not_taken_for_compute_bound(run, only):
    run.kernel("k", stalls=WAITING, occupancy=95, mean_ns=20_000, **{**IDLE, **MANY, "dram": 8})
    assert only()["verdict"] == {
        "bound": "latency",
        "label": "memory latency",
        "suspected": False,
        "evidence": "Of their peaks: issue 5%, DRAM 8%, L2 use 14%.",
    }


def test_a_stack_that_is_not_touched_is_no_finding(run, only):
    local = {"local_load": 0, "local_store": 0}
    run.kernel(
        "k", stalls=WAITING, stack=512, occupancy=95, **{**IDLE, **MANY, "dram": 88}, **local
    )
    assert problems(only()) == []


@pytest.mark.parametrize(
    "name",
    ["ncclDevKernel_AllReduce_Sum_f32_RING_LL", "allreduce_fusion", "oneShotAllReduceKernel"],
)
def test_communication_is_reported_as_such(run, only, name):
    run.kernel(name, grid=8, stalls={"barrier": 9000}, **IDLE)
    assert (only()["verdict"]["bound"], only()["findings"]) == ("communication", [])


def test_a_reduction_of_many_waves_is_no_communication_whatever_its_name(run, only):
    run.kernel("block_all_reduce_sum", grid=100_000, stalls={"barrier": 9000}, **IDLE)
    assert [finding["id"] for finding in only()["findings"]] == ["barrier"]


@pytest.mark.parametrize(
    ("name", "is_librarys"),
    [
        ("gemv_kernel", False),
        ("_Z5scalePN7cutlass6half_tE", False),
        ("gemv2T_kernel_val", True),
        ("_ZN7cutlass7Kernel2I4gemmEEvv", True),
        ("_ZN5flash16flash_fwd_kernelIN7cutlass6half_tEEEvv", True),
    ],
)
def test_only_a_librarys_kernel_gets_a_librarys_advice(run, only, name, is_librarys):
    run.kernel(name, grid=8, stalls=WAITING, occupancy=12, **IDLE)
    assert ("library" in only()["findings"][0]["advice"]) == is_librarys


def test_warps_parked_in_a_tensor_kernel_are_not_scolded(run, only):
    run.kernel("k", grid=132, registers=168, stalls={"barrier": 9000}, **{**IDLE, "tensor": 45})
    assert (only()["verdict"]["label"], only()["findings"]) == ("tensor pipe", [])


def test_a_tiny_kernel_need_not_fill_the_gpu(run, only):
    run.kernel("k", grid=1, mean_ns=4000, stalls=WAITING, occupancy=6, **IDLE)
    assert (only()["verdict"]["bound"], only()["findings"]) == ("too_little_work", [])


@pytest.mark.parametrize(("overlapped", "expected"), [(0, ["small-grid"]), (70, [])])
def test_a_small_grid_is_no_problem_while_other_streams_fill_the_gpu(
    run, only, overlapped, expected
):
    row = run.kernel("k", grid=16, launches=100 - overlapped, occupancy=6, **IDLE)
    run.launch(row, overlapped, overlapped=True)
    assert problems(only()) == expected


def test_figures_mixed_with_other_work_give_no_verdict(run, only):
    run.kernel("k", grid=16, mixed=True, occupancy=6, **IDLE)
    assert only()["findings"] == []
    assert "other GPU work" in only()["verdict"]["evidence"]


@pytest.mark.parametrize(
    ("grid", "expected"), [(140, True), (132, False), (250, False), (1328, False)]
)
def test_only_a_nearly_empty_wave_among_few_is_a_tail(run, only, grid, expected):
    run.kernel("k", grid=grid, block=1024, registers=64, **{**IDLE, "issue": 50})
    assert problems(only()) == ["tail-wave"] * expected


def test_stalls_of_several_shapes_are_said_to_be_mixed(run, report):
    row = run.kernel("k", stalls={"barrier": 9000, "selected": 500}, **IDLE, **MANY)
    run.launch(run.row(row.function, grid=50_000), 5)
    assert "all its launch shapes" in report()["kernels"][0]["findings"][0]["evidence"]


def test_exact_capture_clears_a_suspicion_of_bank_conflicts(run, only):
    stalls = {"short_scoreboard": 5000, "mio_throttle": 4000, "selected": 500}
    row = run.kernel("k", shared=4096, stalls=stalls, **IDLE, **MANY)
    assert only()["findings"][0]["suspected"]
    run.exact(row, duration_ns=1e5, clock_hz=2e9, shared_wavefronts=24e6, shared_conflicts=0)
    assert (only()["verdict"]["label"], problems(only())) == ("smem, at roof", [])
    run.exact(row, shared_wavefronts=24e6, shared_conflicts=18e6)
    assert problems(only()) == ["bank-conflicts"]
    assert "Conflicts make 75% of its work" in only()["findings"][0]["evidence"]


@pytest.mark.parametrize(("used_pct", "expected"), [(12.5, ["uncoalesced"]), (100, []), (0, [])])
def test_sectors_are_judged_against_the_ideal_even_at_the_dram_roof(run, only, used_pct, expected):
    row = run.kernel("k", stalls=WAITING, **{**IDLE, **MANY, "dram": 85})
    loads = {"load_requests": 1e6, "load_sectors": 16e6, "load_used_pct": used_pct}
    run.exact(row, store_requests=0, store_sectors=0, **loads)
    assert problems(only()) == expected


@pytest.mark.parametrize(("threads", "expected"), [(4, ["divergence"]), (29, [])])
def test_a_high_issue_rate_does_not_hide_divergence(run, only, threads, expected):
    run.exact(run.kernel("k", **{**IDLE, **MANY, "issue": 97}), threads_per_instruction=threads)
    assert problems(only()) == expected


@pytest.mark.parametrize(
    ("copies", "expected"),
    [
        ({"to_device": (100, 1 << 30, 1 << 30, 10**9)}, "cudaMallocHost"),
        ({"to_host": (10**5, 10**6, 0, 10**9)}, "small copies"),
        ({"to_device": (2, 1 << 30, 0, 10**9)}, None),
        ({"on_device": (100, 1 << 30, 0, 10**9), "to_host": (10, 40, 0, 10**4)}, None),
    ],
)
def test_only_repeated_copies_with_the_host_make_a_program_copy_bound(
    run, report, copies, expected
):
    run.kernel("k")
    run.activity(span_ns=2 * 10**9, kernel_ns=10**7, copy_only_ns=10**9, **copies)
    advice = [finding["advice"] for finding in report()["findings"]]
    assert [expected in each for each in advice] == [True] * bool(expected)


def test_every_report_has_the_findings_and_ranks_them_by_time_saved(run, report):
    run.kernel("mild", launches=120, stalls={"barrier": 4500, "wait": 5500}, **IDLE, **MANY)
    run.kernel("grave", launches=100, grid=13, **IDLE)
    text, markdown = report("text"), report("markdown")
    assert " 1. small-grid in grave: est. 3.4x faster, saving 32.1% of GPU time" in text
    assert " 2. barrier in mild: est. 1.8x faster, saving 24.2% of GPU time" in text
    assert markdown.index("**small-grid** in `grave`") < markdown.index("**barrier** in `mild`")
    cells = [
        (row["bound_by"], row["findings"]) for row in csv.DictReader(io.StringIO(report("csv")))
    ]
    assert cells == [("barrier", "barrier"), ("small grid", "small-grid")]
    assert 'finding="small-grid",suspected="false"} 0.009\n' in report("prometheus")
