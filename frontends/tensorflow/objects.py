"""The Python objects that a TensorFlow 2 SavedModel describes: variables, constants, functions."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..source.calls import CALL_OPS
from ..source.graph import Edge, Graph
from .restoring import SaveSpec

_TRAINABLE = "trainable_variables"


class Trace(NamedTuple):
    """One traced form of a Python function."""

    function: str
    method: str  # The attribute of the saved object that holds the Python function.
    is_training: bool


def leaves(structure: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of nested lists and dicts in TensorFlow's order, each with its nearest key."""
    match structure.WhichOneof("kind"):
        case "list_value" | "tuple_value" as kind:
            for item in getattr(structure, kind).values:
                yield from leaves(item)
        case "dict_value":
            for name in sorted(structure.dict_value.fields):
                yield from leaves(structure.dict_value.fields[name], name)
        case "named_tuple_value":
            for pair in structure.named_tuple_value.values:
                yield from leaves(pair.value, pair.key)
        case _:
            yield key, structure


def tensor_specs(structure: Any) -> list[tuple[str, Any]]:
    found = [(key, leaf) for key, leaf in leaves(structure) if leaf.HasField("tensor_spec_value")]
    return [(key, leaf.tensor_spec_value) for key, leaf in found]


class Objects:
    """Relates the objects, which go by number, to the nodes of the top-level graph."""

    def __init__(self, proto: Any, graph: Graph, restored: Mapping[str, list[SaveSpec]]) -> None:
        self.nodes = dict(enumerate(proto.nodes))
        self.concrete_functions = proto.concrete_functions
        self._graph = graph
        self._restored = restored

    @functools.cached_property
    def _keys(self) -> dict[int, str]:
        """The checkpoint key of each object, which is its shortest path from the root."""
        paths = {0: ""} if self.nodes else {}
        queue = list(paths)
        for number in queue:
            for child in self.nodes[number].children:
                if child.node_id not in paths and child.node_id in self.nodes:
                    name = child.local_name.replace(".", "..").replace("/", ".S")
                    paths[child.node_id] = f"{paths[number]}{name}/"
                    queue.append(child.node_id)
        return {number: f"{path}.ATTRIBUTES/VARIABLE_VALUE" for number, path in paths.items()}

    @functools.cached_property
    def edges(self) -> dict[int, Edge]:
        """The tensor that stands for each object that has one."""
        restoring = {spec.key: name for name, specs in self._restored.items() for spec in specs}
        edges = {n: Edge(restoring[key]) for n, key in self._keys.items() if key in restoring}
        for number, saved in self.nodes.items():
            if saved.HasField("constant"):
                edges[number] = Edge(saved.constant.operation)
        for node in self._graph.nodes.values():
            for closure in node.closures() if node.op in CALL_OPS else ():
                bound = reversed(self.bound_to(closure.function))
                edges.update(zip(bound, reversed(node.inputs), strict=False))
        return edges

    def bound_to(self, function: str) -> list[int]:
        """The objects that a function's last parameters take."""
        if function not in self.concrete_functions:
            return []
        return list(self.concrete_functions[function].bound_inputs)

    def _variables(self) -> dict[int, str]:
        numbers = [number for number in self.edges if number in self.nodes]
        return {n: self.edges[n].node for n in numbers if self.nodes[n].HasField("variable")}

    def trainable(self) -> list[str]:
        """Names the variables that the root lists as trainable.

        A variable's own flag stays set when Keras freezes its layer. So without such a list, the
        flag counts unless a model or a layer within the root leaves the variable out of its own.
        """
        variables, listed = self._variables(), self._listed(0, _TRAINABLE)
        if listed is None:
            listed = {n for n in variables if self.nodes[n].variable.trainable} - self._frozen()
        return [name for number, name in variables.items() if number in listed]

    def _listed(self, number: int, attribute: str) -> set[int] | None:
        """Returns the objects in a list that is an attribute of an object, if it has that."""
        for child in self.nodes[number].children if number in self.nodes else ():
            if child.local_name == attribute and child.node_id in self.nodes:
                return {member.node_id for member in self.nodes[child.node_id].children}
        return None

    def _frozen(self) -> set[int]:
        held: set[int] = set()
        trained: set[int] = set()
        reached = {0} & self.nodes.keys()
        pending = list(reached)
        while pending:
            number = pending.pop()
            if (listed := self._listed(number, _TRAINABLE)) is not None:
                trained |= listed
                held |= self._listed(number, "variables") or set()
                continue  # Its list holds for the layers within it too.
            children = {child.node_id for child in self.nodes[number].children}
            unseen = [child for child in children if child in self.nodes and child not in reached]
            pending += unseen
            reached.update(unseen)
        return held - trained

    def specs(self) -> dict[str, SaveSpec]:
        keys = self._keys
        return {name: SaveSpec(keys[n]) for n, name in self._variables().items() if n in keys}

    def traces(self) -> list[Trace]:
        """Returns the traces of the saved object's functions, those of `__call__` first."""
        children = self.nodes[0].children if self.nodes else ()
        traces = []
        for child in sorted(children, key=lambda child: child.local_name != "__call__"):
            saved = self.nodes[child.node_id].function if child.node_id in self.nodes else None
            for name in saved.concrete_functions if saved is not None else ():
                if name in self.concrete_functions:
                    arguments = self.concrete_functions[name].canonicalized_input_signature
                    is_training = _is_training(saved.function_spec, arguments)  # type: ignore[union-attr]
                    traces.append(Trace(name, child.local_name, is_training))
        return traces


def _is_training(spec: Any, arguments: Any) -> bool:
    """Whether a trace was made with `training=True`. The arguments are `(args, kwargs)`."""
    if len(arguments.tuple_value.values) != 2:
        return False
    positional, keywords = arguments.tuple_value.values
    described = {pair.key: pair.value for pair in spec.fullargspec.named_tuple_value.values}
    names = [leaf.string_value for _, leaf in leaves(described["args"])] if described else []
    values = positional.tuple_value.values or positional.list_value.values
    given = dict(zip(names[spec.is_method :], values, strict=False))
    given.update(keywords.dict_value.fields)
    return "training" in given and bool(given["training"].bool_value)
