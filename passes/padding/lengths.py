"""The run-time values of bounded sizes, the masks that are made of them, and the checks."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable

from ...compiler import dtypes
from ...compiler.errors import Diagnostic, UnsupportedError
from ...compiler.ir import Operand, Value
from ...compiler.sizes import (
    Bounded,
    Factor,
    bound_of,
    is_bounded,
    named,
    surely_at_most,
    surely_less,
    terms_of,
)
from ...compiler.types import Ints, Shape, TensorType
from ...lowering import hlo
from ...lowering.builder import current
from ...lowering.folding import known
from ..fix_values import no_bound

NO_FAILURE = 2**31 - 1


def capacity(size: int) -> int:
    """The length that an axis of this size is padded to. Even an empty one has a row to read."""
    if not is_bounded(size):
        return size
    if (bound := bound_of(size)) is None:
        raise no_bound()
    return 1 if surely_less(bound, 1) else bound


def padded_shape(shape: Ints) -> Shape:
    return tuple(map(capacity, shape))


def padded_type(value: Value) -> TensorType:
    return TensorType(value.dtype, padded_shape(value.shape))


def bounded_axes(shape: Ints, among: Iterable[int] | None = None) -> list[int]:
    axes = range(len(shape)) if among is None else among
    return [axis for axis in axes if is_bounded(shape[axis])]


class Lengths:
    """What is known of the bounded sizes in one function, while its padded form is built."""

    def __init__(self, outer: Lengths | None = None, failure: Value | None = None) -> None:
        self.defined: dict[Bounded, Value] = dict(outer.defined) if outer else {}
        self.problems: list[Diagnostic] = outer.problems if outer else []  # One for each check.
        # The index of the first check that has failed.
        self.failure = hlo.sizes(NO_FAILURE) if failure is None else failure
        self.reads = 0  # How often a run-time length has been asked for.
        self._computed: dict[int, Value] = {}
        self._checked: set[int] = set(outer._checked) if outer else set()

    def define(self, size: Bounded, count: Value) -> None:
        if size.bound is None:
            raise no_bound()
        wide = hlo.widen_indices(count)
        inside = hlo.maximum(hlo.minimum(wide, hlo.sizes(size.bound, wide.dtype)), 0)
        self.defined[size] = hlo.cast(inside, dtypes.I32)

    def __getitem__(self, size: int) -> Value:
        """A size as an i32 scalar."""
        if not is_bounded(size):
            return hlo.sizes(size)
        self.reads += 1
        if size not in self._computed:
            terms = [
                math.prod(map(self.factor, product), start=hlo.sizes(coefficient))
                for product, coefficient in terms_of(size).items()
            ]
            self._computed[size] = functools.reduce(hlo.add, terms)
        return self._computed[size]

    def factor(self, factor: Factor) -> Value:
        if isinstance(factor, str):
            return hlo.sizes(named(factor))
        if not isinstance(factor, Bounded):
            return self[factor.dividend] // hlo.maximum(self[factor.divisor], 1)
        if factor not in self.defined:
            cause = "is used outside the loop or branch that computes it"
            raise UnsupportedError(f"cannot use the size {factor}, which {cause}")
        return self.defined[factor]

    def masked(
        self, x: Value, shape: Ints, axes: Iterable[int] | None = None, fill: Operand = 0
    ) -> Value:
        """`x`, whose true shape is `shape`, with `fill` for its padding along the axes."""
        filler = fill if isinstance(fill, Value) else hlo.full((), fill, x.dtype)
        for axis in bounded_axes(shape, axes):
            is_real = hlo.less(hlo.iota(dtypes.I32, [x.shape[axis]]), self[shape[axis]])
            x = hlo.select(hlo.broadcast_in_dim(is_real, x.shape, [axis]), x, filler)
        return x

    def sealed(self, x: Value, shape: Ints, axes: Iterable[int] | None = None) -> Value:
        """Masks a result only so that the cotangent of its padding goes no further."""
        return self.masked(x, shape, axes) if dtypes.is_inexact(x.dtype) else x

    def require(self, condition: Value, problem: str) -> None:
        if known(condition):
            return
        outcome = hlo.select(condition, NO_FAILURE, len(self.problems))
        self.failure = hlo.minimum(self.failure, outcome)
        self.problems.append(Diagnostic(problem, current().location))

    def require_ascending(self, *sizes: int) -> None:
        """Checks what a type rule took for granted: that each size is at most the next."""
        for first, second in itertools.pairwise(sizes):
            gap = second - first
            if is_bounded(gap) and not surely_at_most(0, gap) and gap not in self._checked:
                self._checked.add(gap)
                problem = f"a tensor is too short for this, which needs {gap} to be at least 0"
                self.require(self[gap] >= 0, problem)
