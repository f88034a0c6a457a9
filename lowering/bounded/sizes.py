"""Makes sizes out of run-time counts, and checks what only the data can tell.

Each function gives a static result where its operands are constant. Otherwise it needs a builder
that makes bounded sizes, and the legalization that called it is inlined in its op's place.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable

from ...compiler import dtypes
from ...compiler.ir import Value
from ...compiler.sizes import bound_of, bounded, is_bounded, surely_at_most, surely_less
from ...compiler.types import Shape
from .. import hlo, ops
from ..affine import Affine, affine_elements
from ..builder import current
from ..folding import known, known_sizes, operands_read, static_int, static_ints
from ..indices import as_points
from ..primitives.bounded import bounded_size, requirement
from .intervals import greater, interval_of, interval_of_affine, lesser
from .policy import MAX_SIZE_ADVICE, Bounding, NoBoundError, RunTimeSizeError

LARGEST_SIZE_INPUT = 16  # Elements of an input on whose value a call may specialize.
_LARGEST_INFERRED = 2**24  # A larger limit stands for none, as in Minimum(n, 2**31 - 1).
_numbers = itertools.count()


def bounding_for(value: Value) -> Bounding:
    """The current builder's policy. If it has none, `value` should have been a constant."""
    if (bounding := current().bounding) is None:
        raise RunTimeSizeError("needs a constant operand", value)
    return bounding


def fresh_size(bound: int | None) -> int:
    return bounded(f"n{next(_numbers)}", bound)


def require(condition: Value, problem: str) -> None:
    """Checks a bool scalar at run time. `problem` says what is wrong if it is false."""
    if not known(condition):
        bounding_for(condition)
        requirement(condition, problem)


def as_size(count: Value, most: int | None = None, *, usual: int | None = None) -> int:
    """An integer scalar as a size. If `most` is given, the count surely lies from 0 to it.

    Otherwise its bound is inferred, or is `max_size`, or is `usual`, and the count is checked.
    """
    if count.size != 1 or known_sizes(count) is not None:
        return static_int(count)
    bounding, count = bounding_for(count), hlo.reshape(count, ())
    (element,) = affine_elements(count)
    if element.constant is not None:
        return element.constant
    intervals = interval_of(count), interval_of_affine(element)
    bound = lesser(intervals[0].high, intervals[1].high)
    if bound is not None and surely_less(_LARGEST_INFERRED, bound):
        bound = None
    if most is not None:
        bound = lesser(bound, bound_of(most))
    else:
        if not any(interval.is_natural for interval in intervals):
            require(count >= 0, "this size is negative")
        if bound is None and (bounding.max_size or not size_inputs(count)):
            bound = _assumed_bound(count, usual)
    if bound == 0:
        return 0
    key = _spelling(element, bounding), bound
    if key not in bounding.sizes:
        bounding.sizes[key] = fresh_size(bound)
    bounded_size(count, bounding.sizes[key])
    return bounding.sizes[key]


def _spelling(element: Affine, bounding: Bounding) -> Hashable:
    """What is equal for two counts that are computed alike."""
    terms = [
        ((bounding.numbers[unknown[0]], unknown[1]) if isinstance(unknown, tuple) else unknown, by)
        for unknown, by in element.terms.items()
    ]
    return element.offset, frozenset(terms)


def _assumed_bound(count: Value, usual: int | None) -> int:
    """The bound of a count that nothing limits. It is checked at run time."""
    given, likely = bounding_for(count).max_size, None if usual is None else bound_of(usual)
    bound = greater(given, likely)
    bound = lesser(given, likely) if bound is None else bound
    if bound is None:
        raise NoBoundError(count)
    require_within(count, bound)
    return bound


def require_within(count: Value, bound: int) -> None:
    wide = hlo.widen_indices(count)
    problem = f"this size exceeds its bound of {bound}; give a larger one with {MAX_SIZE_ADVICE}"
    require(wide <= hlo.sizes(bound, wide.dtype), problem)


def size_inputs(count: Value) -> list[Value]:
    """The small integer inputs that alone decide a count, or none if anything else has a part.

    The extreme of a vector, such as the longest of some lengths, is data like any other.
    """
    inputs, pending, seen = [], [count], {count}
    while pending:
        value = pending.pop()
        if known_sizes(value) is not None:
            continue
        is_small = surely_at_most(value.size, LARGEST_SIZE_INPUT)
        if not is_small or getattr(value.scope, "parent", None) is not None:
            return []
        if value.op is not None:
            if value.op.name in ("Max", "Min", "stablehlo.reduce", "stablehlo.while"):
                return []
            read = operands_read(value.op)
        elif value.source is not None:
            read = [value.source]
        elif dtypes.is_integer(value.dtype):
            inputs.append(value)
            continue
        else:
            return []
        pending += [operand for operand in read if operand not in seen]
        seen.update(read)
    return inputs


def as_sizes(counts: Value, usual: int | None = None) -> Shape:
    """A scalar or a vector of integers, such as a shape, as sizes. Only constants may be -1."""
    if known_sizes(counts) is not None or counts.rank > 1 or not dtypes.is_integer(counts.dtype):
        return static_ints(counts)
    bounding_for(counts)
    return tuple(as_size(count, usual=usual) for count in hlo.reshape(counts, [counts.size]))


def size_within(count: Value, limit: int, problem: str) -> int:
    """A count as a size. It is checked to lie from 0 to `limit`, unless it is a constant."""
    if count.size != 1 or known_sizes(count) is not None:
        return static_int(count)
    count = hlo.widen_indices(hlo.reshape(count, ()))
    if (constant := affine_elements(count)[0].constant) is not None:
        return constant
    require((count >= 0) & (count <= hlo.sizes(limit, count.dtype)), problem)
    return as_size(count, limit)


def resized(x: Value, axis: int, size: int) -> Value:
    """`x` with an axis cut to a size, or extended to it with zeros."""
    return hlo.pad_axis(x, axis, 0, size - x.shape[axis])


def trimmed(x: Value, count: Value | int, axis: int = 0) -> Value:
    """The first `count` elements along an axis, which surely has that many."""
    return resized(x, axis, as_size(count, x.shape[axis]) if isinstance(count, Value) else count)


def assume_size(x: Value, axis: int, size: int) -> Value:
    """`x` with a bounded axis taken to have this size, which is checked at run time."""
    if not is_bounded(x.shape[axis] - size):
        return x
    problem = f"axis {axis} of {x.type} must have the size {size} here, and it does not"
    require(hlo.equal(hlo.sizes(x.shape[axis]), hlo.sizes(size)), problem)
    return resized(x, axis, size)


def compacted(keep: Value, most: int | None = None) -> Value:
    """The i32 positions at which a bool vector is true, in order. There are at most `most`."""
    if keep.size == 0:
        return hlo.full([0], 0, dtypes.I32)
    bounding_for(keep)
    flags = hlo.cast(keep, dtypes.I32)
    slots = hlo.select(keep, ops.Cumsum(flags, 0) - 1, -1)
    positions = hlo.iota(dtypes.I32, keep.shape)
    packed = hlo.scatter(hlo.zeros_like(positions), as_points(slots), positions, "replace")
    return trimmed(packed, as_size(hlo.reduce_sum(flags, [0]), keep.size if most is None else most))
