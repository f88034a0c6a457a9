"""Factors, eigenvalues and singular values of batches of matrices.

The internal ops hold the iterations and have derivative rules. TensorFlow's ops add what can be
differentiated as it stands: the choice of phases, the extra columns, and the casts.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Value, call
from .. import hlo, ops
from ..linalg import householder, jacobi, lu, schur
from ..linalg.matrices import (
    adjoint,
    as_row,
    diagonal,
    halved_lower,
    hermitian_from_lower,
    identity_like,
    lower_triangle,
    norms,
    phase,
    require_computable,
    require_matrices,
    require_square,
    take_rows,
)
from ..numerics.approximations import epsilon
from ..primitives.sorting import argsort
from ..primitives.triangular import cholesky, triangular_solve
from ..registry import legalizes
from ..shapes import require_shape
from ..shortcuts import conj
from ..traits import EXPANDS


def _cast_all(values: Sequence[Value], dtype: DType) -> list[Value]:
    return [hlo.cast(value, dtype) for value in values]


def _left_out(dtype: DType) -> Value:
    """Returns the empty tensor that stands for a result that was not asked for."""
    return hlo.full([0], 0, dtype)


@legalizes("Cholesky", "BatchCholesky", derivative=EXPANDS)
def cholesky_factor(a: Value) -> Value:
    require_square(a)
    if a.size == 0:
        return a
    return hlo.cast(lower_triangle(cholesky(hermitian_from_lower(hlo.widen(a)))), a.dtype)


def pull_back_cholesky(factor: Value, cotangent: Value) -> Value:
    """Twice the Hermitian cotangent of L L^H, from that of L (Murray, arXiv:1602.07527)."""
    factor = lower_triangle(factor)
    middle = halved_lower(adjoint(factor) @ lower_triangle(cotangent))
    halfway = triangular_solve(factor, middle + adjoint(middle), lower=True, adjoint=True)
    return triangular_solve(factor, adjoint(halfway), lower=True, adjoint=True)


@legalizes("CholeskyGrad", "BatchCholeskyGrad", derivative=EXPANDS)
def cholesky_grad(factor: Value, grad: Value) -> Value:
    require_square(factor, "l")
    require_shape(grad, "grad", factor.shape)
    return hlo.cast(pull_back_cholesky(hlo.widen(factor), hlo.widen(grad)) * 0.5, grad.dtype)


@legalizes("Lu")
def lu_factors(a: Value, *, output_idx_type: DType) -> Sequence[Value]:
    require_square(a)
    if a.size == 0:
        return a, hlo.full(a.shape[:-1], 0, output_idx_type)
    factors, order = lu.factor(hlo.widen(a))
    return hlo.cast(factors, a.dtype), hlo.cast(order, output_idx_type)


def _require_tall(a: Value) -> None:
    require_computable(a)
    if a.shape[-2] < a.shape[-1]:
        raise Error(f"needs square or tall matrices, not {a.type}")


@legalizes("gradc.tall_lu")
def tall_lu(a: Value) -> Sequence[Value]:
    _require_tall(a)
    return lu.factor(a)


@legalizes("gradc.reflectors")
def reflectors(a: Value) -> Sequence[Value]:
    """Returns the QR decomposition as LAPACK's geqrf does."""
    require_computable(a)
    return householder.reflectors(a)


@legalizes("gradc.qr")
def householder_qr(a: Value, *, width: int, always_reflects: bool) -> Sequence[Value]:
    require_computable(a)
    if width not in (a.shape[-2], min(a.shape[-2:])):
        raise Error(f"cannot take {width} columns of the Q of {a.type}")
    return householder.qr(a, width, always_reflects)


@legalizes("Qr", derivative=EXPANDS)
def qr(a: Value, *, full_matrices: bool) -> Sequence[Value]:
    require_matrices(a)
    rows, columns = a.shape[-2:]
    width = rows if full_matrices else min(rows, columns)
    if a.size == 0:
        return identity_like(a, (rows, width)), hlo.slice_axis(a, -2, 0, width)
    return _cast_all(call("gradc.qr", hlo.widen(a), width=width, always_reflects=False), a.dtype)


