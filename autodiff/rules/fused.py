"""Derivatives of the fused layers. Their gradient ops expand, which gives the higher orders."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value, call
from ...lowering.legalizations.attention import Scoring
from ...lowering.shortcuts import cast
from ..derivatives import Cotangents, Seeds, elementwise_rule, reverse_rule, selective_rule


@elementwise_rule("gradc.gelu")
def gelu_grad(op: Op, dy: Value) -> Cotangents:
    return call("gradc.gelu_grad", dy, *op.operands, **op.attrs)


@elementwise_rule("gradc.silu")
def silu_grad(op: Op, dy: Value) -> Cotangents:
    return call("gradc.silu_grad", dy, *op.operands)


@reverse_rule("gradc.layer_norm")
def layer_norm_grad(op: Op, dy: Value) -> Cotangents:
    x, scale, offset = op.operands
    dx, dscale, doffset = call("gradc.layer_norm_grad", dy, x, scale, **op.attrs)
    return [dx, dscale, cast(doffset, offset.dtype)]


@reverse_rule("gradc.linear_loss")
def linear_loss_grad(op: Op, dlosses: Value) -> Cotangents:
    return call("gradc.linear_loss_grad", dlosses, *op.operands, **op.attrs)[1:]


@selective_rule("gradc.attention")
def attention_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    (dy,), steps = dys, Scoring.of(op.operands[3:], **op.attrs).steps
    assert dy is not None
    takers = [index for index, step in enumerate(steps) if step.tensor is not None]
    biases = [index for index, is_wanted in zip(takers, wanted[3:], strict=True) if is_wanted]
    dq, dk, dv, *rest = call("gradc.attention_grad", dy, *op.operands, **op.attrs, wanted=biases)
    dbiases = dict(zip(biases, rest, strict=True))
    return [dq, dk, dv, *map(dbiases.get, takers)]
