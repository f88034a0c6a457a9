"""A module with bounded sizes as a function on arrays of their true sizes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ..compiler.errors import Error
from ..compiler.module import Module
from ..compiler.sizes import is_bounded
from ..compiler.types import TensorType
from ..lowering.bounded.agreement import replaced
from ..passes.arguments import Arguments, checked_array
from ..passes.fix_sizes import shape_of
from ..passes.padding.lengths import bounded_axes, padded_shape
from ..passes.padding.pad_sizes import needs_padding, pad_with_report

Callee = Callable[..., tuple[jax.Array, ...]]


class _Trimming:
    """Pads the arguments, raises if the module says that a check failed, and trims the results."""

    def __init__(self, module: Module, prepare: Callable[[Module], Callee]) -> None:
        self._module = module
        self._reporting = pad_with_report(module)
        self._run = prepare(self._reporting.module)
        self._arguments = Arguments(module)
        # The cotangent of a bounded output is such an input.
        types = enumerate(module.inputs.values())
        self._bounded_inputs = {index: type for index, type in types if bounded_axes(type.shape)}

    def __call__(self, /, *inputs: Any, **named: Any) -> tuple[jax.Array, ...]:
        given, padded = {}, list(inputs)
        if self._bounded_inputs:
            padded = self._arguments.in_order(inputs, named, list(self._module.variables.values()))
            given = {index: padded[index] for index in self._bounded_inputs}
            for index, type in self._bounded_inputs.items():
                padded[index] = _padded(self._arguments.names[index], given[index], type)
            padded, named = [], dict(zip(self._arguments.names, padded, strict=True))
        results = list(self._run(*padded, **named))
        if not self._reporting.has_report:
            return tuple(results)
        report = results.pop(len(self._module.output_names))
        # A step has given up the buffers of its state, so it has to return the state that it kept.
        if self._module.donated:
            return tuple(results)
        sizes = self._reporting.read(np.asarray(report))
        for index, value in given.items():
            type = self._bounded_inputs[index]
            true_type = TensorType(type.dtype, replaced(type.shape, sizes))
            checked_array(self._arguments.names[index], value, true_type)
        pairs = zip(results, self._module.main.results, strict=False)
        return tuple(_trimmed(array, replaced(result.shape, sizes)) for array, result in pairs)


def _padded(name: str, value: Any, type: TensorType) -> Any:
    shape, bounds = shape_of(value), padded_shape(type.shape)
    fits = len(shape) == type.rank and all(
        given <= bound if is_bounded(size) else given == size
        for given, size, bound in zip(shape, type.shape, bounds, strict=True)
    )
    if not fits:
        raise Error(f"{name!r} must be {type}, but the value given has shape {list(shape)}")
    array = checked_array(name, value, TensorType(type.dtype, shape))
    return np.pad(array, [(0, bound - given) for given, bound in zip(shape, bounds, strict=True)])


def _trimmed(array: jax.Array, shape: Sequence[int]) -> jax.Array:
    if array.shape == shape:
        return array
    # On the host, since JAX would compile a slice for each new size.
    part = np.asarray(array)[tuple(map(slice, shape))]
    device = array.sharding if len(array.devices()) == 1 else None
    with jax.enable_x64(True), jax.ensure_compile_time_eval():
        trimmed: jax.Array = jax.device_put(part, device)
    return trimmed


def with_true_sizes(module: Module, prepare: Callable[[Module], Callee]) -> Callee:
    """`prepare(module)`, wrapped so that a caller sees no padding if the module needs any."""
    return _Trimming(module, prepare) if needs_padding(module.main) else prepare(module)
