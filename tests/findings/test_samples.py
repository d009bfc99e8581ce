"""The rules against real recordings, from an H200."""

import copy
import json
import re

import pytest
from support import planted
from support.planted import by_name, problems

pytestmark = pytest.mark.usefixtures("toolkit")

SLOW_ONES = "^(" + "|".join(planted.SLOW) + r")\("


class Rows(dict):
    """Loads each kernel on its own, since a report waits only so long for disassembly."""

    def __init__(self, real, recording):
        self.load = lambda name: by_name(real(recording, rf"^{name}\("))[name]

    def __missing__(self, name):
        return self.load(name)


@pytest.fixture
def rows(real):
    return Rows(real, "samples")


@pytest.fixture
def captured(real):
    return Rows(real, "samples-exact")


@pytest.mark.parametrize("name", planted.SLOW)
def test_a_slow_samples_first_finding_is_its_planted_cause(rows, name):
    planted.check_slow(name, rows[name])


@pytest.mark.parametrize(("slow", "mended"), planted.MENDED.items())
def test_following_the_advice_ends_the_finding_and_saves_time(rows, slow, mended):
    before, after = (rows[name]["metrics"]["mean_ns"]["value"] for name in (slow, mended))
    assert problems(rows[mended]) == []
    assert after < 0.7 * before


@pytest.mark.parametrize(("name", "unit"), planted.HEALTHY.items())
def test_a_healthy_sample_is_told_that_there_is_nothing_to_fix(rows, name, unit):
    assert [finding["id"] for finding in rows[name]["findings"]] == ["at-roof"]
    assert rows[name]["verdict"]["label"].startswith(unit)


def test_a_library_gemm_is_judged_by_the_tensor_pipe_and_its_source_left_alone(real):
    (row,) = real("samples", "nvjet")["kernels"]
    seconds = row["metrics"]["mean_ns"]["value"] / 1e9
    assert row["roofline"]["precision"] == "tensor FP16"
    assert row["roofline"]["flops_per_s"] == pytest.approx(2 * 4096**3 / seconds, rel=0.07)
    assert row["verdict"]["label"] == "tensor, at roof"
    assert problems(row) == []
    assert "library" in row["findings"][0]["advice"]


def test_nothing_advises_a_register_cap_in_the_classic_case(rows):
    for name in ("indexed_array", "indexed_array_capped"):
        assert "exposed-latency" not in problems(rows[name])
        assert not re.search("maxrregcount|time a cap", json.dumps(rows[name]["findings"][0]))
    assert problems(rows["indexed_array"]) == ["indexed-array"]
    assert "Nothing spills" in rows["indexed_array"]["findings"][0]["evidence"]
    assert "lift the limit of 32" in rows["indexed_array_capped"]["findings"][0]["advice"]


def test_a_share_from_exact_capture_alone_is_called_a_floor(real, rows):
    captured = planted.by_name(real("samples-exact", "uncoalesced|bank_conflicts"))
    for name in ("uncoalesced", "bank_conflicts"):
        assert "at least" in captured[name]["findings"][0]["evidence"]
        assert "at least" not in rows[name]["findings"][0]["evidence"]


def test_a_coalesced_copy_is_cleared_by_its_samples_and_a_strided_read_is_not(real, rows):
    (strided,) = real("unseen", "weigh", tools=False)["kernels"]
    assert "Nothing to fix" in rows["stream_copy"]["findings"][0]["title"]
    assert "Nothing to fix" not in strided["findings"][0]["title"]
    assert "wasted sectors" in strided["findings"][0]["evidence"]


def test_advice_names_the_resource_or_the_change_in_results(rows):
    def text(name):
        return rows[name]["findings"][0]["text"]

    assert "limited to 13% by shared memory" in text("exposed_latency")
    assert "__launch_bounds__ hold it to 64 registers" in text("register_spill")
    assert "cap of 32 registers" in text("registers_capped")
    assert problems(rows["debug_build"]) == ["debug-build"]
    for name in ("fp64", "slow_math", "atomics"):
        assert "last bits" in text(name)


def test_rules_do_not_look_at_a_samples_name(real, report, tmp_path):
    snapshot = copy.deepcopy(real("samples", SLOW_ONES))
    for index, function in enumerate(snapshot["functions"]):
        function.update(name=f"k{index}()", short_name=f"k{index}", mangled=f"k{index}")
    (path := tmp_path / "renamed.json").write_text(json.dumps(snapshot))
    for before, after in zip(snapshot["kernels"], report(path=path)["kernels"], strict=True):
        assert (before["verdict"], before["findings"]) == (after["verdict"], after["findings"])


@pytest.mark.parametrize(
    "doubt",
    [{"source": "unknown", "value": None, "why": "x"}, {"source": "sampled", "thin": True}],
    ids=["unknown", "thin"],
)
@pytest.mark.parametrize("recording", ["samples", "samples-exact"])
def test_unknown_and_thin_figures_fire_nothing(real, recording, report, tmp_path, doubt):
    traced = {"time_pct", "mean_ns", "stddev_ns", "waves"}
    snapshot = planted.blind(real(recording, SLOW_ONES))
    for function in snapshot["functions"]:
        function["stalls"].update(doubt)
    for row in snapshot["kernels"]:
        for name, reading in row["metrics"].items():
            if name not in traced and reading["value"] is not None:
                reading.update(doubt)
    (path := tmp_path / "doubtful.json").write_text(json.dumps(snapshot))
    rows = by_name(report(path=path))
    rows.pop("debug_build", None)  # which is a fact of its cubin
    fired = [
        (name, each["id"], each["suspected"]) for name in rows for each in rows[name]["findings"]
    ]
    # This one rests on the traced shape, and waits only for sampling to have begun.
    by_shape = "thin" in doubt and "small_grid" in rows
    assert fired == [("small_grid", "small-grid", True)] * by_shape
    for verdict in (row["verdict"] for row in rows.values()):
        assert verdict["bound"] == "unknown" or (verdict["suspected"] and "thin" in doubt)


