"""Derivatives of the ops that simulate quantization.

Rounding has a slope of 0, with which nothing could be trained. As in TensorFlow, these rules are
straight-through estimates: they take the slope to be 1, so finite differences do not confirm them.
"""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...lowering import ops
from ..derivatives import Cotangents, Zeros, reverse_rule

_FAKE_QUANT = (
    "FakeQuantWithMinMaxArgs",
    "FakeQuantWithMinMaxVars",
    "FakeQuantWithMinMaxVarsPerChannel",
)
_PASS_ALL = ("QuantizeAndDequantize", "QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3")


@reverse_rule(*_FAKE_QUANT, zeros=Zeros.KEPT)
def fake_quant_grad(op: Op, dy: Value) -> Cotangents:
    return call(f"{op.name}Gradient", dy, *op.operands, **op.attrs)


@reverse_rule(*_PASS_ALL, zeros=Zeros.KEPT)
def unclipped_quantize_grad(op: Op, dy: Value) -> Cotangents:
    return [dy]


@reverse_rule("QuantizeAndDequantizeV4", zeros=Zeros.KEPT)
def clipped_quantize_grad(op: Op, dy: Value) -> Cotangents:
    x, low, high = op.operands
    return ops.QuantizeAndDequantizeV4Grad(dy, x, low, high, axis=op.attrs["axis"])
