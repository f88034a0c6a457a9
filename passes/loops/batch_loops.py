"""Moves matrix products out of a scan, where one large product replaces a small one for each trip.

The product of a scanned row and a weight is made before the loop. A sum of products over the trips,
such as a weight's gradient, is made after it, from the stacked factors.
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
from ..matching import made_by
from ..rewriting import contains, replay_missing, rewrite, use_counts
from ..vectorize import shifted_axes
from .all_trips import AllTrips, fits_in_a_stack
from .hoist_invariants import in_primitives
from .prune_loops import prune_loops

# A trip's product with more rows than this is efficient as it is, and stays in the cache.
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


def _projections(trips: AllTrips) -> Iterator[Value]:
    for op in trips.body.ops:
        if op.name == "stablehlo.dot_general" and op.result in trips.from_rows:
            (row,) = (operand for operand in op.operands if operand not in trips.steady)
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

    def __init__(self, trips: AllTrips, carried: int) -> None:
        self.trips, self.uses = trips, use_counts(trips.body)
        body = trips.body
        terms = {}
        for place, (total, result) in enumerate(
            zip(body.params[:carried], body.results, strict=False)
        ):
            is_private = self.uses[total] == self.uses[result] == 1
            if is_private and total in (addends := self._addends(result)):
                terms[place] = addends
        every = [term for each in terms.values() for term in each]
        products = {term: op for term in every if (op := self._product_behind(term))}
        self.factors = list(dict.fromkeys(x for op in products.values() for x in op.operands))
        late = {*products, *filter(self._sums_a_factor, every)}
        self.late = {i: [x for x in each if x in late] for i, each in terms.items()}
        self.early = {i: [x for x in each if x not in late] for i, each in terms.items()}

    def _addends(self, value: Value) -> list[Value]:
        found, pending = [], [value]
        while pending:
            each = pending.pop()
            if (op := made_by(each, "add")) and self.uses[each] == 1:
                pending += reversed(op.operands)
            else:
                found.append(each)
        return found

    def _product_behind(self, term: Value) -> Op | None:
        op, steps = _origin(term)
        if op is None or op.name != "stablehlo.dot_general" or not _is_few(_summed_size(op)):
            return None
        is_private = all(self.uses[each.result] == 1 for each in (op, *steps))
        fits = all(fits_in_a_stack(factor, self.trips.length) for factor in op.operands)
        return (
            op if is_private and fits and self.trips.steady.keys().isdisjoint(op.operands) else None
        )

    def _sums_a_factor(self, term: Value) -> bool:
        """As a bias's gradient does. Its operand is stacked in any case."""
        op, _ = _origin(term)
        is_sum = op is not None and op.name == "stablehlo.reduce" and op.attrs["body"] == "add"
        return op is not None and is_sum and op.operands[0] in self.factors

    def over_all_trips(self, term: Value) -> Value:
        op, steps = _origin(term)
        assert op is not None
        total = _over_all_trips(op, [self.trips.stacks[x] for x in op.operands], term.dtype)
        for step in steps:
            if step.name != "stablehlo.convert":
                (total,) = current().call(step.name, [total], step.attrs)
        return total


def _over_all_trips(op: Op, stacks: Sequence[Value], dtype: DType) -> Value:
    wide = [hlo.cast(stack, dtype) for stack in stacks]
    axes = {name: shifted_axes(each) for name, each in op.attrs.items() if name != "body"}
    if op.name == "stablehlo.reduce":
        return hlo.reduce_sum(wide[0], [0, *axes["dimensions"]])
    summed = (0, *axes["lhs_contracting"]), (0, *axes["rhs_contracting"])
    return hlo.dot_general(wide[0], wide[1], *summed, axes["lhs_batch"], axes["rhs_batch"])


def _batch(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    if op.name != "gradc.scan" or not isinstance(op.attrs["length"], int) or op.attrs["length"] < 2:
        return None
    scan = Scan(**op.attrs)._replace(body=in_primitives(op.attrs["body"]))
    body, carried, rows_end = scan.body, scan.carried, scan.rows_end
    trips = AllTrips(scan, operands)
    projections, sums = list(_projections(trips)), _Sums(trips, carried)
    if not projections and not sums.factors:
        return None
    given = [*body.params[carried:rows_end], *projections]
    to_stack = [factor for factor in sums.factors if factor not in given]

    def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        inner = [*body.params[:carried], *given, *body.params[rows_end:]]
        values = dict(zip(inner, [*state, *rows, *operands[rows_end:]], strict=True))
        replay_missing(body.ops, values)
        results = [values[result] for result in (*body.results, *to_stack)]
        for place, terms in sums.early.items():
            if sums.late[place]:
                results[place] = functools.reduce(hlo.add, [values[term] for term in terms])
        return results

    scanned = [trips.stack(row) for row in given]
    results = list(hlo.scan(step, trips.length, operands[:carried], scanned, scan.reverse))
    trips.stacks.update(zip(to_stack, results[len(op.results) :], strict=True))
    for place, terms in sums.late.items():
        totals = [sums.over_all_trips(term) for term in terms]
        if len(sums.early[place]) == 1:  # The loop now passes the value on as it is.
            results[place] = operands[place]
        results[place] = functools.reduce(hlo.add, totals, results[place])
    return results[: len(op.results)]
