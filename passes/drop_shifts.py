"""Drops a bias that a normalization takes out again, as after a convolution in an instance norm.

That saves a sum each way, and the bias's gradient is then exactly 0 and not rounding noise, which
an optimizer such as Adam would scale up to whole steps.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..autodiff.derivatives import follows_its_values
from ..compiler.block import Visitor
from ..compiler.ir import Function, Op, Value
from ..lowering import hlo, traits
from ..lowering.builder import current
from ..lowering.legalizations.bias import channel_axis
from ..lowering.primitives.derivatives import split_operands
from .rewriting import contains, rewrite_with

_NORM = "gradc.layer_norm"
_RESHAPES = ("Reshape", "Squeeze", "ExpandDims", "stablehlo.reshape")


def drop_shifts(function: Function) -> Function:
    if not (contains(function, _NORM) and contains(function, "BiasAdd")):
        return function
    return rewrite_with(function, _dropper)


def _dropper(function: Function) -> Visitor:
    requests = (op for op in function.ops if op.name in traits.DERIVATIVE_REQUEST)
    wrt = {x for op in requests for x in split_operands(op.operands, op.attrs).xs}

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name != _NORM or not op.attrs["is_centered"]:
            return None
        # A derivative with respect to a value on the way must still pass through that value.
        old, new = _shift_of_rows(op.operands[0], wrt), _shift_of_rows(operands[0], set())
        if old is None or new is None:
            return None
        rows = hlo.reshape(new.operands[0], operands[0].shape)
        return current().copy(op, [rows, *operands[1:]])

    return visit


def _shift_of_rows(rows: Value, kept: set[Value]) -> Op | None:
    """The BiasAdd that the rows come from, if it adds the same number all along each row."""
    value = rows
    while (op := value.op) is not None and value not in kept and follows_its_values(op):
        if op.name == "BiasAdd":
            axis = channel_axis(value, op.attrs["data_format"])
            run, length = math.prod(value.shape[axis + 1 :]), rows.shape[-1]
            return op if run == length else None
        if op.name not in _RESHAPES:
            break
        value = op.operands[0]
    return None
