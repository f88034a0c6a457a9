"""Derivatives of reductions over segments."""

from __future__ import annotations

import numpy as np

from ...compiler.ir import Op, Value, call
from ...lowering import hlo, ops
from ...lowering.folding import known
from ..derivatives import Cotangents, Zeros, reverse_rule
from .common import where

_DIVISORS = ("Sum", "Mean", "SqrtN")


@reverse_rule("UnsortedSegmentSum", "SegmentSum", "SegmentSumV2", zeros=Zeros.KEPT)
def segment_sum_grad(op: Op, dy: Value) -> Cotangents:
    data, ids = op.operands[:2]
    if dy.size == 0:
        return [None]
    array = known(ids)
    if array is None or np.all(array >= 0):
        return [ops.GatherV2(dy, ids, 0)]
    # A negative id drops its row, but a constant one is an error in a gather.
    is_kept = ops.Reshape(ids >= 0, hlo.sizes((*ids.shape, *[1] * (data.rank - ids.rank))))
    return [where(is_kept, ops.GatherV2(dy, ops.Maximum(ids, 0), 0))]


@reverse_rule(
    *(f"SparseSegment{kind}{form}" for kind in _DIVISORS for form in ("", "WithNumSegments")),
    zeros=Zeros.KEPT,
)
def sparse_segments_grad(op: Op, dy: Value) -> Cotangents:
    data, indices, segment_ids = op.operands[:3]
    name = op.name.removesuffix("WithNumSegments") + "Grad"
    return call(name, dy, indices, segment_ids, hlo.sizes(data.shape[0]))
