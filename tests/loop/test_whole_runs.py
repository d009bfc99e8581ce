"""`diff` and its gate judge whole runs. Runs are hand-made unless they name RECORDINGS."""

import csv
import io
import itertools
import json
import random
import re
from pathlib import Path

import pytest
from runs import (
    GEMM,
    HUNDREDTH,
    MS,
    NORM,
    NUMBERS,
    RECORDINGS,
    US,
    S,
    for_a_second,
    k,
    made,
    times,
    untimed,
)
from support.recording import START_NS, Recording


@pytest.mark.parametrize("timeline", [True, False])
@pytest.mark.parametrize(
    ("kernels", "seconds", "first", "net_s"),
    [
        ([GEMM, k("layer_norm", 1000, 8000)], 8.6, "layer_norm", 8),
        ([GEMM, NORM, k("extra", 1000, 9000)], 10, "extra", 9),
        ([GEMM, NORM, k("norm", 1000, 9000, grid=7)], 10, "norm", 9),
        ([k("gemm", 10_000, 600), NORM], 6.4, "gemm", 5.4),
        ([k("gemm", 4000, 300), NORM], 1.6, "gemm", 0.6),
    ],
)
def test_more_busy_time_fails_however_it_came_about(gate, kernels, seconds, first, net_s, timeline):
    old, new = made(GEMM, NORM, timeline=timeline), made(*kernels, timeline=timeline)
    document = gate(old, new, "run_slower")
    assert times(document) == (S, seconds * S)
    assert document["run"]["by"] == "total"
    assert document["kernels"][0]["name"] == first
    assert document["kernels"][0]["net_ns"] == pytest.approx(net_s * S)


def test_more_launches_at_half_the_time_are_not_called_faster(warptop, gate):
    old, new = made(GEMM, NORM), made(k("gemm", 4000, 300), NORM)
    text = warptop("diff", old, new).stdout
    expected = [
        r"GPU busy time +1 s +1.6 s +2% +60% slower",
        r"First to last +1 s +1.6 s +2% +60% slower",
        r"gemm +600 us .* 300 us .* 2x slower in all +\+600 ms",
        r"Kernels: 1 slower, 1 unchanged",
    ]
    assert re.search("(.|\n)*".join(expected), text), text
    assert "faster" not in text
    gemm = gate(old, new, "run_slower")["kernels"][0]
    assert (gemm["status"], gemm["change_pct"]) == ("faster", -50)
    assert (gemm["total_status"], gemm["total_change_pct"]) == ("slower", 100)
    sheet = warptop("diff", "--format=csv", old, new).stdout
    assert {row["run_busy_change_pct"] for row in csv.DictReader(io.StringIO(sheet))} == {"60"}


def test_rows_go_by_the_time_gained_or_lost(gate):
    old = made(k("big", 1000, 900), k("mid", 1000, 300), k("small", 1000, 10), k("gone", 10, 5))
    new = made(k("big", 1000, 901), k("mid", 1000, 100), k("small", 1000, 30))
    names = [kernel["name"] for kernel in gate(old, new, "passed")["kernels"]]
    assert names == ["mid", "small", "gone", "big"]


def test_a_renamed_kernel_that_is_no_slower_passes(gate):
    gate(made(GEMM, NORM), made(k("matmul", 1000, 600), NORM), "passed")


def test_fused_kernels_are_not_taken_for_fewer_rounds(gate):
    apart, fused = made(GEMM, NORM, k("bias", 1000, 100)), made(k("fused", 1000, 200))
    assert times(gate(apart, fused, "passed")) == (1100 * MS, 200 * MS)


@pytest.mark.parametrize(
    ("kernels", "then", "why"),
    [
        (HUNDREDTH, Recording.crash, "was cut short"),
        ([GEMM, NORM], Recording.crash, "was cut short"),
        ([GEMM, NORM], lambda run: run.status(lost_records=3), "lost 3 records"),
        ([NORM], untimed("gemm", 1000), "has no times for 1,000 launches"),
        ([GEMM, NORM], lambda run: run.end(problem="Collection stopped."), "was not traced to"),
        ([GEMM, NORM], lambda run: run.end(stopped=True, problem="Sampling stopped."), "was not"),
    ],
)
def test_either_run_dying_or_losing_its_times_fails(gate, kernels, then, why):
    whole, flawed = made(GEMM, NORM), made(*kernels, then=then)
    for by in ("auto", "total", "launch"):
        for old, new, which in [(whole, flawed, "new"), (flawed, whole, "old")]:
            document = gate(old, new, "incomplete_run", "--by", by)
            assert f"the {which} run {why}" in document["gate"]["text"]
            assert document["run"]["busy"]["status"] in ("unknown", "same")


