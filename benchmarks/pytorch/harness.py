"""What races against PyTorch share: the command line, seeded sizes, timing, and each family's summary."""

import argparse
import ctypes
import math
import random
import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

Call = Callable[[], object]

# Within so much of a target counts as meeting it.
TOLERANCE = 0.98


class Draw(random.Random):
    """The random sizes of one family, which don't depend on which others run."""

    def between(self, low: float, high: float, step: int = 1) -> int:
        """A multiple of `step`. Each doubling between the bounds is as likely as any other."""
        return step * max(round(math.exp(self.uniform(math.log(low), math.log(high))) / step), 1)


def parse_arguments(description: str | None, library: str, families: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("library", help=f"such as build/benchmarks/{library}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--families", nargs="+", choices=families, default=families)
    return parser.parse_args()


def start_run(seed: int) -> None:
    """Seeds the operands' values, and says what the figures are measured on."""
    torch.manual_seed(seed)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, seed {seed}")


def view_of(tensor: torch.Tensor) -> list[int]:
    """The words of a `cb::tensor_view`."""
    return [tensor.data_ptr(), *tensor.shape, *tensor.stride()]


def words(values: Sequence[int]) -> "ctypes.Array[ctypes.c_int64]":
    return (ctypes.c_int64 * len(values))(*values)


def call_cb(function: Any, *arguments: object) -> None:
    """The function returns null, or else what was wrong."""
    function.restype = ctypes.c_char_p
    if complaint := function(*arguments):
        raise RuntimeError(complaint.decode())


def microseconds(*contenders: Sequence[Call], rounds: int = 8) -> list[float]:
    """The median time for one of each contender's calls, which run back to back.

    Contenders take turns, so all meet the same clocks. Before each turn the L2 cache is emptied, and the GPU
    idles while the host enqueues the calls.
    """
    filler = torch.zeros(32 << 20, device="cuda")
    times: list[list[float]] = [[] for _ in contenders]
    turns = list(zip(contenders, times, strict=True))
    for _ in range(rounds + 1):
        turns.reverse()
        for calls, seen in turns:
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            filler.sum()
            torch.cuda._sleep(400_000 * len(calls))
            start.record()
            for call in calls:
                call()
            end.record()
            end.synchronize()
            seen.append(1000 * start.elapsed_time(end) / len(calls))
    return [statistics.median(seen[1:]) for seen in times]


@dataclass
class Family:
    """Its targets are multiples of the peer's speed."""

    name: str
    peer: str
    mean_target: float
    tenth_target: float = 0
    ratios: list[tuple[float, str]] = field(default_factory=list)

    def race(self, case: str, ours: Sequence[Call], theirs: Sequence[Call]) -> None:
        our_time, their_time = microseconds(ours, theirs)
        self.ratios.append((their_time / our_time, case))
        print(f"  {case:48} cb {our_time:8.1f} us, {self.peer} {their_time:8.1f} us, {their_time / our_time:.2f} x")

    def sum_up(self) -> bool:
        """Prints the figures, and returns whether they meet the targets."""
        ranked = sorted(self.ratios)
        mean, tenth = statistics.geometric_mean(ratio for ratio, _ in ranked), ranked[len(ranked) // 10][0]
        is_met = mean >= TOLERANCE * self.mean_target and tenth >= TOLERANCE * self.tenth_target
        print(
            f"{self.name}: {len(ranked)} cases, as multiples of {self.peer}'s speed: geometric mean {mean:.3f},",
            f"tenth percentile {tenth:.3f}, worst {ranked[0][0]:.3f} at {ranked[0][1]};",
            f"{'meeting' if is_met else 'MISSING'} the targets of {self.mean_target} and {self.tenth_target}",
            flush=True,
        )
        return is_met


# A family, the number of its cases, and what draws and races one of them.
Survey = tuple[Family, int, Callable[[Family, Draw, ctypes.CDLL], None]]


def run_surveys(description: str | None, library_name: str, surveys: Sequence[Survey]) -> None:
    """Races the families that the command line chooses, and exits with a failure if one misses a target."""
    given = parse_arguments(description, library_name, [family.name for family, _, _ in surveys])
    library = ctypes.CDLL(given.library)
    start_run(given.seed)
    are_met = []
    for family, count, race in surveys:
        if family.name in given.families:
            draw = Draw(f"{family.name} {given.seed}")
            for _ in range(count):
                race(family, draw, library)
            are_met.append(family.sum_up())
    sys.exit(not all(are_met))
