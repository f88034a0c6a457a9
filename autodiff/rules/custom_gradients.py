"""The derivative of a custom gradient: its backward function, and that function's transpose."""

from __future__ import annotations

from ...compiler import dtypes
from ...compiler.errors import UnsupportedError
from ...compiler.ir import Function, Op, Value
from ...compiler.op_names import CUSTOM_GRADIENT
from ...lowering.builder import current
from ..derivatives import Cotangents, Seeds, forward_rule, reverse_rule
from ..forward_mode import transpose_rule
from ..linearity import is_linear
from ..reverse_mode import or_zeros


def _backward(op: Op) -> Function:
    if "missing" in op.attrs:
        raise UnsupportedError(f"cannot use this custom gradient: {op.attrs['missing']}")
    backward: Function = op.attrs["backward"]
    return backward


@reverse_rule(CUSTOM_GRADIENT)
def custom_gradient_grad(op: Op, *dys: Value | None) -> Cotangents:
    cotangents = [or_zeros(dy, y) for dy, y in zip(dys, op.results, strict=True)]
    captured = op.operands[len(dys) + op.attrs["xs"] :]
    return [*(None for _ in dys), *current().inline(_backward(op), [*cotangents, *captured])]


@forward_rule(CUSTOM_GRADIENT)
def custom_gradient_tangent(op: Op, tangents: Seeds) -> Seeds:
    if not is_linear(_backward(op), len(op.results)):
        cause = "its backward function is not linear in the cotangent"
        raise UnsupportedError(f"this custom gradient has no forward mode: {cause}")
    return transpose_rule(op, tangents, [dtypes.is_inexact(y.dtype) for y in op.results])
