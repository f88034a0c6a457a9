"""Determinants of batches of matrices, and the cofactors that are their gradient."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Value
from .. import hlo, ops
from ..linalg import lu
from ..linalg.matrices import (
    adjoint,
    as_column,
    as_matrix,
    as_row,
    diagonal,
    one_if_zero,
    positions,
    require_square,
    upper_triangle,
)
from ..primitives.triangular import triangular_solve
from ..registry import legalizes


def _sign_and_log(pivots: Value, order: Value) -> tuple[Value, Value]:
    sign = lu.permutation_sign(order, pivots) * hlo.reduce_prod(hlo.sign(pivots), [-1])
    return sign, hlo.cast(hlo.reduce_sum(hlo.log(hlo.abs(pivots)), [-1]), pivots.dtype)


def _determinant(pivots: Value, order: Value) -> Value:
    # The plain product is the more exact, unless it left the dtype's range on the way.
    product = lu.permutation_sign(order, pivots) * hlo.reduce_prod(pivots, [-1])
    sign, log = _sign_and_log(pivots, order)
    is_in_range = hlo.is_finite(hlo.log(hlo.abs(product)))
    return hlo.select(is_in_range, product, sign * hlo.exp(log))


@legalizes("MatrixDeterminant", "BatchMatrixDeterminant")
def determinant(a: Value) -> Value:
    require_square(a)
    factors, order = ops.Lu(hlo.widen(a))
    return hlo.cast(_determinant(diagonal(factors), order), a.dtype)


@legalizes("LogMatrixDeterminant")
def log_determinant(a: Value) -> Sequence[Value]:
    require_square(a)
    factors, order = ops.Lu(hlo.widen(a))
    return [hlo.cast(result, a.dtype) for result in _sign_and_log(diagonal(factors), order)]


def _triangular_adjugate(upper: Value) -> Value:
    """Computes an upper triangle's adjugate a row and a column at a time, with no division.

    adj([[U, u], [0, d]]) is [[d adj(U), -adj(U) u], [0, det(U)]].
    """
    indices = positions(upper.shape[-1])

    def border(k: Value, adjugate: Value, det: Value) -> Sequence[Value]:
        column = hlo.read_at(upper, k, -1)
        pivot = as_column(hlo.read_at(column, k, -1))
        is_diagonal = hlo.equal(indices, k)
        added = hlo.select(is_diagonal, det, -hlo.reduce_sum(adjugate * as_row(column), [-1]))
        return [hlo.write_at(adjugate * as_column(pivot), k, added, -1), det * pivot]

    start = [hlo.zeros_like(upper), hlo.full((*upper.shape[:-2], 1), 1, upper.dtype)]
    return hlo.for_loop(upper.shape[-1], border, start)[0]


@legalizes("gradc.adjugate")
def adjugate(a: Value) -> Value:
    """det(a) times the inverse of `a`, which is a polynomial and so exists at any rank."""
    factors, order = ops.Lu(a)
    # With each pivot scaled to 1 or left at 0, no product of pivots leaves the dtype's range.
    scales = one_if_zero(diagonal(factors))
    of_upper = _triangular_adjugate(upper_triangle(factors) / as_row(scales))
    of_upper = of_upper * (as_matrix(_determinant(scales, order)) / as_column(scales))
    shuffled = triangular_solve(
        factors, adjoint(of_upper), lower=True, adjoint=True, unit_diagonal=True
    )
    return adjoint(lu.restore_rows(shuffled, order))
