"""Every key in the help does what it says."""

import json
import re
from pathlib import Path

import pytest
import scenes
from reading import names, table, wait_for_names

# What the help calls a key, where tmux calls it something else.
TMUX_NAMES = {"Esc": "Escape", "PgUp": "PPage", "PgDn": "NPage"}

# For each line of help: keys to press first, what shows before the key, and what shows after it.
EFFECTS = {
    "Show this help": ([], "KERNEL", "^ Keys ─"),
    "Show everything about the selected kernel": ([], "KERNEL", r"_Z9integrateIfEvPT_"),
    "Narrow the kernels by name as you type": ([], "F4 Filter", "Filter: *$"),
    "Explain the GPU's idle time, by cause and line": ([], "KERNEL", "No driver call has been"),
    "Choose the column to sort by": ([], "KERNEL", "Sort by ─"),
    "Choose the run to compare with": ([], "KERNEL", "Compare with ─"),
    "Save a snapshot of the whole run in this folder": ([], "KERNEL", r"Saved warptop-\S+\.json"),
    "Freeze the screen, or let it go on; collection never stops": ([], "KERNEL", "PAUSED"),
    "Switch between the whole run and the last few seconds": ([], "KERNEL", "last few seconds"),
    "Zero the figures for good: all so far was warm-up": ([], "KERNEL", "start again from now"),
    "Quit; if the program still runs, ask what to do with it": ([], "KERNEL", "exit status 0"),
    "List the findings, most time to be saved first": ([], "KERNEL", "MAY SAVE"),
    "Capture the selected kernel exactly; its next launches run alone": (
        [],
        "KERNEL",
        "a pass each",
    ),
    "Show the selected kernel's traffic through L1, L2 and DRAM": ([], "KERNEL", "asks of L1"),
    "Plot the kernels under the DRAM and arithmetic roofs": ([], "KERNEL", "FLOP/byte"),
    "Go back": (["F1"], "^ Keys ─", "KERNEL +TIME"),
    "Show the selected kernel's source and machine code": ([], "KERNEL", "Esc Back.*Search"),
    "Show the kernel's source": ([], "KERNEL", "Esc Back.*Search"),
    "Try other registers, blocks, shared memory and GPUs": ([], "KERNEL", "Esc Back.*Undo"),
    "Move up": (["Down", "Down"], "^>fma_chain", "^>copy_state"),
    "Move down": ([], "^>integrate", "^>copy_state"),
    "Move a page up": (["End"], "^>once", "^>integrate"),
    "Move a page down": ([], "^>integrate", "^>once"),
    "Move to the top": (["End"], "^>once", "^>integrate"),
    "Move to the bottom": ([], "^>integrate", "^>once"),
    "Unfold a function's launch shapes": (["Down"] * 3, "^>▸softmax", "^>▾softmax"),
    "Fold them": (["End", "Up", "Right", "Down", "Down"], "^> └", "^>▸reduce"),
    "Fold or unfold them": (["Down"] * 3, "^>▸softmax", "^>▾softmax"),
    "Fold or unfold every function": ([], "▸softmax", "▾softmax"),
    "Sort by the column to the left": ([], "TIME▼", "KERNEL▲"),
    "Sort by the column to the right": ([], "TIME▼", "LAUNCHES▼"),
    "Invert the order": ([], "TIME▼", r"TIME▲.*\n once"),
    "Choose the columns": ([], "KERNEL", r"\[x\] TIME"),
    "Hide or show the detail pane": ([], "Stalls", r"\A(?![\s\S]*Stalls)[\s\S]*Quit"),
    "Clear the filter, range, caller or process": (
        ["/", "f", "m", "Enter"],
        r"/fm[\s\S]*Quit",
        "copy_state",
    ),
    "Go to the previous kernel": (["Down", "Tab"], "_Z10copy_state", "_Z9integrate"),
    "Go to the next kernel": (["Tab"], "_Z9integrate", "_Z10copy_state"),
}
# These need a program or a shell: test_output_pane.py and test_terminals.py press them.
ELSEWHERE = ("Suspend warptop", "Draw the screen afresh", "Click a row")


