"""Reductions, running reductions, and the ops that rank elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.sizes import may_ascend
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.bounded.sizes import size_within
from ....lowering.indices import take_along_last_axis
from ....lowering.primitives.sorting import argsort
from ....lowering.shapes import axes_in, axis_in
from ....lowering.shortcuts import cast, reshape
from ..converters import converts
from .arithmetic import absolute
from .common import as_floats, ints_of, moved, scalar, widened


def _maximum(x: Value, axes: Ints, keep_dims: bool) -> Value:
    return (ops.Any if x.dtype == dtypes.BOOL else ops.Max)(x, axes, keep_dims=keep_dims)


def _minimum(x: Value, axes: Ints, keep_dims: bool) -> Value:
    return (ops.All if x.dtype == dtypes.BOOL else ops.Min)(x, axes, keep_dims=keep_dims)


def _sum_of_magnitudes(x: Value, axes: Ints, keep_dims: bool) -> Value:
    return ops.Sum(absolute(x), axes, keep_dims=keep_dims)


def _sum_of_squares(x: Value, axes: Ints, keep_dims: bool) -> Value:
    return cast(ops.Sum(ops.Square(widened(x)), axes, keep_dims=keep_dims), x.dtype)


def _log_sum(x: Value, axes: Ints, keep_dims: bool) -> Value:
    return cast(ops.Log(ops.Sum(as_floats(x), axes, keep_dims=keep_dims)), x.dtype)


def _log_sum_exp(x: Value, axes: Ints, keep_dims: bool) -> Value:
    # Shifting by the maximum keeps exp from overflowing and leaves the result unchanged.
    terms = as_floats(x)
    largest = ops.Max(terms, axes, keep_dims=True)
    shift = ops.StopGradient(ops.SelectV2(ops.IsFinite(largest), largest, 0))
    shifted = ops.Log(ops.Sum(ops.Exp(terms - shift), axes, keep_dims=keep_dims))
    return cast(shifted + reshape(shift, shifted.shape), x.dtype)


@converts("ReduceSum", reducer=ops.Sum)
@converts("ReduceMean", reducer=ops.Mean)
@converts("ReduceProd", reducer=ops.Prod)
@converts("ReduceMax", reducer=_maximum)
@converts("ReduceMin", reducer=_minimum)
@converts("ReduceL1", reducer=_sum_of_magnitudes)
@converts("ReduceL2", reducer=ops.EuclideanNorm)
@converts("ReduceSumSquare", reducer=_sum_of_squares)
@converts("ReduceLogSum", reducer=_log_sum)
@converts("ReduceLogSumExp", reducer=_log_sum_exp)
def reduction(
    x: Value,
    axes: Value | None,
    *,
    keepdims: bool,
    noop_with_empty_axes: bool = False,
    reducer: Callable[..., Value],
) -> Value:
    chosen = axes_in(ints_of(axes), x.rank)
    if not chosen and not noop_with_empty_axes:
        chosen = tuple(range(x.rank))
    return reducer(x, chosen, keep_dims=keepdims)


@converts("ArgMax", find_first=ops.ArgMax)
@converts("ArgMin", find_first=ops.ArgMin)
def index_of_extreme(
    x: Value,
    *,
    axis: int,
    keepdims: bool,
    select_last_index: bool = False,
    find_first: Callable[[Value, int], Value],
) -> Value:
    axis = axis_in(axis, x.rank)
    if select_last_index:
        last = hlo.sizes(x.shape[axis] - 1, dtypes.I64)
        index = last - find_first(ops.ReverseV2(x, [axis]), axis)
    else:
        index = find_first(x, axis)
    return ops.ExpandDims(index, axis) if keepdims else index


@converts("CumSum")
def running_sum(x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
    return ops.Cumsum(x, scalar(axis), exclusive=exclusive, reverse=reverse)


@converts("CumProd")
def running_product(x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
    return ops.Cumprod(x, scalar(axis), exclusive=exclusive, reverse=reverse)


@converts("LogCumSumExp")
def running_log_sum_exp(x: Value, *, axis: int) -> Value:
    return ops.CumulativeLogsumexp(x, axis)


@converts("TopK", ignores=["sorted"])
def top_k(x: Value, k: Value, *, axis: int, largest: bool = True) -> Sequence[Value]:
    """Gives the k largest or smallest, always sorted. Of equals, the earlier is first."""
    rows = moved(x, axis, -1)
    count = size_within(k, rows.shape[-1], "k is negative, or more than the axis has")
    if not may_ascend(0, count, rows.shape[-1]):
        raise Error(f"cannot take {count} elements from axis {axis} of {x.type}")
    positions = hlo.slice_axis(argsort(rows, descending=largest), -1, 0, count)
    results = take_along_last_axis(rows, positions), cast(positions, dtypes.I64)
    return [moved(result, -1, axis) for result in results]
