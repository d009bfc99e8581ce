"""Copies, timelines, NVTX ranges, ranks and launches that have no row, through every report."""

import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest
from support.jobs import ranks
from support.recording import FILTERED, RANGE_ROW, START_NS, Recording

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"


@pytest.fixture
def job(tmp_path):
    return ranks(tmp_path / "shared")


def outline(document):
    return [(each["depth"], each["name"], each["launches"]) for each in document["ranges"]]


def test_a_function_has_one_total_over_all_ranks(profile, job):
    document = profile(job)
    totals = document["function_totals"]

    assert sorted(row for each in totals for row in each["kernels"]) == list(
        range(len(document["kernels"]))
    )
    assert len(totals) == len({each["name"] for each in document["kernels"]})
    assert any(len(each["kernels"]) == 4 and each["undercounted"] for each in totals)
    for total in totals:
        rows = [document["kernels"][row] for row in total["kernels"]]
        assert {row["name"] for row in rows} == {total["name"]}
        for key in ("launches", "total_ns"):
            assert total[key] == sum(row[key] for row in rows)
        shares = sum(row["metrics"]["time_pct"]["value"] for row in rows)
        assert total["time_pct"] == pytest.approx(shares, abs=1e-3)


def test_the_parts_of_a_span_add_up(profile, report, run):
    run.kernel("k")
    run.activity(1000, 400, 100, 200, to_host=(2, 4000, 1000, 100))
    (activity,) = profile(run.folder)["activities"]

    parts = [activity[f"{part}_ns"] for part in ("kernel", "copy_only", "short_gap", "long_gap")]
    assert parts == [400, 100, 200, 300]
    text = report(run.folder)
    assert "kernels 40%, copies alone 10%, launch gaps 20%, idle or held 30%" in text
    assert "2 x copy to host: 4 KB in 100 ns, 40 GB/s, 25% pageable" in text
    assert 'warptop_copied_bytes_total{kind="to_host"} 4000' in report(run.folder, "prometheus")


@pytest.mark.parametrize(
    ("held_ns", "stored", "words"),
    [
        (None, None, "idle or held 30%"),
        (0, 0, "idle 30%"),
        (250, 250, "idle 5%, held 25%"),
        (999, 300, "held 30%"),
    ],
)
def test_held_time_is_told_from_idle_time(profile, report, run, held_ns, stored, words):
    run.kernel("k")
    run.activity(1000, 400, 100, 200, held_ns=held_ns)
    Path("saved.json").write_text(report(run.folder, "json"))
    for source in (run.folder, "saved.json"):
        (activity,) = profile(source)["activities"]
        assert (activity["long_gap_ns"], activity["held_ns"]) == (300, stored)
        assert f"launch gaps 20%, {words}\n" in report(source)


def test_events_are_in_order_of_time_and_name_their_rows(profile, run):
    small, large = run.kernel("small", mean_ns=10), run.kernel("large", mean_ns=999)
    run.activity(1000, 400)
    run.recent([(500, 10, 7, small), (100, 50, 9, "memset"), (200, 99, 7, large)])
    document = profile(run.folder)
    (activity,) = document["activities"]

    names = [kernel["name"] for kernel in document["kernels"]]
    seen = [(e["start_ns"], e["kind"], names[e["kernel"]]) for e in activity["events"][1:]]
    assert seen == [(100, "kernel", "large"), (400, "kernel", "small")]
    assert activity["events"][0] == dict(start_ns=0, duration_ns=50, stream=9, kind="memset")
    assert activity["events_start_ns"] == START_NS + 100


def test_hosts_merge_though_their_pids_repeat(profile, report, job):
    document = profile(job)
    processes = document["processes"]

    identities = [(each["host"], each["pid"], each["rank"]) for each in processes]
    assert identities == [
        ("node0", 700, 0),
        ("node0", 701, 1),
        ("node1", 700, 2),
        ("node1", 701, 3),
    ]
    gemms = [kernel for kernel in document["kernels"] if kernel["name"] == "gemm(float*)"]
    assert [processes[kernel["process"]]["rank"] for kernel in gemms] == [3, 2, 1, 0]
    rows = list(csv.DictReader(io.StringIO(report(job, "csv"))))
    assert (rows[0]["host"], rows[0]["rank"]) == ("node1", "3")


@pytest.mark.parametrize(
    ("identities", "labels"),
    [
        ([(1, "a", None), (2, "a", None)], ["pid 1", "pid 2"]),
        ([(1, "a", None), (1, "b", None)], ["a pid 1", "b pid 1"]),
        ([(1, "a", 0), (2, "a", 0), (3, "a", 1)], ["rank 0 pid 1", "rank 0 pid 2", "rank 1"]),
        ([(1, "a", None), (1, "a", None)], ["pid 1 #1", "pid 1 #2"]),
    ],
)
def test_each_process_has_a_label_of_its_own(report, tmp_path, identities, labels):
    for number, (pid, host, rank) in enumerate(identities):
        with Recording(tmp_path / f"all/run-{number}", pid=pid, host=host, rank=rank) as run:
            run.kernel(f"k{number}", mean_ns=9000 - number)
    assert re.findall(r"^k\d +\d\S*% .*  (.*)$", report(tmp_path / "all"), re.MULTILINE) == labels