def help_entries(screen):
    """Those of the views that this folder tests, as {meaning: keys}."""
    screen.resize(140, 400)
    screen.press("F1")
    sections = screen.wait_for(r"^ Keys ─[\s\S]*Details ─[\s\S]*Findings ─")[0].split("\n\n")
    ours = [text for text in sections if re.match(" (Keys|Kernels|Details) ─", text)]
    lines = [line for text in ours for line in text.split("\n")[1:]]
    return {line[19:]: line[:19].split() for line in lines}


@pytest.mark.usefixtures("toolkit")
def test_every_key_in_the_help_does_what_it_says(dashboard, live):
    entries = help_entries(dashboard("view", live.folder))
    assert {text for text in entries if not text.startswith(ELSEWHERE)} == set(EFFECTS)

    for text, (first, before, after) in EFFECTS.items():
        for key in entries[text]:
            screen = dashboard("view", live.folder, columns=140, rows=70)
            screen.press(*first)
            assert not re.search(after, screen.wait_for(before).string, re.MULTILINE), (key, text)
            screen.press(TMUX_NAMES.get(key, re.sub(r"Ctrl-(.)", r"C-\1", key)))
            screen.wait_for(after)
            screen.close()


def test_keys_that_would_do_nothing_are_not_offered(dashboard, warptop, live, tmp_path):
    snapshot = tmp_path / "snapshot.json"
    snapshot.write_text(warptop("report", live.folder, "--format", "json").stdout)
    screen = dashboard("view", snapshot, columns=200, rows=70)
    assert not re.search("Output|Stop|Pause|Window", screen.screen().splitlines()[-1])
    assert not {"F5", "F9", "p", "w", "z"} & {keys[0] for keys in help_entries(screen).values()}


def test_help_gives_each_figure_its_meaning_limit_and_healthy_range(dashboard, live):
    screen = dashboard("view", live.folder, columns=200, rows=50)
    screen.press("F1")
    screen.wait_for(r"Occupancy +The share of.*\n.*limit +Theoretical.*\n.*healthy +Near its limit")


def test_help_starts_with_the_view_that_it_was_opened_from_and_goes_back_there(dashboard, live):
    screen = dashboard("view", live.folder, columns=80, rows=24)
    screen.press("Tab", "F1")
    screen.wait_for(r"\A.*\n.*\n Details ─")
    screen.press("NPage")
    screen.wait_for("Kernels ─")
    screen.press("Escape")
    screen.wait_for(r"\A.*\n.*\n─ integrate<float>")


def test_the_filter_narrows_with_each_key_and_ignores_case(dashboard, live):
    screen = dashboard("view", live.folder)
    screen.type("/MA")
    screen.wait_until(lambda text: names(text) == ["fma_chain", "softmax"])
    screen.type("x")
    screen.wait_until(lambda text: names(text) == ["softmax"])
    screen.type("qé")
    screen.wait_for("No kernel matches the filter")
    screen.press("BSpace", "BSpace", "Enter")
    assert names(screen.wait_for(r"KERNEL /MAx [\s\S]*Quit").string) == ["softmax"]


def test_unknown_figures_sort_last_in_both_directions(dashboard, live):
    screen = dashboard("view", live.folder)
    screen.click_on("DRAM  ")
    assert names(wait_for_names(screen, "copy_state", "overlap"))[-1] == "once"
    screen.press("I")
    assert names(wait_for_names(screen, "fma_chain", "reduce"))[-1] == "once"


def test_sorting_by_a_hidden_column_shows_it(dashboard, live):
    screen = dashboard("view", live.folder, columns=80, rows=24)
    assert "TENSOR" not in screen.screen()
    screen.press("F6", "End", "Up", "Up", "Enter")
    screen.wait_for("TENSOR▼")


