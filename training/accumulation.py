"""Takes a gradient over several micro-batches, in a loop that holds one of them at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..compiler import dtypes
from ..compiler.ir import Value
from ..compiler.module import Module
from ..compiler.types import TensorType
from ..lowering import hlo, ops
from ..lowering.builder import current
from ..lowering.shortcuts import cast


class Outcome(NamedTuple):
    """What a backprop graph gives, by way of a loop or not."""

    loss: Value
    weight: Value  # How much its batch counts among others.
    gradients: Sequence[Value]
    assigned: Mapping[str, Value]


def backpropagate(backprop: Module, arguments: Mapping[str, Value]) -> Outcome:
    """Inlines a module whose outputs are a loss, its weight and gradients. Those are widened."""
    given = [arguments[parameter.name] for parameter in backprop.parameters]
    results, count = current().inline(backprop.main, given), len(backprop.output_names)
    loss, weight, *gradients = results[:count]
    assigned = dict(zip(backprop.updated, results[count:], strict=True))
    return Outcome(loss, weight, list(map(hlo.widen, gradients)), assigned)


def accumulate_over(
    backprop: Module, arguments: Mapping[str, Value], stacked: Sequence[str], count: int
) -> Outcome:
    """The weighted mean over the rows of the `stacked` arguments. Assignments carry over."""
    seeds = [parameter.name for parameter in backprop.parameters if parameter.is_seed]
    # A step advances the seed by 1, so each of its values stands for `count` micro-batches.
    first = {**arguments, **{name: arguments[name] * count for name in seeds}}
    loss, weight, *gradients = backprop.outputs.values()
    zeros = [
        hlo.zeros(TensorType(dtypes.accumulator(dtype), shape))
        for dtype, shape in (weight, loss, *gradients)
    ]

    def add_micro_batch(index: Value, *state: Value) -> list[Value]:
        (weights, *sums), assigned = state[: len(zeros)], state[len(zeros) :]
        rows = {name: _row(arguments[name], index) for name in stacked}
        carried = dict(zip(backprop.updated, assigned, strict=True))
        own = backpropagate(backprop, first | carried | rows)
        terms = zip(sums, [hlo.widen(own.loss), *own.gradients], strict=True)
        sums = [total + cast(own.weight, term.dtype) * term for total, term in terms]
        return [weights + hlo.widen(own.weight), *sums, *own.assigned.values()]

    # Passes that see a loop's count would multiply all micro-batches at once, to gain speed.
    (hidden_count,) = hlo.optimization_barrier([hlo.sizes(count)])
    initial = [*zeros, *(first[name] for name in backprop.updated)]
    state = hlo.for_loop(hidden_count, add_micro_batch, initial)
    weights, *sums = state[: len(zeros)]
    mean_loss, *means = (ops.DivNoNan(total, cast(weights, total.dtype)) for total in sums)
    assigned = dict(zip(backprop.updated, state[len(zeros) :], strict=True))
    assigned |= {name: arguments[name] + 1 for name in seeds}
    return Outcome(cast(mean_loss, loss.dtype), weights, means, assigned)


def _row(stack: Value, index: Value) -> Value:
    starts = [index, *[hlo.zeros_like(index)] * (stack.rank - 1)]
    return hlo.reshape(hlo.dynamic_slice(stack, starts, (1, *stack.shape[1:])), stack.shape[1:])
