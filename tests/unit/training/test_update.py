"""`update`: each format's copy has the new values and nothing else that is new."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from harness import assert_close, normal, run
from model_files import const, declaration, encoded, function, graph, node, write_checkpoint
from onnx import helper, numpy_helper
from safetensors.numpy import load_file
from sample_model import SHIFT, W, X, write_model

import gradc
from gradc.frontends.tensorflow.checkpoint import open_checkpoint
from gradc.frontends.tensorflow.schema import new_message

TABLE, BIAS = normal(40, 30, dtype=np.float32), normal(30, dtype=np.float32)
ROW = normal(1, 40, dtype=np.float32)
FROZEN = graph(
    [
        declaration("x", "Placeholder", 1, 40),
        const("dense/kernel", TABLE),
        const("dense/bias", BIAS),
        node("product", "MatMul", "x", "dense/kernel"),
        node("y", "AddV2", "product", "dense/bias"),
    ]
)


def contents(folder):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def saved_model(tmp_path):
    folder = write_model(tmp_path / "model")
    (folder / "assets").mkdir()
    (folder / "fingerprint.pb").write_bytes(b"kept")
    return folder


def write_onnx(path, **saving):
    """`relu(x @ table + bias) @ table.T`, where the exporter has stored the transpose too."""
    nodes = [
        helper.make_node("MatMul", ["x", "table"], ["product"]),
        helper.make_node("Add", ["product", "bias"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "onnx::MatMul_7"], ["y"], "/head/MatMul"),
    ]
    stored = [
        numpy_helper.from_array(TABLE, "table"),
        helper.make_tensor("bias", onnx.TensorProto.FLOAT, [30], BIAS),
        numpy_helper.from_array(TABLE.T, "onnx::MatMul_7"),
    ]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 40]) for name in "xy")
    model = helper.make_model(helper.make_graph(nodes, "net", [x], [y], stored), doc_string="kept")
    onnx.save(model, path, **saving)


def test_a_saved_model(saved_model, tmp_path):
    before, out = contents(saved_model), tmp_path / "tuned"
    gradc.update(saved_model, {"kernel": W}, out)
    assert contents(out) == before
    assert (out / "assets").is_dir()
    gradc.update(saved_model, {"kernel:0": 3 * W, "shift": -SHIFT}, out)
    assert_close(run(gradc.load(out), X)[0], 3 * W * X - SHIFT)
    assert contents(out).keys() == before.keys()
    assert contents(saved_model) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "tuned"]


@pytest.mark.parametrize("source", ["model", "model.meta", "model.index", "graph.pb"])
def test_a_checkpoint_keeps_the_variables_that_are_left_out(tmp_path, source):
    nodes = [declaration(name, "VariableV2", 2) for name in "wb"] + [node("y", "Mul", "w", "b")]
    (tmp_path / "model.meta").write_bytes(encoded("MetaGraphDef", graph_def=graph(nodes)))
    (tmp_path / "graph.pb").write_bytes(encoded("GraphDef", **graph(nodes)))
    write_checkpoint(tmp_path / "model", {"w": W, "b": SHIFT, "step": np.array(7)})
    checkpoint = tmp_path / "model" if source == "graph.pb" else None
    gradc.update(tmp_path / source, {"w": X}, tmp_path / "tuned", checkpoint=checkpoint)
    tuned = open_checkpoint(tmp_path / "tuned")
    values = {key: tuned.read(key).tolist() for key in tuned}
    assert values == {"w": X.tolist(), "b": SHIFT.tolist(), "step": 7}
    assert (tmp_path / "tuned.meta").exists() == (source in ("model", "model.meta"))


def test_a_frozen_graph_goes_through_the_commands(shell):
    Path("frozen.pb").write_bytes(encoded("GraphDef", **FROZEN))
    step = "frozen.pb --output y --loss mse --wrt dense/* --optimizer adamw --learning-rate 1"
    assert shell(f"gradc {step} --weights start.safetensors -o step.mlir").code == 0
    assert "adam/mu/dense/kernel" in load_file("start.safetensors")
    assert shell("gradc update frozen.pb --weights start.safetensors -o same.pb") == (0, "", "")
    assert Path("same.pb").read_bytes() == Path("frozen.pb").read_bytes()
    gradc.update("frozen.pb", {"dense/kernel": 2 * TABLE}, "tuned.pb")
    assert_close(run(gradc.load("tuned.pb", outputs=["y"]), ROW)[0], 2 * ROW @ TABLE + BIAS)


def test_a_text_graph_keeps_its_comments_and_unknown_fields(tmp_path):
    text = text_format.MessageToString(new_message("GraphDef", **FROZEN))
    text = text.replace('op: "Const"', 'op: "Const" device: "}\\"{" # node {')
    (tmp_path / "frozen.pbtxt").write_text(text)
    gradc.update(tmp_path / "frozen.pbtxt", {"dense/bias": -BIAS}, tmp_path / "tuned.pbtxt")
    tuned = (tmp_path / "tuned.pbtxt").read_text()
    assert tuned.count('device: "}\\"{" # node {') == 2
    assert_close(run(gradc.parse(tuned, outputs=["y"]), ROW)[0], ROW @ TABLE - BIAS)


def test_a_constant_that_several_functions_hold_may_only_pass_through(tmp_path):
    body = [const("table", TABLE), node("y", "MatMul", "x", "table:output:0")]
    functions = [function(name, ["x"], body, ["y:product:0"]) for name in "fg"]
    nodes = [declaration("x", "Placeholder", 1, 40), node("y", "f", "x")]
    (tmp_path / "graph.pb").write_bytes(encoded("GraphDef", **graph(nodes, functions)))
    gradc.update(tmp_path / "graph.pb", {"table": TABLE}, tmp_path / "same.pb")
    with pytest.raises(gradc.Error, match="no weight named 'table'"):
        gradc.update(tmp_path / "graph.pb", {"table": -TABLE}, tmp_path / "tuned.pb")


@pytest.mark.parametrize("is_external", [False, True])
def test_onnx_with_a_tied_weight(tmp_path, is_external):
    write_onnx(tmp_path / "net.onnx", save_as_external_data=is_external, location="net.data")
    before = contents(tmp_path)
    values = {"head.weight": 2 * TABLE, "bias": -BIAS}
    gradc.update(tmp_path / "net.onnx", values, tmp_path / "tuned.onnx")
    assert before.items() <= contents(tmp_path).items()
    assert (tmp_path / "tuned.onnx.data").exists() == is_external
    onnx.checker.check_model(tmp_path / "tuned.onnx")
    tuned = onnx.load(tmp_path / "tuned.onnx")
    assert tuned.doc_string == "kept"
    for tensor, wanted in zip(
        tuned.graph.initializer, [2 * TABLE, -BIAS, 2 * TABLE.T], strict=True
    ):
        assert np.array_equal(numpy_helper.to_array(tensor), wanted)


def test_a_layer_keeps_its_path_in_a_traced_loss(tmp_path):
    write_onnx(tmp_path / "net.onnx")
    model = gradc.load(tmp_path / "net.onnx")
    step = gradc.train_step(gradc.trace(lambda x: model(x), ROW), "head.*", optimizer="momentum")
    assert step.donated == ("table", "bias", "momentum/table", "seed")


def test_onnx_with_unchanged_weights_is_the_same_file(tmp_path):
    write_onnx(tmp_path / "net.onnx")
    state = {"table": TABLE, "bias": BIAS, "momentum/bias": BIAS, "optax/0/count": 3, "seed": 1}
    gradc.update(tmp_path / "net.onnx", state, tmp_path / "same.onnx")
    assert (tmp_path / "same.onnx").read_bytes() == (tmp_path / "net.onnx").read_bytes()


@pytest.mark.parametrize(
    ("values", "out", "message"),
    [
        ({"kernal": W}, "tuned", "no weight named 'kernal'; did you mean 'kernel'"),
        ({"kernel": W[:1]}, "tuned", r"must be f32\[2\], but the value given is f32\[1\]"),
        ({"kernel": np.float64(W)}, "tuned", r"the value given is f64\[2\]"),
        ({"kernel": W, "kernel:0": X}, "tuned", "are the same weight"),
        ([W], "tuned", "a dict of arrays"),
        ({}, "model", "outside the SavedModel's folder"),
        ({}, "model/inner", "outside the SavedModel's folder"),
        ({}, ".", "would be lost"),
        ({}, "no/such/folder", "cannot write"),
    ],
)
def test_a_refusal_writes_nothing(saved_model, tmp_path, values, out, message):
    before = contents(tmp_path)
    with pytest.raises(gradc.Error, match=message):
        gradc.update(saved_model, values, tmp_path / out)
    assert contents(tmp_path) == before
    assert list(tmp_path.iterdir()) == [saved_model]


def test_a_failure_leaves_no_part_of_a_folder(saved_model, tmp_path, monkeypatch):
    def fill_the_disk(*streams):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", fill_the_disk)
    with pytest.raises(gradc.Error, match="No space left"):
        gradc.update(saved_model, {"kernel": X}, tmp_path / "tuned")
    assert list(tmp_path.iterdir()) == [saved_model]


def test_the_source_is_never_the_copy_and_a_program_has_none(shell):
    write_onnx("net.onnx", save_as_external_data=True, location="tuned.onnx.data")
    for out in ("net.onnx", "tuned.onnx"):
        with pytest.raises(gradc.Error, match="would overwrite a file that the graph is read from"):
            gradc.update("net.onnx", {}, out)
    with pytest.raises(gradc.Error, match="only ONNX and TensorFlow's"):
        gradc.update("model.txt", {}, "tuned.txt")
