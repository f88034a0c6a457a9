"""Common subexpression elimination: equal ops on equal operands are computed once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from ..compiler.ir import Function, Op, Value, map_functions
from ..lowering.builder import current
from .rewriting import Visitor, rewrite_with


def eliminate_common_subexpressions(function: Function) -> Function:
    return rewrite_with(function, _merger)


def _settings(op: Op) -> Iterable[Hashable]:
    """The op's attributes. Two loops are equal if their bodies are written alike."""
    return map_functions(op.attrs, _outline).items() if op.attrs else ()


def _outline(function: Function) -> Any:
    numbers = {param: number for number, param in enumerate(function.params)}
    steps = []
    for op in function.ops:
        steps.append((op.name, *(numbers[operand] for operand in op.operands), *_settings(op)))
        numbers.update({result: number for number, result in enumerate(op.results, len(numbers))})
    types = tuple(param.type for param in function.params)
    return types, tuple(steps), tuple(numbers[result] for result in function.results)


def _merger(function: Function) -> Visitor:
    # Every op is pure: state and random draws are operands by the time that passes run.
    seen: dict[Hashable, Sequence[Value]] = {}

    def merge(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
        key = (op.name, *operands, *_settings(op))
        results = seen.get(key)
        if results is None:
            results = seen[key] = current().copy(op, operands)
        return results

    return merge
