#!/usr/bin/env python3
"""Races cb's ragged products in bf16, on seeded random groups: against PyTorch's `_grouped_mm`, and against cb's own
batch of even groups.

This needs PyTorch and a GPU, and fails if a result is wrong or a target is missed.
"""

import ctypes
import itertools
import sys
from dataclasses import dataclass
from functools import partial

import torch
from harness import Draw, Family, Survey, call_cb, run_surveys, view_of, words

MOST_ROWS, MOST_WEIGHTS = 1 << 17, 1 << 30


@dataclass(frozen=True)
class Groups:
    lengths: list[int]
    n: int
    k: int
    is_skewed: bool
    depth_last: bool  # as in `torch.nn.Linear`

    def __str__(self) -> str:
        spread = f"{'skewed' if self.is_skewed else 'even'} {min(self.lengths)} to {max(self.lengths)}"
        return f"{len(self.lengths)} groups, {spread}, n {self.n}, k {self.k}" + " NK" * self.depth_last


def draw_groups(draw: Draw, fewest: int, most: int) -> Groups:
    """Even groups lie within a tenth of their mean, as a balanced router's do. Skewed ones are log-normal."""
    while True:
        count, mean, is_skewed = draw.between(8, 256), draw.between(fewest, most), draw.random() < 0.5
        n, k = draw.between(512, 8192, 128), draw.between(512, 8192, 128)
        shares = [draw.lognormvariate(-0.5, 1) if is_skewed else draw.uniform(0.9, 1.1) for _ in range(count)]
        lengths = [min(max(round(mean * share), fewest), most) for share in shares]
        if sum(lengths) <= MOST_ROWS and count * n * k <= MOST_WEIGHTS:
            return Groups(lengths, n, k, is_skewed, draw.random() < 0.5)


class Operands:
    def __init__(self, groups: Groups) -> None:
        def random(*shape: int) -> torch.Tensor:
            return torch.randn(*shape, device="cuda", dtype=torch.bfloat16)

        count = len(groups.lengths)
        self.cuts = [0, *itertools.accumulate(groups.lengths)]
        self.a = random(self.cuts[-1], groups.k)
        self.b = random(count, groups.n, groups.k).mT if groups.depth_last else random(count, groups.k, groups.n)
        self.c = torch.full((self.cuts[-1], groups.n), torch.nan, device="cuda", dtype=torch.bfloat16)
        self.offsets = torch.tensor(self.cuts, device="cuda", dtype=torch.int32)
        self.ends = self.offsets[1:].clone()
        self.ragged = self.arguments(self.cuts[-1])
        self.even = self.arguments(self.cuts[-1] // count * count)

    def arguments(self, rows: int) -> "ctypes.Array[ctypes.c_int64]":
        views = (self.a[:rows], self.c[:rows], self.b, self.offsets)
        return words([*(word for view in views for word in view_of(view)), torch.cuda.current_stream().cuda_stream])

    def by_pytorch(self) -> torch.Tensor:
        return torch._grouped_mm(self.a, self.b, self.ends)

    def check(self, who: str, result: torch.Tensor) -> None:
        """Against floats, for each group's first and last row, and for NaN everywhere."""
        for g, (first, last) in enumerate(itertools.pairwise(self.cuts)):
            rows = [first, last - 1]
            expected = self.a[rows].float() @ self.b[g].float()
            if not (result[rows] - expected).norm() <= 0.01 * expected.norm():
                sys.exit(f"{who} is wrong in group {g}")
        if result.isnan().any():
            sys.exit(f"{who} left a NaN")


def race(fewest: int, most: int, family: Family, draw: Draw, library: ctypes.CDLL) -> None:
    groups = draw_groups(draw, fewest, most)
    operands = [Operands(groups) for _ in range(3)]  # so that no call finds its own in the cache
    ours = [lambda x=x: call_cb(library.multiply_segments, x.ragged) for x in operands]
    ours[0]()
    operands[0].check("cb", operands[0].c)
    if family.name == "grouped":
        family.race(str(groups), ours, [x.by_pytorch for x in operands])
    else:
        family.race(str(groups), ours, [lambda x=x: call_cb(library.multiply_batch, x.even) for x in operands])


SURVEYS: list[Survey] = [
    (Family("grouped", "_grouped_mm", 1.05, 0.90), 30, partial(race, 1, 8192)),
    (Family("against-even", "cb's batch", 0.92, 0.85), 30, partial(race, 100, 5000)),
]


if __name__ == "__main__":
    run_surveys(__doc__, "libcb_ragged.so", SURVEYS)
