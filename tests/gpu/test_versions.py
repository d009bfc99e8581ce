"""The samples under real releases of CUPTI, which WARPTOP_TEST_CUPTIS names (support/cupti.py)."""

import ctypes
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import cupti
from support.gpu import launches_by_name
from test_accuracy import LOCAL, disagreements, reference_for

pytestmark = pytest.mark.versions

SAMPLES = ["fma-chain", "indexed-array", "stream-copy"]
# To leave only the wheel's copy, a mount namespace hides the loader's cache and the toolkits.
ISOLATED = """
mount --bind /dev/null /etc/ld.so.cache
for toolkit in /usr/local/cuda* /opt/cuda; do
    [ -d "$toolkit" ] && mount -t tmpfs none "$toolkit"
done
unset CUDA_HOME CUDA_PATH CONDA_PREFIX VIRTUAL_ENV PYTHONPATH HOME
exec "$@"
"""


@pytest.fixture(scope="module")
def reference(ncu, samples):
    return reference_for(ncu, [samples, "--launches", "4", *SAMPLES])


def library_of(run):
    (process,) = run.snapshot["processes"]
    return Path(process["cupti_path"])


def assert_all_it_can_give(run, reference, release):
    assert run.done.returncode == 0
    assert launches_by_name(run.snapshot) == dict.fromkeys(reference, 20)
    assert ("cupti_note" in run.snapshot["processes"][0]) == (release < (12, 9))
    lacks = set() if release >= (12, 9) else set(LOCAL)
    lacks |= set() if release >= (12, 6) else {"occupancy_pct", "dram_bytes_per_s"}
    for kernel in run.kernels:
        assert kernel.stalls["samples"] >= 1000
        assert set(kernel.missing()) <= lacks, kernel.name
        assert all("CUPTI" in why for why in kernel.missing().values())
    assert [each for k in run.kernels for each in disagreements(k, reference[k.name])] == []


@cupti.each(cupti.copies())
def test_a_release_gives_all_that_it_can(record, samples, reference, copy):
    run = record(samples, *SAMPLES, env={"WARPTOP_CUPTI": str(copy.library)})

    assert library_of(run).samefile(copy.library)
    assert_all_it_can_give(run, reference, copy.release)


@cupti.each(cupti.copies(oldest=(12, 6)))
def test_an_exact_capture_gives_local_traffic(record, samples, reference, copy):
    env = {"WARPTOP_CUPTI": str(copy.library)}
    (kernel,) = record(samples, "indexed-array", options=["--exact"], env=env).kernels

    for name, metric in LOCAL.items():
        assert kernel.metrics[name]["source"] == "exact"
        assert kernel[name] == pytest.approx(32 * reference[kernel.name][metric], rel=0.1)


@cupti.each([copy for copy in cupti.copies() if copy.release < (12, 9)])
def test_an_old_one_in_the_program_gives_way(record, warptop, samples, reference, copy):
    checks = json.loads(warptop("doctor", "--format", "json").stdout)["checks"]
    if next(check for check in checks if check["name"] == "CUPTI")["state"] != "ok":
        pytest.skip("no CUPTI of 12.9 or later is installed")
    run = record("env", f"LD_PRELOAD={copy.library}", samples, *SAMPLES)

    assert not library_of(run).samefile(copy.library)
    assert_all_it_can_give(run, reference, (12, 9))


@cupti.each(cupti.copies(oldest=(12, 6)))
def test_a_wheel_serves_as_the_only_copy(record, samples, reference, tmp_path, copy):
    """The samples stand in for the Python of a virtual environment. The loader is told of a folder
    with the driver alone, since it has no cache to find that in."""
    if os.system("unshare --mount true") != 0:
        pytest.skip("mount namespaces are not allowed here")
    site = tmp_path / f"venv/lib/python3.{sys.version_info.minor}/site-packages"
    wheel = site / "nvidia" / ("cu13" if copy.release[0] == 13 else "cuda_cupti") / "lib"
    wheel.mkdir(parents=True)
    shutil.copy(copy.library, wheel)
    for library in copy.library.resolve().parent.glob("libnvperf_*.so"):
        shutil.copy(library, wheel)
    (tmp_path / "venv/bin").mkdir()
    python = shutil.copy(samples, tmp_path / "venv/bin/python")
    isolate = ["unshare", "--mount", "sh", "-c", ISOLATED, "sh", "env"]
    run = record(*isolate, f"LD_LIBRARY_PATH={driver_folder()}", python, *SAMPLES)

    assert library_of(run).parent == wheel
    assert_all_it_can_give(run, reference, copy.release)


def driver_folder():
    ctypes.CDLL("libcuda.so.1")
    mapped = Path("/proc/self/maps").read_text().split()
    return Path(next(path for path in mapped if "/libcuda.so" in path)).parent
