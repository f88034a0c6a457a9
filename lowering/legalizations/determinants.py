"""Determinants of batches of matrices, and the cofactors that are their gradient."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Value, call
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
    with_diagonal,
)
from ..primitives.triangular import triangular_solve
from ..registry import legalizes
from ..shapes import require_shape


def _sign_and_log(pivots: Value, sign: Value) -> tuple[Value, Value]:
    sign = sign * hlo.reduce_prod(hlo.sign(pivots), [-1])
    return sign, hlo.cast(hlo.reduce_sum(hlo.log(hlo.abs(pivots)), [-1]), pivots.dtype)


def _product(pivots: Value, sign: Value) -> Value:
    # The plain product is the more exact, unless it left the dtype's range on the way.
    product = sign * hlo.reduce_prod(pivots, [-1])
    sign, log = _sign_and_log(pivots, sign)
    is_in_range = hlo.is_finite(hlo.log(hlo.abs(product)))
    return hlo.select(is_in_range, product, sign * hlo.exp(log))


@legalizes("MatrixDeterminant", "BatchMatrixDeterminant")
def determinant(a: Value) -> Value:
    require_square(a)
    factors, order = ops.Lu(hlo.widen(a))
    return hlo.cast(_product(diagonal(factors), lu.permutation_sign(order, factors)), a.dtype)


@legalizes("LogMatrixDeterminant")
def log_determinant(a: Value) -> Sequence[Value]:
    require_square(a)
    factors, order = ops.Lu(hlo.widen(a))
    results = _sign_and_log(diagonal(factors), lu.permutation_sign(order, factors))
    return [hlo.cast(result, a.dtype) for result in results]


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
    scale = _product(scales, lu.permutation_sign(order, scales))
    of_upper = of_upper * (as_matrix(scale) / as_column(scales))
    shuffled = triangular_solve(
        factors, adjoint(of_upper), lower=True, adjoint=True, unit_diagonal=True
    )
    return adjoint(lu.restore_rows(shuffled, order))


def _products_without_pairs(s: Value) -> Value:
    """Returns, for i < j, the product of decreasing singular values without s[i] and s[j]."""

    def last_over(position: int) -> Value:
        """Divides by no more than it must: with s[i] of 0, every later value is 0 too."""
        return hlo.select(hlo.equal(s, 0), 1, as_column(s[..., position]) / s)

    leading = as_matrix(_product(s[..., :-2], hlo.constant(1, s.dtype)))
    return upper_triangle(leading * as_column(last_over(-2)) * as_row(last_over(-1)), strict=True)


@legalizes("gradc.adjugate_derivative")
def adjugate_derivative(a: Value, direction: Value) -> Value:
    """Returns the adjugate's derivative along a direction, at any rank.

    For A = U S V^H, adj(A + E) is det(U V^H) V adj(S + U^H E V) U^H, and S is diagonal.
    """
    require_square(a)
    require_shape(direction, "direction", a.shape)
    if a.shape[-1] < 2:
        return hlo.zeros_like(a)
    s, u, v = call("gradc.svd", a)
    above = hlo.cast(_products_without_pairs(s), a.dtype)
    products, turned = above + adjoint(above), adjoint(u) @ direction @ v
    slopes = with_diagonal(-products * turned, products @ as_column(diagonal(turned)))
    return as_matrix(ops.MatrixDeterminant(u @ adjoint(v))) * (v @ slopes @ adjoint(u))
