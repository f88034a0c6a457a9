"""Pooling as slices and selects. XLA's CPU backend runs its window ops an element at a time."""

from __future__ import annotations

import functools
import math

from ....compiler import dtypes
from ....compiler.ir import Value, call
from ....compiler.types import Ints
from ... import hlo
from ...legalizations.pooling import STANDARD, Method, define_pooling
from ...primitives.reductions import identity_of
from ...registry import tunes
from ...windows import STILL, Window
from .shifts import Overlap, tap_views

_MOST_TAPS = 32  # Each is a few ops that have to be compiled.


def _suits(window: Window) -> bool:
    return math.prod(dim.size for dim in window) <= _MOST_TAPS


def _framed(x: Value, window: Window) -> tuple[Value, Window]:
    """`x` with a batch and channels that the window does not move along, and the axes between."""
    before, after = int(window[0] == STILL), int(window[-1] == STILL)
    shape = (*[1] * (1 - before), *x.shape, *[1] * (1 - after))
    return hlo.reshape(x, shape), window[before : len(window) - after]


def _unframed(x: Value, window: Window) -> Value:
    return hlo.squeeze(x, *(axis for axis in (0, -1) if window[axis] != STILL))


def _reduce(x: Value, body: str, window: Window) -> Value:
    if not _suits(window):
        return STANDARD.reduce(x, body, window)
    taps = tap_views(*_framed(x, window), identity_of(body, x.dtype))
    return _unframed(
        functools.reduce(lambda a, b: call(f"stablehlo.{body}", a, b)[0], taps), window
    )


def _first_maxima(x: Value, window: Window) -> Value:
    """The number of each window's first maximal tap, counted from 1."""
    taps = tap_views(x, window, identity_of("maximum", x.dtype))
    best = functools.reduce(hlo.maximum, taps)
    is_best = [hlo.or_(hlo.equal(tap, best), hlo.is_nan(tap)) for tap in taps]
    if any(dim.low > 0 for dim in window):  # Padding would tie with an element that is -inf.
        is_inside = tap_views(hlo.full((1, *x.shape[1:-1], 1), True, dtypes.BOOL), window)
        is_best = list(map(hlo.and_, is_best, is_inside))
    first = hlo.full(best.shape, -1, dtypes.I32)
    for number in range(len(taps), 0, -1):
        first = hlo.select(is_best[number - 1], number, first)
    return first


def _scatter_to_maxima(dy: Value, x: Value, window: Window) -> Value:
    if not _suits(window):
        return STANDARD.scatter_to_maxima(dy, x, window)
    (x, spatial), (dy, _) = _framed(x, window), _framed(dy, window)
    overlap = Overlap(spatial, x.shape)
    numbers = hlo.add(hlo.iota(dtypes.I32, [math.prod(dim.size for dim in window), 1]), 1)
    winners = overlap.of_positions(_first_maxima(x, spatial))
    is_winner = map(hlo.equal, winners, overlap.of_taps(numbers))
    pairs = zip(is_winner, overlap.of_positions(dy), strict=True)
    return _unframed(overlap.add(hlo.select(wins, share, 0) for wins, share in pairs), window)


def _scatter_sums(dy: Value, window: Window, shape: Ints) -> Value:
    if not _suits(window):
        return STANDARD.scatter_sums(dy, window, shape)
    dy, spatial = _framed(dy, window)
    lengths = shape[int(window[0] == STILL) :][: len(spatial)]
    overlap = Overlap(spatial, (dy.shape[0], *lengths, dy.shape[-1]))
    return _unframed(overlap.add(overlap.masked(overlap.of_positions(dy))), window)


SLICES = Method(_reduce, _scatter_to_maxima, _scatter_sums)

define_pooling(functools.partial(tunes, "cpu"), SLICES)
