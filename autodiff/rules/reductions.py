"""Derivatives of ops that reduce along axes."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.folding import static_ints
from ...lowering.legalizations.reductions import reduced_count
from ...lowering.shapes import axes_in
from ...lowering.shortcuts import cast
from ..derivatives import Cotangents, Zeros, reverse_rule


def broadcast_over_reduced_axes(op: Op, reduced: Value) -> Value:
    """A value shaped like the op's result, repeated to the shape of its first operand."""
    x = op.operands[0]
    axes = axes_in(static_ints(op.operands[1]), x.rank)
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
    if reduced.rank and reduced.shape != kept:
        reduced = ops.Reshape(reduced, hlo.sizes(kept))
    return ops.BroadcastTo(reduced, hlo.sizes(x.shape))


@reverse_rule("Sum", zeros=Zeros.KEPT)
def sum_grad(op: Op, dy: Value) -> Cotangents:
    return [broadcast_over_reduced_axes(op, dy)]


def _shared_among(dy: Value, count: Value) -> Value:
    """`dy / count`, where the count has a wider dtype if half precision could not hold it."""
    return cast(cast(dy, count.dtype) / count, dy.dtype)


@reverse_rule("Mean", zeros=Zeros.KEPT)
def mean_grad(op: Op, dy: Value) -> Cotangents:
    if op.operands[0].size == 0:
        return [None]  # Dividing by a count of 0 would make the tangent NaN.
    count = hlo.sizes(reduced_count(*op.operands), dtypes.accumulator(dy.dtype))
    return [broadcast_over_reduced_axes(op, _shared_among(dy, count))]


@reverse_rule("Max", "Min", zeros=Zeros.KEPT)
def extreme_grad(op: Op, dy: Value) -> Cotangents:
    """Shares the cotangent equally among ties. A NaN is the extreme."""
    x, axes = op.operands
    if x.size == 0:
        return [None]
    is_extreme = ops.Equal(x, broadcast_over_reduced_axes(op, op.result)) | ops.IsNan(x)
    ties = ops.Cast(is_extreme, DstT=dtypes.accumulator(x.dtype))
    share = _shared_among(dy, ops.Sum(ties, axes, keep_dims=op.attrs["keep_dims"]))
    return [broadcast_over_reduced_axes(op, share) * cast(ties, x.dtype)]


@reverse_rule("L2Loss")
def l2_loss_grad(op: Op, dy: Value) -> Cotangents:
    return [op.operands[0] * dy]
