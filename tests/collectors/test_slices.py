"""Awkward programs, with the stand-in ready to abort if the samplers change at a wrong moment."""

import re
import threading
from pathlib import Path

import pytest

MODES = pytest.mark.parametrize("options", [[], ["--exact"]], ids=["sampled", "exact"])


def assert_all_counted(run):
    assert (run.profile.launches, run.profile["lost_records"]) == (run.kernels_run, 0)
    assert run.profile["processes"][0]["state"] == "ended"


@pytest.mark.parametrize("chip", ["GH100", "TU102", "GA102", "GB202"])
@pytest.mark.parametrize(
    "steps",
    [
        [f"launch {name} 20" for name in "abcdef"],
        ["repeat 20 " + " ".join(f"(launch {name})" for name in "abcdef")],
    ],
    ids=["in turn", "interleaved"],
)
def test_six_short_kernels_get_stalls_occupancy_and_local_traffic(record, chip, steps):
    run = record("start", *steps, "sync", chip=chip)
    assert_all_counted(run)
    for name in "abcdef":
        assert run.profile.has_both_samplers(name)
        assert run.profile.occupancy(name)["value"] == pytest.approx(50)
        local = run.profile.kernel(name)["metrics"]["local_load_bytes"]
        assert local["value"] == pytest.approx(100_000 / 2 * 32)


@MODES
def test_threads_that_launch_copy_and_wait(record, options):
    threads = [f"thread (repeat 60 (launch k{n} 2 20) (memset) (sync))" for n in range(4)]
    run = record("start", *threads, "join", options=options)
    assert_all_counted(run)
    assert "disabled pc" in run.notes


@MODES
def test_threads_that_capture_while_others_launch(record, options):
    capture = "thread (repeat 100 (capture) (launch a 3 10) (end-capture) (graph 2) (sync))"
    launches = [f"launch k{n} 20 10" for n in range(8)]
    run = record("start", "launch first 20", capture, capture, *launches, "join", options=options)
    assert_all_counted(run)
    assert run.profile.kernel("a")["graph_launches"] == 1200


def test_nothing_changes_while_a_capture_stays_open(record):
    capture = "thread (capture) (touch open) (await done) (end-capture)"
    run = record("start", "launch a", capture, "await open", "launch b 40", "touch done", "join")
    assert_all_counted(run)
    assert run.notes.count("enabled pc") == 1


@MODES
def test_a_kernel_that_waits_for_the_host_is_waited_for_only_so_long(record, options):
    waits = ("capture", "waiting spin", "end-capture", "graph")
    steps = (*waits, "launch b 20", "release", "sync", "launch c 40", "sync")
    run = record("start", "launch a", *steps, options=options)
    assert_all_counted(run)
    assert run.profile["held_ns"] < 3e9


def test_long_batches_with_a_wait_after_each_keep_their_times(record):
    run = record("start", "repeat 3 (launch a 100 12000) (sync)")
    assert run.profile.kernel("a")["timed_launches"] == 300


def test_exit_with_a_kernel_running_keeps_the_records_behind_it(record):
    run = record("start", "launch a", "waiting spin", "launch a")
    assert_all_counted(run)
    assert run.profile.kernel("spin")["timed_launches"] == 0
    assert run.profile.kernel("a")["timed_launches"] == 2


def test_a_launch_is_unharmed_while_an_abandoned_samplers_context_is_destroyed(record):
    """The second thread stays in the driver for longer than the first waits to end its slice."""
    first = "(launch a) (touch a) (await b) (sleep 50) (memset 2000000000) (destroy)"
    second = "(await a) (memset 1400000000) (touch b) (sync)"
    threads = (f"thread (start) {steps}" for steps in (first, second))
    assert_all_counted(record("start", *threads, "await b", "sleep 1500", "launch c", "join"))


@MODES
def test_threads_destroy_their_contexts_while_others_are_parked(record, options):
    threads = [f"thread (repeat 5 (start) (launch k{n} 15 20) (sync) (destroy))" for n in range(3)]
    assert_all_counted(record("start", *threads, "join", options=options))


def test_samples_of_new_code_never_count_for_the_unloaded_code_that_had_its_address(record):
    Path("other").write_text("other code")
    before = ("start", "launch array 20", "sync")
    alone = record(*before).profile
    run = record(*before, "replace other", "repeat 20 (launch heir) (launch neighbour)", "sync")

    assert_all_counted(run)
    assert run.profile.stalls("array") == alone.stalls("array")
    assert run.profile["dropped_samples"] > 0
    for name, source in (("heir", "unknown"), ("neighbour", "mixed")):
        assert run.profile.stalls(name)["source"] == source
        assert "unloaded code" in run.profile.stalls(name)["why"]


def test_code_that_comes_back_after_other_code_has_mixed_stalls(record):
    Path("other").write_text("other code")
    cubin = Path(__file__).parents[1] / "code/fixtures/cuda12/kernels.cubin"
    Path("first").write_bytes(cubin.read_bytes())
    run = record("start", "launch array 20", "replace other", "replace first", "launch array 20")

    assert run.profile.stalls("array")["source"] == "mixed"
    assert "unloaded code" in run.profile.stalls("array")["why"]


def test_code_that_is_unloaded_while_it_is_sampled_keeps_its_samples(record):
    Path("other").write_text("other code")
    run = record("start", "launch array 1 5000", "sync", "replace other", "launch heir 20", "sync")

    assert run.profile["dropped_samples"] == 0
    assert run.profile.stalls("array")["source"] == "sampled"
    assert run.profile.has_both_samplers("heir")


