"""The square root, logarithm and exponential of batches of matrices."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.ir import Value
from .. import hlo
from ..linalg.matrices import (
    adjoint,
    identity_like,
    largest_magnitude,
    require_square,
    with_diagonal,
)
from ..linalg.schur import schur, triangular_square_root
from ..numerics.approximations import epsilon
from ..primitives.triangular import triangular_solve
from ..registry import legalizes

_TAYLOR_TERMS = 18  # 1 / 19! is below the rounding error of f64.
_QUADRATURE_POINTS = 8  # Exact to f64 for log(1 + x), where the norm of x is at most _NEAR_ONE.
_NEAR_ONE = 0.25
_MOST_ROOTS = 64


def _one_norm(a: Value) -> Value:
    column_sums = hlo.reduce_sum(hlo.abs(a), [-2], keep_dims=True)
    return hlo.reduce_max(column_sums, [-1], keep_dims=True)


def _anywhere(condition: Value) -> Value:
    return hlo.reduce_any(condition, range(condition.rank))


def _square_root(a: Value) -> Value:
    t, z = schur(a)
    root = z @ triangular_square_root(t) @ adjoint(z)
    if dtypes.is_complex(a.dtype):
        return root
    # A negative eigenvalue leaves no real principal root, unless it is a 0 with rounding error.
    allowed = largest_magnitude(root) * math.sqrt(10 * a.shape[-1] * epsilon(a))
    return hlo.select(largest_magnitude(hlo.imag(root)) <= allowed, hlo.real(root), math.nan)


def _logarithm(a: Value) -> Value:
    """Takes square roots until the Schur form is near 1, where a Padé approximant is exact."""
    t, z = schur(a)
    one = identity_like(t)

    def is_far(root: Value, count: Value) -> Value:
        return (_one_norm(root - one) > _NEAR_ONE) & (count < _MOST_ROOTS)

    def take_root(root: Value, count: Value) -> Sequence[Value]:
        far = is_far(root, count)
        return [
            hlo.select(far, triangular_square_root(root), root),
            hlo.select(far, count + 1, count),
        ]

    start = [t, hlo.zeros_like(_one_norm(t))]
    root, count = hlo.while_loop(lambda *state: _anywhere(is_far(*state)), take_root, start)
    # log(1 + x) is the integral of x / (1 + s x) for s from 0 to 1.
    points, weights = np.polynomial.legendre.leggauss(_QUADRATURE_POINTS)
    shape = (-1,) + (1,) * t.rank
    s = hlo.constant(((points + 1) / 2).reshape(shape).astype(t.dtype))
    ds = hlo.constant((weights / 2).reshape(shape).astype(t.dtype))
    x = root - one
    integral = hlo.reduce_sum(triangular_solve(one + s * x, ds * x, lower=False), [0])
    log = with_diagonal(integral * hlo.cast(2**count, t.dtype), hlo.log(t))
    return z @ log @ adjoint(z)


def _exponential(a: Value) -> Value:
    """Halves the matrix until its norm is at most 1, sums Taylor's series, and squares back."""
    norm, one = _one_norm(a), identity_like(a)
    halvings = hlo.ceil(hlo.log(hlo.maximum(norm, 1)) / math.log(2))
    halvings = hlo.select(hlo.is_finite(norm), halvings, math.nan)
    small = a * hlo.cast(0.5**halvings, a.dtype)

    def add_term(step: Value, total: Value) -> Sequence[Value]:
        return [one + small @ total / hlo.cast(_TAYLOR_TERMS - step, a.dtype)]

    def square(left: Value, x: Value) -> Sequence[Value]:
        return [left - 1, hlo.select(left > 0, x @ x, x)]

    (series,) = hlo.for_loop(_TAYLOR_TERMS, add_term, [one])
    return hlo.while_loop(lambda left, _: _anywhere(left > 0), square, [halvings, series])[1]


@legalizes("MatrixSquareRoot", function=_square_root)
@legalizes("MatrixLogarithm", function=_logarithm)
@legalizes("MatrixExponential", function=_exponential)
def matrix_function(a: Value, *, function: Callable[[Value], Value]) -> Value:
    require_square(a)
    return hlo.cast(function(hlo.widen(a)), a.dtype) if a.size != 0 else a
