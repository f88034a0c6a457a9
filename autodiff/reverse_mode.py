"""Reverse mode: appends the backprop graph of some ops to the current builder."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ..compiler import dtypes
from ..compiler.errors import NOWHERE, Error, located
from ..compiler.ir import Op, Value
from ..compiler.op_names import REMAT
from ..compiler.sizes import NeedsSizeError
from ..lowering import hlo, ops
from ..lowering.builder import current
from ..lowering.folding import NotConstantError
from ..lowering.primitives.reductions import broadcast_axes
from ..lowering.shortcuts import reshape
from .derivatives import (
    Cotangents,
    Derivative,
    Kind,
    NoDerivative,
    Seeds,
    Zeros,
    active_values,
    derivative_of,
    has_zero_derivative,
    refusal,
)
from .ordering import all_at_once, held_back
from .smooth_forms.search import with_smooth_forms


class _Cotangent(NamedTuple):
    value: Value
    is_masked: bool = False  # Whether it may hold the zeros of a branch that was not chosen.


def pull_back(
    forward: Sequence[Op],
    wrt: Sequence[Value],
    ys: Sequence[Value],
    dys: Seeds,
    later_wrt: Collection[Value] = (),
) -> list[Value | None]:
    """The cotangent of each of `wrt`, or None where it is zero. `forward` is already built.

    `later_wrt` has the values that the result may be differentiated for.
    """
    seeds = [None if dy is None else _Cotangent(dy) for dy in dys]
    return [dx and dx.value for dx in _pull_back(forward, wrt, ys, seeds, later_wrt)]


def pull_back_through(
    function: Callable[..., Sequence[Value]], operands: Sequence[Value], dys: Seeds
) -> list[Value | None]:
    """Differentiates another way to compute an op. For rules that have no closed form."""
    inputs = [ops.Identity(operand) for operand in operands]
    wrt = [item for item in inputs if dtypes.is_inexact(item.dtype)]
    forward, ys = recorded(lambda: function(*inputs))
    cotangents = dict(zip(wrt, pull_back(forward, wrt, ys, dys), strict=True))
    return [cotangents.get(item) for item in inputs]


def recorded(build: Callable[[], Sequence[Value]]) -> tuple[list[Op], Sequence[Value]]:
    """The ops that `build` appends, and its results."""
    builder = current()
    start = len(builder.ops)
    results = build()
    return builder.ops[start:], results


def distinct(values: Sequence[Value]) -> list[Value]:
    """The values, with a copy for each repeat, so that each can have a cotangent of its own."""
    seen: set[Value] = set()
    result = []
    for value in values:
        result.append(ops.Identity(value) if value in seen else value)
        seen.add(value)
    return result


def _pull_back(
    forward: Sequence[Op],
    wrt: Sequence[Value],
    ys: Sequence[Value],
    seeds: Sequence[_Cotangent | None],
    later_wrt: Collection[Value] = (),
) -> list[_Cotangent | None]:
    forward = with_smooth_forms(forward, [*wrt, *later_wrt])
    active = active_values(forward, wrt)
    contributions: dict[Value, list[_Cotangent]] = {}

    def total(value: Value) -> _Cotangent | None:
        parts = contributions.get(value)
        if parts is not None and len(parts) > 1:
            summed = ops.AddN([part.value for part in parts])
            parts[:] = [_Cotangent(summed, any(part.is_masked for part in parts))]
        return parts[0] if parts else None

    for y, seed in zip(ys, seeds, strict=True):
        if seed is not None and y in active:
            contributions.setdefault(y, []).append(seed)
    builder = current()
    outer_location = builder.location
    for op in reversed(forward):
        if contributions.keys().isdisjoint(op.results):
            continue
        wanted = [operand in active for operand in op.operands]
        if not any(wanted) or has_zero_derivative(op):
            continue
        if op.location is not NOWHERE and not op.location.gradient_of:
            builder.location = op.location._replace(gradient_of=op.name)
        try:
            cotangents = _pull_back_op(op, [total(result) for result in op.results], wanted)
        except Error as error:
            if isinstance(error, NeedsSizeError | NotConstantError) and not error.has_subject:
                error.add_subject(f"the gradient of {builder.location.gradient_of or op.name}")
            raise located(error, op.location) from None
        for operand, cotangent in zip(op.operands, cotangents, strict=False):
            if cotangent is not None:
                contributions.setdefault(operand, []).append(cotangent)
    builder.location = outer_location
    return [total(value) for value in wrt]


def _pull_back_op(
    op: Op, dys: Sequence[_Cotangent | None], wanted: Sequence[bool]
) -> Sequence[_Cotangent | None]:
    derivative = derivative_of(op.name)
    if op.name == REMAT:
        return _pull_back_recomputing(op, dys, wanted)
    if derivative.kind is Kind.EXPANDS:
        return _pull_back_expansion(op, op.operands, dys, wanted)
    is_masked = any(dy.is_masked for dy in dys if dy is not None)
    values = apply_rule(op, [dy and dy.value for dy in dys], wanted, is_masked)
    is_masked = derivative.zeros is Zeros.MADE or (
        is_masked and derivative.zeros is not Zeros.MIXED
    )
    return [None if value is None else _Cotangent(value, is_masked) for value in values]


def _pull_back_recomputing(
    op: Op, dys: Sequence[_Cotangent | None], wanted: Sequence[bool]
) -> Sequence[_Cotangent | None]:
    operands = held_back(op, [dy.value for dy in dys if dy is not None])
    dxs = _pull_back_expansion(op, operands, dys, wanted)
    pairs = zip(dxs, all_at_once([dx and dx.value for dx in dxs]), strict=True)
    return [
        None if dx is None or value is None else dx._replace(value=value) for dx, value in pairs
    ]


def _pull_back_expansion(
    op: Op, operands: Sequence[Value], dys: Sequence[_Cotangent | None], wanted: Sequence[bool]
) -> Sequence[_Cotangent | None]:
    # The forward ops are built a second time. Those that no rule reads are dead, and CSE merges
    # the rest with the op's own legalization.
    operands = distinct(operands)
    forward, ys = inline_expansion(op, operands)
    wrt = [operand for operand, is_wanted in zip(operands, wanted, strict=True) if is_wanted]
    cotangents = dict(zip(wrt, _pull_back(forward, wrt, ys, dys), strict=True))
    return [cotangents.get(operand) for operand in operands]


def inline_expansion(op: Op, operands: Sequence[Value]) -> tuple[list[Op], Sequence[Value]]:
    expansion = op.attrs["body"] if op.name == REMAT else op.expansion
    assert expansion is not None, f"{op.name} is a primitive, and cannot expand"
    return recorded(lambda: current().inline(expansion, operands))


def apply_rule(
    op: Op, dys: Seeds, wanted: Sequence[bool], is_masked: bool = False
) -> list[Value | None]:
    """The cotangent of each operand, by the op's rule."""
    derivative = derivative_of(op.name)
    if derivative.reverse is None:
        raise refusal(op, derivative.reason)
    if is_masked and derivative.zeros is Zeros.SCALED:
        given = _scale_but_keep_zeros(op, derivative, dys, wanted)
    else:
        given = derivative.reverse(op, dys, wanted)
    cotangents: list[Value | None] = [None] * len(op.operands)
    for index, cotangent in enumerate(given):
        if cotangent is None or not wanted[index]:
            continue
        if isinstance(cotangent, NoDerivative):
            raise refusal(op, cotangent.reason)
        operand = op.operands[index]
        if derivative.broadcasts:
            cotangent = unbroadcast(cotangent, operand)
        assert cotangent.type == operand.type, f"the rule of {op.name} gave {cotangent.type}"
        cotangents[index] = cotangent
    return cotangents


