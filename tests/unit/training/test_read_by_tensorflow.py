"""TensorFlow loads what `update` writes, and gives gradc's outputs. They need it installed."""

import numpy as np
import pytest
from google.protobuf import text_format
from harness import assert_close, normal

import gradc

tf = pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
v1 = tf.compat.v1
X, LABELS = normal(4, 40, dtype=np.float32), np.int32([0, 1, 2, 1])


def run(module, *inputs, **named):
    return list(map(np.asarray, gradc.compile(module)(*inputs, **named)))


def trained(model, wrt="trainable"):
    """All of the state after a step of AdamW."""
    step = gradc.train_step(gradc.with_loss(model, "cross_entropy"), wrt, optimizer="adamw")
    results = run(step, *(step.initial[name] for name in step.donated), 0.1, X, LABELS)
    return dict(zip(step.donated, results, strict=False))


def predicted(model, state):
    (before,) = run(model, X)
    (after,) = run(model, X, **{name: state[name] for name in model.variables})
    assert not np.allclose(before, after, atol=1e-3)
    return after


def keras_model(keras):
    layers = keras.layers
    hidden = [layers.Dense(30), layers.BatchNormalization(), layers.Dropout(0.5)]
    return keras.Sequential([keras.Input([40], 4), *hidden, layers.Dense(3, "softmax")])


def tensors_in(prefix):
    reader = tf.train.load_checkpoint(str(prefix))
    keys = reader.get_variable_to_shape_map()
    return {key: np.asarray(reader.get_tensor(key)).tobytes() for key in keys}


@pytest.mark.parametrize("package", ["keras", "tf_keras"])
def test_a_saved_model(tmp_path, package):
    keras, source = pytest.importorskip(package), str(tmp_path / "model")
    original = keras_model(keras)
    (original.export if package == "keras" else original.save)(source)
    model = gradc.load(source)
    gradc.update(source, model.variables, tmp_path / "same")
    assert tensors_in(tmp_path / "same/variables/variables") == tensors_in(
        f"{source}/variables/variables"
    )
    state = trained(model)
    gradc.update(source, state, tmp_path / "tuned")
    loaded = tf.saved_model.load(tmp_path / "tuned")
    (y,) = loaded.signatures["serving_default"](tf.constant(X)).values()
    assert_close(y, predicted(model, state))
    if package == "tf_keras":
        assert_close(keras.models.load_model(tmp_path / "tuned")(X), y)


def test_keras_3_trains_through_its_training_endpoint(tmp_path):
    keras = pytest.importorskip("keras")
    original, spec = keras_model(keras), [tf.TensorSpec(X.shape)]
    original.export(tmp_path / "served")
    with pytest.raises(gradc.Error, match="add_endpoint"):
        gradc.load(tmp_path / "served", training=True)
    archive = keras.export.ExportArchive()
    archive.track(original)
    archive.add_endpoint("serve", lambda x: original(x, training=False), spec)
    archive.add_endpoint("fit", lambda x: original(x, training=True), spec)
    archive.write_out(tmp_path / "model")
    state = trained(gradc.load(tmp_path / "model", training=True))
    assert any("moving_mean" in name and value.any() for name, value in state.items())
    gradc.update(tmp_path / "model", state, tmp_path / "tuned")
    served = tf.saved_model.load(tmp_path / "tuned")
    assert_close(served.serve(X), predicted(gradc.load(tmp_path / "model"), state))


def build_network(partitioner=None):
    w = v1.get_variable("w", [40, 30], partitioner=partitioner)
    x = v1.placeholder(tf.float32, X.shape, name="x")
    tf.nn.softmax(x @ w + v1.get_variable("b", [30]), name="y")
    return w


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_with_a_partitioned_variable(tmp_path, version):
    with tf.Graph().as_default(), v1.Session() as session:
        w = build_network(v1.fixed_size_partitioner(3))
        session.run(v1.global_variables_initializer())
        saved = {"renamed": w, "b": v1.global_variables("b")[0]}
        v1.train.Saver(saved, write_version=version, sharded=True).save(
            session, f"{tmp_path}/model"
        )
    model = gradc.load(tmp_path / "model.meta", outputs=["y"])
    state = trained(model, ["w/part_1", "b"])
    gradc.update(tmp_path / "model.meta", state, tmp_path / "tuned")
    with tf.Graph().as_default(), v1.Session() as session:
        saver = v1.train.import_meta_graph(f"{tmp_path}/tuned.meta")
        saver.restore(session, f"{tmp_path}/tuned{'-?????-of-?????' if version == 1 else ''}")
        assert_close(session.run("y:0", {"x:0": X}), predicted(model, state))


@pytest.mark.parametrize("as_text", [False, True])
def test_a_frozen_graph(tmp_path, as_text):
    with tf.Graph().as_default(), v1.Session() as session, tf.device("/cpu:0"):
        build_network()
        session.run(v1.global_variables_initializer())
        frozen = v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    source = tf.io.write_graph(frozen, str(tmp_path), "frozen", as_text)
    state = trained(gradc.load(source, outputs=["y"]), ["w", "b"])
    gradc.update(source, state, tmp_path / "tuned")
    data = (tmp_path / "tuned").read_bytes()
    tuned = text_format.Parse(data, v1.GraphDef()) if as_text else v1.GraphDef.FromString(data)
    for old, new in zip(frozen.node, tuned.node, strict=True):
        assert old == new or (old.name in "wb" and old.device == new.device)
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(tuned, name="")
        y = session.run("y:0", {"x:0": X})
    assert_close(y, tf.nn.softmax(X @ state["w"] + state["b"]))
    assert_close(y, run(gradc.load(tmp_path / "tuned", outputs=["y"]), X)[0])
