"""Replaces ops by the forms that `lowering/targets` has for a target."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ..compiler.ir import Function, Op, Value, walk
from ..compiler.signatures import find_signature
from ..lowering.builder import current
from ..lowering.registry import TUNINGS
from .rewriting import rewrite


def tune_for_cpu(function: Function) -> Function:
    return tune(function, "cpu")


def _is_empty(op: Op) -> bool:
    """Whether the op works on empty tensors. After the first, an empty vector is one not in use."""
    return any(
        0 in value.shape and (index == 0 or value.rank > 1)
        for values in (op.operands, op.results)
        for index, value in enumerate(values)
    )


def tune(function: Function, target: str) -> Function:
    @functools.cache
    def has_tunings(expansion: Function | None) -> bool:
        steps = walk(expansion) if expansion else ()
        return any((target, op.name) in TUNINGS or has_tunings(op.expansion) for op in steps)

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        tuning = TUNINGS.get((target, op.name))
        if tuning and not _is_empty(op):
            signature = find_signature(op.name)
            if results := tuning(signature.group(operands) if signature else operands, op.attrs):
                return results
        if op.expansion is None or not has_tunings(op.expansion):
            return None
        # An op that is built on others, as Conv is on Conv2D, gets their tunings.
        return current().inline(op.expansion, operands, visit)

    return rewrite(function, visit) if has_tunings(function) else function
