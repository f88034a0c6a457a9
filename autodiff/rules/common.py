"""Helpers that rules of several families use."""

from __future__ import annotations

from collections.abc import Iterable

from ...compiler.ir import Op, Operand, Value
from ...lowering import hlo, ops
from ...lowering.shortcuts import cast


def as_dtype_of(dy: Value, x: Value) -> Value:
    return cast(dy, x.dtype)


def where(condition: Operand, dy: Value) -> Value:
    """`dy` where the condition holds, and 0 elsewhere."""
    return ops.SelectV2(condition, dy, 0)


def total(terms: Iterable[Value | None]) -> Value | None:
    """The sum of cotangents, of which None is zero."""
    present = [term for term in terms if term is not None]
    return ops.AddN(present) if len(present) > 1 else next(iter(present), None)


def broadcast_operands(op: Op) -> list[Value]:
    """The operands of an elementwise op, each broadcast to the shape of its result."""
    return [hlo.broadcast_to(operand, op.result.shape) for operand in op.operands]
