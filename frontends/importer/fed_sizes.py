"""Feeding one input settles its named sizes everywhere in the file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...compiler.sizes import is_name, substituted
from ...compiler.types import UNKNOWN_SIZE, TensorType
from ..source.graph import Graph, Source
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


def _substituted(graph: Graph, sizes: Mapping[str, int]) -> Graph:
    nodes = {
        name: replace(node, attrs={k: substituted(v, sizes) for k, v in node.attrs.items()})
        for name, node in graph.nodes.items()
    }
    return replace(graph, nodes=nodes)
