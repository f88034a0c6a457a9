"""Ops that rank elements and search sorted rows."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.sizes import bound_of, is_bounded, may_ascend
from .. import hlo
from ..bounded.sizes import size_within
from ..indices import as_points, check_constant_indices, in_range, read, take_along_last_axis
from ..primitives.sorting import argsort
from ..registry import legalizes
from ..shapes import ANY_RANK, require_rank, require_shape
from ..traits import ZERO

_LONGEST_LINEAR_SEARCH = 32


@legalizes("TopK")
def top_k(x: Value, *, k: int, index_type: DType = dtypes.I32) -> Sequence[Value]:
    """Returns the k largest, always sorted, and their indices. Of equals the earlier is first."""
    require_rank(x, "input", 1, ANY_RANK)
    if not may_ascend(0, k, x.shape[-1]):
        raise Error(f"cannot take the {k} largest elements from rows of {x.type}")
    positions = hlo.slice_axis(argsort(x, descending=True), -1, 0, k)
    return [take_along_last_axis(x, positions), hlo.cast(positions, index_type)]


@legalizes("TopKV2")
def top_k_v2(x: Value, k: Value, *, index_type: DType) -> Sequence[Value]:
    require_rank(x, "input", 1, ANY_RANK)
    count = size_within(k, x.shape[-1], "k is negative, or more than a row has")
    return top_k(x, k=count, index_type=index_type)


@legalizes("NthElement")
def nth_element(x: Value, n: Value, *, reverse: bool) -> Value:
    require_rank(x, "input", 1, ANY_RANK)
    require_rank(n, "n", 0)
    check_constant_indices(as_points(n), x.shape[-1:])
    position = hlo.read_at(argsort(x, descending=reverse), n, -1)
    return hlo.squeeze(take_along_last_axis(x, as_points(position)), -1)


@legalizes("InTopKV2", derivative=ZERO)
def in_top_k(predictions: Value, targets: Value, k: Value) -> Value:
    """Whether each target is in its row's top k; not if out of range, or the row is not finite."""
    require_rank(predictions, "predictions", 2)
    require_shape(targets, "targets", predictions.shape[:1])
    require_rank(k, "k", 0)
    chosen = read(predictions, as_points(targets), batch_dims=1, checked=False)
    is_better = hlo.greater(predictions, hlo.expand_dims(chosen, 1))
    is_near_top = hlo.less(hlo.reduce_sum(hlo.cast(is_better, k.dtype), [1]), k)
    is_finite = hlo.reduce_all(hlo.is_finite(predictions), [1])
    return is_near_top & is_finite & in_range(as_points(targets), predictions.shape[1:])


@legalizes("InTopK", derivative=ZERO)
def in_top_k_by_attribute(predictions: Value, targets: Value, *, k: int) -> Value:
    return in_top_k(predictions, targets, hlo.constant(k, targets.dtype))


def _search(rows: Value, values: Value, after_equals: bool) -> Value:
    """Where each of `values[i]` belongs in the sorted `rows[i]`."""

    def precedes(element: Value, value: Value) -> Value:
        return ~hlo.less(value, element) if after_equals else hlo.less(element, value)

    length = rows.shape[1]
    longest = (bound_of(length) or length) if is_bounded(length) else length
    if longest <= _LONGEST_LINEAR_SEARCH:
        pairs = precedes(hlo.expand_dims(rows, 1), hlo.expand_dims(values, 2))
        return hlo.reduce_sum(hlo.cast(pairs, dtypes.I32), [2])
    # A binary search settles one bit of the count at a time, from the highest.
    count = hlo.full(values.shape, 0, dtypes.I32)
    for bit in reversed(range(longest.bit_length())):
        trial = hlo.minimum(count + (1 << bit), hlo.sizes(length))
        count = hlo.select(precedes(take_along_last_axis(rows, trial - 1), values), trial, count)
    return count


@legalizes("LowerBound", after_equals=False, derivative=ZERO)
@legalizes("UpperBound", after_equals=True, derivative=ZERO)
def search_sorted(rows: Value, values: Value, *, out_type: DType, after_equals: bool) -> Value:
    require_rank(rows, "sorted_inputs", 2)
    require_rank(values, "values", 2)
    require_shape(values, "values", (rows.shape[0], values.shape[1]))
    return hlo.cast(_search(rows, values, after_equals), out_type)


@legalizes("Bucketize", derivative=ZERO)
def bucketize(x: Value, *, boundaries: Sequence[float]) -> Value:
    if list(boundaries) != sorted(boundaries):
        raise Error(f"needs sorted boundaries, not {list(boundaries)}")
    dtype = dtypes.F64 if x.dtype == dtypes.F64 else dtypes.F32
    values = hlo.reshape(hlo.cast(x, dtype), (1, x.size))
    buckets = _search(hlo.constant([boundaries], dtype), values, after_equals=True)
    return hlo.reshape(buckets, x.shape)
