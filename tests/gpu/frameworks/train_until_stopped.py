"""For attaching to: trains a small network from the same start again and again.

It makes ./ready, works until ./stop exists, and says whether every time gave the same losses.
"""

import os
from pathlib import Path

import torch
from torch import nn

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
torch.use_deterministic_algorithms(True)
WIDTH, BATCH, STEPS = 2048, 4096, 10


def train():
    torch.manual_seed(0)
    with torch.device("cuda"):
        layers = [(nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.GELU()) for _ in range(3)]
        model = nn.Sequential(*(part for layer in layers for part in layer))
        inputs, targets = torch.randn(2, BATCH, WIDTH)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(inputs), targets)
        loss.backward()
        optimizer.step()
        yield loss.item()


first, is_same = list(train()), True
Path("ready").touch()
while not Path("stop").exists():
    is_same &= list(train()) == first
print("correct" if is_same else "wrong")