def test_a_run_that_has_not_ended_fails(gate):
    with Recording("run-live") as live:
        live.kernel(**GEMM)
        live.status()
        gate(made(GEMM), live.folder, "incomplete_run")


def test_a_few_untimed_launches_and_a_stopped_sampler_are_no_flaw(gate):
    with Recording("run-nearly") as run:
        run.launch(run.kernel(**k("gemm", 995, 600)), 5, timed=False)
        run.end(problem="Sampling stopped: warptop held the program for too long at once.")
    assert times(gate(made(GEMM), run.folder, "passed")) == (0.6 * S, 0.6 * S)


@pytest.mark.parametrize(
    ("ending", "why"), [("exit 3", "exited with status 3"), ("kill -9 $$", "was ended by signal 9")]
)
def test_a_snapshot_remembers_that_its_program_failed(warptop, gate, tuned, ending, why):
    warptop("record", "-o", "old.json", *tuned)
    warptop("record", "-o", "new.json", "sh", "-c", f'"$@"; {ending}', "sh", *tuned)
    assert why in gate("old.json", "new.json", "incomplete_run")["gate"]["text"]


@pytest.mark.parametrize(
    "kernels", [HUNDREDTH, [k("setup", 1, 50)], [k("gemm", 10, 600), k("renamed", 10, 400)]]
)
def test_a_run_that_gave_up_quietly_does_not_pass(gate, kernels):
    old, new = made(GEMM, NORM, k("setup", 1, 50)), made(*kernels)
    gate(old, new, "stopped_early")
    gate(old, new, "passed", "--by=total")


def test_a_launch_that_is_now_refused_fails(gate):
    gate(made(GEMM, NORM), made(GEMM, then=lambda run: run.failure("norm")), "refused_launches")


def test_a_refusal_is_not_excused_by_another_kernels(gate):
    def refusing(name):
        return lambda run: run.failure(name)

    old = made(GEMM, NORM, then=refusing("probe"))
    gate(old, made(GEMM, NORM, then=refusing("probe")), "passed")
    gate(old, made(GEMM, then=refusing("norm")), "refused_launches")


def test_a_kernel_cannot_hide_in_many_small_shapes(gate):
    def shapes(first_us, rest_us):
        def add(run):
            function = run.function("step")
            for grid in range(1, 9):
                each_us = first_us if grid == 1 else rest_us
                run.launch(run.row(function, grid=grid), 100, each_ns=each_us * US)

        return made(GEMM, NORM, then=add, timeline=False)

    gate(shapes(40, 40), shapes(80, 80), "kernel_slower")
    gate(shapes(40, 40), shapes(48, 40), "passed")


def test_a_tiny_kernel_cannot_fail_the_gate(gate):
    gate(made(GEMM, NORM, k("tiny", 1, 1)), made(GEMM, NORM, k("tiny", 1, 1.25)), "passed")


def test_a_kernel_with_a_hundredth_of_the_time_can(gate):
    old, new = made(GEMM, k("small", 1000, 8)), made(GEMM, k("small", 1000, 10))
    assert gate(old, new, "kernel_slower")["kernels"][0]["fails_gate"]
    gate(old, made(GEMM, k("small", 2000, 8)), "kernel_slower")


def test_a_slower_kernel_is_excused_only_if_the_whole_fell_past_the_limit(gate):
    old = made(k("gemm_align1", 1000, 600), NORM)
    padded = gate(old, made(k("gemm_align8", 1000, 360), k("norm", 1000, 440)), "passed")
    assert padded["run"]["busy"]["change_pct"] == pytest.approx(-20)
    assert "outweighs 1 slower kernel" in padded["gate"]["text"]
    gate(old, made(k("gemm_align8", 1000, 520), k("norm", 1000, 440)), "kernel_slower")


