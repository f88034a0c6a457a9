"""Follows a model's tensors back from its outputs, to tell what each one is used for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

import onnx

from ...compiler import dtypes
from ...compiler.limits import DEEPEST_CALL
from .converters import find_converter
from .graphs import FunctionKey, local_functions, op_name, opsets_of
from .tensors import DTYPES

_READ_NO_ELEMENT = frozenset({"Shape", "Size", "EyeLike", "RandomNormalLike", "RandomUniformLike"})


class Use(Enum):
    DATA = auto()
    CONSTANT = auto()  # It must be known at compile time.
    INTEGERS = auto()  # Integers are computed from it without run-time data, as sizes are.


Uses = Mapping[Use, set[str]]  # The tensors that are put to each use.
# A tensor that a node reads, and what for. One that is read as data gets the uses of the results.
Read = tuple[str, Use]


def uses_in(model: onnx.ModelProto) -> Uses:
    return _Tracer(model).in_graph(model.graph)


class _Tracer:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._opset = opsets_of(model.opset_import)
        self._functions = local_functions(model)
        self._in_function: dict[FunctionKey, Uses] = {}
        self._depth = 0

    def in_graph(self, graph: onnx.GraphProto) -> Uses:
        outputs = [value.name for value in graph.output]
        return self._in_nodes(graph.node, outputs, [tensor.name for tensor in graph.initializer])

    def _in_nodes(
        self, nodes: Sequence[onnx.NodeProto], outputs: Iterable[str], stored: Iterable[str] = ()
    ) -> Uses:
        uses: Uses = {Use.DATA: set(outputs), Use.CONSTANT: set(), Use.INTEGERS: set()}
        static = _without_run_time_data(nodes, stored)
        self._depth += 1
        # What is nested deeper, or calls itself, is refused when it is evaluated.
        for node in reversed(nodes) if self._depth <= DEEPEST_CALL else ():
            of_results = {use for use in Use if not uses[use].isdisjoint(node.output)}
            if _casts_to_integers(node) and static.issuperset(node.input):
                of_results = {Use.INTEGERS}
            for name, own in self._reads(node):
                for use in of_results if own is Use.DATA else [own]:
                    uses[use].update([name] if name else [])
        self._depth -= 1
        return uses

    def _reads(self, node: onnx.NodeProto) -> list[Read]:
        if (key := (node.domain, node.op_type, node.overload)) in self._functions:
            return self._call_reads(node, key)
        if node.op_type in _READ_NO_ELEMENT:
            return []
        if node.op_type == "CastLike":
            return [(name, Use.DATA) for name in node.input[:1]]
        bodies = [self.in_graph(item.g) for item in node.attribute if item.HasField("g")]
        captured = [(name, use) for uses in bodies for use in Use for name in uses[use]]
        return [*captured, *self._operand_reads(node)]

    def _call_reads(self, node: onnx.NodeProto, key: FunctionKey) -> list[Read]:
        function = self._functions[key]
        if key not in self._in_function:
            self._in_function[key] = {}
            self._in_function[key] = self._in_nodes(function.node, function.output)
        uses = self._in_function[key]
        pairs = zip(node.input, function.input, strict=False)
        return [(name, use) for name, param in pairs for use in uses if param in uses[use]]

    def _operand_reads(self, node: onnx.NodeProto) -> list[Read]:
        converter = find_converter(op_name(node), self._opset.get(node.domain, 1))
        if converter is None:
            return [(name, Use.DATA) for name in node.input]
        roles = dict(enumerate(converter.operands))
        return [
            (name, Use.CONSTANT if roles.get(index) in converter.constants else Use.DATA)
            for index, name in enumerate(node.input)
            if roles.get(index) not in converter.frozen
        ]


def _without_run_time_data(nodes: Sequence[onnx.NodeProto], stored: Iterable[str]) -> set[str]:
    """The tensors that initializers, constants and shapes decide."""
    static = {"", *stored}
    for node in nodes:
        has_graph = any(attribute.HasField("g") for attribute in node.attribute)
        if node.op_type in ("Shape", "Size") or (static.issuperset(node.input) and not has_graph):
            static.update(node.output)
    return static


def _casts_to_integers(node: onnx.NodeProto) -> bool:
    targets = [DTYPES.get(attribute.i) for attribute in node.attribute if attribute.name == "to"]
    return node.op_type == "Cast" and any(x is not None and dtypes.is_integer(x) for x in targets)
