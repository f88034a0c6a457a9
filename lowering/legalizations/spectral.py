"""Functions of a Hermitian matrix, in a form that has derivatives at equal eigenvalues.

Eigenvectors have no derivative there, but V f(Λ) V^H has. So the basis V is held still, and Λ is a
whole matrix, the *core*: its value is diagonal, and its tangent is not. The derivatives of f at the
core are products with divided differences of f (Daleckii and Krein).

Only `autodiff/smooth_forms` uses these ops. Their rules hold for a result that does not depend on
the choice of the basis.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import ml_dtypes

from ...compiler import dtypes
from ...compiler.errors import Error
from ...compiler.ir import Function, Value, call, walk
from ...compiler.types import TensorType
from .. import hlo
from ..builder import current
from ..linalg.matrices import (
    adjoint,
    as_column,
    as_row,
    diagonal,
    diagonal_matrix,
    hermitian_part,
    identity_like,
    offsets,
    reciprocal_or_zero,
    require_computable,
    require_square,
)
from ..numerics.approximations import epsilon
from ..primitives.control import require_types, types_of
from ..registry import legalizes

HIGHEST_ORDER = 2
_ROUNDINGS = 16  # How far a function's value may be off, in units in the last place.


@legalizes("gradc.diagonalize")
def diagonalize(a: Value, *, hermitian: bool) -> Sequence[Value]:
    """Returns the core, u and v of a = u core v^H. `a` is Hermitian, or else square or tall."""
    values, *bases = call("gradc.eigh" if hermitian else "gradc.svd", a)
    return diagonal_matrix(hlo.cast(values, a.dtype)), bases[0], bases[-1]


@legalizes("gradc.core_eigh")
def core_eigh(core: Value) -> Sequence[Value]:
    """Returns a core's eigenvalues, in the order of its diagonal, and its eigenvectors."""
    require_computable(core)
    require_square(core)
    return hlo.real(diagonal(core)), identity_like(core)


@legalizes("gradc.spectral")
def spectral(core: Value, *operands: Value, order: int, function: Function) -> Value:
    """Returns f(core), or its derivative along the first `order` operands.

    `function` takes the eigenvalues and the other operands. It returns f, and unless the order is
    0, also f' and f''.
    """
    if not 0 <= order <= min(HIGHEST_ORDER, len(operands)):
        raise Error(f"cannot take a derivative of order {order} along {len(operands)} operands")
    values, _ = core_eigh(core)
    directions, params = operands[:order], operands[order:]
    require_types("the directions", directions, [core.type] * order)
    require_types("the function's parameters", function.params, types_of([values, *params]))
    require_types("the function's results", function.results, [values.type] * (3 if order else 1))
    jet = current().inline(function, [values, *params])
    if order == 0:
        return diagonal_matrix(hlo.cast(jet[0], core.dtype))
    pairs = _pairs_by_accuracy(values, jet, params, _resolution(function))
    return spectral_derivative(values, jet, pairs, directions)


def varies_by_eigenvalue(param: Value) -> bool:
    return param.shape[-1:] not in ((), (1,))


class Pairs(NamedTuple):
    """The pairs of eigenvalues whose divided differences come from f' and f'', not by dividing."""

    first: Value  # For the first differences.
    second: Value


def _gaps(values: Value) -> Value:
    """Returns values[j] - values[i] for each row i and column j."""
    return as_row(values) - as_column(values)


def _sums(values: Value) -> Value:
    return as_row(values) + as_column(values)


def _finite_or_zero(x: Value) -> Value:
    return hlo.select(hlo.is_finite(x), x, 0)


def _largest(values: Value) -> Value:
    return as_row(hlo.reduce_max(_finite_or_zero(abs(values)), [-1], keep_dims=True))


def _resolution(function: Function) -> float:
    """Returns the rounding error of the narrowest dtype that the function computes in."""
    values = [function.params[0], *(result for op in walk(function) for result in op.results)]
    used = {value.dtype for value in values if dtypes.is_inexact(value.dtype)}
    return max(float(ml_dtypes.finfo(dtype).eps) for dtype in used)


def _mean_slopes(values: Value, slopes: Value, curvatures: Value) -> Value:
    """Averages f' between each pair of values, by the trapezoid rule with Hermite's correction."""
    return _sums(slopes * 0.5) - _gaps(values) * _gaps(_finite_or_zero(curvatures)) / 12


