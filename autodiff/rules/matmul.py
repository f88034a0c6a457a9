"""Derivatives of products of matrices and vectors."""

from __future__ import annotations

import math

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.shortcuts import conj, reshape
from ..derivatives import Cotangents, reverse_rule
from ..reverse_mode import unbroadcast


@reverse_rule("MatMul")
def matmul_grad(op: Op, dy: Value) -> Cotangents:
    a, b = map(conj, op.operands)
    transpose_a, transpose_b = op.attrs["transpose_a"], op.attrs["transpose_b"]
    if transpose_a:
        da = ops.MatMul(b, dy, transpose_a=transpose_b, transpose_b=True)
    else:
        da = ops.MatMul(dy, b, transpose_b=not transpose_b)
    if transpose_b:
        db = ops.MatMul(dy, a, transpose_a=True, transpose_b=transpose_a)
    else:
        db = ops.MatMul(a, dy, transpose_a=not transpose_a)
    return [da, db]


def _stacked_rows(x: Value) -> Value:
    return ops.Reshape(x, hlo.sizes([math.prod(x.shape[:-1]), x.shape[-1]]))


@reverse_rule("BatchMatMul", "BatchMatMulV2")
def batch_matmul_grad(op: Op, dz: Value) -> Cotangents:
    (x, y), adj_x, adj_y = op.operands, op.attrs["adj_x"], op.attrs["adj_y"]
    if adj_x:
        dx = ops.BatchMatMulV2(y, dz, adj_x=adj_y, adj_y=True)
    else:
        dx = ops.BatchMatMulV2(dz, y, adj_y=not adj_y)
    dx = unbroadcast(dx, x)
    if not adj_x and x.rank > 2 and all(size == 1 for size in y.shape[:-2]):
        # One matrix serves the whole batch, so one long product does the sum over the batch too.
        left, right = map(_stacked_rows, (dz, x) if adj_y else (x, dz))
        return [dx, reshape(ops.MatMul(conj(left), right, transpose_a=True), y.shape)]
    if adj_y:
        dy = ops.BatchMatMulV2(dz, x, adj_x=True, adj_y=adj_x)
    else:
        dy = ops.BatchMatMulV2(x, dz, adj_x=not adj_x)
    return [dx, unbroadcast(dy, y)]
