"""Idle time by cause, and the findings about the host, from hand-made recordings."""

import json

import pytest
from support.recording import Recording

US, MS = 1000, 1_000_000
KERNEL_NS = 1000 * MS
LOOP = (10 * MS, KERNEL_NS)
STARTUP = (1 * MS, 20 * MS)
ENDING = (990 * MS, KERNEL_NS)


def work(run, idle_ns, held_ns=0, fetches=0, short_ns=0):
    """A second of kernels; returns the id of their launch calls."""
    run.kernel("k", launches=1000, mean_ns=MS)
    span_ns = KERNEL_NS + idle_ns + held_ns
    copies = (fetches, 4 * fetches, 0, 0)
    run.activity(span_ns, KERNEL_NS, short_gap_ns=short_ns, held_ns=held_ns, to_host=copies)
    return run.host_call("cuLaunchKernel", "launch", 1000, LOOP)


def gap(run, count, each_ns, reach=LOOP, cause="copy", held_ns=0, longest_ns=None):
    idle_ns = (count - 1) * each_ns + (longest_ns or each_ns)
    before = work(run, idle_ns, held_ns)
    after = run.host_call("cuMemcpyHtoD_v2", cause, count, reach, host_ns=idle_ns)
    run.host_gap(before, after, count, each_ns, reach, longest_ns)


def found(snapshot):
    return [(each["id"], each["speedup"]) for each in snapshot["findings"]]


@pytest.fixture
def placed(report, tmp_path):
    """A snapshot in which each function's calls are at the line that a keyword gives."""

    def make(file="/src/train.py", **lines):
        snapshot = report()
        ends = [gap[end] for gap in snapshot["host_gaps"] for end in ("before", "after")]
        sites = [(end["call"], end) for end in ends]
        sites += [(f["name"], site) for f in snapshot["host_calls"] for site in f["call_sites"]]
        for name, site in sites:
            site.update(file=file, line=lines[name], function="step")
        path = tmp_path / "placed.json"
        path.write_text(json.dumps(snapshot))
        return path

    return make


