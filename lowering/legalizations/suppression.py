"""Non-maximum suppression: keeps the best boxes, and drops those that overlap a kept one."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import bound_of
from .. import hlo, ops
from ..bounded.intervals import interval_of, lesser
from ..bounded.sizes import as_size, resized
from ..folding import known
from ..registry import legalizes
from ..shapes import require_rank, require_shape
from ..traits import EXPANDS, ZERO


class Selection(NamedTuple):
    """The kept boxes, best first. Zeros follow the first `length`."""

    indices: Value
    scores: Value
    length: Value


def overlaps_with(boxes: Value, index: Value) -> Value:
    """The intersection over the union of each box with one. A box is two opposite corners."""
    corners = hlo.split(hlo.widen(boxes), 1, [2, 2])
    low, high = hlo.minimum(*corners), hlo.maximum(*corners)

    def area(start: Value, end: Value) -> Value:
        height, width = ops.Unpack(hlo.maximum(end - start, 0), num=2, axis=1)
        return height * width

    areas = area(low, high)
    shared = area(
        hlo.maximum(low, hlo.read_at(low, index)), hlo.minimum(high, hlo.read_at(high, index))
    )
    return ops.DivNoNan(shared, areas + hlo.read_at(areas, index) - shared)


def suppress(
    scores: Value,
    overlaps: Callable[[Value], Value],
    most: Value,
    overlap_threshold: Value,
    score_threshold: Value | None = None,
    sigma: Value | None = None,
) -> Selection:
    """Keeps the best box that is left, up to `most` times. Of equals, the earliest is the best.

    With a `sigma` above 0, an overlap lowers a box's score by a Gaussian instead of dropping it.
    """
    capacity = lesser(bound_of(scores.size), interval_of(most).high)
    capacity = scores.size if capacity is None else capacity
    wide = hlo.widen(scores)
    empty = [hlo.full([capacity], 0, dtypes.I32), hlo.full([capacity], 0, wide.dtype), hlo.sizes(0)]
    if capacity == 0:
        return Selection(*empty)
    positions = hlo.iota(dtypes.I32, scores.shape)
    floor = -math.inf if score_threshold is None else hlo.cast(score_threshold, wide.dtype)

    def goes_on(indices: Value, kept: Value, count: Value, left: Value) -> Value:
        return (hlo.cast(count, most.dtype) < most) & hlo.reduce_any(left > floor, [0])

    def keep_best(indices: Value, kept: Value, count: Value, left: Value) -> list[Value]:
        is_best = hlo.equal(left, hlo.reduce_max(left, [0]))
        best = hlo.reduce_min(hlo.select(is_best, positions, hlo.sizes(left.size)), [0])
        overlap = hlo.cast(overlaps(best), wide.dtype)
        is_dropped, lowered = overlap > hlo.cast(overlap_threshold, wide.dtype), left
        if sigma is not None:
            spread = hlo.cast(sigma, wide.dtype)
            is_dropped &= spread <= 0
            lowered = left * hlo.exp(ops.DivNoNan(-0.5 * overlap * overlap, spread))
        stays = (left > floor) & ~is_dropped & hlo.not_equal(positions, best)
        return [
            hlo.write_at(indices, count, best),
            hlo.write_at(kept, count, hlo.read_at(left, best)),
            count + 1,
            hlo.select(stays, lowered, -math.inf),
        ]

    candidates = hlo.select(wide > floor, wide, -math.inf)  # A NaN is none.
    return Selection(*hlo.while_loop(goes_on, keep_best, [*empty, candidates])[:3])


def _check(scores: Value, max_output_size: Value, **thresholds: Value | None) -> None:
    require_rank(scores, "scores", 1)
    for name, scalar in {"max_output_size": max_output_size, **thresholds}.items():
        if scalar is not None:
            require_rank(scalar, name, 0)
    if (most := known(max_output_size)) is not None and most < 0:
        raise Error(f"needs a max_output_size that is not negative, not {most}")


def _select_boxes(
    boxes: Value,
    scores: Value,
    most: Value,
    iou_threshold: Value,
    score_threshold: Value | None = None,
    sigma: Value | None = None,
) -> Selection:
    scalars = {"score_threshold": score_threshold, "soft_nms_sigma": sigma}
    _check(scores, most, iou_threshold=iou_threshold, **scalars)
    require_shape(boxes, "boxes", [scores.size, 4])
    if (threshold := known(iou_threshold)) is not None and not 0 <= threshold <= 1:
        raise Error(f"needs an iou_threshold from 0 to 1, not {threshold}")
    overlaps = functools.partial(overlaps_with, boxes)
    return suppress(scores, overlaps, most, iou_threshold, score_threshold, sigma)


def _sized(selection: Selection, padded_to: Value | None = None) -> Selection:
    indices, scores, count = selection
    size = as_size(count, indices.size) if padded_to is None else as_size(padded_to)
    return Selection(resized(indices, 0, size), resized(scores, 0, size), count)


@legalizes("NonMaxSuppression", derivative=ZERO)
def by_attribute(
    boxes: Value, scores: Value, max_output_size: Value, *, iou_threshold: float
) -> Value:
    return by_operands(boxes, scores, max_output_size, hlo.constant(iou_threshold, dtypes.F32))


@legalizes("NonMaxSuppressionV2", "NonMaxSuppressionV3", derivative=ZERO)
def by_operands(boxes: Value, scores: Value, max_output_size: Value, *thresholds: Value) -> Value:
    return _sized(_select_boxes(boxes, scores, max_output_size, *thresholds)).indices


@legalizes("NonMaxSuppressionV4", with_scores=False, derivative=ZERO)
@legalizes("NonMaxSuppressionV5", with_scores=True, derivative=EXPANDS)
def with_count(
    boxes: Value,
    scores: Value,
    max_output_size: Value,
    *thresholds: Value,
    pad_to_max_output_size: bool,
    with_scores: bool,
) -> Sequence[Value]:
    selection = _select_boxes(boxes, scores, max_output_size, *thresholds)
    indices, kept, count = _sized(selection, max_output_size if pad_to_max_output_size else None)
    return [indices, hlo.cast(kept, scores.dtype), count] if with_scores else [indices, count]


@legalizes("NonMaxSuppressionWithOverlaps", derivative=ZERO)
def by_overlaps(
    overlaps: Value,
    scores: Value,
    max_output_size: Value,
    overlap_threshold: Value,
    score_threshold: Value,
) -> Value:
    scalars = {"overlap_threshold": overlap_threshold, "score_threshold": score_threshold}
    _check(scores, max_output_size, **scalars)
    require_shape(overlaps, "overlaps", [scores.size, scores.size])
    column = functools.partial(hlo.read_at, overlaps, axis=1)
    selection = suppress(scores, column, max_output_size, overlap_threshold, score_threshold)
    return _sized(selection).indices
