"""Derivatives of the gamma function's relatives."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ..derivatives import Cotangents, NoDerivative, elementwise_rule


@elementwise_rule("Lgamma", "chlo.lgamma")
def lgamma_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * ops.Digamma(op.operands[0])]


@elementwise_rule("Digamma", "chlo.digamma")
def digamma_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * hlo.cast(ops.Polygamma(1, hlo.widen(op.operands[0])), dy.dtype)]


@elementwise_rule("Polygamma", "chlo.polygamma")
def polygamma_grad(op: Op, dy: Value) -> Cotangents:
    order, x = op.operands
    return [NoDerivative("its order is a whole number"), dy * hlo.polygamma(order + 1, x)]


@elementwise_rule("Zeta", "chlo.zeta")
def zeta_grad(op: Op, dy: Value) -> Cotangents:
    s, q = op.operands
    return [NoDerivative("none is implemented for the exponent"), dy * (-s * hlo.zeta(s + 1, q))]
