"""The geometry of a sliding window, which convolutions, pooling and patches share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ..compiler.errors import Error, counted
from ..compiler.sizes import surely_at_most, surely_less
from ..compiler.types import Ints, Shape


def _dilated(length: int, step: int) -> int:
    return length if step == 1 or length == 0 else (length - 1) * step + 1


@dataclass(frozen=True)
class WindowDimension:
    """How a window moves along one axis. A tap is one of the window's `size` cells."""

    size: int = 1
    stride: int = 1
    low: int = 0  # Padding. A negative amount removes elements.
    high: int = 0
    dilation: int = 1  # The distance between taps.
    base_dilation: int = 1  # The distance between the input's elements. The holes count as padding.

    @property
    def span(self) -> int:
        return _dilated(self.size, self.dilation)

    @property
    def is_padded(self) -> bool:
        return self.base_dilation > 1 or not all(
            surely_at_most(x, 0) for x in (self.low, self.high)
        )

    def padded(self, length: int) -> int:
        return self.low + _dilated(length, self.base_dilation) + self.high

    def count(self, length: int) -> int:
        """The number of the window's positions along an axis of this length."""
        if self == STILL:
            return length
        positions = (self.padded(length) - self.span) // self.stride + 1
        # A symbolic length is taken to be enough.
        return 0 if surely_less(positions, 0) else positions

    def reach(self, length: int) -> int:
        """The distance that one tap covers, from the first position to the last."""
        return _dilated(self.count(length), self.stride)

    def transposed(self, length: int) -> WindowDimension:
        """The window over the output that gives each input element its readers, last first."""
        if self == STILL:
            return self
        low = self.span - 1 - self.low
        high = _dilated(length, self.base_dilation) + self.low - self.reach(length)
        return WindowDimension(self.size, self.base_dilation, low, high, self.dilation, self.stride)

    def across_taps(self, length: int) -> WindowDimension:
        """The window dimension that has this one's positions as taps, and its taps as positions."""
        unused = self.padded(length) - (self.reach(length) + self.span - 1)
        return replace(
            self,
            size=self.count(length),
            stride=self.dilation,
            dilation=self.stride,
            high=self.high - unused,
        )


STILL = WindowDimension()
Window: TypeAlias = Sequence[WindowDimension]


def window_of(
    sizes: Ints,
    strides: Ints = (),
    low: Ints = (),
    high: Ints = (),
    dilations: Ints = (),
    base_dilations: Ints = (),
) -> tuple[WindowDimension, ...]:
    """A window from one list for each field. An empty list stands for the default."""
    ones, zeros = [1] * len(sizes), [0] * len(sizes)
    steps = [strides or ones, dilations or ones, base_dilations or ones]
    fields = [sizes, steps[0], low or zeros, high or zeros, *steps[1:]]
    for field in fields:
        if len(field) != len(sizes):
            raise Error(f"needs {counted(len(sizes), 'number')} for the window, not {list(field)}")
    for field in (sizes, *steps):
        if any(surely_less(number, 1) for number in field):
            raise Error(f"needs positive window sizes, strides and dilations, not {list(field)}")
    return tuple(WindowDimension(*numbers) for numbers in zip(*fields, strict=True))


def output_shape(window: Window, shape: Ints) -> Shape:
    return tuple(dim.count(length) for dim, length in zip(window, shape, strict=True))


def transposed(window: Window, shape: Ints) -> list[WindowDimension]:
    return [dim.transposed(length) for dim, length in zip(window, shape, strict=True)]


def padded_window(
    shape: Ints,
    sizes: Ints,
    strides: Ints,
    padding: str,
    explicit_paddings: Ints = (),
    dilations: Ints = (),
) -> tuple[WindowDimension, ...]:
    """The window over every axis of `shape` that TensorFlow's attributes describe."""
    rank = len(shape)
    lists = {"window size": sizes, "stride": strides, "dilation": dilations or [1] * rank}
    for name, given in lists.items():
        if len(given) != rank:
            raise Error(f"needs {counted(rank, name)}, one for each axis, not {list(given)}")
    wanted = 2 * rank if padding == "EXPLICIT" else 0
    if len(explicit_paddings) != wanted or any(padding < 0 for padding in explicit_paddings):
        amounts = f"{wanted} amounts that are not negative" if wanted else "nothing"
        given_amounts = list(explicit_paddings)
        raise Error(f"needs {amounts} in 'explicit_paddings' for {padding}, not {given_amounts}")
    window = window_of(sizes, strides, explicit_paddings[::2], explicit_paddings[1::2], dilations)
    if padding == "SAME":
        return tuple(map(_centred, window, shape))
    for axis, (dim, length) in enumerate(zip(window, shape, strict=True)):
        # TensorFlow gives an empty result for a window that is only a little too large.
        if dim.span > 1 and surely_at_most(2 * dim.stride, dim.span - dim.padded(length)):
            room = f"axis {axis}, which has {counted(dim.padded(length), 'element')}"
            raise Error(f"cannot fit a window of {dim.span} in {room}")
    return window


def _centred(dim: WindowDimension, length: int) -> WindowDimension:
    """SAME padding: a position for every `stride` elements, with the odd cell at the end."""
    if dim.span == 1:
        return dim
    positions = -(-length // dim.stride)
    total = max((positions - 1) * dim.stride + dim.span - length, 0)
    return replace(dim, low=total // 2, high=total - total // 2)
