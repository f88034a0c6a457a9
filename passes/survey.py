"""Guesses how a file is meant to be used: its inputs, its outputs, and sizes that compile."""

from __future__ import annotations

import itertools
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..compiler import dtypes
from ..compiler.calls import inline_calls
from ..compiler.dtypes import DType
from ..compiler.entries import is_typed
from ..compiler.errors import Error, UnsupportedError
from ..compiler.module import Module
from ..compiler.source import Edge, Graph, Node, Source
from ..compiler.types import Shape, Tensor, TensorType
from .importing import supported_ops
from .importing.binding import sinks
from .importing.specializer import is_defined
from .loading import module_from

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
_SIZES_TRIED = (8, 32, 224)
_RANKS_TRIED = (0, 2, 4)
_MOST_OUTPUTS_TRIED = 4
_MOST_ENDS_WEIGHED = 200
_SMALLEST_SHARE = 0.25


class Declared(NamedTuple):
    """A type as a file gives it, perhaps with unknown sizes or an unknown rank."""

    dtype: DType | str
    shape: Shape | None


@dataclass(frozen=True)
class Attempt:
    """Inputs and outputs that were tried, and the module or the error that came of it."""

    inputs: Mapping[str, TensorType]
    outputs: Sequence[str]
    outcome: Module | Error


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
    """The ends that take the most ops first. Python leaves unused ops behind, and few feed them."""
    sizes = {name: len(_upstream(graph, [Edge(name)], ())) for name in ends[-_MOST_ENDS_WEIGHED:]}
    least = max(sizes.values()) * _SMALLEST_SHARE
    return sorted((name for name in sizes if sizes[name] >= least), key=lambda name: -sizes[name])


def _upstream(graph: Graph, ends: Iterable[Edge], inputs: Iterable[Edge]) -> list[Node]:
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
    """Of the top-level graph and the functions that it uses."""
    nodes = _with_functions(source, source.graph.nodes.values())
    return Counter(node.op for node in nodes if not _is_internal(node.op))


def _is_internal(op: str) -> bool:
    """Whether a reader made the op up. StableHLO's are in lower case too, but in quotes."""
    return op.islower() and "::" not in op and not op.startswith('"')


def unsupported_ops(source: Source, outputs: Iterable[Edge]) -> dict[str, bool]:
    """For each, whether it lies between the likely inputs and `outputs`."""
    between = _upstream(source.graph, outputs, likely_inputs(source).values())
    needed = {node.op for node in _with_functions(source, between)}
    missing = [
        op for op in sorted(op_counts(source).keys() - supported_ops()) if not is_defined(op)
    ]
    return {op: op in needed and not _FEEDERS.fullmatch(op) for op in missing}


def inner_tensors(source: Source, outputs: Iterable[Edge]) -> list[Node]:
    """The nodes within called functions under their paths, the nearest to `outputs` first."""
    graph = inline_calls(source, lambda _: True).graph
    inner = [node for node in _upstream(graph, outputs, ()) if node.name not in source.graph.nodes]
    return [node for node in inner if node.op not in _UNREMARKABLE and not node.op.islower()]


def _guessed(declared: Declared, size: int, rank: int) -> TensorType:
    """The batch axis gets size 1, as do the channels of an image of unknown rank."""
    assert not isinstance(declared.dtype, str)
    shape = declared.shape
    if shape is None:
        shape = () if declared.dtype == dtypes.BOOL else (-1, -1, -1, 1)[:rank]
    guesses = [1, *[size] * len(shape)]
    sizes = [known if known >= 0 else guesses[axis] for axis, known in enumerate(shape)]
    return TensorType(declared.dtype, tuple(sizes))


def _shape_from_use(graph: Graph, name: str) -> Shape | None:
    """What a product with stored weights, or a reshape, says about an input of unknown rank."""
    for node in graph.nodes.values():
        if len(node.inputs) == 2 and node.inputs[0] == Edge(name):
            other = graph.nodes.get(node.inputs[1].node, node)
            if other.op in ("Identity", "ReadVariableOp") and other.inputs:
                other = graph.nodes.get(other.inputs[0].node, node)
            value = other.attrs.get("value")
            shape = value.type.shape if isinstance(value, Tensor) else other.attrs.get("shape")
            if node.op == "Reshape" and isinstance(value, Tensor):
                return tuple(value.array.ravel().tolist())
            if node.op == "MatMul" and shape and len(shape) == 2:
                return -1, shape[bool(node.attrs.get("transpose_b"))]
            if node.op == "Conv2D" and shape and len(shape) == 4:
                return -1, -1, -1, shape[2]
    return None


def _attempts(source: Source, outputs: Mapping[str, Edge]) -> Iterator[Attempt]:
    inputs = likely_inputs(source)
    needed = {node.name for node in _upstream(source.graph, outputs.values(), inputs.values())}
    nodes = {name: source.graph.nodes[edge.node] for name, edge in inputs.items()}
    declared = {
        name: declared_type(node, inputs[name].port)
        for name, node in nodes.items()
        if (node.name in needed or node.name in source.graph.params) and not is_typed(node)
    }
    numeric = {
        name: Declared(dtype, _shape_from_use(source.graph, name) if shape is None else shape)
        for name, (dtype, shape) in declared.items()
        if dtypes.is_supported(dtype)
    }
    tried = []
    for size, rank in itertools.product(_SIZES_TRIED, _RANKS_TRIED):
        types = {name: _guessed(each, size, rank) for name, each in numeric.items()}
        if types not in tried:
            tried.append(types)
            try:
                outcome: Module | Error = module_from(source, types, list(outputs))
            except Error as error:
                outcome = error
            yield Attempt(types, list(outputs), outcome)
            if isinstance(outcome, UnsupportedError):
                return


def best_attempt(source: Source, outputs: Mapping[str, Edge]) -> Attempt:
    """All of the outputs if they compile, or else one that does. Failing that, the first try."""
    alone = [{name: edge} for name, edge in outputs.items()] if len(outputs) > 1 else []
    failures = []
    with warnings.catch_warnings(action="ignore"):
        for chosen in [outputs, *alone[:_MOST_OUTPUTS_TRIED]]:
            for attempt in _attempts(source, chosen):
                if isinstance(attempt.outcome, Module):
                    return attempt
                failures.append(attempt)
    return failures[0]
