"""Wraps StableHLO text in a `jax.export.Exported`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import mlir

from ..compiler.ir import Function
from ..compiler.sizes import names_in, substituted
from ..compiler.types import TensorType
from . import xla

_PLATFORMS = {
    "cpu": ("cpu",),
    "gpu": ("cuda", "rocm"),
    "tpu": ("tpu",),
    None: ("cpu", "cuda", "rocm", "tpu"),
}


def _abstract_eval(*avals: Any, text: str, main: Function) -> list[Any]:
    pairs = zip(main.params, avals, strict=True)
    sizes = {
        str(size): given
        for param, aval in pairs
        for size, given in zip(param.shape, aval.shape, strict=True)
    }
    types = [TensorType(result.dtype, substituted(result.shape, sizes)) for result in main.results]
    return [xla.abstract_value(type, avals) for type in types]


def _lowering(context: Any, *operands: Any, text: str, main: Function) -> Any:
    return xla.call_stablehlo(context, text, operands)


_call = Primitive("gradc_lowered")
_call.multiple_results = True
_call.def_abstract_eval(_abstract_eval)
mlir.register_lowering(_call, _lowering)


def as_traceable(text: str, main: Function) -> Callable[..., tuple[Any, ...]]:
    """Wraps the text for `jax.jit`. `main` gives the types of its function of that name."""

    def gradc_module(*operands: Any) -> tuple[Any, ...]:
        return tuple(_call.bind(*operands, text=text, main=main))

    return gradc_module


def export(text: str, main: Function, target: str | None) -> jax.export.Exported:
    # gradc adds no custom call, so any that is here came with the user's own module.
    targets = sorted(set(re.findall(r"custom_call @([\w.$]+)", text)))
    allowed = [jax.export.DisabledSafetyCheck.custom_call(target) for target in targets]
    names = names_in([param.shape for param in main.params])
    symbols = jax.export.symbolic_shape(",".join(names))
    sizes: dict[str, Any] = dict(zip(names, symbols, strict=True))
    with jax.enable_x64(True):  # For this thread and this call: 64-bit types stay 64-bit.
        jitted = jax.jit(as_traceable(text, main))
        exporter = jax.export.export(jitted, platforms=_PLATFORMS[target], disabled_checks=allowed)
        types = [jax.ShapeDtypeStruct(substituted(x.shape, sizes), x.dtype) for x in main.params]
        return exporter(*types)
