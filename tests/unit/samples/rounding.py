import numpy as np
from harness import Sample

from .arithmetic import DIVISORS, INTEGERS, both

X, Y = np.array([7.3, -7.3, 2.6, -2.6]), np.array([2.0, 2, -1.5, -1.5])

SAMPLES = [
    *both("Floor", "stablehlo.floor", X, expect=np.floor),
    *both("Ceil", "stablehlo.ceil", X, expect=np.ceil),
    *both("Rint", "stablehlo.round_nearest_even", X, expect=np.rint),
    Sample("Round", INTEGERS, expect=INTEGERS),
    Sample("stablehlo.round_nearest_afz", X, expect=np.rint),
    Sample("FloorDiv", X, Y, expect=np.floor_divide),
    Sample("FloorDiv", INTEGERS, DIVISORS, expect=np.floor_divide),
    Sample("FloorMod", X, Y, expect=np.mod),
    Sample("FloorMod", INTEGERS, DIVISORS, expect=np.mod),
    Sample("TruncateDiv", X, Y, expect=np.trunc(X / Y)),
    *both("Mod", "stablehlo.remainder", X, Y, expect=np.fmod),
    Sample("TruncateMod", INTEGERS, DIVISORS, expect=np.fmod),
]
