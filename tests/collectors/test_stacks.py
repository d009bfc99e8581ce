"""Call stacks, from real CPythons and native programs on the stand-in."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import standin

HERE = Path(__file__).resolve().parent
SCRIPT, SOURCE = HERE / "callers/launching.py", HERE / "callers/launching.cpp"
CUBIN = HERE.parent / "code/fixtures/cuda12/kernels.cubin"
VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.14", "3.13t", "3.14t")
DEEPEST = 256

# Python and these programs are not sanitized, so they cannot load a collector that is.
pytestmark = pytest.mark.unsanitized


def line_of(file, words):
    (number,) = (n for n, text in enumerate(file.read_text().splitlines(), 1) if words in text)
    return number


class Run:
    def __init__(self, snapshot, stdout=""):
        self.text = snapshot
        self.profile = json.loads(snapshot)
        self.expected = dict(json.loads(line) for line in stdout.splitlines())

    def kernel(self, name):
        (found,) = (each for each in self.profile["kernels"] if each["name"].split("(")[0] == name)
        return found

    def site(self, name):
        (only,) = self.kernel(name)["call_sites"]
        return only

    def frames(self, name):
        """Innermost first."""
        (stack,) = self.kernel(name)["stacks"]
        frames = [self.profile["frames"][stack["frame"]]]
        while "caller" in frames[-1]:
            frames.append(self.profile["frames"][frames[-1]["caller"]])
        return frames

    def stack(self, name):
        return [[each["function"], each["file"], each["line"]] for each in self.frames(name)]


@pytest.fixture
def trace(warptop, tmp_path):
    def run(*command, env=None, **settings):
        done = warptop(
            *("record", "--trace-only", "-o", tmp_path / "run.json", "--", *command),
            env=standin.environment(**settings) | {"CUBIN": str(CUBIN)} | (env or {}),
        )
        assert done.returncode == 0, done.stderr
        return Run((tmp_path / "run.json").read_text(), done.stdout)

    return run


@pytest.fixture(params=VERSIONS)
def python(request):
    for folder in os.environ.get("WARPTOP_TEST_PYTHONS", "").split(":"):
        if Path(folder, f"include/python{request.param}").is_dir():
            return Path(folder, f"bin/python{request.param}")
    if sys.version.startswith(f"{request.param}."):
        return Path(sys.executable).resolve()
    pytest.skip(f"no folder in WARPTOP_TEST_PYTHONS has Python {request.param}")


def test_every_frame_is_as_the_interpreter_has_it(trace, python):
    run = trace(python, SCRIPT, "shapes", "deep", "captured")
    deep = run.expected.pop("deep")
    assert len(run.expected) == 17
    for name, stack in run.expected.items():
        assert run.stack(name) == stack, name
    assert len(deep) > 900
    assert run.stack("deep") == deep[:DEEPEST]
    assert run.site("node_2")["launches"] == 5
    assert "hunter2" not in run.text


def test_forking_and_shutting_down_do_no_harm(trace, python):
    run = trace(python, "-W", "ignore", SCRIPT, "fork", "shutdown")
    assert run.stack("after_fork") == run.expected["after_fork"]
    assert run.stack("at_exit") == run.expected["at_exit"]
    assert run.kernel("teardown")["launches"] == 1


def test_the_layouts_are_those_of_the_headers(python, tmp_path):
    headers = python.parents[1] / "include" / python.name
    if not (headers / "Python.h").exists():
        pytest.skip(f"{python} has no headers")
    root = HERE.parents[1]
    build = ["cc", "-I", headers, root / "tools/python_layout.c", "-o", tmp_path / "layout"]
    subprocess.run(build, check=True)
    row = subprocess.check_output(tmp_path / "layout", text=True)
    assert row in (root / "collectors/stacks/python_layouts.h").read_text()


def test_a_kernel_is_shared_out_between_its_lines_from_few_stacks(trace):
    kernel = trace(sys.executable, SCRIPT, "two_lines").kernel("shared")
    assert [
        (each["line"], each["launches"], each["total_ns"]) for each in kernel["call_sites"]
    ] == [
        (line_of(SCRIPT, "# the heavy line"), 2000, 2000 * 30_000),
        (line_of(SCRIPT, "# the light line"), 2000, 2000 * 10_000),
    ]
    assert 2 <= sum(each["sampled_launches"] for each in kernel["stacks"]) < 400


def test_untraced_launches_go_to_the_lines_of_the_latest_traced_ones(trace):
    run = trace(sys.executable, SCRIPT, "two_phases", env={"WARPTOP_OVERHEAD": "0.1"})
    kernel = run.kernel("shared")
    launches = {each["line"]: each["launches"] for each in kernel["call_sites"]}

    assert kernel["untraced_launches"] > 10_000
    assert launches == {
        line_of(SCRIPT, "# the warm-up line"): pytest.approx(2000, abs=2),
        line_of(SCRIPT, "# the steady line"): pytest.approx(100_000, abs=2),
    }


def test_without_node_ids_a_graph_has_the_line_that_launched_it(trace):
    run = trace(sys.executable, SCRIPT, "captured", fail="cuptiGetGraphNodeId=999")
    assert run.site("node_1")["line"] == line_of(SCRIPT, "# the replay")


def test_an_autograd_thread_continues_the_stack_that_waits_for_it(trace):
    run = trace(sys.executable, SCRIPT, "backward")
    own = run.expected["gradient"]
    assert run.stack("gradient")[: len(own)] == own
    assert [(frame[0], frame[2]) for frame in run.stack("gradient")[len(own) : -1]] == [
        ("wait_here", 2),
        ("backward", line_of(SCRIPT, "# the wait")),
    ]
    assert run.stack("unrelated") == run.expected["unrelated"]


def test_installed_and_generated_python_is_not_the_users(trace, tmp_path):
    kinds = {
        "/env/lib/python3.12/site-packages/zoo/blocks.py": "package",
        "/env/lib/python3.12/site-packages/torch/nn/functional.py": "library",
        "/env/lib/python3.12/contextlib.py": "library",
        f"/scratch/cache/fv/c{'fv' * 25}a.py": "library",
        "<string>": "library",
        "/home/ada/torch/model.py": "user",
    }
    (tmp_path / "main.py").write_text(f"""
