"""The derivatives of x = f(x, p), by the implicit function theorem. No iterate is kept.

With J and P the Jacobians of f for x and p at the solution, a tangent solves t = J t + P dp. A
cotangent is P'u, where u = dy + J'u. Both are fixed points again, so every order works. They
converge at the rate that x did, and to a tolerance that is relative alone, since they are linear.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler.ir import Op, Value
from ...lowering import hlo
from ...lowering.primitives.control import Body
from ...lowering.primitives.fixed_points import fixed_point
from ..bodies import by_position, inline_jvp, inline_vjp, or_zero, present
from ..derivatives import Cotangents, Seeds, forward_rule, selective_rule


def _at_solution(op: Op) -> list[Value]:
    return [*op.results, *op.operands[len(op.results) :]]


def _solve(op: Op, linear: Body, constants: Sequence[Value]) -> Sequence[Value]:
    """Solves v = linear(v) + constants."""

    def step(*state: Value) -> Sequence[Value]:
        return list(map(hlo.add, linear(*state), constants))

    return fixed_point(step, constants, op.attrs["tolerance"], op.attrs["max_iterations"], 0.0)


@selective_rule("gradc.fixed_point")
def fixed_point_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    body, point, state = op.attrs["body"], _at_solution(op), range(len(op.results))
    indices = [index for index, flag in enumerate(wanted) if flag and index not in state]
    seeds = list(map(or_zero, dys, op.results))
    us = _solve(op, lambda *us: inline_vjp(body, point, dict(enumerate(us)), state), seeds)
    pulled = inline_vjp(body, point, dict(enumerate(us)), indices)
    return by_position(dict(zip(indices, pulled, strict=True)), len(op.operands))


@forward_rule("gradc.fixed_point")
def fixed_point_tangents(op: Op, tangents: Seeds) -> Seeds:
    body, point, state = op.attrs["body"], _at_solution(op), range(len(op.results))
    given = {index: dp for index, dp in present(tangents).items() if index not in state}
    _, pushed = inline_jvp(body, point, given, state)
    return _solve(op, lambda *ts: inline_jvp(body, point, dict(enumerate(ts)), state)[1], pushed)
