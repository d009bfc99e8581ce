"""NVTX ranges, pushed through NVIDIA's own headers, and the range of cudaProfilerStart."""

import json


def ranges_of(profile):
    """(depth, name, launches in it or within it)"""
    return sorted((each["depth"], each["name"], each["launches"]) for each in profile["ranges"])


def test_launches_count_under_the_innermost_range_of_any_form(record):
    inner = ("push-wide wide", "launch a 2", "pop", "push-registered known", "launch a 4")
    outer = ("push outer", "launch a", *inner, "pop-domain", "pop")
    run = record("start", "launch a 8", *outer, "launch a 16")
    assert ranges_of(run.profile) == [(0, "outer", 7), (1, "known", 4), (1, "wide", 2)]


def test_a_range_opened_before_cuda_starts_counts_under_a_bare_preload(preloaded, finish, look):
    process = preloaded("push early", "start", "launch a 3", "sync")
    finish(process)
    assert ranges_of(look(process)) == [(0, "early", 3)]


def test_each_thread_has_its_own_ranges(record):
    threads = ("thread (push one) (launch a 10)", "thread (launch a 20)")
    run = record("start", "push main", *threads, "launch a 5", "join")
    assert ranges_of(run.profile) == [(0, "main", 5), (0, "one", 10)]


def test_a_graph_counts_where_it_is_launched(record):
    capture = ("push built", "capture", "launch a 3", "end-capture", "pop")
    run = record("start", *capture, "push run", "graph 2")
    assert ranges_of(run.profile) == [(0, "built", 0), (0, "run", 6)]


def test_a_pop_too_many_and_a_very_deep_stack_do_no_harm(record):
    deep = ("repeat 100 (push deep)", "launch a", "repeat 100 (pop)")
    run = record("start", "pop", *deep, "pop", "push after", "launch a 2")
    assert [each for each in ranges_of(run.profile) if each[0] == 0] == [
        (0, "after", 2),
        (0, "deep", 1),
    ]


def test_numbered_ranges_fold_and_lose_no_launch(record):
    steps = [f"repeat 1 (push step{n}) (launch a 1 1) (pop)" for n in range(100)]
    ranges = record("start", *steps).profile["ranges"]
    assert len(ranges) == 65
    assert [each["launches"] for each in ranges if each.get("folded")] == [36]


def test_launches_keep_their_range_while_another_thread_captures(record):
    capture = "thread (capture) (touch open) (await done) (end-capture)"
    run = record("start", capture, "await open", "push mine", "launch a 5", "touch done", "join")
    assert ranges_of(run.profile) == [(0, "mine", 5)]


def test_a_launch_whose_record_comes_before_its_call_returns_keeps_its_range(record):
    run = record("start", "push mine", "launch a", options=["--trace-only"], slow="return=150@5-12")
    assert ranges_of(run.profile) == [(0, "mine", 1)]


def test_a_pop_ends_the_latest_range_of_its_own_domain(record):
    both = ("push ours", "push-registered theirs", "launch a")
    run = record("start", *both, "pop", "launch a 2", "pop", "launch a 4", "pop-domain", "launch a")
    assert ranges_of(run.profile) == [(0, "ours", 1), (0, "theirs", 6), (1, "theirs", 1)]


PROFILED = "cudaProfilerStart"


def test_profiler_start_and_stop_make_a_range_that_can_be_chosen(record, warptop):
    inside = ("profiler-start", "launch a 2", "launch b 4", "profiler-stop")
    run = record("start", "launch a 8", *inside, "launch c 16", *inside)
    assert ranges_of(run.profile) == [(0, PROFILED, 12)]
    assert run.profile.launches == 36

    chosen = warptop("report", "--format", "json", "--range", PROFILED, run.snapshot)
    kernels = json.loads(chosen.stdout)["kernels"]
    assert {each["name"]: each["launches"] for each in kernels} == {"a": 4, "b": 8}


def test_the_profiled_range_holds_every_thread_and_the_ranges_that_were_open(record):
    before = ("push step", "push inner", "launch a")
    inside = ("launch a 2", "pop", "launch a 4", "thread (launch a 8)", "join")
    run = record("start", *before, "profiler-start", *inside, "profiler-stop", "launch a 16")
    outside = [(0, "step", 17), (1, "inner", 1)]
    within = [(0, PROFILED, 14), (1, "step", 6), (2, "inner", 2)]
    assert ranges_of(run.profile) == sorted(outside + within)


def test_profiler_calls_do_not_nest(record):
    steps = ("profiler-stop", "launch a", "profiler-start", "profiler-start", "launch a 2")
    run = record("start", *steps, "profiler-stop", "launch a 4", "profiler-start", "launch a 8")
    assert ranges_of(run.profile) == [(0, PROFILED, 10)]


def test_the_profiled_range_is_never_folded_among_numbered_ones(record):
    steps = [f"repeat 1 (push step{n}) (launch a 1 1) (pop)" for n in range(70)]
    ranges = record("start", *steps, "profiler-start", *steps).profile["ranges"]
    assert [each["launches"] for each in ranges if each["name"] == PROFILED] == [70]
    folded = [(each["depth"], each["launches"]) for each in ranges if each.get("folded")]
    assert sorted(folded) == [(0, 6), (1, 6)]
