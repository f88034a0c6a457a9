"""The flags that ask for a whole training step."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..compiler.dtypes import Array
from ..compiler.errors import Error
from ..compiler.module import Module, canonical_name
from ..training import train_step
from ..training.optimizers import OPTIMIZERS, Adam, Momentum

_NUMBERS = {
    "momentum": f"the decay of momentum's trace (default: {Momentum.momentum})",
    "b1": f"the decay of adam's first moment (default: {Adam.b1})",
    "b2": f"the decay of adam's second moment (default: {Adam.b2})",
    "eps": f"what adam adds to the square root (default: {Adam.eps})",
    "eps_root": f"what adam adds under the square root (default: {Adam.eps_root})",
}


def add_optimizer_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a training step")
    group.add_argument(
        "--optimizer", choices=OPTIMIZERS, help="update --wrt (default: trainable) to lower --of"
    )
    group.add_argument(
        "--learning-rate",
        type=float,
        metavar="X",
        help="a value for the step's argument learning_rate, to run with or for --weights",
    )
    for name, help in _NUMBERS.items():
        group.add_argument(_flag(name), type=float, metavar="X", help=help)
    group.add_argument(
        "--nesterov", action="store_true", default=None, help="look ahead, with momentum or adam"
    )


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _given(flags: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in names if getattr(flags, name) is not None}


def refuse_optimizer_flags(flags: argparse.Namespace) -> None:
    for name in _given(flags, "learning_rate", "nesterov", *_NUMBERS):
        raise Error(f"{_flag(name)} is for a training step, so it needs --optimizer")


def as_step(module: Module, flags: argparse.Namespace) -> Module:
    hyperparameters = _given(flags, "nesterov", *_NUMBERS)
    wrt = flags.wrt or "trainable"
    step = train_step(module, wrt, flags.of, flags.optimizer, remat=flags.remat, **hyperparameters)
    if flags.learning_rate is None:
        return step
    name, type = list(step.inputs.items())[len(step.donated)]
    return replace(step, initial={**step.initial, name: np.array(flags.learning_rate, type.dtype)})


def step_arguments(
    step: Module, flags: argparse.Namespace, data: Mapping[str, Array]
) -> dict[str, Array]:
    """For `gradc run`: the initial values, overridden by --weights, and those by the data."""
    from ..runtime.weights import read_weights

    saved = read_weights(flags.weights) if flags.weights else {}
    sources = (step.initial, saved, data)
    arrays = {canonical_name(name): array for source in sources for name, array in source.items()}
    rate = list(step.inputs)[len(step.donated)]
    if flags.learning_rate is not None:
        arrays[rate] = step.initial[rate]
    if rate not in arrays:
        raise Error("a training step needs a learning rate to run; give --learning-rate")
    return arrays
