"""TensorFlow's sparse and ragged API, on patterns that only the data decides."""

import numpy as np
import pytest
from harness import assert_close, normal

import gradc

tf = pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
pytestmark = pytest.mark.slow
X = normal(4, 5, dtype=np.float32)
MASKS = [
    normal(4, 5, seed=1) > 0.3,
    (normal(4, 5, seed=2) > 0) & [[True], [False], [True], [False]],
]


def sparse(x, mask):
    places = tf.where(mask)
    return tf.SparseTensor(places, tf.gather_nd(x, places), x.shape)


def weighted(values):
    """A sum that tells the order of the values."""
    flat = tf.reshape(values, [-1])
    return tf.reduce_sum(tf.sin(flat) * tf.cast(tf.range(tf.size(flat)) + 1, tf.float32))


def add(x, mask):
    return tf.sparse.add(sparse(x, mask), sparse(-1.5 * x, mask[::-1]), 0.2).values


def cut(x, mask):
    return tf.sparse.to_dense(tf.sparse.slice(sparse(x, mask), [1, 1], [2, 9]))


def softmax(x, mask):
    return tf.sparse.softmax(tf.sparse.transpose(sparse(x, mask) * x[0])).values


def reduce(x, mask):
    return tf.sparse.reduce_sum(sparse(x, mask), 1)


def fill(x, mask):
    return tf.sparse.fill_empty_rows(sparse(x, mask), x[0, 0])[0].values


def embedding_bag(x, mask):
    ids = sparse(tf.constant(np.arange(20).reshape(4, 5) % 5 - 1), mask)
    return tf.nn.safe_embedding_lookup_sparse(x, ids, sparse(tf.exp(x), mask))


def padded(x, mask):
    return tf.ragged.boolean_mask(x, mask).to_tensor(x[0, 0])


def gathered_rows(x, mask):
    return tf.gather(tf.ragged.boolean_mask(x, mask), [[3, 0], [0, 2]]).flat_values


def to_sparse(x, mask):
    return tf.sparse.to_dense(tf.ragged.boolean_mask(x, mask).to_sparse())


def row_means(x, mask):
    return tf.reduce_sum(tf.ragged.boolean_mask(x, mask) ** 2, 1)


def ctc(x, mask):
    labels = sparse(
        tf.constant(np.arange(20).reshape(4, 5) % 3, tf.int32), mask | np.eye(4, 5, dtype=bool)
    )
    logits = tf.tile(tf.transpose(x)[:, :, None] * x[:, 0], [2, 1, 1])
    return tf.compat.v1.nn.ctc_loss(labels, logits, [10, 9, 10, 8])


@pytest.mark.parametrize(
    "function",
    [
        add,
        cut,
        softmax,
        reduce,
        fill,
        embedding_bag,
        padded,
        gathered_rows,
        to_sparse,
        row_means,
        ctc,
    ],
)
def test_values_and_both_gradients(function):
    def with_gradient(x, mask):
        y = weighted(function(x, mask))
        return y, tf.convert_to_tensor(tf.gradients(y, x)[0])

    specs = tf.TensorSpec(X.shape, name="x"), tf.TensorSpec(X.shape, tf.bool, "mask")
    concrete = tf.function(with_gradient, autograph=False).get_concrete_function(*specs)
    graph, outputs = concrete.graph.as_graph_def(), [y.name for y in concrete.outputs]
    own = gradc.grad(gradc.load(graph, outputs=outputs[:1]), "x")
    # TensorFlow's gradient of a gather makes ranges, whose lengths have no bound.
    written = gradc.load(graph, outputs=outputs, max_size=20 if function is gathered_rows else None)
    for compiled in map(gradc.compile, (own, written)):
        for mask in MASKS:
            for found, wanted in zip(compiled(X, mask), concrete(X, mask), strict=True):
                assert_close(found, wanted, 1e-4)
