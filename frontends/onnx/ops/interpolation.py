"""Reads an image between its pixels, for the ops that resize and sample."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ....compiler import dtypes
from ....compiler.ir import Value
from ....lowering import hlo, ops
from ....lowering.shortcuts import cast, reshape
from .common import moved


class Kernel(NamedTuple):
    """A pixel's weight by its distance from the position that is read."""

    weight: Callable[[Value], Value]
    radius: int


LINEAR = Kernel(lambda distance: ops.Maximum(1 - distance, 0), 1)


def cubic(a: float) -> Kernel:
    """Keys's kernel, whose slope at a distance of 1 is `a`."""

    def weight(distance: Value) -> Value:
        near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
        far = a * (((distance - 5) * distance + 8) * distance - 4)
        return ops.SelectV2(distance <= 1, near, ops.SelectV2(distance <= 2, far, 0))

    return Kernel(weight, 2)


class Taps(NamedTuple):
    """The pixels along one axis that make up each position, in a last axis, and their weights."""

    pixels: Value  # Whole numbers in the dtype of the weights. They may lie outside the image.
    weights: Value

    def clamped(self, length: int) -> Taps:
        """Reads the pixel at the edge for each that lies beyond it."""
        last = hlo.sizes(length - 1, self.pixels.dtype)
        return self._replace(pixels=ops.ClipByValue(self.pixels, 0, last))

    def without_outside(self, length: int) -> Taps:
        """Gives no weight to the pixels beyond the edges."""
        inside = self.clamped(length).pixels
        return Taps(inside, ops.SelectV2(ops.Equal(inside, self.pixels), self.weights, 0))


def taps_around(positions: Value, kernel: Kernel, stretch: float = 1) -> Taps:
    """The taps of a kernel that is `stretch` times as wide, at each position."""
    reach = math.ceil(kernel.radius * stretch)
    offsets = np.arange(1 - reach, reach + 1)
    before = ops.Floor(positions)[..., None]
    # A sign for each tap, where Abs would give a position on a pixel no gradient.
    distances = (positions[..., None] - before - offsets) * (np.where(offsets > 0, -1, 1) / stretch)
    return Taps(before + offsets, kernel.weight(distances))


def terms_at(images: Value, axes: Sequence[Taps]) -> Value:
    """Reads and weights the pixels of channels-first images, for taps that lie inside them.

    The taps of each spatial axis are [image, point, tap]. The result is [image, point, tap,
    channel], for every combination of taps.
    """
    lengths = images.shape[2:]
    pixels = reshape(moved(images, 1, -1), (images.shape[0], math.prod(lengths), images.shape[1]))
    places, weights = flat_taps(lengths, axes)
    return ops.GatherV2(pixels, places, 1, batch_dims=1) * weights[..., None]


def flat_taps(lengths: Sequence[int], axes: Sequence[Taps]) -> tuple[Value, Value]:
    """Combines the taps of all axes. Returns their row-major places in the image, and weights."""

    def spread(table: Value, axis: int) -> Value:
        counts = [table.shape[-1] if other == axis else 1 for other in range(len(axes))]
        return reshape(table, (*table.shape[:-1], *counts))

    places = hlo.constant(0, dtypes.I32)
    for axis, (taps, length) in enumerate(zip(axes, lengths, strict=True)):
        places = places * hlo.sizes(length) + spread(cast(taps.pixels, dtypes.I32), axis)
    factors = [spread(taps.weights, axis) for axis, taps in enumerate(axes)]
    shape = (*places.shape[: -len(axes)], math.prod(places.shape[-len(axes) :]))
    return reshape(places, shape), reshape(functools.reduce(ops.Mul, factors), shape)
