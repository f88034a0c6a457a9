"""Ops that merge, cut or fill sparse tensors. How many entries they give depends on the data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo, ops
from ..bounded.sizes import as_size, compacted, trimmed
from ..folding import known
from ..indices import as_points, check_constant_indices
from ..primitives.sorting import argsort
from ..registry import legalizes
from ..shapes import axis_in, require_rank, require_shape
from ..sparse_indices import check_sparse, index_ranks, row_major_order, rows_at
from ..traits import EXPANDS


class _Union(NamedTuple):
    """The places where either of two sparse tensors has an entry, in order, and then spare rows."""

    indices: Value
    a: Value
    b: Value
    counts: Value  # How many of the two have an entry there.


def _union(operands: Sequence[Value]) -> _Union:
    a_indices, a_values, a_shape, b_indices, b_values, b_shape = operands
    require_shape(b_shape, "b_shape", [check_sparse("a_", a_indices, a_values, a_shape)])
    check_sparse("b_", b_indices, b_values, b_shape)
    first, second = known(a_shape), known(b_shape)
    if first is not None and second is not None and (first != second).any():
        raise Error(f"needs operands of one shape, not {first.tolist()} and {second.tolist()}")
    both = hlo.concatenate([a_indices, b_indices], 0)
    ranks = index_ranks(both)

    def placed(values: Value) -> Value:
        return ops.UnsortedSegmentSum(values, ranks, hlo.sizes(ranks.size))

    return _Union(
        hlo.scatter(hlo.zeros_like(both), as_points(ranks), both, "replace"),
        placed(hlo.pad_axis(a_values, 0, 0, b_values.size)),
        placed(hlo.pad_axis(b_values, 0, a_values.size, 0)),
        placed(hlo.full_like(ranks, 1)),
    )


def _entries(keep: Value, *columns: Value) -> list[Value]:
    positions = compacted(keep)
    return [rows_at(column, positions) for column in columns]


@legalizes("SparseAdd", derivative=EXPANDS)
def sparse_add(*operands: Value) -> Sequence[Value]:
    """Where both have an entry, a sum whose magnitude is below the threshold is left out."""
    union, threshold = _union(operands[:6]), operands[6]
    require_rank(threshold, "thresh", 0)
    total = union.a + union.b
    magnitude = ops.ComplexAbs(total) if dtypes.is_complex(total.dtype) else hlo.abs(total)
    is_large = magnitude >= hlo.cast(threshold, magnitude.dtype)
    keep = hlo.select(union.counts > 1, is_large, union.counts > 0)
    return [*_entries(keep, union.indices, total), operands[2]]


@legalizes("SparseSparseMaximum", choose=ops.Maximum, derivative=EXPANDS)
@legalizes("SparseSparseMinimum", choose=ops.Minimum, derivative=EXPANDS)
def sparse_extremes(*operands: Value, choose: Callable[[Value, Value], Value]) -> Sequence[Value]:
    union = _union(operands)
    return _entries(union.counts > 0, union.indices, choose(union.a, union.b))


@legalizes("SparseSlice", derivative=EXPANDS)
def sparse_slice(
    indices: Value, values: Value, shape: Value, start: Value, size: Value
) -> Sequence[Value]:
    rank = check_sparse("", indices, values, shape)
    require_shape(start, "start", [rank])
    require_shape(size, "size", [rank])
    moved = indices - start
    is_inside = hlo.reduce_all((moved >= 0) & (moved < size), [1])
    return [*_entries(is_inside, moved, values), hlo.clamp(shape - start, 0, size)]


@legalizes("SparseConcat", derivative=EXPANDS)
def sparse_concat(
    indices: Sequence[Value], values: Sequence[Value], shapes: Sequence[Value], *, concat_dim: int
) -> Sequence[Value]:
    for part in zip(indices, values, shapes, strict=True):
        require_shape(shapes[0], "shapes", [check_sparse("", *part)])
    rank = shapes[0].size
    is_along = hlo.equal(hlo.iota(dtypes.I32, [rank]), axis_in(concat_dim, rank))
    moved, offset = [], hlo.zeros_like(shapes[0])
    for places, shape in zip(indices, shapes, strict=True):
        moved.append(places + offset)
        offset += hlo.select(is_along, shape, 0)
    joined = hlo.concatenate(moved, 0)
    order = row_major_order(joined)
    entries = [rows_at(column, order) for column in (joined, hlo.concatenate(values, 0))]
    return [*entries, hlo.select(is_along, offset, shapes[0])]


@legalizes("SparseFillEmptyRows", derivative=EXPANDS)
def fill_empty_rows(indices: Value, values: Value, shape: Value, default: Value) -> Sequence[Value]:
    """Also returns which rows were empty, and where each given entry went."""
    rank = check_sparse("", indices, values, shape)
    require_rank(default, "default_value", 0)
    if rank == 0:
        raise Error("needs a sparse tensor that has rows")
    count, rows = as_size(shape[0]), indices[:, 0]
    check_constant_indices(as_points(rows), [count])
    ones, numbers = hlo.full_like(rows, 1), hlo.iota(dtypes.I64, [count])
    is_empty = hlo.equal(ops.UnsortedSegmentSum(ones, rows, hlo.sizes(count)), 0)
    # Every row offers a default entry. Those that are not needed sort to the end.
    offered = hlo.pad_axis(as_points(numbers), 1, 0, rank - 1)
    order = argsort(hlo.concatenate([rows, hlo.select(is_empty, numbers, shape[0])], 0))
    added = hlo.reduce_sum(hlo.cast(is_empty, dtypes.I32), [0])
    kept = trimmed(order, hlo.sizes(values.size) + added)
    positions = hlo.iota(dtypes.I64, order.shape)
    positions = hlo.scatter(positions, as_points(order), positions, "replace")
    return [
        rows_at(hlo.concatenate([indices, offered], 0), kept),
        rows_at(hlo.pad_axis(values, 0, 0, count, fill=default), kept),
        is_empty,
        hlo.slice_axis(positions, 0, 0, values.size),
    ]


@legalizes("RaggedFillEmptyRows", derivative=EXPANDS)
def fill_ragged_rows(rows: Value, values: Value, count: Value, default: Value) -> Sequence[Value]:
    require_rank(rows, "value_rowids", 1)
    require_rank(count, "nrows", 0)
    indices, *others = fill_empty_rows(as_points(rows), values, as_points(count), default)
    return [hlo.squeeze(indices, 1), *others]
