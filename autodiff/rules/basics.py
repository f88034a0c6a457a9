"""Derivatives of identities, casts, and ops that make a tensor."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, NoDerivative, Zeros, elementwise_rule, reverse_rule


@reverse_rule(
    *("Identity", "IdentityN", "Snapshot", "DeepCopy", "GuaranteeConst", "Copy", "CopyHost"),
    *("CheckNumerics", "CheckNumericsV2", "EnsureShape", "PlaceholderWithDefault"),
    *("DebugIdentity", "DebugIdentityV2", "DebugIdentityV3", "DebugGradientIdentity"),
    "stablehlo.optimization_barrier",
    zeros=Zeros.KEPT,
)
def identity_grad(op: Op, *dys: Value | None) -> Cotangents:
    return dys


@reverse_rule("PreventGradient")
def prevented_grad(op: Op, dy: Value) -> Cotangents:
    return [NoDerivative(op.attrs["message"] or "the graph forbids it")]


@reverse_rule("Cast", "stablehlo.convert", zeros=Zeros.KEPT)
def cast_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.Cast(dy, DstT=op.operands[0].dtype)]


@elementwise_rule("Fill", zeros=Zeros.KEPT)
def fill_grad(op: Op, dy: Value) -> Cotangents:
    return [None, dy]
