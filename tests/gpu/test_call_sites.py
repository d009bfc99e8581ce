"""Kernels name the lines and operators that launch them. test_frameworks.py has more programs."""

import importlib.util
import json
import subprocess
import sys
from collections import Counter

import pytest
from support.gpu import FRAMEWORKS, GPU_TESTS

SOURCE = GPU_TESTS / "programs/callers.cu"

PROFILED = """
import json, os, runpy, sys, torch
sys.argv.pop(0)
sys.path.insert(0, os.path.dirname(sys.argv[0]))
with torch.profiler.profile() as profile:
    runpy.run_path(sys.argv[0])
events = [each for each in profile.events() if each.name.startswith("aten::")]
print(json.dumps([(e.name, k.duration) for e in events for k in e.kernels if k.name[:3] != "Mem"]))
"""


def line_of(words):
    (number,) = (n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if words in text)
    return number


@pytest.mark.tuning
@pytest.mark.parametrize("has_lines", [True, False])
def test_a_native_program_names_its_lines_or_functions(record, programs, tmp_path, has_lines):
    options = [] if has_lines else ["--strip-debug"]
    subprocess.run(["objcopy", *options, programs / "callers", tmp_path / "callers"], check=True)
    run = record(tmp_path / "callers", options=["--trace-only"])
    stepping = run.kernel("advance<8>").row["call_sites"]
    reducing = [
        each.row["call_sites"] for each in run.kernels if "DeviceReduce" in each.row["name"]
    ]
    (replayed,) = run.kernel("replayed").row["call_sites"]

    assert {site["function"] for site in stepping} == {"step"}
    assert {site["function"] for (site,) in reducing} == {replayed["function"]} == {"main"}
    if has_lines:
        assert {site["line"]: site["launches"] for site in stepping} == {
            line_of("every step"): pytest.approx(400, abs=40),
            line_of("three steps in four"): pytest.approx(300, abs=40),
        }
        assert {site["line"] for (site,) in reducing} == {line_of("the reduction")}
        assert replayed["line"] == line_of("the capture")


@pytest.mark.frameworks
def test_time_by_operator_agrees_with_torch_profiler(record):
    if not importlib.util.find_spec("torch"):
        pytest.skip("torch is not installed")
    program = [FRAMEWORKS / "train.py", "eager", "20"]
    printed = subprocess.check_output([sys.executable, "-c", PROFILED, *program], text=True)
    theirs, ours = Counter(), Counter()
    for name, duration_us in json.loads(printed.splitlines()[-1]):
        theirs[name] += 1000 * duration_us
    for kernel in record(sys.executable, *program, options=["--trace-only"]).kernels:
        for site in kernel.row["call_sites"]:
            ours[site["operator"]] += site["total_ns"]

    heavy = {name: ns for name, ns in theirs.items() if ns > theirs.total() / 50}
    assert {name: ours[name] for name in heavy} == pytest.approx(heavy, rel=0.05)
