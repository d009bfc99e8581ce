"""Hand-made whole runs, for the tests of `diff` and `sweep`."""

import itertools
from pathlib import Path

import pytest
from support.recording import Recording

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
NUMBERS = itertools.count()
US, MS, S = 10**3, 10**6, 10**9


def k(name, launches, us, **options):
    return dict(mangled=name, launches=launches, mean_ns=round(us * US), **options)


GEMM, NORM = k("gemm", 1000, 600), k("norm", 1000, 400)
HUNDREDTH = [k("gemm", 10, 600), k("norm", 10, 400)]


def made(*kernels, folder=None, then=None, process=None, timeline=True, idle_ns=0, **activity):
    """Kernels run back to back unless activity says otherwise. then gets the open recording."""
    with Recording(folder or f"run-{next(NUMBERS)}-test", **process or {}) as run:
        for kernel in kernels:
            run.kernel(**kernel)
        serial_ns = sum(kernel["launches"] * kernel["mean_ns"] for kernel in kernels)
        activity = {"kernel_ns": serial_ns, "held_ns": 0, **activity}
        parts = ("kernel_ns", "copy_only_ns", "short_gap_ns", "held_ns", "untraced_ns")
        if timeline:
            run.activity(idle_ns + sum(activity.get(part) or 0 for part in parts), **activity)
        run.status()
        if then:
            then(run)
    return run.folder


def untimed(name, launches):
    return lambda run: run.launch(run.row(run.function(name)), launches, timed=False)


def for_a_second(gemm_us, norm_us, gap_us=0, norm="norm"):
    rounds = 10**6 // (gemm_us + 2 * norm_us + gap_us)
    loop = [k("gemm", rounds, gemm_us), k(norm, 2 * rounds, norm_us)]
    return made(k("setup", 1, 150_000), k("fill", 8, 20), *loop, idle_ns=rounds * gap_us * US)


def times(document, which="busy"):
    figure = document["run"][which]
    return pytest.approx((figure["old_ns"], figure["new_ns"]), rel=1e-4)
