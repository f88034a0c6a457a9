"""Puts the nodes of a graph in the order in which they are evaluated."""

from __future__ import annotations

import heapq
import re
from collections import defaultdict

from ....compiler.errors import Error
from ...source.graph import Graph, Node

_WRITERS = re.compile(
    r"Assign|Apply|CountUpTo|^Rng|(?<!Xla)Scatter|TensorArray(Write|Split)|Stack(Push|Pop)"
)


def may_write(op: str) -> bool:
    """Whether an op changes the resources that it is given. It need not be a supported op."""
    return _WRITERS.search(op) is not None


def schedule(graph: Graph) -> list[Node]:
    """Sorts the nodes topologically, and otherwise in the file's order.

    TensorFlow lets a read race with a write that it does not wait for. Here such writes come
    last, so every gradient of a training step sees the weights from before the step.
    """
    nodes = list(graph.nodes.values())
    writers = set() if graph.is_sequential else set(filter(may_write, {n.core_op for n in nodes}))
    priority = [(node.core_op in writers, index) for index, node in enumerate(nodes)]
    waiting_for = []
    dependents = defaultdict(list)
    for index, node in enumerate(nodes):
        dependencies = node.dependencies()
        waiting_for.append(len(dependencies))
        for name in dependencies:
            dependents[name].append(index)
    ready = sorted(priority[index] for index, count in enumerate(waiting_for) if count == 0)
    order = []
    while ready:
        node = nodes[heapq.heappop(ready)[1]]
        order.append(node)
        for index in dependents[node.name]:
            waiting_for[index] -= 1
            if waiting_for[index] == 0:
                heapq.heappush(ready, priority[index])
    if len(order) < len(nodes):
        if missing := sorted(dependents.keys() - graph.nodes.keys()):
            cause = f"its input {missing[0]!r} does not exist, or is inside a loop or a branch"
            raise Error(cause, nodes[dependents[missing[0]][0]].location)
        stuck = {node.name: node for node, count in zip(nodes, waiting_for, strict=True) if count}
        raise Error("this node depends on its own result", _on_a_cycle(stuck).location)
    return order


def _on_a_cycle(stuck: dict[str, Node]) -> Node:
    node, seen = next(iter(stuck.values())), set()
    while node.name not in seen:
        seen.add(node.name)
        node = next(stuck[name] for name in node.dependencies() if name in stuck)
    return node
