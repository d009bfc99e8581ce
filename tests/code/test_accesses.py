"""Access patterns in inspect, snapshots and findings: real code, with hand-made samples."""

import json
import shutil

import pytest
import toolkit
from emulator import pack
from support.recording import Recording

SOURCE = "accesses.cu"
SLOW = {"issue": 10, "dram": 20, "l2": 20, "occupancy": 90}
WAITS = "long_scoreboard"
TILES = {"block": (32, 8, 1), "grid": (128, 128, 1)}


@pytest.fixture
def cubin(build, tools):
    return build(source=SOURCE)


def line(function, word):
    return toolkit.line(function, word, SOURCE)


def test_inspect_gives_each_lines_figures(cubin, inspect):
    (function,) = inspect(cubin, "--kernel", "flip_bare", "--block", "32x8")
    flip = line(function, "flip")
    assert (flip["bank_conflict_ways"], flip["active_lanes"]) == (32, 32)
    assert (flip["sectors_per_request"], flip["ideal_sectors_per_request"]) == (4, 4)
    assert (flip["most_sectors_per_request"], flip["accesses_exact"]) == (5, False)
    shared, stored = flip["accesses"]
    assert (shared["space"], shared["stride_bytes"], shared["exact"]) == ("shared", 128, True)
    assert (stored["kind"], stored["stride_bytes"], stored["exact"]) == ("store", 4, False)


def test_a_line_with_a_gather_has_no_figure(cubin, inspect):
    (function,) = inspect(cubin, "--kernel", "gather", "--block", "256")
    assert line(function, "gather")["sectors_per_request"] is None
    assert line(function, "gather")["accesses"][0]["pattern"] == "loaded"


def test_inspect_says_it_in_words(cubin, output):
    kernels = "^(strides|gather|reduce|constants)$"
    text = output("inspect", cubin, "--kernel", kernels, "--block", "256", "--format", "text")
    for word, words in {
        "far": "4-byte global load: neighbouring threads are 128 bytes apart; "
        "32 sectors where 4 would do, if all threads take part",
        "by-parameter": "4-byte global load: neighbouring threads are a run-time stride apart",
        "gather": "4-byte global load: the address depends on loaded data",
        "after-data": "4-byte global store: neighbouring threads are 4 bytes apart; 4 to 5 sectors",
        "tree": "4-byte shared store: neighbouring threads are 8 to 512 bytes apart; "
        "3.9-way bank conflicts; 21.3 of 32 threads",
        "each-constant": "4-byte constant load: neighbouring threads are 4 bytes apart; "
        "32 addresses, served in turn",
    }.items():
        assert f"{SOURCE}:{toolkit.line_of(word, SOURCE)}, {words}\n" in text


def test_inspect_guesses_no_block(cubin, output):
    text = output("inspect", cubin, "--kernel", "flip_bare", "--format", "text")
    assert "neighbouring" not in text
    assert "For access patterns, give the block's shape" in text


@pytest.fixture
def record(tmp_path, cubin, inspect):
    """Records one kernel. waits gives the samples that wait for the access on a line."""

    def make(name, waits=(), space="global", reason="lg_throttle", given=(), **options):
        (function,) = inspect(cubin, "--sass", "--kernel", f"^{name}$", "--block", "32")
        with Recording(tmp_path / "run-1-test") as run:
            shutil.copy(cubin, run.folder / f"{1:016x}.cubin")
            row = run.kernel(name, registers=function["registers"], **options)
            if given:
                run.parameters(row, *given)
            for word, samples in dict(waits).items():
                found = [
                    each for each in line(function, word)["accesses"] if each["space"] == space
                ]
                run.stalls(row.function, {reason: samples}, offset=found[0]["offset"])
            if waits:
                run.stalls(row.function, {"wait": 10_000 - sum(waits.values())}, offset=0)
        return run.folder

    return make


