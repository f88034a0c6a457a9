"""The optimizers of a training step, with optax's formulas, hyperparameter names and defaults."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Protocol, TypeAlias

import numpy as np

from ..compiler import dtypes
from ..compiler.errors import Error, suggestion
from ..compiler.ir import Value
from ..compiler.types import TensorType
from ..lowering import ops
from ..lowering.shortcuts import cast

Named: TypeAlias = Mapping[str, Value]

_COUNT = "adam/count"


class Optimizer(Protocol):
    def state_types(self, gradients: Mapping[str, TensorType]) -> dict[str, TensorType]:
        """The state that it keeps for these gradients. All of it starts at zero."""

    def directions(self, gradients: Named, state: Named) -> tuple[Named, Named]:
        """What each variable moves against, for a learning rate of 1; and the new state."""


@dataclass(frozen=True)
class Sgd:
    def state_types(self, gradients: Mapping[str, TensorType]) -> dict[str, TensorType]:
        return {}

    def directions(self, gradients: Named, state: Named) -> tuple[Named, Named]:
        return gradients, state


@dataclass(frozen=True)
class Momentum:
    momentum: float = 0.9
    nesterov: bool = False

    def state_types(self, gradients: Mapping[str, TensorType]) -> dict[str, TensorType]:
        return {f"momentum/{name}": type for name, type in gradients.items()}

    def directions(self, gradients: Named, state: Named) -> tuple[Named, Named]:
        directions, new_state = {}, {}
        for name, gradient in gradients.items():
            key = f"momentum/{name}"
            trace = new_state[key] = gradient + self.momentum * state[key]
            directions[name] = gradient + self.momentum * trace if self.nesterov else trace
        return directions, new_state


@dataclass(frozen=True)
class Adam:
    b1: float = 0.9
    b2: float = 0.999
    eps: float = 1e-8
    eps_root: float = 0.0
    nesterov: bool = False

    def __post_init__(self) -> None:
        if max(self.b1, self.b2) >= 1:
            raise Error(f"adam needs b1 and b2 to be below 1, not {self.b1} and {self.b2}")

    def state_types(self, gradients: Mapping[str, TensorType]) -> dict[str, TensorType]:
        types = {_COUNT: TensorType(dtypes.I32, ())}
        types |= {f"adam/mu/{name}": type for name, type in gradients.items()}
        for name, (dtype, shape) in gradients.items():
            types[f"adam/nu/{name}"] = TensorType(dtypes.real_part(dtype), shape)
        return types

    def directions(self, gradients: Named, state: Named) -> tuple[Named, Named]:
        count = ops.Minimum(state[_COUNT], np.iinfo(dtypes.I32).max - 1) + 1
        directions, new_state = {}, {_COUNT: count}
        for name, gradient in gradients.items():
            mu_key, nu_key = f"adam/mu/{name}", f"adam/nu/{name}"
            mu = new_state[mu_key] = _averaged(state[mu_key], gradient, self.b1)
            nu = new_state[nu_key] = _averaged(state[nu_key], _abs_square(gradient), self.b2)
            steps = cast(count, nu.dtype)
            mean = _unbiased(mu, self.b1, steps)
            if self.nesterov:
                ahead = _unbiased(mu, self.b1, steps + 1)
                mean = _averaged(ahead, _unbiased(gradient, self.b1, steps), self.b1)
            deviation = ops.Sqrt(_unbiased(nu, self.b2, steps) + self.eps_root) + self.eps
            directions[name] = mean / cast(deviation, mean.dtype)
        return directions, new_state


def _averaged(average: Value, sample: Value, decay: float) -> Value:
    return (1 - decay) * sample + decay * average


def _unbiased(average: Value, decay: float, steps: Value) -> Value:
    """Makes up for an average having started at zero."""
    return average / cast(1 - decay**steps, average.dtype)


def _abs_square(x: Value) -> Value:
    if not dtypes.is_complex(x.dtype):
        return x * x
    return ops.Real(x * ops.Conj(x), Tout=dtypes.real_part(x.dtype))


OPTIMIZERS: dict[str, type[Sgd | Momentum | Adam]] = {
    "sgd": Sgd,
    "momentum": Momentum,
    "adam": Adam,
}


def optimizer_named(name: str, hyperparameters: Mapping[str, Any]) -> Optimizer:
    if not isinstance(name, str) or name not in OPTIMIZERS:
        raise Error(f"unknown optimizer {name!r:.40}; the optimizers are {', '.join(OPTIMIZERS)}")
    defaults = {field.name: field.default for field in fields(OPTIMIZERS[name])}
    checked: dict[str, Any] = {}
    for key, value in hyperparameters.items():
        if key == "learning_rate":
            raise Error("the learning rate is an argument of the step, so each call gives it")
        if key not in defaults:
            hint = suggestion(key, defaults) or f"; it has {', '.join(defaults) or 'none'}"
            raise Error(f"{name} has no hyperparameter {key!r}{hint}")
        checked[key] = _checked(key, value, is_switch=isinstance(defaults[key], bool))
    return OPTIMIZERS[name](**checked)


def _checked(key: str, value: Any, is_switch: bool) -> bool | float:
    if is_switch:
        if not isinstance(value, bool):
            raise Error(f"{key} must be True or False, not {value!r:.40}")
        return value
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise Error(f"{key} must be a finite number that is not negative, not {value!r:.40}")
    return float(value)
