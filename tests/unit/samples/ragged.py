import numpy as np
from harness import Sample, normal

X, SPLITS = normal(4), np.array([0, 3, 3, 4])

SAMPLES = [
    Sample(
        "RaggedGather",
        [SPLITS],
        X,
        np.array([2, 1, 0, 2]),
        OUTPUT_RAGGED_RANK=1,
        expect=([0, 1, 1, 4, 5], X[[3, 0, 1, 2, 3]]),
    ),
    Sample("RaggedRange", [1, 5], 4, [2, -1], expect=([0, 2, 3], [1, 3, 5])),
    Sample(
        "RaggedTensorToTensor",
        [-1, 2],
        X,
        np.array(7.0),
        [SPLITS],
        row_partition_types=["ROW_SPLITS"],
        expect=[X[:2], [7, 7], [X[3], 7]],
    ),
    Sample(
        "RaggedTensorToSparse", [SPLITS], X, expect=([[0, 0], [0, 1], [0, 2], [2, 0]], X, [3, 3])
    ),
]
