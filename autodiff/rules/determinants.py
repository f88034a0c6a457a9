"""Derivatives of determinants."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value, call
from ...lowering import hlo, ops
from ...lowering.linalg.matrices import (
    adjoint,
    as_matrix,
    diagonal,
    identity_like,
    real_part,
    with_diagonal,
)
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, reverse_rule
from ..reverse_mode import or_zeros, pull_back_through


def _small_cofactors(a: Value) -> Value:
    """Computes cofactors up to 3 by 3 as polynomials, whose derivatives are right at any rank."""
    n = a.shape[-1]
    padded = hlo.pad_axis(hlo.pad_axis(a, -1, 0, 3 - n), -2, 0, 3 - n)
    padded = padded + with_diagonal(hlo.zeros_like(padded), [0] * n + [1] * (3 - n))
    tiled = ops.ConcatV2([ops.ConcatV2([padded, padded], -1)] * 2, -2)

    def ahead(rows: int, columns: int) -> Value:
        return tiled[..., rows : rows + n, columns : columns + n]

    return ahead(1, 1) * ahead(2, 2) - ahead(1, 2) * ahead(2, 1)


@reverse_rule("MatrixDeterminant", "BatchMatrixDeterminant")
def determinant_grad(op: Op, dy: Value) -> Cotangents:
    a = hlo.widen(op.operands[0])
    if a.size == 0:
        return [None]
    is_small = a.shape[-1] <= 3
    slopes = conj(_small_cofactors(a)) if is_small else adjoint(call("gradc.adjugate", a)[0])
    return [as_matrix(dy) * hlo.cast(slopes, dy.dtype)]


def _pull_back_adjugate(a: Value, dy: Value) -> Value:
    return adjoint(call("gradc.adjugate_derivative", a, adjoint(dy))[0])


@reverse_rule("gradc.adjugate")
def adjugate_grad(op: Op, dy: Value) -> Cotangents:
    return [_pull_back_adjugate(op.operands[0], dy)]


@reverse_rule("gradc.adjugate_derivative")
def adjugate_derivative_grad(op: Op, dy: Value) -> Cotangents:
    """Differentiates the product rule on det(A) A^-1, which is not finite at a singular A."""
    a, direction = op.operands

    def by_inverse(a: Value) -> list[Value]:
        moved = call("gradc.adjugate", a)[0] @ direction
        trace = as_matrix(hlo.reduce_sum(diagonal(moved), [-1]))
        return [(trace * identity_like(a) - moved) @ ops.MatrixInverse(a)]

    return [*pull_back_through(by_inverse, [a], [dy]), _pull_back_adjugate(a, dy)]


@reverse_rule("LogMatrixDeterminant")
def log_determinant_grad(op: Op, dsign: Value | None, dlog: Value | None) -> Cotangents:
    (a,), (sign, log) = op.operands, op.results
    if dlog is None and not dtypes.is_complex(a.dtype):
        return [None]
    weight = real_part(or_zeros(dlog, log))
    if dsign is not None and dtypes.is_complex(a.dtype):
        # The sign turns with the imaginary part of the determinant's logarithm.
        weight = weight + hlo.complex(0, hlo.imag(dsign * conj(sign)))
    return [as_matrix(weight) * ops.MatrixInverse(a, adjoint=True)]
