"""Turns the intermediates that a CPU keeps longest into buffers that last from call to call.

XLA's CPU runtime allocates one block for all intermediates on every call. The C library maps a
large block afresh each time, and faulting its pages in can take a third of a training step. A
tensor that is returned, and given back to the next call to overwrite, stays out of that block.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

from ..compiler.ir import Function, Value
from ..compiler.module import Parameter
from ..compiler.types import TensorType
from ..lowering import mlir
from .lower import Lowered, emit

_SMALLEST_TOTAL = 12 << 20  # Bytes. The C library reuses blocks of up to 32 MB by itself.
_SMALLEST_TENSOR = 64 << 10  # Each buffer costs a few microseconds a call.
_WRITE_MEMORY = frozenset({"stablehlo.dot_general", "stablehlo.convolution", "stablehlo.pad"})
_READ_MEMORY = frozenset({"stablehlo.reduce", "stablehlo.optimization_barrier"})
_KEEP_MEMORY = frozenset({"stablehlo.reshape", "stablehlo.optimization_barrier"})


@dataclass
class _Life:
    """The places of the op that makes a tensor and of the last that reads it."""

    value: Value
    start: int
    end: int
    is_stored: bool  # Whether XLA writes it to memory in any case, and does not fuse it.

    @property
    def bytes(self) -> int:
        return self.value.size * self.value.dtype.itemsize


def _lives(function: Function) -> list[_Life]:
    lives: dict[Value, _Life] = {}
    for time, op in enumerate(function.ops):
        read = [lives[operand] for operand in op.operands if operand in lives]
        for life in read:
            life.end = time
            life.is_stored |= op.name in _READ_MEMORY
        if op.name in _KEEP_MEMORY:
            pairs = zip(op.results, op.operands, strict=True)
            lives.update({result: lives[each] for result, each in pairs if each in lives})
        elif op.name != "Const":
            is_stored = op.name in _WRITE_MEMORY
            lives.update({each: _Life(each, time, time, is_stored) for each in op.results})
    returned = {lives[result].value for result in function.results if result in lives}
    return [life for value, life in lives.items() if value is life.value and value not in returned]


def _longest_lived(function: Function) -> list[Value]:
    """The stored intermediates that are alive when they take the most memory together."""
    lives = [life for life in _lives(function) if life.is_stored and life.bytes >= _SMALLEST_TENSOR]
    changes = [0] * (len(function.ops) + 1)
    for life in lives:
        changes[life.start] += life.bytes
        changes[life.end] -= life.bytes
    totals = list(itertools.accumulate(changes))
    if max(totals) < _SMALLEST_TOTAL:
        return []
    peak = totals.index(max(totals))
    return [life.value for life in lives if life.start <= peak < life.end]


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
