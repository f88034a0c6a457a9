"""Derivatives of local response normalization."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, reverse_rule


@reverse_rule("LRN")
def local_response_norm_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.LRNGrad(dy, op.operands[0], op.result, **op.attrs)]
