"""What the converters of several families share."""

from __future__ import annotations

import math
from collections.abc import Collection

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.types import Ints, Shape, format_shape
from ....lowering import hlo, ops
from ....lowering.folding import known, static, static_ints
from ....lowering.shapes import axis_in, broadcast_shapes, with_size
from ....lowering.shortcuts import broadcast_to, cast, reshape, transpose


def require_choice(name: str, given: object, choices: Collection[object]) -> None:
    if given not in choices:
        raise Error(f"needs {name!r} to be one of {', '.join(map(str, choices))}, not {given!r}")


def is_given(operand: Value | None) -> bool:
    """Whether an optional operand is there. Some exporters give an empty tensor for none."""
    return operand is not None and operand.size != 0


def require_broadcast(x: Value, name: str, shape: Ints) -> None:
    if broadcast_shapes(x.shape, shape) != tuple(shape):
        raise Error(f"needs {name!r} to broadcast to {format_shape(shape)}, but it is {x.type}")


def ints_of(operand: Value | None, default: Ints = ()) -> Shape:
    """The contents of an optional operand that must be constant."""
    return tuple(default) if operand is None else static_ints(operand)


def scalar(x: Value) -> Value:
    """An operand of one element, which exporters often give rank 1."""
    if x.size != 1:
        raise Error(f"needs a single number, not {x.type}")
    return reshape(x, ())


def static_number(x: Value) -> float:
    return float(static(scalar(x)))


def distinct_axes(axes: Ints, rank: int) -> Shape:
    """The axes counted from the front, in the order given."""
    counted = tuple(axis_in(axis, rank) for axis in axes)
    if len(set(counted)) != len(counted):
        raise Error(f"needs distinct axes, not {list(axes)}")
    return counted


def widened(x: Value) -> Value:
    """`x` in the dtype that its sums are kept in."""
    return cast(x, dtypes.accumulator(x.dtype))


def as_floats(x: Value) -> Value:
    """Like `widened`, for an op that may be given integers too."""
    return widened(x) if dtypes.is_float(x.dtype) else cast(x, dtypes.F64)


def repeated(x: Value, axis: int, count: int) -> Value:
    """Repeats each element along an axis."""
    if count == 1:
        return x
    axis = axis_in(axis, x.rank)
    column = ops.ExpandDims(x, axis + 1)
    copies = broadcast_to(column, with_size(column.shape, axis + 1, count))
    return reshape(copies, with_size(x.shape, axis, x.shape[axis] * count))


def moved(x: Value, source: int, destination: int) -> Value:
    order = list(range(x.rank))
    order.insert(axis_in(destination, x.rank), order.pop(axis_in(source, x.rank)))
    return transpose(x, order)


def as_matrix(x: Value, axis: int) -> Value:
    """Merges the axes before `axis` into rows, and the others into columns."""
    return reshape(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


def along(vector: Value, axis: int, rank: int) -> Value:
    """Shapes a vector so that it broadcasts along one axis of a tensor of this rank."""
    return reshape(vector, (vector.size, *[1] * (rank - 1 - axis_in(axis, rank))))


def divided_evenly(size: int, parts: int, what: str) -> int:
    if parts < 1 or size % parts != 0:
        raise Error(f"cannot divide {size} {what} into {parts} equal parts")
    return size // parts


def from_front(indices: Value, sizes: int | Ints) -> Value:
    """Indices in which the negative ones, that count from the end, count from the front."""
    array = known(indices)
    if array is not None and not (array < 0).any():
        return indices
    return ops.SelectV2(indices < 0, indices + hlo.sizes(sizes, indices.dtype), indices)
