"""Derivatives of ops that write elements by index."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, Zeros, reverse_rule


@reverse_rule("ScatterNd", zeros=Zeros.KEPT)
def scatter_nd_grad(op: Op, dy: Value) -> Cotangents:
    return [None, ops.GatherNd(dy, op.operands[0], **op.attrs)]


@reverse_rule("TensorScatterAdd", "ScatterNdNonAliasingAdd", "TensorScatterSub", zeros=Zeros.KEPT)
def scatter_add_grad(op: Op, dy: Value) -> Cotangents:
    written = ops.GatherNd(dy, op.operands[1], **op.attrs)
    return [dy, None, -written if op.name == "TensorScatterSub" else written]
