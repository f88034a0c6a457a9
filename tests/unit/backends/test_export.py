"""A backprop graph written as a GraphDef gives the same numbers, in gradc and in TensorFlow."""

import numpy as np
import pytest
from harness import assert_close, normal, run
from samples import all_samples

import gradc
from gradc.backends.graphdef.export import to_graph_def
from gradc.frontends.tensorflow.schema import parse_message
from gradc.tools.gradc import main

PROGRAMS = {
    "dense": """
        input x: f32[4, 3]
        param w: f32[3, 2] = [[1, 2], [3, 4], [5, 6]]
        y = Mean(LogSoftmax(Relu(x @ w) * 0.1), [0, 1])
        output y
    """,
    "images": """
        input x: f32[1, 4, 7, 6]
        input w: f32[2, 2, 2, 4]
        c = Conv2D(x, w, strides=[1, 1, 1, 1], padding="SAME", dilations=[1, 1, 2, 1],
                   data_format="NCHW")
        y = MaxPool(c, ksize=[1, 1, 2, 2], strides=[1, 1, 2, 1], padding="VALID",
                   data_format="NCHW")
        output y
    """,
    "segments": """
        input x: f32[5, 2]
        y = Square(UnsortedSegmentSum(x, Cast(Floor(Tanh(x[:, 0]) * 1.9), DstT=i32), 2))
        output y
    """,
    "loop": """
        input x: f32[3]
        def more(i, h) { return i < 4 }
        def rise(h) { return Sin(h) * x }
        def fall(h) { return h - x }
        def step(i, h) { return i + 1, If(i % 2 == 0, [h], then_branch=rise, else_branch=fall) }
        _, y = While([0, x], cond=more, body=step)
        output y
    """,
}
CASES = [*((name, False) for name in PROGRAMS), ("loop", True)]


def exported(name, frames):
    """The backprop graph's module, its inputs, and its GraphDef."""
    module = gradc.grad(gradc.parse(PROGRAMS[name]), "*")
    inputs = {key: normal(*type.shape, dtype=type.dtype) for key, type in module.inputs.items()}
    return module, inputs, to_graph_def(module, frames)


def read_back(data, module, folder):
    (folder / "graph.pb").write_bytes(data)
    return gradc.load(folder / "graph.pb", module.inputs, list(module.outputs))


@pytest.mark.parametrize(("name", "frames"), CASES)
def test_gradc_reads_it_back(tmp_path, name, frames):
    module, inputs, data = exported(name, frames)
    graph = parse_message("GraphDef", data)
    assert any(node.op == "Enter" for node in graph.node) == frames
    assert bool(graph.library.function) == (name == "loop" and not frames)
    results = run(read_back(data, module, tmp_path), *inputs.values())
    for actual, expected in zip(results, run(module, *inputs.values()), strict=True):
        assert_close(actual, expected)


@pytest.mark.parametrize(("name", "frames"), CASES)
def test_tensorflow_runs_it(name, frames):
    tf = pytest.importorskip("tensorflow", reason="TensorFlow is not installed")
    module, inputs, data = exported(name, frames)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(data), name="")
        feeds = {f"{key}:0": array for key, array in inputs.items()}
        results = session.run([f"{key}:0" for key in module.outputs], feeds)
    for actual, expected in zip(results, run(module, *inputs.values()), strict=True):
        assert_close(actual, expected)


WITH_FORMS = "broadcast_in_dim pad slice iota reduce dot_general gather scatter dynamic_slice"
FORMS = {f"stablehlo.{name}" for name in [*WITH_FORMS.split(), "dynamic_update_slice"]}


@pytest.mark.parametrize(
    "sample",
    [
        sample
        for sample in all_samples()
        if sample.op in FORMS and sample.attrs.get("body") != "multiply"
    ],
    ids=lambda sample: sample.op,
)
def test_a_primitive_keeps_its_value(tmp_path, sample):
    module = sample.module()
    assert_close(
        run(read_back(to_graph_def(module), module, tmp_path), *sample.inputs), sample.run()
    )


def test_an_op_with_no_form_is_refused_by_name():
    module = gradc.parse("input x: i32[2]\ny = stablehlo.count_leading_zeros(x)\noutput y")
    with pytest.raises(gradc.UnsupportedError, match=r"2:5: .* stablehlo\.count_leading_zeros"):
        to_graph_def(module)


def test_the_command_takes_the_trainable_variables(tmp_path):
    (tmp_path / "model.txt").write_text(PROGRAMS["dense"])
    out = tmp_path / "backprop.pb"
    assert main([str(tmp_path / "model.txt"), "--emit=graphdef", "-o", str(out)]) == 0
    module = gradc.load(out, outputs=["grad_w"])
    assert module.outputs["grad_w"] == (np.float32, (3, 2))
