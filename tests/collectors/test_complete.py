"""--complete, on the stand-in: which runs it makes, and what it joins. Nothing here is measured."""

import json
import os
import re
import shlex
import signal
import subprocess

import pytest
from support import standin

SETTINGS = {"timed": 1}


@pytest.fixture
def complete(record, program):
    """Runs `record --complete`. Each argument is the steps of one run, or a shell command for it,
    and the last stands for all further runs. ./runs gets each run's instrument."""

    def run(*runs, options=("--complete",), **settings):
        commands = [
            each if isinstance(each, str) else shlex.join(map(str, [program, *each]))
            for each in runs
        ]
        cases = "".join(f"{number}) {each};; " for number, each in enumerate(commands[:-1], 1))
        script = (
            'echo "${WARPTOP_INSTRUMENT:-all}" >>runs; '
            f"case $(wc -l <runs) in {cases} *) {commands[-1]};; esac"
        )
        return record(script=script, options=options, **SETTINGS | settings)

    return run


@pytest.fixture
def instruments(tmp_path):
    return lambda: (tmp_path / "runs").read_text().split()


def steps(*middle):
    return ["start", *middle, "sync"]


def source(run, name):
    return run.profile.occupancy(name)["source"]


def test_kernels_that_are_launched_once_get_every_figure_in_two_runs(complete, instruments):
    run = complete(steps("launch array", "launch spills"))
    assert instruments() == ["pc", "range"]
    assert run.stdout.split() == ["ran", "2"]
    assert run.profile["later_runs"] == 1
    assert "later_runs_problem" not in run.profile
    assert len(run.profile["processes"]) == 1
    assert run.profile.launches == 2
    for name in "array", "spills":
        metrics = run.profile.kernel(name)["metrics"]
        for figure in "occupancy_pct", "dram_bytes_per_s", "local_load_bytes", "mean_ns":
            assert metrics[figure]["source"] == "exact"
        for unit in "l2", "fma", "tensor", "fp64", "alu":
            reading = metrics[f"{unit}_pct"]
            assert reading["source"] == ("sampled" if unit in {"l2", "fma"} else "exact")
            assert reading["value"] == 50
        assert metrics["dram_bytes_per_s"]["value"] == 1e9
        assert metrics["mean_ns"]["value"] == 100_000
        assert run.profile.stalls(name)["source"] == "sampled"
    assert run.profile["unclaimed_samples"] == 0
    assert "--complete" not in run.stderr


def test_the_first_run_has_one_slice_and_no_launch_waits(complete):
    """The only hold is for starting PC sampling, and it is over before the first launch."""
    run = complete(
        steps("repeat 30 (launch array) (sync) (launch spills)"), slow="cuptiPCSamplingDisable=300"
    )
    enabled = [note.split()[-1] for note in run.notes if "enabled" in note]
    assert enabled == ["pm", "pc", "range"]  # the first finds out whether the counters are free
    assert run.profile["activities"][0]["held_ns"] == 0


@pytest.mark.parametrize(
    "call", ["cuModuleLoadData", "cuModuleGetFunction", "cuLaunchKernel", "cuCtxSynchronize"]
)
def test_a_failure_of_the_collectors_own_kernel_costs_no_figure(complete, program, call):
    """The collector is the first to make each of these calls."""
    first = f"STANDIN_FAIL={call}=999@1-1 {program} start 'launch array' sync"
    run = complete(first, steps("launch array"))
    assert f"failed {call}" in run.notes
    assert run.profile.launches == 1
    assert (source(run, "array"), run.profile.stalls("array")["source"]) == ("exact", "sampled")


def test_nothing_is_run_again_unasked_and_the_summary_has_the_command(complete, instruments):
    run = complete(steps("launch array"), options=["--kernel", "array"])
    assert instruments() == ["all"]
    assert "later_runs" not in run.profile
    (command,) = (line for line in run.stderr.splitlines() if "warptop record" in line)
    assert shlex.split(command)[:7] == [
        *("warptop", "record", "--complete", "-o", str(run.snapshot), "--kernel", "array")
    ]
    assert "--complete fetches it" in run.profile.occupancy("array")["why"]


def test_the_command_that_is_offered_is_quoted_and_has_no_secret(record):
    run = record(
        "start", "launch array", "say it's", "say API_KEY=hunter2", "sync", options=["--overhead=5"]
    )
    (command,) = (line for line in run.stderr.splitlines() if "warptop record" in line)
    assert shlex.split(command)[-4:] == ["launch array", "say it's", "say API_KEY=***", "sync"]
    assert "--overhead" not in command


