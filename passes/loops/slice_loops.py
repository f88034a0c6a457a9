"""Turns what a scan reads or writes at its counter into scanned operands and stacked results.

Then an iteration handles one row instead of a whole buffer, and so does the iteration's derivative.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...compiler.ir import Function, Op, Value
from ...compiler.sizes import surely_at_most
from ...lowering import hlo
from ...lowering.primitives.control import scan
from ..rewriting import contains, replay_missing, rewrite, use_counts
from .bounds import known_int
from .trip_counts import counters_of, offset_from


def slice_loops(function: Function) -> Function:
    return rewrite(function, _slice_scan) if contains(function, "gradc.scan") else function


def _original(value: Value) -> Value:
    while value.op is not None and value.op.name == "Identity":
        value = value.op.operands[0]
    return value


def _index_read(op: Op) -> Value | None:
    """The index, if the op is `operands[0][index]` for a scalar."""
    if op.name == "gradc.read_at":
        return op.operands[1]
    if op.name in ("Gather", "GatherV2") and op.operands[1].rank == 0:
        is_first_axis = op.name == "Gather" or known_int(op.operands[2]) == 0
        return op.operands[1] if is_first_axis else None
    if op.name == "StridedSlice" and op.operands[1].shape == (1,):
        masks = {name: value for name, value in op.attrs.items() if value}
        begin = op.operands[1].op
        if masks == {"shrink_axis_mask": 1} and begin is not None and begin.name == "Pack":
            return begin.operands[0]
    return None


class _Rows(NamedTuple):
    """The neighbouring rows that a loop visits."""

    first: int  # The lowest.
    step: int


class _Scan:
    def __init__(self, op: Op, operands: Sequence[Value]) -> None:
        self.body: Function = op.attrs["body"]
        self.length, self.carried = op.attrs["length"], op.attrs["carried"]
        self.counters = counters_of(self.body, operands[: self.carried])
        self.outer = dict(zip(self.body.params, operands, strict=True))
        self.uses = use_counts(self.body)

    def rows_visited(self, buffer: Value, index: Value) -> _Rows | None:
        """The row of each iteration, if they are neighbours and all exist."""
        (base, offset), sign = offset_from(index), 1
        op = base.op
        if op is not None and op.name == "Sub" and (top := known_int(op.operands[0])) is not None:
            base, subtracted = offset_from(op.operands[1])  # A loop that goes from the last row.
            offset, sign = offset + top - subtracted, -1
        if base not in self.counters or abs(self.counters[base][1]) != 1:
            return None
        start, step = (sign * amount for amount in self.counters[base])
        first = start + offset - (0 if step == 1 else self.length - 1)
        fits = surely_at_most(0, first) and surely_at_most(first + self.length, buffer.shape[0])
        return _Rows(first, step) if fits else None

    def reads(self) -> dict[Op, Value]:
        """Each read of an invariant at a counter, with its rows in the order of the iterations."""
        invariants, found = set(self.body.params[self.carried :]), {}
        for op in self.body.ops:
            index = _index_read(op)
            if index is None or (buffer := _original(op.operands[0])) not in invariants:
                continue
            if rows := self.rows_visited(buffer, index):
                part = hlo.slice_axis(self.outer[buffer], 0, rows.first, rows.first + self.length)
                found[op] = part if rows.step == 1 else hlo.reverse(part, [0])
        return found

    def _sole_source(self, value: Value) -> Value | None:
        """The value behind any copies, if nothing else reads it or them."""
        while self.uses[value] == 1:
            if value.op is None or value.op.name != "Identity":
                return value
            value = value.op.operands[0]
        return None

    def writes(self) -> dict[int, tuple[Value, _Rows]]:
        """Each carried buffer that is only written, at a counter: the row, and where it goes."""
        found = {}
        for position, result in enumerate(self.body.results):
            written = self._sole_source(result)
            if written is None or written.op is None or written.op.name != "gradc.write_at":
                continue
            buffer, index, row = written.op.operands
            rows = self.rows_visited(buffer, index)
            if rows and self._sole_source(buffer) is self.body.params[position]:
                found[position] = row, rows
        return found


def _slice_scan(op: Op, operands: Sequence[Value]) -> Sequence[Value] | None:
    is_plain = op.name == "gradc.scan" and len(op.results) == op.attrs["carried"]
    if not is_plain or op.attrs["scanned"] or op.attrs["length"] == 0:
        return None
    loop = _Scan(op, operands)
    body, reads, writes = loop.body, loop.reads(), loop.writes()
    if not reads and not writes:
        return None
    kept = [position for position in range(loop.carried) if position not in writes]

    def step(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        values = loop.outer | {body.params[i]: value for i, value in zip(kept, state, strict=True)}
        values |= {read.result: row for read, row in zip(reads, rows, strict=True)}
        replay_missing(body.ops, values)
        returned = [body.results[position] for position in kept] + [
            row for row, _ in writes.values()
        ]
        return [values[value] for value in returned]

    results = scan(
        step, loop.length, [operands[position] for position in kept], list(reads.values())
    )
    by_index = dict(zip([*kept, *writes], results, strict=True))
    for position, (_, rows) in writes.items():
        stacked = by_index[position] if rows.step == 1 else hlo.reverse(by_index[position], [0])
        lengths = [rows.first, loop.length, operands[position].shape[0] - rows.first - loop.length]
        before, _, after = hlo.split(operands[position], 0, lengths)
        by_index[position] = hlo.concatenate(
            [x for x in (before, stacked, after) if x.shape[0] != 0], 0
        )
    return [by_index[position] for position in range(loop.carried)]
