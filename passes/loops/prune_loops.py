"""Drops the results, carried values and operands of loops and branches that nothing needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ...compiler.ir import Function, Op, Value
from ...lowering import traits
from ...lowering.builder import Builder
from ...lowering.primitives.control import Scan
from ..rewriting import contains


def prune_loops(function: Function) -> Function:
    if not contains(function, *traits.CONTROL_FLOW):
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
        if needed and op.name in traits.CONTROL_FLOW:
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
        return {
            "branches": tuple(_restricted(branch, params, results) for branch in attrs["branches"])
        }
    attrs["body"] = _restricted(attrs["body"], operands, results)
    if op.name == "stablehlo.while":
        attrs["cond"] = _restricted(attrs["cond"], operands, [0])
    else:
        scan = Scan(**op.attrs)
        attrs["carried"] = sum(index < scan.carried for index in operands)
        attrs["scanned"] = sum(scan.carried <= index < scan.rows_end for index in operands)
    return attrs


def _pruned(op: Op, operands: Sequence[int], results: Sequence[int]) -> Op:
    kept = tuple(op.operands[index] for index in operands)
    pruned = Op(op.name, kept, _pruned_attrs(op, operands, results), op.location, None)
    pruned.results = tuple(op.results[index] for index in results)
    return pruned


def _restricted(function: Function, params: Iterable[int], results: Sequence[int]) -> Function:
    live, plans = _live(function, results)
    builder = Builder()
    kept = [function.params[index] for index in params]
    values = dict(zip(kept, builder.parameters_like(kept), strict=True))
    needed = [op for op in function.ops if not live.isdisjoint(op.results)]
    pruned = [_pruned(op, *plans[op]) if op in plans else op for op in needed]
    builder.replay(pruned, values, keep_names=True)
    return builder.finish([values[function.results[index]] for index in results])
