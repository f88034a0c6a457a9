"""ScaleAndTranslate. Its scale may be run-time data, so each axis is a dense matrix product."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from ...compiler.dtypes import F32
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Ints
from .. import hlo
from ..folding import known
from ..numerics import strict_math
from ..registry import legalizes
from ..shapes import require_shape
from ..traits import EXPANDS
from .resizing import image_size, require_images

_SMALLEST_TOTAL = 1000 * float(np.finfo(F32).tiny)


def _lanczos(distance: Value, radius: int) -> Value:
    is_center = distance <= 1e-3
    angle = math.pi * hlo.select(is_center, 1, distance)
    lobes = radius * hlo.sin(angle) * hlo.sin(angle / radius) / (angle * angle)
    return hlo.select(is_center, 1, hlo.select(distance > radius, 0, lobes))


def _gaussian(distance: Value) -> Value:
    """Evaluates a Gaussian with a standard deviation of half a pixel, cut off at three of them."""
    return hlo.select(distance < 1.5, hlo.exp(-2 * distance * distance), 0)


def _box(distance: Value) -> Value:
    return (hlo.cast(distance < 0.5, F32) + hlo.cast(distance <= 0.5, F32)) * 0.5


def _spline(distance: Value, pieces: Sequence[Sequence[float]]) -> Value:
    """Evaluates polynomial i, whose highest power comes first, from distance i to i + 1."""
    weight = hlo.zeros_like(distance)
    for start, (leading, *others) in reversed(list(enumerate(pieces))):
        piece = hlo.full_like(distance, leading)
        for coefficient in others:
            piece = piece * distance + coefficient
        weight = hlo.select(distance < start + 1, piece, weight)
    return weight


_KERNELS: dict[str, Callable[[Value], Value]] = {
    **{f"lanczos{radius}": functools.partial(_lanczos, radius=radius) for radius in (1, 3, 5)},
    "gaussian": _gaussian,
    "box": _box,
    "triangle": functools.partial(_spline, pieces=[[-1, 1]]),
    "keyscubic": functools.partial(_spline, pieces=[[1.5, -2.5, 0, 1], [-0.5, 2.5, -4, 2]]),
    "mitchellcubic": functools.partial(
        _spline, pieces=[[7 / 6, -2, 0, 8 / 9], [-7 / 18, 2, -10 / 3, 16 / 9]]
    ),
}


def _matrices(
    sources: Ints, targets: Ints, scale: Value, translation: Value, kernel: str, antialias: bool
) -> list[Value]:
    """The weights, as [target, source], for the rows and for the columns."""
    require_shape(scale, "scale", [2])
    require_shape(translation, "translation", [2])
    if (weigh := _KERNELS.get(kernel.lower())) is None:
        raise Error(f"has no kernel {kernel!r}; the kernels are {', '.join(_KERNELS)}")
    if (given := known(scale)) is not None and not (given > 0).all():
        raise Error(f"needs a positive scale, not {given.tolist()}")
    matrices = []
    steps = strict_math.quotient(1, scale)
    for source, target, step, shift in zip(sources, targets, steps, translation, strict=True):
        pixels = hlo.iota(F32, [target, 1]) + 0.5
        centers = strict_math.product(pixels, step) - strict_math.product(shift, step)
        distance = abs(hlo.iota(F32, [source]) + 0.5 - centers)
        if antialias:
            distance = distance * strict_math.quotient(1, hlo.maximum(step, 1))
        weights = weigh(distance)
        total = hlo.reduce_sum(weights, [1], keep_dims=True)
        is_seen = (centers >= 0) & (centers <= source) & (abs(total) >= _SMALLEST_TOTAL)
        matrices.append(hlo.select(is_seen, weights / hlo.select(is_seen, total, 1), 0))
    return matrices


def _apply(matrices: Sequence[Value], images: Value, contracted: int) -> Value:
    for axis, matrix in enumerate(matrices, 1):
        images = hlo.move_axis(hlo.dot_general(images, matrix, [axis], [contracted]), -1, axis)
    return images


# It expands, since its gradient op serves the images alone, and not the scale or the translation.
@legalizes("ScaleAndTranslate", derivative=EXPANDS)
def scale_and_translate(
    images: Value, size: Value, scale: Value, shift: Value, *, kernel_type: str, antialias: bool
) -> Value:
    require_images(images, "images")
    sizes = images.shape[1:3], image_size(size)
    return _apply(_matrices(*sizes, scale, shift, kernel_type, antialias), hlo.cast(images, F32), 1)


@legalizes("ScaleAndTranslateGrad", derivative=EXPANDS)
def scale_and_translate_grad(
    grads: Value, original: Value, scale: Value, shift: Value, *, kernel_type: str, antialias: bool
) -> Value:
    require_images(grads, "grads")
    require_images(original, "original_image")
    sizes = original.shape[1:3], grads.shape[1:3]
    result = _apply(_matrices(*sizes, scale, shift, kernel_type, antialias), grads, 0)
    require_shape(original, "original_image", result.shape)
    return result
