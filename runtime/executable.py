"""`compile`: a module as a function on arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np

from ..compiler import dtypes, literals
from ..compiler.errors import Error, counted, suggestion
from ..compiler.module import Module, canonical_name
from ..compiler.types import TensorType, format_shape
from ..passes.lower import lower
from . import xla


class Executable:
    """A compiled module. Inputs go by position or by name, and variables by name only."""

    def __init__(self, module: Module, opt_level: int, quick: bool = False) -> None:
        self._device = xla.default_device()
        text = lower(module, target=self._device.platform, opt_level=opt_level).as_text()
        self._executable = xla.compile_stablehlo(text, self._device, quick)
        self._names = [parameter.name for parameter in module.parameters]
        self._types = [param.type for param in module.main.params]
        self._places = {canonical_name(name): index for index, name in enumerate(self._names)}
        self._input_count = len(module.inputs)
        stored = enumerate(module.variables.values(), self._input_count)
        self._stored = [self._on_device(index, value) for index, value in stored]

    def __call__(self, /, *inputs: Any, **named: Any) -> tuple[jax.Array, ...]:
        if named or len(inputs) != self._input_count:
            given = self._by_position(inputs, named)
        else:
            given = [*inputs, *self._stored]
        buffers = [self._on_device(index, value) for index, value in enumerate(given)]
        try:
            return tuple(self._executable.execute(buffers))
        except jax.errors.JaxRuntimeError as error:
            raise Error(f"XLA could not run the module: {str(error).splitlines()[0]}") from error

    def _by_position(self, inputs: Sequence[Any], named: Mapping[str, Any]) -> list[Any]:
        if len(inputs) > self._input_count:
            expected = f"{counted(self._input_count, 'input')} ({self._listed_inputs()})"
            raise Error(f"the module takes {expected}, but was given {len(inputs)}")
        given = dict(enumerate(inputs))
        for name, value in named.items():
            place = self._places.get(canonical_name(name))
            if place is None:
                hint = suggestion(name, self._names) or f"; the inputs are {self._listed_inputs()}"
                raise Error(f"there is no input or variable named {name!r}{hint}")
            if place in given:
                raise Error(f"{name!r} is given twice")
            given[place] = value
        if missing := [self._names[i] for i in range(self._input_count) if i not in given]:
            raise Error(f"no value was given for {', '.join(map(repr, missing))}")
        given = dict(enumerate(self._stored, self._input_count)) | given
        return [given[index] for index in range(len(self._names))]

    def _listed_inputs(self) -> str:
        return ", ".join(self._names[: self._input_count])

    def _on_device(self, index: int, value: Any) -> Any:
        type = self._types[index]
        if isinstance(value, jax.Array) and (value.dtype, value.shape) == type:
            return value
        array = checked_array(self._names[index], value, type)
        with jax.enable_x64(True):  # For this thread and this call: 64-bit inputs stay 64-bit.
            return jax.device_put(array, self._device)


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
        given = dtypes.name_of(array.dtype) + format_shape(array.shape)
        raise Error(f"{name!r} must be {type}, but the value given is {given}")
    return array


def compile(module: Module, *, opt_level: int = 1) -> Executable:
    """Compiles a module for JAX's default device, tuned for that kind of device."""
    return Executable(module, opt_level)
