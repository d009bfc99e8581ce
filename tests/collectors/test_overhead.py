"""Tracing part of the time, on the stand-in. Most programs go on until a pause has been seen."""

import json
import re
import time
from pathlib import Path

import pytest

GRAPH = ["capture", "launch a 30 2", "launch b 10 4", "end-capture"]
LEAST = {"WARPTOP_OVERHEAD": "0.1", "WARPTOP_TRACE_ONLY": "1"}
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
        assert profile.launches == ran
        return process, profile

    return run


@TRACE_ONLY
def test_a_graphs_rows_get_their_shares_of_untraced_launches(paused, trace_only):
    _, profile = paused(GRAPH, "(graph 10) (sync)", trace_only=trace_only)
    a, b = profile.kernel("a"), profile.kernel("b")
    assert a["launches"] == a["graph_launches"] == 3 * b["launches"]
    assert b["total_ns"] == pytest.approx(4000 * b["launches"], rel=0.01)
    assert (a["max_ns"], b["max_ns"]) == (2000, 4000)
    assert b["launches"] == b["timed_launches"] + b["counted_launches"]
    assert profile["activities"][0]["untraced_ns"] > 0


def test_graphs_that_are_queued_as_a_pause_begins_pass_a_gate(paused, warptop, file_of):
    process, profile = paused(GRAPH, "(graph 3000) (sync)")
    b = profile.kernel("b")
    assert b["launches"] == b["timed_launches"] + b["untraced_launches"]
    assert warptop("diff", "--fail-slower=5", *[file_of(process).parent] * 2).returncode == 0


def test_a_program_that_is_nearly_always_in_a_wait_is_paused_at_the_first_try(preloaded, until):
    with open("log", "w") as log:
        steps = ("start", "until go (launch a 1000 500) (sync)")
        preloaded(*steps, env={**LEAST, "WARPTOP_DEBUG": "1"}, streams={"stderr": log})
    until(lambda: Path("log").read_text().count("trace paused") >= 2)
    assert "not paused" not in Path("log").read_text()


def test_the_counts_of_a_graph_that_is_edited_are_marked(paused, warptop, file_of):
    process, profile = paused([*GRAPH, "set-node"], "(graph 10) (sync)")
    b = profile.kernel("b")
    assert b["untraced_launches"] > b.get("counted_launches", 0)
    assert f" {b['launches']:,}e " in warptop("report", file_of(process).parent).stdout


def test_a_kernel_that_an_edit_puts_into_a_graph_gets_its_launches(paused):
    _, profile = paused(GRAPH, "(graph 10) (sync)", ["set-node c", "graph 20"])
    assert profile.kernel("c")["launches"] == 20


def test_a_graph_that_is_edited_at_every_launch_still_goes_untraced(preloaded, look, until):
    process = preloaded("start", *GRAPH, "until go (set-node) (graph) (sync)", env=LEAST)
    until(lambda: look(process)["processes"][0].get("untraced_ns", 0) > 10**9)


def test_a_rare_kernel_that_comes_in_numbers_is_timed_again(paused):
    _, profile = paused(["launch fin 1 100"], "(launch a 200 10) (sync)", ["launch fin 2000 400"])
    assert profile.kernel("fin")["total_ns"] > 0.9 * 2000 * 400_000


def test_spans_that_differ_give_the_estimate_an_error(preloaded, look, until):
    steps = ("until slow (launch a 200 10) (sync)", "until go (launch a 50 40) (sync)")
    process = preloaded("start", *steps, env=LEAST)
    assert "untraced_error_ns" not in until(lambda: untraced(now := look(process)) and now).kernel(
        "a"
    )
    Path("slow").touch()
    until(lambda: look(process).kernel("a").get("untraced_error_ns"))


