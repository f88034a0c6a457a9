"""Writes a module of TensorFlow's ops as a GraphDef. Loops and branches become functions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ...compiler.dtypes import Array
from ...compiler.errors import Error, Location
from ...compiler.ir import Function, Op
from ...compiler.module import Module, canonical_name
from ...compiler.signatures import REQUIRED, Signature, find_signature
from ...frontends.source.graph import Closure
from ...frontends.tensorflow.data_types import enum_from_dtype
from ...frontends.tensorflow.schema import new_message
from .encoding import ShapeAttribute, attribute_fields

# From this version on, a Placeholder whose shape has no sizes is a scalar. A later one would only
# make TensorFlow refuse more of its retired ops.
PRODUCER = 22
_LARGEST_MESSAGE = 2**31 - 1


class Writer:
    """Adds nodes to the top-level graph or to a function. An edge is a node's input string."""

    def __init__(self, nodes: Any, library: Any, in_function: bool = False) -> None:
        self._nodes = nodes
        self._library = library
        self._in_function = in_function
        self._taken: set[str] = set()
        self._repeats: dict[str, int] = {}

    def fresh(self, hint: str) -> str:
        """A new name that TensorFlow accepts for a node."""
        stem = re.sub(r"[^\w./-]", "_", canonical_name(hint), flags=re.ASCII)
        name = stem = stem if re.match(r"[A-Za-z0-9.]", stem) else f"n{stem}"
        while name in self._taken:
            self._repeats[stem] = self._repeats.get(stem, 0) + 1
            name = f"{stem}_{self._repeats[stem]}"
        self._taken.add(name)
        return name

    def node(self, op: str, inputs: Sequence[str], name: str = "", /, **attrs: Any) -> Any:
        """`name` is one that `fresh` gave, if any."""
        node = self._nodes.add(name=name or self.fresh(op), op=op, input=inputs)
        for key, value in attrs.items():
            node.attr[key].CopyFrom(new_message("AttrValue", **attribute_fields(value)))
        return node

    def edge(self, node: Any, result: str, index: int, port: int) -> str:
        return f"{node.name}:{result}:{index}" if self._in_function else f"{node.name}:{port}"

    def constant(self, array: Array, name: str = "") -> str:
        node = self.node("Const", self.constant_controls(), name, value=array, dtype=array.dtype)
        return self.edge(node, "output", 0, 0)

    def constant_controls(self) -> list[str]:
        return []

    def body(self, function: Function, arguments: Sequence[str]) -> list[str]:
        """Writes the function's ops in place, and gives the edges of its results."""
        edges = dict(zip(function.params, arguments, strict=True))
        for op in function.ops:
            results = self._operation(op, [edges[operand] for operand in op.operands])
            edges.update(zip(op.results, results, strict=True))
        return [edges[result] for result in function.results]

    def _operation(self, op: Op, inputs: Sequence[str]) -> Sequence[str]:
        if op.name == "stablehlo.while":
            return self.loop(op, inputs)
        if op.name == "stablehlo.case":
            return self.branch(op, inputs)
        name = self.fresh(op.result.name or op.name)
        if op.name == "Const":
            return [self.constant(op.attrs["value"].array, name)]
        signature = find_signature(op.name)
        assert signature is not None, f"{op.name} is no op of TensorFlow's"
        controls = [] if inputs else self.constant_controls()
        node = self.node(op.name, [*inputs, *controls], name, **_all_attributes(op, signature))
        lists = sum(bool(result.count) for result in signature.results)
        length = (len(op.results) - len(signature.results) + lists) // max(lists, 1)
        indices = [(r.name, i) for r in signature.results for i in range(length if r.count else 1)]
        return [
            self.edge(node, result, index, port) for port, (result, index) in enumerate(indices)
        ]

    def loop(self, op: Op, inputs: Sequence[str]) -> Sequence[str]:
        cond, body = op.attrs["cond"], op.attrs["body"]
        # TensorFlow's body returns the invariants too.
        body = Function(body.params, body.ops, body.results + body.params[len(body.results) :])
        node = self.node(
            "StatelessWhile",
            inputs,
            T=[operand.dtype for operand in op.operands],
            cond=self._define("cond", cond),
            body=self._define("body", body),
            output_shapes=[ShapeAttribute(operand.shape) for operand in op.operands],
        )
        return [self.edge(node, "output", port, port) for port in range(len(op.results))]

    def branch(self, op: Op, inputs: Sequence[str]) -> Sequence[str]:
        node = self.node(
            "StatelessCase",
            inputs,
            Tin=[operand.dtype for operand in op.operands[1:]],
            Tout=[result.dtype for result in op.results],
            branches=[self._define("branch", branch) for branch in op.attrs["branches"]],
            output_shapes=[ShapeAttribute(result.shape) for result in op.results],
        )
        return [self.edge(node, "output", port, port) for port in range(len(op.results))]

    def _define(self, purpose: str, function: Function) -> Closure:
        proto = self._library.function.add()
        proto.signature.name = f"gradc_{purpose}_{len(self._library.function)}"
        writer = Writer(proto.node_def, self._library, in_function=True)
        arguments = [writer.fresh(f"arg{index}") for index in range(len(function.params))]
        for name, param in zip(arguments, function.params, strict=True):
            proto.signature.input_arg.add(name=name, type=enum_from_dtype(param.dtype))
        for index, edge in enumerate(writer.body(function, arguments)):
            dtype = enum_from_dtype(function.results[index].dtype)
            proto.signature.output_arg.add(name=f"result{index}", type=dtype)
            proto.ret[f"result{index}"] = edge
        return Closure(proto.signature.name)


