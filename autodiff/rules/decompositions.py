"""Derivatives of matrix factors, eigenvalues and singular values.

An eigenvector or a pair of singular vectors is defined only up to a phase. These rules take that
phase to stand still, and the ops that call the internal ones go on to fix it.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value, call
from ...lowering import hlo, ops
from ...lowering.legalizations.decompositions import pull_back_cholesky
from ...lowering.linalg.lu import restore_rows
from ...lowering.linalg.matrices import (
    adjoint,
    as_column,
    as_row,
    diagonal_matrix,
    halved_lower,
    hermitian_from_lower,
    identity_like,
    lower_triangle,
    one_if_zero,
    real_part,
    reciprocal_or_zero,
    upper_triangle,
    with_diagonal,
)
from ...lowering.numerics.approximations import epsilon
from ...lowering.primitives.triangular import triangular_solve
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, reverse_rule
from ..reverse_mode import or_zeros, pull_back_through

_ROUNDINGS = 8  # How far apart equal values may come out, in units in the last place.


@reverse_rule("stablehlo.cholesky")
def cholesky_grad(op: Op, dl: Value) -> Cotangents:
    return [halved_lower(pull_back_cholesky(op.result, dl))]


def _over_adjoint(x: Value, upper: Value) -> Value:
    """Returns x U^-H for an upper triangular U."""
    return adjoint(triangular_solve(upper, adjoint(x), lower=False))


def _pull_back_square_lu(lu: Value, seed: Value) -> Value:
    lower, upper = with_diagonal(lower_triangle(lu), 1), upper_triangle(lu)
    from_lower = lower_triangle(adjoint(lower) @ lower_triangle(seed, strict=True), strict=True)
    from_upper = upper_triangle(upper_triangle(seed) @ adjoint(upper))
    halfway = _over_adjoint(from_lower + from_upper, lu)
    return triangular_solve(lu, halfway, lower=True, adjoint=True, unit_diagonal=True)


def _pull_back_lu(lu: Value, seed: Value) -> Value:
    """Returns the cotangent of L U from that of its factors, which are square or tall."""
    rows, n = lu.shape[-2:]
    if rows == n:
        return _pull_back_square_lu(lu, seed)
    # The top square decides U, and the rest of L is the rest of the matrix over U.
    top, rest = lu[..., :n, :], lu[..., n:, :]
    d_rest = _over_adjoint(seed[..., n:, :], top)
    d_top = _pull_back_square_lu(top, seed[..., :n, :] - upper_triangle(adjoint(rest) @ d_rest))
    return ops.ConcatV2([d_top, d_rest], -2)


@reverse_rule("Lu", "gradc.tall_lu")
def lu_grad(op: Op, dlu: Value, _: None) -> Cotangents:
    if dlu.size == 0:
        return [None]
    shuffled = _pull_back_lu(hlo.widen(op.result), hlo.widen(dlu))
    return [hlo.cast(restore_rows(shuffled, op.results[1]), dlu.dtype)]


def _pull_back_tall_qr(q: Value, r: Value, dq: Value, dr: Value) -> Value:
    middle = hermitian_from_lower(r @ adjoint(dr) - adjoint(dq) @ q)
    return _over_adjoint(dq + q @ middle, r)


def _extra_columns(thin: Value) -> Sequence[Value]:
    """Returns the columns of Q - I after the first n, for a Q that is a product of n reflections.

    With W the first n columns of I - Q, and S the top square of W, Q is I - W S^-H W^H.
    """
    n = thin.shape[-1]
    w = identity_like(thin) - thin
    return [-(w @ ops.MatrixSolve(w[..., :n, :], adjoint(w[..., n:, :]), adjoint=True))]


def _pull_back_qr(a: Value, q: Value, r: Value, dq: Value | None, dr: Value | None) -> Value:
    rows, n = a.shape[-2:]
    has_extra_seeds = dq is not None and q.shape[-1] > n
    dq, dr = or_zeros(dq, q), upper_triangle(or_zeros(dr, r))
    if rows < n:
        # The left square decides Q, and the rest of R is Q^H times the rest of A.
        d_rest = dr[..., rows:]
        dq = dq + a[..., rows:] @ adjoint(d_rest)
        d_square = _pull_back_tall_qr(q, r[..., :rows], dq, dr[..., :rows])
        return ops.ConcatV2([d_square, q @ d_rest], -1)
    thin, d_thin = q[..., :n], dq[..., :n]
    if has_extra_seeds:
        (through_extra,) = pull_back_through(_extra_columns, [thin], [dq[..., n:]])
        d_thin = d_thin + or_zeros(through_extra, thin)
    return _pull_back_tall_qr(thin, r[..., :n, :], d_thin, dr[..., :n, :])


@reverse_rule("gradc.qr")
def qr_grad(op: Op, dq: Value | None, dr: Value | None) -> Cotangents:
    q, r = op.results
    return [_pull_back_qr(op.operands[0], q, r, dq, dr)]


@reverse_rule("gradc.reflectors")
def reflectors_grad(op: Op, d_packed: Value | None, d_taus: Value | None) -> Cotangents:
    """Goes through Q and R. The vs are the L of I - Q, and the taus are the diagonal of its U."""
    (a,), (packed, taus) = op.operands, op.results
    rows, n = a.shape[-2], taus.shape[-1]
    q, r = call("gradc.qr", a, width=n, always_reflects=False)
    upper = triangular_solve(
        packed[..., :n, :n], (identity_like(q) - q)[..., :n, :], lower=True, unit_diagonal=True
    )
    lu = lower_triangle(packed[..., :n], True) + hlo.pad_axis(
        upper_triangle(upper), -2, 0, rows - n
    )
    # A tau of 0 is a reflection that was skipped, which does not move.
    d_packed, d_taus = or_zeros(d_packed, packed), or_zeros(d_taus, taus)
    d_pivots = as_row(hlo.select(hlo.equal(taus, 0), 0, d_taus))
    seed = with_diagonal(lower_triangle(d_packed[..., :n]), d_pivots)
    dq = -_pull_back_lu(with_diagonal(lu, as_row(one_if_zero(taus))), seed)
    return [_pull_back_qr(a, q, r, dq, d_packed[..., :n, :])]


def _inverse_gaps(values: Value) -> Value:
    """1 / (values[j] - values[i]). As in TensorFlow, vectors of equal values do not mix."""
    gaps, sizes = as_row(values) - as_column(values), hlo.abs(values)
    is_rounding = hlo.abs(gaps) < as_row(sizes * (_ROUNDINGS * epsilon(sizes)))
    return reciprocal_or_zero(hlo.select(is_rounding | hlo.move_axis(is_rounding, -1, -2), 0, gaps))


def _diagonal_seed(d_values: Value | None, values: Value, vectors: Value) -> Value:
    return diagonal_matrix(hlo.cast(or_zeros(d_values, values), vectors.dtype))


@reverse_rule("gradc.eigh")
def eigh_grad(op: Op, de: Value | None, dv: Value | None) -> Cotangents:
    e, v = op.results
    middle = _diagonal_seed(de, e, v)
    if dv is not None:
        middle = middle + hlo.cast(_inverse_gaps(e), v.dtype) * (adjoint(v) @ dv)
    # Each element below the diagonal also stands for its mirror image, which is not read.
    return [halved_lower(v @ (middle + adjoint(middle)) @ adjoint(v))]


@reverse_rule("gradc.eig")
def eig_grad(op: Op, de: Value | None, dv: Value | None) -> Cotangents:
    e, v = op.results
    middle = _diagonal_seed(de, e, v)
    if dv is not None:
        # A vector keeps its length, so the part of its cotangent that lies along it has no effect.
        across = dv - v * hlo.reduce_sum(conj(v) * dv, [-2], keep_dims=True)
        middle = middle + conj(_inverse_gaps(e)) * (adjoint(v) @ across)
    return [ops.MatrixSolve(v, middle @ adjoint(v), adjoint=True)]


@reverse_rule("gradc.svd")
def svd_grad(op: Op, ds: Value | None, du: Value | None, dv: Value | None) -> Cotangents:
    s, u, v = op.results
    middle = _diagonal_seed(ds, s, v)
    s = hlo.cast(s, v.dtype)
    # In two factors, 1 / (s[j]^2 - s[i]^2) needs no squares, which could leave the dtype's range.
    gaps, sums = _inverse_gaps(s), reciprocal_or_zero(as_row(s) + as_column(s))
    if dv is not None:
        turn = adjoint(v) @ dv
        middle = middle + (turn - adjoint(turn)) * gaps * (as_column(s) * sums)
    if du is None:
        return [u @ middle @ adjoint(v)]
    turn, inverse = adjoint(u) @ du, as_row(reciprocal_or_zero(s))
    middle = middle + (turn - adjoint(turn)) * gaps * (as_row(s) * sums)
    middle = with_diagonal(middle, middle + (turn - real_part(turn)) * inverse)
    left = u @ middle
    if u.shape != v.shape:
        left = left + (du - u @ turn) * inverse  # The vectors also leave the space that they span.
    return [left @ adjoint(v)]
