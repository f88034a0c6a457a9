"""Chooses how XLA's CPU backend computes each convolution.

XLA runs a 2-D convolution near the machine's peak if the image is large beside the filter, and has
more than 16 channels. The other forms are for what is left.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ....compiler.dtypes import DType
from ....compiler.ir import Value
from ....compiler.types import Shape
from ... import hlo
from ...legalizations.convolutions import STANDARD, Convolution, Method, define_convolutions
from ...registry import tunes
from ...shapes import at_axes, inverse_permutation
from ..choices import fastest
from .dense import PRODUCT, to_filter_by_columns, to_filter_by_convolving, to_filter_by_transposing
from .depthwise import SHIFTED

_MOST_TAPS = 81  # Each is a few ops that have to be compiled.
_THIN = 4  # Channels, as in a photograph.
_NARROW = 16  # Up to this many features, XLA does not call its fast library for a convolution.
_WIDE = 128  # Channels. The filter then costs more to read than a small image does.
_SHORT_ROW = 8  # The library reads the whole filter for each row of the output.


def methods_for(conv: Convolution, dtype: DType) -> list[Method]:
    """Lists the methods for a convolution that has its channels last, the likely fastest first."""
    *sizes, inputs, _ = conv.filter_shape
    if math.prod(sizes) > _MOST_TAPS:
        return [STANDARD]
    if conv.groups > 1:
        return [SHIFTED, STANDARD] if inputs == 1 else [STANDARD]
    convolving = STANDARD._replace(to_filter=to_filter_by_convolving)
    return [_by_shape(conv), convolving, PRODUCT._replace(to_filter=to_filter_by_transposing)]


def _by_shape(conv: Convolution) -> Method:
    *_, inputs, outputs = conv.filter_shape
    is_disjoint = all(dim.span <= dim.stride for dim in conv.window)
    is_small = conv.output_shape[-2] < _SHORT_ROW and inputs >= _WIDE
    is_thin, is_narrow = inputs <= _THIN, outputs <= _NARROW
    is_dilated = any(dim.dilation > 1 for dim in conv.window)
    forward, to_input, to_filter = STANDARD.forward, STANDARD.to_input, to_filter_by_convolving
    if is_disjoint or is_small or (is_thin and is_narrow):
        forward = PRODUCT.forward
    if (is_disjoint or is_small or is_thin) and not is_dilated:
        to_input = PRODUCT.to_input
    if is_disjoint or is_small:
        to_filter = to_filter_by_transposing
    elif _has_long_rows(conv) and (is_narrow or conv.input_shape[0] == 1):
        to_filter = to_filter_by_columns
    return Method(forward, to_input, to_filter)


def _has_long_rows(conv: Convolution) -> bool:
    return len(conv.window) == 2 and conv.window[1].stride == 1 and conv.input_shape[2] > _NARROW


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


def choosing_among(methods: Callable[[Convolution, DType], Sequence[Method]]) -> Method:
    """A method for any layout and dtype, from those for channels last and wide dtypes."""

    def compute(part: str, conv: Convolution, *operands: Value) -> Value:
        last = _channels_last(conv)
        forms = dict.fromkeys(getattr(method, part) for method in methods(last, operands[0].dtype))
        return fastest([functools.partial(form, last) for form in forms], *operands)

    def forward(conv: Convolution, x: Value, filter: Value) -> Value:
        return _leave(conv, compute("forward", conv, _enter(conv, x), hlo.widen(filter)), x)

    def to_input(conv: Convolution, filter: Value, dy: Value) -> Value:
        return _leave(conv, compute("to_input", conv, hlo.widen(filter), _enter(conv, dy)), dy)

    def to_filter(conv: Convolution, x: Value, dy: Value) -> Value:
        return hlo.cast(compute("to_filter", conv, _enter(conv, x), _enter(conv, dy)), x.dtype)

    return Method(forward, to_input, to_filter)


define_convolutions(functools.partial(tunes, "cpu"), choosing_among(methods_for))
