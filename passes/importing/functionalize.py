"""Turns TensorFlow 1's frames and switches into loops and branches with functions."""

from __future__ import annotations

from dataclasses import replace

from ...compiler.source import Graph
from .frames import ENTER_OPS, collapse_frames
from .switches import SWITCH_OPS, collapse_switches


def functionalize(graph: Graph, functions: dict[str, Graph]) -> Graph:
    """New functions are added to `functions`. Their own switches are left for their turn."""
    ops = {node.op for node in graph.nodes.values()}
    if not ops.isdisjoint(ENTER_OPS):
        graph = replace(graph, nodes=collapse_frames(graph, functions))
    if not ops.isdisjoint(SWITCH_OPS):
        graph = replace(graph, nodes=collapse_switches(graph, functions))
    return graph
