"""Derivatives of Bessel functions, by their recurrences."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...lowering import ops
from ..derivatives import Cotangents, elementwise_rule


def _over_power(x: Value, kind: str, order: int) -> Value:
    return call("gradc.bessel_over_power", x, kind=kind, order=order)[0]


def _with_scaling(op: Op, kind: str, slope: Value) -> Value:
    """Adds the slope of the factor exp(-|x|), for the kind that has it."""
    return slope - ops.Sign(op.operands[0]) * op.result if kind == "Ie" else slope


@elementwise_rule("BesselJ0")
def j0_grad(op: Op, dy: Value) -> Cotangents:
    return [-dy * ops.BesselJ1(op.operands[0])]


@elementwise_rule("BesselJ1")
def j1_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [dy * (ops.BesselJ0(x) - _over_power(x, "J", 1))]


@elementwise_rule("BesselI0")
def i0_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * ops.BesselI1(op.operands[0])]


@elementwise_rule("BesselI1")
def i1_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [dy * (ops.BesselI0(x) - _over_power(x, "I", 1))]


@elementwise_rule("BesselI0e")
def i0e_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * _with_scaling(op, "Ie", ops.BesselI1e(op.operands[0]))]


@elementwise_rule("BesselI1e")
def i1e_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [dy * _with_scaling(op, "Ie", ops.BesselI0e(x) - _over_power(x, "Ie", 1))]


@elementwise_rule("gradc.bessel_over_power")
def over_power_grad(op: Op, dy: Value) -> Cotangents:
    (x,), kind = op.operands, op.attrs["kind"]
    slope = x * _over_power(x, kind, op.attrs["order"] + 1)
    return [dy * _with_scaling(op, kind, -slope if kind == "J" else slope)]


@elementwise_rule("BesselY0")
def y0_grad(op: Op, dy: Value) -> Cotangents:
    return [-dy * ops.BesselY1(op.operands[0])]


@elementwise_rule("BesselY1")
def y1_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [dy * (ops.BesselY0(x) - op.result / x)]


@elementwise_rule("BesselK0")
def k0_grad(op: Op, dy: Value) -> Cotangents:
    return [-dy * ops.BesselK1(op.operands[0])]


@elementwise_rule("BesselK1")
def k1_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [-dy * (ops.BesselK0(x) + op.result / x)]


@elementwise_rule("BesselK0e")
def k0e_grad(op: Op, dy: Value) -> Cotangents:
    return [dy * (op.result - ops.BesselK1e(op.operands[0]))]


@elementwise_rule("BesselK1e")
def k1e_grad(op: Op, dy: Value) -> Cotangents:
    (x,) = op.operands
    return [dy * (op.result - ops.BesselK0e(x) - op.result / x)]
