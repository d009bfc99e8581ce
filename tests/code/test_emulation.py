"""The emulator against kernels whose addresses follow from their source, on each architecture."""

import json
import random

import pytest
import toolkit
from emulator import Emulator, pack

ARCHS = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]
SOURCE = "accesses.cu"


@pytest.fixture(scope="module", params=ARCHS)
def emulator(request, build, shared_cache):
    toolkit.find("nvdisasm")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", shared_cache)
        with Emulator(build(request.param, source=SOURCE)) as started:
            yield started


def on_line(accesses, word, space="global", kind=None):
    found = [
        each
        for each in accesses
        if (each["line"], each["space"]) == (toolkit.line_of(word, SOURCE), space)
        and kind in (None, each["kind"])
    ]
    assert found
    return found


def check(accesses, word, space="global", kind=None, **expected):
    for access in on_line(accesses, word, space, kind):
        assert {key: access[key] for key in expected} == expected, access


def strided(stride, cost, most=None, **more):
    figures = {"cost": cost, "most": most or cost}
    return {"pattern": "strided", "stride": [stride, stride], **figures, **more}


def test_strides_with_known_parameters(emulator):
    found = emulator.accesses("strides", parameters=pack("PPii", 1 << 20, 4))
    check(found, "unit", **strided(4, 4, ideal=4, exact=True, lanes=32))
    check(found, "far", **strided(128, 32, ideal=4, exact=True))
    check(found, "three", **strided(12, 12, ideal=4, exact=True))
    check(found, "reversed", **strided(4, 5, ideal=4, exact=True))
    check(found, "broadcast", **strided(0, 1, ideal=1, exact=True))
    check(found, "by-parameter", **strided(16, 16, exact=True))
    check(found, "over-parameter", pattern="irregular", cost=1, ideal=1, exact=True)


def test_strides_with_unknown_parameters(emulator):
    found = emulator.accesses("strides")
    guarded = {"doubt": "guarded", "exact": False}
    check(found, "unit", **strided(4, 4, 5, ideal=4, **guarded))
    check(found, "far", **strided(128, 32, ideal=4, **guarded))
    check(found, "three", **strided(12, 12, 13, **guarded))
    check(found, "reversed", **strided(4, 4, 5, **guarded))
    check(found, "broadcast", **strided(0, 1, **guarded))
    check(found, "by-parameter", pattern="run-time stride", cost=0, exact=False)
    check(found, "over-parameter", pattern="run-time", cost=0, exact=False)


def test_a_guard_that_is_known_counts_its_lanes(emulator):
    found = emulator.accesses("strides", (64,), (1,), pack("PPii", 40, 1))
    check(found, "far", lanes=20, cost=20, ideal=2.5, exact=True, exact_lanes=True)


def test_threads_that_cannot_all_take_part_get_no_cost(emulator):
    found = emulator.accesses("chosen")
    check(found, "chosen", pattern="run-time", cost=0)
    check(found, "not-chosen", **strided(64, 32, doubt="guarded"))
    check(found, "chosen-last", pattern="run-time", cost=0)
    check(emulator.accesses("every_nth"), "every-nth", pattern="run-time", cost=0)


def test_a_mask_of_lanes_gets_a_cost_only_when_it_is_known(emulator):
    found = emulator.accesses("masked")
    for word in ("masked", "unmasked", "widely-masked", "chosen-within"):
        check(found, word, pattern="run-time", cost=0)
    found = emulator.accesses("masked", parameters=pack("PIQii", 0x101, 7 << 32 | 7, 3, 1 << 30))
    for word, lanes in {
        "masked": 2,
        "unmasked": 30,
        "widely-masked": 3,
        "chosen-within": 1,
    }.items():
        check(found, word, lanes=lanes, cost=lanes, exact=True)


def test_a_flag_beside_a_bound_makes_an_access_optional(emulator):
    check(emulator.accesses("traced_within"), "flagged", cost=32, optional=True)
    check(emulator.accesses("strides"), "far", optional=False)


def test_widths(emulator):
    found = emulator.accesses("widths", parameters=pack("PPPP"))
    for word, width in [("bytes", 1), ("halves", 2), ("doubles", 8), ("quads", 16)]:
        check(found, word, **strided(width, width, ideal=width, width=width, exact=True))


