"""Comparisons, selection, and ops on bools and bits."""

from __future__ import annotations

import math

from ....compiler import dtypes
from ....compiler.ir import Value
from ....lowering import hlo, ops
from ..converters import converts
from .arithmetic import binary, unary
from .common import require_choice

converts("Equal", target="Equal")(binary)
converts("Less", target="Less")(binary)
converts("LessOrEqual", target="LessEqual")(binary)
converts("Greater", target="Greater")(binary)
converts("GreaterOrEqual", target="GreaterEqual")(binary)
converts("And", target="LogicalAnd")(binary)
converts("Or", target="LogicalOr")(binary)
converts("Xor", target="NotEqual")(binary)
converts("Not", target="LogicalNot")(unary)
converts("BitwiseAnd", target="BitwiseAnd")(binary)
converts("BitwiseOr", target="BitwiseOr")(binary)
converts("BitwiseXor", target="BitwiseXor")(binary)
converts("BitwiseNot", target="Invert")(unary)
converts("IsNaN", target="IsNan")(unary)


@converts("Where")
def where(condition: Value, x: Value, y: Value) -> Value:
    return ops.SelectV2(condition, x, y)


@converts("IsInf")
def is_inf(x: Value, *, detect_negative: bool, detect_positive: bool) -> Value:
    if detect_negative and detect_positive:
        return ops.IsInf(x)
    if detect_negative or detect_positive:
        return ops.Equal(x, math.inf if detect_positive else -math.inf)
    return hlo.full(x.shape, False, dtypes.BOOL)


@converts("BitShift")
def bit_shift(x: Value, amount: Value, *, direction: str) -> Value:
    """Shifts as StableHLO does: an amount that is negative or too large shifts every bit out."""
    require_choice("direction", direction, ("LEFT", "RIGHT"))
    if direction == "LEFT":
        return hlo.shift_left(x, amount)
    shift = hlo.shift_right_logical if x.dtype.kind == "u" else hlo.shift_right_arithmetic
    return shift(x, amount)
