#!/usr/bin/env python3
"""Races cb's ragged products in bf16, on seeded random groups: against PyTorch's `_grouped_mm`, and against cb's own
batch of even groups.

This needs PyTorch and a GPU, and fails if a result is wrong or a target is missed.
"""

import ctypes
import itertools
import sys
from dataclasses import dataclass

import torch
from harness import Draw, Family, call_cb, parse_arguments, start_run, view_of, words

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


FAMILIES = [
    (Family("grouped", "_grouped_mm", 1.05, 0.90), 1, 8192),
    (Family("against-even", "cb's batch", 0.92, 0.85), 100, 5000),
]


def race(family: Family, groups: Groups, library: ctypes.CDLL) -> None:
    operands = [Operands(groups) for _ in range(3)]  # so that no call finds its own in the cache
    ours = [lambda x=x: call_cb(library.multiply_segments, x.ragged) for x in operands]
    ours[0]()
    operands[0].check("cb", operands[0].c)
    if family.name == "grouped":
        family.race(str(groups), ours, [x.by_pytorch for x in operands])
    else:
        family.race(str(groups), ours, [lambda x=x: call_cb(library.multiply_batch, x.even) for x in operands])


def main() -> None:
    given = parse_arguments(__doc__, "libcb_ragged.so", [family.name for family, _, _ in FAMILIES])
    library = ctypes.CDLL(given.library)
    start_run(given.seed)
    are_met = []
    for family, fewest, most in FAMILIES:
        if family.name in given.families:
            draw = Draw(f"{family.name} {given.seed}")
            for _ in range(30):
                race(family, draw_groups(draw, fewest, most), library)
            are_met.append(family.sum_up())
    sys.exit(not all(are_met))


if __name__ == "__main__":
    main()
