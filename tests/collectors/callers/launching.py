"""Launches on the stand-in from CPython, in the ways that its arguments name.

For each kernel it prints the stack that the interpreter itself gives.
"""

import asyncio
import atexit
import ctypes
import json
import os
import sys
import threading
import time
from ctypes import byref, c_uint64, c_void_p

driver = ctypes.CDLL("libcuda.so.1")
context, module, functions = c_void_p(), c_void_p(), {}


def start():
    driver.cuInit(0)
    driver.cuCtxCreate_v4(byref(context), None, 0, 0)
    driver.cuModuleLoad(byref(module), os.environ["CUBIN"].encode())


def arguments_for(name, microseconds=10):
    if name not in functions:
        functions[name] = c_void_p()
        driver.cuModuleGetFunction(byref(functions[name]), module, name.encode())
    duration = ctypes.pointer(c_uint64(1000 * microseconds))
    return functions[name], 100, 1, 1, 128, 1, 1, 0, None, ctypes.pointer(duration), None


def here():
    frame, stack = sys._getframe(1), []
    while frame:
        code = frame.f_code
        file = os.fsencode(code.co_filename).decode(errors="backslashreplace")
        stack.append([getattr(code, "co_qualname", code.co_name), file, frame.f_lineno])
        frame = frame.f_back
    return stack


def launch(name, microseconds=10):
    stack, _ = here(), driver.cuLaunchKernel(*arguments_for(name, microseconds))
    os.write(1, json.dumps([name, stack]).encode() + b"\n")


def in_thread(function, *arguments):
    def run():
        driver.cuCtxSetCurrent(context)
        function(*arguments)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def yielding():
    yield launch("generator")
    yield from (launch("expression") for _ in range(1))


async def awaiting():
    await asyncio.sleep(0)
    launch("coroutine")


class Model:
    def __init__(self, name):
        if name:
            launch(name)


def recurse(depth, name):
    return recurse(depth - 1, name) if depth else launch(name)


def shapes():
    secret = "hunter2"
    launch("plain")
    list(yielding())
    asyncio.run(awaiting())
    for name in [None] * 100 + ["specialised"]:
        Model(name)
    sorted([1], key=lambda _: launch("through_c"))
    try:
        raise KeyError(secret)
    except KeyError:
        launch(
            "handler",
        )
    recurse(100, "recursion")
    source = "def größe():\n" + "    x = 1\n\n\n" * 300 + "\n" * 5000 + "    launch(name)\ngröße()"
    for name, file in [("latin", "é.py"), ("wide", "模型🚀.py"), ("undecoded", "\udcff.py")]:
        exec(compile(source, f"/work/{file}", "exec"), {"launch": launch, "name": name})
    for depth in range(4):
        in_thread(recurse, depth, f"thread_{depth}").join()


def deep():
    recurse(900, "deep")


def fork():
    def busy():
        while not done:
            driver.cuLaunchKernel(*arguments_for("busy", 0))

    done = False
    thread = in_thread(busy)
    for _ in range(10):
        if not os.fork():
            ctypes.CDLL("libresolv.so.2")
            os._exit(0)
        assert os.wait()[1] == 0
    done = True
    thread.join()
    launch("after_fork")


def shutdown():
    class Late:
        def __del__(self, call=driver.cuLaunchKernel, arguments=arguments_for("teardown")):  # noqa: B008
            call(*arguments)

    def forever(number):
        arguments = arguments_for(f"daemon_{number}", 0)
        while True:
            driver.cuLaunchKernel(*arguments)
            started.set()

    started = threading.Event()
    sys.late = Late()
    atexit.register(launch, "at_exit")
    for number in range(3):
        in_thread(forever, number)
    started.wait()


def two_lines():
    """One kernel, from two lines that different kernels come before."""
    first, second, shared = arguments_for("first"), arguments_for("second"), "shared"
    for _ in range(2000):
        driver.cuLaunchKernel(*first)
        driver.cuLaunchKernel(*arguments_for(shared, 30))  # the heavy line
        driver.cuLaunchKernel(*second)
        driver.cuLaunchKernel(*arguments_for(shared, 10))  # the light line


def two_phases():
    """One kernel, from a line for the warm-up and, after a rest, from another."""
    first, second, shared = (arguments_for(name) for name in ("first", "second", "shared"))
    for _ in range(2000):
        driver.cuLaunchKernel(*first)
        driver.cuLaunchKernel(*shared)  # the warm-up line
    time.sleep(1)
    for _ in range(1000):
        for _ in range(100):
            driver.cuLaunchKernel(*second)
            driver.cuLaunchKernel(*shared)  # the steady line
        driver.cuCtxSynchronize()


def habits():
    """One loop with every habit that leaves a GPU idle."""
    step, memory, value = arguments_for("step", 1000), c_uint64(), c_uint64()
    for _ in range(20):
        time.sleep(0.02)
        driver.cuLaunchKernel(*step)  # after the loader
        driver.cuMemAlloc_v2(byref(memory), 8)  # the allocation
        driver.cuMemFree_v2(memory)  # the free
        driver.cuLaunchKernel(*step)
        driver.cuMemcpyDtoH_v2(byref(value), memory, 8)  # the first fetch
        driver.cuMemcpyDtoH_v2(byref(value), memory, 8)  # the second fetch


def captured():
    graph, executable = c_void_p(), c_void_p()
    driver.cuStreamBeginCapture_v2(None, 0)
    launch("node_1")
    recurse(2, "node_2")
    driver.cuStreamEndCapture(None, byref(graph))
    driver.cuGraphInstantiateWithFlags(byref(executable), graph, 0)
    for _ in range(5):
        driver.cuGraphLaunch(executable, None)  # the replay


def backward():
    """As PyTorch does: a thread with that name works while the caller waits in torch.autograd."""

    def work(name):
        ctypes.CDLL(None).prctl(15, b"pt_autograd_0")
        while sys._current_frames()[threading.main_thread().ident].f_lineno != 2:
            time.sleep(0.001)
        launch(name)
        done.release()

    launch("forward")
    for name, file in [("gradient", "torch/autograd/graph.py"), ("unrelated", "other.py")]:
        done, names = threading.Lock(), {}
        done.acquire()
        source = "def wait_here(lock):\n    lock.acquire()"
        exec(compile(source, f"/env/site-packages/{file}", "exec"), names)
        in_thread(work, name)
        names["wait_here"](done)  # the wait


start()
for step in sys.argv[1:]:
    globals()[step]()
driver.cuCtxSynchronize()
