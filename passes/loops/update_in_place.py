"""In a loop, adds a few rows to a buffer where they belong, not as a whole buffer of mostly zeros.

The gradient of `x[i]` is of that form. XLA updates a carried buffer in place, so an iteration then
costs as much as its rows.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.ir import Function, Op, Value
from ...lowering import hlo
from ...lowering.builder import current
from ..matching import is_all, made_by
from ..rewriting import contains, rewrite, rewrite_outer

_DEEPEST = 32  # How many updates of one buffer are looked through.


def update_in_place(function: Function) -> Function:
    if not contains(function, "stablehlo.while"):
        return function
    return rewrite_outer(function, _in_loops)


def _in_loops(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if op.name == "stablehlo.while":
        attrs = {**op.attrs, "body": rewrite(op.attrs["body"], _add_in_place)}
    elif op.name == "stablehlo.case":
        attrs = {"branches": tuple(map(update_in_place, op.attrs["branches"]))}
    else:
        return None
    return current().copy(op, operands, attrs)


def _unconverted(value: Value) -> Value:
    """The floats behind conversions that only choose how precisely they are summed."""
    while op := made_by(value, "convert"):
        if dtypes.accumulator(op.operands[0].dtype) != dtypes.accumulator(value.dtype):
            break
        value = op.operands[0]
    return value


def _updates(term: Value, depth: int = 0) -> list[Op] | None:
    """The ops whose rows make up the term, if it is zero elsewhere."""
    term = _unconverted(term)
    op = term.op
    if is_all(term, 0):
        return []
    if op is None or depth == _DEEPEST:
        return None
    if op.name == "stablehlo.scatter" and op.attrs["body"] == "add":
        earlier = _updates(op.operands[0], depth + 1)
        return None if earlier is None else [*earlier, op]
    if op.name != "stablehlo.dynamic_update_slice":
        return None
    (buffer, rows), written = op.operands[:2], [op]
    if is_all(_unconverted(buffer), 0):
        return written
    # This pass has itself turned a sum of updates into a chain of them.
    read = (adding := made_by(rows, "add")) and made_by(adding.operands[0], "dynamic_slice")
    if read and read.operands == (buffer, *op.operands[2:]):
        earlier = _updates(buffer, depth + 1)
        return None if earlier is None else earlier + written
    return None


def _added(total: Value, update: Op) -> Value:
    if update.name == "stablehlo.scatter":
        _, indices, rows = update.operands
        return hlo.scatter(total, indices, hlo.cast(rows, total.dtype), **update.attrs)
    buffer, rows, *starts = update.operands
    if not is_all(_unconverted(buffer), 0):
        assert rows.op is not None
        rows = rows.op.operands[1]
    old = hlo.dynamic_slice(total, starts, rows.shape)
    return hlo.dynamic_update_slice(total, hlo.add(old, hlo.cast(rows, total.dtype)), starts)


def _add_in_place(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if op.name != "stablehlo.add":
        return None
    for total, term in (operands, operands[::-1]):
        if updates := _updates(term):
            for update in updates:
                total = _added(total, update)
            return [total]
    return None
