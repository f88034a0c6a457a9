"""Lays out large matrix products for a CPU, and has their operands computed only once."""

from __future__ import annotations

import functools
from collections.abc import Sequence, Set
from dataclasses import replace

from ...compiler import dtypes
from ...compiler.block import Visitor
from ...compiler.ir import Function, Op, Value, walk
from ...lowering import traits
from ...lowering.builder import current
from ...lowering.targets.cpu.products import Factor, computed_once, fastest
from ..cse import eliminate_common_subexpressions
from ..loops.hoist_invariants import hoist_invariants
from ..matching import made_by
from ..rewriting import rewrite_with, use_counts

_LEAST_WORK = 1 << 20  # Multiplications. Below this, one more kernel costs what a layout saves.


def arrange_products(function: Function) -> Function:
    if not any(map(_is_large_product, walk(function))):
        return function
    loops = [op.attrs["body"] for op in walk(function) if op.name == "stablehlo.while"]
    invariants = {param for body in loops for param in body.params[len(body.results) :]}
    arranged = rewrite_with(function, functools.partial(_arranger, invariants=invariants))
    # Products that share an operand share its transpose.
    return eliminate_common_subexpressions(hoist_invariants(arranged))


def _factors(op: Op, operands: Sequence[Value]) -> tuple[Factor, Factor]:
    x, y = operands
    return (
        Factor(x, op.attrs["lhs_batch"], op.attrs["lhs_contracting"]),
        Factor(y, op.attrs["rhs_batch"], op.attrs["rhs_contracting"]),
    )


def _is_large_product(op: Op) -> bool:
    if op.name != "stablehlo.dot_general" or not dtypes.is_float(op.result.dtype):
        return False
    if not all(isinstance(operand.size, int) for operand in op.operands):
        return False
    x, y = _factors(op, op.operands)
    sizes = x.size(x.free), x.size(x.summed), y.size(y.free)
    return min(sizes) > 1 and op.result.size * x.size(x.summed) >= _LEAST_WORK


def _recomputed_operands(function: Function) -> set[Value]:
    """Elementwise results that a product needs in memory, and XLA would compute again elsewhere."""
    uses, found = use_counts(function), set()
    for op in filter(_is_large_product, function.ops):
        for value in op.operands:
            is_shared = uses[value] > 1
            while reshape := made_by(value, "reshape"):
                (value,) = reshape.operands
                is_shared |= uses[value] > 1
            if is_shared and value.op is not None and value.op.name in traits.ELEMENTWISE:
                found.add(value)
    return found


def _arranger(function: Function, invariants: Set[Value]) -> Visitor:
    recomputed = _recomputed_operands(function)

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if _is_large_product(op):
            x, y = _factors(op, operands)
            return [fastest(x, replace(y, is_invariant=op.operands[1] in invariants))]
        if not recomputed.isdisjoint(op.results):
            return [computed_once(*current().copy(op, operands))]
        return None

    return visit
