"""Turns the intermediates that a CPU keeps longest into buffers that last from call to call.

XLA's CPU runtime allocates one block for all intermediates on every call. The C library maps a
large block afresh each time, and faulting its pages in can take a third of a training step. A
tensor that is returned, and given back to the next call to overwrite, stays out of that block.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..backends.stablehlo.lower import Lowered, emit
from ..compiler.ir import Function, Op, Value
from ..compiler.module import Parameter
from ..compiler.types import TensorType
from ..lowering import mlir, traits
from ..lowering.primitives.kernel import written_over_operand
from ..passes.matching import made_by
from ..passes.rewriting import use_counts

_SMALLEST_TOTAL = 12 << 20  # Bytes. The C library reuses blocks of up to 32 MB by itself.
_SMALLEST_TENSOR = 64 << 10  # Each buffer costs a few microseconds a call.
_MOST_GROWTH = 1.5  # Of the memory that the intermediates take at their peak.


@dataclass
class _Life:
    """The times of the op that makes a tensor and of the last that reads it."""

    value: Value
    start: int
    end: int
    is_stored: bool  # Whether XLA writes it to memory in any case, and does not fuse it.
    view: Value | None = None  # The last form, reshaped or overwritten, and so the one to return.

    @property
    def bytes(self) -> int:
        return self.value.size * self.value.dtype.itemsize


def _is_stored(op: Op, uses: int) -> bool:
    """Whether XLA writes the result to memory. It repeats only a cheap op on one whole tensor."""
    if op.name in traits.WRITES_MEMORY:
        return True
    if uses < 2 or op.name not in traits.ELEMENTWISE:
        return False
    whole = {operand for operand in op.operands if not made_by(operand, "broadcast_in_dim")}
    return op.name not in traits.CHEAP or len(whole) > 1


def _read_from_memory(op: Op) -> Sequence[Value]:
    if op.name == "stablehlo.reduce" and (product := made_by(op.operands[0], "multiply")):
        return product.operands  # XLA's library multiplies as it sums.
    return op.operands if op.name in traits.READS_MEMORY else ()


def _lives(function: Function) -> list[_Life]:
    uses = use_counts(function)
    lives: dict[Value, _Life] = {}
    # XLA runs an op as soon as its operands are there.
    times: dict[Op | None, int] = {None: 0}
    for op in function.ops:
        time = times[op] = 1 + max((times[operand.op] for operand in op.operands), default=0)
        for life in (lives[operand] for operand in op.operands if operand in lives):
            life.end = max(life.end, time)
        for operand in _read_from_memory(op):
            if operand in lives:
                lives[operand].is_stored, lives[operand].view = True, operand
        if op.name in traits.ALIASES:
            pairs = zip(op.results, op.operands, strict=True)
            lives.update({result: lives[operand] for result, operand in pairs if operand in lives})
        elif op.name not in traits.FREE:
            for result in op.results:
                lives[result] = _Life(result, time, time, _is_stored(op, uses[result]))
        # One buffer serves both. To return the operand too, XLA would have to copy it.
        if (successor := written_over_operand(op)) is not None and op.operands[0] in lives:
            lives[successor] = lives[op.operands[0]]
            lives[successor].view = successor
    # What is not stored is computed where it is used, so its operands have to last until then.
    for op in reversed(function.ops):
        for life in (lives[result] for result in op.results if result in lives):
            if life.value.op is op and not life.is_stored:
                for source in (lives[operand] for operand in op.operands if operand in lives):
                    source.end = max(source.end, life.end)
    returned = {lives[result].value for result in function.results if result in lives}
    return [life for value, life in lives.items() if value is life.value and value not in returned]


def _at_the_peak(lives: Sequence[_Life], duration: int) -> list[_Life]:
    """Those that are alive when they take the most memory together."""
    changes = [0] * (duration + 1)
    for life in lives:
        changes[life.start] += life.bytes
        changes[life.end] -= life.bytes
    totals = list(itertools.accumulate(changes))
    peak = totals.index(max(totals))
    return [life for life in lives if life.start <= peak < life.end]


def _longest_lived(function: Function) -> list[Value]:
    """The stored intermediates at the peak, then at the peak of the rest, and so on."""
    lives = [life for life in _lives(function) if life.is_stored and life.bytes >= _SMALLEST_TENSOR]
    kept: list[_Life] = []
    peak = _at_the_peak(lives, len(function.ops))
    room = _total(peak) * _MOST_GROWTH
    while _SMALLEST_TOTAL <= _total(peak) <= room - _total(kept):
        kept += peak
        taken = {life.value for life in peak}
        lives = [life for life in lives if life.value not in taken]
        peak = _at_the_peak(lives, len(function.ops))
    return [life.value if life.view is None else life.view for life in kept]


def _total(lives: Sequence[_Life]) -> int:
    return sum(life.bytes for life in lives)


def with_workspace(lowered: Lowered) -> tuple[Lowered, list[TensorType]]:
    """The module with buffers of the given types as its last arguments and its last results.

    A call overwrites the arguments without reading them.
    """
    module, main = lowered.legalized, lowered.legalized.main
    kept = _longest_lived(main) if lowered.target == "cpu" else []
    if not kept:
        return lowered, []
    names = [f"workspace_{index}" for index in range(len(kept))]
    buffers = [Value(value.type, None, None) for value in kept]
    extended = replace(
        module,
        main=Function((*main.params, *buffers), main.ops, (*main.results, *kept)),
        parameters=(*module.parameters, *map(Parameter, names)),
        updated=(*module.updated, *names),
    )
    lowered = emit(extended, lowered.target, locations=lowered.locations)
    mlir.alias_last_results(lowered.mlir_module, len(kept))
    return lowered, [value.type for value in kept]
