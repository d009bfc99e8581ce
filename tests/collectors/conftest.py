"""Fixtures that run the stand-in's program under the collector. Nothing here is measured."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import standin

OWN_STATUS = 7


class Profile(dict):
    """A snapshot."""

    @property
    def launches(self):
        return sum(kernel["launches"] for kernel in self["kernels"])

    @property
    def problems(self):
        return "\n".join(each.get("problem", "") for each in self["processes"] + self["devices"])

    def kernel(self, name):
        (found,) = (kernel for kernel in self["kernels"] if kernel["name"] == name)
        return found

    def occupancy(self, name):
        return self.kernel(name)["metrics"]["occupancy_pct"]

    def stalls(self, name):
        return self["functions"][self.kernel(name)["function"]]["stalls"]

    def has_both_samplers(self, name):
        return self.occupancy(name)["source"] == self.stalls(name)["source"] == "sampled"


@dataclass
class Run:
    stdout: str
    stderr: str
    profile: Profile
    notes: list
    snapshot: Path

    @property
    def kernels_run(self):
        return int(self.stdout.split()[-1])


@pytest.fixture
def program():
    return standin.folder() / "program"


@pytest.fixture
def collector():
    return standin.folder().parents[2] / "collectors/libwarptop.so"


@pytest.fixture
def record(warptop, program, tmp_path):
    """Runs steps or a script under `warptop record`, and checks that it ended in its own way."""

    def run(*steps, options=(), script=None, streams=None, **settings):
        snapshot, notes = tmp_path / "run.json", tmp_path / "notes"
        snapshot.unlink(missing_ok=True)
        notes.write_text("")
        done = warptop(
            *("record", "-o", snapshot, *options, "--"),
            *(("sh", "-c", script) if script else (program, *steps)),
            env=standin.environment(notes=notes, **settings),
            **streams or {},
        )
        assert done.returncode == OWN_STATUS, done.stderr
        assert script or done.stdout.splitlines()[-1].startswith("ran ")
        profile = Profile(json.loads(snapshot.read_text()))
        return Run(done.stdout, done.stderr, profile, notes.read_text().splitlines(), snapshot)

    return run


@pytest.fixture
def preloaded(program, collector, tmp_path):
    """Starts steps with a bare LD_PRELOAD. Their notes go to ./notes."""
    started = []

    def start(*steps, prefix=(), env=None, streams=None, **settings):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        (tmp_path / "notes").touch()
        started.append(
            subprocess.Popen(
                [*prefix, "env", f"LD_PRELOAD={collector}", program, *steps],
                env=standin.environment(notes=tmp_path / "notes", **settings) | (env or {}),
                text=True,
                **pipes | (streams or {}),
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def finish():
    """Waits for a preloaded program to end in its own way, and returns its stdout and stderr."""

    def wait(process):
        stdout, stderr = process.communicate(timeout=60)
        assert process.returncode == OWN_STATUS, stderr
        return stdout, stderr

    return wait


@pytest.fixture
def until():
    """Polls until the function returns something true, and returns that."""

    def poll(function):
        deadline = time.monotonic() + 60
        while not (result := function()):
            assert time.monotonic() < deadline, "it never came about"
            time.sleep(0.01)
        return result

    return poll


@pytest.fixture
def file_of(tmp_path, until):
    """A preloaded process's file in its recording."""
    return lambda process, root=tmp_path / "recordings": until(
        lambda: next(root.glob(f"run-*/{process.pid}-*.wtr"), None)
    )


@pytest.fixture
def look(warptop, file_of):
    """What a preloaded process has recorded so far."""

    def read(process, *root):
        done = warptop("report", "--format", "json", file_of(process, *root).parent)
        assert done.returncode == 0, done.stderr
        return Profile(json.loads(done.stdout))

    return read
