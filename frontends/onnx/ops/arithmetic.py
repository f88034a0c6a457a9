"""Arithmetic on elements, and functions of one element."""

from __future__ import annotations

import functools

from ....compiler import dtypes
from ....compiler.ir import Value, call
from ....lowering import hlo, ops
from ....lowering.shapes import require_some
from ....lowering.shortcuts import cast
from ..converters import converts
from .common import as_floats, scalar, widened

_SAME_NAME = (
    *("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceil", "Cos", "Cosh", "Exp", "Expm1"),
    *("Floor", "Log", "Log1p", "Neg", "Reciprocal", "Round", "Sin", "Sinh", "Sqrt", "Tan"),
)


def unary(x: Value, *, target: str) -> Value:
    """Converts to the op of TensorFlow's that means the same."""
    return call(target, x)[0]


@converts("Add", target="AddV2")
@converts("Sub", target="Sub")
@converts("Mul", target="Mul")
def binary(a: Value, b: Value, *, target: str) -> Value:
    return call(target, a, b)[0]


for _name in _SAME_NAME:
    converts(_name, target=_name)(unary)


@converts("Div")
def divide(a: Value, b: Value) -> Value:
    return ops.TruncateDiv(a, b) if dtypes.is_integer(a.dtype) else a / b


@converts("Mod")
def remainder(a: Value, b: Value, *, fmod: bool) -> Value:
    return hlo.remainder(a, b) if fmod else a % b


@converts("Abs")
def absolute(x: Value) -> Value:
    return x if x.dtype.kind == "u" else abs(x)


@converts("Sign")
def sign(x: Value) -> Value:
    return ops.Minimum(x, 1) if x.dtype.kind == "u" else ops.Sign(x)


@converts("Erf")
def erf(x: Value) -> Value:
    return cast(ops.Erf(as_floats(x)), x.dtype)


@converts("Pow")
def power(base: Value, exponent: Value) -> Value:
    """Raises to a power of any dtype. The result has the dtype of the base."""
    if base.dtype == exponent.dtype:
        return base**exponent
    if dtypes.is_float(base.dtype):
        common = dtypes.accumulator(base.dtype)
    else:
        common = dtypes.F64 if dtypes.is_float(exponent.dtype) else dtypes.I64
    return cast(cast(base, common) ** cast(exponent, common), base.dtype)


@converts("Max")
def maximum(*values: Value) -> Value:
    return functools.reduce(ops.Maximum, values[1:], require_some(values))


@converts("Min")
def minimum(*values: Value) -> Value:
    return functools.reduce(ops.Minimum, values[1:], require_some(values))


@converts("Sum")
def total(*values: Value) -> Value:
    return functools.reduce(ops.AddV2, values[1:], require_some(values))


@converts("Mean")
def mean(*values: Value) -> Value:
    return cast(total(*map(widened, values)) / len(values), values[0].dtype)


@converts("Clip", frozen=["min", "max"])
def clip(x: Value, min: Value | None, max: Value | None) -> Value:
    """Clips `x`. Where the bounds cross, the upper one wins."""
    x = x if min is None else ops.Maximum(x, scalar(min))
    return x if max is None else ops.Minimum(x, scalar(max))
