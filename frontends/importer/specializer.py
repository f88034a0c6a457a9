"""Gives a source graph its types, shapes and constants in one forward sweep.

Most nodes become one op of the typed IR. A structural node, such as a call, a loop or an
assignment, has a handler instead, and its results may be symbols.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ...compiler.crashes import crash_report
from ...compiler.errors import Diagnostic, Error, UnsupportedError, counted, located, note
from ...compiler.ir import Function, Value, call
from ...compiler.limits import DEEPEST_CALL, past_limit
from ...compiler.registry import Registry
from ...compiler.sizes import names_in
from ...compiler.types import fits
from ...lowering import traits
from ...lowering.bounded.sizes import size_inputs
from ...lowering.builder import Builder, as_value, current
from ...lowering.folding import NotConstantError
from ...lowering.registry import LEGALIZATIONS, PRIMITIVES
from ...passes.remat_regions import call_in_remat
from ..source.graph import CORE, Closure, Edge, Graph, Node, Source, Unreadable
from .compile_time import (
    Failed,
    FailureError,
    Item,
    Literal,
    Reference,
    Resource,
    Store,
    dereferenced,
    failure_among,
    operand_of,
    resource_of,
    tensor_of,
)
from .dataflow.functions import Functions
from .dataflow.schedule import may_write
from .doubts import Doubts
from .gradient_overrides import overrides_gradient, with_overridden_gradient
from .interface import Interface, declared_type
from .node_checks import checked_node
from .workload import Workload

Results: TypeAlias = Sequence[Item] | Failed
Handler: TypeAlias = Callable[["Specializer", Node, Sequence[Item]], Sequence[Item]]
H = TypeVar("H", bound=Handler)


class _Handling(NamedTuple):
    handler: Handler
    takes_failed: bool


HANDLERS = Registry[tuple[str, str], _Handling](__package__)  # By dialect and op.
# For a kind of symbol, the handler of any ordinary op that is given one.
COMPILE_TIME_HANDLERS = Registry[type, Handler](__package__)


def handles(*ops: str, dialect: str = CORE, takes_failed: bool = False) -> Callable[[H], H]:
    """Registers the handler of some ops.

    With `takes_failed`, it runs even if an input failed, since it may not need that input.
    """

    def register(handler: H) -> H:
        for op in ops:
            HANDLERS.add((dialect, op), _Handling(handler, takes_failed))
        return handler

    return register


def is_defined(node: Node) -> bool:
    is_op = node.core_op in LEGALIZATIONS or node.core_op in PRIMITIVES
    return is_op or (node.dialect, node.op) in HANDLERS


def apply_op(node: Node, inputs: Sequence[Item]) -> Sequence[Value]:
    """Adds the op that the node names."""
    return call(node.op, *map(operand_of, inputs), **node.attrs)


class Specializer:
    """Evaluates graphs into the current builder."""

    def __init__(self, source: Source, interface: Interface) -> None:
        self.source = source
        self.interface = interface
        self.store: Store = interface.store
        # The most that a loop's counter can be, while its body is evaluated.
        self.counter_limits: dict[Value, int] = {}
        # The most that each list's length can be. TensorFlow's gradients keep those on a stack.
        self.list_lengths: dict[Value, int] = {}
        # Failed statements of a program. Unlike a failed value, each counts although unused.
        self.failed_statements: list[Failed] = []
        self.doubts = Doubts()
        self.functions = Functions(source, self.doubts)
        self.workload = Workload(lambda closure: self.functions[closure][1])
        self._callers: list[str] = []
        self._frame: dict[str, Results] = {}

    def run(
        self, graph: Graph, nodes: Sequence[Node], arguments: Mapping[str, Item]
    ) -> tuple[list[Item], dict[str, Results]]:
        """Evaluates the nodes in order. Returns the graph's results, and those of each node."""
        builder = current()
        self.workload.add_graph(nodes, builder.location)
        outer = self._frame, builder.location
        frame = self._frame = {name: [item] for name, item in arguments.items()}
        try:
            for node in nodes:
                if node.name not in arguments:
                    builder.location = node.location
                    frame[node.name] = self._evaluate(graph, node)
            if graph.is_sequential:
                failure = failure_among(frame[name] for name in graph.effects)
                self.failed_statements += [failure] if failure else []
            return [self.read(edge) for edge in graph.results], frame
        finally:
            self._frame, builder.location = outer

    def read(self, edge: Edge) -> Item:
        """A result of a node of the graph that is being evaluated."""
        results = self._frame[edge.node]
        if isinstance(results, Failed):
            return results
        if edge.port >= len(results):
            count = counted(len(results), "result")
            return Failed(Error(f"{str(edge)!r} does not exist: its node has {count}"))
        return results[edge.port]

    def _evaluate(self, graph: Graph, node: Node) -> Results:
        inputs = [self.read(edge) for edge in node.inputs]
        try:
            results = self._dispatch(node, inputs)
            if overrides_gradient(node):
                results = with_overridden_gradient(node, inputs, results)
            if node.results_read > len(results):
                raise Error(f"this call has only {counted(len(results), 'result')}")
            return results
        except FailureError as error:
            failure = error.failure
        except Error as error:
            notes = [
                *_declarations(graph, node, inputs),
                *_size_advice(error, node),
                *_value_advice(error, node),
            ]
            placed = located(error, node.location, notes)
            failure = Failed(placed, lacks_constant=isinstance(error, NotConstantError))
        if may_write(node.core_op):
            for item in inputs if "Apply" in node.op else inputs[:1]:  # An optimizer has slots.
                if isinstance(item, Resource | Reference):
                    self.store[resource_of(item)] = failure
        return failure

    def _dispatch(self, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
        failure = failure_among(inputs)
        handling = HANDLERS.get((node.dialect, node.op))
        if not (handling or is_defined(node)):
            error = UnsupportedError(f"unsupported op {node.op}", node.location)
            raise FailureError(Failed(error, (failure,) if failure else (), node))
        if failure and not (handling and handling.takes_failed):
            raise FailureError(failure)
        for name, attr in node.attrs.items():
            if isinstance(attr, Unreadable):
                raise UnsupportedError(
                    f"cannot read attribute {name!r} of {node.op}: {attr.reason}"
                )
        if handling:
            return self._handle(handling.handler, checked_node(node), inputs)
        for item in inputs:
            if not isinstance(item, Value) and type(item) in COMPILE_TIME_HANDLERS:
                return self._handle(COMPILE_TIME_HANDLERS[type(item)], node, inputs)
        if node.op in PRIMITIVES and any(node.closures()):
            attrs = {key: self._typed_functions(attr) for key, attr in node.attrs.items()}
            return call(node.op, *map(operand_of, inputs), **attrs)
        return apply_op(node, inputs)

    def _handle(self, handler: Handler, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
        try:
            return handler(self, node, inputs)
        except (ValueError, TypeError, LookupError) as crash:
            raise crash_report(crash, node.op) from crash

    def _typed_functions(self, attr: Any) -> Function | Any:
        """Builds an attribute's closures as functions of their declared types, for a primitive."""
        if not isinstance(attr, Closure):
            return tuple(map(self._typed_functions, attr)) if isinstance(attr, tuple) else attr
        graph, _ = self.functions[attr]
        own = graph.params[: len(graph.params) - len(attr.captures)]
        with Builder() as builder:
            params = [builder.parameter(declared_type(graph.nodes[param], param)) for param in own]
            return builder.finish([tensor_of(item) for item in self.call(attr, params)])

    def call(self, closure: Any, arguments: Sequence[Item]) -> list[Item]:
        """Inlines a function that an attribute of the current node names."""
        graph, nodes = self.functions[closure]
        name = closure.function
        if name in self._callers:
            raise UnsupportedError(f"function {name!r} calls itself")
        if len(self._callers) >= DEEPEST_CALL:
            cause = f"function {name!r} is nested too deeply"
            raise UnsupportedError(past_limit(cause, DEEPEST_CALL))
        self.workload.foresee_call(closure, current().location)
        given = [*arguments, *map(self.read, closure.captures)]
        if len(given) != len(graph.params):
            expected = counted(len(graph.params) - len(closure.captures), "argument")
            raise Error(f"function {name!r} takes {expected}, but was given {len(arguments)}")
        pairs = zip(graph.params, given, strict=True)
        bound = {param: as_declared(graph.nodes[param], item) for param, item in pairs}
        if graph.is_sequential and any(node.core_op in traits.DERIVATIVE_REQUEST for node in nodes):
            # A derivative for one parameter must not follow another that has the same value.
            for param in graph.params[: len(arguments)]:
                if isinstance(value := dereferenced(bound[param]), Value):
                    bound[param] = call("Identity", value)[0]
        self._callers.append(name)
        try:
            if graph.is_remat:
                return call_in_remat(lambda: self.run(graph, nodes, bound)[0])
            return self.run(graph, nodes, bound)[0]
        finally:
            self._callers.pop()


def _declarations(graph: Graph, node: Node, inputs: Sequence[Item]) -> list[Diagnostic]:
    """Notes that point to the declarations of a node's operands."""
    notes = []
    for edge, item in dict(zip(node.inputs, map(dereferenced, inputs), strict=True)).items():
        operand = graph.nodes[edge.node]
        is_declared = operand.op == "Placeholder" and operand.location.line
        if is_declared and isinstance(item, Value) and item.name:
            notes.append(note(f"{item.name} is declared here", operand.location))
    return notes


def _size_advice(error: Error, node: Node) -> list[Diagnostic]:
    """A note on what to do when an op's complaint is about a named size."""
    if not (names := names_in(error.sizes)):
        return []
    cause = f"{' and '.join(map(repr, names))} may be any size"
    advice = "with --input NAME=TYPE, give numbers, or one name to sizes that are the same"
    return [note(f"{cause}; {advice}", node.location)]


def _value_advice(error: Error, node: Node) -> list[Diagnostic]:
    """A note on what to do when an op needs a constant that only small inputs decide."""
    if not isinstance(error, NotConstantError):
        return []
    names = [value.name for value in size_inputs(error.value) if value.name]
    advice = "is an input, which --value {0}=LITERAL fixes, or values= in Python"
    return [note(f"{name!r} {advice.format(name)}", node.location) for name in names]


def as_declared(param: Node, item: Item) -> Item:
    """The argument, checked against the parameter's type if the text gives one."""
    dtype, shape = param.attrs.get("dtype"), param.attrs.get("shape")
    if shape is None or not isinstance(dereferenced(item), Value | Literal):
        return item
    value = as_value(operand_of(item), dtype)
    if not fits(value.type, dtype, shape):
        declared = note("the parameter is declared here", param.location)
        raise Error(f"an argument of type {value.type} does not fit its parameter", more=[declared])
    return item if isinstance(item, Reference) else value
