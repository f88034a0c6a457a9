"""Convolutions and their gradient ops.

Every variant is checked and described as one `Convolution`. A `Method` then computes it, so a
target can bring a method of its own and share the rest.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Ints, Shape, format_shape
from .. import hlo, ops
from ..folding import static_ints
from ..primitives.convolution import Plan, convolve, transpose_to_input, transpose_to_kernel
from ..registry import legalizes
from ..shapes import at_axes, checked_shape, inverse_permutation, require_rank, require_shape
from ..traits import EXPANDS
from ..windows import STILL, Window, output_shape, padded_window


@dataclass(frozen=True)
class Convolution:
    """The filter is laid out as [*taps, input channels of a group, output channels]."""

    input_shape: Shape
    filter_shape: Shape
    axes: Shape  # Where the input and the output have their batch, channels and spatial axes.
    window: Window  # Over the spatial axes.
    groups: int

    @property
    def output_shape(self) -> Shape:
        batch, _, *lengths = at_axes(self.input_shape, self.axes)
        shape = (batch, self.filter_shape[-1], *output_shape(self.window, lengths))
        return at_axes(shape, inverse_permutation(self.axes))

    @property
    def plan(self) -> Plan:
        taps = len(self.window)
        return Plan(self.axes, (taps + 1, taps, *range(taps)), self.axes, self.window, self.groups)


class Method(NamedTuple):
    """A way to compute a convolution and its two transposes."""

    forward: Callable[[Convolution, Value, Value], Value]  # From the input and the filter.
    to_input: Callable[[Convolution, Value, Value], Value]  # From the filter and the cotangent.
    to_filter: Callable[[Convolution, Value, Value], Value]  # From the input and the cotangent.


STANDARD = Method(
    lambda conv, x, filter: convolve(x, filter, conv.plan),
    lambda conv, filter, dy: transpose_to_input(dy, filter, conv.plan, conv.input_shape),
    lambda conv, x, dy: transpose_to_kernel(dy, x, conv.plan, conv.filter_shape),
)


def _axes(data_format: str) -> Shape:
    rank = len(data_format)
    return tuple(range(rank)) if data_format[1] == "C" else (0, rank - 1, *range(1, rank - 1))


def _describe(
    input_shape: Shape,
    filter_shape: Shape,
    *,
    strides: Ints,
    padding: str,
    dilations: Ints,
    explicit_paddings: Ints = (),
    data_format: str = "NDHWC",  # The first versions of Conv3D's gradient ops have no other.
    depthwise: bool = False,
    **_: Any,
) -> Convolution:
    axes = _axes(data_format)
    operands = (
        f"an input of {format_shape(input_shape)} and a filter of {format_shape(filter_shape)}"
    )
    if not len(axes) == len(input_shape) == len(filter_shape):
        raise Error(f"needs rank {len(axes)} for {data_format}, but has {operands}")
    *taps, inputs, outputs = filter_shape
    channels = input_shape[axes[1]]
    if depthwise:
        if channels != inputs:
            raise Error(f"cannot use {operands}: {channels} channels are not {inputs}")
        inputs, outputs = min(channels, 1), channels * outputs
    groups = channels // inputs if channels and inputs else 1
    if channels != groups * inputs:
        raise Error(f"cannot use {operands}: {channels} channels are not a multiple of {inputs}")
    if outputs % groups:
        raise Error(f"cannot use {operands}: {outputs} outputs do not split into {groups} groups")
    sizes = at_axes((1, 1, *taps), inverse_permutation(axes))
    window = padded_window(input_shape, sizes, strides, padding, explicit_paddings, dilations)
    if any(window[axis] != STILL for axis in axes[:2]):
        raise Error("cannot stride, dilate or pad along the batch or the channels")
    spatial = [window[axis] for axis in axes[2:]]
    return Convolution(input_shape, (*taps, inputs, outputs), axes, spatial, groups)


def forward(x: Value, filter: Value, *, method: Method, **attrs: Any) -> Value:
    conv = _describe(x.shape, filter.shape, **attrs)
    return method.forward(conv, x, hlo.reshape(filter, conv.filter_shape))


def _shape_from(operand: Value, is_example: bool) -> Shape:
    """Returns the shape that a gradient op is given, as a tensor of that shape or as its sizes."""
    return operand.shape if is_example else checked_shape(static_ints(operand))


def backprop_input(
    sizes: Value, filter: Value, dy: Value, *, method: Method, by_example: bool, **attrs: Any
) -> Value:
    shape = _shape_from(sizes, by_example)
    if len(shape) == 2 and not by_example and dy.rank == filter.rank == 4:
        # The height and the width alone.
        indices = inverse_permutation(_axes(attrs["data_format"]))
        shape = at_axes((dy.shape[0], filter.shape[2], *shape), indices)
    conv = _describe(shape, filter.shape, **attrs)
    require_shape(dy, "out_backprop", conv.output_shape)
    return method.to_input(conv, hlo.reshape(filter, conv.filter_shape), dy)


def backprop_filter(
    x: Value, sizes: Value, dy: Value, *, method: Method, by_example: bool, **attrs: Any
) -> Value:
    shape = _shape_from(sizes, by_example)
    conv = _describe(x.shape, shape, **attrs)
    require_shape(dy, "out_backprop", conv.output_shape)
    return hlo.reshape(method.to_filter(conv, x, dy), shape)


def define_convolutions(defines: Callable[..., Callable[[Any], Any]], method: Method) -> None:
    """Registers every variant with `legalizes`, or with a decorator like it."""
    defines("Conv2D", "Conv3D", method=method)(forward)
    defines("DepthwiseConv2dNative", method=method, depthwise=True)(forward)
    for suffix, function in (
        ("BackpropInput", backprop_input),
        ("BackpropFilter", backprop_filter),
    ):
        by_sizes = {"method": method, "by_example": False}
        defines(f"Conv2D{suffix}", f"Conv3D{suffix}V2", **by_sizes)(function)
        defines(f"DepthwiseConv2dNative{suffix}", depthwise=True, **by_sizes)(function)
        defines(f"Conv2D{suffix}V2", f"Conv3D{suffix}", method=method, by_example=True)(function)


define_convolutions(legalizes, STANDARD)


@legalizes("Conv", derivative=EXPANDS)
def conv(
    x: Value,
    filter: Value,
    *,
    strides: Ints,
    padding: str,
    explicit_paddings: Ints,
    data_format: str,
    dilations: Ints,
    batch_dims: int,
    groups: int,
) -> Value:
    """Convolves with any number of batch axes, and one to three spatial ones."""
    require_rank(filter, "filter", 3, 5)
    if batch_dims < 1:
        raise Error(f"needs a positive 'batch_dims', not {batch_dims}")
    require_rank(x, "input", batch_dims + filter.rank - 1)
    batch, rest = x.shape[:batch_dims], x.shape[batch_dims:]
    is_first = data_format == "CHANNELS_FIRST"
    channels = rest[0 if is_first else -1]
    if groups != 1 and channels != groups * filter.shape[-2]:
        raise Error(f"cannot split {channels} channels into {groups} groups of {filter.shape[-2]}")
    x = hlo.reshape(x, (math.prod(batch), *rest))
    first_spatial = 2 if is_first else 1
    sizes = [1] * x.rank
    sizes[first_spatial : first_spatial + filter.rank - 2] = filter.shape[:-2]
    window = list(padded_window(x.shape, sizes, strides, padding, explicit_paddings, dilations))
    if padding == "EXPLICIT":  # Conv3D has no such padding.
        if window[0].is_padded or window[1 if is_first else -1].is_padded:
            raise Error("cannot pad along the batch or the channels")
        x, padding = hlo.pad(x, explicit_paddings[::2], explicit_paddings[1::2]), "VALID"
    added = [first_spatial] if filter.rank == 3 else []
    if added:
        x, filter = hlo.expand_dims(x, first_spatial), hlo.expand_dims(filter, 0)
        window.insert(first_spatial, STILL)
    build, spatial = (ops.Conv2D, "HW") if x.rank == 4 else (ops.Conv3D, "DHW")
    y = build(
        x,
        filter,
        strides=[dim.stride for dim in window],
        padding=padding,
        data_format=f"NC{spatial}" if is_first else f"N{spatial}C",
        dilations=[dim.dilation for dim in window],
    )
    return hlo.reshape(y, (*batch, *hlo.squeeze(y, *added).shape[1:]))


@legalizes("FusedPadConv2D", derivative=EXPANDS)
def fused_pad_conv(
    x: Value, paddings: Value, filter: Value, *, mode: str, strides: Ints, padding: str
) -> Value:
    padded = ops.MirrorPad(x, paddings, mode=mode)
    return ops.Conv2D(padded, filter, strides=strides, padding=padding)


@legalizes("FusedResizeAndPadConv2D", derivative=EXPANDS)
def fused_resize_and_pad_conv(
    x: Value, size: Value, *operands: Value, resize_align_corners: bool, **attrs: Any
) -> Value:
    resized = ops.ResizeBilinear(x, size, align_corners=resize_align_corners)
    return fused_pad_conv(hlo.cast(resized, x.dtype), *operands, **attrs)
