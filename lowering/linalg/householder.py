"""Householder reflections, and the QR and Hessenberg forms that they lead to."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Value
from .. import hlo
from ..shortcuts import conj
from .matrices import (
    adjoint,
    as_column,
    as_row,
    identity_like,
    lower_triangle,
    norms,
    one_if_zero,
    positions,
    real_part,
    upper_triangle,
    with_diagonal,
)


def _reflector(x: Value, k: Value, always: bool = False) -> tuple[Value, Value]:
    """v and tau such that the adjoint of I - tau v v^H makes x[k] real and clears x[k + 1:].

    The signs are LAPACK's. If there is nothing to do then tau is 0, unless `always` is set.
    """
    indices = positions(x.shape[-1])
    head, tail = as_column(hlo.read_at(x, k, -1)), hlo.select(indices > k, x, 0)
    length = norms(hlo.select(indices >= k, x, 0))
    image = hlo.cast(hlo.select(hlo.real(head) >= 0, -length, length), x.dtype)
    v = hlo.select(hlo.equal(indices, k), 1, tail / one_if_zero(head - image))
    tau = (image - head) / one_if_zero(image)
    if always:
        return v, tau
    is_clear = hlo.reduce_all(hlo.equal(tail, 0), [-1], keep_dims=True)
    return v, hlo.select(is_clear & hlo.equal(head, real_part(head)), 0, tau)


def _reflect(v: Value, tau: Value, a: Value) -> Value:
    """Returns (I - tau v v^H) a."""
    return a - as_column(tau * v) * (as_row(conj(v)) @ a)


def reflectors(a: Value, always_reflects: bool = False) -> tuple[Value, Value]:
    """Returns R with the rest of each v below its diagonal, as LAPACK packs them, and the taus."""
    rows, columns = positions(a.shape[-2]), positions(a.shape[-1])
    count = min(a.shape[-2:])

    def clear_column(k: Value, packed: Value, taus: Value) -> Sequence[Value]:
        v, tau = _reflector(hlo.read_at(packed, k, -1), k, always_reflects)
        reflected = hlo.select(columns >= k, _reflect(v, conj(tau), packed), packed)
        is_cleared = as_column(rows > k) & hlo.equal(columns, k)
        packed = hlo.select(is_cleared, as_column(v), reflected)
        return [packed, hlo.write_at(taus, k, hlo.squeeze(tau, -1), -1)]

    no_taus = hlo.full((*a.shape[:-2], count), 0, a.dtype)
    packed, taus = hlo.for_loop(count, clear_column, [a, no_taus])
    return with_diagonal(packed, real_part(packed)), taus


def product(packed: Value, taus: Value, width: int) -> Value:
    """Returns the first `width` columns of the product of the reflections."""
    vs, count = with_diagonal(lower_triangle(packed), 1), taus.shape[-1]

    def accumulate(step: Value, q: Value) -> Sequence[Value]:
        k = count - 1 - step
        return [_reflect(hlo.read_at(vs, k, -1), as_column(hlo.read_at(taus, k, -1)), q)]

    return hlo.for_loop(count, accumulate, [identity_like(packed, (packed.shape[-2], width))])[0]


def qr(a: Value, width: int, always_reflects: bool = False) -> tuple[Value, Value]:
    """The first `width` columns of Q, and as many rows of R."""
    packed, taus = reflectors(a, always_reflects)
    return product(packed, taus, width), upper_triangle(packed[..., :width, :])


def hessenberg(a: Value) -> Sequence[Value]:
    """H, which is 0 below its first subdiagonal up to rounding, and Z with a = Z H Z^H."""

    def clear_column(k: Value, h: Value, z_adjoint: Value) -> Sequence[Value]:
        v, tau = _reflector(hlo.read_at(h, k, -1), k + 1)
        h = adjoint(_reflect(v, conj(tau), adjoint(_reflect(v, conj(tau), h))))
        return [h, _reflect(v, conj(tau), z_adjoint)]

    h, z_adjoint = hlo.for_loop(a.shape[-1] - 2, clear_column, [a, identity_like(a)])
    return h, adjoint(z_adjoint)
