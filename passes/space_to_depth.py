"""Gives a network's strided first convolution a stride of 1 and more input channels.

Each block of pixels that one stride covers becomes one pixel, and the filter is regrouped to match.
A matrix unit that is mostly idle on 3 channels then works on 12.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from ..compiler.block import Visitor
from ..compiler.ir import Function, Op, Value
from ..compiler.types import Ints, Shape
from ..lowering import hlo
from ..lowering.legalizations.convolutions import (
    STANDARD,
    Convolution,
    backprop_filter,
    forward,
)
from ..lowering.shapes import at_axes, inverse_permutation
from ..lowering.windows import WindowDimension
from .rewriting import contains, rewrite_with

_MOST_CHANNELS = 4  # Those of an image.
_CONVOLUTIONS = ("Conv2D", "DepthwiseConv2dNative", "Conv2DBackpropInput")
_BLOCKS_INWARD = (0, 1, 3, 2, 4, 5)  # Its own inverse.


def space_to_depth(function: Function) -> Function:
    if not contains(function, "Conv2D", "Conv2DBackpropFilter"):
        return function
    return rewrite_with(function, _regrouper)


def _regrouper(function: Function) -> Visitor:
    convolved: set[Value] = set()  # What has been through a convolution.

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name in _CONVOLUTIONS or not convolved.isdisjoint(op.operands):
            convolved.update(op.results)
        if op.name not in ("Conv2D", "Conv2DBackpropFilter") or op.operands[0] in convolved:
            return None
        is_forward = op.name == "Conv2D"
        if not _gains(op, operands[1] if is_forward else op.result):
            return None
        if is_forward:
            return [forward(*operands, method=_IN_BLOCKS, **op.attrs)]
        return [backprop_filter(*operands, method=_IN_BLOCKS, by_example=False, **op.attrs)]

    return visit


def _gains(op: Op, filter: Value) -> bool:
    layout, x = op.attrs["data_format"], op.operands[0]
    strides = at_axes(op.attrs["strides"], [layout.index("H"), layout.index("W")])
    return (
        math.prod(strides) > 1
        and set(op.attrs["dilations"]) == {1}
        and all(stride <= size for stride, size in zip(strides, filter.shape, strict=False))
        and x.shape[layout.index("C")] == filter.shape[2] <= _MOST_CHANNELS
        and not any(0 in value.shape for value in (*op.operands, op.result))
    )


def _in_blocks(conv: Convolution) -> Convolution:
    """The convolution with a stride of 1 and no padding that gives the same result."""
    taps = [-(-dim.size // dim.stride) for dim in conv.window]
    batch, outputs, *positions = at_axes(conv.output_shape, conv.axes)
    channels = conv.filter_shape[2] * math.prod(dim.stride for dim in conv.window)
    lengths = [count + size - 1 for count, size in zip(positions, taps, strict=True)]
    return replace(
        conv,
        input_shape=at_axes((batch, channels, *lengths), inverse_permutation(conv.axes)),
        filter_shape=(*taps, channels, outputs),
        window=[WindowDimension(size) for size in taps],
    )


def _blocked(x: Value, conv: Convolution, counts: Ints, low: Ints) -> Value:
    """[any, height, width, rest] as [any, *counts, *strides, rest], padded or cut to fit."""
    (rows, columns), (down, across) = counts, (dim.stride for dim in conv.window)
    high = [rows * down - low[0] - x.shape[1], columns * across - low[1] - x.shape[2]]
    padded = hlo.pad(x, [0, *low, 0], [0, *high, 0])
    split = hlo.reshape(padded, (x.shape[0], rows, down, columns, across, x.shape[3]))
    return hlo.transpose(split, _BLOCKS_INWARD)


def _input_in_blocks(conv: Convolution, x: Value) -> Value:
    channels_last: Shape = (conv.axes[0], *conv.axes[2:], conv.axes[1])
    shape = at_axes(_in_blocks(conv).input_shape, channels_last)
    low = [dim.low for dim in conv.window]
    blocks = _blocked(hlo.transpose(x, channels_last), conv, shape[1:3], low)
    return hlo.transpose(hlo.reshape(blocks, shape), inverse_permutation(channels_last))


def _forward(conv: Convolution, x: Value, filter: Value) -> Value:
    new = _in_blocks(conv)
    image = hlo.reshape(filter, (1, *filter.shape[:2], math.prod(filter.shape[2:])))
    regrouped = hlo.reshape(_blocked(image, conv, new.filter_shape[:2], [0, 0]), new.filter_shape)
    return STANDARD.forward(new, _input_in_blocks(conv, x), regrouped)


def _to_filter(conv: Convolution, x: Value, dy: Value) -> Value:
    new = _in_blocks(conv)
    (rows, columns), (down, across) = new.filter_shape[:2], (dim.stride for dim in conv.window)
    channels = conv.filter_shape[2:]
    regrouped = STANDARD.to_filter(new, _input_in_blocks(conv, x), dy)
    blocks = hlo.reshape(regrouped, (1, rows, columns, down, across, math.prod(channels)))
    shape = (rows * down, columns * across, *channels)
    padded = hlo.reshape(hlo.transpose(blocks, _BLOCKS_INWARD), shape)
    return hlo.slice(padded, [0] * 4, conv.filter_shape, [1] * 4)


_IN_BLOCKS = STANDARD._replace(forward=_forward, to_filter=_to_filter)
