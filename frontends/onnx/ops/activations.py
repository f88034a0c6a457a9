"""Activation functions, and Softmax with its kin."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from ....compiler.ir import Value, call
from ....lowering import hlo, ops
from ....lowering.shapes import axis_in, require_shape
from ....lowering.shortcuts import broadcast_to, cast, reshape
from ..converters import converts
from .arithmetic import unary
from .common import as_floats, as_matrix, moved, require_choice, widened

Activation: TypeAlias = Callable[[Value], Value]

for _name in ("Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"):
    converts(_name, target=_name)(unary)


@converts("LeakyRelu")
def leaky_relu(x: Value, *, alpha: float) -> Value:
    return ops.LeakyRelu(x, alpha=alpha)


@converts("PRelu")
def parametric_relu(x: Value, slope: Value) -> Value:
    return ops.SelectV2(x > 0, x, x * broadcast_to(slope, x.shape))


@converts("ThresholdedRelu")
def thresholded_relu(x: Value, *, alpha: float) -> Value:
    return ops.SelectV2(x > alpha, x, 0)


@converts("Elu")
def elu(x: Value, *, alpha: float) -> Value:
    return ops.Elu(x) if alpha == 1 else ops.SelectV2(x > 0, x, alpha * ops.Expm1(x))


@converts("Selu")
def selu(x: Value, *, alpha: float, gamma: float) -> Value:
    return gamma * elu(x, alpha=alpha)


@converts("Celu")
def celu(x: Value, *, alpha: float) -> Value:
    return ops.SelectV2(x > 0, x, alpha * ops.Expm1(x / alpha))


@converts("HardSigmoid")
def hard_sigmoid(x: Value, *, alpha: float, beta: float = 0.5) -> Value:
    return ops.ClipByValue(alpha * x + beta, 0, 1)


@converts("HardSwish")
def hard_swish(x: Value) -> Value:
    return x * hard_sigmoid(x, alpha=1 / 6)


@converts("Swish")
def swish(x: Value, *, alpha: float = 1.0) -> Value:
    return x * ops.Sigmoid(x if alpha == 1 else alpha * x)


@converts("Mish")
def mish(x: Value) -> Value:
    return x * ops.Tanh(ops.Softplus(x))


@converts("Shrink")
def shrink(x: Value, *, bias: float, lambd: float) -> Value:
    real = as_floats(x)
    above = ops.SelectV2(real > lambd, real - bias, 0)
    return cast(ops.SelectV2(real < -lambd, real + bias, above), x.dtype)


@converts("Gelu")
def gelu(x: Value, *, approximate: str) -> Value:
    require_choice("approximate", approximate, ("none", "tanh"))
    return call("gradc.gelu", x, approximate=approximate == "tanh")[0]


@converts("GeGLU")
def gelu_gate(a: Value, b: Value, *, approximate: str) -> Value:
    require_shape(b, "B", a.shape)
    return cast(gelu(widened(a), approximate=approximate) * widened(b), a.dtype)


@converts("SwiGLU")
def swish_gate(a: Value, b: Value, *, alpha: float) -> Value:
    require_shape(b, "B", a.shape)
    return swish(a, alpha=alpha) * b


def _hardmax(x: Value) -> Value:
    """Gives 1 at the first maximum of each row, and 0 elsewhere."""
    return ops.OneHot(ops.ArgMax(x, -1), x.shape[-1], hlo.constant(1, x.dtype), 0)


@converts("Softmax", over_rows=ops.Softmax)
@converts("LogSoftmax", over_rows=ops.LogSoftmax)
@converts("Hardmax", over_rows=_hardmax)
def over_last_axes(x: Value, *, axis: int, over_rows: Activation) -> Value:
    """Takes all the axes from `axis` on as one row."""
    axis = axis_in(axis, x.rank)
    return over_rows(x) if axis == x.rank - 1 else reshape(over_rows(as_matrix(x, axis)), x.shape)


@converts("Softmax", since=13, over_rows=ops.Softmax)
@converts("LogSoftmax", since=13, over_rows=ops.LogSoftmax)
@converts("Hardmax", since=13, over_rows=_hardmax)
def over_one_axis(x: Value, *, axis: int, over_rows: Activation) -> Value:
    return moved(over_rows(moved(x, axis, -1)), -1, axis)


# The activations that an attribute may name, with the defaults of their parameters.
_NAMED: dict[str, tuple[Callable[..., Value], dict[str, float]]] = {
    "relu": (ops.Relu, {}),
    "sigmoid": (ops.Sigmoid, {}),
    "softplus": (ops.Softplus, {}),
    "softsign": (ops.Softsign, {}),
    "tanh": (ops.Tanh, {}),
    "hardswish": (hard_swish, {}),
    "elu": (elu, {"alpha": 1.0}),
    "leakyrelu": (leaky_relu, {"alpha": 0.01}),
    "thresholdedrelu": (thresholded_relu, {"alpha": 1.0}),
    "hardsigmoid": (hard_sigmoid, {"alpha": 0.2, "beta": 0.5}),
    "affine": (lambda x, alpha, beta: alpha * x + beta, {"alpha": 1.0, "beta": 0.0}),
    "scaledtanh": (lambda x, alpha, beta: alpha * ops.Tanh(beta * x), {"alpha": 1.0, "beta": 1.0}),
}


def named_activations(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]
) -> list[Activation]:
    """Looks up activations. Each that has an alpha or a beta takes the next of those given."""
    given = {"alpha": iter(alphas), "beta": iter(betas)}
    activations: list[Activation] = []
    for name in names:
        require_choice("activation", name.lower(), _NAMED)
        function, defaults = _NAMED[name.lower()]
        parameters = {key: next(given[key], default) for key, default in defaults.items()}
        activations.append(functools.partial(function, **parameters))
    return activations
