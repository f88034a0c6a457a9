"""A module: one typed function, with the names and stored values that users see."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from .dtypes import Array
from .errors import NOWHERE, Error, Location
from .ir import Function, Value, outermost_maker
from .types import TensorType


class Role(Enum):
    """What a parameter is. The values are the text language's keywords."""

    INPUT = "input"
    TRAINABLE = "param"
    STATE = "state"


@dataclass(frozen=True, eq=False)
class Parameter:
    """A parameter of a module. With a value it is state; without one, a positional argument."""

    name: str
    role: Role = Role.INPUT
    value: Array | None = None
    location: Location = NOWHERE
    is_seed: bool = False  # Whether it is the seed of the stateful random ops.
    is_optional_input: bool = False  # Whether a call may give it by position, after the others.
    was_constant: bool = False  # Whether the graph holds its value in a node, not in a variable.


class ModuleCaller(ABC):
    """A maker of ops that can take in a whole module."""

    @abstractmethod
    def call_module(
        self, module: Module, inputs: Sequence[Any], named: Mapping[str, Any]
    ) -> tuple[Value, ...]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Module:
    """A typed graph with named inputs and outputs. Transforms return a new one."""

    main: Function
    parameters: tuple[Parameter, ...]  # One for each of main's; the positional ones come first.
    output_names: tuple[str, ...]
    # After the outputs, main returns the new value of each of these parameters.
    updated: tuple[str, ...] = ()
    returns_state: bool = False
    file: str = ""
    synonyms: Mapping[str, str] = field(default_factory=dict)  # Such as `arg0`, to `x`.
    is_for_serving: bool = False  # Whether it is a SavedModel's default signature.
    # A training step's state: inputs whose buffers are reused by the outputs of the same names.
    donated: tuple[str, ...] = ()
    initial: Mapping[str, Array] = field(default_factory=dict)  # The values that it starts from.
    plugin_passes_run: frozenset[str] = frozenset()  # By name, so that none runs twice.

    @property
    def inputs(self) -> dict[str, TensorType]:
        """The type of each positional argument, by name and in order."""
        pairs = zip(self.parameters, self.main.params, strict=True)
        return {parameter.name: param.type for parameter, param in pairs if parameter.value is None}

    @property
    def outputs(self) -> dict[str, TensorType]:
        """The type of each output, by name and in order."""
        pairs = zip(self.output_names, self.main.results, strict=False)
        return {name: result.type for name, result in pairs}

    @property
    def variables(self) -> dict[str, Array]:
        """The stored value of each variable. A call takes them back as keyword arguments."""
        return {
            parameter.name: parameter.value
            for parameter in self.parameters
            if parameter.value is not None
        }

    @property
    def trainable(self) -> tuple[str, ...]:
        """The names of the variables to train. Moving statistics and frozen layers are left out."""
        return tuple(p.name for p in self.parameters if p.role is Role.TRAINABLE)

    def __call__(self, /, *inputs: Any, **named: Any) -> tuple[Value, ...]:
        """Adds the module to the active trace or tape, and returns its outputs.

        The module's variables become the caller's.
        """
        caller = outermost_maker()
        if not isinstance(caller, ModuleCaller):
            raise Error(
                "a module can be called in gradc.trace or under a tape; "
                "to run it on arrays, call gradc.compile(module)"
            )
        return caller.call_module(self, inputs, named)

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{name}: {type}" for name, type in types.items())
            for types in (self.inputs, self.outputs)
        )
        return f"<gradc.Module ({inputs}) -> ({outputs})>"


def anonymous_module(function: Function, made_from: Module | None = None) -> Module:
    """Wraps a function in a module with numbered inputs and outputs.

    The plug-in passes that have run on `made_from` count as run on it.
    """
    parameters = tuple(Parameter(f"arg{index}") for index in range(len(function.params)))
    names = tuple(f"result{index}" for index in range(len(function.results)))
    passes = frozenset() if made_from is None else made_from.plugin_passes_run
    return Module(function, parameters, names, plugin_passes_run=passes)


def require_module(module: object) -> None:
    if not isinstance(module, Module):
        raise Error(f"a module from gradc.load or gradc.parse is needed, not {module!r:.60}")


def canonical_name(name: str) -> str:
    """The name without `:0`, since `x` and `x:0` are the same tensor."""
    return name.removesuffix(":0")


def unique_name(name: str, taken: set[str]) -> str:
    """`name`, with a number if it is taken. The result is added to `taken`."""
    candidate, number = name, 0
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    taken.add(candidate)
    return candidate
