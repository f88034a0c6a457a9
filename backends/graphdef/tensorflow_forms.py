"""Replaces each primitive by TensorFlow's ops, so that a backprop graph can go back out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.errors import UnsupportedError
from ...compiler.ir import Function, Op, Value, call
from ...compiler.signatures import is_tensorflow_op
from ...compiler.types import Ints
from ...lowering import ops
from ...lowering.builder import current
from ...lowering.shapes import at_axes, other_axes
from ...lowering.shortcuts import broadcast_to, cast, reshape, transpose
from ...passes.rewriting import rewrite

# Takes the primitive's operands and attributes, and gives None where it has no form for them.
Form: TypeAlias = Callable[..., Value | Sequence[Value] | None]
F = TypeVar("F", bound=Form)

_KEPT = frozenset({"Const", "stablehlo.while", "stablehlo.case"})
# TensorFlow has retired these, or has no CPU kernel for them.
_EXPANDED = frozenset(
    {
        *("TopK", "TileGrad", "AdjustContrast", "SelfAdjointEig"),
        *("SegmentSumV2", "SegmentMaxV2", "SegmentMinV2", "SegmentProdV2"),
        *("BatchNormWithGlobalNormalization", "BatchNormWithGlobalNormalizationGrad"),
        *("CTCLossV2", "ApproxTopK"),
        *("QuantizeV2", "Dequantize"),  # Their kernels take no plain integers.
    }
)
_STABLEHLO_NAMES = {
    **{name.lower(): name for name in ("Ceil", "Floor", "Rsqrt", "Sqrt", "Sign", "Tan", "Tanh")},
    **{name.lower(): name for name in ("Log", "Maximum", "Minimum", "Atan2", "Abs")},
    "cosine": "Cos",
    "sine": "Sin",
    "exponential": "Exp",
    "exponential_minus_one": "Expm1",
    "log_plus_one": "Log1p",
    "logistic": "Sigmoid",
    "negate": "Neg",
    "is_finite": "IsFinite",
    "add": "AddV2",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "RealDiv",
    "power": "Pow",
    "remainder": "TruncateMod",
    "round_nearest_even": "Rint",
    "select": "SelectV2",
    "and": "BitwiseAnd",
    "or": "BitwiseOr",
    "xor": "BitwiseXor",
    "not": "Invert",
}
_CHLO_NAMES = ("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cosh", "Sinh", "Erf", "Erfc")
_SAME_OPS = {
    **{f"stablehlo.{name}": op for name, op in _STABLEHLO_NAMES.items()},
    **{f"chlo.{op.lower()}": op for op in _CHLO_NAMES},
}
_ON_BOOLEANS = {
    **dict.fromkeys(("BitwiseAnd", "Mul", "Minimum"), "LogicalAnd"),
    **dict.fromkeys(("BitwiseOr", "AddV2", "Maximum"), "LogicalOr"),
    "BitwiseXor": "NotEqual",
    "Invert": "LogicalNot",
    "Min": "All",
    "Max": "Any",
}
_COMPARISONS = {
    "EQ": "Equal",
    "NE": "NotEqual",
    "LT": "Less",
    "LE": "LessEqual",
    "GT": "Greater",
    "GE": "GreaterEqual",
}
_REDUCTIONS = {"add": "Sum", "multiply": "Prod", "maximum": "Max", "minimum": "Min"}
_SCATTERS = {"add": "Add", "replace": "Update", "maximum": "Max", "minimum": "Min"}
_FORMS: dict[str, Form] = {}


def to_tensorflow_ops(function: Function) -> Function:
    """Only loops and branches stay primitives."""
    return rewrite(function, _visit)


def _visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    has_kernel = op.name not in _EXPANDED and not op.name.startswith("Xla")
    if op.name in _KEPT or (is_tensorflow_op(op.name) and has_kernel):
        return None
    if op.expansion is not None:
        try:
            return current().inline(to_tensorflow_ops(op.expansion), operands)
        except UnsupportedError:
            raise _no_form(op) from None
    results: Value | Sequence[Value] | None = None
    if op.name in _SAME_OPS:
        results = _same_op(_SAME_OPS[op.name], *operands)
    elif op.name in _FORMS:
        results = _FORMS[op.name](*operands, **op.attrs)
    if results is None:
        raise _no_form(op)
    return [results] if isinstance(results, Value) else results


def _no_form(op: Op) -> UnsupportedError:
    origin = op.location.gradient_of
    what = f"the gradient of {origin}: its {op.name}" if origin else f"{op.name}: it"
    return UnsupportedError(f"cannot export {what} has no form in TensorFlow's ops")


def _form(name: str) -> Callable[[F], F]:
    def register(form: F) -> F:
        _FORMS[f"stablehlo.{name}"] = form
        return form

    return register


def _same_op(name: str, *operands: Value) -> Sequence[Value]:
    dtype = operands[-1].dtype
    if dtype == dtypes.BOOL:
        name = _ON_BOOLEANS.get(name, name)
    elif name == "RealDiv" and dtypes.is_integer(dtype):
        name = "TruncateDiv"
    elif name == "Abs" and dtypes.is_complex(dtype):
        return call("ComplexAbs", *operands, Tout=dtypes.real_part(dtype))
    return call(name, *operands)


def _ints(numbers: Any) -> Value:
    return current().constant(np.asarray(numbers, dtypes.I32))


_form("reshape")(reshape)
_form("transpose")(transpose)
_form("compare")(lambda x, y, direction: call(_COMPARISONS[direction], x, y))
_form("convert")(lambda x, dtype: ops.Cast(x, DstT=dtype))
_form("bitcast_convert")(lambda x, dtype: ops.Bitcast(x, type=dtype))
_form("complex")(lambda x, y: ops.Complex(x, y, Tout=dtypes.complex_of(x.dtype)))
_form("reverse")(lambda x, dimensions: ops.ReverseV2(x, _ints(dimensions)))
_form("concatenate")(lambda *values, dimension: ops.ConcatV2(values, dimension))
_form("optimization_barrier")(lambda *values: values)


@_form("real")
def _real(x: Value) -> Value:
    return ops.Real(x, Tout=dtypes.real_part(x.dtype)) if dtypes.is_complex(x.dtype) else x


@_form("imag")
def _imag(x: Value) -> Value:
    is_complex = dtypes.is_complex(x.dtype)
    return ops.Imag(x, Tout=dtypes.real_part(x.dtype)) if is_complex else ops.ZerosLike(x)


@_form("broadcast_in_dim")
def _broadcast(x: Value, shape: Ints, broadcast_dimensions: Ints) -> Value:
    if x.rank == 0:
        return ops.Fill(_ints(shape), x)
    sizes = dict(zip(broadcast_dimensions, x.shape, strict=True))
    ordered = transpose(x, np.argsort(broadcast_dimensions).tolist())
    aligned = reshape(ordered, [sizes.get(axis, 1) for axis in range(len(shape))])
    return broadcast_to(aligned, shape)


@_form("iota")
def _iota(dtype: DType, shape: Ints, iota_dimension: int) -> Value:
    counted = ops.Range(0, shape[iota_dimension], 1)
    return _broadcast(cast(counted, dtype), shape, [iota_dimension])


@_form("slice")
def _slice(x: Value, start_indices: Ints, limit_indices: Ints, strides: Ints) -> Value:
    return ops.StridedSlice(x, _ints(start_indices), _ints(limit_indices), _ints(strides))


@_form("pad")
def _pad(x: Value, fill: Value, low: Ints, high: Ints, interior: Ints) -> Value:
    ends = [[before, after] for before, after in zip(low, high, strict=True)]
    for axis, between in enumerate(interior):
        if between and x.shape[axis] > 1:
            # Every element gets the padding after it, and the last one's is cut off below.
            before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
            dilated = reshape(x, [math.prod(before) * size, 1, math.prod(after)])
            dilated = ops.PadV2(dilated, _ints([[0, 0], [0, between], [0, 0]]), fill)
            x = reshape(dilated, [*before, size * (between + 1), *after])
            ends[axis][1] -= between
    padded = ops.PadV2(x, _ints(np.maximum(ends, 0)), fill)
    starts, cuts = np.maximum(np.negative(ends), 0).T
    if not (starts.any() or cuts.any()):
        return padded
    return ops.Slice(padded, _ints(starts), _ints(padded.shape - starts - cuts))


@_form("reduce")
def _reduce(x: Value, dimensions: Ints, body: str) -> Sequence[Value] | None:
    if x.dtype == dtypes.BOOL:
        is_conjunction = body in ("and", "multiply", "minimum")
        return call("All" if is_conjunction else "Any", x, _ints(dimensions))
    return call(_REDUCTIONS[body], x, _ints(dimensions)) if body in _REDUCTIONS else None


@_form("dot_general")
def _dot(
    x: Value,
    y: Value,
    lhs_contracting: Ints,
    rhs_contracting: Ints,
    lhs_batch: Ints,
    rhs_batch: Ints,
) -> Value:
    def as_matrices(operand: Value, *groups: Ints) -> Value:
        ordered = transpose(operand, [axis for axes in groups for axis in axes])
        return reshape(ordered, [math.prod(at_axes(operand.shape, axes)) for axes in groups])

    rows = other_axes([*lhs_batch, *lhs_contracting], x.rank)
    columns = other_axes([*rhs_batch, *rhs_contracting], y.rank)
    left = as_matrices(x, lhs_batch, rows, lhs_contracting)
    right = as_matrices(y, rhs_batch, rhs_contracting, columns)
    shape = at_axes(x.shape, [*lhs_batch, *rows]) + at_axes(y.shape, columns)
    return reshape(ops.BatchMatMul(left, right), shape)


def _clamped(indices: Value, highest: Ints) -> Value:
    return ops.Minimum(ops.Maximum(indices, 0), list(highest))


def _as_index(x: Value) -> Value:
    return x if x.dtype in (dtypes.I32, dtypes.I64) else ops.Cast(x, DstT=dtypes.I64)


def _window_start(x: Value, starts: Sequence[Value], sizes: Ints) -> Value:
    return _clamped(_as_index(ops.Pack(starts)), np.subtract(x.shape, sizes).tolist())


@_form("dynamic_slice")
def _dynamic_slice(x: Value, *starts: Value, slice_sizes: Ints) -> Value:
    return ops.Slice(x, _window_start(x, starts, slice_sizes), list(slice_sizes))


@_form("dynamic_update_slice")
def _dynamic_update_slice(x: Value, update: Value, *starts: Value) -> Sequence[Value]:
    begin = _window_start(x, starts, update.shape)
    operands = [x, begin, begin + list(update.shape), ops.OnesLike(begin), update]
    # Its type is known, and the builder could not tell that the window has the update's size.
    return current().append("TensorStridedSliceUpdate", operands, {}, [x.type])


def _coordinates(indices: Value, batch_dims: int) -> Value:
    """The indices, after the coordinates of their batch."""
    indices = _as_index(indices)
    batch = [_iota(indices.dtype, (*indices.shape[:-1], 1), axis) for axis in range(batch_dims)]
    return ops.ConcatV2([*batch, indices], -1) if batch else indices


@_form("gather")
def _gather(x: Value, indices: Value, batch_dims: int) -> Value:
    coordinates = _coordinates(indices, batch_dims)
    highest = [size - 1 for size in x.shape[: coordinates.shape[-1]]]
    return ops.GatherNd(x, _clamped(coordinates, highest))


@_form("scatter")
def _scatter(x: Value, indices: Value, values: Value, body: str, batch_dims: int) -> Value | None:
    """What is out of range is written to a spare row, which is then cut off."""
    coordinates = _coordinates(indices, batch_dims)
    depth = coordinates.shape[-1]
    if body not in _SCATTERS or depth == 0:
        return None
    coordinates = reshape(coordinates, [coordinates.size // depth, depth])
    values = reshape(values, [coordinates.shape[0], *x.shape[depth:]])
    is_in_range = (coordinates >= 0) & (coordinates < list(x.shape[:depth]))
    is_inside = ops.All(is_in_range, [1], keep_dims=True)
    positions = ops.SelectV2(is_inside, coordinates, [x.shape[0]] + [0] * (depth - 1))
    padded = ops.Pad(x, _ints([[0, 1]] + [[0, 0]] * (x.rank - 1)))
    (written,) = call(f"TensorScatter{_SCATTERS[body]}", padded, positions, values)
    return ops.Slice(written, _ints([0] * x.rank), _ints(x.shape))
