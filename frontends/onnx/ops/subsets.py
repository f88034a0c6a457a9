"""Ops that keep some of their input's elements, so that their outputs have bounded sizes."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.ir import Value
from ....compiler.sizes import surely_less
from ....lowering import hlo, ops
from ....lowering.bounded.sizes import compacted
from ....lowering.legalizations.subsets import row_order, slices_as_rows
from ....lowering.legalizations.suppression import overlaps_with, suppress
from ....lowering.shapes import axis_in, require_rank, require_shape
from ....lowering.shortcuts import cast, reshape
from ..converters import converts
from .common import scalar


@converts("NonZero")
def nonzero(x: Value) -> Value:
    return ops.Transpose(ops.Where(x), [1, 0])


def _along(x: Value, axis: int | None) -> tuple[Value, int]:
    """The tensor and the axis to work on. No axis means the flattened tensor."""
    return (reshape(x, [x.size]), 0) if axis is None else (x, axis_in(axis, x.rank))


@converts("Compress")
def compress(x: Value, condition: Value, *, axis: int | None = None) -> Value:
    """Keeps the slices whose condition is true. Those past the condition's end are dropped."""
    require_rank(condition, "condition", 1)
    x, axis = _along(x, axis)
    if surely_less(x.shape[axis], condition.size):
        condition = hlo.slice_axis(condition, 0, 0, x.shape[axis])
    return ops.GatherV2(x, ops.Squeeze(ops.Where(condition), squeeze_dims=[1]), axis)


@converts("Unique")
def unique(x: Value, *, axis: int | None = None, sorted: bool) -> Sequence[Value]:
    """Gives the distinct slices, where each first is, which one each slice is, and their counts."""
    x, axis = _along(x, axis)
    distinct, ids, counts = ops.UniqueWithCountsV2(x, [axis], out_idx=dtypes.I64)
    positions = hlo.iota(dtypes.I64, ids.shape)
    firsts = ops.UnsortedSegmentMin(positions, ids, hlo.sizes(counts.size))
    if not sorted:
        return distinct, firsts, ids, counts
    order = row_order(slices_as_rows(distinct, axis))
    ranks = cast(ops.InvertPermutation(order), dtypes.I64)
    return (
        ops.GatherV2(distinct, order, axis),
        ops.Gather(firsts, order),
        ops.Gather(ranks, ids),
        ops.Gather(counts, order),
    )


@converts("NonMaxSuppression", frozen=["iou_threshold", "score_threshold"])
def non_max_suppression(
    boxes: Value,
    scores: Value,
    most: Value | None,
    iou_threshold: Value | None,
    score_threshold: Value | None,
    *,
    center_point_box: bool,
) -> Value:
    """Suppresses within each image and class. Each row that it gives is (image, class, box)."""
    require_rank(scores, "scores", 3)
    images, classes, count = scores.shape
    require_shape(boxes, "boxes", [images, count, 4])
    if center_point_box:
        centers, sides = hlo.split(boxes, 2, [2, 2])
        boxes = hlo.concatenate([centers - sides / 2, centers + sides / 2], 2)
    if most is None or 0 in scores.shape:
        return hlo.full([0, 3], 0, dtypes.I64)
    limit = scalar(most)
    overlap = hlo.constant(0.0) if iou_threshold is None else scalar(iou_threshold)
    floor = None if score_threshold is None else scalar(score_threshold)
    groups = hlo.iota(dtypes.I32, [images * classes])
    image_of, class_of = groups // hlo.sizes(classes), groups % hlo.sizes(classes)

    def select(_: Sequence[Value], rows: Sequence[Value]) -> list[Value]:
        image, own_scores = rows
        overlaps = functools.partial(overlaps_with, hlo.read_at(boxes, image))
        selection = suppress(own_scores, overlaps, limit, overlap, floor)
        return [selection.indices, hlo.iota(dtypes.I32, selection.indices.shape) < selection.length]

    by_group = reshape(scores, [groups.size, count])
    indices, is_kept = hlo.scan(select, groups.size, [], [image_of, by_group])
    owners = (hlo.broadcast_in_dim(x, indices.shape, [0]) for x in (image_of, class_of))
    triples = hlo.reshape(hlo.stack([*owners, indices], 2), [indices.size, 3])
    return cast(ops.Gather(triples, compacted(hlo.reshape(is_kept, [indices.size]))), dtypes.I64)
