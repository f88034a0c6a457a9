import numpy as np
from harness import Sample, normal

X, Y, AT = normal(2, 3), normal(2, 3, seed=1), np.int32([1, 7])
ORDER = np.argsort(X)
UPDATED = np.where([[0, 0, 0], [0, 1, 1]], np.roll(Y, (1, 1), (0, 1)), X)

SAMPLES = [
    Sample("XlaSharding", X, expect=X),
    Sample("XlaSetBound", AT[0, ...], 4, expect=1),
    Sample("XlaSetDynamicDimensionSize", X, 1, 2, expect=X[:, :2]),
    Sample("XlaRemoveDynamicDimensionSize", X, 1, expect=X),
    Sample("XlaOptimizationBarrier", [X, Y], expect=(X, Y)),
    Sample("XlaBroadcastHelper", X[:, 0], Y, [0], expect=(X[:, :1], Y)),
    Sample("XlaDynamicSlice", X, AT, [1, 2], expect=X[1:, 1:]),
    Sample("XlaDynamicUpdateSlice", X, Y[:1, :2], AT, expect=UPDATED),
    Sample("XlaPad", X[0], np.array(7.0), [1], [-1], [1], expect=[7, X[0, 0], 7, X[0, 1], 7]),
    Sample("XlaEinsum", X.astype("f"), Y.astype("f"), equation="ik,jk->ij", expect=X @ Y.T),
    Sample("XlaSort", X, expect=np.sort(X)),
    Sample("XlaKeyValueSort", X, Y, expect=(np.sort(X), np.take_along_axis(Y, ORDER, 1))),
    Sample("XlaReducePrecision", X, exponent_bits=11, mantissa_bits=48, expect=X),
    Sample("XlaRngBitGenerator", 2, np.uint64([5, 0]), [4], dtype="u32", expect=[5, 2]),
]
