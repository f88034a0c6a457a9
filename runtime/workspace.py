"""Runs a module that has a workspace: buffers that each call overwrites and hands to the next."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from ..compiler.types import TensorType
from . import xla


def dispatcher(
    executable: Any,
    device: Any,
    types: Sequence[TensorType],
    transfer: Callable[[int, Any], Any],
    workspace: Sequence[TensorType],
) -> Callable[[Sequence[Any]], tuple[Any, ...]]:
    """Like `xla.dispatcher`. The caller neither passes the workspace nor gets it back."""
    if not workspace:
        return xla.dispatcher(executable, device, types, transfer)

    def transfer_any(index: int, value: Any) -> Any:
        return transfer(index, value) if index < len(types) else value

    run = xla.dispatcher(executable, device, [*types, *workspace], transfer_any)
    idle: list[Sequence[Any]] = []  # Calls from several threads at once take one each.

    def take() -> Sequence[Any]:
        # A call may fail after it has returned. Its buffers would hand the failure on for ever.
        with contextlib.suppress(IndexError, jax.errors.JaxRuntimeError):
            buffers = idle.pop()
            buffers[0].block_until_ready()
            return buffers
        with jax.enable_x64(True), jax.ensure_compile_time_eval():
            return [jax.device_put(np.empty(type.shape, type.dtype), device) for type in workspace]

    def run_in_workspace(arguments: Sequence[Any]) -> tuple[Any, ...]:
        results = run([*arguments, *take()])
        idle.append(results[-len(workspace) :])
        return results[: -len(workspace)]

    return run_in_workspace