def _all_attributes(op: Op, signature: Signature) -> dict[str, Any]:
    """The op's attributes, with those that its operands and results imply.

    One that has its default is left out, so that a TensorFlow from before it can read the node.
    """
    attrs = {}
    for key, value in op.attrs.items():
        declared = signature.attributes[key]
        if declared.default is REQUIRED or declared.checked(declared.default) != value:
            attrs[key] = ShapeAttribute(value) if declared.kind == "shape" else value
    for argument, given in zip(signature.operands, signature.group(op.operands), strict=True):
        members = given if isinstance(given, list) else [given]
        if argument.count == argument.type:
            attrs[argument.type] = [member.dtype for member in members]
            continue
        if argument.count:
            attrs[argument.count] = len(members)
        if argument.type in signature.attributes and members:
            attrs[argument.type] = members[0].dtype
    for argument, result in zip(signature.results, op.results, strict=False):
        if argument.type in signature.attributes:
            attrs.setdefault(argument.type, result.dtype)
        if argument.count and len(signature.results) == 1:
            attrs.setdefault(argument.count, len(op.results))
    return attrs


def write_graph_def(module: Module, kind: type[Writer] = Writer) -> bytes:
    """Inputs and outputs keep their names. A variable is an input whose default is its value."""
    graph = new_message("GraphDef", versions={"producer": PRODUCER})
    writer = kind(graph.node, graph.library)
    inputs = [writer.fresh(parameter.name) for parameter in module.parameters]
    updates = [f"new_{canonical_name(name)}" for name in module.updated]
    outputs = [writer.fresh(name) for name in [*module.output_names, *updates]]
    for name, parameter, param in zip(inputs, module.parameters, module.main.params, strict=True):
        default = [] if parameter.value is None else [writer.constant(parameter.value)]
        op = "PlaceholderWithDefault" if default else "Placeholder"
        writer.node(op, default, name, dtype=param.dtype, shape=ShapeAttribute(param.shape))
    edges = writer.body(module.main, inputs)
    for name, edge, result in zip(outputs, edges, module.main.results, strict=True):
        writer.node("Identity", [edge], name, T=result.dtype)
    if sum(node.ByteSize() for node in graph.node) > _LARGEST_MESSAGE:
        raise Error("the graph is too large: a GraphDef holds at most 2 GB", Location(module.file))
    return bytes(graph.SerializeToString(deterministic=True))
