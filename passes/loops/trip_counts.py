"""Works out how many iterations a loop makes, or at most, and which results are then constant."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...compiler import dtypes
from ...compiler.dtypes import Array
from ...compiler.ir import Function, Op, Value, needed_ops, values_read
from ...compiler.sizes import is_symbolic, surely_at_most
from ...lowering.folding import evaluate_ops, flattened, known
from .bounds import known_int, tightest, uncopied, upper_bound

# Integer arithmetic that is not plain counting is run for at most this many iterations.
_MOST_SIMULATED_ITERATIONS = 2048
_MIRRORED = {"Less": "Greater", "LessEqual": "GreaterEqual", "Greater": "Less"}
_MIRRORED["GreaterEqual"] = "LessEqual"


@dataclass(frozen=True)
class TripCount:
    count: int | None = None  # If it is the same on every run.
    most: int | None = None
    counter_limits: dict[int, int] = field(
        default_factory=dict
    )  # On any iteration, by carried value.
    constants: dict[int, Array] = field(default_factory=dict)  # After the last iteration, likewise.


def offset_from(value: Value) -> tuple[Value, int]:
    """An integer scalar as another plus a constant."""
    offset = 0
    while (op := (value := uncopied(value)).op) is not None and op.name in ("Add", "AddV2", "Sub"):
        left, right = op.operands
        if (amount := known_int(right)) is not None:
            value, offset = left, offset + (-amount if op.name == "Sub" else amount)
        elif op.name != "Sub" and (amount := known_int(left)) is not None:
            value, offset = right, offset + amount
        else:
            break
    return value, offset


def counters_of(body: Function, initial: Sequence[Value]) -> dict[Value, tuple[int, int]]:
    """The first value and the step of each parameter that counts."""
    counters = {}
    for param, first, result in zip(body.params, initial, body.results, strict=False):
        if (start := known_int(first)) is not None:
            base, step = offset_from(result)
            if base is param and not is_symbolic(step):
                counters[param] = start, step
    return counters


def analyse(
    cond: Function, body: Function, operands: Sequence[Value], outer: Callable[[Value], int | None]
) -> TripCount:
    """`outer` bounds the parameters of the enclosing function."""
    carried = len(body.results)
    by_param = counters_of(body, operands)
    counters = {index: by_param[p] for index, p in enumerate(body.params) if p in by_param}
    invariants = dict(zip(cond.params[carried:], operands[carried:], strict=True))

    def of_parameter(param: Value) -> int | None:
        return upper_bound(invariants[param], outer) if param in invariants else None

    in_cond = {cond.params[index]: counter for index, counter in counters.items()}
    tests = [
        _iterations_allowed(conjunct, in_cond, of_parameter)
        for conjunct in _conjuncts(cond.results[0])
    ]
    most = tightest(iterations for iterations, _ in tests)
    are_exact = (is_exact and _is_least(most, iterations) for iterations, is_exact in tests)
    count = most if all(are_exact) else None
    count, constants = _simulate(cond, body, operands, count, set(counters))
    most = most if count is None else count
    limits = {}
    for index, (start, step) in counters.items():
        if step <= 0 or most is not None:
            limits[index] = start + max(step, 0) * (0 if most is None or most == 0 else most - 1)
        if count is not None:
            final = np.full(operands[index].shape, start + step * count)
            constants[index] = (
                final if final.dtype.hasobject else final.astype(operands[index].dtype)
            )
    return TripCount(count, most, limits, constants)


def _is_least(most: int | None, iterations: int | None) -> bool:
    return most is not None and iterations is not None and surely_at_most(most, iterations)


def _conjuncts(condition: Value) -> Iterator[Value]:
    pending = [condition]
    while pending:
        value = uncopied(pending.pop())
        if value.op is not None and value.op.name == "LogicalAnd":
            pending += value.op.operands
        elif not known(value):
            yield value


def _iterations_allowed(
    test: Value, counters: dict[Value, tuple[int, int]], of_parameter: Callable[[Value], int | None]
) -> tuple[int | None, bool]:
    """The most iterations before one test fails, and whether it fails exactly then."""
    if test.op is None or test.op.name not in _MIRRORED:
        return None, False
    name, (left, right) = test.op.name, test.op.operands
    if offset_from(left)[0] not in counters:
        name, left, right = _MIRRORED[name], right, left
    base, offset = offset_from(left)
    if base not in counters:
        return None, False
    start, step = counters[base]
    limit = exact = known_int(right)
    if name.startswith("Less"):
        limit = upper_bound(right, of_parameter)
    direction = 1 if name.startswith("Less") else -1
    if limit is None:
        return None, False
    distance = direction * (limit - start - offset) + name.endswith("Equal")
    if surely_at_most(distance, 0):
        return 0, True
    if step * direction <= 0 or not surely_at_most(0, distance):
        return None, False
    return -(-distance // abs(step)), exact is not None


def _simulate(
    cond: Function, body: Function, operands: Sequence[Value], count: int | None, skip: set[int]
) -> tuple[int | None, dict[int, Array]]:
    """Runs the part of the loop that small integer constants decide. `skip` is known already."""
    starts = {}
    for index, operand in enumerate(operands):
        is_small = not dtypes.is_inexact(operand.dtype) and surely_at_most(operand.size, 64)
        if is_small and (array := known(operand)) is not None:
            starts[index] = array
    carried = {index for index in starts if index < len(body.results)}
    if count is not None and (
        carried <= skip or not surely_at_most(count, _MOST_SIMULATED_ITERATIONS)
    ):
        return count, {}
    cond, body = flattened(cond), flattened(body)
    reads = {index: _params_read(body, [body.results[index]]) for index in carried}
    while unknown := {index for index in carried if not reads[index] <= starts.keys()}:
        carried -= unknown
        starts = {index: starts[index] for index in starts if index not in unknown}
    if count is None and not _params_read(cond, cond.results) <= starts.keys():
        return None, {}
    test = needed_ops(cond.ops, cond.results)
    steps = needed_ops(body.ops, [body.results[index] for index in carried])
    for iteration in range(_MOST_SIMULATED_ITERATIONS + 1):
        if count is None:
            arrays = _run(cond, test, starts)
            if arrays is None:
                break
            count = None if arrays[cond.results[0]] else iteration
        if iteration == count:
            return count, {index: starts[index] for index in carried}
        if (arrays := _run(body, steps, starts)) is None:
            break
        starts |= {index: arrays[body.results[index]] for index in carried}
    return count, {}


def _run(
    function: Function, ops: Sequence[Op], arrays: dict[int, Array]
) -> dict[Value, Array] | None:
    return evaluate_ops(ops, {function.params[index]: array for index, array in arrays.items()})


def _params_read(function: Function, results: Sequence[Value]) -> set[int]:
    read = values_read(needed_ops(function.ops, results), results)
    return {index for index, param in enumerate(function.params) if param in read}
