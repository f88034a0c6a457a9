"""Pooling as slices and selects. XLA's CPU backend runs its window ops an element at a time."""

from __future__ import annotations

import functools

from ...compiler.ir import Value
from ...compiler.types import Ints
from ..legalizations.pooling import STANDARD, Method, define_pooling
from ..registry import tunes
from ..taps import overlap_add, reduce_by_taps, to_extremes
from ..windows import Window

_MOST_TAPS = 8  # Along one axis. Each is an op that has to be compiled.


def _is_small(window: Window) -> bool:
    return all(sweep.size <= _MOST_TAPS for sweep in window)


def _reduce(x: Value, body: str, window: Window) -> Value:
    return (reduce_by_taps if _is_small(window) else STANDARD.reduce)(x, body, window)


def _scatter_to_maxima(dy: Value, x: Value, window: Window) -> Value:
    return (to_extremes if _is_small(window) else STANDARD.scatter_to_maxima)(dy, x, window)


def _spread_sums(dy: Value, window: Window, shape: Ints) -> Value:
    if not _is_small(window):
        return STANDARD.spread_sums(dy, window, shape)
    for axis, sweep in enumerate(window):
        dy = overlap_add([dy] * sweep.size, axis, sweep, shape[axis])
    return dy


define_pooling(functools.partial(tunes, "cpu"), Method(_reduce, _scatter_to_maxima, _spread_sums))
