"""Replaces each frame of Enter, Merge, Switch, NextIteration and Exit nodes by one While."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ....compiler.errors import Error
from ...source.graph import Edge, Graph, Node
from .outlining import ALIAS, as_alias, outline, through_identities
from .switches import MERGE_OPS, SWITCH_OPS

ENTER_OPS = ("Enter", "RefEnter")
EXIT_OPS = ("Exit", "RefExit")
NEXT_OPS = ("NextIteration", "RefNextIteration")

Frame = tuple[str, ...]  # The names of the loops around a node, the outermost first.


class _Nodes(dict[str, Node]):
    """The nodes by name. One that is missing has gone into a loop's function."""

    def __missing__(self, name: str) -> Node:
        raise Error(f"{name!r} is read outside its loop, and no Exit passes it on")


def collapse_frames(graph: Graph, functions: dict[str, Graph]) -> dict[str, Node]:
    nodes = _Nodes(graph.nodes)
    frames = _frames(nodes)
    members: dict[Frame, list[str]] = defaultdict(list)
    for name in nodes:
        members[frames[name]].append(name)
    for frame in sorted(filter(None, members), key=len, reverse=True):
        inside = [nodes[name] for name in members.pop(frame)]
        replacements = _Loop(nodes, inside).collapse(functions)
        for node in inside:
            del nodes[node.name]
        nodes.update({node.name: node for node in replacements})
        members[frame[:-1]] += [node.name for node in replacements]
    for name in (*graph.effects, *(edge.node for edge in graph.results)):
        if name not in nodes:
            message = "this node is inside a loop; only what leaves the loop can be an output"
            raise Error(message, graph.nodes[name].location)
    for node in nodes.values():
        if not all(name in nodes for name in node.dependencies()):
            raise Error("this node reads a loop's value that no Exit passes on", node.location)
    return nodes


def _frames(nodes: dict[str, Node]) -> dict[str, Frame]:
    """The frame that each node runs in. Enter and Exit nodes count as inside."""
    dependents = defaultdict(list)
    waiting_for = {}
    for node in nodes.values():
        forward = [name for name in node.dependencies() if nodes[name].op not in NEXT_OPS]
        waiting_for[node.name] = len(forward)
        for name in forward:
            dependents[name].append(node.name)
    frames: dict[str, Frame] = dict.fromkeys(nodes, ())
    ready = [name for name, count in waiting_for.items() if count == 0]
    while ready:
        node = nodes[ready.pop()]
        if node.op in ENTER_OPS:
            frames[node.name] += (str(node.attrs.get("frame_name")),)
        passed_on = frames[node.name][:-1] if node.op in EXIT_OPS else frames[node.name]
        for name in dependents[node.name]:
            frames[name] = max(frames[name], passed_on, key=len)
            waiting_for[name] -= 1
            if waiting_for[name] == 0:
                ready.append(name)
    return frames


class _Loop:
    """The nodes of one frame, in which no other frame is left."""

    def __init__(self, nodes: dict[str, Node], members: Sequence[Node]) -> None:
        self.nodes = nodes
        self.members = {node.name: node for node in members}
        self.location = members[0].location
        conditions = [node for node in members if node.op == "LoopCond"]
        if len(conditions) != 1:
            raise Error(f"a loop needs one LoopCond, and this has {len(conditions)}", self.location)
        self.condition = conditions[0]
        self.variables = [
            node for node in members if node.op in MERGE_OPS and self._feeding(node, NEXT_OPS)
        ]

    def _feeding(self, merge: Node, ops: Sequence[str]) -> Node | None:
        sources = (self.nodes[through_identities(self.nodes, edge).node] for edge in merge.inputs)
        return next((node for node in sources if node.op in ops), None)

    def _is_loop_switch(self, node: Node) -> bool:
        if node.op not in SWITCH_OPS or len(node.inputs) != 2:
            return False
        return through_identities(self.nodes, node.inputs[1]).node == self.condition.name

    def _inner(self, roots: Iterable[str]) -> list[Node]:
        """The nodes of one iteration that the roots need, with the frame's own ops as aliases."""
        variables = {node.name for node in self.variables}
        found: dict[str, Node] = {}
        pending = list(roots)
        while pending:
            name = pending.pop()
            if name in found or name in variables or name not in self.members:
                continue
            node = self.members[name]
            if self._is_loop_switch(node):
                node = as_alias(node, [node.inputs[0]] * 2)
            elif node.op in (*ENTER_OPS, *NEXT_OPS, "LoopCond"):
                node = as_alias(node, node.inputs)
            found[name] = node
            pending += node.dependencies()
        return [found[name] for name in self.members if name in found]

    def _port_of(self, exit: Node) -> int:
        switch = self.nodes[through_identities(self.nodes, exit.inputs[0]).node]
        if self._is_loop_switch(switch):
            variable = self.nodes[through_identities(self.nodes, switch.inputs[0]).node]
            if variable in self.variables:
                return self.variables.index(variable)
        raise Error("this Exit does not come from a variable of its loop", exit.location)

    def collapse(self, functions: dict[str, Graph]) -> list[Node]:
        """A While node, and an alias in the place of each Exit."""
        enters, nexts = [], []
        for variable in self.variables:
            enter, next_value = (
                self._feeding(variable, ENTER_OPS),
                self._feeding(variable, NEXT_OPS),
            )
            if enter is None or next_value is None or len(enter.inputs) != 1:
                raise Error("this loop variable has no first value", variable.location)
            enters.append(enter)
            nexts.append(next_value.name)
        exits = [node for node in self.members.values() if node.op in EXIT_OPS]
        effects = [name for node in (*exits, *self.variables) for name in node.controls]
        test, steps = self._inner([self.condition.name]), self._inner([*nexts, *effects])
        cond, cond_waits = outline(test, self.variables, [Edge(self.condition.name)], functions)
        body, body_waits = outline(steps, self.variables, list(map(Edge, nexts)), functions)
        waits = (*cond_waits, *body_waits, *(name for enter in enters for name in enter.controls))
        inputs = tuple(enter.inputs[0] for enter in enters)
        name, attrs = f"{self.condition.name}:loop", {"cond": cond, "body": body}
        loop = Node(name, "While", inputs, attrs, waits, self.condition.location)
        aliases = [
            Node(exit.name, ALIAS, (Edge(name, self._port_of(exit)),), location=exit.location)
            for exit in exits
        ]
        return [loop, *aliases]
