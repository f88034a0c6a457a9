"""A MetaGraph with its checkpoint: finding it, reading it, and naming what is wrong with it."""

import pickle
import shlex

import numpy as np
import pytest
from harness import assert_close, run
from model_files import (
    FLOAT,
    declaration,
    encoded,
    graph,
    node,
    shape_fields,
    strings,
    table,
    write_checkpoint,
)

import gradc
from gradc.frontends.tensorflow.checkpoint import open_checkpoint, slice_key
from gradc.frontends.tensorflow.table import read_table
from gradc.tools.gradc import main

X, W, B = np.float32([1, 2]), np.float32([3, 4]), np.float32([5, 6])
MODEL = [
    declaration("x", "Placeholder", 2),
    declaration("w", "VariableV2", 2),
    declaration("b", "VariableV2", 2),
    node("scaled", "Mul", "x", "w"),
    node("y", "AddV2", "scaled", "b"),
]


def collection(*names):
    variables = [encoded("VariableDef", variable_name=f"{name}:0") for name in names]
    return {"bytes_list": {"value": variables}}


def saver(keys, slices=("", "")):
    return [
        strings("save/prefix", "/somewhere/else"),
        strings("save/keys", *keys),
        strings("save/slices", *slices),
        node("save/RestoreV2", "RestoreV2", "save/prefix", "save/keys", "save/slices"),
        node("save/Assign", "Assign", "w", "save/RestoreV2"),
        node("save/Assign_1", "Assign", "b", "save/RestoreV2:1"),
    ]


def write_meta(folder, nodes=MODEL):
    collections = {"variables": collection("w", "b"), "trainable_variables": collection("w")}
    path = folder / "model.meta"
    path.write_bytes(encoded("MetaGraphDef", graph_def=graph(nodes), collection_def=collections))
    return path


@pytest.fixture
def meta(tmp_path):
    write_checkpoint(tmp_path / "model", {"w": W, "b": B})
    return write_meta(tmp_path)


def variables(path, **options):
    module = gradc.load(path, outputs=["y"], **options)
    return {name: value.tolist() for name, value in module.variables.items()}


def test_the_checkpoint_beside_it_gives_the_state(meta):
    module = gradc.grad(gradc.load(meta, outputs=["y"]), "trainable")
    assert list(module.outputs) == ["y", "grad_w"]
    y, dw = run(module, X)
    assert_close(y, X * W + B)
    assert_close(dw, X)


@pytest.mark.parametrize("name", ["run/a.1", "run/a.1.index", "run/a.1.data-00000-of-00002", "run"])
def test_a_checkpoint_is_named_by_prefix_file_or_folder(meta, name):
    write_checkpoint(meta.parent / "run/a.1", {"w": B, "b": W})
    assert variables(meta, checkpoint=meta.parent / name) == {"w": [5, 6], "b": [3, 4]}


def test_the_last_step_is_taken(tmp_path):
    write_checkpoint(tmp_path / "model-9", {"w": B, "b": B})
    write_checkpoint(tmp_path / "model-10", {"w": W, "b": B})
    assert variables(write_meta(tmp_path))["w"] == [3, 4]


def test_a_saved_path_only_chooses_within_the_folder(meta):
    folder = meta.parent / "run"
    write_checkpoint(folder / "first", {"w": W, "b": B})
    write_checkpoint(folder / "model", {"w": X, "b": B})
    with pytest.raises(gradc.Error, match="holds the checkpoints first, model; name one"):
        variables(meta, checkpoint=folder)
    (folder / "checkpoint").write_text(f'model_checkpoint_path: "{meta.parent / "model"}"\n')
    assert variables(meta, checkpoint=folder)["w"] == [1, 2]


def test_with_no_checkpoint_variables_are_arguments(tmp_path):
    with pytest.warns(gradc.GraphWarning, match=r"there is no model\.index") as caught:
        module = gradc.load(write_meta(tmp_path), outputs=["y"])
    assert list(module.inputs) == ["x", "w", "b"]
    assert len(caught) == 1


def test_a_graph_def_takes_a_checkpoint(meta):
    path = meta.with_name("graph.pb")
    path.write_bytes(encoded("GraphDef", **graph(MODEL)))
    assert variables(path, checkpoint=meta.parent) == {"w": [3, 4], "b": [5, 6]}


def test_the_saver_tells_the_keys(tmp_path):
    write_checkpoint(tmp_path / "model", {"w": X, "average": W, "bias": B})
    meta = write_meta(tmp_path, MODEL + saver(["average", "bias"]))
    assert variables(meta) == {"w": [3, 4], "b": [5, 6]}