@pytest.mark.parametrize(
    ("new", "outcome", "round_us"),
    [
        (dict(gemm_us=100, norm_us=200), "passed", 500),
        (dict(gemm_us=850, norm_us=200), "run_slower", 1250),
        (dict(gemm_us=600, norm_us=700, norm="renamed"), "run_slower", 2000),
    ],
)
def test_a_program_that_runs_for_a_fixed_time_is_compared_per_round(gate, new, outcome, round_us):
    document = gate(for_a_second(600, 200), for_a_second(**new), outcome)
    assert times(document) == (1000 * US, round_us * US)
    assert (document["run"]["by"], document["run"]["old_rounds"]) == ("round", 1000)
    assert "runs for a fixed time" in document["run"]["text"]


def test_slower_launches_fail_though_fewer_of_them_keep_the_total(warptop):
    old, new = made(GEMM, idle_ns=S), made(k("gemm", 500, 1200), idle_ns=2 * S)
    result = warptop("diff", "--fail-slower=5", old, new)
    assert (result.returncode, "2x slower per launch  FAILS" in result.stdout) == (1, True)


def test_a_faster_host_does_not_fail_a_program_that_runs_for_a_fixed_time(gate):
    old, new = for_a_second(600, 200, gap_us=1000), for_a_second(600, 200)
    assert times(gate(old, new, "passed"), "span") == (2000 * US, 1000 * US)
    gate(old, new, "run_slower", "--by=total")


@pytest.mark.parametrize("idle_ns", [0, 500 * S])
@pytest.mark.parametrize("names", [["gemm"], ["gemm", "norm"]])
def test_ten_times_the_work_is_not_taken_for_a_fixed_time(gate, names, idle_ns):
    old, new = (made(*(k(name, n, 500) for name in names), idle_ns=idle_ns) for n in (100, 1000))
    assert "--by launch" in gate(old, new, "run_slower")["run"]["text"]
    assert gate(old, new, "passed", "--by=launch")["run"]["by"] == "round"


def test_more_launches_that_hide_in_the_hosts_time_fail(gate):
    old, new = made(GEMM, idle_ns=9400 * MS), made(k("gemm", 10_000, 600), idle_ns=4 * S)
    gate(old, new, "run_slower")


def test_runs_that_holds_made_equally_long_are_not_taken_for_a_fixed_time(gate):
    old = made(k("gemm", 20, 100), k("norm", 20, 100), held_ns=296 * MS)
    new = made(k("gemm", 200, 100), k("norm", 200, 100), held_ns=260 * MS)
    gate(old, new, "run_slower")


def test_by_launch_forgives_counts_but_not_a_new_kernel(gate):
    old = made(GEMM, NORM)
    gate(old, made(k("gemm", 10_000, 600), NORM), "passed", "--by=launch")
    gate(old, made(GEMM, NORM, k("extra", 1000, 100)), "run_slower", "--by=launch")


def test_overlap_counts_once_and_copies_count(gate):
    overlapped = made(GEMM, NORM, kernel_ns=700 * MS)
    assert times(gate(overlapped, made(GEMM, NORM), "run_slower")) == (700 * MS, S)
    copying = made(GEMM, NORM, copy_only_ns=300 * MS)
    assert times(gate(made(GEMM, NORM), copying, "run_slower")) == (S, 1300 * MS)


def test_held_time_is_left_out_of_first_to_last(gate):
    document = gate(made(GEMM, idle_ns=S), made(GEMM, idle_ns=S, held_ns=5 * S), "passed")
    assert times(document, "span") == (1600 * MS, 1600 * MS)


def test_held_time_that_is_only_bounded_gives_a_range(warptop):
    def held(run):
        run.status(held_ns=700 * MS)

    old, new = made(GEMM), made(GEMM, idle_ns=400 * MS, held_ns=None, then=held)
    text = warptop("diff", old, new).stdout
    assert re.search("First to last +600 ms +600 ms to 1 s .* no change", text), text


def test_noise_that_could_hide_a_doubling_is_not_called_no_change(warptop):
    old, new = (made(k("brief", 1000, 2), held_ns=S) for _ in range(2))
    text = warptop("diff", old, new).stdout
    assert re.search("GPU busy time .* no change\nFirst to last .* too noisy", text), text


