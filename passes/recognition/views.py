"""What stands behind a value of a shadow, once reshapes and broadcasts are seen through."""

from __future__ import annotations

import math

from ...compiler.ir import Op, Value
from ...lowering import traits
from ...lowering.folding import known


def is_view(op: Op) -> bool:
    """Whether the op's result holds its operand's elements, in their order."""
    if op.name == "stablehlo.convert":
        return op.result.dtype == op.operands[0].dtype
    is_reshape = op.name in ("stablehlo.reshape", "stablehlo.broadcast_in_dim")
    return is_reshape and op.result.size == op.operands[0].size


def constant_of(value: Value) -> float | None:
    """The number that every element is known to be."""
    while value.op is not None and value.op.name in traits.REARRANGES:
        (value,) = value.op.operands
    array = known(value)
    if array is None or array.size == 0 or not (array == array.flat[0]).all():
        return None
    return float(array.flat[0])


def repeats_each_element(op: Op) -> bool:
    """Whether the op is a broadcast along its last axes alone."""
    if op.name != "stablehlo.broadcast_in_dim":
        return False
    (source,), axes = op.operands, op.attrs["broadcast_dimensions"]
    varying = [axis for axis, size in zip(axes, source.shape, strict=True) if size != 1]
    return math.prod(op.result.shape[: max(varying, default=-1) + 1]) == source.size


def reduced_row_length(op: Op) -> int | None:
    """For a reduction over the last axes, the number of elements that it combines."""
    if op.name != "stablehlo.reduce":
        return None
    shape, axes = op.operands[0].shape, op.attrs["dimensions"]
    reduced = [axis for axis in axes if shape[axis] != 1]
    length = math.prod(shape[axis] for axis in reduced)
    return length if reduced and math.prod(shape[reduced[0] :]) == length else None


def split_off_constant(op: Op) -> tuple[Value, float] | None:
    """Returns one operand of a binary op, if the other is a constant; and that constant."""
    for index in (1, 0):
        if (number := constant_of(op.operands[index])) is not None:
            return op.operands[1 - index], number
    return None


def behind_views(value: Value) -> tuple[Value, list[Op]]:
    """Returns the value that this one is a view of, and the ops between them."""
    ops = []
    while value.op is not None and is_view(value.op):
        ops.append(value.op)
        (value,) = value.op.operands
    return value, ops
