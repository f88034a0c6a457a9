"""Looks for input types with which a file compiles, by trying likely ones."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..compiler import dtypes
from ..compiler.errors import Error, UnsupportedError
from ..compiler.module import Module
from ..compiler.sizes import names_in, substituted
from ..compiler.types import Shape, Tensor, TensorType
from ..frontends.loading import module_from
from ..frontends.source.entries import is_typed
from ..frontends.source.graph import Edge, Graph, Source
from ..passes.fix_values import refuse_unfixed_values
from .survey import Declared, declared_type, likely_inputs, upstream

_SIZES_TRIED = (8, 32, 224)
_RANKS_TRIED = (0, 2, 4)
_MOST_OUTPUTS_TRIED = 4


@dataclass(frozen=True)
class Attempt:
    """Inputs and outputs that were tried, and the module or the error that came of it."""

    inputs: Mapping[str, TensorType]
    outputs: Sequence[str]
    outcome: Module | Error


def _guessed(declared: Declared, size: int, rank: int) -> TensorType:
    """Fills in sizes. The batch gets 1, as do the channels of an image of unknown rank."""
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
    needed = {node.name for node in upstream(source.graph, outputs.values(), inputs.values())}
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
        types = {name: _guessed(declared, size, rank) for name, declared in numeric.items()}
        if types not in tried:
            tried.append(types)
            yield (attempt := _attempt(source, types, outputs))
            if isinstance(attempt.outcome, UnsupportedError):
                break
    every = {name: declared_type(node, inputs[name].port) for name, node in nodes.items()}
    if any(names_in(type.shape) for type in every.values()):
        for size in (*_SIZES_TRIED, 1):
            yield _attempt(source, _without_names(every, size), outputs)


def _attempt(source: Source, types: Mapping[str, TensorType], outputs: Iterable[str]) -> Attempt:
    try:
        module = module_from(source, types, list(outputs))
        refuse_unfixed_values(module)
        return Attempt(types, list(outputs), module)
    except Error as error:
        return Attempt(types, list(outputs), error)


def _without_names(inputs: Mapping[str, Declared], size: int) -> dict[str, TensorType]:
    """Gives every named size a number, for a graph that cannot do with the names."""
    shapes = [shape for _, shape in inputs.values() if shape]
    sizes = dict.fromkeys(names_in(shapes), size)
    sizes |= dict.fromkeys(names_in([shape[0] for shape in shapes]), 1)
    return {
        name: _guessed(Declared(dtype, substituted(shape, sizes)), size, _RANKS_TRIED[-1])
        for name, (dtype, shape) in inputs.items()
        if dtypes.is_supported(dtype)
    }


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
