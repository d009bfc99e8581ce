"""`warptop attach`: finding a recording, following it, and leaving it."""

import os
from pathlib import Path

import pytest
from runs import (
    UNTIL_RELEASED,
    announced,
    archived,
    launches,
    one_message,
    recordings,
    release,
    stand_in,
)
from support.recording import Recording

# Above the kernel's limit.
NO_PID = 4194305


def preloaded(pid, kernel="_Z10copy_statePfPKf", command="./first"):
    """A hand-made running process, where a bare preload would put it."""
    folder = Path(os.environ["WARPTOP_DIR"]) / f"run-{pid}-byhand"
    run = Recording(folder, pid=pid, command=[command])
    run.first = run.kernel(kernel, launches=100)
    run.status()
    return run


def test_with_nothing_to_attach_to_it_gives_the_preload_line(warptop, tree):
    said = one_message(warptop("attach"), 2)
    assert f"LD_PRELOAD={tree}/collectors/libwarptop.so" in said


def test_the_only_running_program_needs_no_name(warptop):
    preloaded(11, "_Z3oldv").end()
    with preloaded(12):
        report = warptop("attach").stdout
    assert "copy_state" in report
    assert "old" not in report.split()


def test_several_are_listed_and_chosen_by_pid_or_folder(warptop):
    short, long = str(NO_PID) + "1", str(NO_PID) + "12"
    with preloaded(int(short)), preloaded(int(long), "_Z9fma_chainPf", "./sec\033ond") as second:
        listing = one_message(warptop("attach"), 2)
        assert f"pid {short}  ./first" in listing
        assert f"pid {long}" in listing
        assert "\033" not in listing
        assert "fma_chain" not in warptop("attach", short).stdout
        assert "fma_chain" in warptop("attach", long).stdout
        assert "fma_chain" in warptop("attach", second.folder).stdout
        assert f"process {NO_PID} is not" in one_message(warptop("attach", str(NO_PID)), 2)


def test_a_planted_link_among_the_recordings_is_passed_over(warptop):
    with Recording("elsewhere", pid=NO_PID):
        Path(os.environ["WARPTOP_DIR"]).mkdir()
        Path(os.environ["WARPTOP_DIR"], f"run-{NO_PID}-link").symlink_to(
            Path("elsewhere").resolve()
        )
        assert "not being recorded" in one_message(warptop("attach", str(NO_PID)), 2)


def test_it_follows_a_growing_recording_and_can_quit_and_attach_again(terminal, warptop_path):
    with preloaded(11) as run:
        screen = terminal(warptop_path, "attach")
        screen.wait_for("copy_state")
        run.kernel("_Z9fma_chainPf")
        run.status()
        screen.wait_for("fma_chain")
        screen.press("q")
        assert screen.wait_for_exit() == 0
        assert (recordings(), archived("")) == ([run.folder], [])

        run.compact()
        screen = terminal(warptop_path, "attach", "11")
        screen.wait_for("fma_chain")
        run.launch(run.first, 5)
    screen.press("q")
    assert screen.wait_for_exit() == 0
    (snapshot,) = archived("")
    assert launches(snapshot) == {"copy_state": 105, "fma_chain": 100}
    assert recordings() == []


@pytest.mark.parametrize("reason", ["filtered", "elsewhere", "unsaved"])
def test_an_ended_recording_stays_unless_it_is_warptops_and_saved_whole(
    terminal, warptop_path, reason
):
    run = preloaded(11)
    run.end()
    folder = run.folder.rename("run-kept") if reason == "elsewhere" else run.folder
    options = ["--kernel", "copy"] if reason == "filtered" else []
    env = {"XDG_STATE_HOME": "/proc/absent"} if reason == "unsaved" else {}
    screen = terminal(warptop_path, "attach", *options, folder, env=env)
    screen.wait_for("copy_state")
    screen.press("q")
    assert screen.wait_for_exit() == (2 if reason == "unsaved" else 0)
    assert (folder / run.path.name).exists()


def test_a_recording_in_use_is_removed_by_the_last_to_leave(start, terminal, warptop_path):
    process = start("record", "-o", "run.json", *stand_in(UNTIL_RELEASED))
    screen = terminal(warptop_path, "attach", announced())
    screen.wait_for("copy_state")
    release()
    assert process.wait(30) == 0
    assert len(recordings()) == 1
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert recordings() == []


def test_a_recording_with_a_file_that_was_left_out_is_kept(terminal, warptop_path):
    with preloaded(11) as run:
        (run.folder / "12-newer.wtr").write_bytes(b"warptop-rec\n\x09\0\0\0")
        screen = terminal(warptop_path, "attach")
        screen.wait_for("12-newer.wtr")
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert len(archived(".json")) == 1
    assert recordings() == [run.folder]
