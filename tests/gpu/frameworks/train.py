"""Trains a small transformer in PyTorch: train.py eager|compile|graphs STEPS [BATCH SECONDS]

With SECONDS it goes on for that long after the steps, and prints its progress.
"""

import sys

import torch
from looping import loop
from torch import nn

MODE = sys.argv[1]
STEPS = int(sys.argv[2])
BATCH = int(sys.argv[3]) if len(sys.argv) > 3 else 32
SECONDS = float(sys.argv[4]) if len(sys.argv) > 4 else 0
WIDTH, LAYERS, VOCABULARY, LENGTH = 1024, 4, 8192, 512

torch.manual_seed(0)
with torch.device("cuda"):
    layer = nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, dropout=0.0, batch_first=True)
    model = nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH),
        nn.TransformerEncoder(layer, 1 if MODE == "compile" else LAYERS),
        nn.Linear(WIDTH, VOCABULARY),
    )
    tokens = torch.randint(VOCABULARY, (BATCH, LENGTH))
optimizer = torch.optim.AdamW(model.parameters(), 1e-6, capturable=MODE == "graphs")


def loss_of(batch):
    with torch.autocast("cuda", torch.bfloat16):
        return nn.functional.cross_entropy(model(batch).flatten(0, 1), batch.flatten())


def step():
    optimizer.zero_grad()
    with torch.cuda.nvtx.range("forward"):
        loss = loss_of(tokens)
    loss.backward()
    with torch.cuda.nvtx.range("optimizer"):
        optimizer.step()
    return loss.detach()


def captured(function):
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        function()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        result = function()

    def replay():
        graph.replay()
        return result

    return replay


if MODE == "compile":
    loss_of = torch.compile(loss_of)
elif MODE == "graphs":
    step = captured(step)

losses = [step().item() for _ in range(STEPS)]
# Attention's backward pass adds with atomics, so later digits vary from run to run.
if losses:
    print(f"loss {losses[-1]:.1f}", flush=True)

if SECONDS:
    loop(lambda: step().item(), SECONDS)