def test_ranges_merge_by_name_and_include_those_within(profile, job):
    expected = [(0, "step", 10800), (1, "backward", 2400), (1, "forward", 8400)]
    assert outline(profile(job)) == expected


def test_a_snapshot_keeps_the_whole_job(report, job, tmp_path):
    snapshot = tmp_path / "job.json"
    snapshot.write_text(report(job, "json"))

    assert report(snapshot, "json") == snapshot.read_text()
    for options in ([], ["--rank", "2", "--range", "forward"]):
        assert report(snapshot, "text", *options) == report(job, "text", *options)


def test_a_range_has_its_own_launches_and_shares_the_rest(profile, job):
    document = profile(job, "--rank", "1", "--range", "^step/forward$")
    gemm, norm = document["kernels"]

    assert (gemm["launches"], gemm["total_ns"]) == (300, 300 * 410_000)
    assert gemm["metrics"]["mean_ns"] == {"value": 410_000, "limit": None, "source": "exact"}
    assert gemm["metrics"]["occupancy_pct"]["source"] == "mixed"
    assert document["functions"][gemm["function"]]["stalls"]["source"] == "mixed"
    assert norm["launches"] == 1800
    assert outline(document) == [(0, "step", 2100), (1, "forward", 2100)]
    assert document["scope"] == "rank 1, ranges that match ^step/forward$"


def test_a_row_wholly_inside_a_range_is_not_mixed(profile, job):
    gemm = profile(job, "--range", "^step$")["kernels"][0]
    assert (gemm["launches"], gemm["metrics"]["occupancy_pct"]["source"]) == (900, "sampled")


def test_a_range_is_not_blamed_for_the_whole_programs_gaps(report, run):
    run.in_range(["r"], run.kernel("tiny", launches=900_000, mean_ns=1000), 500_000)
    run.activity(4 * 10**9, 9 * 10**8, short_gap_ns=3 * 10**9)
    assert "launch-bound" in report(run.folder)
    assert "launch-bound" not in report(run.folder, "text", "--range", "r")


def test_a_pid_picks_that_pid_on_every_host(profile, job):
    document = profile(job, "--pid", "701")
    assert {kernel["process"] for kernel in document["kernels"]} == {1, 3}
    assert document["failures"] == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--rank", "9"], "the run has no rank 9"),
        (["--rank", "x"], "--rank"),
        (["--range", "nope"], "no NVTX range matches nope"),
        (["--range", "("], "not a regular expression"),
    ],
)
def test_narrowing_to_nothing_is_refused(warptop, job, options, words):
    result = warptop("report", *options, job)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


def test_a_hidden_row_still_counts_in_its_range(profile, run):
    run.in_range(["r"], run.kernel("hidden", flags=FILTERED), 30)
    run.in_range(["r"], run.kernel("shown"), 12)
    (only,) = profile(run.folder)["ranges"]
    assert only["launches"] == 42
    assert [share.get("kernel") for share in only["kernels"]] == [None, 0]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_names_of_ranges_and_hosts_stay_text(report, tmp_path, form):
    for pid in (1, 2):
        with Recording(tmp_path / f"all/run-{pid}", pid=pid, host=f"\x1b[2J{pid}") as run:
            run.in_range([b"\x1b]0;a|b\xff", None], run.kernel("k"), 1)
    text = report(tmp_path / "all", form)
    assert "\x1b" not in text
    assert r"\x1b]0;a" in text
    assert "(other ranges)" in text


def test_a_record_of_an_unknown_range_is_damage(report, run):
    run.kernel("k")
    run.append(RANGE_ROW, bytes(24))
    assert "damaged at byte" in report(run.folder)


@pytest.mark.parametrize(
    ("change", "place"),
    [
        (lambda document: document["kernels"][0].update(process=4), "kernels[0].process"),
        (lambda document: document["ranges"][1].update(depth=2), "ranges[1].depth"),
        (lambda document: document["activities"][0].update(device=4), "activities[0].device"),
        (lambda document: document["failures"][0].update(process=4), "failures[0].process"),
    ],
)
def test_an_index_that_leads_nowhere_is_refused(profile, refusal, job, tmp_path, change, place):
    document = profile(job)
    change(document)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    assert place in refusal(tmp_path / "bad.json")


def test_recordings_under_other_names_are_told_the_name_to_have(warptop, tmp_path):
    shutil.copytree(RECORDINGS / "ranges", tmp_path / "hosts/node-1")
    done = warptop("report", tmp_path / "hosts")
    assert (done.returncode, "folders named run-*" in done.stderr) == (2, True)


def test_real_ranges_group_the_launches(profile):
    assert outline(profile(RECORDINGS / "ranges")) == [(0, "run", 90), (1, "forward", 60)]


