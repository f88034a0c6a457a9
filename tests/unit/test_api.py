"""The package as a whole: calls, their errors, start-up, determinism, depth and packaging."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import jax
import numpy as np
import pytest

import gradc

ROOT = Path(__file__).parents[2]
TEXT = "input x: f32[2]\ninput n: i64[]\ny = x * Cast(n, DstT=f32)\nm = n + 1\noutput y, m"
NETWORK = """
input x: f32[2, 6, 6, 3]
param w: f32[3, 3, 3, 4]
param b: f32[4]
h = Relu(BiasAdd(Conv2D(x, w, strides=[1, 1, 1, 1], padding="SAME"), b))
y = Sum(Softmax(h) * h + SelectV2(h > 1, Log(h), b), [0, 1, 2, 3])
dw, db = grad(y, [w, b])
ddw = jvp(dw, [w, b])
output y, dw, db, ddw
"""


@pytest.fixture(scope="module")
def executable():
    return gradc.compile(gradc.parse(TEXT))


def test_inputs_go_by_position_or_by_name(executable):
    x = np.ones(2, np.float32)
    for y, _ in (executable(x, 3), executable(n=3, x=[1, 1]), executable(jax.numpy.ones(2), n=3)):
        assert y.tolist() == [3, 3]


def test_64_bits_are_kept_without_changing_jax_s_configuration(executable):
    assert np.asarray(executable([0, 0], 2**40)[1]) == 2**40 + 1
    assert not jax.config.jax_enable_x64


@pytest.mark.parametrize(
    ("inputs", "named", "message"),
    [
        ([[1, 2]], {}, "no value was given for 'n'"),
        ([[1, 2], 1, 1], {}, r"takes 2 inputs \(x, n\), but was given 3"),
        ([[1, 2], 1], {"n": 1}, "'n' is given twice"),
        ([[1, 2]], {"count": 1}, "no input or variable named 'count'"),
        ([np.ones(2), 1], {}, r"'x' must be f32\[2\], but the value given is f64\[2\]"),
        ([[1, 2, 3], 1], {}, r"the value given is f32\[3\]"),
        ([[1, 2], 0.5], {}, r"'n' must be i64\[\]"),
        (["ab", 1], {}, r"'x' must be f32\[2\]"),
    ],
)
def test_bad_arguments(executable, inputs, named, message):
    with pytest.raises(gradc.Error, match=message):
        executable(*inputs, **named)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: gradc.load(ROOT / "missing.pb"), "missing.pb: error: cannot read the file"),
        (lambda: gradc.parse(""), "it has no outputs"),
        (lambda: gradc.parse(TEXT, {"x": "f32"}), "'f32' is not a type"),
        (lambda: gradc.parse(TEXT, {"xx": "f32[2]"}), "no tensor named 'xx'; did you mean 'x'"),
        (lambda: gradc.parse(TEXT, {"x": "f32[]", "x:0": "f32[]"}), "are the same input"),
        (lambda: gradc.parse(TEXT, {"x": np.array(["a"])}), "which is not supported"),
        (lambda: gradc.parse(TEXT, outputs=["q"]), "no tensor named 'q'"),
        (lambda: gradc.grad(TEXT, "x"), "a module from gradc.load or gradc.parse is needed"),
        (lambda: gradc.lower(TEXT), "a module from gradc.load or gradc.parse is needed"),
        (lambda: gradc.compile(TEXT), "a module from gradc.load or gradc.parse is needed"),
        (lambda: gradc.lower(gradc.parse(TEXT), target="fpga"), "unknown target 'fpga'"),
        (lambda: gradc.lower(gradc.parse(TEXT), opt_level=3), "0, 1 or 2, not 3"),
    ],
)
def test_errors(action, message):
    with pytest.raises(gradc.Error, match=message):
        action()


def test_every_public_name_exists():
    assert all(getattr(gradc, name) for name in gradc.__all__)
    assert set(gradc.__all__) <= set(dir(gradc))
    assert not hasattr(gradc, "no_such_name")


def test_lowering_gives_the_same_bytes_in_every_process_and_does_not_import_jax():
    script = (
        "import sys; from gradc.tools.gradc import main; "
        "sys.exit(main(['-', '--emit=hlo']) or 'jax' in sys.modules)"
    )
    for seed in ("1", "2"):
        printed = subprocess.check_output(
            [sys.executable, "-P", "-c", script],
            input=NETWORK,
            text=True,
            env={**os.environ, "PYTHONHASHSEED": seed},
        )
        assert printed == gradc.lower(gradc.parse(NETWORK)).as_text()


def test_no_pass_recurses_on_the_depth_of_a_graph():
    depth = 20_000
    text = "input x: f32[]\ny = x" + " + x" * depth + "\ndx = grad(y, x)\noutput y, dx"
    assert gradc.lower(gradc.parse(text)).as_text().count("stablehlo.add") >= depth


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    layers = [marker.parent for marker in ROOT.glob("*/__init__.py")]
    folders = {file.parent for layer in layers for file in layer.rglob("*.py")}
    found = {".".join(["gradc", *folder.relative_to(ROOT).parts]) for folder in folders}
    assert set(listed) == {"gradc", *found}


def test_c128_is_refused_for_a_tpu():
    module = gradc.parse("input x: f32[]\ny = Cast(x, DstT=c128)\noutput y")
    with pytest.raises(gradc.UnsupportedError, match="2:5: error: a TPU cannot compute in c128"):
        gradc.lower(module, target="tpu")


def test_no_import_hides_a_builder():
    assert [name for name in dir(gradc.ops) if name[0].isupper() and name in vars(gradc.ops)] == []
    assert gradc.ops.Any([False, True], [0])
