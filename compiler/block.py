"""A function under construction: appends, copies and inlines ops whose types are known."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from .errors import NOWHERE, Error, Location, located
from .ir import Attrs, Function, Op, Value, live_ops
from .types import TensorType

# Given an op and its new operands, builds what replaces the op's results, or returns None to keep
# the op.
Visitor: TypeAlias = Callable[[Op, Sequence[Value]], Sequence[Value] | None]


class Block:
    """Collects ops. A value of an enclosing block is captured as an extra parameter."""

    def __init__(self, parent: Block | None = None) -> None:
        self.parent = parent
        self.params: list[Value] = []
        self.ops: list[Op] = []
        self.captures: dict[Value, Value] = {}
        self.location: Location = parent.location if parent else NOWHERE

    def parameter(self, type: TensorType, name: str = "") -> Value:
        param = Value(type, self, None, name)
        self.params.append(param)
        return param

    def parameters_like(self, values: Iterable[Value]) -> list[Value]:
        """A new parameter for each value, with its type and name."""
        return [self.parameter(value.type, value.name) for value in values]

    def local(self, value: Value) -> Value:
        """The value itself if it is this block's, or else the parameter that captures it."""
        if value.scope is self:
            return value
        if self.parent is None:
            raise Error(f"a value of type {value.type} was used outside the graph that made it")
        outer = self.parent.local(value)
        if outer not in self.captures:
            self.captures[outer] = Value(outer.type, self, None, outer.name)
            self.captures[outer].source = outer
        return self.captures[outer]

    def append(
        self,
        name: str,
        operands: Sequence[Value],
        attrs: Attrs,
        types: Iterable[TensorType],
        expansion: Function | None = None,
    ) -> tuple[Value, ...]:
        op = self._add(name, operands, attrs, expansion)
        op.results = tuple([Value(type, self, op) for type in types])
        return op.results

    def _add(
        self, name: str, operands: Sequence[Value], attrs: Attrs, expansion: Function | None
    ) -> Op:
        for operand in operands:
            if operand.scope is not self:
                operands = [self.local(operand) for operand in operands]
                break
        op = Op(name, tuple(operands), attrs, self.location, expansion)
        self.ops.append(op)
        return op

    def copy(
        self, op: Op, operands: Sequence[Value], attrs: Attrs | None = None
    ) -> tuple[Value, ...]:
        """Appends `op` with other operands of the same types."""
        attrs = op.attrs if attrs is None else attrs
        new = self._add(op.name, operands, attrs, op.expansion)
        if len(op.results) == 1:  # Every pass copies nearly every op, so the usual case is quick.
            new.results = (Value(op.results[0].type, self, new),)
        else:
            new.results = tuple([Value(result.type, self, new) for result in op.results])
        return new.results

    def replay(
        self,
        ops: Iterable[Op],
        values: dict[Value, Value],
        visit: Visitor | None = None,
        keep_names: bool = False,
    ) -> None:
        """Appends the ops again, on what `values` maps their operands to, and maps their results.

        `visit` may build something else in an op's place. An op without a location takes the
        current one.
        """
        outer_location = self.location
        for op in ops:
            self.location = outer_location if op.location is NOWHERE else op.location
            operands = [values[operand] for operand in op.operands]
            try:
                results = None if visit is None else visit(op, operands)
            except Error as error:
                raise located(error, op.location) from None
            if results is None:
                results = self.copy(op, operands)
            assert len(results) == len(op.results), f"{op.name} was replaced by {results}"
            for index, old in enumerate(op.results):  # A strict zip takes three times as long.
                values[old] = new = results[index]
                if keep_names and not new.name:
                    new.name = old.name
        self.location = outer_location

    def inline(
        self,
        function: Function,
        arguments: Iterable[Value],
        visit: Visitor | None = None,
        keep_names: bool = False,
    ) -> list[Value]:
        """Replays the function's ops on the arguments, and returns its results."""
        values = dict(zip(function.params, arguments, strict=True))
        self.replay(function.ops, values, visit, keep_names)
        return [values[result] for result in function.results]

    def finish(self, results: Sequence[Value]) -> Function:
        """The function that returns `results`, without the ops that they do not need."""
        local_results = tuple(self.local(result) for result in results)
        params = (*self.params, *self.captures.values())
        for param in params:
            param.source = None
        return Function(params, live_ops(self.ops, local_results), local_results)
