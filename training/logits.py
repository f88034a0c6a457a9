"""Finds the logits behind an output that is a softmax or a sigmoid.

A cross-entropy needs them: the logarithm of a probability that has been rounded to 0 is lost.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ..compiler.errors import Error
from ..compiler.ir import Op, Value
from ..lowering import traits
from ..lowering.builder import current
from ..lowering.folding import flattened, known

_MOVES = {
    f"stablehlo.{name}" for name in ("reshape", "transpose", "broadcast_in_dim", "slice", "convert")
}


class Logits(NamedTuple):
    value: Value  # It is laid out as the output is.
    axis: int  # The one that holds the classes.


def logits_behind(output: Value) -> Logits:
    """The logits of a softmax or a sigmoid. Any other output is taken to be logits itself."""
    source, moves = _unmoved(output)
    axis = None
    if softmax := _softmax(source):
        logits, axis = softmax
    elif (argument := _sigmoid(source)) is not None:
        logits = argument
    else:
        return Logits(output, output.rank - 1)
    for move in moves:
        (logits,) = current().copy(move, [logits])
        axis = None if axis is None else _axis_after(move, axis)
    return Logits(logits, output.rank - 1 if axis is None else axis)


def _unmoved(value: Value) -> tuple[Value, list[Op]]:
    """What the value is a reshaped, sliced or cast form of, and the primitives that make it so."""
    moves: list[Op] = []
    while (op := value.op) is not None and op.name not in traits.STOPS_GRADIENT:
        if op.name in _MOVES:
            value, moves = op.operands[0], [op, *moves]
            continue
        if op.expansion is None:
            break
        primitives = flattened(op.expansion)
        inner, inner_moves = _unmoved(primitives.results[op.results.index(value)])
        if inner not in primitives.params:
            break
        value, moves = op.operands[primitives.params.index(inner)], inner_moves + moves
    return value, moves


def _axis_after(move: Op, axis: int) -> int:
    """Where the classes lie in the result of a move."""
    old, new = move.operands[0].shape, move.result.shape
    if move.name == "stablehlo.transpose":
        return int(move.attrs["permutation"].index(axis))
    if move.name == "stablehlo.broadcast_in_dim":
        return int(move.attrs["broadcast_dimensions"][axis])
    if move.name == "stablehlo.reshape":
        stride = math.prod(old[axis + 1 :])
        places = [index for index in range(len(new)) if math.prod(new[index + 1 :]) == stride]
    else:
        places = [axis]
    if not (whole := [index for index in places if new[index] == old[axis]]):
        cause = "the output is made from a softmax, but no axis of it holds all the classes"
        raise Error(f"{cause}; make that softmax the output, as --output does")
    return whole[0]


def _operands(value: Value, *makers: str) -> tuple[Value, ...]:
    """The operands of the op that makes the value, if it is one of these."""
    return value.op.operands if value.op is not None and value.op.name in makers else ()


def _exponent(value: Value) -> Value | None:
    return next(iter(_operands(value, "Exp", "stablehlo.exponential")), None)


def _quotient(value: Value) -> tuple[Value, ...]:
    return _operands(value, "RealDiv", "Div", "stablehlo.divide")


def _softmax(value: Value) -> Logits | None:
    """Finds the op, or exponentials that are divided by their sum, as JAX spells it."""
    if operands := _operands(value, "Softmax"):
        return Logits(operands[0], value.rank - 1)
    if not (operands := _quotient(value)) or (logits := _exponent(operands[0])) is None:
        return None
    total = _unmoved(operands[1])[0].op
    if total is None or not total.operands or _unmoved(total.operands[0])[0] is not operands[0]:
        return None
    steps = [total] if total.expansion is None else flattened(total.expansion).ops
    sums = [op for op in steps if op.name == "stablehlo.reduce" and op.attrs["body"] == "add"]
    if total.name not in ("Sum", "stablehlo.reduce") or not sums:
        return None
    axes = sums[0].attrs["dimensions"]
    return Logits(logits, axes[0]) if len(axes) == 1 and logits.shape == value.shape else None


def _sigmoid(value: Value) -> Value | None:
    """Finds the op, or 1 / (1 + exp(-x)), as JAX spells it."""
    if operands := _operands(value, "Sigmoid", "stablehlo.logistic"):
        return operands[0]
    if not (operands := _quotient(value)) or not _is_one(operands[0]):
        return None
    terms = _operands(operands[1], "Add", "AddV2", "stablehlo.add")
    others = [term for term in terms if not _is_one(term)]
    exponent = _exponent(others[0]) if len(others) == 1 else None
    return -exponent if exponent is not None and exponent.shape == value.shape else None


def _is_one(value: Value) -> bool:
    array = known(_unmoved(value)[0])
    return array is not None and bool((array == 1).all())
