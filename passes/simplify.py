"""Algebraic clean-up of primitives. No rewrite here changes a NaN or the sign of a zero."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..compiler import dtypes
from ..compiler.ir import Function, Op, Value
from ..lowering import hlo
from ..lowering.shapes import at_axes
from .rewriting import rewrite

Pattern: TypeAlias = Callable[..., Value | None]
_PATTERNS: dict[str, Pattern] = {}


def simplify(function: Function) -> Function:
    return rewrite(function, _simplify_op)


def _simplify_op(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    pattern = _PATTERNS.get(op.name)
    result = None if pattern is None else pattern(*operands, **op.attrs)
    return None if result is None else [result]


def _simplifies(name: str) -> Callable[[Pattern], Pattern]:
    return lambda pattern: _PATTERNS.setdefault(f"stablehlo.{name}", pattern)


def made_by(value: Value, name: str) -> Op | None:
    op = value.op
    return op if op is not None and op.name == f"stablehlo.{name}" else None


def uniform_value(value: Value) -> Any:
    """The scalar that every element is, if the value is such a constant; or else None."""
    op = value.op
    while op is not None and op.name in ("stablehlo.broadcast_in_dim", "stablehlo.reshape"):
        op = op.operands[0].op
    if op is None or op.name != "Const" or op.result.size != 1:
        return None
    return op.attrs["value"].array.reshape(())[()]


def _is_one(value: Value) -> bool:
    # A complex infinity times 1 is NaN.
    return not dtypes.is_complex(value.dtype) and bool(uniform_value(value) == 1)


def _is_zero(value: Value, negative: bool) -> bool:
    scalar = uniform_value(value)
    if scalar is None or scalar != 0 or dtypes.is_complex(value.dtype):
        return False
    return not dtypes.is_float(value.dtype) or bool(np.signbit(scalar)) == negative


@_simplifies("multiply")
def _multiply(x: Value, y: Value) -> Value | None:
    if _is_one(x):
        return y
    return x if _is_one(y) else None


@_simplifies("divide")
def _divide(x: Value, y: Value) -> Value | None:
    return x if _is_one(y) else None


@_simplifies("add")
def _add(x: Value, y: Value) -> Value | None:
    # For floats only -0 is neutral: -0 + 0 is 0.
    if _is_zero(x, negative=True):
        return y
    return x if _is_zero(y, negative=True) else None


@_simplifies("subtract")
def _subtract(x: Value, y: Value) -> Value | None:
    return x if _is_zero(y, negative=False) else None


@_simplifies("negate")
def _negate(x: Value) -> Value | None:
    inner = made_by(x, "negate")
    return inner.operands[0] if inner else None


@_simplifies("select")
def _select(condition: Value, on_true: Value, on_false: Value) -> Value | None:
    if (choice := uniform_value(condition)) is not None:
        return on_true if choice else on_false
    return on_true if on_true is on_false else None


@_simplifies("convert")
def _convert(x: Value, dtype: dtypes.DType) -> Value | None:
    if x.dtype == dtype:
        return x
    inner = made_by(x, "convert")
    is_round_trip = inner is not None and inner.operands[0].dtype == dtype
    return (
        inner.operands[0]
        if inner and is_round_trip and x.dtype == dtypes.accumulator(dtype)
        else None
    )


@_simplifies("reshape")
def _reshape(x: Value, shape: Sequence[int]) -> Value | None:
    if inner := made_by(x, "reshape"):
        return hlo.reshape(inner.operands[0], shape)
    inner = made_by(x, "broadcast_in_dim")
    return (
        hlo.broadcast_to(inner.operands[0], shape) if inner and not inner.operands[0].rank else None
    )


@_simplifies("transpose")
def _transpose(x: Value, permutation: Sequence[int]) -> Value | None:
    if inner := made_by(x, "transpose"):
        return hlo.transpose(inner.operands[0], at_axes(inner.attrs["permutation"], permutation))
    return None


@_simplifies("broadcast_in_dim")
def _broadcast(x: Value, shape: Sequence[int], broadcast_dimensions: Sequence[int]) -> Value | None:
    if inner := made_by(x, "broadcast_in_dim"):
        axes = at_axes(broadcast_dimensions, inner.attrs["broadcast_dimensions"])
        return hlo.broadcast_in_dim(inner.operands[0], shape, axes)
    # A reshape that only adds or drops axes of size 1 can be left to the broadcast.
    kept = [axis for axis, size in enumerate(x.shape) if size != 1]
    inner = made_by(x, "reshape")
    if inner and inner.operands[0].shape == at_axes(x.shape, kept):
        return hlo.broadcast_in_dim(inner.operands[0], shape, at_axes(broadcast_dimensions, kept))
    return None
