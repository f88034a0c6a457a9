"""Tells which initializers are variables, and which of those are trainable.

ONNX stores weights, statistics and literals alike, so this goes by what each one feeds.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto

import onnx

from ...compiler import dtypes
from .converters import find_converter
from .graphs import FunctionKey, op_name, opsets_of
from .tensors import DTYPES

_READ_NO_ELEMENT = frozenset({"Shape", "Size", "EyeLike", "RandomNormalLike", "RandomUniformLike"})
_GIVE_NO_FLOAT = frozenset(
    {"ArgMax", "ArgMin", "Equal", "Greater", "GreaterOrEqual", "IsInf", "IsNaN", "Less"}
    | {"LessOrEqual", "NonZero"}
)


class _Use(Enum):
    DATA = auto()  # A gradient flows back through it.
    FROZEN = auto()
    CONSTANT = auto()  # It must be known at compile time.


Uses = Mapping[_Use, set[str]]  # The tensors that are put to each use.


def variable_roles(model: onnx.ModelProto) -> dict[str, bool]:
    """Whether each initializer that is a variable is trainable, by its name."""
    graph = model.graph
    uses = _Tracer(model).uses(graph.node, [value.name for value in graph.output])
    return {
        tensor.name: tensor.name in uses[_Use.DATA]
        for tensor in graph.initializer
        if tensor.data_type in DTYPES and dtypes.is_inexact(DTYPES[tensor.data_type])
        if tensor.name not in uses[_Use.CONSTANT]
    }


class _Tracer:
    """Follows tensors back from their uses."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._opsets = opsets_of(model.opset_import)
        self._functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        self._of_function: dict[FunctionKey, Uses] = {}

    def uses(self, nodes: Sequence[onnx.NodeProto], outputs: Iterable[str]) -> Uses:
        uses: Uses = defaultdict(set, {_Use.DATA: set(outputs)})
        for node in reversed(nodes):
            of_results = [use for use in _Use if not uses[use].isdisjoint(node.output)]
            for name, own in self._reads(node):
                for use in of_results if own is _Use.DATA else [own]:
                    is_cut_off = use is _Use.DATA and _gives_no_float(node)
                    uses[_Use.FROZEN if is_cut_off else use].add(name)
            for use in uses.values():
                use.discard("")
        return uses

    def _reads(self, node: onnx.NodeProto) -> Iterable[tuple[str, _Use]]:
        """The tensors whose elements a node reads, and what for."""
        if (key := (node.domain, node.op_type, node.overload)) in self._functions:
            return self._passed(node.input, self._functions[key].input, self._function_uses(key))
        if node.op_type in _READ_NO_ELEMENT:
            return []
        if graphs := [attribute.g for attribute in node.attribute if attribute.HasField("g")]:
            return [read for graph in graphs for read in self._subgraph_reads(node, graph)]
        converter = find_converter(op_name(node), self._opsets.get(node.domain, 1))
        reads = [(name, _Use.DATA) for name in node.input]
        for index, operand in zip(
            range(len(reads)), converter.operands if converter else (), strict=False
        ):
            if converter and operand in (*converter.constants, *converter.frozen):
                use = _Use.CONSTANT if operand in converter.constants else _Use.FROZEN
                reads[index] = node.input[index], use
        return reads[:1] if node.op_type == "CastLike" else reads

    def _function_uses(self, key: FunctionKey) -> Uses:
        if key not in self._of_function:
            self._of_function[key] = {}  # A function that calls itself is refused when called.
            self._of_function[key] = self.uses(
                self._functions[key].node, self._functions[key].output
            )
        return self._of_function[key]

    def _subgraph_reads(
        self, node: onnx.NodeProto, graph: onnx.GraphProto
    ) -> list[tuple[str, _Use]]:
        uses = self.uses(graph.node, [value.name for value in graph.output])
        captured = [(name, use) for use, names in uses.items() for name in names]
        return captured + [(name, _Use.DATA) for name in node.input]

    @staticmethod
    def _passed(
        arguments: Sequence[str], params: Sequence[str], uses: Uses
    ) -> list[tuple[str, _Use]]:
        pairs = list(zip(arguments, params, strict=False))
        return [(name, use) for use in uses for name, param in pairs if param in uses[use]]


def _gives_no_float(node: onnx.NodeProto) -> bool:
    if node.op_type != "Cast":
        return node.op_type in _GIVE_NO_FLOAT
    targets = [DTYPES.get(attribute.i) for attribute in node.attribute if attribute.name == "to"]
    return any(dtype is not None and not dtypes.is_inexact(dtype) for dtype in targets)
