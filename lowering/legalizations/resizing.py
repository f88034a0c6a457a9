"""Resizing images, an axis at a time. The gradient ops gather too, by the transposed table."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.limits import LONGEST_RESIZED_AXIS, past_limit
from ...compiler.sizes import surely_less
from ...compiler.types import Ints, Shape
from .. import hlo
from ..folding import static_ints
from ..numerics import resampling
from ..numerics.resampling import Grid, Taps
from ..registry import legalizes
from ..shapes import require_rank, require_shape
from ..traits import EXPANDS

Method: TypeAlias = Callable[[Grid], Taps]

_MOST_UNROLLED_TAPS = 8


def image_size(size: Value, name: str = "size") -> Shape:
    """Reads a constant height and width, and checks that they are positive."""
    require_shape(size, name, [2])
    sizes = static_ints(size)
    if min(sizes) < 1:
        raise Error(f"needs a positive height and width in {name!r}, not {list(sizes)}")
    return sizes


def require_images(images: Value, name: str) -> None:
    require_rank(images, name, 4)
    if 0 in images.shape[1:3]:
        raise Error(f"needs operand {name!r} to have a row and a column, but it is {images.type}")


def _take(x: Value, axis: int, indices: Array) -> Value:
    points = hlo.constant(indices[..., np.newaxis])
    return hlo.gather(x, hlo.broadcast_to(points, x.shape[:axis] + points.shape), axis)


def _weighted(x: Value, axis: int, taps: Taps) -> Value:
    """Each tap's term. Axis `axis` is replaced by the axes of the table."""
    terms = _take(x, axis, taps.indices)

    def broadcast(table: Array) -> Value:
        axes = range(axis, axis + table.ndim)
        return hlo.broadcast_in_dim(hlo.constant(table), terms.shape, axes)

    is_used = taps.weights != 0
    if (taps.weights[is_used] != 1).any():
        terms = terms * broadcast(taps.weights.astype(x.dtype))
    # A tap that only fills up the table must not pass on an infinity or a NaN.
    return terms if is_used.all() else hlo.select(broadcast(is_used), terms, 0)


def _resample(x: Value, axis: int, taps: Taps) -> Value:
    if taps.indices.shape[1] > _MOST_UNROLLED_TAPS:
        return hlo.reduce_sum(_weighted(x, axis, taps), [axis + 1])
    columns = map(Taps, taps.indices.T, taps.weights.T)
    return functools.reduce(hlo.add, [_weighted(x, axis, column) for column in columns])


def _grids(source: Ints, target: Ints, align_corners: bool, half_pixel: bool) -> dict[int, Grid]:
    """The grid of each axis whose size changes."""
    if align_corners and half_pixel:
        raise Error("cannot have both align_corners and half_pixel_centers")
    for old, new in zip(source, target, strict=True):
        if old != new and any(surely_less(LONGEST_RESIZED_AXIS, size) for size in (old, new)):
            raise Error(past_limit(f"resizes {old} pixels to {new}", LONGEST_RESIZED_AXIS))
    pairs = enumerate(zip(source, target, strict=True), 1)
    return {
        axis: Grid(old, new, align_corners, half_pixel) for axis, (old, new) in pairs if old != new
    }


@legalizes("ResizeNearestNeighbor", method=resampling.nearest)
@legalizes("ResizeBilinear", method=resampling.linear)
@legalizes("ResizeBicubic", method=resampling.cubic)
@legalizes("ResizeArea", method=resampling.area, half_pixel_centers=False, derivative=EXPANDS)
def resize(
    images: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool, method: Method
) -> Value:
    require_images(images, "images")
    grids = _grids(images.shape[1:3], image_size(size), align_corners, half_pixel_centers)
    result = images if method is resampling.nearest else hlo.cast(images, dtypes.F32)
    for axis, grid in reversed(grids.items()):
        result = _resample(result, axis, method(grid))
    return result


def _resize_back(
    grads: Value, size: Ints, align_corners: bool, half_pixel_centers: bool, method: Method
) -> Value:
    require_images(grads, "grads")
    for axis, grid in _grids(size, grads.shape[1:3], align_corners, half_pixel_centers).items():
        grads = _resample(grads, axis, resampling.transposed(method(grid), grid.source))
    return grads


@legalizes("ResizeBilinearGrad", method=resampling.linear)
@legalizes("ResizeBicubicGrad", method=resampling.cubic)
def resize_grad(
    grads: Value, original: Value, *, align_corners: bool, half_pixel_centers: bool, method: Method
) -> Value:
    require_images(original, "original_image")
    result = _resize_back(grads, original.shape[1:3], align_corners, half_pixel_centers, method)
    require_shape(original, "original_image", result.shape)
    return hlo.cast(result, original.dtype)


@legalizes("ResizeNearestNeighborGrad")
def resize_nearest_grad(
    grads: Value, size: Value, *, align_corners: bool, half_pixel_centers: bool
) -> Value:
    wide, sizes = hlo.widen(grads), image_size(size)
    result = _resize_back(wide, sizes, align_corners, half_pixel_centers, resampling.nearest)
    return hlo.cast(result, grads.dtype)
