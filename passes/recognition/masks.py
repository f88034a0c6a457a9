"""Finds the masks that are causal, so that no tensor as large as the scores need hold them."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import numpy as np

from ...compiler.dtypes import Array
from ...compiler.ir import Value
from ...compiler.sizes import is_static
from ...lowering import traits
from ...lowering.folding import evaluate, known
from .views import is_view

_BLOCK_ELEMENTS = 1 << 20
_DEEPEST = 24  # Ops between a mask and the small constants that it is made of.


class _Contents:
    """Computes a constant that is too large to fold, a block of rows at a time."""

    def __init__(self) -> None:
        self._whole = functools.cache(self._compute)

    def _compute(self, value: Value, rows: range | None, depth: int) -> Array | None:
        op = value.op
        if rows is not None and op is not None and depth < _DEEPEST:
            keeps_rows = value.shape[-2:] == op.operands[0].shape[-2:] if op.operands else False
            if op.name in traits.ELEMENTWISE or (keeps_rows and is_view(op)):
                return self._from_operands(value, rows, depth)
        if rows is not None:
            array = self._whole(value, None, depth)
            return (
                None if array is None else array.reshape(value.shape[-2:])[rows.start : rows.stop]
            )
        array = known(value)
        if array is None and op is not None and op.expansion is None and depth < _DEEPEST:
            return self._from_operands(value, None, depth)
        return array

    def _from_operands(self, value: Value, rows: range | None, depth: int) -> Array | None:
        assert value.op is not None
        arrays = []
        for operand in value.op.operands:
            compute = self._whole if rows is None else self._compute
            if (array := compute(operand, rows, depth + 1)) is None:
                return None
            arrays.append(array)
        if rows is not None and is_view(value.op):
            return arrays[0]
        results = evaluate(value.op, arrays, any_size=True)
        return None if results is None else results[value.op.results.index(value)]

    def blocks(self, matrix: Value) -> Iterator[tuple[range, Array | None]]:
        count, length = matrix.shape[-2:]
        step = max(_BLOCK_ELEMENTS // length, 1)
        for start in range(0, count, step):
            rows = range(start, min(start + step, count))
            yield rows, self._compute(matrix, rows, 0)


def causal_pattern(matrix: Value) -> tuple[int, float, float] | None:
    """Tells whether a constant has one number where column <= row + horizon, and another elsewhere.

    Returns the horizon and the two numbers.
    """
    if matrix.rank < 2 or not is_static(matrix.shape):
        return None
    pattern = None
    for rows, block in _Contents().blocks(matrix):
        if block is None or block.dtype.hasobject:
            return None
        if pattern is None:
            visible, hidden = block[0, 0], block[0, -1]
            pattern = int(np.count_nonzero(block[0] == visible)) - 1, float(visible), float(hidden)
        last_seen = np.arange(rows.start, rows.stop)[:, np.newaxis] + pattern[0]
        is_visible = np.arange(block.shape[1]) <= last_seen
        if visible == hidden or not np.where(is_visible, block == visible, block == hidden).all():
            return None
    return pattern
