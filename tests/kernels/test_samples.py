"""What can be known of the samples with no GPU: their command line and their machine code."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = Path(os.environ.get("WARPTOP_SAMPLES", ROOT / "build/kernels/warptop-samples")).resolve()


def samples(*args):
    """Runs the samples with every GPU hidden."""
    env = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run([SAMPLES, *args], capture_output=True, text=True, env=env, check=False)


def listed_names():
    return re.findall(r"^(\S+) +\S.*$", samples("--list").stdout, re.MULTILINE)


def test_without_a_gpu_it_says_so():
    done = samples()
    assert (done.returncode, done.stdout) == (1, "")
    assert "no usable NVIDIA GPU" in done.stderr


def test_list_describes_each_sample_with_no_gpu():
    assert "indexed-array" in listed_names()
    assert len(listed_names()) == len(samples("--list").stdout.splitlines())


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["nonesuch"], "no sample named 'nonesuch'"),
        (["fma-chain", "fma-chain"], "named twice"),
        (["--launches", "0"], "--launches takes"),
        (["--launches", "2x"], "--launches takes"),
        (["--seconds", "nan"], "--seconds takes"),
        (["--seconds", "1", "--launches", "1"], "not both"),
        (["--order", "random"], "interleaved or sequential"),
        (["--nonesuch"], "--help"),
    ],
)
def test_wrong_usage_is_named(args, message):
    done = samples(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


PROBLEMS = [
    "atomics", "bank-conflicts", "barrier", "copy-bound", "debug-build", "divergence",
    "exposed-latency", "fp64", "indexed-array", "launch-bound", "register-spill", "slow-math",
    "small-grid", "tail-wave", "uncoalesced",
    "imbalance", "shallow-pipeline", "slow-library-path",
    "constant-divergence", "low-reuse", "narrow-access", "scattered-gather",
]  # fmt: skip


def test_each_problem_has_a_slow_and_a_mended_sample():
    assert {*PROBLEMS, *(f"{name}-mended" for name in PROBLEMS)} <= set(listed_names())


@pytest.fixture(scope="module")
def dump():
    """Returns what cuobjdump says of each sm_90 kernel, by the name of its sample."""
    if not (shutil.which("cuobjdump") and shutil.which("nvdisasm")):
        pytest.skip("cuobjdump or nvdisasm is not on PATH")
    if ".sm_90." not in subprocess.check_output(["cuobjdump", "-lelf", SAMPLES], text=True):
        pytest.skip("the samples were built without sm_90")
    kernels = {}
    for option in ("-res-usage", "-sass"):
        text = subprocess.check_output(["cuobjdump", "-arch=sm_90", option, SAMPLES], text=True)
        for length, body in re.findall(
            r"Function[ :]+_Z(\d+)(.*?)(?=Function|\Z)", text, re.DOTALL
        ):
            name = body[: int(length)].replace("_", "-")
            kernels[name] = kernels.get(name, "") + body
    return kernels


def usage(dump, name, resource):
    return int(re.search(rf"\b{resource}:(\d+)", dump[name])[1])


def test_kernels_are_named_after_their_samples(dump):
    assert set(listed_names()) - set(dump) <= {
        "tensor-gemm",
        "slow-library-path",
        "slow-library-path-mended",
    }


def test_classic_case_has_seven_blocks_of_registers_and_only_its_array_on_the_stack(dump):
    assert 65 <= usage(dump, "indexed-array", "REG") <= 72
    assert usage(dump, "indexed-array", "STACK") == 128 * 4


def test_only_the_planted_kernels_use_local_memory(dump):
    assert {name for name in dump if usage(dump, name, "STACK") > 0} == {
        "debug-build",
        "indexed-array",
        "indexed-array-capped",
        "register-spill",
        "registers-capped",
    }


def test_tail_wave_has_the_registers_to_keep_a_second_block_off_each_sm(dump):
    assert usage(dump, "tail-wave", "REG") > 32


@pytest.mark.parametrize(
    ("name", "instruction"),
    [("fp64", "DFMA"), ("fp64", "F2F"), ("slow-math", "FCHK"), ("register-spill", "STL")],
)
def test_mending_removes_the_costly_instruction(dump, name, instruction):
    assert instruction in dump[name]
    assert instruction not in dump[f"{name}-mended"]
