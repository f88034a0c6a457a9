import numpy as np
from harness import Sample

REPEATS, COLUMNS = [5, 3, 5, 1], [[1, 2, 1], [3, 4, 3]]
X = np.array([2.0, -1, 4])

SAMPLES = [
    Sample("Where", [[False, True], [True, False]], expect=[[0, 1], [1, 0]]),
    Sample("Unique", REPEATS, expect=([5, 3, 1], [0, 1, 0, 2])),
    Sample("UniqueWithCounts", REPEATS, expect=([5, 3, 1], [0, 1, 0, 2], [2, 1, 1])),
    Sample("UniqueV2", COLUMNS, [1], expect=([[1, 2], [3, 4]], [0, 1, 0])),
    Sample("UniqueWithCountsV2", COLUMNS, [-1], expect=([[1, 2], [3, 4]], [0, 1, 0], [2, 1])),
    Sample("ListDiff", REPEATS, [3, 4], expect=([5, 5, 1], [0, 2, 3])),
    Sample("Where", np.array([[0, 7, 0], [1, 0, 1]]), expect=[[0, 1], [1, 0], [1, 2]]),
    Sample("ListDiff", X, np.array([9.0]), expect=(X, [0, 1, 2])),
    Sample("gradc.assume_shape", X, shape=[3], expect=X),
]
