"""Replaces ops by the forms that `lowering/targets` has for a target."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ..compiler.ir import Function, Op, Value, walk
from ..compiler.signatures import find_signature
from ..lowering.builder import current, trace
from ..lowering.registry import TUNINGS
from .rewriting import rewrite


def _is_empty(op: Op) -> bool:
    """Whether the op works on empty tensors. After the first, an empty vector is one not in use."""
    return any(
        0 in value.shape and (index == 0 or value.rank > 1)
        for values in (op.operands, op.results)
        for index, value in enumerate(values)
    )


def tune(function: Function, targets: Sequence[str]) -> Function:
    """Gives each op the form of the first of the targets that has one for it."""
    tuned = {name for target, name in TUNINGS if target in targets}

    @functools.cache
    def has_tunings(expansion: Function | None) -> bool:
        steps = walk(expansion) if expansion else ()
        return any(op.name in tuned or has_tunings(op.expansion) for op in steps)

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name in tuned and not _is_empty(op):
            signature = find_signature(op.name)
            grouped = signature.group(operands) if signature else operands
            for tuning in filter(None, (TUNINGS.get((target, op.name)) for target in targets)):
                # The form may be built on other ops, which get their tunings in turn.
                form, captured = trace(functools.partial(tuning, grouped, op.attrs), [])
                if form.results:
                    return current().inline(rewrite(form, visit), captured)
        if op.expansion is None or not has_tunings(op.expansion):
            return None
        # An op that is built on others, as Conv is on Conv2D, gets their tunings.
        return current().inline(op.expansion, operands, visit)

    return rewrite(function, visit) if has_tunings(function) else function
