"""Derivatives of ops that reduce along axes."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.folding import static_ints
from ...lowering.shapes import axes_in
from ..derivatives import Cotangents, Zeros, reverse_rule


def spread_over_reduced_axes(op: Op, reduced: Value) -> Value:
    """A value shaped like the op's result, repeated to the shape of its first operand."""
    x = op.operands[0]
    axes = axes_in(static_ints(op.operands[1]), x.rank)
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
    if reduced.rank and reduced.shape != kept:
        reduced = ops.Reshape(reduced, hlo.sizes(kept))
    return ops.BroadcastTo(reduced, hlo.sizes(x.shape))


@reverse_rule("Sum", zeros=Zeros.KEPT)
def sum_grad(op: Op, dy: Value) -> Cotangents:
    return [spread_over_reduced_axes(op, dy)]
