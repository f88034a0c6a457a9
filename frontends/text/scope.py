"""The names in force while a program or one of its functions is read, and its nodes so far."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...compiler.errors import Location
from ..source.graph import Closure, Edge, Node


@dataclass(frozen=True)
class Definition:
    """A `def`, with the top-level tensors that it reads."""

    closure: Closure
    arity: int
    result_count: int


class Scope:
    """A name means an Edge, a Definition, or a literal that has no dtype yet."""

    def __init__(self, outer: Scope | None = None, function: str = "") -> None:
        self.outer = outer
        self.function = function
        self.nodes: dict[str, Node] = {}
        self.bindings: dict[str, Any] = {}
        self.size_names: set[str] = outer.size_names if outer else set()
        self.params: list[str] = []
        self.effects: list[str] = []
        self.captures: dict[Edge, Edge] = {}

    def add(
        self, op: str, inputs: Sequence[Edge], attrs: Mapping[str, Any], location: Location
    ) -> Edge:
        name = f"%{len(self.nodes)}"
        self.nodes[name] = Node(name, op, tuple(inputs), attrs, (), location)
        return Edge(name)

    def declare(
        self, attrs: Mapping[str, Any], location: Location, initial: Sequence[Edge] = ()
    ) -> Edge:
        edge = self.add("Placeholder", initial, attrs, location)
        self.params.append(edge.node)
        return edge

    def __contains__(self, name: str) -> bool:
        return name in self.bindings or (self.outer is not None and name in self.outer)

    def defines(self, name: str) -> bool:
        """Whether the name means a `def`."""
        if name in self.bindings or self.outer is None:
            return isinstance(self.bindings.get(name), Definition)
        return self.outer.defines(name)

    def names(self) -> Iterator[str]:
        yield from self.bindings
        if self.outer is not None:
            yield from self.outer.names()

    def lookup(self, name: str) -> Any:
        if name in self.bindings or self.outer is None:
            return self.bindings[name]
        return self._captured(self.outer.lookup(name), self.outer)

    def _captured(self, meaning: Any, outer: Scope) -> Any:
        if isinstance(meaning, list):
            return [self._captured(item, outer) for item in meaning]
        if isinstance(meaning, Definition):
            captures = tuple(self._captured(list(meaning.closure.captures), outer))
            return replace(meaning, closure=Closure(meaning.closure.function, captures))
        if not isinstance(meaning, Edge):
            return meaning
        if meaning not in self.captures:
            location = outer.nodes[meaning.node].location
            self.captures[meaning] = self.declare({}, location)
        return self.captures[meaning]
