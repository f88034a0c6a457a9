"""Replaces ops by the forms that `lowering/targets` has for a target."""

from __future__ import annotations

from collections.abc import Sequence

from ..compiler.ir import Function, Op, Value
from ..compiler.signatures import find_signature
from ..lowering import targets
from ..lowering.registry import TUNINGS, import_submodules
from .rewriting import rewrite


def tune_for_cpu(function: Function) -> Function:
    return tune(function, "cpu")


def tune(function: Function, target: str) -> Function:
    import_submodules(targets.__name__)

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        tuning = TUNINGS.get((target, op.name))
        if tuning is None or any(0 in value.shape for value in (*operands, *op.results)):
            return None
        signature = find_signature(op.name)
        return tuning(signature.group(operands) if signature else operands, op.attrs) or None

    return rewrite(function, visit)
