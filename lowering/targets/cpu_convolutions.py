"""Convolutions as matrix products, and depthwise ones as shifted multiplies."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...compiler.ir import Value
from .. import hlo
from ..legalizations.convolutions import STANDARD, Convolution, Method, define_convolutions
from ..registry import tunes
from ..shapes import at_axes, inverse_permutation
from ..taps import add_patches, patches, taps_along
from ..windows import STILL, Window, transposed


def _whole(conv: Convolution) -> Window:
    return [STILL, *conv.window, STILL]


def _rows(x: Value) -> Value:
    return hlo.reshape(x, (math.prod(x.shape[:-1]), x.shape[-1]))


def _product_forward(conv: Convolution, x: Value, filter: Value) -> Value:
    y = hlo.dot_general(_rows(patches(x, _whole(conv))), _rows(filter), [1], [0])
    return hlo.reshape(y, conv.output_shape)


def _product_to_input(conv: Convolution, filter: Value, dy: Value) -> Value:
    joined = hlo.dot_general(_rows(dy), _rows(filter), [1], [1])
    joined = hlo.reshape(joined, (*dy.shape[:-1], joined.shape[1]))
    return add_patches(joined, _whole(conv), conv.input_shape)


def _product_to_filter(conv: Convolution, x: Value, dy: Value) -> Value:
    dw = hlo.dot_general(_rows(patches(x, _whole(conv))), _rows(dy), [0], [0])
    return hlo.reshape(dw, conv.filter_shape)


def _all_taps(x: Value, window: Window) -> list[Value]:
    taps = [x]
    for axis, sweep in enumerate(window):
        taps = [tap for each in taps for tap in taps_along(each, axis, sweep)]
    return taps


def _weighted(taps: list[Value], filter: Value) -> Iterator[Value]:
    return map(hlo.multiply, taps, hlo.split(_rows(filter), 0, [1] * len(taps)))


def _shifted_forward(conv: Convolution, x: Value, filter: Value) -> Value:
    return functools.reduce(hlo.add, _weighted(_all_taps(x, _whole(conv)), filter))


def _shifted_to_input(conv: Convolution, filter: Value, dy: Value) -> Value:
    taps = _all_taps(dy, transposed(_whole(conv), conv.input_shape))
    return functools.reduce(hlo.add, _weighted(taps[::-1], filter))


def _shifted_to_filter(conv: Convolution, x: Value, dy: Value) -> Value:
    axes = range(x.rank - 1)
    sums = [hlo.reduce_sum(hlo.multiply(tap, dy), axes) for tap in _all_taps(x, _whole(conv))]
    return hlo.reshape(hlo.concatenate(sums, 0), conv.filter_shape)


PRODUCT = Method(_product_forward, _product_to_input, _product_to_filter)
SHIFTED = Method(_shifted_forward, _shifted_to_input, _shifted_to_filter)


def _choose(conv: Convolution) -> Method:
    if conv.groups == 1:
        return PRODUCT
    return SHIFTED if conv.filter_shape[-2:] == (1, conv.groups) else STANDARD


def _channels_last(role: int) -> Callable[[Convolution, Value, Value], Value]:
    def compute(conv: Convolution, *operands: Value) -> Value:
        order = (conv.axes[0], *conv.axes[2:], conv.axes[1])
        rank = len(order)
        last = replace(
            conv,
            input_shape=at_axes(conv.input_shape, order),
            axes=(0, rank - 1, *range(1, rank - 1)),
        )
        filter_at = (1, 0, None)[role]
        given = [
            hlo.widen(each if index == filter_at else hlo.transpose(each, order))
            for index, each in enumerate(operands)
        ]
        result = hlo.cast(_choose(last)[role](last, *given), operands[0].dtype)
        return result if role == 2 else hlo.transpose(result, inverse_permutation(order))

    return compute


define_convolutions(functools.partial(tunes, "cpu"), Method(*map(_channels_last, range(3))))
