"""Primitives that read and write at run-time positions.

`gather` and `scatter` are StableHLO's with one layout, that of GatherNd:

    x        [*batch, *indexed, *rest]
    indices  [*batch, *points, len(indexed)]
    values   [*batch, *points, *rest]

A gather clamps an index that is out of range, and a scatter drops it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import Error
from ...compiler.ir import Op, Value
from ...compiler.sizes import may_ascend
from ...compiler.types import Ints, Shape, TensorType, format_shape
from ..registry import MlirForm, Region
from ..shapes import axis_in, with_size
from ..traits import LINEAR, LOOKUP
from .definition import mlir_attributes, primitive
from .layout import expand_dims, squeeze, zeros_like
from .reductions import COMBINERS, combiner


def _values_shape(x: Value, indices: Value, batch_dims: int) -> Shape:
    if not dtypes.is_integer(indices.dtype) or not 0 <= batch_dims < indices.rank:
        raise Error(f"cannot use {indices.type} as indices with {batch_dims} batch axes")
    depth = indices.shape[-1]
    if batch_dims + depth > x.rank or x.shape[:batch_dims] != indices.shape[:batch_dims]:
        raise Error(f"cannot index {x.type} with {indices.type}")
    return indices.shape[:-1] + x.shape[batch_dims + depth :]


def _coordinates(indices: Array, batch_dims: int) -> tuple[Array, ...]:
    batch = np.indices(indices.shape[:-1])[:batch_dims]
    return (*batch, *np.moveaxis(indices.astype(dtypes.I64), -1, 0))


def _dimension_numbers(op: Op, kind: str, fields: Sequence[str]) -> str:
    x, indices = op.operands[:2]
    batch_dims, points_end = op.attrs["batch_dims"], indices.rank - 1
    indexed = range(batch_dims, batch_dims + indices.shape[-1])
    rest = range(points_end, points_end + x.rank - indexed.stop)
    axes = [rest, indexed, range(batch_dims), range(batch_dims), indexed]
    listed = [f"{field} = {list(dims)}" for field, dims in zip(fields, axes, strict=True) if dims]
    return f"#stablehlo.{kind}<{', '.join([*listed, f'index_vector_dim = {points_end}'])}>"


def _gather_array(x: Array, indices: Array, batch_dims: int) -> Array:
    coordinates = zip(_coordinates(indices, batch_dims), x.shape, strict=False)
    picked = x[tuple(np.clip(coordinate, 0, size - 1) for coordinate, size in coordinates)]
    rest = x.shape[batch_dims + indices.shape[-1] :]
    return np.broadcast_to(picked, indices.shape[:-1] + rest)


def gather_numbers(op: Op) -> str:
    fields = (
        *("offset_dims", "collapsed_slice_dims", "operand_batching_dims"),
        *("start_indices_batching_dims", "start_index_map"),
    )
    return _dimension_numbers(op, "gather", fields)


def gather_slice_sizes(op: Op) -> Shape:
    x, indices = op.operands
    single: int = op.attrs["batch_dims"] + indices.shape[-1]
    return (1,) * single + x.shape[single:]


def _gather_to_mlir(op: Op) -> MlirForm:
    numbers, slice_sizes = gather_numbers(op), gather_slice_sizes(op)
    return MlirForm(mlir_attributes(dimension_numbers=numbers, slice_sizes=slice_sizes))


@primitive("stablehlo.gather", _gather_array, _gather_to_mlir, traits=[LINEAR])
def gather(x: Value, indices: Value, batch_dims: int = 0) -> TensorType:
    type = TensorType(x.dtype, _values_shape(x, indices, batch_dims))
    if x.size == 0 and type.size != 0:
        raise Error(f"cannot read from {x.type}, which is empty")
    return type


def _scatter_array(x: Array, indices: Array, values: Array, body: str, batch_dims: int) -> Array:
    # A leading axis of size 1 gives every point a coordinate, even when nothing is indexed.
    coordinates = (np.zeros(indices.shape[:-1], dtypes.I64), *_coordinates(indices, batch_dims))
    result = np.array(x)[np.newaxis]
    pairs = zip(coordinates, result.shape, strict=False)
    inside = np.all([(coordinate >= 0) & (coordinate < size) for coordinate, size in pairs], axis=0)
    positions = tuple(coordinate[inside] for coordinate in coordinates)
    if body == "replace":
        result[positions] = values[inside]
    else:
        COMBINERS[body].at(result, positions, values[inside])
    return np.asarray(result[0])


def _scatter_to_mlir(op: Op) -> MlirForm:
    fields = (
        *("update_window_dims", "inserted_window_dims", "input_batching_dims"),
        *("scatter_indices_batching_dims", "scatter_dims_to_operand_dims"),
    )
    attributes = mlir_attributes(
        scatter_dimension_numbers=_dimension_numbers(op, "scatter", fields)
    )
    return MlirForm(attributes, [Region(combiner(op.attrs["body"], op.result.dtype))])


@primitive("stablehlo.scatter", _scatter_array, _scatter_to_mlir, traits=[LINEAR])
def scatter(
    x: Value, indices: Value, values: Value, body: str, batch_dims: int = 0
) -> TensorType | Value:
    """Writes `values` at the indices. `body` is "replace" or one of the combiners."""
    shape = _values_shape(x, indices, batch_dims)
    if values.type != (x.dtype, shape):
        raise Error(f"needs updates of shape {format_shape(shape)}, not {values.type}")
    if body != "replace" and body not in COMBINERS:
        raise Error(f"has no body {body!r}")
    if body in ("maximum", "minimum") and dtypes.is_complex(x.dtype):
        raise Error(f"cannot take the {body} of {x.type}: complex numbers have no order")
    return x if 0 in (x.size, values.size) else x.type


def _window(shape: Ints, starts: Sequence[Array], sizes: Ints) -> tuple[slice, ...]:
    limits = zip(starts, shape, sizes, strict=True)
    begins = [min(max(int(start), 0), whole - size) for start, whole, size in limits]
    return tuple(slice(begin, begin + size) for begin, size in zip(begins, sizes, strict=True))


def _check_window(x: Value, starts: Sequence[Value], sizes: Ints) -> None:
    types = {start.type for start in starts}
    if len(types) > 1 or any(type.shape or not dtypes.is_integer(type.dtype) for type in types):
        raise Error("needs start indices that are integer scalars of one dtype")
    fits = all(may_ascend(0, size, whole) for size, whole in zip(sizes, x.shape, strict=False))
    if not fits or not len(starts) == len(sizes) == x.rank:
        raise Error(f"cannot place a window of {format_shape(sizes)} in {x.type}")


def _dynamic_slice_array(x: Array, *starts: Array, slice_sizes: Ints) -> Array:
    return x[_window(x.shape, starts, slice_sizes)]


@primitive("stablehlo.dynamic_slice", _dynamic_slice_array, traits=[LOOKUP, LINEAR])
def dynamic_slice(x: Value, starts: Sequence[Value], slice_sizes: Ints) -> TensorType | Value:
    """Slices at run-time starts, which are clamped so that the slice lies inside `x`."""
    _check_window(x, starts, slice_sizes)
    return x if x.shape == slice_sizes else TensorType(x.dtype, tuple(slice_sizes))


def _dynamic_update_array(x: Array, update: Array, *starts: Array) -> Array:
    result = np.array(x)
    result[_window(x.shape, starts, update.shape)] = update
    return result


@primitive("stablehlo.dynamic_update_slice", _dynamic_update_array, traits=[LINEAR])
def dynamic_update_slice(x: Value, update: Value, starts: Sequence[Value]) -> TensorType | Value:
    _check_window(x, starts, update.shape)
    if x.dtype != update.dtype:
        raise Error(f"cannot write {update.type} into {x.type}")
    return update if x.shape == update.shape else x.type


def _starts_along(axis: int, index: Value, rank: int) -> list[Value]:
    zero = zeros_like(index)
    return [index if dim == axis else zero for dim in range(rank)]


def read_at(x: Value, index: Value, axis: int = 0) -> Value:
    """`x[index]` along an axis, for a scalar index."""
    axis = axis_in(axis, x.rank)
    window = dynamic_slice(x, _starts_along(axis, index, x.rank), with_size(x.shape, axis, 1))
    return squeeze(window, axis)


def write_at(x: Value, index: Value, item: Value, axis: int = 0) -> Value:
    """`x` with `x[index]` along an axis replaced."""
    axis = axis_in(axis, x.rank)
    return dynamic_update_slice(x, expand_dims(item, axis), _starts_along(axis, index, x.rank))
