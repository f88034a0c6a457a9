"""Other ways to compute a convolution that has one group, and its channels last."""

from __future__ import annotations

import math

from ....compiler.ir import Value
from ... import hlo
from ...legalizations.convolutions import STANDARD, Convolution, Method
from ...primitives.convolution import Plan, convolve
from ...windows import WindowDimension
from .shifts import Overlap, tap_views


def _rows(x: Value) -> Value:
    return hlo.reshape(x, (math.prod(x.shape[:-1]), x.shape[-1]))


def _columns(x: Value) -> Value:
    """The transpose of `_rows`, in memory. XLA would fold it into a product, which is slower."""
    return hlo.optimization_barrier([hlo.transpose(_rows(x), [1, 0])])[0]


def _patches(conv: Convolution, x: Value) -> Value:
    """A row for each position, which holds what all of its taps see."""
    taps = tap_views(x, conv.window)
    # XLA copies short joins in one loop, unless they are along the last axis.
    for joined, dim in enumerate(reversed(conv.window), 2):
        starts = range(0, len(taps), dim.size)
        taps = [hlo.stack(taps[start : start + dim.size], -joined) for start in starts]
    return hlo.reshape(
        taps[0], (math.prod(conv.output_shape[:-1]), math.prod(conv.filter_shape[:-1]))
    )


def _forward(conv: Convolution, x: Value, filter: Value) -> Value:
    y = hlo.dot_general(_patches(conv, x), _rows(filter), [1], [0])
    return hlo.reshape(y, conv.output_shape)


def _to_input(conv: Convolution, filter: Value, dy: Value) -> Value:
    products = hlo.dot_general(_rows(dy), _rows(filter), [1], [1])
    products = hlo.reshape(products, (*dy.shape[:-1], *conv.filter_shape[:-1]))
    overlap = Overlap(conv.window, conv.input_shape)
    return overlap.add(overlap.terms(products, by_position=True, by_tap=True))


def _to_filter(conv: Convolution, x: Value, dy: Value) -> Value:
    dw = hlo.dot_general(_patches(conv, x), _rows(dy), [0], [0])
    return hlo.reshape(dw, conv.filter_shape)


PRODUCT = Method(_forward, _to_input, _to_filter)


def to_filter_by_transposing(conv: Convolution, x: Value, dy: Value) -> Value:
    """The product again, after transposing whichever operand is smaller."""
    patches, dy = _patches(conv, x), _rows(dy)
    if patches.shape[1] <= dy.shape[1] or patches.shape[0] < patches.shape[1]:
        dw = hlo.dot_general(_columns(patches), dy, [1], [0])
    else:
        dw = _columns(
            hlo.optimization_barrier([hlo.dot_general(_columns(dy), patches, [1], [0])])[0]
        )
    return hlo.reshape(dw, conv.filter_shape)


def to_filter_by_convolving(conv: Convolution, x: Value, dy: Value) -> Value:
    """The standard form. XLA transposes both operands, slowly if it computes them in that loop."""
    return STANDARD.to_filter(conv, *hlo.optimization_barrier([x, dy]))


def to_filter_by_columns(conv: Convolution, x: Value, dy: Value) -> Value:
    """A convolution for each column of a 2-D filter, which sums along the width as its features."""
    down, across = conv.window
    x, dy = hlo.optimization_barrier([x, dy])
    batch, height, width, inputs = x.shape
    image = hlo.reshape(hlo.transpose(_rows(x), [1, 0]), (inputs, batch, height, width))
    window = [WindowDimension(size=batch), down.across_taps(height)]
    plan = Plan(conv.axes, conv.plan.kernel_axes, conv.axes, window)
    columns = []
    for offset in range(0, across.span, across.dilation):
        low = offset - across.low
        high = width - low - across.reach(width)
        shifted = hlo.pad(dy, [0, 0, low, 0], [0, 0, high, 0], [0, 0, across.stride - 1, 0])
        columns.append(convolve(image, shifted, plan))
    return hlo.transpose(hlo.concatenate(columns, 1), [2, 1, 0, 3])
