"""The collector's account of idle time. A loaded machine only makes gaps longer."""

import json
import sys
from pathlib import Path

import pytest
from support import standin

HERE = Path(__file__).resolve().parent
SCRIPT = HERE / "callers/launching.py"
MS = 1_000_000
TRACE_ONLY = ["--trace-only"]


def causes(profile):
    return {each["cause"]: each["idle_ns"] for each in profile["idle"]}


def calls(profile):
    return {each["name"]: each for each in profile["host_calls"]}


def finding(profile, name):
    (found,) = (each for each in profile["findings"] if each["id"] == name)
    return found


@pytest.mark.parametrize("options", [TRACE_ONLY, []], ids=["traced", "sampled"])
def test_the_causes_and_the_holds_add_up_to_the_gaps(record, options):
    steps = "repeat 20 alloc (launch array 3 300) (sleep 2) memset fetch (launch spills) free"
    profile = record(
        "start", steps, "launch array", "sync", "sleep 50", "fetch", options=options
    ).profile
    (activity,) = profile["activities"]
    idle = causes(profile)

    assert idle["held"] == activity["held_ns"]
    assert idle["unknown"] == 0
    assert sum(idle.values()) == activity["short_gap_ns"] + activity["long_gap_ns"]
    counted = {name: each["calls"] for name, each in calls(profile).items()}
    wanted = {"cuLaunchKernel": 81, "cuMemAlloc": 20, "cuMemFree": 20, "cuMemcpyDtoH": 21}
    assert counted.items() >= wanted.items()


def test_a_hold_is_no_part_of_any_cause(record):
    run = record("start", "repeat 5 (launch array) sync", slow="cuptiPmSamplingEnable=400")
    idle = causes(run.profile)
    (activity,) = run.profile["activities"]
    assert run.profile["held_ns"] >= 300 * MS
    assert sum(idle.values()) - idle["held"] == (
        activity["short_gap_ns"] + activity["long_gap_ns"] - activity["held_ns"]
    )


def test_a_long_gap_names_the_calls_round_it_and_the_range_that_was_open(record):
    steps = "repeat 12 (push data) (sleep 20) pop (push step) (launch array) sync pop"
    profile = record("start", steps, options=TRACE_ONLY).profile
    gap = profile["host_gaps"][0]

    assert (gap["before"]["call"], gap["after"]["call"]) == ("cuCtxSynchronize", "cuLaunchKernel")
    assert (gap["count"], gap["range"]) == (11, "data")
    assert gap["idle_ns"] >= 11 * 20 * MS
    assert finding(profile, "host-gap")["speedup"] > 1.1


@pytest.mark.parametrize(
    ("host", "open_range"),
    [
        ("(push a) (repeat 3 (push b) (sleep 20) pop) (push c) (sleep 30) pop pop", "b"),
        ("(push a) (push b) (sleep 30) pop (push c) (sleep 30) pop (sleep 30) pop", "a"),
        ("(push a) (sleep 10) pop (sleep 60)", None),
        ("(launch spills 1 100000) (push a) (sleep 90) pop (sleep 60)", None),
    ],
    ids=["in parts", "round several", "briefly", "while the GPU was busy"],
)
def test_the_range_of_a_gap_is_the_innermost_that_was_open_for_most_of_it(record, host, open_range):
    steps = f"repeat 3 {host} (launch array) sync"
    profile = record("start", "launch array", steps, options=TRACE_ONLY).profile
    assert profile["host_gaps"][0].get("range") == open_range


@pytest.mark.unsanitized
def test_calls_gaps_and_findings_have_their_lines(warptop, tmp_path):
    def comment(place):
        assert Path(place["file"]) == SCRIPT
        return SCRIPT.read_text().splitlines()[place["line"] - 1].partition("# ")[2]

    cubin = HERE.parent / "code/fixtures/cuda12/kernels.cubin"
    done = warptop(
        *("record", *TRACE_ONLY, "-o", tmp_path / "run.json", sys.executable, SCRIPT, "habits"),
        env=standin.environment(slow="cuMemAlloc=10") | {"CUBIN": str(cubin)},
    )
    assert done.returncode == 0, done.stderr
    profile = json.loads((tmp_path / "run.json").read_text())

    fetches = calls(profile)["cuMemcpyDtoH"]["call_sites"]
    assert {comment(each): each["calls"] for each in fetches} == {
        "the first fetch": 20,
        "the second fetch": 20,
    }
    assert [comment(each) for each in calls(profile)["cuMemFree"]["call_sites"]] == ["the free"]
    assert comment(profile["host_gaps"][0]["before"]) == "the second fetch"
    assert comment(finding(profile, "host-gap")) == "after the loader"
    assert comment(finding(profile, "alloc-in-loop")) == "the allocation"


def test_slow_allocation_in_a_loop(record):
    steps = "repeat 12 alloc (launch array) free"
    profile = record("start", steps, options=TRACE_ONLY, slow="cuMemAlloc=10").profile
    assert calls(profile)["cuMemAlloc"]["idle_ns"] >= 11 * 10 * MS
    assert "allocates 12 times" in finding(profile, "alloc-in-loop")["evidence"]


def test_slow_waits_in_a_loop(record):
    steps = "repeat 12 (launch array) sync"
    profile = record("start", steps, options=TRACE_ONLY, slow="cuCtxSynchronize=10").profile
    assert causes(profile)["sync"] >= 11 * 9 * MS
    assert "waits 12 times" in finding(profile, "sync-in-loop")["evidence"]


def test_start_up_and_a_final_check_are_not_scolded(record):
    chores = "repeat 12 alloc (sleep 3) fetch free"
    work = ["launch array 1 200000", "sync"]
    for steps in (["launch array", chores, *work], [*work, chores, "launch array", "sync"]):
        assert record("start", *steps, options=TRACE_ONLY).profile["findings"] == []


def test_calls_of_the_warm_up_are_left_out(record):
    steps = ["launch array", "repeat 5 alloc", "sleep 700", "repeat 3 free (launch array) sync"]
    profile = record("start", *steps, options=[*TRACE_ONLY, "--skip", "0.5"]).profile
    assert calls(profile)["cuMemFree"]["calls"] == 3
    assert causes(profile)["unknown"] == 0
