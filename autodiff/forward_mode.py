"""Forward mode. A reverse rule is linear in its cotangents, so its own reverse is the tangent."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

from ..compiler.errors import NOWHERE, Error, located
from ..compiler.ir import Op, Value
from ..lowering import ops
from ..lowering.builder import current
from .derivatives import (
    FORWARD_RULES,
    Kind,
    Seeds,
    Zeros,
    active_values,
    derivative_of,
    has_zero_derivative,
)
from .reverse_mode import apply_rule, distinct, inline_expansion, pull_back
from .smooth_forms.search import with_smooth_forms

T = TypeVar("T")


class _Tangent(NamedTuple):
    value: Value
    is_masked: bool = False  # Whether it may hold the zeros of a constant branch or of a clamp.


def push_forward(
    forward: Sequence[Op],
    xs: Sequence[Value],
    dxs: Seeds,
    ys: Sequence[Value],
    later_wrt: Collection[Value] = (),
) -> list[Value | None]:
    """The tangent of each of `ys`, or None where it is zero. `forward` is already built.

    `later_wrt` has the values that the result may be differentiated for.
    """
    seeds = [None if dx is None else _Tangent(dx) for dx in dxs]
    return [dy and dy.value for dy in _push_forward(forward, xs, seeds, ys, later_wrt)]


def _push_forward(
    forward: Sequence[Op],
    xs: Sequence[Value],
    seeds: Sequence[_Tangent | None],
    ys: Sequence[Value],
    later_wrt: Collection[Value] = (),
) -> list[_Tangent | None]:
    tangents: dict[Value, _Tangent] = {}

    def accumulate(values: Sequence[Value], more: Sequence[_Tangent | None]) -> None:
        for value, new in zip(values, more, strict=True):
            if new and (old := tangents.get(value)):
                tangents[value] = _Tangent(old.value + new.value, old.is_masked or new.is_masked)
            elif new:
                tangents[value] = new

    accumulate(xs, seeds)
    forward = with_smooth_forms(forward, [*tangents, *later_wrt])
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


def _push_op(
    op: Op, tangents: Sequence[_Tangent | None], needed: Sequence[bool]
) -> Sequence[_Tangent | None]:
    derivative = derivative_of(op.name)
    values = [tangent and tangent.value for tangent in tangents]
    if derivative.kind is Kind.ZERO:
        return [None] * len(op.results)
    if op.name in FORWARD_RULES:
        return [None if dy is None else _Tangent(dy) for dy in FORWARD_RULES[op.name](op, values)]
    if derivative.kind is Kind.EXPANDS:
        operands = distinct(op.operands)
        forward, ys = inline_expansion(op, operands)
        wanted_ys = [y for y, is_needed in zip(ys, needed, strict=True) if is_needed]
        return _at_indices(_push_forward(forward, operands, tangents, wanted_ys), needed)
    is_masked = any(tangent.is_masked for tangent in tangents if tangent)
    pushed = transpose_rule(op, values, needed, is_masked)
    is_masked = derivative.zeros in (Zeros.MADE, Zeros.CLAMPED) or (
        is_masked and derivative.zeros is not Zeros.MIXED
    )
    return [None if dy is None else _Tangent(dy, is_masked) for dy in pushed]


def transpose_rule(
    op: Op, tangents: Seeds, needed: Sequence[bool], is_masked: bool = False
) -> Seeds:
    """Returns the tangents of the `needed` results, by the reverse of the op's reverse rule."""
    probes = [
        ops.ZerosLike(y) for y, is_needed in zip(op.results, needed, strict=True) if is_needed
    ]
    builder = current()
    start = len(builder.ops)
    cotangents = apply_rule(
        op, _at_indices(probes, needed), [tangent is not None for tangent in tangents], is_masked
    )
    pairs = [(ct, dx) for ct, dx in zip(cotangents, tangents, strict=True) if ct is not None]
    ys, dys = [ct for ct, _ in pairs], [dx for _, dx in pairs]
    return _at_indices(pull_back(builder.ops[start:], probes, ys, dys), needed)


def _at_indices(values: Sequence[T | None], indices: Sequence[bool]) -> list[T | None]:
    """Places the values in turn where the flag is set, and None elsewhere."""
    remaining = iter(values)
    return [next(remaining) if is_marked else None for is_marked in indices]
