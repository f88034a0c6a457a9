"""Attaches the custom gradients that a file saves to the ops that they belong to.

`tf.custom_gradient` leaves an IdentityN of a function's results and arguments, which names its
gradient. The older `Defun` pairs a function with another that is its gradient.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...compiler.errors import Location
from ...compiler.op_names import CUSTOM_GRADIENT
from ..source.graph import Closure, Edge, Graph, Node, Source
from .graphdef import parse_edge
from .objects import Objects, leaves

_TOP_LEVEL = ""
_REORDERED = ":cotangents first"


def with_saved_gradients(source: Source, library: Any, objects: Objects) -> Source:
    if not library.gradient and not library.registered_gradients:
        return source
    return replace(source, functions=_Functions(source, library, objects))


class _Functions(Mapping[str, Graph]):
    """The file's functions, each rewritten when it is first used."""

    def __init__(self, source: Source, library: Any, objects: Objects) -> None:
        self._source = source
        self._objects = objects
        functions = source.functions
        self._paired = {
            pair.function_name: pair.gradient_func
            for pair in library.gradient
            if pair.function_name in functions and pair.gradient_func in functions
        }
        self._registered = {
            gradient.registered_op_type: gradient.gradient_func
            for gradient in library.registered_gradients
            if gradient.gradient_func in objects.concrete_functions
        }
        self._names = dict.fromkeys([*functions, *(name + _REORDERED for name in self._paired)])
        self._graphs: dict[str, Graph] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str) -> Graph:
        if name not in self._graphs:
            self._graphs[name] = self._rewritten(name)
        return self._graphs[name]

    def _rewritten(self, name: str) -> Graph:
        if name.endswith(_REORDERED):
            forward = name.removesuffix(_REORDERED)
            count = len(self._source.functions[forward].params)
            backward = self._source.functions[self._paired[forward]]
            return replace(backward, params=backward.params[count:] + backward.params[:count])
        graph = self._source.functions[name]
        nodes = {key: self._attached(node, name) for key, node in graph.nodes.items()}
        if name not in self._paired:
            return replace(graph, nodes=nodes)
        ys, xs = graph.results, tuple(map(Edge, graph.params))
        attrs = {"ys": len(ys), "xs": len(xs), "backward": Closure(name + _REORDERED)}
        key = ":gradient"
        where = Location(self._source.file, node=key, function=name)
        nodes[key] = Node(key, CUSTOM_GRADIENT, (*ys, *xs, *xs), attrs, (), where)
        results = tuple(Edge(key, port) for port in range(len(ys)))
        return replace(graph, nodes=nodes, results=results)

    def _attached(self, node: Node, function: str) -> Node:
        backward = self._registered.get(node.named_gradient)
        if backward is None or node.op != "IdentityN":
            return node
        # The gradient gives None for some operands, and its function returns only the others.
        given = leaves(self._objects.concrete_functions[backward].output_signature)
        pairs = zip(node.inputs, given, strict=False)
        xs = [edge for edge, (_, leaf) in pairs if not leaf.HasField("none_value")]
        found = [self._find(n, function, ()) for n in self._objects.bound_to(backward)]
        captured = [edge for edge in found if edge is not None]
        attrs: dict[str, Any] = {"ys": len(node.inputs), "xs": len(xs)}
        if len(captured) == len(found):
            attrs["backward"] = Closure(backward)
        else:
            attrs["missing"] = "it reads a tensor that the forward function is not given"
        inputs = (*node.inputs, *xs, *captured)
        return replace(node, op=CUSTOM_GRADIENT, inputs=inputs, attrs=attrs, named_gradient="")

    def _find(self, number: int, function: str, visited: tuple[str, ...]) -> Edge | None:
        """The tensor of a function that stands for an object, perhaps passed down by callers."""
        if function == _TOP_LEVEL:
            return self._objects.edges.get(number)
        graph, saved = self._source.functions[function], self._objects.nodes.get(number)
        if saved is not None and saved.captured_tensor.concrete_function == function:
            return parse_edge(saved.captured_tensor.name)
        bound = self._objects.bound_to(function)
        if number in bound and len(bound) <= len(graph.params):
            return Edge(graph.params[bound.index(number) - len(bound)])
        for caller, node in self._callers[function]:
            edge = None if caller in visited else self._find(number, caller, (*visited, function))
            # Counted from the end, since a branch does not take its op's first operand.
            for param, operand in zip(graph.params[::-1], node.inputs[::-1], strict=False):
                if operand == edge:
                    return Edge(param)
        return None

    @functools.cached_property
    def _callers(self) -> dict[str, list[tuple[str, Node]]]:
        callers = defaultdict(list)
        for name, graph in {_TOP_LEVEL: self._source.graph, **self._source.functions}.items():
            for node in graph.nodes.values():
                for closure in node.closures():
                    callers[closure.function].append((name, node))
        return callers
