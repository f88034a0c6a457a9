import numpy as np
from harness import Sample, normal

X = normal(2, 3, 4)
FLAGS = X > 0

SAMPLES = [
    Sample("Sum", X, [0, -1], expect=X.sum((0, 2))),
    Sample("Mean", X, [1], keep_dims=True, expect=X.mean(1, keepdims=True)),
    Sample("Mean", np.array([100, 101, 102], np.int8), 0, expect=np.int8(101)),
    Sample("Prod", np.array([[2.0, 0, 3], [0, 5, 0]]), [1], expect=np.zeros(2)),
    Sample("Max", X, [0, 2], expect=X.max((0, 2))),
    Sample("Min", X, -1, keep_dims=True, expect=X.min(-1, keepdims=True)),
    Sample("All", FLAGS, [0], expect=FLAGS.all(0)),
    Sample("Any", FLAGS, [0], expect=FLAGS.any(0)),
    Sample("ArgMax", X, 1, expect=X.argmax(1)),
    Sample("ArgMin", X, -1, output_type=np.dtype("int32"), expect=X.argmin(-1)),
    Sample(
        "EuclideanNorm", normal(2, 3, dtype=complex), 1, expect=lambda x: np.linalg.norm(x, axis=1)
    ),
    Sample("L2Loss", X, expect=(X**2).sum() / 2),
]