import runpy, sys
sys.argv[1:] = []
names = runpy.run_path({str(SCRIPT)!r})
for number, file in enumerate({list(kinds)}):
    names["arguments"] = names["arguments_for"](f"kernel_{{number}}")
    exec(compile("driver.cuLaunchKernel(*arguments)", file, "exec"), names)  # the call
""")
    run = trace(sys.executable, tmp_path / "main.py")
    innermost = [run.frames(f"kernel_{number}")[0] for number in range(len(kinds))]
    assert {frame["file"]: frame["kind"] for frame in innermost} == kinds
    assert run.site("kernel_0")["line"] == line_of(tmp_path / "main.py", "# the call")
    assert run.site("kernel_0")["package"]["file"].endswith("zoo/blocks.py")


def test_a_program_on_the_command_line_is_the_users(trace):
    program = f"import runpy; runpy.run_path({str(SCRIPT)!r})['launch']('given')"
    assert trace(sys.executable, "-c", program).frames("given")[-1]["kind"] == "user"


def test_stacks_can_be_turned_off(trace):
    run = trace(sys.executable, SCRIPT, "deep", env={"WARPTOP_NO_STACKS": "1"})
    assert run.kernel("deep")["launches"] == 1
    assert "frames" not in run.profile
    assert "call_sites" not in run.kernel("deep")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Returns a copy of the native program, as those options build it."""
    built = {}

    def copy(to, *options):
        if options not in built:
            built[options] = tmp_path_factory.mktemp("native") / "app"
            driver = standin.folder() / "libcuda.so.1"
            command = ["c++", "-std=c++17", *options, SOURCE, driver, "-pthread", "-ldl"]
            subprocess.run([*command, "-o", built[options]], check=True)
        return shutil.copy(built[options], to)

    return copy


@pytest.mark.parametrize(
    "options", [("-g", "-O2"), ("-g", "-O0", "-no-pie", "-Wl,--build-id=none")], ids=" ".join
)
def test_native_frames_have_their_lines(trace, build, tmp_path, options):
    run = trace(build(tmp_path, *options))
    assert [(Path(file), line) for _, file, line in run.stack("inlined")] == [
        (SOURCE, line_of(SOURCE, f"// in {name}")) for name in ("smooth", "step", "main")
    ]
    for name, words in [
        ("saxpy", "the kernel's call"),
        ("flip", "the template's call"),
        ("library", "the library's call"),
        ("gemm", "the layer"),
        ("coroutine", "in the coroutine"),
        ("beside_loader", "// beside the loader"),
    ]:
        assert run.site(name)["line"] == line_of(SOURCE, words)
    assert [each["function"] for each in run.frames("library")] == [
        "thrust::sort<2>",
        "solver::step",
        "main",
    ]
    assert {site["line"]: site["launches"] for site in run.kernel("turns")["call_sites"]} == {
        line_of(SOURCE, "// every time"): 400,
        line_of(SOURCE, "// three times in four"): 300,
        line_of(SOURCE, "// the next loop"): 1000,
        line_of(SOURCE, "// the last loop"): 1000,
    }
    for name in ("past_wrong_rule", "past_jit"):
        assert Path(run.site(name)["file"]) == SOURCE


