"""What the GPU tests and the benchmark share: building programs, and reading snapshots and ncu."""

import csv
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GPU_TESTS = Path(__file__).resolve().parents[1] / "gpu"
FRAMEWORKS = GPU_TESTS / "frameworks"


def has_gpu():
    probe = "import ctypes, sys; sys.exit(ctypes.CDLL('libcuda.so.1').cuInit(0))"
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, check=False)
    return done.returncode == 0


def tool(name):
    """A program of the CUDA toolkit, or None."""
    return shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")


def beside(warptop, name, build_folder):
    """A file that is installed with warptop, or is in its build tree."""
    root = warptop.parent.parent
    places = [root / build_folder / name, *root.glob(f"lib*/**/warptop/{name}")]
    return next(place for place in places if place.exists())


def build_scenarios(folder, arch="native"):
    def build(source):
        relocatable = ["-rdc=true"] if source.stem == "nested" else []
        target = folder / f"{source.stem}.o"
        subprocess.run([*nvcc, *relocatable, "-lineinfo", "-c", source, "-o", target], check=True)
        return target

    nvcc = [tool("nvcc"), f"-arch={arch}", "-std=c++17"]
    with ThreadPoolExecutor() as pool:
        objects = list(pool.map(build, (GPU_TESTS / "scenarios").glob("*.cu")))
    subprocess.run([*nvcc, *objects, "-lcuda", "-o", folder / "scenarios"], check=True)
    return folder / "scenarios"


class Programs:
    """`programs / "name"` is that source of programs/, built when it is first asked for."""

    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, name):
        program, source = self.folder / name, GPU_TESTS / f"programs/{name}.cu"
        if not program.exists():
            options = ["-arch=native", "-O2", "-g", "-lineinfo", "-lcuda"]
            subprocess.run([tool("nvcc"), source, *options, "-o", program], check=True)
        return program


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def plain_name(name):
    return re.sub(r"^void |\(.*", "", name.replace("(int)", ""))


def ncu(command, metrics, *options):
    """Each kernel's name, with a dictionary of metrics for each of its profiled launches."""
    settings = ["--clock-control", "none", "--cache-control", "none", "--print-units", "base"]
    table = ["--csv", "--page", "raw", "--metrics", ",".join(metrics)]
    output = subprocess.run(
        [tool("ncu"), *settings, *table, *options, *command],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    ).stdout
    _units, *rows = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
    kernels = {}
    for row in rows:
        values = {metric: float(row[metric].replace(",", "")) for metric in metrics}
        kernels.setdefault(plain_name(row["Kernel Name"]), []).append(values)
    return kernels


class Kernel:
    """A row of a snapshot, with its function."""

    def __init__(self, snapshot, row):
        self.row = row
        self.function = snapshot["functions"][row["function"]]
        self.name = plain_name(row["name"])
        self.metrics = row["metrics"]
        self.stalls = self.function["stalls"]

    def __getitem__(self, metric):
        return self.metrics[metric]["value"]

    def four_figures(self):
        """Occupancy, stalls, local traffic and throughput, as readings."""
        names = ("occupancy_pct", "local_load_bytes", "local_store_bytes", "dram_bytes_per_s")
        return {"stalls": self.stalls, **{name: self.metrics[name] for name in names}}

    def missing(self):
        figures = self.four_figures().items()
        return {name: each["why"] for name, each in figures if each["source"] == "unknown"}

    def is_fresh(self):
        figures = self.four_figures().values()
        return not self.missing() and not any(each.get("stale") for each in figures)


def kernels_of(snapshot):
    return [Kernel(snapshot, row) for row in snapshot["kernels"]]


def launches_by_name(snapshot):
    counts = Counter()
    for kernel in kernels_of(snapshot):
        counts[kernel.name] += kernel.row["launches"]
    return dict(counts)


def rounds_per_s(output):
    return float(re.search(r"([\d.]+) rounds/s", output)[1])


def launches_printed(output):
    """From a scenario's `launched KERNEL N` lines, or the samples' `NAME: N launches`."""
    counts = Counter()
    for line in output.splitlines():
        if match := re.match(r"launched (\S+) (\d+)$", line) or re.match(r"(\S+): (\d+) l", line):
            counts[match[1].replace("-", "_")] += int(match[2])
    return dict(counts)
