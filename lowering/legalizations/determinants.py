"""Determinants of batches of matrices, and the cofactors that are their gradient."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler.ir import Value
from .. import hlo, ops
from ..linalg import lu
from ..linalg.matrices import (
    as_matrix,
    as_row,
    diagonal,
    epsilon,
    identity_like,
    require_square,
    with_diagonal,
)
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
    return [hlo.cast(each, a.dtype) for each in _sign_and_log(diagonal(factors), order)]


@legalizes("gradc.adjugate")
def adjugate(a: Value) -> Value:
    """det(a) times the inverse of `a`, which has a limit where `a` is singular.

    A pivot of 0 is made tiny instead. It cancels between the two factors, and what is left of it
    is below rounding error.
    """
    factors, order = ops.Lu(a)
    pivots = diagonal(factors)
    is_zero = hlo.equal(pivots, 0)
    smallest = hlo.reduce_min(hlo.select(is_zero, math.inf, hlo.abs(pivots)), [-1], keep_dims=True)
    tiny = hlo.select(hlo.is_finite(smallest), smallest, epsilon(a)) * epsilon(a)
    pivots = hlo.select(is_zero, hlo.cast(tiny, a.dtype), pivots)
    inverse = lu.solve(with_diagonal(factors, as_row(pivots)), order, identity_like(a))
    return as_matrix(_determinant(pivots, order)) * inverse
