"""Pooling over regions of interest. A region is given by its corners: x1, y1, x2, y2."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....compiler import dtypes
from ....compiler.errors import Error, UnsupportedError
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.shapes import require_rank, require_shape
from ....lowering.shortcuts import broadcast_to, cast, reshape
from ..converters import converts
from .common import as_matrix, moved, require_choice, widened
from .interpolation import LINEAR, Taps, flat_taps, taps_around

# Adaptive samples are over half a pixel apart, so no more than this many lie within 1 of a pixel.
_MOST_SAMPLES_NEAR = 5


class _Bins(NamedTuple):
    """The bins of every region along one axis of an image with `length` pixels."""

    starts: Value  # [region, bin]
    size: Value  # [region, 1]
    length: int

    def is_near_image(self, positions: Value) -> Value:
        return (positions >= -1) & (positions <= hlo.sizes(self.length, positions.dtype))

    def clamped(self, positions: Value) -> Value:
        return ops.ClipByValue(positions, 0, hlo.sizes(self.length - 1, positions.dtype))

    def taps(self, samples: int) -> Taps:
        """The taps of this many samples in each bin, as [region, bin, sample, tap]."""
        fractions = (hlo.iota(self.starts.dtype, [samples]) + 0.5) / samples
        positions = self.starts[..., None] + fractions * self.size[..., None]
        pixels, weights = taps_around(self.clamped(positions), LINEAR).clamped(self.length)
        return Taps(pixels, ops.SelectV2(self.is_near_image(positions)[..., None], weights, 0))

    def shares(self) -> Value:
        """Each pixel's share in each bin's mean, for as many samples as the bin is pixels wide."""
        dtype, starts, size = (
            self.starts.dtype,
            self.starts[..., None, None],
            self.size[..., None, None],
        )
        count = ops.Ceil(size)
        step, pixels = size / count, hlo.iota(dtype, (self.length, 1))
        first = ops.Maximum(ops.Ceil((pixels - 1 - starts) / step - 0.5), 0)
        samples = first + hlo.iota(dtype, [_MOST_SAMPLES_NEAR])
        positions = starts + (samples + 0.5) * step
        weights = LINEAR.weight(abs(self.clamped(positions) - pixels)) / count
        return ops.Sum(
            ops.SelectV2((samples < count) & self.is_near_image(positions), weights, 0), [3]
        )


def _for_each_region(
    pool: Callable[[Value, Value, Value], Value], x: Value, indices: Value, tables: Sequence[Value]
) -> Value:
    """Stacks `pool(image, rows, columns)`, in a loop that holds one region's image at a time."""

    def step(_: Sequence[Value], own: Sequence[Value]) -> Sequence[Value]:
        return [pool(ops.GatherV2(x, own[0], 0), *own[1:])]

    return hlo.scan(step, indices.shape[0], [], [indices, *tables])[0]


def _sampled_terms(x: Value, indices: Value, rows: Taps, columns: Taps) -> Value:
    """The weighted pixels, as [region, row, its sample, column, its sample, tap, channel]."""
    shape = (*rows.pixels.shape[:3], *columns.pixels.shape[1:])
    rows = Taps(*(broadcast_to(table[:, :, :, None, None], shape) for table in rows))
    columns = Taps(*(broadcast_to(table[:, None, None], shape) for table in columns))
    places, weights = flat_taps(x.shape[2:], [rows, columns])
    firsts = cast(indices, dtypes.I32) * hlo.sizes(math.prod(x.shape[2:]))
    places = places + reshape(firsts, (indices.size, *[1] * (places.rank - 1)))
    return ops.GatherV2(as_matrix(moved(x, 1, -1), 3), places, 0) * weights[..., None]


def _require_bins(counts: Ints) -> None:
    if len(counts) != 2 or min(counts) < 1:
        raise Error(f"needs a positive height and width for its output, not {list(counts)}")


@converts("RoiAlign")
def roi_align(
    x: Value,
    rois: Value,
    indices: Value,
    *,
    mode: str,
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
    coordinate_transformation_mode: str = "output_half_pixel",
) -> Value:
    transform = coordinate_transformation_mode
    require_choice("mode", mode, ("avg", "max"))
    require_choice("coordinate_transformation_mode", transform, ("half_pixel", "output_half_pixel"))
    require_rank(x, "X", 4)
    require_rank(indices, "batch_indices", 1)
    require_shape(rois, "rois", (indices.size, 4))
    _require_bins([output_height, output_width])
    corners = widened(rois) * spatial_scale - (0.5 if transform == "half_pixel" else 0)

    def bins(coordinate: int, count: int, length: int) -> _Bins:
        start, end = corners[:, coordinate, None], corners[:, coordinate + 2, None]
        size = (end - start if transform == "half_pixel" else ops.Maximum(end - start, 1)) / count
        return _Bins(start + hlo.iota(corners.dtype, [count]) * size, size, length)

    rows, columns = bins(1, output_height, x.shape[2]), bins(0, output_width, x.shape[3])
    if sampling_ratio > 0:
        terms = _sampled_terms(
            widened(x), indices, rows.taps(sampling_ratio), columns.taps(sampling_ratio)
        )
        pooled = (
            ops.Max(terms, [2, 4, 5]) if mode == "max" else ops.Mean(ops.Sum(terms, [5]), [2, 4])
        )
        return cast(moved(pooled, -1, 1), x.dtype)
    if mode == "max":
        raise UnsupportedError("needs a positive sampling_ratio to take maxima")

    def means(image: Value, down: Value, across: Value) -> Value:
        return down @ ops.BatchMatMulV2(image, across, adj_y=True)

    shares = [rows.shares(), columns.shares()]
    return cast(_for_each_region(means, widened(x), indices, shares), x.dtype)


@converts("MaxRoiPool")
def max_roi_pool(x: Value, rois: Value, *, pooled_shape: Ints, spatial_scale: float) -> Value:
    """Takes each bin's maximum, or 0 if it is empty. A region starts with its image's index."""
    require_rank(x, "X", 4)
    require_shape(rois, "rois", (*rois.shape[:1], 5))
    _require_bins(pooled_shape)
    corners = hlo.round_nearest_afz(widened(rois)[:, 1:, None, None] * spatial_scale)

    def is_in_bin(coordinate: int, count: int, length: int) -> Value:
        start, end = corners[:, coordinate], corners[:, coordinate + 2]
        size = ops.Maximum(end - start + 1, 1) / count
        bins, pixels = (
            hlo.iota(corners.dtype, (count, 1)),
            hlo.iota(corners.dtype, [length]) - start,
        )
        return (ops.Floor(bins * size) <= pixels) & (pixels < ops.Ceil((bins + 1) * size))

    def maxima(image: Value, rows: Value, columns: Value) -> Value:
        by_column = ops.Max(ops.SelectV2(columns, image[:, :, None], -math.inf), [3])
        pooled = ops.Max(ops.SelectV2(rows[..., None], by_column[:, None], -math.inf), [2])
        return ops.SelectV2(ops.Any(rows, [1])[:, None] & ops.Any(columns, [1]), pooled, 0)

    masks = [is_in_bin(1, pooled_shape[0], x.shape[2]), is_in_bin(0, pooled_shape[1], x.shape[3])]
    return _for_each_region(maxima, x, cast(rois[:, 0], dtypes.I32), masks)
