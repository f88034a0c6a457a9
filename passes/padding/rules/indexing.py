"""Primitives that read and write at run-time positions, which are clamped to the true sizes."""

from __future__ import annotations

from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.ir import Op, Value
from ....compiler.sizes import is_bounded
from ....compiler.types import Ints
from ....lowering import hlo
from ..lengths import Lengths, bounded_axes, capacity, padded_type
from ..padder import Padder, cannot_mask, pads
from .layout import window_at


def _indexed_axes(op: Op) -> range:
    return range(op.attrs["batch_dims"], op.attrs["batch_dims"] + op.operands[1].shape[-1])


def _point_axes(op: Op) -> range:
    return range(op.attrs["batch_dims"], op.operands[1].rank - 1)


def _signed(indices: Value) -> Value:
    wide = hlo.widen_indices(indices)
    return hlo.cast(wide, dtypes.I64) if wide.dtype.kind == "u" else wide


@pads("stablehlo.gather")
def gather(padder: Padder, op: Op, x: Value, indices: Value) -> Value:
    lengths, shape = padder.lengths, op.operands[0].shape
    if x.size == 0:
        return hlo.zeros(padded_type(op.result))
    if bounded_axes(shape, _indexed_axes(op)):
        indices = _signed(indices)
        last = hlo.stack([lengths[shape[axis] - 1] for axis in _indexed_axes(op)])
        indices = hlo.minimum(indices, hlo.cast(last, indices.dtype))
    picked = hlo.gather(x, indices, op.attrs["batch_dims"])
    return lengths.sealed(picked, op.result.shape, _point_axes(op))


@pads("stablehlo.scatter")
def scatter(padder: Padder, op: Op, x: Value, indices: Value, values: Value) -> Value:
    lengths, points_shape = padder.lengths, op.operands[1].shape
    if bounded_axes(points_shape, _point_axes(op)):
        if not _indexed_axes(op):
            raise cannot_mask(op)
        indices = lengths.masked(_signed(indices), points_shape, _point_axes(op), fill=-1)
    written = hlo.scatter(x, indices, values, **op.attrs)
    return lengths.sealed(written, op.result.shape, _indexed_axes(op))


def _clamped(lengths: Lengths, starts: Sequence[Value], sizes: Ints, whole: Ints) -> list[Value]:
    """The i32 starts of a window, moved so that it lies among the real elements."""
    clamped = []
    for start, size, limit in zip(starts, sizes, whole, strict=True):
        lengths.require_ascending(size, limit)
        signed = _signed(start)
        inside = hlo.clamp(signed, 0, hlo.cast(lengths[limit - size], signed.dtype))
        clamped.append(hlo.cast(inside, dtypes.I32))
    return clamped


def _varying_axes(sizes: Ints, whole: Ints) -> list[int]:
    """The axes along which a window is bounded, or lies in one, without covering it all."""
    pairs = enumerate(zip(sizes, whole, strict=True))
    return [axis for axis, pair in pairs if pair[0] != pair[1] and any(map(is_bounded, pair))]


@pads("stablehlo.dynamic_slice")
def dynamic_slice(padder: Padder, op: Op, x: Value, *given: Value) -> Value:
    lengths, whole, sizes = padder.lengths, op.operands[0].shape, op.result.shape
    starts, varying = _clamped(lengths, given, sizes, whole), _varying_axes(sizes, whole)
    for axis in varying:
        if is_bounded(sizes[axis]) or capacity(whole[axis]) < sizes[axis]:
            x = window_at(x, axis, starts[axis], capacity(sizes[axis]))
            starts[axis] = hlo.sizes(0)
    part = hlo.dynamic_slice(x, starts, padded_type(op.result).shape)
    return lengths.sealed(part, sizes, varying)


@pads("stablehlo.dynamic_update_slice")
def dynamic_update_slice(padder: Padder, op: Op, x: Value, update: Value, *given: Value) -> Value:
    lengths, whole, sizes = padder.lengths, op.result.shape, op.operands[1].shape
    starts, varying = _clamped(lengths, given, sizes, whole), _varying_axes(sizes, whole)
    if all(not is_bounded(sizes[axis]) and sizes[axis] <= x.shape[axis] for axis in varying):
        return hlo.dynamic_update_slice(x, update, starts)
    is_written = lengths.masked(hlo.full(update.shape, True, dtypes.BOOL), sizes, varying)
    for axis in range(x.rank):
        if sizes[axis] != whole[axis]:
            update = window_at(update, axis, -starts[axis], x.shape[axis])
            is_written = window_at(is_written, axis, -starts[axis], x.shape[axis])
    return hlo.select(is_written, update, x)
