"""Derivatives of rounding and of remainders."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, elementwise_rule


@elementwise_rule("FloorMod")
def floor_mod_grad(op: Op, dy: Value) -> Cotangents:
    return [dy, -dy * ops.FloorDiv(*op.operands)]


@elementwise_rule("Mod", "TruncateMod", "stablehlo.remainder")
def truncate_mod_grad(op: Op, dy: Value) -> Cotangents:
    return [dy, -dy * ops.TruncateDiv(*op.operands)]
