"""Turns a StableHLO module into a source.

A node's op is MLIR's name. Its dialect keeps it apart from the primitive of that name, which has
fewer forms. Regions become functions, tuples are taken apart, and tokens are left out.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...compiler.errors import Error, Location, UnsupportedError, located
from ...compiler.mlir_context import ir
from ...compiler.module import unique_name
from ...compiler.op_names import STOP_MARK
from ...compiler.trees import inner_paths
from ...compiler.types import parse_type
from ..mlir.attributes import Type
from ..source.entries import mlir_source
from ..source.graph import CALL, CORE, Closure, Edge, Entry, Graph, Node, Source, Unreadable
from . import DIALECT
from .attributes import attribute_text, attributes_of, constant_value, flat_types
from .files import Locator, parse_module

_CONSTANTS = ("stablehlo.constant", "chlo.constant", "arith.constant")
_JOIN_OPERANDS = (
    *("stablehlo.tuple", "stablehlo.create_token", "stablehlo.after_all", "tensor.cast"),
    *("sdy.sharding_constraint", "sdy.reshard", "sdy.propagation_barrier", "sdy.sharding_group"),
)
# On scalars these do nothing. Without them, a reduction's body can be applied to whole tensors.
_RESHAPE = ("stablehlo.reshape", "stablehlo.broadcast_in_dim", "stablehlo.transpose")
_PASSED_ON = ("stablehlo.custom_call", "stablehlo.rng_bit_generator")
# JAX spells an argument as Python would: params['h'][5].w.
_ARGUMENT_NAME = re.compile(r'loc\("([^"]+)"\)')
_SUBSCRIPT = re.compile(r"\[('?)(.*?)\1\]")
_WRAPPED_MAIN = "_wrapped_jax_export_main"  # With symbolic sizes, only this one has the names.
# Ops that TensorFlow has too, with the attributes that their regions become.
_CONTROL_FLOW = {
    "stablehlo.while": ("While", ("cond", "body")),
    "stablehlo.if": ("If", ("then_branch", "else_branch")),
}


class _Function:
    """Converts a function, or a region that becomes one."""

    def __init__(
        self,
        name: str,
        functions: dict[str, Graph],
        locator: Locator,
        printer: Any,
        outer: _Function | None = None,
    ) -> None:
        self.name = name
        self.functions = functions
        self.locator = locator
        self.printer = printer  # Knows the names that MLIR prints for values.
        self.outer = outer
        self.nodes: dict[str, Node] = {}
        self.params: list[str] = []
        self.captures: list[Edge] = []
        self._edges: dict[Any, Sequence[Edge]] = {}
        self._taken: set[str] = set()

    def convert(self, region: Any, location: Location) -> Graph:
        if len(region.blocks) != 1:
            raise UnsupportedError("only regions of one block are supported", location)
        block = region.blocks[0]
        for argument in block.arguments:
            self._declare(argument, location)
        *operations, terminator = (operation.operation for operation in block.operations)
        for operation in operations:
            self._define(operation.results, self._operation(operation))
        results = tuple(self._operands(terminator))
        return Graph(self.nodes, tuple(self.params), results)

    def _name_of(self, value: Any) -> str:
        name: str = value.get_name(self.printer).lstrip("%").partition("#")[0]
        return f"v{name}" if name[:1].isdigit() else name

    def _declare(self, value: Any, location: Location) -> None:
        names = [unique_name(self._name_of(value), self._taken) for _ in flat_types(value.type)]
        self.nodes.update({name: Node(name, "Placeholder", location=location) for name in names})
        self.params += names
        self._edges[value] = [Edge(name) for name in names]

    def _define(self, values: Sequence[Any], edges: Sequence[Edge]) -> None:
        remaining = iter(edges)
        for value in values:
            self._edges[value] = list(itertools.islice(remaining, len(flat_types(value.type))))

    def _lookup(self, value: Any) -> Sequence[Edge]:
        if value not in self._edges:
            assert self.outer is not None, "the verifier found every value's definition"
            self.captures += self.outer._lookup(value)
            self._declare(value, Location(self.locator.file))
        return self._edges[value]

    def _operands(self, operation: Any) -> list[Edge]:
        return [edge for operand in operation.operands for edge in self._lookup(operand)]

    def _operation(self, operation: Any) -> Sequence[Edge]:
        operands = self._operands(operation)
        types = tuple(type for result in operation.results for type in flat_types(result.type))
        if operation.name in _JOIN_OPERANDS or _reshapes_scalar(operation, types):
            return operands
        if operation.name == "stablehlo.get_tuple_element":
            whole = operation.operands[0].type
            before = map(whole.get_type, range(attributes_of(operation)["index"]))
            return operands[sum(len(flat_types(member)) for member in before) :]
        if not types:
            return []  # A compiled module is a pure function: it neither prints nor raises.
        name = unique_name(self._name_of(operation.results[0]), self._taken)
        location = self.locator.of(operation.location, name, self.name)
        regions = tuple(self._closure(region, name, location) for region in operation.regions)
        op, attrs = _op_and_attributes(operation, types, regions)
        dialect = DIALECT if op == operation.name else CORE
        self.nodes[name] = Node(name, op, tuple(operands), attrs, (), location, dialect=dialect)
        return [Edge(name, port) for port in range(len(types))]

    def _closure(self, region: Any, holder: str, location: Location) -> Closure:
        inner = _Function(self.name, self.functions, self.locator, self.printer, self)
        graph = inner.convert(region, location)
        # No symbol is spelled like this unless it is in quotes.
        name = f"{self.name}%{holder}#{len(self.functions)}"
        self.functions[name] = graph
        return Closure(name, tuple(inner.captures))


def _reshapes_scalar(operation: Any, types: Sequence[Type]) -> bool:
    is_scalar = operation.name in _RESHAPE and types[0].shape == ()
    return is_scalar and operation.operands[0].type == operation.results[0].type


def _op_and_attributes(
    operation: Any, types: tuple[Type, ...], regions: tuple[Closure, ...]
) -> tuple[str, dict[str, Any]]:
    name = operation.name
    if name in _CONSTANTS:
        return "Const", {"value": constant_value(operation)}
    if name == "stablehlo.convert" and STOP_MARK in operation.attributes:
        return "StopGradient", {}
    if name in _CONTROL_FLOW:
        op, keys = _CONTROL_FLOW[name]
        return op, dict(zip(keys, regions, strict=True))
    if name == "stablehlo.case":
        return "Case", {"branches": regions}
    attrs = attributes_of(operation)
    if name == "func.call":
        return CALL, {"f": attrs["callee"]}
    if name == "sdy.named_computation":
        return CALL, {"f": regions[0]}
    if name in _PASSED_ON:
        attrs["text"] = attribute_text(operation)
    foreign = next((type.element for type in types if isinstance(type.element, str)), None)
    attrs["types"] = types if foreign is None else Unreadable(f"{foreign} is not supported")
    return name, {**attrs, "regions": regions}


def _text_of(attribute: Any) -> str:
    try:
        return str(attribute.value_bytes.decode())
    except UnicodeDecodeError:
        raise Error(f"the module is damaged: the name {attribute!s:.60} is not UTF-8") from None


def _notes(function: Any, key: str, types: Sequence[Any], note: str) -> list[str]:
    """For each tensor among the arguments or results, what gradc noted about it, or nothing."""
    notes = list(function.attributes[key]) if key in function.attributes else [{}] * len(types)
    return [
        _text_of(notes_of_one[note])
        if note in notes_of_one and isinstance(notes_of_one[note], ir.StringAttr)
        else ""
        for notes_of_one, type in zip(notes, types, strict=True)
        for _ in flat_types(type)
    ]


def _names(noted: Sequence[str], prefix: str) -> list[str]:
    taken: set[str] = set()
    return [unique_name(name or f"{prefix}{index}", taken) for index, name in enumerate(noted)]


def _argument_paths(function: Any) -> list[str]:
    """For each tensor among the arguments, the path that JAX left in its location, or nothing."""
    paths = []
    for argument in function.regions[0].blocks[0].arguments:
        match = _ARGUMENT_NAME.fullmatch(str(argument.location))
        path = _SUBSCRIPT.sub(r".\2", match[1]) if match else ""
        paths += [path] * len(flat_types(argument.type))
    return paths


def _entry(function: Any, graph: Graph, paths: Sequence[str]) -> Entry:
    signature = function.attributes["function_type"].value
    inputs = _names(_notes(function, "arg_attrs", signature.inputs, "gradc.name"), "arg")
    outputs = _names(_notes(function, "res_attrs", signature.results, "gradc.name"), "result")
    nodes = dict(graph.nodes)
    types = [flat for type in signature.inputs for flat in flat_types(type)]
    named_shapes = _notes(function, "arg_attrs", signature.inputs, "gradc.shape")
    for name, type, named in zip(graph.params, types, named_shapes, strict=True):
        shape = parse_type(f"f32{named}").shape if named else type.shape
        nodes[name] = replace(nodes[name], attrs={"dtype": type.element, "shape": shape})
    by_index = {f"arg{index}": name for index, name in enumerate(inputs)}
    by_index |= {f"result{index}": name for index, name in enumerate(outputs)}
    names = {*inputs, *outputs}
    synonyms = {index: name for index, name in by_index.items() if index not in names}
    pairs = zip(
        reversed(paths), reversed(inputs), strict=False
    )  # A wrapped main has more in front.
    by_path = {path: name for path, name in pairs if path and path not in by_index}
    by_path |= inner_paths(by_path, {*by_index, *by_path})
    synonyms |= {path: name for path, name in by_path.items() if path not in names}
    return Entry(
        Graph(nodes, graph.params, graph.results),
        dict(zip(inputs, map(Edge, graph.params), strict=True)),
        dict(zip(outputs, graph.results, strict=True)),
        synonyms=synonyms,
    )


def _defined_functions(module: Any) -> list[Any]:
    functions = []
    for view in module.regions[0].blocks[0].operations:
        operation = view.operation
        if operation.name == "builtin.module":
            functions += _defined_functions(operation)
        elif operation.name == "func.func" and len(operation.regions[0].blocks):
            functions.append(operation)
    return functions


def read_stablehlo(contents: str | bytes, file: str, signature: str | None) -> Source:
    locator = Locator(contents, file)
    try:
        return _read_module(parse_module(contents, locator), locator, signature)
    except Error as error:
        raise located(error, Location(file)) from None


def _read_module(module: Any, locator: Locator, signature: str | None) -> Source:
    functions: dict[str, Graph] = {}
    entries, public = {}, []
    defined = _defined_functions(module.operation)
    wrapped = [f for f in defined if _text_of(f.attributes["sym_name"]) == _WRAPPED_MAIN]
    for function in defined:
        notes = function.attributes
        name = _text_of(notes["sym_name"])
        location = locator.of(function.location, function=name)
        if name in functions:
            raise Error(f"two functions are named {name!r}", location)
        converter = _Function(name, functions, locator, ir.AsmState(function, True))
        functions[name] = converter.convert(function.regions[0], location)
        paths = _argument_paths(wrapped[0] if wrapped and name == "main" else function)
        entries[name] = _entry(function, functions[name], paths)
        if "sym_visibility" not in notes or _text_of(notes["sym_visibility"]) == "public":
            public.append(name)
    return mlir_source(locator.file, functions, entries, public, signature)
