"""Every call into JAX that is not part of its stable interface."""

from __future__ import annotations

from typing import Any

import jax
import jax.extend.backend
from jaxlib import _jax

from ..compiler.errors import Error


def default_device() -> Any:
    return jax.local_devices()[0]


def compile_stablehlo(text: str, device: Any) -> Any:
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    try:
        return device.client.compile_and_load(text, [device], options)
    except jax.errors.JaxRuntimeError as error:
        raise Error(f"XLA could not compile the module: {str(error).splitlines()[0]}") from error


def hlo_text(stablehlo: str) -> str:
    """The module as XLA receives it."""
    return str(_jax.mlir.mlir_module_to_xla_computation(stablehlo).as_hlo_text())


def optimized_hlo_text(executable: Any) -> str:
    return str(executable.hlo_modules()[0].to_string())
