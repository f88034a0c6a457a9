"""Hermitian eigenvalues and singular values by Jacobi's rotations.

A step rotates each row of the upper half against its partner in the lower half, all at once. The
rows then move on as players do in a round-robin tournament. After a sweep every pair has met, and
each row is back in its place.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...compiler.ir import Value
from .. import hlo, ops
from ..legalizations.reductions import squared_magnitude
from ..numerics.approximations import epsilon
from ..primitives.sorting import argsort
from ..shortcuts import conj
from .householder import qr
from .matrices import (
    adjoint,
    as_column,
    as_row,
    diagonal,
    identity_like,
    normalized,
    norms,
    offsets,
    phase,
    take_rows,
)

_MOST_SWEEPS = 60  # Convergence is quadratic, and takes about ten.


class _Rotations(NamedTuple):
    cosine: Value
    sine: Value
    any_needed: Value


def _rotations(first: Value, second: Value, coupling: Value, tolerance: float) -> _Rotations:
    """The smallest rotations that make [[first, coupling], [coupling^H, second]] diagonal."""
    size = hlo.abs(coupling)
    negligible = tolerance * hlo.sqrt(hlo.abs(first)) * hlo.sqrt(hlo.abs(second))
    is_needed = size > hlo.maximum(negligible, epsilon(size) ** 4)
    cotangent = (second - first) / (2 * size)  # Of twice the angle.
    tangent = phase(cotangent) / (hlo.abs(cotangent) + hlo.abs(hlo.complex(cotangent, 1)))
    tangent = hlo.select(is_needed, tangent, 0)
    cosine = 1 / hlo.sqrt(1 + tangent * tangent)
    sine = hlo.cast(tangent * cosine, coupling.dtype) * phase(coupling)
    any_needed = hlo.reduce_any(is_needed, range(size.rank))
    return _Rotations(as_column(hlo.cast(cosine, sine.dtype)), as_column(sine), any_needed)


def _halves(x: Value, axis: int = -2) -> list[Value]:
    return hlo.split(x, axis, [x.shape[axis] // 2] * 2)


def _rotate(x: Value, rotations: _Rotations) -> Value:
    (top, bottom), (cosine, sine, _) = _halves(x), rotations
    return ops.ConcatV2([cosine * top - sine * bottom, conj(sine) * top + cosine * bottom], -2)


def _next_round(x: Value, axis: int = -2) -> Value:
    half = x.shape[axis] // 2
    if half == 1:
        return x
    fixed, top, last, first, bottom = hlo.split(x, axis, [1, half - 2, 1, 1, half - 1])
    return ops.ConcatV2([fixed, first, top, bottom, last], axis)


def _sweep_until_settled(
    step: Callable[[Value], tuple[Value, _Rotations]], x: Value
) -> tuple[Value, Value]:
    """Repeats sweeps of `step` until no row moves. Returns `x` and the product of its rotations."""
    rows = x.shape[-2]

    def play_round(_: Value, has_moved: Value, x: Value, product: Value) -> Sequence[Value]:
        x, rotations = step(x)
        return [has_moved | rotations.any_needed, x, _next_round(_rotate(product, rotations))]

    def sweep(count: Value, _: Value, *state: Value) -> Sequence[Value]:
        return [count + 1, *hlo.for_loop(rows - 1, play_round, [hlo.constant(False), *state])]

    start = [hlo.constant(0), hlo.constant(True), x, identity_like(x, (rows, rows))]
    *_, x, product = hlo.while_loop(
        lambda count, has_moved, *_: has_moved & (count < _MOST_SWEEPS), sweep, start
    )
    return x, product


def _two_sided_step(a: Value) -> tuple[Value, _Rotations]:
    half = a.shape[-1] // 2
    first, second = _halves(hlo.real(diagonal(a)), -1)
    rotations = _rotations(first, second, diagonal(a[..., :half, half:]), epsilon(a))
    rotated = _rotate(adjoint(_rotate(a, rotations)), rotations)
    rotated = hlo.select(hlo.equal(hlo.abs(offsets(a)), half), 0, rotated)
    return _next_round(_next_round(rotated), -1), rotations


def _one_sided_step(x: Value) -> tuple[Value, _Rotations]:
    top, bottom = _halves(x)
    first, second = (hlo.reduce_sum(squared_magnitude(rows), [-1]) for rows in (top, bottom))
    coupling = hlo.reduce_sum(top * conj(bottom), [-1])
    rotations = _rotations(first, second, coupling, epsilon(x) * math.sqrt(x.shape[-1]))
    return _next_round(_rotate(x, rotations)), rotations


def eigh(a: Value) -> tuple[Value, Value]:
    """The real eigenvalues of Hermitian matrices in increasing order, and the eigenvectors."""
    n = a.shape[-1]
    a, scale = normalized(a)
    # With an odd size, a row of zeros gives its partner a bye.
    even = hlo.pad_axis(hlo.pad_axis(a, -1, 0, n % 2), -2, 0, n % 2)
    settled, product = _sweep_until_settled(_two_sided_step, even)
    values = hlo.real(diagonal(settled * scale))[..., :n]
    order = argsort(values)
    vectors = adjoint(take_rows(product[..., :n, :n], order))
    return take_rows(values, order), _nan_unless_finite(vectors, scale)


def _nan_unless_finite(vectors: Value, scale: Value) -> Value:
    """Makes the vectors of a matrix that is not finite NaN. Unrotated, they would look valid."""
    return hlo.select(hlo.is_finite(hlo.real(scale)), vectors, math.nan)


def svd(a: Value) -> tuple[Value, Value, Value]:
    """The real s in decreasing order, u and v of square or tall matrices: a = u diag(s) v^H."""
    rows, n = a.shape[-2:]
    if rows > 2 * n:
        q, r = qr(a, n)
        s, u, v = svd(r)
        return s, q @ u, v
    a, scale = normalized(a)
    settled, product = _sweep_until_settled(_one_sided_step, hlo.pad_axis(adjoint(a), -2, 0, n % 2))
    settled = settled[..., :n, :]
    s = hlo.squeeze(norms(settled) * hlo.real(scale), -1)
    order = argsort(-s)
    # The columns are orthogonal already. QR scales them, and replaces those that vanished.
    q, r = qr(adjoint(take_rows(settled, order)), n)
    v = adjoint(take_rows(product[..., :n, :n], order))
    return take_rows(s, order), q * as_row(phase(diagonal(r))), _nan_unless_finite(v, scale)
