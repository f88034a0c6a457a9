"""Runs an initializer on NumPy, since a module holds its variables' values without needing XLA."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...compiler.dtypes import Array
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Function, Op, Value, needed_ops, values_read
from ...compiler.limits import LARGEST_COMPUTED, MOST_INITIALIZER_ITERATIONS, past_limit
from ...compiler.sizes import surely_less
from ...compiler.types import is_splat
from ...lowering import traits
from ...lowering.folding import evaluate, flattened
from .interface import Interface


def initial_value(interface: Interface, value: Value) -> Array:
    stored = {
        p: parameter.value
        for p, parameter in interface.parameters.items()
        if parameter.value is not None
    }
    steps = needed_ops(interface.builder.ops, [value])
    read = values_read(steps, [value])
    if missing := [p.name for p in interface.parameters if p in read and p not in stored]:
        raise Error(f"an initializer cannot read {missing[0]}, which has no value yet")
    function = flattened(Function(tuple(stored), steps, (value,)))
    return _run(function, list(stored.values()), iter(range(MOST_INITIALIZER_ITERATIONS)))[0]


def _run(function: Function, arguments: Sequence[Array], iterations: Iterator[int]) -> list[Array]:
    """Runs a function on NumPy. All loops share `iterations`, so nesting adds no allowance."""
    arrays = dict(zip(function.params, arguments, strict=True))
    last_reader = {operand: op for op in function.ops for operand in op.operands}
    for op in function.ops:
        results = _run_op(op, [arrays[operand] for operand in op.operands], iterations)
        arrays.update(zip(op.results, results, strict=True))
        for operand in {*op.operands} - {*function.results}:
            if last_reader[operand] is op:
                del arrays[operand]  # Drawing random numbers takes hundreds of steps.
    return [arrays[result] for result in function.results]


def _run_op(op: Op, operands: list[Array], iterations: Iterator[int]) -> list[Array]:
    if op.name == "stablehlo.optimization_barrier":
        return operands
    if op.name == "stablehlo.while":  # Random numbers are drawn in loops.
        count = len(op.results)
        for _ in iterations:
            if not _run(op.attrs["cond"], operands, iterations)[0]:
                return operands[:count]
            operands[:count] = _run(op.attrs["body"], operands, iterations)
        raise Error(
            past_limit("this initializer makes too many iterations", MOST_INITIALIZER_ITERATIONS)
        )
    if op.name in traits.ELEMENTWISE and all(map(is_splat, operands)):
        single = _evaluated(op, [operand.flat[:1] for operand in operands])
        return [np.broadcast_to(scalar[0], op.result.shape) for scalar in single]
    largest = max(value.size for value in (*op.operands, *op.results))
    if op.name != "stablehlo.broadcast_in_dim" and surely_less(LARGEST_COMPUTED, largest):
        cause = past_limit(f"this initializer computes {largest:,} elements", LARGEST_COMPUTED)
        raise Error(f"{cause}; pass the value in instead")
    return _evaluated(op, operands)


def _evaluated(op: Op, operands: Sequence[Array]) -> list[Array]:
    results = evaluate(op, operands, any_size=True)
    if results is None:
        raise UnsupportedError(f"an initializer cannot use {op.name}; pass the value in instead")
    return results
