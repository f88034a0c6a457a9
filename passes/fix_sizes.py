"""Replaces a module's named sizes by numbers, which gives the module that static types would."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..compiler import literals
from ..compiler.errors import Error, Location, located, warn
from ..compiler.ir import Function, Op, Value, map_functions, walk
from ..compiler.module import Module, canonical_name
from ..compiler.op_names import BOUNDED_SIZE
from ..compiler.sizes import (
    NeedsSizeError,
    bounded_in,
    is_name,
    is_static,
    is_symbolic,
    names_in,
    substituted,
)
from ..compiler.types import UNKNOWN_SIZE, Shape, TensorType, fits, format_shape
from ..lowering.bounded.sizes import fresh_size
from ..lowering.builder import Builder, constant, current
from ..lowering.folding import static
from ..lowering.registry import PRIMITIVES

_EXAMPLE_SIZE = 2  # For a size that nothing tells. With 1, a mistaken broadcast would go unnoticed.


def size_names(module: Module) -> list[str]:
    return names_in([param.shape for param in module.main.params])


def shape_of(value: Any) -> Shape:
    """The shape of an array, or of Python's numbers."""
    return tuple(value.shape) if hasattr(value, "shape") else np.shape(literals.typed(value))


def sizes_from(module: Module, shapes: Mapping[str, Shape]) -> dict[str, int]:
    """What arguments of these shapes, by the names of their inputs, make the named sizes."""
    return _sizes_from(module.inputs, shapes)


def require_fitting(types: Mapping[str, TensorType], shapes: Mapping[str, Shape]) -> None:
    """Refuses shapes that no choice of the named and the unknown sizes gives to the types."""
    sizes = _sizes_from(types, shapes, least=0)
    for name, type in types.items():
        expected = substituted(type.shape, sizes)
        expected = [UNKNOWN_SIZE if is_symbolic(size) else size for size in expected]
        if not fits(TensorType(type.dtype, shapes[name]), type.dtype, expected):
            raise Error(_misfit(name, type, shapes[name]))


def _misfit(name: str, type: TensorType, shape: Shape) -> str:
    return f"{name!r} must be {type}, but the value given has shape {format_shape(shape)}"


def _sizes_from(
    types: Mapping[str, TensorType], shapes: Mapping[str, Shape], least: int = 1
) -> dict[str, int]:
    found: dict[str, tuple[int, str]] = {}
    by_name = {canonical_name(name): shape for name, shape in shapes.items()}
    for name, type in types.items():
        shape = by_name.get(canonical_name(name))
        if shape is None or is_static(type.shape):
            continue
        given = _misfit(name, type, shape)
        if len(shape) != type.rank:
            raise Error(given)
        for size, number in zip(type.shape, shape, strict=True):
            if not is_name(size):
                continue
            if number < least:
                raise Error(f"{given}, and a named size is at least 1")
            first, source = found.setdefault(str(size), (number, name))
            if first != number:
                raise Error(f"{given}, and {source!r} makes {size} {first}")
    return {size: number for size, (number, _) in found.items()}


def with_example_sizes(module: Module, shapes: Mapping[str, Shape]) -> Module:
    """The module for arguments of these shapes. A size that they do not tell is made small."""
    names = size_names(module)
    sizes = sizes_from(module, shapes)
    if untold := [name for name in names if name not in sizes]:
        chosen = " and ".join(f"{name} = {_EXAMPLE_SIZE}" for name in untold)
        warn(f"no data tells the named sizes, so {chosen}", severity="note")
    return with_sizes(module, dict.fromkeys(untold, _EXAMPLE_SIZE) | sizes) if names else module


def require_numbers(module: Module, purpose: str) -> None:
    if size_names(module):
        error = NeedsSizeError([param.shape for param in module.main.params], subject=purpose)
        raise located(error, Location(module.file))


def with_sizes(module: Module, sizes: Mapping[str, int]) -> Module:
    """Replaces the named sizes by numbers.

    Each op is legalized again, so it checks the numbers and takes the form that suits them.
    """
    if untold := [name for name in size_names(module) if name not in sizes]:
        raise Error(f"no input has an axis of size {untold[0]!r}, so nothing tells that size")
    try:
        return replace(module, main=_fixed(module.main, sizes))
    except Error as error:
        listed = " and ".join(f"{name} = {number}" for name, number in sizes.items())
        error.rephrase(f"{error.message} (with {listed})")
        raise


def with_fresh_bounded_sizes(function: Function) -> Function:
    """A copy whose bounded sizes are its own, so that it can be inlined beside another."""
    if BOUNDED_SIZE not in function.op_names:
        return function
    defined = bounded_in([op.attrs["size"] for op in walk(function) if op.name == BOUNDED_SIZE])
    return _fixed(function, {size: fresh_size(size.bound) for size in defined})


def fixed_type(value: Value, sizes: Mapping[Any, int]) -> TensorType:
    return TensorType(value.dtype, substituted(value.shape, sizes))


def _fixed(function: Function, sizes: Mapping[Any, int]) -> Function:
    with Builder() as builder:
        params = [builder.parameter(fixed_type(old, sizes), old.name) for old in function.params]
        visit = functools.partial(fixed_op, sizes=sizes)
        return builder.finish(builder.inline(function, params, visit, keep_names=True))


def fixed_op(op: Op, operands: Sequence[Value], sizes: Mapping[Any, int]) -> Sequence[Value]:
    attrs = {key: substituted(attr, sizes) for key, attr in op.attrs.items()}
    attrs = dict(map_functions(attrs, lambda nested: _fixed(nested, sizes)))
    builder, types = current(), [fixed_type(result, sizes) for result in op.results]
    if op.name == "gradc.sizes":
        return [constant(attrs["sizes"], attrs["dtype"])]
    if op.name == "Const":
        return builder.copy(op, operands)
    if op.name == "BroadcastGradientArgs":
        # Asked again, it would add an axis whose size is now 1, and change the types that follow.
        return [constant(static(result)) for result in op.results]
    results = builder.call(op.name, operands, attrs)
    for result, type in zip(results, types, strict=True):
        if result.type != type:
            advice = "give the sizes as numbers when the graph is loaded"
            raise Error(f"{op.name} gives {result.type} where {type} was foreseen; {advice}")
    if op.name in PRIMITIVES and results[0] in operands:
        # The op now does nothing, but a derivative may be taken with respect to its result.
        return builder.call("Identity", results, {})
    return results
