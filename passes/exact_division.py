"""Keeps XLA from rewriting a division into one that rounds differently.

XLA turns `x / c` into `x * (1 / c)` for a constant or a broadcast `c`, and regroups chains of
divisions. The last bit then decides a jump: `floor(41 / 41)` is 0. A barrier hides the operand.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..compiler import dtypes
from ..compiler.block import Visitor
from ..compiler.ir import Function, Op, Value, walk
from ..lowering import hlo, traits
from .matching import is_all, made_by, uniform_value
from .rewriting import contains, rewrite, rewrite_with


def exact_division(function: Function) -> Function:
    """Protects each division that decides a jump. A barrier may cost a GPU a pass over memory."""
    if not any(map(_divides_floats, walk(function))):
        return function
    has_rounding = any(_is_jump(op) and op.name != "stablehlo.compare" for op in walk(function))

    def visitor_for(nested: Function) -> Visitor:
        # What crosses the boundary of a loop or a branch may be rounded on the other side.
        crossing = [x for op in nested.ops if op.name in traits.CONTROL_FLOW for x in op.operands]
        crossing += () if nested is function else nested.results
        deciding = _deciding_values(nested, crossing if has_rounding else ())
        return lambda op, operands: _protect(op, operands) if op.result in deciding else None

    return rewrite_with(function, visitor_for)


def exact_division_everywhere(function: Function) -> Function:
    """Protects every division. On a CPU, a barrier is gone before XLA fuses ops."""
    return rewrite(function, _protect) if contains(function, "stablehlo.divide") else function


def _is_jump(op: Op) -> bool:
    if op.name == "stablehlo.compare":  # A quotient's sign is exact, and every Relu asks for it.
        return not any(is_all(operand, 0) for operand in op.operands)
    if op.name == "stablehlo.convert":
        return dtypes.is_float(op.operands[0].dtype) and dtypes.is_integer(op.result.dtype)
    return op.name in traits.ROUNDS


def _deciding_values(function: Function, crossing: Sequence[Value]) -> set[Value]:
    """The values that reach a jump through ops that may well be exact."""
    deciding = set(crossing)
    for op in reversed(function.ops):
        if _is_jump(op) or (_may_be_exact(op) and not deciding.isdisjoint(op.results)):
            deciding.update(op.operands)
    return deciding


def _may_be_exact(op: Op) -> bool:
    is_arithmetic = op.name in ("stablehlo.divide", "stablehlo.abs") or op.name in traits.CHEAP
    return is_arithmetic or op.name in traits.LINEAR


def _divides_floats(op: Op) -> bool:
    return op.name == "stablehlo.divide" and dtypes.is_float(op.result.dtype)


def _is_power_of_two(value: Value) -> bool:
    scalar = uniform_value(value)
    return scalar is not None and abs(math.frexp(scalar)[0]) == 0.5


def _protect(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if not _divides_floats(op):
        return None
    dividend, divisor = operands
    if made_by(dividend, "divide"):
        (dividend,) = hlo.optimization_barrier([dividend])
    if not (_is_power_of_two(divisor) or made_by(divisor, "optimization_barrier")):
        (divisor,) = hlo.optimization_barrier([divisor])
    return [hlo.divide(dividend, divisor)]
