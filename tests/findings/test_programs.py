"""The rules against real programs with known faults; snapshots/README.md describes them."""

import functools
import json
import subprocess
from pathlib import Path

import pytest
from support.planted import by_name, problems

pytestmark = pytest.mark.usefixtures("toolkit")

SNAPSHOTS = Path(__file__).parent / "snapshots"


@pytest.fixture(scope="module")
def rows(warptop_path):
    @functools.cache
    def load(name):
        command = [warptop_path, "report", "--format=json", SNAPSHOTS / f"{name}.json"]
        return by_name(json.loads(subprocess.check_output(command, timeout=120)))

    return load


@pytest.mark.parametrize(
    ("program", "kernel", "cause", "line", "gain"),
    [
        ("triton-matmul", "stages1", "shallow-pipeline", 11, 2.3),
        ("triton-matmul", "plain", "low-reuse", 11, 1.1),
        ("particles-sorted", "lj_force", "slow-math", 49, 2.7),
        ("particles-sorted", "thermo", "atomics", 81, 7),
        ("skewed-segments", "scale_segments", "imbalance", 10, 3.1),
    ],
)
def test_the_cause_comes_alone_on_its_line_with_about_its_gain(
    rows, program, kernel, cause, line, gain
):
    (finding,) = rows(program)[kernel]["findings"]
    assert (finding["id"], finding["line"]) == (cause, line)
    assert finding["speedup"] == pytest.approx(gain, rel=0.35)


def test_the_mended_products_get_no_problem(rows):
    assert [problems(rows("triton-matmul")[name]) for name in ("stages4", "grouped")] == [[], []]


def test_triton_gets_advice_in_its_own_terms(rows):
    assert "num_stages" in rows("triton-matmul")["stages1"]["findings"][0]["advice"]


@pytest.mark.parametrize("name", ["stages1", "stages4", "plain", "grouped"])
def test_a_tensor_kernels_rate_is_that_of_its_product(rows, name):
    row = rows("triton-matmul")[name]
    seconds = row["metrics"]["mean_ns"]["value"] / 1e9
    flops = 2 * 4096 * 8192 * 4096
    assert row["roofline"]["flops_per_s"] == pytest.approx(flops / seconds, rel=0.08)


def test_a_full_l2_is_no_all_clear(rows):
    row = rows("triton-matmul")["stages4"]
    assert row["findings"][0]["title"] == "It is at the roof of L2."
    assert (row["headroom"]["roof"], row["headroom"]["busiest"]) == ("the tensor pipe", "L2")
    assert "asynchronous copies; triton_matmul.py:11" in row["headroom"]["text"]


def test_a_pipe_is_filled_only_by_its_own_instructions(rows):
    assert "are 100% matrix products" in rows("triton-matmul")["grouped"]["headroom"]["text"]


def test_a_busy_kernel_is_told_what_fills_its_issue_slots(rows):
    headroom = rows("particles-sorted")["lj_force"]["headroom"]
    assert (headroom["times"], headroom["busiest"]) == (2.4, "instruction issue")
    assert "% lines with slow maths" in headroom["text"]
