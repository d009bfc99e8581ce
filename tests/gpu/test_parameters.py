"""Each way to launch a kernel gives emulation its parameters, unless they change."""

import pytest

pytestmark = pytest.mark.tuning

STEADY = ["plain", "configured", "cooperative", "packed", "by_function", "by_kernel"]


def strides(snapshot):
    return {
        function["name"]: access.get("stride_bytes")
        for function in snapshot["functions"]
        for line in function["lines"]
        for access in line.get("accesses", [])
    }


def test_every_way_to_launch(record, programs):
    expected = dict.fromkeys(STEADY, 96) | {"changed": None}
    for arguments, graph in [((), {"captured": 96}), (("update",), {"updated": None})]:
        run = record(programs / "launch_ways", *arguments, options=["--trace-only"])
        assert run.done.returncode == 0
        assert strides(run.snapshot) == expected | graph
