"""Turns `loop_vjp` into plain while loops, with as many snapshots as a memory budget allows."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from ...autodiff.checkpointing import Loop, Run, reverse_loop, run_with_snapshots
from ...compiler.errors import Error
from ...compiler.ir import Function, Op, Value, map_functions, nested_functions, structure_of
from ...compiler.sizes import is_symbolic
from ...lowering import traits
from ...lowering.builder import current
from ..rewriting import contains, rewrite_outer
from .expose_scans import expose_scans
from .prune_loops import prune_loops
from .trip_counts import analyse

_BUDGET_VARIABLE = "GRADC_SNAPSHOT_MB"
# Every slot is filled on every call, however short the loop turns out. So the default is modest.
_DEFAULT_BYTES = 2**20
_DEFAULT_SLOTS = range(16, 4096 + 1)
_POSSIBLE_SLOTS = range(2, 65_536 + 1)  # With the most, two runs reverse the longest loop.


def checkpoint_loops(function: Function) -> Function:
    if not contains(function, "gradc.loop_vjp", *traits.HOLDS_SCAN):
        return function
    return prune_loops(expose_scans(_without_loop_vjps(function), traits.HOLDS_SCAN))


def _slots_in_budget(state: Sequence[Value]) -> int:
    budget, allowed = _DEFAULT_BYTES, _DEFAULT_SLOTS
    if megabytes := os.environ.get(_BUDGET_VARIABLE):
        if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", megabytes):
            raise Error(f"{_BUDGET_VARIABLE} is a number of megabytes, not {megabytes!r}")
        budget, allowed = int(float(megabytes) * 2**20), _POSSIBLE_SLOTS
    size = sum(value.size * value.dtype.itemsize for value in state)
    if is_symbolic(size):
        return _DEFAULT_SLOTS[0]
    return min(max(budget // max(size, 1), allowed[0]), allowed[-1])


def _loop_of(op: Op, operands: Sequence[Value]) -> Loop:
    return Loop(op.attrs["cond"], op.attrs["body"], operands[: len(op.attrs["body"].params)])


def _most_iterations(loop: Loop) -> int | None:
    most = analyse(loop.cond, loop.body, loop.operands, lambda _: None).most
    return None if is_symbolic(most) else most


def _run(loop: Loop) -> Run:
    slots, most = _slots_in_budget(loop.initial), _most_iterations(loop)
    return run_with_snapshots(loop, slots if most is None else max(min(slots, most), 1))


def _is_small(loop: Loop) -> bool:
    """Whether its snapshots may stay in memory from the forward pass to the backward pass."""
    return _slots_in_budget(loop.initial) > _DEFAULT_SLOTS[0]


def _without_loop_vjps(function: Function) -> Function:
    def identity(op: Op) -> object:
        loop = _loop_of(op, op.operands)
        return loop.operands, structure_of(loop.cond), structure_of(loop.body)

    reversed_loops = {identity(op) for op in function.ops if op.name == "gradc.loop_vjp"}
    runs: dict[object, Run] = {}

    # From the outside in: expanding one differentiates its body, whose own must still be whole.
    def expand(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name not in ("stablehlo.while", "gradc.loop_vjp"):
            return None
        loop, key = _loop_of(op, operands), identity(op)
        if op.name == "stablehlo.while":
            if key not in reversed_loops or not _is_small(loop):
                return None
            runs[key] = _run(loop)
            return runs[key].final
        run, most = runs.get(key) or _run(loop), _most_iterations(loop)
        seeds = dict(zip(op.attrs["seeded"], operands[len(loop.operands) :], strict=True))
        always_fits = most is not None and most <= run.slots
        return reverse_loop(loop, run, seeds, op.attrs["wanted"], always_fits)

    def descend(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if not any(contains(function, "gradc.loop_vjp") for function in nested_functions(op)):
            return None
        return current().copy(op, operands, map_functions(op.attrs, _without_loop_vjps))

    return rewrite_outer(rewrite_outer(function, expand), descend)