def test_without_debug_information_there_are_functions_and_operators(trace, build, tmp_path):
    run = trace(build(tmp_path, "-O2"))
    assert run.site("saxpy") == {
        **{"file": None, "line": None, "function": "solver::step", "operator": None},
        **{"launches": 1, "total_ns": 1000},
    }
    assert [each["function"] for each in run.frames("gemm")] == ["aten::mm", "aten::linear", "main"]
    assert [each["function"] for each in run.frames("elementwise")] == ["aten::add_", "main"]
    assert run.site("library")["function"] == "solver::step"
    backward = run.site("gemm_backward")
    assert (backward["operator"], backward["backward"]) == ("aten::mm", "AddmmBackward0")


def test_a_stack_that_is_seen_before_its_kernel_ends_in_the_same_place(
    terminal, warptop_path, build, tmp_path
):
    settings = standin.settings() | {"CUBIN": str(CUBIN), "SLOW": "saxpy"}
    screen = terminal(warptop_path, "--trace-only", build(tmp_path, "-O2"), env=settings)
    screen.wait_for(r"^.saxpy ")
    screen.press("L")
    assert screen.wait_for(r"Every launch.*\n +(\S+)")[1] == "solver::step"


def library(folder, name, source):
    (folder / f"{name}.c").write_text(source)
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so"], check=True, cwd=folder
    )
    return folder / f"{name}.so"


def strange_interpreter(folder, version):
    source = f"""
        void *PyCode_Type, *PyUnicode_Type, *loop[64];
        const char *Py_GetVersion(void) {{ return "{version}"; }}
        int Py_IsInitialized(void) {{ return 1; }}
        void *PyGILState_GetThisThreadState(void) {{
            for (int i = 0; i < 64; i++) loop[i] = i == 8 ? 0 : loop;
            return loop;
        }}"""
    return library(folder, "python", source)


@pytest.mark.parametrize(
    "interpreter",
    ["3.99.0 (not known)", "3.12.1 (known, but its objects are not as they should be)"],
)
def test_a_strange_interpreter_costs_only_its_frames(trace, build, tmp_path, interpreter):
    preloaded = strange_interpreter(tmp_path, interpreter)
    run = trace("env", f"LD_PRELOAD={preloaded}", build(tmp_path, "-O2"))
    assert run.site("saxpy")["function"] == "solver::step"


def test_an_interpreters_own_code_is_not_the_users(trace, build, tmp_path):
    (tmp_path / "bin").mkdir()
    run = trace(build(tmp_path / "bin/python3.9", "-g", "-O2"))
    assert run.site("saxpy")["function"] is None


def test_a_sandbox_that_refuses_to_read_memory_costs_no_frames(trace, tmp_path):
    source = "#include <errno.h>\nlong process_vm_readv() { errno = EPERM; return -1; }"
    refusing = library(tmp_path, "sandbox", source)
    run = trace("env", f"LD_PRELOAD={refusing}", sys.executable, SCRIPT, "shapes")
    assert {name: run.stack(name) for name in run.expected} == run.expected


def test_a_program_may_unload_its_interpreter(trace, build, tmp_path):
    run = trace(build(tmp_path, "-O2"), strange_interpreter(tmp_path, "3.12.1"))
    assert run.site("saxpy")["function"] == "solver::step"


@pytest.mark.parametrize("was_opened", [True, False])
def test_a_recording_keeps_its_names_and_takes_none_from_another_build(
    warptop, build, collector, tmp_path, was_opened
):
    def report():
        return Run(warptop("report", "--format", "json", tmp_path / "kept").stdout)

    settings = {"CUBIN": str(CUBIN), "LD_PRELOAD": str(collector), "WARPTOP_TRACE_ONLY": "1"}
    settings["WARPTOP_DIR"] = str(tmp_path / "kept")
    subprocess.run(build(tmp_path, "-g", "-O2"), env=standin.environment() | settings, check=True)
    if was_opened:
        report()
    build(tmp_path, "-O2")
    run = report()
    if was_opened:
        assert run.site("saxpy")["line"] == line_of(SOURCE, "the kernel's call")
    else:
        assert run.site("saxpy")["function"] is None
        assert re.fullmatch(r"app\+0x\w+", run.frames("saxpy")[0]["function"])