@pytest.fixture
def judge(record, output):
    def findings(*args, **options):
        report = json.loads(output("report", record(*args, **options), "--format", "json"))
        return report["kernels"][0]["findings"]

    return findings


def named(findings, rule):
    return [(each["suspected"], each["line"]) for each in findings if each["id"] == rule]


def at(word):
    return toolkit.line_of(word, SOURCE)


def test_a_snapshot_keeps_them(record, output, tmp_path, monkeypatch):
    first = output("report", record("calls", block=256), "--format", "json")
    (tmp_path / "saved.json").write_text(first)
    monkeypatch.setenv("WARPTOP_CUDA_TOOLS", str(tmp_path))
    for text in (first, output("report", tmp_path / "saved.json", "--format", "json")):
        (function,) = json.loads(text)["functions"]
        assert function["emulated_block"] == [256, 1, 1]
        assert line(function, "called")["sectors_per_request"] == 32


@pytest.mark.parametrize("command", ["view", "inspect"])
def test_the_source_view_marks_the_line_and_explains(
    record, cubin, terminal, warptop_path, command
):
    if command == "view":
        arguments = [record("flip_bare", {"flip": 4000}, "shared", "mio_throttle", **TILES)]
    else:
        arguments = [cubin, "--kernel", "flip_bare", "--block", "32x8"]
    screen = terminal(warptop_path, command, *arguments)
    screen.wait_for("flip_bare")
    screen.press("Enter")
    screen.wait_for(rf"^. +{at('flip')} .* banks +out\[", timeout=60)
    screen.press("/")
    screen.type("@flip")
    screen.press("Enter")
    screen.wait_for("Access +4-byte shared load: .* 128 bytes apart; 32-way bank conflicts")


def test_samples_make_a_conflict_certain(judge):
    found = judge(
        "flip_bare", {"flip": 4000}, "shared", "mio_throttle", mean_ns=10**6, **TILES, **SLOW
    )
    assert named(found, "bank-conflicts") == [(False, at("flip"))]
    assert "128 bytes apart: 32-way bank conflicts" in found[0]["evidence"]


@pytest.mark.parametrize(("mean_ns", "is_named"), [(80_000, True), (800_000, False)])
def test_conflicts_count_if_they_fill_the_launch_while_warps_wait_elsewhere(
    judge, mean_ns, is_named
):
    busy = {**SLOW, "issue": 70}
    found = judge(
        "flip_bare", {"flip": 800}, "shared", "mio_throttle", mean_ns=mean_ns, **TILES, **busy
    )
    assert named(found, "bank-conflicts") == [(False, at("flip"))] * is_named


def test_a_padded_tile_is_not_suspected_whatever_the_samples(judge):
    found = judge("flip_padded", {"flip": 9000}, "shared", "mio_throttle", **TILES, **SLOW)
    assert named(found, "bank-conflicts") == []


def test_an_asynchronous_copy_may_still_have_conflicts(judge):
    found = judge("staged", {"staged": 9000}, "shared", "mio_throttle", **SLOW)
    assert named(found, "bank-conflicts") == [(True, at("staged"))]


def test_the_line_is_the_causes_and_not_that_of_the_access_behind_it(judge):
    found = judge("queued", {"behind": 9000}, **SLOW)
    assert named(found, "uncoalesced") == [(False, at("ahead"))]


@pytest.mark.parametrize(
    ("busy", "is_named"), [({"issue": 65}, True), ({"issue": 65, "fma": 64}, False)]
)
def test_only_arithmetic_outweighs_wasted_sectors(judge, busy, is_named):
    found = judge("queued", {"ahead": 5000}, **{**SLOW, **busy})
    assert named(found, "uncoalesced") == [(False, at("ahead"))] * is_named


def test_a_guard_does_not_hide_a_stride(judge):
    found = judge("grid_stride", {"grid-stride": 9000}, **SLOW)
    assert named(found, "uncoalesced") == [(False, at("grid-stride"))]
    assert found[0]["title"] == "Global stores are uncoalesced."
    assert "an array of its own" in found[0]["advice"]


