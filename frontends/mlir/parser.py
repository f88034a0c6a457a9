"""Parses MLIR text into a tree of operations.

jaxlib's parser does not know the syntax of `tf_executor`, and loses the places of operations.
This one reads the generic form of any op, and the custom forms that TensorFlow's files use.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...compiler.errors import Error, Location, UnsupportedError
from .attributes import SYMBOL, AttributeParser, Type
from .scanner import STRING, WORD, unquoted

_VALUE = r"%[\w$.\-]+"
_RESULTS = re.compile(rf"{_VALUE}(?::\d+)?(?:\s*,\s*{_VALUE}(?::\d+)?)*\s*=")
_FULL_NAMES = {
    "module": "builtin.module",
    "func": "func.func",
    "return": "func.return",
    "call": "func.call",
    "constant": "arith.constant",
}


class Use(NamedTuple):
    """`%name#port`."""

    name: str
    port: int
    location: Location


class Argument(NamedTuple):
    name: str
    type: Type
    attrs: Mapping[str, Any]
    location: Location


class Region(NamedTuple):
    arguments: Sequence[Argument]
    operations: Sequence[Operation]


@dataclass(frozen=True)
class Operation:
    name: str
    location: Location
    operands: Sequence[Use] = ()
    attrs: Mapping[str, Any] = field(default_factory=dict)
    regions: Sequence[Region] = ()
    types: Sequence[Type] = ()  # Of the results, where the syntax lists them.
    results: Sequence[tuple[str, int]] = ()  # As in `%name:count`.


def parse_operations(text: str, file: str) -> list[Operation]:
    parser = _Parser(text, file)
    try:
        return parser.top_level()
    except RecursionError:
        raise Error("the file is nested too deeply", parser.location()) from None


class _Parser(AttributeParser):
    def top_level(self) -> list[Operation]:
        operations = []
        while not self.at_end() and not self.at("{-#"):
            if alias := self.match(f"[#!]{WORD}"):
                self.expect("=")
                self.match(r"type\b")
                self.aliases[alias] = self.attribute() if alias[0] == "#" else self.type()
            else:
                operations.append(self._operation())
        return operations

    def _operation(self) -> Operation:
        results = []
        if self.at("%"):
            results = self.separated(self._result)
            self.expect("=")
        location = self.location()
        name = self.take(f"{STRING}|{WORD}", "an operation")
        operation = Operation(
            _FULL_NAMES.get(name, unquoted(name)), location._replace(width=len(name))
        )
        parts = self._generic() if name.startswith('"') else self._custom(operation)
        self._skip_location()
        return replace(operation, results=results, **parts)

    def _result(self) -> tuple[str, int]:
        name = self.take(_VALUE, "a result's name")
        return name, int(self.take(r"\d{1,6}", "a count")) if self.accept(":") else 1

    def _use(self) -> Use:
        location = self.location()
        name = self.take(_VALUE, "a value such as %0")
        index = self.match(r"#\d{1,6}")[1:]
        return Use(name, int(index or 0), location._replace(width=len(name)))

    def _uses(self) -> list[Use]:
        return self.separated(self._use) if self.at("%") else []

    def _at_results(self) -> bool:
        return _RESULTS.match(self.text, self.position) is not None

    def _skip_location(self) -> None:
        if self.match(r"loc(?=\s*\()"):
            self.bracketed()

    def _argument(self) -> Argument:
        location = self.location()
        if name := self.match(_VALUE):
            self.expect(":")
        argument = Argument(
            name, self.type(), self.dictionary(), location._replace(width=len(name))
        )
        self._skip_location()
        return argument

    def _region(self, arguments: Sequence[Argument] = ()) -> Region:
        self.expect("{")
        if self.match(r"\^[\w$.\-]+"):
            arguments = self.listed("()", self._argument) if self.at("(") else arguments
            self.expect(":")
        operations = []
        while not self.accept("}"):
            if self.at("^"):
                raise UnsupportedError("a region may have only one block", self.location())
            operations.append(self._operation())
        return Region(arguments, operations)

    def _generic(self) -> dict[str, Any]:
        operands, attrs = self.listed("()", self._use), {}
        if self.accept("<"):
            attrs = self.dictionary()
            self.expect(">")
        regions = self.listed("()", self._region) if self.at("(") else []
        attrs |= self.dictionary()
        self.expect(":")
        types = self.function_type()[1]
        return {"operands": operands, "attrs": attrs, "regions": regions, "types": types}

    def _custom(self, operation: Operation) -> dict[str, Any]:
        """Parses the parts of an op that has a syntax of its own."""
        match operation.name:
            case "builtin.module":
                self.match(SYMBOL)
                return {"attrs": self._keyword_attributes(), "regions": [self._region()]}
            case "func.func":
                return self._function()
            case "func.call":
                callee = {"callee": self.attribute()}
                parts = self._generic()
                return parts | {"attrs": parts["attrs"] | callee}
            case "arith.constant":
                return {"attrs": self.dictionary() | {"value": self.attribute()}}
            case "tensor.cast":
                parts = self._plain()
                self.expect("to")
                return parts | {"types": [self.type()]}
            case "tf_executor.graph" | "tf_executor.island":
                return self._island(operation.location)
            case name if name == "func.return" or name.startswith("tf_executor."):
                return self._plain()
        message = f"unsupported op {operation.name}; gradc reads the ops of TensorFlow's dialect"
        raise UnsupportedError(f'{message}, written like "tf.Add"(%x, %y)', operation.location)

    def _keyword_attributes(self) -> dict[str, Any]:
        return self.dictionary() if self.match(r"attributes\b") else {}

    def _function(self) -> dict[str, Any]:
        visibility = self.match(r"(?:public|private|nested)\b") or "public"
        name = unquoted(self.take(SYMBOL, "a function's name such as @main")[1:])
        arguments = self.listed("()", self._argument)
        if self.accept("->"):
            if self.at("("):
                self.bracketed()
            else:
                self.type()
        attrs = {"sym_name": name, "sym_visibility": visibility} | self._keyword_attributes()
        return {"attrs": attrs, "regions": [self._region(arguments)] if self.at("{") else []}

    def _island(self, location: Location) -> dict[str, Any]:
        controls = self.listed("()", self._use) if self.at("(") else []
        if self.match(r"wraps\b"):
            wrapped = self._operation()
            count = len(wrapped.types)
            uses = [Use("%:wrapped", index, location) for index in range(count)]
            wrapped = replace(wrapped, results=[("%:wrapped", count)])
            region = Region((), [wrapped, Operation("tf_executor.yield", location, uses)])
        else:
            region = self._region()
        return {"operands": controls, "regions": [region], "attrs": self.dictionary()}

    def _plain(self) -> dict[str, Any]:
        """Parses operands, perhaps keywords, then types, with attributes before or after those."""
        operands = self.listed("[]", self._use) if self.at("[") else []
        # With no operands, the next value is the result of the next op.
        if not self._at_results():
            operands += self._uses()
        attrs: dict[str, Any] = {}
        if self.match(r"frame\b"):
            attrs["frame_name"] = self.attribute()
            self.match(r"parallel_iterations\s+\d+")
            attrs["is_constant"] = bool(self.match(r"constant\b"))
        elif self.match(r"of\b"):
            attrs["num_outs"] = int(self.take(r"\d{1,6}\b", "a number of ports"))
            if self.at("("):
                operands += self.listed("()", self._use)
        attrs |= self.dictionary()
        if self.match(r":(?=\s*\()"):
            self.function_type()
        elif self.accept(":"):
            self.separated(self.type)
        return {"operands": operands, "attrs": attrs | self.dictionary()}
