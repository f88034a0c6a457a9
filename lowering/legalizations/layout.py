"""Ops that reshape, transpose, repeat, join and split."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..folding import static_int, static_ints
from ..registry import legalizes
from ..shapes import axis_in


@legalizes("Reshape")
def reshape(x: Value, shape: Value) -> Value:
    sizes = list(static_ints(shape))
    if sizes.count(-1) == 1:
        # As in TensorFlow, axes of size 0 are left out when the missing size is worked out.
        drops_zeros = 0 in sizes
        total = math.prod(size for size in x.shape if size != 0 or not drops_zeros)
        others = math.prod(size for size in sizes if size not in (0, -1))
        if total % others != 0:
            raise Error(f"cannot reshape {x.type} to {sizes}: {others} does not divide {total}")
        sizes[sizes.index(-1)] = total // others
    return hlo.reshape(x, sizes)


@legalizes("Transpose")
def transpose(x: Value, perm: Value) -> Value:
    return hlo.transpose(x, [axis_in(axis, x.rank) for axis in static_ints(perm)])


@legalizes("BroadcastTo")
def broadcast_to(x: Value, shape: Value) -> Value:
    return hlo.broadcast_to(x, static_ints(shape))


@legalizes("Pack")
def pack(values: Sequence[Value], *, axis: int) -> Value:
    for value in values:
        if value.shape != values[0].shape:
            raise Error(f"needs operands of one shape, not {values[0].type} and {value.type}")
    return hlo.stack(values, axis)


@legalizes("Unpack")
def unpack(value: Value, *, axis: int, num: int | None = None) -> Sequence[Value]:
    count = value.shape[axis_in(axis, value.rank)]
    if num not in (None, count):
        raise Error(f"cannot take {num} tensors from axis {axis} of {value.type}")
    return [hlo.squeeze(part, axis) for part in hlo.split(value, axis, [1] * count)]


@legalizes("ConcatV2")
def concat(values: Sequence[Value], axis: Value) -> Value:
    return hlo.concatenate(values, axis_in(static_int(axis), values[0].rank))
