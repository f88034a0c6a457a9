"""Cutting boxes out of images at a common size, and the gradient ops of that."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.dtypes import F32, I32
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Ints, TensorType
from .. import hlo
from ..folding import known, static_ints
from ..numerics import strict_math
from ..registry import legalizes
from ..shapes import checked_shape, require_rank, require_shape, with_size
from ..traits import EXPANDS
from .resizing import image_size, require_images


class _Line(NamedTuple):
    """Where the crops' pixels lie along one axis. It broadcasts to [box, row, column, 1]."""

    positions: Value
    progress: Value  # From 0 at a box's first edge to 1 at its second.
    last: int  # The image's last pixel.

    def taps(self, method: str) -> list[tuple[Value, Value]]:
        """The pixels that each position reads, with their weights."""
        if method == "nearest":
            return [(hlo.round_nearest_afz(self.positions), hlo.constant(1, F32))]
        before = hlo.floor(self.positions)
        fraction = self.positions - before
        return [(before, 1 - fraction), (hlo.ceil(self.positions), fraction)]

    def slope_taps(self) -> list[tuple[Value, Value]]:
        """The pixels and weights that give the slope of the interpolation at each position."""
        one = hlo.constant(1, F32)
        return [(hlo.floor(self.positions), -one), (hlo.ceil(self.positions), one)]


def _line(start: Value, end: Value, axis: int, size: int, count: int) -> _Line:
    last = size - 1
    if count == 1:
        return _Line(0.5 * (start + end) * last, hlo.constant(0.5, F32), last)
    steps = hlo.broadcast_in_dim(hlo.iota(F32, [count]), with_size([1] * 4, axis, count), [axis])
    stride = strict_math.quotient((end - start) * last, count - 1)
    positions = strict_math.product(start, last) + strict_math.product(steps, stride)
    return _Line(positions, steps / (count - 1), last)


class _Crops(NamedTuple):
    owners: Value  # The image of each box.
    rows: _Line
    columns: _Line
    has_owner: Value

    @property
    def is_inside(self) -> Value:
        lines = (self.rows, self.columns)
        rows, columns = ((line.positions >= 0) & (line.positions <= line.last) for line in lines)
        return rows & columns & self.has_owner

    def corners(
        self, row_taps: Sequence[tuple[Value, Value]], column_taps: Sequence[tuple[Value, Value]]
    ) -> Iterator[tuple[Value, Value]]:
        """The indices into the images, and the weights, of each pair of taps."""
        shape = self.is_inside.shape
        for (row, row_weight), (column, weight) in itertools.product(row_taps, column_taps):
            parts = (hlo.cast(index, I32) for index in (self.owners, row, column))
            indices = hlo.concatenate([hlo.broadcast_to(part, shape) for part in parts], 3)
            yield indices, row_weight * weight

    def read(
        self,
        image: Value,
        row_taps: Sequence[tuple[Value, Value]],
        column_taps: Sequence[tuple[Value, Value]],
    ) -> Value:
        corners = self.corners(row_taps, column_taps)
        terms = [hlo.cast(hlo.gather(image, indices), F32) * weight for indices, weight in corners]
        return functools.reduce(hlo.add, terms)


def _crops(boxes: Value, box_ind: Value, image_shape: Ints, crop_size: Ints) -> _Crops:
    require_rank(box_ind, "box_ind", 1)
    require_shape(boxes, "boxes", [*box_ind.shape, 4])
    batch, height, width, _ = image_shape
    if (given := known(box_ind)) is not None and ((given < 0) | (given >= batch)).any():
        raise Error(f"needs every box_ind to be in [0, {batch}), not {given.tolist()}")
    top, left, bottom, right = hlo.split(hlo.expand_dims(boxes, 1, 2), 3, [1] * 4)
    owners = hlo.expand_dims(box_ind, 1, 2, 3)
    rows = _line(top, bottom, 1, height, crop_size[0])
    columns = _line(left, right, 2, width, crop_size[1])
    return _Crops(owners, rows, columns, (owners >= 0) & (owners < hlo.sizes(batch)))


def _crops_like(grads: Value, boxes: Value, box_ind: Value, image_shape: Ints) -> _Crops:
    require_images(grads, "grads")
    crops = _crops(boxes, box_ind, image_shape, grads.shape[1:3])
    require_shape(grads, "grads", [*box_ind.shape, *grads.shape[1:3], image_shape[3]])
    return crops


@legalizes("CropAndResize")
def crop_and_resize(
    image: Value,
    boxes: Value,
    box_ind: Value,
    crop_size: Value,
    *,
    method: str,
    extrapolation_value: float,
) -> Value:
    require_images(image, "image")
    crops = _crops(boxes, box_ind, image.shape, image_size(crop_size, "crop_size"))
    pixels = crops.read(image, crops.rows.taps(method), crops.columns.taps(method))
    outside = hlo.select(crops.has_owner, hlo.constant(extrapolation_value, F32), 0)
    return hlo.select(crops.is_inside, pixels, outside)


@legalizes("CropAndResizeGradImage", derivative=EXPANDS)
def crop_and_resize_grad_image(
    grads: Value, boxes: Value, box_ind: Value, size: Value, *, method: str, T: dtypes.DType
) -> Value:
    require_shape(size, "image_size", [4])
    shape = checked_shape(static_ints(size))
    crops = _crops_like(grads, boxes, box_ind, shape)
    total = hlo.zeros(TensorType(dtypes.accumulator(T), shape))
    for indices, weight in crops.corners(crops.rows.taps(method), crops.columns.taps(method)):
        shares = hlo.select(crops.is_inside, grads * weight, 0)
        total = hlo.scatter(total, indices, hlo.cast(shares, total.dtype), "add")
    return hlo.cast(total, T)


@legalizes("CropAndResizeGradBoxes", derivative=EXPANDS)
def crop_and_resize_grad_boxes(
    grads: Value, image: Value, boxes: Value, box_ind: Value, *, method: str
) -> Value:
    require_images(image, "image")
    crops = _crops_like(grads, boxes, box_ind, image.shape)
    rows, columns = crops.rows, crops.columns
    downward = crops.read(image, rows.slope_taps(), columns.taps(method))
    rightward = crops.read(image, rows.taps(method), columns.slope_taps())
    starts, ends = [], []
    for line, slope in ((rows, downward), (columns, rightward)):
        pull = hlo.select(crops.is_inside, grads * slope * line.last, 0)
        starts.append(hlo.reduce_sum(pull * (1 - line.progress), [1, 2, 3]))
        ends.append(hlo.reduce_sum(pull * line.progress, [1, 2, 3]))
    return hlo.stack(starts + ends, 1)
