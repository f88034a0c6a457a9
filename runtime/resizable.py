"""A module with named sizes as a function on arrays. It is compiled once for each set of sizes."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from ..compiler.errors import Error
from ..compiler.module import Module, canonical_name, require_module
from ..compiler.sizes import is_static
from ..compiler.types import Shape
from ..passes.arguments import Arguments
from ..passes.fix_sizes import shape_of, size_names, sizes_from, with_sizes

Results = TypeVar("Results")


class _Resizable(Generic[Results]):
    """Calls what `prepare` makes of the module, with the sizes that the arguments have."""

    def __init__(self, module: Module, prepare: Callable[[Module], Callable[..., Results]]) -> None:
        self._module = module
        self._prepare = prepare
        self._arguments = Arguments(module)
        self._sized = [name for name, type in module.inputs.items() if not is_static(type.shape)]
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


def for_any_sizes(
    module: Module, prepare: Callable[[Module], Callable[..., Results]]
) -> Callable[..., Results]:
    """`prepare(module)`, which is put off until a call if the module has named sizes."""
    require_module(module)
    return _Resizable(module, prepare) if size_names(module) else prepare(module)
