import numpy as np
from harness import Sample, normal

X, CUBE = normal(3, 2), normal(2, 2, 3)
PER_BATCH = np.array([[2, 2], [0, 1]])

SAMPLES = [
    Sample("Gather", X, np.array([2, 0, 2]), expect=X[[2, 0, 2]]),
    Sample("GatherV2", CUBE, [[1, 1, 0]], 1, expect=CUBE[:, [[1, 1, 0]]]),
    Sample(
        "GatherV2",
        CUBE,
        PER_BATCH,
        -1,
        batch_dims=1,
        expect=np.take_along_axis(CUBE, PER_BATCH[:, None], 2),
    ),
    Sample("GatherNd", CUBE, np.array([[1, 0], [1, 0], [0, 1]]), expect=CUBE[[1, 1, 0], [0, 0, 1]]),
    Sample(
        "OneHot",
        np.array([1, -1, 0]),
        2,
        np.array(5.0),
        np.array(0.5),
        axis=0,
        expect=[[0.5, 0.5, 5], [5, 0.5, 0.5]],
    ),
    Sample("InvertPermutation", np.array([2, 0, 1]), expect=[1, 2, 0]),
    Sample(
        "ReverseSequence",
        X,
        np.array([2, 3]),
        seq_dim=0,
        batch_dim=1,
        expect=X[[[1, 2], [0, 1], [2, 0]], [0, 1]],
    ),
    Sample("UnravelIndex", np.array([5, 22]), [4, 6], expect=[[0, 3], [5, 4]]),
]
