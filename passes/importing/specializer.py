"""Gives a source graph its types, shapes and constants in one forward sweep.

Most nodes become one op of the typed IR. A structural node, such as a call, has a handler
instead, and its results may be things other than tensors.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from ...compiler.errors import (
    Error,
    Location,
    UnsupportedError,
    combined,
    counted,
    located,
    note,
    suggestion,
)
from ...compiler.ir import Value, call
from ...compiler.source import Closure, Edge, Graph, Node, Source, Unreadable
from ...lowering.builder import as_value, current
from ...lowering.registry import LEGALIZATIONS, PRIMITIVES
from .binding import pruned
from .schedule import schedule

_DEEPEST_CALL = 100
_MOST_ERRORS = 100


class Symbol:
    """A result that is not a tensor."""

    def as_operand(self) -> Any:
        """What an ordinary op reads: a value or a literal. Raises if there is none."""
        raise NotImplementedError


@dataclass(frozen=True)
class Literal(Symbol):
    """A number or list of the text language, which takes its dtype from each use."""

    value: Any

    def as_operand(self) -> Any:
        return self.value


Item: TypeAlias = Value | Symbol
Handler: TypeAlias = Callable[["Specializer", Node, Sequence[Item]], Sequence[Item]]
H = TypeVar("H", bound=Handler)

HANDLERS: dict[str, Handler] = {}
# For a kind of symbol, the handler of any ordinary op that is given one.
SYMBOL_HANDLERS: dict[type, Handler] = {}


def handles(*ops: str) -> Callable[[H], H]:
    def register(handler: H) -> H:
        HANDLERS.update(dict.fromkeys(ops, handler))
        return handler

    return register


def operand_of(item: Item) -> Any:
    return item if isinstance(item, Value) else item.as_operand()


def tensor_of(item: Item) -> Value:
    return as_value(operand_of(item))


def apply_op(node: Node, inputs: Sequence[Item]) -> Sequence[Value]:
    """Adds the op that the node names."""
    return call(node.op, *map(operand_of, inputs), **node.attrs)


class ReportedError(Exception):
    """A function could not be specialized, and the specializer has recorded why."""


class Specializer:
    """Evaluates graphs into the current builder. It goes on after an error, to find the others."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.errors: list[Error] = []
        self.unsupported: dict[str, list[Location]] = {}
        self._schedules: dict[str, tuple[Graph, list[Node]]] = {}
        self._callers: list[str] = []
        self._frames: list[dict[str, Sequence[Item]]] = []

    def run(
        self, graph: Graph, nodes: Sequence[Node], arguments: Mapping[str, Item]
    ) -> dict[str, Sequence[Item]]:
        """The results of each scheduled node that could be evaluated."""
        results: dict[str, Sequence[Item]] = {name: [item] for name, item in arguments.items()}
        builder = current()
        outer_location = builder.location
        self._frames.append(results)
        try:
            for node in nodes:
                if node.name not in arguments:
                    builder.location = node.location
                    self._evaluate(graph, node, results)
        finally:
            self._frames.pop()
            builder.location = outer_location
        return results

    def _evaluate(self, graph: Graph, node: Node, results: dict[str, Sequence[Item]]) -> None:
        if not self._check_support(node):
            return
        if any(edge.node not in results for edge in node.edges()):
            self._check_support_within(node, set())
            return
        try:
            produced = self._dispatch(node, [self.read(edge) for edge in node.inputs])
            if node.results_read > len(produced):
                raise Error(f"this call has {counted(len(produced), 'result')}, not more")
            results[node.name] = produced
        except ReportedError:
            pass
        except Error as error:
            operands = (graph.nodes[edge.node] for edge in dict.fromkeys(node.inputs))
            notes = [
                note(f"{value.name} is declared here", each.location)
                for each in operands
                if each.op == "Placeholder" and each.location.line
                if isinstance(value := results[each.name][0], Value) and value.name
            ]
            self.errors.append(located(error, node.location, notes))

    def _dispatch(self, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
        for name, attr in node.attrs.items():
            if isinstance(attr, Unreadable):
                raise UnsupportedError(
                    f"cannot read attribute {name!r} of {node.op}: {attr.reason}"
                )
        if node.op in HANDLERS:
            return HANDLERS[node.op](self, node, inputs)
        for item in inputs:
            if type(item) in SYMBOL_HANDLERS:
                return SYMBOL_HANDLERS[type(item)](self, node, inputs)
        return apply_op(node, inputs)

    def _check_support(self, node: Node) -> bool:
        if node.op in HANDLERS or node.op in LEGALIZATIONS or node.op in PRIMITIVES:
            return True
        places = self.unsupported.setdefault(node.op, [])
        places.append(node.location)
        return False

    def _check_support_within(self, node: Node, seen: set[str]) -> None:
        """Looks for unsupported ops in the functions of a node that cannot be evaluated."""
        for closure in node.closures():
            if closure.function not in seen and closure.function in self.source.functions:
                seen.add(closure.function)
                for inner in self.scheduled(closure.function)[1]:
                    self._check_support(inner)
                    self._check_support_within(inner, seen)

    def read(self, edge: Edge) -> Item:
        """A result of a node of the graph that is being evaluated."""
        results = self._frames[-1][edge.node]
        if edge.port >= len(results):
            raise Error(
                f"{str(edge)!r} does not exist: its node has {counted(len(results), 'result')}"
            )
        return results[edge.port]

    def scheduled(self, function: str) -> tuple[Graph, list[Node]]:
        if function not in self._schedules:
            if function not in self.source.functions:
                raise Error(f"there is no function named {function!r}")
            graph = pruned(self.source.functions[function])
            self._schedules[function] = graph, schedule(graph)
        return self._schedules[function]

    def call(self, closure: object, arguments: Sequence[Item]) -> list[Item]:
        """Inlines a function that an attribute of the current node names."""
        if not isinstance(closure, Closure):
            raise Error(f"a function is needed, not {closure!r}")
        name = closure.function
        graph, nodes = self.scheduled(name)
        if name in self._callers or len(self._callers) >= _DEEPEST_CALL:
            cause = "calls itself" if name in self._callers else "is nested too deeply"
            raise UnsupportedError(f"function {name!r} {cause}")
        given = [*arguments, *map(self.read, closure.captures)]
        if len(given) != len(graph.params):
            expected = counted(len(graph.params) - len(closure.captures), "argument")
            raise Error(f"function {name!r} takes {expected}, but was given {len(arguments)}")
        pairs = zip(graph.params, given, strict=True)
        bound = {param: _as_declared(graph.nodes[param], item) for param, item in pairs}
        if any(node.op in ("grad", "jvp") for node in nodes):
            # A derivative for one parameter must not follow another that has the same value.
            for param in graph.params[: len(arguments)]:
                if isinstance(bound[param], Value):
                    bound[param] = call("Identity", tensor_of(bound[param]))[0]
        self._callers.append(name)
        try:
            return self.results_of(graph, self.run(graph, nodes, bound))
        finally:
            self._callers.pop()

    def results_of(self, graph: Graph, results: dict[str, Sequence[Item]]) -> list[Item]:
        if any(edge.node not in results for edge in graph.results):
            raise ReportedError
        self._frames.append(results)
        try:
            return [self.read(edge) for edge in graph.results]
        finally:
            self._frames.pop()

    def raise_errors(self) -> None:
        errors: list[Error] = []
        for op, places in self.unsupported.items():
            count = len(set(places))
            uses = f" (used {count} times)" if count > 1 else ""
            hint = (
                suggestion(op, [*HANDLERS, *LEGALIZATIONS, *PRIMITIVES]) if places[0].line else ""
            )
            errors.append(UnsupportedError(f"unsupported op {op}{uses}{hint}", places[0]))
        distinct = {error.diagnostics[0]: error for error in self.errors}
        errors += list(distinct.values())[:_MOST_ERRORS]
        if errors:
            raise combined(errors)


def _as_declared(param: Node, item: Item) -> Item:
    """The argument, checked against the parameter's type if the text gives one."""
    dtype, shape = param.attrs.get("dtype"), param.attrs.get("shape")
    if shape is None or not isinstance(item, Value | Literal):
        return item
    value = as_value(operand_of(item), dtype)
    sizes = zip(value.shape, shape, strict=False)
    fits = value.rank == len(shape) and all(wanted in (size, -1) for size, wanted in sizes)
    if value.dtype != dtype or not fits:
        declared = note("the parameter is declared here", param.location)
        raise Error(f"an argument of type {value.type} does not fit its parameter", more=[declared])
    return value
