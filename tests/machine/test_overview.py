"""A bare `warptop`: every GPU, the processes on it, and lending the counters."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from support import gpu, standin
from support.attaching import may_attach

SAMPLING = r"SMs active .*0%"
GPM = {"FAKE_NVML_GPM": "all"}


@pytest.fixture
def reading(warptop, machine):
    def read(**settings):
        result = warptop(env={**os.environ, **machine(**settings)})
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return read


@pytest.fixture
def view(terminal, warptop_path, machine):
    """Its pid is in ./viewer."""

    def start(columns=120, rows=36, **settings):
        command = ("sh", "-c", 'echo $$ >viewer; exec "$0"', warptop_path)
        screen = terminal(*command, columns=columns, rows=rows, env=machine(**settings))
        screen.wait_for("F10 Quit")
        return screen

    return start


def children_of_viewer():
    pid = Path("viewer").read_text().strip()
    return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


@pytest.mark.skipif(gpu.has_gpu(), reason="this machine has a GPU")
def test_with_no_gpu_it_says_so_and_gives_the_help(warptop):
    result = warptop()
    assert result.returncode == 0
    assert result.stderr.startswith("warptop: no GPU to show: ")
    assert "\n  doctor " in result.stdout


def test_with_no_terminal_it_prints_one_reading_of_every_gpu(reading):
    text = reading(gpus=2, listed=2)
    assert re.findall(r"^GPU (\d): Made-up GPU, sm_\d+, 1755 MHz", text, re.MULTILINE) == ["0", "1"]
    assert text.count("Busy           37%") == text.count("Warps per SM   0 of ") == 2


def test_without_nvml_the_counters_still_show(reading):
    text = reading(listed=0)
    assert "Busy           n/a" in text
    assert "Issue          0%" in text


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fail": "cuptiPmSamplingEnable=35"}, "no permission"),
        ({"fail": "cuptiPmSamplingEnable=26"}, "another tool holds"),
        ({"fail": "cuptiPmSamplingStop=999@2"}, "cuptiPmSamplingStop gave"),
        ({"fail": "cuInit=100"}, "finds no GPU"),
        ({"mps": 1}, "under MPS"),
        ({"driver": 12040}, "counters only from 12.6"),
    ],
)
def test_without_counters_it_gives_the_cause_and_no_figure(reading, settings, words):
    text = reading(**settings)
    assert words in text.split("No counters: ")[1].splitlines()[0]
    assert "Busy           37%" in text
    assert "Issue" not in text


def figures(text):
    return dict(re.findall(r"^  (\w.{13}) (.*)", text.split("\n\n")[0], re.MULTILINE))


@pytest.mark.parametrize(
    "settings", [{}, {"fail": "cuptiPmSamplingEnable=35"}, {"fail": "cuInit=100"}], ids=str
)
def test_gpm_gives_every_figure_whatever_cuda_refuses(reading, settings):
    text = reading(env=GPM, **settings)
    assert text.startswith("GPU 0: Made-up GPU, sm_90, ")
    assert {title.strip(): value for title, value in figures(text).items()} == {
        **{"Busy": "37%", "SMs active": "96%", "Warps": "75%", "DRAM": "82%"},
        **{"Integer": "14%", "FP16": "16%", "FP32": "32%", "FP64": "11%", "Tensor": "61%"},
        **{"PCIe in": "10.5 GB/s", "PCIe out": "105 MB/s"},
        **{"NVLink in": "2.1 GB/s", "NVLink out": "3.15 GB/s"},
    }


def test_what_gpm_lacks_or_gets_wrong_is_unknown(reading):
    Path("gpm-odd").touch()
    text = reading(env=GPM)
    unknown = [title.strip() for title, value in figures(text).items() if value == "n/a"]
    assert unknown == ["Integer", "FP32", "FP64", "Tensor"]
    assert "SMs active     100%" in text
    assert "NVLink" not in text


def test_a_gpm_that_refuses_leaves_the_gpu_to_the_counters(reading):
    Path("gpm-refused").touch()
    assert "Issue          0%" in reading(env=GPM)


def test_only_gpus_without_gpm_have_their_counters_sampled(reading, machine):
    first = machine(listed=2)["FAKE_NVML_GPUS"].split(",")[0]
    with_gpm, without = reading(gpus=2, listed=2, env={"FAKE_NVML_GPM": first}).split("GPU 1:")
    assert "Warps          75%" in with_gpm
    assert "Issue" not in with_gpm
    assert "Issue          0%" in without


def test_with_gpm_the_view_starts_no_sampler_and_keeps_its_figures_beside_a_run(view, injected):
    screen = view(columns=150, env=GPM)
    graphs = r"SMs active 96% +Warps 75% +DRAM 82% +PCIe 10.6 GB/s +NVLink 5.24 GB/s"
    screen.wait_for(rf"{graphs}[\s\S]*Tensor .*61%\n PCIe in 10.5 GB/s .*NVLink out 3.15 GB/s")
    assert len(children_of_viewer()) == 1

    program = injected()
    screen.wait_for(rf"{graphs}[\s\S]*^> *{program.pid} +0 .* yes ")


def test_gpm_figures_go_when_nvml_stops_giving_them_and_come_back(view):
    screen = view(columns=80, rows=24, env=GPM)
    screen.wait_for(r"Warps 75%[\s\S]*NVLink out 3.15 GB/s")
    Path("gpm-refused").touch()
    assert "75%" not in screen.wait_for("NVML has stopped giving them").string
    Path("gpm-refused").unlink()
    screen.wait_for("Warps 75%")


def test_a_gpu_that_cuda_does_not_offer_is_still_listed(reading):
    assert "CUDA_VISIBLE_DEVICES leaves it out" in reading(listed=2).split("GPU 1:")[1]


def test_a_burst_that_overflows_is_tried_again(reading):
    assert "Issue          0%" in reading(fail="cuptiPmSamplingDecodeData=8@1-2")


def test_a_pid_is_named_only_if_that_process_can_be_using_a_gpu(reading, spawn, machine):
    user = spawn(standin.folder() / "program", "start", "await \x1bnever", env=machine())
    bystander = spawn("sleep", "600")

    text = reading(env={"FAKE_NVML_PID": str(user.pid)})
    assert re.search(rf"{user.pid} +0 +900 MB +no +\S+program start await \\x1bnever\n", text)
    assert re.search(r"4194305 +0 +n/a +no +\(not visible from here\)", text)
    assert "sleep" not in reading(env={"FAKE_NVML_PID": str(bystander.pid)})


def test_a_listed_command_has_its_secrets_masked(reading, spawn, machine):
    user = spawn(standin.folder() / "program", "start", "await TOKEN=HUSH", env=machine())
    assert "start await TOKEN=***\n" in reading(env={"FAKE_NVML_PID": str(user.pid)})


def test_a_chip_with_several_sets_gets_every_pipe_in_time(view):
    view(chip="GB202").wait_for(r"FMA [^F]*0%.*ALU [^F]*0%.*FP64 [^T]*0%", timeout=60)


def test_it_lends_the_counters_shows_the_recording_and_takes_them_back(view, injected):
    screen = view()
    screen.wait_for(SAMPLING)
    program = injected()

    screen.wait_for("Counters lent to a recorded program; these graphs are of /")
    screen.wait_for(rf"^> *{program.pid} +0 .* yes ")
    Path("stop").touch()
    program.wait(timeout=60)
    screen.wait_for(SAMPLING)


def test_it_lends_them_while_it_is_suspended(view, injected):
    view().wait_for(SAMPLING)
    viewer = int(Path("viewer").read_text())
    os.kill(viewer, signal.SIGSTOP)
    try:
        assert injected().poll() is None
    finally:
        os.kill(viewer, signal.SIGKILL)


def test_doctor_can_try_the_counters_beside_it(view, warptop, machine):
    view().wait_for(SAMPLING)
    assert "ok    Counters 0" in warptop("doctor", env={**os.environ, **machine()}).stdout


def test_enter_attaches_to_a_recorded_program_and_explains_the_rest(view, injected):
    program = injected()
    screen = view(env={"FAKE_NVML_PID": str(program.pid)})
    screen.wait_for(rf"^> *{program.pid} .* 900 MB +yes .*\n 4194305 ")

    screen.press("Down", "Enter")
    screen.wait_for("Cannot attach to process 4194305. There is no such process")
    screen.press("Up", "Enter")
    screen.wait_for(r"KERNEL[\s\S]*^>array")
    assert children_of_viewer() == []
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert program.poll() is None


@pytest.mark.skipif(not may_attach(), reason="this machine does not let warptop attach")
def test_enter_offers_to_load_the_collector_into_any_other(view, spawn, machine):
    steps = ("start", "touch ready", "until stop (launch array 20 500) (sync)")
    program = spawn(standin.folder() / "program", *steps, env=machine(driver_thread=1))
    for asks in (True, False):
        screen = view(env={"FAKE_NVML_PID": str(program.pid)})
        screen.wait_until(lambda _: Path("ready").exists())
        screen.wait_for(rf"^> *{program.pid} .* 900 MB +no ")
        screen.press("Enter")
        if asks:
            screen.wait_for(r"Attach\? \[y/N\]")
            screen.press("y", "Enter")
        screen.wait_for(r"KERNEL[\s\S]*^>array", timeout=60)
        screen.press("q")
        assert screen.wait_for_exit() == 0
    Path("stop").touch()
    assert program.wait(timeout=60) == 7


def test_keys_work_while_the_driver_hangs_and_nothing_is_left_behind(view):
    screen = view(slow="cuptiPmSamplingStart=600000")
    children = children_of_viewer()
    screen.press("F1")
    screen.wait_for("SMs active +SM cycles")
    screen.press("q")

    assert screen.wait_for_exit() == 0
    assert len(children) == 2
    assert not any(Path(f"/proc/{pid}").exists() for pid in children)


def test_a_sampler_that_dies_takes_its_figures_with_it(view):
    screen = view()
    screen.wait_for(SAMPLING)
    os.kill(children_of_viewer()[1], signal.SIGKILL)
    screen.wait_for(r"Issue n/a[\s\S]*No counters: the sampler ended: Killed")


def test_a_killed_viewer_leaves_no_sampler(view):
    view().wait_for(SAMPLING)
    children = children_of_viewer()
    os.kill(int(Path("viewer").read_text()), signal.SIGKILL)

    deadline = time.monotonic() + 60
    while any(Path(f"/proc/{pid}/cwd").exists() for pid in children):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("gpus", "columns", "rows"), [(1, 80, 24), (8, 80, 24), (2, 200, 50)])
def test_the_layout_for_one_gpu_and_for_many(view, gpus, columns, rows):
    name = f"stand-in-{gpus}-gpus-{columns}x{rows}.txt"
    dump = Path(__file__).parent / "dumps" / name
    screen = view(columns, rows, gpus=gpus, listed=gpus)

    def without_graphs(text):
        return re.sub(
            r" +$",
            "",
            re.sub(r"[▁-█·]|(?<!sm)_|graphs span .{6}", lambda m: " " * len(m[0]), text),
            flags=re.M,
        )

    if os.environ.get("WARPTOP_UPDATE_DUMPS") == "1":
        screen.wait_until(lambda text: "n/a" not in text)
        dump.write_text(without_graphs(screen.screen()), encoding="utf-8")
    screen.wait_until(lambda text: without_graphs(text) == dump.read_text(encoding="utf-8"))
