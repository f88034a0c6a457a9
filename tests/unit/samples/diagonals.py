import numpy as np
from harness import Sample

X, V, NINE = np.array([[1.0, 2, 3], [4, 5, 6]]), np.array([7.0, 8]), np.array(9.0)
BAND = np.array([[-1.0, -2], [-3, -4], [-5, -6]])  # Diagonals 1, 0 and -1.

SAMPLES = [
    Sample("Diag", V, expect=np.diag),
    Sample("DiagPart", X[:, :2], expect=np.diag),
    Sample("MatrixDiag", X, expect=[np.diag(row) for row in X]),
    Sample("BatchMatrixDiag", V, expect=np.diag),
    Sample("MatrixDiagV2", V, 1, -1, -1, NINE, expect=[[9, 7, 9], [9, 9, 8], [9, 9, 9]]),
    Sample("MatrixDiagV3", BAND, [-1, 1], 2, 3, NINE, expect=[[-3, -1, 9], [-5, -4, -2]]),
    Sample("MatrixDiagPart", X, expect=[1, 5]),
    Sample("BatchMatrixDiagPart", X.T, expect=[1, 5]),
    Sample("MatrixDiagPartV2", X, -1, NINE, expect=[4]),
    Sample("MatrixDiagPartV3", X, [-1, 2], NINE, expect=[[9, 3], [2, 6], [1, 5], [4, 9]]),
    Sample("MatrixSetDiag", X, V, expect=[[7, 2, 3], [4, 8, 6]]),
    Sample("BatchMatrixSetDiag", X.T, V, expect=[[7, 4], [2, 8], [3, 6]]),
    Sample("MatrixSetDiagV2", X, V, 1, expect=[[1, 7, 3], [4, 5, 8]]),
    Sample(
        "MatrixSetDiagV3", X, BAND, [-1, 1], align="LEFT_RIGHT", expect=[[-3, -1, 3], [-6, -4, -2]]
    ),
    Sample("MatrixBandPart", X, np.array(0), np.array(1), expect=[[1, 2, 0], [0, 5, 6]]),
    Sample("BatchMatrixBandPart", X, -1, 0, expect=np.tril(X)),
]
