"""--overhead on launch-bound loads. How much speed it wins back is for the benchmark."""

import pytest
from support.gpu import launches_printed

pytestmark = pytest.mark.overhead


# With the samplers it needs longer, because their first turns keep the trace on.
@pytest.mark.parametrize(
    ("options", "seconds"), [(["--trace-only"], "2"), ([], "5")], ids=["traced", "sampled"]
)
@pytest.mark.parametrize("name", ["empty-graph", "empty-stream"])
def test_part_of_the_time_is_traced_and_nothing_is_lost(record, scenarios, name, options, seconds):
    run = record(scenarios, name, seconds, options=["--overhead", "5", *options])
    assert run.done.returncode == 0
    assert "rounds/s" in run.done.stdout
    assert run.snapshot["lost_records"] == 0
    assert "problem" not in run.snapshot["processes"][0]
    row = run.kernel("empty").row
    assert 0 < row["untraced_launches"] < row["launches"]
    assert row["launches"] == pytest.approx(launches_printed(run.done.stdout)["empty"], rel=0.01)
    assert row["total_ns"] < run.snapshot["elapsed_ns"]
    assert "are estimates" in run.done.stdout + run.done.stderr
