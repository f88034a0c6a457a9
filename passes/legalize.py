"""Replaces every op by the primitives that define it."""

from __future__ import annotations

from collections.abc import Sequence

from ..compiler.ir import Function, Op, Value
from ..lowering.builder import current
from ..lowering.folding import flattened
from .rewriting import rewrite


def legalize(function: Function) -> Function:
    return rewrite(function, _expand)


def _expand(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if op.expansion is None:
        return None
    return current().inline(flattened(op.expansion), operands)
