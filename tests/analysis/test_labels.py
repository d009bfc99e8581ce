"""What tables call a function, and the forms of one name."""

import json
import random
import re
from pathlib import Path

import pytest
from support.recording import Recording

HERE = Path(__file__).resolve().parent
PYTORCH = HERE.parent / "recordings/pytorch"
LINES = (HERE / "library_symbols.tsv").read_text().splitlines()
SYMBOLS = {name: label for label, name in (x.split("\t") for x in LINES if not x.startswith("#"))}
IDLE = dict(occupancy=20, issue=10, dram=5, l2=5, local_load=0, local_store=0, fma=5, alu=5)
STARVED = dict(grid=13, fp64=0, tensor=0, **IDLE)


@pytest.fixture(autouse=True)
def no_disassembler(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPTOP_CUDA_TOOLS", str(tmp_path))


def labels(document):
    return {function["name"]: function["label"] for function in document["functions"]}


def test_a_librarys_kernels_are_named_for_what_they_do_and_a_users_keep_their_names(profile, run):
    for name in SYMBOLS:
        run.kernel(name)
    functions = profile(run.folder)["functions"]
    assert len(functions) == len(SYMBOLS)
    for function in functions:
        assert function["label"] == (SYMBOLS[function["name"]] or function["short_name"])


def test_a_real_training_run_has_a_short_label_for_each_name(profile):
    found = labels(profile(PYTORCH))
    assert len(set(found.values())) == len(found)
    assert max(map(len, found.values())) <= 40
    assert found["nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_NNT"] == "gemm bf16 256x128 NNT"
    assert found["nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_bias_TNT"] == "gemm bf16 256x128 bias"
    assert found["nvjet_sm90_tst_128x192_64x5_2x1_v_bz_coopB_NTN"] == "gemm bf16 128x192"
    # Attention ran in bf16 too, though its symbols say f16.
    assert {"attention fwd", "attention bwd"} <= set(found.values())
    assert {"add bf16", "add bf16 strided", "copy f32 cast"} <= set(found.values())
    assert {"reduce sum bf16", "log_softmax fwd bf16", "foreach sqrt f32"} <= set(found.values())
    # Named for their operators, with nothing said twice.
    assert {"foreach addcdiv f32", "layer_norm_bwd: grad_input f32"} <= set(found.values())
    assert "embedding_bwd: radix_sort_onesweep" in found.values()


def test_patterns_and_series_keep_to_the_symbol(profile, report):
    chosen = labels(profile(PYTORCH, "--kernel", "nvjet_sm90_tst_128x192"))
    assert list(chosen.values()) == ["gemm bf16 128x192"]
    assert 'kernel="nvjet_sm90_tst_128x192_64x5_2x1_v_bz_coopB_NTN"' in report(
        PYTORCH, "prometheus"
    )


def test_the_brief_form_gives_both_names(report):
    first = json.loads(report(PYTORCH, "brief"))["kernels"][0]
    assert first["name"] == "nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_NNT"
    assert first["label"] == "gemm bf16 256x128 NNT"


def test_a_snapshot_from_before_labels_gains_them(profile, tmp_path):
    document = profile(PYTORCH)
    expected = labels(document)
    for function in document["functions"]:
        del function["label"]
    (tmp_path / "old.json").write_text(json.dumps(document))
    assert labels(profile(tmp_path / "old.json")) == expected


def test_symbols_that_are_cut_or_spliced_still_get_labels_that_differ(profile, run):
    chance = random.Random(1)
    whole = sorted(SYMBOLS)
    names = {f"nvjet_hsh_64x32_{stages}x1_v_bz_TNN" for stages in range(40)}
    for name in whole * 10:
        end = chance.randrange(1, len(name))
        names |= {name[:end], name[:end] + chance.choice(whole)[-chance.randrange(1, 30) :]}
    for name in sorted(names):
        run.kernel(name)
    found = labels(profile(run.folder))
    assert len(set(found.values())) == len(found) == len(names)


@pytest.mark.parametrize("saved", [False, True], ids=["recording", "snapshot"])
def test_a_name_copied_from_a_table_or_the_brief_picks_its_kernel(report, run, tmp_path, saved):
    long = "a_very_long_name_for_a_kernel_" * 2
    names = ["_Z5scalePf", "_Z5scalePd", f"{long}up_{long}", f"{long}down_{long}"]
    names += [f"nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_{order}" for order in ("NNT", "TNT")]
    names += [name for name, label in SYMBOLS.items() if label in ("add bf16", "reduce sum f32")]
    for number, name in enumerate(names):
        run.kernel(name, launches=100 - number)
    path = tmp_path / "saved.json" if saved else run.folder
    (tmp_path / "saved.json").write_text(report(run.folder, "json"))

    lines = report(path).split("\nKernels\n")[1].splitlines()[1 : 1 + len(names)]
    kernels = json.loads(report(path, "brief"))["kernels"]
    for line, kernel in zip(lines, kernels, strict=True):
        for copied in (line.split("  ")[0], kernel["name"]):
            (picked,) = json.loads(report(path, "brief", "--kernel", copied))["kernels"]
            assert picked["launches"] == kernel["launches"]


def test_a_pattern_matches_labels(profile):
    found = labels(profile(PYTORCH, "--kernel", "^add (bf16|f32)$"))
    assert sorted(found.values()) == ["add bf16", "add f32"]


def test_diff_keeps_a_kernel_whose_label_differs_between_the_runs(warptop, tmp_path):
    gemm = "nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_"
    with Recording(tmp_path / "old") as old, Recording(tmp_path / "new") as new:
        old.kernel(gemm + "NNT", mean_ns=100_000)
        old.kernel(gemm + "TNT")
        new.kernel(gemm + "NNT", mean_ns=200_000)
    done = warptop("diff", "--fail-slower=5", "--kernel=gemm bf16 256x128 NNT", "old", "new")
    assert done.returncode == 1
    assert "2x slower" in done.stdout


def tune(run, late_crc=3):
    """Three forms are tried in turn, a second apart, and then one runs on for ten seconds."""
    rows = {}
    for crc, grid in ((1, 13), (2, 14), (3, 4096)):
        rows[crc] = run.kernel("matmul", crc=crc, grid=grid, mean_ns=900_000 // crc, **IDLE)
        run.status(after_s=1)
    run.kernel("scale", grid=13, launches=20, **IDLE)
    run.status(after_s=7)
    run.launch(rows[late_crc], 10)
    run.activity(span_ns=10_000_000_000, kernel_ns=200_000_000)
    run.status()
    return rows


def dropped_forms(document):
    functions = document["functions"]
    return {functions[k["function"]]["form"] for k in document["kernels"] if k.get("dropped")}


def test_forms_that_stopped_early_are_dropped_in_a_snapshot_too(profile, run, tmp_path):
    tune(run)
    document = profile(run.folder)
    assert [function.get("form") for function in document["functions"]] == [1, 2, 3, None]
    assert dropped_forms(document) == {1, 2}
    (tmp_path / "saved.json").write_text(json.dumps(document))
    assert dropped_forms(profile(tmp_path / "saved.json")) == {1, 2}


def test_a_form_that_is_still_in_use_or_did_much_work_is_not_dropped(profile, run):
    rows = tune(run)
    run.now_ns -= 400_000_000
    run.launch(rows[2], 1)
    assert dropped_forms(profile(run.folder)) == {1}
    run.now_ns -= 8_000_000_000
    run.launch(rows[1], 2000)
    assert dropped_forms(profile(run.folder)) == set()


def test_a_shape_that_stopped_early_is_not_dropped(profile, run):
    function = run.function("warm")
    run.launch(run.row(function, grid=8), 10)
    run.status(after_s=5)
    run.launch(run.row(function, grid=16), 10)
    run.activity(span_ns=5_000_000_000, kernel_ns=2_000_000)
    document = profile(run.folder)
    assert not any("dropped" in row for row in document["kernels"])
    assert "form" not in document["functions"][0]


DELAY = "stream_executor::gpu::DelayKernel(int)"


def lose_to_a_library(run, tuner=DELAY, launches=2):
    """Three forms are tried, each with a kernel of the tuner's after it, and none runs on."""
    run.kernel("fill", launches=1)
    for crc in (1, 2, 3):
        run.kernel("gemm_fusion_dot", crc=crc, launches=launches, mean_ns=crc * 1_000_000)
        run.status(after_s=0.01)
    run.kernel(tuner, launches=12, mean_ns=1_000_000, **STARVED)
    run.status(after_s=5)
    run.kernel("winner", launches=1000)
    run.activity(span_ns=6_000_000_000, kernel_ns=200_000_000)
    run.status()


@pytest.mark.parametrize(
    ("options", "dropped"),
    [({}, {1, 2, 3}), ({"tuner": "mine"}, set()), ({"launches": 33}, set())],
    ids=["tuned", "no tuner", "in use"],
)
def test_all_forms_are_dropped_if_they_ran_only_under_xlas_autotuner(
    profile, run, options, dropped
):
    lose_to_a_library(run, **options)
    assert dropped_forms(profile(run.folder)) == dropped


def test_an_autotuners_own_kernel_is_no_problem(profile, report, run):
    lose_to_a_library(run)
    document = profile(run.folder)
    (delay,) = (row for row in document["kernels"] if "Delay" in row["name"])
    assert (delay["verdict"]["bound"], delay["findings"]) == ("autotuning", [])
    assert "Look at    autotuner" not in report(run.folder)
    run.kernel("DelayKernel(int)", **STARVED)
    assert report(run.folder).count("small-grid in ") == 1
    assert "small-grid in DelayKernel" in report(run.folder)


def test_a_names_dropped_forms_share_a_line_of_a_report(report, run):
    lose_to_a_library(run)
    table = report(run.folder).split("\nKernels\n")[1].split("\n\n")[0].splitlines()
    (line,) = (line for line in table if "gemm" in line)
    assert re.fullmatch(r"fused gemm \(3 dropped forms\) +\S+ +6 +2 ms .* dropped", line)
    brief = json.loads(report(run.folder, "brief"))
    (line,) = (line for line in brief["kernels"] if line.get("dropped"))
    assert (line["forms"], line["launches"]) == (3, 6)


def test_the_form_that_was_kept_has_a_line_of_its_own(report, run):
    tune(run)
    lines = json.loads(report(run.folder, "brief"))["kernels"]
    found = {(k.get("forms"), k["launches"]) for k in lines if k["name"] == "matmul"}
    assert found == {(2, 200), (None, 110)}


@pytest.mark.parametrize(
    ("name", "is_xlas"), [("wrapped_tanh_1", True), ("fusion_12", True), ("wrapped_blur", False)]
)
def test_nobody_is_told_to_edit_a_kernel_of_xlas(profile, run, name, is_xlas):
    run.kernel(name, **STARVED)
    (finding,) = profile(run.folder)["kernels"][0]["findings"]
    assert ("library's kernel" in finding["advice"]) == is_xlas
