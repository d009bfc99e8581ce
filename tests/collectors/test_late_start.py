"""A late start with no ptrace, so that it also runs under the sanitizers."""

import contextlib
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import standin


@contextlib.contextmanager
def watching(folder):
    """Holds the lock that a viewer does."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)


@pytest.mark.parametrize("version", [26, 130001])
def test_it_starts_goes_quiet_wakes_and_moves(program, collector, look, until, finish, version):
    first, second = Path("recordings/run-first"), Path("recordings/run-second")
    steps = [
        "start",
        f"thread (attach {collector} {first})",
        f"thread (await move) (attach {collector} {second})",
        "until stop (launch array 5 200) (stream-sync)",
        "join",
    ]
    options = {"env": standin.environment(version=version), "text": True}
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    def is_quiet():
        return "last viewer left" in look(process).problems

    def is_sampled():
        profile = look(process)
        is_live = profile["kernels"] and "stopped" not in profile["processes"][0]
        return is_live and profile.has_both_samplers("array")

    first.mkdir(parents=True)
    with contextlib.ExitStack() as stack:
        with watching(first):
            process = stack.enter_context(subprocess.Popen([program, *steps], **options))
            stack.callback(process.kill)
            until(is_sampled)
        until(is_quiet)
        with watching(first):
            until(is_sampled)
        until(is_quiet)

        shutil.rmtree(first)
        second.mkdir()
        with watching(second):
            Path("move").touch()
            until(is_sampled)
            Path("stop").touch()
            stdout, stderr = finish(process)
    assert (stdout.split()[0], stderr) == ("ran", "")
