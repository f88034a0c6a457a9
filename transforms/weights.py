"""Moves a module's weights between its constants and its parameters."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, suggestion
from ..compiler.ir import Function, Op, Value, map_functions, nested_functions, walk
from ..compiler.module import Module, Parameter, Role, canonical_name, unique_name
from ..compiler.sizes import is_static
from ..lowering import traits
from ..lowering.builder import Builder
from ..passes.arguments import checked_array
from ..passes.matching import uniform_value

_LARGEST_INLINE = 1024  # Elements.
# Wider integers are more often indices, which some ops need to be constant.
_WEIGHT_DTYPES = (dtypes.F16, dtypes.BF16, dtypes.F32, dtypes.F64, dtypes.I8, dtypes.U8)


def _is_weight(op: Op) -> bool:
    is_large = op.name == "Const" and op.result.size > _LARGEST_INLINE
    return is_large and op.result.dtype in _WEIGHT_DTYPES


def _weights_in(op: Op) -> list[Op]:
    if op.name not in (*traits.CONTROL_FLOW, "gradc.fixed_point", "gradc.vmap"):
        return [op] if _is_weight(op) else []
    inner = (inner for function in nested_functions(op) for inner in function.ops)
    return list(dict.fromkeys(weight for nested_op in inner for weight in _weights_in(nested_op)))


def _constant_weights(function: Function) -> list[Op]:
    return list(dict.fromkeys(weight for op in function.ops for weight in _weights_in(op)))


def constant_bytes(module: Module) -> int:
    """The size of the large constants."""
    return sum(op.attrs["value"].array.nbytes for op in walk(module.main) if _is_weight(op))


def _taking(function: Function, weights: Sequence[Op]) -> Function:
    """The function with a further parameter in place of each of the constants."""
    builder = Builder()
    params = builder.parameters_like(function.params)
    taken = {op: builder.parameters_like(op.results) for op in weights}

    def pass_on(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
        if op in taken or not (inner := _weights_in(op)):
            return taken.get(op)
        attrs = map_functions(op.attrs, lambda nested: _taking(nested, inner))
        return builder.copy(op, [*operands, *(taken[weight][0] for weight in inner)], attrs)

    return builder.finish(builder.inline(function, params, pass_on, keep_names=True))


def _array_of(op: Op) -> Array | None:
    """What a constant holds. One that repeats a number is built as a broadcast of it."""
    if op.name == "stablehlo.broadcast_in_dim" and is_static(op.result.shape):
        scalar = uniform_value(op.result)
        return None if scalar is None else np.full(op.result.shape, scalar)
    return op.attrs["value"].array if op.name == "Const" else None


def hoist_weights(module: Module, named: Collection[str] = ()) -> Module:
    """The module with each constant that is large or `named` as a variable that is not trained."""
    chosen = [op for op in module.main.ops if op.results and op.result.name in named]
    chosen = [op for op in chosen if _array_of(op) is not None]
    weights = list(dict.fromkeys([*_constant_weights(module.main), *chosen]))
    if not weights:
        return module
    taken = {canonical_name(parameter.name) for parameter in module.parameters}
    hoisted = [
        Parameter(
            unique_name(op.result.name or op.location.node or "constant", taken),
            Role.STATE,
            _array_of(op),
            op.location,
            was_constant=True,
        )
        for op in weights
    ]
    main = _taking(module.main, weights)
    return replace(module, main=main, parameters=(*module.parameters, *hoisted))


def freeze(module: Module) -> Module:
    """The module with its variables as constants, except those whose new values it returns."""
    updated = module.updated if module.returns_state else ()
    parameters = []
    with Builder() as builder:
        arguments = []
        for parameter, param in zip(module.parameters, module.main.params, strict=True):
            if parameter.value is None or parameter.name in updated:
                parameters.append(parameter)
                arguments.append(builder.parameter(param.type, param.name))
            else:
                builder.location = parameter.location
                arguments.append(builder.constant(parameter.value))
                arguments[-1].name = param.name
        results = builder.inline(module.main, arguments)
        main = builder.finish(results[: len(module.output_names) + len(updated)])
    return replace(module, main=main, parameters=tuple(parameters), updated=updated)


def with_values(module: Module, arrays: Mapping[str, Array], skip_unknown: bool = False) -> Module:
    """The module with the arrays as the values of the parameters or large constants they name."""
    known = {*module.synonyms, *(canonical_name(p.name) for p in module.parameters)}
    if not known.issuperset(map(canonical_name, arrays)):
        module = hoist_weights(module)
    parameters = dict(zip(module.main.params, module.parameters, strict=True))
    by_name = {canonical_name(parameter.name): param for param, parameter in parameters.items()}
    by_name = {
        other: by_name[name] for other, name in module.synonyms.items() if name in by_name
    } | by_name
    for name, array in arrays.items():
        if (param := by_name.get(canonical_name(name))) is not None:
            value = checked_array(name, array, param.type)
            parameters[param] = replace(parameters[param], value=value)
        elif not skip_unknown:
            hint = suggestion(name, by_name) or f"; it has {_abridged(list(by_name))}"
            raise Error(f"the module has no weight named {name!r}{hint}")
    params = sorted(parameters, key=lambda param: parameters[param].value is not None)
    main = Function(tuple(params), module.main.ops, module.main.results)
    return replace(module, main=main, parameters=tuple(parameters[param] for param in params))


def _abridged(names: Sequence[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return (", ".join(names[:most]) or "none") + more
