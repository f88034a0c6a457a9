"""Activation functions, and the ops that TensorFlow has for their gradients."""

from __future__ import annotations

from ...compiler.ir import Value
from .. import hlo, ops
from ..registry import legalizes
from ..shapes import require_shape
from ..traits import EXPANDS

SELU_SCALE = 1.0507009873554805
SELU_SATURATION = 1.7580993408473768  # Selu tends to minus this.

legalizes("Tanh")(hlo.tanh)
legalizes("Sigmoid")(hlo.logistic)


@legalizes("TanhGrad", derivative=EXPANDS)
def tanh_grad(y: Value, dy: Value) -> Value:
    require_shape(dy, "dy", y.shape)
    return dy * (1 - y * y)


@legalizes("SigmoidGrad", derivative=EXPANDS)
def sigmoid_grad(y: Value, dy: Value) -> Value:
    require_shape(dy, "dy", y.shape)
    return dy * y * (1 - y)


@legalizes("Relu")
def relu(x: Value) -> Value:
    return hlo.maximum(x, 0)


@legalizes("ReluGrad")
def relu_grad(dy: Value, x: Value) -> Value:
    require_shape(dy, "gradients", x.shape)
    return hlo.select(x > 0, dy, 0)


@legalizes("Relu6")
def relu6(x: Value) -> Value:
    return hlo.clamp(x, 0, 6)


@legalizes("Relu6Grad")
def relu6_grad(dy: Value, x: Value) -> Value:
    require_shape(dy, "gradients", x.shape)
    return hlo.select((x > 0) & (x < 6), dy, 0)


@legalizes("LeakyRelu")
def leaky_relu(x: Value, *, alpha: float) -> Value:
    return hlo.select(x > 0, x, alpha * x)


@legalizes("LeakyReluGrad")
def leaky_relu_grad(dy: Value, x: Value, *, alpha: float) -> Value:
    require_shape(dy, "gradients", x.shape)
    return hlo.select(x > 0, dy, alpha * dy)


@legalizes("Elu")
def elu(x: Value) -> Value:
    return hlo.select(x < 0, hlo.expm1(x), x)


@legalizes("EluGrad", derivative=EXPANDS)
def elu_grad(dy: Value, y: Value) -> Value:
    require_shape(dy, "gradients", y.shape)
    return dy * hlo.select(y < 0, y + 1, 1)


@legalizes("Selu")
def selu(x: Value) -> Value:
    return hlo.select(x < 0, SELU_SATURATION * hlo.expm1(x), SELU_SCALE * x)


@legalizes("SeluGrad", derivative=EXPANDS)
def selu_grad(dy: Value, y: Value) -> Value:
    require_shape(dy, "gradients", y.shape)
    return dy * hlo.select(y < 0, y + SELU_SATURATION, SELU_SCALE)


@legalizes("Softplus")
def softplus(x: Value) -> Value:
    # log(1 + exp(x)), arranged so that exp cannot overflow.
    return hlo.maximum(x, 0) + hlo.log1p(hlo.exp(-abs(x)))


@legalizes("SoftplusGrad", derivative=EXPANDS)
def softplus_grad(dy: Value, x: Value) -> Value:
    require_shape(dy, "gradients", x.shape)
    return dy * ops.Sigmoid(x)


@legalizes("Softsign")
def softsign(x: Value) -> Value:
    return x / (1 + abs(x))


@legalizes("SoftsignGrad", derivative=EXPANDS)
def softsign_grad(dy: Value, x: Value) -> Value:
    require_shape(dy, "gradients", x.shape)
    return dy / ops.Square(1 + abs(x))
