"""The primitive that sorts."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array, DType
from ...compiler.errors import Error
from ...compiler.ir import Function, Op, Value
from ...compiler.types import TensorType
from ..builder import Builder
from ..registry import MlirForm, Region
from ..shapes import axis_in, require_some
from ..traits import COSTLY
from .definition import mlir_attributes, primitive_with_results
from .elementwise import compare, equal, is_nan, select
from .layout import iota


def _sort_arrays(*arrays: Array, dimension: int, descending: bool) -> list[Array]:
    keys = arrays[0]
    if descending:
        # Reversing before and after keeps equal keys in their order.
        backward = np.argsort(np.flip(keys, dimension), dimension, kind="stable")
        order = np.flip(keys.shape[dimension] - 1 - backward, dimension)
    else:
        order = np.argsort(keys, dimension, kind="stable")
    return [np.take_along_axis(array, order, dimension) for array in arrays]


@functools.cache
def _comparator(element_types: tuple[DType, ...], descending: bool) -> Function:
    with Builder() as builder:
        pairs = [builder.parameter(TensorType(type, ())) for type in element_types for _ in "ab"]
        return builder.finish([compare("GT" if descending else "LT", pairs[0], pairs[1])])


def _sort_to_mlir(op: Op) -> MlirForm:
    comparator = _comparator(
        tuple(operand.dtype for operand in op.operands), op.attrs["descending"]
    )
    attributes = mlir_attributes(dimension=op.attrs["dimension"], is_stable=True)
    return MlirForm(attributes, [Region(comparator)])


@primitive_with_results("stablehlo.sort", _sort_arrays, _sort_to_mlir, traits=[COSTLY])
def sort(operands: Sequence[Value], dimension: int, descending: bool = False) -> list[TensorType]:
    """Sorts all the operands, stably, by the first. With a NaN key the order is unspecified."""
    keys = require_some(operands)
    if axis_in(dimension, keys.rank) != dimension or dtypes.is_complex(keys.dtype):
        raise Error("needs keys that are not complex, and an axis that is not negative")
    for operand in operands:
        if operand.shape != keys.shape:
            raise Error(f"needs operands of one shape, not {keys.type} and {operand.type}")
    return [operand.type for operand in operands]


def argsort(keys: Value, axis: int = -1, descending: bool = False) -> Value:
    """The i32 positions of the keys in sorted order. A NaN counts as infinity, and -0 as 0."""
    axis = axis_in(axis, keys.rank)
    if dtypes.is_float(keys.dtype):
        # XLA turns a sort that is then sliced into a top-k, which would put 0 before -0.
        keys = select(is_nan(keys), np.inf, select(equal(keys, 0), 0, keys))
    return sort([keys, iota(dtypes.I32, keys.shape, axis)], axis, descending)[1]
