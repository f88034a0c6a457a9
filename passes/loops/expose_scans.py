"""Replaces an op that is defined by a scan, such as BlockLSTM, by its legalization.

No pass looks inside an op, and a scan has to be lowered like any other.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...compiler.ir import Function, Op, Value
from ...lowering.builder import current
from ..rewriting import contains, rewrite


def expose_scans(function: Function, names: Collection[str]) -> Function:
    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name not in names or op.expansion is None:
            return None
        return current().inline(op.expansion, operands, visit)

    return rewrite(function, visit) if contains(function, *names) else function
