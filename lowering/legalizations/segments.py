"""Ops that reduce the rows that share a segment id, and counts by bin."""

from __future__ import annotations

import ml_dtypes
import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array, DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from .. import hlo, ops
from ..bounded.sizes import as_size, compacted
from ..folding import known, static_int
from ..indices import along_leading_axes, as_points, read, write
from ..registry import legalizes
from ..shapes import ANY_RANK, checked_shape, require_rank, require_shape, row_shape
from ..traits import EXPANDS, ZERO


def _empty_segment(body: str, dtype: DType) -> Array:
    """Returns an empty segment's result. As in TensorFlow, a maximum's or minimum's is finite."""
    if dtypes.is_float(dtype) and body in ("maximum", "minimum"):
        limits = ml_dtypes.finfo(dtype)
        return np.asarray(limits.min if body == "maximum" else limits.max, dtype)
    return hlo.identity_of(body, dtype)


def _reduce_segments(data: Value, ids: Value, count: int, body: str, start: Array) -> Value:
    """Reduces the rows of each segment into `start`. Rows with a negative id are dropped."""
    shape = checked_shape((count, *row_shape(data, ids, label="its ids, ")))
    array = known(ids)
    if array is not None and array.size and (largest := int(array.max())) >= count:
        raise Error(f"cannot use segment id {largest}: there are {count} segments")
    return write(hlo.full(shape, start, data.dtype), as_points(ids), data, body)


@legalizes("UnsortedSegmentSum", "SegmentSumV2", body="add")
@legalizes("UnsortedSegmentProd", "SegmentProdV2", body="multiply", derivative=EXPANDS)
@legalizes("UnsortedSegmentMax", "SegmentMaxV2", body="maximum", derivative=EXPANDS)
@legalizes("UnsortedSegmentMin", "SegmentMinV2", body="minimum", derivative=EXPANDS)
def unsorted_segments(data: Value, segment_ids: Value, num_segments: Value, *, body: str) -> Value:
    start = _empty_segment(body, data.dtype)
    count = as_size(num_segments, usual=segment_ids.size)
    return _reduce_segments(data, segment_ids, count, body, start)


def _sorted_segment_count(segment_ids: Value) -> int:
    require_rank(segment_ids, "segment_ids", 1)
    if (ids := known(segment_ids)) is None:
        # Only empty segments can make them more than the rows.
        count = hlo.maximum(hlo.reduce_max(segment_ids, [0]), -1) + 1
        return as_size(count, usual=segment_ids.size)
    if np.any(np.diff(ids, prepend=0) < 0):
        raise Error(f"needs segment ids that are sorted and not negative, not {ids.tolist()!s:.60}")
    return int(ids[-1]) + 1 if ids.size else 0


def _segment_sizes(ids: Value, count: int) -> Value:
    return ops.UnsortedSegmentSum(hlo.full(ids.shape, 1, dtypes.I32), ids, hlo.sizes(count))


def _normalized(sums: Value, ids: Value, divisor: str) -> Value:
    """Divides each segment by its size ("n"), by the root of that ("sqrt_n"), or by "one"."""
    if divisor == "one":
        return sums
    sizes = hlo.cast(hlo.maximum(_segment_sizes(ids, sums.shape[0]), 1), sums.dtype)
    scale = hlo.sqrt(sizes) if divisor == "sqrt_n" else sizes
    return hlo.divide(sums, along_leading_axes(scale, sums.shape))


@legalizes("SegmentSum", op="UnsortedSegmentSum")
@legalizes("SegmentProd", op="UnsortedSegmentProd", derivative=EXPANDS)
def sorted_segments(data: Value, segment_ids: Value, *, op: str) -> Value:
    count = hlo.sizes(_sorted_segment_count(segment_ids))
    result: Value = getattr(ops, op)(data, segment_ids, count)
    return result


@legalizes("SegmentMax", body="maximum", derivative=EXPANDS)
@legalizes("SegmentMin", body="minimum", derivative=EXPANDS)
def sorted_segment_extremes(data: Value, segment_ids: Value, *, body: str) -> Value:
    """Takes each segment's maximum or minimum. Unlike in other variants, an empty one gives 0."""
    count = _sorted_segment_count(segment_ids)
    extremes = _reduce_segments(data, segment_ids, count, body, hlo.identity_of(body, data.dtype))
    is_empty = hlo.equal(_segment_sizes(segment_ids, count), 0)
    return hlo.select(along_leading_axes(is_empty, extremes.shape), 0, extremes)


@legalizes("SegmentMean", derivative=EXPANDS)
def segment_mean(data: Value, segment_ids: Value) -> Value:
    sums = ops.SegmentSum(hlo.widen(data), segment_ids)
    return hlo.cast(_normalized(sums, segment_ids, "n"), data.dtype)


