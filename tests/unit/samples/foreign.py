"""Samples of the primitives that only other programs' StableHLO holds."""

import numpy as np
from harness import Sample

SAMPLES = [
    Sample("gradc.stop_gradient", np.array([0.5, 2.0]), expect=np.array([0.5, 2.0])),
    Sample(
        "gradc.opaque",
        np.int32([3, 8]),
        mlir_op="stablehlo.popcnt",
        element_types=[np.dtype(np.int32)],
        shapes=[[2]],
        expect=np.int32([2, 1]),
    ),
    Sample(
        "stablehlo.reduce_precision",
        np.array([0.5, -3.0]),
        exponent_bits=8,
        mantissa_bits=50,
        expect=np.array([0.5, -3.0]),
    ),
]
