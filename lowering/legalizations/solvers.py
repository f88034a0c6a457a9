"""Dense linear systems, inverses and least squares, for batches of matrices."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.errors import Error
from ...compiler.ir import Value, call
from .. import hlo, ops
from ..linalg import lu, matrices
from ..linalg.matrices import (
    as_row,
    identity_like,
    require_matrices,
    require_square,
    require_system,
)
from ..numerics.approximations import epsilon
from ..primitives.triangular import triangular_solve
from ..registry import legalizes
from ..shapes import broadcast_shapes, require_rank
from ..traits import EXPANDS


def broadcast_system(matrix: Value, rhs: Value) -> Sequence[Value]:
    """Widens both, and broadcasts their batch axes. `matrix` has a column for each row of `rhs`."""
    require_matrices(matrix, "matrix")
    require_matrices(rhs, "rhs")
    if matrix.shape[-1] != rhs.shape[-2]:
        sizes = f"{matrix.shape[-1]} is not {rhs.shape[-2]}"
        raise Error(f"cannot solve {matrix.type} for {rhs.type}: {sizes}")
    batch = broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2])
    return [hlo.broadcast_to(hlo.widen(x), batch + x.shape[-2:]) for x in (matrix, rhs)]


@legalizes("MatrixTriangularSolve", "BatchMatrixTriangularSolve", derivative=EXPANDS)
def matrix_triangular_solve(matrix: Value, rhs: Value, *, lower: bool, adjoint: bool) -> Value:
    require_square(matrix, "matrix")
    a, b = broadcast_system(matrix, rhs)
    return hlo.cast(triangular_solve(a, b, lower, adjoint), rhs.dtype)


@legalizes("MatrixSolve", "BatchMatrixSolve")
def matrix_solve(matrix: Value, rhs: Value, *, adjoint: bool) -> Value:
    require_square(matrix, "matrix")
    require_system(matrix, rhs)
    if rhs.size == 0:
        return rhs
    factors, order = ops.Lu(hlo.widen(matrix))
    return hlo.cast(lu.solve(factors, order, hlo.widen(rhs), adjoint), rhs.dtype)


@legalizes("MatrixInverse", "BatchMatrixInverse")
def matrix_inverse(a: Value, *, adjoint: bool) -> Value:
    require_square(a)
    return ops.MatrixSolve(a, identity_like(a), adjoint=adjoint)


@legalizes("gradc.pseudo_inverse")
def pseudo_inverse(a: Value) -> Value:
    """Inverts by an Svd. Singular values within the rounding error of the largest count as 0."""
    s, u, v = ops.Svd(a)
    sizes = hlo.real(s)
    is_kept = sizes > sizes[..., :1] * (epsilon(a) * min(a.shape[-2:]))
    is_kept = is_kept | hlo.is_nan(sizes)
    return (v * as_row(hlo.select(is_kept, 1 / s, 0))) @ matrices.adjoint(u)


def _solve_regularized(gram: Value, regularizer: Value, rhs: Value) -> Value:
    factor = ops.Cholesky(gram + hlo.cast(regularizer, gram.dtype) * identity_like(gram))
    halfway = triangular_solve(factor, rhs, lower=True)
    return triangular_solve(factor, halfway, lower=True, adjoint=True)


@legalizes("MatrixSolveLs", "BatchMatrixSolveLs", derivative=EXPANDS)
def least_squares(matrix: Value, rhs: Value, l2_regularizer: Value, *, fast: bool) -> Value:
    """Solves the normal equations if `fast`. Else it takes any rank, and no regularizer."""
    require_system(matrix, rhs)
    require_rank(l2_regularizer, "l2_regularizer", 0)
    a, b = hlo.widen(matrix), hlo.widen(rhs)
    a_adjoint = matrices.adjoint(a)
    if a.size == 0:
        solution = a_adjoint @ b
    elif not fast:
        solution = call("gradc.pseudo_inverse", a)[0] @ b
    elif a.shape[-2] >= a.shape[-1]:
        solution = _solve_regularized(a_adjoint @ a, l2_regularizer, a_adjoint @ b)
    else:
        solution = a_adjoint @ _solve_regularized(a @ a_adjoint, l2_regularizer, b)
    return hlo.cast(solution, rhs.dtype)
