"""The rules against real programs with known faults; snapshots/README.md describes them."""

import re
import statistics

import pytest
from support import planted
from support.planted import problems

pytestmark = pytest.mark.usefixtures("toolkit")


def mean_ns(row):
    return row["metrics"]["mean_ns"]["value"]


# A slow kernel and its mended form, each as a snapshot and a name; the cause, and its line.
PAIRS = [
    (("textbook", "flip<0>"), ("textbook", "flip<1>"), "bank-conflicts", 9),
    (("textbook", "sum<true>"), ("textbook", "sum<false>"), "bank-conflicts", 17),
    (("textbook", "product<1>"), ("textbook", "product<8>"), "low-reuse", 29),
    (
        ("constant-table", "decode_constant"),
        ("constant-table-mended", "decode_shared"),
        "constant-divergence",
        14,
    ),
    (
        ("skewed-segments", "scale_segments"),
        ("skewed-segments-mended", "scale_segments"),
        "imbalance",
        10,
    ),
    (("particles", "lj_force"), ("particles-sorted", "lj_force"), "scattered-gather", 42),
    (("particles-sorted", "lj_force"), ("particles-fast", "lj_force"), "slow-math", 49),
    (("triton-matmul", "stages1"), ("triton-matmul", "stages4"), "shallow-pipeline", 11),
    (("triton-matmul", "plain"), ("triton-matmul", "grouped"), "low-reuse", 11),
]


@pytest.mark.parametrize(("slow", "mended", "cause", "line"), PAIRS)
def test_the_cause_comes_alone_on_its_line_and_goes_with_its_mend(rows, slow, mended, cause, line):
    before, after = (rows(program)[kernel] for program, kernel in (slow, mended))
    (finding,) = before["findings"]
    assert (finding["id"], finding["line"]) == (cause, line)
    assert finding["speedup"] == pytest.approx(mean_ns(before) / mean_ns(after), rel=0.4)
    assert cause not in problems(after)


def test_estimates_are_near_what_the_mends_gain(rows):
    samples = [[("more-samples", name) for name in pair] for pair in planted.MORE_MENDED.items()]
    errors = []
    for slow, mended, *_ in PAIRS + samples:
        before, after = (rows(program)[kernel] for program, kernel in (slow, mended))
        errors.append(abs(before["findings"][0]["speedup"] * mean_ns(after) / mean_ns(before) - 1))
    assert statistics.median(errors) < 0.25
    assert max(errors) < 0.5


@pytest.mark.parametrize(("slow", "mended"), planted.MORE_MENDED.items())
def test_a_sample_gets_its_planted_cause_and_its_mended_form_none(rows, slow, mended):
    planted.check_slow(slow, rows("more-samples")[slow])
    assert problems(rows("more-samples")[mended]) == []


@pytest.mark.parametrize("program", ["particles", "particles-sorted"])
def test_atomics_are_placed_at_the_contended_one_and_not_at_those_behind_it(rows, program):
    (finding,) = rows(program)["thermo"]["findings"]
    assert (finding["id"], finding["line"]) == ("atomics", 81)
    assert finding["speedup"] == pytest.approx(7, rel=0.35)


def test_the_mended_products_get_no_problem(rows):
    assert [problems(rows("triton-matmul")[name]) for name in ("stages4", "grouped")] == [[], []]
    assert problems(rows("textbook")["product<8>"]) == []


def test_triton_gets_advice_in_its_own_terms(rows):
    assert "num_stages" in rows("triton-matmul")["stages1"]["findings"][0]["advice"]


@pytest.mark.parametrize(
    ("program", "name", "sizes"),
    [
        *(
            ("triton-matmul", name, 4096 * 8192 * 4096)
            for name in ("stages1", "stages4", "plain", "grouped")
        ),
        # These use a single warp's instructions, which keep Hopper's pipe busy for longer.
        *(
            ("more-samples", name, 4224 * 512 * 8192)
            for name in ("shallow_pipeline", "shallow_pipeline_mended")
        ),
    ],
)
def test_a_tensor_kernels_rate_is_that_of_its_product(rows, program, name, sizes):
    row = rows(program)[name]
    assert row["roofline"]["flops_per_s"] == pytest.approx(2e9 * sizes / mean_ns(row), rel=0.08)


@pytest.mark.parametrize(
    ("opcode", "times"),
    [("HMMA.16816.F32", 1), ("HMMA.1688.F32", 0.75), ("HMMA.1688.F32.TF32", None)],
)
def test_a_rate_is_given_only_for_instructions_that_have_been_measured(rows, opcode, times):
    known = rows("more-samples")["shallow_pipeline"]["roofline"]["flops_per_s"]
    edited = rows("more-samples", lambda text: text.replace("HMMA.16816.F32", opcode))
    rate = edited["shallow_pipeline"].get("roofline", {}).get("flops_per_s")
    assert rate == (times and pytest.approx(times * known))


def test_a_pipe_that_slow_instructions_fill_is_no_all_clear(rows):
    def fill(text):
        return re.sub(r'("tensor_pct":\{"value":)[\d.]+', r"\g<1>90", text)

    (finding,) = rows("more-samples", fill)["shallow_pipeline_mended"]["findings"]
    assert finding["title"] == "It is at the roof of the tensor pipe."
    assert "only 67%" in finding["evidence"]
    assert "wgmma" in finding["advice"]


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