@pytest.mark.parametrize("last", [[], ["launch new"]], ids=["paused", "resumed"])
def test_work_that_is_queued_in_a_pause_keeps_all_its_time(paused, last):
    _, profile = paused([], "(launch a 100 500) (sync)", ["launch a 4000 500", *last])
    a = profile.kernel("a")
    assert a["total_ns"] == pytest.approx(500_000 * a["launches"], rel=0.02)
    assert profile["activities"][0]["span_ns"] > 0.98 * 500_000 * a["launches"]


def test_a_launch_that_stays_in_the_driver_as_a_pause_ends_counts_once(record):
    steps = ("repeat 150 (launch a 200 10) (sync)", "launch a 2 10", "sync")
    options = ["--trace-only", "--overhead=0.1"]
    run = record("start", *steps, options=options, slow="cuLaunchKernel=2500@30001-30001")
    assert untraced(run.profile) > 0
    assert run.profile.launches == run.kernels_run


def test_a_mean_is_of_untraced_launches_too(preloaded, look, until, finish):
    steps = ("until slow (launch a 200 10) (sync)", "until go (launch a 50 40) (sync)")
    process = preloaded("start", *steps, env=LEAST)
    until(lambda: untraced(look(process)))
    Path("slow").touch()
    before = until(lambda: (now := look(process)).kernel("a")["max_ns"] > 10_000 and now)
    until(lambda: untraced(look(process)) > untraced(before) + 20_000)
    Path("go").touch()
    finish(process)
    a = look(process).kernel("a")
    traced_mean_ns = (a["total_ns"] - a["untraced_ns"]) / a["timed_launches"]

    assert a["metrics"]["mean_ns"]["source"] == "sampled"
    assert a["metrics"]["mean_ns"]["value"] == pytest.approx(a["total_ns"] / a["launches"])
    assert a["metrics"]["mean_ns"]["value"] != pytest.approx(traced_mean_ns)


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


def test_every_format_marks_the_estimates(paused, warptop, tmp_path):
    _, profile = paused(["push step"], "(launch a 200 10) (sync)")
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(profile))
    marks = {
        "text": " 10 use ",
        "markdown": "GPU times and their shares are extrapolated",
        "brief": '"mean_ns"]',
        "csv": f",{untraced(profile)},",
        "prometheus": "warptop_kernel_untraced_launches_total{",
    }
    for name, mark in marks.items():
        assert mark in warptop("report", "--format", name, saved).stdout
    launches = f"{profile.launches:,}"
    assert re.search(rf"step +100% +[\d.]+ m?se .* {launches} ", warptop("report", saved).stdout)
    assert f"{launches}e" not in warptop("report", saved).stdout


def test_ranges_hold_untraced_launches_and_a_new_one_is_timed(paused, warptop, file_of):
    rest = ["pop", "push late", "launch a 7 30", "pop"]
    process, profile = paused(
        ["push loop"], "(launch a 190 10) (push inner) (launch a 10 50) (pop) (sync)", rest
    )
    ranges = {each["name"]: each for each in profile["ranges"]}
    done = warptop("report", "--format", "json", "--range", "inner", file_of(process).parent)
    (kernel,) = json.loads(done.stdout)["kernels"]

    assert (ranges["late"]["launches"], ranges["late"]["total_ns"]) == (7, 7 * 30_000)
    assert ranges["loop"]["launches"] == 20 * ranges["inner"]["launches"] == profile.launches - 7
    assert kernel["launches"] == ranges["inner"]["launches"]
    assert kernel["untraced_launches"] == kernel["counted_launches"] > 0
    assert kernel["metrics"]["mean_ns"]["value"] == pytest.approx(50_000, rel=0.05)


def test_the_ranges_of_an_older_run_are_said_to_lack_them(paused, warptop):
    _, profile = paused(["push step"], "(launch a 200 10) (sync)")
    del profile["ranges_hold_untraced"]
    (step,) = profile["ranges"]
    for each in (step, *step["kernels"]):
        each["launches"] -= untraced(profile)
        each["total_ns"] -= each.pop("untraced_ns")
        each.pop("untraced_launches", None)
    Path("old.json").write_text(json.dumps(profile))
    done = warptop("report", "--format", "json", "--range", "step", "old.json")

    assert json.loads(done.stdout)["kernels"][0]["launches"] == step["launches"]
    assert "traced launches only" in " ".join(warptop("report", "old.json").stdout.split())