@pytest.mark.parametrize("grid", [(1000, 1000), (0, 0, 0)])
@pytest.mark.parametrize("parameters", [b"", pack("PQQ", (1 << 32) - 7, 1 << 33)])
def test_64_bit_indexes(emulator, grid, parameters):
    found = emulator.accesses("long_indexes", grid=grid, parameters=parameters)
    check(found, "long", **strided(64, 32, exact=True))


def test_a_walk_along_a_row_is_told_from_other_accesses_by_data(emulator):
    found = emulator.accesses("sparse")
    assert {each["pattern"] for each in on_line(found, "row")} == {"walk"}
    for word in ("column", "chain", "channel", "random"):
        assert {each["pattern"] for each in on_line(found, word)} == {"loaded"}, word


def test_loaded_data(emulator):
    found = emulator.accesses("gather")
    assert [each["pattern"] for each in on_line(found, "gather")] == ["strided", "loaded"]
    assert [each["stride"][0] for each in on_line(found, "loaded-base")] == [0, 32]
    check(found, "shuffled-base", **strided(4, 4, 5))
    check(found, "shuffled", **strided(8, 8, 9))
    check(found, "by-data", **strided(32, 32, doubt="unsure", exact=False, exact_lanes=False))
    check(found, "after-data", doubt="sure", lanes=32, exact_lanes=True)


@pytest.mark.parametrize("grid", [(128, 128), (0, 0, 0)])
@pytest.mark.parametrize(("kernel", "ways"), [("flip_bare", 32), ("flip_padded", 1)])
def test_a_transpose_through_a_tile(emulator, grid, kernel, ways):
    found = emulator.accesses(kernel, (32, 8), grid)
    check(found, "fill", "shared", **strided(4, 1, exact=True))
    check(found, "flip", "shared", **strided(132 if ways == 1 else 128, ways, ideal=1, exact=True))
    check(found, "flip", **strided(4, 4, 5))
    assert sum(each["requests"] for each in on_line(found, "flip", "shared")) == 4


def test_a_warp_of_two_rows(emulator):
    launch = ("rows_and_columns", (16, 16), (64, 64))
    found = emulator.accesses(*launch)
    check(found, "along", **strided(4, 4, 6, ideal=4))
    check(found, "across", pattern="run-time stride")
    found = emulator.accesses(*launch, pack("PPi", 1024))
    check(found, "along", **strided(4, 4, exact=True))
    check(found, "across", **strided(4096, 16, ideal=4, exact=True))


def test_a_strided_reduction(emulator):
    warps = [
        [2 * gap * t for t in range(first, first + 32) if 2 * gap * t < 256]
        for gap in (1 << n for n in range(8))
        for first in range(0, 256, 32)
    ]
    requests = [words for words in warps if words]
    ways = sum(sum(word % 32 == 0 for word in words) for words in requests) / len(requests)
    lanes = sum(map(len, requests)) / len(requests)
    found = emulator.accesses("reduce")
    check(found, "tree", "shared", cost=ways, lanes=lanes, stride=[8, 512], exact=True)
    check(found, "total", pattern="one", lanes=1, requests=1 / 8)


def test_wide_and_narrow_shared_accesses(emulator):
    found = emulator.accesses("wide_shared", (32,))
    for word, wavefronts, ideal in [
        ("quad-unit", 4, 4),
        ("quad-column", 32, 4),
        ("quad-swizzled", 4, 4),
        ("double-unit", 2, 2),
        ("double-two", 4, 2),
        ("byte-unit", 1, 1),
        ("word-swizzled", 1, 1),
        ("word-modulo", 3, 1),
    ]:
        check(found, word, "shared", cost=wavefronts, ideal=ideal, exact=True)


def test_what_a_block_loads_again(emulator):
    found = emulator.accesses("strides", parameters=pack("PPii", 1 << 20, 4))
    check(found, "far", reloaded=0)
    check(found, "broadcast", reloaded=255 / 256)
    check(emulator.accesses("reduce"), "tree", "shared", reloaded=0)
    check(emulator.accesses("flip_bare", (32, 8), (128, 128)), "flip", "shared", reloaded=0)


def test_constant_addresses(emulator):
    found = emulator.accesses("constants")
    check(found, "each-constant", "constant", cost=32, ideal=1, exact=True)
    check(found, "four-constants", "constant", cost=4, exact=True)


