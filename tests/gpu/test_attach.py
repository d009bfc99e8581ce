"""`warptop attach` on programs that were started without it: fifty times at random moments."""

import contextlib
import importlib.util
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.attaching import may_attach
from support.gpu import FRAMEWORKS, kernels_of

pytestmark = [
    pytest.mark.attach,
    pytest.mark.skipif(not may_attach(), reason="this machine does not let warptop attach"),
]

SEED = os.environ.get("WARPTOP_TEST_SEED", "1")
# Each program's number of runs, and of attachments in each. Only the first loads the collector.
PLAN = {
    "threads": (4, 2),
    "capturing": (6, 2),
    "graphs": (4, 2),
    "allocating": (4, 2),
    "silent-capture": (2, 2),
    "training": (2, 5),
}
assert sum(runs * times for runs, times in PLAN.values()) == 50


def until(function, program):
    deadline = time.monotonic() + 60
    while not (result := function()):
        assert program.poll() is None, "the program ended"
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)
    return result


@pytest.fixture
def running(programs):
    """Runs a program round the block, after which it must end with its right output."""

    @contextlib.contextmanager
    def run(name):
        if name == "training" and not importlib.util.find_spec("torch"):
            pytest.skip("torch is not installed")
        command = (
            [sys.executable, FRAMEWORKS / "train_until_stopped.py"]
            if name == "training"
            else [programs / "until_stopped", name]
        )
        for flag in ("ready", "stop"):
            Path(flag).unlink(missing_ok=True)
        debugging = {**os.environ, "WARPTOP_DEBUG": "1"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=debugging) as program:
            try:
                until(Path("ready").exists, program)
                yield program
                Path("stop").touch()
                assert (program.communicate(timeout=30)[0], program.wait()) == ("correct\n", 0)
            finally:
                program.kill()

    return run


@pytest.fixture
def viewers(warptop_path):
    """Starts those that stay until they are killed, or the program ends."""
    started = []

    def start(program):
        command = [warptop_path, "attach", "--seconds", "600", str(program.pid)]
        started.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True))
        return started[-1]

    yield start
    for each in started:
        each.kill()
        each.wait()


def file_of(program):
    return next(Path("recordings").glob(f"run-*/{program.pid}-*.wtr"), None)


@pytest.fixture
def look(warptop, monkeypatch, tmp_path):
    """What has been recorded, without waiting for any disassembly."""
    monkeypatch.setenv("WARPTOP_CUDA_TOOLS", str(tmp_path / "no-tools"))

    def read(program):
        path = until(lambda: file_of(program), program)
        return json.loads(warptop("report", "--format", "json", path.parent).stdout)

    return read


@pytest.mark.parametrize("name", PLAN)
def test_a_program_ends_with_its_right_output(running, viewers, look, name):
    runs, times = PLAN[name]
    chance = random.Random(f"{SEED} {name}")

    def is_quiet():
        return look(program)["processes"][0].get("stopped", False)

    for _ in range(runs):
        with running(name) as program:
            for time_number in range(1, times + 1):
                time.sleep(chance.uniform(0, 0.1))
                viewer = viewers(program)
                until(lambda: not is_quiet() and look(program)["kernels"], program)
                time.sleep(chance.uniform(0, 1))
                # Half of the programs end while they are watched.
                if time_number < times or chance.random() < 0.5:
                    viewer.kill()
                    until(is_quiet, program)


@pytest.mark.parametrize("name", ["threads", "capturing", "allocating"])
def test_stream_launches_get_all_four_figures_and_their_code(running, viewers, look, name):
    def is_complete():
        rows = kernels_of(look(program))
        return rows and not rows[0].missing() and rows[0].function["cubin_crc"] and rows

    with running(name) as program:
        viewers(program)
        assert [row.name for row in until(is_complete, program)] == ["add_one"]


def test_an_earlier_kernel_that_runs_in_graphs_gets_counters_and_its_code(running, viewers, look):
    """CUPTI mostly drops such a kernel's PC samples."""

    def has_the_rest():
        rows = kernels_of(look(program))
        return rows and set(rows[0].missing()) <= {"stalls"} and rows[0].function["cubin_crc"]

    with running("capturing") as program:
        viewers(program)
        until(has_the_rest, program)


def test_beside_an_earlier_capture_there_are_counters_and_a_reason(running, viewers, look):
    def has_counters():
        return [row for row in kernels_of(look(program)) if row["occupancy_pct"] is not None]

    with running("silent-capture") as program:
        viewers(program)
        until(has_counters, program)
        until(lambda: "capture from before" in has_counters()[0].stalls["why"], program)


def test_a_forked_child_is_refused(warptop):
    script = """import ctypes, os, sys, time
assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
if os.fork() == 0:
    print(os.getpid(), flush=True)
    while not os.path.exists("stop"):
        time.sleep(0.01)
    os._exit(0)
sys.exit(os.wait()[1] != 0)"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as program:
        try:
            done = warptop("attach", program.stdout.readline().strip())
        finally:
            Path("stop").touch()

    assert "was forked from the process that uses the GPU" in " ".join(done.stderr.split())
    assert program.returncode == 0
