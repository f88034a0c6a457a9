"""Lets a reader of a ref variable see the writes that it waits for.

TensorFlow 1 reads a variable `w` through `w/read`, an Identity that runs once and shares the
variable's buffer. Writes change that buffer in place. So a node that waits for a write, as a
constraint or a moving average does after a training step, gets the new value from `w/read`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from ....compiler.signatures import find_signature
from ...source.graph import Closure, Edge, Graph, Node
from .outlining import ALIAS
from .schedule import may_write, schedule

# Gives the positions of the parameters that a function writes to. The last is -1.
WrittenParams = Callable[[Closure], Collection[int]]


def with_fresh_reads(graph: Graph, written_params: WrittenParams) -> tuple[Graph, set[int]]:
    """Returns the graph with no stale read, and the positions of the parameters that it writes."""
    reads = _RefReads(schedule(graph), written_params)
    nodes = {name: reads.redirected(node) for name, node in graph.nodes.items()}
    params = enumerate(graph.params, -len(graph.params))
    written = {position for position, name in params if Edge(name) in reads.writes}
    return replace(graph, nodes=nodes, results=reads.results(graph.results)), written


class _RefReads:
    """Finds which variable each edge shares its buffer with, and which writes come before it.

    A set of writes is an integer with a bit for each.
    """

    def __init__(self, nodes: Sequence[Node], written_params: WrittenParams) -> None:
        self._written_params = written_params
        self._variable_of: dict[Edge, Edge] = {}
        self._snapshots: set[Edge] = set()  # Edges that hold a value, and not the ref.
        self._awaited: dict[str, int] = {}  # By node, with its own write.
        self.writes: dict[Edge, int] = defaultdict(int)  # By variable.
        next_write = 1
        for node in nodes:
            self._follow(node)
            self._awaited[node.name] = self._awaited_by(node)
            if written := list(self._written(node)):
                for edge in written:
                    self.writes[self._variable(edge)] |= next_write
                self._awaited[node.name] |= next_write
                next_write <<= 1

    def _variable(self, edge: Edge) -> Edge:
        return self._variable_of.get(edge, edge)

    def _awaited_by(self, node: Node) -> int:
        writes = 0
        for name in node.dependencies():
            writes |= self._awaited[name]
        return writes

    def _follow(self, node: Node) -> None:
        """Notes the results that share the buffer of an input."""
        signature = find_signature(node.core_op)
        returns_ref = signature is not None and any(result.is_ref for result in signature.results)
        if node.core_op in (ALIAS, "Identity", "IdentityN"):
            shared = node.inputs
        else:
            shared = node.inputs[:1] if returns_ref and node.op != "RefMerge" else ()
        for port, edge in enumerate(shared):
            self._variable_of[Edge(node.name, port)] = self._variable(edge)
            if node.op.startswith("Identity") or edge in self._snapshots:
                self._snapshots.add(Edge(node.name, port))

    def _written(self, node: Node) -> Iterator[Edge]:
        signature = find_signature(node.core_op)
        if may_write(node.core_op) and signature is None:
            yield from node.inputs[:1]
        elif may_write(node.core_op) and signature is not None:
            pairs = zip(signature.operands, node.inputs, strict=False)
            yield from (edge for operand, edge in pairs if operand.is_ref)
        for closure in node.closures():
            if closure.captures:
                positions = self._written_params(closure)
                captures = enumerate(closure.captures, -len(closure.captures))
                yield from (edge for position, edge in captures if position in positions)

    def _stale(self, edges: Sequence[Edge], awaited: int) -> dict[Edge, Edge]:
        """Maps each snapshot that was taken before one of the writes to its variable."""
        return {
            edge: self._variable(edge)
            for edge in edges
            if edge in self._snapshots
            and awaited & ~self._awaited[edge.node] & self.writes.get(self._variable(edge), 0)
        }

    def redirected(self, node: Node) -> Node:
        """Returns the node, reading the variable itself in place of each stale snapshot."""
        # A loop or a branch may read after its own write, and any other node reads before it.
        awaited = self._awaited[node.name] if any(node.closures()) else self._awaited_by(node)
        stale = self._stale(node.edges(), awaited)
        if not stale:
            return node
        controls = (*node.controls, *(edge.node for edge in stale))
        return replace(node.redirected(stale, {}), controls=controls)

    def results(self, edges: Sequence[Edge]) -> tuple[Edge, ...]:
        """Returns the edges to read a graph's results from. They are read after every write."""
        stale = self._stale(edges, awaited=-1)
        return tuple(stale.get(edge, edge) for edge in edges)
