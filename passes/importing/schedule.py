"""Decides which nodes of a graph run, and in what order."""

from __future__ import annotations

import heapq
from collections import defaultdict

from ...compiler.errors import Error
from ...compiler.source import Graph, Node


def _in_order(graph: Graph) -> list[Node]:
    """Each node after those that it depends on, and otherwise in the file's order."""
    nodes = list(graph.nodes.values())
    waiting_for = []
    dependents = defaultdict(list)
    for index, node in enumerate(nodes):
        dependencies = node.dependencies()
        waiting_for.append(len(dependencies))
        for name in dependencies:
            dependents[name].append(index)
    ready = [index for index, count in enumerate(waiting_for) if count == 0]
    order = []
    while ready:
        node = nodes[heapq.heappop(ready)]
        order.append(node)
        for index in dependents[node.name]:
            waiting_for[index] -= 1
            if waiting_for[index] == 0:
                heapq.heappush(ready, index)
    if len(order) < len(nodes):
        stuck = {node.name: node for node, count in zip(nodes, waiting_for, strict=True) if count}
        raise Error("this node depends on its own result", _on_a_cycle(stuck).location)
    return order


def _on_a_cycle(stuck: dict[str, Node]) -> Node:
    node, seen = next(iter(stuck.values())), set()
    while node.name not in seen:
        seen.add(node.name)
        node = next(stuck[name] for name in node.dependencies() if name in stuck)
    return node


def schedule(graph: Graph) -> list[Node]:
    """The nodes of a pruned graph to evaluate. A control edge alone does not need a pure node."""
    needed = {edge.node for edge in graph.results}
    kept = []
    for node in reversed(_in_order(graph)):
        if node.name in needed:
            kept.append(node)
            needed.update([edge.node for edge in node.edges()])
    return kept[::-1]
