"""Turns a scan into a scan over chunks of iterations, each of which is recomputed.

The backward pass then holds the carried values of each chunk and the residuals of one. Both are
about the square root of what it held before.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...compiler.ir import Op, Value
from ...lowering import hlo, ops
from ...lowering.builder import current
from ...lowering.primitives.control import Scan, scan, scan_op
from ...passes.remat_regions import call_in_remat
from .memory import bytes_of


def chunked(op: Op, operands: Sequence[Value]) -> Sequence[Value]:
    """The scan's results. TripCount that fill no chunk come last, as a scan of their own."""
    loop = Scan(**op.attrs)
    body, length, carried, _, reverse = loop
    initial, scanned, invariants = loop.split(operands)
    chunk = _chunk_length(op)
    count, rest = divmod(length, chunk) if chunk > 1 else (length, 0)

    def iterations(number: int, state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        given = [*state, *rows, *invariants]
        return scan_op(given, body, number, carried, len(rows), reverse)

    def recomputed(state: Sequence[Value], rows: Sequence[Value]) -> Sequence[Value]:
        def build() -> Sequence[Value]:
            if chunk > 1:
                return iterations(chunk, state, rows)
            return current().inline(body, [*state, *rows, *invariants])

        return call_in_remat(build)

    if chunk == 1:
        return scan(recomputed, length, initial, scanned, reverse)
    start, rest_start = (rest, 0) if reverse else (0, length - rest)
    chunks = [_regrouped(_rows(x, start, length - rest), 1, (count, chunk)) for x in scanned]
    results = scan(recomputed, count, initial, chunks, reverse)
    stacks = [_regrouped(result, 2, (length - rest,)) for result in results[carried:]]
    if not rest:
        return [*results[:carried], *stacks]
    last = iterations(rest, results[:carried], [_rows(x, rest_start, rest) for x in scanned])
    pairs = zip(last[carried:], stacks, strict=True)
    joined = [ops.ConcatV2(pair if reverse else pair[::-1], 0) for pair in pairs]
    return [*last[:carried], *joined]


def _chunk_length(op: Op) -> int:
    """The length at which the chunks' carried values take as much memory as one's residuals."""
    length, body = op.attrs["length"], op.attrs["body"]
    if not isinstance(length, int):
        return 1
    state = bytes_of(op.results[: op.attrs["carried"]])
    residuals = bytes_of(result for op in body.ops for result in op.results)
    best = max(1, round(math.sqrt(length * state / max(residuals, state, 1))))
    # A divisor spares a copy of the rows, and the code for the iterations that are left over.
    divisors = [size for size in range((best + 1) // 2, 2 * best + 1) if length % size == 0]
    return min(divisors, key=lambda size: abs(size - best), default=best)


def _rows(x: Value, start: int, count: int) -> Value:
    return x if count == x.shape[0] else x[start : start + count]


def _regrouped(x: Value, axes: int, sizes: Sequence[int]) -> Value:
    """`x` with these sizes in place of its first axes."""
    return ops.Reshape(x, hlo.sizes((*sizes, *x.shape[axes:])))
