"""For how long ranges were open, and the GPU idle in them. The stand-in's kernels take the time
that they are given, and a sleep takes at least its own, so every bound holds on a slow machine."""

import json

MS = 1_000_000
TRACE_ONLY = ["--trace-only"]


def by_name(profile):
    return {each["name"]: each for each in profile["ranges"]}


def busy_ns(each):
    return each["wall_ns"] - each["idle_ns"]


def test_each_range_has_its_wall_gpu_and_idle_time(record):
    data = "(push data) (sleep 20) (pop)"
    compute = "(push compute) (launch a 1 30000) (sync) (pop)"
    run = record("start", f"repeat 3 (push step) {data} {compute} (pop)", options=TRACE_ONLY)
    step, compute, data = run.profile["ranges"]

    assert [each["calls"] for each in (step, compute, data)] == [3, 3, 3]
    assert (data["name"], data["launches"], data["total_ns"]) == ("data", 0, 0)
    assert data["idle_ns"] == data["wall_ns"] >= 60 * MS
    assert compute["total_ns"] == busy_ns(compute) == busy_ns(step) == 90 * MS
    assert step["wall_ns"] >= compute["wall_ns"] + data["wall_ns"]


def test_a_range_that_waits_for_earlier_kernels_is_not_idle(record):
    steps = ("push all", "push launch", "launch a 1 100000", "pop", "push wait", "sync", "pop")
    ranges = by_name(record("start", *steps, options=TRACE_ONLY).profile)
    assert ranges["launch"]["total_ns"] == busy_ns(ranges["all"]) == 100 * MS
    assert ranges["wait"]["total_ns"] == 0
    assert busy_ns(ranges["launch"]) + busy_ns(ranges["wait"]) <= 100 * MS
    assert ranges["wait"]["idle_ns"] <= ranges["all"]["wall_ns"] - 100 * MS


def test_work_on_any_of_the_gpus_is_not_idle_time(record):
    second = "thread (start 1) (launch b 1 20000) (sync)"
    steps = ("push all", "launch a 1 10000", "sync", second, "join")
    (whole,) = record("start", *steps, options=TRACE_ONLY, gpus=2).profile["ranges"]
    assert (whole["total_ns"], busy_ns(whole)) == (10 * MS, 30 * MS)


def test_time_that_warptop_holds_the_program_is_neither_wall_nor_idle_time(record):
    steps = ("say before", "push all", "repeat 40 (launch a) (sync)", "pop", "say after")
    run = record("start", *steps, slow="cuptiPmSamplingEnable=300@1-1")
    before, after = (int(line.split()[-1]) for line in run.stdout.splitlines()[:2])
    (whole,) = run.profile["ranges"]
    assert whole["held_ns"] > 0
    assert whole["wall_ns"] + whole["held_ns"] <= after - before
    assert whole["idle_ns"] <= whole["wall_ns"]


def test_overlapping_openings_count_once_in_wall_time(record):
    threads = "repeat 4 (thread (push work) (sleep 100) (pop))"
    run = record("start", "say before", threads, "join", "say after", options=TRACE_ONLY)
    before, after = (int(line.split()[-1]) for line in run.stdout.splitlines()[:2])
    (work,) = run.profile["ranges"]
    assert 100 * MS <= work["wall_ns"] <= after - before
    assert work["times"][0]["summed_ns"] >= 400 * MS


def test_a_threads_ranges_end_with_it(record):
    steps = ("thread (push left-open)", "join", "say joined", "sleep 100")
    run = record("start", "say before", *steps, options=TRACE_ONLY)
    before, joined = (int(line.split()[-1]) for line in run.stdout.splitlines()[:2])
    assert run.profile["ranges"][0]["wall_ns"] <= joined - before


def test_a_range_that_is_still_open_has_its_time_so_far(preloaded, look, until, tmp_path):
    process = preloaded("start", "push open", "await never")
    until(lambda: any(each["wall_ns"] > 50 * MS for each in look(process)["ranges"]))
    assert look(process)["ranges"][0]["calls"] == 1


def test_openings_that_find_the_queue_full_are_counted_and_their_idle_time_is_not_exact(record):
    run = record("repeat 100000 (push early) (pop)", "push late", "sleep 5", "pop", "start")
    ranges = by_name(run.profile)
    assert ranges["early"]["calls"] == 100_000
    assert ranges["early"]["times"][0]["unseen_ns"] > 0
    assert ranges["late"]["wall_ns"] >= 5 * MS
    assert "idle_ns" not in ranges["late"]


def test_warm_up_is_left_out(record):
    early = ("push early", "launch a", "pop", "sync", "sleep 1100")
    run = record("start", *early, "push late", "launch a", "pop", options=["--skip", "1"])
    assert by_name(run.profile)["late"]["calls"] == 1
    assert by_name(run.profile).get("early", {"launches": 0})["launches"] == 0


def test_one_name_in_two_domains_is_two_ranges(record):
    steps = ("push same", "launch a", "pop", "push-registered same", "launch a 2", "pop-domain")
    ranges = record("start", *steps).profile["ranges"]
    assert {each.get("domain"): each["launches"] for each in ranges} == {None: 1, "domain": 2}


def test_pytorchs_operators_lose_their_counters_and_keep_their_sizes(record):
    names = [f"aten::mm, seq = {n}, op_id = {2 * n}" for n in range(100)]
    names += [
        "aten::mm, op_id = 7",
        "aten::mm, op_id = 8, sizes = [[2, 3]], input_op_ids = [(7,0)]",
    ]
    names += [f"aten::op{n}, op_id = {n}" for n in range(80)]
    steps = [step for name in names for step in (f"push ({name})", "pop")]
    ranges = by_name(record("start", *steps).profile)
    assert ranges["aten::mm"]["calls"] == 101
    assert ranges["aten::mm, sizes = [[2, 3]]"]["calls"] == 1
    assert len(ranges) == 82


def test_one_process_or_range_keeps_its_own_times(record, warptop):
    work = "(start) (push outer) (push data) (sleep {}) (pop) (launch a) (pop) (sync)"
    run = record(f"fork {work.format(10)}", f"fork {work.format(30)}", options=TRACE_ONLY)
    data = by_name(run.profile)["data"]
    assert data["wall_ns"] == sum(each["wall_ns"] for each in data["times"])

    def report(*options):
        return json.loads(warptop("report", "--format", "json", *options, run.snapshot).stdout)

    for times in data["times"]:
        pid = run.profile["processes"][times["process"]]["pid"]
        assert by_name(report("--pid", str(pid)))["data"]["times"] == [times]
    outer, chosen = report("--range", "data")["ranges"]
    assert (chosen["wall_ns"], outer["times"]) == (data["wall_ns"], [])
