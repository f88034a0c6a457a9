"""Warns when a gradient that was asked for is zero, and says what cut the path."""

from __future__ import annotations

from collections.abc import Sequence

from ..compiler import dtypes
from ..compiler.errors import Location, warn
from ..compiler.ir import Function, Op, Value, needed_ops
from ..lowering.folding import operands_read
from ..lowering.primitives.derivatives import split_operands
from .derivatives import has_zero_derivative

_MOST_WARNINGS = 5


def warn_of_zero_gradients_in(function: Function) -> None:
    for op in function.ops:
        if op.name == "grad":
            ys, xs, _ = split_operands(op.operands, op.attrs)
            warn_of_zero_gradients(function.ops, ys, xs, op.location)


def warn_of_zero_gradients(
    ops: Sequence[Op], ys: Sequence[Value], xs: Sequence[Value], location: Location
) -> None:
    forward = needed_ops(ops, ys)
    reached = set(ys)
    for op in reversed(forward):
        if not reached.isdisjoint(op.results) and not has_zero_derivative(op):
            reached.update([operand for operand in op.operands if dtypes.is_inexact(operand.dtype)])
    cut_off = [x for x in xs if x not in reached]
    for x in cut_off[:_MOST_WARNINGS]:
        subject = f"the gradient for {x.name or x.type} is zero"
        if (cut := _first_cut(forward, x)) is None:
            warn(f"{subject}: {ys[0].name or 'the output'} does not depend on it", location)
        else:
            warn(f"{subject}: {_why(cut)}", cut.location)
    if (more := len(cut_off) - _MOST_WARNINGS) > 0:
        warn(f"{more} more of the gradients are zero", location)


def _first_cut(forward: Sequence[Op], x: Value) -> Op | None:
    """The op at which a path from `x` stops carrying a derivative. A StopGradient comes first."""
    active, cuts = {x}, []
    for op in forward:
        if active.isdisjoint(op.operands):
            continue
        inexact = [result for result in op.results if dtypes.is_inexact(result.dtype)]
        is_zero = has_zero_derivative(op)
        active.update(() if is_zero else inexact)
        if (is_zero or len(inexact) < len(op.results)) and not active.isdisjoint(operands_read(op)):
            cuts.append(op)
    return min(cuts, key=lambda op: op.name != "StopGradient", default=None)


def _why(cut: Op) -> str:
    if cut.name == "StopGradient":
        return "this StopGradient cuts its path"
    exact = [result.dtype for result in cut.results if not dtypes.is_inexact(result.dtype)]
    if exact:
        return f"this {cut.name} to {dtypes.name_of(exact[0])} cuts its path"
    return f"this {cut.name} is piecewise constant, and cuts its path"
