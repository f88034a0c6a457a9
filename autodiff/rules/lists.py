"""Derivatives of reading and writing one row of a buffer."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...lowering import hlo
from ..derivatives import Cotangents, Zeros, reverse_rule


@reverse_rule("gradc.read_at", zeros=Zeros.KEPT)
def read_at_grad(op: Op, dy: Value) -> Cotangents:
    buffer, index = op.operands
    return call("gradc.write_at", hlo.zeros_like(buffer), index, dy)


@reverse_rule("gradc.write_at", zeros=Zeros.KEPT)
def write_at_grad(op: Op, dy: Value) -> Cotangents:
    _, index, row = op.operands
    (cleared,) = call("gradc.write_at", dy, index, hlo.zeros_like(row))
    return [cleared, None, *call("gradc.read_at", dy, index)]
