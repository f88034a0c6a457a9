"""Moves variables against their directions, by rows where a direction is only a few rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..compiler import dtypes
from ..compiler.ir import Op, Value, call
from ..lowering import hlo, ops
from ..lowering.shortcuts import cast


def apply_updates(
    variables: Mapping[str, Value], directions: Mapping[str, Value], rate: Value
) -> dict[str, Value]:
    """Each value, less `rate * direction` if it has a direction.

    `variables` holds every result of the step that may read a table.
    """
    moved, changes = dict(variables), []
    for name, direction in directions.items():
        variable, own_rate = variables[name], cast(rate, direction.dtype)
        if terms := _row_terms(direction):
            changes += [(name, *_scaled_rows(term, own_rate)) for term in terms]
        else:
            wide = cast(variable, direction.dtype) - own_rate * direction
            moved[name] = cast(wide, variable.dtype)
    return _with_rows_changed(moved, changes) if changes else moved


def _row_terms(gradient: Value) -> list[Op] | None:
    """The UnsortedSegmentSum and ScatterNd ops that sum to it, or None for any other tensor."""
    terms, pending = [], [gradient]
    while pending:
        op = pending.pop().op
        if op is not None and op.name in ("AddN", "Identity"):
            pending += op.operands
        elif op is not None and op.name in ("UnsortedSegmentSum", "ScatterNd"):
            terms.append(op)
        else:
            return None
    return terms


def _scaled_rows(term: Op, rate: Value) -> tuple[Value, Value]:
    """The indices of the rows, and the amounts to subtract from them."""
    if term.name == "ScatterNd":
        return term.operands[0], rate * term.operands[1]
    return ops.ExpandDims(term.operands[1], -1), rate * term.operands[0]


def _with_rows_changed(
    values: Mapping[str, Value], changes: Sequence[tuple[str, Value, Value]]
) -> dict[str, Value]:
    # XLA writes a table in place only if all that reads it must come first. If not, it copies it.
    tables = {name for name, _, _ in changes}
    readers = [x for name, x in values.items() if name not in tables and x.op is not None]
    readers = [x for x in readers if dtypes.is_inexact(x.dtype)] + [rows for _, _, rows in changes]
    done = dict(zip(readers, hlo.optimization_barrier(readers), strict=True))
    (token,) = call("gradc.token", *done.values())
    result = {name: done.get(x, x) for name, x in values.items()}
    for name, points, rows in changes:
        (points,) = call("gradc.after", points, token)
        result[name] = ops.TensorScatterSub(result[name], points, done[rows])
    return result
