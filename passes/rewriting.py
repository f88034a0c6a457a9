"""How passes change a function: by building a new one, op by op."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Sequence

from ..compiler.block import Visitor
from ..compiler.ir import Attrs, Function, Op, Value, map_functions
from ..lowering.builder import Builder, current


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

    def rewritten(nested: Function) -> Function:
        if nested not in done:
            done[nested] = _rewrite_ops(nested, visitor_for(nested), rewritten)
        return done[nested]

    return rewritten(function)


def replace_ops(function: Function, change: Callable[[Function], Sequence[Op]]) -> Function:
    """Builds each function, nested ones too, from the ops that `change` lists for it.

    This is for passes that reorder or merge ops. An op that they make is a `stand_in`.
    """

    @functools.cache
    def replaced(nested: Function) -> Function:
        changed = Function(nested.params, tuple(change(nested)), nested.results)
        return _rewrite_ops(changed, None, replaced)

    return replaced(function)


def stand_in(op: Op, operands: Sequence[Value], attrs: Attrs, results: Sequence[Value]) -> Op:
    """An op like `op` that is in no function. Its copy takes the place of these results."""
    changed = Op(op.name, tuple(operands), attrs, op.location, op.expansion)
    changed.results = tuple(results)
    return changed


def _rewrite_ops(
    function: Function, visit: Visitor | None, rewritten: Callable[[Function], Function]
) -> Function:
    def with_nested_rewritten(op: Op) -> Op:
        if not op.attrs or (attrs := map_functions(op.attrs, rewritten)) is op.attrs:
            return op
        return stand_in(op, op.operands, attrs, op.results)

    with Builder() as builder:
        values = dict(zip(function.params, builder.parameters_like(function.params), strict=True))
        builder.replay(map(with_nested_rewritten, function.ops), values, visit, keep_names=True)
        return builder.finish([values[result] for result in function.results])


def use_counts(function: Function) -> Counter[Value]:
    uses = Counter(operand for op in function.ops for operand in op.operands)
    uses.update(function.results)
    return uses


def replay_missing(ops: Sequence[Op], values: dict[Value, Value]) -> None:
    """Replays those of the ops whose results `values` does not map yet."""
    missing = [op for op in ops if not all(result in values for result in op.results)]
    current().replay(missing, values)
