"""The library as a guest in someone else's process."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

WORK = ("start", "launch array 20", "sync")


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.unsanitized
def test_it_links_to_libc_alone(collector):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "-dW", collector))
    # The loader, and the parts that glibc kept apart before 2.34, are libc too.
    others = [name for name in needed if not re.match(r"ld-linux|lib(dl|pthread)\.so", name)]
    assert others == ["libc.so.6"]


@pytest.mark.unsanitized
def test_it_exports_only_its_entry_points(collector):
    symbols = output_of("nm", "-D", "--defined-only", collector).splitlines()
    assert {line.split()[-1] for line in symbols} == {
        "InitializeInjection",
        "InitializeInjectionNvtx2",
        "warptop_attach",
    }


def test_a_bare_preload_says_one_line_and_keeps_its_recording(preloaded, finish, file_of, look):
    process = preloaded(*WORK)
    stdout, stderr = finish(process)
    folder = file_of(process).parent
    assert stdout == "ran 20\n"
    assert stderr == f"warptop: recording to {folder}; watch with `warptop attach {process.pid}`\n"
    assert look(process).has_both_samplers("array")
    for path in (folder.parent, folder, *folder.iterdir()):
        assert path.stat().st_mode & 0o077 == 0, path


def test_a_preloaded_process_that_never_uses_cuda_is_left_alone(preloaded, finish, until, tmp_path):
    process = preloaded("push range", "descriptors", "touch ready", "await end")
    until((tmp_path / "ready").exists)
    assert len(os.listdir(f"/proc/{process.pid}/task")) == 1
    assert "cupti" not in Path(f"/proc/{process.pid}/maps").read_text()
    (tmp_path / "end").touch()
    assert finish(process) == ("open 0 1 2\nran 0\n", "")
    assert not (tmp_path / "recordings").exists()


def test_a_preload_leaves_another_tools_injection_in_place(preloaded, finish, tmp_path):
    process = preloaded(*WORK, env={"CUDA_INJECTION64_PATH": str(tmp_path / "other.so")})
    assert finish(process) == ("ran 20\n", "")
    assert not (tmp_path / "recordings").exists()


def test_its_thread_takes_none_of_the_programs_signals(preloaded, until, tmp_path):
    process = preloaded(*WORK, "touch ready", "await never")
    until((tmp_path / "ready").exists)
    until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) == 2)  # one only asks NVML, and ends
    (thread,) = set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)}
    status = Path(f"/proc/{process.pid}/task/{thread}/status").read_text()
    blocked = int(re.search(r"SigBlk:\s*(\w+)", status)[1], 16)
    for number in set(range(1, 32)) - {signal.SIGKILL, signal.SIGSTOP}:
        assert blocked >> (number - 1) & 1, number


def test_a_forked_child_exits_without_touching_cupti_or_the_recording(record):
    run = record(*WORK, "fork (push range) (pop)", "launch spills 20", "sync")
    assert run.stdout == "child 0\nran 40\n"
    assert (len(run.profile["processes"]), run.profile.launches) == (1, 40)
    assert run.profile.has_both_samplers("spills")


def test_a_child_forked_before_cuda_starts_is_recorded_by_itself(record):
    run = record("fork (start) (launch spills 20) (sync)", *WORK)
    assert [each["state"] for each in run.profile["processes"]] == ["ended", "ended"]
    assert run.profile.kernel("array")["pid"] != run.profile.kernel("spills")["pid"]


def test_a_child_that_execs_is_recorded_and_inherits_no_descriptor(record):
    run = record(*WORK, "fork (exec (descriptors) (start) (launch spills 20) (sync))")
    assert run.stdout == f"open 0 1 2\nran 20\nchild {7 << 8}\nran 20\n"
    assert (len(run.profile["processes"]), run.profile.launches) == (2, 40)


def test_a_forked_child_does_not_keep_its_parents_lock(preloaded, record, until, tmp_path):
    parent = preloaded(*WORK, "fork (touch ready) (await end)", machine=os.getpid())
    try:
        until((tmp_path / "ready").exists)
        parent.kill()
        parent.wait()
        assert record(*WORK, machine=os.getpid()).profile.has_both_samplers("array")
    finally:
        (tmp_path / "end").touch()


def test_a_grandchild_keeps_the_descriptors_that_its_parent_opened(record):
    run = record(*WORK, "fork (fill log 3 20) (descriptors) (fork (descriptors))")
    child, grandchild, *_ = run.stdout.splitlines()
    assert grandchild == child


@pytest.mark.unsanitized
def test_it_imports_no_way_to_end_the_process_or_to_write_to_stdout(collector):
    imported = set(re.findall(r" U (\w+)", output_of("nm", "-D", "--undefined-only", collector)))
    assert "pthread_create" in imported
    barred = {"exit", "__assert_fail", "signal", "sigaction", "printf", "puts", "stdout"}
    assert imported & barred == set()
    # It only passes on the program's own call.
    objects = collector.parent.glob(f"{collector.name}.p/*.o")
    ending = [each.name for each in objects if " U _exit\n" in output_of("nm", each)]
    assert ending == ["hooks_exit_hooks.c.o"]


def test_a_pending_cancellation_does_not_strike_inside_the_collector(record):
    run = record(*WORK, "thread (start) (launch b) (sync) (launch b 20) (cancel) (destroy)", "join")
    assert run.profile["processes"][0]["state"] == "ended"
    assert run.profile.launches == 41


def test_its_line_to_a_closed_pipe_does_not_kill_the_program(preloaded, finish):
    reading, writing = os.pipe()
    os.close(reading)
    process = preloaded(*WORK, streams={"stderr": writing})
    os.close(writing)
    assert finish(process)[0] == "ran 20\n"


def test_its_line_to_a_file_at_the_size_limit_does_not_kill_the_program(preloaded, finish):
    with open("log", "w") as log:
        process = preloaded(*WORK, prefix=["prlimit", "--fsize=0"], streams={"stderr": log})
    assert finish(process)[0] == "ran 20\n"


def test_closed_standard_streams_stay_the_programs_to_open(preloaded, finish, look, tmp_path):
    closed = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    steps = (*WORK, "fill log 0 2", "launch spills 20", "sync")
    process = preloaded(*steps, prefix=closed, env={"STANDIN_NOTES": ""})
    finish(process)
    assert (tmp_path / "log").read_bytes() == b"ran 40\n"
    assert look(process).launches == 40


def test_a_handler_may_exit_while_its_thread_is_held(preloaded, finish, until, look, tmp_path):
    steps = (f"exit-on {signal.SIGUSR1:d}", "start", "until never (launch array) (sync)")
    process = preloaded(*steps, slow="cuptiPCSamplingDisable=300@1-1")
    until(lambda: "delayed" in (tmp_path / "notes").read_text())
    process.send_signal(signal.SIGUSR1)
    finish(process)
    assert look(process)["processes"][0]["state"] == "ended"
    assert look(process).launches > 0
