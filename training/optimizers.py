"""The optimizers of a training step, with optax's formulas, hyperparameter names and defaults."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from ..compiler import dtypes
from ..compiler.dtypes import Array
from ..compiler.errors import Error, suggestion
from ..compiler.ir import Value
from ..compiler.types import TensorType
from ..lowering import hlo, ops
from ..lowering.shortcuts import cast

Named: TypeAlias = Mapping[str, Value]
Types: TypeAlias = Mapping[str, TensorType]

_COUNT = "adam/count"


class Point(NamedTuple):
    """Where a step finds the trained variables. Half precision has been widened."""

    variables: Named
    gradients: Named
    loss: Value


class Optimizer(Protocol):
    def initial_state(self, types: Types, values: Mapping[str, Array]) -> dict[str, Array]:
        """The state that it starts from, given the variables' types and those values that exist."""

    def directions(self, point: Point, state: Named) -> tuple[Named, Named]:
        """What each variable moves against, for a learning rate of 1; and the new state."""


def _zeros(prefix: str, types: Types) -> dict[str, Array]:
    return {f"{prefix}/{name}": np.zeros(shape, dtype) for name, (dtype, shape) in types.items()}


@dataclass(frozen=True)
class Sgd:
    def initial_state(self, types: Types, values: Mapping[str, Array]) -> dict[str, Array]:
        return {}

    def directions(self, point: Point, state: Named) -> tuple[Named, Named]:
        return point.gradients, state


@dataclass(frozen=True)
class Momentum:
    momentum: float = 0.9
    nesterov: bool = False

    def initial_state(self, types: Types, values: Mapping[str, Array]) -> dict[str, Array]:
        return _zeros("momentum", types)

    def directions(self, point: Point, state: Named) -> tuple[Named, Named]:
        directions, new_state = {}, {}
        for name, gradient in point.gradients.items():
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

    def initial_state(self, types: Types, values: Mapping[str, Array]) -> dict[str, Array]:
        real = {name: TensorType(dtypes.real_part(t.dtype), t.shape) for name, t in types.items()}
        count = np.zeros((), dtypes.I32)
        return {_COUNT: count, **_zeros("adam/mu", types), **_zeros("adam/nu", real)}

    def directions(self, point: Point, state: Named) -> tuple[Named, Named]:
        count = ops.Minimum(state[_COUNT], np.iinfo(dtypes.I32).max - 1) + 1
        directions, new_state = {}, {_COUNT: count}
        for name, gradient in point.gradients.items():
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


@dataclass(frozen=True)
class AdamW(Adam):
    weight_decay: float = 1e-4

    def directions(self, point: Point, state: Named) -> tuple[Named, Named]:
        directions, new_state = super().directions(point, state)
        decayed = {
            name: direction + self.weight_decay * point.variables[name]
            for name, direction in directions.items()
        }
        return decayed, new_state


class Optax:
    """One of optax's transformations. Its updates include its own learning rate."""

    def __init__(self, transformation: Any) -> None:
        from ..runtime.bridges.optax_rule import OptaxRule  # It imports jax.

        self._rule = OptaxRule(transformation)

    def initial_state(self, types: Types, values: Mapping[str, Array]) -> dict[str, Array]:
        return {f"optax/{path}": leaf for path, leaf in self._rule.init(types, values).items()}

    def directions(self, point: Point, state: Named) -> tuple[Named, Named]:
        updates, leaves = self._rule.update(*point, list(state.values()))
        directions = {name: -update for name, update in updates.items()}
        return directions, dict(zip(state, leaves, strict=True))


def is_optimizer_state(name: str) -> bool:
    return re.fullmatch(rf"{_COUNT}(_\d+)?|(momentum|adam/mu|adam/nu|optax)/.+", name) is not None


def clipped(gradients: Named, most: float) -> Named:
    """Scales the gradients down, if the norm of all of them together is more than `most`."""
    squares = [ops.Sum(_abs_square(x), hlo.sizes(list(range(x.rank)))) for x in gradients.values()]
    dtype = np.result_type(*(square.dtype for square in squares))
    norm = ops.Sqrt(ops.AddN([cast(square, dtype) for square in squares]))
    factor = most / ops.Maximum(norm, most)
    return {name: x * cast(factor, x.dtype) for name, x in gradients.items()}


def _averaged(average: Value, sample: Value, decay: float) -> Value:
    return (1 - decay) * sample + decay * average


def _unbiased(average: Value, decay: float, steps: Value) -> Value:
    """Makes up for an average having started at zero. Only a scalar is divided, which is quick."""
    return average * cast(1 / (1 - decay**steps), average.dtype)


def _abs_square(x: Value) -> Value:
    if not dtypes.is_complex(x.dtype):
        return x * x
    return ops.Real(x * ops.Conj(x), Tout=dtypes.real_part(x.dtype))


OPTIMIZERS: dict[str, type[Sgd | Momentum | Adam]] = {
    "sgd": Sgd,
    "momentum": Momentum,
    "adam": Adam,
    "adamw": AdamW,
}


def optimizer_for(given: Any, hyperparameters: Mapping[str, Any]) -> Optimizer:
    """The optimizer that a name or an optax transformation stands for."""
    if isinstance(given, str) and given in OPTIMIZERS:
        return _built_in(given, hyperparameters)
    if not (hasattr(given, "init") and hasattr(given, "update")):
        choices = f"{', '.join(OPTIMIZERS)}, and transformations such as optax.lion(1e-4)"
        raise Error(f"unknown optimizer {given!r:.40}; the optimizers are {choices}")
    for key in hyperparameters:
        raise Error(f"a transformation has its own hyperparameters, so give {key!r} to optax")
    return Optax(given)


def _built_in(name: str, hyperparameters: Mapping[str, Any]) -> Optimizer:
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