def test_a_run_time_stride_is_only_a_suspicion(judge):
    found = judge("rows_and_columns", {"along": 9000}, block=(16, 16, 1), grid=(64, 64, 1), **SLOW)
    assert named(found, "uncoalesced") == [(True, at("across"))]


SQUARE = {"block": (16, 16, 1), "grid": (64, 64, 1), **SLOW}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([pack("PPi", 1024)], [(False, "across")]),
        ([pack("PPi", 1024), pack("QQi", 1 << 40, 1 << 41, 1024)], [(False, "across")]),
        ([pack("PPi", 1024), pack("PPi", 1)], [(True, "across")]),
        ([pack("PPi", 1024)[:17]], [(True, "across")]),
    ],
    ids=["steady", "other-pointers", "other-sizes", "cut-short"],
)
def test_parameters_make_a_stride_certain_if_all_launches_agree(judge, given, expected):
    found = judge("rows_and_columns", {"along": 9000}, given=given, **SQUARE)
    assert named(found, "uncoalesced") == [(doubt, at(word)) for doubt, word in expected]


def across(folder, output):
    report = json.loads(output("report", folder, "--format", "json"))
    return [line(function, "across")["sectors_per_request"] for function in report["functions"]]


def add_square(run, cubin, size, grid=(64, 64, 1), function=None):
    shutil.copy(cubin, run.folder / f"{1:016x}.cubin")
    row = run.row(function or run.function("rows_and_columns"), grid=grid, block=(16, 16, 1))
    run.launch(row, 1000)
    run.parameters(row, pack("PPi", size))
    return row


@pytest.mark.parametrize(("other", "sectors"), [(1024, 16), (1000, None)])
def test_ranks_get_what_their_parameters_have_in_common(tmp_path, cubin, output, other, sectors):
    for rank, size in enumerate((1024, other)):
        with Recording(tmp_path / "run-1-test", pid=100 + rank, rank=rank) as run:
            add_square(run, cubin, size)
    assert across(run.folder, output) == [sectors] * 2


def test_a_few_long_launches_may_have_had_other_parameters(tmp_path, cubin, output):
    with Recording(tmp_path / "run-1-test") as run:
        run.launch(add_square(run, cubin, 1024), 3, each_ns=50_000_000)
    assert across(run.folder, output) == [None]


def test_the_heaviest_of_many_shapes_keeps_its_parameters(tmp_path, cubin, output):
    with Recording(tmp_path / "run-1-test") as run:
        function = run.function("rows_and_columns")
        for side in range(59, 65):
            row = add_square(run, cubin, 16 * side, (side, side, 1), function)
        run.launch(row, 1000)
    report = json.loads(output("report", run.folder, "--format", "json"))
    assert len(report["functions"][0]["code"]["launches"]) == 4
    assert line(report["functions"][0], "across")["accesses"][0]["stride_bytes"] == 4096


@pytest.fixture
def with_parameters(record, output):
    given = [pack("QQi", 0x7F5A_1234_5600, 0x7F5B_789A_BC00, 1024)]
    folder = record("rows_and_columns", {"along": 9000}, given=given, **SQUARE)
    return output("report", folder, "--format", "json")


def test_a_snapshot_keeps_the_results_and_not_the_parameters(with_parameters, output, tmp_path):
    (tmp_path / "saved.json").write_text(with_parameters)
    again = output("report", tmp_path / "saved.json", "--format", "json")
    assert json.loads(again) == json.loads(with_parameters)
    assert named(json.loads(again)["kernels"][0]["findings"], "uncoalesced")[0][0] is False
    for word in (0x7F5A_1234_5600, 0x1234_5600, 0x789A_BC00):
        assert str(word) not in again
        assert f"{word:x}" not in again


