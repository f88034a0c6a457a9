"""Color spaces, and adjustments of contrast, saturation and hue."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..registry import legalizes
from ..shapes import ANY_RANK, require_rank
from ..traits import EXPANDS


class _Color(NamedTuple):
    hue: Value  # In turns, from 0 to 1.
    chroma: Value  # The largest channel less the smallest.
    value: Value  # The largest channel.


def _channels(images: Value) -> Sequence[Value]:
    if images.shape[-1:] != (3,):
        raise Error(f"needs 3 channels in the last axis, but the images are {images.type}")
    return hlo.split(hlo.widen(images), -1, [1, 1, 1])


def _joined(channels: Sequence[Value], like: Value) -> Value:
    return hlo.cast(hlo.concatenate(channels, like.rank - 1), like.dtype)


def _ratio(part: Value, whole: Value) -> Value:
    """Returns `part / whole`, or 0 where the whole is not positive."""
    is_defined = whole > 0
    return hlo.select(is_defined, part / hlo.select(is_defined, whole, 1), 0)


def _from_rgb(images: Value) -> _Color:
    red, green, blue = _channels(images)
    value = hlo.maximum(hlo.maximum(red, green), blue)
    chroma = value - hlo.minimum(hlo.minimum(red, green), blue)
    is_red, is_green = hlo.equal(red, value), hlo.equal(green, value)
    lean = hlo.select(is_red, green - blue, hlo.select(is_green, blue - red, red - green))
    primary = hlo.select(is_red, 0, hlo.select(is_green, hlo.full_like(red, 2), 4))
    hue = (primary + _ratio(lean, chroma)) / 6
    return _Color(hlo.select(hue < 0, hue + 1, hue), chroma, value)


def _to_rgb(color: _Color, like: Value) -> Value:
    sixths = color.hue * 6
    # How far each channel is from the largest, as a share of the chroma.
    shortfalls = 2 - abs(sixths - 3), abs(sixths - 2) - 1, abs(sixths - 4) - 1
    return _joined(
        [color.value - color.chroma * hlo.clamp(shortfall, 0, 1) for shortfall in shortfalls], like
    )


@legalizes("RGBToHSV", derivative=EXPANDS)
def rgb_to_hsv(images: Value) -> Value:
    hue, chroma, value = _from_rgb(images)
    return _joined([hue, _ratio(chroma, value), value], images)


@legalizes("HSVToRGB", derivative=EXPANDS)
def hsv_to_rgb(images: Value) -> Value:
    hue, saturation, value = _channels(images)
    return _to_rgb(_Color(hue, saturation * value, value), images)


def _check_adjustment(images: Value, **amounts: Value) -> None:
    require_rank(images, "images", 3, ANY_RANK)
    for name, amount in amounts.items():
        require_rank(amount, name, 0)


@legalizes("AdjustHue", derivative=EXPANDS)
def adjust_hue(images: Value, delta: Value) -> Value:
    _check_adjustment(images, delta=delta)
    color = _from_rgb(images)
    turned = color.hue + delta
    return _to_rgb(color._replace(hue=turned - hlo.floor(turned)), images)


@legalizes("AdjustSaturation", derivative=EXPANDS)
def adjust_saturation(images: Value, scale: Value) -> Value:
    _check_adjustment(images, scale=scale)
    color = _from_rgb(images)
    saturation = hlo.clamp(_ratio(color.chroma, color.value) * scale, 0, 1)
    return _to_rgb(color._replace(chroma=saturation * color.value), images)


@legalizes("AdjustContrastv2", derivative=EXPANDS)
def adjust_contrast(images: Value, factor: Value) -> Value:
    _check_adjustment(images, contrast_factor=factor)
    wide = hlo.widen(images)
    pixels = hlo.cast(hlo.sizes(images.shape[-3] * images.shape[-2]), wide.dtype)
    mean = hlo.reduce_sum(wide, [-3, -2], keep_dims=True) / pixels
    return hlo.cast((wide - mean) * factor + mean, images.dtype)


@legalizes("AdjustContrast", derivative=EXPANDS)
def adjust_contrast_within(images: Value, factor: Value, low: Value, high: Value) -> Value:
    _check_adjustment(images, min_value=low, max_value=high)
    return hlo.clamp(adjust_contrast(hlo.cast(images, dtypes.F32), factor), low, high)
