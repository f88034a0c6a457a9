"""Windows as shifted views of one padded tensor, over the axes between the batch and the channels.

XLA's CPU backend vectorizes a loop over plain slices well, and one that tests for padding badly.
So everything here pads once, which XLA then keeps in memory, and reads only slices of that.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ....compiler import dtypes
from ....compiler.ir import Operand, Value
from ....compiler.types import Ints
from ... import hlo
from ...taps import pad_for
from ...windows import STILL, Window, WindowDimension, output_shape


def offsets_of(window: Window) -> list[Ints]:
    """Where each tap is in the window, in row-major order."""
    return list(
        itertools.product(*(range(0, dimension.span, dimension.dilation) for dimension in window))
    )


def view(padded: Value, starts: Ints, counts: Ints, strides: Ints) -> Value:
    """A strided slice of the spatial axes."""
    steps = zip(starts, counts, strides, strict=True)
    limits = [start + (count - 1) * stride + 1 for start, count, stride in steps]
    batch, channels = padded.shape[0], padded.shape[-1]
    return hlo.slice(padded, (0, *starts, 0), (batch, *limits, channels), (1, *strides, 1))


def tap_views(x: Value, window: Window, fill: Operand | None = None) -> list[Value]:
    """What each tap sees at every position."""
    padded = pad_for(x, [STILL, *window, STILL], fill)
    positions, strides = (
        output_shape(window, x.shape[1:-1]),
        [dimension.stride for dimension in window],
    )
    return [view(padded, offset, positions, strides) for offset in offsets_of(window)]


def total(terms: Iterable[Value]) -> Value:
    return functools.reduce(hlo.add, terms)


def _lags(dim: WindowDimension) -> list[int]:
    """How many blocks before a block each position is that has a tap in it."""
    return sorted({offset // dim.stride for offset in range(0, dim.span, dim.dilation)})


def _blocks(dim: WindowDimension, length: int) -> range:
    return range(dim.low // dim.stride, -(-(dim.low + length) // dim.stride))


@dataclass(frozen=True)
class Overlap:
    """Adds what every tap of every position gives back to the input: the transpose of `tap_views`.

    The input is cut into blocks of one stride. Each block gets a term from each of the few
    positions whose windows cover it, so the sum reads slices, and nothing is scattered or spaced
    out.
    """

    window: Window
    shape: Ints  # The input's.

    @property
    def blocks(self) -> list[range]:
        return list(map(_blocks, self.window, self.shape[1:-1]))

    def terms(self, x: Value, *, by_position: bool, by_tap: bool) -> list[Value]:
        """Views of `x` that broadcast to [batch, *blocks, *places in a block, channels].

        `x` is [batch, *positions, *taps, channels], with axes of size 1 for what it does not vary
        by.
        """
        rank = len(self.window)
        low, high, gaps = [0] * x.rank, [0] * x.rank, [0] * x.rank
        for position, (dim, blocks) in enumerate(zip(self.window, self.blocks, strict=True), 1):
            if by_position:
                low[position], high[position] = (
                    _lags(dim)[-1] - blocks.start,
                    blocks.stop - x.shape[position],
                )
            if by_tap:
                high[rank + position], gaps[rank + position] = (
                    -dim.span % dim.stride,
                    dim.dilation - 1,
                )
        padded = hlo.pad(x, low, high, gaps)
        views = []
        for lags in itertools.product(*map(_lags, self.window)):
            starts, limits = [0] * x.rank, list(padded.shape)
            for position, (dim, lag) in enumerate(zip(self.window, lags, strict=True), 1):
                if by_position:
                    starts[position] = _lags(dim)[-1] - lag
                    limits[position] -= lag
                if by_tap:
                    starts[rank + position] = lag * dim.stride
                    limits[rank + position] = (lag + 1) * dim.stride
            views.append(hlo.slice(padded, starts, limits, [1] * x.rank))
        return views

    def of_positions(self, x: Value) -> list[Value]:
        """The terms of a tensor of [batch, *positions, channels]."""
        shape = (*x.shape[:-1], *[1] * len(self.window), x.shape[-1])
        return self.terms(hlo.reshape(x, shape), by_position=True, by_tap=False)

    def of_taps(self, x: Value) -> list[Value]:
        """The terms of a tensor that holds [*taps, channels or 1]."""
        sizes = [dim.size for dim in self.window]
        shape = (1, *[1] * len(sizes), *sizes, x.shape[-1])
        return self.terms(hlo.reshape(x, shape), by_position=False, by_tap=True)

    def masked(self, terms: Sequence[Value]) -> Sequence[Value]:
        """The terms, with zeros at the places in a block where there is no tap."""
        if all(s.stride == 1 or (s.dilation == 1 and s.size % s.stride == 0) for s in self.window):
            return terms
        taps = hlo.full([*(dim.size for dim in self.window), 1], True, dtypes.BOOL)
        pairs = zip(self.of_taps(taps), terms, strict=True)
        return [hlo.select(is_tap, term, 0) for is_tap, term in pairs]

    def add(self, terms: Iterable[Value]) -> Value:
        """The sum of the terms, laid out as the input."""
        batch, *lengths, channels = self.shape
        rank, strides = len(lengths), [dim.stride for dim in self.window]
        counts = [len(blocks) for blocks in self.blocks]
        summed = hlo.broadcast_to(total(terms), (batch, *counts, *strides, channels))
        paired = [axis for position in range(1, rank + 1) for axis in (position, rank + position)]
        covered = [count * stride for count, stride in zip(counts, strides, strict=True)]
        if any(stride > 1 for stride in strides):
            summed = hlo.transpose(summed, (0, *paired, 2 * rank + 1))
        starts = [dim.low % dim.stride for dim in self.window]
        return view(hlo.reshape(summed, (batch, *covered, channels)), starts, lengths, [1] * rank)
