"""Fixtures for the tests that need a GPU. Without one they all skip.

The routine suite takes three minutes. A test with MARKERS runs only when -m names the nearest.
"""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import gpu

MARKERS = {
    "tuning": "times and judges many builds and samples",
    "complete": "runs each program twice or more",
    "overhead": "runs programs for long enough that the trace is paused",
    "machine": "checks doctor, --sudo and the whole-GPU view",
    "attach": "attaches fifty times to running programs",
    "frameworks": "needs PyTorch, Triton, JAX and CuPy",
    "versions": "needs other releases of CUPTI, in WARPTOP_TEST_CUPTIS",
    "soak": "runs for a minute or more",
}


def pytest_configure(config):
    for marker, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{marker}: {meaning}")


@pytest.fixture(scope="session", autouse=True)
def needs_gpu():
    if not gpu.has_gpu():
        pytest.skip("there is no NVIDIA GPU here")


def pytest_runtest_setup(item):
    marker = next((mark.name for mark in item.iter_markers() if mark.name in MARKERS), None)
    if marker and marker not in item.config.getoption("markexpr"):
        pytest.skip(f"not routine: ask for it with -m {marker}")


@pytest.fixture(autouse=True)
def no_program_outlives_its_test(tmp_path):
    """One that a failed test left running would keep the counters from all later tests."""
    yield
    for path in tmp_path.rglob("*.wtr"):
        with path.open("rb") as file, contextlib.suppress(ProcessLookupError):
            try:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except OSError:
                os.kill(int(path.name.split("-")[0]), signal.SIGKILL)


@pytest.fixture(scope="session")
def code_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def shared_code_cache(private_folders, code_cache, monkeypatch):
    """Each cubin is disassembled once for the whole suite."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(code_cache))


@pytest.fixture(scope="session")
def selected(request):
    """The parameters of the tests that will run, so that a fixture prepares no others."""
    return {item.name.removesuffix("]").partition("[")[2] for item in request.session.items}


@pytest.fixture(scope="session")
def samples(warptop_path):
    return gpu.beside(warptop_path, "warptop-samples", "kernels")


@pytest.fixture(scope="session")
def collector(warptop_path):
    return gpu.beside(warptop_path, "libwarptop.so", "collectors")


@pytest.fixture(scope="session")
def nvcc():
    return gpu.tool("nvcc") or pytest.skip("nvcc is not installed")


@pytest.fixture(scope="session")
def ncu():
    return gpu.ncu if gpu.tool("ncu") else pytest.skip("Nsight Compute is not installed")


@pytest.fixture(scope="session")
def scenarios(nvcc, tmp_path_factory):
    return gpu.build_scenarios(tmp_path_factory.mktemp("scenarios"))


@pytest.fixture(scope="session")
def programs(nvcc, tmp_path_factory):
    return gpu.Programs(tmp_path_factory.mktemp("programs"))


@dataclass
class Run:
    done: subprocess.CompletedProcess
    path: Path
    snapshot: dict

    @property
    def kernels(self):
        return gpu.kernels_of(self.snapshot)

    def kernel(self, name):
        (found,) = (kernel for kernel in self.kernels if kernel.name == name)
        return found


@pytest.fixture
def record(warptop, tmp_path):
    """Runs a command under `warptop record`. A failing test shows what the collector did."""
    paths = (tmp_path / f"run-{number}.json" for number in range(1000))

    def run(*command, options=(), env=None, timeout=60):
        path = next(paths)
        settings = {**os.environ, "WARPTOP_DEBUG": "1", **(env or {})}
        arguments = ["record", "-o", path, *options, "--", *command]
        done = warptop(*arguments, env=settings, timeout=timeout)
        print(done.stdout, done.stderr)
        return Run(done, path, json.loads(path.read_text()))

    return run
