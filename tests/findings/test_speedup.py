"""The estimated speed-up of a finding, and the order that it gives."""

import json
import statistics

import pytest
from support import planted

pytestmark = pytest.mark.usefixtures("toolkit")

IDLE = {"issue": 5, "dram": 2, "l2": 1, "l2_busy": 2, "fma": 2, "alu": 2, "fp64": 0, "tensor": 0}
MANY = {"grid": 100_000, "block": 256}
AT_BARRIER = {"barrier": 7500, "wait": 2500}


def test_estimates_are_near_what_the_samples_mends_gain(real):
    errors = []
    for slow, mended in planted.MENDED.items():
        rows = planted.by_name(real("samples", rf"^({slow}|{mended})\("))
        before, after = (rows[name]["metrics"]["mean_ns"]["value"] for name in (slow, mended))
        estimate = rows[slow]["findings"][0]["speedup"]
        assert (estimate is None) == (slow == "debug_build")
        if estimate:
            errors.append(abs(estimate * after / before - 1))
    assert statistics.median(errors) < 0.25


@pytest.mark.parametrize(("dram", "speedup"), [(2, 3.8), (46, 1.9)])
def test_the_next_roof_caps_the_estimate(run, only, dram, speedup):
    """Of a launch's 100 us, 2 stay. The rest shrinks fourfold, or until DRAM is at 88%."""
    run.kernel("k", stalls=AT_BARRIER, **{**IDLE, **MANY, "dram": dram})
    row = only()
    (finding,) = row["findings"]
    assert finding["speedup"] == speedup
    assert finding["saved_ns"] == round(row["total_ns"] * (1 - 1 / speedup))
    assert finding["stake_ns"] == row["total_ns"] * 0.75


def test_findings_rank_by_time_saved_and_not_by_time_at_stake(run, report):
    run.kernel("capped", launches=120, stalls=AT_BARRIER, **{**IDLE, **MANY, "dram": 55})
    run.kernel("free", launches=100, stalls=AT_BARRIER, **IDLE, **MANY)
    first, second = json.loads(report("brief"))["findings"]
    assert (first["kernel"], second["kernel"]) == ("free", "capped")
    assert first["stake_ns"] < second["stake_ns"]


def test_there_is_no_estimate_without_counters_or_machine_code(run, only):
    run.kernel("k", stalls={"barrier": 9500, "wait": 400, "selected": 100}, **MANY)
    (finding,) = only()["findings"]
    assert (finding["speedup"], finding["saved_ns"]) == (None, None)


def test_one_cause_in_two_shapes_is_one_finding(run, report):
    first = run.kernel("k", grid=33, occupancy=25, **IDLE)
    second = run.row(first.function, grid=66)
    run.launch(second, 100)
    run.counters(second, occupancy=25, **IDLE)
    assert [row["findings"][0]["speedup"] for row in report()["kernels"]] == [3.8, 2.0]
    (finding,) = json.loads(report("brief"))["findings"]
    assert finding["speedup"] == 2.6  # equal times become about a quarter and a half
    assert "small-grid in k (several shapes): est. 2.6x faster" in report("text")


def test_a_programs_estimate_is_of_its_whole_span(run, report):
    run.kernel("k")
    copies = (100, 1 << 30, 0, 10**9)
    run.activity(span_ns=4 * 10**9, kernel_ns=10**9, copy_only_ns=10**9, to_device=copies)
    assert [(each["id"], each["speedup"]) for each in report()["findings"]] == [("copy-bound", 1.3)]


def test_a_shape_that_is_sure_of_a_cause_speaks_for_one_that_suspects_it(run, report):
    heavier = run.kernel("k", grid=20, launches=300, stalls={"wait": 9000, "selected": 1000})
    lighter = run.row(heavier.function, grid=33)
    run.launch(lighter, 100)
    run.counters(lighter, occupancy=25, **IDLE)
    assert [row["findings"][0]["suspected"] for row in report()["kernels"]] == [True, False]
    (finding,) = json.loads(report("brief"))["findings"]
    assert (finding["suspected"], finding["speedup"]) == (False, 3.8)
    assert "With 33 blocks" in finding["evidence"]
