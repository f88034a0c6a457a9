import numpy as np
from harness import Sample

X, UPDATES = np.array([1.0, 2, 3]), np.array([0.5, 4, 1.5])
POINTS, ROWS = np.array([[2], [2], [0]]), np.array([-1, 0], np.int32)

SAMPLES = [
    Sample("ScatterNd", POINTS, UPDATES, [4], expect=[1.5, 0, 4.5, 0]),
    Sample("ScatterNdNonAliasingAdd", X, POINTS, UPDATES, expect=[2.5, 2, 7.5]),
    Sample("TensorScatterAdd", X, POINTS, UPDATES, expect=[2.5, 2, 7.5]),
    Sample("TensorScatterSub", X, POINTS, UPDATES, expect=[-0.5, 2, -1.5]),
    Sample("TensorScatterMax", X, POINTS, UPDATES, expect=[1.5, 2, 4]),
    Sample("TensorScatterMin", X, POINTS, UPDATES, expect=[1, 2, 0.5]),
    Sample("TensorScatterUpdate", X, POINTS[1:], UPDATES[1:], expect=[1.5, 2, 4]),
    Sample("InplaceUpdate", X, ROWS, UPDATES[1:], expect=[1.5, 2, 4]),
    Sample("InplaceAdd", X, ROWS, UPDATES[1:], expect=[2.5, 2, 7]),
    Sample("InplaceSub", X, ROWS, UPDATES[1:], expect=[-0.5, 2, -1]),
    Sample("SparseToDense", np.array([0, 1, 3]), [4], X, np.array(9.0), expect=[1, 2, 9, 3]),
    Sample("DynamicPartition", X, [2, 0, 2], num_partitions=3, expect=([2], [], [1, 3])),
    Sample("DynamicStitch", [[0, 1, 4], [1, 2, 2]], [X, UPDATES], expect=[1, 0.5, 1.5, 0, 3]),
    Sample("ParallelDynamicStitch", [[2, 0, 1]], [X], expect=[2, 3, 1]),
]
