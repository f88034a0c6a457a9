"""A sliding window spelled out as slices, one for each tap.

These work an axis at a time, so a window of 7 x 7 takes 14 slices and not 49.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ..compiler import dtypes
from ..compiler.errors import Error
from ..compiler.ir import Operand, Value, call
from ..compiler.limits import MOST_TAPS, past_limit
from ..compiler.sizes import surely_less
from ..compiler.types import Ints, TensorType
from . import hlo
from .primitives.reductions import identity_of
from .shapes import with_size
from .windows import STILL, Sweep, Window, output_shape


def pad_for(x: Value, window: Window, fill: Operand | None = None) -> Value:
    """`x` with the window's padding and holes filled in."""
    low, high = [sweep.low for sweep in window], [sweep.high for sweep in window]
    return hlo.pad(x, low, high, [sweep.spacing - 1 for sweep in window], fill)


def along(axis: int, sweep: Sweep, rank: int) -> list[Sweep]:
    """The window that moves along one axis only."""
    return [sweep if each == axis else STILL for each in range(rank)]


def taps_along(x: Value, axis: int, sweep: Sweep, fill: Operand | None = None) -> list[Value]:
    """What each tap sees at every stop."""
    if surely_less(MOST_TAPS, sweep.size):
        raise Error(past_limit(f"would unroll a window of {sweep.size} along an axis", MOST_TAPS))
    reach = sweep.reach(x.shape[axis])
    if reach == 0:
        return [hlo.slice_axis(x, axis, 0, 0)] * sweep.size
    padded = pad_for(x, along(axis, sweep, x.rank), fill)
    starts = range(0, sweep.span, sweep.dilation)
    return [hlo.slice_axis(padded, axis, start, start + reach, sweep.stride) for start in starts]


def overlap_add(taps: Sequence[Value], axis: int, sweep: Sweep, length: int) -> Value:
    """The transpose of `taps_along`, on an axis of this length."""
    none = [0] * taps[0].rank
    gaps = with_size(none, axis, sweep.stride - 1)
    spaced = Sweep(spacing=sweep.spacing).padded(length)
    placed = []
    for index, tap in enumerate(taps):
        low = index * sweep.dilation - sweep.low
        high = spaced - low - sweep.reach(length)
        placed.append(hlo.pad(tap, with_size(none, axis, low), with_size(none, axis, high), gaps))
    return hlo.slice_axis(functools.reduce(hlo.add, placed), axis, 0, spaced, sweep.spacing)


def patches(x: Value, window: Window, fill: Operand | None = None) -> Value:
    """Each stop's taps in row-major order, joined along the last axis, which has no window."""
    for axis in reversed(range(x.rank - 1)):
        x = hlo.concatenate(taps_along(x, axis, window[axis], fill), x.rank - 1)
    return x


def add_patches(joined: Value, window: Window, shape: Ints) -> Value:
    """The transpose of `patches` on an input of this shape."""
    for axis, sweep in enumerate(window[:-1]):
        taps = hlo.split(joined, -1, [joined.shape[-1] // sweep.size] * sweep.size)
        joined = overlap_add(taps, axis, sweep, shape[axis])
    return joined


def reduce_by_taps(x: Value, body: str, window: Window) -> Value:
    """Like `reduce_window`."""
    for axis in reversed(range(x.rank)):
        x, *others = taps_along(x, axis, window[axis], identity_of(body, x.dtype))
        for other in others:
            (x,) = call(f"stablehlo.{body}", x, other)
    return x


def at_extremes(payload: Value, x: Value, window: Window, body: str = "maximum") -> Value:
    """The payload at the place where each window of `x` first has its maximum, or minimum."""
    shape = output_shape(window, x.shape)
    if 0 in (*shape, x.size):
        return hlo.zeros(TensorType(payload.dtype, shape))
    # The first extreme in row-major order is the first among the rows' first extremes.
    for axis in reversed(range(x.rank)):
        sweep = window[axis]
        x, wins = _running_extreme(x, axis, sweep, body)
        payload, *others = taps_along(payload, axis, sweep)
        for is_better, other in zip(wins, others, strict=True):
            payload = hlo.select(is_better, other, payload)
    return payload


def to_extremes(dy: Value, x: Value, window: Window, body: str = "maximum") -> Value:
    """The transpose of `at_extremes`."""
    if 0 in (*dy.shape, *x.shape):
        return hlo.zeros(TensorType(dy.dtype, x.shape))
    shape, wins = x.shape, {}
    for axis in reversed(range(x.rank)):
        x, wins[axis] = _running_extreme(x, axis, window[axis], body)
    for axis, sweep in enumerate(window):
        taps = []
        for is_better in reversed(wins[axis]):
            taps.append(hlo.select(is_better, dy, 0))
            dy = hlo.select(is_better, 0, dy)
        dy = overlap_add([dy, *reversed(taps)], axis, sweep, shape[axis])
    return dy


def _running_extreme(x: Value, axis: int, sweep: Sweep, body: str) -> tuple[Value, list[Value]]:
    """Each window's extreme, and for each tap but the first, where it beats all before it."""
    beats, combine = (hlo.greater, hlo.maximum) if body == "maximum" else (hlo.less, hlo.minimum)
    best, *others = taps_along(x, axis, sweep, identity_of(body, x.dtype))
    wins = []
    for other in others:
        wins.append(beats(other, best))
        best = combine(best, other)
    if sweep.low > 0 or sweep.spacing > 1:
        # The first element beats the padding before it, even if it is infinite itself.
        seen, *inside = taps_along(hlo.full([x.shape[axis]], True, dtypes.BOOL), 0, sweep)
        for index, is_inside in enumerate(inside):
            is_first = hlo.and_(is_inside, hlo.not_(seen))
            wins[index] = hlo.or_(wins[index], hlo.broadcast_in_dim(is_first, best.shape, [axis]))
            seen = hlo.or_(seen, is_inside)
    return best, wins
