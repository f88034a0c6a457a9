"""Forward mode. A reverse rule is linear in its cotangents, so its own reverse is the tangent."""

from __future__ import annotations

from collections.abc import Sequence

from ..compiler.errors import NOWHERE, Error, located
from ..compiler.ir import Op, Value
from ..lowering import ops
from ..lowering.builder import current
from .derivatives import FORWARD_RULES, Kind, Seeds, derivative_of, has_zero_derivative
from .reverse_mode import active_values, apply_rule, distinct, inline_expansion, pull_back


def push_forward(
    forward: Sequence[Op], xs: Sequence[Value], dxs: Seeds, ys: Sequence[Value]
) -> list[Value | None]:
    """The tangent of each of `ys`, or None where it is zero. `forward` is already built."""
    tangents: dict[Value, Value] = {}

    def accumulate(values: Sequence[Value], more: Seeds) -> None:
        for value, tangent in zip(values, more, strict=True):
            if tangent is not None:
                tangents[value] = tangents[value] + tangent if value in tangents else tangent

    accumulate(xs, dxs)
    needed = needed_tangents(forward, active_values(forward, tangents), ys)
    builder = current()
    outer_location = builder.location
    for op in forward:
        if needed.isdisjoint(op.results) or tangents.keys().isdisjoint(op.operands):
            continue
        if op.location is not NOWHERE:
            builder.location = op.location
        given = [tangents.get(operand) for operand in op.operands]
        try:
            accumulate(op.results, _push_op(op, given, [result in needed for result in op.results]))
        except Error as error:
            raise located(error, op.location) from None
    builder.location = outer_location
    return [tangents.get(y) for y in ys]


def needed_tangents(forward: Sequence[Op], active: set[Value], ys: Sequence[Value]) -> set[Value]:
    needed = active.intersection(ys)
    for op in reversed(forward):
        if not needed.isdisjoint(op.results) and not has_zero_derivative(op):
            needed.update(active.intersection(op.operands))
    return needed


def _push_op(op: Op, tangents: Seeds, needed: Sequence[bool]) -> Seeds:
    derivative = derivative_of(op.name)
    if derivative.kind is Kind.ZERO:
        return [None] * len(op.results)
    if op.name in FORWARD_RULES:
        return FORWARD_RULES[op.name](op, tangents)
    if derivative.kind is Kind.EXPANDS:
        operands = distinct(op.operands)
        forward, ys = inline_expansion(op, operands)
        wanted_ys = [y for y, is_needed in zip(ys, needed, strict=True) if is_needed]
        return _at_indices(push_forward(forward, operands, tangents, wanted_ys), needed)
    return transpose_rule(op, tangents, needed)


def transpose_rule(op: Op, tangents: Seeds, needed: Sequence[bool]) -> Seeds:
    probes = [
        ops.ZerosLike(y) for y, is_needed in zip(op.results, needed, strict=True) if is_needed
    ]
    builder = current()
    start = len(builder.ops)
    cotangents = apply_rule(
        op, _at_indices(probes, needed), [tangent is not None for tangent in tangents]
    )
    pairs = [(ct, dx) for ct, dx in zip(cotangents, tangents, strict=True) if ct is not None]
    ys, dys = [ct for ct, _ in pairs], [dx for _, dx in pairs]
    return _at_indices(pull_back(builder.ops[start:], probes, ys, dys), needed)


def _at_indices(values: Seeds, indices: Sequence[bool]) -> Seeds:
    """Places the values in turn where the flag is set, and None elsewhere."""
    remaining = iter(values)
    return [next(remaining) if is_marked else None for is_marked in indices]
