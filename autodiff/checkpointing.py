"""The reverse derivative of a loop of any length, in constant memory: binomial checkpointing.

The iterations are counted first. Then a stack holds a few snapshots of the carried state. To go
back over the last iteration, the loop runs on from the newest snapshot, leaving more on the way.

With f free slots, and no iteration run more than r times, C(f + r, f) iterations can be reversed
(Griewank, 1992). With 16 slots r is 4 for 1,000 iterations and 7 for 100,000, and stays below log2
of the count.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..compiler import dtypes
from ..compiler.ir import Function, Value
from ..compiler.types import Ints
from ..lowering import hlo
from ..lowering.builder import current
from .bodies import active_in_loop, inline_vjp, or_zero, useful_in_loop

SNAPSHOTS = 16
_MOST_ITERATIONS = 2**31 - 1
_MOST_REPEATS = next(r for r in range(64) if math.comb(SNAPSHOTS - 1 + r, r) >= _MOST_ITERATIONS)


def _stride(free: Value, length: Value) -> Value:
    """How far to run before the next snapshot, with `length` iterations to reverse."""
    table = [
        [
            min(math.comb(indices + repeats, indices), _MOST_ITERATIONS)
            for repeats in range(_MOST_REPEATS + 1)
        ]
        for indices in range(SNAPSHOTS)
    ]
    reach = hlo.constant(np.array(table), dtypes.I32)
    too_short = hlo.less(hlo.read_at(reach, free), length)
    repeats = hlo.reduce_sum(hlo.cast(too_short, dtypes.I32), [0])
    left_to_the_rest = hlo.read_at(hlo.read_at(reach, free - 1), repeats)
    return hlo.maximum(length - left_to_the_rest, 1)


def expand_loop_vjp(
    operands: Sequence[Value], cond: Function, body: Function, seeded: Ints, wanted: Ints
) -> list[Value]:
    carried, count = len(body.results), len(body.params)
    initial, invariants = operands[:carried], operands[carried:count]
    seeds = dict(zip(seeded, operands[count:], strict=True))
    active = active_in_loop(body, carried, wanted)
    useful = sorted(useful_in_loop(body, carried, active, seeds))
    in_state = [index for index in useful if index < carried]

    def advance(*state: Value) -> Sequence[Value]:
        return current().inline(body, [*state, *invariants])

    iterations, *_ = hlo.while_loop(
        lambda _, *state: current().inline(cond, [*state, *invariants])[0],
        lambda iterations, *state: [iterations + 1, *advance(*state)],
        [hlo.constant(0), *initial],
    )

    def reverse_one_iteration(
        end: Value, top: Value, starts: Value, *rest: Value
    ) -> Sequence[Value]:
        def take_snapshot(top: Value, starts: Value, *stacks: Value) -> Sequence[Value]:
            start = hlo.read_at(starts, top)
            stride = _stride(SNAPSHOTS - 1 - top, end - start)
            newest = [hlo.read_at(stack, top) for stack in stacks]
            state = hlo.for_loop(stride, lambda _, *state: advance(*state), newest)
            pairs = zip([starts, *stacks], [start + stride, *state], strict=True)
            return [top + 1, *(hlo.write_at(stack, top + 1, item) for stack, item in pairs)]

        top, starts, *stacks = hlo.while_loop(
            lambda top, starts, *_: hlo.read_at(starts, top) < end - 1,
            take_snapshot,
            [top, starts, *rest[:carried]],
        )
        cotangents = dict(zip(useful, rest[carried:], strict=True))
        arguments = [*(hlo.read_at(stack, top) for stack in stacks), *invariants]
        pulled = inline_vjp(body, arguments, {i: cotangents[i] for i in in_state}, useful)
        for index, cotangent in zip(useful, pulled, strict=True):
            is_summed = index >= carried
            cotangents[index] = cotangents[index] + hlo.widen(cotangent) if is_summed else cotangent
        return [end - 1, top - 1, starts, *stacks, *cotangents.values()]

    first = [or_zero(seeds.get(index), operands[index]) for index in useful]
    first[len(in_state) :] = map(hlo.widen, first[len(in_state) :])
    stacks = [hlo.broadcast_to(value, (SNAPSHOTS, *value.shape)) for value in initial]
    state = [iterations, hlo.constant(0), hlo.full([SNAPSHOTS], 0, dtypes.I32), *stacks, *first]
    final = hlo.while_loop(lambda end, *_: end > 0, reverse_one_iteration, state)
    totals = dict(zip(useful, final[len(state) - len(first) :], strict=True))
    return [hlo.cast(or_zero(totals.get(i), operands[i]), operands[i].dtype) for i in wanted]
