"""A hand-made training run whose kernels have stacks. Nothing in it is measured."""

import json

from support.recording import Recording

GEMM = "cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_nn_align1"
ADD = (
    "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_addIfEESt5arrayIPcLm3EEEE"
    "viT0_T1_"
)
PACKAGES = "/env/site-packages"
MAIN = ("user", "<module>", "/home/ada/train.py", 30)
FORWARD = (
    *(MAIN, ("user", "step", "/home/ada/train.py", 20)),
    ("library", "Module._call_impl", f"{PACKAGES}/torch/nn/modules/module.py", 1790),
    ("package", "Block.forward", f"{PACKAGES}/zoo/blocks.py", 88),
)
BACKWARD = (MAIN, ("user", "step", "/home/ada/train.py", 21), ("backward", "AddmmBackward0"))

# Each kernel's mean time, and its launches from each stack.
STACKS = {
    GEMM: (
        100_000,
        {(*FORWARD, ("operator", "aten::addmm")): 200, (*BACKWARD, ("operator", "aten::mm")): 500},
    ),
    ADD: (50_000, {(*FORWARD, ("operator", "aten::sub")): 400}),
    "scale": (40_000, {(MAIN, ("user", "<b>&", "/home/ada/<script>.py", 7)): 200, (): 50}),
}


def training(warptop, folder):
    """Returns the path of its snapshot. The range "forward" has its first operator's launches."""
    with Recording(folder / "run") as run:
        for name, (mean_ns, stacks) in STACKS.items():
            figures = {"mean_ns": mean_ns, "occupancy": 60, "dram": 20, "issue": 20}
            figures |= {"tensor": 20} if name == GEMM else {}
            stalls = {"long_scoreboard": 9000, "selected": 1000}
            row = run.kernel(name, launches=sum(stacks.values()), stalls=stalls, **figures)
            if name != "scale":
                run.in_range(["forward"], row, next(iter(stacks.values())))
    snapshot = json.loads(warptop("report", "--format", "json", folder / "run").stdout)
    ids, snapshot["frames"] = {}, []

    def frame_of(stack):
        if stack not in ids:
            caller = {"caller": frame_of(stack[:-1])} if stack[:-1] else {}
            fields = zip(("kind", "function", "file", "line"), stack[-1], strict=False)
            ids[stack] = len(ids)
            snapshot["frames"].append(caller | dict(fields))
        return ids[stack]

    for kernel in snapshot["kernels"]:
        mean_ns, stacks = STACKS[snapshot["functions"][kernel["function"]]["mangled"]]
        kernel["stacks"] = [
            {"launches": count, "total_ns": count * mean_ns}
            | ({"frame": frame_of(stack)} if stack else {})
            for stack, count in stacks.items()
        ]
    (folder / "run.json").write_text(json.dumps(snapshot))
    return folder / "run.json"
