"""A pipe that a kernel saturates reads as saturated."""

import pytest

pytestmark = pytest.mark.tuning


def test_integer_multiplies_are_at_the_roof_of_the_fma_pipe(record, programs):
    kernel = record(programs / "multiplies").kernel("multiplies")

    assert kernel.metrics["fma_pct"]["value"] > 85
    assert kernel.row["verdict"]["label"] == "FMA, at roof"
