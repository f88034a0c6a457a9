"""Runs the StableHLO that has symbolic sizes the way that another consumer would."""

import jax
import numpy as np

from gradc.compiler.types import TensorType
from gradc.lowering import mlir
from gradc.lowering.emitter import mlir_type
from gradc.runtime import xla


def run_dynamic(text, *arrays):
    """Refines the module to the arguments' shapes with StableHLO's own passes, and runs it."""
    module = mlir.parse_stablehlo(text)
    types = ",".join(mlir_type(TensorType(array.dtype, array.shape)) for array in arrays)
    passes = [
        f"stablehlo-refine-arguments{{types='{types}'}}",
        "stablehlo-refine-shapes",
        "func.func(stablehlo-canonicalize-dynamism)",
    ]
    mlir.run_passes(module, ",".join(passes))
    device = xla.default_device()
    executable = xla.compile_stablehlo(mlir.to_text(module), device, quick=True)
    with jax.enable_x64(True):
        buffers = [jax.device_put(array, device) for array in arrays]
    return [np.asarray(result) for result in executable.execute(buffers)]
