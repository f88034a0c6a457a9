"""Tridiagonal and banded triangular systems, in time linear in their size.

`bands[..., k, i]` is the element of row i that lies `above - k` places to the right of the
diagonal, where `above` counts the superdiagonals. Elements outside the matrix are ignored.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.errors import Error
from ...compiler.ir import Value, call
from .. import hlo, ops
from ..linalg.matrices import (
    as_column,
    as_row,
    largest_magnitude,
    one_if_zero,
    phase,
    positions,
    require_computable,
    require_matrices,
)
from ..numerics.approximations import epsilon
from ..registry import legalizes
from ..shapes import require_shape
from ..shortcuts import conj
from ..traits import EXPANDS
from .solvers import broadcast_system


def shifted(x: Value, offset: int, axis: int) -> Value:
    """Returns `x[i + offset]` at each index i along the axis, or 0 if that lies outside."""
    length = x.shape[axis]
    padded = hlo.pad_axis(x, axis, max(-offset, 0), max(offset, 0))
    return hlo.slice_axis(padded, axis, max(offset, 0), max(offset, 0) + length)


def adjoint_bands(bands: Value, above: int) -> tuple[Value, int]:
    """The bands of the adjoint, and how many of them are superdiagonals."""
    count = bands.shape[-2]
    moved = [shifted(bands[..., k, :], k - above, -1) for k in reversed(range(count))]
    return conj(hlo.stack(moved, -2)), count - 1 - above


def _rows_of(bands: Value, above: int) -> Value:
    """For each row of the matrix, its elements within the bands from left to right."""
    count, n = bands.shape[-2:]
    columns = positions(n) + (above - as_column(positions(count)))
    inside = hlo.select((columns >= 0) & (columns < hlo.sizes(n)), bands, 0)
    return hlo.move_axis(hlo.reverse(inside, [bands.rank - 2]), -1, -2)


def _substitute_back(rows: Value, rhs: Value) -> Value:
    """Solves an upper triangular system. Each of `rows` starts on the diagonal."""
    n, width = rows.shape[-2:]

    def solve_row(step: Value, x: Value, latest: Value) -> Sequence[Value]:
        i = hlo.sizes(n - 1) - step
        pivot, others = hlo.split(hlo.read_at(rows, i, -2), -1, [1, width - 1])
        known = hlo.reduce_sum(as_column(others) * latest, [-2])
        solved = (hlo.read_at(x, i, -2) - known) / pivot
        latest = ops.ConcatV2([as_row(solved), latest], -2)[..., :-1, :]
        return [hlo.write_at(x, i, solved, -2), latest]

    nothing_yet = hlo.full((*rhs.shape[:-2], width - 1, rhs.shape[-1]), 0, rhs.dtype)
    return hlo.for_loop(hlo.sizes(n), solve_row, [rhs, nothing_yet])[0]


def _eliminate_subdiagonal(rows: Value, rhs: Value) -> Sequence[Value]:
    """Makes a tridiagonal system upper triangular, with partial pivoting."""
    equations = ops.ConcatV2([rows, rhs], -1)
    last = hlo.sizes(rows.shape[-2] - 1)

    def advanced(equation: Value) -> Value:
        """Shifts the equation's three coefficients, so that they start one column further on."""
        return ops.ConcatV2([shifted(equation[..., :3], 1, -1), equation[..., 3:]], -1)

    def eliminate(i: Value, done: Value, current: Value) -> Sequence[Value]:
        below = hlo.read_at(equations, i + 1, -2)
        swaps = hlo.abs(below[..., :1]) > hlo.abs(current[..., :1])
        pivot, other = hlo.select(swaps, below, current), hlo.select(swaps, current, below)
        reduced = other - other[..., :1] / one_if_zero(pivot[..., :1]) * pivot
        return [hlo.write_at(done, i, pivot, -2), advanced(reduced)]

    start = [hlo.zeros_like(equations), advanced(equations[..., 0, :])]
    done, current = hlo.for_loop(last, eliminate, start)
    return hlo.split(hlo.write_at(done, last, current, -2), -1, [3, rhs.shape[-1]])


def _without_tiny_pivots(rows: Value) -> Value:
    least = one_if_zero(largest_magnitude(rows)) * epsilon(rows)
    is_tiny = hlo.equal(positions(rows.shape[-1]), 0) & (hlo.abs(rows) < least)
    return hlo.select(is_tiny, phase(rows) * hlo.cast(least, rows.dtype), rows)


@legalizes("gradc.band_solve")
def band_solve(bands: Value, rhs: Value, *, above: int, perturbs: bool) -> Value:
    """Solves a banded triangular or a tridiagonal system. `perturbs` enlarges tiny pivots."""
    require_matrices(bands, "bands")
    require_matrices(rhs, "rhs")
    count = bands.shape[-2]
    require_shape(bands, "bands", (*rhs.shape[:-2], count, rhs.shape[-2]))
    if count == 0 or (above not in (0, count - 1) and (count, above) != (3, 1)):
        raise Error(f"cannot solve a system of {count} bands with {above} above the diagonal")
    if rhs.size == 0:
        return rhs
    require_computable(bands)
    rows, row_axis = _rows_of(bands, above), rhs.rank - 2
    if above == 0:
        # Read from its last row and column, a lower triangle is an upper one.
        flipped = hlo.reverse(rows, [row_axis, row_axis + 1])
        return hlo.reverse(_substitute_back(flipped, hlo.reverse(rhs, [row_axis])), [row_axis])
    if above < count - 1:
        rows, rhs = _eliminate_subdiagonal(rows, rhs)
    return _substitute_back(_without_tiny_pivots(rows) if perturbs else rows, rhs)


@legalizes("BandedTriangularSolve", derivative=EXPANDS)
def banded_triangular_solve(matrix: Value, rhs: Value, *, lower: bool, adjoint: bool) -> Value:
    bands, b = broadcast_system(matrix, rhs)
    if bands.shape[-2] == 0:
        raise Error(f"needs at least one band, the diagonal, but the matrix is {matrix.type}")
    above = 0 if lower else bands.shape[-2] - 1
    if adjoint:
        bands, above = adjoint_bands(bands, above)
    return hlo.cast(call("gradc.band_solve", bands, b, above=above, perturbs=False)[0], rhs.dtype)


@legalizes("TridiagonalSolve", derivative=EXPANDS)
def tridiagonal_solve(diagonals: Value, rhs: Value, *, perturb_singular: bool) -> Value:
    """Solves with pivoting, even for `partial_pivoting=False`, which only offers to be faster."""
    require_matrices(rhs, "rhs")
    require_shape(diagonals, "diagonals", (*rhs.shape[:-2], 3, rhs.shape[-2]))
    return call("gradc.band_solve", diagonals, rhs, above=1, perturbs=perturb_singular)[0]


@legalizes("TridiagonalMatMul", derivative=EXPANDS)
def tridiagonal_matmul(superdiag: Value, maindiag: Value, subdiag: Value, rhs: Value) -> Value:
    require_matrices(rhs, "rhs")
    bands = {"superdiag": superdiag, "maindiag": maindiag, "subdiag": subdiag}
    for name, band in bands.items():
        require_shape(band, name, (*rhs.shape[:-2], 1, rhs.shape[-2]))
    rows = _rows_of(ops.ConcatV2(list(bands.values()), -2), above=1)
    return ops.AddN([rows[..., k : k + 1] * shifted(rhs, k - 1, -2) for k in range(3)])
