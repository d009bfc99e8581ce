"""Kernels that their user does not compile: slow paths, and advice that can be followed."""

import json

import pytest
from support.planted import problems

pytestmark = pytest.mark.usefixtures("toolkit")

IDLE = {"issue": 20, "dram": 5, "l2": 5, "l2_busy": 9, "fma": 2, "alu": 2, "fp64": 0, "tensor": 0}
LARGE = {"grid": 8000, "block": 256, "mean_ns": 1_000_000, "occupancy": 12}
TURING = "cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1"
AMPERE = "ampere_bf16_s16816gemm_bf16_128x128_ldg8_f2f_stages_32x5_nn"
FP32 = "sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma"


def test_an_unaligned_product_is_told_to_pad_and_what_that_gains(run, only):
    run.kernel(TURING, **{**IDLE, **LARGE, "tensor": 15})
    (finding,) = only()["findings"]
    assert (finding["id"], finding["suspected"]) == ("slow-library-path", False)
    assert "one element at a time, and was written for Volta or Turing" in finding["evidence"]
    assert "multiple of 8" in finding["advice"]
    assert finding["speedup"] == 4.9  # the pipe at 75% in place of 15%, and 5 µs to start


def test_its_name_is_enough_without_counters(run, only):
    run.kernel(TURING, grid=8000, mean_ns=1_000_000)
    assert [(each["id"], each["speedup"]) for each in only()["findings"]] == [
        ("slow-library-path", None)
    ]


@pytest.mark.parametrize(
    ("arch", "tensor", "suspected"),
    [((9, 0), 30, [True]), ((9, 0), 55, []), ((8, 0), 30, []), ((12, 0), 30, [])],
)
def test_an_older_kernel_is_suspected_only_where_a_newer_could_do_better(
    run, only, arch, tensor, suspected
):
    run.device(arch=arch)
    run.kernel(AMPERE, **{**IDLE, **LARGE, "tensor": tensor})
    assert [each["suspected"] for each in only()["findings"] if each["problem"]] == suspected


@pytest.mark.parametrize(
    ("device", "words"),
    [
        ({}, "Allow TF32"),
        ({"arch": (8, 6), "name": "NVIDIA GeForce RTX 3090"}, "Use a 16-bit type"),
        ({"arch": (7, 5), "name": "Tesla T4"}, "Use a 16-bit type"),
        ({"arch": (7, 5), "name": "NVIDIA GeForce GTX 1660"}, None),
    ],
)
def test_an_fp32_product_is_offered_the_type_that_its_gpu_is_faster_in(run, only, device, words):
    run.device(**device)
    run.kernel(FP32, **{**IDLE, **LARGE, "fma": 85, "issue": 90})
    assert problems(only()) == ["slow-library-path"] * bool(words)
    advice = only()["findings"][0]["advice"]
    assert not words or (advice.startswith(words) and "the results" in advice)


def test_a_short_product_has_nothing_to_gain(run, only):
    run.kernel(TURING, **{**IDLE, **LARGE, "tensor": 15, "mean_ns": 12_000})
    assert problems(only()) == []


@pytest.mark.parametrize(
    ("name", "is_users"),
    [
        ("stencil", True),
        ("triton_poi_fused_add_relu_3", False),
        ("loop_add_fusion_12", False),
        ("_ZN15stream_executor3gpu3RunEPcll", False),
        ("cupy_multiply__float32_float32_float32", False),
    ],
)
def test_nvccs_options_are_advised_only_for_code_that_its_user_compiles(run, only, name, is_users):
    stalls = {"long_scoreboard": 9000, "selected": 300}
    local = {"local_load": 30, "local_store": 30}
    run.kernel(name, stalls=stalls, stack=64, **{**IDLE, **LARGE, "grid": 20}, **local)
    text = json.dumps(only()["findings"])
    assert "small-grid" in text
    assert ("indexed-array" in text) == is_users
    assert ("library's kernel" in text) != is_users


def test_numba_gets_advice_in_its_own_terms(run, only, report):
    stalls = {"long_scoreboard": 9000, "selected": 300}
    local = {"local_load": 30, "local_store": 30}
    run.kernel("_ZN8__main__4blurB2v1Ef", stalls=stalls, stack=64, **IDLE, **LARGE, **local)
    assert "cuda.local.array" in only()["findings"][0]["advice"]
    assert "nvcc" not in report("text")
