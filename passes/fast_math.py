"""Identities of real numbers that do not hold for NaN, infinities or the sign of a zero."""

from __future__ import annotations

from ..compiler import dtypes
from ..compiler.ir import Function, Value
from ..lowering import hlo
from .matching import is_all, made_by
from .simplify import Pattern, apply_patterns


def fast_math(function: Function) -> Function:
    return apply_patterns(function, _PATTERNS)


def _add(x: Value, y: Value) -> Value | None:
    if is_all(x, 0):
        return y
    return x if is_all(y, 0) else None


def _subtract(x: Value, y: Value) -> Value | None:
    if x is y:
        return hlo.zeros_like(x)
    if is_all(x, 0):
        return hlo.negate(y)
    return x if is_all(y, 0) else None


def _multiply(x: Value, y: Value) -> Value | None:
    if is_all(x, 0):
        return x
    return y if is_all(y, 0) else None


def _divide(x: Value, y: Value) -> Value | None:
    if not dtypes.is_inexact(x.dtype):
        return None
    if x is y:
        return hlo.full_like(x, 1)
    return x if is_all(x, 0) else None


def _undoes(name: str) -> Pattern:
    def pattern(x: Value) -> Value | None:
        inner = made_by(x, name)
        # The logarithm of a complex exponential wraps around.
        return inner.operands[0] if inner and dtypes.is_float(x.dtype) else None

    return pattern


_PATTERNS: dict[str, Pattern] = {
    "stablehlo.add": _add,
    "stablehlo.subtract": _subtract,
    "stablehlo.multiply": _multiply,
    "stablehlo.divide": _divide,
    "stablehlo.log": _undoes("exponential"),
    "stablehlo.exponential": _undoes("log"),
    "stablehlo.log_plus_one": _undoes("exponential_minus_one"),
    "stablehlo.exponential_minus_one": _undoes("log_plus_one"),
}
