"""Derivatives of ops that pick elements by index."""

from __future__ import annotations

import math

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.folding import static_int
from ...lowering.shapes import at_axes, axis_in, inverse_permutation, other_axes
from ...lowering.shortcuts import cast, transpose
from ..derivatives import Cotangents, Zeros, reverse_rule


def _numbered_across_batch(indices: Value, batch: int, size: int) -> Value:
    """Indices into one axis that holds every member of the batch in turn, or -1 if out of range."""
    members = hlo.sizes(math.prod(indices.shape[:batch]), indices.dtype)
    stride = hlo.sizes(size, indices.dtype)
    shape = (*indices.shape[:batch], *[1] * (indices.rank - batch))
    starts = ops.Reshape(ops.Range(0, members, 1) * stride, hlo.sizes(shape))
    return ops.SelectV2((indices >= 0) & (indices < stride), indices + starts, -1)


@reverse_rule("Gather", "GatherV2", zeros=Zeros.KEPT)
def gather_grad(op: Op, dy: Value) -> Cotangents:
    params, indices, *axis = op.operands
    along = axis_in(static_int(axis[0]), params.rank) if axis else 0
    batch = op.attrs.get("batch_dims", 0)
    batch += indices.rank if batch < 0 else 0
    ids = cast(indices, dtypes.for_indexing(indices.dtype))
    if batch:
        ids = _numbered_across_batch(ids, batch, params.shape[along])
    # Segments are summed along the leading axes, so the axes of the indices go first.
    points = [*range(batch), *range(along, along + indices.rank - batch)]
    rows = transpose(dy, [*points, *other_axes(points, dy.rank)])
    indexed = [*range(batch), along]
    sums = ops.UnsortedSegmentSum(rows, ids, hlo.sizes(math.prod(at_axes(params.shape, indexed))))
    order = [*indexed, *other_axes(indexed, params.rank)]
    if batch:
        sums = ops.Reshape(sums, hlo.sizes(at_axes(params.shape, order)))
    return [transpose(sums, inverse_permutation(order))]


@reverse_rule("GatherNd", zeros=Zeros.KEPT)
def gather_nd_grad(op: Op, dy: Value) -> Cotangents:
    params, indices = op.operands
    indices = cast(indices, dtypes.for_indexing(indices.dtype))
    return [ops.ScatterNd(indices, dy, hlo.sizes(params.shape, indices.dtype), **op.attrs)]


@reverse_rule("OneHot", zeros=Zeros.KEPT)
def one_hot_grad(op: Op, dy: Value) -> Cotangents:
    indices, depth, _, _ = op.operands
    is_on, axes = ops.OneHot(indices, depth, True, False, **op.attrs), list(range(dy.rank))
    on, off = ops.SelectV2(is_on, dy, 0), ops.SelectV2(is_on, 0, dy)
    return [None, None, ops.Sum(on, axes), ops.Sum(off, axes)]
