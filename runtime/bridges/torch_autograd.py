"""A module as one op of PyTorch's autograd, whose backward pass is another such op."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import torch

from ...compiler.errors import Error
from ...compiler.module import Module, Parameter
from ...transforms.gradients import ModuleBuilder
from ..executable import compile

STORED = object()  # In place of a variable that a call leaves at its stored value.


class TorchProgram:
    """A module, with its executables and its backward programs as they come to be needed."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._compiled = functools.cache(lambda device: compile(module, device=device))
        self.backward = functools.cache(self._backward)

    def __call__(self, operands: Sequence[Any]) -> tuple[Any, ...]:
        """Takes one operand for each of the module's parameters."""
        return tuple(_Call.apply(self, *operands))

    def run(self, operands: Sequence[Any]) -> tuple[Any, ...]:
        pairs = zip(self.module.parameters, operands, strict=True)
        named = {p.name: _as_array(p, operand) for p, operand in pairs if operand is not STORED}
        devices = [array.device for array in named.values() if isinstance(array, jax.Array)]
        # PyTorch may write to its tensors as soon as this returns.
        results = jax.block_until_ready(self._compiled(next(iter(devices), None))(**named))
        return tuple(map(torch.from_dlpack, results))

    def _backward(self, wrt: tuple[int, ...], seeded: tuple[int, ...]) -> TorchProgram:
        """From the inputs, the cotangents of some results and the variables, to the gradients."""
        extended = ModuleBuilder(replace(self.module, returns_state=False))
        params = list(extended.parameters)
        results = [*(value for _, value in extended.outputs), *extended.new_state]
        ys, xs = [results[index] for index in seeded], [params[index] for index in wrt]
        seeds = [extended.add_input("cotangent", y) for y in ys]
        extended.outputs = []
        extended.add_outputs(
            "grad", [x.name for x in xs], extended.derivative("grad", ys, xs, seeds)
        )
        return TorchProgram(extended.finish())


def _as_array(parameter: Parameter, operand: Any) -> Any:
    if not isinstance(operand, torch.Tensor):
        return operand
    try:
        with jax.enable_x64(True):  # For this thread and this call.
            return jax.dlpack.from_dlpack(operand.detach().resolve_conj().contiguous())
    except (BufferError, RuntimeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise Error(f"{parameter.name!r} cannot be shared with JAX: {reason}") from None


class _Call(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, program: TorchProgram, *operands: Any) -> tuple[Any, ...]:
        context.program = program
        context.others = [None if isinstance(x, torch.Tensor) else x for x in operands]
        context.save_for_backward(*(x if isinstance(x, torch.Tensor) else None for x in operands))
        context.set_materialize_grads(False)
        return program.run(operands)

    @staticmethod
    def backward(context: Any, *cotangents: Any) -> tuple[Any, ...]:
        pairs = zip(context.saved_tensors, context.others, strict=True)
        operands = [other if tensor is None else tensor for tensor, other in pairs]
        wrt = tuple(index for index, is_due in enumerate(context.needs_input_grad[1:]) if is_due)
        seeds = {index: seed for index, seed in enumerate(cotangents) if seed is not None}
        gradients = {}
        if seeds:
            program, count = context.program, len(context.program.module.inputs)
            arguments = [*operands[:count], *seeds.values(), *operands[count:]]
            pulled = program.backward(wrt, tuple(seeds))(arguments)
            gradients = dict(zip(wrt, pulled, strict=True))
        return None, *map(gradients.get, range(len(operands)))
