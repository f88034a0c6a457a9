"""Derivatives of ops that rank and search."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.indices import as_points
from ...lowering.primitives.sorting import sort
from ..derivatives import Cotangents, Zeros, reverse_rule
from .common import where


def _put_back(dy: Value, positions: Value, like: Value) -> Value:
    """The transpose of taking distinct positions along the last axis."""
    return hlo.scatter(hlo.zeros_like(like), as_points(positions), dy, "add", like.rank - 1)


@reverse_rule("TopK", "TopKV2", zeros=Zeros.KEPT)
def top_k_grad(op: Op, dy: Value, _: None) -> Cotangents:
    return [_put_back(dy, op.results[1], op.operands[0])]


@reverse_rule("NthElement", zeros=Zeros.KEPT)
def nth_element_grad(op: Op, dy: Value) -> Cotangents:
    """Shares the cotangent equally among the elements that equal the result."""
    is_chosen = ops.Equal(op.operands[0], ops.ExpandDims(op.result, -1))
    ties = ops.Sum(ops.Cast(is_chosen, DstT=dtypes.I32), [-1])
    return [where(is_chosen, ops.ExpandDims(dy / ops.Cast(ties, DstT=dy.dtype), -1))]


@reverse_rule("stablehlo.sort", zeros=Zeros.KEPT)
def sort_grad(op: Op, *dys: Value | None) -> Cotangents:
    keys, axis = op.operands[0], op.attrs["dimension"]
    _, order = sort([keys, hlo.iota(dtypes.I32, keys.shape, axis)], **op.attrs)

    def unsorted(dy: Value) -> Value:
        rows = hlo.move_axis(dy, axis, -1)
        return hlo.move_axis(_put_back(rows, hlo.move_axis(order, axis, -1), rows), -1, axis)

    return [None if dy is None else unsorted(dy) for dy in dys]
