"""Differentiates kinks that cancel from one side, as in `max(a, b) + log1p(exp(-|a - b|))`.

That is how softplus, log-sigmoid, logaddexp and cross-entropies avoid overflow. They are smooth at
`a == b`, so their derivatives of every order are the one-sided ones. But each op has a convention
of its own for a tie, and those do not add up.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..autodiff.derivatives import is_customized
from ..compiler import dtypes
from ..compiler.block import Visitor
from ..compiler.ir import Function, Op, Value, attrs_key
from ..lowering import hlo, traits
from ..lowering.builder import current
from ..lowering.folding import known
from .rewriting import contains, rewrite_with

_ABS = ("Abs", "stablehlo.abs")
_EXP = ("Exp", "stablehlo.exponential")
_SUBTRACT = ("Sub", "stablehlo.subtract")
_NEGATE = ("Neg", "stablehlo.negate")
_SCALING = (*_NEGATE, "Mul", "RealDiv", "stablehlo.multiply", "stablehlo.divide")
_MAXIMUM = ("Maximum", "Relu", "stablehlo.maximum")
_MINIMUM = ("Minimum", "stablehlo.minimum")
_ZERO = "zero"


class _Kink(NamedTuple):
    """Where `a == b`. Each side is what `_identity` gives."""

    a: object
    b: object


def align_kinks(function: Function) -> Function:
    if not (contains(function, *_ABS) and contains(function, *_EXP)):
        return function
    return rewrite_with(function, _aligner)


def _made_by(value: Value, names: Sequence[str]) -> Op | None:
    while (op := value.op) is not None and op.name == "Identity":
        value = op.operands[0]
    return op if op is not None and op.name in names and not is_customized(op.name) else None


def _identity(value: Value, depth: int = 4) -> object:
    """Something that is equal for values that were copied, negated or broadcast alike."""
    op = value.op
    if op is not None and depth and op.name in ("Identity", *_NEGATE, *traits.REARRANGES):
        inner = _identity(op.operands[0], depth - 1)
        if op.name == "Identity" or inner is _ZERO:
            return inner
        return ("negated", inner) if op.name in _NEGATE else (op.name, *attrs_key(op), inner)
    array = known(value)
    return _ZERO if array is not None and not array.any() else value


def _exponentiated_magnitudes(function: Function) -> dict[Op, _Kink]:
    """Each `|a - b|` that is scaled and exponentiated."""
    found = {}
    pending = [op.operands[0] for op in function.ops if op.name in _EXP]
    seen = set(pending)
    for value in pending:
        if scaling := _made_by(value, _SCALING):
            pending += [operand for operand in scaling.operands if operand not in seen]
            seen.update(scaling.operands)
        elif (op := _made_by(value, _ABS)) and dtypes.is_float(op.operands[0].dtype):
            found[op] = op.operands[0]
    return {op: _kink_of(difference) for op, difference in found.items()}


def _kink_of(difference: Value) -> _Kink:
    if op := _made_by(difference, _SUBTRACT):
        return _Kink(*map(_identity, op.operands))
    return _Kink(_identity(difference), _ZERO)


def _aligner(function: Function) -> Visitor:
    magnitudes = _exponentiated_magnitudes(function)
    # For the operands of a maximum or a minimum: its kink, and the larger one where a < b.
    sides: dict[tuple[object, ...], tuple[_Kink, int]] = {}
    for op, kink in magnitudes.items():
        difference = _identity(op.operands[0])
        for smaller, larger in (kink, (difference, _ZERO), (_ZERO, ("negated", difference))):
            sides |= {(larger, smaller): (kink, 0), (smaller, larger): (kink, 1)}
    extremes = {}
    for op in function.ops if magnitudes else ():
        if op.name in (*_MAXIMUM, *_MINIMUM) and not is_customized(op.name):
            pair = (*map(_identity, op.operands), _ZERO)[:2]
            if pair in sides:
                extremes[op] = sides[pair]
    paired = {kink for kink, _ in extremes.values()}

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        """Takes the side `a < b` at a tie."""
        if op not in extremes and magnitudes.get(op) not in paired:
            return None
        (result,) = current().copy(op, operands)
        if op in magnitudes:
            return [hlo.select(hlo.equal(operands[0], 0), hlo.negate(operands[0]), result)]
        pair = [*operands, hlo.zeros_like(result)][:2]
        larger = extremes[op][1]
        chosen = pair[larger if op.name in _MAXIMUM else 1 - larger]
        return [hlo.select(hlo.equal(*pair), chosen, result)]

    return visit
