"""Handlers for the Apply and ResourceApply optimizer ops.

Each formula takes the op's operands in order, and returns the new value of each leading variable.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from ....compiler.ir import Value
from ....lowering import ops
from ....lowering.builder import as_value
from ...source.graph import Node
from ..compile_time import Item, Resource, operand_of
from ..specializer import Specializer, handles
from .variables import assign, current_value, results_of_update

Updates: TypeAlias = Sequence[Value]
Formula: TypeAlias = Callable[..., Updates]
FORMULAS: dict[str, Formula] = {}  # By the optimizer's name.


def with_attributes(formula: Formula, node: Node) -> Formula:
    """The formula, given those of the node's attributes that it has keywords for."""
    keywords = (formula.__kwdefaults__ or {}).keys()
    return functools.partial(formula, **{key: node.attrs[key] for key in keywords & node.attrs})


def _optimizer(name: str, has_ref_form: bool = True) -> Callable[[Formula], Formula]:
    def register(formula: Formula) -> Formula:
        FORMULAS[name] = formula

        def apply(specializer: Specializer, node: Node, inputs: Sequence[Item]) -> Sequence[Item]:
            dtype = current_value(specializer, inputs[0]).dtype
            operands = [
                current_value(specializer, item)
                if isinstance(item, Resource)
                else as_value(operand_of(item), dtype)
                for item in inputs
            ]
            updates = with_attributes(formula, node)(*operands)
            for handle, value in zip(inputs, updates, strict=False):
                assign(specializer, handle, value)
            return results_of_update(inputs)

        handles(f"ResourceApply{name}", *([f"Apply{name}"] if has_ref_form else []))(apply)
        return formula

    return register


def _decayed(average: Value, sample: Value, decay: Value) -> Value:
    return average + (sample - average) * (1 - decay)


def _shrunk(x: Value, amount: Value) -> Value:
    """`x` moved toward 0 by `amount`, but not past it."""
    return ops.Sign(x) * ops.Maximum(abs(x) - amount, 0)


@_optimizer("GradientDescent")
def gradient_descent(var: Value, rate: Value, grad: Value) -> Updates:
    return [var - rate * grad]


@_optimizer("ProximalGradientDescent")
def proximal_descent(var: Value, rate: Value, l1: Value, l2: Value, grad: Value) -> Updates:
    return [_shrunk(var - rate * grad, rate * l1) / (1 + rate * l2)]


@_optimizer("Momentum")
def momentum(
    var: Value, accum: Value, rate: Value, grad: Value, decay: Value, *, use_nesterov: bool = False
) -> Updates:
    accum = accum * decay + grad
    return [var - rate * (grad + decay * accum if use_nesterov else accum), accum]


@_optimizer("KerasMomentum", has_ref_form=False)
def keras_momentum(
    var: Value, accum: Value, rate: Value, grad: Value, decay: Value, *, use_nesterov: bool = False
) -> Updates:
    accum = accum * decay - rate * grad
    return [var + (accum * decay - rate * grad if use_nesterov else accum), accum]


@_optimizer("Adagrad")
def adagrad(
    var: Value, accum: Value, rate: Value, grad: Value, *, update_slots: bool = True
) -> Updates:
    return adagrad_v2(var, accum, rate, ops.ZerosLike(rate), grad, update_slots=update_slots)


@_optimizer("AdagradV2")
def adagrad_v2(
    var: Value, accum: Value, rate: Value, epsilon: Value, grad: Value, *, update_slots: bool = True
) -> Updates:
    accum = accum + grad * grad if update_slots else accum
    return [var - rate * grad / (ops.Sqrt(accum) + epsilon), accum]


@_optimizer("ProximalAdagrad")
def proximal_adagrad(
    var: Value, accum: Value, rate: Value, l1: Value, l2: Value, grad: Value
) -> Updates:
    accum = accum + grad * grad
    return [*proximal_descent(var, rate * ops.Rsqrt(accum), l1, l2, grad), accum]


@_optimizer("AdagradDA")
def adagrad_dual_averaging(
    var: Value,
    total: Value,
    squares: Value,
    grad: Value,
    rate: Value,
    l1: Value,
    l2: Value,
    step: Value,
) -> Updates:
    total, squares, steps = total + grad, squares + grad * grad, ops.Cast(step, DstT=var.dtype)
    var = -rate * _shrunk(total, l1 * steps) / (l2 * steps * rate + ops.Sqrt(squares))
    return [var, total, squares]


@_optimizer("Adadelta")
def adadelta(
    var: Value, accum: Value, moves: Value, rate: Value, rho: Value, epsilon: Value, grad: Value
) -> Updates:
    accum = _decayed(accum, grad * grad, rho)
    move = ops.Sqrt(moves + epsilon) * ops.Rsqrt(accum + epsilon) * grad
    return [var - rate * move, accum, _decayed(moves, move * move, rho)]


