"""Parses, verifies and converts MLIR with jaxlib's bindings, without importing jax."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import Any

# jax sets this before it loads jaxlib, to keep XLA's informational log lines quiet.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")

# The `dialects` package would do as well, but its op classes take longer to import than most
# graphs take to lower.
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir._mlir_libs import _chlo, _jax_mlir_ext, _mlirHlo, _stablehlo


@functools.cache
def _registry() -> Any:
    registry = ir.DialectRegistry()
    _jax_mlir_ext.register_dialects(registry)
    _stablehlo.register_stablehlo_passes()
    _mlirHlo.register_mhlo_passes()
    return registry


def new_context() -> Any:
    context = ir.Context()
    context.enable_multithreading(False)
    context.append_dialect_registry(_registry())
    _stablehlo.register_dialect(context)
    _chlo.register_dialect(context)
    _mlirHlo.register_mhlo_dialect(context)
    return context


def run_passes(module: Any, pipeline: str) -> None:
    manager = passmanager.PassManager.parse(f"builtin.module({pipeline})", module.context)
    manager.run(module.operation)


def parse_stablehlo(text: str) -> Any:
    """The verified module, with any CHLO ops turned into StableHLO."""
    module = ir.Module.parse(text, new_context())
    if '= "chlo.' in text:
        run_passes(module, "func.func(chlo-legalize-to-stablehlo)")
    return module


def to_text(module: Any) -> str:
    return str(module.operation.get_asm(assume_verified=True)).rstrip() + "\n"


def to_mhlo(stablehlo: str) -> str:
    module = parse_stablehlo(stablehlo)
    run_passes(module, "stablehlo-legalize-to-hlo")
    return to_text(module)


def combined(texts: Mapping[str, str]) -> str:
    """One module of the function that each text holds, under the text's name."""
    context = new_context()
    whole = ir.Module.parse("module {}", context)
    for name, text in texts.items():
        part = ir.Module.parse(text, context)
        function = part.body.operations[0]
        function.attributes["sym_name"] = ir.StringAttr.get(name, context)
        whole.body.append(function)
    return to_text(whole)
