"""--overhead, on the stand-in. Its programs go on until a file tells them that a pause was seen."""

import json
from pathlib import Path

import pytest

GRAPH = ["capture", "launch a 30 2", "launch b 10 4", "end-capture"]
TRACE_ONLY = pytest.mark.parametrize("trace_only", ["0", "1"], ids=["sampled", "trace-only"])


def untraced(profile):
    return sum(kernel.get("untraced_launches", 0) for kernel in profile["kernels"])


@pytest.fixture
def paused(preloaded, look, until, finish):
    """Repeats a round until launches go untraced, does the rest, and returns the process."""

    def run(first, each_round, rest=(), trace_only="1", exact="0"):
        env = {"WARPTOP_OVERHEAD": "0.1", "WARPTOP_TRACE_ONLY": trace_only}
        env["WARPTOP_EXACT"] = exact
        process = preloaded("start", *first, f"until go {each_round}", *rest, "sync", env=env)
        until(lambda: untraced(look(process)))
        Path("go").touch()
        ran = int(finish(process)[0].split()[-1])
        profile = look(process)
        assert profile["lost_records"] == 0
        assert profile.launches == pytest.approx(ran, rel=0.01)
        return process, profile

    return run


@TRACE_ONLY
def test_a_graphs_rows_get_their_shares_of_untraced_launches(paused, trace_only):
    _, profile = paused(GRAPH, "(graph 10) (sync)", trace_only=trace_only)
    a, b = profile.kernel("a"), profile.kernel("b")
    assert a["launches"] == a["graph_launches"] == pytest.approx(3 * b["launches"], rel=0.01)
    assert b["total_ns"] == pytest.approx(4000 * b["launches"], rel=0.01)
    assert (a["max_ns"], b["max_ns"]) == (2000, 4000)
    # The rest were in the ten graphs under way as a pause began.
    assert 0 <= b["launches"] - b["timed_launches"] - b["untraced_launches"] <= 2 * 10 * 10
    assert profile["activities"][0]["untraced_ns"] > 0


def test_estimates_stay_within_the_time_that_the_trace_was_paused(record):
    """Here the same launch is a hundred times shorter once it is no longer traced."""
    steps = ("repeat 100 (launch a 100 100) (sync)", "repeat 2000 (launch a 100 1) (sync)")
    profile = record("start", *steps, options=["--trace-only", "--overhead", "0.1"]).profile

    assert untraced(profile) > 100_000
    assert profile["kernel_ns"] < 1.05 * profile["elapsed_ns"]


@TRACE_ONLY
def test_a_late_new_kernel_gets_its_row(paused, trace_only):
    _, profile = paused([], "(launch a 200 10) (sync)", ["launch late 20"], trace_only)
    assert profile.kernel("late")["launches"] == 20
    assert profile.kernel("late")["timed_launches"] > 0
    assert profile.has_both_samplers("late") == (trace_only == "0")


def test_the_trace_is_never_paused_during_a_capture(paused):
    beside = ["thread (repeat 600 (launch a 100 10) (sync))", "join"]
    rest = ["capture", *beside, "end-capture"]
    _, profile = paused([], "(launch a 200 10) (sync)", rest)
    assert profile.kernel("a")["timed_launches"] > 60_000


def test_an_exact_capture_ends_a_pause_and_gets_all_its_passes(paused):
    rest = ["launch late 20"]
    _, profile = paused([], "(launch a 200 10) (sync)", rest, trace_only="0", exact="1")
    late = profile.kernel("late")
    assert (late["capture"]["state"], late["launches"]) == ("done", 20)


def test_every_format_marks_the_estimates(paused, warptop, file_of, tmp_path):
    process, profile = paused(["push step"], "(launch a 200 10) (sync)")
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(profile))
    marks = {
        "text": f"{profile.launches:,}e",
        "markdown": "NVTX ranges hold traced launches only",
        "csv": f",{untraced(profile)},",
        "prometheus": "warptop_kernel_untraced_launches_total{",
    }
    for name, mark in marks.items():
        assert mark in warptop("report", "--format", name, saved).stdout
    ranged = warptop("report", "--format", "json", "--range", "step", file_of(process).parent)
    (kernel,) = json.loads(ranged.stdout)["kernels"]
    assert kernel["launches"] == profile.launches - untraced(profile)


def test_a_cheap_program_is_traced_throughout(record):
    run = record("start", "repeat 5 (launch a 1 100000) (sync)", options=["--overhead", "2.5%"])
    assert (run.profile.launches, run.profile.problems.strip()) == (5, "")
    assert "untraced_ns" not in run.profile["processes"][0]


@pytest.mark.parametrize(
    ("steps", "cost_ns"),
    [
        (["launch a 40 100"], 1500),
        (["capture", "launch a 40 100", "end-capture", "graph"], 500),
    ],
    ids=["stream", "graph"],
)
def test_a_launch_close_behind_another_is_charged_by_its_kind(record, steps, cost_ns):
    """The first kernel outlasts the calls, so all the others queue up behind it."""
    run = record("start", "launch first 1 1000000", *steps, "sync", options=["--trace-only"])
    assert run.profile["processes"][0]["tracing_ns"] == 40 * cost_ns


@pytest.mark.parametrize("value", ["0", "-5", "101", "five", "nan", "1e1", "2,5", "5%%"])
def test_a_bad_value_is_refused(warptop, value):
    done = warptop("record", f"--overhead={value}", "touch", "ran")
    assert done.returncode == 2
    assert f"from 0.1 to 100, such as 5, not '{value}'" in done.stderr
    assert not Path("ran").exists()
