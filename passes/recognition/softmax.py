"""Finds a softmax over the last axis: exp(x - max(x)), divided by its sum."""

from __future__ import annotations

import math
from typing import NamedTuple

from ...compiler.ir import Op, Value
from ..matching import made_by
from .shadow import Shadow
from .views import is_view, reduced_row_length, repeats_each_element, split_off_constant


class Softmax(NamedTuple):
    logits: Value
    result: Value


def _row_reduction(value: Value, body: str, of: Value) -> list[Op] | None:
    """Returns the ops that compute the value, if it is each row's reduction, repeated."""
    ops = []
    while (op := value.op) is not None:
        ops.append(op)
        if op.name == "stablehlo.reduce":
            is_right = op.operands[0] is of and reduced_row_length(op) == of.shape[-1]
            return ops if is_right and op.attrs["body"] == body else None
        if is_view(op) or repeats_each_element(op):
            (value,) = op.operands
        elif op.name == "stablehlo.maximum" and (pair := split_off_constant(op)):
            value = pair[0] if pair[1] == -math.inf else op.result  # JAX starts from -inf.
        if value is op.result:
            break
    return None


def find_softmax(shadow: Shadow, anchor: Op) -> Softmax | None:
    """The anchor is the division."""
    weights, total = anchor.operands
    exponential = made_by(weights, "exponential")
    shifted = exponential and made_by(exponential.operands[0], "subtract")
    if exponential is None or shifted is None or weights.rank == 0:
        return None
    logits, largest = shifted.operands
    sums, maxima = _row_reduction(total, "add", weights), _row_reduction(largest, "maximum", logits)
    if sums is None or maxima is None:
        return None
    is_closed = shadow.is_closed([*maxima, shifted, exponential, *sums, anchor], anchor.result)
    return Softmax(logits, anchor.result) if is_closed else None