def test_copies_in_a_pause_are_counted_and_leave_the_latest_steps_alone(paused):
    _, profile = paused([], "(repeat 100 (launch a 1 10) (memset 10000)) (sync)")
    (activity,) = profile["activities"]

    assert activity["copy_only_ns"] + activity["untraced_copy_ns"] == pytest.approx(
        10_000 * profile.launches, rel=0.01
    )
    assert sum(event["kind"] == "kernel" for event in activity["events"]) > 500


def test_a_pause_has_its_lane_in_the_timeline(paused):
    _, profile = paused([], "(launch a 200 10) (sync)", ["launch late"])
    assert "untraced" in {event["kind"] for event in profile["activities"][0]["history"]}


def test_the_cost_is_measured(preloaded, look, until):
    """Its kernels are long beside any delay in waking, and the looks are few."""

    def measured():
        time.sleep(0.5)
        profile = look(process)
        return profile["processes"][0].get("tracing_measured") and profile

    process = preloaded("start", "until go (launch a 400 200) (sync)", env=LEAST, trace_us=200)
    profile = until(measured)
    each_ns = profile["processes"][0]["tracing_ns"] / profile.kernel("a")["timed_launches"]
    assert each_ns == pytest.approx(200_000, rel=1 / 3)


@TRACE_ONLY
def test_with_no_option_the_first_seconds_are_traced(preloaded, look, until, trace_only):
    env = {"WARPTOP_TRACE_ONLY": trace_only}
    process = preloaded("start", "until go (launch a 200 10) (sync)", env=env)
    profile = until(lambda: untraced(now := look(process)) and now)

    assert profile["elapsed_ns"] - profile["processes"][0]["untraced_ns"] >= 5 * 10**9
    assert profile.has_both_samplers("a") == (trace_only == "0")


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (["--overhead=100"], {}),
        (["--timeline=timeline.json"], {}),
        (["--exact"], {}),
        (["--complete"], {}),
        ([], {"version": 130000}),
    ],
    ids=["asked", "timeline", "exact", "complete", "a-cupti-that-may-deadlock"],
)
def test_every_launch_of_a_long_run_is_traced(record, options, settings):
    run = record("start", "repeat 700 (launch a 100 100) (sync)", options=options, **settings)
    assert (run.profile.launches, untraced(run.profile)) == (70_000, 0)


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
def test_a_launch_has_the_nominal_cost_of_its_kind(record, steps, cost_ns):
    (process,) = record("start", *steps, "sync", options=["--trace-only"]).profile["processes"]
    assert (process["tracing_ns"], process.get("tracing_measured")) == (40 * cost_ns, None)


@pytest.mark.parametrize("value", ["0", "-5", "101", "five", "nan", "1e1", "2,5", "5%%"])
def test_a_bad_value_is_refused(warptop, value):
    done = warptop("record", f"--overhead={value}", "touch", "ran")
    assert done.returncode == 2
    assert f"from 0.1 to 100, such as 5, not '{value}'" in done.stderr
    assert not Path("ran").exists()


def test_a_record_that_never_finishes_does_not_hold_the_run_back(preloaded, look, until, finish):
    """The timeline is swept only as far as all records have come."""
    steps = ("until go (launch a 200 10) (sync)", "memset", "sync")
    rest = "until end (launch a 200 10) (memset) (sync)"
    process = preloaded("start", *steps, rest, env={**LEAST, "STANDIN_FAIL": "stuck=1@1-1"})
    until(lambda: untraced(look(process)))
    Path("go").touch()

    def activity():
        return look(process)["activities"][0]

    until(lambda: activity()["copies"]["memset"]["count"] > 500)
    kernel_ns = activity()["kernel_ns"]
    until(lambda: activity()["kernel_ns"] > kernel_ns)
    Path("end").touch()
    finish(process)
