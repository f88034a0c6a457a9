"""Feeds the inputs, picks the outputs, and keeps the nodes that the outputs need."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...compiler.errors import Error, Location, suggestion, warn
from ...compiler.module import canonical_name
from ...compiler.signatures import find_signature
from ...compiler.types import TensorType
from ..source.graph import LITERAL, VARIABLE_OPS, Edge, Graph, Node, Source

_MOST_NAMES_SHOWN = 8
# Unsupported ops have no signature. These save, log, train or clean up, and give no tensor.
_UNSUPPORTED_EFFECTS = re.compile(
    r"(Save|Write|Delete|Destroy|(Resource)?SparseApply).*|(Create|Flush|Close)Summary.*"
    r"|MergeV2Checkpoints|DistributedSave|(Ordered)?MapClear|Abort|ImportEvent|RngSkip|Send"
)


@dataclass(frozen=True)
class Bound:
    """A source's graph with the fed tensors as its first parameters."""

    graph: Graph
    fed: Mapping[str, str]  # The name that the user gave, by placeholder node.
    output_names: tuple[str, ...]
    optional: Mapping[str, str]  # The name of each input that has a default, by node.


def _existing(source: Source, name: str, edge: Edge) -> Edge:
    if edge.node not in source.graph.nodes:
        message = f"the file says that {name!r} is node {edge.node!r}, which does not exist"
        raise Error(message, Location(source.file))
    return edge


def find_tensor(source: Source, name: str) -> Edge:
    for spelling in (name, canonical_name(name)):
        if spelling in source.aliases:
            return _existing(source, name, source.aliases[spelling])
    node, colon, port = name.rpartition(":")
    edge = Edge(node, int(port)) if colon and port.isdecimal() else Edge(name)
    if edge.node not in source.graph.nodes:
        hint = suggestion(edge.node, [*source.aliases, *source.graph.nodes])
        raise Error(f"there is no tensor named {name!r}{hint}", Location(source.file))
    return edge


def _gives_tensor(node: Node) -> bool:
    signature = find_signature(node.core_op)
    if signature is None:
        return node.op != LITERAL and not _UNSUPPORTED_EFFECTS.fullmatch(node.op)
    return bool(signature.results) and not signature.results[0].is_ref


def _has_no_results(node: Node) -> bool:
    signature = find_signature(node.core_op)
    return signature is not None and not signature.results


def sinks(graph: Graph) -> list[str]:
    """The nodes that compute a tensor that no other node reads."""
    read = {edge.node for node in graph.nodes.values() for edge in node.edges()}
    read.update(name for node in graph.nodes.values() for name in node.controls)
    unread = [
        node for name, node in graph.nodes.items() if name not in read and _gives_tensor(node)
    ]
    computed = [node for node in unread if node.edges()]
    return [node.name for node in computed or unread]


def _default_outputs(source: Source) -> list[tuple[str, Edge]]:
    if source.output_names:
        return list(zip(source.output_names, source.graph.results, strict=True))
    alias_of = {edge: name for name, edge in source.aliases.items()}
    outputs = [(alias_of.get(Edge(node), node), Edge(node)) for node in sinks(source.graph)]
    if not outputs:
        raise Error("the graph computes nothing: it has no outputs", Location(source.file))
    names = [name for name, _ in outputs[:_MOST_NAMES_SHOWN]]
    more = f" and {len(outputs) - len(names)} more" if len(outputs) > len(names) else ""
    message = f"no output was named, so the graph's sinks are used: {', '.join(names)}{more}"
    warn(message, Location(source.file), "note")
    return outputs


def _named_outputs(source: Source, names: Sequence[str]) -> list[tuple[str, Edge]]:
    own = dict(zip(source.output_names, source.graph.results, strict=True))
    return [(name, own.get(canonical_name(name)) or find_tensor(source, name)) for name in names]


def bind(source: Source, inputs: Mapping[str, TensorType], outputs: Sequence[str] | None) -> Bound:
    named = _default_outputs(source) if outputs is None else _named_outputs(source, outputs)
    named = [(name, _existing(source, name, edge)) for name, edge in named]
    # An op without results, such as a training step, is run for what it does to the variables.
    steps = [edge.node for _, edge in named if _has_no_results(source.graph.nodes[edge.node])]
    named = [(name, edge) for name, edge in named if edge.node not in steps]
    nodes = dict(source.graph.nodes)
    fed: dict[str, str] = {}
    moved: dict[Edge, Edge] = {}
    for name, type in inputs.items():
        edge = find_tensor(source, name)
        original, placeholder = source.graph.nodes[edge.node], edge.node
        if original.op not in ("Placeholder", *VARIABLE_OPS):
            # The node stays, since its other results may be needed.
            placeholder = f"{edge.node}:{edge.port}:fed"
            moved[edge] = Edge(placeholder)
        if placeholder in fed:
            message = f"{name!r} and {fed[placeholder]!r} are the same input"
            raise Error(message, Location(source.file))
        fed[placeholder] = name
        attrs = {"dtype": type.dtype, "shape": type.shape}
        if original.op in VARIABLE_OPS:
            nodes[placeholder] = replace(original, attrs={**original.attrs, **attrs})
        else:
            nodes[placeholder] = Node(placeholder, "Placeholder", (), attrs, (), original.location)
    if moved:
        replaced = {old.node: new.node for old, new in moved.items()}
        nodes = {name: node.redirected(moved, replaced) for name, node in nodes.items()}
    params = tuple(dict.fromkeys([*fed, *source.graph.params]))
    results = tuple(moved.get(edge, edge) for _, edge in named)
    effects = (*source.graph.effects, *steps)
    graph = replace(source.graph, nodes=nodes, params=params, results=results, effects=effects)
    return Bound(graph, fed, tuple(name for name, _ in named), _optional_inputs(source, nodes))


def _optional_inputs(source: Source, nodes: Mapping[str, Node]) -> dict[str, str]:
    """Returns the names of the chosen signature's inputs that have a default, by node."""
    entry = source.entries.get(source.entry)
    return {
        edge.node: name
        for name, edge in (entry.inputs.items() if entry else ())
        if edge.node in nodes and nodes[edge.node].core_op == "PlaceholderWithDefault"
    }


def input_names(source: Source, outputs: Sequence[str] | None) -> list[str]:
    """Names the inputs that the outputs need: the required ones, or with none the optional ones."""
    graph = source.graph
    if outputs or source.output_names:
        graph = pruned(bind(source, {}, outputs).graph)
    alias_of = {edge.node: name for name, edge in reversed(list(source.aliases.items()))}
    required = [
        alias_of.get(name, name)
        for name, node in graph.nodes.items()
        if node.op in ("Placeholder", "PlaceholderV2") and not node.inputs
    ]
    return required or list(_optional_inputs(source, graph.nodes).values())


def pruned(graph: Graph) -> Graph:
    """The graph without the nodes that its results and effects do not reach."""
    if graph.is_sequential:
        return graph
    roots = [*graph.params, *graph.effects, *(edge.node for edge in graph.results)]
    for name in roots:
        if name not in graph.nodes:
            anywhere = next((node.location for node in graph.nodes.values()), Location())
            raise Error(f"there is no node named {name!r}", anywhere._replace(node=""))
    reached, pending = set(roots), roots
    while pending:
        node = graph.nodes[pending.pop()]
        for name in node.dependencies():
            if name not in reached:
                if name not in graph.nodes:
                    raise Error(f"its input {name!r} does not exist", node.location)
                reached.add(name)
                pending.append(name)
    return replace(
        graph, nodes={name: node for name, node in graph.nodes.items() if name in reached}
    )
