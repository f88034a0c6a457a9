"""Ops that pick elements by index, and ops that compute indices."""

from __future__ import annotations

import math

import numpy as np

from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..bounded.sizes import as_size
from ..folding import known, static_int, static_ints
from ..indices import as_points, check_constant_indices, read
from ..registry import legalizes
from ..shapes import ANY_RANK, axis_in, checked_shape, other_axes, require_rank, require_shape
from ..traits import LOOKUP, ZERO


def ignores_bad_indices(bad_indices_policy: str) -> bool:
    if bad_indices_policy not in ("", "DEFAULT", "ERROR", "IGNORE"):
        raise Error(f"has no bad_indices_policy {bad_indices_policy!r}; use ERROR or IGNORE")
    return bad_indices_policy == "IGNORE"


@legalizes("Gather", "GatherV2", traits=[LOOKUP])
def gather(
    params: Value, indices: Value, axis: Value | None = None, *, batch_dims: int = 0
) -> Value:
    require_rank(params, "params", 1, ANY_RANK)
    if not -indices.rank <= batch_dims <= indices.rank:
        raise Error(f"cannot use {batch_dims} batch axes of the indices, which are {indices.type}")
    batch = batch_dims + indices.rank if batch_dims < 0 else batch_dims
    along = 0 if axis is None else axis_in(static_int(axis), params.rank)
    if along < batch or params.shape[:batch] != indices.shape[:batch]:
        where = f"along axis {along} with {batch} batch axes"
        raise Error(f"cannot index {params.type} with {indices.type} {where}")
    picked = read(hlo.move_axis(params, along, batch), as_points(indices), batch)
    # The axes that lay between the batch and `along` go back before those of the indices.
    between = range(indices.rank, indices.rank + along - batch)
    points, rest = range(batch, indices.rank), range(between.stop, picked.rank)
    return hlo.transpose(picked, [*range(batch), *between, *points, *rest])


@legalizes("GatherNd", traits=[LOOKUP])
def gather_nd(params: Value, indices: Value, *, bad_indices_policy: str) -> Value:
    require_rank(indices, "indices", 1, ANY_RANK)
    return read(params, indices, checked=not ignores_bad_indices(bad_indices_policy))


@legalizes("OneHot")
def one_hot(indices: Value, depth: Value, on_value: Value, off_value: Value, *, axis: int) -> Value:
    require_rank(on_value, "on_value", 0)
    require_rank(off_value, "off_value", 0)
    axis = axis_in(axis, indices.rank + 1)
    shape = checked_shape((*indices.shape[:axis], as_size(depth), *indices.shape[axis:]))
    indices = hlo.widen_indices(indices)
    broadcast = hlo.broadcast_in_dim(indices, shape, other_axes([axis], len(shape)))
    return hlo.select(
        hlo.equal(broadcast, hlo.iota(indices.dtype, shape, axis)), on_value, off_value
    )


@legalizes("InvertPermutation", derivative=ZERO)
def invert_permutation(x: Value) -> Value:
    require_rank(x, "x", 1)
    array = known(x)
    if array is not None and not np.array_equal(np.sort(array), np.arange(x.size)):
        raise Error(f"needs a permutation, not {array.tolist()!s:.60}")
    return hlo.scatter(hlo.zeros_like(x), as_points(x), hlo.iota(x.dtype, x.shape), "replace")


@legalizes("ReverseSequence")
def reverse_sequence(x: Value, seq_lengths: Value, *, seq_dim: int, batch_dim: int) -> Value:
    leading = [axis_in(batch_dim, x.rank), axis_in(seq_dim, x.rank)]
    if leading[0] == leading[1]:
        raise Error(f"needs seq_dim and batch_dim to differ, but both are {leading[0]}")
    order = [*leading, *other_axes(leading, x.rank)]
    sequences = hlo.transpose(x, order)
    batch, steps = sequences.shape[:2]
    require_shape(seq_lengths, "seq_lengths", [batch])
    check_constant_indices(as_points(seq_lengths), [steps + 1])
    lengths = hlo.minimum(hlo.expand_dims(seq_lengths, 1), hlo.sizes(steps, seq_lengths.dtype))
    step = hlo.iota(lengths.dtype, (batch, steps), 1)
    source = hlo.select(hlo.less(step, lengths), hlo.subtract(lengths, hlo.add(step, 1)), step)
    if x.size == 0:
        return x
    picked = hlo.gather(sequences, as_points(source), 1)
    return hlo.transpose(picked, [order.index(axis) for axis in range(x.rank)])


@legalizes("UnravelIndex", derivative=ZERO)
def unravel_index(indices: Value, dims: Value) -> Value:
    require_rank(indices, "indices", 0, 1)
    require_rank(dims, "dims", 1)
    if known(dims) is not None:
        sizes = static_ints(dims)
        if any(size <= 0 for size in sizes):
            raise Error(f"needs sizes above 0, not {list(sizes)}")
        check_constant_indices(as_points(indices), [math.prod(sizes)])
    if dims.size == 0:
        return hlo.full((0, *indices.shape), 0, indices.dtype)
    coordinates = []
    for size in reversed(list(dims)):
        coordinates.append(hlo.remainder(indices, size))
        indices = hlo.divide(indices, size)
    return hlo.stack(coordinates[::-1])
