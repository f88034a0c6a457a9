"""The flags that ask for a gradient, and those that say how to lower."""

from __future__ import annotations

import argparse

from ..compiler.errors import Error
from ..compiler.module import Module
from ..lowering.precision import PRECISIONS
from ..training import with_loss
from ..training.mixed_precision import with_compute_dtype
from ..transforms.gradients import grad, rematerialized
from ..transforms.mapping import vmap
from .training import add_training_flags, as_step, refuse_optimizer_flags


def add_gradient_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--wrt",
        action="append",
        metavar="NAME",
        help="add the gradient for a tensor, a pattern such as 'w*', or 'trainable' (repeatable)",
    )
    parser.add_argument("--of", metavar="NAME", help="the output to differentiate (default: first)")
    parser.add_argument(
        "--remat", action="store_true", help="compute activations again instead of storing them"
    )
    parser.add_argument(
        "--vmap",
        action="append",
        metavar="NAME",
        help="compute all outputs and gradients for each row of this input (repeatable)",
    )
    parser.add_argument(
        "--vmap-size", metavar="N", help="the number of rows, or a name for it (default: rows)"
    )
    add_training_flags(parser)


def transformed(module: Module, flags: argparse.Namespace) -> Module:
    if flags.vmap_size is not None and not flags.vmap:
        raise Error("--vmap-size counts the rows of a mapped input, so it needs --vmap")
    module = _differentiated(module, flags)
    return vmap(module, flags.vmap, flags.vmap_size) if flags.vmap else module


def _differentiated(module: Module, flags: argparse.Namespace) -> Module:
    of = flags.of
    if flags.loss:
        module, of = with_loss(module, flags.loss, of), None
    if flags.optimizer:
        return as_step(module, of, flags)
    refuse_optimizer_flags(flags)
    module = with_compute_dtype(module, flags.compute_dtype or "f32")
    if flags.wrt:
        return grad(module, flags.wrt, of, remat=flags.remat)
    if of:
        raise Error("--of names the output to differentiate, so it needs --wrt or --loss")
    return rematerialized(module) if flags.remat else module


def add_lowering_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-O",
        dest="opt_level",
        type=int,
        choices=(0, 1, 2),
        default=1,
        help="-O0 legalizes with no clean-up; -O1 is the default; -O2 times each layer's forms",
    )
    parser.add_argument(
        "--fast-math",
        action="store_true",
        help="allow rewrites that change NaN, infinities or the sign of a zero, such as x * 0 to 0",
    )
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        default="f32",
        help="how far a GPU or TPU may round the operands of an f32 product (default: f32)",
    )
