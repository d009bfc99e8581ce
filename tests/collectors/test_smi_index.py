"""The collector records nvidia-smi's number for a GPU. Driver and NVML are stand-ins."""

import pytest
from support import standin

WORK = ("start", "launch array 20", "sync")
OWN, OTHER, THIRD = map(standin.gpu_uuid, range(3))


@pytest.fixture
def run(preloaded, finish, look):
    """Runs steps beside an NVML with these settings, and gives the profile."""

    def record(*steps, **settings):
        process = preloaded(*steps, env=standin.beside_nvml(**settings))
        assert finish(process)[0].endswith("ran 20\n")
        return look(process)

    return record


@pytest.mark.parametrize(
    ("settings", "index"),
    [
        ({"gpus": f"{OTHER},{THIRD},{OWN}", "at_bus": 2}, 2),
        ({"gpus": f"{OTHER},{OWN}"}, 1),
        ({"gpus": f"{OTHER},{OWN}", "at_bus": 0}, 1),
        ({"gpus": f"{OTHER},{THIRD}", "at_bus": 1, "mig": 1}, 1),
        ({"gpus": f"{OTHER},{THIRD}", "at_bus": 1}, None),
    ],
    ids=["by bus id", "by UUID", "a made-up bus id", "MIG", "not listed"],
)
def test_the_number_is_nvmls_or_none(run, settings, index):
    (device,) = run(*WORK, **settings)["devices"]
    assert (device["uuid"], device["smi_index"]) == (OWN, index)


def test_an_nvml_that_never_starts_costs_only_the_number(run):
    profile = run(*WORK, "fork (push range) (pop)", gpus=OWN, never_starts=1)
    assert profile["devices"][0]["smi_index"] is None
    assert profile["processes"][0]["state"] == "ended"
    assert profile.has_both_samplers("array")
