"""Pooling as kernels, for f32 images whose window stands still along the batch and the channels."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.ir import Value
from ....compiler.types import Ints
from ... import hlo
from ...legalizations.pooling import Method, define_pooling
from ...primitives.kernel import call_kernel
from ...registry import tunes
from ...shapes import at_axes, inverse_permutation
from ...windows import STILL, Window, output_shape
from ..cpu.pooling import SLICES
from .convolutions import window_settings


def _suits(x: Value, window: Window) -> bool:
    return x.dtype == dtypes.F32 and window[0] == STILL and STILL in (window[1], window[-1])


def _call(name: str, operands: Sequence[Value], window: Window, image: Ints, shape: Ints) -> Value:
    """Calls a kernel with the channels last. `image` is the shape of what is pooled."""
    last = len(window) - 1
    order = range(last + 1) if window[last] == STILL else (0, *range(2, last + 1), 1)
    batch, *lengths, channels = at_axes(image, order)
    settings = [batch, channels, *window_settings([window[axis] for axis in order[1:-1]], lengths)]
    operands = [hlo.transpose(operand, order) for operand in operands]
    (result,) = call_kernel(name, operands, settings, at_axes(shape, order))
    return hlo.transpose(result, inverse_permutation(order))


def _reduce(x: Value, body: str, window: Window) -> Value:
    if not _suits(x, window):
        return SLICES.reduce(x, body, window)
    name = {"maximum": "max_pool", "add": "sum_pool"}[body]
    return _call(name, [x], window, x.shape, output_shape(window, x.shape))


def _scatter_to_maxima(dy: Value, x: Value, window: Window) -> Value:
    if not _suits(x, window):
        return SLICES.scatter_to_maxima(dy, x, window)
    return _call("max_pool_gradient", [dy, x], window, x.shape, x.shape)


def _scatter_sums(dy: Value, window: Window, shape: Ints) -> Value:
    if not _suits(dy, window):
        return SLICES.scatter_sums(dy, window, shape)
    return _call("sum_pool_gradient", [dy], window, shape, shape)


define_pooling(
    functools.partial(tunes, "native"), Method(_reduce, _scatter_to_maxima, _scatter_sums)
)
