"""Thirty million launches from a graph with copy and memset nodes: nothing grows."""

import json
import os
import re
import subprocess
import time

import pytest
from support.gpu import kernels_of, resident_bytes

pytestmark = pytest.mark.soak

MIB = 1 << 20


@pytest.mark.parametrize("overhead", ["", "100"], ids=["default", "fully-traced"])
def test_memory_and_the_recording_stay_flat(warptop, collector, scenarios, tmp_path, overhead):
    env = {**os.environ, "CUDA_INJECTION64_PATH": str(collector), "WARPTOP_DEBUG": "1"}
    env["WARPTOP_OVERHEAD"] = overhead
    log = tmp_path / "log"
    host, disk = [], []

    with (
        log.open("w") as file,
        subprocess.Popen(
            [scenarios, "soak"], env=env, stdout=subprocess.PIPE, stderr=file, text=True
        ) as program,
    ):
        while program.poll() is None:
            host.append(resident_bytes(program.pid))
            disk.append(sum(each.stat().st_size for each in tmp_path.rglob("*.wtr")))
            time.sleep(0.5)
        output = program.stdout.read()
    errors = log.read_text()
    device = [int(each) for each in re.findall(r"GPU bytes in use: (\d+)", errors)]
    snapshot = json.loads(warptop("report", "recordings", "--format", "json").stdout)
    # The driver may run a small copy as a kernel of its own.
    (row,) = (kernel.row for kernel in kernels_of(snapshot) if kernel.name == "work")
    half = len(host) // 2
    print(errors, "host MiB:", *(each // MIB for each in host))
    print(
        f"soak: {len(host) / 2} s; host MiB {max(host[:half]) / MIB:.0f} then",
        f"{max(host[half:]) / MIB:.0f}; GPU MiB {device[0] / MIB:.0f} then {device[-1] / MIB:.0f};",
        f"recording at most {max(disk) / MIB:.1f} MiB; lost {snapshot['lost_records']};",
        f"held {snapshot['held_ns'] / 1e9:.2f} s,",
        f"at most {snapshot['longest_hold_ns'] / 1e6:.0f} ms",
    )

    assert program.returncode == 0
    assert "counted 30000000" in output
    assert row["launches"] == row["timed_launches"] + row.get("counted_launches", 0) == 30_000_000
    assert (row["timed_launches"] == 30_000_000) == bool(overhead)
    assert row["min_ns"] > 0
    assert max(host[half:]) <= max(host[:half]) + 32 * MIB
    # A reading in a turn of PC sampling includes its buffer.
    assert min(device[-3:]) <= min(device[:3]) + 8 * MIB
    assert max(disk) < 4 * MIB
