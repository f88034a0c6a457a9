"""Wraps a whole graph in remat regions: its scans in chunks, and the other ops in segments."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence

from ...autodiff.derivatives import active_values
from ...autodiff.forward_mode import needed_tangents
from ...autodiff.smooth_forms.search import find_forms
from ...compiler.ir import Function, Op, Value, map_functions, nested_functions, walk
from ...compiler.op_names import REMAT
from ...lowering import traits
from ...lowering.builder import Builder
from ...lowering.folding import flattened, known
from ...lowering.primitives.derivatives import split_operands
from ...passes.remat_regions import wrap_in_remat
from ...passes.rewriting import contains
from .scans import chunked
from .segments import segments

_VIEWS = ("Identity", "Reshape", "Transpose", "Cast")


def rematerialize(function: Function) -> Function:
    if not contains(function, "grad"):
        return function
    plan = _Plan(function)
    by_last_op = {segment[-1]: segment for segment in plan.segments()}
    copies: dict[Op, Op] = {}

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
        if op.name == "gradc.scan" and op in plan.ops and op.attrs["length"] != 0:
            return chunked(op, operands)
        results = builder.copy(op, operands, map_functions(op.attrs, rematerialize))
        copies[op] = builder.ops[-1]
        return results

    with Builder() as builder:
        values = dict(zip(function.params, builder.parameters_like(function.params), strict=True))
        for op in function.ops:
            builder.location = op.location
            builder.replay([op], values, visit, keep_names=True)
            if segment := by_last_op.get(op):
                exported = plan.exported(segment)
                body = [copies[member] for member in plan.with_cheap_inputs(segment)]
                new_values = wrap_in_remat(body, [values[x] for x in exported])
                values.update((x, new_values.get(values[x], values[x])) for x in exported)
        return builder.finish([values[result] for result in function.results])


class _Plan:
    """Which ops of a function the backward passes go through, and how they are grouped."""

    def __init__(self, function: Function) -> None:
        requests = [op for op in function.ops if op.name in traits.DERIVATIVE_REQUEST]
        self.values: set[Value] = set()  # Those that get a cotangent.
        # A value that a derivative is taken for, now or later, has to stay one value.
        self.pinned = set(function.results)
        for op in requests:
            ys, xs, _ = split_operands(op.operands, op.attrs)
            self.pinned.update(xs)
            if op.name == "grad":
                self.values |= needed_tangents(function.ops, active_values(function.ops, xs), ys)
        # A derivative finds a smooth form only if no region hides a part of it.
        wrt = [x for op in requests for x in split_operands(op.operands, op.attrs).xs]
        for form in find_forms(function.ops, wrt).values():
            self.pinned.update(op.result for op in (form.op, *form.bypassed))
        self.places = {op: index for index, op in enumerate(function.ops)}
        self.views = set(function.params)  # Weights as they are read, which take no more memory.
        for op in function.ops:
            if op.name in _VIEWS and op.operands[0] in self.views:
                self.views.add(op.result)
        self.ops = {
            op: index
            for op, index in self.places.items()
            if not self.values.isdisjoint(op.results) and self.views.isdisjoint(op.results)
        }
        readers = sorted({*self.ops, *requests}, key=self.places.__getitem__)
        self.last_read = {x: self.places[op] for op in readers for x in op.operands}

    def may_wrap(self, op: Op) -> bool:
        return op in self.ops and not _stays_outside(op) and self.pinned.isdisjoint(op.results)

    def segments(self) -> Iterator[Sequence[Op]]:
        for may_wrap, group in itertools.groupby(self.ops, self.may_wrap):
            if may_wrap:
                run = list(group)
                yield from segments(run, set(self.exported(run)))

    def exported(self, segment: Sequence[Op]) -> list[Value]:
        """The segment's values whose cotangents come from outside it."""
        end = self.places[segment[-1]]
        results = (result for op in segment for result in op.results)
        return [x for x in results if x in self.values and self.last_read.get(x, end) > end]

    def with_cheap_inputs(self, segment: Sequence[Op]) -> list[Op]:
        """The segment, and those ops with no derivative that feed it, such as a dropout mask's."""
        found, pending = set(segment), list(segment)
        while pending:
            for operand in pending.pop().operands:
                op = operand.op
                if op is not None and op not in found and self._may_repeat(op):
                    found.add(op)
                    pending.append(op)
        return sorted(found, key=self.places.__getitem__)

    def _may_repeat(self, op: Op) -> bool:
        if _stays_outside(op) or op.name in traits.COSTLY or _is_costly(op.expansion):
            return False
        return not any(
            x in self.values or x in self.pinned or x in self.views or known(x) is not None
            for x in op.results
        )


@functools.lru_cache(maxsize=1024)
def _is_costly(expansion: Function | None) -> bool:
    steps = walk(flattened(expansion)) if expansion else ()
    return any(op.name in traits.COSTLY or any(nested_functions(op)) for op in steps)


def _stays_outside(op: Op) -> bool:
    """Whether no region may hold the op. The backward pass of control flow recomputes anyway."""
    return op.name in (*traits.DERIVATIVE_REQUEST, *traits.CONTROL_FLOW, REMAT)
