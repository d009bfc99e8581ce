"""Unmodified framework programs: the same output, and all four figures where their time goes."""

import importlib.util
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.gpu import FRAMEWORKS, launches_by_name, launches_printed

pytestmark = pytest.mark.frameworks

PROGRAMS = {
    "pytorch": ("torch", "train.py", "eager", "200"),
    "pytorch-graphs": ("torch", "train.py", "graphs", "200"),
    "pytorch-compile": ("torch", "train.py", "compile", "1000"),
    "triton": ("triton", "triton_softmax.py"),
    "jax": ("jax", "jax_layers.py"),
    "cupy": ("cupy", "cupy_stencil.py"),
}


def need(module):
    if not importlib.util.find_spec(module):
        pytest.skip(f"{module} is not installed")


def command_of(name):
    _, script, *arguments = PROGRAMS[name]
    return [sys.executable, FRAMEWORKS / script, *arguments]


@pytest.fixture(scope="module")
def bare(selected):
    """The selected programs' runs without warptop."""

    def run(name):
        return subprocess.run(
            command_of(name), capture_output=True, text=True, timeout=300, check=False
        )

    names = [
        name
        for name, (module, *_) in PROGRAMS.items()
        if name in selected and importlib.util.find_spec(module)
    ]
    with ThreadPoolExecutor() as pool:
        return dict(zip(names, pool.map(run, names), strict=True))


@pytest.mark.parametrize("name", PROGRAMS)
def test_kernels_with_nine_tenths_of_the_time_get_all_four_figures(record, bare, name):
    need(PROGRAMS[name][0])
    assert bare[name].returncode == 0, bare[name].stderr
    run = record(*command_of(name), timeout=300)
    expected = launches_printed(bare[name].stdout)
    counted = launches_by_name(run.snapshot)
    covered_pct = sum(kernel["time_pct"] for kernel in run.kernels if not kernel.missing())
    print(f"coverage {name} {covered_pct:.1f}% of {len(run.kernels)} rows")

    assert (run.done.stdout, run.done.returncode) == (bare[name].stdout, 0)
    assert {kernel: counted.get(kernel) for kernel in expected} == expected
    assert run.snapshot["lost_records"] == 0
    assert covered_pct >= 90
    if name == "triton":
        hottest = max(run.kernel("softmax").function["lines"], key=lambda line: line["samples"])
        assert hottest["file"].endswith(".py")
    if name == "pytorch":
        assert {"forward", "optimizer"} <= {each["name"] for each in run.snapshot["ranges"]}
    # XLA also tries kernels out, a few times each, from threads that run no Python.
    least = max(kernel.row["launches"] for kernel in run.kernels) / 4 if name == "jax" else 0
    heaviest = [each.row["call_sites"][0] for each in run.kernels if each.row["launches"] > least]
    assert {site["file"] for site in heaviest[:10]} == {str(command_of(name)[1])}
    if name in ("pytorch", "pytorch-graphs"):
        assert all(site["operator"] for site in heaviest[:10])


def test_ranks_of_torchrun_are_labelled_and_counted(record, samples):
    need("torch")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    run = record(*torchrun, "--no-python", samples, "stream-copy", timeout=120)
    processes = run.snapshot["processes"]

    assert run.done.returncode == 0
    assert sorted(
        (processes[kernel.row["process"]]["rank"], kernel.row["launches"]) for kernel in run.kernels
    ) == [(0, 20), (1, 20)]


def test_forked_workers_keep_their_launches(record):
    need("cupy")
    run = record(sys.executable, FRAMEWORKS / "forked_workers.py")

    assert (run.done.stdout, run.done.returncode) == ("exit code 0\n", 0)
    assert [(k.row["launches"], k.row["timed_launches"]) for k in run.kernels] == [(600, 600)] * 2
    assert "ended" in [process["state"] for process in run.snapshot["processes"]]


def test_torch_profiler_gets_its_events(record):
    need("torch")
    script = (
        "import torch; x = torch.ones(1 << 20, device='cuda')\n"
        "for _ in range(30): x * 2\n"
        "with torch.profiler.profile() as profile:\n"
        "    for _ in range(10): x + x\n"
        "    torch.cuda.synchronize()\n"
        "times = [e.device_time for e in profile.events() if e.device_type.name == 'CUDA']\n"
        "print(len(times), 0.5 < min(times) <= max(times) < 100)"
    )
    run = record(sys.executable, "-c", script, timeout=120)

    assert (run.done.stdout, run.done.returncode) == ("10 True\n", 0)
    assert run.done.stderr.count("warptop stepped aside") == 1
    assert sorted(kernel.row["launches"] for kernel in run.kernels) == [1, 30]
