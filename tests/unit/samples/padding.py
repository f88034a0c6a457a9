import numpy as np
from harness import Sample, normal

X, PADDINGS = normal(2, 3), [[1, 0], [2, 1]]
DIGITS = 10.0 ** np.arange(-3, 3)

SAMPLES = [
    Sample("Pad", X, PADDINGS, expect=np.pad(X, PADDINGS)),
    Sample("PadV2", X, PADDINGS, np.array(2.5), expect=np.pad(X, PADDINGS, constant_values=2.5)),
    Sample("MirrorPad", X, PADDINGS, mode="REFLECT", expect=np.pad(X, PADDINGS, "reflect")),
    Sample("MirrorPad", X, PADDINGS, mode="SYMMETRIC", expect=np.pad(X, PADDINGS, "symmetric")),
    Sample("MirrorPadGrad", DIGITS, [[2, 1]], mode="REFLECT", expect=[0.1, 101.01, 10.001]),
]
