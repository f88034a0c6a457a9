import numpy as np
from harness import Sample, normal

PLACES, X, ROW = np.array([[0, 2], [1, 0], [1, 2]]), normal(3), normal(3, seed=1)
SPARSE, OTHER = (PLACES, X, [2, 3]), np.array([[0, 0], [1, 2]])
SOFTMAX = [1, *np.exp(X[1:]) / np.exp(X[1:]).sum()]

SAMPLES = [
    Sample("SparseDenseCwiseAdd", *SPARSE, ROW, expect=X + ROW[[2, 0, 2]]),
    Sample("SparseDenseCwiseMul", *SPARSE, ROW[:2, None], expect=X * ROW[[0, 1, 1]]),
    Sample("SparseDenseCwiseDiv", *SPARSE, np.array(2.0), expect=X / 2),
    Sample("SparseSoftmax", *SPARSE, expect=SOFTMAX),
    Sample("SparseReduceSum", *SPARSE, [-1], keep_dims=True, expect=[X[:1], X[1:2] + X[2]]),
    Sample("SparseReduceMax", *SPARSE, [0], expect=[X[1], 0, X[::2].max()]),
    Sample("SparseReorder", PLACES[::-1], X, [2, 3], expect=(PLACES, X[::-1])),
    Sample("SparseReshape", PLACES, [2, 3], [-1, 2], expect=([[1, 0], [1, 1], [2, 1]], [3, 2])),
    Sample("SparseAddGrad", X[:2], PLACES, OTHER, OTHER, expect=([0, 0, X[1]], X[:2])),
    Sample("SparseSliceGrad", X[:2], PLACES, [1, 0], PLACES[1:] - [1, 0], expect=[0, *X[:2]]),
    Sample("SparseFillEmptyRowsGrad", np.array([2, 0]), X, expect=(X[[2, 0]], X[1])),
    Sample("RaggedFillEmptyRowsGrad", np.array([1]), X, expect=(X[1:2], X[0] + X[2])),
]
