"""Merges the small groups of a convolution into fewer, whose filters are block-diagonal."""

from __future__ import annotations

from dataclasses import replace

from ....compiler import dtypes
from ....compiler.ir import Value
from ... import hlo
from ...legalizations.convolutions import Convolution, Method


def _merged(conv: Convolution, width: int) -> Convolution:
    *taps, inputs, outputs = conv.filter_shape
    most = max(width // (outputs // conv.groups), 1)
    count = max(count for count in range(1, most + 1) if conv.groups % count == 0)
    return replace(conv, filter_shape=(*taps, count * inputs, outputs), groups=conv.groups // count)


def _diagonal(conv: Convolution, merged: Convolution) -> Value:
    """Marks the blocks of the merged filter, with its input channels split by group."""
    *taps, inputs, outputs = conv.filter_shape
    count = conv.groups // merged.groups
    shape, axis = (*taps, count, inputs, outputs), len(taps)
    group_of_output = hlo.iota(dtypes.I32, shape, axis + 2) // (outputs // conv.groups)
    return hlo.equal(group_of_output % count, hlo.iota(dtypes.I32, shape, axis))


def with_groups_merged(method: Method, width: int) -> Method:
    """The method on groups of up to `width` features, which take one vector as narrower ones do."""

    def widened(conv: Convolution, filter: Value) -> tuple[Convolution, Value]:
        merged = _merged(conv, width)
        if merged == conv:
            return conv, filter
        diagonal = _diagonal(conv, merged)
        axes = [axis for axis in range(diagonal.rank) if axis != len(conv.window)]
        repeated = hlo.broadcast_in_dim(filter, diagonal.shape, axes)
        return merged, hlo.reshape(hlo.select(diagonal, repeated, 0), merged.filter_shape)

    def forward(conv: Convolution, x: Value, filter: Value) -> Value:
        merged, filter = widened(conv, filter)
        return method.forward(merged, x, filter)

    def to_input(conv: Convolution, filter: Value, dy: Value) -> Value:
        return method.to_input(*widened(conv, filter), dy)

    def to_filter(conv: Convolution, x: Value, dy: Value) -> Value:
        merged = _merged(conv, width)
        gradient = method.to_filter(merged, x, dy)
        if merged == conv:
            return gradient
        diagonal = _diagonal(conv, merged)
        blocks = hlo.select(diagonal, hlo.reshape(gradient, diagonal.shape), 0)
        return hlo.reduce_sum(blocks, [len(conv.window)])

    return Method(forward, to_input, to_filter)
