"""Turns TensorFlow 1's frames and switches into loops and branches with functions."""

from __future__ import annotations

from dataclasses import replace

from ....compiler.errors import Error, counted
from ...source.graph import Graph
from .frames import ENTER_OPS, EXIT_OPS, NEXT_OPS, collapse_frames
from .multiway import SWITCH_N, with_two_way_switches
from .switches import SWITCH_OPS, collapse_switches

# Of the ops that no function holds afterwards.
OPERAND_COUNTS = {
    **dict.fromkeys((*ENTER_OPS, *EXIT_OPS, *NEXT_OPS, "LoopCond"), 1),
    **dict.fromkeys((*SWITCH_OPS, SWITCH_N), 2),
}


def functionalize(graph: Graph, functions: dict[str, Graph]) -> Graph:
    """Replaces frames and switches by nodes that call functions, which it adds to `functions`.

    Switches inside the new functions are left until those are prepared.
    """
    ops = {node.core_op for node in graph.nodes.values()}
    if not ops.isdisjoint(OPERAND_COUNTS):
        _check_operands(graph)
    if SWITCH_N in ops:
        graph = with_two_way_switches(graph)
    if not ops.isdisjoint(ENTER_OPS):
        graph = replace(graph, nodes=collapse_frames(graph, functions))
    if not ops.isdisjoint((*SWITCH_OPS, SWITCH_N)):
        graph = replace(graph, nodes=collapse_switches(graph, functions))
    return graph


def _check_operands(graph: Graph) -> None:
    for node in graph.nodes.values():
        given = len(node.inputs)
        if (wanted := OPERAND_COUNTS.get(node.op, given)) != given:
            message = f"{node.op} takes {counted(wanted, 'operand')}, but was given {given}"
            raise Error(message, node.location)
