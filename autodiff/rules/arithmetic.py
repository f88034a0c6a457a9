"""Derivatives of sums, products, quotients and powers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.shortcuts import cast, conj
from ..derivatives import Cotangents, Seeds, Zeros, elementwise_rule, selective_rule
from .common import as_dtype_of, where


@elementwise_rule("Add", "AddV2", "AddN", "AccumulateNV2", "stablehlo.add", zeros=Zeros.KEPT)
def add_grad(op: Op, dy: Value) -> Cotangents:
    return [dy] * len(op.operands)


@elementwise_rule("Sub", "stablehlo.subtract", zeros=Zeros.KEPT)
def subtract_grad(op: Op, dy: Value) -> Cotangents:
    return [dy, -dy]


@elementwise_rule("Neg", "stablehlo.negate", zeros=Zeros.KEPT)
def negate_grad(op: Op, dy: Value) -> Cotangents:
    return [-dy]


@elementwise_rule("Mul", "stablehlo.multiply")
def multiply_grad(op: Op, dy: Value) -> Cotangents:
    x, y = op.operands
    return [dy * conj(y), dy * conj(x)]


@elementwise_rule("MulNoNan", zeros=Zeros.MADE)
def mul_no_nan_grad(op: Op, dy: Value) -> Cotangents:
    # The product is linear in y, so y's cotangent is masked by dy and not by y, which may be 0 by
    # chance. In x's, a 0 in either factor wins over an infinity or a NaN in the other.
    x, y = op.operands
    is_swamped = ops.Equal(dy, 0) & ops.NotEqual(y - y, 0)
    return [ops.MulNoNan(dy, where(~is_swamped, conj(y))), ops.MulNoNan(conj(x), dy)]


@elementwise_rule("Div", "RealDiv", "stablehlo.divide")
def divide_grad(op: Op, dy: Value) -> Cotangents:
    dx = dy / conj(op.operands[1])
    return [dx, -(dx * conj(op.result))]


@elementwise_rule("Square")
def square_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * (2 * conj(op.operands[0]))]


@elementwise_rule("Maximum", "stablehlo.maximum", zeros=Zeros.MADE)
def maximum_grad(op: Op, dy: Value) -> Cotangents:
    takes_x = op.operands[0] >= op.operands[1]
    return [where(takes_x, dy), where(~takes_x, dy)]


@elementwise_rule("Minimum", "stablehlo.minimum", zeros=Zeros.MADE)
def minimum_grad(op: Op, dy: Value) -> Cotangents:
    takes_x = op.operands[0] <= op.operands[1]
    return [where(takes_x, dy), where(~takes_x, dy)]


@elementwise_rule("DivNoNan")
def div_no_nan_grad(op: Op, dy: Value) -> Cotangents:
    dx = ops.DivNoNan(dy, conj(op.operands[1]))
    return [dx, -(dx * conj(op.result))]


@elementwise_rule("Xdivy")
def xdivy_grad(op: Op, dy: Value) -> Cotangents:
    # At x = 0 the slope in x is still 1 / y, unless y is 0 as well.
    x, y = op.operands
    divisor = ops.SelectV2(ops.Equal(x, 0) & ops.Equal(y, 0), math.inf, conj(y))
    return [dy / divisor, -dy * conj(ops.Xdivy(op.result, y))]


@elementwise_rule("SquaredDifference")
def squared_difference_grad(op: Op, dy: Value) -> Cotangents:
    x, y = op.operands
    # A complex result is |x - y|^2, whose imaginary part is always 0.
    dx = (dy + conj(dy)) * (x - y)
    return [dx, -dx]


@elementwise_rule("Reciprocal", "Inv", zeros=Zeros.KEPT)
def reciprocal_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.ReciprocalGrad(op.result, dy)]


@elementwise_rule("Sqrt", "stablehlo.sqrt", zeros=Zeros.KEPT)
def sqrt_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.SqrtGrad(op.result, dy)]


@elementwise_rule("Rsqrt", "stablehlo.rsqrt", zeros=Zeros.KEPT)
def rsqrt_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.RsqrtGrad(op.result, dy)]


@elementwise_rule("stablehlo.cbrt")
def cbrt_grad(op: Op, dy: Value) -> Cotangents:
    return [dy / (3 * ops.Square(op.result))]


@selective_rule("Pow", "stablehlo.power", zeros=Zeros.SCALED, broadcasts=True)
def power_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    assert dys[0] is not None
    # In half precision a slope may overflow although its product with dy does not.
    dy, x, y, power = (
        cast(v, dtypes.accumulator(v.dtype)) for v in (dys[0], *op.operands, op.result)
    )
    # With y fixed, x^0 is constant and has slope 0, even at x = 0. If y varies too, that point is
    # a discontinuity, where the slope is TensorFlow's NaN.
    slope = x ** (y - 1) * y if wanted[1] else ops.MulNoNan(x ** (y - 1), y)
    has_logarithm = ops.NotEqual(x, 0) if dtypes.is_complex(x.dtype) else x > 0
    logarithm = ops.Log(ops.SelectV2(has_logarithm, x, 1))
    return [as_dtype_of(dy * conj(factor), op.result) for factor in (slope, power * logarithm)]


@elementwise_rule("NextAfter", "chlo.next_after", zeros=Zeros.KEPT)
def next_after_grad(op: Op, dy: Value) -> Cotangents:
    return [dy, None]


@elementwise_rule("Abs", "ComplexAbs", "stablehlo.abs")
def abs_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [as_dtype_of(dy, x) * ops.Sign(x)]


@elementwise_rule("Sign", "stablehlo.sign")
def sign_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    if not dtypes.is_complex(x.dtype):
        return [None]
    # x / |x| turns with x, and does not grow.
    y, at_zero = op.result, hlo.equal(x, 0)
    length = hlo.select(at_zero, 1, hlo.cast(hlo.abs(x), x.dtype))
    return [where(~at_zero, (dy - conj(dy) * y * y) / (2 * length))]
