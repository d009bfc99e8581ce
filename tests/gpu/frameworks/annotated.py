"""Trains a small network within NVTX ranges, beside a thread that has work and a range of its own.

Each activation is used in one place only, so a kernel's name says which range it belongs to.
"""

import threading
import time

import torch
from torch import nn
from torch.cuda import nvtx

STEPS = 20

model = nn.Sequential(nn.Linear(1024, 1024), nn.Tanh(), nn.Linear(1024, 1024)).cuda()
batch = torch.ones(4096, 1024, device="cuda")
done = threading.Event()


def prefetch():
    with torch.cuda.stream(torch.cuda.Stream()), nvtx.range("prefetch"):
        values = torch.ones(1024, device="cuda")
        while not done.wait(0.001):
            values.cos_()


def step():
    with nvtx.range("data"):
        time.sleep(0.005)
    with nvtx.range("forward"):
        loss = model(batch).sum()
    with nvtx.range("backward"):
        loss.backward()
    loss.item()


thread = threading.Thread(target=prefetch)
thread.start()
for _ in range(STEPS):
    step()
with torch.autograd.profiler.emit_nvtx(), nvtx.range("emitted"):
    for _ in range(STEPS):
        step()
done.set()
thread.join()
print("done")
