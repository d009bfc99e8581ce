"""Reports lead with the answer, sum a job's ranks, and have a brief form."""

import csv
import io
import json
import os
import pty
import random
import re
import socket
from pathlib import Path

import pytest
from support import planted
from support.recording import Recording

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
PYTORCH = RECORDINGS / "pytorch"
OLDER_PYTORCH = RECORDINGS / "pytorch-0.1"
SMALL_GRID = dict(grid=8, occupancy=5, issue=5, dram=2)
MS = 1_000_000


def job(folder, work_ms, wait_ms=None, numbered=True):
    """A rank for each time in `gemm`; with wait_ms, each also has that long in a collective."""
    for rank, work in enumerate(work_ms):
        identity = dict(pid=100 + rank, uuid=bytes([rank + 1]) * 16)
        with Recording(folder / f"run-{rank}", rank=rank if numbered else None, **identity) as run:
            run.kernel("gemm", launches=100, mean_ns=work * MS // 100, **SMALL_GRID)
            if wait_ms:
                run.kernel("ncclAllReduce", grid=4, launches=100, mean_ns=wait_ms[rank] * MS // 100)
            run.activity(1000 * MS, 900 * MS, held_ns=0)
    return folder


def table(text):
    """The cells of each line of the table of kernels."""
    lines = text.split("\nKernels\n")[1].splitlines()[1:]
    return [re.split("  +", line) for line in lines[: lines.index("")] if "  " in line]


@pytest.fixture
def brief(report, validator):
    def load(path, *options):
        text = report(path, "brief", *options)
        assert len(text.encode()) <= 8000
        document = json.loads(text)
        schema = {"$defs": validator.schema["$defs"], "$ref": "#/$defs/brief"}
        type(validator)(schema).validate(document)
        return document

    return load


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_time_and_the_findings_come_before_the_table(report, form):
    headings = re.findall(
        r"^(?:#### )?(Where the time went|Findings|Kernels)$", report(PYTORCH, form), re.M
    )
    assert headings == ["Where the time went", "Findings", "Kernels"]


@pytest.mark.usefixtures("toolkit")
def test_the_answer_is_on_the_first_screen(report):
    screen = "\n".join(report(PYTORCH).splitlines()[:24])
    assert "kernels 50%, copies alone 1%, launch gaps 2%, idle 27%, held 21%" in screen
    assert re.search(r"^  28.2%  DRAM, at roof ", screen, re.M)
    assert " 1. small-grid in " in screen


def test_a_run_with_no_account_of_its_idle_time_gives_a_lower_bound(report):
    assert "nothing to run for at least 42% of that time" in report(OLDER_PYTORCH)


def test_held_time_is_not_blamed_on_the_program(report, run):
    run.kernel("k")
    run.activity(1000, 400, held_ns=550)
    assert "nothing to run" not in report(run.folder)


def test_no_finding_is_no_all_clear_without_verdicts(report, brief, run):
    run.kernel("unseen", mean_ns=300_000)
    assert "Nothing can be said, since no kernel has a verdict" in report(run.folder)
    run.kernel("seen", issue=20, dram=90)
    assert "Kernels with 25% of the GPU time have a verdict" in report(run.folder)
    assert brief(run.folder)["judged_pct"] == 25


def test_time_that_is_spread_over_many_kernels_is_judged_too(brief, run):
    for number in range(500):
        run.kernel(f"k{number}", issue=20, dram=90)
    assert brief(run.folder)["judged_pct"] == 100


def test_kernels_that_were_lost_or_not_timed_are_not_called_idle_time(report, tmp_path):
    for name, lost, timed in (("whole", 0, True), ("lost", 500, True), ("untimed", 0, False)):
        with Recording(tmp_path / name) as run:
            run.launch(run.kernel("k"), 100, timed=timed)
            run.activity(100 * MS, 20 * MS, held_ns=0)
            run.status(lost_records=lost)
        assert ("nothing to run" in report(run.folder)) == (name == "whole")


@pytest.mark.parametrize("options", [("--rank", "1"), ("--kernel", "gemm")])
def test_rows_that_were_left_out_do_not_lack_a_verdict(report, brief, tmp_path, options):
    for rank in range(4):
        with Recording(tmp_path / f"job/run-{rank}", rank=rank) as run:
            run.kernel("gemm", issue=20, dram=90)
            run.kernel("copy", issue=20, dram=90)
    assert brief(tmp_path / "job", *options)["judged_pct"] == 100
    text = report(tmp_path / "job", "text", *options)
    assert "100% of the GPU time shown have a verdict" in text
    assert "as shares of the whole run's GPU time:" in text


@pytest.mark.usefixtures("toolkit")
def test_a_briefs_finding_names_its_shape_and_rank_unless_it_is_of_several(brief, tmp_path):
    for rank in range(2):
        with Recording(tmp_path / f"job/run-{rank}", rank=rank) as run:
            run.kernel("everywhere", **SMALL_GRID)
            if rank:
                run.kernel("here", **SMALL_GRID)
    document = brief(tmp_path / "job")
    findings = {each["kernel"]: each for each in document["findings"]}
    assert findings["here"]["shape"].startswith("8, ")
    assert findings["here"]["process"] == "rank 1"
    assert "process" not in findings["everywhere"]


def test_a_hint_is_given_once(report):
    text = " ".join(report(OLDER_PYTORCH).split())
    for hint in ("and it is doing well", "cubin was not kept", "recorded without this counter"):
        assert text.count(hint) == 1
    assert "cubin was not kept. [likewise for 11 kernels below]" in text


@pytest.mark.usefixtures("toolkit")
@pytest.mark.parametrize("form", ["text", "markdown", "html", "brief", "csv", "json"])
def test_advice_names_a_command_and_no_key(report, form, tmp_path):
    suspected = planted.blind(json.loads(report(RECORDINGS / "demo", "json")))
    (path := tmp_path / "suspected.json").write_text(json.dumps(suspected))
    text = " ".join(report(path, form).split())
    assert "warptop record --exact" in text
    assert "press x" not in text


@pytest.mark.usefixtures("toolkit")
def test_findings_with_one_remedy_give_it_once(report, run):
    run.kernel("first", mean_ns=200_000, **SMALL_GRID)
    run.kernel("second", **SMALL_GRID)
    text = report(run.folder)
    assert text.count("Give each thread less work") == 1
    assert re.search(r" 2\. small-grid in second.*Next:  As for finding 1\.", text, re.S)


@pytest.mark.usefixtures("toolkit")
def test_many_shapes_of_a_function_share_a_line_and_a_finding(report, brief, run):
    function = run.function("eliminate")
    for grid in range(1, 11):
        row = run.row(function, grid=grid, mean_ns=100_000 * grid)
        run.launch(row, 10)
        run.counters(row, occupancy=5, issue=5, dram=2)
    text = report(run.folder)
    assert [line[:4] for line in table(text)] == [
        ["eliminate (10 shapes)", "100%", "100", "550 us"]
    ]
    assert text.count("small-grid in eliminate (several shapes)") == 1
    assert [kernel["shapes"] for kernel in brief(run.folder)["kernels"]] == [10]


@pytest.mark.usefixtures("toolkit")
def test_top_bounds_every_list(report, brief, run):
    for number in range(20):
        run.kernel(f"k{number}", mean_ns=900_000 - number * 1000, **SMALL_GRID)
    text = report(run.folder, "text", "--top", "2")

    assert [line[0] for line in table(text)] == ["k0", "k1"]
    assert "and 18 more findings" in text
    assert "and 18 more rows" in text
    assert "k2" not in text
    assert "20. small-grid in k19" in report(run.folder, "text", "--top", "99")
    assert "k2" not in report(run.folder, "markdown", "--top", "2")
    assert len(report(run.folder, "csv", "--top", "2").splitlines()) == 3
    assert "warptop_omitted_kernels 18\n" in report(run.folder, "prometheus", "--top", "2")
    assert brief(run.folder, "--top", "2")["omitted"] == dict(notes=0, findings=18, kernels=18)


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--top", "0"], "--top"), (["--top", "3", "--format", "json"], "use --format brief")],
)
def test_a_top_that_cannot_hold_is_refused(warptop, finished, options, words):
    result = warptop("report", *options, finished)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


@pytest.mark.usefixtures("toolkit")
def test_64_ranks_name_a_kernel_once(report, tmp_path):
    text = report(job(tmp_path / "job", [150 if rank == 17 else 100 for rank in range(64)]))
    ((name, share, launches, *_, ranks, spread, most_in),) = table(text)

    assert (name, share, launches) == ("gemm", "100%", "6,400")
    assert (ranks, spread, most_in) == ("64", "+50%", "rank 17")
    assert "(rank 0 and 63 more, ended)\n64 GPUs: " in text
    assert "Each of 64 ranks has 100 ms to 150 ms in kernels, median 100 ms\n" in text
    assert re.findall(r"^ ?\d+\. (.*)", text, re.M) == [
        "small-grid in gemm (several ranks): est. 12x faster, saving 91.7% of GPU time"
    ]
    assert len(text.splitlines()) < 50


def test_every_format_has_the_sums_and_the_straggler(report, profile, brief, tmp_path):
    folder = job(tmp_path / "job", [100, 90, 150, 100])
    spread = dict(count=4, least_ns=90 * MS, median_ns=100 * MS, most_ns=150 * MS, most_in="rank 2")
    document = profile(folder)

    assert "Straggler: rank 2 on GPU-03030303. Its kernels take 50 ms more" in report(folder)
    assert "Straggler: **rank 2" in report(folder, "markdown")
    assert document["function_totals"][0]["ranks"] == spread
    assert brief(folder)["kernels"][0]["ranks"] == spread
    assert brief(folder)["ranks"] == document["ranks"]
    assert document["ranks"]["straggler"]["rank"] == 2
    assert document["ranks"]["straggler"]["more_work_ns"] == 50 * MS

    rows = list(csv.DictReader(io.StringIO(report(folder, "csv"))))
    assert [row["rank"] for row in rows] == ["2", "0", "3", "1"]
    for row in rows:
        assert (row["sum_total_ns"], row["run_straggler"]) == (str(440 * MS), "rank 2")
        assert {key: row[f"ranks_{key}"] for key in spread} == {
            key: str(value) for key, value in spread.items()
        }

    metrics = report(folder, "prometheus")
    labels = 'kernel="gemm",grid="8",block="128",variant="0"'
    assert f"warptop_job_kernel_gpu_seconds_total{{{labels}}} 0.44\n" in metrics
    assert f'warptop_job_kernel_rank_seconds{{{labels},stat="most"}} 0.15\n' in metrics
    assert 'warptop_job_straggler_seconds{rank="rank 2"} 0.05\n' in metrics


@pytest.mark.parametrize(
    ("work_ms", "wait_ms", "rank", "words"),
    [
        ([100, 100, 160, 100], [70, 70, 10, 70], 2, "60 ms more than the median rank's, which"),
        ([101, 100, 100, 100], [70, 10, 70, 70], 1, "look at its host code"),
        ([100, 130], None, 1, "30 ms more"),
        ([100, 104, 101, 100], None, None, "; no straggler in kernel time\n"),
        ([100, 104, 101, 100], [50, 46, 49, 50], None, "; no straggler\n"),
    ],
)
def test_the_straggler_is_the_rank_that_others_wait_for(
    report, brief, tmp_path, work_ms, wait_ms, rank, words
):
    folder = job(tmp_path / "job", work_ms, wait_ms)
    assert (brief(folder)["ranks"]["straggler"] or {}).get("rank") == rank
    assert words in report(folder)


def test_some_of_the_kernels_cannot_rule_a_straggler_out(report, tmp_path):
    folder = job(tmp_path / "job", [100, 100, 100, 100], [70, 10, 70, 70])
    text = report(folder, "text", "--kernel", "gemm")
    assert "Straggler: rank 1" in report(folder)
    assert "has 100 ms to 100 ms in the kernels shown, median 100 ms\n" in text
    assert "traggler" not in text


def test_unrelated_processes_have_no_straggler(report, brief, tmp_path):
    folder = job(tmp_path / "suite", [100, 900], numbered=False)
    assert "traggler" not in report(folder)
    assert brief(folder)["ranks"]["compared"] == 0


def test_a_rank_that_died_makes_no_straggler(brief, tmp_path):
    folder = job(tmp_path / "job", [100], [50])
    dead = Recording(folder / "run-dead", rank=1)
    dead.kernel("gemm", launches=10)
    dead.kernel("ncclAllReduce", grid=4, launches=10)
    dead.crash()
    document = brief(folder)
    assert (document["ranks"]["compared"], document["ranks"]["straggler"]) == (1, None)
    assert document["run"]["flaw"] == "was cut short"


def test_the_last_of_many_ranks_can_give_a_finding(brief, tmp_path):
    for rank in range(100):
        with Recording(tmp_path / f"job/run-{rank:03}", rank=rank) as run:
            run.kernel("tiny", launches=2000, mean_ns=2000)
            run.activity(20 * MS, 4 * MS, short_gap_ns=16 * MS if rank == 99 else 0)
    findings = brief(tmp_path / "job")["findings"]
    assert [(each["id"], each["stake_ns"]) for each in findings] == [("launch-bound", 16 * MS)]


def test_a_problem_that_ranks_share_is_one_note(report, tmp_path):
    for rank in range(6):
        run = Recording(tmp_path / f"job/run-{rank}", rank=rank)
        run.kernel("k")
        run.end(problem="No room.")
    assert re.findall("Note: .*No room", report(tmp_path / "job")) == [
        "Note: rank 0 and 5 more: No room"
    ]


@pytest.mark.usefixtures("toolkit")
def test_brief_gives_the_snapshots_figures(brief, profile):
    short, whole = brief(PYTORCH), profile(PYTORCH)
    first, row = short["kernels"][0], whole["kernels"][0]
    (finding,) = short["findings"]

    assert short["run"]["kernel_ns"] == whole["kernel_ns"]
    assert (first["launches"], first["bound"]) == (row["launches"], row["verdict"]["bound"])
    for name in ("time_pct", "mean_ns", "occupancy_pct", "issue_pct"):
        assert first[name] == pytest.approx(row["metrics"][name]["value"], abs=0.051)
    assert (finding["id"], finding["stake_ns"]) in [
        (each["id"], each["stake_ns"]) for kernel in whole["kernels"] for each in kernel["findings"]
    ]


def test_brief_gives_null_for_unknown_and_names_what_is_rough(brief, run):
    run.kernel("k", mixed=True, issue=30)
    (kernel,) = brief(run.folder)["kernels"]
    assert (kernel["issue_pct"], kernel["rough"]) == (30, ["issue_pct"])
    assert kernel["dram_pct"] is kernel["top_stall"] is None


def test_brief_describes_a_run_with_no_kernels(brief, run):
    document = brief(run.folder)
    assert (document["notes"], document["time"]) == (["no kernel was launched"], None)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.usefixtures("toolkit")
def test_brief_is_small_whatever_the_input(brief, tmp_path, seed):
    chance = random.Random(seed)
    letters = [b"\x01", b'"\\', "\U0001f600".encode(), b"\xff"][seed:]

    def noise(length):
        return b"".join(chance.choices(letters, k=length)) + b"%d" % chance.getrandbits(20)

    for rank in range(6):
        identity = dict(command=(noise(900),), name=noise(15), rank=rank)
        run = Recording(tmp_path / f"job/run-{rank}", **identity)
        for _ in range(20):
            run.kernel(noise(500), mean_ns=100_000 * (rank + 1), **SMALL_GRID)
        run.failure(noise(500), registers=128)
        run.end(problem=noise(100))
    document = brief(tmp_path / "job")

    for key, count in (("kernels", 120), ("findings", 120), ("notes", 10)):
        assert document[key]
        assert len(document[key]) + document["omitted"][key] == count


@pytest.mark.parametrize("form", ["text", "brief", "json"])
def test_a_dash_reads_a_snapshot_from_standard_input(report, finished, form):
    assert report("-", form, input=report(finished, "json")) == report(finished, form)


def test_standard_input_may_be_a_socket(report, run):
    run.kernel("k")
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(report(run.folder, "json").encode())
        ours.shutdown(socket.SHUT_WR)
        assert report("-", stdin=theirs) == report(run.folder)


def test_bad_standard_input_is_named(warptop):
    result = warptop("report", "-", input="hello")
    assert result.returncode == 2
    assert "cannot read standard input: it is not a warptop snapshot" in result.stderr


def test_a_dash_does_not_wait_at_a_terminal(warptop):
    controller, terminal = pty.openpty()
    result = warptop("report", "-", stdin=terminal)
    os.close(controller)
    os.close(terminal)
    assert result.returncode == 2
    assert "which is a terminal" in result.stderr
