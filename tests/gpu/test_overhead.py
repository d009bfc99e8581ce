"""Runs that are traced for part of the time. How much speed that wins back is for the benchmark."""

import importlib.util
import sys
from collections import defaultdict

import pytest
from support import gpu

pytestmark = pytest.mark.overhead

HEAVY_PCT = 5
PROGRAMS = {
    "decode-graph": ("torch", "decode_graph.py"),
    "decode-eager": ("transformers", "decode_eager.py"),
    "training": ("torch", "train.py", "eager", "0", "32"),
}


@pytest.mark.parametrize(
    ("options", "seconds"),
    [(["--trace-only", "--overhead=5"], "2"), ([], "20")],
    ids=["asked", "default"],
)
@pytest.mark.parametrize("name", ["empty-graph", "empty-stream"])
def test_part_of_the_time_is_traced_and_every_launch_counts(
    record, scenarios, name, options, seconds
):
    run = record(scenarios, name, seconds, options=options)
    assert run.done.returncode == 0
    assert "rounds/s" in run.done.stdout
    assert run.snapshot["lost_records"] == 0
    assert "problem" not in run.snapshot["processes"][0]
    row = run.kernel("empty").row
    assert 0 < row["untraced_launches"] == row["counted_launches"] < row["launches"]
    assert row["launches"] == gpu.launches_printed(run.done.stdout)["empty"]
    assert row["total_ns"] < run.snapshot["elapsed_ns"]
    assert "extrapolated" in run.done.stdout + run.done.stderr


def shares_and_means(run):
    """By name, since rows of a varying grid need not be the same in two runs."""
    rows = defaultdict(list)
    for kernel in run.kernels:
        rows[kernel.row["name"]].append(kernel)
    return {
        name: (
            sum(each["time_pct"] for each in kernels),
            sum(each["mean_ns"] * each.row["launches"] for each in kernels)
            / sum(each.row["launches"] for each in kernels),
        )
        for name, kernels in rows.items()
        if all(each["mean_ns"] for each in kernels)
    }


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_real_program_has_the_figures_of_a_fully_traced_run(record, warptop, name):
    module, script, *arguments = PROGRAMS[name]
    if not importlib.util.find_spec(module):
        pytest.skip(f"{module} is not installed")
    command = [sys.executable, gpu.FRAMEWORKS / script, *arguments]
    whole = record(*command, "15", options=["--overhead=100"], timeout=200)
    cheap = record(*command, "30", timeout=200)
    heavy = {key: each for key, each in shares_and_means(whole).items() if each[0] >= HEAVY_PCT}
    estimates = shares_and_means(cheap)
    fresh_pct = sum(kernel["time_pct"] for kernel in cheap.kernels if kernel.is_fresh())
    gate = warptop("diff", "--fail-slower=5", "--by=launch", whole.path, cheap.path)
    print(*(f"{key[:60]}: {heavy[key]}, then {estimates[key]}" for key in heavy), sep="\n")

    assert (whole.done.returncode, cheap.done.returncode) == (0, 0)
    assert "untraced_kernel_ns" not in whole.snapshot
    assert cheap.snapshot["untraced_kernel_ns"] > 0
    assert cheap.snapshot["lost_records"] == 0
    assert heavy
    for key, figures in heavy.items():
        assert estimates[key] == pytest.approx(figures, rel=0.03), key
    assert fresh_pct >= 90
    assert gate.returncode == 0, gate.stdout
    assert cheap.snapshot["processes"][0].get("tracing_measured")
