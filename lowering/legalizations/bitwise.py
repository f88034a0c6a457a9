"""Ops on the bits of integers."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes
from ..traits import ZERO

legalizes("BitwiseAnd", derivative=ZERO)(hlo.and_)
legalizes("BitwiseOr", derivative=ZERO)(hlo.or_)
legalizes("BitwiseXor", derivative=ZERO)(hlo.xor)
legalizes("Invert", derivative=ZERO)(hlo.not_)


def _within_width(distance: Value) -> Value:
    # TensorFlow's kernels clamp the distance, where StableHLO would shift every bit out.
    return hlo.clamp(distance, 0, 8 * distance.dtype.itemsize - 1)


@legalizes("LeftShift", derivative=ZERO)
def left_shift(x: Value, distance: Value) -> Value:
    return hlo.shift_left(x, _within_width(distance))


@legalizes("RightShift", derivative=ZERO)
def right_shift(x: Value, distance: Value) -> Value:
    shift = hlo.shift_right_logical if x.dtype.kind == "u" else hlo.shift_right_arithmetic
    return shift(x, _within_width(distance))


@legalizes("PopulationCount", derivative=ZERO)
def population_count(x: Value) -> Value:
    return hlo.cast(hlo.popcnt(x), dtypes.U8)
