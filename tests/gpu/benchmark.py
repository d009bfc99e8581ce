#!/usr/bin/env python3
"""What warptop costs, beside Nsight Systems and Nsight Compute. docs/performance.md has the method.

benchmark.py WARPTOP [--rounds N] [--steady SECONDS] [PART...]
"""

import argparse
import importlib.util
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import gpu
from support.terminal import Terminal

MIB = 1 << 20
FIRST_S = 15
# The cost of the other tools does not change with time, so they are timed for less of it.
BARE_STEADY_S = 8
NSYS_FROM_S, NSYS_UNTIL_S = 3, 8
NSYS = ["profile", "-t", "cuda", "-s", "none", "--cpuctxsw=none", "--cuda-graph-trace=node"]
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
    if len(values) == 1:
        return f"{values[0]:.{digits}f}{unit}"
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


def progress_in(output):
    """The rounds and seconds in each line of frameworks/looping.py."""
    lines = re.findall(r"^(\d+) rounds in ([\d.]+) s$", output, re.MULTILINE)
    return [(int(rounds), float(seconds)) for rounds, seconds in lines]


class Run(NamedTuple):
    progress: list
    looks: list

    def rate(self, from_s, until_s=math.inf):
        """Between the first lines to come at or after those times, or the last."""
        first, last = (
            next((line for line in self.progress if line[1] >= at_s), self.progress[-1])
            for at_s in (from_s, until_s)
        )
        return (last[0] - first[0]) / (last[1] - first[1])

    def peak_bytes(self):
        return max(look["host"] for look in self.looks)


def slowdown_pct(bare, run, *seconds):
    return 100 * (bare.rate(*seconds) / run.rate(*seconds) - 1)


def costs_of(bare, run):
    """What a run under warptop shows of itself in its steady part."""
    steady = [look for look in run.looks if look["snapshot"] and look["loop_s"] >= FIRST_S]
    first, last = steady[0]["snapshot"], steady[-1]["snapshot"]

    def per_ns(count):
        return (count(last) - count(first)) / (last["elapsed_ns"] - first["elapsed_ns"])

    def launches(snapshot, key="launches"):
        return sum(row[key] for row in snapshot["kernels"])

    def pct_of_a_core(whose):
        span_s = steady[-1]["at_s"] - steady[0]["at_s"]
        return 100 * (steady[-1][whose] - steady[0][whose]) / span_s

    # Each snapshot gives the whole run's cost by the latest measurement.
    (process,) = last["processes"]
    each_ns = process["tracing_ns"] / launches(last, "timed_launches")
    tracing = each_ns * per_ns(lambda each: launches(each, "timed_launches"))
    held = per_ns(lambda each: each["held_ns"])
    reported = 1 / (1 - tracing - held) - 1 if process.get("tracing_measured") else math.nan
    paused = per_ns(lambda each: each["processes"][0].get("untraced_ns", 0))
    return {
        "% slower, by its measured tracing and its holds": 100 * reported,
        "% of the time held": 100 * held,
        "% of the time traced": 100 * (1 - paused),
        "launches/s": 1e9 * per_ns(launches),
        "% of GPU time with four fresh figures": sum(
            kernel["time_pct"] for kernel in gpu.kernels_of(last) if kernel.is_fresh()
        ),
        "% of a core in the collector": pct_of_a_core("cpu_s"),
        "% of a core in its worker": pct_of_a_core("worker_s"),
        "MiB more host memory": (run.peak_bytes() - bare.peak_bytes()) / MIB,
        "records lost": last["lost_records"],
    }


