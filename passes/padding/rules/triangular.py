"""Cholesky factors and triangular systems. A matrix is padded with the identity."""

from __future__ import annotations

from ....compiler.ir import Op, Value
from ....compiler.types import Shape
from ....lowering.linalg.matrices import identity_like
from ..lengths import bounded_axes
from ..padder import Padder, pads, same_op


def _matrix_axes(x: Value) -> tuple[int, int]:
    return x.rank - 2, x.rank - 1


def _beside_identity(padder: Padder, a: Value, shape: Shape) -> Value:
    """A block diagonal matrix, whose two blocks are factored and solved independently."""
    axes = _matrix_axes(a)
    if not bounded_axes(shape, axes):
        return a
    return padder.lengths.masked(a, shape, axes, identity_like(a))


@pads("stablehlo.cholesky")
def cholesky(padder: Padder, op: Op, a: Value) -> Value:
    (factor,) = same_op(op, [_beside_identity(padder, a, op.result.shape)])
    return padder.lengths.sealed(factor, op.result.shape, _matrix_axes(a))


@pads("stablehlo.triangular_solve")
def triangular_solve(padder: Padder, op: Op, a: Value, b: Value) -> Value:
    shape, axes = op.result.shape, _matrix_axes(b)
    matrix = _beside_identity(padder, a, op.operands[0].shape)
    (x,) = same_op(op, [matrix, padder.lengths.masked(b, shape, axes)])
    return padder.lengths.sealed(x, shape, axes)
