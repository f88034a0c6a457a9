"""Products of matrices and vectors."""

from __future__ import annotations

import string

from ...compiler.dtypes import DType
from ...compiler.errors import Error, SizeMismatchError
from ...compiler.ir import Value
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import ANY_RANK, broadcast_shapes, require_rank, require_shape
from ..shortcuts import conj
from ..traits import EXPANDS
from .einsum import Labelled, contract


@legalizes("MatMul")
def matmul(a: Value, b: Value, *, transpose_a: bool, transpose_b: bool) -> Value:
    require_rank(a, "a", 2)
    require_rank(b, "b", 2)
    a_axis, b_axis = 0 if transpose_a else 1, 1 if transpose_b else 0
    _check_inner_sizes(a, b, a_axis, b_axis)
    return hlo.dot_general(a, b, [a_axis], [b_axis])


def _check_inner_sizes(x: Value, y: Value, x_axis: int, y_axis: int) -> None:
    first, second = x.shape[x_axis], y.shape[y_axis]
    if first != second:
        cause = f"cannot multiply {x.type} by {y.type}: {first} is not {second}"
        raise SizeMismatchError(cause, first, second)


@legalizes("SparseMatMul", derivative=EXPANDS)
def sparse_matmul(a: Value, b: Value, *, transpose_a: bool, transpose_b: bool) -> Value:
    """Multiplies dense matrices. That they hold many zeros is only a hint."""
    a, b = hlo.widen(a), hlo.widen(b)
    return ops.MatMul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


def _labelled_matrices(x: Value, rows_and_columns: str, adjoint: bool) -> Labelled:
    batch = string.ascii_letters[: x.rank - 2][::-1]  # Lined up from the last, as in broadcasting.
    if not adjoint:
        return Labelled(x, batch + rows_and_columns)
    return Labelled(conj(x), batch + rows_and_columns[::-1])


@legalizes("BatchMatMul", broadcasts=False)
@legalizes("BatchMatMulV2", broadcasts=True)
def batch_matmul(x: Value, y: Value, *, adj_x: bool, adj_y: bool, broadcasts: bool) -> Value:
    require_rank(x, "x", 2, ANY_RANK)
    require_rank(y, "y", 2, ANY_RANK)
    _check_inner_sizes(x, y, -2 if adj_x else -1, -1 if adj_y else -2)
    if not broadcasts and x.shape[:-2] != y.shape[:-2]:
        raise Error(f"needs equal batch axes, not {x.type} and {y.type}; BatchMatMulV2 broadcasts")
    broadcast_shapes(x.shape[:-2], y.shape[:-2])
    left, right = _labelled_matrices(x, "01", adj_x), _labelled_matrices(y, "12", adj_y)
    return contract(left, right, max(left.labels, right.labels, key=len)[:-2] + "02")


@legalizes("BatchMatMulV3", derivative=EXPANDS)
def batch_matmul_v3(x: Value, y: Value, *, adj_x: bool, adj_y: bool, Tout: DType) -> Value:
    return ops.BatchMatMulV2(hlo.cast(x, Tout), hlo.cast(y, Tout), adj_x=adj_x, adj_y=adj_y)


@legalizes("@")
def numpy_matmul(x: Value, y: Value) -> Value:
    """Multiplies as NumPy's `@` does: a vector is a row on the left and a column on the right."""
    if 0 in (x.rank, y.rank):
        raise Error(f"@ cannot multiply {x.type} by {y.type}; use * for a scalar")
    left = ops.Reshape(x, hlo.sizes([1, x.size])) if x.rank == 1 else x
    right = ops.Reshape(y, hlo.sizes([y.size, 1])) if y.rank == 1 else y
    is_batched = max(x.rank, y.rank) > 2
    product = ops.BatchMatMulV2(left, right) if is_batched else ops.MatMul(left, right)
    columns = y.shape[-1:] if y.rank > 1 else ()
    shape = product.shape[:-2] + x.shape[-2:-1] + columns
    return product if shape == product.shape else ops.Reshape(product, hlo.sizes(shape))


@legalizes("Cross", derivative=EXPANDS)
def cross(a: Value, b: Value) -> Value:
    require_shape(a, "a", (*a.shape[:-1], 3))
    require_shape(b, "b", a.shape)
    (a0, a1, a2), (b0, b1, b2) = (
        hlo.split(hlo.widen(operand), -1, [1, 1, 1]) for operand in (a, b)
    )
    terms = [(a1, b2, a2, b1), (a2, b0, a0, b2), (a0, b1, a1, b0)]
    parts = [hlo.subtract(hlo.multiply(p, q), hlo.multiply(r, s)) for p, q, r, s in terms]
    return hlo.cast(hlo.concatenate(parts, a.rank - 1), a.dtype)
