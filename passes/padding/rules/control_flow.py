"""Ops that hold functions. A body captures the lengths, and hands out the outcome of its checks."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from ....compiler import dtypes
from ....compiler.errors import UnsupportedError
from ....compiler.ir import Function, Op, Value
from ....compiler.op_names import CUSTOM_GRADIENT, REMAT
from ....compiler.sizes import Bounded, bounded_in, is_bounded
from ....lowering import hlo
from ....lowering.builder import trace
from ....lowering.legalizations.custom_gradients import with_gradient
from ....lowering.primitives.control import Scan
from ....lowering.primitives.fixed_points import fixed_point
from ....lowering.primitives.mapping import map_rows
from ....lowering.primitives.remat import remat_op
from ..lengths import NO_FAILURE, capacity, padded_type
from ..padder import Padder, pads, same_op


def _called(
    padder: Padder, function: Function, arguments: Sequence[Value], failure: Value
) -> list[Value]:
    """Builds a body. Returns the first check that has failed by its end, and then its results."""
    inner = padder.nested(failure)
    results = inner.inline_body(function, arguments)
    return [inner.lengths.failure, *results]


def _new_sizes(padder: Padder, op: Op) -> list[Bounded]:
    """The sizes of the op's results that its functions define."""
    sizes = bounded_in([result.shape for result in op.results])
    return [size for size in sizes if size not in padder.lengths.defined]


def _exporting(padder: Padder, op: Op, body: Function, arguments: Sequence[Value]) -> list[Value]:
    """Like `_called`, with the lengths of the new sizes after the results."""
    inner = padder.nested(padder.lengths.failure)
    results = inner.inline_body(body, arguments)
    return [inner.lengths.failure, *results, *map(inner.lengths.factor, _new_sizes(padder, op))]


def _imported(padder: Padder, op: Op, exported: Sequence[Value]) -> Sequence[Value]:
    padder.lengths.failure, *results = exported
    count = len(op.results)
    padder.lengths.defined.update(zip(_new_sizes(padder, op), results[count:], strict=True))
    return results[:count]


@pads("stablehlo.case")
def case(padder: Padder, op: Op, index: Value, *arguments: Value) -> Sequence[Value]:
    branches = [
        functools.partial(_exporting, padder, op, f, arguments) for f in op.attrs["branches"]
    ]
    return _imported(padder, op, hlo.case(index, branches))


@pads(REMAT)
def remat(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    body, captured = trace(lambda: _exporting(padder, op, op.attrs["body"], operands), [])
    return _imported(padder, op, remat_op(captured, body))


@pads("stablehlo.while")
def while_loop(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    initial, invariants = operands[: len(op.results)], operands[len(op.results) :]

    def run(name: str, failure: Value, state: Sequence[Value]) -> list[Value]:
        return _called(padder, op.attrs[name], [*state, *invariants], failure)

    def goes_on(failure: Value, *state: Value) -> Value:
        # After a failure the state is wrong, and the loop might never end.
        failure, holds = run("cond", failure, state)
        return holds & hlo.equal(failure, NO_FAILURE)

    def step(failure: Value, *state: Value) -> list[Value]:
        return run("body", failure, state)

    failure, *final = hlo.while_loop(goes_on, step, [padder.lengths.failure, *initial])
    padder.lengths.failure = run("cond", failure, final)[0]  # The condition may be what failed.
    return final


@pads("gradc.scan")
def scan(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    loop = Scan(**op.attrs)
    initial, stacks, invariants = loop.split(operands)
    padder.lengths.require_ascending(0, loop.length)
    count, most = padder.lengths[loop.length], capacity(loop.length)

    def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        def run() -> list[Value]:
            arguments = [*state[1:], *rows[: loop.scanned], *invariants]
            return _called(padder, loop.body, arguments, state[0])

        def skip() -> list[Value]:
            blanks = loop.body.results[loop.carried :]
            return [*state, *(hlo.zeros(padded_type(row)) for row in blanks)]

        return hlo.if_else(rows[-1] < count, run, skip) if is_bounded(loop.length) else run()

    counter = [hlo.iota(dtypes.I32, [most])] if is_bounded(loop.length) else []
    state = [padder.lengths.failure, *initial]
    padder.lengths.failure, *results = hlo.scan(
        step, most, state, [*stacks, *counter], loop.reverse
    )
    return results


@pads("gradc.vmap")
def vmap(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    lengths, body, size = padder.lengths, op.attrs["body"], op.attrs["size"]
    if _new_sizes(padder, op):
        raise UnsupportedError("cannot stack results whose size differs from row to row")
    count, rows = lengths[size], capacity(size)

    def at(index: Value, *arguments: Value) -> Sequence[Value]:
        def run() -> list[Value]:
            return _called(padder, body, arguments, hlo.sizes(NO_FAILURE))

        def skip() -> list[Value]:
            return [hlo.sizes(NO_FAILURE), *(hlo.zeros(padded_type(y)) for y in body.results)]

        return hlo.if_else(index < count, run, skip) if is_bounded(size) else run()

    mapped, summed = ([index + 1 for index in op.attrs[key]] for key in ("mapped", "summed"))
    arguments = [hlo.iota(dtypes.I32, [rows]), *operands]
    failures, *results = map_rows(at, arguments, rows, [0, *mapped], summed, op.attrs["in_parts"])
    lengths.failure = hlo.minimum(lengths.failure, hlo.reduce_min(failures, [0]))
    return results


@pads("gradc.fixed_point")
def iterate(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    lengths, settings = padder.lengths, dict(op.attrs)
    body, invariants = settings.pop("body"), operands[len(op.results) :]

    def at_rest_in_padding(inner: Padder, state: Sequence[Value]) -> list[Value]:
        return [inner.lengths.masked(x, y.shape) for x, y in zip(state, op.results, strict=False)]

    def step(*state: Value) -> list[Value]:
        inner = padder.nested()
        return at_rest_in_padding(inner, inner.inline_body(body, [*state, *invariants]))

    final = fixed_point(step, at_rest_in_padding(padder, operands), **settings)
    # The way to a fixed point does not matter, so only a step from there is checked.
    lengths.failure = _called(padder, body, [*final, *invariants], lengths.failure)[0]
    return final


@pads(CUSTOM_GRADIENT)
def custom_gradient(padder: Padder, op: Op, *operands: Value) -> Sequence[Value]:
    if "missing" in op.attrs:
        return same_op(op, operands)
    count, xs_end = op.attrs["ys"], op.attrs["ys"] + op.attrs["xs"]

    def backward(*dys: Value) -> Sequence[Value]:
        inner, checks = padder.nested(), len(padder.lengths.problems)
        dxs = inner.inline_body(op.attrs["backward"], [*dys, *operands[xs_end:]])
        if len(padder.lengths.problems) == checks:
            return dxs
        # A gradient has no way to report that a check failed, other than by being NaN.
        scale = hlo.select(hlo.equal(inner.lengths.failure, NO_FAILURE), 1.0, math.nan)
        return [dx * hlo.cast(scale, dx.dtype) if dtypes.is_inexact(dx.dtype) else dx for dx in dxs]

    return with_gradient(operands[:count], operands[count:xs_end], backward)
