"""Decides what a step trains: variables, inputs, or the constants of a frozen graph."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ..compiler import dtypes
from ..compiler.errors import Error, Location, counted, warn
from ..compiler.ir import Value
from ..compiler.module import Module, Parameter, Role, canonical_name
from ..transforms.gradients import ModuleBuilder
from ..transforms.weights import hoist_weights

_STATISTIC = re.compile(r"(moving|running)_(mean|var)")


def is_statistic(parameter: Parameter) -> bool:
    return parameter.role is Role.STATE and _STATISTIC.search(parameter.name) is not None


def with_constants_to_train(module: Module, patterns: Sequence[str]) -> Module:
    """Makes a frozen graph's large and named constants trainable, if a pattern takes one."""
    if module.trainable:
        return module
    names = [canonical_name(pattern) for pattern in patterns]
    hoisted = hoist_weights(module, names)
    constants = [
        parameter.name
        for parameter, param in zip(hoisted.parameters, hoisted.main.params, strict=True)
        if parameter.was_constant and dtypes.is_inexact(param.dtype) and not is_statistic(parameter)
    ]
    if constants and "trainable" in names:
        cause = f"the graph is frozen, so the step trains its {counted(len(constants), 'constant')}"
        warn(f"{cause} of over 1,024 elements", Location(module.file), "note")
    elif not any(fnmatchcase(constant, name) for constant in constants for name in names):
        return module
    parameters = (
        replace(parameter, role=Role.TRAINABLE) if parameter.name in constants else parameter
        for parameter in hoisted.parameters
    )
    return replace(hoisted, parameters=tuple(parameters))


def trained_parameters(model: ModuleBuilder, patterns: Sequence[str]) -> list[Value]:
    """What the names and patterns stand for, in the module's order."""
    trained: set[Value] = set()
    for pattern in patterns:
        trained.update(_trained_by(model, pattern))
    if not trained:
        raise Error("wrt is empty: name at least one tensor", model.where)
    return [param for param in model.parameters if param in trained]


def _trained_by(model: ModuleBuilder, pattern: str) -> list[Value]:
    matches = {}
    for name, value in model.select(pattern):
        if value not in model.parameters:
            message = f"cannot train {name!r}: it is neither a variable nor an input"
            raise Error(f"{message}; feed it, as --input does", model.where)
        matches[value] = model.parameters[value]
    inputs = [parameter.name for parameter in matches.values() if parameter.role is Role.INPUT]
    if 0 < len(inputs) < len(matches):
        cause = f"{pattern!r} matches the input {inputs[0]!r} too"
        warn(f"{cause}, so the step trains it; 'trainable' takes only weights", model.where)
    # A layer's pattern does not mean its moving statistics, unless they are all that it matches.
    weights = [value for value, parameter in matches.items() if not is_statistic(parameter)]
    return weights or list(matches)
