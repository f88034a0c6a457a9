"""Resize and Upsample, an axis at a time. Ops compute the tables, so sizes may be named."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from ....compiler import dtypes
from ....compiler.errors import Error, counted
from ....compiler.ir import Value
from ....compiler.sizes import is_static, is_symbolic
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.folding import static, static_ints
from ....lowering.shapes import checked_shape, require_shape, with_size
from ....lowering.shortcuts import cast, reshape
from ..converters import converts
from .common import along, as_floats, distinct_axes, is_given, moved, repeated, require_choice
from .interpolation import LINEAR, Kernel, cubic, taps_around
from .size_arithmetic import FINEST_FRACTION

_CENTERED = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel")
_TRANSFORMS = (
    *_CENTERED,
    *("align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"),
)
_ROUNDINGS = {
    "round_prefer_floor": lambda positions: ops.Ceil(positions - 0.5),
    "round_prefer_ceil": lambda positions: ops.Floor(positions + 0.5),
    "floor": ops.Floor,
    "ceil": ops.Ceil,
}


@dataclass(frozen=True)
class _Axis:
    """How one axis is resized."""

    index: int
    source: int
    target: int
    scale: float | None = None  # If it is not just the ratio of the lengths.
    crop: tuple[Value, Value] | None = None

    @property
    def stretch(self) -> float:
        """How many source pixels a target pixel covers."""
        return self.source / self.target if self.scale is None else 1 / self.scale

    @property
    def is_plain(self) -> bool:
        """Whether the lengths alone say where the pixels lie."""
        return self.scale is None and self.crop is None

    @property
    def is_untouched(self) -> bool:
        return self.is_plain and self.source == self.target

    def only_repeats(self, transform: str, rounding: str) -> bool:
        """Whether taking the nearest pixels gives each of the source's equally often."""
        is_centered = transform in _CENTERED and rounding.startswith("round")
        is_even = is_centered or (transform, rounding) == ("asymmetric", "floor")
        return is_even and self.is_plain and self.target % self.source == 0

    def positions(self, transform: str) -> Value:
        """Where the target's pixels lie among the source's."""
        source, target = (hlo.sizes(length, dtypes.F64) for length in (self.source, self.target))
        pixels = hlo.iota(dtypes.F64, [self.target])

        def unscaled(x: Value) -> Value:
            return x * source / target if self.scale is None else x / self.scale

        steps = ops.Maximum(target - 1, 1)
        if self.crop is not None:
            start, end = self.crop
            fractions = ops.SelectV2(target > 1, pixels * (end - start) / steps, (end - start) / 2)
            return (start + fractions) * (source - 1)
        match transform:
            case "asymmetric":
                return unscaled(pixels)
            case "tf_half_pixel_for_nn":
                return unscaled(pixels + 0.5)
            case "align_corners":
                return pixels * (source - 1) / steps
            case "pytorch_half_pixel":
                return ops.SelectV2(target > 1, unscaled(pixels + 0.5) - 0.5, 0)
            case "half_pixel_symmetric":
                return (source - unscaled(target)) / 2 + unscaled(pixels + 0.5) - 0.5
        return unscaled(pixels + 0.5) - 0.5


