"""Turns `scan` into a plain while loop, once no derivative is left to take."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence

from ...compiler.ir import Function, Op, Value
from ...lowering import hlo
from ...lowering.builder import current
from ...lowering.primitives.control import Scan
from ..rewriting import contains, rewrite


def lower_loops(function: Function) -> Function:
    if not contains(function, "gradc.scan"):
        return function
    return rewrite(function, functools.partial(_scan_as_while, fills=itertools.cycle(range(100))))


def _scan_as_while(
    op: Op, operands: Sequence[Value], fills: Iterator[int]
) -> Sequence[Value] | None:
    if op.name != "gradc.scan":
        return None
    scan = Scan(**op.attrs)
    carried, scanned, invariants = scan.split(operands)
    # Every row is overwritten. XLA would make equal stacks once and copy them, which takes longer.
    blanks = [hlo.full_like(stack, next(fills)) for stack in op.results[scan.carried :]]
    initial = [*carried, *blanks]

    def step(iteration: Value, *state: Value) -> Sequence[Value]:
        index = hlo.subtract(hlo.sizes(scan.length - 1), iteration) if scan.reverse else iteration
        rows = [hlo.read_at(stack, index) for stack in scanned]
        results = current().inline(scan.body, [*state[: scan.carried], *rows, *invariants])
        stacks = zip(state[scan.carried :], results[scan.carried :], strict=True)
        return [*results[: scan.carried], *(hlo.write_at(x, index, row) for x, row in stacks)]

    return initial if scan.length == 0 else hlo.for_loop(hlo.sizes(scan.length), step, initial)
