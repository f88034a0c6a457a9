"""Chooses how a CPU computes each convolution. `benchmarks/derive_convolutions.py` times the ways.

XLA runs a 2-D convolution near the machine's peak if the image is large beside the filter, and has
more than 16 channels. The other forms are for what is left.
"""

from __future__ import annotations

import functools
import math
from dataclasses import replace

from ...compiler.ir import Value
from ...compiler.types import Shape
from .. import hlo
from ..legalizations.convolutions import STANDARD, Convolution, Method, define_convolutions
from ..registry import tunes
from ..shapes import at_axes, inverse_permutation
from .dense import PRODUCT, to_filter_by_columns, to_filter_by_transposing
from .depthwise import SHIFTED

_MOST_TAPS = 81  # Each is a few ops that have to be compiled.
_FEW_CHANNELS = 16  # Up to here, XLA does not call its fast library for a convolution.
_SHORT_ROW = 8  # The library multiplies one row of the output at a time.


def choose(conv: Convolution) -> Method:
    """The fastest method for a convolution that has its channels last."""
    *sizes, inputs, outputs = conv.filter_shape
    if math.prod(sizes) > _MOST_TAPS:
        return STANDARD
    if conv.groups > 1:
        return SHIFTED if inputs == 1 else STANDARD
    if math.prod(sizes) == 1:
        return PRODUCT._replace(to_filter=to_filter_by_transposing)
    method = STANDARD
    if conv.output_shape[-2] < _SHORT_ROW:
        method = PRODUCT._replace(to_filter=to_filter_by_transposing)
    elif len(sizes) == 2 and outputs <= _FEW_CHANNELS < conv.input_shape[-2] and inputs >= 8:
        method = method._replace(to_filter=to_filter_by_columns)
    stops = math.prod(conv.output_shape[1:-1])
    if any(sweep.stride > 1 for sweep in conv.window) or stops <= inputs / 2:
        method = method._replace(to_input=PRODUCT.to_input)
    if any(sweep.dilation > 1 for sweep in conv.window):
        method = method._replace(to_input=STANDARD.to_input)
    return method


def _order(conv: Convolution) -> Shape:
    """The permutation that puts the channels last."""
    return (conv.axes[0], *conv.axes[2:], conv.axes[1])


def _channels_last(conv: Convolution) -> Convolution:
    rank, shape = len(conv.axes), at_axes(conv.input_shape, _order(conv))
    return replace(conv, input_shape=shape, axes=(0, rank - 1, *range(1, rank - 1)))


def _enter(conv: Convolution, image: Value) -> Value:
    return hlo.widen(hlo.transpose(image, _order(conv)))


def _leave(conv: Convolution, image: Value, like: Value) -> Value:
    return hlo.transpose(hlo.cast(image, like.dtype), inverse_permutation(_order(conv)))


def _forward(conv: Convolution, x: Value, filter: Value) -> Value:
    last = _channels_last(conv)
    return _leave(conv, choose(last).forward(last, _enter(conv, x), hlo.widen(filter)), x)


def _to_input(conv: Convolution, filter: Value, dy: Value) -> Value:
    last = _channels_last(conv)
    return _leave(conv, choose(last).to_input(last, hlo.widen(filter), _enter(conv, dy)), dy)


def _to_filter(conv: Convolution, x: Value, dy: Value) -> Value:
    last = _channels_last(conv)
    return hlo.cast(choose(last).to_filter(last, _enter(conv, x), _enter(conv, dy)), x.dtype)


define_convolutions(functools.partial(tunes, "cpu"), Method(_forward, _to_input, _to_filter))