def test_the_causes_add_up_to_the_gaps_and_holds_stand_apart(run, report):
    work(run, 700 * MS, held_ns=300 * MS)
    run.host_call("cuStreamSynchronize", "sync", 10, idle_ns=10 * MS, total_ns=900 * MS)
    run.host_call("cuStreamSynchronize_ptsz", "sync", 5, idle_ns=5 * MS, total_ns=50 * MS)
    run.host_call("cuMemAlloc_v2", "alloc", 3, idle_ns=85 * MS, host_ns=400 * MS)
    run.host_call("cuLaunchKernel", "load", 2, idle_ns=100 * MS, queued_ns=60 * MS)
    snapshot = report()

    assert [(each["cause"], each["idle_ns"] // MS, each["count"]) for each in snapshot["idle"]] == [
        *[("host", 400, 0), ("load", 100, 2), ("alloc", 85, 3), ("queued", 60, None)],
        *[("sync", 15, 15), ("copy", 0, 0), ("launch", 0, 1000)],
        *[("unknown", 40, None), ("held", 300, None)],
    ]
    calls = {each["name"]: (each["calls"], each["total_ns"]) for each in snapshot["host_calls"]}
    assert calls["cuStreamSynchronize"] == (15, 950 * MS)
    assert calls["cuLaunchKernel"] == (1002, 0)
    shares = json.loads(report("brief"))["time"]["idle_pct"]
    assert shares == {"host": 20, "load": 5, "alloc": 4.3, "queued": 3, "sync": 0.8, "unknown": 2}


def test_a_run_without_calls_explains_nothing(run, report):
    run.kernel("k")
    run.activity(100 * MS, 10 * MS)
    assert "idle" not in report()
    assert "Why the GPU was idle" not in report("text")
    assert json.loads(report("brief"))["time"]["idle_pct"] is None


def test_a_gap_in_every_step_is_found_with_its_lines(run, report, placed):
    gap(run, 25, 40 * MS, held_ns=5000 * MS)
    path = placed(cuLaunchKernel=24, cuMemcpyHtoD=19)
    (finding,) = report(path=path)["findings"]

    assert (finding["id"], finding["file"], finding["line"]) == ("host-gap", "/src/train.py", 19)
    assert (finding["speedup"], finding["saved_ns"]) == (2, 1000 * MS)
    assert "25 times, it is idle for about 40 ms" in finding["evidence"]
    assert "between train.py:24 and train.py:19" in finding["evidence"]
    assert "DataLoader" in finding["advice"]
    rows = [line.split() for line in report("text", path).splitlines()]
    assert ["1", "s", "14.3%", "25", "long", "gaps", "before", "train.py:19"] in rows
    assert ["1", "s", "25", "40", "ms", "train.py:24", "train.py:19"] in rows


def test_the_findings_come_before_the_tables_of_idle_time(run, report):
    gap(run, 25, 40 * MS)
    headings = ["Where the time went", "Findings", "Why the GPU was idle", "Kernels"]
    assert [line for line in report("text").splitlines() if line in headings] == headings


def test_a_slow_first_step_adds_nothing_to_the_gain(run, report):
    gap(run, 25, 40 * MS, longest_ns=9000 * MS)
    assert found(report()) == [("host-gap", 2)]


@pytest.mark.parametrize(
    "options",
    [
        {"count": 300, "each_ns": 10 * MS, "reach": STARTUP},
        {"count": 300, "each_ns": 10 * MS, "reach": ENDING},
        {"count": 7, "each_ns": 900 * MS},
        {"count": 100, "each_ns": 1100 * US},
        {"count": 50, "each_ns": 300 * US, "longest_ns": 9000 * MS},
        {"count": 50, "each_ns": 300 * MS, "cause": "load"},
    ],
    ids=["start-up", "final-check", "few", "slight", "one-long", "compiling"],
)
def test_other_gaps_are_listed_but_not_scolded(run, report, options):
    gap(run, **options)
    snapshot = report()
    assert snapshot["findings"] == []
    assert snapshot["host_gaps"][0]["count"] == options["count"]


@pytest.mark.parametrize(
    ("call", "findings"),
    [
        ("cuFuncSetAttribute", [("host-gap", 2)]),
        ("cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", [("host-gap", 2)]),
        ("cuModuleGetFunction", [("host-gap", 2)]),
        ("cuModuleLoadData", []),
        ("cuLinkCreate_v2", []),
    ],
)
def test_a_gap_before_a_slow_look_up_is_not_taken_for_compiling(run, report, call, findings):
    before = work(run, 1000 * MS)
    after = run.host_call(call, "load", 25, LOOP, host_ns=1000 * MS)
    run.host_gap(before, after, 25, 40 * MS, LOOP)
    assert found(report()) == findings


def test_missing_work_is_not_taken_for_a_gap(run, report):
    gap(run, 25, 40 * MS)
    run.status(lost_records=500)
    assert report()["findings"] == []


@pytest.mark.parametrize(
    ("exposed_ms", "fetches", "reach", "expected"),
    [
        (60, 1000, LOOP, [("sync-in-loop", 1.06)]),
        (50, 1000, LOOP, []),
        (170, 0, LOOP, []),
        (300, 0, LOOP, [("sync-in-loop", 1.3)]),
        (250, 1000, STARTUP, []),
    ],
    ids=["fetching", "fetching-little", "benchmark", "waiting", "start-up"],
)
def test_waits_in_a_loop(run, report, exposed_ms, fetches, reach, expected):
    work(run, exposed_ms * MS, fetches=fetches)
    run.host_call("cuStreamSynchronize", "sync", 1000, reach, exposed_ns=exposed_ms * MS)
    assert found(report()) == expected


def test_a_loop_that_allocates_and_frees_is_placed_at_the_allocation(run, report, placed):
    work(run, 800 * MS)
    run.host_call("cuMemAlloc_v2", "alloc", 1000, LOOP, idle_ns=300 * MS)
    assert report()["findings"] == []  # as a caching allocator that grows

    run.host_call("cuMemFree_v2", "alloc", 1000, LOOP, idle_ns=450 * MS, exposed_ns=50 * MS)
    path = placed("sim.cu", cuLaunchKernel=26, cuMemAlloc=25, cuMemFree=28)
    (finding,) = report(path=path)["findings"]
    assert (finding["id"], finding["line"], finding["speedup"]) == ("alloc-in-loop", 25, 1.8)
    assert "frees 1,000 times at sim.cu:28" in finding["evidence"]


@pytest.mark.parametrize(("exposed_ms", "expected"), [(0, "launch-bound"), (28, "sync-in-loop")])
def test_short_gaps_go_to_the_launch_line_unless_waits_made_them(
    run, report, placed, exposed_ms, expected
):
    reach = (1, 20 * MS)
    run.kernel("k", launches=10_000, mean_ns=2 * US)
    run.activity(50 * MS, 20 * MS, short_gap_ns=30 * MS, held_ns=0)
    run.host_call("cuLaunchKernel", "launch", 10_000, reach, idle_ns=20 * MS, host_ns=10 * MS)
    run.host_call("cuCtxSynchronize", "sync", 5000, reach, exposed_ns=exposed_ms * MS)
    (finding,) = report(path=placed(cuLaunchKernel=7, cuCtxSynchronize=8))["findings"]
    assert (finding["id"], finding["line"]) == (expected, 8 if exposed_ms else 7)


def test_copy_bound_names_the_line_whose_copies_ran_alone(run, report, placed):
    run.kernel("k", launches=100, mean_ns=MS)
    uploads = (100, 100 << 25, 0, 400 * MS)
    run.activity(500 * MS, 100 * MS, copy_only_ns=400 * MS, held_ns=0, to_device=uploads)
    run.host_call("cuMemcpyHtoDAsync_v2", "launch", 100, (1, 100 * MS), copy_ns=400 * MS)
    run.host_call("cuMemcpyDtoH_v2", "copy", 100, (1, 100 * MS), total_ns=500 * MS, copy_ns=MS)
    (finding,) = report(path=placed(cuMemcpyHtoDAsync=12, cuMemcpyDtoH=15))["findings"]
    assert (finding["id"], finding["line"]) == ("copy-bound", 12)


def test_the_worst_rank_speaks_for_all_and_each_can_be_seen_alone(warptop, tmp_path):
    for rank in range(2):
        with Recording(tmp_path / "run-2-job", pid=10 + rank, rank=rank) as run:
            gap(run, 25, 40 * MS * (1 + rank))

    def judge(*options):
        return json.loads(warptop("report", "--format=json", *options, run.folder).stdout)

    assert found(judge()) == [("host-gap", 3)]
    assert found(judge("--rank", "0")) == [("host-gap", 2)]
    assert judge("--rank", "0")["idle"][0] == {"cause": "host", "idle_ns": 1000 * MS, "count": 25}


@pytest.mark.parametrize("damage", ["call", "gap"])
def test_a_record_that_names_what_is_not_there_is_reported(run, warptop, damage):
    first = work(run, 0)
    if damage == "gap":
        run.host_gap(first, first + 1, 1, MS, LOOP)
    else:
        run.host_call("cuMemAlloc", "alloc", 1, idle_ns=1 << 63)
    run.end()
    done = warptop("report", run.folder)
    assert done.returncode == 0
    assert "damaged" in done.stdout + done.stderr