def test_division_by_a_block_size(emulator):
    found = emulator.accesses("divide_by_block", (16, 4), parameters=pack("P"))
    check(found, "divided", pattern="irregular", cost=4, ideal=4, exact=True)


def test_a_grid_stride_loop_keeps_its_stride(emulator):
    found = emulator.accesses("grid_stride")
    check(found, "grid-stride", kind="load", **strided(4, 4, 5, doubt="guarded"))
    check(found, "grid-stride", kind="store", **strided(64, 32, doubt="guarded", exact=False))


def test_an_unrolled_loop_between_loaded_bounds_keeps_its_stride(emulator):
    check(emulator.accesses("segments"), "segment", kind="store", **strided(4, 4, 5))


def test_a_long_loop_hides_nothing_after_it(emulator):
    found = emulator.accesses("long_loop")
    check(found, "in-loop", **strided(4000, 32, exact=True))
    check(found, "after-loop", **strided(32, 32, exact=True))


def test_what_a_skipped_trip_could_change_is_not_claimed(emulator):
    (late,) = on_line(emulator.accesses("late_change", parameters=pack("P")), "late")
    assert (late["partial"], late["exact"]) == (True, False)
    check(emulator.accesses("long_loop"), "in-loop", partial=False)


def test_a_choice_by_a_parameter_is_not_guessed(emulator):
    check(emulator.accesses("either_stride"), "either", pattern="run-time", exact=False)
    found = emulator.accesses("either_stride", parameters=pack("Pi", 1))
    check(found, "either", **strided(128, 32))


def test_lanes_part_and_meet(emulator):
    found = emulator.accesses("branches")
    check(found, "quarter", stride=[16, 16], lanes=8, exact_lanes=True, requests=8, ideal=1, cost=4)
    check(found, "together", lanes=32, exact_lanes=True, requests=1)


def test_calls_are_followed(emulator):
    check(emulator.accesses("calls"), "called", **strided(32, 32, exact=True, requests=1))


def unsigned(value, bits=32):
    return value & (1 << bits) - 1


def signed(value, bits=32):
    return unsigned(value + (1 << bits - 1), bits) - (1 << bits - 1)


def long(value):
    return signed(value, 64)


def both(low, high):
    return unsigned(low) | unsigned(high) << 32


