"""Orders and compares the indices of sparse tensors: matrices with a row for each entry."""

from __future__ import annotations

from ..compiler import dtypes
from ..compiler.ir import Value
from ..compiler.sizes import NeedsSizeError, is_symbolic
from . import hlo, ops
from .indices import as_points, read
from .primitives.sorting import argsort
from .shapes import require_rank, require_shape


def check_sparse(prefix: str, indices: Value, values: Value, shape: Value) -> int:
    """Checks the three operands that make a sparse tensor, and returns its rank."""
    require_rank(values, f"{prefix}values", 1)
    require_rank(shape, f"{prefix}shape", 1)
    if is_symbolic(shape.size):
        raise NeedsSizeError(shape.size)
    require_shape(indices, f"{prefix}indices", (values.size, shape.size))
    return shape.size


def rows_at(x: Value, positions: Value) -> Value:
    """`x[positions]`, with zeros for a position that is out of range."""
    return read(x, as_points(positions), checked=False)


def row_major_order(indices: Value) -> Value:
    """The positions of the entries in row-major order. Equal ones keep their order."""
    order = hlo.iota(dtypes.I32, indices.shape[:1])
    for axis in reversed(range(indices.shape[1])):
        order = rows_at(order, argsort(rows_at(indices[:, axis], order)))
    return order


def index_ranks(indices: Value) -> Value:
    """For each entry, how many distinct indices come before its own in row-major order."""
    order = row_major_order(indices)
    ordered = rows_at(indices, order)
    before = rows_at(ordered, hlo.maximum(hlo.iota(dtypes.I32, order.shape) - 1, 0))
    is_new = hlo.reduce_any(hlo.not_equal(ordered, before), [1])
    ranks = ops.Cumsum(hlo.cast(is_new, dtypes.I32), 0)
    return hlo.scatter(hlo.zeros_like(order), as_points(order), ranks, "replace")


def values_at(wanted: Value, indices: Value, values: Value) -> Value:
    """The elements of a sparse tensor at the `wanted` indices, which are 0 where it has none."""
    both = hlo.concatenate([wanted, indices], 0)
    of_wanted, of_stored = hlo.split(index_ranks(both), 0, [wanted.shape[0], values.size])
    return rows_at(ops.UnsortedSegmentSum(values, of_stored, hlo.sizes(both.shape[0])), of_wanted)
