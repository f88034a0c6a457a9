"""Derivatives of branches, and of loops whose count depends on data."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence

from ...compiler.ir import Function, Op, Value
from ...lowering import hlo, ops
from ...lowering.builder import current
from ...lowering.primitives.control import loop_vjp_op
from ..bodies import (
    active_in_loop,
    active_results,
    by_position,
    inline_jvp,
    inline_vjp,
    or_zero,
    present,
    useful_in_loop,
)
from ..derivatives import Cotangents, Seeds, forward_rule, selective_rule
from ..reverse_mode import pull_back, recorded


def _positions(flags: Sequence[bool]) -> list[int]:
    return [index for index, flag in enumerate(flags) if flag]


@selective_rule("stablehlo.case")
def case_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    # The branch is computed again, which spares the other branches its residuals.
    index, *arguments = op.operands
    indices = _positions(wanted[1:])
    backward = [
        functools.partial(inline_vjp, branch, arguments, present(dys), indices)
        for branch in op.attrs["branches"]
    ]
    cotangents = dict(zip(indices, hlo.case(index, backward), strict=True))
    return [None, *by_position(cotangents, len(arguments))]


@forward_rule("stablehlo.case")
def case_tangents(op: Op, tangents: Seeds) -> Seeds:
    index, *arguments = op.operands
    given, branches = present(tangents[1:]), op.attrs["branches"]
    indices = sorted(
        {position for branch in branches for position in active_results(branch, given)}
    )

    def pushed(branch: Function) -> Sequence[Value]:
        return inline_jvp(branch, arguments, given, indices)[1]

    results = hlo.case(index, [functools.partial(pushed, branch) for branch in branches])
    return by_position(dict(zip(indices, results, strict=True)), len(op.results))


@selective_rule("stablehlo.while")
def while_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    cond, body = op.attrs["cond"], op.attrs["body"]
    carried, seeds = len(op.results), present(dys)
    active = active_in_loop(body, carried, _positions(wanted))
    indices = [i for i in sorted(useful_in_loop(body, carried, active, seeds)) if wanted[i]]
    results = loop_vjp_op([*op.operands, *seeds.values()], cond, body, list(seeds), indices)
    return by_position(dict(zip(indices, results, strict=True)), len(op.operands))


def _loop_tangents(
    cond: Function, body: Function, operands: Sequence[Value], tangents: Mapping[int, Value]
) -> dict[int, Value]:
    """Runs the loop with tangents carried beside its values."""
    carried = len(body.results)
    indices = sorted(index for index in active_in_loop(body, carried, tangents) if index < carried)
    invariants = operands[carried:]
    of_invariants = {index: tangent for index, tangent in tangents.items() if index >= carried}

    def test(*state: Value) -> Value:
        return current().inline(cond, [*state[:carried], *invariants])[0]

    def step(*state: Value) -> Sequence[Value]:
        given = dict(zip(indices, state[carried:], strict=True)) | of_invariants
        results, pushed = inline_jvp(body, [*state[:carried], *invariants], given, indices)
        return [*results, *pushed]

    first_tangents = [or_zero(tangents.get(index), operands[index]) for index in indices]
    final = hlo.while_loop(test, step, [*operands[:carried], *first_tangents])
    return dict(zip(indices, final[carried:], strict=True))


@forward_rule("stablehlo.while")
def while_tangents(op: Op, tangents: Seeds) -> Seeds:
    pushed = _loop_tangents(op.attrs["cond"], op.attrs["body"], op.operands, present(tangents))
    return by_position(pushed, len(op.results))


@selective_rule("gradc.loop_vjp")
def loop_vjp_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    # The op computes J(x)'u, and <w, J(x)'u> = <J(x)w, u>. So u's cotangent is J(x)w, which is a
    # forward-mode loop, and x's is the reverse derivative of that loop, seeded with u.
    cond, body, seeded = op.attrs["cond"], op.attrs["body"], op.attrs["seeded"]
    count = len(body.params)
    xs, us = [ops.Identity(x) for x in op.operands[:count]], op.operands[count:]
    ws = {op.attrs["wanted"][index]: dy for index, dy in present(dys).items()}

    def push() -> Sequence[Value]:
        pushed = _loop_tangents(cond, body, xs, ws)
        return [or_zero(pushed.get(index), u) for index, u in zip(seeded, us, strict=True)]

    forward, dus = recorded(push)
    indices = _positions(wanted[:count])
    dxs = dict(zip(indices, pull_back(forward, [xs[i] for i in indices], dus, us), strict=True))
    return [*(dxs.get(index) for index in range(count)), *dus]
