"""What the table spends its width on."""

from pathlib import Path

import pytest
import scenes
from reading import table

PYTORCH = Path(__file__).resolve().parents[1] / "recordings/pytorch"


@pytest.fixture(autouse=True)
def no_disassembler(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPTOP_CUDA_TOOLS", str(tmp_path))


@pytest.fixture
def tuned(dashboard, tmp_path, toolkit):
    scenes.autotuned(tmp_path / "run").end()
    return dashboard("view", tmp_path / "run", columns=80, rows=24)


@pytest.mark.parametrize("columns", [40, 80, 132])
def test_every_row_of_a_training_run_differs_and_has_its_verdict(dashboard, columns):
    screen = dashboard("view", PYTORCH, columns=columns, rows=100)
    shown = screen.wait_until(lambda text: len(table(text)) == 56 and "F10 Quit" in text)
    heading = next(line for line in shown.splitlines() if "KERNEL" in line)
    rows = table(shown)
    assert len({row[1 : heading.index("TIME") - 1].split(" 1 of ")[0] for row in rows}) == len(rows)
    assert all(row[heading.index("BOUND BY") :].strip() for row in rows)


@pytest.mark.parametrize(
    ("local_load", "kept", "left_out"), [(0, "ISSUE", "LOCAL"), (5, "LOCAL", "ISSUE")]
)
def test_a_column_of_zeros_gives_way(dashboard, tmp_path, local_load, kept, left_out):
    with scenes.Recording(tmp_path / "run") as run:
        figures = {**scenes.SAMPLED, "local_load": local_load}
        run.kernel("k", stack=local_load, occupancy=50, issue=20, dram=40, **figures)
        screen = dashboard("view", run.folder, columns=70, rows=24)
        heading = screen.wait_for(r"^( KERNEL.*BOUND BY)\n>k ")[1]
    assert kept in heading
    assert left_out not in heading


def test_the_filter_takes_the_label_or_the_symbol(dashboard):
    screen = dashboard("view", PYTORCH, columns=100, rows=30)
    for text, row in (("attention b", "attention bwd"), ("tst_128x192", "gemm bf16 128x192")):
        screen.press("F4", "C-u")
        screen.type(text)
        screen.press("Enter")
        screen.wait_for(rf"KERNEL /{text} .*\n>{row} .*\n\n[\s\S]*F10 Quit")


def test_forms_start_folded_behind_the_one_that_was_kept(tuned):
    tuned.wait_for(r"^>▸matmul +1 of 3 +92% +300 µs .* DRAM, at roof$")
    tuned.press("Right")
    tuned.wait_for(
        r"^>▾matmul +3 rows +92%\n"
        r"  ├ form 1 13, 128 +dropped +50% .*\n"
        r"  ├ form 2 13, 128 +dropped +25% .*\n"
        r"  └ form 3 <<<4096, 128>>> +17% "
    )


def test_a_folded_row_owns_up_to_a_problem_that_it_hides(tuned):
    tuned.wait_for(r"^!▸scale +1 of 2 .* DRAM, at roof$")
    tuned.press("Down")
    tuned.wait_for(r"^ ▸matmul[\s\S]*Another of its 2 shapes has a problem: small grid")


def test_advice_lists_dropped_forms_last_and_leads_to_a_folded_shape(tuned):
    tuned.press("a")
    tuned.wait_for(r"small-grid +scale\n.* matmul form 1 dropped\n.* matmul form 2 dropped$")
    tuned.press("Enter")
    tuned.wait_for(r"^> └ <<<13, 128>>> .* small grid$")


def test_a_report_ranks_dropped_forms_as_the_screen_does(warptop, tmp_path):
    scenes.autotuned(tmp_path / "run").end()
    text = warptop("report", tmp_path / "run").stdout
    assert text.index("small-grid in scale") < text.index("small-grid in matmul form 1 (dropped)")


def test_a_short_screen_gives_one_line_to_the_programs_findings(dashboard, tmp_path):
    ms, loop = 1_000_000, (10_000_000, 1_000_000_000)
    with scenes.Recording(tmp_path / "run") as run:
        run.kernel("k", launches=1000, mean_ns=ms)
        run.activity(3000 * ms, 1000 * ms)
        launch = run.host_call("cuLaunchKernel", "launch", 1000, loop)
        copy = run.host_call("cuMemcpyHtoD_v2", "copy", 25, loop, host_ns=1000 * ms)
        run.host_gap(launch, copy, 25, 40 * ms, loop)
        for call in ("cuMemAlloc_v2", "cuMemFree_v2"):
            run.host_call(call, "alloc", 1000, loop, idle_ns=400 * ms)
        for rows, lines in ((24, 1), (40, 2)):
            screen = dashboard("view", run.folder, columns=80, rows=rows)
            assert screen.settled().count(" Press a.") == lines


def test_a_narrow_title_names_the_script_and_cuts_no_architecture(dashboard, tmp_path):
    command = ("/opt/env/bin/python3", "/home/someone/models/train.py")
    with scenes.Recording(tmp_path / "run", command=command) as run:
        run.kernel("k")
        for columns in (72, 80):
            screen = dashboard("view", run.folder, columns=columns, rows=24)
            screen.wait_for(r"^ warptop  python3 train\.py .*made GPU(  sm_90)?$")