def _scale_but_keep_zeros(
    op: Op, derivative: Derivative, dys: Seeds, wanted: Sequence[bool]
) -> Cotangents:
    """Applies the rule so a cotangent of 0 gives 0, even where the slope is infinite or NaN."""
    (dy,), rule = dys, derivative.reverse
    assert dy is not None and rule is not None

    def scaled(unit: complex, amount: Value) -> Cotangents:
        return [
            ops.MulNoNan(slope, hlo.cast(amount, slope.dtype))
            if isinstance(slope, Value)
            else slope
            for slope in rule(op, [hlo.full_like(dy, unit)], wanted)
        ]

    if not dtypes.is_complex(dy.dtype):
        return scaled(1, dy)
    # A rule is linear over the reals only, so each part of the cotangent has its own slope.
    parts = zip(scaled(1, hlo.real(dy)), scaled(1j, hlo.imag(dy)), strict=True)
    return [a + b if isinstance(a, Value) and isinstance(b, Value) else a for a, b in parts]


def unbroadcast(cotangent: Value, operand: Value) -> Value:
    """Sums a cotangent over the axes along which the operand was broadcast."""
    if cotangent.shape == operand.shape:
        return cotangent
    if axes := broadcast_axes(operand.shape, cotangent.shape):
        cotangent = ops.Sum(cotangent, axes)
    return reshape(cotangent, operand.shape)


def or_zeros(cotangent: Value | None, like: Value) -> Value:
    return ops.ZerosLike(like) if cotangent is None else cotangent
