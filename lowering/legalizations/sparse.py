"""Ops that combine a sparse tensor, given as indices, values and a shape, with a dense one."""

from __future__ import annotations

from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import format_shape
from .. import hlo, ops
from ..bounded.sizes import as_sizes, assume_size
from ..folding import known, static_ints
from ..indices import check_constant_indices
from ..registry import legalizes
from ..shapes import require_rank, require_shape
from ..shortcuts import conj
from ..sparse_indices import check_sparse
from ..traits import EXPANDS


@legalizes("SparseTensorDenseAdd", derivative=EXPANDS)
def sparse_dense_add(a_indices: Value, a_values: Value, a_shape: Value, b: Value) -> Value:
    require_shape(a_shape, "a_shape", [b.rank])
    check_sparse("a_", a_indices, a_values, a_shape)
    if known(a_shape) is not None:
        require_shape(b, "b", static_ints(a_shape))
    return ops.TensorScatterAdd(b, a_indices, a_values)


@legalizes("SparseTensorDenseMatMul", derivative=EXPANDS)
def sparse_dense_matmul(
    a_indices: Value, a_values: Value, a_shape: Value, b: Value, *, adjoint_a: bool, adjoint_b: bool
) -> Value:
    """Scales a row of `b` by each stored element, and adds it to a row of the product."""
    require_shape(a_shape, "a_shape", [2])
    check_sparse("a_", a_indices, a_values, a_shape)
    require_rank(b, "b", 2)
    shape = as_sizes(a_shape)
    check_constant_indices(a_indices, shape)
    rows, columns = ops.Unpack(a_indices, num=2, axis=1)
    if adjoint_a:
        shape, rows, columns = shape[::-1], columns, rows
        a_values = conj(a_values)
    if adjoint_b:
        b = ops.ConjugateTranspose(b, [1, 0])
    b = assume_size(b, 0, shape[1])
    if shape[1] != b.shape[0]:
        sizes = f"{shape[1]} is not {b.shape[0]}"
        raise Error(f"cannot multiply a sparse {format_shape(shape)} by {b.type}: {sizes}")
    terms = ops.ExpandDims(hlo.widen(a_values), 1) * ops.Gather(hlo.widen(b), columns)
    return hlo.cast(ops.UnsortedSegmentSum(terms, rows, hlo.sizes(shape[0])), b.dtype)
