#!/usr/bin/env python3
"""Races the gpt2 program against PyTorch: GPT-2 small in bf16, on random weights, each as a CUDA graph.

Usage: race.py [PROGRAM]. It needs PyTorch and a GPU, and fails if a target is missed.
"""

import subprocess
import sys

import torch
import torch.nn.functional as F

PROGRAM = sys.argv[1] if len(sys.argv) > 1 else "build/examples/gpt2"
LAYERS, HEADS, WIDTH, VOCABULARY, CONTEXT = 12, 12, 768, 50257, 1024
DEPTH = WIDTH // HEADS
TOLERANCE = 0.98

# Texts, the first position, how many positions, and the least that cb's speed may be, as a multiple of PyTorch's.
JOBS = [(1, 1023, 1, 1.3), (32, 1023, 1, 1.1), (8, 0, 1024, 1.0)]


def random(*shape):
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16) * 0.02


def norm():
    scale, shift = random(WIDTH), random(WIDTH)
    return lambda x: F.layer_norm(x, (WIDTH,), scale, shift)


def linear(inputs, outputs):
    weight, bias = random(outputs, inputs), random(outputs)
    return lambda x: F.linear(x, weight, bias)


def pytorch_model(batch, first, count):
    """As in the program, only the last position gets logits, whose rows are padded to 16 bytes."""
    of_token, of_position, last_norm = random(VOCABULARY + -VOCABULARY % 8, WIDTH), random(CONTEXT, WIDTH), norm()
    layers = [
        (norm(), linear(WIDTH, 3 * WIDTH), linear(WIDTH, WIDTH), norm(), linear(WIDTH, 4 * WIDTH), linear(4 * WIDTH, WIDTH))
        for _ in range(LAYERS)
    ]
    caches, last = random(LAYERS, 2, batch, HEADS, CONTEXT, DEPTH), first + count
    tokens = torch.randint(VOCABULARY, (batch, count), device="cuda")

    def forward():
        x = of_token[tokens] + of_position[first:last]
        for (before_attention, query_key_value, after_attention, before_mlp, up, down), cache in zip(layers, caches):
            parts = query_key_value(before_attention(x)).view(batch, count, 3, HEADS, DEPTH).permute(2, 0, 3, 1, 4)
            cache[:, :, :, first:last] = parts[1:]
            y = F.scaled_dot_product_attention(parts[0], *cache[:, :, :, :last], is_causal=count > 1)
            x = x + after_attention(y.transpose(1, 2).reshape(x.shape))
            x = x + down(F.gelu(up(before_mlp(x)), approximate="tanh"))
        return F.linear(last_norm(x[:, -1]), of_token)

    return forward


def milliseconds_as_graph(work, warm_ups=10, runs=50):
    work()  # a first call may set libraries up, which can't be captured
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    for run in range(-warm_ups, runs):
        if run == 0:
            start.record()
        graph.replay()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / runs


print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
missed = False
for batch, first, count, target in JOBS:
    theirs = milliseconds_as_graph(pytorch_model(batch, first, count))
    ours = float(subprocess.check_output([PROGRAM, "time", str(batch), str(first), str(count)]))
    misses = theirs / ours < target * TOLERANCE
    missed |= misses
    line = f"{batch:2} x {count:4} tokens after {first:4}: cb {ours:.3f} ms, PyTorch {theirs:.3f} ms"
    print(f"{line}, {theirs / ours:.2f} x, {'MISSING' if misses else 'meeting'} the target of {target} x")
sys.exit(missed)
