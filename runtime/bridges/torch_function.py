"""`as_torch`: a module as a function that PyTorch's autograd can differentiate."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...compiler.module import Module, require_module
from ...frontends.pytorch import require_torch
from ...passes.arguments import Arguments


def as_torch(module: Module) -> Callable[..., tuple[Any, ...]]:
    """The module as a function on PyTorch's tensors, with derivatives of every order.

    It is called like the result of `compile`, on the device of its tensors, whose memory it shares
    through DLPack. To train a variable, pass a tensor for it by name.
    """
    require_torch("as_torch", "torch")
    from .torch_autograd import STORED, TorchProgram

    require_module(module)
    arguments, program = Arguments(module), TorchProgram(module)
    stored = [STORED] * len(module.variables)

    def gradc_module(*inputs: Any, **named: Any) -> tuple[Any, ...]:
        return program(arguments.in_order(inputs, named, stored))

    return gradc_module
