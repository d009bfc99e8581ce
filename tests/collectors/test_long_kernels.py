"""A long kernel under PC sampling gets occupancy and DRAM from GPM. The NVML is a stand-in, whose
SMs are active for 96% of the time, with 75% of their warps, and whose DRAM is at 82%."""

import shlex
from pathlib import Path

import pytest
from support import standin

# The file ./read appears after six readings.
GPM = {"gpus": standin.gpu_uuid(0), "gpm": "all", "gpm_mark": "read"}
# Without PM sampling, PC sampling has the counters throughout.
PC_ONLY = {"fail": "cuptiPmSamplingEnable=999"}
LONG = ("waiting array", "await read", "release", "sync")


@pytest.fixture
def run(preloaded, finish, look):
    """Gives the profile of the steps."""

    def record(*steps, faults=PC_ONLY, **settings):
        process = preloaded("start", *steps, env=standin.beside_nvml(**GPM, **settings), **faults)
        finish(process)
        return look(process)

    return record


def test_one_launch_gets_occupancy_and_dram_beside_its_stalls(run):
    profile = run(*LONG[:2], "fork (sleep 1)", *LONG[2:], lone=1)
    metrics = profile.kernel("array")["metrics"]
    occupancy, dram = metrics["occupancy_pct"], metrics["dram_bytes_per_s"]
    assert occupancy["source"] == dram["source"] == profile.stalls("array")["source"] == "sampled"
    assert occupancy["value"] == pytest.approx(100 * 75 / 96)
    assert dram["value"] == pytest.approx(0.82 * dram["limit"])
    assert metrics["issue_pct"]["source"] == "unknown"


def test_a_part_of_a_brief_launch_gives_way_to_whole_launches(run):
    steps = ("launch array 1 1200000", "sync", "launch array 3 600000", "sync")
    occupancy = run(*steps, faults={}, lone=1).occupancy("array")
    assert (occupancy["value"], occupancy.get("thin")) == (pytest.approx(50), None)


@pytest.mark.parametrize("settings", [{"pid": 1}, {}], ids=["two are listed", "none is listed"])
def test_not_if_another_process_may_have_used_the_gpu(run, settings):
    assert run(*LONG, **settings).occupancy("array")["source"] == "unknown"


def test_not_if_two_kernels_ran_together(run):
    profile = run("waiting spills", *LONG, lone=1)
    assert [profile.occupancy(name)["source"] for name in ("array", "spills")] == ["unknown"] * 2


def test_an_nvml_that_hangs_holds_neither_a_fork_nor_the_exit(run):
    profile = run(LONG[0], "await stuck", "fork (sleep 1)", *LONG[2:], lone=1, stuck="stuck")
    assert profile["processes"][0]["state"] == "ended"
    assert profile.occupancy("array")["source"] == "unknown"
    assert profile.stalls("array")["source"] == "sampled"


def test_complete_still_runs_again_for_the_other_counters(record, program):
    """This kernel has no stack, so GPM leaves it without only the issue rate and the pipes."""
    cubin = Path(__file__).parents[1] / "recordings/demo/000000005bd0e222.cubin"
    # So long that GPM's figures are not thin. Later runs end at once.
    steps = ("start", f"replace {cubin}", "waiting _Z9fma_chainPf", "sleep 4000", *LONG[1:])
    settings = (f"{name}={value}" for name, value in standin.beside_nvml(**GPM, lone=1).items())
    script = "test -e read && exit 7; " + shlex.join(["env", *settings, str(program), *steps])
    profile = record(script=script, options=["--complete"]).profile
    assert profile["kernels"][0]["metrics"]["dram_bytes_per_s"]["source"] == "sampled"
    assert profile["later_runs"] >= 1
