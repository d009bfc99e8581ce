"""What each sample must be told, for the tests on recordings and those on a GPU."""

import json
import re
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[2] / "kernels"

# Each slow kernel's first finding, and words of the source line that it must name.
SLOW = {
    "indexed_array": ("indexed-array", "// indexed at run time"),
    "indexed_array_capped": ("indexed-array", "// indexed at run time"),
    "register_spill": ("register-spill", "every cell stays live"),
    "registers_capped": ("register-spill", "every cell stays live"),
    "exposed_latency": ("exposed-latency", "too few warps to hide this wait"),
    "small_grid": ("small-grid", "most SMs get no block"),
    "tail_wave": ("tail-wave", "the last few blocks run alone"),
    "uncoalesced": ("uncoalesced", "neighbouring threads are a row apart"),
    "scattered_read": ("uncoalesced", "the scattered load"),
    "bank_conflicts": ("bank-conflicts", "the warp reads a column"),
    "fp64": ("fp64", "double literals"),
    "slow_math": ("slow-math", "an exact root and an exact division"),
    "divergence": ("divergence", "only some threads of the warp get here"),
    "barrier": ("barrier", "the other warps wait here"),
    "atomics": ("atomics", "every warp adds to the same words"),
    "debug_build": ("debug-build", "void KERNEL("),
}

# Likewise. These are recorded in a run of their own, and each has a mended form.
MORE_SLOW = {
    "constant_divergence": ("constant-divergence", "each thread reads its own constant"),
    "scattered_gather": ("scattered-gather", "wherever the list says"),
    "low_reuse": ("low-reuse", "a load for each multiply-add"),
    "narrow_access": ("narrow-access", "one byte for each thread"),
    "imbalance": ("imbalance", "a few blocks stay here long after the rest"),
    "shallow_pipeline": ("shallow-pipeline", "the tensor cores wait for this"),
}
MORE_MENDED = {name: f"{name}_mended" for name in MORE_SLOW}

MENDED = {
    name: f"{name}_mended"
    for name in SLOW
    if name not in {"indexed_array_capped", "registers_capped", "scattered_read"}
}

# What each healthy kernel is judged by, on a data-centre GPU.
HEALTHY = {
    "stream_copy": "DRAM",
    "coalesced_read": "DRAM",
    "l2_resident": "L2",
    "fma_chain": "FMA",
    "registers_free": "FMA",
    "tiled_sgemm": "FMA",
}


def by_name(*snapshots):
    return {row["name"].split("(")[0]: row for each in snapshots for row in each["kernels"]}


def problems(row):
    return [finding["id"] for finding in row["findings"] if finding["problem"]]


def source_line(finding):
    (path,) = KERNELS.rglob(Path(finding["file"]).name)
    return path.read_text().splitlines()[finding["line"] - 1]


def check_slow(name, row, suspected=False):
    """The first finding is the planted cause, on its line, and as sure as the evidence allows."""
    expected, words = (SLOW | MORE_SLOW)[name]
    assert problems(row)[:1] == [expected], (row["verdict"], row["findings"])
    first = row["findings"][0]
    assert words in source_line(first), first
    assert first["suspected"] == suspected, first
    assert ("--exact" in first["check"]) == first["suspected"], first


def blind(snapshot):
    """A copy in which no address can be emulated, so that the rules have only the samples."""
    return json.loads(json.dumps(snapshot).replace("SR_TID.X", "SR_CLOCKLO"))


UNSEEN = KERNELS.parent / "tests" / "gpu" / "unseen" / "kernels.cu"


def unseen_expectations():
    """Each kernel's first finding, from the comment above it."""
    pattern = r"/\* ([a-z0-9-]+) \*/\n__global__ void (?:__launch_bounds__\(.*?\) )?(\w+)\("
    return {name: finding for finding, name in re.findall(pattern, UNSEEN.read_text())}


def first_finding(row):
    return row["findings"][0]["id"] if row["findings"] else None
