"""Files as people save them, files of other kinds, odd names, and where the output goes."""

import io
import os
import pickle
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from model_files import declaration, encoded, graph, node
from sample_model import W, write_model

import gradc

LIT = Path(__file__).parents[2] / "lit"
PROGRAM = "# Café\ninput x: f32[2]\ndef f(a) {\n    return a * a\n}\ny = f(x)\noutput y\n"
TEXTS = {
    "program": PROGRAM,
    "GraphDef": (LIT / "import/functionalize.pbtxt").read_text("utf-8"),
    "tf dialect": "// Café\nfunc.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n"
    '  %0 = "tf.Exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>\n  return %0 : tensor<2xf32>\n}\n',
    "StableHLO": gradc.lower(gradc.parse(PROGRAM)).as_text(),
}
VARIANTS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 unmarked": lambda text: text.encode("utf-16-be"),
    "Latin-1": lambda text: text.encode("latin-1"),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


def lowered(data, folder):
    (folder / "wrong.h5").write_bytes(data)
    return gradc.lower(gradc.load(folder / "wrong.h5")).as_text()


@pytest.mark.filterwarnings("ignore:.*no output was named")
@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_text_reads_alike_however_it_is_saved_and_named(tmp_path, kind, variant):
    clean = lowered(TEXTS[kind].encode(), tmp_path)
    assert lowered(VARIANTS[variant](TEXTS[kind]), tmp_path) == clean


@pytest.mark.parametrize(
    "name",
    [
        "",
        "saved_model.pb",
        "variables",
        "variables/checkpoint",
        "variables/variables",
        "variables/variables.index",
        "variables/variables.data-00000-of-00001",
    ],
)
def test_the_ways_to_name_a_checkpoint(tmp_path, name):
    write_model(tmp_path / "model")
    (tmp_path / "model/variables/checkpoint").write_text('model_checkpoint_path: "variables"\n')
    shutil.copy(tmp_path / "model/saved_model.pb", tmp_path / "graph")
    module = gradc.load(tmp_path / "graph", checkpoint=tmp_path / "model" / name)
    np.testing.assert_array_equal(module.variables["kernel"], W)


def zipped(*names):
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    return contents.getvalue()


POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 8\n"
OTHER_FILES = {
    "a Git LFS pointer; get its content": POINTER,
    "an HTML page; download the raw file": b"\n\n<!DOCTYPE html>\n<html></html>\n",
    "a TensorFlow Lite model; give the SavedModel": b"\x1c\0\0\0TFL3\x14\0 \0",
    "HDF5 (.h5), which holds no graph; load it with Keras": b"\x89HDF\r\n\x1a\n\0\0",
    "a .keras archive; load it with Keras": zipped("metadata.json", "config.json"),
    "a PyTorch pickle, which gradc never loads": zipped("archive/data.pkl"),
    "a Python pickle, which gradc never loads": pickle.dumps({"x": 1}),
}


@pytest.mark.parametrize("description", OTHER_FILES, ids=lambda text: text.split()[1])
@pytest.mark.parametrize(
    "line",
    [
        "gradc other",
        "gradc saved --checkpoint other",
        "gradc run model.txt --data other",
        "gradc run model.txt --weights other",
    ],
)
def test_a_file_of_another_kind_is_named(shell, description, line):
    write_model(Path("saved"))
    Path("other").write_bytes(OTHER_FILES[description])
    outcome = shell(line)
    assert outcome.code == 1
    assert outcome.err.startswith("other: error: ")
    assert description in outcome.err


@pytest.mark.parametrize("name", ["variables.index", "variables.data-00000-of-00001"])
def test_a_pointer_within_a_saved_model(tmp_path, name):
    (write_model(tmp_path) / "variables" / name).write_bytes(POINTER)
    with pytest.raises(gradc.Error, match=f"{name}: error: .*Git LFS pointer"):
        gradc.load(tmp_path)


def test_a_saved_model_that_is_cut_short_anywhere_is_refused(tmp_path):
    whole = (write_model(tmp_path) / "saved_model.pb").read_bytes()
    for length in range(8, len(whole), 7):
        with pytest.raises(gradc.Error, match="cut short"):
            gradc.load(whole[:length])


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({"x": np.float32([1, 2, 3])}, "'x' must be f32[2], but the value given is f32[3]"),
        ({"x": np.int32([1, 2])}, "'x' must be f32[2], but the value given is i32[2]"),
        ({"input": np.float32([1, 2])}, "named 'input'; the inputs are x, w"),
        ({"x": np.array([{}, {}])}, "pickled objects, which gradc never loads"),
    ],
)
def test_data_that_does_not_fit(shell, x, message):
    np.savez("bad.npz", w=W, **x)
    assert message in shell("gradc run model.txt --data bad.npz").err


ODD = 'a"b\\\n\x1b[31m\u202eé'


def write_odd_graph(op="Exp"):
    nodes = [
        declaration(f"x{ODD}", "Placeholder", 2),
        node(f"stop{ODD}", "StopGradient", f"x{ODD}"),
        node(f"y{ODD}", op, f"stop{ODD}"),
    ]
    Path("odd.pb").write_bytes(encoded("GraphDef", **graph(nodes)))


@pytest.mark.parametrize("op", ["Exp", f"No{ODD}"], ids=["valid", "refused"])
@pytest.mark.parametrize(
    "command", ["", "--locations", "--emit=grad", "--emit=dot", "run", "check", "info"]
)
def test_an_odd_name_stays_text(shell, op, command):
    write_odd_graph(op)
    outcome = shell(f"gradc {command} odd.pb" + ("" if command == "info" else " --wrt 'x*'"))
    shown = outcome.out + outcome.err
    assert outcome.code == int(op != "Exp" and command != "info")
    assert "31m" in shown
    assert all(line.isprintable() and not line.startswith("[31m") for line in shown.split("\n"))


@pytest.mark.parametrize("form", ["hlo", "graph"])
def test_an_odd_name_is_read_back(shell, form):
    write_odd_graph()
    module = gradc.parse(shell(f"gradc odd.pb --emit={form}").out)
    assert list(module.inputs) == [f"x{ODD}"]


def test_an_interrupted_write_leaves_the_file_as_it_was(shell, monkeypatch):
    def interrupted(path, data):
        with path.open("wb") as file:
            file.write(data[:5])
        raise KeyboardInterrupt

    Path("out").write_text("before")
    monkeypatch.setattr(Path, "write_bytes", interrupted)
    assert shell("gradc model.txt -o out") == (130, "", "")
    assert Path("out").read_text() == "before"
    assert sorted(os.listdir()) == ["in.npz", "model.txt", "out"]


def in_a_process(*arguments, stdout):
    command = [sys.executable, "-c", "from gradc.tools.gradc import main; exit(main())", *arguments]
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | plain)


@pytest.mark.parametrize("flags", [(), ("-o", "/dev/stdout")])
def test_a_closed_pipe_is_quiet(shell, flags):
    reader, writer = os.pipe()
    os.close(reader)
    done = in_a_process("model.txt", "--emit=graph", *flags, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_no_internal_error(shell):
    with Path("/dev/full").open("wb") as full:
        done = in_a_process("model.txt", "--emit=graph", stdout=full)
    assert done.stderr == b"error: cannot write to standard output: No space left on device\n"


def test_an_ascii_locale(shell):
    write_odd_graph()
    done = in_a_process("odd.pb", "--emit=grad", "--wrt=x*", stdout=subprocess.PIPE)
    assert done.returncode == 0
    assert "é" in done.stdout.decode()
    assert rb"\xe9" in done.stderr
