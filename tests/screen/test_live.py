"""The screen follows a growing, hand-made recording, and says what is going on."""

import os
import re
import time

import pytest
from reading import names, wait_for_names
from support.recording import Recording


@pytest.fixture
def run(tmp_path):
    with Recording(tmp_path / "run") as recording:
        yield recording


def test_it_promises_no_rows_when_collection_is_off(dashboard, run):
    run.status(stopped=True, problem="Nothing is collected: CUPTI was not found.")
    screen = dashboard("view", run.folder)
    assert "Waiting for" not in screen.wait_for("Collection is off").string


def test_it_says_what_it_waits_for_until_rows_appear(dashboard, run):
    run.status()
    screen = dashboard("view", run.folder)
    screen.wait_for(r"held 0 s  lost 0[\s\S]*Waiting for the first kernel")
    run.status(waiting_ns=3_000_000_000)
    screen.wait_for("unfinished GPU work has kept records back for 3 s")
    run.kernel("first")
    run.status(waiting_ns=0, held_ns=250_000_000)
    assert "kept records" not in screen.wait_for(r"held 250 ms[\s\S]*^>first").string
    run.end()
    screen.wait_for("ended 0:01")


@pytest.mark.usefixtures("toolkit")
def test_a_program_that_never_uses_cuda_is_waited_for_and_then_named_as_such(dashboard):
    screen = dashboard("--", "sh", "-c", "read line; exit 3")
    screen.wait_for(r"running[\s\S]*Waiting for the program to start CUDA")
    screen.press("F5", "Enter", "F5")
    screen.wait_for(r"exited 3[\s\S]*The program never used CUDA")


def test_a_crash_is_shown_and_the_rows_stay(dashboard, live):
    screen = dashboard("view", live.folder)
    live.crash()
    screen.wait_for(r"cut short[\s\S]*last launches may be missing[\s\S]*^>integrate")


def test_the_header_names_the_sampler_in_use(dashboard, live):
    screen = dashboard("view", live.folder)
    screen.wait_for("sampling stalls")
    live.device(sampler="counters")
    live.status()
    screen.wait_for("sampling counters")


@pytest.mark.parametrize("key", ["F1", "Tab", "F4", "F6", "p"])
def test_time_held_and_records_lost_show_in_every_view(dashboard, live, key):
    live.status(lost_records=9)
    screen = dashboard("view", live.folder, columns=40, rows=10)
    before = screen.screen()
    screen.press(key)
    assert "held 400 ms  lost 9" in screen.wait_until(lambda text: text != before)


def test_the_selection_stays_on_its_kernel_as_rows_reorder_and_shapes_come(dashboard, run):
    rows = {name: run.kernel(name, launches=n) for name, n in [("a", 30), ("b", 20), ("c", 10)]}
    run.status()
    screen = dashboard("view", run.folder)
    screen.press("Down")
    screen.wait_for("^>b")
    run.launch(rows["c"], 100)
    run.status()
    assert "\n>b" in wait_for_names(screen, "c", "a", "b")

    for grid in range(1, 7):
        run.launch(run.row(rows["b"].function, grid=grid), 100)
    run.status()
    assert re.search(r"\n> └ <<<1056, 128>>>", wait_for_names(screen, "b", "c", "a"))


def test_until_a_key_is_pressed_the_selection_is_the_top_kernel(dashboard, run):
    run.kernel("setup", launches=1)
    run.status()
    screen = dashboard("view", run.folder)
    run.kernel("solve")
    run.status()
    screen.wait_for("^>solve")


def test_pause_freezes_the_screen_and_loses_nothing(dashboard, live):
    screen = dashboard("view", live.folder)
    witness = dashboard("view", live.folder)
    screen.press("p")
    screen.wait_for("PAUSED")
    for name in ("second", "third"):
        live.kernel(name, launches=100_000)
        live.status()
        witness.wait_for(name)
    screen.press("Down")
    assert "third" not in screen.wait_for("^>copy_state").string
    screen.press("p")
    screen.wait_for("third")


def test_the_recent_window_leaves_out_a_kernel_that_has_stopped(dashboard, run):
    run.kernel("setup", launches=100_000)
    solve = run.kernel("solve")
    for _ in range(120):
        run.launch(solve, 10)
        run.status()
    screen = dashboard("view", run.folder)
    wait_for_names(screen, "setup", "solve")
    screen.press("w")
    screen.wait_until(lambda text: names(text) == ["solve"] and "last few seconds" in text)


def test_the_recent_window_subtracts_nothing_from_samples_that_replaced_others(dashboard, run):
    solve = run.kernel("solve")
    run.counters(solve, launches=1, provisional=True, occupancy=90)
    for _ in range(120):
        run.launch(solve, 10)
        run.status()
    run.counters(solve, launches=2, occupancy=57)
    run.status()
    screen = dashboard("view", run.folder)
    screen.press("w")
    screen.wait_for(r"last few seconds[\s\S]*^.solve .* 57/")


def test_a_window_that_is_longer_than_a_few_seconds_says_how_long(dashboard, run):
    run.kernel("setup")
    for _ in range(120):
        run.status()
    run.compact()
    screen = dashboard("view", run.folder)
    wait_for_names(screen, "setup")
    screen.press("w")
    screen.wait_for(r"lost 0 +last 30 s ")


