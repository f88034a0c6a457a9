"""SavedModels: signatures, captured values, training functions, paths and saved gradients."""

import pytest
from google.protobuf import text_format
from harness import assert_close, run
from model_files import (
    declaration,
    function,
    graph,
    node,
    signature,
)
from sample_model import SHIFT, W, X, write_model

import gradc
from gradc.frontends.tensorflow.schema import new_message
from gradc.tools.gradc import main


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path)


@pytest.mark.parametrize("name", ["", "saved_model.pb"])
def test_the_signature_names_inputs_and_outputs(model, name):
    module = gradc.grad(gradc.load(model / name), "trainable")
    assert (list(module.inputs), list(module.outputs)) == (["x"], ["y", "grad_kernel"])
    assert_close(run(module, X), [[0, 9], [0, 2]])


def test_without_a_signature_the_object_is_called(tmp_path):
    module = gradc.load(write_model(tmp_path, key=None))
    assert_close(run(module, X), [[0, 9]])


def test_a_path_names_a_tensor_inside_a_call(model, capsys):
    assert main(["info", str(model)]) == 0
    assert "call/dense/Add" in capsys.readouterr().out.split()
    assert_close(run(gradc.load(model, outputs=["call/dense/Add:0"]), X), [[-2, 9]])
    fed = gradc.load(model, inputs={"call/dense/Mul": X})
    assert_close(run(fed, X), [[0, 3]])
    with pytest.raises(gradc.Error, match="did you mean 'call/dense/Add'"):
        gradc.load(model, outputs=["call/dense/Addd"])


def test_training_takes_its_function_and_the_saved_gradient(model):
    module = gradc.load(model, training=True, strict=True)
    assert (list(module.inputs), list(module.outputs)) == (["x"], ["y"])
    assert_close(run(gradc.grad(module, ["x", "kernel"]), X), [[-2, 9], W * X, [0, 0]])
    assert_close(run(gradc.jvp(module, "x"), X, SHIFT)[1], W * X * SHIFT)


def test_a_gradient_that_is_only_named_warns_if_it_is_used(tmp_path, recwarn):
    model = write_model(tmp_path, registered=False)
    gradc.load(model, strict=True)
    module = gradc.load(model, training=True)
    assert_close(run(gradc.grad(module, "x"), X)[1], W)
    assert ["'Custom-1' was Python code" in str(warning.message) for warning in recwarn] == [True]
    with pytest.raises(gradc.UnsupportedError, match=r"'y' in function 'train'.*'Custom-1'"):
        gradc.load(model, training=True, strict=True)


def test_a_function_with_a_gradient_function():
    forward = function("f", ["a"], [node("y", "Square", "a")], ["y:y:0"])
    backward = function("g", ["a", "dy"], [node("da", "RealDiv", "dy", "a")], ["da:z:0"])
    nodes = [declaration("x", "Placeholder", 2), node("y", "f", "x")]
    pairs = [{"function_name": "f", "gradient_func": "g"}]
    message = new_message("GraphDef", **graph(nodes, [forward, backward], gradient=pairs))
    module = gradc.parse(text_format.MessageToString(message), outputs=["y"])
    assert_close(run(gradc.grad(module, "x"), X), [X * X, 1 / X])


def test_missing_variables_are_named(model):
    (model / "variables/variables.index").unlink()
    with pytest.raises(gradc.Error, match=r"variables\.index: error: the checkpoint is missing"):
        gradc.load(model)


@pytest.fixture
def text_model(tmp_path):
    """Of TensorFlow 1: its signatures start after a parser, and it has a graph for training too."""
    nodes = [node("parsed", "ParseExample"), node("y", "Neg", "parsed:1"), node("z", "Square", "y")]
    signatures = {
        "negate": signature({"x": "parsed:1"}, {"out": "y:0"}),
        "both": signature({"x": "parsed:1"}, {"out10": "z:0", "out9": "y:0"}),
    }
    meta_graphs = [
        {"meta_info_def": {"tags": ["train"]}, "graph_def": graph([node("y", "NoOp")])},
        {
            "meta_info_def": {"tags": ["serve"]},
            "graph_def": graph(nodes),
            "signature_def": signatures,
        },
    ]
    message = new_message("SavedModel", meta_graphs=meta_graphs)
    (tmp_path / "saved_model.pbtxt").write_text(text_format.MessageToString(message))
    return tmp_path


def test_a_signature_may_start_inside_the_graph(text_model):
    module = gradc.load(text_model, signature="both")
    assert list(module.outputs) == ["out9", "out10"]
    assert_close(run(module, X), [-X, X * X])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "choose a signature with --signature; the file has both, negate"),
        ({"signature": "negated"}, "did you mean 'negate'"),
        ({"training": True}, "saved with training=True; this file has none"),
    ],
)
def test_choices_that_the_file_does_not_have(text_model, options, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.load(text_model, **options)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(gradc.Error, match="this folder is no SavedModel"):
        gradc.load(tmp_path)