@_optimizer("RMSProp")
def rms_prop(
    var: Value,
    ms: Value,
    mom: Value,
    rate: Value,
    rho: Value,
    decay: Value,
    epsilon: Value,
    grad: Value,
) -> Updates:
    ms = _decayed(ms, grad * grad, rho)
    mom = mom * decay + rate * grad * ops.Rsqrt(ms + epsilon)
    return [var - mom, ms, mom]


@_optimizer("CenteredRMSProp")
def centered_rms_prop(
    var: Value,
    mg: Value,
    ms: Value,
    mom: Value,
    rate: Value,
    rho: Value,
    decay: Value,
    epsilon: Value,
    grad: Value,
) -> Updates:
    mg, ms = _decayed(mg, grad, rho), _decayed(ms, grad * grad, rho)
    mom = mom * decay + rate * grad * ops.Rsqrt(ms - mg * mg + epsilon)
    return [var - mom, mg, ms, mom]


@_optimizer("Adam")
def adam(
    var: Value,
    m: Value,
    v: Value,
    power1: Value,
    power2: Value,
    rate: Value,
    beta1: Value,
    beta2: Value,
    epsilon: Value,
    grad: Value,
    *,
    use_nesterov: bool = False,
) -> Updates:
    m, v = _decayed(m, grad, beta1), _decayed(v, grad * grad, beta2)
    direction = _decayed(m, grad, beta1) if use_nesterov else m
    rate = rate * ops.Sqrt(1 - power2) / (1 - power1)
    return [var - rate * direction / (ops.Sqrt(v) + epsilon), m, v]


@_optimizer("AdamWithAmsgrad", has_ref_form=False)
def amsgrad(
    var: Value,
    m: Value,
    v: Value,
    peak: Value,
    power1: Value,
    power2: Value,
    rate: Value,
    beta1: Value,
    beta2: Value,
    epsilon: Value,
    grad: Value,
) -> Updates:
    m, v = _decayed(m, grad, beta1), _decayed(v, grad * grad, beta2)
    peak = ops.Maximum(peak, v)
    rate = rate * ops.Sqrt(1 - power2) / (1 - power1)
    return [var - rate * m / (ops.Sqrt(peak) + epsilon), m, v, peak]


@_optimizer("AdaMax")
def adamax(
    var: Value,
    m: Value,
    v: Value,
    power1: Value,
    rate: Value,
    beta1: Value,
    beta2: Value,
    epsilon: Value,
    grad: Value,
) -> Updates:
    m, v = _decayed(m, grad, beta1), ops.Maximum(beta2 * v, abs(grad))
    return [var - rate / (1 - power1) * m / (v + epsilon), m, v]


@_optimizer("AddSign")
def add_sign(
    var: Value, m: Value, rate: Value, alpha: Value, sign_decay: Value, beta: Value, grad: Value
) -> Updates:
    m = _decayed(m, grad, beta)
    return [var - rate * (alpha + sign_decay * ops.Sign(grad) * ops.Sign(m)) * grad, m]


@_optimizer("PowerSign")
def power_sign(
    var: Value, m: Value, rate: Value, log_base: Value, sign_decay: Value, beta: Value, grad: Value
) -> Updates:
    m = _decayed(m, grad, beta)
    return [var - rate * ops.Exp(log_base * sign_decay * ops.Sign(grad) * ops.Sign(m)) * grad, m]


@_optimizer("Ftrl")
def ftrl(
    var: Value,
    accum: Value,
    linear: Value,
    grad: Value,
    rate: Value,
    l1: Value,
    l2: Value,
    power: Value,
    *,
    multiply_linear_by_lr: bool = False,
) -> Updates:
    operands = var, accum, linear, grad, rate, l1, l2, ops.ZerosLike(l2), power
    return ftrl_v2(*operands, multiply_linear_by_lr=multiply_linear_by_lr)


@_optimizer("FtrlV2")
def ftrl_v2(
    var: Value,
    accum: Value,
    linear: Value,
    grad: Value,
    rate: Value,
    l1: Value,
    l2: Value,
    shrinkage: Value,
    power: Value,
    *,
    multiply_linear_by_lr: bool = False,
) -> Updates:
    scale = rate if multiply_linear_by_lr else ops.OnesLike(rate)
    inverse_rate = ops.OnesLike(rate) if multiply_linear_by_lr else 1 / rate
    new_accum = accum + grad * grad
    sigma = (new_accum**-power - accum**-power) * inverse_rate
    linear = linear + (grad + 2 * shrinkage * var) * scale - sigma * var
    quadratic = new_accum**-power * inverse_rate + 2 * l2 * scale
    return [ops.DivNoNan(-_shrunk(linear, l1 * scale), quadratic), new_accum, linear]
