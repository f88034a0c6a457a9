import numpy as np
from harness import Sample, normal

X, DY = normal(1, 1, 2, 1, dtype=np.float32), normal(1, 1, 3, 1, dtype=np.float32)
SCALE, SHIFT = np.array([1.25, 2], np.float32), np.array([0.1, 0.25], np.float32)
# The three columns sample the image at 0.125, 0.625 and 1.125, and its pixels lie at 0.5 and 1.5.
WEIGHTS = np.array([[1, 0], [0.875, 0.125], [0.375, 0.625]])

SAMPLES = [
    Sample(
        "ScaleAndTranslate",
        *(X, [1, 3], SCALE, SHIFT),
        kernel_type="triangle",
        expect=WEIGHTS @ X,
    ),
    Sample(
        "ScaleAndTranslateGrad",
        *(DY, X, SCALE.tolist(), SHIFT.tolist()),
        kernel_type="triangle",
        expect=WEIGHTS.T @ DY,
    ),
]
