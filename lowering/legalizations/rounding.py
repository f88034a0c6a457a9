"""Rounding to whole numbers, and division with a remainder."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes
from ..traits import ZERO

legalizes("Floor", derivative=ZERO)(hlo.floor)
legalizes("Ceil", derivative=ZERO)(hlo.ceil)
legalizes("Mod", "TruncateMod")(hlo.remainder)


@legalizes("Round", "Rint", derivative=ZERO)
def round_half_to_even(x: Value) -> Value:
    return x if dtypes.is_integer(x.dtype) else hlo.round_nearest_even(x)


def _was_rounded_up(remainder: Value, divisor: Value) -> Value:
    """Whether the division that left this remainder, toward zero, went up."""
    return hlo.not_equal(remainder, 0) & hlo.not_equal(remainder < 0, divisor < 0)


@legalizes("FloorDiv", derivative=ZERO)
def floor_div(x: Value, y: Value) -> Value:
    quotient = hlo.divide(x, y)
    if dtypes.is_inexact(x.dtype):
        return hlo.floor(quotient)
    return quotient - hlo.cast(_was_rounded_up(hlo.remainder(x, y), y), x.dtype)


@legalizes("FloorMod")
def floor_mod(x: Value, y: Value) -> Value:
    remainder = hlo.remainder(x, y)
    return hlo.select(_was_rounded_up(remainder, y), remainder + y, remainder)


@legalizes("TruncateDiv", derivative=ZERO)
def truncate_div(x: Value, y: Value) -> Value:
    quotient = hlo.divide(x, y)
    if dtypes.is_integer(x.dtype):
        return quotient
    return hlo.select(hlo.less(quotient, 0), hlo.ceil(quotient), hlo.floor(quotient))
