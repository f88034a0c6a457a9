import numpy as np
from harness import Sample, normal

X, PART = normal(3, 5), normal(3, 2)
BACKWARD = [0, 4], [0, 1], [1, -2]  # With the masks, [:, 4:1:-2].
MASKS = {"begin_mask": 1, "end_mask": 1}


def written(background):
    result = background.copy()
    result[:, 4:1:-2] = PART
    return result


SAMPLES = [
    Sample("Slice", X, [1, 2], [-1, 2], expect=X[1:, 2:4]),
    Sample("Slice", X, np.array([1, 2]), [1, 3], expect=X[1:2, 2:]),
    Sample("StridedSlice", X, *BACKWARD, **MASKS, expect=X[:, 4:1:-2]),
    Sample("StridedSlice", X, np.array([-1]), [0], [1], shrink_axis_mask=1, expect=X[-1]),
    Sample("StridedSliceGrad", [3, 5], *BACKWARD, PART, **MASKS, expect=written(0 * X)),
    Sample("TensorStridedSliceUpdate", X, *BACKWARD, PART, **MASKS, expect=written(X)),
    Sample("TensorStridedSliceUpdate", X, [1], [3], [1], X[0], expect=X[[0, 0, 0]]),
]
