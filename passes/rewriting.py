"""How passes change a function: by building a new one, op by op."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeAlias

from ..compiler.errors import Error, located
from ..compiler.ir import Attrs, Function, Op, Value, map_functions
from ..lowering.builder import Builder, current

# Given an op of the old function and its operands in the new one, builds what replaces the op's
# results, or returns None to keep the op.
Visitor: TypeAlias = Callable[[Op, Sequence[Value]], Sequence[Value] | None]


def rewrite(function: Function, visit: Visitor) -> Function:
    """Visits every op, those of nested functions first. Dead ops are dropped."""
    return rewrite_with(function, lambda _: visit)


def rewrite_outer(function: Function, visit: Visitor) -> Function:
    """Like `rewrite`, but it leaves nested functions as they are."""
    return _rewrite_ops(function, visit, lambda nested: nested)


def contains(function: Function, *names: str) -> bool:
    """Whether an op of one of the names is there, at any depth. A pass can often stop if not."""
    return not function.op_names.isdisjoint(names)


def rewrite_with(function: Function, visitor_for: Callable[[Function], Visitor]) -> Function:
    """Like `rewrite`, for a visitor that keeps state or an analysis for each function."""
    done: dict[Function, Function] = {}

    def rewritten(each: Function) -> Function:
        if each not in done:
            done[each] = _rewrite_ops(each, visitor_for(each), rewritten)
        return done[each]

    return rewritten(function)


def _rewrite_ops(
    function: Function, visit: Visitor, rewritten: Callable[[Function], Function]
) -> Function:
    with Builder() as builder:
        values = builder.parameters_for(function)
        for op in function.ops:
            builder.location = op.location
            operands = [values[operand] for operand in op.operands]
            if op.attrs and (attrs := map_functions(op.attrs, rewritten)) is not op.attrs:
                op = _with_attrs(op, attrs)
            try:
                results = visit(op, operands)
            except Error as error:
                raise located(error, op.location) from None
            if results is None:
                results = builder.copy(op, operands)
            assert len(results) == len(op.results), f"{op.name} was replaced by {results}"
            for index, old in enumerate(op.results):  # A strict zip takes three times as long.
                values[old] = new = results[index]
                if not new.name:
                    new.name = old.name
        return builder.finish([values[result] for result in function.results])


def _with_attrs(op: Op, attrs: Attrs) -> Op:
    changed = Op(op.name, op.operands, attrs, op.location, op.expansion)
    changed.results = op.results
    return changed


def use_counts(function: Function) -> Counter[Value]:
    uses = Counter(operand for op in function.ops for operand in op.operands)
    uses.update(function.results)
    return uses


def replay(ops: Sequence[Op], values: dict[Value, Value]) -> None:
    """Builds the ops again on what `values` maps their operands to, and adds their results to it.

    An op whose results are there already is left out.
    """
    builder = current()
    outer_location = builder.location
    for op in ops:
        if not all(result in values for result in op.results):
            builder.location = op.location
            results = builder.copy(op, [values[operand] for operand in op.operands])
            values.update(zip(op.results, results, strict=True))
    builder.location = outer_location
