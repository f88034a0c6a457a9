"""Graphs with data-dependent sizes, as TensorFlow's own library writes them, against TensorFlow."""

import numpy as np
import pytest
from harness import assert_close, normal, uniform

import gradc

tf = pytest.importorskip("tensorflow")

X, W = normal(6, 4, dtype=np.float32), normal(4, 4, dtype=np.float32)
IDS = np.array([2, 0, 2, 1, 4, 0], np.int32)
BOXES = uniform(0, 1, 6, 4, dtype=np.float32)


def positive(x):
    return tf.boolean_mask(x, x[:, 0] > 0)


def experts(x, w, ids):
    parts = tf.dynamic_partition(x, ids % 4, 4)
    places = tf.dynamic_partition(tf.range(tf.shape(x)[0]), ids % 4, 4)
    return x + tf.dynamic_stitch(places, [tf.tanh(part @ w * k) for k, part in enumerate(parts)])


def bag(x, w, ids):
    at = tf.stack([tf.sort(tf.cast(ids, tf.int64)), tf.range(6, dtype=tf.int64)], 1)
    sparse = [tf.SparseTensor(at, values, [5, 6]) for values in (ids % 4, x[:, 0] ** 2)]
    return tf.nn.embedding_lookup_sparse(w, *sparse, combiner="sqrtn")


def distinct(x, w, ids):
    values, index, counts = tf.unique_with_counts(ids)
    means = tf.math.unsorted_segment_mean(x, index, tf.size(values))
    return means * tf.cast(counts, tf.float32)[:, None] + tf.gather(x, values)


def detections(x, w, ids):
    mask = x[:, 1] > -1
    boxes, scores = tf.boolean_mask(BOXES + x / 9, mask), tf.boolean_mask(x[:, 2], mask)
    kept = tf.image.non_max_suppression(boxes, scores, 4, 0.1)
    return tf.gather(boxes, kept) * tf.gather(scores, kept)[:, None]


def soft_detections(x, w, ids):
    _, scores = tf.image.non_max_suppression_with_scores(BOXES, x[:, 2] ** 2, 5, 0.2, 0.05, 0.1)
    return tf.stop_gradient(scores) * w[0, 0]


def crops(x, w, ids):
    boxes = tf.boolean_mask(tf.sigmoid(x), ids > 0)
    image = tf.reshape(w, [1, 4, 4, 1])
    return tf.image.crop_and_resize(image, boxes, tf.zeros_like(boxes[:, 0], tf.int32), [2, 2])


def hard_negatives(x, w, ids):
    losses = tf.boolean_mask(tf.nn.softplus(x), x < 0.5)
    return tf.nn.top_k(losses, tf.minimum(3 * tf.reduce_max(ids), tf.size(losses))).values


def normalized(x, w, ids):
    rows = positive(x)
    mean, variance = tf.nn.moments(rows, [0])
    return tf.nn.batch_normalization(rows, mean, variance, w[0], w[1], 1e-3)


def fused_norm(x, w, ids):
    rows = positive(x)[:, None, None]
    return tf.compat.v1.nn.fused_batch_norm(rows, w[0], w[1])[0] * rows


def guarded_mean(x, w, ids):
    rows = tf.boolean_mask(x, ids > 9)
    return tf.cond(tf.size(rows) > 0, lambda: tf.reduce_mean(rows), lambda: tf.reduce_sum(w))


def either(x, w, ids):
    return tf.cond(ids[0] > 1, lambda: positive(x), lambda: w) ** 2


def grown(x, w, ids):
    def step(index, rows):
        return index + 1, tf.concat([rows, tf.tanh(rows[-1:] @ w)], 0)

    shapes = [tf.TensorShape([]), tf.TensorShape([None, 4])]
    return tf.while_loop(lambda index, _: index < ids[4], step, [0, x[:1]], shapes)[1]


