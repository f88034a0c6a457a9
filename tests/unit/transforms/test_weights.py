"""Weights as arguments, in safetensors files and frozen; and the formats of `--data`."""

import json
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from harness import assert_close

import gradc
from gradc.compiler.files import write_together
from gradc.runtime.weights import read_weights, weights_writer
from gradc.transforms.weights import freeze, hoist_weights

TABLE = np.arange(1100, dtype=np.float32) % 7
X = np.ones(1100, np.float32)
MODEL = f"""
input x: f32[1100]
param w: f32[2] = [2.0, 3.0]
table = Const({TABLE.tolist()})
y = Sum(x * table, [0]) * w
output y
"""


@pytest.fixture(autouse=True)
def files(shell):
    Path("net.txt").write_text(MODEL)
    np.save("x.npy", X)


def write_weights(path, arrays):
    write_together({path: weights_writer(path, arrays)})


def y_of(shell, line):
    assert shell(f"{line} -o out.npz") == (0, "", "")
    return np.load("out.npz")["y"]


def test_weights_become_arguments_and_are_written(shell):
    code, out, err = shell("gradc net.txt --wrt table --weights w.safetensors")
    assert (code, err) == (0, "")
    assert 'tensor<1100xf32> {gradc.name = "table"}' in out and len(out) < 2000
    with safetensors.safe_open("w.safetensors", "numpy") as file:
        assert file.metadata() == {"gradc.format_version": "1"}
        assert sorted(file.keys()) == ["table", "w"]
        assert_close(file.get_tensor("table"), TABLE)


def test_without_a_flag_small_constants_stay_and_a_note_names_the_variables(shell, monkeypatch):
    _, out, err = shell("gradc net.txt")
    assert '"table"' not in out and "main takes 1 weight (8 bytes)" in err
    monkeypatch.setattr("gradc.tools.weights._MOST_INLINE_BYTES", 4000)
    _, out, err = shell("gradc net.txt")
    assert '"table"' in out and "main takes 2 weights (4,408 bytes)" in err


def test_freeze_embeds_everything(shell):
    _, out, err = shell("gradc net.txt --freeze --wrt w")
    assert "%arg1" not in out and err == ""
    y, dw = gradc.compile(freeze(gradc.grad(gradc.parse(MODEL), ["w"])))(X)
    assert_close(y, TABLE.sum() * np.float32([2, 3]))
    assert_close(dw, np.full(2, TABLE.sum()))


def test_run_reads_variables_and_constants(shell):
    write_weights(Path("w.safetensors"), {"w": np.float32([1, -1]), "table": 2 * X})
    y = y_of(shell, "gradc run net.txt --data x.npy --weights w.safetensors")
    assert_close(y, np.float32([2200, -2200]))


def test_a_constant_in_a_loop_is_hoisted():
    module = gradc.parse(f"""
input x: f32[1100]
def more(i, v) {{ return i < 3 }}
def step(i, v) {{ return i + 1, v * Const({TABLE.tolist()}) }}
n, y = While([0, x], cond=more, body=step)
output y
""")
    hoisted = hoist_weights(module)
    assert len(gradc.lower(hoisted).as_text()) < 3000
    assert_close(gradc.compile(hoisted)(X)[0], TABLE**3)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"w": np.float32([1, 2, 3])}, "'w' must be f32[2], but the value given is f32[3]"),
        ({"w": np.float64([1, 2])}, "'w' must be f32[2], but the value given is f64[2]"),
        ({"bias": X}, "no weight named 'bias'; it has x, w, table"),
    ],
)
def test_weights_that_do_not_fit(shell, arrays, message):
    safetensors.numpy.save_file(arrays, "w.safetensors")
    code, _, err = shell("gradc run net.txt --weights w.safetensors")
    assert code == 1 and err.startswith("w.safetensors: error: ") and message in err


def test_a_file_that_lacks_a_variable_is_pointed_out(shell):
    write_weights(Path("w.safetensors"), {"table": X})
    assert "the file lacks 'w'" in shell("gradc run net.txt --weights w.safetensors").err


def test_every_layout_and_dtype_survives():
    arrays = {
        "transposed": np.arange(6.0).reshape(2, 3).T,
        "splat": np.broadcast_to(np.float32(2), (3,)),
        "scalar": np.array(5),
        "empty": np.zeros((0, 2), bool),
        "narrow": np.array([1.5], ml_dtypes.bfloat16),
        "complex": np.complex64([1j]),
    }
    write_weights(Path("w"), arrays)
    for name, array in read_weights(Path("w")).items():
        np.testing.assert_array_equal(array, arrays.pop(name), strict=True)
    assert not arrays


def test_files_that_cannot_be_read(shell):
    header = json.dumps({"__metadata__": {"gradc.format_version": "2"}}).encode()
    Path("newer").write_bytes(struct.pack("<Q", len(header)) + header)
    Path("short").write_bytes(safetensors.numpy.save({"x": X})[:-4])
    np.save("objects.npy", np.array([{}]), allow_pickle=True)
    assert "version 2, and this gradc reads 1" in shell("gradc run net.txt --weights newer").err
    assert "cannot read the weights" in shell("gradc run net.txt --data short").err
    assert "not a safetensors file" in shell("gradc run net.txt --weights x.npy").err
    assert "gradc never loads" in shell("gradc run net.txt --data objects.npy").err
    assert "has 2 inputs (x, w)" in shell("gradc run model.txt --data x.npy").err


def test_data_in_safetensors(shell):
    safetensors.numpy.save_file({"x": X}, "in.safetensors")
    y = y_of(shell, "gradc run net.txt --data in.safetensors")
    assert_close(y, TABLE.sum() * np.float32([2, 3]))
