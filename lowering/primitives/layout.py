"""Primitives that make, move and rearrange elements, and the helpers that are built on them."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...compiler import dtypes, literals
from ...compiler.dtypes import Array, DType
from ...compiler.errors import Error, SizeMismatchError
from ...compiler.ir import Attrs, Op, Operand, Value, call
from ...compiler.limits import check_shape
from ...compiler.sizes import is_static, is_symbolic, may_ascend
from ...compiler.types import Ints, Tensor, TensorType, format_shape
from ..builder import as_value, constant
from ..registry import PRIMITIVES, MlirForm, Primitive, check_kind
from ..shapes import (
    at_axes,
    axes_in,
    axis_in,
    checked_shape,
    other_axes,
    require_per_axis,
    require_some,
    with_size,
)
from ..traits import ALIASES, FREE, LINEAR, REARRANGES, WRITES_MEMORY, ZERO, declare
from .definition import mlir_attributes, primitive


def _build_const(operands: Sequence[Value], attrs: Attrs) -> Sequence[Value]:
    if operands or "value" not in attrs or attrs.keys() - {"value", "dtype", "shape"}:
        raise Error("takes a value, and perhaps a dtype and a shape")
    value = attrs["value"]
    if not isinstance(value, Tensor) and not isinstance(attrs.get("dtype"), np.dtype | None):
        raise Error(f"needs a dtype such as f32, not {attrs['dtype']!r}")
    array = value.array if isinstance(value, Tensor) else literals.typed(value, attrs.get("dtype"))
    if (shape := attrs.get("shape")) is not None:
        check_kind("shape", shape, "Ints")
        check_shape(shape := checked_shape(shape))
        if not is_static(shape) or (array.ndim and array.size != math.prod(shape)):
            raise Error(f"cannot give {array.size} numbers the shape {format_shape(shape)}")
        array = np.broadcast_to(array, shape) if array.ndim == 0 else array.reshape(shape)
    return [constant(array)]


PRIMITIVES.add("Const", Primitive(_build_const))
declare("Const", [FREE, ZERO])


def _broadcast_array(x: Array, shape: Ints, broadcast_dimensions: Ints) -> Array:
    new_axes = other_axes(broadcast_dimensions, len(shape))
    return np.broadcast_to(np.expand_dims(x, new_axes), shape)


@primitive("stablehlo.broadcast_in_dim", _broadcast_array, traits=[REARRANGES, LINEAR, FREE])
def broadcast_in_dim(x: Value, shape: Ints, broadcast_dimensions: Ints) -> TensorType | Value:
    """Broadcasts `x`, whose axis i becomes axis broadcast_dimensions[i]. Axes keep their order."""
    is_ordered = broadcast_dimensions == axes_in(broadcast_dimensions, len(shape))
    if not is_ordered or len(broadcast_dimensions) != x.rank:
        raise Error(f"needs one axis for each of {x.type}, in increasing order")
    for size, target in zip(x.shape, at_axes(shape, broadcast_dimensions), strict=True):
        if size not in (1, target):
            raise SizeMismatchError(
                f"cannot broadcast {x.type} to {format_shape(shape)}", size, target
            )
    return x if x.shape == shape else TensorType(x.dtype, checked_shape(shape))


@primitive(
    "stablehlo.reshape", lambda x, shape: x.reshape(shape), traits=[REARRANGES, LINEAR, ALIASES]
)
def reshape(x: Value, shape: Ints) -> TensorType | Value:
    if math.prod(shape) != x.size:
        sizes = f"{x.size} elements are not {math.prod(shape)}"
        raise SizeMismatchError(
            f"cannot reshape {x.type} to {format_shape(shape)}: {sizes}", x.size, *shape
        )
    return x if x.shape == shape else TensorType(x.dtype, checked_shape(shape))


@primitive(
    "stablehlo.transpose",
    lambda x, permutation: x.transpose(permutation),
    traits=[REARRANGES, LINEAR],
)
def transpose(x: Value, permutation: Ints) -> TensorType | Value:
    in_order = tuple(range(x.rank))
    if tuple(sorted(permutation)) != in_order:
        raise Error(f"needs a permutation of the axes of {x.type}, not {list(permutation)}")
    return x if permutation == in_order else TensorType(x.dtype, at_axes(x.shape, permutation))


@primitive("stablehlo.reverse", lambda x, dimensions: np.flip(x, dimensions), traits=[LINEAR])
def reverse(x: Value, dimensions: Ints) -> TensorType | Value:
    if tuple(sorted(dimensions)) != axes_in(dimensions, x.rank):
        raise Error(f"needs distinct axes of {x.type}, not {list(dimensions)}")
    return x.type if dimensions else x


def _slice_array(x: Array, start_indices: Ints, limit_indices: Ints, strides: Ints) -> Array:
    return x[tuple(map(builtins.slice, start_indices, limit_indices, strides))]


@primitive("stablehlo.slice", _slice_array, traits=[LINEAR])
def slice(x: Value, start_indices: Ints, limit_indices: Ints, strides: Ints) -> TensorType | Value:
    require_per_axis(x, start_indices=start_indices, limit_indices=limit_indices, strides=strides)
    shape = []
    for size, start, limit, stride in zip(
        x.shape, start_indices, limit_indices, strides, strict=True
    ):
        if not may_ascend(0, start, limit, size) or stride < 1:
            raise Error(f"cannot take {start}:{limit} from an axis of size {size} in {x.type}")
        shape.append((limit - start + stride - 1) // stride)
    return x if tuple(shape) == x.shape else TensorType(x.dtype, tuple(shape))


def _pad_array(x: Array, fill: Array, low: Ints, high: Ints, interior: Ints) -> Array:
    for axis, (before, after, between) in enumerate(zip(low, high, interior, strict=True)):
        indices = before + np.arange(x.shape[axis]) * (between + 1)
        size = _padded_size(x.shape[axis], before, after, between)
        inside = (indices >= 0) & (indices < size)
        padded = np.full(with_size(x.shape, axis, size), fill, x.dtype)
        np.moveaxis(padded, axis, 0)[indices[inside]] = np.moveaxis(x, axis, 0)[inside]
        x = padded
    return x


def _padded_size(size: int, low: int, high: int, interior: int) -> int:
    return low + size + high + ((size - 1) * interior if interior and size != 0 else 0)


def _pad_to_mlir(op: Op) -> MlirForm:
    low, high, interior = op.attrs["low"], op.attrs["high"], op.attrs["interior"]
    return MlirForm(
        mlir_attributes(edge_padding_low=low, edge_padding_high=high, interior_padding=interior)
    )


@primitive("stablehlo.pad", _pad_array, _pad_to_mlir, traits=[LINEAR, WRITES_MEMORY])
def pad_with(x: Value, fill: Value, low: Ints, high: Ints, interior: Ints) -> TensorType | Value:
    """Pads the edges and between the elements. Negative edge padding removes elements."""
    require_per_axis(x, low=low, high=high, interior=interior)
    if fill.type != TensorType(x.dtype, ()) or any(gap < 0 for gap in interior):
        raise Error(f"cannot pad {x.type} with {fill.type} and gaps of {list(interior)}")
    sizes = [_padded_size(*amounts) for amounts in zip(x.shape, low, high, interior, strict=True)]
    does_nothing = all(amount == 0 for amount in (*low, *high, *interior))
    return x if does_nothing else TensorType(x.dtype, checked_shape(sizes))


def _concatenate_arrays(*arrays: Array, dimension: int) -> Array:
    return np.concatenate(arrays, dimension)


@primitive("stablehlo.concatenate", _concatenate_arrays, traits=[LINEAR])
def concatenate(values: Sequence[Value], dimension: int) -> TensorType | Value:
    first = require_some(values)
    if axis_in(dimension, first.rank) != dimension:
        raise Error("needs an axis that is not negative")
    common = with_size(first.shape, dimension, 0)
    for value in values:
        is_alike = value.dtype == first.dtype and value.rank == first.rank
        if not is_alike or with_size(value.shape, dimension, 0) != common:
            raise SizeMismatchError(
                f"cannot join {first.type} and {value.type} along axis {dimension}",
                *first.shape,
                *value.shape,
            )
    if len(values) == 1:
        return first
    total = sum(value.shape[dimension] for value in values)
    return TensorType(first.dtype, with_size(common, dimension, total))


def _iota_array(dtype: DType, shape: Ints, iota_dimension: int) -> Array:
    return _broadcast_array(np.arange(shape[iota_dimension]), shape, [iota_dimension])


@primitive("stablehlo.iota", _iota_array, traits=[FREE, ZERO])
def iota(dtype: DType, shape: Ints, iota_dimension: int = 0) -> TensorType:
    """Makes a tensor in which each element is its own index along `iota_dimension`."""
    if axis_in(iota_dimension, len(shape)) != iota_dimension or dtype == dtypes.BOOL:
        raise Error("needs a numeric dtype and an axis that is not negative")
    return TensorType(dtype, checked_shape(shape))


def broadcast_to(x: Value, shape: Ints) -> Value:
    """Broadcasts as NumPy does, with the last axes lined up."""
    if x.rank > len(shape):
        raise Error(f"cannot broadcast {x.type} to {format_shape(shape)}")
    return broadcast_in_dim(x, shape, range(len(shape) - x.rank, len(shape)))


def full(shape: Ints, fill: Any, dtype: DType) -> Value:
    scalar = fill if is_symbolic(fill) else np.asarray(fill).astype(dtype)
    return broadcast_to(constant(scalar, dtype), shape)


def full_like(x: Value, fill: Any) -> Value:
    return full(x.shape, fill, x.dtype)


def zeros(type: TensorType) -> Value:
    return full(type.shape, 0, type.dtype)


def zeros_like(x: Value) -> Value:
    return zeros(x.type)


def _sizes_array(sizes: int | Ints, dtype: DType) -> Array:
    return np.asarray(sizes, object)


@primitive("gradc.sizes", _sizes_array, to_mlir=None, traits=[ZERO])
def _symbolic_sizes(sizes: int | Ints, dtype: DType) -> TensorType | Value:
    """What `constant` makes of a scalar or a vector that holds symbolic sizes."""
    if is_static(np.ravel(sizes)):
        return constant(sizes, dtype)
    if dtype not in (dtypes.I32, dtypes.I64):
        return call("stablehlo.convert", _symbolic_sizes(sizes, dtypes.I64), dtype=dtype)[0]
    return TensorType(dtype, np.shape(sizes))


def sizes(dimensions: int | Ints, dtype: DType = dtypes.I32) -> Value:
    """A size, or a vector of sizes, as a tensor."""
    return constant(dimensions, dtype)


def expand_dims(x: Value, *axes: int) -> Value:
    """Inserts axes of size 1, at the indices that they have in the result."""
    shape = list(x.shape)
    for axis in axes_in(axes, x.rank + len(axes)):
        shape.insert(axis, 1)
    return reshape(x, shape)


def squeeze(x: Value, *axes: int) -> Value:
    return reshape(x, at_axes(x.shape, other_axes(axes_in(axes, x.rank), x.rank)))


def move_axis(x: Value, source: int, destination: int) -> Value:
    source, destination = axis_in(source, x.rank), axis_in(destination, x.rank)
    permutation = list(other_axes([source], x.rank))
    permutation.insert(destination, source)
    return transpose(x, permutation)


def slice_axis(x: Value, axis: int, start: int, limit: int, stride: int = 1) -> Value:
    starts, strides = with_size([0] * x.rank, axis, start), with_size([1] * x.rank, axis, stride)
    return slice(x, starts, with_size(x.shape, axis, limit), strides)


def split(x: Value, axis: int, lengths: Ints) -> list[Value]:
    parts, start = [], 0
    for length in lengths:
        parts.append(slice_axis(x, axis, start, start + length))
        start += length
    return parts


def stack(values: Sequence[Value], axis: int = 0) -> Value:
    axis = axis_in(axis, require_some(values).rank + 1)
    return concatenate([expand_dims(value, axis) for value in values], axis)


def pad(x: Value, low: Ints, high: Ints, interior: Ints = (), fill: Operand | None = None) -> Value:
    """Pads with `fill`, or with zeros."""
    filler = full((), 0, x.dtype) if fill is None else as_value(fill, x.dtype)
    return pad_with(x, filler, low, high, interior or [0] * x.rank)


def pad_axis(x: Value, axis: int, low: int, high: int, fill: Operand | None = None) -> Value:
    none = [0] * x.rank
    return pad(x, with_size(none, axis, low), with_size(none, axis, high), fill=fill)
