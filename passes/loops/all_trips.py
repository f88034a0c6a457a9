"""Builds what a scan's body computes from its rows alone, for all trips at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...compiler.ir import Function, Op, Value, needed_ops
from ...compiler.types import Ints, Shape, TensorType
from ...lowering import hlo
from ...lowering.builder import current
from ...lowering.registry import PRIMITIVES
from ..rewriting import replay

_LARGEST_STACK = 1 << 26  # Elements. Speed is not bought with more memory than this for one value.


def fits_in_a_stack(row: Value, length: int) -> bool:
    return isinstance(row.size, int) and row.size * length <= _LARGEST_STACK


def after_first(axes: Ints) -> Shape:
    """The axes of a row, as axes of its stack."""
    return tuple(axis + 1 for axis in axes)


# How each attribute of an op changes when its operands and its result gain a first axis.
_Change = Callable[[Any, int], Any]
_ATTRIBUTES: dict[str, dict[str, _Change]] = {
    "stablehlo.reshape": {"shape": lambda shape, length: (length, *shape)},
    "stablehlo.transpose": {"permutation": lambda axes, _: (0, *after_first(axes))},
    "stablehlo.concatenate": {"dimension": lambda axis, _: axis + 1},
    "stablehlo.reduce": {"dimensions": lambda axes, _: after_first(axes)},
    "stablehlo.broadcast_in_dim": {
        "shape": lambda shape, length: (length, *shape),
        "broadcast_dimensions": lambda axes, _: (0, *after_first(axes)),
    },
    "stablehlo.slice": {
        "start_indices": lambda starts, _: (0, *starts),
        "limit_indices": lambda limits, length: (length, *limits),
        "strides": lambda strides, _: (1, *strides),
    },
}


class AllTrips:
    """A body's values are steady (the same on each trip), made from rows, or carried on."""

    def __init__(self, op: Op, body: Function, operands: Sequence[Value]) -> None:
        carried, rows_end = op.attrs["carried"], op.attrs["carried"] + op.attrs["scanned"]
        self.body, self.length = body, op.attrs["length"]
        pairs = list(zip(body.params, operands, strict=True))
        self.stacks, self.steady = dict(pairs[carried:rows_end]), dict(pairs[rows_end:])
        self.from_rows = set(self.stacks)
        for each in body.ops:
            varying = [operand for operand in each.operands if operand not in self.steady]
            if not varying:
                replay([each], self.steady)
            elif self.from_rows.issuperset(varying) and self._can_stack(each):
                self.from_rows.add(each.result)

    def _can_stack(self, op: Op) -> bool:
        if len(op.results) != 1 or not fits_in_a_stack(op.result, self.length):
            return False
        if op.name == "stablehlo.dot_general":
            return not op.attrs["lhs_batch"] and any(x in self.steady for x in op.operands)
        if op.name == "stablehlo.gather":
            return not op.attrs["batch_dims"] and op.operands[0] in self.steady
        return op.name in _ATTRIBUTES or PRIMITIVES[op.name].elementwise

    def stack(self, value: Value) -> Value:
        """The value's rows, for a value that is steady or made from rows."""
        if value in self.steady:
            return hlo.broadcast_to(self.steady[value], (self.length, *value.shape))
        if value not in self.stacks:
            for op in needed_ops(self.body.ops, [value]):
                if op.result in self.from_rows and op.result not in self.stacks:
                    self.stacks[op.result] = self._stacked(op)
        return self.stacks[value]

    def _stacked(self, op: Op) -> Value:
        if op.name == "stablehlo.gather":
            return hlo.gather(self.steady[op.operands[0]], self.stack(op.operands[1]))
        if op.name == "stablehlo.dot_general":
            return self._stacked_product(op.operands[0], op.operands[1], **op.attrs)
        changes = _ATTRIBUTES.get(op.name, {})
        changed = {name: change(op.attrs[name], self.length) for name, change in changes.items()}
        type = TensorType(op.result.dtype, (self.length, *op.result.shape))
        operands = [self.stack(operand) for operand in op.operands]
        return current().append(op.name, operands, {**op.attrs, **changed}, [type])[0]

    def _stacked_product(
        self, x: Value, y: Value, lhs_contracting: Ints, rhs_contracting: Ints, **_: Any
    ) -> Value:
        if y in self.steady:
            axes = after_first(lhs_contracting), rhs_contracting
            return hlo.dot_general(self.stack(x), self.steady[y], *axes)
        axes = after_first(rhs_contracting), lhs_contracting
        product = hlo.dot_general(self.stack(y), self.steady[x], *axes)
        y_end = 1 + y.rank - len(rhs_contracting)
        return hlo.transpose(product, [0, *range(y_end, product.rank), *range(1, y_end)])
