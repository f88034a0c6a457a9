import numpy as np
from harness import Sample

A = np.array([[0, 2], [2, 0]]), np.array([1.0, -2.0]), [3, 3]
B = np.array([[0, 1], [2, 0]]), np.array([-3.0, 2.25]), [3, 3]
BOTH, DEFAULT = [[0, 1], [0, 2], [2, 0]], np.array(7.0)
FILLED = [1, 7, -2], [False, True, False], [0, 2]

SAMPLES = [
    Sample("SparseAdd", *A, *B, np.array(0.5), expect=(BOTH[:2], [-3, 1], [3, 3])),
    Sample("SparseSparseMaximum", *A, *B, expect=(BOTH, [0, 1, 2.25])),
    Sample("SparseSparseMinimum", *A, *B, expect=(BOTH, [-3, 0, -2])),
    Sample("SparseSlice", *A, [1, 0], [5, 2], expect=([[1, 0]], [-2], [2, 2])),
    Sample(
        "SparseConcat",
        *zip(A, B, strict=True),
        concat_dim=-1,
        expect=([[0, 2], [0, 4], [2, 0], [2, 3]], [1, -3, -2, 2.25], [3, 6]),
    ),
    Sample("SparseFillEmptyRows", *A, DEFAULT, expect=([[0, 2], [1, 0], [2, 0]], *FILLED)),
    Sample("RaggedFillEmptyRows", A[0][:, 0], A[1], 3, DEFAULT, expect=([0, 1, 2], *FILLED)),
]
