"""Derivatives of running sums and products."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, Zeros, reverse_rule


@reverse_rule("Cumsum", zeros=Zeros.KEPT)
def cumsum_grad(op: Op, dy: Value) -> Cotangents:
    exclusive, reverse = op.attrs["exclusive"], op.attrs["reverse"]
    return [ops.Cumsum(dy, op.operands[1], exclusive=exclusive, reverse=not reverse)]
