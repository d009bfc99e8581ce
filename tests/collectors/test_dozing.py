"""Between bursts no session is open, and whatever comes next claims the counters anew."""

from pathlib import Path

import pytest

STEADY = ("start", "launch a 20", "until go (launch a) (sync)")


@pytest.fixture
def dozing(preloaded):
    """A program once it dozes. The longer decoding takes, the longer it will."""

    def start(*steps, decode_ms=0, env=(), **settings):
        slow = f"cuptiPmSamplingDecodeData={decode_ms}"
        process = preloaded(*steps, env={"WARPTOP_DEBUG": "1", **dict(env)}, slow=slow, **settings)
        assert any("dozing" in line for line in process.stderr)
        return process

    return start


def notes():
    return Path("notes").read_text().splitlines()


def test_each_burst_of_a_steady_program_has_a_session_of_its_own(dozing, finish, until):
    process = dozing(*STEADY)
    before = len(notes())
    assert notes()[before - 1] == "disabled pm"

    until(lambda: len(notes()) >= before + 4)
    assert notes()[before : before + 4] == ["enabled pm", "disabled pm"] * 2
    Path("go").touch()
    finish(process)


@pytest.mark.parametrize(("env", "source"), [({}, "sampled"), ({"WARPTOP_EXACT": "1"}, "exact")])
def test_a_new_kernel_gets_its_figures(dozing, finish, look, env, source):
    process = dozing(*STEADY, "launch b 20", "sync", env=env)
    Path("go").touch()
    finish(process)

    profile = look(process)
    assert profile.occupancy("b")["source"] == source
    assert profile.occupancy("b")["value"] == pytest.approx(50)
    assert profile.stalls("b")["samples"] > 0


@pytest.mark.parametrize("decode_ms", [0, 1400], ids=["for a burst", "for stalls"])
def test_a_tool_that_took_the_counters_meanwhile_keeps_them(dozing, finish, look, until, decode_ms):
    process = dozing(*STEADY, decode_ms=decode_ms, taken="taken")
    Path("taken").touch()
    before = len(notes())

    assert any("no counters" in line or "turn for" in line for line in process.stderr)
    until(lambda: "another tool holds" in look(process).problems)
    Path("go").touch()
    stdout, _ = finish(process)

    profile = look(process)
    assert "enabled pc" not in notes()[before:]
    assert (profile.launches, profile["lost_records"]) == (int(stdout.split()[-1]), 0)
    assert profile.has_both_samplers("a")
