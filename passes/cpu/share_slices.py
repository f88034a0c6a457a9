"""Lets many slices of one shape share a kernel, as those of a wide concatenation's gradient do.

XLA's CPU backend compiles a kernel for each slice, which takes 20 ms, but equal kernels only once.
Slices are equal if their starts are operands.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.block import Visitor
from ...compiler.ir import Function, Op, Value
from ...lowering import hlo
from ...lowering.targets.cpu.products import computed_once
from ..rewriting import contains, rewrite_with

_FEWEST_SLICES = 64  # Fewer are likely the taps of a window, which are fused into one kernel.


def share_slices(function: Function) -> Function:
    return rewrite_with(function, _sharer) if contains(function, "stablehlo.slice") else function


def _sharer(function: Function) -> Visitor:
    slices = {
        op: (op.operands[0], op.result.shape)
        for op in function.ops
        if op.name == "stablehlo.slice" and set(op.attrs["strides"]) == {1}
        if dtypes.is_float(op.result.dtype)
    }
    counts = Counter(slices.values())
    stored: dict[Value, Value] = {}

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op not in slices or counts[slices[op]] < _FEWEST_SLICES:
            return None
        (x,) = operands
        if x not in stored:  # Fused into a slice, what computes it would take the starts along.
            stored[x] = computed_once(x)
        starts = hlo.optimization_barrier(list(map(hlo.sizes, op.attrs["start_indices"])))
        return [hlo.dynamic_slice(stored[x], starts, op.result.shape)]

    return visit
