"""Ops that convert between floats and the levels of an integer. `qint8` is `i8` here, and so on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...compiler.dtypes import F32, F64, DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..folding import known
from ..numerics.strict_math import product, quotient
from ..registry import legalizes
from ..traits import EXPANDS
from .quantization import Range, channel_axes, range_of


def _given_range(x: Value, low: Value, high: Value, axis: int, mode: str) -> Range:
    axes = channel_axes(x, axis)
    if axes and mode == "MIN_FIRST":
        raise Error("takes no axis in mode MIN_FIRST")
    if not axes and low.size == high.size == 1:
        low, high = hlo.reshape(low, ()), hlo.reshape(high, ())
    return range_of(x, axes, min_range=low, max_range=high)


def _levels(dtype: DType, mode: str, narrow_range: bool) -> tuple[float, float]:
    limits = np.iinfo(dtype)
    return float(limits.min + (narrow_range and mode == "SCALED")), float(limits.max)


def _widened(given: Range, least_width: float) -> Range:
    """The range, stretched so that it holds 0 and is not too narrow."""
    low = hlo.minimum(given.low, 0)
    width = product(hlo.maximum(hlo.maximum(abs(given.low), abs(given.high)), 1), least_width)
    return Range(low, hlo.maximum(hlo.maximum(given.high, low + width), 0), given.axes)


@legalizes("QuantizeV2", derivative=EXPANDS)
def quantize(
    x: Value,
    min_range: Value,
    max_range: Value,
    *,
    T: DType,
    mode: str,
    round_mode: str,
    narrow_range: bool,
    axis: int,
    ensure_minimum_range: float,
) -> Sequence[Value]:
    """Returns the levels, and the range that they stand for."""
    if round_mode == "HALF_TO_EVEN" and mode != "SCALED":
        raise Error(f"rounds HALF_TO_EVEN only in mode SCALED, not in {mode}")
    given = _given_range(x, min_range, max_range, axis, mode)
    least, most = known(given.low), known(given.high)
    if least is not None and most is not None and (least > most).any():
        raise Error(f"needs min_range to be at most max_range, but they are {least} and {most}")
    used = _widened(given, ensure_minimum_range)
    first, last = _levels(T, mode, narrow_range)
    rounded = hlo.round_nearest_even if round_mode == "HALF_TO_EVEN" else hlo.round_nearest_afz
    if mode == "SCALED":
        from_low, from_high = (
            hlo.select(level * bound > 0, quotient(level, bound), float(np.finfo(F32).max))
            for level, bound in ((first, used.low), (last, used.high))
        )
        scale = hlo.minimum(from_low, from_high)
        used = Range(quotient(first, scale), quotient(last, scale), used.axes)
        levels = rounded(product(used.clamp(x), *used.broadcast(x, scale)))
    else:
        scale = hlo.cast((last - first) / hlo.cast(used.high - used.low, F64), F32)
        low, scale = used.broadcast(x, used.low, scale)
        if mode == "MIN_FIRST":
            levels = rounded(product(x, scale)) - (rounded(product(low, scale)) - first)
        else:
            levels = rounded(product(used.clamp(x) - low, scale) + first)
    # The highest i32 is no f32, so the limit is the f32 below it.
    highest = float(np.floor(np.nextafter(np.float32(last + 1), np.float32(0))))
    return [hlo.cast(hlo.clamp(levels, float(np.iinfo(T).min), highest), T), used.low, used.high]


@legalizes("Dequantize", derivative=EXPANDS)
def dequantize(
    x: Value,
    min_range: Value,
    max_range: Value,
    *,
    mode: str,
    narrow_range: bool,
    axis: int,
    dtype: DType,
) -> Value:
    given = _given_range(x, min_range, max_range, axis, mode)
    low, high = given.broadcast(x, given.low, given.high)
    first, last = _levels(x.dtype, mode, narrow_range)
    levels = hlo.cast(x, F32)
    if mode == "SCALED":
        step = hlo.maximum(low / first, high / last) if first < 0 else high / last
        return hlo.cast(levels * step, dtype)
    step = quotient(high - low, last - first)
    if mode == "MIN_FIRST":  # The range moves so that 0 is one of its levels.
        moved = hlo.round_nearest_afz(quotient(low, step)) * step
        low = hlo.select(hlo.equal(low, high), low, moved)
    return hlo.cast((levels - first) * step + low, dtype)
