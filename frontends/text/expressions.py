"""Turns the expressions of a syntax tree into nodes."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import lark
import numpy as np

from ...compiler import dtypes, literals
from ...compiler.errors import Error, Location, counted, located, suggestion, warn
from ...compiler.limits import MOST_RESULTS
from ...compiler.op_names import CUSTOM_GRADIENT
from ...compiler.plugin_names import ir_name
from ...compiler.signatures import Argument, Attribute, Signature, find_signature
from ...compiler.sizes import Size, is_symbolic
from ...compiler.subscripts import encode_subscript
from ...compiler.types import parse_size
from ..source.graph import CALL, LITERAL, Edge
from .scope import Definition, Scope
from .syntax import CONSTANTS, Document, Tree, read_name, unquote

_BINARY_OPS = {
    "+": "AddV2",
    "-": "Sub",
    "*": "Mul",
    "/": "RealDiv",
    "%": "FloorMod",
    "**": "Pow",
    "<": "Less",
    "<=": "LessEqual",
    ">": "Greater",
    ">=": "GreaterEqual",
    "==": "Equal",
    "!=": "NotEqual",
    "&": "LogicalAnd",
    "|": "LogicalOr",
    "@": "@",
}
# Arithmetic on two numbers gives a number, so that `x * (1 / 3)` works for any float dtype.
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "**": operator.pow,
}
_SEED_KEYWORDS = {"grad": "grad_ys", "jvp": "tangents"}


def _is_number(meaning: Any) -> bool:
    return isinstance(meaning, int | float | complex | Size) and not isinstance(meaning, bool)


def _is_numeric(meaning: Any) -> bool:
    return all(map(_is_numeric, meaning)) if isinstance(meaning, list) else _is_number(meaning)


def _negated(meaning: Any) -> Any:
    return list(map(_negated, meaning)) if isinstance(meaning, list) else -meaning


def _size_arithmetic(symbol: str, left: Any, right: Any) -> Any:
    are_whole = isinstance(left, int | Size) and isinstance(right, int | Size)
    if not are_whole or symbol in ("/", "**") or (symbol == "%" and right == 0):
        raise Error(f"{left} {symbol} {right} is not a size; Cast a size to compute with floats")
    return _ARITHMETIC[symbol](left, right)


def _holds_tensor(meaning: Any) -> bool:
    if isinstance(meaning, list):
        return any(map(_holds_tensor, meaning))
    return isinstance(meaning, Edge)


def _as_list(meaning: Any) -> list[Any]:
    return meaning if isinstance(meaning, list) else [meaning]


class Results(list[Edge]):
    """The results of a call that gives a list of tensors."""

    def __init__(self, node: str, count: int) -> None:
        super().__init__(Edge(node, port) for port in range(count))
        self.node = node


def _results(first: Edge, count: int) -> Edge | Results:
    return Results(first.node, count) if count > 1 else first


class Expressions:
    """An expression means an Edge, a Definition, a literal, or a list of these."""

    def __init__(self, document: Document, scope: Scope) -> None:
        self.document = document
        self.scope = scope

    def evaluate(self, tree: Tree) -> Any:
        location = self.document.locate(tree)
        try:
            return getattr(self, f"_{tree.data}")(location, *tree.children)
        except Error as error:
            raise located(error, location) from None

    def unpack(self, tree: Tree, count: int) -> list[Any]:
        """What `count` names on the left of an assignment stand for."""
        location = self.document.locate(tree)
        if tree.data == "call":
            meaning = self._call(location, *tree.children, targets=count)
        else:
            meaning = self.evaluate(tree)
        if isinstance(meaning, list):
            if len(meaning) != count:
                raise Error(f"this gives {counted(len(meaning), 'value')}, not {count}", location)
            return meaning
        if tree.data != "call":
            raise Error("only a call or a list can give several values", location)
        node = self.scope.nodes[meaning.node]
        self.scope.nodes[node.name] = replace(node, results_read=count)
        return Results(node.name, count)

    def effect(self, call: Tree) -> str:
        """Adds a call whose results are dropped, and returns its node."""
        location = self.document.locate(call)
        try:
            return self._call(location, *call.children, drops_results=True).node
        except Error as error:
            raise located(error, location) from None

    def edge(self, meaning: Any, location: Location) -> Edge:
        """The meaning as a tensor. A list that holds tensors is packed."""
        if isinstance(meaning, Edge):
            return meaning
        if _holds_tensor(meaning):
            return self._node("Pack", meaning, {}, location)
        if isinstance(meaning, Definition):
            raise Error("a function stands where a tensor is needed; call it", location)
        if meaning is None or isinstance(meaning, str | np.dtype):
            shown = dtypes.name_of(meaning) if isinstance(meaning, np.dtype) else repr(meaning)
            raise Error(f"{shown:.40} stands where a tensor is needed", location)
        try:
            literals.default_dtype(meaning)
        except Error as error:
            raise located(error, location) from None
        return self.scope.add(LITERAL, (), {"value": meaning}, location)

    def _node(
        self, op: str, operands: Sequence[Any], attrs: dict[str, Any], location: Location
    ) -> Edge:
        return self.scope.add(
            op, [self.edge(operand, location) for operand in operands], attrs, location
        )

    def _number(self, location: Location, token: str) -> complex:
        if token.endswith("j"):
            return complex(token)
        # No integer dtype holds more than 64 bits.
        is_whole = token.replace("_", "").isdecimal() and float(token) <= 2**64
        return int(token.lstrip("0_") or 0) if is_whole else float(token)

    def _string(self, location: Location, token: str) -> str:
        return unquote(token)

    def _list(self, location: Location, *items: Tree) -> list[Any]:
        return [self.evaluate(item) for item in items]

    def _name(self, location: Location, token: str) -> Any:
        name = read_name(token)
        if token in CONSTANTS:
            return CONSTANTS[token]
        if token in dtypes.BY_NAME and name not in self.scope:
            return dtypes.BY_NAME[token]
        if name not in self.scope and self._spells_size(name):
            return parse_size(name)
        if name not in self.scope:
            raise Error(f"{name!r} is not defined{suggestion(name, self.scope.names())}")
        return self.scope.lookup(name)

    def _spells_size(self, name: str) -> bool:
        """Whether a name is arithmetic on named sizes. One that divides stands in backquotes."""
        words = re.findall(r"[^\W\d]\w*", name)
        return bool(words) and self.scope.size_names.issuperset(words)

    def _unary(self, location: Location, symbol: str, tree: Tree) -> Any:
        operand = self.evaluate(tree)
        if symbol == "+":
            return operand
        if symbol == "-" and _is_numeric(operand):
            return _negated(operand)
        return self._node("Neg" if symbol == "-" else "LogicalNot", [operand], {}, location)

    def _binary(self, location: Location, left: Tree, symbol: str, right: Tree) -> Any:
        # A long sum nests to the left, so it is walked with a loop.
        steps = [(symbol, right, location)]
        while left.data == "binary":
            steps.append((left.children[1], left.children[2], self.document.locate(left)))
            left = left.children[0]
        result = self.evaluate(left)
        for symbol, right, location in reversed(steps):
            result = self._apply(symbol, result, self.evaluate(right), location)
        return result

    def _apply(self, symbol: str, left: Any, right: Any, location: Location) -> Any:
        if not (symbol in _ARITHMETIC and _is_number(left) and _is_number(right)):
            return self._node(_BINARY_OPS[symbol], [left, right], {}, location)
        if is_symbolic(left) or is_symbolic(right):
            return _size_arithmetic(symbol, left, right)
        is_imaginary = isinstance(right, complex) and right.real == 0
        if symbol in ("+", "-") and is_imaginary and not isinstance(left, complex):
            # Adding would lose the sign of a zero, which picks the side of a branch cut.
            return complex(left, right.imag if symbol == "+" else -right.imag)
        try:
            # In floating point first: that overflows where Python's integers would grow for ever.
            _ARITHMETIC[symbol](left * 1.0, right)
            return _ARITHMETIC[symbol](left, right)
        except (ArithmeticError, TypeError):
            raise Error(f"{left} {symbol} {right} has no finite value", location) from None

    def _ellipsis(self, location: Location) -> Any:
        return Ellipsis

    def _range(self, location: Location, *bounds: Tree | None) -> slice:
        return slice(*(None if bound is None else self.evaluate(bound) for bound in bounds))

    def _subscript(self, location: Location, target: Tree, *items: Tree) -> Any:
        whole, subscript = self.evaluate(target), [self.evaluate(item) for item in items]
        if any(isinstance(item, list | float | complex | bool | str) for item in subscript):
            raise Error("a subscript takes integers and ranges; to pick several, use GatherV2")
        if isinstance(whole, list) and len(subscript) == 1 and isinstance(subscript[0], int):
            if not -len(whole) <= subscript[0] < len(whole):
                raise Error(f"a list of {len(whole)} has no item {subscript[0]}")
            return whole[subscript[0]]
        bounds, masks = encode_subscript(subscript)
        return self._node("StridedSlice", [whole, *bounds], masks, location)

    def _call(
        self,
        location: Location,
        token: lark.Token,
        *arguments: Tree,
        targets: int = 1,
        drops_results: bool = False,
    ) -> Edge | Results:
        name = read_name(token)
        signature = None if self.scope.defines(name) else find_signature(ir_name(name))
        operands, attrs = self._arguments(arguments, signature)
        if signature and not drops_results:
            _warn_of_unbound_results(signature, operands, attrs, targets, location)
        if not isinstance(attrs.get("gradient"), Definition):
            return self._plain_call(location, name, operands, attrs, targets)
        backward = attrs.pop("gradient")
        first = self._plain_call(location, name, operands, attrs, targets)
        ys = first if isinstance(first, list) else Results(first.node, targets)
        return self._with_gradient(ys, backward, location)

    def _with_gradient(
        self, ys: Results, backward: Definition, location: Location
    ) -> Edge | Results:
        """Attaches `backward`, which takes the cotangents, the call's operands and its results."""
        operands = self.scope.nodes[ys.node].inputs
        readable = [*operands, *ys]
        if not len(ys) <= backward.arity <= len(ys) + len(readable):
            raise Error(
                f"the gradient must take {counted(len(ys), 'cotangent')}, and may then take "
                f"{counted(len(operands), 'operand')} and {counted(len(ys), 'result')}"
            )
        if backward.result_count > len(operands):
            given = counted(backward.result_count, "cotangent")
            raise Error(f"the gradient returns {given} for {counted(len(operands), 'operand')}")
        xs, read = operands[: backward.result_count], readable[: backward.arity - len(ys)]
        attrs = {"ys": len(ys), "xs": len(xs), "backward": backward.closure}
        return _results(self._node(CUSTOM_GRADIENT, [*ys, *xs, *read], attrs, location), len(ys))

    def _plain_call(
        self,
        location: Location,
        name: str,
        operands: list[Any],
        attrs: dict[str, Any],
        targets: int,
    ) -> Edge | Results:
        if name in self.scope and isinstance(definition := self.scope.lookup(name), Definition):
            if attrs or len(operands) != definition.arity:
                expected = counted(definition.arity, "operand")
                raise Error(f"{name} takes {expected} and no attributes")
            first = self._node(CALL, operands, {"f": definition.closure}, location)
            return _results(first, definition.result_count)
        if name in _SEED_KEYWORDS:
            return self._derivative(name, operands, attrs, location)
        op = ir_name(name)
        signature = find_signature(op)
        if name in self.scope and signature is None:
            raise Error(f"{name} is not a function")
        if name == self.scope.function and signature is None:
            raise Error(f"{name} cannot call itself; write the loop with While")
        if name in (CALL, LITERAL):
            raise Error(f"{name!r} is not defined")
        if name == "Const" and len(operands) == 1:
            attrs["value"] = operands.pop()
        attrs = {key: self._attribute(key, value) for key, value in attrs.items()}
        count = 1
        if signature:
            operands = _flattened(name, signature.operands_given(len(operands)), operands)
            if key := _length_attribute(signature):
                if key not in attrs and targets == 1:
                    raise Error(f"{name} gives a list: bind a name to each item, or give {key}=")
                count = signature.attributes[key].checked(attrs.setdefault(key, targets))
        if count > MOST_RESULTS:
            raise Error(f"{name} cannot give more than {MOST_RESULTS:,} results")
        return _results(self._node(op, operands, attrs, location), count)

    def _arguments(
        self, arguments: Sequence[Tree], signature: Signature | None
    ) -> tuple[list[Any], dict[str, Any]]:
        operands: list[Any] = []
        attrs: dict[str, Any] = {}
        for argument in arguments:
            if argument.data != "keyword":
                if attrs:
                    raise Error("operands come before attributes", self.document.locate(argument))
                operands.append(self.evaluate(argument))
                continue
            key = read_name(argument.children[0])
            if key in attrs:
                raise Error(f"attribute {key!r} is given twice", self.document.locate(argument))
            if signature and key in signature.attributes:
                self._refuse_bare_string(signature.attributes[key], argument.children[1])
            attrs[key] = self.evaluate(argument.children[1])
        return operands, attrs

    def _refuse_bare_string(self, attribute: Attribute, tree: Tree) -> None:
        if attribute.kind == "string" and tree.data == "name":
            name = read_name(tree.children[0])
            if name not in self.scope:
                advice = f'a string goes in quotes, as in {attribute.name}="{name}"'
                raise Error(f"{name!r} is not defined; {advice}", self.document.locate(tree))

    def _attribute(self, key: str, meaning: Any) -> Any:
        if isinstance(meaning, list):
            return tuple(self._attribute(key, item) for item in meaning)
        if isinstance(meaning, Edge):
            raise Error(f"attribute {key!r} takes a literal, not a tensor; operands go by position")
        return meaning.closure if isinstance(meaning, Definition) else meaning

    def _derivative(
        self, name: str, operands: list[Any], attrs: dict[str, Any], location: Location
    ) -> Edge | Results:
        keyword = _SEED_KEYWORDS[name]
        if len(operands) != 2 or attrs.keys() - {keyword}:
            raise Error(f"write {name}(ys, xs) or {name}(ys, xs, {keyword}=...)")
        ys, xs = map(_as_list, operands)
        if not ys or not xs:
            raise Error(f"{name} needs at least one tensor in each list")
        if not all(isinstance(x, Edge) for x in xs):
            raise Error(f"{name} is taken with respect to tensors; make a literal one with Const")
        seeds = attrs.get(keyword, [])
        seeded = operands[0] if name == "grad" else operands[1]
        # For a lone tensor, a list of numbers is its one seed.
        if keyword in attrs and not isinstance(seeded, list) and not _holds_tensor(seeds):
            seeds = [seeds]
        counts = {"ys": len(ys), "xs": len(xs)}
        first = self._node(name, [*ys, *xs, *_as_list(seeds)], counts, location)
        return _results(first, len(xs) if name == "grad" else len(ys))


