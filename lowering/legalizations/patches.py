"""Ops that extract each window of an image, and grayscale dilation, which is built on them."""

from __future__ import annotations

import math
from typing import Any

import ml_dtypes

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Ints
from .. import hlo
from ..registry import legalizes
from ..shapes import require_rank, require_shape
from ..taps import add_patches, patches
from ..traits import EXPANDS
from ..windows import STILL, Window, output_shape, padded_window

_TAPS = 3  # The axis of the taps in [batch, height, width, taps, channels].


def _spatial_window(x: Value, sizes: Ints, strides: Ints, padding: str, rates: Ints) -> Window:
    window = padded_window(x.shape, sizes, strides, padding, dilations=rates)
    if window[0] != STILL or window[-1] != STILL:
        raise Error("needs a size, stride and rate of 1 along the batch and the channels")
    return window


@legalizes("ExtractImagePatches", rank=4)
@legalizes("ExtractVolumePatches", rank=5)
def extract_patches(
    x: Value, *, rank: int, ksizes: Ints, strides: Ints, padding: str, rates: Ints = ()
) -> Value:
    require_rank(x, "input", rank)
    return patches(x, _spatial_window(x, ksizes, strides, padding, rates))


def _dilation_window(
    x: Value, filter: Value, *, strides: Ints, rates: Ints, padding: str
) -> Window:
    require_rank(x, "input", 4)
    require_rank(filter, "filter", 3)
    require_shape(filter, "filter", (*filter.shape[:2], x.shape[-1]))
    return _spatial_window(x, (1, *filter.shape[:2], 1), strides, padding, rates)


def _candidates(x: Value, filter: Value, window: Window) -> tuple[Value, Value]:
    """The input plus the filter at every tap, and which taps are inside the image."""
    *positions, channels = output_shape(window, x.shape)
    taps = math.prod(filter.shape[:2])
    seen = hlo.reshape(patches(x, window), (*positions, taps, channels))
    image = hlo.full((1, *x.shape[1:3], 1), True, dtypes.BOOL)
    is_inside = hlo.expand_dims(patches(image, window), -1)
    sums = hlo.add(seen, hlo.reshape(filter, (taps, channels)))
    return hlo.select(is_inside, sums, dtypes.lowest(x.dtype)), is_inside


@legalizes("Dilation2D")
def dilation(x: Value, filter: Value, **attrs: Any) -> Value:
    candidates, _ = _candidates(x, filter, _dilation_window(x, filter, **attrs))
    best = hlo.reduce_max(candidates, [_TAPS])
    # A dilated window may miss the image. TensorFlow then gives the lowest finite number.
    is_float = dtypes.is_float(x.dtype)
    return hlo.maximum(best, float(ml_dtypes.finfo(x.dtype).min)) if is_float else best


def _to_winners(x: Value, filter: Value, dy: Value, window: Window) -> Value:
    """`dy` at each window's first maximum, and 0 at its other taps."""
    require_shape(dy, "out_backprop", output_shape(window, x.shape))
    candidates, is_inside = _candidates(x, filter, window)
    is_best = hlo.equal(candidates, hlo.reduce_max(candidates, [_TAPS], keep_dims=True))
    is_best = hlo.or_(is_best, hlo.is_nan(candidates))
    order = hlo.iota(dtypes.I32, candidates.shape, _TAPS)
    ranks = hlo.select(hlo.and_(is_best, is_inside), order, candidates.shape[_TAPS])
    is_first = hlo.equal(order, hlo.reduce_min(ranks, [_TAPS], keep_dims=True))
    return hlo.select(is_first, hlo.expand_dims(hlo.widen(dy), _TAPS), 0)


@legalizes("Dilation2DBackpropInput", derivative=EXPANDS)
def dilation_backprop_input(x: Value, filter: Value, dy: Value, **attrs: Any) -> Value:
    window = _dilation_window(x, filter, **attrs)
    joined = hlo.reshape(_to_winners(x, filter, dy, window), (*dy.shape[:-1], filter.size))
    return hlo.cast(add_patches(joined, window, x.shape), x.dtype)


@legalizes("Dilation2DBackpropFilter", derivative=EXPANDS)
def dilation_backprop_filter(x: Value, filter: Value, dy: Value, **attrs: Any) -> Value:
    routed = _to_winners(x, filter, dy, _dilation_window(x, filter, **attrs))
    return hlo.cast(hlo.reshape(hlo.reduce_sum(routed, range(_TAPS)), filter.shape), x.dtype)
