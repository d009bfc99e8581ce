import functools
import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.planted import by_name
from support.recording import Recording

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
SNAPSHOTS = Path(__file__).parent / "snapshots"


@pytest.fixture(scope="session")
def real(warptop_path, tmp_path_factory):
    """A real recording's JSON report. Without tools, warptop finds no nvdisasm."""
    folder = tmp_path_factory.mktemp("findings")

    @functools.cache
    def load(name, pattern=".", tools=True):
        settings = {**os.environ, "XDG_CACHE_HOME": str(folder / str(tools))}
        if not tools:
            settings["WARPTOP_CUDA_TOOLS"] = str(folder)
        elif not shutil.which("nvdisasm", path=f"{os.environ['PATH']}:/usr/local/cuda/bin"):
            pytest.skip("needs nvdisasm")
        command = [warptop_path, "report", "--format=json", "--kernel", pattern, RECORDINGS / name]
        return json.loads(subprocess.check_output(command, env=settings, timeout=120))

    return load


@pytest.fixture(scope="module")
def rows(warptop_path):
    """A real snapshot's rows by name, after an edit to its text."""

    @functools.cache
    def load(name, edit=str):
        text = edit(gzip.decompress((SNAPSHOTS / f"{name}.json.gz").read_bytes()).decode())
        command = [warptop_path, "report", "--format=json", "-"]
        return by_name(json.loads(subprocess.check_output(command, input=text, text=True)))

    return load


@pytest.fixture
def run(tmp_path):
    """A live, hand-made process with no kernels yet."""
    with Recording(tmp_path / "run-1-test") as recording:
        yield recording


@pytest.fixture
def report(warptop, run):
    """Of the hand-made process: parsed if it is JSON."""

    def load(form="json", path=run.folder):
        done = warptop("report", "--format", form, path)
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout) if form == "json" else done.stdout

    return load


@pytest.fixture
def only(report):
    """Its one row."""

    def load():
        (row,) = report()["kernels"]
        return row

    return load
