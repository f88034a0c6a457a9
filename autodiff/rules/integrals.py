"""Derivatives of the special functions that are integrals: their integrands."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.legalizations.integrals import fresnel_phase
from ...lowering.numerics.approximations import polynomial
from ..derivatives import Cotangents, elementwise_rule

_SPENCE_RADIUS, _SPENCE_TERMS = 0.1, 20


@elementwise_rule("Dawsn")
def dawson_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * (1 - 2 * op.operands[0] * op.result)]


@elementwise_rule("FresnelCos", "FresnelSin")
def fresnel_grad(op: Op, dy: Value) -> Cotangents:
    wave = ops.Cos if op.name == "FresnelCos" else ops.Sin
    return [dy * hlo.cast(wave(fresnel_phase(hlo.widen(op.operands[0]))), dy.dtype)]


@elementwise_rule("Expint")
def exponential_integral_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [dy * (ops.Exp(x) / x)]


@elementwise_rule("Spence")
def spence_grad(op: Op, dy: Value) -> Cotangents:
    # log(x) / (1 - x) is 0 / 0 at 1, where its Taylor series has every derivative.
    (x,) = op.operands
    near = polynomial([-1 / (k + 1) for k in range(_SPENCE_TERMS)], 1 - x)
    return [dy * ops.SelectV2(abs(1 - x) < _SPENCE_RADIUS, near, ops.Log(x) / (1 - x))]
