"""Maps a function over a new leading axis, with one wider op in place of each.

A loop or a branch that differs between rows runs in lockstep: every row takes every step, and keeps
only its own. An op that has no wider form, such as a custom call, runs row by row.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence

from ..compiler import dtypes
from ..compiler.ir import Function, Op, Value
from ..compiler.sizes import is_symbolic
from ..compiler.types import Ints
from ..lowering import hlo, ops
from ..lowering.builder import Builder, current, trace
from ..lowering.indices import along_leading_axes
from ..lowering.primitives.control import Scan, loop_vjp_op, types_of, while_op
from ..lowering.primitives.fixed_points import iterate
from ..lowering.primitives.mapping import vmap_op, with_rows
from .batching_images import FILTER_GRADIENTS, IMAGE_RULES, summed_filter_gradient
from .batching_rules import Rule, all_mapped, is_mapped, rule_for, sum_rows
from .loops.snapshots import loop_of, run_backward, run_forward
from .rewriting import contains

_ELEMENTS_IN_A_PART = 1 << 24  # Of all the intermediates together.


def vectorize(
    function: Function, size: int, mapped: Collection[int], summed: Collection[int] = ()
) -> Function:
    """Adds a batch axis to the `mapped` parameters, and to all results but the `summed` ones."""
    with Builder() as builder:
        params = [
            builder.parameter(with_rows(param.type, size) if index in mapped else param.type)
            for index, param in enumerate(function.params)
        ]
        return builder.finish(vmap_op(params, function, size, sorted(mapped), sorted(summed)))


def expand_vmap(
    operands: Sequence[Value], body: Function, size: int, mapped: Ints, summed: Ints, in_parts: bool
) -> Sequence[Value]:
    """Builds the wider ops that a `gradc.vmap` stands for."""
    if in_parts and not summed:
        elements = size * sum(value.size for value in _reached(body, mapped))
        if not is_symbolic(elements) and elements > _ELEMENTS_IN_A_PART:
            parts = min(-(-elements // _ELEMENTS_IN_A_PART), size)
            return _in_parts(operands, body, size, mapped, -(-size // parts))
    values = dict(zip(body.params, operands, strict=True))
    current().replay(body.ops, values, functools.partial(batched, size=size))

    def stacked(y: Value) -> Value:
        return hlo.broadcast_to(values[y], (size, *y.shape))

    def total(y: Value) -> Value:
        if y.op is not None and y.op.name in FILTER_GRADIENTS:
            return summed_filter_gradient(y.op, [values[x] for x in y.op.operands], size)
        return sum_rows(stacked(y))

    return [total(y) if index in summed else stacked(y) for index, y in enumerate(body.results)]


def _in_parts(
    operands: Sequence[Value], body: Function, size: int, mapped: Ints, rows: int
) -> Sequence[Value]:
    """Loops over so many rows at a time. The last part may overlap the one before it."""

    def step(part: Value, *stacks: Value) -> Sequence[Value]:
        def starts(x: Value) -> list[Value]:
            return [part * rows, *[hlo.constant(0)] * (x.rank - 1)]

        arguments = [
            hlo.dynamic_slice(x, starts(x), (rows, *x.shape[1:])) if index in mapped else x
            for index, x in enumerate(operands)
        ]
        pairs = zip(stacks, _stacked(body, arguments, rows), strict=True)
        return [hlo.dynamic_update_slice(stack, y, starts(stack)) for stack, y in pairs]

    return hlo.for_loop(-(-size // rows), step, _zero_rows(body.results, size))


def _zero_rows(values: Sequence[Value], size: int) -> list[Value]:
    return [hlo.zeros(with_rows(value.type, size)) for value in values]


def _applied(function: Function, arguments: Sequence[Value], size: int) -> list[Value]:
    return current().inline(function, arguments, functools.partial(batched, size=size))


def _stacked(function: Function, arguments: Sequence[Value], size: int) -> list[Value]:
    """Applies the function, and gives the batch axis even to a result that all rows share."""
    return all_mapped(function.results, _applied(function, arguments, size), size)


def batched(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    """Applies an op to operands of which some have a leading batch axis of that size."""
    if not any(map(is_mapped, op.operands, operands)):
        return current().copy(op, operands)
    if size == 0:
        return _zero_rows(op.results, size)
    rule = _CONTROL_RULES.get(op.name) or IMAGE_RULES.get(op.name) or rule_for(op)
    if rule is None and op.expansion is not None:
        return _applied(op.expansion, operands, size)
    return (rule and rule(op, operands, size)) or _row_by_row(op, operands, size)


def _row_by_row(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    def step(index: Value, *stacks: Value) -> Sequence[Value]:
        pairs = zip(op.operands, operands, strict=True)
        rows = [hlo.read_at(new, index) if is_mapped(old, new) else new for old, new in pairs]
        results = zip(stacks, current().copy(op, rows), strict=True)
        return [hlo.write_at(stack, index, result) for stack, result in results]

    return hlo.for_loop(hlo.sizes(size), step, _zero_rows(op.results, size))


def _through(build: hlo.Body, op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    """Maps the ops that `build` makes for one row. It sees the shared operands themselves."""
    mapped = _mapped_positions(op.operands, operands)

    def of_one_row(*rows: Value) -> Sequence[Value]:
        given = dict(zip(mapped, rows, strict=True))
        return build(*(given.get(index, shared) for index, shared in enumerate(operands)))

    function, captured = trace(of_one_row, [op.operands[index].type for index in mapped])
    return _applied(function, [*(operands[index] for index in mapped), *captured], size)


def _mapped_positions(olds: Sequence[Value], news: Sequence[Value]) -> list[int]:
    return [index for index, old in enumerate(olds) if is_mapped(old, news[index])]


def _reached(function: Function, positions: Collection[int]) -> set[Value]:
    reached = {function.params[index] for index in positions}
    for op in function.ops:
        if not reached.isdisjoint(op.operands):
            reached.update(op.results)
    return reached


def dependents(function: Function, positions: Collection[int]) -> set[int]:
    """Returns the results that depend on the parameters at these positions."""
    reached = _reached(function, positions)
    return {index for index, result in enumerate(function.results) if result in reached}


def _mapped_in_loop(body: Function, carried: int, given: Collection[int]) -> set[int]:
    """Returns the parameters that differ between rows, on the first iteration or a later one."""
    mapped = set(given)
    while more := {index for index in dependents(body, mapped) if index < carried} - mapped:
        mapped |= more
    return mapped


def _widened(
    olds: Sequence[Value], news: Sequence[Value], mapped: Collection[int], size: int
) -> list[Value]:
    """Gives the batch axis to the values at the `mapped` positions that lack it."""
    return [
        hlo.broadcast_to(new, (size, *old.shape)) if index in mapped else new
        for index, (old, new) in enumerate(zip(olds, news, strict=True))
    ]


def _scan(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    scan = Scan(**op.attrs)
    body, count = scan.body, scan.carried
    carried, scanned, invariants = scan.split(operands)
    mapped = _mapped_in_loop(body, count, _mapped_positions(op.operands, operands))

    def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        results = _applied(body, [*state, *rows, *invariants], size)
        return [*_widened(op.results[:count], results[:count], mapped, size), *results[count:]]

    def with_axes_swapped(olds: Sequence[Value], news: Sequence[Value]) -> list[Value]:
        pairs = zip(olds, news, strict=True)
        return [hlo.move_axis(new, 0, 1) if is_mapped(old, new) else new for old, new in pairs]

    initial = _widened(op.results[:count], carried, mapped, size)
    by_iteration = with_axes_swapped(scan.split(op.operands)[1], scanned)
    results = hlo.scan(step, scan.length, initial, by_iteration, scan.reverse)
    return [*results[:count], *with_axes_swapped(op.results[count:], results[count:])]


def _in_lockstep(op: Op, mapped: Collection[int], size: int) -> tuple[Function, Function]:
    """Returns the condition and the body of a loop that goes on for as long as any row's does.

    They hold a `vmap` that is yet to be expanded, so that the loop can still be differentiated.
    """
    cond, body, indices = op.attrs["cond"], op.attrs["body"], sorted(mapped)

    def step_if_unfinished(*params: Value) -> Sequence[Value]:
        loop = loop_of(op, params)
        advance = functools.partial(loop.advance, *loop.initial)
        return hlo.if_else(loop.goes_on(*loop.initial), advance, lambda: loop.initial)

    row, _ = trace(step_if_unfinished, types_of(body.params))
    types = [with_rows(x.type, size) if i in mapped else x.type for i, x in enumerate(body.params)]
    test, _ = trace(lambda *xs: [hlo.reduce_any(vmap_op(xs, cond, size, indices)[0], [0])], types)
    step, _ = trace(lambda *xs: vmap_op(xs, row, size, indices), types)
    return test, step


def _while(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    cond, body, count = op.attrs["cond"], op.attrs["body"], len(op.results)
    mapped = _mapped_in_loop(body, count, _mapped_positions(op.operands, operands))
    if dependents(cond, mapped):
        mapped.update(range(count))
        wide = _widened(op.operands, operands, mapped, size)
        return while_op(wide, *_in_lockstep(op, mapped, size))

    def step(*state: Value) -> Sequence[Value]:
        return _widened(op.results, _applied(body, [*state, *operands[count:]], size), mapped, size)

    return hlo.while_loop(
        lambda *state: _applied(cond, [*state, *operands[count:]], size)[0],
        step,
        _widened(op.results, operands[:count], mapped, size),
    )


def _loop_vjp(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    """Reverses the loop in lockstep, so that all rows take their snapshots at the same steps."""
    body, seeded, wanted = op.attrs["body"], op.attrs["seeded"], op.attrs["wanted"]
    count = len(body.results)
    mapped = _mapped_in_loop(body, count, _mapped_positions(body.params, operands))
    if dependents(op.attrs["cond"], mapped):
        mapped.update(range(count), wanted)
        seeds = range(len(body.params), len(operands))
        wide = _widened(op.operands, operands, {*mapped, *seeds}, size)
        return loop_vjp_op(wide, *_in_lockstep(op, mapped, size), seeded, wanted)

    def reverse(*row: Value) -> Sequence[Value]:
        return run_backward(op, row, run_forward(loop_of(op, row), size if mapped else 1))

    return _through(reverse, op, operands, size)


def _case(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
    (index, *arguments), branches = operands, op.attrs["branches"]
    if index.rank == 0:
        return hlo.case(index, [functools.partial(_stacked, x, arguments, size) for x in branches])
    takes_last = (index < 0) | (index >= len(branches) - 1)
    results = _for_rows(takes_last, branches[-1], arguments, size)
    for number, branch in enumerate(branches[:-1]):
        is_taken = hlo.equal(index, number)
        pairs = zip(_for_rows(is_taken, branch, arguments, size), results, strict=True)
        results = [_select_rows(is_taken, new, old) for new, old in pairs]
    return results


def _select_rows(mask: Value, on_true: Value, on_false: Value) -> Value:
    return hlo.select(along_leading_axes(mask, on_true.shape), on_true, on_false)


def _for_rows(
    mask: Value, branch: Function, arguments: Sequence[Value], size: int
) -> Sequence[Value]:
    """Computes a branch for the rows of the mask. What the other rows get is arbitrary."""
    if not contains(branch, "stablehlo.while", "gradc.loop_vjp", "gradc.fixed_point"):
        return _stacked(branch, arguments, size)

    # A loop may never end for a row that does not reach it. So such a row copies one that does.
    def with_stand_ins() -> Sequence[Value]:
        first = ops.ArgMax(hlo.cast(mask, dtypes.I32), 0, output_type=dtypes.I32)
        safe = [
            _select_rows(mask, x, hlo.read_at(x, first)) if is_mapped(param, x) else x
            for param, x in zip(branch.params, arguments, strict=True)
        ]
        return _stacked(branch, safe, size)

    no_rows = functools.partial(_zero_rows, branch.results, size)
    return hlo.if_else(hlo.reduce_any(mask, [0]), with_stand_ins, no_rows)


def _expanded_by(expand: Callable[..., Sequence[Value]]) -> Rule:
    def rule(op: Op, operands: Sequence[Value], size: int) -> Sequence[Value]:
        return _through(lambda *row: expand(row, **op.attrs), op, operands, size)

    return rule


_CONTROL_RULES: dict[str, Rule] = {
    "gradc.fixed_point": _expanded_by(iterate),
    "gradc.loop_vjp": _loop_vjp,
    "gradc.scan": _scan,
    "gradc.vmap": _expanded_by(expand_vmap),
    "stablehlo.case": _case,
    "stablehlo.while": _while,
}