def _pairs_by_accuracy(
    values: Value, jet: Sequence[Value], params: Sequence[Value], rounding: float
) -> Pairs:
    """Chooses the pairs for which dividing would be less accurate.

    No bound on the gap alone can tell, since f may have any scale, a kink or a jump.
    """
    heights, slopes, curvatures = jet[0], jet[1], _finite_or_zero(jet[2])
    gaps = _gaps(values)

    def is_within(error: Value, bound: Value) -> Value:
        return hlo.is_finite(error) & (abs(error) <= bound)

    # Whether f' and f'' explain the change in f, and f'' explains the change in f'.
    mismatch = _mean_slopes(values, slopes, curvatures) * gaps - _gaps(heights)
    agrees = is_within(mismatch, _ROUNDINGS * rounding * _sums(abs(heights)))
    bend = hlo.minimum(as_row(abs(curvatures)), as_column(abs(curvatures)))
    allowed = rounding**0.75 * _sums(abs(slopes)) + 4 * rounding * _largest(values) * bend
    is_parabola = is_within(_gaps(slopes) - gaps * _sums(curvatures * 0.5), allowed)

    # Where f itself cancels, as log(1 + x) does at 0, its values are too noisy to agree.
    is_noise = is_within(mismatch, _ROUNDINGS * rounding * _largest(heights))
    is_narrow = is_within(gaps, rounding ** (1 / 3) * _sums(abs(values) * 0.5))
    is_cluster = is_parabola & (is_noise | is_narrow)
    for param in filter(varies_by_eigenvalue, params):
        is_cluster &= hlo.equal(as_row(param), as_column(param))
    is_cluster |= hlo.equal(offsets(gaps), 0)
    return Pairs(is_cluster | agrees, is_cluster | (agrees & is_parabola))


def equal_pairs(values: Value) -> Value:
    """Whether each pair of values shares half of its digits, or is lost in the others' rounding."""
    rounding = epsilon(values)
    least = rounding**0.5 * _sums(abs(values) * 0.5) + rounding * _largest(values)
    return hlo.less_equal(abs(_gaps(values)), least)


def spectral_derivative(
    values: Value, jet: Sequence[Value], pairs: Pairs, directions: Sequence[Value]
) -> Value:
    """Returns the derivative of f at diag(values) along one or two directions' Hermitian parts."""
    dtype, e = directions[0].dtype, hermitian_part(directions[0])

    def times(weights: Value, matrix: Value) -> Value:
        """Multiplies elementwise. A direction that leaves a pair alone may have any weight."""
        return hlo.select(
            hlo.equal(matrix, 0) & ~hlo.is_finite(weights), 0, hlo.cast(weights, dtype) * matrix
        )

    def inverse_gaps(is_near: Value) -> Value:
        return reciprocal_or_zero(hlo.select(is_near, 0, _gaps(values)))

    quotients = _gaps(jet[0]) * inverse_gaps(pairs.first)
    differences = hlo.select(pairs.first, _mean_slopes(values, jet[1], jet[2]), quotients)
    if len(directions) == 1:
        return times(differences, e)

    # The sum over j of f[i,j,k] e[i,j] g[j,k]. A second difference divides by a gap that is wide,
    # if one is. That makes the sum matrix products, which need no tensor of three indices.
    g = hermitian_part(directions[1])
    inverse, sixths = inverse_gaps(pairs.second), jet[2] / 6
    scaled_g, e_apart, e_near = (
        times(differences, g),
        times(inverse, e),
        hlo.select(pairs.second, e, 0),
    )
    k_apart = times(inverse, e @ scaled_g - times(differences, e) @ g)
    j_apart = e_apart @ scaled_g - times(differences, e_apart @ g)
    all_near = times(_sums(sixths), e_near @ g) + times(as_row(sixths), e_near) @ g
    half: Value = hlo.select(pairs.second, j_apart + all_near, k_apart)
    return half + adjoint(half)


def dilation(core: Value) -> Value:
    """Returns the Hermitian core of [[0, S], [S^H, 0]] for the core S of an Svd.

    Its eigenvalues are the singular values and then their negatives, and its basis is the columns
    of [[I, I], [I, -I]] over the root of 2.
    """
    halved = hlo.multiply(core, 0.5)
    even, odd = hlo.add(halved, adjoint(halved)), hlo.subtract(halved, adjoint(halved))
    rows = [even, hlo.negate(odd)], [odd, hlo.negate(even)]
    return hlo.concatenate([hlo.concatenate(row, core.rank - 1) for row in rows], core.rank - 2)


def dilation_block(matrix: Value, from_u: bool, to_u: bool) -> Value:
    """Takes a function of a `dilation` back to the block that goes between u or v, and u or v."""
    for axis, is_u in ((-2, from_u), (-1, to_u)):
        halves = hlo.split(matrix, axis, [matrix.shape[axis] // 2] * 2)
        matrix = hlo.add(*halves) if is_u else hlo.subtract(*halves)
    return hlo.multiply(matrix, 0.5)


def eigenvalues_type(core: Value) -> TensorType:
    return TensorType(dtypes.real_part(core.dtype), core.shape[:-1])
