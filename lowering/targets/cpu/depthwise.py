"""A depthwise convolution, with its channels last, as shifted multiplies."""

from __future__ import annotations

import functools

from ....compiler.ir import Value
from ....compiler.types import Shape
from ... import hlo
from ...legalizations.convolutions import Convolution, Method
from ...taps import pad_for
from ...windows import STILL
from .shifts import Overlap, offsets_of, tap_views, total


def _repeated(conv: Convolution, x: Value) -> Value:
    """The input with a channel for each of the output's."""
    outputs = conv.filter_shape[-1]
    if outputs == conv.groups:
        return x
    copies = hlo.broadcast_in_dim(x, (*x.shape, outputs // conv.groups), range(x.rank))
    return hlo.reshape(copies, (*x.shape[:-1], outputs))


def _forward(conv: Convolution, x: Value, filter: Value) -> Value:
    taps = tap_views(_repeated(conv, x), conv.window)
    weights = hlo.split(hlo.reshape(filter, (len(taps), filter.shape[-1])), 0, [1] * len(taps))
    return total(map(hlo.multiply, taps, weights))


def _to_input(conv: Convolution, filter: Value, dy: Value) -> Value:
    overlap = Overlap(conv.window, (*conv.input_shape[:-1], dy.shape[-1]))
    products = list(map(hlo.multiply, overlap.of_positions(dy), overlap.of_taps(filter)))
    dx = overlap.add(overlap.masked(products))
    if dx.shape == conv.input_shape:
        return dx
    return hlo.reduce_sum(hlo.reshape(dx, (*conv.input_shape, dy.shape[-1] // conv.groups)), [-1])


def _to_filter(conv: Convolution, x: Value, dy: Value) -> Value:
    # XLA's library of reductions reads through a pad, but a slice is copied first. So each tap
    # shifts `dy` by padding it, and the input is sliced only once for each place in a stride.
    padded = pad_for(_repeated(conv, x), [STILL, *conv.window, STILL])
    strides = (1, *(dim.stride for dim in conv.window), 1)

    @functools.cache
    def phase(starts: Shape) -> Value:
        return hlo.slice(padded, starts, padded.shape, strides)

    sums = []
    for offset in offsets_of(conv.window):
        low, starts = zip(*map(divmod, (0, *offset, 0), strides), strict=True)
        seen = phase(starts)
        high = [
            whole - own - lag for whole, own, lag in zip(seen.shape, dy.shape, low, strict=True)
        ]
        sums.append(hlo.reduce_sum(hlo.multiply(seen, hlo.pad(dy, low, high)), range(x.rank - 1)))
    return hlo.reshape(hlo.concatenate(sums, 0), conv.filter_shape)


SHIFTED = Method(_forward, _to_input, _to_filter)
