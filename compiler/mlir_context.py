"""A context of jaxlib's MLIR bindings, made without importing jax."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator
from typing import Any

# jax sets this before it loads jaxlib, to keep XLA's informational log lines quiet.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")

# The `dialects` package would do as well, but its op classes take longer to import than most
# graphs take to lower.
from jaxlib.mlir import ir as ir
from jaxlib.mlir import passmanager
from jaxlib.mlir._mlir_libs import _chlo, _jax_mlir_ext, _mlirHlo, _stablehlo

stablehlo = _stablehlo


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
    register_dialects(context)
    return context


def register_dialects(context: Any) -> None:
    context.append_dialect_registry(_registry())
    _stablehlo.register_dialect(context)
    _chlo.register_dialect(context)
    _mlirHlo.register_mhlo_dialect(context)


@contextlib.contextmanager
def collected_errors(context: Any) -> Iterator[list[str]]:
    """The messages that MLIR would print, for calls whose exceptions leave them out."""
    messages: list[str] = []

    def keep(diagnostic: Any) -> bool:
        messages.append(diagnostic.message)
        return True

    with context.attach_diagnostic_handler(keep):
        yield messages


def run_passes(module: Any, pipeline: str) -> None:
    manager = passmanager.PassManager.parse(f"builtin.module({pipeline})", module.context)
    manager.run(module.operation)
