"""Ops that keep some of their operand's elements, so that the data decides how many."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array, DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Ints
from .. import hlo, ops
from ..bounded.sizes import assume_size, bounding_for, compacted
from ..folding import known, static_ints
from ..indices import as_points
from ..primitives.sorting import sort
from ..registry import legalizes
from ..shapes import ANY_RANK, axis_in, require_per_axis, require_rank
from ..traits import EXPANDS, ZERO


@legalizes("gradc.assume_shape", derivative=EXPANDS)
def assume_shape(x: Value, *, shape: Ints) -> Value:
    """`x` with other sizes for its bounded axes. They are checked to be equal at run time."""
    require_per_axis(x, shape=shape)
    for axis, size in enumerate(shape):
        x = assume_size(x, axis, size)
    return x


@legalizes("Where", derivative=ZERO)
def where(condition: Value) -> Value:
    if (array := known(condition)) is not None:
        return hlo.constant(np.argwhere(array), dtypes.I64)
    is_true = condition if condition.dtype == dtypes.BOOL else hlo.not_equal(condition, 0)
    positions = as_points(compacted(hlo.reshape(is_true, [is_true.size])))
    if condition.rank == 0 or positions.size == 0:
        return hlo.full((positions.shape[0], condition.rank), 0, dtypes.I64)
    coordinates = []
    for size in reversed(condition.shape[1:]):
        coordinates.append(hlo.remainder(positions, hlo.sizes(size)))
        positions = hlo.divide(positions, hlo.sizes(size))
    return hlo.cast(hlo.concatenate([positions, *reversed(coordinates)], 1), dtypes.I64)


def _take(x: Value, positions: Value) -> Value:
    return hlo.gather(x, as_points(positions))


def _integer_keys(rows: Value) -> Value:
    """A matrix of integers in which the rows that are equal in `rows` are equal."""
    if dtypes.is_complex(rows.dtype):
        rows = hlo.concatenate([hlo.real(rows), hlo.imag(rows)], 1)
    if not dtypes.is_float(rows.dtype):
        return hlo.cast(rows, dtypes.U8) if rows.dtype == dtypes.BOOL else rows
    without_minus_zero = hlo.select(hlo.equal(rows, 0), 0, rows)
    return hlo.bitcast(without_minus_zero, np.dtype(f"i{rows.dtype.itemsize}"))


def row_order(keys: Value) -> Value:
    """The positions of a matrix's rows in lexicographic order. Equal rows keep theirs."""
    count, width = keys.shape
    positions = hlo.iota(dtypes.I32, [count])

    def sort_by_column(index: Value, order: Value) -> list[Value]:
        column = hlo.read_at(keys, hlo.sizes(width - 1) - index, 1)
        return [sort([_take(column, order), order], 0)[1]]

    if width == 0:
        return positions
    if width == 1:
        return sort([hlo.squeeze(keys, 1), positions], 0)[1]
    return hlo.for_loop(hlo.sizes(width), sort_by_column, [positions])[0]


def slices_as_rows(x: Value, axis: int) -> Value:
    slices = hlo.move_axis(x, axis, 0)
    return hlo.reshape(slices, (slices.shape[0], math.prod(slices.shape[1:])))


def _first_equal_row(rows: Value) -> Value:
    """For each row, the position of the first that equals it. One with a NaN equals only itself."""
    order = row_order(_integer_keys(rows))
    rank = hlo.iota(dtypes.I32, order.shape)
    if order.size == 0:
        return rank
    ordered = _take(rows, order)
    repeats = hlo.reduce_all(hlo.equal(ordered, _take(ordered, rank - 1)), [1]) & (rank > 0)
    groups = ops.Cumsum(hlo.cast(~repeats, dtypes.I32), 0) - 1
    leaders = hlo.scatter(rank, as_points(hlo.select(repeats, -1, groups)), order, "replace")
    return hlo.scatter(rank, as_points(order), _take(leaders, groups), "replace")


def _distinct_rows(rows: Value) -> tuple[Value, Value]:
    """Where each distinct row first appears, and for each row which of those it is."""
    bounding_for(rows)
    leaders = _first_equal_row(rows)
    is_first = hlo.equal(leaders, hlo.iota(dtypes.I32, leaders.shape))
    ids = ops.Cumsum(hlo.cast(is_first, dtypes.I32), 0) - 1
    return compacted(is_first), _take(ids, leaders)


def _unique_constants(x: Value, array: Array, axis: int, out_idx: DType) -> list[Value]:
    numbers: dict[tuple[complex, ...], int] = {}
    slices = (tuple(row.ravel().tolist()) for row in np.moveaxis(array, axis, 0))
    ids = np.array([numbers.setdefault(key, len(numbers)) for key in slices], out_idx)
    _, firsts, counts = np.unique(ids, return_index=True, return_counts=True)
    return [ops.GatherV2(x, firsts, axis), hlo.constant(ids), hlo.constant(counts, out_idx)]


@legalizes("Unique", "UniqueV2", with_counts=False, derivative=EXPANDS)
@legalizes("UniqueWithCounts", "UniqueWithCountsV2", with_counts=True, derivative=EXPANDS)
def unique(
    x: Value, axis: Value | None = None, *, out_idx: DType, with_counts: bool
) -> Sequence[Value]:
    """The distinct slices, in the order in which they first appear."""
    axes = () if axis is None else static_ints(axis)
    if len(axes) > 1:
        raise Error(f"takes at most one axis, not {list(axes)}")
    require_rank(x, "x", 1, ANY_RANK if axes else 1)
    along = axis_in(axes[0], x.rank) if axes else 0
    if (array := known(x)) is not None:
        results = _unique_constants(x, array, along, out_idx)
    else:
        firsts, ids = _distinct_rows(slices_as_rows(x, along))
        ones = hlo.full(ids.shape, 1, out_idx)
        counts = ops.UnsortedSegmentSum(ones, ids, hlo.sizes(firsts.size))
        results = [ops.GatherV2(x, firsts, along), hlo.cast(ids, out_idx), counts]
    return results if with_counts else results[:2]


@legalizes("ListDiff", derivative=EXPANDS)
def list_diff(x: Value, y: Value, *, out_idx: DType) -> Sequence[Value]:
    require_rank(x, "x", 1)
    require_rank(y, "y", 1)
    array, excluded = known(x), known(y)
    if array is not None and excluded is not None:
        kept = hlo.constant(np.flatnonzero(~np.isin(array, excluded)), out_idx)
    else:
        bounding_for(x if array is None else y)
        # With y in front, an element of x is in y if the first that equals it is.
        leaders = _first_equal_row(as_points(hlo.concatenate([y, x], 0)))
        of_x = hlo.slice_axis(leaders, 0, y.size, y.size + x.size)
        kept = hlo.cast(compacted(of_x >= hlo.sizes(y.size)), out_idx)
    return [ops.Gather(x, kept), kept]
