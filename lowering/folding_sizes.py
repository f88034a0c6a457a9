"""Folds integer tensors that hold symbolic sizes. Such a tensor is a NumPy array of objects."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.ir import Op
from ..compiler.sizes import NeedsSizeError, is_static
from .registry import PRIMITIVES

# The evaluators of these work on objects, as long as the operands that are indices are numbers.
_GENERIC = (
    *("broadcast_in_dim", "concatenate", "pad", "reshape", "reverse", "slice", "transpose"),
    *("dynamic_slice", "dynamic_update_slice", "gather", "scatter", "select"),
    *("abs", "add", "maximum", "minimum", "multiply", "negate", "subtract"),
)
_REDUCERS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "multiply": operator.mul,
    "maximum": max,
    "minimum": min,
}


def holds_sizes(array: object) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.hasobject


def _each(function: Callable[..., Any]) -> Callable[..., Any]:
    def on_arrays(*arrays: Array, **attrs: Any) -> Any:
        elementwise = np.frompyfunc(functools.partial(function, **attrs), len(arrays), 1)
        return elementwise(*arrays)

    return on_arrays


def _truncated(x: int, y: int) -> int:
    quotient = abs(x) // abs(y)
    return quotient if (x < 0) == (y < 0) else -quotient


def _compare(x: int, y: int, direction: str) -> bool:
    if direction in ("EQ", "NE"):
        return bool(x - y) == (direction == "NE")
    return bool(getattr(operator, direction.lower())(x, y))


def _reduce(x: Array, dimensions: Sequence[int], body: str) -> Any:
    for axis in reversed(dimensions):
        x = np.frompyfunc(_REDUCERS[body], 2, 1).reduce(x, axis)
    return x


# TensorFlow's two are here because their legalizations ask about a remainder's sign.
EVALUATORS: dict[str, Callable[..., Any]] = {
    "FloorDiv": _each(operator.floordiv),
    "FloorMod": _each(operator.mod),
    "stablehlo.compare": _each(_compare),
    "stablehlo.convert": lambda x, dtype: x,
    "stablehlo.divide": _each(_truncated),
    "stablehlo.reduce": _reduce,
    "stablehlo.remainder": _each(lambda x, y: x - y * _truncated(x, y)),
}


def evaluate_sizes(op: Op, arrays: Sequence[Array]) -> list[Array] | None:
    """The op's result, or None if it is not a tensor of sizes or their names do not decide it."""
    is_generic = op.name.removeprefix("stablehlo.") in _GENERIC
    evaluator = PRIMITIVES[op.name].evaluate if is_generic else EVALUATORS.get(op.name)
    dtype = op.result.dtype
    if evaluator is None or not (dtype in (dtypes.I32, dtypes.I64) or "direction" in op.attrs):
        return None
    pairs = zip(arrays, op.operands, strict=True)
    if op.name in ("stablehlo.gather", "stablehlo.scatter") and holds_sizes(arrays[1]):
        return None
    operands = [array.astype(object) if x.dtype == dtype else array for array, x in pairs]
    try:
        result = np.asarray(evaluator(*operands, **op.attrs), object)
    except (NeedsSizeError, ArithmeticError, KeyError):
        return None
    return [result.astype(dtype) if is_static(result.flat) else result]
