"""Counts the work of inlining calls and typing loops, and stops an import that is past a limit."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

from ...compiler import limits
from ...compiler.errors import Error, Location, UnsupportedError
from ..source.graph import Closure, Node


class TooMuchWorkError(Exception):
    """Ends the import at once. After an `Error`, the other nodes would still be evaluated."""

    def __init__(self, what: str, limit: int, location: Location) -> None:
        self.error = UnsupportedError(limits.past_limit(what, limit), location)


class Workload:
    def __init__(self, nodes_of: Callable[[Closure], Sequence[Node]]) -> None:
        self._nodes_of = nodes_of
        self._sizes: dict[str, int] = {}
        self._ops = 0
        self._ops_in_loops = 0
        self._loops: list[Location] = []

    def add_graph(self, nodes: Sequence[Node], location: Location) -> None:
        """Counts nodes that are about to be evaluated."""
        self._ops_in_loops += len(nodes) if self._loops else 0
        if self._ops_in_loops > limits.MOST_OPS_IN_LOOPS:
            what = "typing and unrolling the loops takes too many ops"
            raise TooMuchWorkError(what, limits.MOST_OPS_IN_LOOPS, self._loops[0])
        self._ops += len(nodes)
        self._require_room(0, location)

    def foresee_call(self, closure: Closure, location: Location) -> None:
        """Refuses a call that would be too large once inlined, before any of it is evaluated."""
        self._require_room(self._inlined_size(closure, 0), location)

    @contextlib.contextmanager
    def loop(self, location: Location) -> Iterator[None]:
        """Counts one more level of loops. Typing them takes work exponential in their depth."""
        if len(self._loops) >= limits.DEEPEST_LOOP:
            raise TooMuchWorkError("loops are nested too deeply", limits.DEEPEST_LOOP, location)
        self._loops.append(location)
        try:
            yield
        finally:
            self._loops.pop()

    def _require_room(self, more: int, location: Location) -> None:
        if self._ops + more > limits.MOST_OPS:
            what = f"with its calls inlined, the graph has {self._ops + more:,} ops or more"
            raise TooMuchWorkError(what, limits.MOST_OPS, location)

    def _inlined_size(self, closure: Closure, depth: int) -> int:
        name = closure.function
        if name not in self._sizes and depth < limits.DEEPEST_CALL:
            # A recursive or damaged function counts as empty here, and is refused when called.
            self._sizes[name] = 0
            with contextlib.suppress(Error):
                nodes = self._nodes_of(closure)
                called = [closure for node in nodes for closure in node.closures()]
                inner = sum(self._inlined_size(callee, depth + 1) for callee in called)
                self._sizes[name] = len(nodes) + inner
        return self._sizes.get(name, 0)
