"""slow_host.py [mended]: training with a slow loader, and an .item() for each parameter."""

import sys
import time

import torch

mended = "mended" in sys.argv
layers = [torch.nn.Linear(1024, 1024) for _ in range(40)]
model = torch.nn.Sequential(*layers).cuda()
inputs = torch.randn(4096, 1024).pin_memory()


def load():
    time.sleep(0 if mended else 0.02)
    return inputs


for _ in range(30):
    with torch.cuda.nvtx.range("data"):
        batch = load().cuda(non_blocking=True)  # host-gap
    model(batch).square().mean().backward()
    if mended:
        norm = torch.stack([p.grad.norm() for p in model.parameters()]).sum()
    else:
        norm = sum(p.grad.norm().item() + p.norm().item() for p in model.parameters())  # sync
    model.zero_grad()
print("done", bool(norm >= 0))
