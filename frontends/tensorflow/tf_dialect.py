"""Turns a module of TensorFlow's dialect, plain or wrapped in `tf_executor`, into a source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...compiler.errors import Error, Location, UnsupportedError, counted
from ...compiler.limits import MOST_RESULTS
from ...compiler.module import unique_name
from ...compiler.plugin_names import ir_name
from ...compiler.types import Tensor
from ..mlir.attributes import Type
from ..mlir.parser import Argument, Operation, Region, Use, parse_operations
from ..source.entries import mlir_source
from ..source.graph import CALL, VARIABLE_OPS, Closure, Edge, Entry, Graph, Node, Source, Variable
from .tf_ops import graph_attributes

_TERMINATORS = ("func.return", "tf.Yield", "tf_executor.yield", "tf_executor.fetch")
_SAME_AS = {
    "arith.constant": "tf.Const",
    "tensor.cast": "tf.Identity",
    "tf_executor.ControlTrigger": "tf_executor.NoOp",
}
# The attributes that the regions of each op become.
_REGIONS = {
    "IfRegion": ("then_branch", "else_branch"),
    "WhileRegion": ("cond", "body"),
    "CaseRegion": ("branches",),
}


class _Value(NamedTuple):
    edge: Edge
    is_control: bool = False  # The token by which `tf_executor` orders its ops.
    is_variable: bool = False


def _is_variable(type: Type) -> bool:
    return type.is_ref or (isinstance(type.element, str) and type.element == "resource")


class _Function:
    """Converts a function, or a region that becomes one."""

    def __init__(self, name: str, functions: dict[str, Graph], outer: _Function | None) -> None:
        self.name = name
        self.functions = functions
        self.outer = outer
        self.nodes: dict[str, Node] = {}
        self.params: list[str] = []
        self.captures: dict[_Value, _Value] = {}
        self.effects: tuple[str, ...] = ()
        self._values: dict[str, Sequence[_Value]] = {}
        self._taken: set[str] = set()
        # What the next op on a variable must wait for. In `tf_executor`, tokens say so instead.
        self._last_on_variables: tuple[str, ...] | None = ()

    def convert(self, region: Region, location: Location) -> Graph:
        for argument in region.arguments:
            param = self._parameter(argument.name, argument.location)
            self._values[argument.name] = [_Value(param, False, _is_variable(argument.type))]
        results = tuple(value.edge for value in self._block(region, location, ()))
        effects = self.effects + (self._last_on_variables or ())
        return Graph(self.nodes, tuple(self.params), results, effects)

    def _add(self, hint: str, node: Node) -> str:
        hint = hint.lstrip("%")
        name = unique_name(f"v{hint}" if hint[:1].isdigit() else hint, self._taken)
        location = node.location._replace(function=self.name)
        self.nodes[name] = replace(node, name=name, location=location)
        return name

    def _parameter(self, hint: str, location: Location) -> Edge:
        self.params.append(self._add(hint, Node("", "Placeholder", location=location)))
        return Edge(self.params[-1])

    def _lookup(self, use: Use) -> _Value:
        if use.name in self._values:
            values = self._values[use.name]
            if use.port >= len(values):
                raise Error(f"{use.name} has only {counted(len(values), 'result')}", use.location)
            return values[use.port]
        if self.outer is None:
            raise Error(f"{use.name} is not defined", use.location)
        value = self.outer._lookup(use)
        if value not in self.captures:
            self.captures[value] = value._replace(edge=self._parameter(use.name, use.location))
        return self.captures[value]

    def _block(
        self, region: Region, location: Location, controls: tuple[str, ...], hint: str = ""
    ) -> list[_Value]:
        """Converts a region's ops, which each wait for `controls`, and returns its results."""
        for operation in region.operations:
            operands = [self._lookup(use) for use in operation.operands]
            if operation.name in _TERMINATORS:
                return operands
            name = hint or next((name for name, _ in operation.results), "effect")
            values = self._operation(operation, name, operands, controls)
            named = sum(count for _, count in operation.results)
            if named and named != len(values):
                message = f"this op has {counted(len(values), 'result')}, but {named} are named"
                raise Error(message, operation.location)
            for name, count in operation.results:
                self._values[name], values = values[:count], values[count:]
        if not hint:
            raise Error("this does not end by returning its results", location)
        return []

    def _operation(
        self, operation: Operation, name: str, operands: Sequence[_Value], waits: tuple[str, ...]
    ) -> list[_Value]:
        data = [value for value in operands if not value.is_control]
        controls = waits + tuple(value.edge.node for value in operands if value.is_control)
        dialect, _, op = _SAME_AS.get(operation.name, operation.name).partition(".")
        node = Node(name, op, tuple(value.edge for value in data), {}, controls, operation.location)
        if dialect == "tf_executor":
            return self._executor_operation(operation, node, data)
        if operation.name in ("func.call", "tf.LegacyCall"):
            callee = operation.attrs.get("callee") or operation.attrs.get("f")
            node = replace(node, op=CALL, attrs={"f": callee})
        elif dialect != "tf":
            node = replace(node, op=operation.name.replace(".", "::"))
        elif op in _REGIONS:
            node, captured = self._with_regions(operation, node)
            data += captured
        elif op == "Cast" and operation.types and isinstance(operation.types[0].element, str):
            # Of a list or a variable, a cast only changes what is known about the shape.
            is_handle = operation.types[0].element in ("variant", "resource")
            node = replace(node, op="Identity") if is_handle else _with_attributes(node, operation)
        else:
            node = _with_attributes(replace(node, op=ir_name(op)), operation)
        if self._last_on_variables is not None and any(value.is_variable for value in data):
            name = self._add(name, replace(node, controls=controls + self._last_on_variables))
            self._last_on_variables = (name,)
        else:
            name = self._add(name, node)
        kinds = [_is_variable(type) for type in operation.types] or [False] * (op == "Const")
        return [_Value(Edge(name, port), False, kind) for port, kind in enumerate(kinds)]

    def _with_regions(self, operation: Operation, node: Node) -> tuple[Node, list[_Value]]:
        """The functional form of the op, and the values that its regions capture."""
        closures: list[Closure] = []
        captured: list[_Value] = []
        for index, region in enumerate(operation.regions):
            where = operation.location
            name = f"{self.name}:{where.line}:{where.column}:region{index}"
            inner = _Function(name, self.functions, self)
            graph = inner.convert(region, where)
            if node.op == "WhileRegion" and index == 0:
                graph = _without_forwarded_values(graph, where)
            self.functions[name] = graph
            closures.append(Closure(name, tuple(value.edge for value in inner.captures)))
            captured += inner.captures
        keys = _REGIONS[node.op]
        values = [tuple(closures)] if node.op == "CaseRegion" else closures
        if len(keys) != len(values):
            raise Error(f"{node.op} needs {counted(len(keys), 'region')}", operation.location)
        attrs = dict(zip(keys, values, strict=True))
        return replace(node, op=node.op.removesuffix("Region"), attrs=attrs), captured

    def _executor_operation(
        self, operation: Operation, node: Node, data: Sequence[_Value]
    ) -> list[_Value]:
        if node.op in ("graph", "island") and len(operation.regions) == 1:
            return (self._graph if node.op == "graph" else self._island)(operation, node)
        if node.op == "NextIteration.Sink":
            if len(node.inputs) != 2:
                raise Error("this needs the token of its source, and a value", node.location)
            source = self.nodes[node.inputs[0].node]
            self.nodes[source.name] = replace(
                source, inputs=node.inputs[1:], controls=node.controls
            )
            return []
        node = replace(node, op=node.op.removesuffix(".Source"))
        name = self._add(node.name, _with_attributes(node, operation))
        count = {"NoOp": 0, "Switch": 2, "Merge": 2, "NextIteration": 2}.get(node.op, 1)
        if node.op == "_SwitchN" and isinstance(ports := operation.attrs.get("num_outs"), int):
            count = min(ports, MOST_RESULTS)
        is_variable = any(value.is_variable for value in data)
        results = [_Value(Edge(name, port), False, is_variable) for port in range(count)]
        return [*results, _Value(Edge(name), is_control=True)]

    def _graph(self, operation: Operation, node: Node) -> list[_Value]:
        before, self._last_on_variables = self._last_on_variables, None
        fetched = self._block(operation.regions[0], node.location, before or ())
        self._last_on_variables = before
        self.effects += tuple(value.edge.node for value in fetched if value.is_control)
        return [value for value in fetched if not value.is_control]

    def _island(self, operation: Operation, node: Node) -> list[_Value]:
        before, self._last_on_variables = self._last_on_variables, ()
        start = len(self.nodes)
        results = self._block(operation.regions[0], node.location, node.controls, node.name)
        self._last_on_variables = before
        members = tuple(_last(self.nodes, len(self.nodes) - start))
        if len(members) != 1:
            joined = replace(node, op="NoOp", inputs=(), controls=members + node.controls)
            members = (self._add(node.name, joined),)
        return [*results, _Value(Edge(members[0]), is_control=True)]


