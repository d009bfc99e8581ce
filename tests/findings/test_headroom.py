"""No kernel is cleared while it is far from the roofs of DRAM and arithmetic."""

import json

import pytest
from support.planted import problems

pytestmark = pytest.mark.usefixtures("toolkit")

IDLE = {"issue": 5, "dram": 2, "l2": 1, "l2_busy": 2, "fma": 4, "alu": 2, "fp64": 0, "tensor": 0}
MANY = {"grid": 100_000, "block": 256, "occupancy": 90}
WORKING = {"wait": 2000, "not_selected": 7000, "selected": 1000}


@pytest.mark.parametrize(
    ("figures", "times", "roof", "busiest"),
    [
        ({"dram": 40}, 2.5, "DRAM", "DRAM"),
        ({"issue": 95, "fma": 20, "alu": 50}, 5, "the FMA pipe", "instruction issue"),
        ({"l2": 60, "l2_busy": 90}, 25, "the FMA pipe", "L2"),
        ({"issue": 50, "fma": 10, "tensor": 8}, 10, "the FMA pipe", "instruction issue"),
        ({"tensor": 50}, 2, "the tensor pipe", "the tensor pipe"),
    ],
)
def test_only_dram_and_arithmetic_are_roofs(run, report, figures, times, roof, busiest):
    run.kernel("k", stalls=WORKING, **{**IDLE, **MANY, **figures})
    headroom = report()["kernels"][0]["headroom"]
    assert (headroom["times"], headroom["roof"], headroom["busiest"]) == (times, roof, busiest)
    assert json.loads(report("brief"))["kernels"][0]["headroom"] == times

    words = " ".join(report("text").split())
    assert f"k has 100% of GPU time, and no rule names a cause. {headroom['text']}" in words
    assert "Nothing to fix" not in words


@pytest.mark.parametrize(
    ("figures", "is_clear"),
    [
        ({"tensor": 90}, True),
        ({"tensor": 72}, False),
        ({"issue": 95}, False),
        ({"l2": 60, "l2_busy": 95}, False),
    ],
)
def test_a_librarys_kernel_is_cleared_only_at_such_a_roof(run, only, figures, is_clear):
    run.kernel("gemv2T_kernel_val", stalls=WORKING, **{**IDLE, **MANY, **figures})
    (finding,) = only()["findings"]
    assert ("Nothing to fix" in finding["title"]) == is_clear
    assert ("doing well" in finding["advice"]) == ("tensor" in figures)


def test_without_counters_there_is_no_headroom(run, report):
    run.kernel("k", stalls=WORKING, grid=100_000)
    assert "headroom" not in report()["kernels"][0]
    assert json.loads(report("brief"))["kernels"][0]["headroom"] is None


@pytest.mark.parametrize(
    ("launch", "active", "expected"),
    [
        ({"grid": 8000}, 0.3, ["imbalance"]),
        ({"grid": 8000}, 0.75, []),
        ({"grid": 500}, 0.5, ["imbalance"]),
        ({"grid": 8000, "mean_ns": 40_000}, 0.6, []),  # no more than a reduction's last step
        ({"grid": 100_000, "block": 32}, 0.3, []),  # its blocks end as fast as they start
        ({"grid": 33}, 0.25, ["small-grid"]),
        ({"grid": 140, "block": 1024, "registers": 64}, 0.53, ["tail-wave"]),
    ],
)
def test_idle_sms_are_imbalance_only_if_the_launch_does_not_explain_them(
    run, only, launch, active, expected
):
    row = run.kernel("k", **{"block": 256, **launch})
    run.counters(row, active=active, occupancy=40, **IDLE)
    assert problems(only()) == expected
