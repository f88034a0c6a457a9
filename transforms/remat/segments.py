"""Cuts a run of ops into segments, so that little crosses the cuts and no segment is large."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence

from ...compiler.ir import Op, Value
from .memory import bytes_of

_SHRINKING = 0.7  # Each size that is tried for the segments is this part of the one before.


def segments(ops: Sequence[Op], read_later: Collection[Value]) -> list[Sequence[Op]]:
    """The segments for which what is stored, and the largest of them, take the least memory."""
    made = [0, *itertools.accumulate(bytes_of(op.results) for op in ops)]
    crossing = _crossing(ops, read_later)

    def peak(cuts: Sequence[int]) -> int:
        largest = max(made[end] - made[start] for start, end in itertools.pairwise(cuts))
        return largest + sum(crossing[cut] for cut in cuts)

    plans, size = [[0, len(ops)]], float(made[-1])
    while (size := size * _SHRINKING) > made[-1] / len(ops):
        plans.append(_cuts(made, crossing, size))
    return [ops[start:end] for start, end in itertools.pairwise(min(plans, key=peak))]


def _crossing(ops: Sequence[Op], read_later: Collection[Value]) -> list[int]:
    """For each place, the bytes that are made before it and read after it."""
    last_read = {operand: index for index, op in enumerate(ops) for operand in op.operands}
    changes = [0] * (len(ops) + 2)
    for index, op in enumerate(ops):
        for result in op.results:
            end = len(ops) if result in read_later else last_read.get(result, index)
            changes[index + 1] += bytes_of([result])
            changes[end + 1] -= bytes_of([result])
    return list(itertools.accumulate(changes))


def _cuts(made: Sequence[int], crossing: Sequence[int], size: float) -> list[int]:
    """Ends each segment at the narrowest place that gives it between half of `size` and all."""
    cuts, end = [0], len(made) - 1
    while made[end] - made[cuts[-1]] > size:
        start = cuts[-1]
        best = index = start + 1
        while made[index] - made[start] <= size:
            if made[best] - made[start] < size / 2 or crossing[index] <= crossing[best]:
                best = index
            index += 1
        cuts.append(best)
    return cuts if cuts[-1] == end else [*cuts, end]