def _standard_phases(vectors: Value) -> Value:
    """The factors that make the largest element of each column real and positive."""
    columns = hlo.move_axis(vectors, -1, -2)
    indices = hlo.expand_dims(ops.ArgMax(hlo.abs(columns), -1, output_type=dtypes.I32), -1)
    return as_row(conj(phase(hlo.gather(columns, indices, columns.rank - 1))))


@legalizes("gradc.eigh")
def jacobi_eigh(a: Value) -> Sequence[Value]:
    require_computable(a)
    require_square(a)
    return jacobi.eigh(hermitian_from_lower(a))


@legalizes("SelfAdjointEigV2", "BatchSelfAdjointEigV2", derivative=EXPANDS)
def self_adjoint_eig(a: Value, *, compute_v: bool) -> Sequence[Value]:
    require_square(a)
    if a.size == 0:
        e, v = hlo.full(a.shape[:-1], 0, a.dtype), a
    else:
        e, v = call("gradc.eigh", hlo.widen(a))
        v = v * _standard_phases(v)
    return _cast_all([e, v if compute_v else _left_out(a.dtype)], a.dtype)


@legalizes("SelfAdjointEig", "BatchSelfAdjointEig", derivative=EXPANDS)
def stacked_self_adjoint_eig(a: Value) -> Value:
    """Returns the eigenvalues as the first row, and an eigenvector in each further row."""
    e, v = ops.SelfAdjointEigV2(a)
    return ops.ConcatV2([as_row(e), adjoint(v)], -2)


@legalizes("gradc.eig")
def schur_eig(a: Value) -> Sequence[Value]:
    """Eigenvalues in order of magnitude, and eigenvectors of length 1."""
    require_computable(a)
    require_square(a)
    if not dtypes.is_complex(a.dtype):
        raise Error(f"needs complex matrices, not {a.type}")
    t, z = schur.schur(a)
    values = diagonal(t)
    # Rounding must not decide the order of a conjugate pair.
    order = argsort(hlo.abs(values) + hlo.imag(values) * epsilon(t) ** 0.5)
    rows = take_rows(adjoint(z @ schur.triangular_eigenvectors(t)), order)
    return take_rows(values, order), adjoint(rows / hlo.cast(norms(rows), t.dtype))


@legalizes("Eig", derivative=EXPANDS)
def eig(a: Value, *, compute_v: bool, Tout: DType) -> Sequence[Value]:
    require_square(a)
    if Tout != dtypes.complex_of(a.dtype):
        raise Error(f"needs Tout to be as precise as {a.type}, not {dtypes.name_of(Tout)}")
    a = hlo.cast(a, Tout)
    if a.size == 0:
        e, v = hlo.full(a.shape[:-1], 0, Tout), a
    else:
        e, v = call("gradc.eig", a)
        v = v * _standard_phases(v)
    return e, v if compute_v else _left_out(Tout)


@legalizes("gradc.svd")
def jacobi_svd(a: Value) -> Sequence[Value]:
    _require_tall(a)
    return jacobi.svd(a)


def _completed(u: Value) -> Value:
    """The orthonormal columns of `u`, and enough more of them to make it square."""
    rows, columns = u.shape[-2:]
    if rows == columns:
        return u
    # Skipping a reflection would make the new columns jump where `u` has a column of the identity.
    q, _ = call("gradc.qr", u, width=rows, always_reflects=True)
    return ops.ConcatV2([u, q[..., columns:]], -1)


def _tall_svd(a: Value, full_matrices: bool) -> Sequence[Value]:
    batch, (rows, columns) = a.shape[:-2], a.shape[-2:]
    if a.size == 0:
        u = identity_like(a, (rows, rows if full_matrices else columns))
        return hlo.full((*batch, columns), 0, a.dtype), u, identity_like(a, (columns, columns))
    s, u, v = call("gradc.svd", a)
    phases = _standard_phases(v)
    return s, _completed(u * phases) if full_matrices else u * phases, v * phases


@legalizes("Svd", "BatchSvd", derivative=EXPANDS)
def svd(a: Value, *, compute_uv: bool, full_matrices: bool) -> Sequence[Value]:
    require_matrices(a)
    if a.shape[-2] >= a.shape[-1]:
        s, u, v = _tall_svd(hlo.widen(a), full_matrices)
    else:
        s, v, u = _tall_svd(adjoint(hlo.widen(a)), full_matrices)
    if not compute_uv:
        u = v = _left_out(a.dtype)
    return _cast_all([s, u, v], a.dtype)
