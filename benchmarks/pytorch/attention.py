#!/usr/bin/env python3
"""Races cb's attention against cuDNN and FlexAttention on seeded random cases, in bf16.

It needs PyTorch and a GPU, and fails if a result is wrong or a target is missed.
"""

import ctypes
import functools
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from harness import Call, Draw, Family, call_cb, parse_arguments, start_run, view_of, words
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

UNLIMITED = 1 << 40
WIDTHS = (64, 128, 256)


@dataclass(frozen=True)
class Case:
    batch: int
    key_heads: int
    sharers: int  # heads of queries for each of those
    m: int
    n: int
    d: int
    heads_between_tokens: bool
    before: int = UNLIMITED
    after: int = UNLIMITED
    cap: float = 0
    lengths: tuple[int, ...] = ()

    def __str__(self) -> str:
        text = f"{self.batch}x{self.key_heads}x{self.sharers} of {self.m}x{self.n}x{self.d}"
        text += " BSHD" if self.heads_between_tokens else " BHSD"
        return text + (f" window {self.before + 1}" if self.before < UNLIMITED else " causal" * (self.after == 0))

    def key_and_value_bytes(self) -> int:
        return 4 * self.key_heads * self.d * (sum(self.lengths) or self.batch * self.n)


class Operands:
    """Each is batches by heads by positions by width."""

    def __init__(self, case: Case) -> None:
        def random(heads: int, positions: int) -> torch.Tensor:
            middle = (positions, heads) if case.heads_between_tokens else (heads, positions)
            values = torch.randn(case.batch, *middle, case.d, device="cuda", dtype=torch.bfloat16)
            return values.transpose(1, 2) if case.heads_between_tokens else values

        self.case = case
        self.q, self.out = (random(case.key_heads * case.sharers, case.m) for _ in range(2))
        self.k, self.v = (random(case.key_heads, case.n) for _ in range(2))
        self.lengths = torch.tensor(case.lengths, device="cuda", dtype=torch.int32)

    def by_cb(self, library: ctypes.CDLL) -> Call:
        case = self.case
        views = (view_of(x.unflatten(1, (case.key_heads, -1))) for x in (self.q, self.k, self.v, self.out))
        x = words([word for view in views for word in view] + [torch.cuda.current_stream().cuda_stream])
        if case.lengths:
            return lambda: call_cb(library.attend_up_to, x, ctypes.c_void_p(self.lengths.data_ptr()))
        if case.cap:
            return lambda: call_cb(library.attend_with_cap, x, ctypes.c_float(case.cap))
        return lambda: call_cb(library.attend_in_band, x, ctypes.c_int64(case.before), ctypes.c_int64(case.after))

    def check(self, who: str, result: torch.Tensor) -> None:
        """Against doubles, for some rows of some heads, and for NaN everywhere."""
        case, draw = self.case, Draw(0)
        worst = 0.0
        for _ in range(4):
            batch, head = draw.randrange(case.batch), draw.randrange(case.key_heads * case.sharers)
            n = case.lengths[batch] if case.lengths else case.n
            rows = torch.tensor([0, case.m - 1, *(draw.randrange(case.m) for _ in range(30))], device="cuda")
            k, v = (x[batch, head // case.sharers, :n].double() for x in (self.k, self.v))
            scores = self.q[batch, head, rows].double() @ k.T * case.d**-0.5
            scores = case.cap * (scores / case.cap).tanh() if case.cap else scores
            ahead = torch.arange(n, device="cuda") - (rows[:, None] + n - case.m)
            expected = scores.masked_fill((ahead < -case.before) | (ahead > case.after), -torch.inf).softmax(1) @ v
            worst = max(worst, ((result[batch, head, rows] - expected).norm(dim=1) / expected.norm(dim=1)).max().item())
        if worst > 0.01 or result.isnan().any():
            sys.exit(f"{who} is wrong at {case}, by {worst:.2g} or by a NaN")


def by_cudnn(x: Operands) -> Call:
    def call() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return torch.nn.functional.scaled_dot_product_attention(
                x.q, x.k, x.v, is_causal=x.case.after == 0, enable_gqa=x.case.sharers > 1
            )

    return call


def by_copy(x: Operands) -> Call:
    """Reads and writes, in all, as many bytes as the keys and values have."""
    source, target = (torch.rand(x.case.key_and_value_bytes() // 8, device="cuda") for _ in range(2))

    def call() -> None:
        target.copy_(source)

    return call


def by_flex(x: Operands) -> Call:
    """Compiled for this case alone. Its block mask is made beforehand, and isn't timed."""
    before, cap = x.case.before, x.case.cap

    def sees(_batch: torch.Tensor, _head: torch.Tensor, i: torch.Tensor, j: torch.Tensor) -> torch.Tensor:
        return (j <= i) & (j >= i - before) if before < UNLIMITED else j <= i

    def capped(score: torch.Tensor, *_indices: torch.Tensor) -> torch.Tensor:
        return cap * torch.tanh(score * (1 / cap))

    blocks = create_block_mask(sees, None, None, x.case.m, x.case.n)
    compiled = torch.compile(flex_attention, dynamic=False)
    return lambda: compiled(x.q, x.k, x.v, score_mod=capped if cap else None, block_mask=blocks)


def compile_flex(case: Case) -> None:
    """Leaves it in PyTorch's cache on disk."""
    by_flex(Operands(case))()


def prompt(draw: Draw, number: int, shortest: int = 512, **options: int) -> Case:
    """From 8192 to 32,768 tokens of width 2048. Half the lengths are multiples of 128."""
    n, d = draw.between(shortest, 16384, draw.choice((1, 128))), WIDTHS[number % 3]
    batch = max(draw.between(8192, 32768) // n, 1)
    return Case(batch, 2048 // d, 1, n, n, d, draw.random() < 0.5, **options)  # type: ignore[arg-type]


def prompts(draw: Draw) -> Iterator[Case]:
    return (prompt(draw, number, after=UNLIMITED * (number % 2)) for number in range(48))


def windows(draw: Draw) -> Iterator[Case]:
    for number in range(6):
        window = draw.between(256, 4096)
        yield prompt(draw, number, 2 * window, before=window - 1, after=0)


def caps(draw: Draw) -> Iterator[Case]:
    return (prompt(draw, number, after=0, cap=draw.choice((30, 50))) for number in range(6))


def steps(draw: Draw, is_ragged: bool) -> Iterator[Case]:
    """One to four queries, over 16 MiB to 1 GiB of keys and values."""
    number = 0
    while number < 40:
        batch, n = draw.between(1, 256), draw.between(512, 65536)
        heads = (draw.choice((1, 2, 4, 8)), draw.choice((2, 4, 8, 16)))
        lengths = tuple(draw.randint(4, n) for _ in range(batch)) if is_ragged else ()
        after = 0 if is_ragged else UNLIMITED  # PyTorch can't line a causal mask up with the last key
        case = Case(
            batch, *heads, draw.randint(1, 4), n, WIDTHS[number % 3], draw.random() < 0.5, UNLIMITED, after, 0, lengths
        )
        if 16 << 20 <= case.key_and_value_bytes() <= 1 << 30:
            number += 1
            yield case


FAMILIES: list[tuple[Family, Callable[[Draw], Iterator[Case]], Callable[[Operands], Call]]] = [
    (Family("prompts", "cuDNN", 0.90, 0.80), prompts, by_cudnn),
    (Family("steps", "cuDNN", 1.00, 0.85), functools.partial(steps, is_ragged=False), by_cudnn),
    (Family("ragged-steps", "a copy", 0.85, 0.65), functools.partial(steps, is_ragged=True), by_copy),
    (Family("windows", "FlexAttention", 1.4), windows, by_flex),
    (Family("caps", "FlexAttention", 1.5), caps, by_flex),
]


def race(family: Family, case: Case, library: ctypes.CDLL, by_peer: Callable[[Operands], Call]) -> None:
    operands = [Operands(case) for _ in range(4)]  # so that no call finds its own in the cache
    ours, theirs = [x.by_cb(library) for x in operands], [by_peer(x) for x in operands]
    first = operands[0]
    first.out.fill_(torch.nan)
    ours[0]()
    first.check("cb", first.out)
    if isinstance(result := theirs[0](), torch.Tensor):
        first.check(family.peer, result)
    family.race(str(case), ours, theirs)


def main() -> None:
    given = parse_arguments(__doc__, "libcb_attention.so", [family.name for family, _, _ in FAMILIES])
    library = ctypes.CDLL(given.library)
    chosen = [
        (f, list(draw(Draw(f"{f.name} {given.seed}"))), peer) for f, draw, peer in FAMILIES if f.name in given.families
    ]

    if to_compile := [case for _, cases, peer in chosen if peer is by_flex for case in cases]:
        with multiprocessing.get_context("spawn").Pool(min(len(to_compile), multiprocessing.cpu_count())) as pool:
            pool.map(compile_flex, to_compile, chunksize=1)
    torch._dynamo.config.recompile_limit = 100  # past it, FlexAttention would run uncompiled
    start_run(given.seed)
    are_met = []
    for family, cases, by_peer in chosen:
        for case in cases:
            race(family, case, library, by_peer)
        are_met.append(family.sum_up())
    sys.exit(not all(are_met))


if __name__ == "__main__":
    main()
