"""Files that TensorFlow writes give TensorFlow's values and gradients. They need it installed."""

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc

tf = pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
X = normal(2, dtype=np.float32)


def assert_like_tensorflow(module, name, function):
    x = tf.constant(X)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    actual, gradient = run(gradc.grad(module, name), X)
    assert_close(actual, y.numpy())
    assert_close(gradient, tape.gradient(y, x).numpy())


class Model(tf.Module):
    def __init__(self):
        self.table = tf.Variable(normal(300, 2, dtype=np.float32))
        self.shift = tf.constant([5.0, 7.0])

    @tf.function(input_signature=[tf.TensorSpec([2])])
    def __call__(self, x):
        slope = tf.sin(x)

        @tf.custom_gradient
        def rounded(a):
            return tf.round(a), lambda dy: dy * slope

        return tf.linalg.matvec(self.table, rounded(x + self.shift))


def test_a_sharded_saved_model_with_a_custom_gradient(tmp_path):
    model, policy = Model(), tf.train.experimental.MaxShardSizePolicy(700)
    options = tf.saved_model.SaveOptions(
        experimental_custom_gradients=True, experimental_sharding_callback=policy
    )
    tf.saved_model.save(model, str(tmp_path), model.__call__, options)
    assert len(list(tmp_path.glob("variables/*.data-*"))) > 1
    assert_like_tensorflow(gradc.load(tmp_path, strict=True), "x", model)


@pytest.mark.parametrize("version", [1, 2])
def test_a_meta_graph_with_a_partitioned_variable(tmp_path, version):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        w = v1.get_variable("w", [200, 2], partitioner=v1.fixed_size_partitioner(3))
        y = tf.multiply(v1.placeholder(tf.float32, [2], name="x"), w, name="y")
        session.run(v1.global_variables_initializer())
        v1.train.Saver({"renamed": w}, write_version=version).save(session, f"{tmp_path}/model")
        expected = session.run(y, {"x:0": X})
    assert_close(run(gradc.load(tmp_path / "model.meta", outputs=["y"]), X)[0], expected)


@pytest.mark.parametrize(
    "passes",
    ["", "tf-standard-pipeline", "tf-standard-pipeline,tf-functional-control-flow-to-regions"],
)
def test_mlir(passes):
    @tf.function(input_signature=[tf.TensorSpec([2])])
    def function(x):
        y = tf.abs(x) + 0.5
        while y[0] < 10:
            y = y * 2 if y[1] > 1 else y + x * x
        return tf.scan(lambda a, b: tf.sin(a * b / 10), y)

    text = tf.mlir.experimental.convert_function(function.get_concrete_function(), passes, True)
    assert_like_tensorflow(gradc.parse(text), "arg0", function)