def _check_sparse_operands(data: Value, name: str, indices: Value, segment_ids: Value) -> None:
    require_rank(data, name, 1, ANY_RANK)
    require_rank(indices, "indices", 1)
    require_shape(segment_ids, "segment_ids", indices.shape)


@legalizes("SparseSegmentSum", "SparseSegmentSumWithNumSegments", divisor="one")
@legalizes("SparseSegmentMean", "SparseSegmentMeanWithNumSegments", divisor="n")
@legalizes("SparseSegmentSqrtN", "SparseSegmentSqrtNWithNumSegments", divisor="sqrt_n")
def sparse_segments(
    data: Value,
    indices: Value,
    segment_ids: Value,
    num_segments: Value | None = None,
    *,
    divisor: str,
) -> Value:
    _check_sparse_operands(data, "data", indices, segment_ids)
    if num_segments is None:
        num_segments = hlo.sizes(_sorted_segment_count(segment_ids))
    rows = hlo.widen(ops.Gather(data, indices))
    sums = ops.UnsortedSegmentSum(rows, segment_ids, num_segments)
    return hlo.cast(_normalized(sums, segment_ids, divisor), data.dtype)


@legalizes("SparseSegmentSumGrad", divisor="one", derivative=EXPANDS)
@legalizes("SparseSegmentMeanGrad", divisor="n", derivative=EXPANDS)
@legalizes("SparseSegmentSqrtNGrad", divisor="sqrt_n", derivative=EXPANDS)
def sparse_segments_grad(
    grad: Value, indices: Value, segment_ids: Value, output_dim0: Value, *, divisor: str
) -> Value:
    _check_sparse_operands(grad, "grad", indices, segment_ids)
    shares = _normalized(hlo.widen(grad), segment_ids, divisor)
    rows = read(shares, as_points(segment_ids), checked=False)
    return hlo.cast(ops.UnsortedSegmentSum(rows, indices, output_dim0), grad.dtype)


@legalizes("SparseSegmentSumGradV2", divisor="one", derivative=EXPANDS)
@legalizes("SparseSegmentMeanGradV2", divisor="n", derivative=EXPANDS)
@legalizes("SparseSegmentSqrtNGradV2", divisor="sqrt_n", derivative=EXPANDS)
def sparse_segments_grad_by_row(
    grad: Value, indices: Value, segment_ids: Value, dense_output_dim0: Value, *, divisor: str
) -> list[Value]:
    """The rows of the gradient that the indices name, and which rows those are."""
    dense = sparse_segments_grad(grad, indices, segment_ids, dense_output_dim0, divisor=divisor)
    if (array := known(indices)) is not None:
        rows = hlo.constant(np.unique(array))
    else:
        is_named = _segment_sizes(indices, dense.shape[0]) > 0
        rows = hlo.cast(compacted(is_named, indices.size), indices.dtype)
    return [ops.Gather(dense, rows), rows]


@legalizes("Bincount", by_row=False, derivative=EXPANDS)
@legalizes("DenseBincount", by_row=True, derivative=EXPANDS)
def bincount(
    values: Value, size: Value, weights: Value, *, by_row: bool, binary_output: bool = False
) -> Value:
    """Sums the weights, or else ones, by value. Values of `size` or more are not counted."""
    if by_row:
        require_rank(values, "input", 0, 2)
    array = known(values)
    if array is not None and np.any(array < 0):
        raise Error(f"needs values that are not negative, not {array.min()}")
    if weights.size != 0:
        require_shape(weights, "weights", values.shape)
    if binary_output or weights.size == 0:
        weights = hlo.full(values.shape, 1, weights.dtype)
    batch_dims = int(by_row and values.rank == 2)
    shape = checked_shape((*values.shape[:batch_dims], as_size(size)))
    terms, body = hlo.widen(weights), "maximum" if binary_output else "add"
    counts = hlo.scatter(
        hlo.full(shape, 0, terms.dtype), as_points(values), terms, body, batch_dims
    )
    return hlo.cast(counts, weights.dtype)


@legalizes("HistogramFixedWidth", derivative=ZERO)
def histogram(values: Value, value_range: Value, nbins: Value, *, dtype: DType) -> Value:
    """Values beyond the range count in the first bin or in the last."""
    require_shape(value_range, "value_range", [2])
    count, ends = static_int(nbins), known(value_range)
    if count < 1 or (ends is not None and not ends[0] < ends[1]):
        raise Error("needs at least one bin, and a range whose start is below its end")
    low, high = value_range
    width = hlo.cast(high - low, dtypes.F64) / count
    offsets = hlo.cast(hlo.maximum(values, low) - low, dtypes.F64)
    bins = hlo.cast(hlo.minimum(offsets / width, count - 1), dtypes.I32)
    return ops.UnsortedSegmentSum(hlo.full(values.shape, 1, dtype), bins, nbins)
