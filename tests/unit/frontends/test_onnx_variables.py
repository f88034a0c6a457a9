"""Which of an ONNX model's initializers are variables, which are trainable, and their names."""

import numpy as np
import pytest
from onnx_models import floats, load, model

import gradc

W = floats(3, 3)


def selected(module, wrt):
    return [name.removeprefix("grad_") for name in list(gradc.grad(module, wrt).outputs)[1:]]


def annotated(proto, name, key, value):
    proto.graph.value_info.add(name=name).metadata_props.add(key=key, value=value)
    return proto


def test_statistics_are_variables_but_not_trainable():
    text = "g (float[2,3] x) => (y) { y = BatchNormalization(x, scale, offset, mean, var) }"
    module = load(text, **{name: np.ones(3, "f") for name in ("scale", "offset", "mean", "var")})
    assert list(module.variables) == ["scale", "offset", "mean", "var"]
    assert selected(module, "trainable") == ["scale", "offset"]


def test_what_decides_a_shape_is_a_constant_even_through_a_function():
    text = """g (float[1,1,2,2] x) => (y) <float[2] ones = {1, 1}, float[2] zoom = {2, 3}> {
            scales = Concat<axis=0>(ones, zoom)
            large = local.Zoom(x, scales)
            y = Mul(large, gain)
        }
        <domain: "local", opset_import: ["": 21]> Zoom (a, s) => (b) { b = Resize(a, "", s) }"""
    module = load(text, gain=np.float32(2))
    assert (list(module.variables), module.outputs["y"].shape) == (["gain"], (1, 1, 4, 6))


def test_a_float_that_is_cast_to_a_shape_folds():
    text = """g (float[6] x) => (y) <float[2] sizes = {2, 3}> {
        shape = Cast<to=7>(sizes)
        y = Reshape(x, shape)
    }"""
    assert load(text).outputs["y"].shape == (2, 3)


def test_weights_stay_trainable_when_the_file_gives_only_a_class():
    text = "g (float[2,3] x) => (y) { logits = MatMul(x, w) y = Cast<to=7>(logits) }"
    assert selected(gradc.load(model(text, w=W), outputs=["logits"]), "trainable") == ["w"]


def test_an_initializer_of_a_branch_is_a_variable_if_its_name_is_unique():
    text = """g (float[1] x, bool c) => (y) {
        y = If(c) <
            then_branch = a () => (p) <float[1] w = {2}, float[1] b = {3}> { p = Sum(x, w, b) },
            else_branch = b () => (q) <float[1] b = {4}> { q = Mul(x, b) }>
    }"""
    function = gradc.compile(gradc.grad(load(text), "trainable"))
    assert np.ravel(function([1], True, w=[5])).tolist() == [9, 1]
    assert np.ravel(function([1], False)).tolist() == [4, 0]


def test_an_exporter_s_literals_and_masks_are_constants():
    text = "g (float[3,3] x) => (y) { a = Div(x, val_7) b = Add(a, where) y = Mul(b, gain) }"
    mask = np.triu(np.full((3, 3), -np.inf, "f"), 1)
    module = load(text, val_7=np.float32(2), where=mask, gain=np.float32(2))
    assert list(module.variables) == ["gain"]


def test_a_buffer_of_pytorch_s_is_not_trainable():
    proto = model("g (float[3] x) => (y) { y = Sum(x, table, w) }", table=W[0], w=W[1])
    annotated(proto, "table", "pkg.torch.export.graph_signature.InputSpec.kind", "BUFFER")
    assert selected(gradc.load(proto), "trainable") == ["w"]


def test_the_scale_of_a_quantized_weight_is_not_trainable():
    text = "g (float[3] x) => (y) { w = Cast<to=1>(w_quantized) y = Sum(x, w, w_scale, own_scale) }"
    module = load(text, w_quantized=np.int8([1, 2, 3]), w_scale=W[0], own_scale=W[1])
    assert selected(module, "trainable") == ["own_scale"]


def layer(node_name="", bias="b"):
    text = f"""g (float[2,3] x) => (y) {{
        ["{node_name}"] h = MatMul(x, val_1)
        y = Add(h, "{bias}")
    }}"""
    return model(text, val_1=W, **{bias: W[0]})


def with_scopes(proto):
    scopes = "['', 'blocks', 'blocks.5.dense', 'linear']"
    proto.graph.node[0].metadata_props.add(key="pkg.torch.onnx.name_scopes", value=scopes)
    return proto


FOLDED = "pkg.onnxscript.optimizer.folded_from"
LAYERS = {
    "node's name": layer("/blocks/blocks.5/dense/MatMul"),
    "bias": layer("node_MatMul_3", "blocks.5.dense.bias"),
    "node's metadata": with_scopes(layer()),
    "source of the fold": annotated(layer(), "val_1", FOLDED, "['blocks.5.dense.weight']"),
}


@pytest.mark.parametrize("clue", LAYERS)
def test_an_anonymous_matrix_answers_to_its_layer_s_path(clue):
    module = gradc.load(LAYERS[clue])
    assert "val_1" in selected(module, "blocks.5.*")
    assert module.synonyms == {"blocks.5.dense.weight": "val_1"}
    with pytest.raises(gradc.Error, match="nothing matches"):
        gradc.grad(module, "blocks.4.*")


TIED = """g (int64[2] ids) => (y) {
    h = Gather(table, ids)
    ["/head/MatMul"] y = MatMul(h, "onnx::MatMul_9")
}"""


def test_a_tied_weight_that_is_stored_transposed_too_is_one_variable():
    table = floats(5, 3)
    module = load(TIED, table=table, **{"onnx::MatMul_9": table.T})
    assert (list(module.variables), selected(module, "head.*")) == (["table"], ["table"])
    expected = np.tile(table[[1, 4]].sum(0), (5, 1))
    expected[[1, 4]] += table.sum(0)
    gradient = gradc.compile(gradc.grad(module, "trainable"))([1, 4])[1]
    np.testing.assert_allclose(gradient, expected, 1e-5)


def test_a_tied_weight_answers_to_both_layers():
    text = """g (int64[2] ids) => (y) {
        ["/words/Gather"] h = Gather("head.weight", ids)
        ["/head/Gemm"] y = Gemm<transB=1>(h, "head.weight")
    }"""
    assert selected(load(text, **{"head.weight": W}), "words.*") == ["head.weight"]


def test_matrices_that_differ_anywhere_or_are_equal_by_chance_are_not_tied():
    table, zeros = floats(5, 3), np.zeros((5, 3), "f")
    nearly = table.T.copy()
    nearly[1, 2] += 1
    for first, second in [(table, nearly), (zeros, zeros.T)]:
        assert len(load(TIED, table=first, **{"onnx::MatMul_9": second}).variables) == 2


def test_a_layer_that_is_folded_at_each_use_is_one_variable():
    text = "g (float[2,3] x) => (y) { h = MatMul(x, val_1) y = MatMul(h, val_2) }"
    proto = model(text, val_1=W, val_2=W)
    assert len(gradc.load(proto).variables) == 2
    for name in ("val_1", "val_2"):
        annotated(proto, name, FOLDED, "['shared.weight']")
    assert list(gradc.load(proto).variables) == ["val_1"]
