"""Makes a module from a source, and reports everything that stands in the way at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...compiler.errors import (
    Error,
    Location,
    UnsupportedError,
    combined,
    counted,
    located,
    suggestion,
    warn,
)
from ...compiler.ir import Value, walk
from ...compiler.module import Module
from ...compiler.stages import collector_paused
from ...compiler.types import TensorType
from ...lowering.bounded.policy import Bounding
from ...lowering.registry import LEGALIZATIONS, PRIMITIVES
from ..source.graph import CORE, Edge, Source
from .binding import Bound, bind
from .compile_time import Failed, dereferenced, failure_among, origins, tensor_of
from .doubts import Doubts
from .fed_sizes import with_fed_sizes
from .gradient_overrides import is_built_in
from .interface import Interface
from .specializer import HANDLERS, Results, Specializer
from .workload import TooMuchWorkError

_MOST_ERRORS = 100


def supported_ops() -> set[str]:
    """The names of the TensorFlow ops that a graph may hold."""
    handled = [op for dialect, op in HANDLERS if dialect == CORE]
    return {name for name in (*LEGALIZATIONS, *handled) if name[0].isupper()}


@collector_paused()
def import_source(
    source: Source,
    inputs: Mapping[str, TensorType],
    outputs: Sequence[str] | None,
    strict: bool = False,
    max_size: int | None = None,
) -> Module:
    """Prefers static shapes, even if a loop has to be unrolled for them, to bounded sizes."""
    bounding = Bounding(max_size)
    source = with_fed_sizes(source, inputs)
    bound = bind(source, inputs, outputs)
    try:
        module, doubts = _imported(source, bound, None)
    except Error as error:
        if not error.needs_bounded_sizes:
            raise
        module, doubts = _imported(source, bound, bounding)
    _add_named_gradients(source, module, doubts)
    doubts.report(strict)
    return module


def _imported(source: Source, bound: Bound, bounding: Bounding | None) -> tuple[Module, Doubts]:
    try:
        return _specialized(source, bound, bounding)
    except Error:
        if not bound.optional:
            raise
        return _with_fewer_optional_inputs(source, bound, bounding)


def _with_fewer_optional_inputs(
    source: Source, bound: Bound, bounding: Bounding | None
) -> tuple[Module, Doubts]:
    """Imports the graph with each input that cannot vary fixed at its default, and warns of it."""
    optional: dict[str, str] = {}
    imported = _specialized(source, replace(bound, optional={}), bounding)
    for node, name in bound.optional.items():
        try:
            imported = _specialized(
                source, replace(bound, optional={**optional, node: name}), bounding
            )
            optional[node] = name
        except Error as error:
            message = f"input {name!r} is fixed at its default, and is no argument: {error.message}"
            warn(message, source.graph.nodes[node].location)
    return imported


def _add_named_gradients(source: Source, module: Module, doubts: Doubts) -> None:
    """Notes the custom gradients that the module's ops name, but whose code is not in the file."""
    locations = {op.location for op in walk(module.main)}
    functions = sorted({where.function for where in locations} & source.functions.keys())
    graphs = [source.graph, *(source.functions[name] for name in functions)]
    named = {
        node.location: node.named_gradient
        for graph in graphs
        for node in graph.nodes.values()
        if node.named_gradient and node.location in locations
        if not is_built_in(node.named_gradient)
    }
    if named:
        location, name = next(iter(named.items()))
        others = f" (and {counted(len(named) - 1, 'other')})" if len(named) > 1 else ""
        cause = f"the custom gradient {name!r}{others} was Python code, and is not in the file"
        doubts.add(cause, "the ops are differentiated as written", location)


def _specialized(source: Source, bound: Bound, bounding: Bounding | None) -> tuple[Module, Doubts]:
    interface = Interface(source, bound, bounding)
    specializer = Specializer(source, interface)
    with interface.builder:
        try:
            items, results = specializer.run(*specializer.functions.prepared(bound.graph), {})
        except TooMuchWorkError as excess:
            raise located(excess.error, Location(source.file)) from None
        except Error as error:
            raise located(error, Location(source.file)) from None
        items = [
            *map(dereferenced, items),
            *(interface.store[resource] for resource in interface.assigned()),
        ]
        declared = [results[name] for name in bound.graph.params]
        if failure := failure_among([*declared, *items, *specializer.failed_statements]):
            raise _report(failure, Location(source.file))
        _name_values(source, results)
        try:
            values = [tensor_of(item) for item in items]
        except Error as error:
            raise located(error, Location(source.file)) from None
        count = len(bound.output_names)
        return interface.finish(values[:count], values[count:]), specializer.doubts


def _report(failure: Failed, file: Location) -> Error:
    unsupported: dict[tuple[str, str], dict[Location, None]] = {}
    others = {}
    for origin in origins(failure):
        assert origin.error is not None
        if node := origin.unsupported:
            unsupported.setdefault((node.dialect, node.op), {})[origin.error.location] = None
        else:
            others[origin.error.diagnostics[0]] = located(origin.error, file)
    errors: list[Error] = []
    for (dialect, op), locations in unsupported.items():
        first = next(iter(locations))
        uses = f" (used {len(locations)} times)" if len(locations) > 1 else ""
        is_typed_by_hand = first.line and dialect == CORE
        hint = suggestion(op, [*supported_ops(), *PRIMITIVES]) if is_typed_by_hand else ""
        errors.append(UnsupportedError(f"unsupported op {op}{uses}{hint}", first))
    errors += list(others.values())[:_MOST_ERRORS]
    return combined(sorted(errors, key=lambda error: error.location.line))


def _name_values(source: Source, results: Mapping[str, Results]) -> None:
    """Names each value after its node, so that `wrt` can choose it and printing can show it."""
    named = dict(source.aliases)
    valid = {node: items for node, items in results.items() if not isinstance(items, Failed)}
    if not source.is_program:
        for node, items in valid.items():
            named.update({str(Edge(node, port)): Edge(node, port) for port in range(len(items))})
    for name, (node, port) in named.items():
        for item in valid.get(node, ())[port : port + 1]:
            if isinstance(item, Value) and not item.name:
                item.name = name
