"""Each call that the collector can make fails in turn. The program never notices; the user does."""

import re
from pathlib import Path

import pytest

API = (Path(__file__).resolve().parents[2] / "collectors/cupti/api.h").read_text()
CALLS = re.findall(r"^ +(?:X|API_MEMBER)\((cu\w+)\)", API, re.MULTILINE)
UNKNOWN, OUT_OF_MEMORY = 999, 8
WORK = ("start", "launch array 20", "launch spills 20", "sync")

# Loaded for other commands or older releases, or only called after another failure.
NOT_CALLED = {
    *("cuInit", "cuDeviceGetCount", "cuFuncGetAttribute", "cuGetErrorString"),
    "cuptiProfilerGetCounterAvailability",
    "cuptiGetGraphNodeId",  # see test_stacks.py
    *("cuptiRangeProfilerPushRange", "cuptiRangeProfilerPopRange"),  # see test_cupti_12.py
    *("cuptiGetResultString", "cuptiUnsubscribe", "cuptiProfilerHostGetSupportedChips"),
}
# Only --complete makes them; see test_complete.py.
OF_THE_PRIMER = {"cuModuleLoadData", "cuModuleGetFunction", "cuLaunchKernel", "cuCtxSynchronize"}
# Only a late start makes them; see test_attach.py.
OF_A_LATE_START = {
    *("cuStreamCreate", "cuStreamBeginCapture", "cuStreamGetCaptureInfo_v3", "cuStreamEndCapture"),
    *("cuGraphDestroy", "cuStreamDestroy", "cuptiActivityEnableAndDump"),
    *("cuDevicePrimaryCtxGetState", "cuptiGetCubinCrc"),
}
CALLED = set(CALLS) - NOT_CALLED - OF_THE_PRIMER - OF_A_LATE_START
# Their failure costs no figure.
HARMLESS = {
    *("cuThreadExchangeStreamCaptureMode", "cuptiGetVersion", "cuptiProfilerHostDeinitialize"),
    *("cuptiActivityGetNumDroppedRecords", "cuptiPmSamplingDisable", "cuptiRangeProfilerDisable"),
}
# The report names the call, except for these.
WORDS = {
    "cuDriverGetVersion": "driver is too old",
    **dict.fromkeys(
        [f"cuDevice{name}" for name in ("Get", "GetAttribute", "GetName", "GetUuid", "TotalMem")],
        "does not describe their GPU",
    ),
    **dict.fromkeys(
        ["cuCtxSetCurrent", "cuCtxRecordEvent", "cuEventCreate", "cuEventQuery"], "was never idle"
    ),
}


def options_for(call):
    return ["--exact"] if "RangeProfiler" in call or call == "cuptiActivityDisable" else []


def test_with_no_fault_every_kernel_gets_both_samplers(record):
    run = record(*WORK)
    assert run.stdout == "ran 40\n"
    assert (run.profile.launches, run.profile["lost_records"]) == (40, 0)
    assert run.profile.problems.strip() == ""
    for name in ("array", "spills"):
        assert run.profile.occupancy(name)["value"] == pytest.approx(50)
        shares = run.profile.stalls(name)["pct"]
        # Its counters give 32 warps and half an issue a cycle, so a warp issues one cycle in 64.
        assert shares["long_scoreboard"] == shares["selected"] == 100 / 64
        assert run.profile.stalls(name)["samples"] >= 1000


@pytest.mark.parametrize("uses", ["1-1", "2-4", "1-20"])
def test_a_drain_that_meets_a_pc_with_no_name_costs_nothing(record, uses):
    run = record(*WORK, fail=f"null_name=1@{uses}")
    assert "failed null_name" in run.notes
    assert run.stdout == "ran 40\n"
    assert run.profile.problems.strip() == ""
    assert run.profile.has_both_samplers("array")
    assert run.profile.has_both_samplers("spills")


def test_the_tables_name_only_calls_that_exist():
    assert NOT_CALLED | OF_THE_PRIMER | OF_A_LATE_START | HARMLESS | set(WORDS) < set(CALLS)


@pytest.mark.parametrize("call", sorted(CALLED - HARMLESS))
def test_a_call_that_always_fails_is_explained(record, warptop, call):
    run = record(*WORK, options=options_for(call), fail=f"{call}={UNKNOWN}")
    assert f"failed {call}" in run.notes
    assert run.stdout == "ran 40\n"
    if "Nothing is collected" not in run.profile.problems:
        assert run.profile.launches + run.profile["lost_records"] == 40
    report = " ".join(warptop("report", run.snapshot).stdout.split())
    assert WORDS.get(call, f"{call} gave CUPTI_ERROR_UNKNOWN") in report


@pytest.mark.parametrize("call", sorted(HARMLESS))
def test_a_call_that_can_be_spared_costs_no_figure(record, call):
    run = record(*WORK, options=options_for(call), fail=f"{call}={UNKNOWN}")
    assert f"failed {call}" in run.notes
    assert run.profile.launches == 40
    assert run.profile.occupancy("spills")["value"] == pytest.approx(50)
    assert run.profile.stalls("spills")["source"] == "sampled"


@pytest.mark.parametrize("uses", ["1-1", "2", "3-4"])
@pytest.mark.parametrize("call", sorted(CALLED))
def test_a_call_that_fails_now_and_then_leaves_figures_true_or_absent(record, call, uses):
    run = record(*WORK, options=options_for(call), fail=f"{call}={UNKNOWN}@{uses}")
    assert run.stdout == "ran 40\n"
    if "Nothing is collected" not in run.profile.problems:
        assert run.profile.launches + run.profile["lost_records"] == 40
    for kernel in run.profile["kernels"]:
        reading = kernel["metrics"]["occupancy_pct"]
        assert reading["value"] == pytest.approx(50) or reading["why"]


def test_the_calls_that_are_said_to_be_unused_are(record):
    faults = ",".join(f"{call}={UNKNOWN}" for call in NOT_CALLED - {"cuInit"})
    assert not [note for note in record(*WORK, fail=faults).notes if note.startswith("failed")]


def test_an_error_without_a_name_goes_by_its_number(record):
    run = record(*WORK, fail="cuptiEnableCallback=9,cuptiGetResultString=1,cuptiUnsubscribe=1")
    assert "failed cuptiUnsubscribe" in run.notes
    assert "cuptiEnableCallback gave error 9" in run.profile.problems


@pytest.mark.parametrize("call", ["cuptiPmSamplingDecodeData", "cuptiPCSamplingGetData"])
def test_a_sampler_that_overflows_starts_again(record, call):
    run = record(*WORK, fail=f"{call}={OUT_OF_MEMORY}@1-1")
    assert f"failed {call}" in run.notes
    assert run.profile.problems.strip() == ""
    assert run.profile.has_both_samplers("array")
    assert run.profile.has_both_samplers("spills")


def test_records_that_cupti_drops_are_counted(record):
    run = record(*WORK, fail="drop=1@31-35")
    assert (run.profile.launches, run.profile["lost_records"]) == (35, 5)


def test_after_cupti_detaches_itself_the_program_goes_on(record):
    run = record("start", "launch array 200 10", "sync", "destroy", fail="fatal=8@300")
    assert run.stdout == "ran 200\n"
    assert "CUPTI detached itself after error 8" in run.profile.problems
