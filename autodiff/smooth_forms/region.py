"""The ops that are being differentiated, and what a search among them finds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ...compiler.ir import Op, Value
from ...compiler.op_names import CUSTOM_GRADIENT, CUSTOM_RULE
from ...lowering import traits
from ...lowering.folding import known
from ..derivatives import Kind, convention_of, derivative_of, is_customized


class SmoothForm(NamedTuple):
    """A formula whose derivative is taken in place of an op's."""

    op: Op
    bypassed: Sequence[Op]  # The earlier ops that the formula stands for too.
    build: Callable[[], Value]


class Region:
    def __init__(self, ops: Sequence[Op], active: set[Value], kept: Collection[Value]) -> None:
        self.ops = ops
        self.positions = {op: position for position, op in enumerate(ops)}
        self.active = active
        self.kept = kept  # The values that a derivative is taken for, now or later.

    def may_replace(self, op: Op) -> bool:
        return op in self.positions and op.name not in traits.ZERO and _follows_its_values(op)

    def may_bypass(self, op: Op) -> bool:
        """Whether a derivative may go around the op, and leave its results no cotangent."""
        return self.may_replace(op) and not any(result in self.kept for result in op.results)

    def is_power(self, op: Op, exponent: float) -> bool:
        """Whether the op raises its first operand to this constant power, and keeps its shape."""
        if op.name not in ("Pow", "stablehlo.power") or op.operands[1] in self.active:
            return False
        given = known(op.operands[1])
        has_exponent = given is not None and bool((given == exponent).all())
        return has_exponent and op.operands[0].shape == op.result.shape

    def ancestors(self, values: Sequence[Value], is_inside: Callable[[Value], bool]) -> list[Op]:
        """Returns, in order, the ops that lead to the values through results that are inside."""
        found: set[Op] = set()
        pending = list(values)
        while pending:
            value = pending.pop()
            if is_inside(value) and value.op is not None and value.op not in found:
                found.add(value.op)
                pending += value.op.operands
        return sorted(found, key=self.positions.__getitem__)


def _follows_its_values(op: Op) -> bool:
    """Whether the op's derivative is the slope of what it computes."""
    has_own_gradient = op.name in (CUSTOM_GRADIENT, CUSTOM_RULE, "PreventGradient")
    if has_own_gradient or is_customized(op.name) or convention_of(op.name):
        return False
    if op.expansion is None or derivative_of(op.name).kind is not Kind.EXPANDS:
        return True
    return all(map(_follows_its_values, op.expansion.ops))
