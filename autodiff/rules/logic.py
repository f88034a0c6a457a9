"""Derivatives of comparisons and selection."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, Zeros, elementwise_rule


@elementwise_rule("SelectV2", "stablehlo.select", zeros=Zeros.MADE)
def broadcasting_select_grad(op: Op, dy: Value) -> Cotangents:
    condition = op.operands[0]
    return [None, ops.SelectV2(condition, dy, 0), ops.SelectV2(condition, 0, dy)]


@elementwise_rule("Select", zeros=Zeros.MADE)
def select_grad(op: Op, dy: Value) -> Cotangents:
    condition, zeros = op.operands[0], ops.ZerosLike(dy)
    return [None, ops.Select(condition, dy, zeros), ops.Select(condition, zeros, dy)]
