"""The parameters of the module that is being imported: inputs, variables and the random seed."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import Error
from ...compiler.ir import Value, live_ops, values_read
from ...compiler.limits import check_shape
from ...compiler.module import Module, Parameter, Role, canonical_name, unique_name
from ...compiler.sizes import named, surely_less
from ...compiler.types import TensorType
from ...lowering.bounded.policy import Bounding
from ...lowering.builder import Builder
from ..source.graph import Node, Source, Variable
from .binding import Bound
from .compile_time import Literal, Resource, Store


def declared_type(node: Node, name: str, leading: str = "batch") -> TensorType:
    """Returns the type that a node declares, with a name for each unknown size.

    The first size is named `leading`, and any other after the input and the axis.
    """
    dtype, shape = node.attrs.get("dtype"), node.attrs.get("shape")
    if dtype is None:
        raise Error("this needs a type, such as f32[8,3]", node.location)
    if not dtypes.is_supported(dtype):
        advice = "feed a numeric tensor that is computed from it instead"
        message = f"input {name!r} has type {dtype}, which is not supported; {advice}"
        raise Error(message, node.location)
    if not isinstance(shape, tuple):
        example = f"--input '{name}={dtypes.name_of(dtype)}[1,8]'"
        message = f"the shape of input {name!r} is of unknown rank; give it, as in {example}"
        raise Error(message, node.location)
    try:
        check_shape(shape)
    except Error as error:
        raise Error(f"{name!r} {error.message}", node.location) from None
    stem = re.sub(r"\W|^(?=\d)", "_", canonical_name(name))
    sizes = (
        named(leading if leading and axis == 0 else f"{stem}_{axis}")
        if surely_less(size, 0)
        else size
        for axis, size in enumerate(shape)
    )
    return TensorType(dtype, tuple(sizes))


class Interface:
    """Parameters are declared as their nodes are met, and those that end up unused are dropped."""

    def __init__(self, source: Source, bound: Bound, bounding: Bounding | None = None) -> None:
        self.source = source
        self.bound = bound
        self.builder = Builder(bounding=bounding)
        self.store = Store()
        self.parameters: dict[Value, Parameter] = {}
        self.variables: dict[str, Resource] = {}
        self.draws = Resource("draws", Literal(0))  # How many random ops have run.
        self.initial_values: dict[Value, Array] = {}  # What initializers have computed.
        self._by_node: dict[str, Value] = {}
        self._seed: Value | None = None
        self._aliases = {e.node: name for name, e in reversed(list(source.aliases.items()))}

    def _declare(self, parameter: Parameter, type: TensorType, node: str = "") -> Value:
        param = self.builder.parameter(type, parameter.name)
        self.parameters[param] = parameter
        self._by_node[node] = param
        return param

    def input(self, node: Node) -> Value:
        name = self.bound.fed.get(node.name) or self._aliases.get(node.name, node.name)
        parameter = Parameter(name, location=node.location)
        return self._declare(parameter, declared_type(node, name), node.name)

    def optional_input(self, node: Node, default: Array) -> Value:
        name = self.bound.optional[node.name]
        parameter = Parameter(name, Role.STATE, default, node.location, is_optional_input=True)
        return self._declare(parameter, TensorType(default.dtype, default.shape), node.name)

    def variable(self, node: Node, computed: Array | None = None) -> Resource:
        """The variable that a node declares. Nodes with one `shared_name` declare the same."""
        key = node.attrs.get("shared_name") or node.name
        if key not in self.variables:
            facts = self.source.variables.get(node.name) or Variable(node.name)
            name = self.bound.fed.get(node.name, facts.name)
            value = None
            if node.name not in self.bound.fed:
                value = facts.read_value() if computed is None else computed
            type = (
                declared_type(node, name, "")
                if value is None
                else TensorType(value.dtype, value.shape)
            )
            is_trainable = facts.trainable and dtypes.is_inexact(type.dtype)
            role = Role.TRAINABLE if is_trainable else Role.STATE
            param = self._declare(Parameter(name, role, value, node.location), type, node.name)
            self.variables[key] = Resource(name, param)
        return self.variables[key]

    def seed(self) -> Value:
        if self._seed is None:
            taken = {*self.source.aliases, *map(canonical_name, self.bound.fed.values())}
            taken.update(parameter.name for parameter in self.parameters.values())
            name, zero = unique_name("seed", taken), np.zeros((), dtypes.I64)
            parameter = Parameter(name, Role.STATE, zero, is_seed=True)
            self._seed = self._declare(parameter, TensorType(dtypes.I64, ()))
        return self._seed

    def assigned(self) -> list[Resource]:
        return [
            variable
            for variable in self.variables.values()
            if self.store[variable] is not variable.initial
        ]

    def finish(self, outputs: Sequence[Value], new_values: Sequence[Value]) -> Module:
        """Builds the module. `new_values` are those of the variables that were assigned."""
        assigned = zip(self.assigned(), new_values, strict=True)
        updates = {
            variable.initial: value
            for variable, value in assigned
            if isinstance(variable.initial, Value)
        }
        returned = [*outputs, *new_values]
        used = values_read(live_ops(self.builder.ops, returned), returned) | updates.keys()
        if self._seed is not None and self._seed in used:
            updates[self._seed] = self._seed + 1
        # An input that is fixed at its default has no parameter.
        declared = [
            self._by_node[node] for node in self.bound.graph.params if node in self._by_node
        ]
        params = dict.fromkeys(
            [*declared, *(parameter for parameter in self.parameters if parameter in used)]
        )
        self.builder.params = sorted(params, key=lambda p: self.parameters[p].value is not None)
        updated = [param for param in self.builder.params if param in updates]
        return Module(
            self.builder.finish([*outputs, *(updates[param] for param in updated)]),
            tuple(self.parameters[param] for param in self.builder.params),
            self.bound.output_names,
            tuple(self.parameters[param].name for param in updated),
            file=self.source.file,
        )
