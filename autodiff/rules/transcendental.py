"""Derivatives of exponentials, logarithms, and the trigonometric and hyperbolic functions."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import ops
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, elementwise_rule


@elementwise_rule("Exp", "stablehlo.exponential")
def exp_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(op.result)]


@elementwise_rule("Expm1", "stablehlo.exponential_minus_one")
def expm1_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(ops.Exp(op.operands[0]))]


@elementwise_rule("Log", "stablehlo.log")
def log_grad(op: Op, dy: Value) -> Cotangents:
    return [dy / conj(op.operands[0])]


@elementwise_rule("Log1p", "stablehlo.log_plus_one")
def log1p_grad(op: Op, dy: Value) -> Cotangents:
    return [dy / (1 + conj(op.operands[0]))]


@elementwise_rule("Xlogy", "Xlog1py")
def xlogy_grad(op: Op, dy: Value) -> Cotangents:
    x, y = op.operands
    log, argument, root = (ops.Log, y, 1) if op.name == "Xlogy" else (ops.Log1p, 1 + y, 0)
    # At x = 0 the slope in x is still the logarithm, wherever there is one.
    has_logarithm = ops.NotEqual(argument, 0) if dtypes.is_complex(y.dtype) else argument > 0
    slope = log(ops.SelectV2(has_logarithm | ops.NotEqual(x, 0), y, root))
    return [dy * conj(slope), dy * conj(ops.Xdivy(x, argument))]


@elementwise_rule("Sin", "stablehlo.sine")
def sin_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(ops.Cos(op.operands[0]))]


@elementwise_rule("Cos", "stablehlo.cosine")
def cos_grad(op: Op, dy: Value) -> Cotangents:
    return [-dy * conj(ops.Sin(op.operands[0]))]


@elementwise_rule("Tan", "stablehlo.tan")
def tan_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(1 + ops.Square(op.result))]


def _one_minus_square(x: Value) -> Value:
    """1 - x^2, without cancellation near 1 and -1."""
    return (1 - x) * (1 + x)


@elementwise_rule("Asin", "chlo.asin")
def asin_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(ops.Rsqrt(_one_minus_square(op.operands[0])))]


@elementwise_rule("Acos", "chlo.acos")
def acos_grad(op: Op, dy: Value) -> Cotangents:
    return asin_grad(op, -dy)


@elementwise_rule("Atan", "chlo.atan")
def atan_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(ops.Reciprocal(1 + ops.Square(op.operands[0])))]


@elementwise_rule("Atan2", "stablehlo.atan2")
def atan2_grad(op: Op, dy: Value) -> Cotangents:
    # The slopes are (x, -y) / (x^2 + y^2). Any scale cancels, and this one keeps squares in range.
    scale = ops.StopGradient(ops.Maximum(*map(abs, op.operands)))
    y, x = (operand / scale for operand in op.operands)
    common = dy / (scale * (ops.Square(x) + ops.Square(y)))
    return [common * x, -common * y]


@elementwise_rule("Sinh", "chlo.sinh")
def sinh_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(ops.Cosh(op.operands[0]))]


@elementwise_rule("Cosh", "chlo.cosh")
def cosh_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * conj(ops.Sinh(op.operands[0]))]


@elementwise_rule("Asinh", "chlo.asinh")
def asinh_grad(op: Op, dy: Value) -> Cotangents:
    return [dy / conj(ops.Cosh(op.result))]


@elementwise_rule("Acosh", "chlo.acosh")
def acosh_grad(op: Op, dy: Value) -> Cotangents:
    return [dy / conj(ops.Sinh(op.result))]


@elementwise_rule("Atanh", "chlo.atanh")
def atanh_grad(op: Op, dy: Value) -> Cotangents:
    return [dy / conj(_one_minus_square(op.operands[0]))]
