"""A module with named sizes gives what static modules give, compiled or as dynamic StableHLO."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import numpy as np
import pytest
from dynamic import run_dynamic
from harness import assert_close, normal, run, run_passes

import gradc
from gradc.compiler.sizes import substituted
from gradc.compiler.types import TensorType
from gradc.frontends.text.printer import print_module
from gradc.runtime.data import random_arrays
from gradc.runtime.resizable import for_any_sizes
from gradc.tools.gradc import main

ENCODER = (Path(__file__).parents[3] / "examples" / "encoder.txt").read_text()
MLP = """
input x: f32[batch, 6]
input labels: i32[batch]
param w1: f32[6, 4]
param b1: f32[4]
param w2: f32[4, 3]
losses, _ = SparseSoftmaxCrossEntropyWithLogits(Relu(BiasAdd(x @ w1, b1)) @ w2, labels)
loss = Mean(losses, [0])
output loss
"""
RESIDUAL = """
input x: f32[batch, 8, 8, 2]
param stem: f32[3, 3, 2, 4]
param inner: f32[3, 3, 4, 4]
param scale: f32[4]
param offset: f32[4]
x = Conv2D(x, stem, strides=[1, 2, 2, 1], padding="SAME")
x = MaxPool(x, ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding="SAME")
h = Conv2D(x, inner, strides=[1, 1, 1, 1], padding="SAME")
h, _, _, _, _, _ = FusedBatchNormV3(h, scale, offset, [], [])
y = Mean(Relu(x + h), [1, 2])
output y
"""
RECURRENT = """
input x: f32[length, batch, 3]
param w: f32[3, 3]
steps = Shape(x)[0]
rows = TensorListFromTensor(x, [-1, 3])
def unfinished(i, h, states) { return i < steps }
def step(i, h, states) {
    h = Tanh(h @ w + TensorListGetItem(rows, i, [-1, 3], element_dtype=f32))
    return i + 1, h, TensorListSetItem(states, i, h)
}
empty = TensorListReserve([-1, 3], steps, element_dtype=f32)
_, _, states = While([0, ZerosLike(x[0]), empty], cond=unfinished, body=step)
y = TensorListStack(states, [-1, 3], element_dtype=f32)
output y
"""
FORMULAS = {
    "slices": "ConcatV2([x[1:], x[::2], x[-1:], x[::-1], Slice(x, [0, 0], [1, -1])], 0)",
    "columns": "GatherV2(x, [2, 0], 1) * Cast(Range(0, batch, 1), DstT=f32)[:, None]",
    "padding": "Pad(Tile(x, [2, 1]), [[`batch//2`, 1], [0, batch % 3]])",
    "running": "Cumsum(x, 0, reverse=true) + Cumprod(x, 0, exclusive=true)",
    "run-time start": "Slice(x, [0, Cast(x[0, 0] > 0, DstT=i32)], [-1, 2])",
    "noise": "x * StatelessRandomNormal(Shape(x), [1, 2])",
    "sizes": "Reshape(x, [FloorDiv(Prod(Shape(x), [0]), 3), -1]) / Cast(Size(x), DstT=f32)",
    "strided window": """Conv2D(Reshape(x, [1, -1, 3, 1]), Fill([3, 2, 1, 2], 0.5),
        strides=[1, 2, 1, 1], padding="SAME")""",
    "pooling": """AvgPool(MaxPool(Reshape(x, [1, -1, 3, 1]), ksize=[1, 2, 1, 1],
        strides=[1, 2, 1, 1], padding="SAME"), ksize=[1, 3, 1, 1], strides=[1, 2, 1, 1],
        padding="SAME")""",
}


def formula(expression):
    return f"input x: f32[batch, 3]\ny = {expression}\noutput y"


def with_gradient(module):
    floats = [name for name, type in module.inputs.items() if type.dtype.kind == "f"]
    return gradc.vjp(module, wrt=floats)


def assert_matches_static(program, *all_sizes):
    forward = gradc.parse(program)
    module = with_gradient(forward)
    text, compiled = gradc.lower(module).as_text(), gradc.compile(module, cache=False)
    assert "tensor<?x" in text
    for sizes in all_sizes:
        types = module.inputs.items()
        fixed = {name: TensorType(t.dtype, substituted(t.shape, sizes)) for name, t in types}
        arrays = random_arrays(fixed, seed=0)
        static = gradc.parse(program, inputs={name: arrays[name] for name in forward.inputs})
        expected = run(with_gradient(static), *arrays.values())
        for results in (compiled(*arrays.values()), run_dynamic(text, *arrays.values())):
            for result, wanted in zip(results, expected, strict=True):
                assert_close(result, wanted, 2e-4)


@pytest.mark.parametrize(
    "program",
    [
        pytest.param(MLP, id="mlp"),
        pytest.param(RESIDUAL, id="residual", marks=pytest.mark.slow),
        pytest.param(ENCODER, id="encoder", marks=pytest.mark.slow),
        pytest.param(RECURRENT, id="recurrent"),
    ],
)
def test_models_match_static_ones(program):
    assert_matches_static(program, {"batch": 1, "length": 1}, {"batch": 5, "length": 4})


@pytest.mark.slow
@pytest.mark.parametrize("name", FORMULAS)
def test_ops_along_the_named_axis_match_static_ones(name):
    assert_matches_static(formula(FORMULAS[name]), {"batch": 1}, {"batch": 4}, {"batch": 5})


@pytest.mark.parametrize(
    "program",
    [ENCODER, RECURRENT, formula(FORMULAS["slices"])],
    ids=["encoder", "recurrent", "slices"],
)
def test_the_backprop_graph_parses_back(program):
    module = run_passes(with_gradient(gradc.parse(program)), ["slice-loops", "differentiate"])
    assert gradc.parse(print_module(module)).outputs == module.outputs


def test_a_saved_gradient_of_a_broadcast_is_right_when_the_size_is_1():
    program = """
    input x: f32[batch, 3]
    for_x, for_bias = BroadcastGradientArgs(Shape(x), [3])
    dx, dbias = [Reshape(Sum(x, for_x), Shape(x)), Reshape(Sum(x, for_bias), [3])]
    output dx, dbias
    """
    assert_matches_static(program, {"batch": 1})


def test_a_loop_over_a_named_length_is_a_scan():
    assert "length=length" in print_module(gradc.parse(RECURRENT))


def test_unknown_sizes_get_names():
    module = gradc.parse("input x: f32[?, ?]\ninput y: f32[?]\noutput x, y")
    assert list(map(str, module.inputs.values())) == ["f32[batch,x_1]", "f32[batch]"]


def test_feeding_one_input_settles_the_name_everywhere():
    assert gradc.parse(MLP, inputs={"x": "f32[5,6]"}).inputs["labels"].shape == (5,)


def test_each_set_of_sizes_is_prepared_once_whatever_the_threads():
    prepared = []

    def prepare(module):
        prepared.append(module.inputs["x"].shape)
        return lambda x: module.outputs["y"].shape

    function = for_any_sizes(gradc.parse(formula("Reshape(x, [-1])")), prepare)
    with ThreadPoolExecutor(4) as pool:
        shapes = list(pool.map(function, [np.zeros((1 + i % 2, 3)) for i in range(16)]))
    assert shapes == [(3,), (6,)] * 8
    assert sorted(prepared) == [(1, 3), (2, 3)]


def test_an_export_keeps_the_sizes_open():
    exported = gradc.lower(gradc.parse(formula("Tile(x, [2, 1])[::2]"))).as_exported()
    for batch in (1, 5):
        x = normal(batch, 3, dtype=np.float32)
        assert_close(exported.call(x)[0], np.tile(x, [2, 1])[::2])


def test_a_trace_gives_its_own_sizes_to_a_module_that_it_calls():
    model = gradc.parse(formula("Sum(x, [1])"))
    for type in ("f32[4,3]", "f32[rows,3]"):
        (result,) = gradc.trace(lambda x: model(x), type).outputs.values()
        assert str(result) == type.replace(",3", "")


def test_jax_and_the_checker_take_the_sizes_from_the_arguments():
    module, x = gradc.parse(formula("Sum(x * x, [0, 1])")), normal(4, 3, dtype=np.float32)
    function = gradc.as_jax(module)
    assert_close(jax.jit(jax.grad(lambda x: function(x)[0]))(x), 2 * x)
    assert gradc.check_gradients(module, [x]).wrt == ("x",)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("Squeeze(x)", "Squeeze needs to know the size 'batch'; give a number"),
        ("Fill([Pow(2, batch)], 1.0)", "Fill needs to know the size 'batch'"),
        ("x + Fill([2, 3], 1.0)", "batch is not 2(.|\n)*'batch' may be any size"),
        ("x * (1 / batch)", "1 / batch is not a size"),
    ],
)
def test_an_op_that_needs_the_size_is_named(expression, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.parse(formula(expression))


def test_a_gradient_that_needs_the_size_is_named_and_still_compiles():
    module = gradc.grad(gradc.parse(formula("Prod(x, [0])")), wrt=["x"])
    with pytest.raises(gradc.Error, match=r"Prod.* needs to know the size 'batch'"):
        gradc.lower(module)
    x = normal(2, 3, dtype=np.float32)
    assert_close(gradc.compile(module, cache=False)(x)[1], x[::-1])


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([(2, 3), (4, 3)], "'z' must be f32.batch,3., but .* 'x' makes batch 2"),
        ([(0, 3), (0, 3)], "a named size is at least 1"),
        ([(3,), (3,)], "'x' must be f32.batch,3., but the value given has shape .3."),
        ([(2, 3)], "no value was given for 'z'"),
        ([(1, 3), (1, 3)], r"gives f32.1,3. where f32.2,3. was foreseen.*\(with batch = 1\)"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(shapes, message):
    module = gradc.parse("input z: f32[batch, 3]\n" + formula("(x + z)[:2]"), {"x": "f32[?,3]"})
    with pytest.raises(gradc.Error, match=message):
        gradc.compile(module)(*(np.zeros(shape, np.float32) for shape in shapes))


def test_run_takes_sizes_from_the_data_or_says_what_it_chose(tmp_path, capsys):
    program, data = tmp_path / "sum.txt", tmp_path / "in.npz"
    program.write_text(formula("Sum(x, [1])"))
    np.savez(data, x=np.ones((5, 3), np.float32))
    assert main(["run", str(program), "--data", str(data), "--input", "x=f32[n,3]"]) == 0
    assert "y: f32[5] = [3. 3. 3. 3. 3.]" in capsys.readouterr().out
    assert main(["run", str(program)]) == 0
    assert "so batch = 2" in capsys.readouterr().err
    assert main([str(program), "--emit=xla-hlo"]) == 1
    assert "XLA needs to know the size 'batch'" in capsys.readouterr().err
