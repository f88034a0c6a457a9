"""Makes entries from a MetaGraph's signatures, and from the functions of a saved object."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ...compiler import dtypes
from ...compiler.errors import Location
from ...compiler.module import unique_name
from ...compiler.signatures import find_signature
from ..source.graph import CALL, Closure, Edge, Entry, Graph, Node, Source
from .attributes import read_shape
from .data_types import dtype_from_enum
from .graphdef import parse_edge
from .objects import Objects, Trace, tensor_specs

DEFAULT_SIGNATURE = "serving_default"


def _in_natural_order(infos: Mapping[str, Any]) -> dict[str, Any]:
    """Sorts a signature's tensors by key. Sparse and ragged ones have no name, and are left out."""

    def order(key: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), key)

    return {key: infos[key] for key in sorted(infos, key=order) if infos[key].name}


def _placeholder(name: str, dtype: int, shape: Any, where: Location) -> Node:
    attrs = {"dtype": dtype_from_enum(dtype), "shape": read_shape(shape)}
    return Node(name, "Placeholder", (), attrs, (), where)


def signature_entries(source: Source, signature_defs: Mapping[str, Any]) -> dict[str, Entry]:
    # Keys such as __saved_model_init_op name ops for the loader to run.
    keys = sorted(key for key in signature_defs if not key.startswith("__"))
    return {key: _signature_entry(source, key, signature_defs[key]) for key in keys}


def _signature_entry(source: Source, key: str, signature: Any) -> Entry:
    is_for_serving = key == DEFAULT_SIGNATURE
    nodes = dict(source.graph.nodes)
    inputs: dict[str, Edge] = {}
    moved: dict[Edge, Edge] = {}
    for key, info in _in_natural_order(signature.inputs).items():
        edge = inputs[key] = parse_edge(info.name)
        node = nodes.get(edge.node)
        if node is None or node.op == "Placeholder":
            continue
        if node.op == "PlaceholderWithDefault":
            if dtypes.is_supported(dtype := dtype_from_enum(info.dtype)):
                nodes[node.name] = replace(node, attrs={**node.attrs, "dtype": dtype})
            continue
        # A signature may start in the middle of the graph, after the ops that parse a request.
        name = f"{edge.node}:{edge.port}:input" if _has_other_results(node, edge) else edge.node
        nodes[name] = _placeholder(name, info.dtype, info.tensor_shape, node.location)
        inputs[key] = moved[edge] = Edge(name)
    if moved:
        nodes = {name: node.redirected(moved, {}) for name, node in nodes.items()}
    edges = {key: parse_edge(i.name) for key, i in _in_natural_order(signature.outputs).items()}
    outputs = {key: moved.get(edge, edge) for key, edge in edges.items()}
    fed = dict.fromkeys(edge.node for edge in inputs.values() if edge.node in nodes)
    params = tuple(name for name in fed if _is_argument(nodes[name]))
    return Entry(Graph(nodes, params), inputs, outputs, source.variables, {}, is_for_serving)


def _is_argument(node: Node) -> bool:
    """Whether a signature's input is an argument even if no output needs it."""
    if node.op == "PlaceholderWithDefault":
        return "dtype" in node.attrs
    return node.op == "Placeholder"


def _has_other_results(node: Node, edge: Edge) -> bool:
    signature = find_signature(node.op)
    results = signature.results if signature else ()
    return bool(edge.port or len(results) != 1 or results[0].count)


def training_endpoints(source: Source) -> dict[str, Entry]:
    """The signatures that were traced for training, which Keras 3 does not record.

    Such a one is named so, or assigns variables while another does not, as dropout's state and a
    batch norm's statistics are assigned.
    """
    entries = {key: entry for key, entry in source.entries.items() if key != DEFAULT_SIGNATURE}
    keys = [key for key in entries if re.search(r"(?<![a-z])train(?!ed)", key.lower())]
    if not keys:
        keys = [key for key, entry in entries.items() if _assigns(source, entry)]
        keys = keys if len(keys) < len(entries) else []
    return {key: entries[key] for key in keys}


def _assigns(source: Source, entry: Entry) -> bool:
    """Whether a function that gives the entry's outputs assigns a variable, at any depth."""
    nodes = entry.graph.nodes
    pending = [nodes[edge.node] for edge in entry.outputs.values() if edge.node in nodes]
    called: set[str] = set()
    while pending:
        node = pending.pop()
        if node.op.startswith("Assign"):
            return True
        for name in {closure.function for closure in node.closures()} - called:
            called.add(name)
            pending += source.functions[name].nodes.values() if name in source.functions else ()
    return False


def object_entries(source: Source, objects: Objects, training: bool) -> dict[str, Entry]:
    """An entry for each Python function, named like the serving signature where that is known."""
    serving = source.entries.get(DEFAULT_SIGNATURE)
    input_keys, output_keys = (serving.inputs, serving.outputs) if serving else ((), ())
    entries: dict[str, Entry] = {}
    for trace in objects.traces():
        if trace.is_training != training or not _is_callable(source, objects, trace):
            continue
        entry = _trace_entry(source, objects, trace, input_keys, output_keys)
        # Keras traces a model once with its inputs' names, and once with generic ones.
        if trace.method not in entries or set(entry.inputs) == set(input_keys):
            entries[trace.method] = entry
    return entries


def _is_callable(source: Source, objects: Objects, trace: Trace) -> bool:
    bound = objects.bound_to(trace.function)
    return trace.function in source.functions and all(number in objects.edges for number in bound)


def _trace_entry(
    source: Source,
    objects: Objects,
    trace: Trace,
    input_keys: Collection[str],
    output_keys: Collection[str],
) -> Entry:
    concrete = objects.concrete_functions[trace.function]
    nodes = dict(source.graph.nodes)
    node_names = set(nodes)
    specs = tensor_specs(concrete.canonicalized_input_signature)
    keys = _keys([spec.name or key for key, spec in specs], "input", input_keys)
    inputs = {}
    for key, (_, spec) in zip(keys, specs, strict=True):
        name = unique_name(key, node_names)
        nodes[name] = _placeholder(name, spec.dtype, spec.shape, Location(source.file, node=name))
        inputs[key] = Edge(name)
    bound = [objects.edges[number] for number in objects.bound_to(trace.function)]
    name = unique_name(trace.method, node_names)
    attrs, where = {"f": Closure(trace.function)}, Location(source.file, node=name)
    nodes[name] = Node(name, CALL, (*inputs.values(), *bound), attrs, (), where)
    keys = _keys([key for key, _ in tensor_specs(concrete.output_signature)], "output", output_keys)
    outputs = {key: Edge(name, port) for port, key in enumerate(keys)}
    graph = replace(source.graph, nodes=nodes, params=tuple(item.node for item in inputs.values()))
    return Entry(graph, inputs, outputs, source.variables)


def _keys(names: list[str], stem: str, usual: Collection[str]) -> list[str]:
    if len(names) == len(usual) == 1:
        return list(usual)
    taken: set[str] = set()
    return [unique_name(name or f"{stem}_{index}", taken) for index, name in enumerate(names)]
