"""Derivatives of a loop with a constant count: a scan backward over the residuals it needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...compiler import dtypes
from ...compiler.ir import Function, Op, Value, needed_ops
from ...compiler.types import TensorType
from ...lowering import hlo, ops
from ...lowering.builder import Builder, current
from ...lowering.folding import known, operands_read
from ...lowering.primitives.control import Scan, scan
from ..bodies import (
    active_in_loop,
    active_results,
    by_position,
    inline_jvp,
    or_zero,
    present,
    useful_in_loop,
)
from ..derivatives import Cotangents, Seeds, forward_rule, selective_rule
from ..reverse_mode import pull_back


@dataclass(frozen=True)
class _Split:
    """A body and its backward pass, apart."""

    forward: Function  # The body, which also returns the residuals.
    residuals: Sequence[Value]
    backward_ops: Sequence[Op]
    seeds: Sequence[Value]
    cotangents: Sequence[Value | None]


def _split(op: Op, seeded: Sequence[int], useful: Sequence[int]) -> _Split:
    loop = Scan(**op.attrs)
    with Builder() as builder:
        params = builder.parameters_like(loop.body.params)
        results = builder.inline(loop.body, params)
        forward = list(builder.ops)
        seeds = [Value(results[index].type, builder, None) for index in seeded]
        xs, ys = [params[index] for index in useful], [results[index] for index in seeded]
        cotangents = pull_back(forward, xs, ys, seeds)
    backward = builder.ops[len(forward) :]
    # An invariant or a scanned row is at hand on the way back.
    at_hand = set(params[loop.carried :])
    invariant = set(params[loop.rows_end :])
    repeated = []
    for inner in forward:
        if invariant.issuperset(operands_read(inner)):
            invariant.update(inner.results)
            repeated.append(inner)
    steps = _needed(
        [*repeated, *backward], [cotangent for cotangent in cotangents if cotangent is not None]
    )
    at_hand.update(seeds, (result for op in steps for result in op.results))
    read = dict.fromkeys(operand for op in steps for operand in operands_read(op))
    residuals = [value for value in read if value not in at_hand]
    returned = (*results, *residuals)
    with_residuals = Function(tuple(params), needed_ops(forward, returned), returned)
    return _Split(with_residuals, residuals, steps, seeds, cotangents)


def _needed(steps: Sequence[Op], results: Sequence[Value]) -> list[Op]:
    """Like `needed_ops`, but an operand that gives only its shape is not needed."""
    live = {result.op for result in results}
    for op in reversed(steps):
        if op in live:
            live.update(operand.op for operand in operands_read(op))
    return [op for op in steps if op in live]


def _stand_in(operand: Value) -> Value:
    """A constant for an operand that is not read at run time, such as a shape's or an axis."""
    array = None if dtypes.is_inexact(operand.dtype) else known(operand)
    return hlo.zeros_like(operand) if array is None else hlo.constant(array)


def _replay(split: _Split, values: dict[Value, Value]) -> list[Value | None]:
    """Builds the backward pass of one iteration."""
    inside = {*values, *(result for op in split.backward_ops for result in op.results)}
    unread = dict.fromkeys(x for op in split.backward_ops for x in op.operands if x not in inside)
    values |= {operand: _stand_in(operand) for operand in unread}
    current().replay(split.backward_ops, values)
    return [None if cotangent is None else values[cotangent] for cotangent in split.cotangents]


def _stack_residuals(op: Op, split: _Split) -> Sequence[Value]:
    """Makes the forward scan return the residuals too, so that it does not have to run twice.

    The op belongs to the function that `differentiate` is building, which nothing else has seen.
    """
    length = op.attrs["length"]
    types = [TensorType(residual.dtype, (length, *residual.shape)) for residual in split.residuals]
    stacks = [Value(type, op.result.scope, op) for type in types]
    op.attrs = {**op.attrs, "body": split.forward}
    op.results = (*op.results, *stacks)
    return stacks


@selective_rule("gradc.scan")
def scan_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    loop = Scan(**op.attrs)
    body, carried, rows_end = loop.body, loop.carried, loop.rows_end
    given: Mapping[int, Value] = present(dys)
    active = active_in_loop(body, carried, [index for index, flag in enumerate(wanted) if flag])
    useful = sorted(useful_in_loop(body, carried, active, given))
    if not useful:
        return []
    in_state = [index for index in useful if index < carried]
    in_rows = [index for index in useful if carried <= index < rows_end]
    summed = [index for index in useful if index >= rows_end]
    stacked = [index for index in given if index >= carried]
    split = _split(op, in_state + stacked, useful)
    params = split.forward.params

    def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        # The seeds are the state's cotangents and the first rows, so they line up like this.
        inner = [*split.seeds, *params[carried:rows_end], *split.residuals, *params[rows_end:]]
        outer = [*state[: len(in_state)], *rows, *op.operands[rows_end:]]
        pulled = dict(
            zip(useful, _replay(split, dict(zip(inner, outer, strict=True))), strict=True)
        )
        dxs = {index: or_zero(pulled[index], params[index]) for index in useful}
        totals = zip(summed, state[len(in_state) :], strict=True)
        sums = [ops.AddV2(total, hlo.widen(dxs[index])) for index, total in totals]
        return [*(dxs[index] for index in in_state), *sums, *(dxs[index] for index in in_rows)]

    state = [or_zero(given.get(index), op.operands[index]) for index in in_state]
    state += [hlo.widen(hlo.zeros_like(op.operands[index])) for index in summed]
    scanned = [given[index] for index in stacked]
    scanned += [*op.operands[carried:rows_end], *_stack_residuals(op, split)]
    results = scan(step, loop.length, state, scanned, not loop.reverse)
    pairs = zip(in_state + summed + in_rows, results, strict=True)
    cotangents = {index: hlo.cast(result, op.operands[index].dtype) for index, result in pairs}
    return by_position(cotangents, len(op.operands))


@forward_rule("gradc.scan")
def scan_tangents(op: Op, tangents: Seeds) -> Seeds:
    loop = Scan(**op.attrs)
    body, carried, rows_end = loop.body, loop.carried, loop.rows_end
    given = present(tangents)
    active = active_in_loop(body, carried, given)
    in_state = sorted(index for index in active if index < carried)
    in_rows = [index for index in given if carried <= index < rows_end]
    of_invariants = {index: given[index] for index in given if index >= rows_end}
    stacked = sorted(index for index in active_results(body, active) if index >= carried)

    def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        arguments = [*state[:carried], *rows[: loop.scanned], *op.operands[rows_end:]]
        local = zip(in_state + in_rows, [*state[carried:], *rows[loop.scanned :]], strict=True)
        results, pushed = inline_jvp(
            body, arguments, dict(local) | of_invariants, in_state + stacked
        )
        return [*results[:carried], *pushed]

    state = [*op.operands[:carried], *(or_zero(given.get(i), op.operands[i]) for i in in_state)]
    scanned = [*op.operands[carried:rows_end], *(given[index] for index in in_rows)]
    results = scan(step, loop.length, state, scanned, loop.reverse)
    return by_position(
        dict(zip(in_state + stacked, results[carried:], strict=True)), len(op.results)
    )
