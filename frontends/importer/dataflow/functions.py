"""Prepares a source's graphs for evaluation, each function once and only when it is needed."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Mapping

from ....compiler.errors import Error, UnsupportedError
from ....compiler.limits import DEEPEST_CALL, past_limit
from ...source.graph import Closure, Graph, Node, Source
from ..binding import pruned
from ..doubts import Doubts
from ..node_checks import without_unknown_attributes
from .functionalize import functionalize
from .ref_reads import with_fresh_reads
from .schedule import schedule

_REF_VARIABLES = ("Variable", "VariableV2")


class Functions:
    """The functions of a source, and those that are outlined from its frames and switches."""

    def __init__(self, source: Source, doubts: Doubts) -> None:
        self._source = source
        self._doubts = doubts
        self._outlined: dict[str, Graph] = {}
        self._graphs = ChainMap[str, Graph](self._outlined, source.functions)  # type: ignore[arg-type]
        self._prepared: dict[str, tuple[Graph, list[Node]]] = {}
        self._written: dict[str, Collection[int]] = {}
        self._has_refs = not source.is_program and any(
            node.core_op in _REF_VARIABLES for node in source.graph.nodes.values()
        )
        self._depth = 0

    def include(self, functions: Mapping[str, Graph]) -> None:
        """Makes known the functions that a reader adds while its graph is evaluated."""
        if all(functions is not known for known in self._graphs.maps):
            self._graphs.maps.append(functions)  # type: ignore[arg-type]

    def prepared(self, graph: Graph, name: str = "") -> tuple[Graph, list[Node]]:
        """Returns the needed part of a graph with functional control flow, and its schedule."""
        graph = pruned(graph)
        if name not in self._outlined:
            graph = without_unknown_attributes(graph, self._doubts)
        graph = functionalize(graph, self._outlined)
        if self._has_refs:
            graph, self._written[name] = with_fresh_reads(graph, self._written_params)
        return graph, schedule(graph)

    def add(self, name: str, graph: Graph) -> None:
        """Adds a function that a node holds in itself."""
        self._outlined[name] = graph

    def __contains__(self, name: str) -> bool:
        return name in self._graphs

    def __getitem__(self, closure: object) -> tuple[Graph, list[Node]]:
        if not isinstance(closure, Closure):
            raise Error(f"an attribute must name a function, not {closure!r}")
        name = closure.function
        if name not in self._prepared:
            if name not in self._graphs:
                raise Error(f"there is no function named {name!r}")
            self._prepared[name] = self.prepared(self._graphs[name], name)
        return self._prepared[name]

    def _written_params(self, closure: Closure) -> Collection[int]:
        if self._depth >= DEEPEST_CALL:
            raise UnsupportedError(past_limit("branches are nested too deeply", DEEPEST_CALL))
        self._depth += 1
        try:
            self[closure]
        finally:
            self._depth -= 1
        return self._written[closure.function]
