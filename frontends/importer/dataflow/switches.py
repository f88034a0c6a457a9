"""Replaces the nodes between Switch and Merge by branches with functions.

A node's guard lists the predicates that decide whether it runs. Nodes under one predicate are
grouped into as few branching nodes as their order allows. There may be several: a gradient's nodes
read values from inside the forward branch, but can run only after its Merge.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ....compiler.errors import Error
from ...source.graph import Edge, Graph, Node
from .outlining import ALIAS, as_alias, outline, through_identities
from .schedule import schedule

SWITCH_OPS = ("Switch", "RefSwitch")
MERGE_OPS = ("Merge", "RefMerge")
BRANCH = "branch"  # Like If, but it passes references to variables on as they are.
ABSENT_OP = "absent"  # Stands for a result that only the other side computes.
_CONTROL = -1  # The port of a control edge.

Guard = Mapping[Edge, int]  # For each predicate, the port of its switches; the outermost first.

Ports = defaultdict[str, set[int]]  # By node.


def collapse_switches(graph: Graph, functions: dict[str, Graph]) -> dict[str, Node]:
    nodes = schedule(graph)
    grouper = _Grouper(dict(graph.nodes), nodes, functions)
    wanted = _ports([*graph.results, *(Edge(name, _CONTROL) for name in graph.effects)])
    return {node.name: node for node in grouper.structure(nodes, {}, wanted)}


def _ports(edges: Iterable[Edge]) -> Ports:
    ports: Ports = defaultdict(set)
    for edge in edges:
        ports[edge.node].add(edge.port)
    return ports


def _uses(node: Node) -> list[Edge]:
    return [*node.edges(), *(Edge(name, _CONTROL) for name in node.controls)]


class _Grouper:
    def __init__(
        self, by_name: dict[str, Node], nodes: Sequence[Node], functions: dict[str, Graph]
    ) -> None:
        self.by_name = by_name
        self.functions = functions
        self.predicates: dict[str, Edge] = {}  # Of each Switch.
        self.guards: dict[str, Guard] = {}
        for node in nodes:
            self.guards[node.name] = self._guard_of_node(node)

    def _guard_of_node(self, node: Node) -> Guard:
        if node.op in SWITCH_OPS:
            if len(node.inputs) != 2:
                raise Error("Switch takes a tensor and a predicate", node.location)
            self.predicates[node.name] = self._origin(node.inputs[1])
        if node.op == "ControlTrigger":
            return {}
        if node.op in MERGE_OPS and node.inputs:
            first, *others = map(self._guard_of_edge, node.inputs)
            shared = [
                item for item in first.items() if all(item in other.items() for other in others)
            ]
            return dict(shared)
        guard: dict[Edge, int] = {}
        for guard_of_use in sorted(map(self._guard_of_edge, _uses(node)), key=len, reverse=True):
            guard |= {
                predicate: guard_of_use[predicate]
                for predicate in guard_of_use
                if predicate not in guard
            }
        return guard

    def _guard_of_edge(self, edge: Edge) -> Guard:
        guard = self.guards[edge.node]
        if edge.node in self.predicates and edge.port != _CONTROL:
            return {**guard, self.predicates[edge.node]: edge.port}
        return guard

    def _origin(self, predicate: Edge) -> Edge:
        """Follows a predicate back through copies and other switches, to where it is computed."""
        predicate = through_identities(self.by_name, predicate)
        while self.by_name[predicate.node].op in SWITCH_OPS:
            predicate = through_identities(self.by_name, self.by_name[predicate.node].inputs[0])
        return predicate

    def _deciding(self, node: Node, decided: Guard) -> Edge | None:
        """The outermost predicate that the node depends on and that is still open."""
        candidates = list(self.guards[node.name])
        if node.name in self.predicates:
            candidates.append(self.predicates[node.name])
        elif node.op in MERGE_OPS:
            candidates += [
                predicate for edge in node.inputs for predicate in self._guard_of_edge(edge)
            ]
        return next((candidate for candidate in candidates if candidate not in decided), None)

    def structure(self, nodes: Sequence[Node], decided: Guard, wanted: Ports) -> list[Node]:
        """The nodes with each group replaced. `wanted` is what others read of them.

        Groups are formed from the results backwards, so that a node that is ready early, such as a
        constant, goes with the nodes that read it.
        """
        by_name = {node.name: node for node in nodes}
        position = {name: index for index, name in enumerate(by_name)}
        deciding = {node.name: self._deciding(node, decided) for node in nodes}
        unplaced_readers = Counter(edge.node for node in nodes for edge in _uses(node))
        ready: dict[Edge | None, list[Node]] = defaultdict(list)
        for node in nodes:
            if not unplaced_readers[node.name]:
                ready[deciding[node.name]].append(node)
        placed = []
        while ready:
            predicate = None if None in ready else next(iter(ready))
            group = ready[predicate]
            for node in group:  # The list grows while it is walked.
                for edge in _uses(node):
                    unplaced_readers[edge.node] -= 1
                    if edge.node in by_name and not unplaced_readers[edge.node]:
                        ready[deciding[edge.node]].append(by_name[edge.node])
            del ready[predicate]
            group.sort(key=lambda node: position[node.name])
            if predicate is None:
                group = [self._resolved(node) for node in group]
            else:
                group = self._branch(group, predicate, decided, wanted)
            for edge in (edge for node in group for edge in _uses(node)):
                wanted[edge.node].add(edge.port)
            placed.append(group)
        return [node for group in reversed(placed) for node in group]

    def _resolved(self, node: Node) -> Node:
        return as_alias(node, [node.inputs[0]] * 2) if node.op in SWITCH_OPS else node

    def _is_live(self, guard: Guard, decided: Guard) -> bool:
        return all(decided.get(predicate, port) == port for predicate, port in guard.items())

    def _on_side(self, group: Sequence[Node], decided: Guard) -> list[Node]:
        """The nodes that run on one side. A Merge keeps the inputs that can arrive there."""
        live = []
        for node in group:
            if node.op in MERGE_OPS:
                indices = node.attrs.get("positions", range(len(node.inputs)))
                pairs = zip(indices, node.inputs, strict=True)
                kept = {i: e for i, e in pairs if self._is_live(self._guard_of_edge(e), decided)}
                controls = [c for c in node.controls if self._is_live(self.guards[c], decided)]
                attrs = {"positions": tuple(kept)}
                node = replace(
                    node, inputs=tuple(kept.values()), attrs=attrs, controls=tuple(controls)
                )
            if self._is_live(self.guards[node.name], decided):
                live.append(node)
        return live

    def _branch(
        self, group: Sequence[Node], predicate: Edge, decided: Guard, wanted: Ports
    ) -> list[Node]:
        names = {node.name for node in group}
        exported = [Edge(node.name, port) for node in group for port in sorted(wanted[node.name])]
        results = [edge for edge in exported if edge.port != _CONTROL]
        name = f"{group[-1].name}:branch:{len(decided)}"
        absent = Node(f"{name}:absent", ABSENT_OP)
        closures, waits = [], []
        for port in (0, 1):
            side = {**decided, predicate: port}
            live = self._on_side(group, side)
            present = {edge for edge in exported if self._is_live(self._guard_of_edge(edge), side)}
            returned = [edge if edge in present else Edge(absent.name) for edge in results]
            body = [absent, *self.structure(live, side, _ports(present))]
            closure, outer_waits = outline(body, [], returned, self.functions)
            closures.append(closure)
            waits += [wait for wait in outer_waits if wait not in names]
        attrs = {"else_branch": closures[0], "then_branch": closures[1]}
        branch = Node(name, BRANCH, (predicate,), attrs, tuple(waits), group[-1].location)
        ports: dict[str, dict[int, Edge]] = {edge.node: {} for edge in exported}
        for index, edge in enumerate(results):
            ports[edge.node][edge.port] = Edge(name, index)
        aliases = []
        for node, known in ports.items():
            inputs = [known.get(port, predicate) for port in range(max(known, default=-1) + 1)]
            location = self.by_name[node].location
            aliases.append(Node(node, ALIAS, tuple(inputs), {}, (name,), location))
        return [branch, *aliases]
