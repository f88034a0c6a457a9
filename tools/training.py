"""The flags that ask for a loss, for mixed precision, and for a whole training step."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..compiler.dtypes import Array
from ..compiler.errors import Error
from ..compiler.module import Module, canonical_name
from ..compiler.types import TensorType
from ..training import train_step
from ..training.losses import LOSSES
from ..training.mixed_precision import COMPUTE_DTYPES
from ..training.optimizers import OPTIMIZERS, Adam, AdamW, Momentum

_NUMBERS = {
    "momentum": f"the decay of momentum's trace (default: {Momentum.momentum})",
    "b1": f"the decay of adam's first moment (default: {Adam.b1})",
    "b2": f"the decay of adam's second moment (default: {Adam.b2})",
    "eps": f"what adam adds to the square root (default: {Adam.eps})",
    "eps_root": f"what adam adds under the square root (default: {Adam.eps_root})",
    "weight_decay": f"how much adamw shrinks the variables (default: {AdamW.weight_decay})",
    "clip_norm": "scale the gradients down to this norm, taken over all of them",
}
_SETTINGS = ("nesterov", "accumulate", *_NUMBERS)


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("training")
    group.add_argument(
        "--loss", choices=LOSSES, help="add the input labels, and a mean loss on the output --of"
    )
    group.add_argument(
        "--compute-dtype",
        choices=COMPUTE_DTYPES,
        help="the dtype of products and convolutions; all else stays as it is (default: f32)",
    )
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
    group.add_argument(
        "--accumulate",
        type=int,
        metavar="N",
        help="take N micro-batches in one step, along a new first axis of each input",
    )


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _given(flags: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in names if getattr(flags, name) is not None}


def refuse_optimizer_flags(flags: argparse.Namespace) -> None:
    for name in _given(flags, "learning_rate", *_SETTINGS):
        raise Error(f"{_flag(name)} is for a training step, so it needs --optimizer")


def as_step(module: Module, of: str | None, flags: argparse.Namespace) -> Module:
    settings = _given(flags, "compute_dtype", *_SETTINGS)
    wrt = flags.wrt or "trainable"
    step = train_step(module, wrt, of, flags.optimizer, remat=flags.remat, **settings)
    if flags.learning_rate is None:
        return step
    name, type = list(step.inputs.items())[len(step.donated)]
    return replace(step, initial={**step.initial, name: np.array(flags.learning_rate, type.dtype)})


def first_micro_batch(data: Mapping[str, Array], flags: argparse.Namespace) -> Mapping[str, Array]:
    """The data in the shapes that the graph sees, which lack the axis of --accumulate."""
    count = getattr(flags, "accumulate", None) or 1
    return {name: x[0] if count > 1 and x.shape[:1] == (count,) else x for name, x in data.items()}


def added_batch(module: Module, data: Mapping[str, Array]) -> dict[str, TensorType]:
    """The inputs that --loss has added or --accumulate has widened since the data was made."""
    inputs = list(module.inputs.items())
    batch = inputs[len(module.donated) + 1 :] if module.donated else inputs
    return {
        name: type for name, type in batch if name not in data or data[name].shape != type.shape
    }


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
