"""Real releases of CUPTI, with no GPU. `./dev test` fetches them, if there is a conda client."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import cupti, standin

pytestmark = pytest.mark.unsanitized

ROOT = Path(__file__).resolve().parents[2]
COUNTING = cupti.copies(oldest=(12, 6))
WITH_HEADERS = [copy for copy in COUNTING if copy.headers]
OLDEST_AND_NEWEST = WITH_HEADERS[:1] + WITH_HEADERS[1:][-1:]
SOURCES = sorted(
    path
    for folder in ("cupti", "hooks", "totals", "sampling", "inject", "probe")
    for path in (ROOT / "collectors" / folder).glob("*.c")
    if path.name != "nvtx_injection.c"  # NVTX's headers come apart from CUPTI's
)


def run_built(name, *arguments, copy):
    command = [standin.folder().parent / name, *arguments]
    env = {**os.environ, "WARPTOP_CUPTI": str(copy.library), "LD_LIBRARY_PATH": ""}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def which(*steps, copy):
    return run_built("which_cupti", "0", *steps, copy=copy)


def compile_with(copy, *arguments, source=None):
    folders = [f"-I{ROOT}", f"-I{ROOT}/collectors/cupti/shim", f"-isystem{copy.headers}"]
    flags = ["-std=c17", "-D_GNU_SOURCE", '-DWARPTOP_VERSION=""', "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *flags, *folders, *arguments], input=source, text=True, check=True)


@cupti.each(COUNTING)
def test_every_set_of_every_chip_is_accepted(copy):
    assert "[==========]" in run_built("test_chips", copy=copy)[-1]


@cupti.each(cupti.copies())
def test_a_release_is_known_from_its_file(copy):
    major, minor = copy.release
    known = int(which("locate", copy=copy)[0].split()[0])
    # Nothing depends on the minor number before 12.4.
    assert known == major * 1000 + (minor * 10 if copy.release >= (12, 4) else 0)


@cupti.each(COUNTING[1:])
def test_two_copies_in_a_process_each_keep_their_own_nvperf(copy):
    """A release takes its list of chips from its libnvperf, and the oldest's is like no other."""
    old = COUNTING[0]
    (ours,), (theirs,) = which("ours", copy=copy), which("ours", copy=old)
    assert 0 < int(ours.split()[1]) != int(theirs.split()[1]) > 0

    assert which(old.library, "ours", copy=copy) == [theirs, ours]
    assert which("ours", old.library, copy=copy) == [ours, theirs]


@cupti.each(COUNTING[:1])
def test_a_program_that_shares_the_copy_can_use_it_too(copy):
    ours, theirs = which("ours", copy.library.name, copy=copy)
    assert ours == theirs


@cupti.each(OLDEST_AND_NEWEST)
def test_the_collector_compiles_against_these_headers(copy):
    compile_with(copy, "-fsyntax-only", *SOURCES)


def test_the_sizes_of_parameters_do_not_depend_on_the_headers():
    if len(OLDEST_AND_NEWEST) < 2:
        pytest.skip(f"{cupti.VARIABLE} names no two releases with headers")
    text = "".join(path.read_text() for path in SOURCES)
    sizes = {f"{name}_STRUCT_SIZE" for name in re.findall(r"API_PARAMS\(\s*(\w+)", text)}
    sizes |= set(re.findall(r"CUpti_\w+ParamsSize", text))
    sizes |= {"sizeof(CUpti_PCSamplingData)", "sizeof(CUpti_PCSamplingPCData)"}
    # pm.c sizes this one by the library that it has loaded.
    sizes.remove("CUpti_PmSampling_SetConfig_Params_STRUCT_SIZE")
    lines = "".join(f'printf("{size} %zu\\n", {size});' for size in sorted(sizes))
    source = f'#include <stdio.h>\n#include "collectors/cupti/api.h"\nint main(void) {{ {lines} }}'

    def printed(copy):
        compile_with(copy, "-xc", "-", "-o", "sizes", source=source)
        return subprocess.check_output("./sizes", text=True).splitlines()

    oldest, newest = map(printed, OLDEST_AND_NEWEST)
    assert len(oldest) > 20
    assert oldest == newest
