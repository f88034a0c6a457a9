"""Finds a device of a platform, and checks what is sent to one."""

from __future__ import annotations

import os
from typing import Any

import jax

from ..compiler.errors import Error
from ..compiler.types import TensorType
from ..passes.arguments import checked_array
from ..passes.pipeline import TARGETS
from . import xla

_EXTRAS = {"gpu": "cuda", "tpu": "tpu"}


def find_device(device: Any = None) -> Any:
    """A device of this process, from a platform's name, a JAX device, or None for JAX's default."""
    if isinstance(device, jax.Device):
        return device
    if device not in (None, *TARGETS):
        raise Error(f"unknown device {device!r}; give a JAX device or one of {', '.join(TARGETS)}")
    try:
        return jax.local_devices(backend=device)[0] if device else xla.default_device()
    except RuntimeError as error:
        raise Error(_missing(device, str(error).splitlines()[0])) from error


def _missing(platform: str | None, reason: str) -> str:
    if platform not in _EXTRAS:
        return f"JAX has no {platform or 'device'} to run on: {reason}"
    allowed = os.environ.get("JAX_PLATFORMS")
    limit = f" with JAX_PLATFORMS={allowed}" if allowed else ""
    command = f'pip install ".[{_EXTRAS[platform]}]"'
    return (
        f"JAX finds no {platform.upper()}{limit}; "
        f"on a machine that has one, run `{command}` in a clone of gradc"
    )


def checked_argument(name: str, value: Any, type: TensorType) -> Any:
    """Checks an argument. A plain JAX array stays where it is, and all else becomes NumPy's."""
    if isinstance(value, jax.core.Tracer):
        raise Error(f"{name!r} is traced by JAX; use gradc.as_jax in place of gradc.compile")
    if isinstance(value, jax.Array) and (value.dtype, value.shape) == type:
        refuse_deleted(name, value)
        if xla.is_plain(value) or not value.is_fully_addressable:
            return value
    return checked_array(name, value, type)


def refuse_deleted(name: str, value: Any) -> None:
    if isinstance(value, jax.Array) and value.is_deleted():
        advice = "pass the array that that call returned"
        raise Error(f"{name!r} was donated to an earlier call, or deleted; {advice}")


def could_not_run(error: Exception) -> Error:
    return Error(f"XLA could not run the module: {str(error).splitlines()[0]}")
