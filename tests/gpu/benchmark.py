#!/usr/bin/env python3
"""What warptop costs, beside Nsight Systems and Nsight Compute. docs/performance.md has the method.

benchmark.py WARPTOP [--rounds N] [--cycle SECONDS] [PART...]
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import gpu
from support.terminal import Terminal

MIB = 1 << 20
# From one steady burst to the next.
BURST_S = 5
# Student's t for 95%, by the number of rounds.
T_95 = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78, 6: 2.57, 7: 2.45, 8: 2.36, 9: 2.31, 10: 2.26}
NCU = ["--clock-control", "none", "--cache-control", "none"]
SAME_METRICS = (
    "sm__warps_active.avg.pct_of_peak_sustained_active,dram__bytes.sum.per_second,"
    "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum,l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"
)
EIGHT = ["indexed-array", "registers-free", "registers-capped", "scattered-read"]
EIGHT += ["coalesced-read", "stream-copy", "fma-chain", "tiled-sgemm"]


def interval(values, unit, digits=2):
    spread = T_95[len(values)] * statistics.stdev(values) / len(values) ** 0.5
    return f"{statistics.mean(values):.{digits}f} ± {spread:.{digits}f}{unit}"


def say(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def seconds_of(command, **options):
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True, timeout=300, **options)
    return time.perf_counter() - start


def cpu_s(stat):
    fields = stat.read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def collector_cpu_s(pid):
    """The worker's, or None, and that of all threads, ended ones too, but the program's own: the
    main one and those for PyTorch's backward pass."""
    process = Path("/proc", str(pid))
    own_s, worker_s = 0, None
    # Oldest first, because threads that the worker starts inherit its name.
    for task in sorted((process / "task").iterdir(), key=lambda task: int(task.name)):
        name = (task / "comm").read_text().strip()
        if task.name == str(pid) or name.startswith("pt_autograd"):
            own_s += cpu_s(task / "stat")
        elif name == "warptop" and worker_s is None:
            worker_s = cpu_s(task / "stat")
    return {"worker_s": worker_s, "cpu_s": cpu_s(process / "stat") - own_s}


def first_kernel_ns(snapshot):
    activity = snapshot["activities"][0]
    kernels = [event for event in activity["events"] if event["kind"] == "kernel"]
    last_ns = max(event["start_ns"] + event["duration_ns"] for event in kernels)
    return activity["events_start_ns"] + last_ns - activity["span_ns"]


class Run(NamedTuple):
    rate: float
    output: str
    looks: list


def is_fresh(kernel):
    return not kernel.missing() and not any(
        each.get("stale") for each in kernel.four_figures().values()
    )


def costs_of(bare, run, long_s):
    """Of a run under warptop, in its steady part."""
    looks = [look for look in run.looks if look["snapshot"] and look["worker_s"] is not None]
    steady = [look for look in looks if look["at_s"] >= looks[-1]["at_s"] - long_s]
    span_s = steady[-1]["at_s"] - steady[0]["at_s"]
    first, last = steady[0]["snapshot"], steady[-1]["snapshot"]
    held_ms = [look["snapshot"]["held_ns"] / 1e6 for look in steady]
    log = steady[-1]["output"].removeprefix(steady[0]["output"])
    holds_ms = [int(ms) for ms in re.findall(r"held the program for (\d+) ms", log)]

    def rate(count):
        return (count(last) - count(first)) / (last["elapsed_ns"] - first["elapsed_ns"]) * 1e9

    def pct_of_a_core(whose):
        return 100 * (steady[-1][whose] - steady[0][whose]) / span_s

    def peak_bytes(each):
        return max(look["host"] for look in each.looks)

    costs = {
        "launches/s": rate(lambda each: sum(row["launches"] for row in each["kernels"])),
        "PC samples/s": rate(lambda each: sum(f["stalls"]["samples"] for f in each["functions"])),
        "% of GPU time with four fresh figures": sum(
            kernel["time_pct"] for kernel in gpu.kernels_of(last) if is_fresh(kernel)
        ),
        "% of the time held": rate(lambda each: each["held_ns"]) / 1e7,
        "ms held in the worst second": max(b - a for a, b in pairwise(held_ms)),
        "ms held in the worst tick": max(holds_ms, default=0),
        "% of a core in the collector": pct_of_a_core("cpu_s"),
        "% of a core in its worker": pct_of_a_core("worker_s"),
        "MiB more host memory": (peak_bytes(run) - peak_bytes(bare)) / MIB,
        "records lost": last["lost_records"],
    }
    device = [re.search(r"(\d+) GPU bytes", each.output) for each in (bare, run)]
    if all(device):
        costs["MiB more GPU memory"] = (int(device[1][1]) - int(device[0][1])) / MIB
    return costs


