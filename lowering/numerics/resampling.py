"""Tables that say which pixels along an axis, with which weights, make each resized pixel.

Positions are computed in f32, as in TensorFlow's kernels: the rounding decides which pixel is read.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...compiler.dtypes import F32, F64, I32, Array

_CUBIC_STEPS = 1024  # TensorFlow rounds a position to this many steps between two pixels.


@dataclass(frozen=True)
class Grid:
    """How `target` pixels are laid over `source` pixels."""

    source: int
    target: int
    align_corners: bool
    half_pixel_centers: bool

    @property
    def step(self) -> np.float32:
        ends = int(self.align_corners and self.target > 1)
        return np.float32(self.source - ends) / np.float32(self.target - ends)

    @property
    def shift(self) -> np.float32:
        return np.float32(0.5 if self.half_pixel_centers else 0)

    def centers(self) -> Array:
        """Where the target's pixels lie, measured from the source's edge."""
        return np.asarray((np.arange(self.target, dtype=F32) + self.shift) * self.step)

    def cells(self) -> tuple[Array, Array]:
        """Columns of the source pixel before each target pixel, and of the distance from it."""
        positions = (self.centers() - self.shift)[:, np.newaxis]
        return np.floor(positions).astype(I32), (positions - np.floor(positions)).astype(F64)


class Taps(NamedTuple):
    """A sparse matrix: row i has `weights[i]` in the columns `indices[i]`."""

    indices: Array
    weights: Array


def _clamped(grid: Grid, indices: Array, weights: Array) -> Taps:
    return Taps(np.clip(indices, 0, grid.source - 1).astype(I32), weights)


def nearest(grid: Grid) -> Taps:
    centers = grid.centers().astype(F64)[:, np.newaxis]
    indices = np.floor(centers + 0.5 if grid.align_corners else centers)
    return _clamped(grid, indices, np.ones(indices.shape))


def linear(grid: Grid) -> Taps:
    before, fraction = grid.cells()
    return _clamped(grid, before + np.arange(2), np.hstack([1 - fraction, fraction]))


def cubic(grid: Grid) -> Taps:
    before, fraction = grid.cells()
    offsets = np.arange(-1, 3)
    distance = np.abs(offsets - np.rint(fraction * _CUBIC_STEPS) / _CUBIC_STEPS)
    a = -0.5 if grid.half_pixel_centers else -0.75
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    indices, weights = before + offsets, np.where(distance <= 1, near, far)
    if grid.half_pixel_centers:
        # Pixels beyond the edge are left out, where the older convention repeats the edge.
        weights = np.where((indices >= 0) & (indices < grid.source), weights, 0)
        weights = weights / weights.sum(axis=1, keepdims=True)
    return _clamped(grid, indices, weights)


def area(grid: Grid) -> Taps:
    """Each source pixel counts by how much of it the target pixel covers."""
    if grid.step == 0:
        return nearest(grid)
    edges = (np.arange(grid.target + 1, dtype=F32) * grid.step)[:, np.newaxis]
    starts, ends = edges[:-1], edges[1:]
    indices = np.floor(starts) + np.arange((np.ceil(ends) - np.floor(starts)).max())
    covered = np.minimum(indices + 1, ends) - np.maximum(indices, starts)
    return _clamped(grid, indices, np.maximum(covered, 0) / grid.step)


def transposed(taps: Taps, columns: int) -> Taps:
    """The taps of the transposed matrix. Short rows are filled with weights of 0."""
    rows, slots = np.nonzero(taps.weights)
    count = len(taps.indices)
    # Taps that were clamped to one pixel become one.
    keys = taps.indices[rows, slots].astype(np.int64) * count + rows
    entries, entry_of_tap = np.unique(keys, return_inverse=True)
    new_rows, new_columns = np.divmod(entries, count)
    new_slots = np.arange(len(entries)) - np.searchsorted(new_rows, new_rows)
    shape = (columns, new_slots.max() + 1)
    result = Taps(np.zeros(shape, I32), np.zeros(shape))
    result.indices[new_rows, new_slots] = new_columns
    result.weights[new_rows, new_slots] = np.bincount(entry_of_tap, taps.weights[rows, slots])
    return result