@pytest.mark.parametrize(
    "slow", ["cuptiActivityFlushAll=2500@16-16", "cuptiPmSamplingDecodeData=2500@2-2"]
)
def test_fast_graphs_wait_for_a_slow_worker_and_lose_nothing(record, slow):
    graph = ("capture", "launch a 64 1", "end-capture", "repeat 250 (graph 100) (sync)")
    assert_all_counted(record("start", *graph, slow=slow))


@pytest.mark.parametrize("options", [[], ["--trace-only"]], ids=["sampled", "traced"])
def test_fast_graphs_never_outrun_a_flush(record, options):
    graph = ("capture", "launch a 64 1", "end-capture", "repeat 1200 (graph 20) (sync)")
    assert_all_counted(record("start", *graph, options=options, chase=1))


def test_each_of_two_gpus_is_sampled(record):
    run = record("start 0", "launch a 20", "sync", "start 1", "launch b 20", "sync", gpus=2)
    assert [run.profile.kernel(name)["device"] for name in "ab"] == [0, 1]
    assert run.profile.has_both_samplers("a")
    assert run.profile.has_both_samplers("b")


def test_a_function_is_new_on_each_gpu(record):
    work = ("launch a 50", "launch b", "sync")
    run = record("start 0", *work, "start 1", *work, gpus=2)
    rows = [kernel for kernel in run.profile["kernels"] if kernel["name"] == "b"]
    assert [row["metrics"]["occupancy_pct"]["source"] for row in rows] == ["sampled", "sampled"]


@MODES
def test_a_long_kernel_on_one_gpu_costs_the_other_no_launches(record, options):
    busy = ("start 0", "launch long 1 1500000")
    run = record(*busy, "start 1", "repeat 300 (launch b 1 10000) (sync)", gpus=2, options=options)
    assert_all_counted(run)
    assert run.profile.occupancy("b")["source"] != "unknown"


def test_many_threads_parked_for_captures_do_not_end_sampling(record):
    threads = [f"thread (launch k{n} 3) (sync)" for n in range(14)]
    run = record("start", *threads, "join", options=["--exact"], slow="cuptiRangeProfilerStart=400")
    assert_all_counted(run)
    assert "Sampling stopped" not in run.profile.problems


def test_exact_capture_runs_nothing_twice_and_leaves_graphs_alone(record):
    graph = ("capture", "launch in_graph", "end-capture", "graph 20")
    run = record("start", "launch a 20", *graph, "sync", options=["--exact"])
    assert_all_counted(run)
    assert run.profile.occupancy("a")["source"] == "exact"
    assert run.profile.occupancy("in_graph")["source"] == "sampled"


@pytest.mark.parametrize("use", [1, 2])
def test_a_pass_that_met_a_second_kernel_fails_the_capture(record, use):
    run = record(
        "start", "launch a 20", "sync", options=["--exact"], fail=f"extra_kernel=1@{use}-{use}"
    )
    capture = run.profile.kernel("a")["capture"]

    assert_all_counted(run)
    assert (capture["state"], capture["passes_done"]) == ("failed", use - 1)


def test_a_minor_row_among_many_says_why_it_has_one_pass(record):
    others = [f"launch k{n} 3 1000" for n in range(17)]
    run = record("start", *others, "launch minor 20 1", "sync", options=["--exact"])
    kernel = run.profile.kernel("minor")

    assert kernel["capture"]["passes_done"] == 1
    assert "only the first pass" in kernel["metrics"]["flops"]["why"]


def test_a_refused_launch_keeps_its_error_and_is_reported(record):
    run = record("start", "too-large array", "too-large array")
    assert run.stdout == "error 1\nerror 1\nran 0\n"
    assert [(each["name"], each["count"]) for each in run.profile["failures"]] == [("array", 2)]


def test_after_a_wait_runs_out_nothing_changes_and_the_user_is_told(record):
    """The first claim ends after the gate has given up, with the program by then in a capture."""
    steps = ("start", "launch a", "capture", "await end", "end-capture", "launch a 20", "sync")
    end_capture = threading.Timer(5.8, Path("end").touch)
    end_capture.start()
    run = record(*steps, slow="cuptiPmSamplingDisable=5300@1-1")
    end_capture.join()
    assert_all_counted(run)
    assert "enabled pc" not in run.notes
    assert "Sampling stopped" in run.profile.problems


@MODES
@pytest.mark.parametrize("launches", [1, 2, 11, 20])
def test_contexts_come_and_go_in_any_slice(record, options, launches):
    run = record(f"repeat 4 (start) (launch a {launches}) (destroy)", options=options)
    assert run.profile.launches == run.kernels_run
    assert not [note for note in run.notes if note.startswith("orphaned")]


def test_a_capture_ends_before_its_context_does(record):
    run = record("start", "launch a 1 20000", "destroy", options=["--exact"])
    assert run.profile.occupancy("a")["source"] == "exact"


@pytest.mark.parametrize(
    ("steps", "settings"),
    [
        (["launch a 20", "sync"], {"slow": "cuptiPCSamplingDisable=300"}),
        (
            ["capture", "launch a 64 1", "end-capture", "repeat 1500 (graph 20) (sync)"],
            {"chase": 1},
        ),
    ],
    ids=["for a switch", "for each flush"],
)
def test_the_debug_log_tells_of_all_held_time(preloaded, finish, look, steps, settings):
    process = preloaded("start", *steps, env={"WARPTOP_DEBUG": "1"}, **settings)
    _, log = finish(process)
    told_ms = [int(ms) for ms in re.findall(r"held the program for (\d+) ms", log)]
    assert told_ms
    assert sum(told_ms) == look(process)["held_ns"] // 1_000_000
