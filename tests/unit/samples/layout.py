import numpy as np
from harness import Sample, normal

X, Y, CUBE = normal(2, 3), normal(2, 3, seed=1), normal(2, 1, 4)
Z = normal(2, 3, dtype=np.complex128)

SAMPLES = [
    Sample("Reshape", X, [-1, 2], expect=X.reshape(3, 2)),
    Sample("ExpandDims", X, -2, expect=X[:, None]),
    Sample("Squeeze", CUBE, expect=CUBE[:, 0]),
    Sample("Transpose", CUBE, [2, 0, 1], expect=CUBE.transpose(2, 0, 1)),
    Sample("ConjugateTranspose", Z, [1, 0], expect=Z.conj().T),
    Sample("BroadcastTo", X, [2, 2, 3], expect=[X, X]),
    Sample("Pack", [X, Y], axis=-1, expect=np.stack([X, Y], -1)),
    Sample("Unpack", X, num=3, axis=1, expect=tuple(X.T)),
    Sample("ConcatV2", [X, normal(2, 0), Y], -1, expect=np.hstack([X, Y])),
    Sample("Concat", 0, [X, Y], expect=np.vstack([X, Y])),
    Sample("ParallelConcat", [X[:1], Y[:1]], shape=[2, 3], expect=[X[0], Y[0]]),
    Sample("Split", -1, CUBE, num_split=2, expect=tuple(np.split(CUBE, 2, -1))),
    Sample("SplitV", X, [-1, 1], 1, num_split=2, expect=(X[:, :2], X[:, 2:])),
    Sample("Tile", X, [2, 3], expect=np.tile(X, [2, 3])),
    Sample("TileGrad", X, [2, 1], expect=X.sum(0, keepdims=True)),
    Sample("ReverseV2", X, [-1], expect=X[:, ::-1]),
    Sample("Reverse", X, [True, False], expect=X[::-1]),
    Sample("Roll", X, [1, 4, -2], [0, 1, -1], expect=np.roll(X, (1, 2), (0, 1))),
    Sample("Roll", X, np.array(-7), 1, expect=np.roll(X, -7, 1)),
]
