"""`vmap` against running the module once for each row."""

import numpy as np
import pytest
from harness import assert_close, normal, run, run_passes

import gradc
from gradc.compiler.ir import walk
from gradc.frontends.text.printer import print_module
from gradc.runtime.executable import Executable
from gradc.tools.gradc import main
from gradc.transforms.weights import hoist_weights

LAYER = """
input x: f64[3]
param w: f64[2, 3] = [[1, 2, 3], [0.5, -1, 0]]
y = Sum(Tanh(w @ x) * StopGradient(x[0]), [0])
output y
"""
DOUBLING = """
input x: f64[]
input w: f64[]
def small(v) { return v < 20 }
def grow(v) { return v * w + Sqrt(20 - v) }
y = While([x], cond=small, body=grow)
output y
"""
# The loop would never end for the rows that take the other branch.
GUARDED = """
input x: f64[]
input w: f64[]
def small(v) { return v < 20 }
def grow(v) { return v * w }
def looped(v) { return While([v], cond=small, body=grow) }
def other(v) { return Sqrt(-v) * w }
y = If(x > 0, [x], then_branch=looped, else_branch=other)
output y
"""
WINDOWS = """
input x: f64[5, 2]
input i: i32[]
input w: f64[4, 3]
piece = stablehlo.dynamic_slice(w, i, i - 1, slice_sizes=[2, 2])
written = stablehlo.dynamic_update_slice(x, piece * piece, i + 1, 0)
y = written * stablehlo.dynamic_slice(x, i, i, slice_sizes=[1, 2])
output y
"""
X, STARTS = normal(4, 3), np.array([0.5, 30.0, 19.0, -3.0])


def assert_rows(module, over, shared=None):
    """`over` has the rows of each mapped input."""
    shared, count = shared or {}, len(next(iter(over.values())))
    mapped = gradc.vmap(module, list(over), count)
    one = Executable(module, 1, quick=True)
    rows = [one(**shared, **{name: x[row] for name, x in over.items()}) for row in range(count)]
    found = run(mapped, **shared, **over)
    for stacked, results in zip(found, zip(*rows, strict=True), strict=True):
        assert_close(stacked, np.stack(results))


def test_per_example_gradients_are_products_and_no_loop():
    module = gradc.grad(gradc.parse(LAYER), "w")
    assert_rows(module, {"x": X})
    assert "while" not in gradc.lower(gradc.vmap(module, "x", 4)).as_text()


def test_a_named_size_is_exported_and_read_back():
    module = gradc.vmap(gradc.grad(gradc.parse(LAYER), "w"), "x")
    assert list(map(str, module.outputs.values())) == ["f64[rows]", "f64[rows,2,3]"]
    read = gradc.parse(gradc.lower(module).as_text())
    found, expected = gradc.compile(read)(X, module.variables["w"]), gradc.compile(module)(X)
    assert_close(found[1], expected[1])


def test_a_mapped_variable_becomes_an_argument():
    module = gradc.vmap(gradc.parse(LAYER), "trainable", 5)
    assert not module.variables
    w = normal(5, 2, 3)
    assert_close(run(module, X[0], w)[0], np.tanh(w @ X[0]).sum(1) * X[0, 0])


def test_the_derivatives_of_a_mapped_module_keep_each_rule():
    module = gradc.parse(LAYER)
    _, dxs, dws = run(gradc.vmap(gradc.grad(module, ["x", "w"]), "x", 4), X)
    mapped = gradc.vmap(module, "x", 4)
    _, dx, dw = run(gradc.grad(mapped, ["x", "w"]), X)
    assert_close(dx, dxs)
    assert_close(dw, dws.sum(0))
    assert_close(run(gradc.jvp(mapped, "x"), X, X)[1], (dxs * X).sum(1))


def test_a_loop_runs_in_lockstep_and_a_finished_row_adds_no_nan():
    module = gradc.grad(gradc.parse(DOUBLING), ["x", "w"])
    assert_rows(module, {"x": STARTS}, {"w": 1.1})
    loops = run_passes(gradc.vmap(gradc.parse(DOUBLING), "x", 4), ["checkpoint-loops"]).main
    (loop,) = [op for op in walk(loops) if op.name == "stablehlo.while"]
    assert loop.result.shape == (4,)


@pytest.mark.parametrize("x", [STARTS, pytest.param(-abs(STARTS), marks=pytest.mark.slow)])
def test_a_loop_in_a_branch_runs_only_on_rows_that_reach_it(x):
    assert_rows(gradc.grad(gradc.parse(GUARDED), ["x", "w"]), {"x": x}, {"w": 1.5})


