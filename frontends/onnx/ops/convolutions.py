"""Convolutions. They become TensorFlow's ops where those reach, since the tuned forms do."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Value, call
from ....compiler.sizes import is_static
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.folding import static_ints
from ....lowering.primitives.convolution import Plan, convolve, transpose_to_input
from ....lowering.shapes import checked_shape, require_rank, require_shape
from ....lowering.shortcuts import cast, reshape, transpose
from ....lowering.taps import add_patches
from ....lowering.windows import STILL, Window, output_shape
from ..converters import converts
from .activations import swish
from .common import along, divided_evenly, moved, require_choice, widened
from .layout import padded
from .windows import (
    Placement,
    explicit_window,
    over_all_axes,
    require_fit,
    spatial_shape,
    tensorflow_attributes,
    window_over,
    with_padding_applied,
)


def with_bias(y: Value, bias: Value | None) -> Value:
    if bias is None:
        return y
    require_shape(bias, "B", y.shape[1:2])
    return ops.BiasAdd(y, bias, data_format="NCHW") if y.rank <= 5 else y + along(bias, 1, y.rank)


def kernel_sizes(x: Value, weights: Value, kernel_shape: Ints) -> Ints:
    require_rank(weights, "W", 2 + len(spatial_shape(x)))
    if kernel_shape and tuple(kernel_shape) != weights.shape[2:]:
        raise Error(f"has a kernel_shape of {list(kernel_shape)}, but weights of {weights.type}")
    return weights.shape[2:]


def _plan(window: Window, groups: int) -> Plan:
    axes = tuple(range(len(window) + 2))
    return Plan(axes, axes, axes, window, groups)


def _as_tensorflow(op: str, window: Window, *operands: Value) -> Value:
    dilations = [dim.dilation for dim in over_all_axes(window)]
    return call(op, *operands, dilations=dilations, **tensorflow_attributes(window))[0]


def _as_filter(weights: Value) -> Value:
    return transpose(weights, [*range(2, weights.rank), 1, 0])


def _convolved(x: Value, weights: Value, window: Window, groups: int) -> Value:
    if len(window) > 3 or not dtypes.is_float(x.dtype):
        return convolve(x, weights, _plan(window, groups))
    if len(window) == 1:
        x, weights = ops.ExpandDims(x, 2), ops.ExpandDims(weights, 2)
        return ops.Squeeze(_convolved(x, weights, [STILL, *window], groups), squeeze_dims=[2])
    if len(window) == 3 or not is_static([dim.low + dim.high for dim in window]):
        x, window = with_padding_applied(x, window)
    return _as_tensorflow(f"Conv{len(window)}D", window, x, _as_filter(weights))


@converts("Conv")
def conv(
    x: Value,
    weights: Value,
    bias: Value | None = None,
    *,
    group: int,
    kernel_shape: Ints = (),
    **placement: Unpack[Placement],
) -> Value:
    window = window_over(x.shape[2:], kernel_sizes(x, weights, kernel_shape), **placement)
    require_fit(window, x.shape[2:])
    if x.shape[1] != group * weights.shape[1]:
        raise Error(f"cannot convolve {x.type} with {weights.type} in {group} groups")
    return with_bias(_convolved(x, weights, window, group), bias)


def _spread(x: Value, weights: Value, window: Window, groups: int) -> Value:
    """The transpose of a convolution with a window that is not padded."""
    if len(window) == 1:
        x, weights = ops.ExpandDims(x, 2), ops.ExpandDims(weights, 2)
        return ops.Squeeze(_spread(x, weights, [STILL, *window], groups), squeeze_dims=[2])
    lengths = [(n - 1) * dim.stride + dim.span for dim, n in zip(window, x.shape[2:], strict=True)]
    shape = (x.shape[0], groups * weights.shape[1], *lengths)
    if len(window) > 3:
        return transpose_to_input(x, weights, _plan(window, groups), shape)
    op = "Conv2DBackpropInput" if len(window) == 2 else "Conv3DBackpropInputV2"
    return _as_tensorflow(op, window, hlo.sizes(shape), _as_filter(weights), x)


@converts("ConvTranspose")
def conv_transpose(
    x: Value,
    weights: Value,
    bias: Value | None,
    *,
    group: int,
    kernel_shape: Ints = (),
    output_padding: Ints = (),
    output_shape: Ints = (),
    **placement: Unpack[Placement],
) -> Value:
    window = explicit_window(kernel_sizes(x, weights, kernel_shape), **placement)
    require_shape(weights, "W", (x.shape[1], *weights.shape[1:]))
    divided_evenly(x.shape[1], group, "channels")
    extras, wanted = output_padding or [0] * len(window), output_shape[-len(window) :]
    if len(extras) != len(window) or len(wanted) not in (0, len(window)):
        raise Error(f"needs {len(window)} numbers in 'output_padding' and in 'output_shape'")
    auto_pad = placement.get("auto_pad", "NOTSET")
    if not wanted and auto_pad.startswith("SAME"):
        wanted = [n * dim.stride for dim, n in zip(window, x.shape[2:], strict=True)]
    whole = _spread(x, weights, [replace(dim, low=0, high=0) for dim in window], group)
    low, high = [], []
    for axis, (dim, extra) in enumerate(zip(window, extras, strict=True)):
        cut, before = dim.low + dim.high, dim.low
        if wanted:
            cut = whole.shape[axis + 2] + extra - wanted[axis]
            before = max(cut // 2 if auto_pad == "SAME_UPPER" else cut - cut // 2, 0)
        low.append(-before)
        high.append(extra - (cut - before))
    return with_bias(padded(whole, low, high), bias)


@converts("Col2Im")
def columns_to_image(
    columns: Value, image_shape: Value, block_shape: Value, **placement: Unpack[Placement]
) -> Value:
    """Adds up blocks, each given as a column, where a window would have read them."""
    require_rank(columns, "input", 3)
    lengths, sizes = checked_shape(static_ints(image_shape)), static_ints(block_shape)
    window, taps = window_over(lengths, sizes, **placement), math.prod(sizes)
    require_fit(window, lengths)
    batch, channels = columns.shape[0], divided_evenly(columns.shape[1], taps, "rows")
    positions = output_shape(window, lengths)
    require_shape(columns, "input", (batch, channels * taps, math.prod(positions)))
    blocks = transpose(reshape(columns, (batch, channels, taps, columns.shape[2])), [0, 3, 2, 1])
    patches = reshape(blocks, (batch, *positions, taps * channels))
    image = add_patches(patches, [STILL, *window, STILL], (batch, *lengths, channels))
    return moved(image, -1, 1)


@converts("CausalConvWithState")
def causal_conv(
    x: Value,
    weights: Value,
    bias: Value | None,
    past: Value | None,
    *,
    activation: str,
    dilation: int = 1,
) -> Sequence[Value]:
    """Convolves each channel with its own past, and also gives the past for the next call."""
    require_choice("activation", activation, ("none", "silu", "swish"))
    require_rank(x, "input", 3)
    (dim,) = explicit_window(kernel_sizes(x, weights, ()), dilations=[dilation])
    if past is None:
        joined = padded(x, [dim.span - 1], [0])
    else:
        require_shape(past, "past_state", (*x.shape[:2], dim.span - 1))
        joined = ops.ConcatV2([past, x], 2)
    y = x if x.size == 0 else conv(joined, weights, bias, group=x.shape[1], dilations=[dilation])
    y = y if activation == "none" else cast(swish(widened(y)), x.dtype)
    return [y, hlo.slice_axis(joined, 2, x.shape[2], joined.shape[2])]
