"""Every call into JAX that is not part of its stable interface."""

from __future__ import annotations

from typing import Any

import jax
import jax.extend.backend
from jaxlib import _jax

from ..compiler.errors import Error

_QUICK_OPTIONS = {
    "xla_backend_optimization_level": 0,
    "xla_llvm_disable_expensive_passes": True,
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_parallel_codegen_split_count": 1,
}


def default_device() -> Any:
    return jax.local_devices()[0]


def compile_stablehlo(text: str, device: Any, quick: bool = False) -> Any:
    """With `quick`, compiling takes less time and the code that it makes is slower."""
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    if quick:
        options.env_option_overrides = list(_QUICK_OPTIONS.items())
    try:
        return device.client.compile_and_load(text, [device], options)
    except jax.errors.JaxRuntimeError as error:
        if quick:  # XLA's options come and go between releases.
            return compile_stablehlo(text, device)
        raise Error(f"XLA could not compile the module: {str(error).splitlines()[0]}") from error


def hlo_text(stablehlo: str) -> str:
    """The module as XLA receives it."""
    return str(_jax.mlir.mlir_module_to_xla_computation(stablehlo).as_hlo_text())


def optimized_hlo_text(executable: Any) -> str:
    return str(executable.hlo_modules()[0].to_string())
