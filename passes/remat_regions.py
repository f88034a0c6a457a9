"""Wraps ops in `gradc.remat`, and unwraps them once the derivatives are taken."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..compiler import dtypes
from ..compiler.errors import UnsupportedError
from ..compiler.ir import Function, Op, Value, needed_ops
from ..compiler.op_names import REMAT
from ..lowering import traits
from ..lowering.builder import current, trace
from ..lowering.folding import known
from ..lowering.primitives.derivatives import split_operands
from ..lowering.primitives.remat import remat_op
from .rewriting import contains, rewrite

T = TypeVar("T")


def wrap_in_remat(ops: Sequence[Op], results: Sequence[Value]) -> dict[Value, Value]:
    """Copies `ops` into a `gradc.remat` op. Returns a map from each old result to its copy.

    The ops themselves stay for any other reader, and CSE merges the two copies.
    """
    repeated = _without_lookups(needed_ops(ops, results))
    inside = set(repeated)
    results = [result for result in results if result.op in inside]
    if not results:
        return {}
    repeated = list(needed_ops(repeated, results))

    def body() -> list[Value]:
        copies = {operand: operand for op in repeated for operand in op.operands}
        current().replay(repeated, copies)
        for result in (result for op in repeated for result in op.results):
            result.name = ""  # Derivatives now pass it by, so none may ask for it by name.
        return [copies[result] for result in results]

    function, captured = trace(body, [])
    return dict(zip(results, remat_op(captured, function), strict=True))


def _without_lookups(ops: Sequence[Op]) -> list[Op]:
    """Leaves out the lookups in outside tensors, so that their gradients can stay a few rows."""
    wrt = {x for op in ops for x in _wrt_of(op)}
    kept: set[Op | None] = set()
    for op in ops:
        is_lookup = op.name in traits.LOOKUP or op.name == "Identity"
        if not is_lookup or op.operands[0].op in kept or not wrt.isdisjoint(op.results):
            kept.add(op)
    return [op for op in ops if op in kept]


def _wrt_of(op: Op) -> Sequence[Value]:
    return split_operands(op.operands, op.attrs).xs if op.name in traits.DERIVATIVE_REQUEST else ()


def call_in_remat(build: Callable[[], Sequence[T]]) -> list[T | Value]:
    """Calls `build`, and wraps its ops in a remat region. What is no tensor passes as it is."""
    builder = current()
    start = len(builder.ops)
    results = build()
    ops = builder.ops[start:]
    inside = {result for op in ops for result in op.results}
    for op in ops:
        if not inside.issuperset(_wrt_of(op)):
            cause = "must be with respect to a value of that function"
            raise UnsupportedError(f"{op.name} inside a remat function {cause}", op.location)
    made = dict.fromkeys(x for x in results if isinstance(x, Value) and x in inside)
    replaced = wrap_in_remat(
        ops, [x for x in made if dtypes.is_inexact(x.dtype) and known(x) is None]
    )
    return [replaced.get(x, x) if isinstance(x, Value) else x for x in results]


def inline_remat_regions(function: Function) -> Function:
    def inline(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        return current().inline(op.attrs["body"], operands) if op.name == REMAT else None

    return rewrite(function, inline) if contains(function, REMAT) else function
