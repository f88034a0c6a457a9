"""Ops on a sparse tensor that keep the number of its entries, or that reduce it to a dense one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import format_shape
from .. import hlo, ops
from ..folding import known, static_ints, static_sizes
from ..indices import check_constant_indices, read, write
from ..registry import legalizes
from ..shapes import (
    at_axes,
    axes_in,
    broadcast_shapes,
    checked_shape,
    other_axes,
    require_rank,
    require_shape,
)
from ..sparse_indices import check_sparse, index_ranks, row_major_order, rows_at, values_at
from ..traits import EXPANDS, ZERO


@legalizes("SparseDenseCwiseAdd", combine=hlo.add, derivative=EXPANDS)
@legalizes("SparseDenseCwiseMul", combine=hlo.multiply, derivative=EXPANDS)
@legalizes("SparseDenseCwiseDiv", combine=hlo.divide, derivative=EXPANDS)
def with_dense(
    indices: Value,
    values: Value,
    shape: Value,
    dense: Value,
    *,
    combine: Callable[[Value, Value], Value],
) -> Value:
    """Combines each entry with the element at its place in `dense`, which is broadcast."""
    rank = check_sparse("sp_", indices, values, shape)
    require_rank(dense, "dense", 0, rank)
    if known(shape) is not None:
        sizes = static_ints(shape)
        if broadcast_shapes(sizes, dense.shape) != sizes:
            raise Error(f"cannot broadcast {dense.type} to a sparse {format_shape(sizes)}")
    varies = hlo.constant([size != 1 for size in dense.shape], dtypes.BOOL)
    places = hlo.select(varies, hlo.slice_axis(indices, 1, rank - dense.rank, rank), 0)
    return combine(values, read(dense, places))


@legalizes("SparseSoftmax", derivative=EXPANDS)
def sparse_softmax(indices: Value, values: Value, shape: Value) -> Value:
    """A softmax over the entries of each innermost row."""
    rank = check_sparse("sp_", indices, values, shape)
    if rank < 2:
        raise Error(f"needs a sparse tensor of rank 2 or more, not {rank}")
    rows, count = index_ranks(hlo.slice_axis(indices, 1, 0, rank - 1)), hlo.sizes(values.size)
    logits = hlo.widen(values)
    largest = ops.StopGradient(ops.UnsortedSegmentMax(logits, rows, count))
    weights = hlo.exp(logits - rows_at(largest, rows))
    totals = ops.UnsortedSegmentSum(weights, rows, count)
    return hlo.cast(weights / rows_at(totals, rows), values.dtype)


@legalizes("SparseReduceSum", body="add", derivative=EXPANDS)
@legalizes("SparseReduceMax", body="maximum", derivative=EXPANDS)
def sparse_reduce(
    indices: Value, values: Value, shape: Value, axes: Value, *, body: str, keep_dims: bool
) -> Value:
    """Reduces the entries to a dense tensor, which is 0 where there are none."""
    rank = check_sparse("input_", indices, values, shape)
    sizes, reduced = checked_shape(static_ints(shape)), axes_in(static_sizes(axes).flat, rank)
    check_constant_indices(indices, sizes)
    kept = other_axes(reduced, rank)
    places = ops.GatherV2(indices, hlo.sizes(kept), 1)
    result = hlo.full(at_axes(sizes, kept), 0, values.dtype)
    if body != "add":
        result = write(
            result, places, hlo.full_like(values, dtypes.lowest(values.dtype)), "replace"
        )
    result = write(result, places, values, body)
    return hlo.expand_dims(result, *reduced) if keep_dims else result


@legalizes("SparseReorder", derivative=EXPANDS)
def sparse_reorder(indices: Value, values: Value, shape: Value) -> Sequence[Value]:
    check_sparse("input_", indices, values, shape)
    order = row_major_order(indices)
    return [rows_at(indices, order), rows_at(values, order)]


def _strides(shape: Value) -> Value:
    return ops.Cumprod(shape, 0, exclusive=True, reverse=True)


@legalizes("SparseReshape", derivative=ZERO)
def sparse_reshape(indices: Value, shape: Value, new_shape: Value) -> Sequence[Value]:
    require_rank(indices, "input_indices", 2)
    require_shape(shape, "input_shape", indices.shape[1:])
    require_rank(new_shape, "new_shape", 1)
    is_implied = hlo.equal(new_shape, -1)
    given = hlo.reduce_prod(hlo.select(is_implied, 1, new_shape), [0])
    filled = hlo.select(is_implied, hlo.reduce_prod(shape, [0]) // hlo.maximum(given, 1), new_shape)
    old, new = known(shape), known(filled)
    if old is not None and new is not None and (math.prod(old) != math.prod(new) or any(new < 0)):
        raise Error(f"cannot reshape a sparse {old.tolist()} to {list(static_ints(new_shape))}")
    offsets = hlo.reduce_sum(indices * _strides(shape), [1], keep_dims=True)
    return [offsets // hlo.maximum(_strides(filled), 1) % hlo.maximum(filled, 1), filled]


def _check_cotangent(dy: Value, rank: int, name: str, indices: Value) -> None:
    require_rank(dy, "backprop_val_grad", 1)
    require_shape(indices, name, (dy.size, rank))


@legalizes("SparseAddGrad", derivative=EXPANDS)
def sparse_add_grad(dy: Value, a: Value, b: Value, sum_indices: Value) -> Sequence[Value]:
    require_rank(a, "a_indices", 2)
    require_shape(b, "b_indices", (*b.shape[:1], a.shape[1]))
    _check_cotangent(dy, a.shape[1], "sum_indices", sum_indices)
    both = values_at(hlo.concatenate([a, b], 0), sum_indices, dy)
    return hlo.split(both, 0, [a.shape[0], b.shape[0]])


@legalizes("SparseSliceGrad", derivative=EXPANDS)
def sparse_slice_grad(dy: Value, indices: Value, start: Value, output_indices: Value) -> Value:
    require_rank(indices, "input_indices", 2)
    require_shape(start, "input_start", indices.shape[1:])
    _check_cotangent(dy, start.size, "output_indices", output_indices)
    return values_at(indices - start, output_indices, dy)


@legalizes("SparseFillEmptyRowsGrad", "RaggedFillEmptyRowsGrad", derivative=EXPANDS)
def fill_empty_rows_grad(positions: Value, dy: Value) -> Sequence[Value]:
    """Each given entry takes its cotangent, and the default value the sum of the others."""
    require_rank(positions, "reverse_index_map", 1)
    require_rank(dy, "grad_values", 1)
    dvalues = ops.Gather(dy, positions)
    others = write(dy, hlo.expand_dims(positions, 1), hlo.zeros_like(dvalues), "replace")
    return [dvalues, ops.Sum(others, [0])]
