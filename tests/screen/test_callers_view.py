"""The view by caller, on hand-made stacks."""

import pytest
from reading import table
from support import callers


@pytest.fixture
def training(warptop, tmp_path):
    return callers.training(warptop, tmp_path)


@pytest.mark.parametrize(
    ("name", "keys"),
    [("lines", ["L", "Down", "Down", "Right"]), ("operators", ["L", "2"]), ("tree", ["L", "3"])],
)
def test_each_order(dashboard, expect_dump, training, name, keys):
    screen = dashboard("view", training, columns=80, rows=24)
    screen.press(*keys)
    expect_dump(screen, f"hand-made-callers-{name}-80x24")


def test_a_row_names_its_line(dashboard, training):
    screen = dashboard("view", training, columns=160, rows=40)
    screen.wait_for(r"^>gemm .* train.py:21\+ [\s\S]*─ train.py:21 > aten::mm in AddmmBackward0")
    screen.press("Tab")
    screen.wait_for(r"From: train.py:20 > blocks.py:88 > aten::addmm, 28.6% of its time")


def test_enter_narrows_the_table_to_a_callers_launches(dashboard, training):
    screen = dashboard("view", training, columns=160, rows=40)
    screen.press("L", "Down", "Down", "Enter")
    text = screen.wait_for(r"only train.py:20 [\s\S]*gemm .* 20% +200 .* train.py:20 ").string
    assert len(table(text)) == 2

    screen.press("L", "Right", "Down")
    operator = screen.wait_for(r"^> +(aten::\w+)")[1]
    screen.press("Enter")
    assert (
        len(table(screen.wait_for(f"only {operator} under train.py:20[\\s\\S]*KERNEL").string)) == 1
    )

    screen.press("Escape")
    screen.wait_for(r"gemm .* 70% +700 ")


def test_a_range_takes_a_callers_place(dashboard, training):
    screen = dashboard("view", training, columns=160, rows=40)
    screen.press("L", "Down", "Enter")
    screen.wait_for("only train.py:21 ")
    screen.press("L", "Up", "Enter", "n", "Down", "Enter")
    screen.wait_for("only forward ")
    screen.press("L", "Down", "Enter")
    screen.wait_for(r"only train.py:21 [\s\S]*gemm .* 50% +500 ")


def test_the_tree_folds_and_survives_any_size_in_ascii(dashboard, training):
    screen = dashboard("view", training, env={"LC_ALL": "C"})
    screen.press("L", "3", "Down", "Down", "Down", "Down")
    assert screen.wait_for(r"^> +aten::mm").string.isascii()
    screen.press("Left", "Left")
    screen.wait_for_absence("aten::mm")
    for columns, rows in ((40, 8), (41, 30), (300, 9), (80, 24)):
        screen.resize(columns, rows)
        screen.press("End", "Left", "Space")
        screen.wait_until(
            lambda text, rows=rows: "Quit" in "".join(text.split("\n")[rows - 1 : rows])
        )
