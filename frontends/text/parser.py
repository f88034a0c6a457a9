"""Reads a program of the text language into a source graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import lark

from ...compiler import dtypes
from ...compiler.errors import Error, combined, located, note, warn
from ...compiler.module import unique_name
from ...compiler.signatures import find_signature
from ...compiler.sizes import names_in
from ...compiler.types import parse_size
from ..source.graph import Closure, Edge, Graph, Node, Source, Variable
from .expressions import Expressions
from .scope import Definition, Scope
from .syntax import CONSTANTS, Document, Tree, read_name


def parse_program(text: str, file: str) -> Source:
    return _Program(Document(text, file)).read()


class _Program:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.top = Scope()
        self.declared: dict[str, Edge] = {}
        self.variables: dict[str, Variable] = {}
        self.functions: dict[str, Graph] = {}
        self.assigned: set[Edge] = set()
        self.function_names: set[str] = set()
        self.outputs: list[tuple[str, Edge]] = []
        self.errors: list[Error] = []
        self.bound_names: set[str] = set()

    def read(self) -> Source:
        self._statements(self.document.parse().children, self.top)
        self.document.refuse_floor_divisions(self.bound_names)
        if self.errors:
            raise combined(self.errors)
        names = tuple(name for name, _ in self.outputs)
        graph = _graph(self.top, [edge for _, edge in self.outputs])
        bound = {
            name: meaning
            for name, meaning in self.top.bindings.items()
            if isinstance(meaning, Edge)
        }
        aliases = self.declared | {name: bound[name] for name in bound if name not in self.declared}
        file = self.document.file
        return Source(
            file, "text", graph, self.functions, names, aliases, self.variables, is_program=True
        )

    def _statements(self, statements: Sequence[Tree], scope: Scope) -> None:
        for statement in statements:
            try:
                self._statement(statement, scope)
            except Error as error:
                location = self.document.locate(statement)
                self.errors.append(located(error, location))
                # Its names count as bound, so that one mistake gives one message.
                for token in statement.children:
                    if isinstance(token, lark.Token):
                        scope.bindings[read_name(token)] = scope.add(
                            "Placeholder", (), {}, location
                        )

    def _statement(self, statement: Tree, scope: Scope) -> None:
        try:
            getattr(self, f"_{statement.data}")(scope, *statement.children)
        except RecursionError:
            raise Error("an expression is nested too deeply") from None

    def _bind(self, scope: Scope, token: lark.Token, meaning: Any) -> None:
        if token in CONSTANTS:
            raise Error(f"{token} is a literal and cannot be bound", self.document.locate(token))
        self.bound_names.add(read_name(token))
        if token != "_":
            scope.bindings[read_name(token)] = meaning

    def _type_attrs(self, tree: Tree) -> dict[str, Any]:
        dtype_token, *sizes = tree.children
        try:
            dtype = dtypes.parse(str(dtype_token))
        except Error as error:
            raise located(error, self.document.locate(dtype_token)) from None
        return {"dtype": dtype, "shape": tuple(map(self._size, sizes))}

    def _size(self, token: lark.Token) -> int:
        try:
            size = parse_size(token.strip("` "))
        except Error as error:
            raise located(error, self.document.locate(token)) from None
        self.top.size_names.update(names_in(size))
        return size

    def _declaration(
        self, scope: Scope, role: Tree, token: lark.Token, type: Tree, initializer: Tree | None
    ) -> None:
        name, location = read_name(token), self.document.locate(token)
        if name in self.declared:
            first = note("the first is here", scope.nodes[self.declared[name].node].location)
            raise Error(f"{name} is declared twice", location, [first])
        if initializer is not None and role.children[0] == "input":
            raise Error("an input cannot have an initializer", self.document.locate(initializer))
        initial = self._tensors(scope, [] if initializer is None else [initializer])
        edge = self.declared[name] = scope.declare(self._type_attrs(type), location, initial)
        if role.children[0] != "input":
            self.variables[edge.node] = Variable(name, trainable=role.children[0] == "param")
        self._bind(scope, token, edge)

    def _assignment(self, scope: Scope, *children: Any) -> None:
        *targets, tree = children
        reader = Expressions(self.document, scope)
        meanings = reader.unpack(tree, len(targets)) if targets[1:] else [reader.evaluate(tree)]
        for target, meaning in zip(targets, meanings, strict=True):
            self._warn_of_hidden_variable(scope, target, meaning)
            self._bind(scope, target, meaning)

    def _warn_of_hidden_variable(self, scope: Scope, token: lark.Token, meaning: Any) -> None:
        """Warns that `name = value` does not assign the variable of that name."""
        name = read_name(token)
        declared = self.declared.get(name)
        variable = declared and self.variables.get(declared.node)
        if not variable or self.top.bindings.get(name) != declared or declared in self.assigned:
            return
        if scope is not self.top and (name in scope.bindings or variable.trainable):
            return  # A function's own names often repeat those of the weights.
        if isinstance(meaning, Edge) and _is_update(scope.nodes[meaning.node]):
            return
        role = "param" if variable.trainable else "state"
        cause = f"this binds the name {name} to a new value, and the {role} {name} keeps its own"
        warn(f"{cause}; to update it, write Assign({name}, ...)", self.document.locate(token))

    def _effect(self, scope: Scope, call: Tree) -> None:
        node = scope.nodes[Expressions(self.document, scope).effect(call)]
        scope.effects.append(node.name)
        if scope is self.top and _is_update(node):
            self.assigned.update(node.inputs[:1])

    def _tensors(self, scope: Scope, trees: Sequence[Tree]) -> list[Edge]:
        reader = Expressions(self.document, scope)
        return [reader.edge(reader.evaluate(tree), self.document.locate(tree)) for tree in trees]

    def _output(self, scope: Scope, *trees: Tree) -> None:
        names = [read_name(tree.children[0]) for tree in trees]
        self.outputs += zip(names, self._tensors(scope, trees), strict=True)

    def _definition(
        self, outer: Scope, mark: Tree | None, token: lark.Token, *children: Tree
    ) -> None:
        if mark is not None and mark.children[0] != "remat":
            raise Error("the only mark that a def can have is @remat", self.document.locate(mark))
        scope = Scope(outer, read_name(token))
        parameters = [child for child in children if child.data == "parameter"]
        for parameter in parameters:
            name, type = parameter.children
            if read_name(name) in scope.bindings:
                raise Error(f"{name} is a parameter twice", self.document.locate(name))
            attrs = {} if type is None else self._type_attrs(type)
            self._bind(scope, name, scope.declare(attrs, self.document.locate(name)))
        *statements, returned = children[len(parameters) :]
        self._statements(statements, scope)
        results = self._tensors(scope, returned.children)
        name = unique_name(read_name(token), self.function_names)
        self.functions[name] = replace(_graph(scope, results), is_remat=mark is not None)
        closure = Closure(name, tuple(scope.captures))
        self._bind(outer, token, Definition(closure, len(parameters), len(results)))


def _is_update(node: Node) -> bool:
    """Whether the node changes a variable and gives it back, as Assign does."""
    signature = find_signature(node.op)
    return signature is not None and any(result.is_ref for result in signature.results)


def _graph(scope: Scope, results: Sequence[Edge]) -> Graph:
    return Graph(scope.nodes, tuple(scope.params), tuple(results), tuple(scope.effects), True)
