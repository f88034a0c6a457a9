"""Translates ONNX's graphs and functions to source graphs.

A node takes the name of its first output. It keeps its message, whose attributes are decoded when
it is converted: in a function they may refer to those of the call, which are one more argument.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import onnx

from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location, UnsupportedError
from ...compiler.types import Tensor
from ..source.graph import Closure, Edge, Graph, Node, Unreadable
from . import DIALECT
from .converters import find_converter
from .schemas import find_schema, is_outdated
from .tensors import TensorReader

FUNCTION_CALL = "function call"  # The op of a node that calls one of the model's functions.
CALL_ATTRIBUTES = "attributes of the call"  # The last parameter of a function.
ORIGIN = "origin of the node"  # The key of a node's `Origin` among its attributes.
_EARLY_OPS = ("LayerNormalization",)  # ONNX Runtime writes them in opsets that lack them.

FunctionKey = tuple[str, str, str]  # A domain, a name and an overload.


@dataclass(frozen=True)
class Origin:
    """Where a node comes from."""

    proto: onnx.NodeProto
    opset: int  # Of its domain.
    translator: Translator

    @property
    def name(self) -> str:
        return op_name(self.proto)

    @property
    def version(self) -> int:
        schema = find_schema(self.name, self.opset)
        return schema.version if schema else self.opset

    @property
    def function(self) -> onnx.FunctionProto | None:
        """The model's function that the node calls."""
        proto = self.proto
        return self.translator.local_functions.get((proto.domain, proto.op_type, proto.overload))

    @property
    def is_supported(self) -> bool:
        schema = find_schema(self.name, self.opset)
        is_defined = find_converter(self.name, self.version) or (schema and schema.has_body)
        is_unborn = schema is None and onnx.defs.has(self.name) and self.name not in _EARLY_OPS
        return bool(is_defined) and not is_unborn and not is_outdated(self.name, self.opset)


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def op_name(node: onnx.NodeProto) -> str:
    """The name of a node's op. Outside the default domain, it starts with the domain."""
    return f"{node.domain}.{node.op_type}" if _domain(node.domain) else node.op_type


def opsets_of(imports: Iterable[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(opset.domain): opset.version for opset in imports}


def local_functions(model: onnx.ModelProto) -> dict[FunctionKey, onnx.FunctionProto]:
    return {(f.domain, f.name, f.overload): f for f in model.functions}


def function_name(function: onnx.FunctionProto) -> str:
    return ".".join(filter(None, [function.domain, function.name, function.overload]))


@dataclass
class Scope:
    """A graph that is being translated."""

    opsets: Mapping[str, int]
    place: Callable[[str], Location]  # Of a node, by its name.
    outer: Scope | None = None
    hoisted: Collection[str] = ()  # Initializers of subgraphs that the main graph declares.
    nodes: dict[str, Node] = field(default_factory=dict)
    tensors: dict[str, Edge] = field(default_factory=dict)
    captured: dict[str, Edge] = field(default_factory=dict)  # As the outer graph knows them.

    def add(self, node: Node, outputs: Sequence[str]) -> None:
        for port, name in enumerate(outputs):
            if name in self.tensors:
                raise Error(f"there are two tensors named {name!r}", node.location)
            self.tensors[name] = Edge(node.name, port)
        self.nodes[node.name] = node

    def declare(self, name: str, op: str = "Placeholder", **attrs: Any) -> None:
        self.add(Node(name, op, attrs=attrs, location=self.place(name)), [name])

    def declare_constant(self, name: str, read: Callable[[Any], Array], proto: Any) -> None:
        try:
            value: Tensor | Unreadable = Tensor(read(proto))
        except UnsupportedError as error:
            value = Unreadable(f"it {error.message}")
        except Error as error:
            raise Error(f"the initializer {error.message}", self.place(name)) from None
        self.declare(name, "Const", value=value)

    def find(self, name: str, reader: Location) -> Edge:
        if name not in self.tensors:
            if self.outer is None:
                raise Error(f"nothing computes {name!r} before it is read", reader)
            self.captured[name] = self.outer.find(name, reader)
            self.declare(name)
        return self.tensors[name]

    def graph(self, inputs: Iterable[str], outputs: Iterable[str]) -> Graph:
        results = tuple(self.find(name, self.place("")) for name in outputs)
        return Graph(self.nodes, (*inputs, *self.captured), results)


class Translator:
    """Collects the functions of one model: its own, its subgraphs, and the bodies of its ops."""

    def __init__(self, model: onnx.ModelProto, tensors: TensorReader) -> None:
        self.tensors = tensors
        self.local_functions = local_functions(model)
        self.functions: dict[str, Graph] = {}

    def add_nodes(self, scope: Scope, protos: Iterable[onnx.NodeProto]) -> None:
        for proto in protos:
            if outputs := [name for name in proto.output if name]:
                scope.add(self._node(scope, proto, outputs[0]), outputs)

    def _node(self, scope: Scope, proto: onnx.NodeProto, name: str) -> Node:
        location = scope.place(proto.name or name)
        origin = Origin(proto, scope.opsets.get(_domain(proto.domain), 0), self)
        read = [operand for operand in proto.input if operand]
        if any(attribute.ref_attr_name for attribute in proto.attribute):
            read.append(CALL_ATTRIBUTES)
        inputs = tuple(scope.find(operand, location) for operand in read)
        attrs: dict[str, Any] = {
            attribute.name: self._subgraph(scope, attribute.g)
            for attribute in proto.attribute
            if attribute.HasField("g")
        }
        attrs[ORIGIN] = origin
        if origin.function is not None:
            op, attrs["f"] = FUNCTION_CALL, Closure(function_name(origin.function))
        elif not origin.opset:
            raise Error(f"the model imports no opset that has {origin.name}", location)
        else:
            op = origin.name if origin.is_supported else f"{origin.name}-{origin.version}"
        return Node(name, op, inputs, attrs, location=location, dialect=DIALECT)

    def _subgraph(self, outer: Scope, proto: onnx.GraphProto) -> Closure:
        scope = replace(outer, outer=outer, nodes={}, tensors={}, captured={})
        for tensor in proto.initializer:
            if tensor.name not in scope.hoisted:
                scope.declare_constant(tensor.name, self.tensors.dense, tensor)
        for sparse in proto.sparse_initializer:
            scope.declare_constant(sparse.values.name, self.tensors.sparse, sparse)
        inputs = [value.name for value in proto.input if value.name not in scope.tensors]
        for name in inputs:
            scope.declare(name)
        self.add_nodes(scope, proto.node)
        name = f"{proto.name} #{len(self.functions)}"
        self.functions[name] = scope.graph(inputs, [value.name for value in proto.output])
        return Closure(name, tuple(scope.captured.values()))

    def add_function(self, name: str, proto: onnx.FunctionProto, scope: Scope) -> Closure:
        inputs = [*proto.input, CALL_ATTRIBUTES]
        for operand in inputs:
            scope.declare(operand)
        self.add_nodes(scope, proto.node)
        self.functions[name] = scope.graph(inputs, proto.output)
        return Closure(name)
