"""Ops that write elements by index, and ops that deal rows out and merge them again."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo, ops
from ..bounded.sizes import as_size, as_sizes, compacted
from ..folding import known, static
from ..indices import as_points, check_constant_indices, read, write
from ..registry import legalizes
from ..shapes import ANY_RANK, checked_shape, require_rank, require_shape, require_some, row_shape
from ..traits import EXPANDS
from .gathering import ignores_bad_indices


def _write_or_subtract(x: Value, indices: Value, updates: Value, body: str) -> Value:
    if body == "subtract":
        return write(x, indices, hlo.negate(updates), "add")
    return write(x, indices, updates, body)


@legalizes("TensorScatterUpdate", body="replace", derivative=EXPANDS)
@legalizes("TensorScatterAdd", "ScatterNdNonAliasingAdd", body="add")
@legalizes("TensorScatterSub", body="subtract")
@legalizes("TensorScatterMax", body="maximum", derivative=EXPANDS)
@legalizes("TensorScatterMin", body="minimum", derivative=EXPANDS)
def tensor_scatter(
    x: Value, indices: Value, updates: Value, *, bad_indices_policy: str, body: str
) -> Value:
    require_rank(indices, "indices", 1, ANY_RANK)
    result = _write_or_subtract(x, indices, updates, body)
    if not ignores_bad_indices(bad_indices_policy):
        check_constant_indices(indices, x.shape[: indices.shape[-1]])
    return result


@legalizes("ScatterNd")
def scatter_nd(indices: Value, updates: Value, shape: Value, *, bad_indices_policy: str) -> Value:
    zeros = hlo.full(checked_shape(as_sizes(shape)), 0, updates.dtype)
    return tensor_scatter(
        zeros, indices, updates, bad_indices_policy=bad_indices_policy, body="add"
    )


@legalizes("InplaceUpdate", body="replace", derivative=EXPANDS)
@legalizes("InplaceAdd", body="add", derivative=EXPANDS)
@legalizes("InplaceSub", body="subtract", derivative=EXPANDS)
def update_rows(x: Value, i: Value, v: Value, *, body: str) -> Value:
    """Replaces, adds to or subtracts from the rows `i`, whose numbers wrap around."""
    require_rank(x, "x", 1, ANY_RANK)
    require_rank(i, "i", 1)
    return _write_or_subtract(x, as_points(i % hlo.sizes(x.shape[0])), v, body)


@legalizes("SparseToDense", derivative=EXPANDS)
def sparse_to_dense(indices: Value, output_shape: Value, values: Value, default: Value) -> Value:
    require_rank(indices, "sparse_indices", 0, 2)
    require_rank(default, "default_value", 0)
    points = indices if indices.rank == 2 else hlo.reshape(indices, (indices.size, 1))
    require_shape(output_shape, "output_shape", points.shape[1:])
    if values.rank != 0:
        require_shape(values, "sparse_values", points.shape[:1])
    dense = hlo.broadcast_to(default, as_sizes(output_shape))
    check_constant_indices(points, dense.shape)
    return write(dense, points, hlo.broadcast_to(values, points.shape[:1]), "replace")


def as_rows(data: Value, indices: Value) -> Value:
    """`data` with one row for each of the indices."""
    shape = (indices.size, *row_shape(data, indices))
    return data if data.shape == shape else ops.Reshape(data, hlo.sizes(shape))


@legalizes("DynamicPartition", derivative=EXPANDS)
def dynamic_partition(data: Value, partitions: Value, *, num_partitions: int) -> Sequence[Value]:
    rows, numbers = as_rows(data, partitions), known(partitions)
    if numbers is None:
        flat = hlo.reshape(partitions, [partitions.size])
        return [
            ops.Gather(rows, compacted(hlo.equal(flat, part))) for part in range(num_partitions)
        ]
    check_constant_indices(as_points(partitions), [num_partitions])
    members = (np.flatnonzero(numbers == part).astype(dtypes.I32) for part in range(num_partitions))
    return [ops.Gather(rows, member) for member in members]


def _stitched_at_run_time(indices: Sequence[Value], parts: Sequence[Value]) -> Value:
    positions = hlo.concatenate([hlo.reshape(index, [index.size]) for index in indices], 0)
    count = as_size(hlo.maximum(hlo.reduce_max(positions, [0]), -1) + 1, usual=positions.size)
    unwritten, order = hlo.full([count], -1, dtypes.I32), hlo.iota(dtypes.I32, positions.shape)
    sources = hlo.scatter(unwritten, as_points(positions), order, "maximum")
    return read(hlo.concatenate(parts, 0), as_points(sources), checked=False)


@legalizes("DynamicStitch", "ParallelDynamicStitch", derivative=EXPANDS)
def dynamic_stitch(indices: Sequence[Value], data: Sequence[Value]) -> Value:
    """Merges rows by index. Of several for one index the last stays, and none gives zeros."""
    parts = [as_rows(*pair) for pair in zip(data, indices, strict=True)]
    row_shape = require_some(parts).shape[1:]
    for part in parts:
        if part.shape[1:] != row_shape:
            raise Error(f"needs rows of one shape, not those of {parts[0].type} and {part.type}")
    if any(known(index) is None for index in indices):
        return _stitched_at_run_time(indices, parts)
    positions = np.concatenate([static(index).reshape(-1) for index in indices])
    if np.any(positions < 0):
        raise Error(f"cannot use index {positions.min()}: it is negative")
    sources = np.full(positions.max(initial=-1) + 1, -1, dtypes.I32)
    np.maximum.at(sources, positions, np.arange(positions.size, dtype=dtypes.I32))
    if np.any(sources < 0):
        parts.append(ops.Fill(hlo.sizes((1, *row_shape)), np.zeros((), parts[0].dtype)))
        sources[sources < 0] = positions.size
    rows = parts[0] if len(parts) == 1 else ops.ConcatV2(parts, 0)
    is_in_order = np.array_equal(sources, np.arange(rows.shape[0]))
    return rows if is_in_order else ops.Gather(rows, sources)
