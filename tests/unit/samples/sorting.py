import numpy as np
from harness import Sample

X = np.array([[1.0, 4, 3], [6, -2, 5]])
TOP = [[4, 3], [6, 5]], [[1, 2], [0, 2]]
SORTED, KEYS = np.arange(70)[None] // 2, np.array([[-1, 0, 17, 34, 35]])

SAMPLES = [
    Sample("TopK", X, k=2, expect=TOP),
    Sample("TopKV2", X, 2, index_type="i64", expect=TOP),
    Sample("NthElement", X, np.array(0, np.int32), reverse=True, expect=[4, 6]),
    Sample("InTopK", X.astype(np.float32), [2, 1], k=2, expect=[True, False]),
    Sample("InTopKV2", X.astype(np.float32), np.array([1, 3]), np.array(3), expect=[True, False]),
    Sample("LowerBound", SORTED, KEYS, expect=[np.searchsorted(SORTED[0], KEYS[0], "left")]),
    Sample("UpperBound", SORTED, KEYS, expect=[np.searchsorted(SORTED[0], KEYS[0], "right")]),
    Sample("Bucketize", X, boundaries=[0.0, 3.5], expect=[[1, 2, 1], [2, 0, 2]]),
]