@pytest.mark.slow
def test_second_derivatives_of_a_lockstep_loop_with_few_snapshots(monkeypatch):
    monkeypatch.setenv("GRADC_SNAPSHOT_MB", "0")
    module, x = gradc.parse(DOUBLING), STARTS
    curvature = gradc.compile(gradc.jvp(gradc.jvp(module, "w"), "w"))
    by_row = np.array([curvature(row, 1.1, 1.0, 1.0)[-1] for row in x])
    assert_close(run(gradc.vmap(gradc.hessian(module, "w"), "x", 4), x, 1.1)[-1], by_row)
    assert_close(run(gradc.hessian(gradc.vmap(module, "x", 4), "w"), x, 1.1)[-1], by_row.sum())


@pytest.mark.parametrize("over", ["i", pytest.param("xiw", marks=pytest.mark.slow)])
def test_each_row_has_its_own_windows_which_are_moved_inside(over):
    rows = {"x": normal(4, 5, 2), "i": np.int32([-2, 1, 2, 9]), "w": normal(4, 4, 3)}
    shared = {name: value[0] for name, value in rows.items() if name not in over}
    module = gradc.grad(gradc.parse(WINDOWS), ["x", "w"])
    assert_rows(module, {name: rows[name] for name in over}, shared)


def test_maps_nest_and_parse_back():
    module = gradc.vmap(gradc.vmap(gradc.parse(DOUBLING), "x", 4), "w", 2)
    (found,) = run(print_module(module), STARTS, [1.1, 2.0])
    one = gradc.compile(gradc.parse(DOUBLING))
    assert_close(found, [[one(x, w)[0] for x in STARTS] for w in (1.1, 2.0)])


def test_a_large_jacobian_is_computed_in_parts(monkeypatch):
    monkeypatch.setattr("gradc.passes.vectorize._ELEMENTS_IN_A_PART", 100)
    module = gradc.jacobian(gradc.parse("input x: f64[7]\ny = Sin(x)\noutput y"), "x")
    assert "while" in gradc.lower(module).as_text()
    assert_close(run(module, normal(7))[1], np.diag(np.cos(normal(7))))


def test_state_is_kept_only_if_all_rows_agree_on_it():
    program = "input x: f32[]\nstate n: f32[] = 0\ny = AssignAdd(n, STEP) * x\noutput y"
    counting = gradc.vmap(gradc.parse(program.replace("STEP", "2"), state=True), "x", 2)
    assert [result.tolist() for result in run(counting, [1, 3])] == [[2, 6], 2]
    with pytest.raises(gradc.Error, match="each row would give 'n' a new value of its own"):
        gradc.vmap(gradc.parse(program.replace("STEP", "x"), state=True), "x", 2)


@pytest.mark.parametrize(
    ("over", "size", "message"),
    [
        ("y", 2, "no input or variable matches 'y'"),
        ([], 2, "over is empty"),
        (0, 2, "over needs the names of inputs, not 0"),
        *(("x", size, "a whole number or a name") for size in (-1, 2.0, True, "2*n")),
    ],
)
def test_bad_arguments(over, size, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.vmap(gradc.parse(LAYER), over, size)


def test_the_command_line_maps_the_gradient(tmp_path, capsys):
    (file := tmp_path / "layer.txt").write_text(LAYER)
    assert main([str(file), "--wrt", "w", "--vmap", "x", "--vmap-size", "8"]) == 0
    assert 'tensor<8x2x3xf64> {gradc.name = "grad_w"}' in capsys.readouterr().out
    assert main([str(file), "--vmap-size", "8"]) != 0
    assert "it needs --vmap" in capsys.readouterr().err


def test_gradc_run_takes_the_rows_from_the_data(tmp_path):
    (file := tmp_path / "layer.txt").write_text(
        LAYER.replace("f64[3]", "f64[n]").replace("w @ x", "x")
    )
    np.savez(data := tmp_path / "in.npz", x=X)
    out = tmp_path / "out.npz"
    assert main(["run", str(file), "--vmap", "x", "--data", str(data), "-o", str(out)]) == 0
    assert_close(np.load(out)["y"], np.tanh(X).sum(1) * X[:, 0])


def test_a_large_constant_inside_a_map_becomes_a_weight():
    table = normal(2000)
    module = hoist_weights(gradc.vmap(gradc.trace(lambda x: x * table, "f64[]"), "x", 2))
    assert [value.shape for value in module.variables.values()] == [(2000,)]
    assert_close(run(module, [1, 2])[0], [table, 2 * table])