def test_partitioned_variables(tmp_path):
    extents = [{"extent": [{"start": start, "length": 2}]} for start in (0, 2)]
    whole = encoded("BundleEntryProto", dtype=FLOAT, shape=shape_fields([4]), slices=extents)
    parts = {slice_key("v", (slice(0, 2),)): W, slice_key("v", (slice(2, 4),)): B}
    write_checkpoint(tmp_path / "model", parts, {b"v": whole})
    meta = write_meta(tmp_path, MODEL + saver(["v", "v"], ["4 2,2", "4 0,2"]))
    assert variables(meta) == {"w": [5, 6], "b": [3, 4]}


def test_a_slice_has_tensorflows_key():
    key = slice_key("v", (slice(64, 67), slice(None)))
    assert key == b"\0v\0\1\1\2" + bytes([0xC0, 64, 0x83, 0x80, 0x7F])


def test_the_older_kind_of_checkpoint(tmp_path):
    declared = [{"name": name, "shape": shape_fields([2]), "type": FLOAT} for name in "wb"]
    records = {b"": encoded("SavedTensorSlices", meta={"tensor": declared})}
    for name, value in (("w", W), ("b", B)):
        data = {"name": name, "slice": {"extent": [{}]}, "data": {"float_val": value.tolist()}}
        records[name.encode()] = encoded("SavedTensorSlices", data=data)
    (tmp_path / "model").write_bytes(table(records))
    assert variables(write_meta(tmp_path)) == {"w": [3, 4], "b": [5, 6]}


def test_a_compressed_index(tmp_path):
    def compress(block):
        # The record's head and "ab", a short and a long copy at distance 2, then the rest.
        return bytes([len(block), 5 << 2, *block[:6], 1, 2, 3 << 2 | 2, 2, 0, 7 << 2, *block[14:]])

    (tmp_path / "index").write_bytes(table({b"k": b"ab" * 5}, compress))
    assert read_table(tmp_path / "index") == {b"k": b"ab" * 5}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.data-00001-of-00002", lambda data: data[::-1], "'b' fails its checksum"),
        ("model.data-00001-of-00002", lambda data: data[:3], "cut short before the end of 'b'"),
        ("model.data-00001-of-00002", None, "cannot read this shard"),
        ("model.index", lambda data: data[:-1], "cut short"),
        ("model.index", lambda data: b"\1" + data[1:], "fails its checksum"),
        ("model.index", None, "the checkpoint is missing"),
    ],
)
def test_a_damaged_file_is_named(meta, name, change, message):
    path = meta.with_name(name)
    if change is None:
        path.unlink()
    else:
        path.write_bytes(change(path.read_bytes()))
    with pytest.raises(gradc.Error, match=message) as raised:
        variables(meta)
    assert raised.value.location.file == str(path)


def test_no_changed_byte_of_an_index_changes_a_value(meta):
    path = meta.with_name("model.index")
    sound, refused = path.read_bytes(), 0
    for index in range(len(sound)):
        path.write_bytes(sound[:index] + bytes([sound[index] ^ 0x81]) + sound[index + 1 :])
        try:
            assert_close(open_checkpoint(path).read("w"), W)
        except gradc.Error:
            refused += 1
    assert refused > len(sound) / 2


def test_a_variable_that_is_not_needed_is_not_read(meta):
    meta.with_name("model.data-00001-of-00002").unlink()
    assert list(gradc.load(meta, outputs=["scaled"]).variables) == ["w"]


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        ({"w": W[:1], "b": B}, r"'w' is f32\[1\], but the variable is f32\[2\]"),
        ({"w": np.float64(W), "b": B}, r"'w' is f64\[2\], but the variable is f32\[2\]"),
        ({"w": W}, "has no tensor 'b'"),
    ],
)
def test_a_checkpoint_of_another_model(tmp_path, tensors, message):
    write_checkpoint(tmp_path / "model", tensors)
    with pytest.raises(gradc.Error, match=rf"model\.index: error: the checkpoint.*{message}"):
        variables(write_meta(tmp_path))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pickle.dumps([1]), "a Python pickle"),
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (table({b"": b""}), "a checkpoint, which holds no graph"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
    ids=["pickle", "hdf5", "index", "pointer"],
)
def test_other_files_are_told_apart(tmp_path, data, message):
    (tmp_path / "model.pb").write_bytes(data)
    with pytest.raises(gradc.Error, match=message):
        gradc.load(tmp_path / "model.pb")


def test_info_finds_the_model_within_a_training_graph(meta, capsys):
    training = [
        node("gradients/dw", "Mul", "x", "y"),
        node("train", "AssignSub", "w", "gradients/dw"),
        node("log", "HistogramSummary", "save/prefix", "y"),
    ]
    nodes = [declaration("x", "Placeholder", -1, 2), *MODEL[1:], *training, *saver("wb")]
    assert main(["info", str(write_meta(meta.parent, nodes))]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    for line in ("x f32[?,2]", "w f32[2] trainable", "b f32[2]", "RestoreV2 not needed"):
        assert line in lines
    command = shlex.split(lines[-1])
    assert command == ["gradc", str(meta), "--input", "x=f32[1,2]", "--output", "y"]
    assert main(command[1:]) == 0
