"""Primitives that reduce each position of a sliding window, and that scatter to its extreme."""

from __future__ import annotations

import functools
import math

import ml_dtypes

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Function, Op, Value
from ...compiler.sizes import is_static
from ...compiler.types import Ints, TensorType
from ..builder import Builder
from ..registry import MlirForm, Region
from ..traits import LINEAR, LINEAR_IN_SECOND
from ..windows import STILL, Window, WindowDimension, output_shape, transposed, window_of
from .definition import mlir_attributes, primitive
from .elementwise import clamp, compare, is_nan, select
from .layout import broadcast_to, full, pad, zeros, zeros_like
from .reductions import COMBINERS, combiner, identity_of

_KEEPS_FIRST = {"maximum": "GE", "minimum": "LE"}
_WINDOW_FIELDS = (
    *("window_dimensions", "window_strides", "low", "high"),
    *("window_dilations", "base_dilations"),
)


def window_in(op: Op) -> Window:
    """The window of a `reduce_window` or a `select_and_scatter`."""
    return window_of(*(op.attrs.get(field, ()) for field in _WINDOW_FIELDS))


def mlir_padding(window: Window) -> str:
    pairs = [[dim.low, dim.high] for dim in window]
    return f"dense<{pairs or ''}> : tensor<{len(pairs)}x2xi64>"


def _window_to_mlir(window: Window) -> str:
    given = {
        "window_dimensions": tuple(dim.size for dim in window),
        "window_strides": tuple(dim.stride for dim in window),
        "padding": mlir_padding(window),
    }
    dilations = {
        "window_dilations": tuple(dim.dilation for dim in window),
        "base_dilations": tuple(dim.base_dilation for dim in window),
    }
    used = {name: steps for name, steps in dilations.items() if any(step > 1 for step in steps)}
    return mlir_attributes(**given, **used)


def _reduce_window_to_mlir(op: Op) -> MlirForm:
    body, dtype = op.attrs["body"], op.result.dtype
    regions = [Region(combiner(body, dtype))]
    return MlirForm(
        _window_to_mlir(window_in(op)), regions, [*op.operands, identity_of(body, dtype)]
    )


@primitive("stablehlo.reduce_window", None, _reduce_window_to_mlir, traits=[LINEAR])
def reduce_window(
    x: Value,
    body: str,
    window_dimensions: Ints,
    window_strides: Ints = (),
    low: Ints = (),
    high: Ints = (),
    window_dilations: Ints = (),
    base_dilations: Ints = (),
) -> TensorType | Value:
    """Padding and holes hold the identity of `body`."""
    if body not in COMBINERS or len(window_dimensions) != x.rank:
        bodies = ", ".join(COMBINERS)
        raise Error(f"needs a window over the axes of {x.type}, and a body among {bodies}")
    window = window_of(
        window_dimensions, window_strides, low, high, window_dilations, base_dilations
    )
    if all(dim == STILL for dim in window):
        return x
    shape = output_shape(window, x.shape)
    if 0 in x.shape:
        return full(shape, identity_of(body, x.dtype), x.dtype)
    return TensorType(x.dtype, shape)


@functools.cache
def _selector(body: str, dtype: DType) -> Function:
    with Builder() as builder:
        old, new = (builder.parameter(TensorType(dtype, ())) for _ in range(2))
        return builder.finish([compare(_KEEPS_FIRST[body], old, new)])


def _select_and_scatter_to_mlir(op: Op) -> MlirForm:
    dtype = op.result.dtype
    regions = [Region(_selector(op.attrs["select"], dtype)), Region(combiner("add", dtype))]
    return MlirForm(
        _window_to_mlir(window_in(op)), regions, [*op.operands, identity_of("add", dtype)]
    )


@primitive(
    "stablehlo.select_and_scatter", None, _select_and_scatter_to_mlir, traits=[LINEAR_IN_SECOND]
)
def select_and_scatter(
    x: Value,
    source: Value,
    select: str,
    window_dimensions: Ints,
    window_strides: Ints = (),
    low: Ints = (),
    high: Ints = (),
) -> TensorType | Value:
    """Adds each element of `source` to zeros, at the first "maximum" or "minimum" of its window."""
    if select not in _KEEPS_FIRST or len(window_dimensions) != x.rank or dtypes.is_complex(x.dtype):
        raise Error(f"needs a window over the axes of {x.type} that selects a maximum or minimum")
    window = window_of(window_dimensions, window_strides, low, high)
    wanted = TensorType(x.dtype, output_shape(window, x.shape))
    if source.type != wanted:
        raise Error(f"needs a source of type {wanted}, not {source.type}")
    if all(dim == STILL for dim in window):
        return source
    return zeros_like(x) if 0 in source.shape else x.type


def _fields(window: Window) -> list[Ints]:
    return [
        [dim.size for dim in window],
        [dim.stride for dim in window],
        [dim.low for dim in window],
        [dim.high for dim in window],
    ]


def pool(x: Value, body: str, window: Window) -> Value:
    """`reduce_window`, for an input without holes."""
    sizes, strides, low, high = _fields(window)
    if not is_static([*low, *high]):  # Only `pad` has a form that takes symbolic amounts.
        x, low, high = pad(x, low, high, fill=identity_of(body, x.dtype)), (), ()
    return reduce_window(x, body, sizes, strides, low, high, [dim.dilation for dim in window])


def in_order_of_preference(x: Value, body: str = "maximum") -> Value:
    """Floats in which a NaN is the extreme, and even an infinity beats a window's padding."""
    largest = float(ml_dtypes.finfo(x.dtype).max)
    best = math.inf if body == "maximum" else -math.inf
    return select(is_nan(x), best, clamp(x, -largest, largest))


def scatter_to_extremes(source: Value, x: Value, window: Window, body: str = "maximum") -> Value:
    """`select_and_scatter` on floats, for a window without dilations."""
    sizes, strides, low, high = _fields(window)
    x = in_order_of_preference(x, body)
    # XLA's CPU backend breaks ties out of row-major order if the op itself pads.
    padded = pad(x, low, high, fill=identity_of(body, x.dtype))
    scattered = select_and_scatter(padded, source, body, sizes, strides)
    return pad(scattered, [-amount for amount in low], [-amount for amount in high])


def scatter_sums(dy: Value, window: Window, shape: Ints) -> Value:
    """The transpose of summing each window of an input of this shape."""
    if 0 in (*shape, *dy.shape):
        return zeros(TensorType(dy.dtype, tuple(shape)))
    positions = zip(window, shape, strict=True)
    if all(s == STILL or s == WindowDimension(n, s.stride) for s, n in positions):
        return broadcast_to(dy, shape)  # One window covers everything.
    backward = transposed(window, shape)
    # Not every backend takes holes or negative padding in a window, so `pad` makes them.
    sizes, strides, low, high = _fields(backward)
    spaced = pad(dy, low, high, [dim.base_dilation - 1 for dim in backward])
    dilations = [dim.dilation for dim in backward]
    return reduce_window(spaced, "add", sizes, strides, window_dilations=dilations)