def test_the_picker_hides_adds_and_restores_columns(dashboard, live):
    screen = dashboard("view", live.folder, columns=80, rows=24)
    heading = screen.wait_for(r"^ KERNEL.*")[0]
    screen.press("c")
    screen.click_on("[x] MEAN")
    screen.click_on("[ ] TOTAL")
    screen.press("Escape")
    screen.wait_for(r"^ KERNEL(?!.*MEAN).*TOTAL.*\n>integrate.* 1\.23 s ")
    screen.press("c", "0", "c")
    screen.wait_for(f"^{heading}$")


@pytest.mark.usefixtures("toolkit")
def test_shapes_fold_under_their_function_and_are_never_averaged(dashboard, live):
    screen = dashboard("view", live.folder, columns=140)
    screen.press("End", "Up", "Right")
    rows = table(screen.wait_for(r"^>▾reduce.*\n.*\n. └.*\n once .*work$").string)
    at = next(i for i, row in enumerate(rows) if "▾reduce" in row)
    assert re.search(r" 1,000 ", rows[at])
    assert not re.search(r"µs|\d/\d", rows[at])
    assert re.search(r"<<<32x4, 256>>>.* 500 +20 µs .* 25/75 .*barrier +60%~", rows[at + 1])
    assert re.search(r"<<<16x4, 256>>>.* 500 +10 µs .* 20/75 ", rows[at + 2])
    screen.wait_for(r"▸softmax +1 of 6 .* 3,000 +60 µs .* 45/75 ")


@pytest.mark.parametrize("term", ["tmux-256color", "xterm-256color"])
def test_the_mouse_selects_sorts_folds_scrolls_and_presses_the_bar(dashboard, live, term):
    screen = dashboard("view", live.folder, env={"TERM": term})
    screen.click_on("copy_state")
    screen.wait_for(r"^>copy_state[\s\S]*─ copy_state\(")
    screen.click(5, 10, button=65)
    screen.wait_for("^>overlap")
    screen.click(5, 10, button=64)
    screen.wait_for("^>copy_state")
    screen.click_on("softmax")
    screen.wait_for("^>▸softmax")
    screen.click_on("softmax")
    screen.wait_for("^>▾softmax")
    screen.click_on("KERNEL")
    wait_for_names(screen, "copy_state", "fma_chain", "integrate")
    screen.click_on("Quit")
    assert screen.wait_for_exit() == 0


def test_a_long_table_scrolls_with_the_selection(dashboard, tmp_path):
    scenes.numerous(tmp_path / "run", functions=500, shapes=20).end()
    screen = dashboard("view", tmp_path / "run", columns=80, rows=24)
    screen.press("End")
    screen.wait_for("^>▸k0499")
    screen.press("*", "End")
    screen.wait_for(r"^> └.*\n ▲ 10,49\d above")


def test_saving_twice_keeps_both_and_saves_the_whole_run(dashboard, live):
    screen = dashboard("view", live.folder)
    screen.press("w", "/", "z", "Enter", "F8", "F8", "q")
    screen.wait_for_exit()
    saved = [json.loads(path.read_text()) for path in Path().glob("warptop-*.json")]
    assert [snapshot["kernels"][0]["launches"] for snapshot in saved] == [3374, 3374]


def test_a_failed_save_asks_for_another_path_and_replaces_nothing(
    dashboard, live, tmp_path, monkeypatch
):
    (tmp_path / "gone").mkdir()
    (tmp_path / "mine").write_text("precious")
    monkeypatch.chdir("gone")
    screen = dashboard("view", live.folder, columns=200)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gone").rmdir()

    screen.press("F8")
    screen.wait_for(r"cannot[\s\S]*Save as: warptop-")
    screen.press("C-u")
    screen.type(f"{tmp_path}/mine\r")
    screen.wait_for("exists already")
    screen.type(".json\r")
    screen.wait_for("Saved ")
    assert (tmp_path / "mine").read_text() == "precious"
    assert json.loads((tmp_path / "mine.json").read_text())["format"] == "warptop-snapshot"
