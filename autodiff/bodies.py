"""Derivatives of the nested functions of loops and branches. Values are named by position."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..compiler.ir import Function, Value
from ..lowering import hlo
from ..lowering.builder import current
from .derivatives import active_values
from .forward_mode import needed_tangents, push_forward
from .reverse_mode import distinct, pull_back, recorded


def present(values: Sequence[Value | None]) -> dict[int, Value]:
    return {index: value for index, value in enumerate(values) if value is not None}


def by_position(values: Mapping[int, Value], count: int) -> list[Value | None]:
    return [values.get(index) for index in range(count)]


def active_results(function: Function, params: Iterable[int]) -> set[int]:
    """The results that have a derivative with respect to the parameters."""
    active = active_values(function.ops, [function.params[index] for index in params])
    return {index for index, result in enumerate(function.results) if result in active}


def active_in_loop(body: Function, carried: int, params: Iterable[int]) -> set[int]:
    """The parameters, and the carried values that they reach on any later iteration."""
    active = set(params)
    while reached := {index for index in active_results(body, active) if index < carried} - active:
        active |= reached
    return active


def useful_in_loop(
    body: Function, carried: int, active: set[int], results: Iterable[int]
) -> set[int]:
    """The active parameters that reach the results, on this iteration or a later one."""
    values = active_values(body.ops, [body.params[index] for index in active])
    reaching = set(results)
    while True:
        needed = needed_tangents(body.ops, values, [body.results[index] for index in reaching])
        useful = {index for index in active if body.params[index] in needed}
        carried_back = {index for index in useful if index < carried}
        if carried_back <= reaching:
            return useful | {index for index in reaching & active if index < carried}
        reaching |= carried_back


def or_zero(value: Value | None, like: Value) -> Value:
    """The value, or zeros. Unlike `or_zeros`, it does not make a nested function capture `like`."""
    return hlo.zeros_like(like) if value is None else value


def inline_jvp(
    function: Function,
    arguments: Sequence[Value],
    tangents: Mapping[int, Value],
    wanted: Sequence[int],
) -> tuple[Sequence[Value], list[Value]]:
    """Inlines the function. Returns its results, and the tangents of the `wanted` ones."""
    arguments = distinct([current().local(argument) for argument in arguments])
    forward, results = recorded(lambda: current().inline(function, arguments))
    ys = [results[index] for index in wanted]
    pushed = push_forward(forward, [arguments[i] for i in tangents], list(tangents.values()), ys)
    return results, [or_zero(*pair) for pair in zip(pushed, ys, strict=True)]


def inline_vjp(
    function: Function, arguments: Sequence[Value], dys: Mapping[int, Value], wanted: Sequence[int]
) -> list[Value]:
    """Inlines the function and its backward pass. Returns the `wanted` parameters' cotangents."""
    arguments = distinct([current().local(argument) for argument in arguments])
    forward, results = recorded(lambda: current().inline(function, arguments))
    xs = [arguments[index] for index in wanted]
    pulled = pull_back(forward, xs, [results[index] for index in dys], list(dys.values()))
    return [or_zero(*pair) for pair in zip(pulled, xs, strict=True)]
