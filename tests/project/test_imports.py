"""Each folder includes only what its place in the architecture allows, and in no cycle."""

import re
from collections import defaultdict
from fnmatch import fnmatch
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

import pytest

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)

# The layers of each top folder. A layer includes only itself and those before it. The files that
# lie directly in a top folder come last.
LAYERS = {
    "collectors": [
        "record",
        "cupti",
        "policy",
        "stacks",
        "hooks",
        "totals",
        "sampling",
        "inject",
        "probe",
    ],
    "analysis": [
        "util",
        "code",
        "emulation",
        "model",
        "recording",
        "completion",
        "findings",
        "diff",
        "output",
    ],
    "tui": ["util", "widgets", "session", "views", "app", "completions"],
}

# What a folder may include from the project, besides its own headers. The first match decides.
PROJECT_HEADERS = {
    "collectors/probe": ["collectors/record/*", "collectors/cupti/*"],
    "collectors": [],
    "analysis": ["collectors/record/*"],
    "tui/widgets": ["tui/util/*", "analysis/util/*", "analysis/output/document/*"],
    "tui/session": ["tui/util/*", "analysis/*", "collectors/record/*", "collectors/probe/*"],
    "tui": ["analysis/*", "collectors/record/*", "collectors/probe/*"],
    "kernels": [],
}

# Libraries, and the only folders that may include them. The first match decides.
LIBRARY_HEADERS = [
    (["cuda_occupancy.h"], ["analysis"]),
    (["cupti*", "nvperf*", "nvml*"], ["collectors"]),
    (["cuda*", "cublas*"], ["collectors", "kernels"]),
    (["*curses*", "term.h"], ["tui/widgets", "tui/app"]),
    (["vterm*"], ["tui/views"]),
    (["jansson.h", "libelf.h", "gelf.h", "elfutils/*"], ["analysis", "tui"]),
    (["termios.h", "pty.h"], ["tui"]),
]


def matches(name, patterns):
    return any(fnmatch(name, pattern) for pattern in patterns)


def is_in(name, folder):
    return name.startswith(f"{folder}/")


def resolve(source, header):
    """The header's path from the root, or None if it is a library's."""
    for base in ((ROOT / source).parent, ROOT):
        if (base / header).is_file():
            return (base / header).resolve().relative_to(ROOT).as_posix()
    return None


def includes(folder):
    """Every pair of a source and a header, as the source spells it."""
    paths = [p for p in (ROOT / folder).rglob("*") if p.suffix in (".c", ".h", ".cu", ".cpp")]
    assert paths
    return [
        (path.relative_to(ROOT).as_posix(), header)
        for path in sorted(paths)
        for header in INCLUDE.findall(path.read_text())
    ]


def layer_of(name):
    top, *below, _ = name.split("/")
    return LAYERS[top].index(below[0]) if below else len(LAYERS[top])


def may_include(source, header):
    name = resolve(source, header)
    if not name:
        users = next(
            (folders for names, folders in LIBRARY_HEADERS if matches(header, names)), None
        )
        return not users or any(is_in(source, folder) for folder in users)

    folder = next(folder for folder in PROJECT_HEADERS if is_in(source, folder))
    if not is_in(name, folder):
        return matches(name, PROJECT_HEADERS[folder])
    return folder not in LAYERS or layer_of(name) <= layer_of(source)


def find_cycle(edges):
    """The nodes of one cycle, or an empty list."""
    graph = defaultdict(set)
    for start, end in edges:
        if start != end:
            graph[start].add(end)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return []


def module_of(name):
    """A module is x.c with x.h."""
    return str(PurePosixPath(name).with_suffix(""))


def folder_of(name):
    return str(PurePosixPath(name).parent)


@pytest.mark.parametrize("folder", [*LAYERS, "kernels"])
def test_folder_includes_only_what_it_may(folder):
    assert [pair for pair in includes(folder) if not may_include(*pair)] == []


@pytest.mark.parametrize("part_of", [module_of, folder_of])
@pytest.mark.parametrize("folder", LAYERS)
def test_nothing_includes_itself_through_others(folder, part_of):
    resolved = [(source, resolve(source, header)) for source, header in includes(folder)]
    assert find_cycle((part_of(source), part_of(name)) for source, name in resolved if name) == []


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("collectors/new.c", "analysis/feed.h"),
        ("collectors/new.c", "../analysis/feed.h"),
        ("collectors/new.c", "jansson.h"),
        ("collectors/record/new.c", "collectors/probe/probe.h"),
        ("analysis/new.c", "tui/util/message.h"),
        ("analysis/new.c", "ncursesw/curses.h"),
        ("analysis/new.c", "cupti.h"),
        ("analysis/output/new.c", "analysis/feed.h"),
        ("tui/new.c", "cuda_occupancy.h"),
        ("tui/widgets/new.c", "analysis/model/profile.h"),
        ("tui/session/run/new.c", "curses.h"),
        ("tui/session/run/new.c", "tui/widgets/terminal.h"),
        ("tui/views/new.c", "tui/app/dashboard/keys.h"),
        ("kernels/new.cu", "collectors/record/format.h"),
    ],
)
def test_rules_catch_a_crossing(source, header):
    assert not may_include(source, header)


def test_a_cycle_is_found_and_a_diamond_is_not():
    diamond = [("a", "b"), ("a", "c"), ("b", "d"), ("c", "d"), ("d", "d")]
    assert find_cycle(diamond) == []
    assert set(find_cycle([*diamond, ("d", "b")])) == {"b", "d"}
