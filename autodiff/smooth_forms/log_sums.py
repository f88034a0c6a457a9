"""Logarithms of sums of exponentials. A term of -inf adds nothing, whatever the slopes near it."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence

from ...compiler import dtypes
from ...compiler.ir import Op, Value
from ...lowering import hlo, traits
from ...lowering.builder import current
from ...lowering.folding import known
from .products import equation_of, with_operands
from .region import Region, SmoothForm

_EXPONENTIALS = ("Exp", "stablehlo.exponential")
_LOGARITHMS = ("Log", "stablehlo.log")
_LOG_SUMS = (
    *("Softmax", "LogSoftmax", "CumulativeLogsumexp"),
    *("SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"),
)
# Each element of their result is a sum of elements of their floating operands.
_SUMS = (
    *("Add", "AddV2", "AddN", "Cumsum", "SegmentSum", "UnsortedSegmentSum", "Pack", "ConcatV2"),
    *("Select", "SelectV2", "stablehlo.add", "stablehlo.select", "stablehlo.slice"),
)
_DIFFERENCES = ("Sub", "stablehlo.subtract")
_NEGATIONS = ("Neg", "stablehlo.negate")
STARTS = (*_LOGARITHMS, *_LOG_SUMS)


def find_forms(region: Region) -> Iterator[SmoothForm]:
    """Finds the logarithms of sums that may be empty, and the scales of terms that may be -inf."""
    sums: set[Value] = set()
    unclaimed: set[Value] = set()  # The sums that no logarithm has been found for.
    counts: dict[Value, Value] = {}
    log_sums = [op for op in region.ops if op.name in _LOG_SUMS]
    for op in region.ops:
        if op.name in _LOGARITHMS and op.operands[0] in sums and region.may_replace(op):
            steps = region.ancestors(op.operands, unclaimed.__contains__)
            unclaimed.difference_update(step.result for step in steps)
            log_sums += [step for step in steps if step.name in _EXPONENTIALS]
            yield SmoothForm(op, steps, functools.partial(_log_unless_empty, op, steps, counts))
        elif _is_sum_of_exponentials(op, sums, region) and region.may_bypass(op):
            sums.add(op.result)
            unclaimed.add(op.result)
    yield from _scaled_terms(log_sums, region)


def _adds(op: Op) -> bool:
    return op.name in _SUMS or op.name in traits.LOOKUP or op.name in traits.COPIES


def _is_zero(value: Value) -> bool:
    return (array := known(value)) is not None and not array.any()


def _is_sum_of_exponentials(op: Op, sums: set[Value], region: Region) -> bool:
    """Whether the op is an exponential, or adds or multiplies sums of them, with fixed weights."""
    if op.name in _EXPONENTIALS:
        return dtypes.is_float(op.result.dtype) and op.result in region.active
    if sums.isdisjoint(op.operands) or not dtypes.is_float(op.result.dtype):
        return False
    others = [x for x in op.operands if x not in sums and dtypes.is_inexact(x.dtype)]
    if not region.active.isdisjoint(others) or op.name in _NEGATIONS:
        return False
    if _adds(op):
        return all(map(_is_zero, others))
    equation = equation_of(op, region)
    return equation is not None and not any(
        x.is_divisor and x.value in sums for x in equation.terms
    )


def _log_unless_empty(op: Op, steps: Sequence[Op], counts: dict[Value, Value]) -> Value:
    """Builds a logarithm with no slope where every term is exp(-inf), in place of 0 / 0.

    A sum that underflowed is 0 too, but is not constant. Counting the terms tells the two apart.
    `counts` has those of the sums that come before `steps`, and is extended.
    """
    for step in steps:
        if step.name in _EXPONENTIALS:
            is_term = hlo.not_equal(step.operands[0], -math.inf)
            counts[step.result] = hlo.cast(is_term, step.result.dtype)
        else:
            operands = [counts[x] if x in counts else _as_weight(x) for x in step.operands]
            (counts[step.result],) = current().copy(step, operands)
    (total,) = op.operands
    is_empty = hlo.and_(hlo.equal(counts[total], 0), hlo.equal(total, 0))
    return with_operands(op, hlo.add(total, hlo.cast(is_empty, total.dtype)))


def _as_weight(operand: Value) -> Value:
    """Drops the sign of a floating operand, so that no terms of a count cancel."""
    return hlo.abs(operand) if dtypes.is_float(operand.dtype) else operand


def _scaled_terms(log_sums: Sequence[Op], region: Region) -> Iterator[SmoothForm]:
    """Finds where the terms of log-sums are scaled by something that is differentiated."""
    terms = {op.operands[0] for op in log_sums if region.may_replace(op)}
    for op in reversed(region.ops):
        if terms.isdisjoint(op.results) or not region.may_replace(op):
            continue
        equation = equation_of(op, region)
        if _adds(op) or op.name in _DIFFERENCES or (equation and len(equation.terms) == 1):
            terms.update(op.operands)
        elif op.name in ("Mul", "Div", "RealDiv") and dtypes.is_float(op.result.dtype):
            for index in (0, 1) if op.name == "Mul" else (0,):
                x, scale = op.operands[index], op.operands[1 - index]
                if x.shape == op.result.shape != scale.shape and scale in region.active:
                    yield SmoothForm(op, (), functools.partial(_scaled_if_finite, op, index))


def _scaled_if_finite(op: Op, index: int) -> Value:
    """Builds the product with 0 for a term of -inf, which no change of the scale would move."""
    operands = list(op.operands)
    operands[index] = hlo.select(hlo.equal(op.result, -math.inf), 0, operands[index])
    return with_operands(op, *operands)
