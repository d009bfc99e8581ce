"""The rules against real runs of tests/gpu/programs/habits.cu, whose comments name each cause."""

import json
import statistics

import pytest
from support.gpu import GPU_TESTS
from support.planted import problems

pytestmark = pytest.mark.usefixtures("toolkit")

LINES = (GPU_TESTS / "programs/habits.cu").read_text().splitlines()

CAUSES = {
    "sparse_rows": "uncoalesced",
    "pick": "scattered-gather",
    "count": "atomics",
    "share_a_total": "atomics",
    "one_each": "narrow-access",
    "brightness": "narrow-access",
    "short_rows": "uncoalesced",
    "multiply": "low-reuse",
    "every_other": "divergence",
    "logarithms": "slow-math",
    "window": "indexed-array",
}
NEED_COUNTERS = {"sparse_rows", "pick", "count", "one_each", "brightness", "multiply"}


def certain(row):
    return [each["id"] for each in row["findings"] if each["problem"] and not each["suspected"]]


@pytest.mark.parametrize(("name", "cause"), CAUSES.items())
def test_the_cause_comes_first_on_its_line_and_goes_with_its_mend(rows, name, cause):
    first = rows("habits")[name]["findings"][0]
    assert (first["id"], first["suspected"]) == (cause, False)
    assert LINES[first["line"] - 1].endswith(f"// {cause}")
    assert cause not in certain(rows("habits")[f"{name}_mended"])


@pytest.mark.parametrize(("name", "cause"), CAUSES.items())
def test_one_launch_names_it_too_and_only_suspects_what_takes_counters(rows, name, cause):
    first = rows("habits-once")[name]["findings"][0]
    assert (first["id"], first["suspected"]) == (cause, name in NEED_COUNTERS)
    assert first["speedup"] > 1
    assert problems(rows("habits-once")[f"{name}_mended"]) == []


def in_the_tail(*changes):
    """An edit: the rows of sparse_rows are so short that only what follows its loops runs."""

    def edit(text):
        snapshot = json.loads(text)
        (function,) = (f for f in snapshot["functions"] if f["short_name"] == "sparse_rows")
        instructions = function["code"]["instructions"]
        end = max(
            index
            for index, each in enumerate(instructions)
            if "BRA" in each["text"] and int(each["text"].split()[-1], 16) < 16 * index
        )
        tail = [pc for pc in function["pcs"] if pc[0] > 16 * end]
        times = function["stalls"]["samples"] // sum(pc[2] for pc in tail)
        function["pcs"] = [[offset, reason, times * count] for offset, reason, count in tail]
        for change in changes:
            change(function["code"], instructions[end + 1 :])
        return json.dumps(snapshot)

    return edit


def drop_lines(code, _):
    code.update(files=[], places=[], facts={**code["facts"], "has_line_info": False})
    for each in code["instructions"]:
        each.pop("place", None)


def load_the_addresses(_, tail):
    """R12 and R14 are the pointers that the loop steps on."""
    assert "R14.64" in next(each["text"] for each in tail if each.get("space") == "global")
    tail[0].update(text="LDS.128 R12, [R0]", kind="load", space="shared")


def move_to_another_line(_, tail):
    for each in tail:
        each["place"] = 0


@pytest.mark.parametrize(
    ("changes", "cause", "advice"),
    [
        ([], "uncoalesced", "each row a warp"),
        ([drop_lines], "uncoalesced", "each row a warp"),
        ([load_the_addresses], "scattered-gather", "Sort"),
        ([load_the_addresses, drop_lines], "scattered-gather", "Sort"),
        ([move_to_another_line], "scattered-gather", "Sort"),
    ],
)
def test_a_walks_unrolled_tail_is_told_from_gathers_that_follow_it(rows, changes, cause, advice):
    (finding,) = rows("habits", in_the_tail(*changes))["sparse_rows"]["findings"]
    assert finding["id"] == cause
    assert advice in finding["advice"]
    assert ("steps on" in finding["evidence"]) == (cause == "uncoalesced")


def test_loads_that_queue_behind_atomics_are_not_blamed(rows):
    assert problems(rows("habits")["count"]) == ["atomics"]


def test_a_pixels_bytes_count_as_one_element(rows):
    assert "4 neighbouring elements" in rows("habits")["brightness"]["findings"][0]["advice"]


def test_a_mend_that_keeps_the_results_comes_before_one_that_gains_a_little_more(rows):
    first, second = rows("habits")["every_other"]["findings"]
    assert (first["id"], second["id"]) == ("divergence", "slow-math")
    assert first["speedup"] < second["speedup"]


def test_estimates_are_of_the_size_of_what_the_mends_gain(rows):
    def error(name):
        slow, mended = rows("habits")[name], rows("habits")[f"{name}_mended"]
        return abs(slow["findings"][0]["speedup"] * mended["total_ns"] / slow["total_ns"] - 1)

    assert statistics.median(map(error, CAUSES)) < 0.4
