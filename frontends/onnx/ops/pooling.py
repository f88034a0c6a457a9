"""Pooling. It becomes TensorFlow's ops where those reach, since the tuned forms do."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value, call
from ....compiler.sizes import surely_at_most
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.folding import static_ints
from ....lowering.primitives.pooling import pool
from ....lowering.shapes import checked_shape, require_shape
from ....lowering.shortcuts import cast, reshape, transpose
from ....lowering.taps import at_extremes
from ....lowering.windows import STILL, Window, WindowDimension
from ..converters import OnnxOp, converts
from .common import along, widened
from .windows import (
    Placement,
    over_all_axes,
    require_fit,
    spatial_shape,
    tensorflow_attributes,
    window_over,
    with_padding_applied,
)


def _rounded_up(dim: WindowDimension, length: int) -> WindowDimension:
    """Adds padding for a last, partial position, unless that would start in the padding."""
    steps = -(-(dim.padded(length) - dim.span) // dim.stride)
    if dim.high + dim.stride - 1 > dim.span - 1:
        steps = min(steps, (dim.low + length - 1) // dim.stride)
    return replace(dim, high=steps * dim.stride + dim.span - dim.low - length)


def _windows(
    x: Value, kernel_shape: Ints, ceil_mode: int, placement: Placement
) -> tuple[Window, Window]:
    """The window with the padding that was asked for, and with that of `ceil_mode` too."""
    lengths = spatial_shape(x)
    asked = window = window_over(lengths, kernel_shape, **placement)
    if ceil_mode and placement.get("auto_pad", "NOTSET") == "NOTSET":
        window = list(map(_rounded_up, asked, lengths))
    require_fit(window, lengths)
    return asked, window


def _as_tensorflow(op: str, x: Value, window: Window) -> Value:
    if len(window) == 1:
        pooled = _as_tensorflow(op, ops.ExpandDims(x, 2), [STILL, *window])
        return ops.Squeeze(pooled, squeeze_dims=[2])
    name = op if len(window) == 2 else f"{op}3D"
    sizes = [dim.size for dim in over_all_axes(window)]
    return call(name, x, ksize=sizes, **tensorflow_attributes(window))[0]


def _suits_tensorflow(x: Value, window: Window) -> bool:
    return len(window) <= (2 if x.dtype == dtypes.F64 else 3) and all(
        dim.dilation == 1 for dim in window
    )


def _maxima(x: Value, window: Window) -> Value:
    if not (dtypes.is_float(x.dtype) and _suits_tensorflow(x, window)):
        return pool(x, "maximum", over_all_axes(window))
    amounts = [(amount, dim.size) for dim in window for amount in (dim.low, dim.high)]
    if len(window) == 3 or not all(amount in range(size) for amount, size in amounts):
        x, window = with_padding_applied(x, window, -math.inf)
    return _as_tensorflow("MaxPool", x, window)


def _flat_positions(x: Value, is_column_major: bool) -> Value:
    """Numbers the elements of `x`. Column-major order reverses the spatial axes alone."""
    spatial = range(2, x.rank)
    order = [0, 1, *(reversed(spatial) if is_column_major else spatial)]
    numbers = hlo.iota(dtypes.I64, [x.size])
    return transpose(reshape(numbers, [x.shape[axis] for axis in order]), order)


@converts("MaxPool")
def max_pool(
    x: Value,
    *,
    kernel_shape: Ints,
    ceil_mode: bool = False,
    storage_order: bool = False,
    op: OnnxOp,
    **placement: Unpack[Placement],
) -> Sequence[Value]:
    _, window = _windows(x, kernel_shape, ceil_mode, placement)
    if not op.wants(1):
        return [_maxima(x, window)]
    positions = _flat_positions(x, storage_order)
    return [_maxima(x, window), at_extremes(positions, x, over_all_axes(window))]


def _means_with_padding(x: Value, window: Window) -> Value:
    if _suits_tensorflow(x, window):
        return _as_tensorflow("AvgPool", *with_padding_applied(x, window))
    return pool(x, "add", over_all_axes(window)) / math.prod(dim.size for dim in window)


def _taps_within(dim: WindowDimension, count: int, start: int, limit: int) -> Value:
    """How many of its taps the window has from `start` to `limit`, at each of its positions."""
    positions, taps = (hlo.iota(dtypes.I32, (count, dim.size), axis) for axis in (0, 1))
    places = positions * dim.stride + taps * dim.dilation - hlo.sizes(dim.low)
    return ops.Sum(
        cast((places >= hlo.sizes(start)) & (places < hlo.sizes(limit)), dtypes.I32), [1]
    )


@converts("AveragePool")
def average_pool(
    x: Value,
    *,
    kernel_shape: Ints,
    ceil_mode: bool = False,
    count_include_pad: bool,
    **placement: Unpack[Placement],
) -> Value:
    """Averages. The padding that `ceil_mode` adds never counts."""
    asked, window = _windows(x, kernel_shape, ceil_mode, placement)
    means = _means_with_padding(widened(x), window)
    for axis, (dim, own) in enumerate(zip(window, asked, strict=True), 2):
        low, high = (own.low, own.high) if count_include_pad else (0, 0)
        if not (surely_at_most(dim.low, low) and surely_at_most(dim.high, high)):
            counted = _taps_within(dim, means.shape[axis], -low, x.shape[axis] + high)
            means = means * along(dim.size / cast(counted, means.dtype), axis, x.rank)
    return cast(means, x.dtype)


def _root(sums: Value, p: float) -> Value:
    """The p-th root of sums of powers. At 0 its gradient is 0, the smallest subgradient."""
    if p < 1:
        raise Error(f"needs a positive p, not {p}")
    is_zero = ops.Equal(sums, 0)
    return ops.SelectV2(is_zero, 0, ops.SelectV2(is_zero, 1, sums) ** (1 / p))


@converts("LpPool")
def lp_pool(
    x: Value,
    *,
    kernel_shape: Ints,
    ceil_mode: bool = False,
    p: int,
    **placement: Unpack[Placement],
) -> Value:
    _, window = _windows(x, kernel_shape, ceil_mode, placement)
    return cast(_root(pool(abs(widened(x)) ** p, "add", over_all_axes(window)), p), x.dtype)


def _spatial_axes(x: Value) -> Ints:
    return list(range(2, x.rank))


@converts("GlobalAveragePool")
def global_average_pool(x: Value) -> Value:
    return ops.Mean(x, _spatial_axes(x), keep_dims=True)


@converts("GlobalMaxPool")
def global_max_pool(x: Value) -> Value:
    return ops.Max(x, _spatial_axes(x), keep_dims=True)


@converts("GlobalLpPool")
def global_lp_pool(x: Value, *, p: int) -> Value:
    return cast(_root(ops.Sum(abs(widened(x)) ** p, _spatial_axes(x), keep_dims=True), p), x.dtype)


@converts("MaxUnpool")
def max_unpool(
    x: Value,
    indices: Value,
    output_shape: Value | None,
    *,
    kernel_shape: Ints,
    **placement: Unpack[Placement],
) -> Value:
    """Writes each element into zeros, at the flat position that MaxPool gave for it."""
    require_shape(indices, "I", x.shape)
    if output_shape is None:
        pairs = zip(
            window_over(spatial_shape(x), kernel_shape, **placement), x.shape[2:], strict=True
        )
        lengths = [(n - 1) * dim.stride + dim.span - dim.low - dim.high for dim, n in pairs]
        shape = checked_shape([*x.shape[:2], *lengths])
    else:
        shape = checked_shape(static_ints(output_shape))
    zeros = hlo.full([math.prod(shape)], 0, x.dtype)
    return reshape(ops.TensorScatterUpdate(zeros, indices[..., None], x), shape)
