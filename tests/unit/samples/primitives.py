import numpy as np
from harness import Sample, normal

X = normal(2, 3)
ROWS = np.array([[2], [0], [2], [7]], np.int32)  # A repeat, and one out of range.
TABLE, UPDATES = normal(3, 2), normal(4, 2)
ONE, TWO = np.array(1, np.int32), np.array(2, np.int32)


def scattered(combine):
    result = TABLE.copy()
    for (row,), update in zip(ROWS[:3], UPDATES, strict=False):
        result[row] = combine(result[row], update)
    return result


SAMPLES = [
    Sample(
        "stablehlo.broadcast_in_dim",
        normal(2, 1),
        shape=[2, 4, 3],
        broadcast_dimensions=[0, 2],
        expect=lambda x: np.broadcast_to(x[:, None], (2, 4, 3)),
    ),
    Sample("stablehlo.reshape", X, shape=[3, 2], expect=X.reshape(3, 2)),
    Sample(
        "stablehlo.transpose",
        normal(2, 3, 4),
        permutation=[1, 2, 0],
        expect=lambda x: x.transpose(1, 2, 0),
    ),
    Sample("stablehlo.reverse", X, dimensions=[1], expect=X[:, ::-1]),
    Sample(
        "stablehlo.slice",
        normal(3, 7),
        start_indices=[1, 1],
        limit_indices=[3, 7],
        strides=[1, 2],
        expect=lambda x: x[1:, 1::2],
    ),
    Sample(
        "stablehlo.pad",
        np.array([1.0, 2.0, 3.0]),
        np.array(9.0),
        low=[-1],
        high=[2],
        interior=[1],
        expect=np.array([9.0, 2, 9, 3, 9, 9]),
    ),
    Sample("stablehlo.concatenate", X, normal(2, 1), dimension=1, expect=lambda *x: np.hstack(x)),
    Sample("stablehlo.iota", dtype=np.dtype("int32"), shape=[3], expect=np.arange(3)),
    Sample("stablehlo.bitcast_convert", X, dtype=np.dtype("uint64"), expect=X.view(np.uint64)),
    Sample("stablehlo.convert", X, dtype=np.dtype("float32"), expect=X.astype(np.float32)),
    Sample("gradc.read_at", X, ONE, expect=X[1]),
    Sample("gradc.write_at", X, ONE, np.ones(3), expect=np.array([X[0], np.ones(3)])),
    Sample("stablehlo.optimization_barrier", X, expect=X),
    Sample("stablehlo.reduce", X, dimensions=[1], body="add", expect=X.sum(1)),
    Sample("stablehlo.reduce", X, dimensions=[0], body="maximum", expect=X.max(0)),
    Sample(
        "stablehlo.reduce",
        np.array([[2.0, 0, 3], [0, 5, 0]]),
        dimensions=[1],
        body="multiply",
        expect=np.zeros(2),
    ),
    Sample(
        "stablehlo.dot_general",
        normal(2, 3, 4, 2),
        normal(4, 5, 2, 2),
        lhs_contracting=[3, 2],
        rhs_contracting=[2, 0],
        lhs_batch=[0],
        rhs_batch=[3],
        expect=lambda x, y: np.einsum("bikl,kjlb->bij", x, y),
    ),
    Sample("stablehlo.gather", TABLE, ROWS, expect=TABLE[[2, 0, 2, 2]]),
    Sample(
        "stablehlo.gather",
        X,
        np.array([[[2], [2]], [[0], [1]]], np.int32),
        batch_dims=1,
        expect=np.array([X[0, [2, 2]], X[1, [0, 1]]]),
    ),
    Sample("stablehlo.scatter", TABLE, ROWS, UPDATES, body="add", expect=scattered(np.add)),
    Sample("stablehlo.scatter", TABLE, ROWS, UPDATES, body="maximum", expect=scattered(np.maximum)),
    Sample(
        "stablehlo.scatter",
        TABLE,
        ROWS,
        UPDATES,
        body="replace",
        expect=scattered(lambda _, new: new),
    ),
    Sample(
        "stablehlo.scatter", TABLE, ROWS, UPDATES, body="multiply", expect=scattered(np.multiply)
    ),
    Sample(
        "stablehlo.scatter",
        np.array([[1.0, 2], [3, 0]]),
        np.array([[[1], [1], [1]], [[0], [-1], [1]]], np.int32),
        np.array([[2.0, 0, 5], [7, 8, 9]]),
        body="multiply",
        batch_dims=1,
        expect=np.array([[1.0, 0], [21, 0]]),
    ),
    Sample(
        "stablehlo.sort",
        np.array([[1, 3], [2, 3], [1, 4]], np.int32),
        TABLE,
        dimension=0,
        descending=True,
        expect=(np.array([[2, 4], [1, 3], [1, 3]]), TABLE[[[1, 2], [0, 0], [2, 1]], [0, 1]]),
    ),
    Sample("stablehlo.sort", X, dimension=1, expect=np.sort(X)),
    Sample("stablehlo.dynamic_slice", X, ONE, TWO, slice_sizes=[1, 2], expect=X[1:, 1:]),
    Sample(
        "stablehlo.dynamic_update_slice",
        np.zeros(4),
        np.ones(2),
        ONE,
        expect=np.array([0.0, 1, 1, 0]),
    ),
]
