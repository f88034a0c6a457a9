"""Small steps on batches of matrices, whose rows and columns are the last two axes."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Operand, Value
from ...compiler.types import Ints
from .. import hlo, ops
from ..shapes import ANY_RANK, require_rank
from ..shortcuts import conj


def require_matrices(a: Value, name: str = "input") -> None:
    require_rank(a, name, 2, ANY_RANK)


def require_square(a: Value, name: str = "input") -> None:
    require_matrices(a, name)
    if a.shape[-1] != a.shape[-2]:
        raise Error(f"needs operand {name!r} to hold square matrices, but it is {a.type}")


def require_computable(a: Value) -> None:
    """Checks what the algorithms here assume: matrices in single or double precision, not empty."""
    require_matrices(a)
    if a.size == 0 or dtypes.real_part(a.dtype) not in (dtypes.F32, dtypes.F64):
        raise Error(f"needs matrices of f32, f64, c64 or c128 that are not empty, not {a.type}")


def require_system(matrix: Value, rhs: Value) -> None:
    require_matrices(matrix, "matrix")
    if matrix.shape[:-1] != rhs.shape[:-1]:
        raise Error(f"needs the same batch axes and number of rows in {matrix.type} and {rhs.type}")


def real_part(a: Value) -> Value:
    """Returns the real part, in the dtype of `a`."""
    return hlo.cast(hlo.real(a), a.dtype) if dtypes.is_complex(a.dtype) else a


def adjoint(a: Value) -> Value:
    return conj(hlo.move_axis(a, -1, -2))


def as_row(vector: Value) -> Value:
    return hlo.expand_dims(vector, -2)


def as_column(vector: Value) -> Value:
    return hlo.expand_dims(vector, -1)


def as_matrix(scalar: Value) -> Value:
    return hlo.expand_dims(scalar, -2, -1)


def positions(count: int) -> Value:
    return hlo.iota(dtypes.I32, [count])


def offsets(a: Value) -> Value:
    """How far each element lies above the diagonal."""
    return hlo.iota(dtypes.I32, a.shape[-2:], 1) - hlo.iota(dtypes.I32, a.shape[-2:], 0)


def lower_triangle(a: Value, strict: bool = False) -> Value:
    return hlo.select(offsets(a) < 0 if strict else offsets(a) <= 0, a, 0)


def upper_triangle(a: Value, strict: bool = False) -> Value:
    return hlo.select(offsets(a) > 0 if strict else offsets(a) >= 0, a, 0)


def with_diagonal(a: Value, diagonal: Operand) -> Value:
    """`a` with its diagonal taken from something that broadcasts to it."""
    return hlo.select(hlo.equal(offsets(a), 0), diagonal, a)


def identity_like(a: Value, shape: Ints | None = None) -> Value:
    """Identity matrices with the batch axes of `a`, and its shape unless another is given."""
    return with_diagonal(hlo.full((*a.shape[:-2], *(shape or a.shape[-2:])), 0, a.dtype), 1)


def diagonal(a: Value, offset: int = 0) -> Value:
    """For each row, its element `offset` columns to the right of the diagonal, or 0."""
    return hlo.reduce_sum(hlo.select(hlo.equal(offsets(a), offset), a, 0), [-1])


def diagonal_matrix(vector: Value) -> Value:
    return with_diagonal(
        hlo.full((*vector.shape, vector.shape[-1]), 0, vector.dtype), as_row(vector)
    )


def hermitian_part(a: Value) -> Value:
    return (a + adjoint(a)) * 0.5


def hermitian_from_lower(a: Value) -> Value:
    below = lower_triangle(a, strict=True)
    return with_diagonal(below + adjoint(below), real_part(a))


def halved_lower(a: Value) -> Value:
    """The lower triangle with half of the diagonal."""
    return with_diagonal(lower_triangle(a), a * 0.5)


def take_rows(a: Value, order: Value) -> Value:
    """`a[..., order, :]` with an order for each matrix. `a` may also be a batch of vectors."""
    return hlo.gather(a, as_column(order), order.rank - 1)


def one_if_zero(x: Value) -> Value:
    """Replaces 0 by 1, in a divisor whose quotient is unused there, or whose dividend is 0 too."""
    return hlo.select(hlo.equal(x, 0), 1, x)


def reciprocal_or_zero(x: Value) -> Value:
    return hlo.select(hlo.equal(x, 0), 0, 1 / one_if_zero(x))


def phase(x: Value) -> Value:
    """x / |x|, and 1 at 0."""
    return hlo.sign(one_if_zero(x))


def largest_magnitude(a: Value) -> Value:
    """Returns each matrix's largest absolute value, as a real matrix of one element."""
    return hlo.reduce_max(hlo.abs(a), [-2, -1], keep_dims=True)


def normalized(a: Value) -> tuple[Value, Value]:
    """`a` over its largest magnitude, so that squares of its elements fit; and that divisor."""
    scale = hlo.cast(one_if_zero(largest_magnitude(a)), a.dtype)
    return a / scale, scale


def norms(x: Value) -> Value:
    """The length of each vector along the last axis, which is kept. No square overflows."""
    sizes = hlo.abs(x)
    scale = one_if_zero(hlo.reduce_max(sizes, [-1], keep_dims=True))
    return ops.EuclideanNorm(sizes / scale, -1, keep_dims=True) * scale