@pytest.mark.parametrize(
    "damage", [{"instructions": 9999}, {"instructions": 0}, {"cost": -1}, {"ideal_cost": 0}]
)
def test_damaged_results_are_refused(with_parameters, warptop, tmp_path, damage):
    snapshot = json.loads(with_parameters)
    (launch,) = snapshot["functions"][0]["code"]["launches"]
    next(run for run in launch["runs"] if "cost" in run).update(damage)
    (tmp_path / "saved.json").write_text(json.dumps(snapshot))
    done = warptop("report", tmp_path / "saved.json")
    assert done.returncode != 0
    assert "functions[0].code" in done.stderr


def test_waste_that_loaded_data_may_prevent_is_only_a_suspicion(judge):
    found = judge("sieve", {"sieved": 9000}, **SLOW)
    assert named(found, "uncoalesced") == [(True, at("sieved"))]


def test_waste_that_a_parameter_may_turn_off_is_only_a_suspicion(judge):
    """No branch goes around the store, so its neighbours' samples do not show that it ran."""
    found = judge("traced", {"untraced": 9000}, **SLOW)
    assert named(found, "uncoalesced") == [(True, at("traced"))]


def test_a_gather_is_not_blamed_on_its_neighbour(judge):
    (finding,) = judge("look_up", {"looked-up": 9000}, **{**SLOW, "issue": 1})
    assert (finding["id"], finding["line"]) == ("scattered-gather", at("looked-up"))
    assert "depends on loaded data" in finding["evidence"]


@pytest.mark.parametrize(("l2", "is_named"), [(60, True), (25, False)])
def test_a_gather_is_scattered_only_if_l2_shows_it(judge, l2, is_named):
    found = judge("look_up", {"looked-up": 9900}, **{**SLOW, "issue": 5, "l2": l2}, reason=WAITS)
    assert named(found, "scattered-gather") == [(False, at("looked-up"))] * is_named
    assert named(found, "uncoalesced") == []


def test_constants_that_differ_by_thread(judge):
    found = judge("constants", {"each-constant": 9000}, "constant", "mio_throttle", **SLOW)
    assert named(found, "constant-divergence") == [(False, at("each-constant"))]
    assert "32 addresses, served in turn" in found[0]["evidence"]
    found = judge("constants", {"each-constant": 2000}, "constant", "mio_throttle", **SLOW)
    assert named(found, "constant-divergence") == []


def test_without_counters_they_are_suspected_if_they_would_fill_a_launch(judge):
    assert named(judge("constants", mean_ns=11_000, grid=10_000), "constant-divergence") == [
        (True, at("each-constant"))
    ]
    assert named(judge("constants", mean_ns=110_000, grid=10_000), "constant-divergence") == []


@pytest.mark.parametrize(("issue", "is_named"), [(5, True), (58, False)])
def test_a_constant_by_data_is_suspected_if_its_queue_is_slow(judge, issue, is_named):
    waits = {"constant-by-data": 9000}
    found = judge("constant_by_data", waits, "constant", "mio_throttle", **{**SLOW, "issue": issue})
    assert named(found, "constant-divergence") == [(True, at("constant-by-data"))] * is_named


@pytest.mark.parametrize(
    ("kernel", "options", "is_named"),
    [
        ("copy-bytes", {}, True),
        ("copy-bytes", {"dram": 75}, False),
        ("copy-bytes", {"block": 32, "dynamic_shared": 40_000}, False),
        ("copy-quads", {}, False),
    ],
    ids=["bytes", "dram-is-full", "few-warps-fit", "wide"],
)
def test_narrow_accesses(judge, kernel, options, is_named):
    launch = {**SLOW, "grid": 100_000, **options}
    found = judge(kernel.replace("-", "_"), {kernel: 9000}, reason=WAITS, **launch)
    assert named(found, "narrow-access") == [(False, at(kernel))] * is_named