def _warn_of_unbound_results(
    signature: Signature,
    operands: list[Any],
    attrs: dict[str, Any],
    targets: int,
    location: Location,
) -> None:
    """Warns if a loop, a branch or another op that gives a list has more results than names."""
    if len(signature.results) != 1 or not signature.results[0].count or not operands:
        return
    if signature.results[0].count in signature.inferred:
        count = len(_as_list(operands[-1]))
    else:
        values = (item for value in attrs.values() for item in _as_list(value))
        count = next((value.result_count for value in values if isinstance(value, Definition)), 0)
    if count > targets:
        taken = "the first is" if targets == 1 else f"the first {targets} are"
        advice = "bind a name to each, or _ to drop one"
        warn(f"{signature.name} gives {count} results, and only {taken} taken; {advice}", location)


def _length_attribute(signature: Signature) -> str | None:
    """For an op such as Split, the attribute that says how many results it has."""
    key = signature.results[0].count if len(signature.results) == 1 else ""
    is_free = key and key not in signature.inferred and signature.attributes[key].kind == "int"
    return key if is_free else None


def _flattened(op: str, arguments: Sequence[Argument], operands: list[Any]) -> list[Any]:
    """The operands with the members of each list argument laid side by side."""
    if len(operands) != len(arguments):
        names = ", ".join(
            f"[{argument.name}]" if argument.count else argument.name for argument in arguments
        )
        expected = counted(len(arguments), "operand")
        raise Error(f"{op} takes {expected} ({names}), but was given {len(operands)}")
    lists = [
        _as_list(given)
        for argument, given in zip(arguments, operands, strict=True)
        if argument.count
    ]
    if len({len(members) for members in lists}) > 1:
        raise Error(f"{op} needs lists of the same length")
    flat = []
    for argument, given in zip(arguments, operands, strict=True):
        flat += _as_list(given) if argument.count else [given]
    return flat
