"""What is said of the whole program when its trace was paused, from hand-made recordings."""

import pytest

US, MS, S = 10**3, 10**6, 10**9
LOOP = (MS, 10 * S)


def partly(run, paused_ns=9 * S, idle_ns=0, short_ns=0, each_ns=MS, tracing_ns=0, **activity):
    """A second of kernels is traced, and nine are not. Returns the id of their launch calls."""
    row = run.kernel("k", launches=S // each_ns, mean_ns=each_ns)
    run.launch_untraced(row, 9 * S // each_ns)
    span_ns = S + idle_ns + short_ns + paused_ns + activity.get("copy_only_ns", 0)
    run.activity(span_ns, S, short_gap_ns=short_ns, held_ns=0, untraced_ns=paused_ns, **activity)
    run.status(span_ns / S, untraced_ns=paused_ns, tracing_ns=tracing_ns, measured=tracing_ns > 0)
    return run.host_call("cuLaunchKernel", "launch", 10 * S // each_ns, LOOP)


def found(snapshot):
    return [(each["id"], each["speedup"], each["stake_ns"]) for each in snapshot["findings"]]


@pytest.fixture
def text(warptop, run):
    return lambda: " ".join(warptop("report", run.folder).stdout.split())


def test_a_slow_start_is_not_taken_for_the_whole_run(run, text, report):
    partly(run, idle_ns=2500 * MS)
    run.host_call("cuModuleLoad", "load", 1, (1, 1), idle_ns=2500 * MS)
    assert "kernels 80%, idle 20% (extrapolated)" in text()
    assert "Causes are of the 3.5 s that were traced" in text()
    assert "GPU idle" not in text()
    assert report()["findings"] == []


def test_idle_time_within_pauses_is_not_missed(run, text):
    partly(run, paused_ns=19 * S)
    assert "kernels 50%, idle 50% (extrapolated)" in text()
    assert "nothing to run for about 50% of that time" in text()


def test_the_gaps_that_tracing_adds_do_not_displace_idle_time_in_pauses(run, text):
    partly(run, paused_ns=18 * S, idle_ns=S, short_ns=S, tracing_ns=S)
    assert "kernels 48%, launch gaps 5%, idle 48% (extrapolated)" in text()


def test_a_gap_in_every_step_has_the_stake_of_the_whole_run(run, report):
    before = partly(run, paused_ns=18 * S, idle_ns=S)
    after = run.host_call("cuMemcpyHtoD_v2", "copy", 1000, LOOP, host_ns=S)
    run.host_gap(before, after, 100, 10 * MS, LOOP)
    assert found(report()) == [("host-gap", 2, 10 * S)]
    assert "of the traced time only" in report()["findings"][0]["evidence"]


def test_a_loop_of_the_warmup_is_not_multiplied(run, report):
    partly(run, idle_ns=S)
    run.host_call("cuStreamSynchronize", "sync", 500, (MS, 500 * MS), exposed_ns=S)
    assert report()["findings"] == []


def test_copies_that_run_alone_are_found(run, report):
    uploads, on_gpu = (1000, 1000 << 25, 0, 10 * S), (1000, 1000 << 25, 0, 2 * S)
    copies = dict(copy_only_ns=1200 * MS, untraced_copy_ns=10_800 * MS)
    partly(run, paused_ns=19_800 * MS, to_device=uploads, on_device=on_gpu, **copies)
    assert found(report()) == [("copy-bound", 1.8, 10 * S)]


@pytest.mark.parametrize(
    ("tracing_ms", "expected"),
    [(0, [("launch-bound", 2, 10 * S)]), (400, [("launch-bound", 1.6, 6 * S)]), (700, [])],
)
def test_launch_gaps_are_judged_without_the_cost_of_tracing(run, report, tracing_ms, expected):
    paused_ns = 9 * (2 * S - tracing_ms * MS)
    partly(run, paused_ns, short_ns=S, each_ns=2 * US, tracing_ns=tracing_ms * MS)
    assert found(report()) == expected


@pytest.mark.parametrize(
    ("nominal_ms", "expected"),
    [
        (200, [("launch-bound", 1.6, 800 * MS)]),
        (500, [("launch-bound", None, 500 * MS)]),
        (700, []),
    ],
)
def test_a_cost_that_is_not_measured_is_never_promised_as_a_gain(run, report, nominal_ms, expected):
    run.kernel("k", launches=100_000, mean_ns=10 * US)
    run.activity(2 * S, S, short_gap_ns=S, held_ns=0)
    run.status(2, tracing_ns=nominal_ms * MS)
    assert found(report()) == expected


@pytest.mark.parametrize(("tracing_ms", "expected"), [(0, ["sync-in-loop"]), (200, [])])
def test_and_so_are_those_after_waits(run, report, tracing_ms, expected):
    partly(run, paused_ns=12 * S, short_ns=300 * MS, tracing_ns=tracing_ms * MS)
    run.host_call("cuStreamSynchronize", "sync", 10_000, LOOP, exposed_ns=300 * MS)
    assert [each["id"] for each in report()["findings"]] == expected
