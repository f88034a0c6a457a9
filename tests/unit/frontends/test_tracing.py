"""Graphs built in Python: `gradc.ops`, `trace`, and modules called on values."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from harness import run
from numpy.testing import assert_allclose, assert_array_equal

import gradc
from gradc import ops
from gradc.backends.graphdef.export import to_graph_def
from gradc.lowering.mlir import parse_stablehlo
from gradc.runtime.executable import Executable

X = np.array([1.0, 2.0, 3.0], np.float32)
SCALER = """
input x: f32[3]
param w: f32[3] = [2, 3, 4]
state calls: f32[] = 0
Assign(calls, calls + 1)
y = x * w * calls
output y
"""


def test_inputs_and_outputs_are_named():
    module = gradc.trace(lambda x, scale: {"y": ops.Sum(x * scale, [0])}, "f32[3]", np.float32(0))
    assert repr(module) == "<gradc.Module (x: f32[3], scale: f32[]) -> (y: f32[])>"
    assert run(gradc.grad(module, "scale"), X, scale=2) == [12, 6]


def test_the_leaves_of_dicts_are_named_by_their_paths():
    def apply(params, x):
        return {"y": [x * layer["w"] for layer in params["h"]]}

    module = gradc.trace(apply, {"h": [{"w": "f32[3]", "bias": None}, {"w": X}]}, X)
    assert list(module.inputs) == ["params.h.0.w", "params.h.1.w", "x"]
    assert list(module.outputs) == ["y.0", "y.1"]
    assert_array_equal(run(module, x=X, **{"h.0.w": -X, "params.h.1.w": X}), [-X * X, X * X])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, y: x, "a type for each parameter"),
        (lambda x: None, "must return a value"),
        (lambda x: {"y.0": x, "y": [x]}, "two outputs have the path 'y.0'"),
        (lambda x: x @ ops.constant([1.0, 2.0]), "cannot multiply"),
        (lambda x: gradc.parse(SCALER)(x[:2]), r"'x' must be f32\[3\], but .* f32\[2\]"),
        (lambda x: ops.while_loop(lambda y: y[0] < 1, lambda y: y[:1], x), "must keep its types"),
        (lambda x: ops.cond(True, lambda: gradc.parse(SCALER)(x), lambda: [x]), "assigns 'calls'"),
        (lambda x: gradc.GradientTape().__enter__(), "use gradc.ops.grad"),
    ],
)
def test_mistakes_are_explained(function, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.trace(function, X)


def test_a_later_error_points_at_the_python_line():
    module = gradc.trace(lambda x: ops.PreventGradient(x, message="no"), X)
    with pytest.raises(gradc.Error) as caught:
        gradc.lower(gradc.grad(module, "x"))
    assert caught.value.location.file == __file__


def test_a_called_modules_variables_become_the_callers():
    scaler, other = gradc.parse(SCALER), gradc.parse(SCALER)
    module = gradc.trace(lambda x: scaler(*scaler(x))[0] + other(x=x)[0], X, state=True)
    assert list(module.variables) == ["w", "calls", "w_1", "calls_1"]
    w = scaler.variables["w"]
    y, dw, dw_1, calls, calls_1 = run(gradc.grad(module, "trainable"), X)
    assert_allclose([y, dw, dw_1], [2 * X * w * w + X * w, 4 * X * w, X])
    assert (calls, calls_1) == (2, 1)


def test_a_variable_without_a_value_stays_an_argument():
    inner = gradc.parse("input x: f32[3]\nparam w: f32[3]\ny = x * w\noutput y")
    module = gradc.trace(lambda x: inner(x)[0] + ops.variable("b", X), X)
    assert (list(module.inputs), list(module.variables)) == (["x", "w"], ["b"])
    assert_allclose(run(gradc.grad(module, "trainable"), X, X)[1:], [X, [1, 1, 1]])


def test_a_module_is_not_called_on_arrays():
    with pytest.raises(gradc.Error, match=r"gradc\.compile\(module\)"):
        gradc.parse(SCALER)(X)


def test_loops_and_branches_differentiate():
    def function(x):
        power = ops.while_loop(lambda y: y < 10.0, lambda y: y * x, x)
        total, products = ops.scan(lambda sum, row: (sum + row * x, row * x), 0.0, X)
        y = ops.cond(x > 0.0, lambda: power + total, lambda: -x)
        return y, ops.grad(y, x), ops.jvp(products, x)

    y, slope, tangents = run(gradc.trace(function, "f32[]"), 2.0)
    assert (y, slope) == (16 + 12, 32 + 6)
    assert_array_equal(tangents, X)
    assert float(ops.while_loop(lambda y: y < 10.0, lambda y: y * 3.0, 1.0)) == 27
    assert_array_equal(ops.scan(lambda sum, row: (sum + row, sum), 0.0, X)[1], [0, 1, 3])
    assert int(ops.case(7, [lambda: 1, lambda: 2])) == 2


def test_every_random_draw_differs():
    noise = gradc.parse("y = RandomUniform([], dtype=f32)\noutput y")

    def function():
        def draws():
            return ops.Pack([ops.RandomUniform([], dtype="f32"), noise()[0]])

        first = draws()
        _, rows = ops.scan(lambda state, row: (state, draws()), 0, X)
        return ops.ConcatV2([first[None], rows, draws()[None]], 0)

    executable = Executable(gradc.trace(function), 1, quick=True)
    assert np.unique([executable(seed=seed)[0] for seed in (0, 1, 0)]).size == 20


def test_builders_are_documented_and_listed():
    assert "keep_dims (bool, default False)" in ops.Sum.__doc__
    assert {"Conv2D", "RandomUniform", "while_loop"} <= set(dir(ops))
    with pytest.raises(AttributeError, match="did you mean 'MatMul'"):
        ops.Matmul  # noqa: B018


def test_the_stubs_are_current():
    script = runpy.run_path(Path(__file__).parents[3] / "scripts" / "generate_stubs.py")
    for path, text in script["stubs"]().items():
        assert path.read_text() == text, "run scripts/generate_stubs.py"


def test_load_takes_bytes_messages_and_mlir_modules():
    class Message:
        def SerializeToString(self):
            return serialized

    serialized = to_graph_def(gradc.trace(lambda x: {"y": x * x}, X))
    for graph in (serialized, Message()):
        assert gradc.load(graph, outputs=["y"]).inputs == {"x": (np.float32, (3,))}
    mlir_module = parse_stablehlo(gradc.lower(gradc.trace(lambda x: x * x, X)).as_text())
    assert_array_equal(run(gradc.load(mlir_module), X), [X * X])
    with pytest.raises(gradc.Error, match="not int"):
        gradc.load(3)


@pytest.mark.parametrize(
    "body", [lambda y, x: y + x, lambda y, x: x * 2.0, lambda y, x: ops.Cast(y + 0.5, DstT="f64")]
)
def test_a_clash_of_dtypes_in_a_loop_names_the_literal(body):
    def loop(x):
        return ops.while_loop(lambda y: y < 10, lambda y: body(y, x), 0)

    with pytest.raises(gradc.Error, match="note: the literal 0 starts the state as i32"):
        gradc.trace(loop, "f64[]")
