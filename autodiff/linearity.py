"""Tells whether a function is linear in some of its parameters, from its ops alone."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from ..compiler import dtypes
from ..compiler.ir import Function, Op
from ..lowering import traits


class Degree(IntEnum):
    """How a value depends on the chosen parameters."""

    ZERO = 0  # It is all zeros, so it is both constant and linear.
    CONSTANT = 1
    LINEAR = 2
    OTHER = 3


def is_linear(function: Function, count: int) -> bool:
    """Whether the results are linear in the first `count` parameters."""
    given = [
        Degree.LINEAR if index < count and dtypes.is_inexact(param.dtype) else Degree.CONSTANT
        for index, param in enumerate(function.params)
    ]
    pairs = zip(function.results, _of_function(function, given), strict=True)
    floating = [degree for result, degree in pairs if dtypes.is_inexact(result.dtype)]
    return _of_sum(floating) in (Degree.ZERO, Degree.LINEAR)


def _of_function(function: Function, given: Sequence[Degree]) -> list[Degree]:
    degrees = dict(zip(function.params, given, strict=True))
    for op in function.ops:
        results = _of_op(op, [degrees[operand] for operand in op.operands])
        degrees.update(zip(op.results, results, strict=True))
    return [degrees[result] for result in function.results]


def _of_sum(terms: Sequence[Degree]) -> Degree:
    kinds = set(terms) - {Degree.ZERO}
    return Degree.OTHER if len(kinds) > 1 else max(kinds, default=Degree.ZERO)


def _linear_factors(op: Op) -> list[int]:
    """The operands in any one of which the op is linear, while the others are constant."""
    by_operand = traits.LINEAR_IN_FIRST, traits.LINEAR_IN_SECOND
    return [index for index, trait in enumerate(by_operand) if op.name in trait]


def _of_op(op: Op, operands: Sequence[Degree]) -> Sequence[Degree]:
    if op.name == "Const":
        return [Degree.CONSTANT if op.attrs["value"].array.any() else Degree.ZERO]
    if op.expansion is not None and not _linear_factors(op):
        return _of_function(op.expansion, operands)
    if op.name == "stablehlo.case" and operands[0] < Degree.LINEAR:
        branches = [_of_function(branch, operands[1:]) for branch in op.attrs["branches"]]
        return [_of_sum(alternatives) for alternatives in zip(*branches, strict=True)]
    if op.name == "gradc.scan":
        return _of_loop(op.attrs["body"], op.attrs["carried"], operands)
    if op.name == "stablehlo.while":
        state = _of_loop(op.attrs["body"], len(op.results), operands)
        (holds,) = _of_function(op.attrs["cond"], [*state, *operands[len(state) :]])
        return state if holds < Degree.LINEAR else [Degree.OTHER] * len(state)
    return [_of_primitive(op, operands)] * len(op.results)


def _of_loop(body: Function, carried: int, operands: Sequence[Degree]) -> Sequence[Degree]:
    state = list(operands[:carried])
    while True:  # Degrees only rise, so this ends.
        results = _of_function(body, [*state, *operands[carried:]])
        joined = [_of_sum(pair) for pair in zip(state, results, strict=False)]
        if joined == state:
            return [*state, *results[carried:]]
        state = joined


def _of_primitive(op: Op, operands: Sequence[Degree]) -> Degree:
    varying = [index for index, degree in enumerate(operands) if degree >= Degree.LINEAR]
    if Degree.OTHER in operands or (varying and not dtypes.is_inexact(op.result.dtype)):
        return Degree.OTHER
    floating = [d for x, d in zip(op.operands, operands, strict=True) if dtypes.is_inexact(x.dtype)]
    if op.name in traits.LINEAR and op.attrs.get("body", "add") in ("add", "replace") and floating:
        return _of_sum(floating)
    factors = _linear_factors(op)
    if any(operands[index] is Degree.ZERO for index in factors):
        return Degree.ZERO
    if not varying:
        return Degree.CONSTANT
    if op.name in traits.DERIVATIVE_REQUEST:
        first_seed = op.attrs["ys"] + op.attrs["xs"]
        return _of_sum(operands[first_seed:]) if varying[0] >= first_seed else Degree.OTHER
    return Degree.LINEAR if len(varying) == 1 and varying[0] in factors else Degree.OTHER
