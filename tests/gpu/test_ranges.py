"""PyTorch's NVTX ranges, and its timeline."""

import importlib.util
import sys
from collections import Counter

import pytest
from support import timeline
from support.gpu import FRAMEWORKS

pytestmark = pytest.mark.frameworks

STEPS = 20


def by_path(snapshot):
    names, found = [], {}
    for each in snapshot["ranges"]:
        names[each["depth"] :] = [each["name"]]
        found["/".join(names)] = each
    return found


def launches_of(snapshot, word):
    """{path of the innermost range: launches of the kernels that have the word in their names}"""
    counts = Counter()
    for path, each in by_path(snapshot).items():
        for share in each["kernels"]:
            function = snapshot["functions"][snapshot["kernels"][share["kernel"]]["function"]]
            if word in function["mangled"]:
                counts[path] += share["launches"]
    return counts


def test_ranges_hold_their_own_kernels_and_the_timeline_has_them_all(record, tmp_path):
    if not importlib.util.find_spec("torch"):
        pytest.skip("torch is not installed")
    path = tmp_path / "timeline.json"
    run = record(sys.executable, FRAMEWORKS / "annotated.py", options=["--timeline", path])
    ranges = by_path(run.snapshot)
    assert (run.done.stdout, run.done.returncode) == ("done\n", 0)

    backward = launches_of(run.snapshot, "tanh_backward")
    assert backward.pop("backward") == STEPS
    ((operator, launches),) = backward.items()
    assert operator.startswith("emitted/backward/") and launches == STEPS
    assert list(launches_of(run.snapshot, "cos_kernel")) == ["prefetch"]
    assert not [name for name in ranges if "seq =" in name or "op_id" in name]
    assert ranges["emitted/forward/aten::linear"]["calls"] == 2 * STEPS

    data = ranges["data"]
    assert (data["calls"], data["launches"]) == (STEPS, 0)
    assert data["wall_ns"] + data["held_ns"] >= STEPS * 5_000_000
    assert data["idle_ns"] >= 0.9 * data["wall_ns"]

    events = Counter(each["cat"] for each in timeline.read(path))
    assert events["kernel"] == sum(kernel["launches"] for kernel in run.snapshot["kernels"])
    assert events["range"] == sum(each["calls"] for each in ranges.values())
    assert events["wait"] >= 2 * STEPS
