"""Reads the attributes that place a sliding window on the spatial axes."""

from __future__ import annotations

from dataclasses import replace
from typing import TypedDict, Unpack

from ....compiler.errors import Error, counted
from ....compiler.ir import Value
from ....compiler.sizes import surely_less
from ....compiler.types import Ints
from ....lowering.shapes import ANY_RANK, require_rank
from ....lowering.windows import STILL, Window, WindowDimension, padded_window, window_of
from .common import require_choice
from .layout import padded


class Placement(TypedDict, total=False):
    """The attributes that convolutions and pools share."""

    auto_pad: str
    dilations: Ints
    pads: Ints
    strides: Ints


def spatial_shape(x: Value) -> Ints:
    require_rank(x, "X", 3, ANY_RANK)
    return x.shape[2:]


def explicit_window(sizes: Ints, **placement: Unpack[Placement]) -> Window:
    """The window as `pads` places it, whatever `auto_pad` says."""
    auto_pad = placement.get("auto_pad", "NOTSET")
    require_choice("auto_pad", auto_pad, ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"))
    count, pads = len(sizes), placement.get("pads", ()) if auto_pad == "NOTSET" else ()
    if len(pads) not in (0, 2 * count) or any(amount < 0 for amount in pads):
        raise Error(f"needs {counted(2 * count, 'pad')} that are not negative, not {list(pads)}")
    strides, dilations = placement.get("strides", ()), placement.get("dilations", ())
    return window_of(sizes, strides, pads[:count], pads[count:], dilations)


def window_over(lengths: Ints, sizes: Ints, **placement: Unpack[Placement]) -> Window:
    """The window over spatial axes of these lengths."""
    if len(sizes) != len(lengths):
        raise Error(f"needs a kernel with {len(lengths)} spatial axes, not {list(sizes)}")
    window, auto_pad = explicit_window(sizes, **placement), placement.get("auto_pad", "NOTSET")
    if not auto_pad.startswith("SAME"):
        return window
    strides, dilations = [dim.stride for dim in window], [dim.dilation for dim in window]
    window = padded_window(lengths, sizes, strides, "SAME", dilations=dilations)
    if auto_pad == "SAME_UPPER":
        return window
    return [replace(dim, low=dim.high, high=dim.low) for dim in window]


def require_fit(window: Window, lengths: Ints) -> None:
    for dim, length in zip(window, lengths, strict=True):
        if surely_less(dim.padded(length), dim.span):
            room = counted(dim.padded(length), "element")
            raise Error(f"cannot fit a window of {dim.span} in an axis of {room}")


def with_padding_applied(x: Value, window: Window, fill: float = 0) -> tuple[Value, Window]:
    """Pads `x`, and returns it with a window that needs no more padding."""
    x = padded(x, [dim.low for dim in window], [dim.high for dim in window], fill)
    return x, [replace(dim, low=0, high=0) for dim in window]


def over_all_axes(window: Window) -> list[WindowDimension]:
    """The window with the batch and the channels, along which it does not move."""
    return [STILL, STILL, *window]


def tensorflow_attributes(window: Window) -> dict[str, object]:
    """Describes a window on two or three spatial axes to TensorFlow's channels-first ops."""
    dims = over_all_axes(window)
    attrs = {
        "strides": [dim.stride for dim in dims],
        "data_format": "NCHW" if len(window) == 2 else "NCDHW",
    }
    if not any(dim.is_padded for dim in dims):
        return {**attrs, "padding": "VALID"}
    amounts = [amount for dim in dims for amount in (dim.low, dim.high)]
    return {**attrs, "padding": "EXPLICIT", "explicit_paddings": amounts}
