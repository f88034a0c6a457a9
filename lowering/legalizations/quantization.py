"""Ops that round to the levels of a narrow integer and back, and their gradient ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import ml_dtypes

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Shape
from .. import hlo
from ..folding import known
from ..numerics import strict_math
from ..registry import legalizes
from ..shapes import ANY_RANK, axis_in, other_axes, require_rank, require_shape
from ..traits import EXPANDS, STRAIGHT_THROUGH


class Range(NamedTuple):
    """Bounds that are scalars, or vectors along the one axis in `axes`."""

    low: Value
    high: Value
    axes: Shape

    def broadcast(self, x: Value, *values: Value) -> list[Value]:
        return [hlo.broadcast_in_dim(value, x.shape, self.axes) for value in values]

    def clamp(self, x: Value) -> Value:
        return hlo.clamp(x, *self.broadcast(x, self.low, self.high))

    def route(self, dy: Value, x: Value) -> list[Value]:
        """Passes `dy` to x where x is inside the range, and otherwise to the bound it is beyond."""
        require_shape(dy, "gradients", x.shape)
        low, high = self.broadcast(x, self.low, self.high)
        beyond = [hlo.select(is_beyond, dy, 0) for is_beyond in (x < low, x > high)]
        sums = [hlo.reduce_sum(flags, other_axes(self.axes, x.rank)) for flags in beyond]
        return [hlo.select((x >= low) & (x <= high), dy, 0), *sums]


def range_of(x: Value, axes: Shape, **bounds: Value) -> Range:
    for name, bound in bounds.items():
        require_shape(bound, name, [x.shape[axis] for axis in axes])
    low, high = bounds.values()
    return Range(low, high, axes)


def _vars_range(x: Value, low: Value, high: Value, per_channel: bool) -> Range:
    require_rank(x, "inputs", int(per_channel), ANY_RANK)
    return range_of(x, (x.rank - 1,) if per_channel else (), min=low, max=high)


def _args_range(low: float, high: float) -> Range:
    if not low < high:
        raise Error(f"needs min to be less than max, but they are {low:g} and {high:g}")
    return Range(hlo.constant(low, dtypes.F32), hlo.constant(high, dtypes.F32), ())


def _nudged(given: Range, num_bits: int, narrow_range: bool) -> tuple[Range, Value]:
    """The range, shifted so that 0 is one of its levels; and the distance between two levels."""
    if not 2 <= num_bits <= 16:
        raise Error(f"needs num_bits to be from 2 to 16, not {num_bits}")
    first, last = int(narrow_range), 2**num_bits - 1
    step = strict_math.quotient(given.high - given.low, last - first)
    zero_level = hlo.clamp(first - strict_math.quotient(given.low, step), first, last)
    zero_level = hlo.round_nearest_afz(zero_level)
    low, high = (strict_math.product(level - zero_level, step) for level in (first, last))
    return Range(low, high, given.axes), step


def _snapped(levels: Value, nudged: Range, step: Value) -> Value:
    """The value of the nearest level. `levels` counts from the low end of the range."""
    zero_level = hlo.floor(0.5 - nudged.low / step)
    return hlo.floor(levels - zero_level + 0.5) * step


def _is_unset(given: Range) -> Value:
    """Whether the range is [0, 0], which means that it has not been measured yet."""
    return hlo.equal(given.low, 0) & hlo.equal(given.high, 0)


@legalizes("FakeQuantWithMinMaxVars", per_channel=False, traits=[STRAIGHT_THROUGH])
@legalizes("FakeQuantWithMinMaxVarsPerChannel", per_channel=True, traits=[STRAIGHT_THROUGH])
def fake_quant(
    x: Value, low: Value, high: Value, *, num_bits: int, narrow_range: bool, per_channel: bool
) -> Value:
    given = _vars_range(x, low, high, per_channel)
    nudged, step = _nudged(given, num_bits, narrow_range)
    # Only the last axis can be a channel axis, so these broadcast as they are.
    levels = strict_math.quotient(nudged.clamp(x) - nudged.low, step)
    return hlo.select(_is_unset(given), 0, _snapped(levels, nudged, step))


@legalizes("FakeQuantWithMinMaxVarsGradient", per_channel=False, derivative=EXPANDS)
@legalizes("FakeQuantWithMinMaxVarsPerChannelGradient", per_channel=True, derivative=EXPANDS)
def fake_quant_grad(
    dy: Value,
    x: Value,
    low: Value,
    high: Value,
    *,
    num_bits: int,
    narrow_range: bool,
    per_channel: bool,
) -> Sequence[Value]:
    given = _vars_range(x, low, high, per_channel)
    nudged, _ = _nudged(given, num_bits, narrow_range)
    is_unset, endless = _is_unset(given), float("inf")
    low, high = (
        hlo.select(is_unset, -endless, nudged.low),
        hlo.select(is_unset, endless, nudged.high),
    )
    return Range(low, high, given.axes).route(dy, x)


@legalizes("FakeQuantWithMinMaxArgs", traits=[STRAIGHT_THROUGH])
def fake_quant_args(
    x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Value:
    nudged, step = _nudged(_args_range(min, max), num_bits, narrow_range)
    # This kernel of TensorFlow's multiplies where the others divide, which moves some ties.
    levels = strict_math.product(nudged.clamp(x) - nudged.low, strict_math.quotient(1, step))
    return _snapped(levels, nudged, step)


@legalizes("FakeQuantWithMinMaxArgsGradient", derivative=EXPANDS)
def fake_quant_args_grad(
    dy: Value, x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool
) -> Value:
    nudged, _ = _nudged(_args_range(min, max), num_bits, narrow_range)
    return nudged.route(dy, x)[0]


def channel_axes(x: Value, axis: int) -> Shape:
    """Returns the channel axis in a tuple, which is empty for an axis of -1."""
    if axis < -1:
        raise Error(f"needs an axis of -1 or more, not {axis}")
    return () if axis == -1 else (axis_in(axis, x.rank),)


def _extreme_levels(
    num_bits: Value, signed: bool, narrow_range: bool, dtype: dtypes.DType
) -> tuple[Value, Value]:
    require_rank(num_bits, "num_bits", 0)
    most = 61 if signed else 62
    if (bits := known(num_bits)) is not None and not 1 <= bits <= most:
        raise Error(f"needs num_bits to be from 1 to {most}, not {bits}")
    count = hlo.shift_left(1, hlo.cast(num_bits, dtypes.I64) - int(signed))
    lowest = int(narrow_range) - count if signed else hlo.zeros_like(count)
    return hlo.cast(lowest, dtype), hlo.cast(count - 1, dtype)


@legalizes("QuantizeAndDequantizeV3", traits=[STRAIGHT_THROUGH])
def quantize_and_dequantize(
    x: Value,
    low: Value,
    high: Value,
    num_bits: Value,
    *,
    signed_input: bool,
    range_given: bool,
    narrow_range: bool = False,
    axis: int = -1,
    round_mode: str = "HALF_TO_EVEN",
) -> Value:
    """Rounds to levels whose step is the smallest that reaches both ends of the range."""
    axes = channel_axes(x, axis)
    if range_given:
        range_of(x, axes, input_min=low, input_max=high)
        least, most = known(low), known(high)
        if least is not None and most is not None and (least > most).any():
            raise Error(f"needs input_min to be at most input_max, but they are {least} and {most}")
    else:
        others = other_axes(axes, x.rank)
        low, high = hlo.reduce_min(x, others), hlo.reduce_max(x, others)
    lowest, highest = _extreme_levels(num_bits, signed_input, narrow_range, x.dtype)
    no_limit = float(ml_dtypes.finfo(x.dtype).max)
    low_scale, high_scale = (
        hlo.select(level * bound > 0, strict_math.quotient(level, bound), no_limit)
        for level, bound in ((lowest, low), (highest, high))
    )
    low_decides = low_scale < high_scale
    step = hlo.select(
        low_decides, strict_math.quotient(low, lowest), strict_math.quotient(high, highest)
    )
    reached = Range(
        hlo.select(low_decides, low, lowest * step),
        hlo.select(low_decides, highest * step, high),
        axes,
    )
    scale, step = reached.broadcast(x, hlo.minimum(low_scale, high_scale), step)
    scaled = strict_math.product(reached.clamp(x) if range_given else x, scale)
    levels = hlo.floor(scaled + 0.5) if round_mode == "HALF_UP" else hlo.round_nearest_even(scaled)
    return levels * step


@legalizes("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4", traits=[STRAIGHT_THROUGH])
def quantize_with_fixed_bits(x: Value, low: Value, high: Value, **attrs: Any) -> Value:
    names = ("signed_input", "range_given", "narrow_range", "axis", "round_mode")
    options = {name: attrs[name] for name in names if name in attrs}
    return quantize_and_dequantize(x, low, high, hlo.constant(attrs["num_bits"]), **options)


@legalizes("QuantizeAndDequantize", traits=[STRAIGHT_THROUGH])
def quantize_with_fixed_range(x: Value, **attrs: Any) -> Value:
    low, high = (hlo.constant(attrs[name], x.dtype) for name in ("input_min", "input_max"))
    return quantize_with_fixed_bits(x, low, high, **attrs)


@legalizes("QuantizeAndDequantizeV4Grad", derivative=EXPANDS)
def quantize_grad(dy: Value, x: Value, low: Value, high: Value, *, axis: int) -> Sequence[Value]:
    """Passes `dy` on where x is inside the range. As in TensorFlow, the range gets zeros."""
    axes = channel_axes(x, axis)
    given = range_of(x, axes if low.rank else (), input_min=low, input_max=high)
    return [given.route(dy, x)[0], hlo.zeros_like(low), hlo.zeros_like(high)]
