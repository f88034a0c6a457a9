import numpy as np
from harness import Sample, normal

X = normal(1, 2, 4, 2)
PHASES = [X[:, row::2, column::2] for row in range(2) for column in range(2)]
DEEP, BATCHED = np.concatenate(PHASES, 3), np.concatenate(PHASES, 0)
NCHW = (0, 3, 1, 2)
LINE = np.array([[1.0, 2, 3], [4, 5, 6]])
STRIDES = np.array([[0.0, 2], [0, 5], [1, 3], [4, 6]])

SAMPLES = [
    Sample("SpaceToDepth", X, block_size=2, expect=DEEP),
    Sample(
        "DepthToSpace",
        DEEP.transpose(NCHW),
        block_size=2,
        data_format="NCHW",
        expect=X.transpose(NCHW),
    ),
    Sample("SpaceToBatch", X, [[0, 0], [0, 0]], block_size=2, expect=BATCHED),
    Sample("BatchToSpace", BATCHED, [[0, 0], [1, 0]], block_size=2, expect=X[:, :, 1:]),
    Sample("SpaceToBatchND", LINE, [2], [[1, 0]], expect=STRIDES),
    Sample("BatchToSpaceND", STRIDES, [2], [[1, 0]], expect=LINE),
]
