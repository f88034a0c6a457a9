"""A function's shadow: the same computation in primitives, where spellings differ far less.

Patterns are matched there, and a match is built back into the function itself. An op that nothing
may be fused across is left out. Its results are parameters of the shadow.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from ...autodiff.derivatives import follows_its_values
from ...compiler.block import Block
from ...compiler.ir import Function, Op, Value, map_functions, needed_ops, nested_functions, walk
from ...lowering import traits
from ...lowering.builder import Builder, current
from ...lowering.folding import flattened
from ...lowering.primitives.derivatives import split_operands
from ..rewriting import rewrite_outer

CROSS_ENTROPY = "SparseSoftmaxCrossEntropyWithLogits"  # It stays one op in the shadow.

Built: TypeAlias = Callable[[Value], Value]  # Gives the new function's value for one of the shadow.


class Match(NamedTuple):
    result: Value
    build: Callable[[Built], Value]


class Shadow:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._block = block = Block()
        self._shadows = {param: block.parameter(param.type) for param in function.params}
        self.params = set(block.params)  # Those that stand for the function's own.
        self._hosts: dict[Op | None, Op] = {}  # The function's op that each op here is part of.
        requests = (op for op in function.ops if op.name in traits.DERIVATIVE_REQUEST)
        wrt = {x for op in requests for x in split_operands(op.operands, op.attrs).xs}
        kept = list(function.results)
        for op in function.ops:
            if _is_transparent(op) and wrt.isdisjoint(op.results):
                self._add(op)
            else:
                kept += op.operands
                self._shadows.update((x, block.parameter(x.type)) for x in op.results)
        self._kept = {self._shadows[value] for value in kept}
        self.ops = needed_ops(block.ops, list(self._kept))
        self.positions = {op: position for position, op in enumerate(self.ops)}
        self.users: dict[Value, list[Op]] = {}
        for op in self.ops:
            for operand in dict.fromkeys(op.operands):
                self.users.setdefault(operand, []).append(op)

    def _add(self, op: Op) -> None:
        start, operands = len(self._block.ops), [self._shadows[x] for x in op.operands]
        if op.expansion is None or op.name == CROSS_ENTROPY:
            results: Sequence[Value] = self._block.copy(op, operands)
        else:
            results = self._block.inline(flattened(op.expansion), operands)
        self._shadows.update(zip(op.results, results, strict=True))
        self._hosts.update(dict.fromkeys(self._block.ops[start:], op))

    def is_kept(self, value: Value) -> bool:
        """Whether something outside the shadow reads the value."""
        return value in self._kept

    def only_user(self, value: Value) -> Op | None:
        users = self.users.get(value, ())
        return users[0] if len(users) == 1 and value not in self._kept else None

    def is_closed(self, ops: Collection[Op], result: Value) -> bool:
        """Whether nothing else reads what the ops compute, but for the result."""
        inner = [value for op in ops for value in op.results if value is not result]
        users = {user for value in inner for user in self.users.get(value, ())}
        return self._kept.isdisjoint(inner) and users.issubset(ops)

    def rebuilt(self, matches: Iterable[Match]) -> Function:
        """Builds the function again, with each match in the place of the ops that spelled it."""
        # Of two matches with one result, as a layer norm and its RMS norm, the first is whole.
        builds = {match.result: match.build for match in reversed(list(matches))}
        hosts = {self._hosts[result.op] for result in builds}
        new: dict[Value, Value] = {}

        def built(value: Value) -> Value:
            if value in new:
                return new[value]
            if value in builds:
                new[value] = builds[value](built)
            else:
                assert value.op is not None
                results = current().copy(value.op, [built(x) for x in value.op.operands])
                new.update(zip(value.op.results, results, strict=True))
            return new[value]

        def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
            if op in hosts:
                return [built(self._shadows[result]) for result in op.results]
            results = current().copy(op, operands)
            for old, result in zip(op.results, results, strict=True):
                new.setdefault(self._shadows[old], result)
            return results

        with Builder() as builder:
            params = builder.parameters_like(self._function.params)
            new.update(zip(self._block.params, params, strict=False))
            return builder.finish(builder.inline(self._function, params, visit, keep_names=True))


def in_every_function(
    function: Function, may_match: Callable[[Op], bool], find: Callable[[Shadow], Iterable[Match]]
) -> Function:
    """Builds what `find` matches into the function and those in it, where an op may match."""

    @functools.cache
    def rewritten(nested: Function) -> Function:
        if not any(map(may_match, walk(nested))):
            return nested
        shadow = Shadow(outer := rewrite_outer(nested, visit))
        matches = list(find(shadow))
        return shadow.rebuilt(matches) if matches else outer

    def visit(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
        return current().copy(op, operands, map_functions(op.attrs, rewritten))

    return rewritten(function)


def _is_transparent(op: Op) -> bool:
    is_plain = op.name not in traits.DERIVATIVE_REQUEST and not any(nested_functions(op))
    return is_plain and follows_its_values(op) and not _holds_fused(op)


def _holds_fused(op: Op) -> bool:
    inner = () if op.expansion is None else op.expansion.ops
    return op.name in traits.FUSED or any(map(_holds_fused, inner))
