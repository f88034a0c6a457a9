"""Common subexpression elimination: equal ops on equal operands are computed once."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ..compiler.block import Visitor
from ..compiler.ir import Function, Op, Value, attrs_key
from ..lowering.builder import current
from .rewriting import rewrite_with


def eliminate_common_subexpressions(function: Function) -> Function:
    return rewrite_with(function, _merger)


def _merger(function: Function) -> Visitor:
    # Every op is pure: state and random draws are operands by the time that passes run.
    seen: dict[Hashable, Sequence[Value]] = {}

    def merge(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
        key = (op.name, *operands, *attrs_key(op))
        results = seen.get(key)
        if results is None:
            results = seen[key] = current().copy(op, operands)
        return results

    return merge
