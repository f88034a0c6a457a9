"""SavedModels: signatures, captured values, training functions, paths and saved gradients."""

from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from harness import assert_close, run
from model_files import (
    const,
    declaration,
    encoded,
    function,
    graph,
    node,
    signature,
)
from sample_model import SHIFT, W, X, write_model

import gradc
from gradc.compiler.module import Role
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


@pytest.mark.parametrize("is_root", [True, False])
@pytest.mark.parametrize("trainable", [[], [1]])
def test_a_models_own_list_says_what_is_trainable(tmp_path, is_root, trainable):
    """The variable is object 1, and its flag is set either way."""

    def members(**numbers):
        return [{"local_name": name, "node_id": number} for name, number in numbers.items()]

    def add_lists(objects):
        lists = members(variables=5, trainable_variables=6)
        objects[0]["children"] += lists if is_root else members(layer=7)
        listed = [{"node_id": number} for number in trainable]
        objects += [{"children": members(first=1)}, {"children": listed}, {"children": lists}]

    module = gradc.load(write_model(tmp_path, change_objects=add_lists))
    assert [p.name for p in module.parameters if p.role is Role.TRAINABLE] == ["kernel"] * len(
        trainable
    )
    assert_close(run(gradc.grad(module, "kernel"), X)[1], [0.0, 2.0])


def with_default(*nodes):
    """A MetaGraph whose signature takes `a`, which has a default, and `x`, and gives `y`."""
    declared = [
        declaration("x", "Placeholder", 2),
        declaration("a", "PlaceholderWithDefault", -1) | {"input": ["default"]},
    ]
    signatures = {"serving_default": signature({"a": "a:0", "x": "x:0"}, {"y": "y:0"})}
    return encoded("MetaGraphDef", graph_def=graph([*declared, *nodes]), signature_def=signatures)


SCALED = with_default(const("default", W), node("y", "Mul", "a", "x"))


@pytest.mark.parametrize("outputs", [None, ["y"]])
def test_an_input_with_a_default_is_optional(outputs):
    module = gradc.load(SCALED, outputs=outputs)
    compiled = gradc.compile(module)
    assert_close(compiled(X)[0], W * X)
    assert_close(compiled(X, a=SHIFT)[0], SHIFT * X)
    assert_close(compiled(X, SHIFT)[0], SHIFT * X)
    assert_close(run(gradc.vjp(module, ["a", "x"]), X, SHIFT)[1:], [SHIFT * X, SHIFT * W])


def test_an_input_with_a_default_takes_the_shape_of_its_data(shell):
    Path("model.meta").write_bytes(SCALED)
    np.savez("in.npz", x=X, a=np.float32([10]))
    assert shell("gradc run model.meta --data in.npz").out == "y: f32[2] = [10. 20.]\n"


def test_an_input_with_a_default_that_nothing_reads_is_still_accepted():
    module = gradc.load(with_default(const("default", W), node("y", "Neg", "x")))
    assert_close(run(module, X, a=W)[0], -X)


@pytest.mark.parametrize(
    ("nodes", "cause", "expected"),
    [
        ([node("default", "Neg", "x"), node("y", "Mul", "a", "x")], "not a constant", -X * X),
        (
            [
                const("default", [2, 1]),
                node("shape", "Cast", "a", DstT=np.dtype(np.int32)),
                node("y", "Reshape", "x", "shape"),
            ],
            "Reshape needs its operand 'shape' to be a constant",
            X[:, None],
        ),
    ],
)
def test_an_input_that_cannot_be_optional_keeps_its_default(nodes, cause, expected):
    with pytest.warns(gradc.GraphWarning, match=f"'a' is fixed at its default.*{cause}"):
        module = gradc.load(with_default(*nodes))
    assert_close(run(module, X)[0], expected)
