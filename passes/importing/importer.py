"""Makes a module from a source: declares its parameters, specializes it, and names its values."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence

from ...compiler import dtypes
from ...compiler.errors import Error, Location, located
from ...compiler.ir import Value
from ...compiler.module import Module, Parameter, Role
from ...compiler.source import Edge, Node, Source
from ...compiler.types import TensorType, format_shape
from ...lowering.builder import Builder
from ...lowering.registry import LEGALIZATIONS, import_submodules, load_definitions
from .binding import Bound, bind
from .schedule import schedule
from .specializer import HANDLERS, Item, Specializer, tensor_of

_PLACEHOLDERS = ("Placeholder", "PlaceholderV2")


@functools.cache
def _load_handlers() -> None:
    load_definitions()
    import_submodules(__package__)


def supported_ops() -> set[str]:
    """The names of the TensorFlow ops that a graph may hold."""
    _load_handlers()
    return {name for name in (*LEGALIZATIONS, *HANDLERS) if name[0].isupper()}


def import_source(
    source: Source, inputs: Mapping[str, TensorType], outputs: Sequence[str] | None
) -> Module:
    _load_handlers()
    bound = bind(source, inputs, outputs)
    graph, specializer = bound.graph, Specializer(source)
    nodes = schedule(graph)
    used = [node.name for node in nodes if node.op in _PLACEHOLDERS]
    parameters: list[Parameter] = []
    arguments: dict[str, Item] = {}
    untyped = set()
    with Builder() as builder:
        for name in dict.fromkeys([*graph.params, *used]):
            parameter = _parameter(source, bound, graph.nodes[name])
            try:
                type = _declared_type(graph.nodes[name], parameter.name)
            except Error as error:
                specializer.errors.append(error)
                untyped.add(name)
                continue
            parameters.append(parameter)
            arguments[name] = builder.parameter(type, parameter.name)
        results = specializer.run(graph, [n for n in nodes if n.name not in untyped], arguments)
        specializer.raise_errors()
        _name_values(source, results)
        try:
            returned = [tensor_of(item) for item in specializer.results_of(graph, results)]
        except Error as error:
            raise located(error, Location(source.file)) from None
    return Module(builder.finish(returned), tuple(parameters), bound.output_names, file=source.file)


def _parameter(source: Source, bound: Bound, node: Node) -> Parameter:
    variable = source.variables.get(node.name)
    aliases = (name for name, edge in source.aliases.items() if edge == Edge(node.name))
    name = bound.fed.get(node.name) or next(aliases, node.name)
    if variable is None:
        return Parameter(name, Role.INPUT, None, node.location)
    return Parameter(
        name, Role.TRAINABLE if variable.trainable else Role.STATE, None, node.location
    )


def _declared_type(node: Node, name: str) -> TensorType:
    dtype, shape = node.attrs.get("dtype"), node.attrs.get("shape")
    if dtype is None or not dtypes.is_supported(dtype):
        advice = "feed a numeric tensor that is computed from it instead"
        raise Error(
            f"input {name!r} has type {dtype}, which is not supported; {advice}", node.location
        )
    if not isinstance(shape, tuple) or any(size < 0 for size in shape):
        known, sizes = "of unknown rank", [1, 8]
        if isinstance(shape, tuple):
            known, sizes = format_shape(shape), [1 if size < 0 else size for size in shape]
        example = f"--input '{name}={dtypes.name_of(dtype)}{format_shape(sizes)}'"
        raise Error(
            f"the shape of input {name!r} is {known}; give it, as in {example}", node.location
        )
    return TensorType(dtype, shape)


def _name_values(source: Source, results: Mapping[str, Sequence[Item]]) -> None:
    """Names let `wrt` choose any value, and keep the printed graph readable."""
    named = dict(source.aliases)
    if source.format != "text":
        for node, items in results.items():
            named.update({str(Edge(node, port)): Edge(node, port) for port in range(len(items))})
    for name, (node, port) in named.items():
        for item in results.get(node, ())[port : port + 1]:
            if isinstance(item, Value) and not item.name:
                item.name = name