@pytest.mark.parametrize(
    ("recording", "name"),
    [("samples", "uncoalesced"), ("samples", "bank_conflicts"), ("demo", "scattered_read")],
)
def test_without_emulation_the_samples_raise_a_suspicion(real, report, tmp_path, recording, name):
    snapshot = planted.blind(real(recording, rf"^{name}\("))
    (path := tmp_path / "blind.json").write_text(json.dumps(snapshot))
    planted.check_slow(name, by_name(report(path=path))[name], suspected=True)


def test_with_fewer_still_its_hottest_code_stands_in(real, report, tmp_path):
    snapshot = planted.blind(real("demo", r"^scattered_read\("))
    (function,) = snapshot["functions"]
    issuing = [pc for pc in function["pcs"] if pc[1] == "selected"]
    function["pcs"] = [pc for pc in function["pcs"] if pc not in issuing[2:]]
    (path := tmp_path / "fewer.json").write_text(json.dumps(snapshot))

    assert 0 < sum(samples for _, _, samples in issuing[:2]) < 8
    planted.check_slow(
        "scattered_read", by_name(report(path=path))["scattered_read"], suspected=True
    )


def test_without_nvdisasm_most_causes_are_still_named_and_nothing_healthy_is_scolded(real):
    rows = by_name(real("samples", tools=False))
    need_instructions = {"atomics", "fp64", "slow_math", "divergence", "scattered_read"}
    for name in planted.SLOW.keys() - need_instructions:
        first = rows[name]["findings"][0]
        assert (first["id"], first["file"]) == (planted.SLOW[name][0], None)
    for name in need_instructions:
        assert all(each["suspected"] for each in rows[name]["findings"] if each["problem"])
    for name in [*planted.HEALTHY, *planted.MENDED.values()]:
        assert problems(rows[name]) == []


@pytest.mark.parametrize("name", ["launch-bound", "copy-bound"])
def test_a_program_that_starves_the_gpu_is_told_and_its_mended_form_is_not(real, name):
    slow, mended = real(name, tools=False), real(f"{name}-mended", tools=False)
    assert [finding["id"] for finding in slow["findings"]] == [name]
    assert mended["findings"] == []
    assert [problems(row) for row in slow["kernels"] + mended["kernels"]] == [[], []]


def test_a_training_step_gets_no_advice_on_source_that_its_user_cannot_edit(real):
    snapshot = real("pytorch", tools=False)
    assert snapshot["findings"] == []
    for row in snapshot["kernels"]:
        assert set(problems(row)) <= {"small-grid", "tail-wave", "uncoalesced"}, row["name"]
        assert all("library" in each["advice"] for each in row["findings"]), row["name"]
    for row in snapshot["kernels"][:20]:
        assert row["verdict"]["bound"] != "unknown"
        assert ("nvjet" in row["name"] or "sdpa" in row["name"]) == (
            "tensor" in row["verdict"]["label"]
        )


def test_the_roofline_agrees_with_the_arithmetic_in_the_source(rows):
    chain, read = rows["fma_chain"], rows["coalesced_read"]
    flops = chain["grid"][0] * chain["block"][0] * 8 * 768 * 2
    seconds = chain["metrics"]["mean_ns"]["value"] / 1e9
    assert chain["roofline"]["flops_per_s"] == pytest.approx(flops / seconds, rel=0.05)
    assert chain["roofline"]["ceiling_flops_per_s"] == pytest.approx(66.9e12, rel=0.01)
    assert read["roofline"]["flops_per_byte"] == pytest.approx(0.25, rel=0.2)
    assert rows["fp64"]["roofline"]["precision"] == "FP64"


def test_exact_capture_settles_suspicions_and_shows_divergence(real, captured):
    for name in ("indexed_array", "uncoalesced", "scattered_read", "bank_conflicts"):
        planted.check_slow(name, captured[name])
    assert problems(captured["divergence"]) == ["divergence"]
    assert "32 sectors where 4 would do" in captured["uncoalesced"]["findings"][0]["evidence"]
    for name, row in by_name(real("samples-exact")).items():
        if name not in planted.SLOW:
            assert [finding["id"] for finding in row["findings"]] == ["at-roof"], name


def test_counted_flops_leave_out_idle_threads_and_constants_loaded_as_halves(captured):
    slow, mended = captured["divergence"], captured["divergence_mended"]
    flops = mended["grid"][0] * mended["block"][0] * 1536 * 2
    for row in (slow, mended):
        seconds = row["metrics"]["mean_ns"]["value"] / 1e9
        assert row["roofline"]["flops_per_s"] == pytest.approx(flops / seconds, rel=0.03)
    assert "roofline" not in captured["indexed_array"]
