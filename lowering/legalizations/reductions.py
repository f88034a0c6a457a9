"""Ops that reduce along axes."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import is_bounded
from .. import hlo
from ..bounded.sizes import require
from ..folding import static_int, static_ints
from ..registry import legalizes
from ..shapes import at_axes, axes_in, axis_in
from ..traits import EXPANDS, ZERO


@legalizes("Sum", reduce=hlo.reduce_sum)
@legalizes("Prod", reduce=hlo.reduce_prod, derivative=EXPANDS)
@legalizes("Max", reduce=hlo.reduce_max)
@legalizes("Min", reduce=hlo.reduce_min)
@legalizes("All", reduce=hlo.reduce_all, derivative=ZERO)
@legalizes("Any", reduce=hlo.reduce_any, derivative=ZERO)
def reduction(x: Value, axes: Value, *, keep_dims: bool, reduce: Callable[..., Value]) -> Value:
    return reduce(x, static_ints(axes), keep_dims)


def reduced_count(x: Value, axes: Value) -> int:
    """How many elements of `x` go into each element of its reduction."""
    return math.prod(at_axes(x.shape, axes_in(static_ints(axes), x.rank)))


@legalizes("Mean")
def mean(x: Value, axes: Value, *, keep_dims: bool) -> Value:
    count, is_whole = reduced_count(x, axes), dtypes.is_integer(x.dtype)
    # The sum of integers may overflow the dtype although the mean cannot.
    widest = dtypes.U64 if x.dtype.kind == "u" else dtypes.I64
    wide = hlo.cast(x, widest) if is_whole else hlo.widen(x)
    total = hlo.reduce_sum(wide, static_ints(axes), keep_dims)
    divisor = _at_least_one(count, widest) if is_whole else hlo.sizes(count, wide.dtype)
    return hlo.cast(hlo.divide(total, divisor), x.dtype)


def _at_least_one(count: int, dtype: DType) -> Value:
    """A divisor that makes the mean of no integers 0."""
    if is_bounded(count):
        return hlo.maximum(hlo.sizes(count, dtype), 1)
    return hlo.sizes(count or 1, dtype)


@legalizes("EuclideanNorm", derivative=EXPANDS)
def euclidean_norm(x: Value, axes: Value, *, keep_dims: bool) -> Value:
    wide = hlo.cast(x, dtypes.F64) if dtypes.is_integer(x.dtype) else hlo.widen(x)
    total = hlo.reduce_sum(squared_magnitude(wide), static_ints(axes), keep_dims)
    # Keeping 0 away from sqrt gives the zero vector a gradient of 0, the smallest subgradient.
    is_zero = hlo.equal(total, 0)
    return hlo.cast(hlo.select(is_zero, 0, hlo.sqrt(hlo.select(is_zero, 1, total))), x.dtype)


def squared_magnitude(x: Value) -> Value:
    """|x|^2, in a real dtype."""
    if not dtypes.is_complex(x.dtype):
        return hlo.multiply(x, x)
    return hlo.add(squared_magnitude(hlo.real(x)), squared_magnitude(hlo.imag(x)))


@legalizes("L2Loss")
def l2_loss(x: Value) -> Value:
    total = hlo.reduce_sum(squared_magnitude(hlo.widen(x)), range(x.rank))
    return hlo.cast(hlo.multiply(total, 0.5), x.dtype)


@legalizes("ArgMax", reduce=hlo.reduce_max, worst=dtypes.lowest, derivative=ZERO)
@legalizes("ArgMin", reduce=hlo.reduce_min, worst=dtypes.highest, derivative=ZERO)
def index_of_extreme(
    x: Value,
    dimension: Value,
    *,
    output_type: DType,
    reduce: Callable[..., Value],
    worst: Callable[[DType], float],
) -> Value:
    """The first of several equal extremes. A NaN never beats a number."""
    axis = axis_in(static_int(dimension), x.rank)
    length = x.shape[axis]
    if length == 0:
        raise Error(f"cannot choose along axis {axis} of {x.type}, which is empty")
    if is_bounded(length):
        require(hlo.sizes(length) > 0, f"there is no element to choose along axis {axis}")
    if output_type.itemsize < 4 and length - 1 > np.iinfo(output_type).max:
        raise Error(f"cannot number {length} elements in {dtypes.name_of(output_type)}")
    if dtypes.is_float(x.dtype):
        x = hlo.select(hlo.is_nan(x), worst(x.dtype), x)
    is_extreme = hlo.equal(x, reduce(x, [axis], keep_dims=True))
    indices = hlo.select(
        is_extreme, hlo.iota(dtypes.I32, x.shape, axis), dtypes.highest(dtypes.I32)
    )
    return hlo.cast(hlo.reduce_min(indices, [axis]), output_type)
