"""Primitives that rearrange elements. Along each axis, the real ones always come first."""

from __future__ import annotations

import math

from ....compiler import dtypes
from ....compiler.ir import Op, Value
from ....compiler.sizes import bounded_in, is_bounded, surely_at_most
from ....compiler.types import Ints
from ....lowering import hlo
from ....lowering.indices import as_points
from ....lowering.shapes import other_axes, with_size
from ..lengths import Lengths, bounded_axes, capacity, padded_shape
from ..padder import Padder, cannot_mask, pads


def fitted(x: Value, axis: int, length: int, fill: Value | None = None) -> Value:
    """`x` with an axis cut or extended to a length."""
    if surely_at_most(length, x.shape[axis]):
        return hlo.slice_axis(x, axis, 0, length)
    return hlo.pad_axis(x, axis, 0, length - x.shape[axis], fill)


def starts_along(axis: int, start: Value, rank: int) -> list[Value]:
    return [start if index == axis else hlo.zeros_like(start) for index in range(rank)]


def window_at(x: Value, axis: int, start: Value, length: int, fill: Value | None = None) -> Value:
    """`length` elements along an axis from a run-time start. Those outside `x` are `fill`."""
    extended = hlo.pad_axis(x, axis, length, length, fill)
    starts = starts_along(axis, start + hlo.sizes(length), x.rank)
    return hlo.dynamic_slice(extended, starts, with_size(x.shape, axis, length))


def window(
    lengths: Lengths, x: Value, axis: int, start: int, length: int, fill: Value | None = None
) -> Value:
    """Like `window_at`, for a start that is a size."""
    if is_bounded(start):
        return window_at(x, axis, lengths[start], length, fill)
    if surely_at_most(start, 0):
        return fitted(hlo.pad_axis(x, axis, -start, 0, fill), axis, length, fill)
    return hlo.slice_axis(fitted(x, axis, start + length, fill), axis, start, start + length)


def dilated(x: Value, axis: int, gap: int, fill: Value) -> Value:
    none = [0] * x.rank
    return hlo.pad(x, none, none, with_size(none, axis, gap), fill)


@pads("stablehlo.broadcast_in_dim")
def broadcast(padder: Padder, op: Op, x: Value) -> Value:
    shape, axes = op.result.shape, op.attrs["broadcast_dimensions"]
    result = hlo.broadcast_in_dim(x, padded_shape(shape), axes)
    if not padder.has_cotangent(x):
        return result
    pairs = zip(axes, op.operands[0].shape, strict=True)
    kept = [axis for axis, size in pairs if size == shape[axis]]
    return padder.lengths.sealed(result, shape, other_axes(kept, len(shape)))


def _group_starts(shape: Ints) -> list[tuple[int, int]]:
    """The true and the padded number of elements before each bounded axis, and in all."""
    ends = [*bounded_axes(shape), len(shape)]
    return [(math.prod(shape[:end]), math.prod(padded_shape(shape[:end]))) for end in ends]


@pads("stablehlo.reshape")
def reshape(padder: Padder, op: Op, x: Value) -> Value:
    old, new, lengths = op.operands[0].shape, op.result.shape, padder.lengths
    shape = padded_shape(new)
    # A bounded axis may be split or merged with the static ones after it, and nothing moves.
    if _group_starts(old) == _group_starts(new):
        return hlo.reshape(x, shape)
    if x.size == 0:
        return hlo.full(shape, 0, x.dtype)
    position = hlo.full(shape, 0, dtypes.I32)
    for axis, size in enumerate(new):
        position = position * lengths[size] + hlo.iota(dtypes.I32, shape, axis)
    source = hlo.zeros_like(position)
    for axis in reversed(range(x.rank)):
        length = hlo.maximum(lengths[old[axis]], 1)
        source += hlo.remainder(position, length) * hlo.sizes(math.prod(x.shape[axis + 1 :]))
        position = hlo.divide(position, length)
    return lengths.sealed(hlo.gather(hlo.reshape(x, [x.size]), as_points(source)), new)


@pads("stablehlo.reverse")
def reverse(padder: Padder, op: Op, x: Value) -> Value:
    shape, axes = op.result.shape, op.attrs["dimensions"]
    x = hlo.reverse(x, axes)
    for axis in bounded_axes(shape, axes):
        x = window(padder.lengths, x, axis, x.shape[axis] - shape[axis], x.shape[axis])
    return x


def _strided(lengths: Lengths, x: Value, axis: int, start: int, stride: int, count: int) -> Value:
    if not is_bounded(stride):
        span = count * stride
        return hlo.slice_axis(window(lengths, x, axis, start, span), axis, 0, span, stride)
    positions = lengths[start] + hlo.iota(dtypes.I32, [count]) * lengths[stride]
    return hlo.move_axis(hlo.gather(hlo.move_axis(x, axis, 0), as_points(positions)), 0, axis)


@pads("stablehlo.slice")
def slice_(padder: Padder, op: Op, x: Value) -> Value:
    lengths, shape, cut = padder.lengths, op.result.shape, []
    bounds = (op.attrs[name] for name in ("start_indices", "limit_indices", "strides"))
    for axis, (size, start, limit, stride) in enumerate(
        zip(op.operands[0].shape, *bounds, strict=True)
    ):
        if (start, limit, stride) == (0, size, 1):
            continue
        if not any(map(is_bounded, (size, start, limit, stride))):
            x = hlo.slice_axis(x, axis, start, limit, stride)
            continue
        lengths.require_ascending(0, start, limit, size)
        x = _strided(lengths, x, axis, start, stride, capacity(shape[axis]))
        cut.append(axis)
    return lengths.sealed(x, shape, cut)


@pads("stablehlo.pad")
def pad(padder: Padder, op: Op, x: Value, fill: Value) -> Value:
    lengths, old, new = padder.lengths, op.operands[0].shape, op.result.shape
    low, high, gaps = (list(op.attrs[name]) for name in ("low", "high", "interior"))
    if bounded_in(gaps):
        raise cannot_mask(op)
    varying = [
        axis
        for axis, amounts in enumerate(zip(low, high, gaps, strict=True))
        if amounts != (0, 0, 0) and any(map(is_bounded, (old[axis], *amounts)))
    ]
    x = lengths.masked(x, old, varying, fill)
    for axis in varying:
        x = dilated(x, axis, gaps[axis], fill)
        x = window(lengths, x, axis, -low[axis], capacity(new[axis]), fill)
        low[axis] = high[axis] = gaps[axis] = 0
    x = hlo.pad(x, low, high, gaps, fill)
    return lengths.sealed(x, new, None if padder.has_cotangent(fill) else varying)


@pads("stablehlo.concatenate")
def concatenate(padder: Padder, op: Op, *parts: Value) -> Value:
    axis = op.attrs["dimension"]
    sizes = [part.shape[axis] for part in op.operands]
    joined = hlo.concatenate(parts, axis)
    # Each part that follows a bounded one moves up, over the padding of those before it.
    for index, part in enumerate(parts):
        if is_bounded(start := sum(sizes[:index])):
            starts = starts_along(axis, padder.lengths[start], part.rank)
            joined = hlo.dynamic_update_slice(joined, part, starts)
    joined = fitted(joined, axis, capacity(op.result.shape[axis]))
    return padder.lengths.sealed(joined, op.result.shape, [axis])
