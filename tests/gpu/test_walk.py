"""A walk through the live demo in tmux, from start to saved snapshot. -rA prints each screen."""

import json
import re

ALL_FOUR = r"^.stream_copy .* \d+/100 .*L1TEX wait +\d+% .*B [^%]*\d+% "
TABLE = r"^ KERNEL [\s\S]*^F1 Help"
NAMES = {"Esc": "Escape", "PgUp": "PPage", "PgDn": "NPage"}

# A key, and what it brings to the screen. The kernels' order is by their time.
WALK = [
    ("F1", r"^ Keys ─"),
    ("Esc", TABLE),
    ("Down", r"^ KERNEL .*\n[^>].*\n>"),
    ("Up", r"^ KERNEL .*\n>"),
    ("PgDn", r"^>.*\n\s*^─"),
    ("PgUp", r"^ KERNEL .*\n>"),
    ("End", r"^>.*\n\s*^─"),
    ("Home", r"^ KERNEL .*\n>"),
    ("<", "KERNEL▲.*\n.coalesced_read"),
    ("I", "KERNEL▼.*\n.stream_copy"),
    (">", "TIME▼"),
    ("F6", "Sort by ─"),
    ("Esc", TABLE),
    ("c", r"\[x\] TIME"),
    ("Esc", TABLE),
    ("d", r"\A(?![\s\S]*Stalls)[\s\S]*Quit"),
    ("d", "Stalls"),
    ("w", "last few seconds"),
    ("w", r"\A(?![\s\S]*last few seconds)[\s\S]*Quit"),
    ("p", "PAUSED"),
    ("p", r"\A(?![\s\S]*PAUSED)[\s\S]*Quit"),
    ("z", "start again from now"),
    ("Ctrl-L", ALL_FOUR),
    ("a", r"MAY SAVE[\s\S]*indexed-array"),
    ("Esc", TABLE),
    ("t", "launches and copies"),
    ("Esc", TABLE),
    ("e", "left the GPU idle"),
    ("Esc", TABLE),
    ("L", r"^ LINE .*\n.Every launch"),
    ("Esc", TABLE),
    ("F5", "─ Output"),
    ("Esc", TABLE),
    ("F4", "Filter: *$"),
    ("i", "Filter: i *$"),
    ("n", "Filter: in *$"),
    ("d", "Filter: ind *$"),
    ("Enter", r"KERNEL /ind .*\n>indexed_array[\s\S]*Quit"),
    ("F2", "indexed at run time"),
    ("Esc", TABLE),
    ("Enter", "indexed at run time"),
    ("Esc", TABLE),
    ("F3", "never speed"),
    ("Esc", TABLE),
    ("x", "Exact capture"),
    ("Tab", r"Of their peaks:.* L1 use \d+%"),
    ("Esc", TABLE),
    ("m", r"Local loads .*\d [KMG]?B"),
    ("Esc", TABLE),
    ("R", "FLOP/s by FLOP/byte"),
    ("Esc", TABLE),
    ("Esc", ALL_FOUR),
    ("F8", r"Saved warptop-\S+\.json"),
    ("r", "Run again ─"),
    ("r", r"CHANGE[\s\S]*^.stream_copy .* same "),
    ("F7", "Enter Compare"),
    ("Esc", TABLE),
    ("F10", "Leave it running"),
    ("Esc", TABLE),
    ("F9", "Stop ─"),
    ("s", r"\A(?!.*running)[\s\S]*^F1 Help"),
    ("F10", "warptop: saved"),
]

# The demo has no function with several shapes to fold, and no shell to suspend to. tests/screen
# presses these, and every key's other names.
ELSEWHERE = {"Right", "Left", "Space", "*", "Ctrl-Z", "Mouse"}


def keys_in_help(screen):
    screen.resize(140, 100)
    screen.press("F1")
    text = screen.wait_for(r"^ Keys ─([\s\S]*?)^ How far to trust")[1]
    screen.press("Escape")
    screen.resize(140, 42)
    return {line.split()[0] for line in text.splitlines() if re.match(r" \S[^─]*$", line)}


def test_every_key_does_what_the_help_says(terminal, warptop_path, tmp_path):
    screen = terminal(warptop_path, "demo", columns=140, rows=42)
    screen.wait_for(ALL_FOUR)
    screen.wait_for(r"\d+ MHz +\d+/\d+ W")
    offered = keys_in_help(screen)
    print(screen.wait_for(ALL_FOUR).string)

    assert offered - ELSEWHERE == {key for key, _ in WALK} - set("ins")
    for key, expected in WALK:
        screen.press(NAMES.get(key, key.replace("Ctrl-", "C-")))
        print(f"--- after {key}\n{screen.wait_for(expected, timeout=10).string}")
    screen.wait_for_exit()
    (saved,) = tmp_path.glob("warptop-*.json")
    assert len(json.loads(saved.read_text())["kernels"]) == 7
