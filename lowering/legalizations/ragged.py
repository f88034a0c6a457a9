"""Ops on ragged tensors: flat values, and a partition into rows for each ragged axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import bound_or_size, surely_at_most
from ...compiler.types import format_shape
from .. import hlo, ops
from ..bounded.sizes import as_size
from ..folding import static_ints
from ..indices import as_points, check_constant_indices, write
from ..registry import legalizes
from ..shapes import ANY_RANK, broadcast_shapes, checked_shape, require_rank
from ..sparse_indices import rows_at
from ..traits import EXPANDS

_AMPLE_ITEMS = 2**16


class _Partition(NamedTuple):
    """Where each item of a ragged axis lies. One that is in no row has a negative column."""

    rows: Value
    columns: Value

    @property
    def width(self) -> Value:
        return hlo.maximum(hlo.reduce_max(self.columns + 1, [0]), 0)


def _search(ordered: Value, values: Value, after_equals: bool) -> Value:
    bound = ops.UpperBound if after_equals else ops.LowerBound
    rows = hlo.expand_dims(ordered, 0), hlo.expand_dims(values, 0)
    return hlo.squeeze(bound(*rows, out_type=dtypes.I64), 0)


def _from_splits(splits: Value, count: int) -> _Partition:
    splits, items = hlo.cast(splits, dtypes.I64), hlo.iota(dtypes.I64, [count])
    rows = _search(splits, items, after_equals=True) - 1
    is_in_row = (rows >= 0) & (rows < hlo.sizes(splits.size - 1, dtypes.I64))
    return _Partition(rows, hlo.select(is_in_row, items - rows_at(splits, rows), -1))


def _from_row_ids(ids: Value) -> _Partition:
    rows = hlo.cast(ids, dtypes.I64)
    columns = hlo.iota(dtypes.I64, ids.shape) - _search(rows, rows, after_equals=False)
    return _Partition(rows, hlo.select(rows >= 0, columns, -1))


def _check_partition(tensor: Value, kind: str) -> None:
    if tensor.rank != 1 or (kind == "ROW_SPLITS" and tensor.size == 0):
        raise Error(f"cannot use {tensor.type} as {kind}")


def _partitions(tensors: Sequence[Value], kinds: Sequence[str], values: Value) -> list[_Partition]:
    """Reads the partitions from the innermost out: the rows of one are the items of the next."""
    require_rank(values, "values", 1, ANY_RANK)
    partitions, count = [], values.shape[0]
    for tensor, kind in zip(reversed(tensors), reversed(kinds), strict=True):
        _check_partition(tensor, kind)
        partitions.append(
            _from_splits(tensor, count) if kind == "ROW_SPLITS" else _from_row_ids(tensor)
        )
        count = tensor.size - 1
    return partitions[::-1]


def _places(partitions: Sequence[_Partition]) -> Value:
    """The index of each value in a dense tensor. That of a value in no row is out of range."""
    places = hlo.stack(partitions[0], 1)
    for rows, columns in partitions[1:]:
        is_in_row = rows < hlo.sizes(places.shape[0], dtypes.I64)
        last = hlo.expand_dims(hlo.select(is_in_row, columns, -1), 1)
        places = hlo.concatenate([rows_at(places, rows), last], 1)
    return places


@legalizes("RaggedTensorToTensor", derivative=EXPANDS)
def ragged_to_dense(
    shape: Value,
    values: Value,
    default: Value,
    tensors: Sequence[Value],
    *,
    row_partition_types: Sequence[str],
) -> Value:
    """Pads and crops to `shape`. Where that has a -1, or is the scalar -1, nothing is cropped."""
    kinds, count = list(row_partition_types), len(tensors)
    if kinds == ["ROW_SPLITS"] * count:
        row_count = hlo.sizes(tensors[0].size - 1)
    elif count > 1 and kinds == ["FIRST_DIM_SIZE", *["VALUE_ROWIDS"] * (count - 1)]:
        row_count, tensors, kinds = tensors[0], tensors[1:], kinds[1:]
    else:
        choices = "ROW_SPLITS, or FIRST_DIM_SIZE and then VALUE_ROWIDS"
        raise Error(f"needs {count} row_partition_types that are {choices}, not {kinds}")
    partitions = _partitions(tensors, kinds, values)
    element, outer = values.shape[1:], len(partitions) + 1
    wanted = static_ints(shape) if shape.rank else (-1,) * (outer + len(element))
    pairs = zip(wanted[outer:], element, strict=False)
    if len(wanted) != outer + len(element) or any(size not in (-1, own) for size, own in pairs):
        ragged = f"{outer - 1} ragged axes over {values.type}"
        raise Error(f"cannot give the shape {format_shape(wanted)} to {ragged}")
    if broadcast_shapes(default.shape, element) != element:
        raise Error(f"cannot broadcast the default {default.type} to {format_shape(element)}")
    sizes = [as_size(row_count) if wanted[0] == -1 else wanted[0]]
    for size, partition in zip(wanted[1:], partitions, strict=False):
        sizes.append(as_size(partition.width, partition.rows.size) if size == -1 else size)
    padding = hlo.broadcast_to(default, checked_shape((*sizes, *element)))
    return write(padding, _places(partitions), values, "replace")


@legalizes("RaggedTensorToSparse", derivative=EXPANDS)
def ragged_to_sparse(splits: Sequence[Value], values: Value) -> Sequence[Value]:
    partitions = _partitions(splits, ["ROW_SPLITS"] * len(splits), values)
    places = _places(partitions)
    inner = [hlo.iota(dtypes.I64, values.shape, axis) for axis in range(1, values.rank)]
    outer = [
        hlo.broadcast_in_dim(axis, values.shape, [0]) for axis in hlo.transpose(places, [1, 0])
    ]
    indices = hlo.stack([hlo.reshape(axis, [values.size]) for axis in (*outer, *inner)], 1)
    rows, *element = (hlo.sizes(n, dtypes.I64) for n in (splits[0].size - 1, *values.shape[1:]))
    shape = hlo.stack([rows, *(partition.width for partition in partitions), *element])
    return [indices, hlo.reshape(values, [values.size]), shape]


def _splits_of(lengths: Value) -> Value:
    return ops.Cumsum(hlo.pad_axis(lengths, 0, 1, 0), 0)


def _usual_total(rows: int, items: int) -> int:
    """Room for `rows` rows that are taken from `items` items. Each row may hold them all."""
    rows, items = bound_or_size(rows), bound_or_size(items)
    if surely_at_most(rows * items, _AMPLE_ITEMS):
        return rows * items
    return _AMPLE_ITEMS if surely_at_most(items, _AMPLE_ITEMS) else items


@legalizes("RaggedGather", derivative=EXPANDS)
def ragged_gather(
    splits: Sequence[Value], values: Value, indices: Value, *, OUTPUT_RAGGED_RANK: int
) -> Sequence[Value]:
    """Returns the splits of each axis, and the values. A row out of range is empty."""
    if indices.rank == 0 or indices.rank - 1 + len(splits) != OUTPUT_RAGGED_RANK:
        given = f"{len(splits)} ragged axes and indices {indices.type}"
        raise Error(f"cannot make {OUTPUT_RAGGED_RANK} ragged axes of {given}")
    require_rank(values, "params_dense_values", 1, ANY_RANK)
    for level in splits:
        _check_partition(level, "ROW_SPLITS")
    dtype, results = splits[0].dtype, []
    for axis in range(1, indices.rank):
        row_count = math.prod(indices.shape[:axis])
        results.append(hlo.iota(dtype, [row_count + 1]) * hlo.sizes(indices.shape[axis], dtype))
    rows = hlo.reshape(indices, [indices.size])
    check_constant_indices(as_points(rows), [splits[0].size - 1])
    item_counts = [*(level.size - 1 for level in splits[1:]), values.shape[0]]
    for level, items in zip(splits, item_counts, strict=True):
        starts = hlo.slice_axis(level, 0, 0, level.size - 1)
        lengths = rows_at(hlo.slice_axis(level, 0, 1, level.size) - starts, rows)
        results.append(_splits_of(lengths))
        total = as_size(hlo.reduce_sum(lengths, [0]), usual=_usual_total(rows.size, items))
        taken = _from_splits(results[-1], total)
        rows = hlo.cast(rows_at(rows_at(starts, rows), taken.rows), dtypes.I64) + taken.columns
    return [*results, rows_at(values, rows)]


@legalizes("RaggedRange", derivative=EXPANDS)
def ragged_range(starts: Value, limits: Value, deltas: Value, *, Tsplits: DType) -> Sequence[Value]:
    for name, operand in (("starts", starts), ("limits", limits), ("deltas", deltas)):
        require_rank(operand, name, 0, 1)
    shape = broadcast_shapes(starts.shape, limits.shape, deltas.shape, [1])
    starts, deltas = hlo.broadcast_to(starts, shape), hlo.broadcast_to(deltas, shape)
    spans = starts - limits
    steps = -(spans // deltas) if dtypes.is_integer(spans.dtype) else hlo.ceil(-spans / deltas)
    lengths = hlo.cast(hlo.maximum(steps, 0), Tsplits)
    splits = _splits_of(lengths)
    rows, columns = _from_splits(splits, as_size(hlo.reduce_sum(lengths, [0])))
    return [splits, rows_at(starts, rows) + hlo.cast(columns, starts.dtype) * rows_at(deltas, rows)]
