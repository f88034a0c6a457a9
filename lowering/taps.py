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
from .windows import STILL, Window, WindowDimension, output_shape


def pad_for(x: Value, window: Window, fill: Operand | None = None) -> Value:
    """`x` with the window's padding and holes filled in."""
    low, high = [dim.low for dim in window], [dim.high for dim in window]
    return hlo.pad(x, low, high, [dim.base_dilation - 1 for dim in window], fill)


def along(axis: int, dim: WindowDimension, rank: int) -> list[WindowDimension]:
    """The window that moves along one axis only."""
    return [dim if index == axis else STILL for index in range(rank)]


def taps_along(
    x: Value, axis: int, dim: WindowDimension, fill: Operand | None = None
) -> list[Value]:
    """What each tap sees at every position."""
    if surely_less(MOST_TAPS, dim.size):
        raise Error(past_limit(f"would unroll a window of {dim.size} along an axis", MOST_TAPS))
    reach = dim.reach(x.shape[axis])
    if reach == 0:
        return [hlo.slice_axis(x, axis, 0, 0)] * dim.size
    padded = pad_for(x, along(axis, dim, x.rank), fill)
    starts = range(0, dim.span, dim.dilation)
    return [hlo.slice_axis(padded, axis, start, start + reach, dim.stride) for start in starts]


def overlap_add(taps: Sequence[Value], axis: int, dim: WindowDimension, length: int) -> Value:
    """The transpose of `taps_along`, on an axis of this length."""
    none = [0] * taps[0].rank
    gaps = with_size(none, axis, dim.stride - 1)
    spaced = WindowDimension(base_dilation=dim.base_dilation).padded(length)
    placed = []
    for index, tap in enumerate(taps):
        low = index * dim.dilation - dim.low
        high = spaced - low - dim.reach(length)
        placed.append(hlo.pad(tap, with_size(none, axis, low), with_size(none, axis, high), gaps))
    return hlo.slice_axis(functools.reduce(hlo.add, placed), axis, 0, spaced, dim.base_dilation)


def patches(x: Value, window: Window, fill: Operand | None = None) -> Value:
    """Each position's taps in row-major order, joined along the last axis, which has no window."""
    for axis in reversed(range(x.rank - 1)):
        x = hlo.concatenate(taps_along(x, axis, window[axis], fill), x.rank - 1)
    return x


def add_patches(joined: Value, window: Window, shape: Ints) -> Value:
    """The transpose of `patches` on an input of this shape."""
    for axis, dim in enumerate(window[:-1]):
        taps = hlo.split(joined, -1, [joined.shape[-1] // dim.size] * dim.size)
        joined = overlap_add(taps, axis, dim, shape[axis])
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
        dim = window[axis]
        x, wins = _running_extreme(x, axis, dim, body)
        payload, *others = taps_along(payload, axis, dim)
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
    for axis, dim in enumerate(window):
        taps = []
        for is_better in reversed(wins[axis]):
            taps.append(hlo.select(is_better, dy, 0))
            dy = hlo.select(is_better, 0, dy)
        dy = overlap_add([dy, *reversed(taps)], axis, dim, shape[axis])
    return dy


def _running_extreme(
    x: Value, axis: int, dim: WindowDimension, body: str
) -> tuple[Value, list[Value]]:
    """Each window's extreme, and for each tap but the first, where it beats all before it."""
    loses = hlo.less_equal if body == "maximum" else hlo.greater_equal
    combine = hlo.maximum if body == "maximum" else hlo.minimum
    best, *others = taps_along(x, axis, dim, identity_of(body, x.dtype))
    wins = []
    for other in others:
        # A NaN wins, unless one came before it.
        wins.append(hlo.and_(hlo.not_(loses(other, best)), hlo.not_(hlo.is_nan(best))))
        best = combine(best, other)
    if dim.low > 0 or dim.base_dilation > 1:
        # The first element beats the padding before it, even if it is infinite itself.
        seen, *inside = taps_along(hlo.full([x.shape[axis]], True, dtypes.BOOL), 0, dim)
        for index, is_inside in enumerate(inside):
            is_first = hlo.and_(is_inside, hlo.not_(seen))
            wins[index] = hlo.or_(wins[index], hlo.broadcast_in_dim(is_first, best.shape, [axis]))
            seen = hlo.or_(seen, is_inside)
    return best, wins
