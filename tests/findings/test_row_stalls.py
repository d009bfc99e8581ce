"""Shapes of one function that have stall samples of their own. The recordings are hand-made."""

import json

import pytest
from support.recording import AMBIGUOUS, HAS_CUBIN

MEMORY = {"long_scoreboard": 9200, "selected": 800}
BARRIER = {"barrier": 6000, "long_scoreboard": 3500, "selected": 500}
IDLE = {"occupancy": 45, "issue": 10, "dram": 10, "l2": 10, "fma": 2, "alu": 2}


@pytest.fixture
def shapes(run):
    """Makes two rows of one function, of 32 and 1,024 threads."""

    def make(**code):
        function = run.function("row_max", **code)
        rows = []
        for block, launches in ((32, 60), (1024, 50)):
            rows.append(run.row(function, grid=81920, block=block))
            run.launch(rows[-1], launches)
            run.counters(rows[-1], **IDLE)
        return rows

    return make


def test_each_shape_has_its_own_and_the_function_has_them_all(run, shapes, report):
    small, large = shapes()
    run.row_stalls(small, MEMORY)
    run.row_stalls(large, BARRIER)
    profile = report()
    own = [row["stalls"] for row in profile["kernels"]]
    assert [each["source"] for each in own] == ["sampled", "sampled"]
    assert [each["pct"]["long_scoreboard"] for each in own] == [92, 35]
    assert profile["functions"][0]["stalls"]["pct"]["long_scoreboard"] == 63.5


def test_each_is_judged_by_its_own(run, shapes, report):
    small, large = shapes()
    run.row_stalls(small, MEMORY)
    run.row_stalls(large, BARRIER)
    first, second = (row["findings"][0] for row in report()["kernels"])
    assert (first["id"], second["id"]) == ("exposed-latency", "barrier")
    assert "60% of warp time" in second["evidence"]
    assert "launch shapes" not in first["evidence"] + second["evidence"]


def test_a_snapshot_keeps_them(run, shapes, report, warptop, tmp_path):
    small, _ = shapes()
    run.row_stalls(small, MEMORY)
    run.stalls(small.function, BARRIER)
    run.end()
    (tmp_path / "run.json").write_text(json.dumps(report()))
    assert report(path=tmp_path / "run.json") == report()
    assert report("csv", tmp_path / "run.json") == report("csv")


def test_a_shape_with_too_few_shows_the_functions_as_shared(run, shapes, report):
    small, large = shapes()
    run.row_stalls(small, MEMORY)
    run.row_stalls(large, {"barrier": 999})
    assert ["stalls" in row for row in report()["kernels"]] == [True, False]
    assert "cover all of this function's launch shapes" in report("text")


def test_none_are_its_own_if_the_functions_are_in_doubt(run, shapes, report):
    small, _ = shapes(flags=HAS_CUBIN | AMBIGUOUS)
    run.row_stalls(small, MEMORY)
    assert not any("stalls" in row for row in report()["kernels"])


def test_a_functions_only_shape_has_all_of_them(run, report):
    run.kernel("k", stalls=MEMORY)
    profile = report()
    assert profile["kernels"][0]["stalls"] == profile["functions"][0]["stalls"]


def test_causes_by_instruction_follow_the_shapes_own_shares(real, report, tmp_path):
    """The sample whose warps wait at a barrier, with a second shape whose warps never do."""
    snapshot = json.loads(json.dumps(real("samples", r"^barrier\(")))
    (row,) = snapshot["kernels"]
    working = dict.fromkeys(row["stalls"]["pct"], 0) | {"wait": 70, "selected": 30}
    other = row | {"grid": [7920, 1, 1], "stalls": row["stalls"] | {"pct": working}}
    snapshot["kernels"].append(other)
    snapshot["functions"][0]["kernel_count"] = 2
    (path := tmp_path / "shapes.json").write_text(json.dumps(snapshot))
    found = [[each["id"] for each in row["findings"]] for row in report(path=path)["kernels"]]
    assert ["barrier" in ids for ids in found] == [True, False]
