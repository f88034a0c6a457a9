"""ONNX files: inputs, versions, tensors, external data, errors and the commands."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_models import floats, load, model

import gradc

LAYER = "g (float[batch,3] x) => (y) { y = MatMul(x, w) }"
W = floats(3, 2)


def test_a_dim_param_is_a_named_size():
    inputs = 'float[batch,"2*batch"] a, float[?,"past + 1"] b, float["None",-1] c'
    module = load(f"g ({inputs}) => (a, b, c) {{}}")
    types = ["f32[batch,2*batch]", "f32[batch,past_1]", "f32[batch,c_1]"]
    assert list(map(str, module.inputs.values())) == types


def test_feeding_one_input_settles_its_sizes_in_the_others():
    proto = model("g (float[n] a, float[n] b) => (y) { y = Add(a, b) }")
    assert str(gradc.load(proto, {"a": "f32[5]"}).inputs["b"]) == "f32[5]"


def test_any_tensor_can_be_fed_or_computed():
    proto = model('g (float[4] "x:0") => (y) { a, b = Split<num_outputs=2>("x:0") y = Sub(a, b) }')
    module = gradc.load(proto, {"x:0": "f32[4]", "a": "f32[2]"}, ["y", "b"])
    y, b = gradc.compile(module)([1, 2, 3, 4], [10, 10])
    assert (y.tolist(), b.tolist()) == ([7, 6], [3, 4])


def test_an_input_that_a_fed_tensor_cuts_off_is_dropped():
    proto = model("g (int64[2] ids, float[3] b) => (y) { h = Gather(w, ids) y = Add(h, b) }", w=W.T)
    assert list(gradc.load(proto, {"h": "f32[2,3]"}).inputs) == ["h", "b"]


def test_an_initializer_that_is_listed_as_an_input_is_a_variable():
    module = load("g (float[1,3] x, float[3,2] w) => (y) { y = MatMul(x, w) }", w=W)
    assert (list(module.inputs), list(module.variables)) == (["x"], ["w"])


@pytest.mark.parametrize(("opset", "expected"), [(12, 1 / 6), (13, 1 / 3)])
def test_an_op_means_what_its_version_says(opset, expected):
    module = load("g (float[1,2,3] x) => (y) { y = Softmax(x) }", opset)
    np.testing.assert_allclose(gradc.compile(module)(np.zeros((1, 2, 3), "f"))[0], expected, 1e-6)


def test_a_sparse_initializer():
    proto = model("g () => (s) {}")
    parts = [onnx.numpy_helper.from_array(x, "s") for x in (np.int32([7]), np.int64([[1, 0]]))]
    proto.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [2, 2]))
    assert gradc.compile(gradc.load(proto))()[0].tolist() == [[0, 0], [7, 0]]


def test_weights_are_not_copied_out_of_the_file():
    data = model(LAYER, w=W).SerializeToString()
    assert np.shares_memory(gradc.load(data).variables["w"], np.frombuffer(data, np.uint8))


def write_with_external_data(folder, **entries):
    folder.mkdir()
    (folder / "weights").write_bytes(bytes(8) + W.tobytes())
    proto = model(LAYER)
    tensor = proto.graph.initializer.add(name="w", dims=W.shape, data_type=1, data_location=1)
    for key, value in {"location": "weights", "offset": "8", **entries}.items():
        tensor.external_data.add(key=key, value=value)
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    return folder / "model.onnx"


def test_external_data_is_mapped(tmp_path):
    value = gradc.load(write_with_external_data(tmp_path / "m")).variables["w"]
    np.testing.assert_array_equal(value, W)
    with open(tmp_path / "m" / "weights", "r+b") as stream:
        stream.write(bytes(12))
    assert value[0, 0] == 0


@pytest.mark.parametrize("location", ["../secret", "link", "up/secret", "{folder}/secret"])
def test_external_data_may_not_leave_the_folder(tmp_path, location):
    path = write_with_external_data(tmp_path / "m", location=location.format(folder=tmp_path))
    (tmp_path / "secret").write_bytes(bytes(100))
    (path.parent / "link").symlink_to(tmp_path / "secret")
    (path.parent / "up").symlink_to(tmp_path)
    with pytest.raises(gradc.Error, match=r"node 'w': .* leads out of the model's folder"):
        gradc.load(path)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "absent"}, "has no such file"),
        ({"location": "."}, "has no such file"),
        ({"offset": "12"}, "past the end of 'weights'"),
        ({"offset": "-4"}, "past the end of 'weights'"),
        ({"offset": "x"}, "is no number"),
        ({"length": "4"}, r"has 4 bytes, but a f32\[3,2\] takes 24"),
    ],
)
def test_damaged_external_data(tmp_path, entries, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.load(write_with_external_data(tmp_path / "m", **entries))


def test_external_data_needs_a_path_and_is_never_overwritten(shell):
    path = write_with_external_data(Path("m"))
    with pytest.raises(gradc.Error, match="load the model by its path"):
        gradc.load(path.read_bytes())
    assert "would overwrite a file" in shell(f"gradc {path} -o m/weights").err


REFUSED = {
    r"MatMul-13: .* cannot multiply f32\[2,3\] by f32\[2,3\]": "y = MatMul(x, x)",
    "Add-14 needs inputs of one dtype": "y = Add(x, n)",
    "Sin-7 needs input 'input' to be f16, f32, f64, not i64": "y = Sin(n)",
    "Relu-14 was given 2 inputs; its inputs are X": "y = Relu(x, x)",
    "Relu-14 has no attribute 'alpha'": "y = Relu<alpha=1.0>(x)",
    "Relu-14 has 1 output, not 2": "y, z = Relu(x)",
    "Concat-13 needs the attribute 'axis'": "y = Concat(x, x)",
    "Concat-13 needs a value of kind int for attribute 'axis'": "y = Concat<axis=0.5>(x, x)",
    "ReduceSum-13 needs its input 'axes' to be a constant": "y = ReduceSum(x, n)",
    "Cast-21 needs the dtype string": "y = Cast<to=8>(x)",
    "nothing computes 'z' before it is read": "y = Relu(z)",
    "there are two tensors named 'y'": "y = Relu(x) y = Relu(x)",
    "the model imports no opset that has other.Relu": "y = other.Relu(x)",
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_error_names_the_node_and_its_op_s_version(message):
    with pytest.raises(gradc.Error, match=f"node 'y': error: {message}"):
        load(f"g (float[2,3] x, int64[2] n) => (y) {{ {REFUSED[message]} }}")


def test_all_unsupported_ops_are_listed_and_unneeded_ones_ignored():
    nodes = "a = local.Odd(x) b = local.Odd(a) y = StringNormalizer(b) z = local.Unneeded(x)"
    with pytest.raises(gradc.UnsupportedError) as caught:
        load(f"g (float[2] x) => (y) {{ {nodes} }}")
    assert [diagnostic.message for diagnostic in caught.value.diagnostics] == [
        "unsupported op local.Odd-1 (used 2 times)",
        "unsupported op StringNormalizer-10",
    ]


@pytest.mark.parametrize(
    ("op", "opset", "message"),
    [("Add(x, x)", 6, "op Add-6"), ("Mish(x)", 17, "op Mish-17"), ("Relu(x)", 999, "upgrade")],
)
def test_opsets_that_are_refused(op, opset, message):
    with pytest.raises(gradc.UnsupportedError, match=message):
        load(f"g (float[2] x) => (y) {{ y = {op} }}", opset)


def test_a_file_that_is_cut_short_anywhere_is_refused():
    data = model(LAYER, w=W).SerializeToString()
    end_of_graph = data.rindex(b"\x42\x04\x0a\x00")
    for length in range(3, end_of_graph):
        with pytest.raises(gradc.Error, match="is it cut short"):
            gradc.load(data[:length])


def test_a_name_that_is_not_text_is_refused_and_a_comment_is_not():
    proto = model(LAYER, w=W)
    proto.doc_string = "comment"
    data = proto.SerializeToString()
    assert gradc.load(data.replace(b"comment", b"c\xffmment")).variables
    with pytest.raises(gradc.Error, match="is no valid name"):
        gradc.load(data.replace(b"batch", b"b\xfftch"))


def test_info_prints_a_command_that_works(shell):
    proto = model(LAYER.replace("y = M", '["/head/MatMul"] y = M').replace("w)", "val_1)"), val_1=W)
    onnx.save(proto, "layer.onnx")
    report = shell("gradc info layer.onnx").out
    assert "layer.onnx: ONNX, opset 21" in report and "x  f32[batch,3]" in report
    assert "val_1  f32[3,2]  trainable  also head.weight" in report
    command = report.splitlines()[-1].strip()
    assert "grad_val_1" in shell(f"{command} --wrt trainable --emit=hlo").out


def test_other_formats_do_not_import_onnx():
    code = (
        "import gradc, sys; gradc.parse('input x: f32[]\\noutput x'); exit('onnx' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
