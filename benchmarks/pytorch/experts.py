#!/usr/bin/env python3
"""Races the mixture-of-experts layer of `examples/experts` against the same in PyTorch, with `_grouped_mm`.

Each side is one CUDA graph. This needs PyTorch and a GPU, and fails if the two disagree or cb is the slower.
"""

import ctypes
import sys

import torch
from harness import TOLERANCE, call_cb, microseconds, parse_arguments, start_run, view_of, words

WIDTH, HIDDEN, EXPERTS, PICKS = 2048, 1024, 64, 2


def random(*shape: int, scale: float = 1) -> torch.Tensor:
    return (scale * torch.randn(*shape, device="cuda")).bfloat16()


def by_pytorch(x: torch.Tensor, router: torch.Tensor, up: torch.Tensor, down: torch.Tensor) -> torch.Tensor:
    scores, picked = torch.mm(x, router, out_dtype=torch.float32).topk(PICKS)
    gates = scores.softmax(1).bfloat16()
    experts, order = picked.flatten().short().sort(stable=True)
    numbers = torch.arange(EXPERTS, device="cuda", dtype=torch.int16)
    ends = torch.searchsorted(experts, numbers, right=True, out_int32=True)
    rows = torch.empty_like(order).scatter_(0, order, torch.arange(len(order), device="cuda"))
    hidden = torch.nn.functional.gelu(
        torch._grouped_mm(x.index_select(0, order // PICKS), up, ends), approximate="tanh"
    )
    answers = torch._grouped_mm(hidden, down, ends).index_select(0, rows)
    return torch.bmm(gates.unsqueeze(1), answers.view(-1, PICKS, WIDTH)).squeeze(1)


def race(tokens: int, library: ctypes.CDLL) -> bool:
    x, router = random(tokens, WIDTH), random(WIDTH, EXPERTS, scale=WIDTH**-0.5)
    up, down = random(EXPERTS, WIDTH, HIDDEN, scale=WIDTH**-0.5), random(EXPERTS, HIDDEN, WIDTH, scale=HIDDEN**-0.5)
    out = torch.full_like(x, torch.nan)
    by_pytorch(x, router, up, down)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        expected = by_pytorch(x, router, up, down)
    torch.cuda.synchronize()

    call_cb(library.capture, words([*(word for view in (router, up, down, x, out) for word in view_of(view)), PICKS]))
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    ours, theirs = microseconds([lambda: call_cb(library.launch, stream)] * 4, [graph.replay] * 4)
    library.release()

    # Two scores may be so close that their last bits pick another expert.
    differences = (out.float() - expected).norm(dim=1) / expected.float().norm(dim=1)
    if not (differences < 0.02).float().mean() > 0.99:
        sys.exit(f"cb and PyTorch disagree at {tokens} tokens")
    print(f"  {tokens} tokens: cb {ours:.1f} us, PyTorch {theirs:.1f} us, {theirs / ours:.2f} x")
    return theirs / ours >= TOLERANCE


def main() -> None:
    given = parse_arguments(__doc__, "libcb_experts.so", ["128", "8192"])
    library = ctypes.CDLL(given.library)
    start_run(given.seed)
    are_met = [race(int(tokens), library) for tokens in given.families]
    sys.exit(not all(are_met))


if __name__ == "__main__":
    main()
