"""What the user settles in the whole file: the named sizes of a fed input, or an input's value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...compiler import dtypes, literals
from ...compiler.dtypes import Array
from ...compiler.errors import Error
from ...compiler.sizes import is_name, is_symbolic, substituted
from ...compiler.types import UNKNOWN_SIZE, Tensor, TensorType, fits, format_declared
from ..source.graph import Graph, Node, Source
from .binding import find_tensor


def with_fed_sizes(source: Source, inputs: Mapping[str, TensorType]) -> Source:
    sizes: dict[str, int] = {}
    for name, type in inputs.items():
        declared = source.graph.nodes[find_tensor(source, name).node].attrs.get("shape")
        if isinstance(declared, tuple) and len(declared) == type.rank:
            for size, fed in zip(declared, type.shape, strict=True):
                if is_name(size) and fed != UNKNOWN_SIZE:
                    sizes.setdefault(str(size), fed)
    if not sizes:
        return source
    functions = {name: _substituted(graph, sizes) for name, graph in source.functions.items()}
    return replace(source, graph=_substituted(source.graph, sizes), functions=functions)


def with_fixed_values(source: Source, values: Mapping[str, Any]) -> Source:
    """The source with a constant in place of each of these inputs."""
    nodes = dict(source.graph.nodes)
    for name, literal in values.items():
        node = nodes[find_tensor(source, name).node]
        try:
            attrs = {"value": Tensor(_value_for(node, literal))}
        except Error as error:
            raise Error(
                f"cannot fix the value of {name!r}: {error.message}", node.location
            ) from None
        nodes[node.name] = Node(node.name, "Const", (), attrs, (), node.location)
    params = tuple(name for name in source.graph.params if nodes[name].op != "Const")
    return replace(source, graph=replace(source.graph, nodes=nodes, params=params))


def _value_for(node: Node, literal: Any) -> Array:
    dtype, shape = node.attrs.get("dtype"), node.attrs.get("shape")
    if not node.core_op.startswith("Placeholder") or not dtypes.is_supported(dtype):
        raise Error("it is not an input of numbers")
    array = literals.typed(literal, dtype)
    declared = None if shape is None else [UNKNOWN_SIZE if is_symbolic(n) else n for n in shape]
    if not fits(given := TensorType(array.dtype, array.shape), dtype, declared):
        raise Error(f"it is {format_declared(dtype, shape)}, not {given}")
    return array


def _substituted(graph: Graph, sizes: Mapping[str, int]) -> Graph:
    nodes = {
        name: replace(node, attrs={k: substituted(v, sizes) for k, v in node.attrs.items()})
        for name, node in graph.nodes.items()
    }
    return replace(graph, nodes=nodes)
