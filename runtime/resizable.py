"""A module with sizes that only a call tells. It is compiled once for each set of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import jax

from ..compiler.errors import Error
from ..compiler.module import Module, canonical_name, require_module
from ..compiler.sizes import names_in
from ..compiler.types import Shape
from ..passes.arguments import Arguments, checked_array
from ..passes.fix_sizes import shape_of, size_names, sizes_from, with_sizes
from ..passes.fix_values import no_bound, value_inputs, with_values

Results = TypeVar("Results")


class _Resizable(Generic[Results]):
    """Calls what `prepare` makes of the module, with the sizes that the arguments have."""

    def __init__(self, module: Module, prepare: Callable[[Module], Callable[..., Results]]) -> None:
        self._module = module
        self._prepare = prepare
        self._arguments = Arguments(module)
        self._sized = [name for name, type in module.inputs.items() if names_in(type.shape)]
        self._prepared: dict[tuple[Shape, ...], Callable[..., Results]] = {}
        self._lock = threading.Lock()

    def __call__(self, /, *inputs: Any, **named: Any) -> Results:
        shapes = self._shapes(inputs, named)
        if shapes not in self._prepared:
            with self._lock:
                if shapes not in self._prepared:
                    sizes = sizes_from(self._module, dict(zip(self._sized, shapes, strict=True)))
                    self._prepared[shapes] = self._prepare(with_sizes(self._module, sizes))
        return self._prepared[shapes](*inputs, **named)

    def _shapes(self, inputs: Sequence[Any], named: Mapping[str, Any]) -> tuple[Shape, ...]:
        given = self._arguments.own_names(inputs, named)
        shapes = []
        for name in self._sized:
            if (value := given.get(canonical_name(name))) is None:
                raise Error(f"no value was given for {name!r}")
            shapes.append(shape_of(value))
        return tuple(shapes)


class _Specializing(Generic[Results]):
    """Calls what `prepare` makes of the module, with the values of the inputs that decide sizes."""

    def __init__(self, module: Module, prepare: Callable[[Module], Callable[..., Results]]) -> None:
        self._module = module
        self._prepare = prepare
        self._arguments = Arguments(module)
        self._indices = [self._arguments.names.index(name) for name in value_inputs(module)]
        self._prepared: dict[tuple[bytes, ...], Callable[..., Results]] = {}
        self._lock = threading.Lock()

    def __call__(self, /, *inputs: Any, **named: Any) -> Results:
        given = self._arguments.in_order(inputs, named, list(self._module.variables.values()))
        values = {}
        for index in self._indices:
            name = self._arguments.names[index]
            if isinstance(given[index], jax.core.Tracer):
                raise no_bound([name])
            values[name] = checked_array(name, given[index], self._module.main.params[index].type)
        key = tuple(value.tobytes() for value in values.values())
        with self._lock:
            if key not in self._prepared:
                self._prepared[key] = self._prepare(with_values(self._module, values))
        return self._prepared[key](*inputs, **named)


def for_any_sizes(
    module: Module, prepare: Callable[[Module], Callable[..., Results]]
) -> Callable[..., Results]:
    """`prepare(module)`, which is put off until a call if that is what tells the sizes."""
    require_module(module)

    def for_any_values(sized: Module) -> Callable[..., Results]:
        return _Specializing(sized, prepare) if value_inputs(sized) else prepare(sized)

    return _Resizable(module, for_any_values) if size_names(module) else for_any_values(module)
