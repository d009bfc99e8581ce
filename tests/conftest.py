"""Fixtures for every Python test. $WARPTOP names the program under test."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.nvdisasm import Nvdisasm
from support.terminal import Terminal

ROOT = Path(__file__).resolve().parent.parent

DRIVERS = {
    "missing": "int not_a_driver;",
    "no_gpu": "int cuInit(unsigned f) { return 100; } int cuDeviceGetCount(int *n) { return 3; }",
    "ready": "int cuInit(unsigned f) { return 0; } int cuDeviceGetCount(int *n) { return !++*n; }",
}

# Meson puts the libraries that a test depends on in its path. Only tests that ask get the stand-in.
os.environ["LD_LIBRARY_PATH"] = ":".join(
    folder for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if "/tests/" not in folder
)


def pytest_addoption(parser):
    parser.addoption("--shard", default="1/1", metavar="K/N", help="every Nth test, from the Kth")


def pytest_collection_modifyitems(config, items):
    shard, shards = map(int, config.getoption("--shard").split("/"))
    items[:] = items[shard - 1 :: shards]


@pytest.fixture(scope="session", autouse=True)
def usual_signals():
    """nohup and a script's `&` ignore some signals. A handler, unlike that, is not inherited."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def drivers(tmp_path_factory):
    root = tmp_path_factory.mktemp("drivers")
    for name, source in DRIVERS.items():
        (root / name).mkdir()
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", root / name / "libcuda.so.1"]
        subprocess.run(command, input=source, text=True, check=True)
    return root


@pytest.fixture(scope="session")
def warptop_path():
    return Path(os.environ.get("WARPTOP", ROOT / "build/tui/warptop")).resolve()


@pytest.fixture(scope="session")
def toolkit(warptop_path):
    """Without it there are no occupancy limits, and no collector to start programs with."""
    command = [warptop_path, "occupancy", "--arch=sm_90", "--registers=32", "--block=32"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "without the CUDA toolkit" in done.stderr:
        pytest.skip("warptop was built without the CUDA toolkit")


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """./dev test names one for all the suites, so that each cubin is disassembled once."""
    return os.environ.get("WARPTOP_TEST_CACHE") or str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch, shared_cache):
    """Keeps each test's recordings and snapshots to itself."""
    monkeypatch.setenv("WARPTOP_DIR", str(tmp_path / "recordings"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CACHE_HOME", shared_cache)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def warptop(warptop_path):
    """Runs warptop with no terminal."""

    def run(*args, timeout=240, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("text", True)
        return subprocess.run(
            [warptop_path, *args],
            capture_output=True,
            start_new_session=True,
            timeout=timeout,
            check=False,
            **options,
        )

    return run


@pytest.fixture
def nvdisasm(tmp_path, monkeypatch):
    """A stand-in, and the only one that warptop finds."""
    tool = Nvdisasm(tmp_path / "stand-in-tools")
    monkeypatch.setenv("WARPTOP_CUDA_TOOLS", str(tool.folder))
    yield tool
    tool.release()


@pytest.fixture
def terminal():
    """Starts commands in terminals of their own."""
    opened = []

    def start(*command, **options):
        opened.append(Terminal(command, **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()
