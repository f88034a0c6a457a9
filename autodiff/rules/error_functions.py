"""Derivatives of the error function and its relatives."""

from __future__ import annotations

import math

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, elementwise_rule

_ERF_SLOPE_AT_ZERO = 2 / math.sqrt(math.pi)


@elementwise_rule("Erf", "chlo.erf")
def erf_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * (_ERF_SLOPE_AT_ZERO * ops.Exp(-ops.Square(op.operands[0])))]


@elementwise_rule("Erfc", "chlo.erfc")
def erfc_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * (-_ERF_SLOPE_AT_ZERO * ops.Exp(-ops.Square(op.operands[0])))]


@elementwise_rule("Erfinv", "chlo.erf_inv")
def erfinv_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * (ops.Exp(ops.Square(op.result)) / _ERF_SLOPE_AT_ZERO)]


@elementwise_rule("Ndtri")
def ndtri_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * (math.sqrt(2 * math.pi) * ops.Exp(0.5 * ops.Square(op.result)))]
