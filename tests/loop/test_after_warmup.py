"""Hand-made runs whose warm-up was left out, in `diff` and in reports."""

import json
from pathlib import Path

import pytest
from runs import GEMM, MS, NORM, US, S, k, made, times


@pytest.fixture
def after_warmup(warptop):
    """A snapshot of the folder, as if --skip had left each process's start out."""

    def save(folder):
        snapshot = json.loads(warptop("report", "--format=json", folder).stdout)
        for process in snapshot["processes"]:
            process |= {"warmup_ns": 2 * S, "warmup_launches": 500}
        path = Path(f"{folder}.json")
        path.write_text(json.dumps(snapshot))
        return path

    return save


@pytest.mark.parametrize(
    ("rounds", "gemm_us", "outcome"),
    [(1300, 600, "passed"), (300, 600, "passed"), (700, 720, "run_slower")],
)
def test_runs_without_their_warmup_are_compared_per_round(
    gate, after_warmup, warptop, rounds, gemm_us, outcome
):
    old = after_warmup(made(GEMM, NORM))
    new = after_warmup(made(k("gemm", rounds, gemm_us), k("norm", rounds, 400)))
    document = gate(old, new, outcome)
    assert times(document) == (1000 * US, (gemm_us + 400) * US)
    assert [each["id"] for each in document["caveats"]] == ["warmup"]
    assert "because warm-up is left out" in warptop("diff", old, new).stdout


def test_a_new_kernel_still_counts_against_a_run_without_its_warmup(gate, after_warmup):
    new = made(k("gemm", 500, 600), k("norm", 500, 400), k("extra", 500, 300))
    gate(after_warmup(made(GEMM, NORM)), after_warmup(new), "run_slower")


@pytest.mark.parametrize(("head_start_ms", "is_named"), [(0, True), (200, False)])
def test_a_rank_whose_warmup_ended_sooner_is_no_straggler(
    after_warmup, warptop, head_start_ms, is_named
):
    for rank in range(3):
        made(
            k("gemm", 1000 if rank else 1200, 1000),
            folder="job",
            process={"rank": rank, "pid": rank + 1},
        )
    path = after_warmup("job")
    snapshot = json.loads(path.read_text())
    snapshot["activities"][0]["start_ns"] -= head_start_ms * MS
    path.write_text(json.dumps(snapshot))
    assert ("Straggler: rank 0" in warptop("report", path).stdout) == is_named
