"""What TensorFlow 1 leaves in its graphs: several savers, shared reads and overridden gradients."""

import tracemalloc

import numpy as np
import pytest
from harness import assert_close, run
from model_files import const, declaration, encoded, graph, node, strings, write_checkpoint

import gradc
from gradc.frontends import formats
from gradc.runtime.weights import read_weights

X = np.float32([0.25, -2])
pytestmark = pytest.mark.filterwarnings("error::gradc.GraphWarning")


def load(nodes, *outputs, **options):
    return gradc.load(encoded("GraphDef", **graph(nodes)), outputs=outputs, **options)


def saver(name, key):
    return [
        strings(f"{name}/keys", key),
        strings(f"{name}/slices", ""),
        node(f"{name}/restore", "RestoreV2", f"{name}/slices", f"{name}/keys", f"{name}/slices"),
        node(f"{name}/assign", "Assign", "w", f"{name}/restore"),
        node(f"{name}/restore_all", "NoOp", f"^{name}/assign"),
    ]


@pytest.mark.parametrize(
    ("restore_op", "stored", "expected"),
    [
        ("first/restore_all", ["average", "w", "pretrained"], "average"),
        ("second/restore_all", ["average", "w", "pretrained"], "w"),
        ("", ["average", "w", "pretrained"], "w"),
        ("", ["pretrained"], "pretrained"),
    ],
)
def test_the_files_own_saver_says_where_a_variable_is(tmp_path, restore_op, stored, expected):
    savers = [*saver("first", "average"), *saver("second", "w"), *saver("third", "pretrained")]
    nodes = [declaration("w", "VariableV2", 2), node("y", "Neg", "w"), *savers]
    fields = {"graph_def": graph(nodes), "saver_def": {"restore_op_name": restore_op}}
    (tmp_path / "model.meta").write_bytes(encoded("MetaGraphDef", **fields))
    values = {key: X * len(key) for key in stored}
    write_checkpoint(tmp_path / "model", values)
    assert_close(
        gradc.load(tmp_path / "model.meta", outputs=["y"]).variables["w"], values[expected]
    )


def test_only_a_reader_that_waits_for_a_write_sees_it():
    nodes = [
        *(
            declaration("w", "VariableV2", 2),
            declaration("v", "VariableV2", 2),
            const("one", [1, 1]),
        ),
        node("w/read", "Identity", "w"),
        node("step", "AssignAdd", "w", "one"),
        node("other", "AssignAdd", "v", "one"),
        node("before", "Neg", "w/read", "^other"),
        node("copy", "Identity", "w/read"),
        node("after", "Neg", "copy", "^step"),
    ]
    assert_close(run(load(nodes, "before", "after"), X, X), [-X, -X - 1])


@pytest.mark.parametrize(
    ("op", "gradient", "slope"),
    [
        ("Round", "Identity", [1.0, 1.0]),
        ("Sign", "Square", 2 * X),
        ("Sin", "Tanh", 1 - np.sin(X) ** 2),
        ("Exp", "Exp", np.exp(X)),
    ],
)
def test_an_op_takes_the_gradient_of_the_op_that_it_names(op, gradient, slope):
    nodes = [declaration("x", "Placeholder", 2), node("y", op, "x", _gradient_op_type=gradient)]
    module = load(nodes, "y", strict=True)
    assert_close(run(gradc.grad(module, "x"), X)[1], slope)
    assert_close(run(gradc.jvp(module, "x"), X, np.float32([1, 1]))[1], slope)


@pytest.mark.parametrize("gradient", ["Mul", "Shape", "Asinh"])
def test_a_gradient_that_does_not_fit_is_refused_when_it_is_used(gradient):
    nodes = [declaration("x", "Placeholder", 2), node("y", "Neg", "x", _gradient_op_type=gradient)]
    module = load(nodes, "y")
    assert_close(run(module, X)[0], -X)
    with pytest.raises(gradc.UnsupportedError, match=f"cannot take the gradient of {gradient}"):
        gradc.lower(gradc.grad(module, "x"))


def test_an_unknown_attribute_is_ignored_with_one_warning_or_refused_if_strict():
    nodes = [
        declaration("x", "Placeholder", 2),
        node("unneeded", "Exp", "x", newer=1),
        node("minus", "Neg", "x", newer=1),
        node("y", "Neg", "minus", newer=2),
    ]
    message = "node 'minus': .* no attribute 'newer' of Neg"
    with pytest.warns(gradc.GraphWarning, match=message) as caught:
        assert_close(run(load(nodes, "y"), X)[0], X)
    assert len(caught) == 1
    with pytest.raises(gradc.UnsupportedError, match=message):
        load(nodes, "y", strict=True)


@pytest.mark.parametrize("file", ["frozen.pb", "model.meta"])
def test_python_never_holds_a_second_copy_of_the_weights(shell, tmp_path, monkeypatch, file):
    """The parsed message holds one more of a frozen graph's, which Python does not allocate."""
    monkeypatch.setattr(formats, "_PIECE", 2**16)
    w = np.arange(2**22, dtype=np.float32)
    reader = node("y", "Neg", "w")
    (tmp_path / "frozen.pb").write_bytes(encoded("GraphDef", **graph([const("w", w), reader])))
    variable = declaration("w", "VariableV2", w.size)
    (tmp_path / "model.meta").write_bytes(
        encoded("MetaGraphDef", graph_def=graph([variable, reader]))
    )
    write_checkpoint(tmp_path / "model", {"w": w})
    command = f"gradc {file} --output y --weights w.safetensors"
    shell(command)  # Imports all that it needs.
    tracemalloc.start()
    try:
        assert shell(command).code == 0
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.3 * w.nbytes
    assert_close(read_weights(tmp_path / "w.safetensors")["w"], w)