class Bench:
    def __init__(self, arguments, folder):
        self.warptop = arguments.warptop.resolve()
        self.rounds = arguments.rounds
        self.cycle = arguments.cycle
        self.folder = folder
        self.samples = gpu.beside(self.warptop, "warptop-samples", "kernels")
        self.collector = gpu.beside(self.warptop, "libwarptop.so", "collectors")
        self.scenarios = gpu.build_scenarios(folder)
        bundled = Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-*/nsys")
        self.nsys = gpu.tool("nsys") or next(bundled, None)
        self.recordings = folder / "recordings"

    def injected(self, **settings):
        shutil.rmtree(self.recordings, ignore_errors=True)
        paths = {"CUDA_INJECTION64_PATH": self.collector, "NVTX_INJECTION64_PATH": self.collector}
        return {**os.environ, **paths, "WARPTOP_DIR": self.recordings, **settings}

    def snapshot(self):
        """Of the recording so far, without disassembling; None before there is one."""
        command = [self.warptop, "report", self.recordings, "--format", "json"]
        env = {**os.environ, "WARPTOP_CUDA_TOOLS": self.folder}
        done = subprocess.run(command, env=env, capture_output=True, check=False)
        return json.loads(done.stdout) if done.returncode == 0 else None

    def watch(self, command, env, looks=False):
        """Runs a load, and takes a look each second until it prints its rate."""
        seen, output = [], self.folder / "output"
        with (
            output.open("w") as file,
            subprocess.Popen(command, env=env, stdout=file, stderr=file) as program,
        ):
            while program.poll() is None:
                try:
                    look = {**collector_cpu_s(program.pid), "at_s": time.monotonic()}
                    look["host"] = gpu.resident_bytes(program.pid)
                    look["output"] = output.read_text()
                    if "rounds/s" not in look["output"]:
                        seen.append({**look, "snapshot": self.snapshot() if looks else None})
                    program.wait(1)
                except (subprocess.TimeoutExpired, OSError):
                    continue
        text = output.read_text()
        if "rounds/s" not in text:
            raise RuntimeError(f"{command[0]} printed no rate:\n{text}")
        return Run(gpu.rounds_per_s(text), text, seen)

    def run_load(self, tool, load, long_s):
        """load gives the command for a steady time, and for whether warptop must settle first."""
        command, env = load(min(long_s / 3, 1.5), False), None
        if tool == "warptop":
            command, env = load(long_s, True), self.injected(WARPTOP_DEBUG="1")
        elif tool == "warptop --trace-only":
            env = self.injected(WARPTOP_TRACE_ONLY="1")
        elif tool == "warptop --overhead 5":
            command, env = load(3, True), self.injected(WARPTOP_OVERHEAD="5")
        elif tool == "Nsight Systems":
            options = ["-t", "cuda", "-s", "none", "--cpuctxsw=none", "--cuda-graph-trace=node"]
            report = ["-f", "true", "-o", self.folder / "nsys"]
            command = [self.nsys, "profile", *options, *report, *load(0.5, False)]
        return self.watch(command, env, tool == "warptop")

    def steady(self, name, load, long_s, launches_in_round=None, more_tools=()):
        tools = ["bare", "warptop", "warptop --trace-only", *more_tools]
        tools += ["Nsight Systems"] * bool(self.nsys)
        runs = {tool: [] for tool in tools}
        for number in range(self.rounds):
            for tool in tools[:: -1 if number % 2 else 1]:
                runs[tool].append(self.run_load(tool, load, long_s))
            rates = (f"{tool} {runs[tool][-1].rate}" for tool in tools)
            print(f"{name}, rounds a second:", "; ".join(rates), file=sys.stderr)
        pairs = list(zip(runs["bare"], runs["warptop"], strict=True))
        costs = [costs_of(bare, run, long_s) for bare, run in pairs]
        launches_in_round = launches_in_round or round(costs[0]["launches/s"] / pairs[0][1].rate)

        def slowdown(tool, base):
            both = zip(runs[base], runs[tool], strict=True)
            return interval([100 * (one.rate / other.rate - 1) for one, other in both], "%")

        for tool in tools:
            launches = statistics.mean(run.rate for run in runs[tool]) * launches_in_round
            say(name, tool, slowdown(tool, "bare"), f"{launches:,.0f} launches/s")
        if self.nsys:
            say(name, "warptop, against Nsight Systems", slowdown("warptop", "Nsight Systems"))
        for what in costs[0]:
            say(name, "warptop, each round", what, *(f"{each[what]:,.1f}" for each in costs))

    def looping(self, *command):
        def load(seconds, settles):
            warm_up_s = 3 if settles else min(seconds, 3)
            return [*command, str(max(seconds, 3 if settles else 0) + warm_up_s)]

        return load

    def part_samples(self):
        self.steady("samples", self.looping(self.samples, "--seconds"), self.cycle, 7)

    def training(self, batch, warm_up_steps):
        """Every tool gets the whole warm-up: a GPU at its power cap slows as it heats."""

        def load(seconds, _settles):
            arguments = ["eager", warm_up_steps, max(seconds, 4), batch]
            return [sys.executable, gpu.FRAMEWORKS / "train.py", *map(str, arguments)]

        return load

    def part_pytorch(self):
        self.steady("PyTorch, batch 128", self.training(128, 100), self.cycle)

    def part_host_bound(self):
        """A step so short that the GPU sometimes waits for the host."""
        self.steady("PyTorch, batch 32", self.training(32, 300), 4)

    def part_launches(self):
        """The rates of empty kernels vary far more than a turn for stalls could change them."""
        windows_s = {"decode": self.cycle, "empty-stream": BURST_S, "empty-graph": BURST_S}
        for name, long_s in windows_s.items():
            load = self.looping(self.scenarios, name)
            self.steady(name, load, long_s, 200, ["warptop --overhead 5"])

    def recorded(self, *command):
        return [self.warptop, "record", "-o", self.folder / "run.json", "--", *command]

    def part_start(self):
        command = [self.samples, *EIGHT]
        ways = {"collector alone": [], "warptop record": [], "sequential, collector alone": []}
        for _ in range(self.rounds):
            bare_s = seconds_of(command)
            ways["collector alone"].append(seconds_of(command, env=self.injected()) - bare_s)
            ways["warptop record"].append(seconds_of(self.recorded(*command)) - bare_s)
            ways["sequential, collector alone"].append(
                seconds_of([*command, "--order", "sequential"], env=self.injected()) - bare_s
            )
        for way, added in ways.items():
            say(f"added to {bare_s:.2f} s with eight kernels", way, interval(added, " s"))
        firsts = [self.first_figures() for _ in range(self.rounds)]
        for what in firsts[0]:
            say(*what, interval([each[what] for each in firsts], " s"))

    def first_figures(self):
        """The first launch call comes between the two moments that these are timed from."""
        command = [self.samples, "--seconds", "2"]
        seen = {}
        with subprocess.Popen(
            command, env=self.injected(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as program:
            while program.poll() is None and "all four figures" not in seen:
                snapshot = self.snapshot()
                kernels = gpu.kernels_of(snapshot) if snapshot else []
                if kernels:
                    seen.setdefault("first rows", time.time_ns())
                if len(kernels) == 7 and not any(kernel.missing() for kernel in kernels):
                    seen["all four figures"] = time.time_ns()
        if "all four figures" not in seen:
            raise RuntimeError("the samples never got all four figures")
        # Until the run has ended, its events are older than its totals.
        snapshot = self.snapshot()
        starts = {"CUDA": snapshot["start_ns"], "a kernel": first_kernel_ns(snapshot)}
        return {
            (what, f"after {start} first ran"): (seen_ns - start_ns) / 1e9
            for what, seen_ns in seen.items()
            for start, start_ns in starts.items()
        }

    def part_answer(self):
        command = [self.samples, "--launches", "143"]
        ncu = [gpu.tool("ncu"), *NCU]
        limited = ["-c", "7", "--section", "SourceCounters", "--metrics", SAME_METRICS]
        ways = {"warptop record": self.recorded(*command)}
        if gpu.tool("ncu"):
            ways["ncu, once each"] = [*ncu, *limited, *command]
        rounds = [{way: seconds_of(ways[way]) for way in ways} for _ in range(self.rounds)]
        for way in ways:
            say("1,001 launches", way, interval([each[way] for each in rounds], " s"))
        if not gpu.tool("ncu"):
            return
        start_s = seconds_of([*ncu, "--set", "full", "-c", "1", *command])
        ten_s = seconds_of([*ncu, "--set", "full", "-c", "10", *command])
        say(
            "1,001 launches",
            "ncu --set full",
            f"{start_s + (ten_s - start_s) / 9 * 1000:.0f} s",
            f"from {start_s:.1f} s for one launch and {ten_s:.1f} s for ten",
        )
        loop = [self.samples, "--seconds", "0.1"]
        ratios = [
            self.watch(loop, None).rate / self.watch([*ncu, *loop], None).rate
            for _ in range(self.rounds)
        ]
        say("samples", "Nsight Compute", interval(ratios, " times as long", 0))

    def part_viewer(self):
        """The dashboard, on a live run, once it has disassembled the kernels."""
        script = 'echo $$ >"$1/pid"; exec "$0" "$2" --seconds 11'
        command = ["sh", "-c", script, self.warptop, self.folder, self.samples]
        screen = Terminal(command, columns=200, rows=50)
        try:
            screen.wait_for("L1TEX wait")
            stat = Path("/proc", (self.folder / "pid").read_text().strip(), "stat")
            time.sleep(3)
            before_s = cpu_s(stat)
            time.sleep(6)
            say("samples", "dashboard", f"{100 * (cpu_s(stat) - before_s) / 6:.1f}% of a core")
            screen.wait_for("exited 0")
        finally:
            screen.close()

    def part_preload(self):
        def each_ms(env):
            loop = "for i in $(seq 300); do /bin/true; done"
            return 1e3 * seconds_of(["sh", "-c", loop], env=env) / 300

        preloaded = {**os.environ, "LD_PRELOAD": self.collector}
        added = [each_ms(preloaded) - each_ms(os.environ) for _ in range(self.rounds)]
        say("a process that never uses CUDA", "LD_PRELOAD", interval(added, " ms"))


def main():
    parts = [name.removeprefix("part_") for name in vars(Bench) if name.startswith("part_")]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("warptop", type=Path)
    parser.add_argument("--rounds", type=int, default=3, choices=T_95)
    parser.add_argument("--cycle", type=float, default=46, help="seconds for both samplers' turns")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    if not gpu.has_gpu():
        sys.exit("benchmark: there is no NVIDIA GPU here")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments, Path(folder))
        for part in arguments.parts or parts:
            getattr(bench, f"part_{part}")()


if __name__ == "__main__":
    main()
