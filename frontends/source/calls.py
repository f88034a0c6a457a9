"""Inlines calls into the top-level graph, so that a path can name a tensor inside a function.

The node `inner` of the function that the node `outer` calls has the path `outer/inner`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from .graph import CALL, Closure, Edge, Graph, Node, Source

CALL_OPS = frozenset({CALL, "PartitionedCall", "StatefulPartitionedCall"})


def with_paths(source: Source, paths: Collection[str]) -> Source:
    """The source, with a top-level node for each of the paths that leads to a node."""
    nodes = source.graph.nodes
    inner = [path for path in paths if "/" in path and path.partition(":")[0] not in nodes]
    if not inner:
        return source
    return inline_calls(source, lambda call: any(path.startswith(f"{call}/") for path in inner))


def inline_calls(source: Source, is_chosen: Callable[[str], bool]) -> Source:
    """Inlines the calls whose paths are chosen. A call that is malformed or recursive stays."""
    nodes: dict[str, Node] = {}
    pending: list[tuple[Node, tuple[str, ...]]] = [
        (node, ()) for node in reversed(list(source.graph.nodes.values()))
    ]
    while pending:
        node, callers = pending.pop()
        closure = node.attrs.get("f") if node.op in CALL_OPS else None
        if isinstance(closure, Closure) and is_chosen(node.name):
            name = closure.function
            function = None if name in callers else source.functions.get(name)
            if function is not None and len(function.params) == len(node.edges()):
                body = list(_inlined(node, function))
                pending += [(inlined, (*callers, name)) for inlined in reversed(body)]
                continue
        nodes[node.name] = node
    return replace(source, graph=replace(source.graph, nodes=nodes))


def _inlined(call: Node, function: Graph) -> Iterator[Node]:
    def path(name: str) -> str:
        return f"{call.name}/{name}"

    def moved(edge: Edge) -> Edge:
        return Edge(path(edge.node), edge.port)

    for name, argument in zip(function.params, call.edges(), strict=True):
        yield Node(path(name), "Identity", (argument,), {}, call.controls, call.location)
    for name, node in function.nodes.items():
        if name not in function.params:
            edges = {edge: moved(edge) for edge in node.edges()}
            copy = node.redirected(edges, {name: path(name) for name in node.controls})
            yield replace(copy, name=path(name), controls=copy.controls + call.controls)
    results = tuple(map(moved, function.results))
    effects = tuple(map(path, function.effects)) + call.controls
    yield Node(call.name, "IdentityN" if results else "NoOp", results, {}, effects, call.location)
