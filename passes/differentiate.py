"""Expands each `grad` and `jvp` op, in program order, so a later one sees through an earlier."""

from __future__ import annotations

from collections.abc import Sequence

from ..autodiff.derivatives import is_customized
from ..autodiff.forward_mode import push_forward
from ..autodiff.reverse_mode import or_zeros, pull_back
from ..compiler.block import Visitor
from ..compiler.ir import Function, Op, Value
from ..lowering import ops, traits
from ..lowering.builder import current
from ..lowering.primitives.derivatives import split_operands
from .align_kinks import align_kinks
from .loops.expose_scans import expose_scans
from .remat_regions import inline_remat_regions
from .rewriting import contains, rewrite_with


def differentiate(function: Function) -> Function:
    if contains(function, *traits.DERIVATIVE_REQUEST):
        # A scan's rule makes the forward scan keep its residuals, so that it need not run twice.
        expanding = [name for name in traits.HOLDS_SCAN & traits.EXPANDS if not is_customized(name)]
        function = expose_scans(function, expanding)
        function = rewrite_with(align_kinks(function), _expander)
    return inline_remat_regions(function)


def _expander(function: Function) -> Visitor:
    requests = [op for op in function.ops if op.name in traits.DERIVATIVE_REQUEST]
    later_wrt = {x for op in requests for x in split_operands(op.operands, op.attrs).xs}
    new_wrt: list[Value] = []

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op.name in traits.DERIVATIVE_REQUEST:
            # A result may be a value that exists already. A later derivative must tell them apart.
            pairs = zip(op.results, _expand(op, operands, new_wrt), strict=True)
            results = [ops.Identity(new) if old in later_wrt else new for old, new in pairs]
        elif later_wrt.isdisjoint(op.results):
            return None
        else:
            results = list(current().copy(op, operands))
        new_wrt.extend(
            new for old, new in zip(op.results, results, strict=True) if old in later_wrt
        )
        return results

    return visit


def _expand(op: Op, operands: Sequence[Value], later_wrt: Sequence[Value]) -> Sequence[Value]:
    ys, xs, seeds = split_operands(operands, op.attrs)
    forward = list(current().ops)
    if op.name == "grad":
        results = pull_back(forward, xs, ys, seeds or [ops.OnesLike(y) for y in ys], later_wrt)
    else:
        results = push_forward(forward, xs, seeds or [ops.OnesLike(x) for x in xs], ys, later_wrt)
    typed_like = xs if op.name == "grad" else ys
    return [or_zeros(result, like) for result, like in zip(results, typed_like, strict=True)]
