"""Runs an initializer on NumPy, since a module holds its variables' values without needing XLA."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.errors import Error, UnsupportedError
from ...compiler.ir import Function, Op, Value, values_read
from ...compiler.limits import LARGEST_COMPUTED, MOST_INITIALIZER_ITERATIONS, past_limit
from ...compiler.sizes import surely_less
from ...compiler.types import is_splat
from ...lowering import traits
from ...lowering.folding import evaluate, flattened, known
from .interface import Interface


def initial_value(interface: Interface, value: Value) -> Array:
    """Computes a variable's initializer, which may read the variables that have values."""
    steps, arrays = _dependencies(interface, value)
    for read in values_read(steps, [value]):
        if parameter := interface.parameters.get(read):
            if parameter.value is None:
                raise Error(f"an initializer cannot read {parameter.name}, which has no value yet")
            arrays[read] = parameter.value
    interface.initial_values[value] = _computed(steps, arrays, value)
    return interface.initial_values[value]


def constant_default(interface: Interface, value: Value) -> Array:
    """Computes an optional input's default, which may read no parameter."""
    steps, arrays = _dependencies(interface, value)
    if not interface.parameters.keys().isdisjoint(values_read(steps, [value])):
        raise Error("that default is not a constant; name the input with --input to feed it")
    return _computed(steps, arrays, value)


def _dependencies(interface: Interface, value: Value) -> tuple[list[Op], dict[Value, Array]]:
    """Returns the ops that compute the value, in order, and the known arrays that they start from.

    The walk stops at what is known, so its cost does not grow with the earlier initializers. The
    count of random draws, for one, is a chain through all of them.
    """
    steps: dict[Op, None] = {}
    arrays: dict[Value, Array] = {}
    pending = [(value, False)]
    while pending:
        reached, has_operands = pending.pop()
        if reached.op is None or reached.op in steps:
            continue
        if has_operands:
            steps[reached.op] = None
        elif (array := _known_array(interface, reached)) is not None:
            arrays[reached] = array
        else:
            pending += [(reached, True), *((operand, False) for operand in reached.op.operands)]
    return list(steps), arrays


def _known_array(interface: Interface, value: Value) -> Array | None:
    is_count = value.rank == 0 and dtypes.is_integer(value.dtype)
    return known(value) if is_count else interface.initial_values.get(value)


def _computed(steps: Sequence[Op], arrays: Mapping[Value, Array], value: Value) -> Array:
    function = flattened(Function(tuple(arrays), tuple(steps), (value,)))
    return _run(function, list(arrays.values()), iter(range(MOST_INITIALIZER_ITERATIONS)))[0]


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
