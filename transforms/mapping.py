"""`vmap`: a module that computes another for each row of some of its inputs."""

from __future__ import annotations

import fnmatch
from collections.abc import Sequence
from dataclasses import replace

from ..compiler.errors import Error, Location, suggestion
from ..compiler.ir import Function, live_ops, needed_ops
from ..compiler.module import Module, Role, canonical_name, require_module, unique_name
from ..compiler.sizes import named
from ..compiler.types import parse_size
from ..lowering.builder import Builder
from ..lowering.primitives.mapping import vmap_op, with_rows
from ..passes.fix_sizes import size_names
from ..passes.vectorize import dependents


def vmap(module: Module, over: str | Sequence[str], size: int | str | None = None) -> Module:
    """The module for each row of the inputs `over`. They and all outputs get a new first axis.

    Its `size` is a number or a name; by default, the name `rows`. `over` holds names, patterns or
    `trainable`. A variable among them loses its stored value, and becomes a positional argument.
    """
    require_module(module)
    main, count = module.main, len(module.output_names)
    mapped, rows = _select(module, over), _size(module, size)
    updated = _shared_updates(module, mapped)
    parameters = [
        replace(parameter, value=None, is_optional_input=False) if index in mapped else parameter
        for index, parameter in enumerate(module.parameters)
    ]
    order = sorted(range(len(parameters)), key=lambda index: parameters[index].value is not None)
    with Builder() as builder:
        builder.location = Location(module.file)
        params = [
            builder.parameter(with_rows(x.type, rows) if index in mapped else x.type, x.name)
            for index, x in enumerate(main.params)
        ]
        body = Function(main.params, live_ops(main.ops, main.results[:count]), main.results[:count])
        outputs = vmap_op(params, body, rows, mapped)
        new_state = builder.inline(_restricted(main, list(updated.values())), params)
        builder.params = [params[index] for index in order]
        function = builder.finish([*outputs, *new_state])
    in_order = tuple(parameters[index] for index in order)
    return replace(module, main=function, parameters=in_order, updated=tuple(updated))


def _restricted(function: Function, results: Sequence[int]) -> Function:
    kept = tuple(function.results[index] for index in results)
    return Function(function.params, needed_ops(function.ops, kept), kept)


def _select(module: Module, over: str | Sequence[str]) -> list[int]:
    """Returns the positions of the parameters that the names stand for."""
    if module.donated:
        raise Error("a training step cannot be mapped; map the model, and make a step of that")
    names = {canonical_name(x.name): index for index, x in enumerate(module.parameters)}
    selected: set[int] = set()
    for given in over if isinstance(over, list | tuple) else [over]:
        if not isinstance(given, str):
            raise Error(f"over needs the names of inputs, not {given!r:.60}")
        name = canonical_name(module.synonyms.get(given, given))
        if name in names:
            matches = [names[name]]
        elif name == "trainable":
            matches = [i for i, x in enumerate(module.parameters) if x.role is Role.TRAINABLE]
        else:
            matches = [index for known, index in names.items() if fnmatch.fnmatchcase(known, name)]
        if not matches:
            hint = suggestion(given, names)
            raise Error(f"no input or variable matches {given!r}{hint}", Location(module.file))
        selected.update(matches)
    if not selected:
        raise Error("over is empty: name at least one input", Location(module.file))
    return sorted(selected)


def _size(module: Module, size: int | str | None) -> int:
    if size is None:
        return named(unique_name("rows", set(size_names(module))))
    is_spelled = isinstance(size, str) or (
        hasattr(size, "__index__") and not isinstance(size, bool)
    )
    text = str(size) if is_spelled else ""
    if not (text.isdecimal() or text.isidentifier()):
        raise Error(f"the size of a vmap is a whole number or a name, not {size!r:.60}")
    return parse_size(text)


def _shared_updates(module: Module, mapped: Sequence[int]) -> dict[str, int]:
    """Returns the result for each assigned variable that gets the same new value in every row."""
    varying = dependents(module.main, mapped)
    mapped_names = {module.parameters[index].name for index in mapped}
    shared = {}
    for index, name in enumerate(module.updated, len(module.output_names)):
        if index not in varying and name not in mapped_names:
            shared[name] = index
        elif module.returns_state:
            cause = f"each row would give {name!r} a new value of its own"
            raise Error(f"cannot map a module that returns state: {cause}", Location(module.file))
    return shared
