"""Runs an initializer on NumPy, since a module holds its variables' values without needing XLA."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.dtypes import Array
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Function, Op, Value, needed_ops
from ...lowering.folding import evaluate, flattened
from .interface import Interface

_MOST_TRIPS = 100_000


def initial_value(interface: Interface, value: Value) -> Array:
    stored = {p: each.value for p, each in interface.parameters.items() if each.value is not None}
    steps = needed_ops(interface.builder.ops, [value])
    read = {value, *(operand for op in steps for operand in op.operands)}
    if missing := [p.name for p in interface.parameters if p in read and p not in stored]:
        raise Error(f"an initializer cannot read {missing[0]}, which has no value yet")
    return _run(flattened(Function(tuple(stored), steps, (value,))), list(stored.values()))[0]


def _run(function: Function, arguments: Sequence[Array]) -> list[Array]:
    arrays = dict(zip(function.params, arguments, strict=True))
    for op in function.ops:
        results = _run_op(op, [arrays[operand] for operand in op.operands])
        arrays.update(zip(op.results, results, strict=True))
    return [arrays[result] for result in function.results]


def _run_op(op: Op, operands: list[Array]) -> list[Array]:
    if op.name == "stablehlo.optimization_barrier":
        return operands
    if op.name == "stablehlo.while":  # Random numbers are drawn in loops.
        count = len(op.results)
        for _ in range(_MOST_TRIPS):
            if not _run(op.attrs["cond"], operands)[0]:
                return operands[:count]
            operands[:count] = _run(op.attrs["body"], operands)
        raise Error(f"a loop in this initializer makes more than {_MOST_TRIPS} trips")
    results = evaluate(op, operands, any_size=True)
    if results is None:
        raise UnsupportedError(f"an initializer cannot use {op.name}; pass the value in instead")
    return results
