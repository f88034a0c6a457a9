import numpy as np
from harness import Sample, normal

X, DY = normal(1, 2, 3, 1, dtype=np.float32), normal(1, 4, 2, 1, dtype=np.float32)
ROW = np.array([1, 4, 2], np.float32).reshape(1, 1, 3, 1)
CUBIC = np.array([0.7734233, 2.1432667, 4, 2.8369033, 1.8489487]).reshape(1, 1, 5, 1)

# The matrices that take 2 rows to 4, and 3 columns to 2.
LINEAR = [[1, 0], [0.75, 0.25], [0.25, 0.75], [0, 1]], [[0.75, 0.25, 0], [0, 0.25, 0.75]]
NEAREST = [[1, 0], [1, 0], [0, 1], [0, 1]], [[1, 0, 0], [0, 0, 1]]
AREA = NEAREST[0], [[2 / 3, 1 / 3, 0], [0, 1 / 3, 2 / 3]]
# Halfway between two pixels the older cubic has weights of -3, 19, 19 and -3 in 32.
OLD_CUBIC = (
    np.array([[32, 0], [16, 16], [0, 32], [-3, 35]]) / 32,
    np.array([[32, 0, 0], [-3, 19, 16]]) / 32,
)


def resized(matrices):
    return np.einsum("ih,jw,nhwc->nijc", *matrices, X)


def pulled_back(matrices):
    return np.einsum("ih,jw,nijc->nhwc", *matrices, DY)


SAMPLES = [
    Sample("ResizeBilinear", X, [4, 2], half_pixel_centers=True, expect=resized(LINEAR)),
    Sample("ResizeBilinearGrad", DY, X, half_pixel_centers=True, expect=pulled_back(LINEAR)),
    Sample("ResizeNearestNeighbor", X, [4, 2], align_corners=True, expect=resized(NEAREST)),
    Sample(
        "ResizeNearestNeighborGrad", DY, [2, 3], align_corners=True, expect=pulled_back(NEAREST)
    ),
    Sample("ResizeBicubic", ROW, [1, 5], half_pixel_centers=True, expect=CUBIC),
    Sample("ResizeBicubicGrad", DY, X, expect=pulled_back(OLD_CUBIC)),
    Sample("ResizeArea", X, [4, 2], expect=resized(AREA)),
]