def test_exact_sampled_thin_mixed_stale_and_unknown_differ_without_colour(dashboard, run):
    stale = run.kernel("stale", issue=11)
    for _ in range(100):
        run.launch(stale, 1000)
        run.status(after_s=10)
    run.kernel("sampled", issue=22, mean_ns=77_000)
    run.kernel("mixed", issue=33, mixed=True)
    run.kernel("thin", stalls={"barrier": 4})
    run.status()
    screen = dashboard("view", run.folder, env={"NO_COLOR": "1"})
    for pattern in (r"stale.* 11%\*", "sampled.* 22% ", "mixed.* 33%~", r"thin.* 100%\? .*n/a"):
        screen.wait_for(pattern)
    row = re.search(r"sampled .*", screen.screen(colours=True))[0]
    assert "\033[1m77 µs" in row
    assert "\033[1m22%" not in row
    screen.press("End")
    screen.type("/thin\r")
    screen.wait_for("4 samples, too few")


def test_unsampled_moments_do_not_drag_the_mean_down(dashboard, run):
    run.kernel("k")
    for busy, issue in [(0, None), (100, 40), (100, 40), (100, None)]:
        run.bucket(busy=busy, issue=issue)
        run.status()
    dashboard("view", run.folder).wait_for(r"Busy 75% .*Issue 30% ")


def test_names_and_commands_stay_text(dashboard, tmp_path):
    with Recording(tmp_path / "run", command=("\033]0;owned\a", b"\xff"), name="A\033[2J") as run:
        run.kernel("\033[31mred\n%s\u202e", launches=30)
        run.kernel("計算" * 30, launches=20)
        run.kernel("plain", launches=10)
        run.status()
        screen = dashboard("view", run.folder, columns=200)
        text = screen.screen()
        assert r"\x1b]0;owned\x07" in text
        assert r"A\x1b[2J" in text
        assert r">\x1b[31mred\x0a%s\u202e" in text
        assert "owned" not in screen.tmux("display", "-p", "#{pane_title}")

        wide, plain = (re.search(rf"^ {name}.*?%", text, re.M)[0] for name in ("計", "plain"))
        assert len(wide) + wide.count("計") + wide.count("算") == len(plain)


def test_the_header_follows_the_selected_kernels_gpu(dashboard, run):
    run.device(1, name="Second GPU")
    run.kernel("here", launches=20)
    run.kernel("there", launches=10, device=1)
    run.status()
    screen = dashboard("view", run.folder)
    screen.wait_for("GPU-01010101: Hand-made GPU")
    screen.press("Down")
    screen.wait_for("GPU-02020202: Second GPU")


@pytest.fixture
def nvml():
    """The environment that puts fake_nvml.c in the driver's place."""
    if "WARPTOP_FAKE_NVML" not in os.environ:
        pytest.skip("needs the stand-in for NVML that `meson test` builds")
    return {"LD_LIBRARY_PATH": os.environ["WARPTOP_FAKE_NVML"]}


def test_telemetry_is_of_the_right_gpu_and_goes_when_the_run_ends(dashboard, run, nvml):
    run.device(1)
    run.kernel("here", launches=20)
    run.kernel("there", launches=10, device=1)
    run.status()
    screen = dashboard("view", run.folder, env=nvml)
    screen.wait_for("slowed: power cap  1755 MHz  312/700 W  54°C  1.2/80 GB$")
    screen.press("Down")
    screen.wait_for("   1755 MHz  54°C  1.2/80 GB$")
    run.end()
    screen.wait_for_absence("MHz")


@pytest.mark.parametrize(
    ("access", "afterwards"),
    [("ok", r"   Warps \S+/64 .* Issue "), ("no_permission", "GPU Warps 75%")],
)
def test_gpm_draws_the_graphs_and_outlasts_the_run_only_without_counters(
    dashboard, nvml, tmp_path, access, afterwards
):
    def keep_up():
        while run.now_ns < time.time_ns():
            run.bucket(busy=40, occupancy=50, issue=20, dram=30)
            run.status()
        return True

    started_ns = time.time_ns()
    with Recording(tmp_path / "now", start_ns=started_ns, access=access) as run:
        run.kernel("here")
        keep_up()
        screen = dashboard("view", run.folder, columns=150, env={**nvml, "FAKE_NVML_GPM": "all"})
        graphs = r"Busy 40%.* GPU SMs active 96% +GPU Warps 75% +GPU DRAM 82% +GPU PCIe 10.6 GB/s"
        screen.wait_until(lambda text: keep_up() and re.search(graphs, text))
        # Its mean needs GPM to have seen most of the run.
        seen_ns = time.time_ns()
        screen.wait_until(lambda _: keep_up() and run.now_ns - seen_ns > 2 * (seen_ns - started_ns))
    screen.wait_for(rf"ended[\s\S]*{afterwards}")


def test_a_stuck_nvml_call_holds_up_neither_keys_nor_quitting(dashboard, live, nvml, tmp_path):
    mark = tmp_path / "stuck"
    screen = dashboard("view", live.folder, env={**nvml, "FAKE_NVML_STUCK": mark})
    screen.wait_until(lambda _: mark.exists())
    screen.press("Down")
    screen.wait_for("^>copy_state")
    screen.press("q")
    assert screen.wait_for_exit() == 0