@pytest.mark.parametrize(
    ("kernel", "options", "expected"),
    [
        ("shared_window", {"issue": 45}, [False]),
        ("shared_window", {"issue": 10}, [True]),
        ("shared_window", {"issue": 45, "dram": 85}, []),
        ("own_window", {"issue": 45}, []),
    ],
    ids=["l1-is-full", "waits", "dram-is-full", "all-new"],
)
def test_low_reuse(judge, kernel, options, expected):
    found = judge(kernel, {"window": 9000}, reason=WAITS, grid=100_000, **{**SLOW, **options})
    assert named(found, "low-reuse") == [(doubt, at("window")) for doubt in expected]
    assert named(found, "narrow-access") == []


@pytest.mark.parametrize(("samples", "is_named"), [(2500, True), (1000, False)])
def test_milder_conflicts_count_if_warps_wait_for_them(judge, samples, is_named):
    launch = {**SLOW, "issue": 70, "grid": 65536, "block": 256}
    found = judge("reduce", {"tree": samples}, "shared", "short_scoreboard", **launch)
    assert named(found, "bank-conflicts") == [(False, at("tree"))] * is_named
    assert any("In a reduction" in each["advice"] for each in found) == is_named


def test_a_thread_for_each_sparse_row_is_told_to_share_it_and_not_to_sort(judge):
    found = judge("sparse_product", {"sparse-product": 9000}, grid=100_000, **SLOW)
    assert named(found, "uncoalesced") == [(True, at("sparse-product"))]
    assert named(found, "scattered-gather") == []
    assert "Give each row a warp" in found[0]["advice"]


def test_cold_waste_is_no_problem(judge):
    assert named(judge("long_loop", {"after-loop": 500}, **SLOW), "uncoalesced") == []


def test_without_counters_they_are_suspicions(judge):
    assert named(judge("long_loop"), "uncoalesced") == [(True, at("in-loop"))]


def test_without_counters_a_conflict_is_a_suspicion(judge):
    found = judge("flip_bare", mean_ns=80_000, **TILES)
    assert named(found, "bank-conflicts") == [(True, at("flip"))]


@pytest.mark.parametrize(("kernel", "is_clear"), [("flip_bare", False), ("flip_padded", True)])
def test_a_kernel_with_waste_gets_no_all_clear(judge, kernel, is_clear):
    at_roof = {**SLOW, "dram": 90, "tensor": 20}
    (found,) = judge(kernel, {"flip": 1000}, "shared", "mio_throttle", **TILES, **at_roof)
    assert found["id"] == "at-roof"
    assert found["title"].startswith("Nothing to fix") == is_clear
    assert ("32-way bank conflicts" in found["evidence"]) != is_clear


def test_without_counters_only_the_samples_with_such_a_fault_are_suspected(tmp_path, output, tools):
    real = toolkit.ROOT / "tests/recordings/samples"
    report = json.loads(output("report", real, "--format", "json"))
    with Recording(tmp_path / "run-1-test") as run:
        for cubin in real.glob("*.cubin"):
            shutil.copy(cubin, run.folder)
        for row in report["kernels"]:
            function = report["functions"][row["function"]]
            shape = {"grid": tuple(row["grid"]), "block": tuple(row["block"])}
            mean_ns = round(row["metrics"]["mean_ns"]["value"])
            run.kernel(
                function["mangled"], crc=int(function["cubin_crc"], 16), mean_ns=mean_ns, **shape
            )
    report = json.loads(output("report", run.folder, "--format", "json"))
    assert {
        (row["name"].split("(")[0], finding["id"], finding["suspected"])
        for row in report["kernels"]
        for finding in row["findings"]
        if finding["id"] in ("uncoalesced", "bank-conflicts", "divergence")
    } == {
        ("uncoalesced", "uncoalesced", True),
        ("scattered_read", "uncoalesced", True),
        ("bank_conflicts", "bank-conflicts", True),
        ("divergence", "divergence", True),
    }
