"""Files that TensorFlow writes give TensorFlow's values and gradients. They need it installed."""

import numpy as np
import pytest
from harness import assert_close, normal, run

import gradc
from gradc.frontends.importer.gradient_overrides import _FROM_RESULT

tf = pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
v1 = tf.compat.v1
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


@pytest.mark.parametrize("is_resource", [False, True])
@pytest.mark.parametrize("saved_by", ["plain", "averages"])
def test_a_meta_graph_with_several_savers(tmp_path, is_resource, saved_by):
    with tf.Graph().as_default(), v1.Session() as session:
        v1.get_variable("pretrained", initializer=X)
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, f"{tmp_path}/start")
    with tf.Graph().as_default(), v1.Session() as session:
        w = v1.get_variable("w", [2], use_resource=is_resource)
        y = tf.negative(w, name="y")
        average = tf.train.ExponentialMovingAverage(0.5)
        update = average.apply([w])
        savers = {
            "plain": v1.train.Saver(),
            "averages": v1.train.Saver(average.variables_to_restore()),
        }
        v1.train.init_from_checkpoint(f"{tmp_path}/start", {"pretrained": "w"})
        for op in (w.initializer, average.average(w).initializer, w.assign_add([4, 8]), update):
            session.run(op)
        savers["plain"].save(session, f"{tmp_path}/model", write_meta_graph=False)
        savers[saved_by].export_meta_graph(f"{tmp_path}/model.meta")
        savers[saved_by].restore(session, f"{tmp_path}/model")
        expected = session.run(y)
    assert_close(run(gradc.load(tmp_path / "model.meta", outputs=["y"]))[0], expected)


def clipped(step, w):
    with tf.control_dependencies([step()]):
        return v1.assign(w, tf.clip_by_value(w, -0.5, 0.5))


def averaged(step, w):
    with tf.control_dependencies([step()]):
        return tf.train.ExponentialMovingAverage(0.5).apply([w])


def averaged_in_a_branch(step, w):
    total = v1.get_variable("total", initializer=X, use_resource=False)
    with tf.control_dependencies([step()]):
        return tf.cond(total[0] < 99, lambda: total.assign_add(w), lambda: total + 0)


def in_a_loop(step, w):
    def body(i):
        with tf.control_dependencies([i]):
            doubled = v1.assign_add(w, w * 1)
        with tf.control_dependencies([doubled]):
            return i + 1

    with tf.control_dependencies([step()]):
        return tf.while_loop(lambda i: i < 3, body, [tf.identity(0)], parallel_iterations=1)


@pytest.fixture
def frames_and_switches():
    v1.disable_control_flow_v2()
    yield
    v1.enable_control_flow_v2()


@pytest.mark.usefixtures("frames_and_switches")
@pytest.mark.parametrize("is_resource", [False, True])
@pytest.mark.parametrize("constraint", [None, tf.nn.softmax])
@pytest.mark.parametrize("train", [clipped, averaged, averaged_in_a_branch, in_a_loop])
def test_what_follows_a_training_step_sees_it(tmp_path, is_resource, constraint, train):
    with tf.Graph().as_default(), v1.Session() as session:
        w = v1.get_variable("w", initializer=X, use_resource=is_resource, constraint=constraint)
        loss = tf.reduce_sum(tf.square(w - [3, -1]))
        optimizer = v1.train.MomentumOptimizer(0.25, 0.5)
        done = tf.group(train(lambda: optimizer.minimize(loss, var_list=[w]), w), name="done")
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, f"{tmp_path}/model")
        session.run(done)
        expected = {variable.op.name: session.run(variable) for variable in v1.global_variables()}
    module = gradc.load(tmp_path / "model.meta", outputs=["done"])
    assert sorted(module.updated) == sorted(expected)
    assert_close(run(module), [expected[name] for name in module.updated])


@pytest.mark.parametrize(
    ("op", "gradient"),
    [
        *(("Round", gradient) for gradient in ("Identity", "Square", "Softplus")),
        *(("Cosh", gradient) for gradient in _FROM_RESULT),
        *(("Neg", gradient) for gradient in ("Relu", "Relu6", "Elu", "Selu")),
        ("Mul", "Add"),
        ("Maximum", "Sub"),
    ],
)
def test_an_overridden_gradient(op, gradient):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32, [2], name="x")
        operands = {"x": x, "y": x[0] * 3} if op in ("Mul", "Maximum") else {"x": x}
        with graph.gradient_override_map({op: gradient}):
            y = getattr(tf.raw_ops, op)(**operands, name="y")
        expected = session.run([y, *tf.gradients(y * [2, 5], x)], {x: X})
    module = gradc.vjp(gradc.load(graph.as_graph_def(), outputs=["y"], strict=True), "x")
    assert_close(run(module, X, np.float32([2, 5])), expected)


@pytest.mark.parametrize("package", ["keras", "tf_keras"])
def test_a_frozen_base_is_not_trainable(tmp_path, package):
    keras = pytest.importorskip(package)
    base = keras.Sequential([keras.Input([2]), keras.layers.Dense(3)])
    model = keras.Sequential([keras.Input([2]), base, keras.layers.Dense(1, name="head")])
    base.trainable = False
    model.export(str(tmp_path))
    with tf.GradientTape() as tape:
        y = model(X[None])
    expected = [np.asarray(x) for x in (y, *tape.gradient(y, model.trainable_variables))]
    results = gradc.compile(gradc.grad(gradc.load(tmp_path), "trainable"))(X[None])
    for actual, wanted in zip(
        sorted(results, key=np.shape), sorted(expected, key=np.shape), strict=True
    ):
        assert_close(actual, wanted)


def test_a_signature_with_a_default(tmp_path):
    class Scale(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec([2]), tf.TensorSpec([])])
        def __call__(self, x, by=tf.constant(3.0)):  # noqa: B008
            return x * by

    model = Scale()
    tf.saved_model.save(model, str(tmp_path), model.__call__)
    module = gradc.load(tmp_path)
    assert_close(run(module, X)[0], model(X))
    assert_close(run(module, X, by=5.0)[0], model(X, 5.0))
