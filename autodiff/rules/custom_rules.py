"""The derivatives of an op that holds its own rule."""

from __future__ import annotations

from collections.abc import Sequence

from ...compiler import dtypes
from ...compiler.errors import UnsupportedError
from ...compiler.ir import Op, Value
from ...compiler.op_names import CUSTOM_RULE
from ...lowering.builder import trace
from ...lowering.legalizations.custom_rules import Rule
from ..bodies import by_position, present
from ..derivatives import Cotangents, Seeds, forward_rule, selective_rule
from ..forward_mode import transpose_rule
from ..linearity import is_linear


def _rule_of(op: Op) -> Rule:
    rule = op.attrs["rule"]
    if not isinstance(rule, Rule):
        raise UnsupportedError(f"the derivative {rule!r} was Python code, and is not in the file")
    return rule


@selective_rule(CUSTOM_RULE)
def custom_rule_grad(op: Op, dys: Seeds, wanted: Sequence[bool]) -> Cotangents:
    count = len(op.results)
    xs = op.operands[count:]
    wrt = tuple(index for index, is_wanted in enumerate(wanted[count:]) if is_wanted)
    dxs = _rule_of(op).pull_back(xs, present(dys), wrt, op.attrs.get("sizes", ()))
    return [*[None] * count, *by_position(dict(zip(wrt, dxs, strict=True)), len(xs))]


@forward_rule(CUSTOM_RULE)
def custom_rule_tangents(op: Op, tangents: Seeds) -> Seeds:
    rule, count, sizes = _rule_of(op), len(op.results), op.attrs.get("sizes", ())
    xs, dxs = op.operands[count:], present(tangents[count:])
    of = tuple(index for index, y in enumerate(op.results) if dtypes.is_inexact(y.dtype))
    if rule.has_forward_mode:
        dys = rule.push_forward(xs, dxs, of, sizes)
        return by_position(dict(zip(of, dys, strict=True)), count)

    def backward(*dys: Value) -> Sequence[Value]:
        return rule.pull_back(xs, dict(zip(of, dys, strict=True)), tuple(dxs), sizes)

    if not is_linear(trace(backward, [op.results[index].type for index in of]).function, len(of)):
        cause = "its backward function is not linear in the cotangent"
        raise UnsupportedError(f"{rule.name} has no forward mode: {cause}")
    return transpose_rule(op, tangents, [index in of for index in range(count)])
