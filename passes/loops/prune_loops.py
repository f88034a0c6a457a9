"""Drops the results, carried values and operands of loops and branches that nothing needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ...compiler.ir import Function, Op, Value
from ...lowering.builder import Builder
from ..rewriting import contains

_PRUNED = ("gradc.scan", "stablehlo.while", "stablehlo.case")


def prune_loops(function: Function) -> Function:
    if not contains(function, *_PRUNED):
        return function
    return _restricted(function, range(len(function.params)), range(len(function.results)))


def _plan(op: Op, results: set[int]) -> tuple[list[int], list[int]]:
    """The operands and the results that stay, if `results` are needed."""
    if op.name == "stablehlo.case":
        read = {i + 1 for branch in op.attrs["branches"] for i in _params_needed(branch, results)}
        return sorted({0, *read}), sorted(results)
    body = op.attrs["body"]
    carried = op.attrs.get("carried", len(op.results))
    tested = _params_needed(op.attrs["cond"], [0]) if "cond" in op.attrs else set()
    while True:
        operands = tested | _params_needed(body, results) | {i for i in results if i < carried}
        carried_on = {index for index in operands if index < carried}
        if carried_on <= results:
            return sorted(operands), sorted(results)
        results = results | carried_on


def _live(function: Function, results: Iterable[int]) -> tuple[set[Value], dict[Op, Any]]:
    """The values that the results need, and the plan of each loop or branch among them."""
    live = {function.results[index] for index in results}
    plans = {}
    for op in reversed(function.ops):
        needed = {index for index, result in enumerate(op.results) if result in live}
        if needed and op.name in _PRUNED:
            plans[op] = _plan(op, needed)
            live.update(op.operands[index] for index in plans[op][0])
        elif needed:
            live.update(op.operands)
    return live, plans


def _params_needed(function: Function, results: Iterable[int]) -> set[int]:
    live, _ = _live(function, results)
    return {index for index, param in enumerate(function.params) if param in live}


def _pruned_attrs(op: Op, operands: Sequence[int], results: Sequence[int]) -> dict[str, Any]:
    attrs = dict(op.attrs)
    if op.name == "stablehlo.case":
        params = [index - 1 for index in operands[1:]]
        return {"branches": tuple(_restricted(each, params, results) for each in attrs["branches"])}
    attrs["body"] = _restricted(attrs["body"], operands, results)
    if op.name == "stablehlo.while":
        attrs["cond"] = _restricted(attrs["cond"], operands, [0])
    else:
        carried, rows_end = attrs["carried"], attrs["carried"] + attrs["scanned"]
        attrs["carried"] = sum(index < carried for index in operands)
        attrs["scanned"] = sum(carried <= index < rows_end for index in operands)
    return attrs


def _restricted(function: Function, params: Iterable[int], results: Sequence[int]) -> Function:
    live, plans = _live(function, results)
    builder = Builder()
    kept = [function.params[index] for index in params]
    values = {param: builder.parameter(param.type, param.name) for param in kept}
    for op in function.ops:
        builder.location = op.location
        if op in plans:
            operands, places = plans[op]
            old: Sequence[Value] = [op.results[index] for index in places]
            inputs = [values[op.operands[index]] for index in operands]
            attrs = _pruned_attrs(op, operands, places)
            new = builder.append(op.name, inputs, attrs, [each.type for each in old])
        elif not live.isdisjoint(op.results):
            old, new = op.results, builder.copy(op, [values[each] for each in op.operands])
        else:
            continue
        for before, after in zip(old, new, strict=True):
            values[before], after.name = after, before.name
    return builder.finish([values[function.results[index]] for index in results])
