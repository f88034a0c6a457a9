"""Keeps XLA's CPU library from losing a NaN or a rounding in a large reduction.

The library takes a reduction with the elementwise ops before it. Its maximum and minimum drop NaN,
and it skips a conversion to integers and back. It cannot take a select, so one ends what it fuses.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.block import Visitor
from ...compiler.ir import Function, Op, Value
from ...compiler.sizes import surely_less
from ...lowering import hlo, traits
from ...lowering.builder import current
from ..rewriting import contains, rewrite_with

_REDUCTIONS = ("stablehlo.reduce", "stablehlo.reduce_window")
_EXTREMES = ("maximum", "minimum")
_FEWEST_ELEMENTS = 4096  # XLA keeps a smaller reduction for itself.


def guard_reductions(function: Function) -> Function:
    return rewrite_with(function, _guard) if contains(function, *_REDUCTIONS) else function


def _is_miscompiled(op: Op) -> bool:
    if op.name == "stablehlo.convert":
        return dtypes.is_float(op.operands[0].dtype) and dtypes.is_integer(op.result.dtype)
    return op.name.removeprefix("stablehlo.") in _EXTREMES and dtypes.is_float(op.result.dtype)


def _unsafe_values(function: Function) -> set[Value]:
    """The results of ops that the library gets wrong, and what it could fuse them into."""
    unsafe: set[Value] = set()
    for op in function.ops:
        is_fused = op.name in traits.ELEMENTWISE or op.name in traits.LINEAR
        is_fused &= op.name not in (*_REDUCTIONS, "stablehlo.select", "stablehlo.compare")
        if _is_miscompiled(op) or (is_fused and not unsafe.isdisjoint(op.operands)):
            unsafe.update(op.results)
    return unsafe


def _unfused(x: Value) -> Value:
    if dtypes.is_float(x.dtype):
        return hlo.select(hlo.is_nan(x), math.nan, x)
    return hlo.select(hlo.equal(x, 0), 0, x)


def _guard(function: Function) -> Visitor:
    unsafe = _unsafe_values(function)

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name not in _REDUCTIONS or surely_less(operands[0].size, _FEWEST_ELEMENTS):
            return None
        x = _unfused(operands[0]) if op.operands[0] in unsafe else operands[0]
        (reduced,) = current().copy(op, [x])
        if op.attrs["body"] not in _EXTREMES or not dtypes.is_float(x.dtype):
            return [reduced]
        # A sum of magnitudes is NaN only if one of them is.
        (total,) = current().copy(op, [hlo.abs(x)], {**op.attrs, "body": "add"})
        return [hlo.select(hlo.is_nan(total), math.nan, reduced)]

    return visit
