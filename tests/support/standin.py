"""The stand-in driver and CUPTI of tests/collectors/standin, which are for faults, not figures."""

import os
import uuid
from pathlib import Path

import pytest


def folder():
    """Where they are built. Skips the test if they are not."""
    root = Path(__file__).resolve().parents[2]
    built = Path(os.environ.get("WARPTOP", root / "build/tui/warptop")).resolve().parents[1]
    path = Path(os.environ.get("WARPTOP_STANDIN", built / "tests/collectors/standin"))
    if not (path / "libcupti.so.13").exists():
        pytest.skip("the stand-in driver is built only with the CUDA toolkit")
    return path


def settings(**wanted):
    """The variables that put it in place: settings(fail="cuInit=100", mps=1)."""
    named = {f"STANDIN_{name.upper()}": str(value) for name, value in wanted.items()}
    return {"LD_LIBRARY_PATH": str(folder()), "WARPTOP_CUPTI": str(folder()), **named}


def environment(**wanted):
    return {**os.environ, **settings(**wanted)}


def gpu_uuid(index):
    """Of a stand-in GPU, beside_nvml."""
    return f"GPU-{uuid.UUID(bytes=f'fake{index}-{os.getpid()}'.encode().ljust(16, bytes(1)))}"


def beside_nvml(**wanted):
    """The variables that add tests/screen/fake_nvml.c, with these settings of its own."""
    nvml = os.environ.get("WARPTOP_FAKE_NVML", folder().parents[1] / "screen")
    named = {f"FAKE_NVML_{name.upper()}": str(value) for name, value in wanted.items()}
    return {"LD_LIBRARY_PATH": f"{folder()}:{nvml}", "STANDIN_MACHINE": str(os.getpid()), **named}
