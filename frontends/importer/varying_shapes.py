"""A tensor whose shape differs between a branch's paths or a loop's iterations.

It travels padded, with its lengths beside it, and has bounded sizes on the other side.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...compiler import dtypes
from ...compiler.ir import Value
from ...compiler.sizes import bound_of, is_bounded, surely_at_most
from ...compiler.types import TensorType
from ...lowering import hlo
from ...lowering.bounded.intervals import greater
from ...lowering.bounded.sizes import require_within, resized, trimmed


@dataclass(frozen=True)
class PaddedSpec:
    type: TensorType  # With the bound of each of the `axes` as its size.
    axes: tuple[int, ...] = ()

    def leaf_types(self) -> list[TensorType]:
        return [self.type, *[TensorType(dtypes.I32, ())] * len(self.axes)]

    def leaves(self, x: Value) -> list[Value]:
        lengths = [hlo.sizes(x.shape[axis]) for axis in self.axes]
        for axis, length in zip(self.axes, lengths, strict=True):
            bound, capacity = bound_of(x.shape[axis]), self.type.shape[axis]
            if bound is None or not surely_at_most(bound, capacity):
                require_within(length, capacity)
            x = resized(x, axis, capacity)
        return [x, *lengths]

    def rebuilt(self, values: Iterator[Value]) -> Value:
        x = next(values)
        for axis in self.axes:
            x = trimmed(x, next(values), axis)
        return x


def padded_for_both(
    first: PaddedSpec, second: TensorType, max_size: int | None, may_grow: bool
) -> PaddedSpec | None:
    """A spec that also suits a tensor of the second type, if there is one.

    Unless `may_grow`, an axis that has outgrown its bound would do so again, and gets `max_size`.
    """
    if (first.type.dtype, first.type.rank) != (second.dtype, second.rank):
        return None
    axes, shape = [], []
    for axis, (old, new) in enumerate(zip(first.type.shape, second.shape, strict=True)):
        if old == new and axis not in first.axes:
            shape.append(old)
            continue
        capacity = greater(bound_of(old), bound_of(new))
        has_outgrown = axis in first.axes and capacity != old and not may_grow
        if capacity is None or has_outgrown:
            is_enough = max_size is not None and surely_at_most(max_size, old)
            capacity = old if is_enough and not is_bounded(old) else max_size
        if capacity is None:
            return None
        axes.append(axis)
        shape.append(capacity)
    return PaddedSpec(TensorType(second.dtype, tuple(shape)), tuple(axes))
