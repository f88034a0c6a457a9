"""Keeps each StopGradient in the StableHLO, so that it holds in a module that is read back."""

from __future__ import annotations

from collections.abc import Sequence

from ..compiler import dtypes
from ..compiler.block import Visitor
from ..compiler.ir import Function, Op, Value
from ..compiler.op_names import CUSTOM_GRADIENT, CUSTOM_RULE
from ..lowering.primitives.foreign import stop_gradient
from .rewriting import contains, rewrite_with


def mark_stops(function: Function) -> Function:
    return rewrite_with(function, _marker) if contains(function, "StopGradient") else function


def _marker(function: Function) -> Visitor:
    # StableHLO cannot hold a custom gradient. The derivative of its ops is nearer to it than 0.
    customized = {
        y
        for op in function.ops
        if op.name in (CUSTOM_GRADIENT, CUSTOM_RULE)
        for y in op.operands[: op.attrs["ys"]]
    }

    def mark(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name != "StopGradient" or op.result in customized:
            return None
        return [stop_gradient(operands[0])] if dtypes.is_inexact(op.result.dtype) else None

    return mark
