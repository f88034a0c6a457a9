"""Ops on the diagonals and bands of matrices.

Diagonal d holds the elements whose column is their row plus d. A band of diagonals is packed into
rows of one length, the highest diagonal first, and the shorter ones are padded.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Value
from ...compiler.types import Shape
from .. import hlo
from ..folding import known, static_int, static_ints
from ..indices import as_points
from ..registry import legalizes
from ..shapes import ANY_RANK, require_rank, require_shape
from ..traits import EXPANDS

_LEFT = "LEFT_LEFT"  # The alignment of the ops that have no such attribute.


class _Band(NamedTuple):
    """Diagonals `low` to `high` of a matrix."""

    rows: int
    columns: int
    low: int
    high: int
    align: str  # That of the diagonals above the main one, and of those below it.

    @property
    def length(self) -> int:
        """The length of the longest diagonal."""
        return min(self.rows + min(self.high, 0), self.columns - max(self.low, 0))

    @property
    def packed_shape(self) -> Shape:
        return (self.length,) if self.low == self.high else (self.high - self.low + 1, self.length)


def _diagonal_range(k: Value | None) -> tuple[int, int]:
    ends = (0,) if k is None else static_ints(k)
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        raise Error(f"needs k to be one diagonal, or the lowest and the highest, not {list(ends)}")
    return ends[0], ends[-1]


def _band(rows: int, columns: int, k: Value | None, align: str) -> _Band:
    ends = _diagonal_range(k)
    for end in ends:
        if end != 0 and not -rows < end < columns:
            raise Error(f"cannot use diagonal {end} of a {rows} by {columns} matrix")
    return _Band(rows, columns, *ends, align)


def _grid(shape: Shape) -> tuple[Value, Value]:
    """The row and the column of each element of a matrix."""
    return hlo.iota(dtypes.I32, shape, 0), hlo.iota(dtypes.I32, shape, 1)


def _left_padding(band: _Band, diagonal: Value) -> Value:
    """Where each of these diagonals starts in its packed row."""
    rows, columns, longest = map(hlo.sizes, (band.rows, band.columns, band.length))
    length = hlo.minimum(rows + hlo.minimum(diagonal, 0), columns - hlo.maximum(diagonal, 0))
    above, below = (side == "RIGHT" for side in band.align.split("_"))
    return hlo.select(hlo.select(diagonal > 0, above, below), longest - length, 0)


def _take(matrices: Value, row: Value, column: Value) -> Value:
    """`matrices[..., row, column]`, with the indices clamped."""
    leading = hlo.move_axis(hlo.move_axis(matrices, -1, 0), -1, 0)
    points = hlo.concatenate([as_points(row), as_points(column)], 2)
    return hlo.move_axis(hlo.move_axis(hlo.gather(leading, points), 0, -1), 0, -1)


def _with_band(background: Value, packed: Value, band: _Band) -> Value:
    if background.size == 0:
        return background
    row, column = _grid((band.rows, band.columns))
    diagonal = column - row
    if band.low == band.high:
        first = max(band.low, 0)
        by_column = hlo.pad_axis(packed, -1, first, band.columns - first - band.length)
        return hlo.select(hlo.equal(diagonal, band.low), hlo.expand_dims(by_column, -2), background)
    position = hlo.minimum(row, column) + _left_padding(band, diagonal)
    unpacked = _take(packed, band.high - diagonal, position)
    return hlo.select((diagonal >= band.low) & (diagonal <= band.high), unpacked, background)


@legalizes("MatrixDiag", "BatchMatrixDiag")
def main_diagonal_matrix(diagonal: Value) -> Value:
    require_rank(diagonal, "diagonal", 1, ANY_RANK)
    size = diagonal.shape[-1]
    zeros = hlo.full((*diagonal.shape, size), 0, diagonal.dtype)
    return _with_band(zeros, diagonal, _band(size, size, None, _LEFT))


@legalizes("MatrixDiagV2", "MatrixDiagV3", derivative=EXPANDS)
def matrix_diag(
    diagonal: Value,
    k: Value,
    num_rows: Value,
    num_cols: Value,
    padding: Value,
    *,
    align: str = _LEFT,
) -> Value:
    low, high = _diagonal_range(k)
    packed_rank = 1 if low == high else 2
    require_rank(diagonal, "diagonal", packed_rank, ANY_RANK)
    require_rank(padding, "padding_value", 0)
    least_rows, least_columns = diagonal.shape[-1] - min(high, 0), diagonal.shape[-1] + max(low, 0)
    rows, columns = static_int(num_rows), static_int(num_cols)
    if rows == columns == -1:
        rows = columns = max(least_rows, least_columns)
    rows, columns = least_rows if rows == -1 else rows, least_columns if columns == -1 else columns
    band, batch = _Band(rows, columns, low, high, align), diagonal.shape[:-packed_rank]
    if diagonal.shape[-packed_rank:] != band.packed_shape:
        matrix = f"a {rows} by {columns} matrix"
        raise Error(f"cannot make diagonals {low} to {high} of {matrix} from {diagonal.type}")
    return _with_band(hlo.broadcast_to(padding, (*batch, rows, columns)), diagonal, band)


@legalizes(
    "MatrixSetDiag", "BatchMatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3", derivative=EXPANDS
)
def matrix_set_diag(
    x: Value, diagonal: Value, k: Value | None = None, *, align: str = _LEFT
) -> Value:
    require_rank(x, "input", 2, ANY_RANK)
    band = _band(x.shape[-2], x.shape[-1], k, align)
    require_shape(diagonal, "diagonal", x.shape[:-2] + band.packed_shape)
    return _with_band(x, diagonal, band)


@legalizes(
    "MatrixDiagPart",
    "BatchMatrixDiagPart",
    "MatrixDiagPartV2",
    "MatrixDiagPartV3",
    derivative=EXPANDS,
)
def matrix_diag_part(
    x: Value, k: Value | None = None, padding: Value | None = None, *, align: str = _LEFT
) -> Value:
    require_rank(x, "input", 2, ANY_RANK)
    *batch, rows, columns = x.shape
    band = _band(rows, columns, k, align)
    if x.size == 0:
        return hlo.full((*batch, *band.packed_shape), 0, x.dtype)
    if band.low == band.high or padding is None:
        # In row-major order, a diagonal's elements are one row and one column apart.
        first = band.low if band.low >= 0 else -band.low * columns
        last = first + (band.length - 1) * (columns + 1)
        flat = hlo.reshape(x, (*batch, rows * columns))
        return hlo.slice_axis(flat, -1, first, last + 1, columns + 1)
    require_rank(padding, "padding_value", 0)
    packed_row, packed_column = _grid(band.packed_shape)
    diagonal = band.high - packed_row
    position = packed_column - _left_padding(band, diagonal)
    row, column = position - hlo.minimum(diagonal, 0), position + hlo.maximum(diagonal, 0)
    is_inside = (position >= 0) & (row < hlo.sizes(rows)) & (column < hlo.sizes(columns))
    return hlo.select(is_inside, _take(x, row, column), padding)


@legalizes("Diag")
def diag(diagonal: Value) -> Value:
    matrix = main_diagonal_matrix(hlo.reshape(diagonal, [diagonal.size]))
    return hlo.reshape(matrix, diagonal.shape * 2)


@legalizes("DiagPart")
def diag_part(x: Value) -> Value:
    half = x.shape[: x.rank // 2]
    if x.shape != half * 2:
        raise Error(f"needs a shape whose two halves are the same, not {x.type}")
    return hlo.reshape(matrix_diag_part(hlo.reshape(x, [math.prod(half)] * 2)), half)


@legalizes("MatrixBandPart", "BatchMatrixBandPart")
def matrix_band_part(x: Value, num_lower: Value, num_upper: Value) -> Value:
    """Zeroes what lies outside a band. A negative count keeps that whole triangle."""
    require_rank(x, "input", 2, ANY_RANK)
    row, column = (hlo.iota(num_lower.dtype, x.shape[-2:], axis) for axis in (0, 1))
    sides = [("num_lower", num_lower, row - column), ("num_upper", num_upper, column - row)]
    for name, count, distance in sides:
        require_rank(count, name, 0)
        if known(count) is None:
            x = hlo.select((count < 0) | (distance <= count), x, hlo.zeros_like(x))
        elif static_int(count) >= 0:
            x = hlo.select(distance <= count, x, hlo.zeros_like(x))
    return x
