"""Derivatives of running sums and products."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, Zeros, expands, reverse_rule

# The scan divides by nothing, so a product's derivatives are right at zeros too.
expands("Cumprod", "CumulativeLogsumexp")


@reverse_rule("Cumsum", zeros=Zeros.KEPT)
def cumsum_grad(op: Op, dy: Value) -> Cotangents:
    exclusive, reverse = op.attrs["exclusive"], op.attrs["reverse"]
    return [ops.Cumsum(dy, op.operands[1], exclusive=exclusive, reverse=not reverse)]
