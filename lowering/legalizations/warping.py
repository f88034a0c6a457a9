"""Projective transforms of images, such as the rotations and zooms that augment training data."""

from __future__ import annotations

from collections.abc import Callable

from ...compiler.dtypes import F32, I32
from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo
from ..numerics.strict_math import product
from ..registry import legalizes
from ..shapes import require_rank
from ..traits import EXPANDS
from .resizing import image_size, require_images


def _reflected(position: Value, size: int) -> Value:
    folded = abs(hlo.remainder(position, 2 * size))
    is_backward = hlo.select(position < 0, folded <= size, folded >= size)
    onward = hlo.select(position < 0, 2 * size - folded, folded)
    return hlo.clamp(hlo.select(is_backward, 2 * size - 1 - onward, onward), 0, size - 1)


def _wrapped(position: Value, size: int) -> Value:
    # TensorFlow counts laps of size - 1 pixels, and steps back by laps of `size`.
    laps = hlo.floor(abs(position) / max(size - 1, 1))
    laps = hlo.select(position < 0, -laps - 1, hlo.select(position > size - 1, laps, 0))
    return hlo.clamp(position - size * laps, 0, size - 1)


_FILL_MODES: dict[str, Callable[[Value, int], Value]] = {
    "CONSTANT": lambda position, size: position,
    "NEAREST": lambda position, size: hlo.clamp(position, 0, size - 1),
    "REFLECT": _reflected,
    "WRAP": _wrapped,
}


def _read(images: Value, rows: Value, columns: Value, fill: Value) -> Value:
    """The pixels at whole positions, and `fill` outside the image."""
    _, height, width, _ = images.shape
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    indices = hlo.cast(hlo.concatenate([rows, columns], 3), I32)
    return hlo.select(is_inside, hlo.gather(images, indices, batch_dims=1), fill)


def _interpolate(images: Value, rows: Value, columns: Value, fill: Value) -> Value:
    top, left = hlo.floor(rows), hlo.floor(columns)

    def along(row: Value) -> Value:
        near, far = (hlo.cast(_read(images, row, column, fill), F32) for column in (left, left + 1))
        return product(left + 1 - columns, near) + product(columns - left, far)

    blend = product(top + 1 - rows, along(top)) + product(rows - top, along(top + 1))
    return hlo.cast(blend, images.dtype)


@legalizes("ImageProjectiveTransformV2", "ImageProjectiveTransformV3", derivative=EXPANDS)
def projective_transform(
    images: Value,
    transforms: Value,
    output_shape: Value,
    fill_value: Value | None = None,
    *,
    interpolation: str,
    fill_mode: str,
) -> Value:
    """Warps by 3 by 3 matrices, less their last entry of 1, that map output to input pixels."""
    require_images(images, "images")
    batch, height, width, _ = images.shape
    if transforms.shape not in ((1, 8), (batch, 8)):
        raise Error(f"needs 8 numbers for each image, or for all, not {transforms.type}")
    if interpolation not in ("NEAREST", "BILINEAR"):
        raise Error(f"needs NEAREST or BILINEAR interpolation, not {interpolation!r}")
    if fill_mode not in _FILL_MODES:
        raise Error(f"has no fill_mode {fill_mode!r}; the modes are {', '.join(_FILL_MODES)}")
    fill = hlo.cast(hlo.constant(0.0) if fill_value is None else fill_value, images.dtype)
    require_rank(fill, "fill_value", 0)
    grid = (batch, *image_size(output_shape, "output_shape"), 1)
    y, x = hlo.iota(F32, grid, 1), hlo.iota(F32, grid, 2)
    a, b, c, d, e, f, g, h = hlo.split(hlo.expand_dims(transforms, 1, 2), 3, [1] * 8)
    depth = product(g, x) + product(h, y) + 1
    at_infinity = hlo.equal(depth, 0)
    depth = hlo.select(at_infinity, 1, depth)
    columns = _FILL_MODES[fill_mode]((product(a, x) + product(b, y) + c) / depth, width)
    rows = _FILL_MODES[fill_mode]((product(d, x) + product(e, y) + f) / depth, height)
    if interpolation == "NEAREST":
        pixels = _read(images, hlo.round_nearest_afz(rows), hlo.round_nearest_afz(columns), fill)
    else:
        pixels = _interpolate(images, rows, columns, fill)
    return hlo.select(at_infinity, fill, pixels)
