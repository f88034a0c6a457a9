"""Derivatives of sums, products, quotients and powers."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ..derivatives import Cotangents, Zeros, elementwise_rule, expands
from .common import conj, where

expands("Abs", "Sqrt", "Rsqrt", "Conj")


@elementwise_rule("Add", "AddV2", "AddN", "stablehlo.add", zeros=Zeros.KEPT)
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


@elementwise_rule("Maximum", "stablehlo.maximum", zeros=Zeros.KEPT)
def maximum_grad(op: Op, dy: Value) -> Cotangents:
    takes_x = op.operands[0] >= op.operands[1]
    return [where(takes_x, dy), where(~takes_x, dy)]


@elementwise_rule("Minimum", "stablehlo.minimum", zeros=Zeros.KEPT)
def minimum_grad(op: Op, dy: Value) -> Cotangents:
    takes_x = op.operands[0] <= op.operands[1]
    return [where(takes_x, dy), where(~takes_x, dy)]


@elementwise_rule("Exp", "stablehlo.exponential")
def exp_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(op.result)]


@elementwise_rule("Log", "stablehlo.log")
def log_grad(op: Op, dy: Value) -> Cotangents:
    return [dy / conj(op.operands[0])]


@elementwise_rule("stablehlo.sqrt")
def sqrt_grad(op: Op, dy: Value) -> Cotangents:
    return [0.5 * dy / conj(op.result)]


@elementwise_rule("stablehlo.rsqrt")
def rsqrt_grad(op: Op, dy: Value) -> Cotangents:
    y = conj(op.result)
    return [dy * (-0.5 * y * y * y)]


@elementwise_rule("stablehlo.abs")
def abs_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [hlo.cast(dy, x.dtype) * hlo.sign(x)]


@elementwise_rule("stablehlo.sign")
def sign_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    if not dtypes.is_complex(x.dtype):
        return [None]
    # x / |x| turns with x, and does not grow.
    y, at_zero = op.result, hlo.equal(x, 0)
    length = hlo.select(at_zero, 1, hlo.cast(hlo.abs(x), x.dtype))
    return [where(~at_zero, (dy - conj(dy) * y * y) / (2 * length))]


@elementwise_rule("stablehlo.real", zeros=Zeros.KEPT)
def real_grad(op: Op, dy: Value) -> Cotangents:
    return [hlo.cast(dy, op.operands[0].dtype)]


@elementwise_rule("stablehlo.imag", zeros=Zeros.KEPT)
def imag_grad(op: Op, dy: Value) -> Cotangents:
    return [hlo.complex(0, dy) if dtypes.is_complex(op.operands[0].dtype) else None]


@elementwise_rule("stablehlo.complex", zeros=Zeros.KEPT)
def complex_grad(op: Op, dy: Value) -> Cotangents:
    return [hlo.real(dy), hlo.imag(dy)]
