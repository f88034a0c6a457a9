"""The reverse derivative of a loop of any length, in constant memory: binomial checkpointing.

A stack holds snapshots of the carried state. The loop first runs to its end, which counts the
iterations and leaves a snapshot of each if they all fit. If not, it runs on from the newest
snapshot, leaving more on the way, until the iterations that remain do fit. Those are reversed, and
so on back to the start.

With f free slots, and no iteration run more than r times, C(f + r, f) iterations can be reversed
(Griewank, 1992). With 16 slots r is 4 for 1,000 iterations and 7 for 100,000, and stays below log2
of the count.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..compiler import dtypes
from ..compiler.ir import Function, Value
from ..compiler.types import Ints
from ..lowering import hlo
from ..lowering.builder import current
from .bodies import active_in_loop, inline_vjp, or_zero, useful_in_loop


@dataclass(frozen=True)
class Loop:
    """A while loop on its operands."""

    cond: Function
    body: Function
    operands: Sequence[Value]

    @property
    def initial(self) -> Sequence[Value]:
        return self.operands[: len(self.body.results)]

    @property
    def invariants(self) -> Sequence[Value]:
        return self.operands[len(self.body.results) :]

    def goes_on(self, *state: Value) -> Value:
        return current().inline(self.cond, [*state, *self.invariants])[0]

    def advance(self, *state: Value) -> Sequence[Value]:
        return current().inline(self.body, [*state, *self.invariants])


@dataclass(frozen=True)
class Run:
    """What is left of a loop that ran to its end."""

    final: Sequence[Value]
    iterations: Value
    stacks: Sequence[Value]  # Slot i holds the state before iteration i, but for the last slot.
    slots: int


def _snapshot(stacks: Sequence[Value], slot: Value) -> list[Value]:
    return [hlo.read_at(stack, slot) for stack in stacks]


def _with_snapshot(stacks: Sequence[Value], slot: Value, state: Sequence[Value]) -> list[Value]:
    """Writes the state to a slot, or to the last one if there is no such slot."""
    return [hlo.write_at(stack, slot, item) for stack, item in zip(stacks, state, strict=True)]


def run_with_snapshots(loop: Loop, slots: int) -> Run:
    carried = len(loop.initial)

    def step(iteration: Value, *rest: Value) -> Sequence[Value]:
        state, stacks = rest[:carried], rest[carried:]
        return [iteration + 1, *loop.advance(*state), *_with_snapshot(stacks, iteration, state)]

    blanks = [hlo.broadcast_to(value, (slots, *value.shape)) for value in loop.initial]
    iterations, *rest = hlo.while_loop(
        lambda _, *rest: loop.goes_on(*rest[:carried]),
        step,
        [hlo.constant(0), *loop.initial, *blanks],
    )
    return Run(rest[:carried], iterations, rest[carried:], slots)


def _stride(free: Value, length: Value) -> Value:
    """How far to run before the next snapshot, with more iterations to reverse than free slots."""
    f, wanted = hlo.cast(free, dtypes.F32), hlo.cast(length, dtypes.F32)
    # The least r with a reach of C(f + r, f). Rounding it may cost time, and nothing else.
    repeats, reach = hlo.while_loop(
        lambda _, reach: reach < wanted,
        lambda r, reach: [r + 1, reach * (f + r + 1) / (r + 1)],
        [hlo.constant(1, dtypes.F32), f + 1],
    )
    left_to_the_rest = hlo.minimum(reach * f / (f + repeats), 2.0**30)  # C(f - 1 + r, f - 1).
    rounded = hlo.select(free > 1, hlo.cast(left_to_the_rest + 0.5, dtypes.I32), 1)
    return hlo.maximum(length - rounded, 1)


def reverse_loop(
    loop: Loop, run: Run, seeds: dict[int, Value], wanted: Ints, always_fits: bool
) -> list[Value]:
    """Returns the cotangents of the `wanted` operands, from the seeds of the loop's results."""
    carried = len(loop.initial)
    active = active_in_loop(loop.body, carried, wanted)
    useful = sorted(useful_in_loop(loop.body, carried, active, seeds))
    in_state = [index for index in useful if index < carried]

    def sweep(
        stacks: Sequence[Value], slot: Value, count: Value, *totals: Value
    ) -> Sequence[Value]:
        """Reverses the iterations that start from `count` snapshots, the first at `slot`."""

        def step(done: Value, *totals: Value) -> Sequence[Value]:
            arguments = [*_snapshot(stacks, slot + count - 1 - done), *loop.invariants]
            dys = dict(zip(in_state, totals, strict=False))
            pulled = inline_vjp(loop.body, arguments, dys, useful)
            terms = list(zip(totals, pulled, strict=True))[len(in_state) :]
            return [*pulled[: len(in_state)], *(total + hlo.widen(dx) for total, dx in terms)]

        return hlo.for_loop(count, step, totals)

    first = [or_zero(seeds.get(index), loop.operands[index]) for index in useful]
    first[len(in_state) :] = map(hlo.widen, first[len(in_state) :])
    if always_fits:
        last = sweep(run.stacks, hlo.constant(0), run.iterations, *first)
    else:
        last = _sweep_in_parts(loop, run, sweep, first)
    totals = dict(zip(useful, last, strict=True))
    operands = loop.operands
    return [hlo.cast(or_zero(totals.get(i), operands[i]), operands[i].dtype) for i in wanted]


def _sweep_in_parts(
    loop: Loop, run: Run, sweep: hlo.Body, first: Sequence[Value]
) -> Sequence[Value]:
    """Sweeps over as many of the last iterations as fit in the free slots, until none is left."""
    carried, slots = len(loop.initial), run.slots
    is_stored = run.iterations <= slots

    def reverse_part(end: Value, top: Value, starts: Value, *rest: Value) -> Sequence[Value]:
        def take_snapshot(top: Value, starts: Value, *stacks: Value) -> Sequence[Value]:
            start = hlo.read_at(starts, top)
            stride = _stride(slots - 1 - top, end - start)
            state = hlo.for_loop(stride, lambda _, *x: loop.advance(*x), _snapshot(stacks, top))
            return [top + 1, *_with_snapshot([starts, *stacks], top + 1, [start + stride, *state])]

        top, starts, *stacks = hlo.while_loop(
            lambda top, starts, *_: end - hlo.read_at(starts, top) > slots - top,
            take_snapshot,
            [top, starts, *rest[:carried]],
        )
        start = hlo.read_at(starts, top)

        def record(done: Value, *rest: Value) -> Sequence[Value]:
            state = loop.advance(*rest[:carried])
            return [*state, *_with_snapshot(rest[carried:], top + done + 1, state)]

        missing = hlo.select(is_stored, 0, end - start - 1)
        filled = hlo.for_loop(missing, record, [*_snapshot(stacks, top), *stacks])[carried:]
        return [start, top - 1, starts, *filled, *sweep(filled, top, end - start, *rest[carried:])]

    state = [run.iterations, hlo.constant(0), hlo.full([slots], 0, dtypes.I32), *run.stacks]
    return hlo.while_loop(lambda end, *_: end > 0, reverse_part, [*state, *first])[len(state) :]
