"""The complex Schur form by shifted QR steps, and the recurrences that use its triangle."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ...compiler import dtypes
from ...compiler.ir import Value
from .. import hlo, ops
from ..numerics.approximations import epsilon
from ..shortcuts import conj
from .householder import hessenberg
from .matrices import (
    adjoint,
    as_column,
    as_matrix,
    as_row,
    diagonal,
    identity_like,
    normalized,
    norms,
    offsets,
    one_if_zero,
    positions,
    take_rows,
    upper_triangle,
    with_diagonal,
)

_MOST_STEPS_PER_ROW = 40  # Two or three are usual.
_STEPS_BETWEEN_JOLTS = 10


def _deflated(h: Value) -> Value:
    """Clears what lies below the subdiagonal, and the elements on it that are negligible."""
    sizes = hlo.abs(diagonal(h))
    negligible = epsilon(h) * (as_column(sizes) + as_row(sizes) + epsilon(h))
    is_settled = hlo.equal(offsets(h), -1) & (hlo.abs(h) <= negligible)
    return hlo.select((offsets(h) < -1) | is_settled, 0, h)


def _last_unsettled_row(h: Value) -> Value:
    """The last row with a subdiagonal element, or 0 for a triangular matrix."""
    rows = hlo.select(hlo.abs(diagonal(h, -1)) > 0, positions(h.shape[-1]), 0)
    return hlo.reduce_max(rows, [-1], keep_dims=True)


def _shift(h: Value, count: Value) -> Value:
    """Returns Wilkinson's shift: the last unsettled 2 by 2 block's eigenvalue nearer its corner."""
    row = _last_unsettled_row(h)
    a, b = (take_rows(diagonal(h, offset), row - 1) for offset in (0, 1))
    c, d = (take_rows(diagonal(h, offset), row) for offset in (-1, 0))
    half_gap = (a - d) * 0.5
    root = hlo.sqrt(half_gap * half_gap + b * c)
    root = hlo.select(hlo.real(half_gap * conj(root)) < 0, -root, root)
    shift = d - b * c / one_if_zero(half_gap + root)
    # Some matrices, such as a cyclic permutation, make that shift go round in circles.
    jolts = hlo.equal((count + 1) % _STEPS_BETWEEN_JOLTS, 0)
    shift = hlo.select(jolts, shift + c * (0.75 + 0.5j), shift)
    return as_column(hlo.select(row > 0, shift, 0))


def _two_rows(x: Value, k: Value) -> tuple[Value, list[Value]]:
    """Rows k and k + 1, and where they start."""
    zero = hlo.zeros_like(k)
    starts = [*[zero] * (x.rank - 2), k, zero]
    return hlo.dynamic_slice(x, starts, (*x.shape[:-2], 2, x.shape[-1])), starts


def _rotate_rows(x: Value, k: Value, pair: Value) -> Value:
    """Applies to rows k and k + 1 the rotation that takes the unit vector `pair` to (1, 0)."""
    rows, starts = _two_rows(x, k)
    (top, bottom), (c, s) = hlo.split(rows, -2, [1, 1]), hlo.split(as_row(pair), -1, [1, 1])
    rotated = ops.ConcatV2([conj(c) * top + conj(s) * bottom, c * bottom - s * top], -2)
    return hlo.dynamic_update_slice(x, rotated, starts)


def _qr_step(count: Value, h: Value, z: Value) -> Sequence[Value]:
    """With h - shift = Q R, the next h is R Q + shift, and the next z is z Q."""
    n = h.shape[-1]
    shift = _shift(h, count) * identity_like(h)

    def clear_subdiagonal(k: Value, r: Value, pairs: Value) -> Sequence[Value]:
        pair = hlo.read_at(_two_rows(r, k)[0], k, -1)
        is_clear = hlo.equal(pair[..., 1:], 0)
        pair = hlo.select(is_clear, [1, 0], pair / hlo.cast(norms(pair), h.dtype))
        return [_rotate_rows(r, k, pair), hlo.write_at(pairs, k, pair)]

    no_pairs = hlo.full((n - 1, *h.shape[:-2], 2), 0, h.dtype)
    r, pairs = hlo.for_loop(n - 1, clear_subdiagonal, [h - shift, no_pairs])
    (rotated,) = hlo.for_loop(
        n - 1,
        lambda k, x: [_rotate_rows(x, k, hlo.read_at(pairs, k))],
        [adjoint(ops.ConcatV2([upper_triangle(r), z], -2))],
    )
    rq, z = hlo.split(adjoint(rotated), -2, [n, n])
    return [count + 1, _deflated(rq + shift), z]


def schur(a: Value) -> tuple[Value, Value]:
    """The upper triangular T and the unitary Z with a = Z T Z^H. T is NaN if none was found."""
    a = hlo.cast(a, dtypes.complex_of(a.dtype))
    n = a.shape[-1]
    if n == 1:
        return a, identity_like(a)

    def goes_on(count: Value, h: Value, _: Value) -> Value:
        is_unsettled = hlo.reduce_any(_last_unsettled_row(h) > 0, range(a.rank - 1))
        return is_unsettled & (count < _MOST_STEPS_PER_ROW * n)

    a, scale = normalized(a)
    h, z = hessenberg(a)
    _, t, z = hlo.while_loop(goes_on, _qr_step, [hlo.constant(0), _deflated(h), z])
    return hlo.select(as_column(_last_unsettled_row(t) > 0), math.nan, t * scale), z


def _fill_above_diagonal(start: Value, element: Callable[[Value, Value, Value], Value]) -> Value:
    """Sets x[i, j] = element(x, i, j), column by column and from the diagonal up."""

    def fill_column(j: Value, x: Value) -> Sequence[Value]:
        def fill(step: Value, x: Value) -> Sequence[Value]:
            i = j - 1 - step
            starts = [*[hlo.zeros_like(i)] * (x.rank - 2), i, j]
            return [hlo.dynamic_update_slice(x, as_matrix(element(x, i, j)), starts)]

        return hlo.for_loop(j, fill, [x])

    return hlo.for_loop(start.shape[-1], fill_column, [start])[0]


def _at(x: Value, i: Value, j: Value) -> Value:
    return hlo.read_at(hlo.read_at(x, i, -2), j, -1)


def _row_times_column(x: Value, i: Value, y: Value, j: Value) -> Value:
    return hlo.reduce_sum(hlo.read_at(x, i, -2) * hlo.read_at(y, j, -1), [-1])


def triangular_square_root(t: Value) -> Value:
    noise = hlo.reduce_max(hlo.abs(t), [-2, -1]) * (t.shape[-1] * epsilon(t))

    def element(r: Value, i: Value, j: Value) -> Value:
        missing = _at(t, i, j) - _row_times_column(r, i, r, j)
        slope = _at(r, i, i) + _at(r, j, j)
        # Two eigenvalues of 0 leave the element free, or if more than noise joins them, no root.
        is_free = hlo.equal(slope, 0) & (hlo.abs(missing) <= noise)
        return hlo.select(is_free, 0, missing / slope)

    return _fill_above_diagonal(with_diagonal(hlo.zeros_like(t), hlo.sqrt(t)), element)


def triangular_eigenvectors(t: Value) -> Value:
    """Returns an upper triangle's eigenvectors as columns, each with a 1 on the diagonal."""
    t, _ = normalized(t)

    def element(x: Value, i: Value, j: Value) -> Value:
        gap = _at(t, j, j) - _at(t, i, i)
        return _row_times_column(t, i, x, j) / hlo.select(hlo.equal(gap, 0), epsilon(t), gap)

    return _fill_above_diagonal(identity_like(t), element)
