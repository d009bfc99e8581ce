"""`diff` and its gate, on hand-made runs whose trace was paused for most of the time."""

from pathlib import Path

import pytest
from runs import MS, NUMBERS, US, S, k, made, times
from support.recording import Recording

OPTIONS = pytest.mark.parametrize("options", [[], ["--by=total"], ["--by=launch"]], ids=str)


def partly(traced=50_000, untraced=950_000, us=100, later_us=None, counted=True, **activity):
    """One kernel, back to back. Other keywords are more times of the activity."""
    error_ns = activity.pop("error_us", 0) * US
    later_ns = round((later_us or us) * US)
    kernel_ns, paused_ns = round(traced * us * US), untraced * later_ns
    paused_ns += activity.pop("paused_idle_ns", 0) + activity.get("untraced_copy_ns", 0)
    span_ns = kernel_ns + paused_ns + activity.get("copy_only_ns", 0)
    with Recording(f"run-{next(NUMBERS)}-test") as run:
        row = run.kernel(**k("gemm", traced, us))
        run.launch_untraced(row, untraced, later_ns, counted, error_ns)
        run.activity(span_ns, kernel_ns, held_ns=0, untraced_ns=paused_ns, **activity)
        run.status(after_s=span_ns / S, untraced_ns=paused_ns)
    return run.folder


@OPTIONS
def test_the_same_work_passes_however_much_of_it_was_traced(gate, options):
    whole = made(k("gemm", 1_000_000, 100))
    for old, new in [(whole, partly()), (partly(), whole), (partly(), partly(400_000, 600_000))]:
        document = gate(old, new, "passed", *options)
        assert times(document) == (100 * S, 100 * S)
        assert times(document, "span") == (100 * S, 100 * S)


@OPTIONS
def test_slower_launches_fail_as_they_would_if_all_were_traced(gate, options):
    assert times(gate(partly(), partly(us=107), "run_slower", *options)) == (100 * S, 107 * S)


@OPTIONS
def test_so_do_launches_that_are_slower_only_after_the_first_seconds(gate, options):
    document = gate(partly(), partly(later_us=108), "run_slower", *options)
    assert times(document) == (100 * S, 107.6 * S)


def test_spans_that_differ_among_themselves_are_noise(gate):
    document = gate(partly(later_us=90, error_us=8), partly(later_us=110, error_us=8), "noisy")
    assert document["run"]["busy"]["noise_pct"] > 20


def test_a_row_whose_untraced_launches_could_hide_a_rise_is_not_judged(gate, warptop):
    Path("saved.json").write_text(warptop("report", "--format=json", partly(error_us=50)).stdout)
    guessed = gate(partly(), "saved.json", "passed")["gate"]
    assert (guessed["undecided"], guessed["judged_pct"]) == (1, 0)
    assert "--overhead 100" in guessed["text"]
    assert gate(partly(), partly(error_us=1), "passed")["gate"]["judged_pct"] == 100


def test_more_launches_fail(gate):
    document = gate(partly(), partly(untraced=1_020_000), "run_slower")
    assert times(document) == (100 * S, 107 * S)


def test_counts_that_are_estimates_add_to_the_noise(gate):
    def noise_pct(counted):
        run = partly(counted=counted)
        return gate(run, run, "passed")["run"]["busy"]["noise_pct"]

    assert noise_pct(True) < 3 < 10 < noise_pct(False)


def test_the_copies_of_start_up_are_not_multiplied(gate):
    document = gate(
        partly(400_000, 600_000, copy_only_ns=2 * S), partly(copy_only_ns=2 * S), "passed"
    )
    assert times(document) == (102 * S, 102 * S)


def test_copies_in_pauses_count(gate):
    new = partly(copy_only_ns=S, untraced_copy_ns=19 * S)
    assert times(gate(partly(), new, "run_slower")) == (100 * S, 120 * S)


def test_a_pause_in_which_the_program_was_idle_is_not_busy_time(gate):
    document = gate(partly(), partly(paused_idle_ns=50_000 * MS), "passed")
    assert times(document) == (100 * S, 100 * S)
    assert times(document, "span") == (100 * S, 150 * S)


def test_a_program_that_runs_for_a_fixed_time_is_compared_per_round(gate):
    document = gate(partly(), partly(40_000, 760_000, us=125), "run_slower")
    assert document["run"]["by"] == "round"
    assert times(document) == (100 * US, 125 * US)