def test_a_filter_judges_only_its_kernels(gate):
    old, new = made(GEMM, NORM), made(GEMM, k("norm", 1000, 800), copy_only_ns=S)
    document = gate(old, new, "passed", "--kernel=gemm")
    assert times(document) == (600 * MS, 600 * MS)
    assert (document["run"]["kernels_only"], document["run"]["span"]["old_ns"]) == (True, None)
    gate(old, new, "run_slower", "--kernel=norm")


def test_untraced_launches_count_at_their_estimate(warptop, gate):
    snapshot = json.loads(warptop("report", "--format=json", made(k("gemm", 100, 600))).stdout)
    estimate = dict(untraced_launches=900, untraced_ns=540 * MS)
    snapshot["kernels"][0].update(launches=1000, total_ns=600 * MS, **estimate)
    snapshot["activities"][0].update(span_ns=600 * MS, untraced_ns=540 * MS)
    Path("partly.json").write_text(json.dumps(snapshot))
    document = gate(made(GEMM), "partly.json", "passed")
    assert times(document) == (600 * MS, 600 * MS)
    assert times(document, "span") == (600 * MS, 600 * MS)


def test_captured_launches_count_at_their_mean_and_leave_no_span(gate):
    exact = RECORDINGS / "samples-exact"
    document = gate(exact, exact, "passed")
    assert document["run"]["busy"]["old_ns"] == pytest.approx(97.1 * MS, rel=0.01)
    assert document["run"]["span"]["status"] == "unknown"


def job(ranks, step_ns=0, slow_us=600):
    folder = f"run-{next(NUMBERS)}-job"
    for rank in range(ranks):
        process = dict(pid=100 + rank, rank=rank, uuid=bytes([rank + 1]) * 16)
        gemm = k("gemm", 1000, slow_us if rank == 0 else 600)
        made(gemm, folder=folder, process=process, first_ns=START_NS + rank * step_ns)
    return folder


def test_processes_add_up_in_busy_time_and_share_one_span(gate):
    document = gate(job(4, step_ns=600 * MS), job(4), "passed")
    assert times(document) == (2400 * MS, 2400 * MS)
    assert times(document, "span") == (2400 * MS, 600 * MS)


def test_one_slow_rank_among_many_fails(gate):
    gate(job(128), job(128, slow_us=720), "kernel_slower")


def test_a_launch_far_too_long_to_be_an_interruption_counts(gate):
    with Recording("run-stuck") as run:
        run.launch(run.kernel(**k("gemm", 999, 600)), each_ns=9 * S)
    gate(made(GEMM), run.folder, "run_slower")


def test_noisy_reruns_pass_and_a_tenth_more_work_fails(gate, warptop):
    chance = random.Random(1)

    def rerun(work=1.0):
        with Recording(f"run-{next(NUMBERS)}-test") as run:
            clock = chance.gauss(1, 0.005)
            for name, us in [("main", 500 * work), ("other", 300), ("brief", 2)]:
                row = run.row(run.function(name))
                each = [us * clock * chance.gauss(1, 0.01) for _ in range(20)]
                each[0] *= chance.uniform(1, 1.5)
                each[chance.randrange(20)] += chance.choice([0, 0, 2000])
                for launch_us in each:
                    run.launch(row, each_ns=round(launch_us * US))
        return run.folder

    base = rerun()
    for _ in range(10):
        gate(base, rerun(), "passed")
        heavier = warptop("diff", "--fail-slower=5", base, rerun(1.1))
        assert heavier.returncode == 1
        assert re.search("^main .* slower +FAILS", heavier.stdout, re.MULTILINE)


def test_a_real_copy_bound_program_and_its_mend(gate):
    slow, mended = RECORDINGS / "copy-bound", RECORDINGS / "copy-bound-mended"
    run = gate(slow, mended, "passed")["run"]
    assert (run["by"], run["old_rounds"], run["new_rounds"]) == ("round", 1863, 11911)
    assert run["busy"]["old_ns"] / run["busy"]["new_ns"] == pytest.approx(6.1, abs=0.1)
    gate(mended, slow, "run_slower")


def test_real_runs_of_one_length_and_unlike_launches_get_no_verdict(gate):
    pair = RECORDINGS / "launch-bound", RECORDINGS / "launch-bound-mended"
    for old, new in itertools.permutations(pair):
        assert gate(old, new, "unlike_work")["run"]["busy"]["status"] == "unknown"
