"""ApproxTopK. It is exact, as XLA's is on all but a TPU."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import may_ascend
from .. import hlo
from ..indices import take_along_last_axis
from ..primitives.sorting import argsort
from ..registry import legalizes
from ..shapes import axis_in
from ..traits import EXPANDS


def _candidate_count(x: Value, k: int, recall: float, logical_size: int) -> int:
    """How many elements of a row a TPU would keep, in whole tiles, to reach the recall."""
    size, tile = x.shape[-1], 1024 if x.rank == 1 else 128
    if size <= tile:
        return size
    if k == 1:
        return tile
    if recall == 1:
        return size
    needed = min(max(int((1 - k) / math.log(recall)), tile), size)
    halvings = (max(logical_size, size) // needed).bit_length() - 1
    if halvings == 0:
        return size
    halvings = min(halvings, (size // tile - 1).bit_length())
    return math.ceil(size / (tile << halvings)) * tile


@legalizes("ApproxTopK", derivative=EXPANDS)
def approximate_top_k(
    x: Value,
    *,
    k: int,
    reduction_dimension: int,
    recall_target: float,
    is_max_k: bool,
    reduction_input_size_override: int,
    aggregate_to_topk: bool,
) -> Sequence[Value]:
    axis = axis_in(reduction_dimension, x.rank)
    rows = hlo.move_axis(x, axis, -1)
    if not may_ascend(k, rows.shape[-1]):
        raise Error(f"cannot take {k} elements along axis {axis} of {x.type}")
    if not 0 < recall_target <= 1:
        raise Error(f"needs a recall_target above 0 and at most 1, not {recall_target:g}")
    if not aggregate_to_topk:
        k = _candidate_count(rows, k, recall_target, reduction_input_size_override)
    positions = hlo.slice_axis(argsort(rows, descending=is_max_k), -1, 0, k)
    return [hlo.move_axis(y, -1, axis) for y in (take_along_last_axis(rows, positions), positions)]
