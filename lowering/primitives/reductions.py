"""Reductions and matrix products."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array, DType
from ...compiler.errors import Error, SizeMismatchError
from ...compiler.ir import Function, Op, Value, call
from ...compiler.types import Ints, TensorType
from ..builder import Builder
from ..registry import MlirForm, Region
from ..shapes import at_axes, axes_in, other_axes
from ..traits import (
    CONTRACTION,
    COSTLY,
    LINEAR,
    LINEAR_IN_FIRST,
    LINEAR_IN_SECOND,
    READS_MEMORY,
    WRITES_MEMORY,
)
from .definition import mlir_attributes, primitive
from .elementwise import cast, widen
from .layout import expand_dims

# The bodies that reductions, windows and scatters may have, by the name of their one op.
COMBINERS: dict[str, np.ufunc] = {
    "add": np.add,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
}


def identity_of(body: str, dtype: DType) -> Array:
    """The scalar that `body` leaves its other operand unchanged with."""
    extremes = {"maximum": dtypes.lowest(dtype), "minimum": dtypes.highest(dtype)}
    if body in extremes:
        return np.asarray(extremes[body], dtype)
    return np.asarray({"add": 0, "or": 0, "multiply": 1, "and": -1}[body]).astype(dtype)


@functools.cache
def combiner(body: str, dtype: DType) -> Function:
    """The function on two scalars that `body` names. "replace" returns the second."""
    with Builder() as builder:
        old, new = (builder.parameter(TensorType(dtype, ())) for _ in range(2))
        return builder.finish([new] if body == "replace" else call(f"stablehlo.{body}", old, new))


def _reduce_array(x: Array, dimensions: Ints, body: str) -> Array:
    start = identity_of(body, x.dtype)[()]
    return np.asarray(COMBINERS[body].reduce(x, tuple(dimensions), x.dtype, initial=start))


def _reduce_to_mlir(op: Op) -> MlirForm:
    body, dtype = op.attrs["body"], op.result.dtype
    return MlirForm(
        mlir_attributes(dimensions=op.attrs["dimensions"]),
        [Region(combiner(body, dtype))],
        [*op.operands, identity_of(body, dtype)],
    )


@primitive("stablehlo.reduce", _reduce_array, _reduce_to_mlir, traits=[LINEAR, READS_MEMORY])
def reduce(x: Value, dimensions: Ints, body: str) -> TensorType | Value:
    if dimensions != axes_in(dimensions, x.rank) or body not in COMBINERS:
        raise Error(f"needs axes in increasing order, and a body among {', '.join(COMBINERS)}")
    shape = at_axes(x.shape, other_axes(dimensions, x.rank))
    return TensorType(x.dtype, shape) if dimensions else x


def _reduce(body: str, x: Value, axes: Iterable[int], keep_dims: bool = False) -> Value:
    dimensions = axes_in(axes, x.rank)
    wide = widen(x) if dimensions and body in ("add", "multiply") else x
    reduced = cast(reduce(wide, dimensions, body), x.dtype)
    return expand_dims(reduced, *dimensions) if keep_dims else reduced


# These take any axes, negative ones too. Half-precision sums and products are kept in f32.
reduce_sum = functools.partial(_reduce, "add")
reduce_prod = functools.partial(_reduce, "multiply")
reduce_max = functools.partial(_reduce, "maximum")
reduce_min = functools.partial(_reduce, "minimum")
reduce_all = functools.partial(_reduce, "and")
reduce_any = functools.partial(_reduce, "or")


def broadcast_axes(shape: Ints, target: Ints) -> list[int]:
    """The axes of `target` along which a tensor of `shape` was repeated to reach it."""
    padded = (1,) * (len(target) - len(shape)) + tuple(shape)
    return [axis for axis, size in enumerate(target) if padded[axis] != size]


def _dot_arrays(
    x: Array,
    y: Array,
    lhs_contracting: Ints,
    rhs_contracting: Ints,
    lhs_batch: Ints,
    rhs_batch: Ints,
) -> Array:
    def as_matrices(array: Array, batch: Ints, contracting: Ints) -> tuple[Array, Ints]:
        free = other_axes([*batch, *contracting], array.ndim)
        sizes = [math.prod(at_axes(array.shape, axes)) for axes in (batch, free, contracting)]
        ordered = array.transpose([*batch, *free, *contracting]).reshape(sizes)
        return ordered.astype(dtypes.accumulator(array.dtype)), at_axes(array.shape, free)

    left, left_shape = as_matrices(x, lhs_batch, lhs_contracting)
    right, right_shape = as_matrices(y, rhs_batch, rhs_contracting)
    product: Array = left @ right.transpose(0, 2, 1)
    return product.reshape((*at_axes(x.shape, lhs_batch), *left_shape, *right_shape))


def _dot_to_mlir(op: Op) -> MlirForm:
    fields = {
        "lhs_batching_dimensions": op.attrs["lhs_batch"],
        "rhs_batching_dimensions": op.attrs["rhs_batch"],
        "lhs_contracting_dimensions": op.attrs["lhs_contracting"],
        "rhs_contracting_dimensions": op.attrs["rhs_contracting"],
    }
    numbers = ", ".join(f"{name} = {list(axes)}" for name, axes in fields.items() if axes)
    return MlirForm(mlir_attributes(dot_dimension_numbers=f"#stablehlo.dot<{numbers}>"))


@primitive(
    "stablehlo.dot_general",
    _dot_arrays,
    _dot_to_mlir,
    traits=[CONTRACTION, LINEAR_IN_FIRST, LINEAR_IN_SECOND, COSTLY, WRITES_MEMORY, READS_MEMORY],
)
def dot_general(
    x: Value,
    y: Value,
    lhs_contracting: Ints,
    rhs_contracting: Ints,
    lhs_batch: Ints = (),
    rhs_batch: Ints = (),
) -> TensorType:
    """The result has the batch axes, then the free axes of `x`, then those of `y`."""
    left, right = [*lhs_batch, *lhs_contracting], [*rhs_batch, *rhs_contracting]
    for axes, rank in ((left, x.rank), (right, y.rank)):
        if tuple(sorted(axes)) != axes_in(axes, rank):
            raise Error(f"needs distinct axes that are not negative, not {axes}")
    if len(left) != len(right) or len(lhs_batch) != len(rhs_batch):
        raise Error("needs as many contracting axes, and as many batch axes, in both operands")
    if x.dtype != y.dtype:
        raise Error(f"cannot multiply {x.type} by {y.type}")
    for first, second in zip(at_axes(x.shape, left), at_axes(y.shape, right), strict=True):
        if first != second:
            raise SizeMismatchError(
                f"cannot multiply {x.type} by {y.type}: {first} is not {second}", first, second
            )
    x_axes = (*lhs_batch, *other_axes(left, x.rank))
    return TensorType(
        x.dtype, at_axes(x.shape, x_axes) + at_axes(y.shape, other_axes(right, y.rank))
    )
