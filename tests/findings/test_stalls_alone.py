"""A kernel with stall samples and no counters gets a suspected verdict, and never an all-clear."""

import json

import pytest
from support.planted import by_name, problems

pytestmark = pytest.mark.usefixtures("toolkit")

MANY = {"launches": 1, "grid": 100_000, "block": 256}
MEMORY = {"long_scoreboard": 9000, "wait": 700, "selected": 300}
TRACED = {"time_pct", "mean_ns", "stddev_ns", "waves"}


@pytest.mark.parametrize(
    ("stalls", "bound", "label"),
    [
        (MEMORY, "memory", "memory"),
        ({"lg_throttle": 60, "long_scoreboard": 30, "selected": 10}, "memory", "memory"),
        ({"not_selected": 8000, "selected": 700, "wait": 1300}, "pipe", "issue rate"),
        (
            {"long_scoreboard": 450, "not_selected": 200, "selected": 50, "wait": 300},
            "pipe",
            "issue rate",
        ),
        ({"math_pipe_throttle": 7000, "selected": 2000, "wait": 1000}, "pipe", "arithmetic"),
        ({"warpgroup_arrive": 2000, "barrier": 7000, "selected": 1000}, "pipe", "tensor pipe"),
        ({"wait": 8000, "selected": 2000}, "latency", "dependencies"),
        ({"barrier": 9000, "selected": 1000}, "latency", "barrier"),
    ],
)
def test_the_leading_stall_is_suspected(run, only, stalls, bound, label):
    run.kernel("k", stalls=stalls, **MANY)
    verdict = only()["verdict"]
    assert (verdict["bound"], verdict["label"], verdict["suspected"]) == (bound, label, True)


def test_under_a_hundred_samples_say_nothing(run, only):
    run.kernel("k", stalls={"long_scoreboard": 99}, **MANY)
    assert only()["verdict"]["bound"] == "unknown"


def test_counters_with_few_samples_rule_bandwidth_out(run, only):
    run.kernel("k", stalls={"long_scoreboard": 200}, issue=5, dram=20, l2=10, **MANY)
    verdict = only()["verdict"]
    assert (verdict["label"], verdict["suspected"]) == ("memory latency", True)


@pytest.mark.parametrize(("dram", "label"), [(85, "DRAM"), (20, "memory")])
def test_a_long_kernels_dram_traffic_tells_bandwidth_but_not_latency(run, only, dram, label):
    run.kernel("k", stalls=MEMORY, dram=dram, occupancy=90, **MANY)
    row = only()
    assert row["metrics"]["issue_pct"]["source"] == "unknown"
    assert (row["verdict"]["label"], row["verdict"]["suspected"]) == (label, True)
    assert ("DRAM is at 85%" in row["verdict"]["evidence"]) == (label == "DRAM")


@pytest.mark.parametrize("stalls", [MEMORY, {"long_scoreboard": 40}], ids=["many", "few"])
def test_a_grid_that_leaves_most_sms_idle_is_a_suspected_problem(run, only, stalls):
    run.kernel("k", stalls=stalls, launches=1, grid=8)
    row = only()
    assert (problems(row), row["verdict"]["suspected"]) == (["small-grid"], True)


def test_a_report_gives_no_all_clear(run, report):
    run.kernel("k", stalls=MEMORY, **MANY)
    text = " ".join(report("text").split())
    assert "memory?" in text
    assert "Problems are not ruled out: kernels with 100% of the GPU time" in text
    assert "No rule found a problem" not in text
    assert "No rule names" not in text


def test_real_kernels_without_their_counters(real, report, tmp_path):
    snapshot = json.loads(json.dumps(real("demo")))
    for row in snapshot["kernels"]:
        for name in row["metrics"].keys() - TRACED:
            row["metrics"][name].update(source="unknown", value=None, why="x")
    (path := tmp_path / "stalls.json").write_text(json.dumps(snapshot))
    rows = by_name(report(path=path))
    labels = {name: rows[name]["verdict"]["label"] for name in ("stream_copy", "fma_chain")}
    assert labels == {"stream_copy": "memory", "fma_chain": "issue rate"}
    assert all(row["verdict"]["suspected"] or problems(row) for row in rows.values())
