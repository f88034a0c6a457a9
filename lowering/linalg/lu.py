"""LU factors with partial pivoting, and what follows from them."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.ir import Value
from .. import hlo, ops
from ..primitives.triangular import triangular_solve
from .matrices import as_column, as_row, one_if_zero, positions, take_rows

_WIDEST_PANEL = 128  # Beyond this many columns, matrix products do most of the work.


def _swap(rows: Value, k: Value, other: Value) -> Value:
    """Returns the row numbers with `k` and `other` exchanged."""
    return hlo.select(hlo.equal(rows, k), other, hlo.select(hlo.equal(rows, other), k, rows))


def _factor_panel(a: Value) -> Sequence[Value]:
    rows, columns = positions(a.shape[-2]), positions(a.shape[-1])

    def eliminate(k: Value, a: Value, order: Value) -> Sequence[Value]:
        sizes = hlo.select(rows >= k, hlo.abs(hlo.read_at(a, k, -1)), -1)
        best = as_column(hlo.maximum(ops.ArgMax(sizes, -1, output_type=dtypes.I32), k))
        swap = _swap(rows, k, best)
        a = take_rows(a, swap)
        row, column = hlo.read_at(a, k, -2), hlo.read_at(a, k, -1)
        factors = as_column(column / one_if_zero(as_column(hlo.read_at(row, k, -1))))
        reduced = hlo.select(columns > k, a - factors * as_row(row), factors)
        return [
            hlo.select(as_column(rows > k) & (columns >= k), reduced, a),
            take_rows(order, swap),
        ]

    return hlo.for_loop(a.shape[-1], eliminate, [a, hlo.broadcast_to(rows, a.shape[:-1])])


def factor(a: Value) -> Sequence[Value]:
    """L below the diagonal and U on and above it, and the order of rows of `a` that gives L U.

    `a` is square or tall. Below a pivot of 0, L holds zeros.
    """
    if a.shape[-1] <= _WIDEST_PANEL:
        return _factor_panel(a)
    half = a.shape[-1] // 2
    left, order = factor(a[..., :half])
    right = take_rows(a[..., half:], order)
    top_left, bottom_left = left[..., :half, :], left[..., half:, :]
    top_right = triangular_solve(top_left, right[..., :half, :], lower=True, unit_diagonal=True)
    bottom_right, rest = factor(right[..., half:, :] - bottom_left @ top_right)
    top = ops.ConcatV2([top_left, top_right], -1)
    bottom = ops.ConcatV2([take_rows(bottom_left, rest), bottom_right], -1)
    order = ops.ConcatV2([order[..., :half], take_rows(order[..., half:], rest)], -1)
    return ops.ConcatV2([top, bottom], -2), order


def swaps_of(order: Value, count: int) -> Value:
    """Returns LAPACK's pivots: for each of `count` steps, the row that it swaps with its own."""
    rows = positions(order.shape[-1])

    def find(k: Value, places: Value) -> Sequence[Value]:
        """Moves row `order[k]` into place, and leaves where it came from in `places[k]`."""
        found = as_column(hlo.read_at(places, k, -1))
        return [hlo.select(rows > k, _swap(places, k, found), places)]

    return hlo.for_loop(count, find, [order])[0][..., :count]


def order_of(swaps: Value, count: int) -> Value:
    """Undoes `swaps_of`, for a matrix of `count` rows."""
    rows = positions(count)

    def apply(k: Value, order: Value) -> Sequence[Value]:
        return [take_rows(order, _swap(rows, k, as_column(hlo.read_at(swaps, k, -1))))]

    unswapped = hlo.broadcast_to(rows, (*swaps.shape[:-1], count))
    return hlo.for_loop(swaps.shape[-1], apply, [unswapped])[0]


def restore_rows(a: Value, order: Value) -> Value:
    """Undoes `take_rows`."""
    return hlo.scatter(hlo.zeros_like(a), as_column(order), a, "add", order.rank - 1)


def solve(lu: Value, order: Value, rhs: Value, adjoint: bool = False) -> Value:
    if adjoint:
        halfway = triangular_solve(lu, rhs, lower=False, adjoint=True)
        shuffled = triangular_solve(lu, halfway, lower=True, adjoint=True, unit_diagonal=True)
        return restore_rows(shuffled, order)
    halfway = triangular_solve(lu, take_rows(rhs, order), lower=True, unit_diagonal=True)
    return triangular_solve(lu, halfway, lower=False)


def permutation_sign(order: Value, like: Value) -> Value:
    indices = positions(order.shape[-1])
    is_inverted = (as_column(indices) < indices) & (as_column(order) > as_row(order))
    inversions = hlo.reduce_sum(hlo.cast(is_inverted, dtypes.I32), [-2, -1])
    return hlo.cast(1 - 2 * hlo.and_(inversions, 1), like.dtype)
