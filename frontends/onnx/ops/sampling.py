"""Ops that read an image at positions that are data: GridSample, its grids, and DeformConv."""

from __future__ import annotations

import math
from typing import Unpack

from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.folding import static_ints
from ....lowering.shapes import checked_shape, require_rank, require_shape
from ....lowering.shortcuts import cast, reshape, transpose
from ....lowering.windows import output_shape
from ..converters import converts
from .common import as_floats, divided_evenly, moved, require_choice, widened
from .convolutions import conv, kernel_sizes
from .interpolation import LINEAR, Taps, cubic, taps_around, terms_at
from .windows import Placement, require_fit, spatial_shape, window_over

_KERNELS = {"linear": LINEAR, "bilinear": LINEAR, "cubic": cubic(-0.75), "bicubic": cubic(-0.75)}


def _reflected(pixels: Value, length: Value, align_corners: bool) -> Value:
    """Mirrors pixels into the image, at the centers of its outer pixels or else at its edges."""
    if align_corners:
        return length - 1 - abs(pixels % ops.Maximum(2 * (length - 1), 1) - (length - 1))
    within_period = pixels % (2 * length)
    return ops.Minimum(within_period, 2 * length - 1 - within_period)


def _grid_taps(
    coordinates: Value, length: int, mode: str, padding_mode: str, align_corners: bool
) -> Taps:
    """The taps for coordinates in which the image reaches from -1 to 1."""
    size = hlo.sizes(length, coordinates.dtype)
    fractions = (coordinates + 1) / 2
    positions = fractions * (size - 1) if align_corners else fractions * size - 0.5
    if mode == "nearest":
        pixels = ops.Round(positions)[..., None]
        taps = Taps(pixels, ops.OnesLike(pixels))
    else:
        taps = taps_around(positions, _KERNELS[mode])
    if padding_mode == "reflection":
        return taps._replace(pixels=_reflected(taps.pixels, size, align_corners))
    return taps.clamped(length) if padding_mode == "border" else taps.without_outside(length)


@converts("GridSample")
def grid_sample(
    x: Value, grid: Value, *, mode: str, padding_mode: str, align_corners: bool
) -> Value:
    require_choice("mode", mode, ["nearest", *_KERNELS])
    require_choice("padding_mode", padding_mode, ("zeros", "border", "reflection"))
    lengths, images = spatial_shape(x), as_floats(x)
    require_rank(grid, "grid", x.rank)
    (batch, channels), sizes = x.shape[:2], grid.shape[1:-1]
    require_shape(grid, "grid", (batch, *sizes, len(lengths)))
    points = reshape(widened(grid), (batch, math.prod(sizes), len(lengths)))
    axes = []
    for axis, length in enumerate(lengths):  # A point lists its coordinates from the last axis.
        pixels, weights = _grid_taps(
            points[..., -1 - axis], length, mode, padding_mode, align_corners
        )
        axes.append(Taps(pixels, cast(weights, images.dtype)))
    samples = ops.Sum(terms_at(images, axes), [2])
    return cast(moved(reshape(samples, (batch, *sizes, channels)), -1, 1), x.dtype)


@converts("AffineGrid")
def affine_grid(theta: Value, size: Value, *, align_corners: bool) -> Value:
    shape = checked_shape(static_ints(size))
    if len(shape) not in (4, 5):
        raise Error(f"needs the size of a batch of images or of volumes, not {list(shape)}")
    batch, _, *lengths = shape
    require_shape(theta, "theta", (batch, len(lengths), len(lengths) + 1))
    matrices = widened(theta)

    def coordinates(axis: int) -> Value:
        pixels = hlo.iota(matrices.dtype, lengths, axis)
        length = hlo.sizes(lengths[axis], matrices.dtype)
        if align_corners:
            return (2 * pixels - (length - 1)) / ops.Maximum(length - 1, 1)
        return (2 * pixels + 1) / length - 1

    columns = [
        *map(coordinates, reversed(range(len(lengths)))),
        hlo.full(lengths, 1, matrices.dtype),
    ]
    points = reshape(ops.Pack(columns, axis=-1), (math.prod(lengths), len(columns)))
    grid = ops.BatchMatMulV2(points, matrices, adj_y=True)
    return cast(reshape(grid, (batch, *lengths, len(lengths))), theta.dtype)


@converts("DeformConv")
def deformable_conv(
    x: Value,
    weights: Value,
    offsets: Value,
    bias: Value | None,
    mask: Value | None,
    *,
    group: int,
    offset_group: int,
    kernel_shape: Ints = (),
    **placement: Unpack[Placement],
) -> Value:
    """Samples what each shifted tap sees, and mixes those by a convolution with one tap."""
    sizes = kernel_sizes(x, weights, kernel_shape)
    (batch, channels, *lengths), taps = x.shape, math.prod(sizes)
    window = window_over(lengths, sizes, **placement)
    require_fit(window, lengths)
    counts = output_shape(window, lengths)
    require_shape(offsets, "offset", (batch, offset_group * taps * len(sizes), *counts))
    shared = divided_evenly(channels, offset_group, "channels")
    images = reshape(widened(x), (batch * offset_group, shared, *lengths))
    shifts = reshape(widened(offsets), (batch * offset_group, taps, len(sizes), math.prod(counts)))
    axes = []
    for axis, dim in enumerate(window):
        tap = reshape(hlo.iota(shifts.dtype, sizes, axis), (taps, 1))
        position = reshape(hlo.iota(shifts.dtype, counts, axis), [math.prod(counts)])
        places = shifts[:, :, axis] + (tap * dim.dilation + position * dim.stride - dim.low)
        points = reshape(places, (batch * offset_group, taps * math.prod(counts)))
        axes.append(taps_around(points, LINEAR).without_outside(lengths[axis]))
    samples = transpose(ops.Sum(terms_at(images, axes), [2]), [0, 2, 1])
    if mask is not None:
        require_shape(mask, "mask", (batch, offset_group * taps, *counts))
        samples = samples * reshape(widened(mask), (samples.shape[0], 1, samples.shape[2]))
    columns = cast(reshape(samples, (batch, channels * taps, *counts)), x.dtype)
    mixing = reshape(weights, (weights.shape[0], weights.shape[1] * taps, *[1] * len(sizes)))
    return conv(columns, mixing, bias, group=group)
