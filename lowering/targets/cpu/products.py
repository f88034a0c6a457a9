"""Matrix products in the layout that XLA's fast CPU library takes.

It takes `[batch, rows, summed]` times `[batch, summed, columns]` or `[batch, columns, summed]`.
A weight's gradient sums over the leading axes of both operands, so something has to be transposed.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from ....compiler.ir import Value
from ....compiler.types import Ints, Shape
from ... import hlo
from ...shapes import at_axes, other_axes


def _opaque(x: Value) -> Value:
    """`x`, hidden from XLA's algebraic rewrites. Its fusion pass still sees through."""
    return hlo.optimization_barrier([x])[0]


def computed_once(x: Value) -> Value:
    """`x / 1`. XLA repeats cheap arithmetic inside each of its users, but never a division."""
    return hlo.divide(x, _opaque(hlo.full_like(x, 1)))


@dataclass(frozen=True)
class Factor:
    """An operand of a product, with the role of each of its axes."""

    value: Value
    batch: Ints
    summed: Ints
    is_invariant: bool = False  # In a loop, so that it has to be transposed only once.

    @property
    def free(self) -> Shape:
        return other_axes([*self.batch, *self.summed], self.value.rank)

    def size(self, axes: Ints) -> int:
        return math.prod(at_axes(self.value.shape, axes))

    def _is_in_order(self, *groups: Ints) -> bool:
        axes = [axis for group in groups for axis in group if self.value.shape[axis] != 1]
        return axes == sorted(axes)

    @property
    def sums_last(self) -> bool:
        return self._is_in_order(self.batch, self.free, self.summed)

    @property
    def sums_first(self) -> bool:
        return self._is_in_order(self.batch, self.summed, self.free)

    def matrices(self, sums_last: bool) -> Value:
        """A matrix, or one for each member of the batch."""
        groups = (self.free, self.summed) if sums_last else (self.summed, self.free)
        batch = [self.size(self.batch)] if self.batch else []
        shape = [*batch, *map(self.size, groups)]
        if self._is_in_order(self.batch, *groups):
            return hlo.reshape(self.value, shape)
        if self.sums_last or self.sums_first:
            return _transposed(self.matrices(not sums_last))
        order = [*self.batch, *groups[0], *groups[1]]
        return hlo.reshape(hlo.transpose(self.value, order), shape)


def _transposed(x: Value) -> Value:
    # XLA would fold the transpose into a product, and so keep that from the fast library.
    moved = hlo.move_axis(_opaque(x), -1, -2)
    # Without the new axis, it treats the transpose as a view, which each user then copies.
    return hlo.squeeze(_opaque(hlo.expand_dims(moved, 0)), 0)


def _product(x: Factor, y: Factor) -> Value:
    # The library itself transposes an operand that sums last, on every call.
    sums_last = not (y.sums_first or y.is_invariant)
    left, right = x.matrices(sums_last=True), y.matrices(sums_last)
    batch, last = range(left.rank - 2), left.rank - 1
    return hlo.dot_general(left, right, [last], [last if sums_last else last - 1], batch, batch)


def product_shape(x: Factor, y: Factor) -> Shape:
    return at_axes(x.value.shape, [*x.batch, *x.free]) + at_axes(y.value.shape, y.free)


def direct(x: Factor, y: Factor) -> Value:
    """Transposes `x` if it has to."""
    return hlo.reshape(_product(x, y), product_shape(x, y))


def swapped(x: Factor, y: Factor) -> Value:
    """Transposes `y` if it has to, and the result."""
    return hlo.reshape(_transposed(_product(y, x)), product_shape(x, y))


def layouts_for(x: Factor, y: Factor) -> list[Callable[[Factor, Factor], Value]]:
    """Lists both ways, first the one that moves fewer elements."""
    moved_directly = 0 if x.sums_last else x.value.size
    moved_by_swapping = (0 if y.sums_last else y.value.size) + math.prod(product_shape(x, y))
    return [swapped, direct] if moved_by_swapping < moved_directly else [direct, swapped]