def test_a_run_that_has_every_figure_offers_nothing(record):
    assert "--complete" not in record("start", "launch array 20", "sync").stderr


def test_a_row_of_many_launches_has_one_counted(complete, instruments):
    run = complete(steps("launch array 3000 1"), options=["--complete"], slow="")
    assert instruments() == ["pc", "range"]
    assert source(run, "array") == "exact"
    assert run.profile.kernel("array")["timed_launches"] == 3000


def test_a_grid_that_keeps_changing_gets_an_estimate_from_a_few_launches(complete, instruments):
    run = complete(steps("shapes array 2000"), fail="cuptiRangeProfilerStart=999@7")
    assert instruments() == ["pc", "range"]
    assert run.profile.kernel("array")["folded"]
    assert source(run, "array") == "sampled"


def test_launches_that_differ_are_weighed_by_their_time(complete):
    """The stand-in gives each launch 50 sectors, and as many bytes of DRAM as nanoseconds."""
    run = complete(steps("launch spills 24 100", "launch spills 8 900"))
    metrics = run.profile.kernel("spills")["metrics"]
    assert metrics["dram_bytes_per_s"]["source"] == "sampled"
    assert metrics["dram_bytes_per_s"]["value"] == pytest.approx(1e9)
    assert metrics["local_load_bytes"]["value"] == pytest.approx(50 * 32, rel=0.3)


def test_shapes_that_share_their_samples_get_their_own_long_scoreboard(complete, warptop):
    run = complete(steps("launch array", "shapes array 1 100 64"))
    assert "L1TEX wait was counted for this row alone" in warptop("report", run.snapshot).stdout
    for row in run.profile["kernels"]:
        counted = row["metrics"]["long_scoreboard_pct"]
        assert (counted["source"], counted["value"]) == ("exact", 50)


def test_many_rows_share_passes(complete, instruments):
    launches = [f"launch k{number} 2 {100 + 30 * number}" for number in range(40)]
    run = complete(steps(*launches, "too-large k0"), fail="cuptiRangeProfilerStart=999@5")
    assert instruments() == ["pc", "range"]
    assert "later_runs_problem" not in run.profile
    assert {source(run, f"k{number}") for number in range(40)} == {"exact"}


@pytest.mark.parametrize(
    ("work", "passes"),
    [
        (["repeat 15 (launch k0) (launch k1) (launch k2) (launch k3)"], [8]),
        (["launch k0 50", "launch k1 50", "launch k2 50"], [2, 1, 1]),
        (["launch k0", "launch k1", "launch k2"], [3]),
    ],
)
def test_a_pass_spans_only_launches_that_lead_to_a_wanted_one(complete, monkeypatch, work, passes):
    """The first also has the launch before, to refill the caches."""
    monkeypatch.setenv("WARPTOP_DEBUG", "1")
    run = complete(steps(*work))
    assert list(map(int, re.findall(r"closing a pass of (\d+)", run.stderr))) == passes
    assert {source(run, f"k{number}") for number in range(3)} == {"exact"}


GRAPH = ("capture", "launch array", "end-capture", "graph 20")


def test_a_graph_is_sampled(complete, instruments):
    run = complete(steps(*GRAPH))
    assert instruments() == ["pc", "pm"]
    assert run.profile.has_both_samplers("array")


def test_no_graph_or_capture_falls_inside_a_pass(complete, instruments):
    """The stand-in aborts if one does."""
    launches = [f"launch k{number}" for number in range(20)]
    run = complete(steps(*launches[:10], *GRAPH, *launches[10:], "graph 5"))
    assert instruments() == ["pc", "range", "pm"]
    assert (source(run, "k9"), source(run, "k19"), source(run, "array")) == (
        *("exact", "exact", "sampled"),
    )


def test_threads_that_launch_at_once_get_their_own_figures(complete, instruments):
    """A launch with another's duration would not be merged."""
    threads = [
        "thread "
        + " ".join(f"(launch t{thread}k{n} 3 {50 * 4**thread})" for n in range(6))
        + " (sync)"
        for thread in range(3)
    ]
    run = complete(steps(*threads, "join"))
    assert instruments() == ["pc", "range"]
    assert "later_runs_problem" not in run.profile
    assert {row["metrics"]["occupancy_pct"]["source"] for row in run.profile["kernels"]} == {
        "exact"
    }


