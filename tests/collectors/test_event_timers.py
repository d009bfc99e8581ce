"""The program's event timers leave out the time for which warptop kept the GPU waiting.

The stand-in's switches are slowed, so that a hold stands far above any noise of the machine.
"""

import re

import pytest

SWITCH_MS = 1000
SLOW = f"cuptiPCSamplingDisable={SWITCH_MS}@1-1"


def timers(run):
    """Milliseconds by the events, and by the host's clock."""
    return [tuple(map(float, pair)) for pair in re.findall(r"timed (\S+) of (\S+)", run.stdout)]


@pytest.mark.parametrize("version", [130000, 24], ids=["traced", "trace-paused"])
def test_a_hold_inside_a_timer_is_taken_out(record, version):
    run = record("start", "launch array", "time (launch array 50 1000)", slow=SLOW, version=version)
    ((event_ms, host_ms),) = timers(run)

    assert run.profile.has_both_samplers("array")
    assert 49 <= event_ms <= host_ms - SWITCH_MS


def test_the_programs_own_pause_stays_in(record):
    steps = "time (launch array 25 1000) sync (sleep 300) (launch array 25 1000)"
    ((event_ms, host_ms),) = timers(record("start", "launch array", steps, slow=SLOW))

    assert 349 <= event_ms <= host_ms - SWITCH_MS


def test_only_the_timer_that_the_hold_fell_in_is_changed(record):
    run = record("start", "launch array", "repeat 20 (time (launch array 1 5000))", slow=SLOW)
    event_ms, host_ms = zip(*timers(run), strict=True)

    assert min(event_ms) >= 4.5
    assert sum(event_ms) <= sum(host_ms) - SWITCH_MS


def test_a_hold_while_the_gpu_works_is_not_taken_out(record):
    run = record("start", "launch array 1 40000", "time (launch array 6 40000)")
    ((event_ms, _),) = timers(run)

    assert run.profile["held_ns"] > 40e6
    assert event_ms >= 239


@pytest.mark.parametrize(
    "work",
    [
        "(host-function 300)",
        "(thread (start 1) (launch spills) sync (launch spills 1 300000) mark) join after-mark",
    ],
    ids=["host-function", "another-gpu"],
)
def test_a_hold_behind_work_that_the_trace_does_not_show_is_not_taken_out(record, work):
    run = record("start", "launch array", f"time {work} (launch array 20 1000)", gpus=2)
    ((event_ms, _),) = timers(run)

    assert event_ms >= 319


def test_a_switch_beside_such_work_is_still_taken_out(record):
    steps = "time (repeat 50 (host-function 1) (launch array 1 1000))"
    ((event_ms, host_ms),) = timers(record("start", "launch array", steps, slow=SLOW))

    assert 99 <= event_ms <= host_ms - SWITCH_MS


def test_a_hold_behind_launches_that_overhead_left_untraced_is_not_taken_out(record):
    steps = "time (launch array 1 40000) (launch spills 20 1000)"
    run = record(
        *("start", "launch array 20", "repeat 200 (launch array 1000 1) sync", steps),
        options=["--overhead=0.1"],
    )
    ((event_ms, _),) = timers(run)

    assert run.profile.kernel("array")["untraced_launches"]
    assert event_ms >= 59


def test_a_trace_on_another_clock_does_not_make_the_gpu_seem_idle(record):
    run = record("start", "launch array 1 40000", "time (launch array 6 40000)", days_behind=4000)
    ((event_ms, _),) = timers(run)

    assert event_ms >= 239
