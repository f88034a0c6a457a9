"""Turns the expressions of a syntax tree into nodes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import lark
import numpy as np

from .. import dtypes
from ..errors import Error, Location, counted, located, suggestion
from ..signatures import Argument, find_signature
from ..source import CALL, LITERAL, Edge
from ..subscripts import encode_subscript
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
    return isinstance(meaning, int | float | complex) and not isinstance(meaning, bool)


def _holds_tensor(meaning: Any) -> bool:
    if isinstance(meaning, list):
        return any(map(_holds_tensor, meaning))
    return isinstance(meaning, Edge)


def _as_list(meaning: Any) -> list[Any]:
    return meaning if isinstance(meaning, list) else [meaning]


class Expressions:
    """An expression means an Edge, a Definition, a literal, or a list of these."""

    def __init__(self, document: Document, scope: Scope) -> None:
        self.document = document
        self.scope = scope

    def evaluate(self, tree: Tree) -> Any:
        place = self.document.place(tree)
        try:
            return getattr(self, f"_{tree.data}")(place, *tree.children)
        except Error as error:
            raise located(error, place) from None

    def edge(self, meaning: Any, place: Location) -> Edge:
        """The meaning as a tensor. A list that holds tensors is packed."""
        if isinstance(meaning, Edge):
            return meaning
        if _holds_tensor(meaning):
            return self._node("Pack", meaning, {}, place)
        if isinstance(meaning, Definition):
            raise Error("a function stands where a tensor is needed; call it", place)
        if meaning is None or isinstance(meaning, str | np.dtype):
            raise Error(f"{meaning!s:.40} stands where a tensor is needed", place)
        return self.scope.add(LITERAL, (), {"value": meaning}, place)

    def _node(
        self, op: str, operands: Sequence[Any], attrs: dict[str, Any], place: Location
    ) -> Edge:
        return self.scope.add(op, [self.edge(each, place) for each in operands], attrs, place)

    def _number(self, place: Location, token: str) -> complex:
        if token.endswith("j"):
            return complex(token)
        return int(token) if token.isdecimal() and len(token) < 100 else float(token)

    def _string(self, place: Location, token: str) -> str:
        return unquote(token)

    def _list(self, place: Location, *items: Tree) -> list[Any]:
        return [self.evaluate(item) for item in items]

    def _name(self, place: Location, token: str) -> Any:
        name = read_name(token)
        if token in CONSTANTS:
            return CONSTANTS[token]
        if token in dtypes.BY_NAME and name not in self.scope:
            return dtypes.BY_NAME[token]
        if name not in self.scope:
            raise Error(f"{name!r} is not defined{suggestion(name, self.scope.names())}")
        return self.scope.lookup(name)

    def _unary(self, place: Location, symbol: str, tree: Tree) -> Any:
        operand = self.evaluate(tree)
        if symbol == "-" and _is_number(operand):
            return -operand
        return self._node("Neg" if symbol == "-" else "LogicalNot", [operand], {}, place)

    def _binary(self, place: Location, left: Tree, symbol: str, right: Tree) -> Any:
        # A long sum nests to the left, so it is walked with a loop.
        steps = [(symbol, right, place)]
        while left.data == "binary":
            steps.append((left.children[1], left.children[2], self.document.place(left)))
            left = left.children[0]
        result = self.evaluate(left)
        for symbol, right, place in reversed(steps):
            result = self._apply(symbol, result, self.evaluate(right), place)
        return result

    def _apply(self, symbol: str, left: Any, right: Any, place: Location) -> Any:
        if not (symbol in _ARITHMETIC and _is_number(left) and _is_number(right)):
            return self._node(_BINARY_OPS[symbol], [left, right], {}, place)
        try:
            # In floating point first: that overflows where Python's integers would grow for ever.
            _ARITHMETIC[symbol](left * 1.0, right)
            return _ARITHMETIC[symbol](left, right)
        except (ArithmeticError, TypeError):
            raise Error(f"{left} {symbol} {right} has no finite value", place) from None

    def _ellipsis(self, place: Location) -> Any:
        return Ellipsis

    def _range(self, place: Location, *bounds: Tree | None) -> slice:
        return slice(*(None if bound is None else self.evaluate(bound) for bound in bounds))

    def _subscript(self, place: Location, target: Tree, *items: Tree) -> Edge:
        bounds, masks = encode_subscript([self.evaluate(item) for item in items])
        return self._node("StridedSlice", [self.evaluate(target), *bounds], masks, place)

    def _call(self, place: Location, token: lark.Token, *arguments: Tree) -> Edge:
        name = read_name(token)
        operands, attrs = self._arguments(arguments)
        if name in self.scope and isinstance(definition := self.scope.lookup(name), Definition):
            if attrs or len(operands) != definition.arity:
                expected = counted(definition.arity, "operand")
                raise Error(f"{name} takes {expected} and no attributes")
            return self._node(CALL, operands, {"f": definition.closure}, place)
        if name in _SEED_KEYWORDS:
            return self._derivative(name, operands, attrs, place)
        if name in (CALL, LITERAL):
            raise Error(f"{name!r} is not defined")
        if name == "Const" and len(operands) == 1:
            attrs["value"] = operands.pop()
        attrs = {key: self._attribute(key, value) for key, value in attrs.items()}
        if signature := find_signature(name):
            operands = _flattened(name, signature.operands, operands)
        return self._node(name, operands, attrs, place)

    def _arguments(self, arguments: Sequence[Tree]) -> tuple[list[Any], dict[str, Any]]:
        operands: list[Any] = []
        attrs: dict[str, Any] = {}
        for argument in arguments:
            if argument.data != "keyword":
                if attrs:
                    raise Error("operands come before attributes", self.document.place(argument))
                operands.append(self.evaluate(argument))
                continue
            key = read_name(argument.children[0])
            if key in attrs:
                raise Error(f"attribute {key!r} is given twice", self.document.place(argument))
            attrs[key] = self.evaluate(argument.children[1])
        return operands, attrs

    def _attribute(self, key: str, meaning: Any) -> Any:
        if isinstance(meaning, list):
            return tuple(self._attribute(key, item) for item in meaning)
        if isinstance(meaning, Edge):
            raise Error(f"attribute {key!r} takes a literal, not a tensor; operands go by position")
        return meaning.closure if isinstance(meaning, Definition) else meaning

    def _derivative(
        self, name: str, operands: list[Any], attrs: dict[str, Any], place: Location
    ) -> Edge:
        keyword = _SEED_KEYWORDS[name]
        if len(operands) != 2 or attrs.keys() - {keyword}:
            raise Error(f"write {name}(ys, xs) or {name}(ys, xs, {keyword}=...)")
        ys, xs = map(_as_list, operands)
        if not all(isinstance(x, Edge) for x in xs):
            raise Error(f"{name} is taken with respect to tensors, and a literal is not one")
        seeds = attrs.get(keyword, [])
        seeded = operands[0] if name == "grad" else operands[1]
        # For a lone tensor, a list of numbers is its one seed.
        if keyword in attrs and not isinstance(seeded, list) and not _holds_tensor(seeds):
            seeds = [seeds]
        counts = {"ys": len(ys), "xs": len(xs)}
        return self._node(name, [*ys, *xs, *_as_list(seeds)], counts, place)


def _flattened(op: str, arguments: Sequence[Argument], operands: list[Any]) -> list[Any]:
    """The operands with the members of each list argument laid side by side."""
    if len(operands) != len(arguments):
        names = ", ".join(f"[{each.name}]" if each.count else each.name for each in arguments)
        expected = counted(len(arguments), "operand")
        raise Error(f"{op} takes {expected} ({names}), but was given {len(operands)}")
    lists = [_as_list(given) for each, given in zip(arguments, operands, strict=True) if each.count]
    if len({len(members) for members in lists}) > 1:
        raise Error(f"{op} needs lists of the same length")
    flat = []
    for argument, given in zip(arguments, operands, strict=True):
        flat += _as_list(given) if argument.count else [given]
    return flat
