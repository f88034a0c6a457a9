"""Derivatives of the gamma function's relatives."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.legalizations.gamma import positive_zeta
from ..derivatives import (
    Cotangents,
    NoDerivative,
    Seeds,
    Zeros,
    elementwise_rule,
    selective_rule,
)
from ..reverse_mode import pull_back_through
from .common import as_dtype_of, broadcast_operands


@elementwise_rule("Lgamma")
def lgamma_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * ops.Digamma(op.operands[0])]


@elementwise_rule("Digamma")
def digamma_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * as_dtype_of(ops.Polygamma(1, hlo.widen(op.operands[0])), dy)]


@elementwise_rule("Polygamma")
def polygamma_grad(op: Op, dy: Value) -> Cotangents:
    order, x = op.operands
    return [NoDerivative("its order is a whole number"), dy * ops.Polygamma(order + 1, x)]


@selective_rule("Zeta", zeros=Zeros.SCALED, broadcasts=True)
def zeta_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    (dy,), (s, q) = dys, broadcast_operands(op)
    assert dy is not None
    (ds,) = pull_back_through(lambda s: [positive_zeta(s, q)], [s], dys) if wanted[0] else [None]
    return [ds, dy * (-s * ops.Zeta(s + 1, q))]
