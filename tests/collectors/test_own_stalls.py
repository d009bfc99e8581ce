"""Which shape of a function gets its PC samples. The stand-in gives 500 for each launch."""

import pytest

# Without PM sampling, PC sampling has the counters throughout.
PC_ONLY = {"fail": "cuptiPmSamplingEnable=999"}
# Well over the time for which samples can be on their way.
PAUSE_NS = 500_000_000


def own_samples(profile):
    """By the number of launches."""
    return {row["launches"]: row.get("stalls", {}).get("samples") for row in profile["kernels"]}


@pytest.fixture
def after_a_pause(preloaded, finish, look, until, tmp_path):
    """Runs 20 launches of `array`, lets the collector read their samples, and then runs steps."""

    def run(*steps):
        process = preloaded("start", "launch array 20", "sync", "await go", *steps, **PC_ONLY)
        seen = until(lambda: (profile := look(process)).launches == 20 and profile)
        until(lambda: look(process)["elapsed_ns"] > seen["elapsed_ns"] + PAUSE_NS)
        (tmp_path / "go").touch()
        finish(process)
        return look(process)

    return run


def test_a_shape_keeps_those_from_before_the_next_began(after_a_pause):
    profile = after_a_pause("shapes array 1", "sync")
    assert own_samples(profile) == {20: 10_000, 1: None}
    assert profile["functions"][0]["stalls"]["samples"] == 10_500


def test_no_shape_gets_anothers(after_a_pause):
    profile = after_a_pause("repeat 5 (launch array 2) (shapes array 1)", "sync")
    assert 10_000 <= own_samples(profile)[30] <= 15_000
    assert own_samples(profile)[1] is None
    assert profile["functions"][0]["stalls"]["samples"] == 17_500
