"""Derivatives of a mark for recomputation, and of the ops that keep it in order."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...frontends.source.graph import REMAT
from ..derivatives import Cotangents, Zeros, expands, reverse_rule, zero

expands(REMAT)  # To its body, which reverse mode builds on operands that it holds back.
zero("gradc.token")


@reverse_rule("gradc.after", zeros=Zeros.KEPT)
def after_grad(op: Op, dy: Value) -> Cotangents:
    return [dy]
