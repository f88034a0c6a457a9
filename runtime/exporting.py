"""Wraps StableHLO text in a `jax.export.Exported`."""

from __future__ import annotations

import re
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import mlir

from ..compiler.ir import Function
from . import xla

_PLATFORMS = {
    "cpu": ("cpu",),
    "gpu": ("cuda", "rocm"),
    "tpu": ("tpu",),
    None: ("cpu", "cuda", "rocm", "tpu"),
}


def _abstract_eval(*avals: Any, text: str, main: Function) -> list[Any]:
    return [xla.abstract_value(result.type, avals) for result in main.results]


def _lowering(context: Any, *operands: Any, text: str, main: Function) -> Any:
    return xla.call_stablehlo(context, text, operands)


_call = Primitive("gradc_lowered")
_call.multiple_results = True
_call.def_abstract_eval(_abstract_eval)
mlir.register_lowering(_call, _lowering)


def export(text: str, main: Function, target: str | None) -> jax.export.Exported:
    """`main` gives the types of the function of that name in `text`."""

    def gradc_module(*operands: Any) -> tuple[Any, ...]:
        return tuple(_call.bind(*operands, text=text, main=main))

    # gradc adds no custom call, so any that is here came with the user's own module.
    targets = sorted(set(re.findall(r"custom_call @([\w.$]+)", text)))
    allowed = [jax.export.DisabledSafetyCheck.custom_call(each) for each in targets]
    with jax.enable_x64(True):  # For this thread and this call: 64-bit types stay 64-bit.
        return jax.export.export(
            jax.jit(gradc_module), platforms=_PLATFORMS[target], disabled_checks=allowed
        )(*(jax.ShapeDtypeStruct(param.shape, param.dtype) for param in main.params))