class Bench:
    def __init__(self, arguments, folder):
        self.warptop = arguments.warptop.resolve()
        self.rounds = arguments.rounds or 3
        self.long_rounds = arguments.rounds or 1
        self.steady_s = arguments.steady
        self.folder = folder
        self.samples = gpu.beside(self.warptop, "warptop-samples", "kernels")
        self.collector = gpu.beside(self.warptop, "libwarptop.so", "collectors")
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

    def watch(self, command, seconds, env=None):
        """Runs a loop for so long, and takes a look at it each second."""
        looks, output = [], self.folder / "output"
        with (
            output.open("w") as file,
            subprocess.Popen(
                [*command, str(seconds)], env=env, stdout=file, stderr=file
            ) as program,
        ):
            while program.poll() is None:
                try:
                    look = {**collector_cpu_s(program.pid), "at_s": time.monotonic()}
                    look["host"] = gpu.resident_bytes(program.pid)
                    look["snapshot"] = self.snapshot() if env else None
                    progress = progress_in(output.read_text())
                    if progress and progress[-1][1] < seconds:
                        looks.append({**look, "loop_s": progress[-1][1]})
                    program.wait(1)
                except (subprocess.TimeoutExpired, OSError):
                    continue
        if program.returncode:
            raise RuntimeError(f"{command} failed:\n{output.read_text()}")
        return Run(progress_in(output.read_text()), looks)

    def run_under(self, tool, command):
        if tool == "bare":
            return self.watch(command, FIRST_S + BARE_STEADY_S)
        if tool == "warptop":
            return self.watch(command, FIRST_S + self.steady_s, self.injected())
        report = ["-f", "true", "-o", self.folder / "nsys"]
        return self.watch([self.nsys, *NSYS, *report, *command], NSYS_UNTIL_S)

    def compare(self, name, command):
        """The command takes its length in seconds as a last argument."""
        tools = ["bare", "warptop", *["Nsight Systems"] * bool(self.nsys)]
        rounds = [
            {tool: self.run_under(tool, command) for tool in tools[:: -1 if number % 2 else 1]}
            for number in range(self.long_rounds)
        ]

        def slowdown(tool, *seconds):
            values = [slowdown_pct(runs["bare"], runs[tool], *seconds) for runs in rounds]
            return interval(values, "% slower")

        say(name, "bare", interval([runs["bare"].rate(FIRST_S) for runs in rounds], " rounds/s"))
        say(name, f"warptop, first {FIRST_S} s", slowdown("warptop", 0, FIRST_S))
        say(name, "warptop, steady", slowdown("warptop", FIRST_S))
        if self.nsys:
            say(name, "Nsight Systems", slowdown("Nsight Systems", NSYS_FROM_S, NSYS_UNTIL_S))
        costs = [costs_of(runs["bare"], runs["warptop"]) for runs in rounds]
        for what in costs[0]:
            say(name, "warptop, steady", what, *(f"{each[what]:,.1f}" for each in costs))

    def compare_script(self, name, module, script, *arguments):
        if importlib.util.find_spec(module):
            self.compare(name, [sys.executable, gpu.FRAMEWORKS / script, *arguments])
        else:
            say(name, f"left out: {module} is not installed")

    def part_decode_graph(self):
        self.compare_script("decoding, a graph", "torch", "decode_graph.py")

    def part_decode_eager(self):
        self.compare_script("decoding, eager", "transformers", "decode_eager.py")

    def part_training(self):
        self.compare_script("training, batch 128", "torch", "train.py", "eager", "0", "128")

    def part_host_bound(self):
        """A step so short that the GPU sometimes waits for the host."""
        self.compare_script("training, batch 32", "torch", "train.py", "eager", "0", "32")

    def part_samples(self):
        """Their first seconds are nearly all holds, since their kernels are long."""

        def rate(env):
            command = [self.samples, "--seconds", str(FIRST_S)]
            done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
            elapsed_s = float(re.search(r"([\d.]+) s: ", done.stdout)[1])
            return sum(gpu.launches_printed(done.stdout).values()) / elapsed_s

        ratios = [rate(None) / rate(self.injected()) for _ in range(self.long_rounds)]
        slowdowns = [100 * (ratio - 1) for ratio in ratios]
        say("samples", f"warptop, first {FIRST_S} s", interval(slowdowns, "% slower"))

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
    parser.add_argument("--rounds", type=int, choices=[1, *T_95], help="3, or 1 of a long loop")
    parser.add_argument("--steady", type=float, default=42, help="seconds, with a slice for stalls")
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
