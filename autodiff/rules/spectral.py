"""Derivatives of a function of a matrix in the basis of its eigenvectors or singular vectors."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Function, Op, Value, call
from ...lowering import hlo
from ...lowering.builder import current, trace
from ...lowering.legalizations.spectral import (
    HIGHEST_ORDER,
    Pairs,
    dilation,
    dilation_block,
    eigenvalues_type,
    equal_pairs,
    spectral_derivative,
    varies_by_eigenvalue,
)
from ...lowering.linalg.matrices import (
    adjoint,
    as_column,
    as_row,
    diagonal_matrix,
    halved_lower,
    hermitian_part,
    reciprocal_or_zero,
)
from ...lowering.primitives.control import types_of
from ...lowering.shortcuts import conj
from ..bodies import inline_jvp
from ..derivatives import Cotangents, Seeds, reverse_rule, selective_rule
from ..reverse_mode import or_zeros, pull_back_through, unbroadcast


@reverse_rule("gradc.diagonalize")
def diagonalize_grad(op: Op, d_core: Value | None, du: Value | None, _: Value | None) -> Cotangents:
    """Holds the bases still, but that the u of a tall matrix follows the span of its columns."""
    core, u, v = op.results
    d_core = or_zeros(d_core, core)
    if op.attrs["hermitian"]:
        return [halved_lower(v @ (d_core + adjoint(d_core)) @ adjoint(v))]
    left = u @ d_core
    if du is not None and u.shape != v.shape:
        left = left + (du - u @ (adjoint(u) @ du)) @ _inverse_adjoint(core)
    return [left @ adjoint(v)]


def _inverse_adjoint(core: Value) -> Value:
    """Returns S^-H for the core S of an Svd, with 0 for a singular value of 0."""
    dilated = dilation(core)
    function = trace(lambda x: [reciprocal_or_zero(x)], [eigenvalues_type(dilated)]).function
    return dilation_block(_spectral(dilated, [], [], function), from_u=True, to_u=False)


@reverse_rule("gradc.core_eigh")
def core_eigh_grad(op: Op, de: Value | None, dv: Value | None) -> Cotangents:
    e, v = op.results
    middle = diagonal_matrix(hlo.cast(or_zeros(de, e), v.dtype))
    if dv is not None:
        gaps = hlo.select(equal_pairs(e), 0, as_row(e) - as_column(e))
        middle = middle + hlo.cast(reciprocal_or_zero(gaps), v.dtype) * (adjoint(v) @ dv)
    return [v @ hermitian_part(middle) @ adjoint(v)]


def _spectral(
    core: Value, directions: Sequence[Value], params: Sequence[Value], function: Function
) -> Value:
    operands = [core, *directions, *params]
    return call("gradc.spectral", *operands, order=len(directions), function=function)[0]


def _partial_derivative(function: Function, index: int) -> Function:
    """Returns the derivative of an elementwise function in one of its parameters."""

    def slopes(*params: Value) -> Sequence[Value]:
        tangents = {index: hlo.full_like(params[index], 1)}
        return inline_jvp(function, params, tangents, range(len(function.results)))[1]

    return trace(slopes, types_of(function.params)).function


def _with_two_derivatives(function: Function) -> Function:
    slope = _partial_derivative(function, 0)
    jet = function, slope, _partial_derivative(slope, 0)

    def evaluate(*params: Value) -> Sequence[Value]:
        return [current().inline(member, params)[0] for member in jet]

    return trace(evaluate, types_of(function.params)).function


@selective_rule("gradc.spectral")
def spectral_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    """Exchanges `dy` with a direction, since their inner product with the op is symmetric."""
    (dy,), order, function = dys, op.attrs["order"], op.attrs["function"]
    assert dy is not None
    core, directions, params = op.operands[0], op.operands[1 : 1 + order], op.operands[1 + order :]

    def cotangent(index: int) -> Value | None:
        operand = op.operands[index]
        if index == 0 and order < HIGHEST_ORDER:
            jet = function if order else _with_two_derivatives(function)
            return _spectral(core, [dy, *directions], params, jet)
        if 1 <= index <= order:
            return _spectral(
                core, [dy, *directions[: index - 1], *directions[index:]], params, function
            )
        if index == 0 or varies_by_eigenvalue(operand):
            return _pull_back_by_eigenvectors(op, dy, index)
        slope = _spectral(core, directions, params, _partial_derivative(function, index - order))
        per_matrix = hlo.reduce_sum(hlo.real(conj(dy) * slope), [-2, -1])
        return hlo.cast(unbroadcast(as_column(per_matrix), operand), operand.dtype)

    return [cotangent(index) if is_wanted else None for index, is_wanted in enumerate(wanted)]


def _pull_back_by_eigenvectors(op: Op, dy: Value, index: int) -> Value | None:
    """Differentiates the op in one operand as at distinct eigenvalues, with vectors that move."""
    order = op.attrs["order"]

    def by_eigenvectors(operand: Value) -> Sequence[Value]:
        core, *rest = [operand if i == index else other for i, other in enumerate(op.operands)]
        values, v = call("gradc.core_eigh", core)
        jet = current().inline(op.attrs["function"], [values, *rest[order:]])
        if order == 0:
            return [v @ diagonal_matrix(hlo.cast(jet[0], v.dtype)) @ adjoint(v)]
        pairs = Pairs(*[equal_pairs(values)] * 2)
        directions = [adjoint(v) @ direction @ v for direction in rest[:order]]
        return [v @ spectral_derivative(values, jet, pairs, directions) @ adjoint(v)]

    return pull_back_through(by_eigenvectors, [op.operands[index]], [dy])[0]
