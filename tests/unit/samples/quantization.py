import numpy as np
from harness import Sample

X = np.array([[-1.7, -0.3], [0.8, 2.6]], np.float32)
DY = np.array([[1, 2], [3, 4]], np.float32)
# Two bits make four levels. This range is nudged so that they are -1, 0, 1 and 2.
LOW, HIGH = np.array(-1.2, np.float32), np.array(1.8, np.float32)
LEVELS, INSIDE = [[-1, 0], [1, 2]], [[0, 2], [3, 0]]
# The second channel's levels are 0, 2, 4 and 6.
LOWS, HIGHS = np.array([-1.2, 0], np.float32), np.array([1.8, 6], np.float32)
ARGS = {"min": -1.2, "max": 1.8, "num_bits": 2}

SAMPLES = [
    Sample("FakeQuantWithMinMaxArgs", X, **ARGS, expect=LEVELS),
    Sample("FakeQuantWithMinMaxArgsGradient", DY, X, **ARGS, expect=INSIDE),
    Sample("FakeQuantWithMinMaxVars", X, LOW, HIGH, num_bits=2, expect=LEVELS),
    Sample("FakeQuantWithMinMaxVarsGradient", DY, X, LOW, HIGH, num_bits=2, expect=(INSIDE, 1, 4)),
    Sample("FakeQuantWithMinMaxVarsPerChannel", X, LOWS, HIGHS, num_bits=2, expect=LEVELS),
    Sample(
        "FakeQuantWithMinMaxVarsPerChannelGradient",
        *(DY, X, LOWS, HIGHS),
        num_bits=2,
        expect=([[0, 0], [3, 4]], [1, 2], [0, 0]),
    ),
    Sample("QuantizeAndDequantize", X, num_bits=2, expect=[[-2.6, 0], [0, 2.6]]),
    Sample(
        "QuantizeAndDequantizeV2",
        *(X, LOW, HIGH),
        num_bits=3,
        range_given=True,
        round_mode="HALF_UP",
        signed_input=False,
        expect=np.array([[0, 0], [3, 7]]) * 1.8 / 7,
    ),
    Sample(
        "QuantizeAndDequantizeV3",
        *(X, LOWS, HIGHS, np.array(3, np.int32)),
        axis=1,
        expect=[[-1.8, 0], [0.6, 2]],
    ),
    Sample(
        "QuantizeAndDequantizeV4",
        *(X, LOW, HIGH),
        num_bits=2,
        narrow_range=True,
        axis=0,
        expect=[[-1.7, 0], [0, 2.6]],
    ),
    Sample("QuantizeAndDequantizeV4Grad", DY, X, LOW, HIGH, expect=(INSIDE, 0, 0)),
]
