#!/usr/bin/env python3
"""Races cb's convolutions against cuDNN's on seeded random layers of image networks: bf16, with channels last.

cuDNN times its own kernels for each layer first, and keeps the fastest. This needs PyTorch and a GPU, and fails if a
result is wrong or a target is missed.
"""

import ctypes
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from harness import Draw, Family, Survey, call_cb, run_surveys, view_of, words


@dataclass(frozen=True)
class Layer:
    batch: int
    side: int
    channels: int
    outputs: int
    size: int
    stride: int = 1
    dilation: int = 1
    groups: int = 1

    def __str__(self) -> str:
        text = f"{self.batch}x{self.side}x{self.side}x{self.channels} to {self.outputs}, {self.size} by {self.stride}"
        return text + f" dilated {self.dilation}" * (self.dilation > 1)

    @property
    def padding(self) -> int:
        return (self.size - 1) // 2 * self.dilation


class Operands:
    """They have PyTorch's order of axes. cb gets the weights as they lie, or else with their outputs last."""

    def __init__(self, layer: Layer, outputs_last: bool) -> None:
        def random(*shape: int) -> torch.Tensor:
            return torch.randn(*shape, device="cuda", dtype=torch.bfloat16).permute(0, 3, 1, 2)

        self.layer = layer
        self.x = random(layer.batch, layer.side, layer.side, layer.channels)
        self.w = random(layer.outputs, layer.size, layer.size, layer.channels // layer.groups)
        self.out = torch.full_like(self.by_cudnn(), torch.nan)
        self.our_w = self.w.permute(2, 3, 1, 0).contiguous() if outputs_last else self.w.permute(2, 3, 1, 0)
        views = (self.x.permute(0, 2, 3, 1), self.our_w, self.out.permute(0, 2, 3, 1))
        options = (layer.stride, layer.padding, layer.dilation, layer.groups, torch.cuda.current_stream().cuda_stream)
        self.arguments = words([*(word for view in views for word in view_of(view)), *options])

    def by_cudnn(self) -> torch.Tensor:
        pairs = ([number] * 2 for number in (self.layer.padding, self.layer.stride, self.layer.dilation))
        return torch.cudnn_convolution(self.x, self.w, *pairs, self.layer.groups, True, False, True)

    def check(self, who: str, result: torch.Tensor) -> None:
        """Against doubles, for the first image, a middle one and the last, and for NaN everywhere."""
        layer, some = self.layer, [0, self.layer.batch // 2, -1]
        patches = torch.nn.functional.unfold(
            self.x[some].double(), layer.size, layer.dilation, layer.padding, layer.stride
        )
        weights = self.w.double().reshape(layer.groups, layer.outputs // layer.groups, -1)
        expected = (weights @ patches.unflatten(1, (layer.groups, -1))).flatten(1, 2)
        worst = ((result[some].flatten(2) - expected).norm(dim=1) / expected.norm(dim=1)).max().item()
        if worst > 0.01 or result.isnan().any():
            sys.exit(f"{who} is wrong at {layer}, by {worst:.2g} or by a NaN")


def stage(draw: Draw) -> tuple[int, int, int]:
    """A batch, and the side and channels of one of a network's four stages."""
    depth = draw.randrange(4)
    picture, width = draw.choice((224, 224, 256, 288, 384)), draw.choice((64, 64, 96, 128))
    return draw.between(16, 256, 8), picture // 4 >> depth, width << depth


def dense(draw: Draw) -> Layer:
    batch, side, channels = stage(draw)
    return draw.choice(
        (
            *[Layer(batch, side, channels, channels, 3)] * 4,
            Layer(batch, side, channels, 2 * channels, 3, stride=2),
            Layer(batch, side, channels, channels, 3, dilation=2),
            Layer(batch, side, channels, channels, 5),
            Layer(batch, side, channels, 4 * channels, 1),
            Layer(batch, side, 4 * channels, channels, 1),
            Layer(batch, side, 4 * channels, 8 * channels, 1, stride=2),
        )
    )


def depthwise(draw: Draw) -> Layer:
    batch, side, channels = stage(draw)
    channels *= draw.choice((1, 2, 3))
    size, stride = draw.choice(((3, 1), (3, 1), (3, 2), (5, 1), (5, 2), (7, 1)))
    return Layer(batch, side, channels, channels, size, stride, groups=channels)


def first(draw: Draw) -> Layer:
    size, stride, outputs = draw.choice(((7, 2, 64), (7, 2, 64), (3, 2, 32), (3, 2, 64), (3, 1, 64), (4, 4, 96)))
    return Layer(draw.between(16, 256, 8), draw.choice((224, 224, 256, 288)), 3, outputs, size, stride)


def race(draw_layer: Callable[[Draw], Layer], family: Family, draw: Draw, library: ctypes.CDLL) -> None:
    layer, outputs_last = draw_layer(draw), draw.random() < 0.5
    operands = [Operands(layer, outputs_last) for _ in range(4)]  # so that no call finds its own in the cache
    ours = [lambda x=x: call_cb(library.convolve, x.arguments) for x in operands]
    ours[0]()
    operands[0].check("cb", operands[0].out)
    operands[0].check(family.peer, operands[0].by_cudnn())
    family.race(str(layer) + " HWIO" * outputs_last, ours, [x.by_cudnn for x in operands])


SURVEYS: list[Survey] = [
    (Family("dense", "cuDNN", 0.90, 0.75), 40, partial(race, dense)),
    (Family("depthwise", "cuDNN", 1.10, 0.90), 20, partial(race, depthwise)),
    (Family("first-layers", "cuDNN", 1.10, 0.90), 12, partial(race, first)),
]


if __name__ == "__main__":
    run_surveys(__doc__, "libcb_conv.so", SURVEYS)
