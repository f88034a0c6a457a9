"""Guesses how a file is meant to be used: its inputs, its outputs and the ops between them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..compiler.dtypes import DType
from ..compiler.types import Shape
from ..frontends.importer.binding import sinks
from ..frontends.importer.dataflow.functionalize import OPERAND_COUNTS
from ..frontends.importer.specializer import is_defined
from ..frontends.source.calls import inline_calls
from ..frontends.source.graph import Edge, Graph, Node, Source

# Ops through which an input pipeline hands over its tensors.
_FEEDERS = re.compile(r"IteratorGetNext(Sync)?|QueueDequeue(Many|UpTo)?(V2)?")
# Ops that train, save, log or check a model. What they read is not therefore an output.
_EFFECTS = re.compile(
    r"(Resource|Sparse|ResourceSparse)?(Assign|Apply|Scatter[A-Z](?!d$)).*|Assert"
)
_BOOKKEEPING = re.compile(r"(Save|Restore|Print|Queue|Stack|TensorArrayGrad).*|.*Summary(V2)?")
_BACKPROP_SCOPE = re.compile(r"(^|/)(gradients(_\d+)?|gradient_tape)/")
_PLUMBING = re.compile(
    r"(Ref)?(Switch|Enter|Exit|NextIteration)|LoopCond|Shape|NoOp|Const|Placeholder.*|TensorArray.*"
)
_PIVOT = re.compile(r".*/(switch_[tf]|pred_id)")
_UNREMARKABLE = frozenset({"Identity", "IdentityN", "Const", "ReadVariableOp", "NoOp"})
_MOST_ENDS_WEIGHED = 200
_SMALLEST_SHARE = 0.25


class Declared(NamedTuple):
    """A type as a file gives it, perhaps with unknown sizes or an unknown rank."""

    dtype: DType | str
    shape: Shape | None


def declared_type(node: Node, port: int = 0) -> Declared:
    def at_port(*keys: str) -> Any:
        listed = next((node.attrs[key] for key in keys if key in node.attrs), ())
        return listed[port] if port < len(listed) else None

    if _FEEDERS.fullmatch(node.op):
        return Declared(at_port("output_types", "component_types"), at_port("output_shapes"))
    return Declared(node.attrs.get("dtype", "?"), node.attrs.get("shape"))


def likely_inputs(source: Source) -> dict[str, Edge]:
    if source.entry:
        return {
            key: edge for key, edge in source.aliases.items() if edge.node in source.graph.nodes
        }
    nodes = source.graph.nodes
    read = dict.fromkeys(edge for node in nodes.values() for edge in node.edges())
    fed = sorted(e for e in read if e.node in nodes and _FEEDERS.fullmatch(nodes[e.node].op))
    placeholders = [
        Edge(name)
        for name, node in nodes.items()
        if node.op in ("Placeholder", "PlaceholderV2") and name not in source.variables
    ]
    alias_of = {edge: name for name, edge in source.aliases.items()}
    return {alias_of.get(edge, str(edge)): edge for edge in [*placeholders, *fed]}


def _downstream(graph: Graph, starts: Iterable[str]) -> set[str]:
    readers = defaultdict(list)
    for node in graph.nodes.values():
        for edge in node.edges():
            readers[edge.node].append(node.name)
    pending = list(starts)
    reached = set(pending)
    while pending:
        new = [name for name in readers[pending.pop()] if name not in reached]
        reached.update(new)
        pending += new
    return reached


def likely_outputs(source: Source) -> dict[str, Edge]:
    """The file's own, or else the ends of the model, without its optimizer, saver and logging."""
    if source.output_names:
        return dict(zip(source.output_names, source.graph.results, strict=True))
    nodes = source.graph.nodes
    inputs = likely_inputs(source).values()
    machinery = {
        name
        for name, node in nodes.items()
        if _BOOKKEEPING.fullmatch(node.op) or _BACKPROP_SCOPE.search(name)
    }
    effects = {name for name, node in nodes.items() if _EFFECTS.fullmatch(node.op)}
    model = _downstream(source.graph, [edge.node for edge in inputs])
    model -= _downstream(source.graph, machinery | effects)
    readers = [nodes[name] for name in model | effects]
    read = {name for node in readers for name in node.dependencies()}
    ends = [
        name
        for name, node in nodes.items()
        if name in model and name not in read
        if not (_PLUMBING.fullmatch(node.op) or _PIVOT.fullmatch(name))
    ]
    alias_of = {edge: name for name, edge in source.aliases.items()}
    chosen = _without_stubs(source.graph, ends) if ends else sinks(source.graph)
    return {alias_of.get(Edge(name), name): Edge(name) for name in chosen}


def _without_stubs(graph: Graph, ends: Sequence[str]) -> list[str]:
    """Orders the ends by how many ops feed them, and drops those that few do."""
    sizes = {name: len(upstream(graph, [Edge(name)], ())) for name in ends[-_MOST_ENDS_WEIGHED:]}
    least = max(sizes.values()) * _SMALLEST_SHARE
    return sorted((name for name in sizes if sizes[name] >= least), key=lambda name: -sizes[name])


def upstream(graph: Graph, ends: Iterable[Edge], inputs: Iterable[Edge]) -> list[Node]:
    """The nodes that compute `ends` from `inputs`, the nearest to the ends first."""
    fed = {edge.node for edge in inputs}
    queue = list(dict.fromkeys(edge.node for edge in ends if edge.node in graph.nodes))
    seen = set(queue)
    for name in queue:
        for edge in () if name in fed else graph.nodes[name].edges():
            if edge.node not in seen and edge.node in graph.nodes:
                seen.add(edge.node)
                queue.append(edge.node)
    return [graph.nodes[name] for name in queue]


def _with_functions(source: Source, nodes: Iterable[Node]) -> Iterator[Node]:
    pending, seen = list(nodes), set()
    for node in pending:
        yield node
        for name, _ in node.closures():
            if name in source.functions and name not in seen:
                seen.add(name)
                function = source.functions[name]
                pending += [n for n in function.nodes.values() if n.name not in function.params]


def op_counts(source: Source) -> Counter[str]:
    """Counts the ops of the top-level graph and of the functions that it uses."""
    nodes = _with_functions(source, source.graph.nodes.values())
    return Counter(node.op for node in nodes if not _is_internal(node))


def _is_internal(node: Node) -> bool:
    """Whether a reader made the op up."""
    return node.core_op.islower() and "::" not in node.op


def unsupported_ops(source: Source, outputs: Iterable[Edge]) -> dict[str, bool]:
    """Maps each unsupported op to whether it lies between the likely inputs and `outputs`."""
    between = upstream(source.graph, outputs, likely_inputs(source).values())
    needed = {node.op for node in _with_functions(source, between)}
    nodes = _with_functions(source, source.graph.nodes.values())
    undefined = {node.op for node in nodes if not (_is_internal(node) or is_defined(node))}
    return {
        op: op in needed and not _FEEDERS.fullmatch(op)
        for op in sorted(undefined - OPERAND_COUNTS.keys())
    }


def inner_tensors(source: Source, outputs: Iterable[Edge]) -> list[Node]:
    """The nodes within called functions under their paths, the nearest to `outputs` first."""
    graph = inline_calls(source, lambda _: True).graph
    inner = [node for node in upstream(graph, outputs, ()) if node.name not in source.graph.nodes]
    return [node for node in inner if node.op not in _UNREMARKABLE and not node.op.islower()]