def _scaled(index: int, source: int, scale: float) -> _Axis:
    if not 0 < scale < math.inf:
        raise Error(f"needs scales that are positive and finite, not {scale}")
    exact = Fraction(scale)
    if source * exact.numerator % exact.denominator == 0:
        return _Axis(index, source, source * exact.numerator // exact.denominator)
    if is_symbolic(source) and exact.denominator <= FINEST_FRACTION:
        return _Axis(index, source, source * exact.numerator // exact.denominator, scale)
    # The product is rounded to f32 first, so that 10 pixels times 0.7 are 7.
    return _Axis(index, source, int(np.float32(scale) * np.float32(float(source))), scale)


def _resized_axes(
    x: Value, indices: Ints, scales: Value | None, sizes: Value | None, policy: str = "stretch"
) -> list[_Axis]:
    require_choice("keep_aspect_ratio_policy", policy, ("stretch", "not_larger", "not_smaller"))
    given = [operand for operand in (scales, sizes) if operand is not None and is_given(operand)]
    if [operand.shape for operand in given] != [(len(indices),)]:
        raise Error(f"needs either {counted(len(indices), 'scale')} or as many sizes")
    if given[0] is scales:
        pairs = zip(indices, static(scales).tolist(), strict=True)
        return [_scaled(index, x.shape[index], scale) for index, scale in pairs]
    pairs = zip(indices, checked_shape(static_ints(given[0])), strict=True)
    axes = [_Axis(index, x.shape[index], target) for index, target in pairs]
    if any(axis.source == 0 and (axis.target != 0 or policy != "stretch") for axis in axes):
        raise Error(f"cannot resize {x.type}, which is empty")
    if policy == "stretch":
        return axes
    scale = (min if policy == "not_larger" else max)(axis.target / axis.source for axis in axes)
    return [replace(axis, target=int(scale * axis.source + 0.5), scale=scale) for axis in axes]


def _nearest(x: Value, axis: _Axis, transform: str, rounding: str) -> Value:
    if axis.only_repeats(transform, rounding):
        return repeated(x, axis.index, axis.target // axis.source)
    pixels = cast(_ROUNDINGS[rounding](axis.positions(transform)), dtypes.I32)
    return ops.GatherV2(x, ops.ClipByValue(pixels, 0, hlo.sizes(axis.source - 1)), axis.index)


def _interpolated(
    x: Value, axis: _Axis, transform: str, kernel: Kernel, antialias: bool, exclude_outside: bool
) -> Value:
    stretch = max(axis.stretch, 1) if antialias else 1
    taps = taps_around(axis.positions(transform), kernel, stretch)
    pixels, weights = (taps.without_outside if exclude_outside else taps.clamped)(axis.source)
    if antialias or exclude_outside:
        weights = ops.DivNoNan(weights, ops.Sum(weights, [1], keep_dims=True))
    weights = reshape(cast(weights, x.dtype), (*weights.shape, *[1] * (x.rank - axis.index - 1)))
    terms = ops.GatherV2(x, cast(pixels, dtypes.I32), axis.index) * weights
    return ops.Sum(terms, [axis.index + 1])


def _as_images(
    x: Value, axes: Sequence[_Axis], mode: str, transform: str, rounding: str
) -> Value | None:
    """Resizes by an op of TensorFlow's, if one means the same. Its gradient needs no scatter."""
    lengths = [length for axis in axes for length in (axis.source, axis.target)]
    is_spatial = x.rank == 4 and all(axis.index > 1 and axis.is_plain for axis in axes)
    if not (axes and is_spatial and x.dtype == dtypes.F32 and is_static([*x.shape[2:], *lengths])):
        return None
    if x.size == 0 or any(axis.target < 2 for axis in axes):
        return None
    targets = {axis.index: axis.target for axis in axes}
    size = [targets.get(index, x.shape[index]) for index in (2, 3)]
    images = moved(x, 1, -1)
    if mode == "nearest" and all(axis.only_repeats(transform, rounding) for axis in axes):
        return moved(ops.ResizeNearestNeighbor(images, size, half_pixel_centers=True), -1, 1)
    if mode == "linear" and transform != "tf_half_pixel_for_nn":
        corners, centers = transform == "align_corners", transform in _CENTERED
        y = ops.ResizeBilinear(images, size, align_corners=corners, half_pixel_centers=centers)
        return moved(y, -1, 1)
    return None


@converts("Resize", since=11, constants=["scales"], frozen=["roi"])
def resize(
    x: Value,
    roi: Value | None = None,
    scales: Value | None = None,
    sizes: Value | None = None,
    *,
    mode: str,
    coordinate_transformation_mode: str,
    nearest_mode: str,
    cubic_coeff_a: float = -0.75,
    exclude_outside: bool = False,
    extrapolation_value: float = 0.0,
    antialias: bool = False,
    axes: Ints | None = None,
    keep_aspect_ratio_policy: str = "stretch",
) -> Value:
    transform = coordinate_transformation_mode
    require_choice("mode", mode, ("nearest", "linear", "cubic"))
    require_choice("coordinate_transformation_mode", transform, _TRANSFORMS)
    require_choice("nearest_mode", nearest_mode, _ROUNDINGS)
    indices = distinct_axes(range(x.rank) if axes is None else axes, x.rank)
    resized = _resized_axes(x, indices, scales, sizes, keep_aspect_ratio_policy)
    if transform == "tf_crop_and_resize":
        if roi is None:
            raise Error("needs its input 'roi' to crop")
        require_shape(roi, "roi", [2 * len(indices)])
        crops = zip(*reshape(cast(roi, dtypes.F64), (2, len(indices))), strict=True)
        resized = [replace(axis, crop=crop) for axis, crop in zip(resized, crops, strict=True)]

    resized = [axis for axis in resized if not axis.is_untouched]
    is_simple = not (antialias or exclude_outside)
    if is_simple and (y := _as_images(x, resized, mode, transform, nearest_mode)) is not None:
        return y

    y = x if mode == "nearest" else as_floats(x)
    kernel = LINEAR if mode == "linear" else cubic(cubic_coeff_a)
    for axis in resized:
        if 0 in (axis.target, y.size):
            y = hlo.full(with_size(y.shape, axis.index, axis.target), 0, y.dtype)
        elif mode == "nearest":
            y = _nearest(y, axis, transform, nearest_mode)
        else:
            y = _interpolated(y, axis, transform, kernel, antialias, exclude_outside)
    for axis in resized:
        if axis.crop is not None:
            positions = along(axis.positions(transform), axis.index, x.rank)
            is_inside = (positions >= 0) & (positions <= hlo.sizes(axis.source - 1, dtypes.F64))
            y = ops.SelectV2(is_inside, y, cast(hlo.constant(extrapolation_value), y.dtype))
    needs_rounding = dtypes.is_float(y.dtype) and not dtypes.is_float(x.dtype)
    return cast(ops.Round(y) if needs_rounding else y, x.dtype)


@converts("Resize", "Upsample", constants=["scales"])
def resize_from_corner(x: Value, scales: Value, *, mode: str) -> Value:
    """Resizes as before opset 11: the nearest pixel is the one before, or after when shrinking."""
    require_choice("mode", mode, ("nearest", "linear"))
    attrs: dict[str, Any] = {"mode": mode, "coordinate_transformation_mode": "asymmetric"}
    shrunk = resize(x, scales=ops.Minimum(scales, 1), nearest_mode="ceil", **attrs)
    return resize(shrunk, scales=ops.Maximum(scales, 1), nearest_mode="floor", **attrs)
