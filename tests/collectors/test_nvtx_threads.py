"""Whose launches a range holds: started ranges, autograd's threads, and unrelated threads."""


def held(profile):
    """{path: launches in it or within it}, of the ranges that have any"""
    names, found = [], {}
    for each in profile["ranges"]:
        names[each["depth"] :] = [each["name"]]
        found["/".join(names)] = each["launches"]
    return {path: launches for path, launches in found.items() if launches}


def test_a_started_range_holds_the_launches_of_a_helper_thread(record):
    helper = "thread (launch b 2) (push part) (launch b 4) (pop)"
    step = ("range-start step", "launch a", helper, "join", "range-end")
    run = record("start", *step, "thread (launch b 8)", "join", "launch a 16")
    assert held(run.profile) == {"step": 7, "step/part": 4}


def test_another_thread_may_end_it_after_its_own_has_gone(record):
    steps = ("thread (range-start job)", "join", "launch a 2", "range-end", "launch a 4")
    run = record("start", *steps, "range-end", "thread (launch a 8)", "join")
    assert held(run.profile) == {"job": 2}
    assert run.profile["ranges"][0]["calls"] == 1


def test_what_a_helper_opened_within_it_leaves_it_as_it_ends(record):
    helper = "thread (push part) (launch a) (touch in) (await out) (launch a 2)"
    run = record("start", "range-start step", helper, "await in", "range-end", "touch out", "join")
    assert held(run.profile) == {"step": 1, "step/part": 1, "part": 2}


def test_threads_that_start_ranges_side_by_side_each_keep_their_own(record):
    peer = "thread (range-start two 2) (launch a 2) (touch in) (await out) (range-end 2)"
    third = "thread (launch a 8) (touch done)"
    steps = ("range-start one 1", peer, "await in", "launch a 4", third, "await done", "touch out")
    assert held(record("start", *steps, "join").profile) == {"one": 4, "two": 2}


def test_a_started_range_leaves_a_thread_with_ranges_of_its_own_alone(record):
    step = ("push step", "launch a", "pop")
    background = "thread (range-start save) (launch b 4)"
    run = record("start", *step, background, "join", *step, "launch a 8", "range-end")
    assert held(run.profile) == {"step": 2, "save": 4}


def test_started_ranges_nest_and_may_end_in_any_order(record):
    steps = ("range-start epoch 1", "range-start step 2", "launch a", "range-end 1", "launch a 2")
    run = record("start", *steps, "pop", "launch a 4", "range-end 2", "launch a 8")
    assert held(run.profile) == {"epoch": 1, "epoch/step": 1, "step": 6}


def test_started_ranges_of_one_name_that_overlap_are_one_range(record):
    starts = [f"range-start request {n}" for n in range(8)]
    ends = [step for n in range(8) for step in ("launch a", f"range-end {n}")]
    (request,) = record("start", *starts, *ends, "launch a").profile["ranges"]
    assert (request["launches"], request["calls"]) == (8, 8)


def autograd(*steps):
    return " ".join(("thread (name pt_autograd_0)", *(f"({step})" for step in steps)))


def test_a_range_round_backward_holds_what_autograd_launches(record):
    engine = autograd(
        *("await first", "launch b 2", "push op", "launch b 4", "pop", "touch first-done"),
        *("await second", "launch b 8", "touch second-done"),
        *("await third", "launch b 16"),
    )
    first = ("push backward", "launch a", "touch first", "await first-done", "pop")
    second = ("push penalty", "launch a", "touch second", "await second-done", "pop")
    run = record("start", engine, *first, *second, "launch a", "touch third", "join")
    assert held(run.profile) == {"backward": 7, "backward/op": 4, "penalty": 9}


def test_a_thread_that_launches_during_backward_does_not_take_it_over(record):
    engine = autograd("await go", "launch b 2", "touch begun", "await loaded", "launch b 4")
    loader = "thread (await begun) (push load) (launch c 8) (touch loaded) (sleep 50)"
    run = record("start", engine, loader, "push backward", "launch a", "touch go", "join")
    assert held(run.profile) == {"backward": 7, "load": 8}


def test_a_range_of_a_thread_that_did_not_call_backward_does_not_hold_it(record):
    loader = "thread (push load) (launch c 8) (touch loading) (await done)"
    engine = autograd("launch b 2", "touch done")
    run = record("start", loader, "await loading", "launch a", engine, "join")
    assert held(run.profile) == {"load": 8}


def test_more_threads_than_there_is_room_for_at_once_may_come_and_go(record):
    run = record("start", "repeat 1100 (thread (push task) (launch a 1 1)) (join)")
    (task,) = run.profile["ranges"]
    assert (task["launches"], task["calls"]) == (1100, 1100)


def test_a_child_that_starts_cuda_has_its_ranges(record):
    run = record("push parent", "fork (start) (push child) (launch a 3) (sync)", "pop")
    assert held(run.profile) == {"parent": 3, "parent/child": 3}