@pytest.mark.parametrize("problem", ["", "Nothing is collected: another profiler has CUPTI."])
def test_only_a_traced_program_is_said_to_have_launched_nothing(report, tmp_path, problem):
    with Recording(tmp_path / "run") as run:
        run.end(problem=problem)
    assert ("no kernel was launched" in report(run.folder)) == (not problem)


def test_a_program_whose_launches_were_refused_is_told_why(profile, report):
    document = profile(RECORDINGS / "refused")
    text = report(RECORDINGS / "refused")

    assert document["kernels"] == []
    assert [each["name"] for each in document["failures"]] == ["greedy", "work"]
    assert "refused 1 launch of greedy <<<1, 1024>>>" in text
    assert "cudaFuncAttributeMaxDynamicSharedMemorySize, 100000" in text
    assert "no kernel was launched" not in text


@pytest.mark.parametrize(
    ("error", "words"), [(720, "cooperative"), (912, "cluster"), (5, "error 5")]
)
def test_a_refusal_that_resources_do_not_explain_has_the_drivers_cause(report, run, error, words):
    run.failure("", block=32, error=error)
    assert re.search(f"launch of a kernel <<<1, 32>>>.*{words}", report(run.folder))


@pytest.mark.parametrize(("tracing_ns", "said"), [(49_000_000, False), (120_000_000, True)])
def test_a_nominal_cost_over_five_percent_is_mentioned_with_no_figure(
    report, run, tracing_ns, said
):
    run.status(after_s=1, tracing_ns=tracing_ns)
    assert ("tracing" in report(run.folder)) == said
    assert "12%" not in report(run.folder)
    assert "tracing_ratio" not in report(run.folder, "prometheus")


def test_a_measured_cost_is_given_as_a_slowdown(report, run):
    run.status(after_s=1, tracing_ns=300_000_000, measured=True)
    assert "tracing slowed the program by 42.9%" in report(run.folder)
    assert "warptop_tracing_ratio 0.3\n" in report(run.folder, "prometheus")


def test_counts_that_may_be_too_low_are_marked(report, job, run):
    marked = re.findall(r"^(\w+) +\S+% +([\d,]+)\+ ", report(job), re.MULTILINE)
    assert marked == [("gemm", "3,600"), ("norm", "7,200")]
    assert " 900+ " in report(job, "text", "--rank", "3")
    assert " 900+ " not in report(job, "text", "--rank", "2")

    run.launch(run.kernel("k", launches=5), 3, timed=False)
    assert "3 launches came without times" in report(run.folder)
    assert " 8+ " not in report(run.folder)
    run.status(lost_records=1)
    assert " 8+ " in report(run.folder)


def test_a_kernel_with_samples_and_no_launch_is_named_once_the_trace_has_caught_up(profile, run):
    real = profile(RECORDINGS / "ranges")["functions"][0]
    shutil.copy(RECORDINGS / "ranges" / f"{real['cubin_crc']}.cubin", run.folder)
    parent = run.kernel("parent").function
    parent.crc = int(real["cubin_crc"], 16)
    for parent.mangled in (real["mangled"].encode(), b"not_a_kernel_of_that_cubin"):
        run.stalls(parent, {"wait": 50})

    assert profile(run.folder)["untraced"] == []
    run.status(after_s=3)
    assert [(e["name"], e["samples"]) for e in profile(run.folder)["untraced"]] == [("work", 50)]


def test_a_frameworks_names_are_told_apart_in_the_table(report):
    table = report(RECORDINGS / "pytorch").split("\nKernel ")[1].split("\nand ")[0]
    names = [line.split("  ")[0] for line in table.splitlines()[1:]]

    assert len(names) == len(set(names)) == 50
    assert {"attention fwd", "attention bwd"} <= set(names)


def test_long_names_that_differ_in_the_middle_are_told_apart(report, run):
    for word in ("fprop", "bprop"):
        run.kernel(f"{'generated_' * 5}{word}{'_by_a_tool' * 5}")
    table = report(run.folder).split("\nKernel ")[1].splitlines()[1:3]
    assert {line.split("  ")[0].split()[-1] for line in table} == {"[fprop]", "[bprop]"}


def test_cutlass_kernels_that_differ_deep_in_their_names_are_told_apart(report, run):
    for tile in ("128x128_32x4", "128x256_32x3"):
        for layout in ("nn", "tn"):
            name = f"cutlass_80_tensorop_bf16_s16816gemm_relu_bf16_{tile}_{layout}_align8"
            run.kernel(f"_ZN7cutlass7Kernel2I{len(name)}{name}EEvNT_6ParamsE")
    table = report(run.folder).split("\nKernel ")[1].splitlines()[1:5]
    assert len({line.split("  ")[0] for line in table}) == 4


def test_processes_that_ended_without_warning_share_one_note(report, tmp_path):
    for rank in range(10):
        Recording(tmp_path / "shared" / f"run-{rank}", pid=700 + rank, rank=rank).crash()
    notes = [line for line in report(tmp_path / "shared").splitlines() if "without warning" in line]
    named = ", ".join(f"rank {rank}" for rank in range(8))
    assert notes == [
        f"Note: {named} and 2 more ended without warning, so their last launches may be missing"
    ]
