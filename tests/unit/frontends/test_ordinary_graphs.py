"""Everyday TensorFlow code that makes odd graphs, against what TensorFlow computes from them."""

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc

tf = pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
v1 = tf.compat.v1
pytestmark = pytest.mark.slow
X = normal(3, 4, 2, dtype=np.float32)


def appended(x):
    def step(i, x, array):
        array = array.write(array.size(), x)
        return i + 1, tf.sin(x), array.write(array.size(), x * x)

    array = tf.TensorArray(tf.float32, 0, dynamic_size=True).write(0, x)
    return tf.while_loop(lambda i, *_: i < 20, step, [0, x, array])[2].stack()


def grown(x):
    def step(i, x, array):
        return i + 1, tf.sin(x), array.write(i, x)

    array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    return tf.while_loop(lambda i, *_: i < 4, step, [0, x, array])[2].stack()


def spectral_norm(x):
    return tf.norm(x, 2, axis=[-1, 0], keepdims=True)


@pytest.mark.parametrize("function", [appended, grown, spectral_norm])
@pytest.mark.parametrize("with_frames", [False, True])
def test_values_and_both_gradients(function, with_frames, request):
    if with_frames:
        v1.disable_control_flow_v2()
        request.addfinalizer(v1.enable_control_flow_v2)
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32, X.shape, "x")
        y = tf.square(function(x))
        (slope,) = tf.gradients(y, x)
        expected = session.run([y, slope], {x: X})
    own = gradc.grad(gradc.load(graph.as_graph_def(), outputs=[y.name]), "x")
    written = gradc.load(graph.as_graph_def(), outputs=[y.name, slope.name])
    for module in (own, written):
        for found, wanted in zip(run(module, X), expected, strict=True):
            assert_close(found, wanted, 1e-4)


def test_a_generator_advances_as_in_tensorflow(tmp_path):
    model = tf.Module()
    model.generator = tf.random.Generator.from_seed(7, "philox")
    model.draw = tf.function(
        lambda x: x * model.generator.normal([2]) + model.generator.uniform([4, 2]),
        input_signature=[tf.TensorSpec(X.shape)],
    )
    tf.saved_model.save(model, tmp_path)
    y, state = run(gradc.load(tmp_path, state=True), X)
    assert_close(y, model.draw(X))
    assert_close(state, model.generator.state)


def test_a_case_that_tensorflow_has_lowered_to_switches():
    from tensorflow.python.grappler import tf_optimizer

    def step(i, x):
        return i + 1, tf.switch_case(i + first, [lambda: x * x, lambda: x + 1, lambda: tf.sin(x)])

    with tf.Graph().as_default() as graph, v1.Session() as session:
        x, first = v1.placeholder(tf.float32, X.shape, "x"), v1.placeholder(tf.int32, [], "first")
        y = tf.identity(tf.while_loop(lambda i, _: i < 2, step, step(0, x))[1], "y")
        graph.add_to_collection("train_op", y)
        config = v1.ConfigProto()
        config.graph_options.rewrite_options.optimizers.append("function")
        lowered = tf_optimizer.OptimizeGraph(config, v1.train.export_meta_graph())
        assert "_SwitchN" in {node.op for node in lowered.node}
        module = gradc.grad(gradc.load(lowered, {"x": X, "first": "i32[]"}, ["y"]), "x")
        fetches, compiled = [y, *tf.gradients(y, x)], gradc.compile(module)
        for index in (-1, 0, 1, 5):
            expected = session.run(fetches, {x: X, first: index})
            assert_close(np.stack(compiled(X, index)), expected)


@pytest.mark.parametrize("optimizer", ["AdagradOptimizer", "FtrlOptimizer", "RMSPropOptimizer"])
def test_a_training_step_on_the_rows_of_an_embedding(optimizer):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        ids, table = v1.placeholder(tf.int32, [4], "ids"), v1.Variable(X[0], name="table")
        loss = tf.reduce_sum(tf.sin(tf.nn.embedding_lookup(table, ids)))
        step = getattr(v1.train, optimizer)(0.1).minimize(loss)
        session.run(v1.global_variables_initializer())
        variables = {variable.op.name: variable for variable in v1.global_variables()}
        before = session.run(variables)
        session.run(step, {ids: [2, 0, 2, 2]})
        after = session.run(variables)
    module = gradc.load(graph.as_graph_def(), outputs=[step.name])
    found = run(module, ids=[2, 0, 2, 2], **before)
    for name, value in zip(module.updated, found, strict=True):
        assert_close(value, after[name])
