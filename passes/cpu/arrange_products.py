"""Gives large matrix products to gradc's kernel, or lays them out for XLA's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence, Set
from dataclasses import replace

from ...compiler import dtypes
from ...compiler.block import Visitor
from ...compiler.ir import Function, Op, Value, walk
from ...lowering import traits
from ...lowering.builder import current
from ...lowering.targets.choices import fastest
from ...lowering.targets.cpu.products import Factor, computed_once, layouts_for
from ...lowering.targets.native.products import product
from ..cse import eliminate_common_subexpressions
from ..loops.hoist_invariants import hoist_invariants
from ..matching import made_by
from ..rewriting import rewrite_with, use_counts

_LEAST_WORK = 1 << 20  # Multiplications. Below this, one more kernel costs what a layout saves.
_LEAST_NATIVE_WORK = 1 << 14

Form = Callable[[Factor, Factor], Value]


def arrange_products(function: Function) -> Function:
    return _replace_products(function, _is_large, _arranger)


def call_products(function: Function) -> Function:
    return _replace_products(function, _suits_the_kernel, _caller)


def _replace_products(
    function: Function,
    is_wanted: Callable[[Op], bool],
    visitor_for: Callable[[Set[Value], Function], Visitor],
) -> Function:
    if not any(map(is_wanted, walk(function))):
        return function
    loops = [op.attrs["body"] for op in walk(function) if op.name == "stablehlo.while"]
    invariants = {param for body in loops for param in body.params[len(body.results) :]}
    replaced = rewrite_with(function, functools.partial(visitor_for, invariants))
    # Products that share an operand share its transpose.
    return eliminate_common_subexpressions(hoist_invariants(replaced))


def _factors(op: Op, x: Value, y: Value) -> tuple[Factor, Factor]:
    return (
        Factor(x, op.attrs["lhs_batch"], op.attrs["lhs_contracting"]),
        Factor(y, op.attrs["rhs_batch"], op.attrs["rhs_contracting"]),
    )


def _is_large(op: Op, least_work: int = _LEAST_WORK) -> bool:
    if op.name != "stablehlo.dot_general" or not dtypes.is_float(op.result.dtype):
        return False
    if not all(isinstance(operand.size, int) for operand in op.operands):
        return False
    x, y = _factors(op, *op.operands)
    sizes = x.size(x.free), x.size(x.summed), y.size(y.free)
    return min(sizes) > 1 and op.result.size * x.size(x.summed) >= least_work


def _suits_the_kernel(op: Op) -> bool:
    return _is_large(op, _LEAST_NATIVE_WORK) and op.result.dtype == dtypes.F32


def _build(
    forms: Sequence[Form], op: Op, operands: Sequence[Value], invariants: Set[Value]
) -> Sequence[Value]:
    def build(form: Form, *values: Value) -> Value:
        x, y = _factors(op, *values)
        return form(x, replace(y, is_invariant=op.operands[1] in invariants))

    return [fastest([functools.partial(build, form) for form in forms], *operands)]


def _caller(invariants: Set[Value], function: Function) -> Visitor:
    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if not _suits_the_kernel(op):
            return None
        return _build(
            [product, lambda x, y: current().copy(op, [x.value, y.value])[0]],
            op,
            operands,
            invariants,
        )

    return visit


def _recomputed_operands(function: Function) -> set[Value]:
    """Elementwise results that a product needs in memory, and XLA would compute again elsewhere."""
    uses, found = use_counts(function), set()
    for op in filter(_is_large, function.ops):
        for value in op.operands:
            is_shared = uses[value] > 1
            while reshape := made_by(value, "reshape"):
                (value,) = reshape.operands
                is_shared |= uses[value] > 1
            if is_shared and value.op is not None and value.op.name in traits.ELEMENTWISE:
                found.add(value)
    return found


def _arranger(invariants: Set[Value], function: Function) -> Visitor:
    recomputed = _recomputed_operands(function)

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if _is_large(op):
            return _build(layouts_for(*_factors(op, *operands)), op, operands, invariants)
        if not recomputed.isdisjoint(op.results):
            return [computed_once(*current().copy(op, operands))]
        return None

    return visit
