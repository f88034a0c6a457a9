"""The untyped graph that every reader produces.

Nodes refer to each other by name, so a graph may come in any order and may hold the cycles of
TensorFlow 1 loops. Importing (`frontends/importer`) turns it into the typed IR.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ...compiler.dtypes import Array
from ...compiler.errors import NOWHERE, Location

# The dialect of the IR's own ops, which are TensorFlow's and the primitives, and of the nodes that
# hold a graph together. A format whose ops mean something else has a dialect of its own.
CORE = "core"
# Ops that only readers make. No TensorFlow op starts with a lowercase letter.
LITERAL = "literal"  # An untyped number or nested list, in the attribute `value`.
CALL = "call"  # Calls the closure in the attribute `f`.

VARIABLE_OPS = ("Variable", "VariableV2", "VarHandleOp")


class Edge(NamedTuple):
    """One result of a node."""

    node: str
    port: int = 0

    def __str__(self) -> str:
        return f"{self.node}:{self.port}" if self.port else self.node


class Closure(NamedTuple):
    """A function as an attribute. `captures` feed its last parameters."""

    function: str
    captures: tuple[Edge, ...] = ()


@dataclass(frozen=True)
class Unreadable:
    """An attribute that gradc cannot hold. It is an error only if its node is needed."""

    reason: str


@dataclass(frozen=True, slots=True)
class Node:
    """An op whose types are not known yet.

    A dtype attribute is a NumPy dtype, or a name such as "resource" where there is none. A shape
    attribute is a tuple with -1 for an unknown size, or None for an unknown rank.
    """

    name: str
    op: str
    inputs: tuple[Edge, ...] = ()
    attrs: Mapping[str, Any] = field(default_factory=dict)
    controls: tuple[str, ...] = ()
    location: Location = NOWHERE
    results_read: int = 0  # How many results the file takes the op to have, at least.
    named_gradient: str = ""  # The name of a custom gradient whose code is not in the file.
    dialect: str = CORE

    @property
    def core_op(self) -> str:
        """The op, or nothing if it is another dialect's, whatever it is called there."""
        return self.op if self.dialect == CORE else ""

    def closures(self) -> Iterator[Closure]:
        for attr in self.attrs.values():
            if isinstance(attr, Closure):
                yield attr
            elif type(attr) is tuple and attr and isinstance(attr[0], Closure):
                yield from attr

    def edges(self) -> tuple[Edge, ...]:
        """Every tensor that the node reads, those that its functions capture too."""
        if not self.attrs:
            return self.inputs
        return self.inputs + tuple(edge for closure in self.closures() for edge in closure.captures)

    def dependencies(self) -> list[str]:
        """The nodes that must run before this one."""
        return [edge.node for edge in self.edges()] + list(self.controls)

    def redirected(self, edges: Mapping[Edge, Edge], controls: Mapping[str, str]) -> Node:
        """The node, reading other tensors and waiting for other nodes."""

        def redirect(item: Any) -> Any:
            if isinstance(item, Edge):
                return edges.get(item, item)
            if isinstance(item, Closure):
                return Closure(item.function, redirect(item.captures))
            return tuple(map(redirect, item)) if type(item) is tuple else item

        attrs = self.attrs
        if len(self.edges()) > len(self.inputs):
            attrs = {key: redirect(value) for key, value in attrs.items()}
        waits = tuple(controls.get(name, name) for name in self.controls)
        return replace(self, inputs=redirect(self.inputs), attrs=attrs, controls=waits)


@dataclass(frozen=True)
class Graph:
    """The top-level graph of a file, or the body of a function."""

    nodes: Mapping[str, Node]
    # Placeholder nodes that are arguments whether or not they are used, in order.
    params: tuple[str, ...] = ()
    results: tuple[Edge, ...] = ()
    # Nodes that run for their effect on state, although no result reads them.
    effects: tuple[str, ...] = ()
    # A program's statements all run, in order. A graph's nodes are ordered by their edges alone.
    is_sequential: bool = False
    is_remat: bool = False  # Whether a backward pass computes the function again.


@dataclass(frozen=True)
class Variable:
    """What a file says about a variable besides its node."""

    name: str
    trainable: bool = True
    # A value is read only if an output needs it.
    read_value: Callable[[], Array | None] = lambda: None


@dataclass(frozen=True)
class Entry:
    """A way to call a file: a signature of a SavedModel, or a function of an MLIR module."""

    graph: Graph
    inputs: Mapping[str, Edge]
    outputs: Mapping[str, Edge]
    variables: Mapping[str, Variable] = field(default_factory=dict)
    # Other names of inputs and outputs, such as `arg0` for one that the file calls `x`.
    synonyms: Mapping[str, str] = field(default_factory=dict)
    is_for_serving: bool = False  # Whether it is known to be traced for inference.


@dataclass(frozen=True)
class Source:
    """Everything that was read from one file."""

    file: str
    format: str  # To show to the user. What depends on it has a field of its own.
    graph: Graph
    functions: Mapping[str, Graph] = field(default_factory=dict)
    # One name for each of graph.results.
    output_names: tuple[str, ...] = ()
    # Names for tensors besides those of their nodes, such as a signature's keys.
    aliases: Mapping[str, Edge] = field(default_factory=dict)
    # By the name of the node that declares the variable.
    variables: Mapping[str, Variable] = field(default_factory=dict)
    entries: Mapping[str, Entry] = field(default_factory=dict)
    entry: str = ""  # The one that the fields above describe, if one has been chosen.
    # Whether it was written as statements. They declare its inputs and name its values, and the
    # names of its nodes are made up.
    is_program: bool = False
    is_library: bool = False  # Whether each entry is a function, with a fixed list of arguments.
    # Opens the file that holds the variables' values, if the format keeps them apart.
    find_checkpoint: Callable[[], Path | None] | None = None
    # The files besides `file` that the graph's values are kept in.
    data_files: Callable[[], Sequence[Path]] = tuple
    # Other names of variables, such as the path of its layer for one whose name was made up.
    synonyms: Mapping[str, str] = field(default_factory=dict)
