"""Casts, and ops that make a tensor or tell its shape."""

from __future__ import annotations

import math

import numpy as np

from ....compiler import dtypes
from ....compiler.dtypes import Array
from ....compiler.errors import Error
from ....compiler.ir import Value
from ....compiler.sizes import is_symbolic, surely_less
from ....lowering import hlo, ops
from ....lowering.affine import affine_elements
from ....lowering.folding import known, known_sizes, static_int
from ....lowering.shapes import ANY_RANK, axis_in, require_rank, require_shape
from ....lowering.shortcuts import cast
from ..converters import converts
from ..tensors import dtype_of
from .common import from_front, scalar, static_number
from .size_arithmetic import truncated_sizes
from .straight_through import to_floats

_FOR_8_BIT_FLOATS = ["saturate", "round_mode"]


@converts("Cast", ignores=_FOR_8_BIT_FLOATS)
def cast_to(x: Value, *, to: int) -> Value:
    dtype = dtype_of(to)
    if dtypes.is_float(dtype):
        return to_floats(x, dtype)
    if dtypes.is_float(x.dtype) and dtype in (dtypes.I32, dtypes.I64):
        sizes = truncated_sizes(x)
        x = x if sizes is None else sizes
    return cast(x, dtype)


@converts("CastLike", ignores=_FOR_8_BIT_FLOATS)
def cast_like(x: Value, like: Value) -> Value:
    return cast(x, like.dtype)


@converts("BitCast")
def bitcast(x: Value, *, to: int) -> Value:
    dtype = dtype_of(to)
    if dtype.itemsize != x.dtype.itemsize:
        raise Error(f"cannot read {x.type} as {dtypes.name_of(dtype)}: their widths differ")
    if dtypes.BOOL in (x.dtype, dtype):
        return cast(x, dtype)
    return ops.Bitcast(x, type=dtype)


@converts("Shape")
def shape(x: Value, *, start: int = 0, end: int | None = None) -> Value:
    return hlo.sizes(x.shape[start:end], dtypes.I64)


@converts("Size")
def size(x: Value) -> Value:
    return hlo.sizes(x.size, dtypes.I64)


@converts("ConstantOfShape")
def constant_of_shape(shape: Value, *, value: Array | None = None) -> Value:
    fill = np.zeros((), dtypes.F32) if value is None else value
    return ops.Fill(shape, scalar(hlo.constant(fill)))


def _is_empty_range(start: Value, limit: Value, delta: Value) -> bool:
    first, last, step = known_sizes(start), known_sizes(limit), known(delta)
    if first is None or last is None or step is None:
        return False
    distance = (last.item() - first.item()) * int(np.sign(step))
    return surely_less(distance, 0) if is_symbolic(distance) else bool(distance < 0)


def _not_behind(start: Value, limit: Value, delta: Value) -> Value:
    """Moves a run-time limit that lies behind the start to the start, for an empty range."""
    if dtypes.is_integer(start.dtype):
        is_fixed = (affine_elements(limit)[0] - affine_elements(start)[0]).constant is not None
    else:
        is_fixed = known(start) is not None and known(limit) is not None
    if (step := known(delta)) is None:
        return ops.SelectV2(delta > 0, ops.Maximum(limit, start), ops.Minimum(limit, start))
    return limit if is_fixed else (ops.Maximum if step > 0 else ops.Minimum)(limit, start)


@converts("Range", constants=["start", "limit", "delta"], ignores=["stash_type"])
def range_(start: Value, limit: Value, delta: Value) -> Value:
    bounds = scalar(start), scalar(limit), scalar(delta)
    if _is_empty_range(*bounds):
        return hlo.full([0], 0, start.dtype)
    return ops.Range(bounds[0], _not_behind(*bounds), bounds[2])


def _diagonal_numbers(x: Value) -> Value:
    """Each element's column less its row, for matrices of the shape that `x` ends with."""
    rows, columns = (hlo.iota(dtypes.I64, x.shape[-2:], axis) for axis in (0, 1))
    return columns - rows


@converts("EyeLike")
def eye_like(x: Value, *, dtype: int | None = None, k: int) -> Value:
    require_rank(x, "input", 2)
    return cast(ops.Equal(_diagonal_numbers(x), k), x.dtype if dtype is None else dtype_of(dtype))


@converts("Trilu")
def triangle(x: Value, k: Value | None, *, upper: bool) -> Value:
    require_rank(x, "input", 2, ANY_RANK)
    diagonals, edge = _diagonal_numbers(x), 0 if k is None else scalar(k)
    is_kept = diagonals >= edge if upper else diagonals <= edge
    return ops.SelectV2(is_kept, x, hlo.full((), 0, x.dtype))


@converts("OneHot", constants=["depth"], frozen=["values"])
def one_hot(indices: Value, depth: Value, values: Value, *, axis: int) -> Value:
    require_shape(values, "values", [2])
    count = static_int(depth) if dtypes.is_integer(depth.dtype) else _whole(static_number(depth))
    off, on = values
    places = from_front(cast(indices, dtypes.I64), count)
    return ops.OneHot(places, count, on, off, axis=axis_in(axis, indices.rank + 1))


def _whole(depth: float) -> int:
    if not math.isfinite(depth):
        raise Error(f"needs a finite depth, not {depth}")
    return int(depth)