def test_contexts_one_after_another_and_on_two_gpus(complete, instruments):
    run = complete(
        [
            *steps("launch array"),
            "destroy",
            *steps("launch spills"),
            "start 1",
            "launch third",
            "sync",
        ],
        gpus=2,
    )
    assert instruments() == ["pc", "range"]
    for name in "array", "spills", "third":
        assert (source(run, name), run.profile.stalls(name)["source"]) == ("exact", "sampled")


def test_a_second_context_gets_its_stalls_from_a_further_run(complete, instruments):
    run = complete(steps("launch array", "sync", "start", "launch spills"))
    assert instruments() == ["pc", "range", "pc"]
    assert run.profile.stalls("array")["samples"] == run.profile.stalls("spills")["samples"] == 500
    assert all(function["lines"] for function in run.profile["functions"])


def test_each_process_gets_the_figures_of_its_own_launches(complete, program, instruments):
    run = complete("; ".join(f"{program} start 'launch array 1 {us}' sync" for us in (100, 900)))
    assert instruments() == ["pc", "range"]
    assert "later_runs_problem" not in run.profile
    assert [row["metrics"]["occupancy_pct"]["source"] for row in run.profile["kernels"]] == [
        *("exact", "exact")
    ]


def test_processes_that_share_a_gpu_take_turns_by_run(complete, program):
    """The second starts while the first has the counters, if the first wants them at all."""
    first = f"{program} start 'launch array' sync 'touch held' 'await done'"
    second = f"{program} 'await held' start 'launch spills' sync 'touch done'"
    run = complete(f"rm -f held done; {first} & {second}; wait $!", machine=os.getpid())
    for name in "array", "spills":
        assert (source(run, name), run.profile.stalls(name)["source"]) == ("exact", "sampled")
    assert "problem" not in run.profile["devices"][0]


@pytest.mark.parametrize(
    ("later", "how"),
    [
        ("launch array 1 900", "took 900 us, not 100 us"),
        ("shapes array 1 100 64", "had 0 launches, not 1"),
    ],
)
def test_a_row_that_differs_is_reported_and_not_merged(complete, later, how):
    run = complete(steps("launch array", "launch spills"), steps(later, "launch spills"))
    assert f"Run 2 differed from the first: array {how}." in run.profile["later_runs_problem"]
    assert "differed from the first" in run.stderr
    assert source(run, "array") == "unknown"
    assert "differed from the first" in run.profile.occupancy("array")["why"]
    assert source(run, "spills") == "exact"


def test_other_code_is_not_merged(complete, program, tmp_path):
    run = complete(
        steps("launch array"),
        steps(f"replace {program.parents[1] / 'sm_75.cubin'}", "launch array"),
    )
    assert "array had other code" in run.profile["later_runs_problem"]
    assert source(run, "array") == "unknown"


def test_another_number_of_like_launches_is_reported(complete):
    run = complete(steps("launch array 10"), steps("launch array 12"))
    assert "array had 12 launches, not 10" in run.profile["later_runs_problem"]
    assert run.profile.launches == 10


def test_a_run_that_fails_costs_only_its_own_figures(complete, instruments):
    whole = steps("launch array 20")
    run = complete(whole, [*whole, "kill"], whole)
    assert instruments() == ["pc", "range", "pm"]
    assert "Run 2, for counters, ended with status 137" in run.profile["later_runs_problem"]
    assert run.profile.has_both_samplers("array")


def test_a_run_that_hangs_is_stopped_with_all_that_it_started(complete, program, tmp_path):
    whole = steps("launch array 20")
    deaf = f"(trap '' INT; exec setsid {program} start 'await never') & echo $! >pid; wait"
    run = complete(whole, deaf, whole)
    assert "Run 2, for counters, was stopped after" in run.profile["later_runs_problem"]
    assert run.profile.has_both_samplers("array")
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
    assert not list((tmp_path / "recordings").iterdir())


@pytest.mark.parametrize(
    "trouble",
    [
        {"fail": "cuptiRangeProfilerEnable=26"},
        {"fail": "cuptiRangeProfilerDecodeData=999"},
        {"fail": "extra_kernel=1"},
        {"fail": "nan=1"},
        {"version": 26},
        {"green": 32},
    ],
    ids=str,
)
def test_what_cannot_be_counted_exactly_is_sampled(complete, trouble):
    assert complete(steps("launch array 20"), **trouble).profile.has_both_samplers("array")


def test_an_old_cupti_gives_times_first_and_stalls_later(complete, instruments):
    run = complete(steps("launch array 20"), version=24)
    assert instruments() == ["pc", "range", "pm", "pc"]
    assert run.profile.kernel("array")["timed_launches"] == 20
    assert run.profile.has_both_samplers("array")


