"""Derivatives of activation functions, by TensorFlow's named gradient ops."""

from __future__ import annotations

from ...compiler.ir import Op, Value, call
from ...lowering import ops
from ...lowering.shortcuts import conj
from ..derivatives import Cotangents, Zeros, elementwise_rule


@elementwise_rule("Tanh", "stablehlo.tanh")
def tanh_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.TanhGrad(conj(op.result), dy)]


@elementwise_rule("Sigmoid", "stablehlo.logistic")
def sigmoid_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.SigmoidGrad(conj(op.result), dy)]


@elementwise_rule("Relu", zeros=Zeros.CLAMPED)
def relu_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.ReluGrad(dy, op.result)]


@elementwise_rule("Relu6", zeros=Zeros.CLAMPED)
def relu6_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.Relu6Grad(dy, op.result)]


@elementwise_rule("LeakyRelu", zeros=Zeros.KEPT)
def leaky_relu_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.LeakyReluGrad(dy, op.operands[0], alpha=op.attrs["alpha"])]


@elementwise_rule("ReluGrad", "Relu6Grad", "LeakyReluGrad", zeros=Zeros.KEPT)
def piecewise_linear_grad_grad(op: Op, dy: Value) -> Cotangents:
    """Applies the op itself to `dy`, since it scales by a slope that is piecewise constant."""
    return call(op.name, dy, op.operands[1], **op.attrs)


@elementwise_rule("Elu", zeros=Zeros.KEPT)
def elu_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.EluGrad(dy, op.result)]


@elementwise_rule("Selu", zeros=Zeros.KEPT)
def selu_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.SeluGrad(dy, op.result)]


@elementwise_rule("Softplus")
def softplus_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.SoftplusGrad(dy, op.operands[0])]


@elementwise_rule("Softsign")
def softsign_grad(op: Op, dy: Value) -> Cotangents:
    return [ops.SoftsignGrad(dy, op.operands[0])]
