#!/usr/bin/env python3
"""Races cb's `einsum` against PyTorch's, to a contiguous result, on seeded random contractions of ranks 3 to 6.

Each operand is contiguous, with its letters in a random order. Neither side rounds floats to tf32. This needs PyTorch
and a GPU, and fails if a result is wrong or a target is missed.
"""

import ctypes
import math
import sys
from dataclasses import dataclass

import torch
from harness import Draw, Family, Survey, call_cb, run_surveys, view_of, words

# The strings that `einsum.cu` has, without batches and with them, and their letters: for batches, rows, columns
# and depth.
STRINGS = ("mnoijk,ijkpqr->mnopqr", "abmnij,abijpq->abmnpq")
GROUPS = (("", "mno", "pqr", "ijk"), ("ab", "mn", "pq", "ij"))
# Each type, the most error that it may leave, and the most terms of a case.
TYPES = {"bfloat16": (1e-2, 4e11), "float32": (1e-4, 4e10), "float64": (1e-10, 4e10)}


@dataclass(frozen=True)
class Contraction:
    operands: list[str]  # the letters of a, b and the result
    extents: dict[str, int]
    has_batches: bool
    type: str

    @property
    def string(self) -> str:
        return "{},{}->{}".format(*self.operands)

    def shape(self, letters: str) -> list[int]:
        return [self.extents[letter] for letter in letters]

    def __str__(self) -> str:
        return f"{self.type} {self.string} " + " ".join(f"{letter}{extent}" for letter, extent in self.extents.items())


def draw_contraction(draw: Draw, type_name: str) -> Contraction:
    """Its largest operand has 4 to 128 million elements. A third have extents that needn't be multiples of 8."""
    has_batches, step = draw.random() < 0.5, draw.choice((8, 8, 1))
    while True:
        batches, rows, columns, depth = (
            group[: draw.randint(1, len(group))] if group else "" for group in GROUPS[has_batches]
        )
        operands = [batches + rows + depth, batches + columns + depth, batches + rows + columns]
        extents = {letter: draw.between(8, 512, step) for letter in batches + rows + columns + depth}
        largest = max(math.prod(extents[letter] for letter in letters) for letters in operands)
        fits = 1 << 22 <= largest <= 1 << 27 and math.prod(extents.values()) <= TYPES[type_name][1]
        if fits and min(map(len, operands)) >= 3:
            shuffled = ["".join(draw.sample(letters, len(letters))) for letters in operands]
            return Contraction(shuffled, extents, has_batches, type_name)


class Operands:
    def __init__(self, case: Contraction) -> None:
        self.case = case
        tensors = [torch.randn(case.shape(x), device="cuda", dtype=getattr(torch, case.type)) for x in case.operands]
        self.a, self.b, self.out = tensors
        self.out.fill_(torch.nan)
        fixed = STRINGS[case.has_batches].replace("->", ",").split(",")
        views = map(self.with_letters, tensors, case.operands, fixed)
        stream = torch.cuda.current_stream().cuda_stream
        self.arguments = words([*(word for view in views for word in view_of(view)), case.has_batches, stream])

    @staticmethod
    def with_letters(x: torch.Tensor, own: str, wanted: str) -> torch.Tensor:
        """The same memory, with an axis for each wanted letter."""
        all_letters = own + "".join(letter for letter in wanted if letter not in own)
        return x[(..., *[None] * (len(wanted) - len(own)))].permute([all_letters.index(letter) for letter in wanted])

    def by_pytorch(self) -> torch.Tensor:
        return torch.einsum(self.case.string, self.a, self.b).contiguous()

    def check(self) -> None:
        expected = torch.einsum(self.case.string, self.a.double(), self.b.double())
        if not (self.out - expected).norm() <= TYPES[self.case.type][0] * expected.norm():
            sys.exit(f"cb is wrong at {self.case}")


def race(family: Family, case: Contraction, library: ctypes.CDLL) -> None:
    operands = [Operands(case) for _ in range(3)]  # so that no call finds its own in the cache
    ours = [lambda x=x: call_cb(library[f"contract_{case.type}"], x.arguments) for x in operands]
    ours[0]()
    operands[0].check()
    family.race(str(case), ours, [x.by_pytorch for x in operands])


def race_each_type(family: Family, draw: Draw, library: ctypes.CDLL) -> None:
    for type_name in TYPES:
        race(family, draw_contraction(draw, type_name), library)


SURVEYS: list[Survey] = [(Family("contractions", "PyTorch", 1.5, 0.95), 20, race_each_type)]


if __name__ == "__main__":
    run_surveys(__doc__, "libcb_einsum.so", SURVEYS)
