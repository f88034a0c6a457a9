"""Quantization to integers, and the ops that compute on those. Rounding has a slope of 1."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Unpack

from ....compiler import dtypes
from ....compiler.dtypes import DType
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.shapes import axis_in, require_shape, with_size
from ....lowering.shortcuts import cast
from ..converters import converts
from ..tensors import dtype_of
from .common import along, repeated, require_broadcast, scalar, widened
from .convolutions import conv
from .straight_through import floats_behind, standing_for, to_floats
from .windows import Placement

_SCALES = ["x_scale", "w_scale", "y_scale"]


def _spread(parameter: Value, x: Value, axis: int, block_size: int = 0) -> Value:
    """Shapes a scale or a zero point for `x`: for all of it, for each slice, or for each block."""
    if parameter.size == 1:
        return scalar(parameter)
    length = x.shape[axis_in(axis, x.rank)]
    if block_size <= 0:
        require_shape(parameter, "scale or zero point", [length])
        return along(parameter, axis, x.rank)
    require_shape(
        parameter, "scale or zero point", with_size(x.shape, axis, -(-length // block_size))
    )
    return hlo.slice_axis(repeated(parameter, axis, block_size), axis, 0, length)


def _quantized(steps: Value, zero_point: Value | None, dtype: DType) -> Value:
    """Rounds numbers of steps to the levels of an integer dtype."""
    if not dtypes.is_integer(dtype):
        raise Error(f"cannot quantize to {dtypes.name_of(dtype)}")
    steps = widened(steps)
    rounded = ops.Round(steps) + (0 if zero_point is None else cast(zero_point, steps.dtype))
    clipped = ops.ClipByValue(rounded, dtypes.lowest(dtype), dtypes.highest(dtype))
    unsaturated = ops.SelectV2(ops.Equal(rounded, clipped), steps, 0)
    return standing_for(cast(clipped, dtype), unsaturated)


@converts("QuantizeLinear", frozen=["scale"], ignores=["saturate"])
def quantize(
    x: Value,
    scale: Value,
    zero_point: Value | None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
) -> Value:
    dtype = dtype_of(output_dtype) if output_dtype else dtypes.U8
    if zero_point is not None:
        dtype, zero_point = zero_point.dtype, _spread(zero_point, x, axis, block_size)
    division = dtype_of(precision) if precision else scale.dtype
    division = division if dtypes.is_float(division) else dtypes.F64
    steps = cast(x, division) / cast(_spread(scale, x, axis, block_size), division)
    return _quantized(steps, zero_point, dtype)


@converts("DequantizeLinear", frozen=["scale"])
def dequantize(
    x: Value,
    scale: Value,
    zero_point: Value | None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Value:
    steps = to_floats(x, dtypes.F32)
    if zero_point is not None:
        steps = steps - cast(_spread(zero_point, x, axis, block_size), dtypes.F32)
    y = steps * cast(_spread(scale, x, axis, block_size), dtypes.F32)
    return cast(y, dtype_of(output_dtype) if output_dtype else scale.dtype)


@converts("DynamicQuantizeLinear")
def quantize_to_fit(x: Value) -> Sequence[Value]:
    """Gives the levels, and the scale and the zero point that fit all of `x` and 0 in a u8."""
    data, axes = ops.StopGradient(x), list(range(x.rank))
    low, high = ops.Minimum(ops.Min(data, axes), 0), ops.Maximum(ops.Max(data, axes), 0)
    scale = ops.SelectV2(high > low, (high - low) / 255, 1)
    zero_point = _quantized(-low / scale, None, dtypes.U8)
    return [_quantized(x / scale, zero_point, dtypes.U8), scale, zero_point]


def _per_line(parameter: Value, matrices: Value, axis: int) -> Value:
    """Shapes a parameter that may have an entry for each row or each column of the matrices."""
    if parameter.rank <= 1:
        return _spread(parameter, matrices, axis)
    require_broadcast(parameter, "scale or zero point", matrices.shape)
    return parameter


def _steps(x: Value, zero_point: Value | None, axis: int, dtype: DType) -> Value:
    levels = to_floats(x, dtype) if dtypes.is_float(dtype) else cast(x, dtype)
    return levels if zero_point is None else levels - cast(_per_line(zero_point, x, axis), dtype)


def _exact_sums(sums_in: Callable[[DType], Value], *operands: Value) -> Value:
    """Computes sums of products in i32, and for their gradient, if they have one, in f32."""
    if all(floats_behind(operand) is None for operand in operands):
        return sums_in(dtypes.I32)
    return standing_for(sums_in(dtypes.I32), sums_in(dtypes.F32))


@converts("MatMulInteger")
def integer_matmul(a: Value, b: Value, a_zero: Value | None, b_zero: Value | None) -> Value:
    def sums_in(dtype: DType) -> Value:
        return _steps(a, a_zero, -2, dtype) @ _steps(b, b_zero, -1, dtype)

    return _exact_sums(sums_in, a, b)


@converts("ConvInteger")
def integer_conv(
    x: Value,
    weights: Value,
    x_zero: Value | None,
    w_zero: Value | None,
    bias: Value | None,
    *,
    group: int,
    kernel_shape: Ints = (),
    **placement: Unpack[Placement],
) -> Value:
    """Convolves levels. Only QLinearConv has a bias to give."""

    def sums_in(dtype: DType) -> Value:
        steps = _steps(x, x_zero, 1, dtype), _steps(weights, w_zero, 0, dtype)
        offset = None if bias is None else cast(bias, dtype)
        return conv(*steps, offset, group=group, kernel_shape=kernel_shape, **placement)

    return _exact_sums(sums_in, x, weights)


def _requantized(sums: Value, scales: Sequence[Value], y_scale: Value, y_zero: Value) -> Value:
    first, second, result = (cast(scale, dtypes.F32) for scale in (*scales, scalar(y_scale)))
    return _quantized(
        to_floats(sums, dtypes.F32) * (first * second / result), scalar(y_zero), y_zero.dtype
    )


@converts("QLinearMatMul", frozen=_SCALES)
def quantized_matmul(
    x: Value,
    x_scale: Value,
    x_zero: Value,
    weights: Value,
    w_scale: Value,
    w_zero: Value,
    y_scale: Value,
    y_zero: Value,
) -> Value:
    scales = _per_line(x_scale, x, -2), _per_line(w_scale, weights, -1)
    return _requantized(integer_matmul(x, weights, x_zero, w_zero), scales, y_scale, y_zero)


@converts("QLinearConv", frozen=_SCALES)
def quantized_conv(
    x: Value,
    x_scale: Value,
    x_zero: Value,
    weights: Value,
    w_scale: Value,
    w_zero: Value,
    y_scale: Value,
    y_zero: Value,
    bias: Value | None,
    *,
    group: int,
    kernel_shape: Ints = (),
    **placement: Unpack[Placement],
) -> Value:
    operands = x, weights, x_zero, w_zero, bias
    sums = integer_conv(*operands, group=group, kernel_shape=kernel_shape, **placement)
    return _requantized(sums, [scalar(x_scale), _spread(w_scale, sums, 1)], y_scale, y_zero)
