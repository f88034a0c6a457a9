import numpy as np
from harness import Sample, normal

X = normal(1, 2, 2, 1, dtype=np.float32)
QUARTER_TURN = [[0, -1, 1, 1, 0, 0, 0, 0]]
SHIFT = np.array([[1, 0, 0.25, 0, 1, 0.5, 0, 0]], np.float32)
FILL = np.array(3, np.float32)


def shifted(x, _, fill):
    padded = np.pad(x, [(0, 0), (0, 1), (0, 1), (0, 0)], constant_values=fill)
    rows = 0.5 * (padded[:, :-1] + padded[:, 1:])
    return 0.75 * rows[:, :, :-1] + 0.25 * rows[:, :, 1:]


SAMPLES = [
    Sample(
        "ImageProjectiveTransformV2",
        *(X, QUARTER_TURN, [2, 2]),
        interpolation="NEAREST",
        expect=np.rot90(X, axes=(1, 2)),
    ),
    Sample(
        "ImageProjectiveTransformV3",
        *(X, SHIFT, [2, 2], FILL),
        interpolation="BILINEAR",
        expect=shifted,
    ),
]
