import numpy as np
from harness import Sample

from .arithmetic import both

X, Y = np.array([5, -128, -3, 96], np.int8), np.array([1, 3, 7, 0], np.int8)
OUT_OF_RANGE = np.array([-1, 8, 100, 1], np.int8)

SAMPLES = [
    *both("BitwiseAnd", "stablehlo.and", X, Y, expect=X & Y),
    *both("BitwiseOr", "stablehlo.or", X, Y, expect=X | Y),
    *both("BitwiseXor", "stablehlo.xor", X, Y, expect=X ^ Y),
    *both("Invert", "stablehlo.not", X, expect=~X),
    *both("PopulationCount", "stablehlo.popcnt", X, expect=np.array([2, 1, 7, 2])),
    Sample("LeftShift", X, OUT_OF_RANGE, expect=np.array([5, 0, -128, -64])),
    Sample("RightShift", X, OUT_OF_RANGE, expect=np.array([5, -1, -1, 48])),
    Sample("RightShift", X.view(np.uint8), Y.view(np.uint8), expect=np.right_shift),
    Sample("stablehlo.shift_left", X, Y, expect=X << Y),
    Sample("stablehlo.shift_right_arithmetic", X, Y, expect=X >> Y),
    Sample("stablehlo.shift_right_logical", X, Y, expect=np.array([2, 16, 1, 96])),
    Sample("stablehlo.count_leading_zeros", X, expect=np.array([5, 0, 0, 1])),
]
