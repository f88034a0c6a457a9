"""Convolutions as kernels: direct, depthwise, or by Winograd's algorithm in tiles of 2 or 4."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.dtypes import DType
from ....compiler.ir import Value
from ....compiler.types import Ints
from ...legalizations.convolutions import Convolution, Method, define_convolutions
from ...primitives.kernel import call_kernel
from ...registry import tunes
from ...windows import STILL, Window
from ..cpu import convolutions as in_stablehlo
from ..cpu.dense import PRODUCT
from ..cpu.groups import with_groups_merged

_SPATIAL_AXES = 3
_VECTOR = 16  # Channels. The kernels compute that many at once, however few there are.


def window_settings(window: Window, lengths: Ints) -> list[int]:
    """Lists the fields of a `Window` in kernels/windows.h, for an input of these lengths."""
    axes = [(STILL, 1)] * (_SPATIAL_AXES - len(window)) + list(zip(window, lengths, strict=True))
    return [
        field
        for dim, length in axes
        for field in (length, dim.count(length), dim.size, dim.stride, dim.dilation, dim.low)
    ]


def _kernels(family: str) -> Method:
    def call(part: str, conv: Convolution, operands: Sequence[Value], shape: Ints) -> Value:
        (batch, *lengths, channels), features = conv.input_shape, conv.filter_shape[-1]
        settings = [batch, channels, features, conv.groups, *window_settings(conv.window, lengths)]
        bias_size = features if part == "convolution" else 0
        return call_kernel(f"{family}_{part}", operands, settings, shape, addend_size=bias_size)[0]

    return Method(
        lambda conv, x, filter: call("convolution", conv, [x, filter], conv.output_shape),
        lambda conv, filter, dy: call("input_gradient", conv, [dy, filter], conv.input_shape),
        lambda conv, x, dy: call("filter_gradient", conv, [x, dy], conv.filter_shape),
    )


DIRECT, DEPTHWISE = _kernels("direct"), _kernels("depthwise")
MERGED = with_groups_merged(DIRECT, _VECTOR)
WINOGRAD = {tile: _kernels(f"winograd{tile}") for tile in (2, 4)}


def _cost(conv: Convolution, tile: int) -> float:
    """Estimates the time of a 3 by 3 convolution, in multiplications. A tile of 0 is direct."""
    batch, height, width, features = conv.output_shape
    channels = conv.input_shape[-1]
    wide_channels, wide_features = (-(-n // _VECTOR) * _VECTOR for n in (channels, features))
    if tile == 0:
        return batch * height * width * 9 * channels * (wide_features + 12)
    tiles = batch * -(-height // tile) * -(-width // tile)
    transforms = 40 * tiles * (wide_channels + wide_features) + 24 * channels * wide_features
    return (tile + 2) ** 2 * (tiles * channels * wide_features + transforms)


def _own_methods(conv: Convolution) -> list[Method]:
    *_, inputs, outputs = conv.filter_shape
    if conv.groups > 1:
        is_depthwise = inputs == 1 and outputs == conv.groups and len(conv.window) == 2
        return [DEPTHWISE] if is_depthwise else [MERGED, DIRECT]
    if all(dim == STILL for dim in conv.window):
        return [PRODUCT]
    if [(dim.size, dim.stride, dim.dilation) for dim in conv.window] != [(3, 1, 1)] * 2:
        return [DIRECT]
    tiles = sorted([0, *WINOGRAD], key=functools.partial(_cost, conv))
    return [WINOGRAD.get(tile, DIRECT) for tile in tiles]


def methods_for(conv: Convolution, dtype: DType) -> list[Method]:
    own = _own_methods(conv) if dtype == dtypes.F32 else []
    return own + in_stablehlo.methods_for(conv, dtype)


define_convolutions(functools.partial(tunes, "native"), in_stablehlo.choosing_among(methods_for))
