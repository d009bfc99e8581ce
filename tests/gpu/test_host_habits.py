"""Each habit of the host's is found at its line, and a loop without one is left alone."""

import sys
from pathlib import Path

import pytest
from support.gpu import FRAMEWORKS

TRACE_ONLY = ["--trace-only"]


def blamed(snapshot):
    """Each finding's id, with the comment on its line."""

    def comment(finding):
        line = Path(finding["file"]).read_text().splitlines()[finding["line"] - 1]
        return line.split()[-1]

    return [(finding["id"], comment(finding)) for finding in snapshot["findings"]]


def check_account(snapshot):
    (activity,) = snapshot["activities"]
    idle = {each["cause"]: each["idle_ns"] for each in snapshot["idle"]}
    gaps_ns = activity["short_gap_ns"] + activity["long_gap_ns"]
    assert sum(idle.values()) == pytest.approx(gaps_ns, rel=0.01), idle
    assert idle["unknown"] <= 0.01 * gaps_ns, idle


@pytest.mark.tuning
@pytest.mark.parametrize(
    ("mode", "finding"),
    [
        ("alloc", "alloc-in-loop"),
        ("gap", "host-gap"),
        ("fetch", "sync-in-loop"),
        ("benchmark", None),
        ("plain", None),
    ],
)
def test_a_loop_in_cuda_c(record, programs, mode, finding):
    run = record(programs / "host_loops", mode, options=TRACE_ONLY)
    assert run.done.returncode == 0
    check_account(run.snapshot)
    assert blamed(run.snapshot) == ([(finding, mode)] if finding else [])


@pytest.mark.frameworks
def test_a_slow_loader_and_item_calls_are_found_and_go_once_mended(record):
    pytest.importorskip("torch")
    command = [sys.executable, FRAMEWORKS / "slow_host.py"]
    slow = record(*command, options=TRACE_ONLY, timeout=120).snapshot
    mended = record(*command, "mended", options=TRACE_ONLY, timeout=120).snapshot

    check_account(slow)
    assert blamed(slow) == [("host-gap", "host-gap"), ("sync-in-loop", "sync")]
    assert "in the range data" in slow["findings"][0]["evidence"]
    assert mended["findings"] == []