def test_without_permission_nothing_is_run_again(complete, instruments):
    run = complete(steps("launch array"), fail="cuptiPmSamplingEnable=35")
    assert instruments() == ["pc"]
    assert "no permission" in run.stderr


def test_a_killed_process_is_completed_too(complete, program, instruments):
    run = complete(f"{program} start 'launch array' sync 'sleep 600' kill; exit 7")
    assert run.profile["processes"][0]["state"] == "cut_short"
    assert source(run, "array") != "unknown"
    assert run.notes[-1] == "disabled range"  # as soon as nothing more was wanted


def test_exact_replays_plain_launches_and_never_a_graph(complete, instruments):
    run = complete(
        steps("launch spills 5", *GRAPH), options=["--complete", "--exact"], may_replay=1
    )
    assert instruments() == ["pc", "range", "replay", "pm"]
    assert sum("replays" in note for note in run.notes) == 1
    assert run.profile.kernel("spills")["capture"]["state"] == "done"
    assert run.profile.kernel("spills")["metrics"]["l1_hit_pct"]["source"] == "exact"
    assert source(run, "array") == "sampled"


@pytest.mark.parametrize(("graph", "sessions"), [((), 1), (GRAPH, 3)])
def test_replays_share_a_session_unless_there_are_graphs(complete, graph, sessions):
    launches = [f"launch k{number} 10" for number in range(3)]
    run = complete(steps(*launches, *graph), options=["--complete", "--exact"], may_replay=1)
    assert run.notes.count("replays range") == 3
    assert run.notes.count("enabled range") == 1 + sessions


def test_dram_and_time_are_of_the_one_pass_and_l2_use_of_the_replay(complete):
    run = complete(
        *(steps(f"launch array 1 {us}") for us in (100, 100, 140)),
        options=["--complete", "--exact"],
        may_replay=1,
    )
    metrics = run.profile.kernel("array")["metrics"]
    assert metrics["dram_bytes_per_s"]["value"] == 1e9
    assert metrics["local_bytes_per_s"]["value"] == pytest.approx(2 * 50 * 32 / 100e-6)
    assert metrics["l2_pct"]["source"] == "exact"


def test_warm_up_is_left_out_of_every_run(complete, instruments):
    run = complete(
        steps("launch array 1 2000", "sync", "sleep 1500", "launch array"),
        options=["--complete", "--skip", "0.5"],
    )
    assert run.profile.launches == 1
    assert source(run, "array") == "exact"
    assert run.profile.stalls("array")["samples"] == 500


def test_every_run_reads_an_input_file_from_its_start(complete, program, tmp_path):
    (tmp_path / "input").write_text("array\nrest\n")
    with (tmp_path / "input").open() as stream:
        run = complete(f'read name; {program} start "launch $name" sync', streams={"stdin": stream})
        assert os.lseek(stream.fileno(), 0, os.SEEK_CUR) == len("array\n")
    assert source(run, "array") == "exact"
    assert "twice" not in run.stderr


def test_a_pipe_is_said_to_be_unrepeatable_before_the_first_run(complete, program):
    run = complete(f"echo begun >&2; {program} start", streams={"input": "data"})
    assert run.stderr.index("cannot be read twice") < run.stderr.index("begun")


