"""Derivatives of adding a vector along the channel axis."""

from __future__ import annotations

from ...compiler.ir import Op, Value
from ...lowering import ops
from ..derivatives import Cotangents, Zeros, reverse_rule


@reverse_rule("BiasAdd", "BiasAddV1", zeros=Zeros.KEPT)
def bias_add_grad(op: Op, dy: Value) -> Cotangents:
    return [dy, ops.BiasAddGrad(dy, data_format=op.attrs.get("data_format", "NHWC"))]


@reverse_rule("BiasAddGrad", zeros=Zeros.KEPT)
def bias_add_grad_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.BiasAdd(ops.ZerosLike(op.operands[0]), dy, data_format=op.attrs["data_format"])]
