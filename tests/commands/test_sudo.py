"""--sudo gives the program one capability, and changes nothing else about it."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from support import standin
from support.attaching import may_attach
from support.users import IS_ROOT, User

PERFMON, SYS_ADMIN, SYS_PTRACE = 38, 21, 19
OPEN_MODULE = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {}  Release Build\n"
CLOSED_MODULE = (
    "NVRM version: NVIDIA UNIX x86_64 Kernel Module  {}  Tue Oct  1 2024\nGCC version: 12.2\n"
)
BOUNDING_SET = int(re.search(r"CapBnd:\s+(\w+)", Path("/proc/self/status").read_text())[1], 16)

pytestmark = pytest.mark.skipif(
    not BOUNDING_SET >> PERFMON & BOUNDING_SET >> SYS_ADMIN & 1,
    reason="no process here may have CAP_PERFMON and CAP_SYS_ADMIN",
)
needs_root = pytest.mark.skipif(not IS_ROOT, reason="only root can give a capability")


@pytest.fixture
def user():
    with contextlib.closing(User()) as user:
        user.set_driver(OPEN_MODULE.format("580.65.06"))
        yield user


@pytest.fixture
def installed(user, tree):
    return user.build_tree(tree / "tui/warptop", tree / "collectors/libwarptop.so")


def capabilities(text):
    return {int(mask, 16) for mask in re.findall(r"Cap(?:Inh|Prm|Eff|Amb):\s+(\w+)", text)}


def test_the_program_finds_everything_as_it_would_without_it(user, installed):
    user.env.update(LD_LIBRARY_PATH="/my/libraries", TOKEN="a secret\nof two lines", EMPTY="")
    describe = """
        id; pwd; umask; nice; ulimit -Sa; ulimit -Ha; ls /proc/self/fd; printf '<%s>' "$@"
        grep '^Sig[BI]' /proc/self/status; env -u WARPTOP_RECORDING; cat - /dev/fd/7 <&7
        LD_SHOW_AUXV=1 /bin/true | grep AT_SECURE; echo appended >&9; stat -c %u:%g made; exit 7"""
    setting = """
        mkdir -p 'a folder'; cd 'a folder'; echo one >input; umask 027; ulimit -Sn 500; trap '' HUP
        exec nice env -u OLDPWD "$@" 7<input 9>made 2>&-"""

    def run(*options):
        program = ["bash", "-c", describe, "bash", "", "two words", "--sudo"]
        done = user.run("bash", "-c", setting, "bash", installed, "record", *options, *program)
        return done.returncode, done.stdout, (user.home / "a folder/made").read_text()

    status, output, written = plain = run()
    assert (status, written) == (7, "appended\n")
    assert re.search(rf"uid={user.uid}[\s\S]*TOKEN=a secret[\s\S]*AT_SECURE: +0", output)
    assert run("--sudo") == plain
    (call,) = user.sudo_calls()
    assert not re.search("secret|two words|libraries", call)


def test_the_program_gets_its_input_and_the_snapshot_is_the_users(user, installed):
    done = user.run(installed, "record", "--sudo", "-o", "run.json", "cat", input="typed\n")
    assert (done.returncode, done.stdout) == (0, "typed\n")
    assert {path.stat().st_uid for path in user.home.glob("r*")} == {user.uid}
    assert (user.home / "run.json").exists()


@pytest.mark.parametrize(
    ("version", "wanted"),
    [
        (OPEN_MODULE.format("565.57.01"), PERFMON),
        (CLOSED_MODULE.format("570.26"), PERFMON),
        (CLOSED_MODULE.format("560.35.03"), SYS_ADMIN),
    ],
    ids=["565", "570", "560"],
)
def test_it_gets_only_the_capability_that_the_driver_wants(user, installed, version, wanted):
    user.set_driver(version)
    done = user.run(installed, "record", "--sudo", "cat", "/proc/self/status")
    assert f"--ambient-caps=+cap_{wanted}" in user.sudo_calls()[0]
    assert capabilities(done.stdout) == {1 << wanted if IS_ROOT else 0}


def test_sudo_is_not_asked_if_the_driver_wants_nothing(user, installed):
    user.set_driver(OPEN_MODULE.format("580.65.06"), admin_only=0)
    assert user.run(installed, "record", "--sudo", "echo", "ran").stdout == "ran\n"
    assert user.sudo_calls() == []


@needs_root
def test_sudo_is_not_asked_by_one_who_has_the_capability(user, warptop):
    assert warptop("record", "--sudo", "echo", "ran", env=user.env).stdout == "ran\n"
    assert user.sudo_calls() == []


@needs_root
def test_a_container_that_bars_the_capability_gets_the_remedy(user, installed):
    barred = ["setpriv", f"--bounding-set=-cap_{PERFMON},-cap_{SYS_ADMIN}"]
    command = [*barred, *user.command(installed, "--sudo", "echo", "ran")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, user.sudo_calls()) == (2, "", [])
    assert "--cap-add PERFMON" in done.stderr


def test_nothing_runs_if_sudo_refuses_or_is_missing(user, installed):
    (user.bin / "refuses").touch()
    refused = user.run(installed, "--sudo", "/bin/echo", "ran")
    user.env["PATH"] = "/nowhere"
    missing = user.run(installed, "--sudo", "/bin/echo", "ran")

    assert [(done.returncode, done.stdout) for done in (refused, missing)] == [(2, "")] * 2
    assert "nothing was run" in refused.stderr
    assert "cannot run sudo" in missing.stderr


@pytest.mark.parametrize(
    "words", [["doctor"], ["demo"], ["sweep", "--param", "N=1,2"], []], ids=str
)
def test_each_command_that_reads_counters_asks_once(user, installed, words):
    done = user.run(installed, *words, "--sudo", *(["echo", "{N}"] if "sweep" in words else []))
    assert "--sudo" not in done.stderr
    assert len(user.sudo_calls()) == 1


@needs_root
@pytest.mark.skipif(not may_attach(), reason="this machine does not let warptop attach")
def test_attach_gets_the_capability_to_enter_a_process(user, installed):
    collector = standin.folder().parents[2] / "collectors/libwarptop.so"
    user.copy(collector, "tree/collectors/libwarptop.so")
    for name in ("libcuda.so.1", "libcupti.so.13"):
        user.copy(standin.folder() / name, f"cuda/{name}")
    folder = str(user.home / "cuda")
    user.env.update(LD_LIBRARY_PATH=folder, WARPTOP_CUPTI=folder, STANDIN_DRIVER_THREAD="1")
    script = """import ctypes, sys
