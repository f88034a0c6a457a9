"""The fixed point of a function. It stays one op until all derivatives are taken."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Function, Value
from ...compiler.types import TensorType
from ..builder import constant, current, trace
from ..traits import STRUCTURED_LOOP
from . import elementwise as each
from .control import Body, require_types, share_captures, types_of, while_loop
from .definition import primitive_with_results
from .reductions import reduce_max

_MOST_ITERATIONS = 2**31 - 1


@primitive_with_results("gradc.fixed_point", to_mlir=None, traits=[STRUCTURED_LOOP])
def fixed_point_op(
    operands: Sequence[Value],
    body: Function,
    tolerance: float,
    max_iterations: int,
    floor: float = 1.0,
) -> list[TensorType]:
    """Applies `body` to the state, which is its first operands, until the state stands still.

    That is when no element moves by more than `tolerance` times the largest magnitude, or times
    `floor` if that is more. A state that still moves after `max_iterations` becomes NaN.
    """
    state = operands[: len(body.results)]
    require_types("the body's parameters", body.params, types_of(operands))
    require_types("the body's results", body.results, types_of(state))
    if not state or not all(dtypes.is_inexact(value.dtype) for value in state):
        found = ", ".join(str(value.type) for value in state)
        raise Error(f"needs a state of floating-point or complex tensors, not ({found})")
    if not 0 <= tolerance < math.inf:
        raise Error(f"needs a tolerance that is finite and not negative, not {tolerance}")
    if not 1 <= max_iterations <= _MOST_ITERATIONS:
        raise Error(f"needs max_iterations from 1 to {_MOST_ITERATIONS}, not {max_iterations}")
    return types_of(state)


def fixed_point(
    step: Body, initial: Sequence[Value], tolerance: float, max_iterations: int, floor: float = 1.0
) -> Sequence[Value]:
    """Builds a `fixed_point_op` of `step(*state)`, which may read any other value too."""
    (body,), captured = share_captures([trace(step, types_of(initial))])
    return fixed_point_op([*initial, *captured], body, tolerance, max_iterations, floor)


def _largest(values: Sequence[Value], floor: float) -> Value:
    """Returns the largest magnitude of any element, or `floor` if that is more."""
    sizes = [reduce_max(each.abs(value), range(value.rank)) for value in values]
    dtype = dtypes.F64 if any(size.dtype == dtypes.F64 for size in sizes) else dtypes.F32
    widened = (each.cast(size, dtype) for size in sizes)
    return functools.reduce(each.maximum, widened, constant(floor, dtype))


def iterate(
    operands: Sequence[Value], body: Function, tolerance: float, max_iterations: int, floor: float
) -> Sequence[Value]:
    """Builds the while loop that a `fixed_point_op` stands for."""
    initial, invariants = operands[: len(body.results)], operands[len(body.results) :]

    def step(count: Value, _: Value, *state: Value) -> Sequence[Value]:
        following = current().inline(body, [*state, *invariants])
        change = _largest(list(map(each.subtract, following, state)), 0)
        excess = change - _largest(following, floor) * tolerance
        return [count + 1, excess, *following]

    unfinished = _largest(initial, 1)  # Any excess above 0 will do.
    # An excess of NaN ends the loop at once, and does not count as standing still.
    _, excess, *final = while_loop(
        lambda count, excess, *_: (count < max_iterations) & (excess > 0),
        step,
        [constant(0), unfinished, *initial],
    )
    return [each.select(excess <= 0, value, math.nan) for value in final]