def quotient(a, b):
    """As C has it."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a, b):
    return a - quotient(a, b) * b


def permuted(a, b):
    bytes_ = both(a, b).to_bytes(8, "little")
    return int.from_bytes(bytes(bytes_[i] for i in (3, 6, 1, 5)), "little")


ARITHMETIC = {
    "sums": lambda a, b: (a + b + 0x1FFFFFFFF) ^ (a - b) ^ -a * 8,
    "products": lambda a, b: (
        a * b + signed(a) * signed(b) + (a * b >> 64) + (signed(a) * signed(b >> 32) >> 32)
    ),
    "shifts": lambda a, b: (
        a << (b & 63) ^ a >> (b >> 8 & 63) ^ long(a) >> (b >> 16 & 63) ^ signed(a) >> (b & 31)
    ),
    "quotients": lambda a, b: both(
        unsigned(a) // (unsigned(b) >> (b >> 59) | 1),
        remainder(signed(a >> 32), signed(b) >> 9 | 2),
    ),
    "long_quotients": lambda a, b: a // (b >> (b & 63) | 1) ^ remainder(long(a), long(b) >> 20 | 2),
    "short_quotients": lambda a, b: both(
        unsigned(a, 16) // (b >> 50 | 1), unsigned(a, 16) % unsigned(b | 1, 16)
    ),
    "fixed_quotients": lambda a, b: (
        a // 1000 + unsigned(a) % 7 + quotient(signed(b), 12) + quotient(long(b), 8)
    ),
    "extremes": lambda a, b: (
        min(a, b)
        ^ max(long(a), long(b)) * 3
        ^ both(min(signed(a + 5), signed(b)), max(unsigned(a), unsigned(b), b >> 32))
    ),
    "bits": lambda a, b: both(
        f"{unsigned(a):b}".count("1")
        + 64 * (32 - unsigned(b).bit_length())
        + 4096 * unsigned(a & -a).bit_length(),
        int(f"{unsigned(a):032b}"[::-1], 2) ^ abs(signed(b) | 1),
    ),
    "bytes": lambda a, b: both(permuted(a, b), signed(a >> 8, 8) * signed(b, 16) + signed(a, 12)),
    "tests": lambda a, b: (
        (a < b)
        + 2 * (long(a) >= long(b))
        + 4 * (unsigned(a) == unsigned(b) or signed(a) > signed(b >> 32))
        + 8 * (a != b and b & 4 != 0)
    ),
}
EDGES = [0, 1, 1 << 31, (1 << 32) - 1, 1 << 32, 1 << 63, (1 << 64) - 1]


def test_arithmetic_is_right_to_the_bit(emulator):
    chance = random.Random(1)
    pairs = [(a, b) for a in EDGES for b in EDGES]
    pairs += [(chance.getrandbits(64), chance.getrandbits(64)) for _ in range(20)]
    for name, function in ARITHMETIC.items():
        for kernel in (name, f"{name}_uniform"):
            for a, b in pairs:
                stores = emulator.accesses(kernel, (2,), (1,), pack("PQQ", a, b))
                assert [each["pattern"] for each in stores] == ["strided"] * 3, (kernel, a, b)
                shown = sum(each["stride"][0] << 22 * n for n, each in enumerate(stores))
                assert shown == unsigned(function(a, b), 64), (kernel, a, b)


def test_arithmetic_on_parameters_is_shared_by_all_lanes(emulator):
    for name in ARITHMETIC:
        for store in emulator.accesses(name, (32,)):
            assert store["pattern"] == "run-time stride" or store["stride"] == [0, 0], name


def against_counters(emulator, function, kernel):
    """Yields the name, emulated value and measured value of each figure that is called exact."""
    # The samples' parameters were not recorded, but those of the unseen kernels are two pointers.
    parameters = pack("PP") if function["mangled"].endswith("PKfPf") else b""
    reached = emulator.run(function["mangled"], kernel["block"], kernel["grid"], parameters)
    reached = [each for each in reached if each["requests"]]

    def total(accesses, key=None):
        return sum(each["requests"] * each.get(key, 1) for each in accesses)

    figures = {}
    for kind in ("load", "store"):
        found = [each for each in reached if (each["kind"], each["space"]) == (kind, "global")]
        if found and all(each["exact"] for each in found):
            figures[f"{kind}_sectors_per_request"] = total(found, "cost") / total(found)
    found = [each for each in reached if each["space"] == "shared"]
    if found and all(each["exact"] for each in found):
        figures["bank_conflict_pct"] = 100 - 100 * total(found, "ideal") / total(found, "cost")
    for name, value in figures.items():
        if (measured := kernel["metrics"][name]["value"]) is not None:
            yield f"{function['short_name']} {name}", value, measured


def test_exact_figures_match_the_counters_of_a_gpu(output, tools):
    compared = []
    for name in ("samples-exact", "unseen-exact"):
        folder = toolkit.ROOT / "tests/recordings" / name
        report = json.loads(output("report", folder, "--format", "json"))
        for kernel in report["kernels"]:
            function = report["functions"][kernel["function"]]
            if (cubin := folder / f"{function['cubin_crc']}.cubin").exists():
                with Emulator(cubin) as emulator:
                    compared += against_counters(emulator, function, kernel)
    assert len(compared) >= 20
    for name, emulated, measured in compared:
        assert emulated == pytest.approx(measured, rel=0.05, abs=1 if "pct" in name else 0), name


def test_wavefronts_of_wide_shared_accesses_match_nsight_computes(build, tools):
    counted, emulated = {}, {}
    with Emulator(build("sm_90", source="banks.cu")) as emulator:
        for line in (toolkit.FIXTURES / "banks.txt").read_text().splitlines():
            name, *steps, lanes, wavefronts = line.split()
            parameters = pack("PiiiiiI", *map(int, steps), int(lanes, 16))
            (load,) = (
                each
                for each in emulator.accesses(name, (32,), (1,), parameters)
                if each["space"] == "shared"
            )
            counted[line], emulated[line] = int(wavefronts), load["exact"] and load["cost"]
    assert len(counted) > 160
    assert emulated == counted