@pytest.mark.parametrize("during", ["pc", "range"])
def test_an_interrupt_ends_the_runs_and_saves_what_there_is(
    warptop_path, program, tmp_path, until, instruments, during
):
    wait = f"[ $WARPTOP_INSTRUMENT != {during} ] || {{ touch ready; exec sleep 600; }}"
    script = f"echo $WARPTOP_INSTRUMENT >>runs; {program} start 'launch array' sync; {wait}"
    with subprocess.Popen(
        [warptop_path, "record", "--complete", "-o", "run.json", "sh", "-c", script],
        env=standin.environment(**SETTINGS),
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        until((tmp_path / "ready").exists)
        os.killpg(process.pid, signal.SIGINT)
    assert instruments()[-1] == during
    profile = json.loads((tmp_path / "run.json").read_text())
    assert profile["kernels"][0]["launches"] == 1
    assert ("was stopped" if during == "pc" else "interrupted") in profile["later_runs_problem"]


@pytest.mark.parametrize("option", ["--trace-only", "--overhead=5"])
def test_options_that_leave_figures_out_are_refused(warptop, option):
    done = warptop("record", "--complete", option, "touch", "ran")
    assert (done.returncode, os.path.exists("ran")) == (2, False)
    assert "one or the other" in done.stderr


def test_a_sweep_completes_each_row(warptop, program, tmp_path):
    script = f"{program} start 'launch array 1 {{US}}' sync; true"
    done = warptop(
        *("sweep", "--complete", "-p", "US=100,900", "--keep", ".", "--", "sh", "-c", script),
        env=standin.environment(**SETTINGS),
    )
    assert done.returncode == 0, done.stderr
    for number in 1, 2:
        (row,) = json.loads((tmp_path / f"{number}.json").read_text())["kernels"]
        assert row["metrics"]["occupancy_pct"]["source"] == "exact"


@pytest.fixture
def dashboard(terminal, warptop_path, program):
    """Its later runs wait for the file `go`."""

    def start(*options):
        script = (
            "echo ${WARPTOP_INSTRUMENT:-all} >>runs; [ $(wc -l <runs) = 1 ] || "
            f"{program} 'await go'; {program} start 'launch array' sync"
        )
        settings = standin.settings(**SETTINGS)
        command = ["env", *(f"{name}={value}" for name, value in settings.items()), warptop_path]
        return terminal(*command, *options, "sh", "-c", script, columns=140)

    return start


def test_the_dashboard_offers_it_on_one_key(dashboard, instruments, tmp_path):
    screen = dashboard()
    screen.wait_for("incomplete for 100% of GPU time. F runs the program again")
    assert instruments() == ["all"]
    screen.press("F")
    screen.wait_for("Run 2 is under way, for counters")
    (tmp_path / "go").touch()
    screen.wait_for(r"\A(?![\s\S]*(under way|incomplete))[\s\S]*>array .* 50[\s\S]*Quit")
    screen.press("q")
    screen.wait_for("exit status 7")
    assert instruments() == ["all", "range"]
    (snapshot,) = (tmp_path / "state").rglob("*.json")
    assert json.loads(snapshot.read_text())["later_runs"] == 1


def test_quitting_the_dashboard_stops_a_later_run(dashboard, tmp_path):
    screen = dashboard("--complete")
    screen.wait_for("Run 2 is under way, for counters")
    screen.press("q")
    screen.wait_for(r"Run 2, for counters, was interrupted[\s\S]*exit status 7")
    assert not list((tmp_path / "recordings").iterdir())


def test_a_run_that_a_typed_interrupt_ended_is_not_repeated(
    terminal, warptop_path, program, instruments
):
    script = (
        f"echo $WARPTOP_INSTRUMENT >>runs; {program} start 'launch array' sync; "
        "trap 'exit 7' INT; echo ready; while sleep 0.1; do :; done"
    )
    settings = (f"{name}={value}" for name, value in standin.settings(**SETTINGS).items())
    screen = terminal("env", *settings, warptop_path, "--complete", "sh", "-c", script, columns=140)
    screen.wait_for("array")
    screen.press("F5")
    screen.wait_for("^ready")
    screen.press("C-c")
    screen.wait_for("exited 7")
    screen.press("F5")
    assert screen.wait_for("made no further run|under way")[0] != "under way"
    assert instruments() == ["pc"]


def test_a_hangup_under_nohup_ends_nothing(warptop_path, program, tmp_path, until, instruments):
    steps = "start 'launch array' sync 'touch ready' 'await go'"
    script = f"echo $WARPTOP_INSTRUMENT >>runs; {program} {steps}"
    with subprocess.Popen(
        ["nohup", warptop_path, "record", "--complete", "-o", "run.json", "sh", "-c", script],
        env=standin.environment(**SETTINGS),
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        until((tmp_path / "ready").exists)
        os.killpg(process.pid, signal.SIGHUP)
        (tmp_path / "go").touch()
    assert process.returncode == 7
    assert instruments() == ["pc", "range"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["stopped", "killed"])
def test_nothing_of_a_later_run_outlives_warptop(warptop_path, program, tmp_path, until, number):
    """A shell's background job ignores SIGINT. It holds a lock for as long as it lives."""
    hang = "exec 9>lock; flock 9; sleep 100 & touch ready; wait"
    script = f"{program} start 'launch array' sync; [ $WARPTOP_INSTRUMENT = pc ] || {{ {hang}; }}"
    with subprocess.Popen(
        [warptop_path, "record", "--complete", "-o", "run.json", "sh", "-c", script],
        env=standin.environment(**SETTINGS),
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        until((tmp_path / "ready").exists)
        os.killpg(process.pid, number)
    subprocess.run(["flock", "--timeout", "15", "lock", "true"], check=True)