def _last(names: dict[str, Node], count: int) -> Iterator[str]:
    return (name for _, name in zip(range(count), reversed(names), strict=False))


def _with_attributes(node: Node, operation: Operation) -> Node:
    attrs = graph_attributes(node.op, operation.attrs, operation.types)
    is_call = node.op.endswith("PartitionedCall")
    gradient = "" if is_call else str(operation.attrs.get("_gradient_op_type", ""))
    return replace(node, attrs=attrs, named_gradient=gradient)


def _without_forwarded_values(condition: Graph, location: Location) -> Graph:
    forwarded = condition.results[1:]
    if forwarded != tuple(map(Edge, condition.params[: len(forwarded)])):
        raise UnsupportedError("a loop's condition may not change the values it hands on", location)
    return replace(condition, results=condition.results[:1])


def _within_modules(operations: Iterable[Operation]) -> Iterator[Operation]:
    for operation in operations:
        if operation.name == "builtin.module":
            for region in operation.regions:
                yield from _within_modules(region.operations)
        else:
            yield operation


def _entry(graph: Graph, arguments: Sequence[Argument], stored: Mapping[Any, Operation]) -> Entry:
    """Makes a function the top-level graph, with typed inputs and variables for its resources."""
    nodes = {
        name: replace(node, location=node.location._replace(function=""))
        for name, node in graph.nodes.items()
    }
    variables, inputs = {}, {}
    for index, (name, argument) in enumerate(zip(graph.params, arguments, strict=True)):
        key, type = f"arg{index}", argument.type
        inputs[key] = Edge(name)
        if _is_variable(type):
            held = type.held or type
            attrs = {"dtype": held.element, "shape": held.shape}
            op = "VariableV2" if type.is_ref else "VarHandleOp"
            saved = stored.get(argument.attrs.get("tf_saved_model.bound_input"))
            variables[name] = _saved_variable(saved) if saved else Variable(key)
        else:
            op, attrs = "Placeholder", {"dtype": type.element, "shape": type.shape}
        nodes[name] = replace(nodes[name], op=op, attrs=attrs)
    declared = (name for name, node in nodes.items() if node.op in VARIABLE_OPS)
    variables = {name: variables.get(name) or Variable(name) for name in declared}
    params = tuple(
        name
        for name in graph.params
        if name not in variables or variables[name].read_value() is None
    )
    outputs = {f"result{index}": edge for index, edge in enumerate(graph.results)}
    return Entry(replace(graph, nodes=nodes, params=params), inputs, outputs, variables)


def _saved_variable(operation: Operation) -> Variable:
    value = operation.attrs.get("value")
    array = value.array if isinstance(value, Tensor) else None
    return Variable(
        str(operation.attrs["sym_name"]), "is_mutable" in operation.attrs, lambda: array
    )


def read_module(text: str, file: str, signature: str | None) -> Source:
    operations = list(_within_modules(parse_operations(text, file)))
    symbols = [
        operation for operation in operations if isinstance(operation.attrs.get("sym_name"), str)
    ]
    stored = {Closure(symbol.attrs["sym_name"]): symbol for symbol in symbols if not symbol.regions}
    functions: dict[str, Graph] = {}
    entries, public = {}, []
    for operation in symbols:
        name, regions = operation.attrs["sym_name"], operation.regions
        if operation.name != "func.func" or not regions or not regions[0].operations:
            continue
        if name in functions:
            raise Error(f"two functions are named {name!r}", operation.location)
        graph = _Function(name, functions, None).convert(regions[0], operation.location)
        functions[name], entries[name] = graph, _entry(graph, regions[0].arguments, stored)
        if operation.attrs.get("sym_visibility", "public") == "public":
            public.append(name)
    return mlir_source(file, functions, entries, public, signature)
