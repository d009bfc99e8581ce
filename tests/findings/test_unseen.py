"""The rules against kernels that they were not written from, as recorded on an H200."""

import copy
import json

import pytest
from support import planted
from support.planted import by_name, first_finding

pytestmark = pytest.mark.usefixtures("toolkit")

EXPECTED = planted.unseen_expectations()


@pytest.fixture
def sampled(real):
    return by_name(real("unseen"))


@pytest.fixture
def captured(real):
    return by_name(real("unseen-exact"))


def misses(rows):
    assert len(EXPECTED) == 11
    return {name for name, finding in EXPECTED.items() if first_finding(rows[name]) != finding}


def test_sampling_misses_only_divergence_and_a_kernel_without_stall_samples(sampled):
    assert misses(sampled) == {"random_walks", "square_matrices"}
    assert sampled["square_matrices"]["verdict"]["bound"] == "unknown"


def test_exact_capture_alone_misses_only_what_takes_samples_by_instruction(captured):
    assert misses(captured) == {"count_into_bins", "discount", "shade"}


def test_draining_at_the_exit_is_charged_to_the_atomic_before_it(sampled):
    (finding,) = sampled["count_into_bins"]["findings"]
    assert "atomicAdd" in planted.UNSEEN.read_text().splitlines()[finding["line"] - 1]
    assert "queue behind" in finding["evidence"]


def test_emulation_makes_strides_and_conflicts_certain(sampled):
    for name, words in [("weigh_particles", "128 bytes apart"), ("filter_segments", "16-way")]:
        (finding,) = sampled[name]["findings"]
        assert not finding["suspected"]
        assert words in finding["evidence"]


def test_slow_shared_loads_raise_a_suspicion_with_their_queue_empty(real, report, tmp_path):
    (path := tmp_path / "blind.json").write_text(json.dumps(planted.blind(real("unseen"))))
    (finding,) = by_name(report(path=path))["filter_segments"]["findings"]
    assert finding["suspected"]
    assert "tap % 31" in planted.UNSEEN.read_text().splitlines()[finding["line"] - 1]


@pytest.mark.parametrize(("first_trips", "expected"), [(False, []), (True, ["bank-conflicts"])])
def test_neighbouring_shared_words_rule_out_conflicts_only_if_every_trip_is_known(
    real, report, tmp_path, first_trips, expected
):
    snapshot = copy.deepcopy(real("unseen", "filter_segments"))
    (row,) = snapshot["kernels"]
    code = snapshot["functions"][row["function"]]["code"]
    run = {"instructions": 1, "requests": 1, "active_lanes": 32}
    packed = {
        "pattern": "strided",
        "first_trips": first_trips,
        **dict.fromkeys(["width_bytes", "stride_bytes", "most_stride_bytes"], 4),
        **dict.fromkeys(["cost", "most_cost", "ideal_cost"], 1),
    }
    runs = [run | packed if each.get("space") == "shared" else run for each in code["instructions"]]
    code["launches"] = [{"block": row["block"], "grid": row["grid"], "runs": runs}]
    (path := tmp_path / "packed.json").write_text(json.dumps(snapshot))
    findings = by_name(report(path=path))["filter_segments"]["findings"]
    assert [each["id"] for each in findings if each["suspected"]] == expected


def test_nothing_to_fix_is_said_only_once_waste_is_ruled_out(sampled, captured):
    for row, doubt in [
        (sampled["random_walks"], "divergence"),
        (sampled["scale_and_add"], "wasted sectors"),
        (captured["shade"], "slow maths"),
        (captured["discount"], "stray doubles"),
    ]:
        (finding,) = row["findings"]
        assert "Nothing to fix" not in finding["text"]
        assert doubt in finding["evidence"]
    assert "Nothing to fix" in captured["scale_and_add"]["findings"][0]["title"]


def test_a_kernel_without_stall_samples_is_not_cleared(warptop):
    recording = planted.KERNELS.parent / "tests" / "recordings" / "unseen-exact"
    words = " ".join(warptop("report", "--kernel", "count_into_bins", recording).stdout.split())
    assert "show only in stall samples" in words
    assert "No rule names" not in words
