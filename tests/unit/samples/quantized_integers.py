import numpy as np
from harness import Sample

X, LOW, HIGH = np.float32([-2, 0.304, 1.2]), np.array(-1, np.float32), np.array(1.55, np.float32)

SAMPLES = [
    Sample("QuantizeV2", X, LOW, HIGH, T="u8", expect=([0, 130, 220], -1, 1.55)),
    Sample("Dequantize", np.int8([-128, 2, 92]), LOW, HIGH, expect=[-1, 0.3, 1.2]),
]
