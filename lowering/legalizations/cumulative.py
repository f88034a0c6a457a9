"""Running sums and products along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable

from ...compiler.ir import Value
from ...compiler.sizes import is_symbolic
from .. import hlo
from ..folding import static_int
from ..registry import legalizes
from ..shapes import axis_in, with_size
from ..traits import EXPANDS

Combine = Callable[[Value, Value], Value]


def _interleave(evens: Value, odds: Value, axis: int) -> Value:
    length, none = evens.shape[axis] + odds.shape[axis], [0] * evens.rank

    def dilated(part: Value, start: int) -> Value:
        rest = length - start - (2 * part.shape[axis] - 1)
        return hlo.pad(part, *(with_size(none, axis, amount) for amount in (start, rest, 1)))

    return hlo.add(dilated(evens, 0), dilated(odds, 1))


def running(combine: Combine, x: Value, axis: int) -> Value:
    """Computes an inclusive scan: it combines neighbours, scans those pairs, and fills in the rest.

    That is linear work at logarithmic depth, and it needs no inverse of `combine`.
    """
    length = x.shape[axis]
    if is_symbolic(length):
        return _scan_in_a_loop(combine, x, axis)
    if length < 2:
        return x
    pairs = combine(
        hlo.slice_axis(x, axis, 0, length - 1, 2), hlo.slice_axis(x, axis, 1, length, 2)
    )
    odds = running(combine, pairs, axis)
    evens = hlo.slice_axis(x, axis, 0, 1)
    if length > 2:
        before = hlo.slice_axis(odds, axis, 0, (length - 1) // 2)
        later = combine(before, hlo.slice_axis(x, axis, 2, length, 2))
        evens = hlo.concatenate([evens, later], axis)
    return _interleave(evens, odds, axis)


def _scan_in_a_loop(combine: Combine, x: Value, axis: int) -> Value:
    def step(index: Value, running: Value) -> list[Value]:
        following = hlo.add(index, 1)
        total = combine(hlo.read_at(running, index, axis), hlo.read_at(x, following, axis))
        return [hlo.write_at(running, following, total, axis)]

    return hlo.for_loop(hlo.sizes(x.shape[axis] - 1), step, [x])[0]


def _log_add_exp(x: Value, y: Value) -> Value:
    # One condition picks both terms, so the formula and its derivatives hold at ties too.
    x_leads = hlo.greater_equal(x, y)
    high, low = hlo.select(x_leads, x, y), hlo.select(x_leads, y, x)
    same_infinity = hlo.and_(hlo.equal(x, y), hlo.not_(hlo.is_finite(x)))
    gap = hlo.select(same_infinity, -math.inf, hlo.subtract(low, high))
    return hlo.add(high, hlo.log1p(hlo.exp(gap)))


@legalizes("Cumsum", combine=hlo.add, identity=0)
# The scan divides by nothing, so a product's derivatives are right at zeros too.
@legalizes("Cumprod", combine=hlo.multiply, identity=1, derivative=EXPANDS)
@legalizes("CumulativeLogsumexp", combine=_log_add_exp, identity=-math.inf, derivative=EXPANDS)
def cumulative(
    x: Value, axis: Value, *, exclusive: bool, reverse: bool, combine: Combine, identity: float
) -> Value:
    along = axis_in(static_int(axis), x.rank)
    if x.size == 0:
        return x
    flipped = [along] if reverse else []
    terms = hlo.reverse(hlo.widen(x), flipped)
    if exclusive:
        terms = hlo.pad_axis(terms, along, 1, -1, fill=identity)
    return hlo.cast(hlo.reverse(running(combine, terms, along), flipped), x.dtype)
