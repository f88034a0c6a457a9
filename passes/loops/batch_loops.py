"""Moves matrix products out of a scan, where one large product replaces many small ones.

The product of a scanned row and a weight is made before the loop. A sum of products over the
iterations, such as a weight's gradient, is made after it, from the stacked factors.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence

from ...compiler import dtypes
from ...compiler.dtypes import DType
from ...compiler.ir import Function, Op, Value
from ...lowering import hlo
from ...lowering.builder import current
from ...lowering.primitives.control import Scan
from ...lowering.shapes import at_axes
from ..batching_rules import shifted_axes
from ..matching import made_by
from ..rewriting import contains, replay_missing, rewrite, use_counts
from .all_iterations import AllIterations, fits_in_a_stack
from .hoist_invariants import in_primitives
from .prune_loops import prune_loops

# An iteration's product with more rows than this is efficient as it is, and stays in the cache.
_ENOUGH_ROWS = 256
_REARRANGEMENTS = ("stablehlo.transpose", "stablehlo.reshape", "stablehlo.convert")


def batch_loops(function: Function) -> Function:
    if not contains(function, "gradc.scan"):
        return function
    return prune_loops(rewrite(function, _batch))


def _summed_size(product: Op) -> int:
    return math.prod(at_axes(product.operands[0].shape, product.attrs["lhs_contracting"]))


def _is_few(rows: int) -> bool:
    return isinstance(rows, int) and rows <= _ENOUGH_ROWS


def _projections(iterations: AllIterations) -> Iterator[Value]:
    for op in iterations.body.ops:
        if op.name == "stablehlo.dot_general" and op.result in iterations.from_rows:
            (row,) = (operand for operand in op.operands if operand not in iterations.invariant)
            if row.size and _is_few(row.size // _summed_size(op)):
                yield op.result


def _origin(term: Value) -> tuple[Op | None, list[Op]]:
    """The op that makes a term's elements, and those that then rearrange or widen them."""
    steps: list[Op] = []
    while (op := term.op) is not None and op.name in _REARRANGEMENTS:
        (term,) = op.operands
        if op.result.dtype not in (term.dtype, dtypes.accumulator(term.dtype)):
            return None, []
        steps.insert(0, op)
    return op, steps


class _Sums:
    """The carried values that a scan only adds to, and which terms can wait until it has ended."""

    def __init__(self, iterations: AllIterations, carried: int) -> None:
        self.iterations, self.uses = iterations, use_counts(iterations.body)
        body = iterations.body
        terms = {}
        for index, (total, result) in enumerate(
            zip(body.params[:carried], body.results, strict=False)
        ):
            is_private = self.uses[total] == self.uses[result] == 1
            if is_private and total in (addends := self._addends(result)):
                terms[index] = addends
        every = [term for addends in terms.values() for term in addends]
        products = {term: op for term in every if (op := self._product_behind(term))}
        self.factors = list(dict.fromkeys(x for op in products.values() for x in op.operands))
        late = {*products, *filter(self._sums_a_factor, every)}
        self.late = {i: [x for x in addends if x in late] for i, addends in terms.items()}
        self.early = {i: [x for x in addends if x not in late] for i, addends in terms.items()}

    def _addends(self, value: Value) -> list[Value]:
        found, pending = [], [value]
        while pending:
            addend = pending.pop()
            if (op := made_by(addend, "add")) and self.uses[addend] == 1:
                pending += reversed(op.operands)
            else:
                found.append(addend)
        return found

    def _product_behind(self, term: Value) -> Op | None:
        op, steps = _origin(term)
        if op is None or op.name != "stablehlo.dot_general" or not _is_few(_summed_size(op)):
            return None
        is_private = all(self.uses[step.result] == 1 for step in (op, *steps))
        fits = all(fits_in_a_stack(factor, self.iterations.length) for factor in op.operands)
        return (
            op
            if is_private and fits and self.iterations.invariant.keys().isdisjoint(op.operands)
            else None
        )

    def _sums_a_factor(self, term: Value) -> bool:
        """Whether the term sums a value that is stacked anyway, as a bias's gradient does."""
        op, _ = _origin(term)
        is_sum = op is not None and op.name == "stablehlo.reduce" and op.attrs["body"] == "add"
        return op is not None and is_sum and op.operands[0] in self.factors

    def over_all_iterations(self, term: Value) -> Value:
        op, steps = _origin(term)
        assert op is not None
        total = _over_all_iterations(
            op, [self.iterations.stacks[x] for x in op.operands], term.dtype
        )
        for step in steps:
            if step.name != "stablehlo.convert":
                (total,) = current().call(step.name, [total], step.attrs)
        return total


def _over_all_iterations(op: Op, stacks: Sequence[Value], dtype: DType) -> Value:
    wide = [hlo.cast(stack, dtype) for stack in stacks]
    axes = {name: shifted_axes(dims) for name, dims in op.attrs.items() if name != "body"}
    if op.name == "stablehlo.reduce":
        return hlo.reduce_sum(wide[0], [0, *axes["dimensions"]])
    summed = (0, *axes["lhs_contracting"]), (0, *axes["rhs_contracting"])
    return hlo.dot_general(wide[0], wide[1], *summed, axes["lhs_batch"], axes["rhs_batch"])


def _batch(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if op.name != "gradc.scan" or not isinstance(op.attrs["length"], int) or op.attrs["length"] < 2:
        return None
    scan = Scan(**op.attrs)._replace(body=in_primitives(op.attrs["body"]))
    body, carried, rows_end = scan.body, scan.carried, scan.rows_end
    iterations = AllIterations(scan, operands)
    projections, sums = list(_projections(iterations)), _Sums(iterations, carried)
    if not projections and not sums.factors:
        return None
    given = [*body.params[carried:rows_end], *projections]
    to_stack = [factor for factor in sums.factors if factor not in given]

    def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        inner = [*body.params[:carried], *given, *body.params[rows_end:]]
        values = dict(zip(inner, [*state, *rows, *operands[rows_end:]], strict=True))
        replay_missing(body.ops, values)
        results = [values[result] for result in (*body.results, *to_stack)]
        for index, terms in sums.early.items():
            if sums.late[index]:
                results[index] = functools.reduce(hlo.add, [values[term] for term in terms])
        return results

    scanned = [iterations.stack(row) for row in given]
    results = list(hlo.scan(step, iterations.length, operands[:carried], scanned, scan.reverse))
    iterations.stacks.update(zip(to_stack, results[len(op.results) :], strict=True))
    for index, terms in sums.late.items():
        totals = [sums.over_all_iterations(term) for term in terms]
        if len(sums.early[index]) == 1:  # The loop now passes the value on as it is.
            results[index] = operands[index]
        results[index] = functools.reduce(hlo.add, totals, results[index])
    return results[: len(op.results)]
