"""Derivatives of dense linear systems, inverses and least squares."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ...lowering.linalg.matrices import adjoint, lower_triangle, upper_triangle
from ...lowering.primitives.triangular import triangular_solve
from ..derivatives import Cotangents, reverse_rule


def _matrix_cotangent(op: Op, db: Value) -> Value:
    """Returns A's cotangent from b's: -db x^H for A x = b, and its adjoint for A^H x = b."""
    left, right = (op.result, db) if op.attrs["adjoint"] else (db, op.result)
    return -ops.BatchMatMulV2(left, right, adj_y=True)


@reverse_rule("stablehlo.triangular_solve")
def triangular_solve_grad(op: Op, dx: Value) -> Cotangents:
    lower, has_unit_diagonal = op.attrs["lower"], op.attrs["unit_diagonal"]
    db = triangular_solve(op.operands[0], dx, lower, not op.attrs["adjoint"], has_unit_diagonal)
    triangle = lower_triangle if lower else upper_triangle
    return [triangle(_matrix_cotangent(op, db), strict=has_unit_diagonal), db]


@reverse_rule("MatrixSolve", "BatchMatrixSolve")
def solve_grad(op: Op, dx: Value) -> Cotangents:
    db = ops.MatrixSolve(op.operands[0], dx, adjoint=not op.attrs["adjoint"])
    return [_matrix_cotangent(op, db), db]


@reverse_rule("MatrixInverse", "BatchMatrixInverse")
def inverse_grad(op: Op, dx: Value) -> Cotangents:
    return [_matrix_cotangent(op, ops.BatchMatMulV2(op.result, dx, adj_x=True))]


@reverse_rule("gradc.pseudo_inverse")
def pseudo_inverse_grad(op: Op, dx: Value) -> Cotangents:
    """Applies Golub and Pereyra's formula, which holds along changes that keep the rank."""
    a, x, x_adjoint = op.operands[0], op.result, adjoint(op.result)
    left, right = adjoint(dx) @ x @ x_adjoint, x_adjoint @ (x @ adjoint(dx))
    return [(left - a @ (x @ left)) + (right - right @ x @ a) - x_adjoint @ dx @ x_adjoint]
