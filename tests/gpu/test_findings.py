"""Each slow sample is told its planted cause, and nothing healthy is scolded."""

import subprocess

import pytest
from support import planted
from support.gpu import rounds_per_s
from support.planted import by_name, problems

pytestmark = pytest.mark.tuning


def sample_names(kernels):
    return [name.replace("_", "-") for name in kernels]


def mean_ns(row):
    return row["metrics"]["mean_ns"]["value"]


def judge(rows):
    """Every fault at once, since a run is dear."""
    faults = []
    for name, row in rows.items():
        try:
            if name in planted.SLOW | planted.MORE_SLOW:
                planted.check_slow(name, row)
            else:
                assert row["verdict"]["bound"] != "unknown", row["verdict"]
                assert problems(row) == [], row["findings"]
        except AssertionError as fault:
            faults.append(f"{name}: {fault}")
    assert not faults, "\n".join(faults)


def test_sampling_alone_names_each_cause_and_the_mended_forms_are_faster(record, samples):
    # In three runs, because a snapshot has the machine code of only so many functions.
    groups = (
        planted.SLOW,
        [*planted.MENDED.values(), *planted.HEALTHY],
        [*planted.MORE_SLOW, *planted.MORE_MENDED.values()],
    )
    runs = [record(samples, "--launches", "100", *sample_names(group)) for group in groups]
    assert [run.done.returncode for run in runs] == [0, 0, 0]
    rows = by_name(*(run.snapshot for run in runs))
    assert set(rows) == {name for group in groups for name in group}
    judge(rows)
    for slow, mended in (planted.MENDED | planted.MORE_MENDED).items():
        assert mean_ns(rows[mended]) < 0.8 * mean_ns(rows[slow]), slow


def test_the_library_gemm_is_scolded_only_when_an_odd_pitch_puts_it_on_a_slow_path(record, samples):
    names = ["tensor-gemm", "slow-library-path", "slow-library-path-mended"]
    run = record(samples, "--launches", "100", *names)
    assert run.done.returncode == 0
    # The other two may share a kernel, and then a row.
    slow, *fast = [row for row in run.snapshot["kernels"] if row["launches"] >= 100]
    assert problems(slow) == ["slow-library-path"]
    assert sum(row["launches"] for row in fast) == 200
    for row in fast:
        assert "tensor" in row["verdict"]["label"]
        assert problems(row) == []
        assert mean_ns(row) < 0.8 * mean_ns(slow)


def test_sampling_names_the_causes_in_kernels_that_the_rules_were_not_written_from(
    record, nvcc, tmp_path
):
    program = tmp_path / "unseen"
    subprocess.run([nvcc, "-arch=native", "-lineinfo", "-o", program, planted.UNSEEN], check=True)
    # In two runs, because the budget of held time serves about nine kernels in sequence.
    names = list(planted.unseen_expectations())
    rows = {}
    for half in (names[::2], names[1::2]):
        run = record(program, "20", options=["--kernel", "|".join(half)])
        rows |= {name: row for name, row in by_name(run.snapshot).items() if name in half}
    expected = {
        name: finding
        for name, finding in planted.unseen_expectations().items()
        if finding != "divergence"  # in loops longer than emulation follows
    }
    assert len(expected) == 10
    assert {name: planted.first_finding(rows[name]) for name in expected} == expected


def test_exact_capture_settles_what_sampling_cannot(record, samples):
    slow = ["uncoalesced", "bank_conflicts", "divergence"]
    names = [*slow, *(planted.MENDED[name] for name in slow)]
    command = [samples, "--launches", "40", "--order", "sequential", *sample_names(names)]
    run = record(*command, options=["--exact"])
    rows = by_name(run.snapshot)
    assert {name: row["capture"]["state"] for name, row in rows.items()} == dict.fromkeys(
        names, "done"
    )
    judge(rows)


@pytest.mark.parametrize("name", ["launch-bound", "copy-bound"])
def test_a_program_that_starves_the_gpu_is_told_and_its_mended_form_is_faster(
    record, samples, name
):
    slow, mended = (
        record(samples, "--seconds", "0.5", each, options=["--trace-only"])
        for each in (name, f"{name}-mended")
    )
    assert [finding["id"] for finding in slow.snapshot["findings"]] == [name]
    assert mended.snapshot["findings"] == []
    assert rounds_per_s(slow.done.stdout) < 0.8 * rounds_per_s(mended.done.stdout)