ctypes.CDLL("libcuda.so.1").cuInit(0)
ctypes.CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE
print(flush=True)
sys.stdin.read()"""
    command = user.command("/usr/bin/python3", "-c", script)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        refused = user.run(installed, "attach", str(program.pid))
        done = user.run(installed, "attach", "--sudo", "--seconds", "0", str(program.pid))

    assert f"Run: warptop attach --sudo {program.pid}" in " ".join(refused.stderr.split())
    assert (refused.returncode, done.returncode, program.returncode) == (2, 0, 0), done.stderr
    assert "Attached while running" in done.stdout
    assert f"--ambient-caps=+cap_{SYS_PTRACE}" in user.sudo_calls()[0]


def test_a_mistake_in_the_options_is_found_before_sudo_asks(user, installed):
    assert user.run(installed, "record", "--sudo", "--nonsense", "true").returncode == 2
    assert user.sudo_calls() == []


def test_reruns_do_not_ask_again_and_builds_get_no_capability(user, installed, terminal):
    user.env.update(TERM="xterm", LC_ALL="C.UTF-8")
    note = "grep CapEff /proc/self/status >>"
    words = [installed, "--sudo", "--build", f"{note}builds", "sh", "-c", f"{note}runs"]
    screen = terminal(*user.command(*words))
    screen.wait_for("exited 0")
    screen.press("r")
    screen.wait_until(
        lambda text: (user.home / "runs").read_text().count("\n") == 2 and "exited 0" in text
    )
    screen.press("q")

    assert screen.wait_for_exit() == 0
    assert len(user.sudo_calls()) == 1
    assert capabilities((user.home / "builds").read_text()) == {0}
    assert capabilities((user.home / "runs").read_text()) == {1 << PERFMON if IS_ROOT else 0}


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_program_and_its_death_is_warptops(user, installed, send):
    command = user.command(installed, "record", "--sudo", "sh", "-c", "echo ready; exec sleep 60")
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **options) as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, signal.SIGTERM)
        assert "ended by signal 15" in process.communicate(timeout=30)[1]
    assert process.returncode == -signal.SIGTERM
