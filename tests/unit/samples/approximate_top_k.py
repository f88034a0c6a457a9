import numpy as np
from harness import Sample

X = np.float32([[3, 1], [0, 5], [2, 4]])
SMALLEST = [[0, 1], [2, 4]], [[1, 0], [2, 2]]

SAMPLES = [Sample("ApproxTopK", X, k=2, reduction_dimension=0, is_max_k=False, expect=SMALLEST)]
