"""Between bursts no session is open, and whatever comes next claims the counters anew."""

import re
from pathlib import Path

import pytest

STEADY = ("start", "launch a 20", "until go (launch a) (sync)")
NEW_KERNEL = ("launch b 20", "sync")
EXACT = {"WARPTOP_EXACT": "1"}


def events():
    return re.findall(r"ms: (PM \w+|burst|trace \w+|no counters)", Path("log").read_text())


def notes():
    return Path("notes").read_text().splitlines()


@pytest.fixture
def suspended(preloaded, until):
    """Starts a program, and returns it once its PM session is suspended."""

    def start(*steps, env=(), **settings):
        env = {"WARPTOP_DEBUG": "1", **dict(env)}
        with open("log", "w") as log:
            process = preloaded(*steps, env=env, streams={"stderr": log}, **settings)
        until(lambda: "PM suspended" in events())
        return process

    return start


@pytest.fixture
def end(finish, look):
    """Lets a program go on to its end, and returns its profile if that has every launch."""

    def release(process):
        Path("go").touch()
        stdout, _ = finish(process)
        profile = look(process)
        assert (profile.launches, profile["lost_records"]) == (int(stdout.split()[-1]), 0)
        return profile

    return release


def test_each_burst_of_a_steady_program_has_a_session_of_its_own(suspended, end, until):
    process = suspended(*STEADY, env={"WARPTOP_OVERHEAD": "100"})
    until(lambda: events().count("PM suspended") >= 3)
    end(process)

    since = events()[events().index("PM suspended") :]
    assert [each for each in since if each != "burst"][:5] == ["PM suspended", "PM resumed"] * 2 + [
        "PM suspended"
    ]
    assert since.count("burst") >= 2
    assert notes().count("enabled pm") >= 4


def test_no_session_stays_open_while_the_trace_is_paused(suspended, end, until):
    steps = ("start", "launch a 20", "until go (launch a 200 5) (sync)")
    process = suspended(*steps, env={"WARPTOP_OVERHEAD": "0.1"})
    until(lambda: "PM resumed" in events())
    until(lambda: events()[-2:] == ["trace paused", "PM suspended"])
    end(process)


@pytest.mark.parametrize(("env", "source"), [({}, "sampled"), (EXACT, "exact")])
def test_a_new_kernel_gets_its_figures(suspended, end, env, source):
    profile = end(suspended(*STEADY, *NEW_KERNEL, env=env))

    assert profile.occupancy("b")["source"] == source
    assert profile.occupancy("b")["value"] == pytest.approx(50)
    assert profile.stalls("b")["samples"] > 0


# A slow burst is followed by a long pause: at 2.1 s it outlasts the slice, and PC sampling is next.
@pytest.mark.parametrize("decode_ms", [0, 2100], ids=["at a burst", "at the slice of PC sampling"])
def test_a_tick_leaves_the_counters_to_a_tool_that_took_them(suspended, end, until, decode_ms):
    process = suspended(*STEADY, slow=f"cuptiPmSamplingDecodeData={decode_ms}", taken="taken")
    Path("taken").touch()
    before = len(notes())
    until(lambda: "no counters" in events())
    profile = end(process)

    assert set(notes()[before:]) == {"enabled pm", "disabled pm"}
    assert "another tool holds" in profile.problems
    assert profile.has_both_samplers("a")


@pytest.mark.parametrize("env", [{}, EXACT], ids=["sampled", "exact"])
def test_so_does_a_new_kernel(suspended, end, env):
    process = suspended(*STEADY, *NEW_KERNEL, env=env, taken="taken")
    Path("taken").touch()
    before = len(notes())
    profile = end(process)

    assert set(notes()[before:]) == {"enabled pm", "disabled pm"}
    assert "another tool holds" in profile.occupancy("b")["why"]
