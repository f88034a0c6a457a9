"""Moves nodes of a graph into a function of their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...source.graph import Closure, Edge, Graph, Node

ALIAS = "alias"  # A node whose results are its inputs, whatever they are.


def as_alias(node: Node, inputs: Sequence[Edge]) -> Node:
    """Returns an alias of `inputs` under the node's name, so that its readers need not change."""
    return replace(node, op=ALIAS, inputs=tuple(inputs), attrs={})


def outline(
    nodes: Sequence[Node], params: Sequence[Node], results: Sequence[Edge], into: dict[str, Graph]
) -> tuple[Closure, list[str]]:
    """Adds the function to `into`. Also returns the outside nodes that its nodes wait for."""
    inside = {node.name for node in (*params, *nodes)}
    read = [*(edge for node in nodes for edge in node.edges()), *results]
    captures = {edge: Edge(f"{edge}:captured") for edge in read if edge.node not in inside}
    waits = [name for node in nodes for name in node.controls if name not in inside]
    body = {
        param.name: Node(param.name, "Placeholder", location=param.location) for param in params
    }
    body.update({edge.node: Node(edge.node, "Placeholder") for edge in captures.values()})
    param_names = tuple(body)
    for node in nodes:
        inner_waits = tuple(name for name in node.controls if name in inside)
        body[node.name] = replace(node, controls=inner_waits).redirected(captures, {})
    returned = tuple(captures.get(edge, edge) for edge in results)
    name = f"outlined:{len(into)}"
    into[name] = Graph(body, param_names, returned, tuple(node.name for node in nodes))
    return Closure(name, tuple(captures)), list(dict.fromkeys(waits))


def through_identities(graph_nodes: dict[str, Node], edge: Edge) -> Edge:
    """The edge that this one is a copy of."""
    for _ in graph_nodes:  # A bound on the steps, in case of a cycle.
        node = graph_nodes[edge.node]
        if node.op not in ("Identity", ALIAS) or edge.port >= len(node.inputs):
            break
        edge = node.inputs[edge.port]
    return edge
