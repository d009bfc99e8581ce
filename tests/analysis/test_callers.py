"""Reports of where kernels were launched from, on hand-made stacks."""

import csv
import json
import re

import pytest
from support import callers


@pytest.fixture
def training(warptop, tmp_path):
    return callers.training(warptop, tmp_path)


def table(text, title):
    """Each line's name, share, total and launches."""
    lines = re.search(rf"^{title} +Time .*\n((?:.+\n)+)", text, re.MULTILINE)[1].splitlines()
    return [re.split(r" {2,}", line)[:4] for line in lines]


def rewrite(path, change):
    snapshot = json.loads(path.read_text())
    change(snapshot)
    path.write_text(json.dumps(snapshot))


def test_time_is_summed_by_line_and_by_operator(report, training):
    text = report(training)
    assert table(text, "Line") == [
        ["train.py:21 step", "50%", "50 ms", "500"],
        ["train.py:20 step", "40%", "40 ms", "600"],
        ["<script>.py:7 <b>&", "8%", "8 ms", "200"],
        ["(caller not known)", "2%", "2 ms", "50"],
    ]
    assert {name: share for name, share, *_ in table(text, "Operator")} == {
        **{"aten::mm": "50%", "aten::addmm": "20%", "aten::sub": "20%"},
        **{"(no operator)": "8%", "(caller not known)": "2%"},
    }
    assert table(report(training, "text", "--top", "1"), "Line")[1:] == [["and 3 more, with 50%"]]


def test_each_row_names_its_call_sites_in_every_format(report, profile, training):
    assert re.findall(r"From +(.*)", report(training))[:2] == [
        "train.py:21 > aten::mm in AddmmBackward0, 71.4% of its time",
        "train.py:20 > blocks.py:88 > aten::addmm, 28.6% of its time",
    ]
    assert profile(training)["kernels"][0]["call_sites"][1] == {
        **{"file": "/home/ada/train.py", "line": 20, "function": "step"},
        "package": {
            **{"file": "/env/site-packages/zoo/blocks.py", "line": 88},
            "function": "Block.forward",
        },
        **{"operator": "aten::addmm", "launches": 200, "total_ns": 20_000_000},
    }
    row = next(csv.DictReader(report(training, "csv").splitlines()))
    assert [row[f"caller_{key}"] for key in ("file", "line", "function", "operator")] == [
        *("/home/ada/train.py", "21", "step", "aten::mm")
    ]
    assert json.loads(report(training, "brief"))["kernels"][1]["from"].endswith(":88 > aten::sub")
    assert "train.py:21" in report(training, "markdown").partition("Callers")[2]


def test_a_finding_on_a_librarys_kernel_points_to_the_users_line(profile, training):
    gemm, _, own = (kernel["findings"] for kernel in profile(training)["kernels"])
    assert (gemm[0]["file"], gemm[0]["line"]) == ("/home/ada/train.py", 21)
    assert "2 call sites, train.py:21 > aten::mm in AddmmBackward0 has 71.4%" in gemm[0]["evidence"]
    assert own[0]["file"] is None
    assert "script" not in own[0]["text"]


def test_a_range_does_not_take_callers_from_outside_it(report, training):
    assert table(report(training, "text", "--range", "forward"), "Line") == [
        ["(caller not known)", "20%", "20 ms", "200"],
        ["train.py:20 step", "20%", "20 ms", "400"],
    ]


@pytest.mark.parametrize(
    ("operator", "label"),
    [
        ("aten::sub", "sub f32"),
        ("aten::add_", "add f32"),
        ("aten::_foreach_addcdiv_", "foreach addcdiv f32"),
        ("aten::native_dropout_backward", "dropout_bwd f32"),
    ],
)
def test_a_librarys_kernel_is_named_for_its_one_operator(profile, training, operator, label):
    training.write_text(training.read_text().replace("aten::sub", operator))
    labels = [each["label"] for each in profile(training)["functions"]]
    assert labels == ["gemm bf16 128x128 align1", label, "scale"]
    (picked,) = profile(training, "--kernel", label)["functions"]
    assert picked["mangled"] == callers.ADD


def test_a_kernel_of_two_operators_keeps_the_name_from_its_symbol(profile, training):
    def share(snapshot):
        gemm, add, _ = snapshot["kernels"]
        add["stacks"] += gemm["stacks"][:1]

    rewrite(training, share)
    assert profile(training)["functions"][1]["label"] == "add f32"


def test_names_of_any_length_stay_whole_characters(profile, report, training):
    def lengthen(snapshot):
        for number, frame in enumerate(snapshot["frames"]):
            frame["function"] = "x" * number + "🚀" * 500
            if "file" in frame:
                frame["file"] = frame["function"]

    rewrite(training, lengthen)
    assert "🚀" in profile(training)["kernels"][0]["findings"][0]["evidence"]
    for form in ("text", "html", "markdown", "brief", "csv"):
        assert "\\x" not in report(training, form)


def test_a_run_without_stacks_has_no_section(report, finished):
    assert "Callers" not in report(finished)
