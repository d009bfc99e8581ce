"""decode_graph.py SECONDS: replays a PyTorch graph of small kernels, and checks each result."""

import sys

import torch
from looping import loop
from torch import nn

WIDTH, LAYERS, ROWS = 2048, 48, 8

torch.manual_seed(0)
with torch.device("cuda"):
    layers = [(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU()) for _ in range(LAYERS)]
    model = nn.Sequential(*(each for layer in layers for each in layer)).bfloat16()
    inputs = torch.randn(ROWS, WIDTH, dtype=torch.bfloat16)
graph = torch.cuda.CUDAGraph()
with torch.no_grad():
    wanted = model(inputs)
    with torch.cuda.graph(graph):
        outputs = model(inputs)


def step():
    graph.replay()
    if not torch.equal(outputs, wanted):
        sys.exit("a replay gave another result")


loop(step, float(sys.argv[1]))
