"""What is recorded of launches' parameters. Those of `array` are a duration and an int."""

import struct
from pathlib import Path

import pytest
from support.recording import FILE_HEADER, PARAMETERS

CUBIN = Path(__file__).parents[1] / "code/fixtures/cuda12/kernels.cubin"


@pytest.fixture
def recorded(preloaded, finish, file_of):
    """Each row's int and the bits of it that vary, for the rows that have them."""

    def run(*steps):
        process = preloaded("start", *steps, "sync")
        finish(process)
        data, at, found = file_of(process).read_bytes(), len(FILE_HEADER), {}
        while at < len(data):
            kind, fixed, tail = struct.unpack_from("<HHI", data, at)
            if kind == PARAMETERS:
                row, value, varying = struct.unpack_from("<I4x8xI8xI", data, at + 8)
                assert tail == 2 * 12
                found[row] = (value, varying)
            at += 8 + fixed + tail
        return found

    return run


@pytest.mark.parametrize("way", ["", "packed"])
def test_a_launch_gives_its_parameters(recorded, way):
    assert recorded(f"argument 1234 {way}", "launch array 3 1") == {0: (1234, 0)}


def test_one_launch_among_the_first_shows_what_varies(recorded):
    steps = ("argument 6", "launch array 63 1", "argument 12", "launch array 1 1")
    assert recorded(*steps) == {0: (6, 6 ^ 12)}


def test_a_change_long_after_is_seen(recorded):
    steps = ("argument 6", "launch array 500 1", "argument 7", "launch array 500 1")
    assert recorded(*steps) == {0: (6, 1)}


def test_each_shape_has_its_own_and_a_folded_row_has_all(recorded):
    steps = ("argument 1", "shapes array 1", "argument 2", "shapes array 200")
    found = recorded(*steps)
    assert (found[0], found[1], found[max(found)]) == ((1, 0), (2, 0), (1, 3))


CAPTURE = ("argument 9", "capture", "launch array 1 1", "end-capture")


def test_a_captured_launch_stands_for_its_graph(recorded):
    assert recorded(*CAPTURE, "argument 10", "graph 3") == {0: (9, 0)}


def test_a_graph_that_may_have_been_changed_has_none(recorded):
    assert recorded(*CAPTURE, "graph", "set-node", "graph", "shapes array 1") == {1: (9, 0)}


def test_a_kernel_that_no_cubin_describes_is_not_read(recorded):
    assert recorded("launch stranger 3 1") == {}


def test_a_name_that_has_been_unloaded_is_not_read(recorded):
    steps = ("argument 5", "launch array 1 1", "sync", f"replace {CUBIN}", "launch array 1 1")
    assert recorded(*steps) == {0: (5, 0xFFFF_FFFF)}
