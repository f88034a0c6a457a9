import numpy as np
from harness import Sample, normal

X, SPLITS = normal(4), np.array([0, 3, 3, 4])

SAMPLES = [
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
