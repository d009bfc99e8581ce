"""`warptop attach PID` on a program that was started without warptop."""

import fcntl
import json
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from support import standin
from support.attaching import may_attach

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.skipif(not may_attach(), reason="this machine does not let warptop attach"),
]

LOOP = "until stop (launch array 5 200) (stream-sync)"
DEVICE_LOOP = "until stop (launch array 5 200) (sync)"
AN_OLD_GRAPH = ("capture", "launch spills", "end-capture")
EXACT_OF_ROW_0 = struct.pack("<II", 1, 0)
SLOW_LOADING = "cuptiGetVersion=1500@1-1,cuptiSubscribe=1"


def notes():
    return Path("notes").read_text().splitlines()


@pytest.fixture
def bare(program, until):
    """Starts steps with no warptop, and returns once one has touched ./ready."""
    started = []

    def start(*steps, env=None, **settings):
        Path("notes").touch()
        os.mkfifo("fifo")
        started.append(
            subprocess.Popen(
                [program, *steps],
                env=standin.environment(notes="notes", **{"driver_thread": 1} | settings)
                | (env or {}),
                text=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        )
        until(Path("ready").exists)
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def looping(bare):
    return lambda *steps, **settings: bare("start", "touch ready", *steps or [LOOP], **settings)


@pytest.fixture
def viewer(warptop_path):
    """Attaches with no terminal, and stays until it is killed."""
    started = []

    def start(process):
        command = [warptop_path, "attach", "--seconds", "600", str(process.pid)]
        started.append(subprocess.Popen(command, start_new_session=True))
        return started[-1]

    yield start
    for each in started:
        leave(each)


def leave(viewer):
    viewer.kill()
    viewer.wait()


@pytest.fixture
def seen(look, until):
    """Waits for a profile with rows of which the function holds."""

    def wait(process, holds=lambda _: True):
        def current():
            profile = look(process)
            is_live = profile["kernels"] and "stopped" not in profile["processes"][0]
            return profile if is_live and holds(profile) else None

        return until(current)

    return wait


@pytest.fixture
def stop(finish):
    """Ends the program, which must have noticed nothing, and returns how many kernels it ran."""

    def run(process):
        Path("stop").touch()
        fifo = os.open("fifo", os.O_RDWR)
        os.write(fifo, b"x")
        stdout, stderr = finish(process)
        os.close(fifo)
        assert stderr == ""
        return int(stdout.split()[-1])

    return run


def sampled(profile):
    return profile.has_both_samplers("array")


def waits_for(words):
    """It has counters, and gives this reason for having no stalls."""
    return lambda profile: (
        profile.occupancy("array")["source"] == "sampled"
        and words in profile.stalls("array").get("why", "")
    )


def is_quiet(profile):
    return "last viewer left" in profile.problems


def has_activity(profile):
    return any(each["span_ns"] for each in profile["activities"])


def has_sampled_pcs():
    return "enabled pc" in notes()


def refusal(warptop, pid, **options):
    done = warptop("attach", str(pid), **options)
    assert (done.returncode, done.stdout) == (2, "")
    assert list(Path("recordings").glob("*")) == []
    return " ".join(done.stderr.split())


def test_a_running_program_gets_every_figure_and_its_code_in_one_row(looping, viewer, seen, stop):
    process = looping(registers=16)
    viewer(process)
    profile = seen(process, lambda p: sampled(p) and p["functions"][0]["stack_bytes"] is not None)

    assert (len(profile["kernels"]), len(profile["functions"])) == (1, 1)
    assert profile["functions"][0]["stack_bytes"] > 0
    assert profile["processes"][0]["attached"] is True
    assert profile.occupancy("array")["value"] == pytest.approx(50)
    assert (profile.problems.strip(), profile["lost_records"]) == ("", 0)
    assert has_sampled_pcs()
    assert stop(process) >= profile.launches


def test_a_cubin_is_not_taken_for_another_kernel_of_that_name(looping, viewer, seen, stop):
    process = looping(registers=40)
    viewer(process)
    profile = seen(process, lambda p: sampled(p) and p["elapsed_ns"] > 1e9)
    assert [function["cubin_crc"] for function in profile["functions"]] == [None]
    stop(process)


def test_two_viewers_at_once_share_one_collector(looping, warptop_path, stop):
    process = looping(slow="cuptiSubscribe=500")
    command = [warptop_path, "attach", "--seconds", "2", str(process.pid)]
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    for each in [subprocess.Popen(command, **options) for _ in range(2)]:
        assert "array" in each.communicate(timeout=60)[0]
        assert each.returncode == 0
    assert len(list(Path("recordings").iterdir())) == 1
    stop(process)


def test_every_launch_after_it_is_counted_and_none_before(bare, viewer, file_of, look, stop):
    process = bare(
        "start", "launch array 9", "touch ready", "await stop", "launch array 30", "sync"
    )
    viewer(process)
    file_of(process)

    assert stop(process) == 39
    assert look(process).launches == 30


def test_with_no_terminal_it_reports_saves_and_says_what_is_unknown(looping, warptop, stop):
    process = looping()
    done = warptop("attach", "--seconds", "2", str(process.pid))
    snapshot = re.search(r"saved (\S+)", done.stderr)[1]

    assert done.returncode == 0
    assert f"warptop attach {process.pid}" in done.stderr
    for report in (done.stdout, warptop("report", snapshot).stdout):
        assert "array" in report
        assert "Attached while running: earlier launches, NVTX ranges" in report
    assert "NVTX cannot be followed" in warptop("report", "--range", "x", snapshot).stderr
    stop(process)


def test_on_a_terminal_it_asks_first(looping, terminal, warptop_path, stop):
    process = looping()
    screen = terminal(warptop_path, "attach", process.pid)
    screen.wait_for(rf"process {process.pid} is not being recorded: [\s\S]*Attach\? \[y/N\]")
    screen.press("Enter")
    assert screen.wait_for_exit() == 2
    assert "libwarptop" not in Path(f"/proc/{process.pid}/maps").read_text()

    screen = terminal(warptop_path, "attach", process.pid)
    screen.wait_for(r"Attach\?")
    screen.press("y", "Enter")
    screen.wait_for("^>array", timeout=60)
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert "its collector goes quiet" in screen.screen()

    terminal(warptop_path, "attach", process.pid).wait_for("^>array", timeout=60)
    stop(process)


def test_it_is_quiet_with_no_viewer_and_starts_afresh_for_the_next(
    looping, viewer, seen, look, until, file_of, stop
):
    steps = ("launch spills 50", "sync", "touch unseen", "await on", "launch array 30", "sync")
    process = looping(LOOP.replace("stop", "pause"), *steps, "await stop")
    first = viewer(process)
    seen(process, sampled)
    leave(first)
    until(lambda: is_quiet(look(process)))
    written, noted = file_of(process).read_bytes(), notes()

    Path("pause").touch()
    until(Path("unseen").exists)
    assert (file_of(process).read_bytes(), notes()) == (written, noted)
    assert len([n for n in noted if n.startswith("enable")]) == len(
        [n for n in noted if n.startswith("disable")]
    )

    viewer(process)
    until(lambda: not is_quiet(look(process)))
    Path("on").touch()
    profile = seen(process, lambda p: p.launches >= 30 and sampled(p))
    assert [(row["name"], row["launches"]) for row in profile["kernels"]] == [("array", 30)]
    assert not [key for key in profile["processes"][0] if key.startswith("warmup")]
    stop(process)


def test_it_stays_awake_until_the_last_viewer_leaves(looping, viewer, seen, look, until, stop):
    process = looping()
    first = viewer(process)
    seen(process)
    second = viewer(process)
    until(lambda: re.search(rf"FLOCK .* READ +{second.pid} ", Path("/proc/locks").read_text()))
    leave(first)
    before = look(process)["elapsed_ns"]
    seen(process, lambda profile: profile["elapsed_ns"] > before + 1e9)
    leave(second)
    until(lambda: is_quiet(look(process)))
    stop(process)


def test_a_capture_that_begins_while_it_is_quiet_is_still_known(
    looping, viewer, seen, look, until, stop
):
    capture = (
        "thread (await begin) (capture) (touch open) (await end) (launch spills) (end-capture)"
    )
    process = looping(capture, LOOP, "join")
    first = viewer(process)
    seen(process, sampled)
    leave(first)
    until(lambda: is_quiet(look(process)))
    Path("begin").touch()
    until(Path("open").exists)
    second = viewer(process)
    until(lambda: re.search(rf"FLOCK .* READ +{second.pid} ", Path("/proc/locks").read_text()))
    Path("end").touch()
    seen(process, sampled)
    stop(process)


def test_it_goes_quiet_and_wakes_in_a_program_that_nearly_always_captures(
    looping, viewer, seen, look, until, stop
):
    process = looping("until stop (capture) (launch array) (sleep 20) (end-capture) (graph)")
    for _ in range(3):
        watching = viewer(process)
        seen(process)
        leave(watching)
        until(lambda: is_quiet(look(process)))
    stop(process)


def test_no_sampler_is_switched_beside_a_silent_capture_from_before(bare, viewer, seen, stop):
    capture = "thread (capture) (touch ready) (await end) (launch spills) (end-capture) (sync)"
    process = bare("start", capture, LOOP, "join")
    viewer(process)
    seen(process, lambda p: waits_for("stream capture from before")(p) and p["elapsed_ns"] > 2e9)
    assert not has_sampled_pcs()

    Path("end").touch()
    assert [row["name"] for row in seen(process, sampled)["kernels"]] == ["array"]
    stop(process)


def test_the_end_of_an_earlier_capture_does_not_stand_for_a_later_ones(
    bare, viewer, seen, until, stop
):
    earlier = "thread (capture) (touch ready) (await open) (end-capture) (sync) (touch ended)"
    later = "thread (await begin) (capture) (touch open) (await end) (end-capture)"
    process = bare("start", earlier, later, LOOP, "join")
    viewer(process)
    seen(process, waits_for("stream capture from before"))
    Path("begin").touch()
    until(Path("ended").exists)
    seen(process, lambda p: "capture was open" in p.stalls("array").get("why", ""))
    assert not has_sampled_pcs()

    Path("end").touch()
    seen(process, sampled)
    stop(process)


def test_after_an_earlier_capture_stalls_wait_for_a_device_synchronise(bare, viewer, seen, stop):
    process = bare("start", *AN_OLD_GRAPH, "touch ready", LOOP.replace("stop", "on"), DEVICE_LOOP)
    viewer(process)
    seen(process, waits_for("until the program synchronises its device"))
    assert not has_sampled_pcs()
    Path("on").touch()
    seen(process, sampled)
    stop(process)


def test_an_earlier_graph_is_timed_and_says_why_it_has_no_code(bare, viewer, seen, stop):
    process = bare("start", *AN_OLD_GRAPH, "touch ready", "until stop (graph 5) (sync)")
    viewer(process)
    profile = seen(process, lambda p: p.occupancy("spills")["source"] == "sampled")

    assert profile["functions"][0]["stack_bytes"] is None
    assert "it was loaded before warptop attached" in json.dumps(profile)
    stop(process)


def test_an_earlier_graph_may_have_conditions_so_its_untraced_counts_are_estimates(
    bare, viewer, seen, stop
):
    graph = ("capture", "launch spills 40 2", "end-capture")
    process = bare("start", *graph, "touch ready", "until stop (graph 10) (sync)")
    viewer(process)
    row = seen(process, lambda p: p.kernel("spills").get("untraced_launches", 0) > 10_000)
    assert (
        row.kernel("spills").get("counted_launches", 0) < row.kernel("spills")["untraced_launches"]
    )
    stop(process)


def test_no_sampler_is_switched_beside_a_call_from_before(looping, viewer, seen, until, stop):
    process = looping("thread (compile done)", DEVICE_LOOP, "join")
    until(lambda: "compiling PTX" in notes())
    viewer(process)
    seen(process, lambda p: waits_for("may be inside the driver")(p) and p["elapsed_ns"] > 2e9)
    assert not has_sampled_pcs()

    Path("done").touch()
    seen(process, sampled)
    stop(process)


@pytest.mark.parametrize(
    ("device", "fail"),
    [(0, ""), (1, ""), (1, "cuptiActivityEnableAndDump=999")],
    ids=["second context", "second GPU", "second GPU, undescribed"],
)
def test_no_sampler_is_switched_beside_a_wait_in_an_unseen_context(
    bare, viewer, seen, stop, device, fail
):
    steps = "(launch spills 1 3000000) (touch ready) (stream-sync) (await on) (destroy)"
    process = bare("start", f"thread (start {device}) {steps}", LOOP, "join", gpus=2, fail=fail)
    viewer(process)
    seen(process, lambda p: "another context" in p.stalls("array").get("why", ""))
    seen(process, lambda p: p["elapsed_ns"] > 2e9)
    assert not has_sampled_pcs()

    Path("on").touch()
    seen(process, lambda p: p.stalls("array")["source"] == "sampled")
    stop(process)


def test_an_earlier_wait_on_another_gpu_ends_before_any_switch(bare, viewer, seen, stop):
    other = (
        "thread (start 1) (waiting spills) (thread (touch ready) (stream-sync))"
        " (until on (launch beside) (sleep 20)) (release)"
    )
    process = bare("start", other, "await ready", LOOP, "join", gpus=2)
    viewer(process)
    seen(process, lambda p: p["elapsed_ns"] > 3e9)
    assert not has_sampled_pcs()

    Path("on").touch()
    seen(process, lambda p: p.stalls("array")["source"] == "sampled")
    stop(process)


@pytest.mark.parametrize("beside", ["", "(thread (until stop (launch beside) (sleep 20)))"])
def test_no_sampler_is_switched_beside_an_earlier_capture_on_another_gpu(
    bare, viewer, seen, stop, beside
):
    other = f"thread (start 1) {beside} (capture) (touch ready) (await stop) (end-capture)"
    process = bare("start", other, DEVICE_LOOP, "join", gpus=2)
    viewer(process)
    seen(process, lambda p: "switched safely" in p.stalls("array").get("why", ""))
    seen(process, lambda p: p["elapsed_ns"] > 2e9)
    assert not has_sampled_pcs()
    stop(process)


def test_two_busy_gpus_both_get_every_figure(bare, viewer, seen, stop):
    other = f"thread (start 1) (touch ready) ({LOOP.replace('array', 'spills')})"
    process = bare("start", other, LOOP, "join", gpus=2)
    viewer(process)
    seen(process, lambda p: len(p["kernels"]) == 2 and sampled(p) and p.has_both_samplers("spills"))
    stop(process)


def test_a_gpu_that_cannot_be_asked_is_not_taken_for_unused(looping, viewer, seen, stop):
    process = looping(gpus=2, fail="cuDevicePrimaryCtxGetState=999")
    viewer(process)
    seen(process, waits_for("another context"))
    stop(process)


def test_the_programs_own_choice_of_gpus_counts(looping, viewer, seen, stop, monkeypatch):
    process = looping(machine=os.getpid(), env={"CUDA_VISIBLE_DEVICES": "1"})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    viewer(process)
    assert [each["uuid"] for each in seen(process, sampled)["devices"]] == [standin.gpu_uuid(1)]
    stop(process)


def test_an_exact_capture_names_the_earlier_work_that_bars_it(bare, viewer, seen, file_of, stop):
    process = bare("start", *AN_OLD_GRAPH, "touch ready", LOOP)
    viewer(process)
    seen(process, waits_for("stream capture from before"))
    requests = file_of(process).with_suffix(".requests")
    requests.touch(0o600)
    requests.write_bytes(EXACT_OF_ROW_0)
    profile = seen(process, lambda p: "never_idle" in json.dumps(p))

    assert "stream capture from before" in profile.kernel("array")["capture"]["why"]
    stop(process)


def test_the_trace_does_not_pause_beside_earlier_work(bare, viewer, seen, stop):
    capture = "thread (capture) (touch ready) (await end) (end-capture) (sync)"
    loop = "until stop (launch array 50 1) (stream-sync)"
    process = bare("start", capture, loop, "join", env={"WARPTOP_OVERHEAD": "0.1"})
    viewer(process)
    profile = seen(process, lambda p: waits_for("capture from before")(p) and p["elapsed_ns"] > 3e9)
    assert not profile["processes"][0].get("untraced_ns")

    Path("end").touch()
    seen(process, lambda p: p["processes"][0].get("untraced_ns"))
    stop(process)


@pytest.mark.parametrize("wakes", [False, True])
def test_time_beside_an_earlier_kernel_is_not_idle(
    bare, viewer, seen, look, until, warptop, file_of, stop, wakes
):
    loop = "until {} (launch array 1 200) (sleep 5)"
    process = bare(
        *("start", "touch ready", loop.format("on"), "waiting spills", "touch running"),
        *(loop.format("end"), "release", loop.format("stop")),
    )
    if wakes:
        first = viewer(process)
        seen(process, has_activity)
        leave(first)
        until(lambda: "last viewer left" in look(process).problems)
    Path("on").touch()
    until(Path("running").exists)
    viewer(process)
    profile = seen(process, lambda p: p.occupancy("array")["value"] is not None)

    assert not has_activity(profile)
    assert profile.occupancy("array")["source"] != "sampled"
    report = warptop("report", file_of(process).parent).stdout
    assert "Idle time is unknown" in report
    assert "Where the time went\nnot known" in report

    Path("end").touch()
    seen(process, has_activity)
    assert "Idle time is unknown" not in warptop("report", file_of(process).parent).stdout
    stop(process)


@pytest.mark.parametrize(
    ("earlier", "fail"),
    [((), "cuptiProfilerInitialize=35"), (AN_OLD_GRAPH, "")],
    ids=["no counters", "no quiescing"],
)
def test_idle_time_needs_either_counters_or_quiescing(bare, viewer, seen, stop, earlier, fail):
    process = bare("start", *earlier, "touch ready", LOOP, fail=fail)
    viewer(process)
    seen(process, has_activity)
    stop(process)


def test_an_earlier_kernel_alone_is_not_denied(bare, warptop, stop):
    process = bare("start", "waiting spills", "touch ready", "await stop", "release")
    report = warptop("attach", "--seconds", "0.3", str(process.pid)).stdout

    assert "an earlier kernel may still be running" in report
    stop(process)


def test_it_goes_quiet_beside_an_earlier_capture(bare, viewer, seen, look, until, stop):
    capture = "thread (capture) (touch ready) (await stop) (end-capture)"
    process = bare("start", capture, LOOP, "join", slow="cuptiActivityDisable=1")
    first = viewer(process)
    seen(process)
    leave(first)
    until(lambda: is_quiet(look(process)) and "delayed cuptiActivityDisable" in notes())
    stop(process)


def test_the_trace_stops_only_with_the_driver_empty(looping, viewer, seen, until, stop):
    loop = "until stop (launch array 1 1000000) (stream-sync)"
    process = looping(
        loop, strict_stop=1, fail="cuptiProfilerInitialize=35", slow="cuptiActivityDisable=1"
    )
    first = viewer(process)
    seen(process)
    leave(first)
    until(lambda: "delayed cuptiActivityDisable" in notes())
    stop(process)


def test_an_old_cupti_goes_on_tracing_and_its_records_are_dropped(
    looping, warptop, viewer, seen, look, until, stop
):
    unseen = ("launch spills 3000 1", "sync", "touch unseen", "await on")
    process = looping(
        *(LOOP.replace("stop", "pause"), *unseen, LOOP), version=26, slow="cuptiActivityDisable=1"
    )
    assert "keep the trace's cost" in warptop("attach", "--seconds", "1", str(process.pid)).stderr
    until(lambda: is_quiet(look(process)))
    Path("pause").touch()
    until(Path("unseen").exists)
    viewer(process)
    Path("on").touch()

    assert [row["name"] for row in seen(process, sampled)["kernels"]] == ["array"]
    assert "delayed cuptiActivityDisable" not in notes()
    stop(process)


def test_a_collector_that_cannot_wake_gives_no_earlier_figures(looping, warptop, look, until, stop):
    steps = (LOOP.replace("stop", "on"), "capture", "touch open", "await stop", "end-capture")
    process = looping(*steps)
    warptop("attach", "--seconds", "1", str(process.pid))
    until(lambda: is_quiet(look(process)))
    Path("on").touch()
    until(Path("open").exists)
    done = warptop("attach", str(process.pid))

    assert (done.returncode, done.stdout) == (2, "")
    assert "has a stream capture open" in " ".join(done.stderr.split())
    assert "saved" not in done.stderr
    stop(process)


def test_a_green_context_that_is_made_while_it_is_quiet_is_known(
    looping, viewer, seen, look, until, stop
):
    steps = (LOOP.replace("stop", "on"), "start", "touch made", LOOP.replace("array", "spills"))
    process = looping(*steps, green=16, green_context=2, slow="cuptiActivityDisable=1")
    first = viewer(process)
    seen(process)
    leave(first)
    until(lambda: is_quiet(look(process)) and "delayed cuptiActivityDisable" in notes())
    Path("on").touch()
    until(Path("made").exists)
    viewer(process)

    assert seen(process).kernel("spills")["green_sm_count"] == 16
    stop(process)


def test_two_viewers_at_once_take_up_a_recording_that_was_removed(
    looping, warptop, warptop_path, look, until, stop
):
    process = looping()
    warptop("attach", "--seconds", "1", str(process.pid))
    until(lambda: is_quiet(look(process)))
    shutil.rmtree("recordings")

    command = [warptop_path, "attach", "--seconds", "1", str(process.pid)]
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    for each in [subprocess.Popen(command, **options) for _ in range(2)]:
        assert "array" in each.communicate(timeout=60)[0]
        assert each.returncode == 0
    assert len(list(Path("recordings").iterdir())) == 1
    stop(process)


def test_a_fork_waits_while_the_collector_starts(looping, viewer, until, finish):
    process = looping("await on", "fork (sleep 1)", "touch forked", slow=SLOW_LOADING)
    viewer(process)
    until(lambda: "delayed cuptiGetVersion" in notes())
    Path("on").touch()
    until(Path("forked").exists)

    assert "delayed cuptiSubscribe" in notes()
    assert "child 0" in finish(process)[0]


def test_an_exit_that_has_begun_is_not_subscribed_to(looping, viewer, until, stop):
    process = looping(slow=SLOW_LOADING)
    viewer(process)
    until(lambda: "delayed cuptiGetVersion" in notes())
    stop(process)
    assert "delayed cuptiSubscribe" not in notes()


@pytest.mark.parametrize("call", ["Create", "BeginCapture", "GetCaptureInfo_v3"])
def test_if_captures_cannot_be_counted_none_is_ruled_out(looping, viewer, seen, stop, call):
    process = looping(fail=f"cuStream{call}=999")
    viewer(process)
    seen(process, waits_for("stream capture from before"))
    assert f"failed cuStream{call}" in notes()
    assert not has_sampled_pcs()
    stop(process)


def test_calls_that_can_be_spared_cost_no_figure(looping, viewer, seen, stop):
    calls = ("cuGraphDestroy", "cuStreamDestroy", "cuptiActivityEnableAndDump")
    process = looping(fail=",".join(f"{call}=999" for call in calls))
    viewer(process)
    seen(process, sampled)
    assert {f"failed {call}" for call in calls} <= set(notes())
    stop(process)


@pytest.mark.parametrize("way", ["poll", "select", "sleep", "registers"])
def test_the_borrowed_thread_notices_nothing(looping, viewer, file_of, until, stop, way):
    process = looping(f"wait-in {way} fifo", driver_thread=0)
    until(lambda: f"waiting in {way}" in notes())
    viewer(process)
    file_of(process)
    stop(process)


def test_a_draft_of_its_file_is_not_taken_for_the_collectors_answer(
    looping, viewer, seen, until, stop
):
    process = looping(slow=SLOW_LOADING)
    viewer(process)
    folder = until(lambda: next(Path("recordings").glob("run-*"), None))
    with (folder / ".0.draft").open("w") as draft:
        fcntl.lockf(draft, fcntl.LOCK_EX)
        seen(process)
    stop(process)


@pytest.mark.parametrize("way", ["epoll", "malloc", "loader"])
def test_other_threads_are_left_alone(looping, viewer, seen, until, stop, way):
    process = looping(f"thread (wait-in {way} fifo)", LOOP, "join")
    until(lambda: f"waiting in {way}" in notes())
    viewer(process)
    seen(process)
    stop(process)


@pytest.mark.parametrize("way", ["epoll", "malloc"])
def test_with_no_safe_point_nothing_is_loaded(looping, warptop, until, stop, way):
    process = looping(f"wait-in {way} fifo", driver_thread=0)
    until(lambda: f"waiting in {way}" in notes())

    assert "at a point where it is safe" in refusal(warptop, process.pid)
    assert "libwarptop" not in Path(f"/proc/{process.pid}/maps").read_text()
    stop(process)


@pytest.mark.parametrize("seed", range(12))
def test_warptop_may_be_killed_at_any_moment(looping, warptop_path, viewer, seen, stop, seed):
    busy = [
        "thread (until stop (capture) (launch spills 3) (end-capture) (graph 2) (stream-sync))",
        "thread (until stop (alloc) (launch array 2) (free))",
        "thread (wait-in epoll fifo)",
    ]
    process = looping(*busy, LOOP, "join", driver_thread=seed % 2)
    chance = random.Random(seed)
    for _ in range(4):
        killed = viewer(process)
        with pytest.raises(subprocess.TimeoutExpired):
            killed.wait(chance.expovariate(1 / 0.02))
        leave(killed)
    viewer(process)
    seen(process)
    stop(process)


def test_a_program_may_exit_while_the_collector_starts(looping, viewer, until, stop):
    process = looping(slow="cuptiSubscribe=500")
    viewer(process)
    until(lambda: "delayed cuptiSubscribe" in notes())
    stop(process)


def test_a_program_may_destroy_its_context_or_start_a_profiler_while_it_is_quiet(
    looping, viewer, seen, look, until, finish
):
    process = looping(LOOP, "profile (launch theirs 25) (sync)", "destroy")
    first = viewer(process)
    seen(process, sampled)
    leave(first)
    until(lambda: is_quiet(look(process)))
    Path("stop").touch()
    assert "profiled 25\n" in finish(process)[0]


def test_a_program_with_a_profiler_of_its_own_keeps_it(bare, warptop, finish):
    process = bare("start", "profile (touch ready) (await stop) (launch theirs 25) (sync)")
    report = " ".join(warptop("attach", str(process.pid)).stdout.split())
    Path("stop").touch()

    assert "another profiler or debugger already has CUPTI" in report
    assert "profiled 25\n" in finish(process)[0]


def test_a_missing_cupti_is_named_and_the_viewers_then_serves(looping, warptop, stop):
    process = looping(env={"WARPTOP_CUPTI": "/nowhere"})
    plain = {name: value for name, value in os.environ.items() if name != "WARPTOP_CUPTI"}
    assert "CUPTI was not found" in refusal(warptop, process.pid, env=plain)

    done = warptop("attach", "--seconds", "2", str(process.pid), env=standin.environment())
    assert "array" in done.stdout
    stop(process)


def test_the_remedy_for_the_counters_is_one_that_works(looping, viewer, seen, stop):
    process = looping(fail="cuptiProfilerInitialize=35")
    viewer(process)
    seen(process, lambda profile: "a running process cannot be given it" in profile.problems)
    stop(process)


def test_a_program_that_has_not_started_cuda_can_be_tried_again(
    bare, warptop, viewer, seen, until, stop
):
    process = bare("touch ready", "await on", "start", "touch started", LOOP)
    assert "it has yet to start CUDA" in refusal(warptop, process.pid)
    Path("on").touch()
    until(Path("started").exists)
    viewer(process)
    seen(process)
    stop(process)


def test_a_forked_child_is_refused(bare, warptop, stop):
    process = bare("start", "fork (touch ready) (await stop)")
    child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
    assert "was forked from the process that uses the GPU" in refusal(warptop, child)
    stop(process)


def test_a_collector_that_records_elsewhere_is_not_started_twice(
    preloaded, warptop, until, file_of, tmp_path, finish
):
    process = preloaded("start", "await stop", env={"WARPTOP_DIR": "elsewhere"}, driver_thread=1)
    file_of(process, tmp_path / "elsewhere")
    assert "It has the collector already" in refusal(warptop, process.pid)
    Path("stop").touch()
    finish(process)


def test_a_stopped_program_and_a_thread_are_refused(looping, warptop, until, stop):
    process = looping()
    thread = max(int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir())
    assert f"a thread of process {process.pid}" in refusal(warptop, thread)

    process.send_signal(signal.SIGSTOP)
    until(lambda: "\tT " in Path(f"/proc/{process.pid}/status").read_text())
    assert "It is stopped" in refusal(warptop, process.pid)
    process.send_signal(signal.SIGCONT)
    stop(process)


def python_with(*lines, **options):
    """A process that has run them with `driver` loaded, and waits for its input to end."""
    script = ["import ctypes, sys", "driver = ctypes.CDLL('libcuda.so.1')", *lines]
    process = subprocess.Popen(
        [sys.executable, "-c", "\n".join([*script, "print(flush=True)", "sys.stdin.read()"])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        **{"env": standin.environment()} | options,
    )
    assert process.stdout.readline() == b"\n"
    return process


def test_a_program_without_cuda_is_refused(warptop):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        assert "It has not loaded the CUDA driver" in refusal(warptop, process.pid)


def test_a_traced_program_is_refused(warptop):
    with python_with(
        "assert ctypes.CDLL(None).ptrace(0, 0, 0, 0) == 0  # PTRACE_TRACEME"
    ) as process:
        assert f"Process {os.getpid()} is debugging or tracing it" in refusal(warptop, process.pid)


def test_a_sanitized_program_is_refused(warptop):
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    if not Path(runtime).exists():
        pytest.skip("the compiler has no AddressSanitizer")
    sanitized = standin.environment() | {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"}
    with python_with(env=sanitized) as process:
        assert "It runs under a sanitizer" in refusal(warptop, process.pid)


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be another user")
def test_another_users_program_is_refused_with_the_command(warptop):
    with python_with("import os", "os.setuid(65534)") as process:
        assert f"sudo -u nobody warptop attach {process.pid}" in refusal(warptop, process.pid)


def test_missing_permission_is_named_with_its_remedy(warptop_path):
    without = ["setpriv", "--bounding-set=-sys_ptrace"] if os.geteuid() == 0 else []
    with python_with("ctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE") as process:
        command = [*without, warptop_path, "attach", str(process.pid)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert done.returncode == 2
    assert "That takes CAP_SYS_PTRACE" in done.stderr
    assert re.search(r"--cap-add SYS_PTRACE|warptop attach --sudo", " ".join(done.stderr.split()))
