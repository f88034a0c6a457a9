"""Turns a GraphDef message, with its function library, into a source graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...compiler.errors import Error, Location
from ...compiler.plugin_names import ir_name
from ...compiler.signatures import find_signature
from ..source.calls import CALL_OPS
from ..source.graph import CALL, Closure, Edge, Graph, Node, Source
from .attributes import read_attribute
from .data_types import dtype_from_enum

# Before this version of GraphDef, a Placeholder of unknown shape was written as a scalar.
_SCALAR_MEANS_SCALAR_SINCE = 22
GRADIENT_NAME = "_gradient_op_type"
# For a result whose index among its op's results is not known. No input can be meant for it.
_UNKNOWN_PORT = 1 << 30


def parse_edge(text: str) -> Edge:
    """Reads `node` or `node:port`."""
    node, colon, port = text.rpartition(":")
    return Edge(node, int(port)) if colon and port.isdecimal() else Edge(text)


def _read_attrs(proto: Any) -> dict[str, Any]:
    signature = find_signature(ir_name(proto.op))
    implied = signature.inferred if signature else frozenset()
    stored = proto.attr
    # Attributes that start with an underscore are notes for TensorFlow's runtime.
    return {
        name: read_attribute(stored[name])
        for name in sorted(stored)
        if not (name in implied or name.startswith("_"))
    }


def _results_read(function: Any) -> dict[str, set[str]]:
    """For each node of a FunctionDef, the names of the results that its edges spell out."""
    inputs = [text for node in function.node_def for text in node.input]
    names = defaultdict(set)
    for text in (*inputs, *function.ret.values()):
        node, _, rest = text.partition(":")
        if ":" in rest:
            names[node].add(rest.partition(":")[0])
    return names


def _named_gradient(proto: Any) -> str:
    # TensorFlow also registers the ordinary gradient of a call under a name.
    if GRADIENT_NAME not in proto.attr or proto.op in CALL_OPS:
        return ""
    # jax2tf saves a gradient, but never that gradient's own, which is derived like any other.
    if "jax2tf_vjp" in proto.name.split("/"):
        return ""
    return str(read_attribute(proto.attr[GRADIENT_NAME]))


def _read_nodes(
    protos: Iterable[Any], where: Location, library: Library, edge: Callable[[str], Edge]
) -> dict[str, Node]:
    nodes: dict[str, Node] = {}
    for proto in protos:
        name, op, attrs = proto.name, proto.op, _read_attrs(proto)
        location = Location(where.file, node=name, function=where.function)
        if name in nodes:
            raise Error("two nodes have this name", location)
        if op in library:
            op, attrs = CALL, {"f": Closure(op)}
        listed = list(proto.input)
        inputs = tuple([edge(text) for text in listed if not text.startswith("^")])
        controls = tuple([text[1:] for text in listed if text.startswith("^")])
        gradient = _named_gradient(proto)
        nodes[name] = Node(name, ir_name(op), inputs, attrs, controls, location, 0, gradient)
    return nodes


class Library(Mapping[str, Graph]):
    """A file's functions. Each is decoded when it is first used, and most never are."""

    def __init__(self, proto: Any, file: str) -> None:
        self._protos = {function.signature.name: function for function in proto.function}
        self._graphs: dict[str, Graph] = {}
        self._file = file

    def __contains__(self, name: object) -> bool:
        return name in self._protos

    def __iter__(self) -> Iterator[str]:
        return iter(self._protos)

    def __len__(self) -> int:
        return len(self._protos)

    def __getitem__(self, name: str) -> Graph:
        if name not in self._graphs:
            self._graphs[name] = self._read_function(self._protos[name])
        return self._graphs[name]

    def _read_function(self, proto: Any) -> Graph:
        where = Location(self._file, function=proto.signature.name)
        by_name = {node.name: node for node in proto.node_def}
        # Arguments and nodes are named apart, so an argument may have a node's name.
        params = {
            arg.name: f"{arg.name}:argument" if arg.name in by_name else arg.name
            for arg in proto.signature.input_arg
        }

        results_read = _results_read(proto)

        def edge(text: str) -> Edge:
            name, *path = text.split(":")
            if len(path) < 2 or name not in by_name or not path[1].isdecimal():
                return Edge(params.get(name, name))
            op = by_name[name].op
            if len(results_read[name]) > 1 and op not in self and not find_signature(ir_name(op)):
                return Edge(name, _UNKNOWN_PORT)
            return Edge(name, self._first_port(by_name[name], path[0]) + int(path[1]))

        nodes = _read_nodes(proto.node_def, where, self, edge)
        for arg in proto.signature.input_arg:
            name, attrs = params[arg.name], {"dtype": dtype_from_enum(arg.type), "shape": None}
            nodes[name] = Node(name, "Placeholder", (), attrs, (), where._replace(node=name))
        results = tuple(edge(proto.ret.get(arg.name, "")) for arg in proto.signature.output_arg)
        effects = tuple(sorted(proto.control_ret.values()))
        return Graph(nodes, tuple(params.values()), results, effects)

    def _first_port(self, node: Any, result_name: str) -> int:
        """Returns the port at which a named result starts. In a function, edges use such names."""
        if node.op in self:
            names = [arg.name for arg in self._protos[node.op].signature.output_arg]
            return names.index(result_name) if result_name in names else len(names)
        signature = find_signature(ir_name(node.op))
        port = 0
        for result in signature.results if signature else ():
            if result.name == result_name:
                break
            count = read_attribute(node.attr[result.count]) if result.count else 1
            port += count if isinstance(count, int) else len(count)
        return port


def read_graph_def(proto: Any, file: str, format: str) -> Source:
    library = Library(proto.library, file)
    nodes = _read_nodes(proto.node, Location(file), library, parse_edge)
    if proto.versions.producer < _SCALAR_MEANS_SCALAR_SINCE:
        for name, node in nodes.items():
            if node.op == "Placeholder" and node.attrs.get("shape") == ():
                nodes[name] = replace(node, attrs={**node.attrs, "shape": None})
    return Source(file, format, Graph(nodes), library)
