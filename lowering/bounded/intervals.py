"""The least and the most that the elements of an integer tensor can be."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...compiler import dtypes
from ...compiler.ir import Op, Value, needed_ops
from ...compiler.sizes import bound_of, is_bounded, surely_at_most, surely_less
from ..affine import Affine
from ..folding import flattened, known_sizes, static_int
from ..shapes import at_axes

_DEEPEST = 48  # Ops to look through.


class Interval(NamedTuple):
    """Each end is a number, arithmetic on named sizes, or None where there is no limit."""

    low: int | None = None
    high: int | None = None

    @property
    def is_natural(self) -> bool:
        return self.low is not None and surely_at_most(0, self.low)


def lesser(first: int | None, second: int | None) -> int | None:
    """The tighter of two upper limits, as far as named sizes let them be compared."""
    if first is None or second is None:
        return second if first is None else first
    return second if surely_at_most(second, first) else first


def greater(first: int | None, second: int | None) -> int | None:
    """An upper limit that is no less than either."""
    if first is None or second is None:
        return None
    if surely_at_most(first, second):
        return second
    if surely_at_most(second, first):
        return first
    return first + second if surely_at_most(0, first) and surely_at_most(0, second) else None


def _negated(x: Interval) -> Interval:
    return Interval(*(None if end is None else -end for end in reversed(x)))


def _sum(x: Interval, y: Interval) -> Interval:
    pairs = zip(x, y, strict=True)
    return Interval(*(None if a is None or b is None else a + b for a, b in pairs))


def _product(x: Interval, y: Interval) -> Interval:
    if y.low == y.high and y.is_natural:
        x, y = y, x
    if not (x.is_natural and (y.is_natural or x.low == x.high)):
        return Interval()
    pairs = zip(x, y, strict=True)
    return Interval(*(None if a is None or b is None else a * b for a, b in pairs))


def _quotient(x: Interval, y: Interval) -> Interval:
    if y.low is None or not surely_less(0, y.low):
        return Interval()
    high = greater(x.high, 0)
    return Interval(0 if x.is_natural else None, None if high is None else high // y.low)


def _remainder(x: Interval, y: Interval) -> Interval:
    if y.low is None or y.high is None or not surely_less(0, y.low):
        return Interval()
    return Interval(0 if x.is_natural else 1 - y.high, y.high - 1)


def _maximum(x: Interval, y: Interval) -> Interval:
    low = lesser(_negated(x).high, _negated(y).high)
    return Interval(None if low is None else -low, greater(x.high, y.high))


def _minimum(x: Interval, y: Interval) -> Interval:
    return _negated(_maximum(_negated(x), _negated(y)))


def _hull(intervals: Iterable[Interval]) -> Interval:
    return functools.reduce(
        lambda x, y: Interval(_minimum(x, y).low, _maximum(x, y).high), intervals
    )


def _of_size(size: int) -> Interval:
    if not is_bounded(size):
        return Interval(size, size)
    return Interval(0 if surely_at_most(0, size) else None, bound_of(size))


def _indices_of(length: int) -> Interval:
    return Interval(0, bound_of(length - 1))


_ARITHMETIC: dict[str, Callable[..., Interval]] = {
    "add": _sum,
    "subtract": lambda x, y: _sum(x, _negated(y)),
    "negate": _negated,
    "multiply": _product,
    "divide": _quotient,
    "remainder": _remainder,
    "maximum": _maximum,
    "minimum": _minimum,
}
# For a primitive that only moves elements, the operands that it takes them from.
_MOVES = {
    **dict.fromkeys(("broadcast_in_dim", "reshape", "transpose", "reverse"), slice(1)),
    **dict.fromkeys(("slice", "dynamic_slice", "gather", "convert"), slice(1)),
    **dict.fromkeys(("concatenate", "pad"), slice(None)),
    "dynamic_update_slice": slice(2),
    "select": slice(1, 3),
}


def _by_primitive(op: Op, operands: Sequence[Interval]) -> Sequence[Interval]:
    name, body = op.name.removeprefix("stablehlo."), op.attrs.get("body")
    if name in _ARITHMETIC:
        return [_ARITHMETIC[name](*operands)]
    if name in _MOVES:
        return [_hull(operands[_MOVES[name]])]
    if name == "sort":
        return operands
    if name == "iota":
        return [_indices_of(op.result.shape[op.attrs["iota_dimension"]])]
    if name == "scatter" and body in ("replace", "maximum", "minimum"):
        return [_hull(operands[::2])]
    if name == "reduce":
        count = math.prod(at_axes(op.operands[0].shape, op.attrs["dimensions"]))
        if body == "add":
            return [_product(operands[0], _of_size(count))]
        if body in ("maximum", "minimum") and surely_less(0, count):
            return operands
        if body == "maximum":  # That of no elements is the dtype's lowest number.
            return [Interval(None, operands[0].high)]
    return [Interval()] * len(op.results)


def _without_operands(value: Value) -> Interval | None:
    if value.dtype == dtypes.BOOL:
        return Interval(0, 1)
    if not dtypes.is_integer(value.dtype):
        return Interval()
    if (array := known_sizes(value)) is None:
        return None
    if array.dtype.hasobject and array.size:
        return _hull(map(_of_size, array.flat))
    return Interval(int(array.min()), int(array.max())) if array.size else Interval(0, 0)


def _unless_wrapped(interval: Interval, value: Value) -> Interval:
    limits = np.iinfo(value.dtype)
    is_outside = (
        surely_less(end, int(limits.min)) or surely_less(int(limits.max), end)
        for end in interval
        if end is not None
    )
    is_open = None in interval and value.dtype.itemsize < 4
    is_cut = is_open or (limits.min == 0 and not interval.is_natural)
    return Interval() if is_cut or any(is_outside) else interval


def _interval(value: Value, seen: dict[Value, Interval], depth: int) -> Interval:
    if value not in seen:
        seen[value] = _without_operands(value) or _from_operands(value, seen, depth)
    return seen[value]


def _from_operands(value: Value, seen: dict[Value, Interval], depth: int) -> Interval:
    op = value.op
    if op is None:
        return Interval() if value.source is None else _interval(value.source, seen, depth)
    if depth == 0:
        return Interval()
    operands = [_interval(operand, seen, depth - 1) for operand in op.operands]
    index = op.results.index(value)
    # The legalizations of these hide what is plain from their meaning.
    if op.name == "FloorMod":
        return _remainder(Interval(0), operands[1])
    if op.name in ("ArgMax", "ArgMin") and known_sizes(op.operands[1]) is not None:
        return _indices_of(op.operands[0].shape[static_int(op.operands[1])])
    if op.expansion is None:
        return _unless_wrapped(_by_primitive(op, operands)[index], value)
    function = flattened(op.expansion)
    inner = dict(zip(function.params, operands, strict=True))
    for step in needed_ops(function.ops, [function.results[index]]):
        for result in step.results:  # In order, so that each finds its operands' intervals.
            _interval(result, inner, 1)
    return inner[function.results[index]]


def interval_of(value: Value) -> Interval:
    return _interval(value, {}, _DEEPEST)


def interval_of_affine(element: Affine) -> Interval:
    """The interval of one element of a small tensor, which may be tighter than the tensor's."""
    total = _of_size(element.offset)
    for unknown, coefficient in element.terms.items():
        # An unknown is an element of a value, or else a product of which nothing is known.
        term = interval_of(unknown[0]) if isinstance(unknown, tuple) else Interval()
        if surely_less(coefficient, 0):
            term, coefficient = _negated(term), -coefficient
        total = _sum(total, _product(_of_size(coefficient), term))
    return total
