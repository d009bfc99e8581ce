"""`record --timeline`."""

import os
import subprocess
from collections import Counter

import pytest
from support import standin, timeline

OWN_STATUS = 7
STEP = "(push step) (launch a 3 200) (push inner) (memset 4096) (launch b) (pop) (sync) (pop)"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "timeline.json"


@pytest.fixture
def events_of(record, path):
    def run(*steps, options=(), **settings):
        done = record(*steps, options=["--timeline", path, *options], **settings)
        assert "lacks" not in done.stderr
        return timeline.read(path)

    return run


def named(events, category, name=None):
    return [each for each in events if each["cat"] == category and name in (None, each["name"])]


def test_it_has_every_launch_copy_wait_and_range(events_of):
    events = events_of("start", f"repeat 10 {STEP} (sleep 50)", options=["--trace-only"])
    counts = Counter((each["cat"], each["name"]) for each in events)
    assert counts["kernel", "a"] == 30
    assert counts["call", "cuLaunchKernel"] == 40
    for each in ("kernel", "b"), ("copy", "memset"), ("range", "step"), ("range", "inner"):
        assert counts[each] == 10
    assert counts["wait", "cuCtxSynchronize"] == 10

    assert {each["dur"] for each in named(events, "kernel", "a")} == {200}
    assert {each["args"]["bytes"] for each in named(events, "copy")} == {4096}
    assert {each["args"]["range"] for each in named(events, "kernel", "b")} == {"inner"}
    assert {each["args"]["grid"] for each in named(events, "kernel")} == {"100x1x1"}


def test_a_kernel_follows_its_call_and_lies_within_the_range_that_waited_for_it(events_of):
    events = events_of("start", f"repeat 3 {STEP}", options=["--trace-only"])
    calls = {each["bind_id"]: each for each in events if each.get("flow_out")}
    steps = named(events, "range", "step")
    for kernel in named(events, "kernel"):
        assert kernel["flow_in"] and calls[kernel["bind_id"]]["ts"] <= kernel["ts"]
        assert any(0 <= kernel["ts"] - step["ts"] <= step["dur"] - kernel["dur"] for step in steps)


def test_holds_are_shown_as_warptops(events_of):
    holds = named(events_of("start", "repeat 40 (launch a) (sync)"), "warptop")
    assert {(each["name"], "holds" in each["track"]) for each in holds} == {
        ("held by warptop", True)
    }


def test_started_ranges_that_overlap_get_tracks_of_their_own(events_of):
    steps = ("range-start one 1", "range-start one 2", "range-end 1", "range-end 2")
    ranges = named(events_of("start", *steps, "push-registered open"), "range")
    assert len({each["tid"] for each in ranges}) == 3
    assert [each["args"] for each in ranges if each["name"] == "open"] == [{"domain": "domain"}]


def test_each_process_and_gpu_has_its_own_tracks(events_of):
    rank = "fork (start) (launch a 2) (sync) (start 1) (launch a 4) (sync)"
    kernels = named(events_of(rank, rank, gpus=2), "kernel")
    counts = Counter((each["process"], each["track"].split(" stream")[0]) for each in kernels)
    assert sorted((gpu, count) for (_, gpu), count in counts.items()) == [
        *[("GPU 0", 2)] * 2,
        *[("GPU 1", 4)] * 2,
    ]


def test_names_stay_text_and_arguments_stay_out(events_of, path, program):
    name = 'a"b\\c\x1b[1m\udcff'
    events = events_of("start", f"push {name}", "launch a", "say hunter2")
    assert [each["name"] for each in named(events, "range")] == ['a"b\\c\x1b[1m\\xff']
    assert "hunter2" not in path.read_text() and str(program.parent) not in path.read_text()


@pytest.fixture
def started(warptop_path, program, path, tmp_path, until):
    """Runs 500 launches, and holds the program until the file's draft has most of them. It then
    lets the program take the last step, and returns warptop's stderr."""

    def run(last_step):
        steps = ("start", "launch early 500 1", "sync", "await go", last_step)
        with subprocess.Popen(
            [warptop_path, "record", "--timeline", path, "--", program, *steps],
            env=standin.environment(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                (draft,) = until(lambda: list(tmp_path.glob(".warptop-*")))
                until(lambda: draft.read_text().count("early") > 400)
                until(lambda: not list(tmp_path.glob("recordings/*/*.events")))
                assert not path.exists()
            finally:
                (tmp_path / "go").touch()
            return process.communicate()[1]

    return run


def test_it_is_written_as_the_program_runs(started, path, tmp_path):
    started("launch late")
    assert len(named(timeline.read(path), "kernel")) == 501
    assert not list(tmp_path.glob(".warptop-*")) and not list(tmp_path.glob("recordings/*"))


def test_without_the_option_no_event_is_written(preloaded, finish, file_of):
    process = preloaded("start", f"repeat 3 {STEP}")
    finish(process)
    assert not list(file_of(process).parent.glob("*.events"))


def test_lost_records_are_told_of_and_marked(record, path):
    run = record("start", "launch a 20", "sync", options=["--timeline", path], fail="drop=1@3-4")
    events = timeline.read(path)
    assert "the timeline lacks 2 events" in run.stderr
    assert len(named(events, "kernel")) == 18
    assert sum(each["args"]["count"] for each in named(events, "warptop", "events lost")) == 2


@pytest.fixture
def attempt(warptop, program, path):
    def run(*steps, to=path, options=()):
        command = ("record", "--timeline", to, *options, "--", program, *steps)
        return warptop(*command, env=standin.environment())

    return run


def test_a_killed_program_leaves_a_whole_file_and_a_word_on_what_is_missing(started, path):
    assert "the timeline lacks the end of 1 process" in started("kill")
    assert len(named(timeline.read(path), "kernel")) > 400


def test_only_an_earlier_timeline_is_replaced(attempt, path):
    path.write_text('{"traceEvents": []}')
    done = attempt("touch ran")
    assert done.returncode == 2 and "will not replace" in done.stderr
    assert path.read_text() == '{"traceEvents": []}' and not os.path.exists("ran")

    path.unlink()
    for launches in 1, 2:
        assert attempt("start", f"launch a {launches}").returncode == OWN_STATUS
        assert len(named(timeline.read(path), "kernel")) == launches
    assert attempt("say no-cuda").returncode == OWN_STATUS
    assert len(named(timeline.read(path), "kernel")) == 2


def test_a_file_that_the_program_puts_at_the_path_stays(attempt, path, tmp_path):
    done = attempt("start", "launch a", f"fill {path} 1 1")
    (draft,) = tmp_path.glob(".warptop-*")
    assert path.read_text() == "ran 1\n" and str(draft) in done.stderr
    assert len(named(timeline.read(draft), "kernel")) == 1


@pytest.mark.parametrize("other", ["--output", "--prometheus"])
def test_two_outputs_may_not_name_one_file(attempt, path, other):
    done = attempt("start", options=[other, path])
    assert done.returncode == 2 and "both name" in done.stderr


def test_a_full_disk_is_told_of_once_and_the_run_goes_on(warptop, program, tmp_path):
    script = f'"{program}" start "repeat 3 (launch a 200 1) (sync) (sleep 250)"; true'
    command = ("record", "--timeline", "/dev/full", "-o", "run.json", "sh", "-c", script)
    done = warptop(*command, env=standin.environment())
    assert done.stdout == "ran 600\n" and (tmp_path / "run.json").exists()
    assert done.stderr.count("cannot write /dev/full: No space left on device") == 1
    assert done.returncode == 2
