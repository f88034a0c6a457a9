"""Builds what a scan's body computes from its rows alone, for all iterations at once."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value, needed_ops
from ...lowering import hlo
from ...lowering.primitives.control import Scan
from ..batching_rules import has_batching_rule
from ..rewriting import replay_missing
from ..vectorize import batched

_LARGEST_STACK = 1 << 26  # Elements. Speed is not bought with more memory than this for one value.


def fits_in_a_stack(row: Value, length: int) -> bool:
    return isinstance(row.size, int) and row.size * length <= _LARGEST_STACK


class AllIterations:
    """Sorts a body's values into invariant ones, those made from rows, and those carried on."""

    def __init__(self, scan: Scan, operands: Sequence[Value]) -> None:
        self.body, self.length = scan.body, scan.length
        pairs = list(zip(self.body.params, operands, strict=True))
        self.stacks = dict(pairs[scan.carried : scan.rows_end])
        self.invariant = dict(pairs[scan.rows_end :])
        self.from_rows = set(self.stacks)
        for op in self.body.ops:
            varying = [operand for operand in op.operands if operand not in self.invariant]
            if not varying:
                replay_missing([op], self.invariant)
            elif self.from_rows.issuperset(varying) and self._can_stack(op):
                self.from_rows.add(op.result)

    def _can_stack(self, op: Op) -> bool:
        if len(op.results) != 1 or not fits_in_a_stack(op.result, self.length):
            return False
        if op.name == "stablehlo.dot_general":
            return not op.attrs["lhs_batch"] and any(x in self.invariant for x in op.operands)
        if op.name == "stablehlo.gather":
            return not op.attrs["batch_dims"] and op.operands[0] in self.invariant
        return has_batching_rule(op)

    def stack(self, value: Value) -> Value:
        """The value's rows, for a value that is invariant or made from rows."""
        if value in self.invariant:
            return hlo.broadcast_to(self.invariant[value], (self.length, *value.shape))
        if value not in self.stacks:
            for op in needed_ops(self.body.ops, [value]):
                if op.result in self.from_rows and op.result not in self.stacks:
                    operands = [
                        self.invariant[x] if x in self.invariant else self.stacks[x]
                        for x in op.operands
                    ]
                    (self.stacks[op.result],) = batched(op, operands, self.length)
        return self.stacks[value]