def shrunk(x, w, ids):
    def step(rows):
        return [tf.boolean_mask(rows, rows[:, 0] > tf.reduce_min(rows[:, 0])) * w[0] ** 2]

    return tf.while_loop(
        lambda rows: tf.shape(rows)[0] > 3, step, [x], [tf.TensorShape([None, 4])]
    )[0]


def appended(x, w, ids):
    array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    step = lambda i, array: (i + 1, array.write(array.size(), x[i] * w[0]))  # noqa: E731
    return tf.while_loop(lambda i, _: i < ids[4], step, [0, array])[1].stack()


def own_gradient(x, w, ids):
    return tf.gradients(tf.reduce_mean(tf.sin(positive(x)[1:] @ w)), w)[0]


GRAPHS = {
    **{
        graph.__name__: graph
        for graph in (
            *(experts, bag, distinct, detections, soft_detections, crops, hard_negatives),
            *(normalized, fused_norm, guarded_mean, either, grown, shrunk, appended, own_gradient),
        )
    },
    "repeat": lambda x, w, ids: tf.repeat(x, ids, 0) @ w,
    "sequence mask": lambda x, w, ids: tf.cast(tf.sequence_mask(ids), tf.float32) * w[0, 0],
    "map": lambda x, w, ids: tf.map_fn(lambda row: tf.linalg.matvec(w, tf.sin(row)), positive(x)),
    "scan": lambda x, w, ids: tf.scan(lambda sum, row: tf.tanh(sum + row), positive(x), w[0]),
    "sort": lambda x, w, ids: tf.sort(positive(x), 0),
    "log-sum-exp": lambda x, w, ids: tf.reduce_logsumexp(tf.boolean_mask(x, x > 0)),
    "pairs": lambda x, w, ids: tf.einsum("ia,ja->ij", positive(x), positive(-x) @ w),
    "both axes": lambda x, w, ids: tf.reshape(x[: ids[4], ids[3] :], [-1]),
    "scatter back": lambda x, w, ids: tf.scatter_nd(tf.where(x > 0), x[x > 0] ** 2, [6, 4]),
    "squeeze": lambda x, w, ids: tf.gather(x, tf.squeeze(tf.where(ids > 1))),
    "bincount": lambda x, w, ids: tf.cast(tf.math.bincount(ids), tf.float32) * w[0, 0],
    "search": lambda x, w, ids: tf.gather(x, tf.searchsorted(tf.sort(x[x > 1]), w[0])),
    "solve": lambda x, w, ids: tf.linalg.solve(
        positive(x)[:, None] * w + 9 * tf.eye(4), w[None] + 0 * positive(x)[:, None]
    ),
    "identity": lambda x, w, ids: tf.eye(tf.shape(positive(x))[0]) @ positive(x),
    "tile to match": lambda x, w, ids: tf.tile(w[:1], [tf.shape(positive(x))[0], 1]) * positive(x),
    "ragged": lambda x, w, ids: tf.reduce_mean(tf.RaggedTensor.from_tensor(x, ids), 1)[::2],
}


@pytest.mark.parametrize("name", GRAPHS)
def test_values_and_gradients(name):
    def with_gradients(x, w, ids):
        y = GRAPHS[name](x, w, ids)
        gradients = tf.gradients(tf.sin(y), [x, w], unconnected_gradients="zero")
        return y, *map(tf.convert_to_tensor, gradients)

    def forward(x, w, ids):
        y = tf.identity(GRAPHS[name](x, w, ids), "y")
        return y, tf.sin(y, "loss")

    graph = (
        tf.function(forward, autograph=False)
        .get_concrete_function(*map(tf.constant, (X, W, IDS)))
        .graph
    )
    inputs = {"x": X, "w": W, "ids": IDS}
    module = gradc.load(graph.as_graph_def(), inputs, ["y", "loss"], max_size=12)
    y, _, *gradients = gradc.compile(gradc.grad(module, ["x", "w"], "loss"))(X, W, IDS)
    expected = tf.function(with_gradients, autograph=False)(X, W, IDS)
    for found, wanted in zip([y, *gradients], expected, strict=True):
        assert_close(found, wanted, 1e-4)
