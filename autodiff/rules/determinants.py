"""Derivatives of determinants."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.ir import Op, Value, call
from ...lowering import hlo, ops
from ...lowering.linalg.matrices import adjoint, as_matrix, real_part, with_diagonal
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, reverse_rule
from ..reverse_mode import or_zeros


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


@reverse_rule("gradc.adjugate")
def adjugate_grad(op: Op, dy: Value) -> Cotangents:
    """Applies the product rule to det(A) A^-1. At a singular matrix it is not finite."""
    inverse = ops.MatrixInverse(op.operands[0], adjoint=True)
    along = hlo.reduce_sum(dy * conj(op.result), [-2, -1], keep_dims=True)
    return [along * inverse - inverse @ dy @ adjoint(op.result)]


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
