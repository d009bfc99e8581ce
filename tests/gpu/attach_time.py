#!/usr/bin/env python3
"""Times `warptop attach PID`: attach_time.py WARPTOP [PROGRAM [ARG...]]

It prints the seconds to rows on the screen, and to a first row that has all four figures. The
programs are two samples and a PyTorch training loop, unless one is named. That must make ./ready.
"""

import importlib.util
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import gpu
from support.terminal import Terminal

RUNS = 3
TIMEOUT_S = 20
# For the samples, which do not say when they are ready.
START_S = 3
FIRST_ROW = re.compile(r"^ *KERNEL .*\n(?:.*\n)??(>.*)", re.MULTILINE)


def watch(warptop, pid):
    """The two times, of which either may be infinite."""
    began = time.monotonic()
    rows_s = figures_s = float("inf")
    screen = Terminal([warptop, "attach", "--yes", pid], columns=140)
    try:
        while (elapsed := time.monotonic() - began) < min(figures_s, TIMEOUT_S):
            if row := FIRST_ROW.search(screen.screen()):
                rows_s = min(rows_s, time.monotonic() - began)
                if "n/a" not in row[1]:
                    figures_s = time.monotonic() - began
            time.sleep(0.02)
        if elapsed >= TIMEOUT_S:
            print(screen.screen(), file=sys.stderr)
    finally:
        screen.close()
    return rows_s, figures_s


def measure(warptop, command, says_ready):
    Path("ready").unlink(missing_ok=True)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as program:
        try:
            while says_ready and not Path("ready").exists() and program.poll() is None:
                time.sleep(0.05)
            time.sleep(0 if says_ready else START_S)
            return watch(warptop, program.pid)
        finally:
            program.kill()


def programs_of(warptop, named):
    if named:
        return {Path(named[0]).name: (named, True)}
    samples = gpu.beside(warptop, "warptop-samples", "kernels")
    found = {"samples": ([samples, "--seconds", "60", "stream-copy", "indexed-array"], False)}
    if importlib.util.find_spec("torch"):
        found["PyTorch"] = ([sys.executable, gpu.FRAMEWORKS / "train_until_stopped.py"], True)
    return found


def main():
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warptop = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(WARPTOP_DIR=f"{folder}/recordings", XDG_STATE_HOME=f"{folder}/state")
        print(f"| Program | To rows: median of {RUNS}, worst | To four figures |\n|---|--:|--:|")
        for name, program in programs_of(warptop, sys.argv[2:]).items():
            columns = zip(*(measure(warptop, *program) for _ in range(RUNS)), strict=True)
            cells = (f"{statistics.median(each):.2f} s, {max(each):.2f} s" for each in columns)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
