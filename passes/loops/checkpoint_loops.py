"""Expands the ops that stayed whole for their derivatives' sake: vmap, fixed_point and loop_vjp.

It goes from the outside in. Expanding a `loop_vjp` differentiates its body, whose own such ops must
still be whole.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ...autodiff.checkpointing import Run
from ...compiler.ir import Function, Op, Value, map_functions, nested_functions, structure_of
from ...lowering import traits
from ...lowering.builder import current
from ...lowering.primitives.fixed_points import iterate
from ..rewriting import contains, rewrite_outer
from ..vectorize import expand_vmap
from .expose_scans import expose_scans
from .prune_loops import prune_loops
from .snapshots import has_small_state, loop_of, run_backward, run_forward

_EXPANDED = ("gradc.vmap", "gradc.fixed_point", "gradc.loop_vjp")


def checkpoint_loops(function: Function) -> Function:
    if not contains(function, *_EXPANDED, *traits.HOLDS_SCAN):
        return function
    return prune_loops(expose_scans(_expanded(function), traits.HOLDS_SCAN))


def _expanded(function: Function) -> Function:
    if contains(function, "gradc.vmap"):
        function = rewrite_outer(function, _expand_vmap)
    return rewrite_outer(_without_loop_vjps(function), _expand_the_rest)


def _expand_vmap(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    return expand_vmap(operands, **op.attrs) if op.name == "gradc.vmap" else None


def _expand_the_rest(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    attrs = op.attrs
    if any(contains(nested, *_EXPANDED) for nested in nested_functions(op)):
        attrs = map_functions(attrs, _expanded)
    if op.name == "gradc.fixed_point":
        return iterate(operands, **attrs)
    return current().copy(op, operands, attrs)


def _loop_key(op: Op) -> Hashable:
    """Returns what is equal for a while loop and its `loop_vjp`."""
    loop = loop_of(op, op.operands)
    return loop.operands, structure_of(loop.cond), structure_of(loop.body)


def _without_loop_vjps(function: Function) -> Function:
    """Expands each `loop_vjp`. If the state is small, the loop itself leaves the snapshots."""
    reversed_loops = {_loop_key(op) for op in function.ops if op.name == "gradc.loop_vjp"}
    runs: dict[Hashable, Run] = {}

    def expand(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name not in ("stablehlo.while", "gradc.loop_vjp"):
            return None
        loop, key = loop_of(op, operands), _loop_key(op)
        if op.name == "gradc.loop_vjp":
            return run_backward(op, operands, runs.get(key) or run_forward(loop))
        if key not in reversed_loops or not has_small_state(loop):
            return None
        runs[key] = run_forward(loop)
        return runs[key].final

    return rewrite_outer(function, expand) if reversed_loops else function
