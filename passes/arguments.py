"""Matches the arguments of a call, by position and by name, to a module's parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..compiler import dtypes, literals
from ..compiler.errors import Error, counted, suggestion
from ..compiler.ir import Value
from ..compiler.module import Module, canonical_name
from ..compiler.trees import holds_dict, leaves_with_paths
from ..compiler.types import TensorType, format_shape
from .fix_sizes import shape_of, size_names, sizes_from, with_sizes
from .fix_values import value_inputs, with_values


class Arguments:
    """Orders a call's arguments. Inputs go by position or by name, and variables by name only.

    The optional inputs follow the required ones. A dict stands for the inputs that its leaves were.
    """

    def __init__(self, module: Module) -> None:
        self.names = [parameter.name for parameter in module.parameters]
        self.input_count = len(module.inputs)
        self._positional = [
            index
            for index, parameter in enumerate(module.parameters)
            if index < self.input_count or parameter.is_optional_input
        ]
        self._indices = {canonical_name(name): index for index, name in enumerate(self.names)}
        self._synonyms = module.synonyms
        self._paths = _paths_of_leaves(module)

    def in_order(
        self, inputs: Sequence[Any], named: Mapping[str, Any], stored: Sequence[Any]
    ) -> list[Any]:
        """One value for each parameter. A variable that is not named takes its `stored` one."""
        if self._paths:
            inputs, named = self._without_dicts(inputs, named)
        if not named and len(inputs) == self.input_count:
            return [*inputs, *stored]
        if len(inputs) > len(self._positional):
            expected = f"{counted(len(self._positional), 'input')} ({self._listed_inputs()})"
            raise Error(f"the module takes {expected}, but was given {len(inputs)}")
        given = dict(zip(self._positional, inputs, strict=False))
        for name, value in named.items():
            position = self._indices.get(canonical_name(self._synonyms.get(name, name)))
            if position is None:
                hint = suggestion(name, self.names) or f"; the inputs are {self._listed_inputs()}"
                raise Error(f"there is no input or variable named {name!r}{hint}")
            if position in given:
                raise Error(f"{name!r} is given twice")
            given[position] = value
        if missing := [self.names[i] for i in range(self.input_count) if i not in given]:
            raise Error(f"no value was given for {', '.join(map(repr, missing))}")
        given = dict(enumerate(stored, self.input_count)) | given
        return [given[index] for index in range(len(self.names))]

    def own_names(self, inputs: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
        """What a call gives, by the parameters' canonical names. Nothing is checked."""
        inputs, named = self._without_dicts(inputs, named)
        given = dict(zip(self.names[: self.input_count], inputs, strict=False))
        given |= {self._synonyms.get(name, name): value for name, value in named.items()}
        return {canonical_name(name): value for name, value in given.items()}

    def _without_dicts(
        self, inputs: Sequence[Any], named: Mapping[str, Any]
    ) -> tuple[Sequence[Any], Mapping[str, Any]]:
        """The call as it is or, if it gives a dict, with every leaf by name."""
        if not self._paths or not any(map(holds_dict, (*inputs, *named.values()))):
            return inputs, named
        # A leaf's path starts with the name of the argument that held it.
        paths = [self._paths.get(name, name) for name in self.names[: self.input_count]]
        holders = list(dict.fromkeys(path.partition(".")[0] for path in paths))
        if len(inputs) > len(holders):
            expected = f"{counted(len(holders), 'input')} ({', '.join(holders)})"
            raise Error(f"the module takes {expected}, but was given {len(inputs)}")
        leaves = {}
        for name, given in (*zip(holders, inputs, strict=False), *named.items()):
            pairs = leaves_with_paths(given, name) if holds_dict(given) else [(name, given)]
            for path, leaf in pairs:
                if path in leaves:
                    raise Error(f"{path!r} is given twice")
                if leaf is not None:
                    leaves[path] = leaf
        return (), leaves

    def _listed_inputs(self) -> str:
        return ", ".join(self.names[index] for index in self._positional)


def _paths_of_leaves(module: Module) -> dict[str, str]:
    """The whole path of each input, if some came from a dict: the longest of its names."""
    inputs = module.inputs
    paths = {name: name for name in inputs if "." in name}
    for path in sorted(module.synonyms, key=len):
        name = module.synonyms[path]
        if name in inputs and len(path) > len(paths.get(name, "")):
            paths[name] = path
    return paths if any("." in path for path in paths.values()) else {}


def sized_for(module: Module, inputs: Sequence[Any], named: Mapping[str, Any]) -> Module:
    """The module, with the sizes that the shapes and the values of the arguments decide."""
    if not size_names(module) and not value_inputs(module):
        return module
    given = Arguments(module).own_names(inputs, named)
    if size_names(module):
        shapes = {name: shape_of(value) for name, value in given.items()}
        module = with_sizes(module, sizes_from(module, shapes))
    return specialized_on(module, given)


def specialized_on(module: Module, arguments: Mapping[str, Any]) -> Module:
    """The module for the values of the inputs that decide its sizes, if those are all given."""
    if not (names := value_inputs(module)):
        return module
    given = {canonical_name(name): x for name, x in (module.variables | dict(arguments)).items()}
    values = {}
    for parameter, param in zip(module.parameters, module.main.params, strict=True):
        if parameter.name in names:
            value = given.get(canonical_name(parameter.name))
            if value is None or (isinstance(value, Value) and not hasattr(value, "__array__")):
                return module
            values[parameter.name] = checked_array(parameter.name, value, param.type)
    return with_values(module, values)


def checked_array(name: str, value: Any, type: TensorType) -> Any:
    """The value as an array of the type. Python's numbers take its dtype; an array must have it."""
    if hasattr(value, "dtype"):
        array = np.asarray(value)
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
    else:
        try:
            array = literals.typed(value, type.dtype)
        except Error as error:
            raise Error(f"{name!r} must be {type}: {error.message}") from None
    if (array.dtype, array.shape) != type:
        raise wrong_type(name, array, type)
    return array


def wrong_type(name: str, value: Any, type: TensorType) -> Error:
    given = dtypes.name_of(value.dtype) + format_shape(value.shape)
    return Error(f"{name!r} must be {type}, but the value given is {given}")
