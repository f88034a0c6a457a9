"""Ops that read and write elements by index. A negative index counts from the end."""

from __future__ import annotations

from ....compiler import dtypes
from ....compiler.errors import Error
from ....compiler.ir import Operand, Value
from ....compiler.sizes import may_ascend
from ....compiler.types import Ints
from ....lowering import hlo, ops
from ....lowering.folding import known_sizes, static_ints
from ....lowering.indices import as_points, check_constant_indices, read, write
from ....lowering.shapes import ANY_RANK, axis_in, require_rank, require_shape, with_size
from ....lowering.shortcuts import cast
from ..converters import converts
from .common import distinct_axes, from_front, ints_of, moved, require_choice, widened

_BODIES = {"none": "replace", "add": "add", "mul": "multiply", "max": "maximum", "min": "minimum"}


def _bounds(operand: Value) -> list[Operand]:
    """The starts or the ends of a slice: numbers, or else scalars of run time."""
    if known_sizes(operand) is not None:
        return list(static_ints(operand))
    require_rank(operand, "starts or ends", 1)
    return list(cast(operand, dtypes.I64))


@converts("Slice")
def slice_(
    x: Value, starts: Value, ends: Value, axes: Value | None, strides: Value | None
) -> Value:
    firsts, lasts = _bounds(starts), _bounds(ends)
    chosen = distinct_axes(ints_of(axes, range(len(firsts))), x.rank)
    steps = ints_of(strides, [1] * len(firsts))
    if not len(firsts) == len(lasts) == len(chosen) == len(steps):
        raise Error("needs as many ends, axes and steps as starts")

    def per_axis(given: list[Operand], default: int) -> Value:
        by_axis = dict(zip(chosen, given, strict=True))
        elements = [by_axis.get(axis, default) for axis in range(x.rank)]
        if any(isinstance(element, Value) for element in elements):
            return ops.Pack(elements)
        return hlo.constant(elements, dtypes.I64)

    whole = sum(1 << axis for axis in range(x.rank) if axis not in chosen)
    bounds = per_axis(firsts, 0), per_axis(lasts, 0), per_axis(list(steps), 1)
    return ops.StridedSlice(x, *bounds, begin_mask=whole, end_mask=whole)


@converts("Gather")
def gather(x: Value, indices: Value, *, axis: int) -> Value:
    return ops.GatherV2(x, from_front(indices, x.shape[axis_in(axis, x.rank)]), axis)


def _indexed_sizes(x: Value, indices: Value, batch_dims: int = 0) -> Ints:
    require_rank(indices, "indices", 1, ANY_RANK)
    if not 0 <= batch_dims < indices.rank or batch_dims + indices.shape[-1] > x.rank:
        raise Error(f"cannot index {x.type} with {indices.type} and {batch_dims} batch axes")
    return x.shape[batch_dims : batch_dims + indices.shape[-1]]


@converts("GatherND")
def gather_nd(x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    points = from_front(indices, _indexed_sizes(x, indices, batch_dims))
    return read(x, points, batch_dims) if batch_dims else ops.GatherNd(x, points)


def _require_within(x: Value, indices: Value, axis: int) -> None:
    sizes = zip(with_size(indices.shape, axis, 0), x.shape, strict=False)
    if indices.rank != x.rank or not all(may_ascend(*pair) for pair in sizes):
        raise Error(f"cannot index axis {axis} of {x.type} with {indices.type}")


@converts("GatherElements")
def gather_elements(x: Value, indices: Value, *, axis: int) -> Value:
    axis = axis_in(axis, x.rank)
    _require_within(x, indices, axis)
    reached = hlo.slice(
        x, [0] * x.rank, with_size(indices.shape, axis, x.shape[axis]), [1] * x.rank
    )
    rows, places = moved(reached, axis, -1), moved(from_front(indices, x.shape[axis]), axis, -1)
    return moved(ops.GatherV2(rows, places, -1, batch_dims=x.rank - 1), -1, axis)


def _mean_with(x: Value, points: Value, updates: Value) -> Value:
    """Averages each element with the updates for it. Integers are rounded down."""
    terms = [widened(part) for part in (x, updates)]
    if dtypes.is_integer(x.dtype):
        terms = [cast(part, dtypes.U64 if x.dtype.kind == "u" else dtypes.I64) for part in terms]
    sums = ops.TensorScatterAdd(terms[0], points, terms[1])
    counts = ops.TensorScatterAdd(ops.OnesLike(terms[0]), points, ops.OnesLike(terms[1]))
    return cast(sums // counts if dtypes.is_integer(x.dtype) else sums / counts, x.dtype)


@converts("ScatterND")
def scatter_nd(x: Value, indices: Value, updates: Value, *, reduction: str = "none") -> Value:
    require_choice("reduction", reduction, [*_BODIES, "mean"])
    sizes = _indexed_sizes(x, indices)
    points = from_front(indices, sizes)
    if reduction == "mean":
        return _mean_with(x, points, updates)
    check_constant_indices(points, sizes)
    return write(x, points, updates, _BODIES[reduction])


@converts("Scatter", "ScatterElements")
def scatter_elements(
    x: Value, indices: Value, updates: Value, *, axis: int, reduction: str = "none"
) -> Value:
    axis = axis_in(axis, x.rank)
    _require_within(x, indices, axis)
    coordinates = [hlo.iota(indices.dtype, indices.shape, other) for other in range(x.rank)]
    coordinates[axis] = indices
    return scatter_nd(x, ops.Pack(coordinates, axis=-1), updates, reduction=reduction)


@converts("TensorScatter")
def write_to_cache(
    cache: Value,
    update: Value,
    starts: Value | None,
    *,
    axis: int,
    mode: str,
) -> Value:
    """Writes the update along `axis`, from a start for each of the batch."""
    require_choice("mode", mode, ("linear", "circular"))
    axis = axis_in(axis, cache.rank)
    if axis == 0:
        raise Error("cannot write along the batch axis")
    require_rank(update, "update", cache.rank)
    places = hlo.iota(dtypes.I64, (cache.shape[0], update.shape[axis]), 1)
    if starts is not None:
        require_shape(starts, "write_indices", cache.shape[:1])
        places = places + starts[:, None]
    if mode == "circular":
        places = places % hlo.sizes(cache.shape[axis], dtypes.I64)
    rows, new_rows = moved(cache, axis, 1), moved(update, axis, 1)
    return moved(hlo.scatter(rows, as_points(places), new_rows, "replace", 1), 1, axis)


@converts("ReverseSequence")
def reverse_sequence(x: Value, lengths: Value, *, batch_axis: int, time_axis: int) -> Value:
    return ops.ReverseSequence(x, lengths, seq_dim=time_axis, batch_dim=batch_axis)
