"""Max and average pooling, and their gradient ops. A window may move along any axis."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Value
from ...compiler.sizes import surely_at_most
from ...compiler.types import Ints, Shape, format_shape
from .. import hlo
from ..folding import static_ints
from ..primitives.pooling import pool, scatter_sums, scatter_to_extremes
from ..registry import legalizes
from ..shapes import checked_shape, require_shape
from ..taps import at_extremes, to_extremes
from ..traits import EXPANDS
from ..windows import Window, output_shape, padded_window


class Method(NamedTuple):
    """A way to compute pooling and its transposes."""

    reduce: Callable[[Value, str, Window], Value]
    scatter_to_maxima: Callable[[Value, Value, Window], Value]
    scatter_sums: Callable[[Value, Window, Ints], Value]


STANDARD = Method(pool, scatter_to_extremes, scatter_sums)


def pooling_window(
    shape: Shape,
    *given: Value,
    padding: str,
    ksize: Ints = (),
    strides: Ints = (),
    explicit_paddings: Ints = (),
    data_format: str = "NHWC",
    **_: Any,
) -> Window:
    """The V2 ops give the sizes and the strides as operands."""
    if data_format == "NCHW_VECT_C":
        raise UnsupportedError("does not support NCHW_VECT_C, a layout of quantized tensors")
    if len(shape) != len(data_format):
        wanted = f"rank {len(data_format)} for {data_format}"
        raise Error(f"needs an input of {wanted}, not one of shape {format_shape(shape)}")
    if given:
        ksize, strides = map(static_ints, given)
    window = padded_window(shape, ksize, strides, padding, explicit_paddings)
    if any(
        surely_at_most(dimension.size, edge)
        for dimension in window
        for edge in (dimension.low, dimension.high)
    ):
        raise Error(f"needs padding smaller than the window, not {list(explicit_paddings)}")
    return window


def max_pool(x: Value, *given: Value, method: Method, **attrs: Any) -> Value:
    return method.reduce(x, "maximum", pooling_window(x.shape, *given, **attrs))


def max_pool_grad(
    x: Value, y: Value, dy: Value, *given: Value, method: Method, **attrs: Any
) -> Value:
    window = pooling_window(x.shape, *given, **attrs)
    require_shape(y, "orig_output", output_shape(window, x.shape))
    require_shape(dy, "grad", y.shape)
    # MaxPool3DGrad may mix dtypes, but only those that widen to f32.
    scatter = method.scatter_to_maxima if dtypes.is_float(x.dtype) else to_extremes
    return hlo.cast(scatter(hlo.widen(dy), hlo.widen(x), window), dy.dtype)


@legalizes("MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad")
def max_pool_grad_grad(x: Value, y: Value, ddx: Value, *given: Value, **attrs: Any) -> Value:
    window = pooling_window(x.shape, *given, **attrs)
    require_shape(y, "orig_output", output_shape(window, x.shape))
    require_shape(ddx, "grad", x.shape)
    return at_extremes(ddx, x, window)


def _averaged(sums: Value, window: Window, shape: Shape) -> Value:
    """Divides by the number of cells that each window has inside an input of this shape."""
    cells = hlo.constant(
        math.prod(dimension.size for dimension in window if not dimension.is_padded), sums.dtype
    )
    for axis, (dim, length) in enumerate(zip(window, shape, strict=True)):
        if dim.is_padded:
            positions = hlo.iota(dtypes.I32, [dim.count(length)])
            starts = hlo.subtract(hlo.multiply(positions, dim.stride), dim.low)
            ends = hlo.minimum(hlo.add(starts, dim.size), hlo.sizes(length))
            inside = hlo.cast(hlo.subtract(ends, hlo.maximum(starts, 0)), sums.dtype)
            cells = hlo.multiply(cells, hlo.expand_dims(inside, *range(1, len(shape) - axis)))
    return hlo.divide(sums, cells)


def avg_pool(x: Value, *, method: Method, **attrs: Any) -> Value:
    window = pooling_window(x.shape, **attrs)
    return hlo.cast(_averaged(method.reduce(hlo.widen(x), "add", window), window, x.shape), x.dtype)


def avg_pool_grad(sizes: Value, dy: Value, *, method: Method, **attrs: Any) -> Value:
    shape = checked_shape(static_ints(sizes))
    window = pooling_window(shape, **attrs)
    require_shape(dy, "grad", output_shape(window, shape))
    shares = _averaged(hlo.widen(dy), window, shape)
    return hlo.cast(method.scatter_sums(shares, window, shape), dy.dtype)


def define_pooling(defines: Callable[..., Callable[[Any], Any]], method: Method) -> None:
    """Registers every variant with `legalizes`, or with a decorator like it."""
    defines("MaxPool", "MaxPoolV2", "MaxPool3D", method=method)(max_pool)
    defines("MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad", method=method)(max_pool_grad)
    defines("AvgPool", "AvgPool3D", method=method)(avg_pool)
    defines("AvgPoolGrad", "AvgPool3DGrad", method=method)(avg_pool_grad)


define_pooling(legalizes, STANDARD)


def _flat_shape(shape: Shape, include_batch_in_index: bool) -> Shape:
    """The shape whose last axis an argmax indexes."""
    return (math.prod(shape),) if include_batch_in_index else (shape[0], math.prod(shape[1:]))


@legalizes("MaxPoolWithArgmax")
def max_pool_with_argmax(
    x: Value, *, Targmax: DType, include_batch_in_index: bool, **attrs: Any
) -> list[Value]:
    window = pooling_window(x.shape, **attrs)
    flat = _flat_shape(x.shape, include_batch_in_index)
    positions = hlo.reshape(hlo.iota(Targmax, flat, len(flat) - 1), x.shape)
    return [pool(x, "maximum", window), at_extremes(positions, x, window)]


def _argmax_indices(x: Value, argmax: Value, include_batch_in_index: bool, **attrs: Any) -> Value:
    require_shape(argmax, "argmax", output_shape(pooling_window(x.shape, **attrs), x.shape))
    return hlo.reshape(argmax, (*_flat_shape(argmax.shape, include_batch_in_index), 1))


@legalizes("MaxPoolGradWithArgmax", derivative=EXPANDS)
def max_pool_grad_with_argmax(x: Value, dy: Value, argmax: Value, **attrs: Any) -> Value:
    indices = _argmax_indices(x, argmax, **attrs)
    require_shape(dy, "grad", argmax.shape)
    values = hlo.widen(hlo.reshape(dy, indices.shape[:-1]))
    total = hlo.full(_flat_shape(x.shape, attrs["include_batch_in_index"]), 0, values.dtype)
    total = hlo.scatter(total, indices, values, "add", total.rank - 1)
    return hlo.reshape(hlo.cast(total, x.dtype), x.shape)


@legalizes("MaxPoolGradGradWithArgmax", derivative=EXPANDS)
def max_pool_grad_grad_with_argmax(x: Value, ddx: Value, argmax: Value, **attrs: Any) -> Value:
    indices = _argmax_indices(x, argmax, **attrs)
    require_shape(ddx, "grad", x.shape)
    flat = hlo.reshape(ddx, _flat_shape(x.shape, attrs["include_batch_in_index"]))
    picked = hlo.reshape(hlo.gather(flat, indices, flat.rank - 1), argmax.shape)
    length = hlo.sizes(flat.shape[-1], argmax.dtype)
    return hlo.select(hlo.and_(hlo.greater_equal(argmax, 0), hlo.less(argmax, length)), picked, 0)
