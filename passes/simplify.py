"""Algebraic clean-up of primitives. No rewrite here changes a NaN or the sign of a zero."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ..compiler import dtypes
from ..compiler.ir import Function, Op, Value
from ..lowering import hlo
from ..lowering.shapes import at_axes, with_size
from .matching import is_all, made_by, uniform_value
from .rewriting import rewrite

Pattern: TypeAlias = Callable[..., Value | None]
_PATTERNS: dict[str, Pattern] = {}


def simplify(function: Function) -> Function:
    return apply_patterns(function, _PATTERNS)


def apply_patterns(function: Function, patterns: Mapping[str, Pattern]) -> Function:
    """Rewrites each op by its pattern, which maps operands and attributes to a result or None."""

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        pattern = patterns.get(op.name)
        result = None if pattern is None else pattern(*operands, **op.attrs)
        return None if result is None else [result]

    return rewrite(function, visit)


def _simplifies(name: str) -> Callable[[Pattern], Pattern]:
    return lambda pattern: _PATTERNS.setdefault(f"stablehlo.{name}", pattern)


def _is_one(value: Value) -> bool:
    # A complex infinity times 1 is NaN.
    return not dtypes.is_complex(value.dtype) and is_all(value, 1)


def _is_zero(value: Value, negative: bool) -> bool:
    scalar = uniform_value(value)
    if scalar is None or scalar != 0 or dtypes.is_complex(value.dtype):
        return False
    return not dtypes.is_float(value.dtype) or bool(np.signbit(scalar)) == negative


@_simplifies("multiply")
def _multiply(x: Value, y: Value) -> Value | None:
    if _is_one(x):
        return y
    if dtypes.is_integer(x.dtype) and (is_all(x, 0) or is_all(y, 0)):
        return hlo.zeros_like(x)
    return x if _is_one(y) else None


@_simplifies("divide")
def _divide(x: Value, y: Value) -> Value | None:
    return x if _is_one(y) else None


@_simplifies("add")
def _add(x: Value, y: Value) -> Value | None:
    # For floats only -0 is neutral: -0 + 0 is 0.
    if _is_zero(x, negative=True):
        return y
    if negated := made_by(y, "negate"):
        return hlo.subtract(x, negated.operands[0])
    return x if _is_zero(y, negative=True) else None


@_simplifies("subtract")
def _subtract(x: Value, y: Value) -> Value | None:
    if x is y and dtypes.is_integer(x.dtype):
        return hlo.zeros_like(x)
    if negated := made_by(y, "negate"):
        return hlo.add(x, negated.operands[0])
    return x if _is_zero(y, negative=False) else None


@_simplifies("maximum")
@_simplifies("minimum")
def _extreme(x: Value, y: Value) -> Value | None:
    return x if x is y else None


@_simplifies("negate")
def _negate(x: Value) -> Value | None:
    inner = made_by(x, "negate")
    return inner.operands[0] if inner else None


@_simplifies("not")
def _not(x: Value) -> Value | None:
    inner = made_by(x, "not")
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
    shape = at_axes(x.shape, permutation)
    if inner := made_by(x, "broadcast_in_dim"):
        axes = [permutation.index(axis) for axis in inner.attrs["broadcast_dimensions"]]
        if axes == sorted(axes):
            return hlo.broadcast_in_dim(inner.operands[0], shape, axes)
    moved = [axis for axis in permutation if x.shape[axis] != 1]
    if moved == sorted(moved):
        return _reshape(x, shape) if made_by(x, "reshape") else hlo.reshape(x, shape)
    return None


@_simplifies("reverse")
def _reverse(x: Value, dimensions: Sequence[int]) -> Value | None:
    if inner := made_by(x, "reverse"):
        return hlo.reverse(inner.operands[0], sorted({*dimensions} ^ {*inner.attrs["dimensions"]}))
    return None


@_simplifies("slice")
def _slice(
    x: Value, start_indices: Sequence[int], limit_indices: Sequence[int], strides: Sequence[int]
) -> Value | None:
    """Replaces a slice that takes one part of a concatenation by that part."""
    joined = made_by(x, "concatenate")
    if joined is None or any(stride != 1 for stride in strides):
        return None
    axis, start = joined.attrs["dimension"], 0
    for part in joined.operands:
        end = start + part.shape[axis]
        bounds = with_size([0] * x.rank, axis, start), with_size(x.shape, axis, end)
        if bounds == (start_indices, limit_indices):
            return part
        start = end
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
