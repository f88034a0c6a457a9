"""Derivatives of the ops that keep a recomputation in order."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ..derivatives import Cotangents, Zeros, reverse_rule


@reverse_rule("gradc.after", zeros=Zeros.KEPT)
def after_grad(op: Op, dy: Value) -> Cotangents:
    return [dy]
