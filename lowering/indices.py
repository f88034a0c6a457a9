"""Reads and writes at a user's indices, which may be out of range.

A constant index that is out of range is an error. At run time such a read gives 0, and such a
write is dropped.
"""

from __future__ import annotations

import numpy as np

from ..compiler import dtypes
from ..compiler.errors import Error
from ..compiler.ir import Value
from ..compiler.sizes import is_static, may_ascend
from ..compiler.types import Ints, format_shape
from . import hlo
from .folding import known


def check_constant_indices(indices: Value, sizes: Ints) -> bool:
    """Whether the indices are constant, and so in range. Their last axis runs along `sizes`."""
    array = known(indices)
    if array is None:
        return False
    for coordinates, size in zip(np.moveaxis(array, -1, 0), sizes, strict=True):
        extremes = (int(coordinates.min()), int(coordinates.max())) if coordinates.size else ()
        for index in extremes:
            if not may_ascend(0, index, size - 1):
                raise Error(f"cannot use index {index}: it is out of range for size {size}")
    return is_static(sizes)


def as_points(indices: Value) -> Value:
    """Indices into one axis, in the layout of `hlo.gather` and `hlo.scatter`."""
    return hlo.expand_dims(indices, -1)


def along_leading_axes(x: Value, shape: Ints) -> Value:
    """Repeats `x` to a shape that starts with its own."""
    return hlo.broadcast_in_dim(x, shape, range(x.rank))


def in_range(indices: Value, sizes: Ints) -> Value:
    """Whether each point lies inside a tensor whose indexed axes have these sizes."""
    indices = hlo.widen_indices(indices)
    below = hlo.less(indices, hlo.sizes(sizes, indices.dtype))
    return hlo.reduce_all(hlo.and_(hlo.greater_equal(indices, 0), below), [-1])


def read(x: Value, indices: Value, batch_dims: int = 0, checked: bool = True) -> Value:
    """`hlo.gather`, with zeros for points out of range. Unless `checked`, constants may be too."""
    indexed_end = batch_dims + indices.shape[-1]
    if indexed_end > x.rank:
        raise Error(f"cannot index {indices.shape[-1]} axes of {x.type}")
    sizes, shape = x.shape[batch_dims:indexed_end], indices.shape[:-1] + x.shape[indexed_end:]
    is_safe = checked and check_constant_indices(indices, sizes)
    if 0 in (*shape, *sizes):
        return hlo.full(shape, 0, x.dtype)
    if not sizes:
        axes = [*range(batch_dims), *range(indices.rank - 1, len(shape))]
        return hlo.broadcast_in_dim(x, shape, axes)
    picked = hlo.gather(x, indices, batch_dims)
    if is_safe:
        return picked
    inside = along_leading_axes(in_range(indices, sizes), shape)
    return hlo.select(inside, picked, hlo.zeros_like(picked))


def write(x: Value, indices: Value, updates: Value, body: str) -> Value:
    """`hlo.scatter`, with half-precision sums and products kept in f32."""
    depth = indices.shape[-1]
    if depth > x.rank:
        raise Error(f"cannot index {depth} axes of {x.type}")
    if updates.shape != (shape := indices.shape[:-1] + x.shape[depth:]):
        raise Error(f"needs updates of shape {format_shape(shape)}, not {updates.type}")
    if depth == 0:
        first = hlo.full((*indices.shape[:-1], 1), 0, dtypes.I32)
        return hlo.squeeze(write(hlo.expand_dims(x, 0), first, updates, body), 0)
    if body not in ("add", "multiply"):
        return hlo.scatter(x, indices, updates, body)
    return hlo.cast(hlo.scatter(hlo.widen(x), indices, hlo.widen(updates), body), x.dtype)


def take_along_last_axis(x: Value, positions: Value) -> Value:
    """`x[..., positions[..., j]]`, for positions that are in range."""
    if positions.size == 0:
        return hlo.full(positions.shape, 0, x.dtype)
    return hlo.gather(x, as_points(positions), x.rank - 1)
