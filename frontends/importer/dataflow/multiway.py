"""Turns each `_SwitchN`, which TensorFlow makes of a Case, into a chain of two-way switches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....compiler.errors import Error
from ....compiler.limits import DEEPEST_CALL
from ...source.graph import LITERAL, Edge, Graph, Node

SWITCH_N = "_SwitchN"


def with_two_way_switches(graph: Graph) -> Graph:
    nodes: dict[str, Node] = {}
    moved: dict[Edge, Edge] = {}
    for node in graph.nodes.values():
        made = _chain(node, moved) if node.op == SWITCH_N else [node]
        nodes.update({link.name: link for link in made})
    return replace(
        graph,
        nodes={name: node.redirected(moved, {}) for name, node in nodes.items()},
        results=tuple(moved.get(edge, edge) for edge in graph.results),
    )


def _chain(node: Node, moved: dict[Edge, Edge]) -> Iterator[Node]:
    """Yields a Switch for each port but the last, which takes any other index. Notes the ports."""
    count, index = node.attrs.get("num_outs"), node.inputs[1]
    if type(count) is not int or not 1 <= count <= DEEPEST_CALL:
        raise Error(f"{SWITCH_N} needs num_outs from 1 to {DEEPEST_CALL}", node.location)
    rest = Edge(f"{node.name}:data")
    yield replace(node, name=rest.node, op="Identity", inputs=node.inputs[:1], attrs={})
    yield Node(node.name, "NoOp", controls=(rest.node,), location=node.location)
    for port in range(count - 1):
        # Switches on one index share their predicates, and so fall into the same branches.
        test, number, link = f"{index}:is:{port}", f"{index}:port:{port}", f"{node.name}:at:{port}"
        yield Node(number, LITERAL, (), {"value": port}, (index.node,), node.location)
        yield Node(test, "Equal", (index, Edge(number)), location=node.location)
        yield Node(link, "Switch", (rest, Edge(test)), location=node.location)
        moved[Edge(node.name, port)], rest = Edge(link, 1), Edge(link, 0)
    moved[Edge(node.name, count - 1)] = rest
