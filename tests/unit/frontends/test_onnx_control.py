"""ONNX's branches, loops, sequences and functions, against ONNX's reference and against NumPy."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_models import STRUCTURED, floats, load, model

import gradc
from gradc.compiler.ir import walk

X = floats(2, 3)


def run(module, *inputs):
    return [np.asarray(result) for result in gradc.compile(module)(*inputs)]


@pytest.mark.parametrize("name", STRUCTURED)
def test_values_are_the_reference_s_and_slopes_those_of_the_values(name):
    proto = model(STRUCTURED[name])
    reference = ReferenceEvaluator(proto)
    compiled = gradc.compile(gradc.grad(gradc.load(proto), "x"))
    for x in (X, -X):
        y, *_, gradient = compiled(x)
        np.testing.assert_allclose(np.ravel(y), reference.run(None, {"x": x})[0].ravel(), 1e-5)
        step = 1e-3 * floats(2, 3, seed=1)
        ahead, behind = (reference.run(None, {"x": x + s})[0].sum() for s in (step, -step))
        assert np.sum(gradient * step) == pytest.approx((ahead - behind) / 2, rel=0.02, abs=1e-5)


@pytest.mark.parametrize("name", ["counted loop", "scan"])
def test_a_loop_with_a_known_count_is_one_scan(name):
    names = [op.name for op in walk(load(STRUCTURED[name]).main)]
    assert names.count("gradc.scan") == 1 and "stablehlo.while" not in names


SUMS = """g (float[rows,columns] x, float[rows] start) => (last, sums) {
    last, sums = Scan(start, x) <num_scan_inputs=1, scan_input_axes=[-1], %s,
        body = b (v, row) => (next, out) { next = Add(v, row) out = Identity(next) }>
}"""


def test_a_scan_backwards_over_a_named_size():
    attributes = "scan_input_directions=[1], scan_output_directions=[1], scan_output_axes=[1]"
    module = load(SUMS % attributes)
    assert str(module.outputs["sums"]) == "f32[rows,columns]"
    last, sums = run(module, X, np.zeros(2, np.float32))
    np.testing.assert_allclose(sums, np.cumsum(X[:, ::-1], 1)[:, ::-1], 1e-6)
    np.testing.assert_allclose(last, X.sum(1), 1e-6)


def test_the_first_version_of_scan_has_a_batch_axis():
    text = """g (float[2,3] x, float[2] start) => (last, sums) {
        last, sums = Scan("", start, x) <num_scan_inputs=1,
            body = b (v, row) => (next, out) { next = Add(v, row) out = Identity(next) }>
    }"""
    _, sums = run(load(text, opset=8), X, np.float32([1, 2]))
    np.testing.assert_allclose(sums, np.cumsum(X, 1) + np.float32([[1], [2]]), 1e-6)


DOUBLING = """g (float[2,3] x, int64 fed) => (y, rows) <int64 none = {0}, int64 two = {2}> {
    y, rows = Loop(%s, "", x) <body = b (i, go, v) => (on, next, row) {
        on = Not(go)
        next = Add(v, v)
        row = Identity(v)
    }>
}"""


def test_a_loop_without_a_condition_ignores_its_body_s():
    y, rows = run(load(DOUBLING % "two"), X, 0)
    np.testing.assert_array_equal(rows, [X, 2 * X])
    np.testing.assert_array_equal(y, 4 * X)


def test_a_loop_of_no_iterations_stacks_nothing():
    assert str(load(DOUBLING % "none").outputs["rows"]) == "f32[0,2,3]"


def test_a_count_from_data_needs_a_bound_only_for_the_stacks():
    proto = model(DOUBLING % "fed")
    np.testing.assert_array_equal(run(gradc.load(proto, outputs=["y"]), X, 3)[0], 8 * X)
    with pytest.raises(gradc.UnsupportedError, match=r"node 'y': error: .* sets no bound"):
        gradc.load(proto)
    bounded = gradc.load(proto, outputs=["rows"], max_size=4)
    np.testing.assert_array_equal(run(bounded, X, 3)[0], [X, 2 * X, 4 * X])


def test_a_loop_that_may_stop_early_stacks_the_iterations_that_it_made():
    text = """g (float x) => (rows) <int64 n = {5}, bool yes = {1}, float most = {10}> {
        last, rows = Loop(n, yes, x) <body = b (i, go, v) => (on, next, row) {
            next = Add(v, v)
            on = Less(next, most)
            row = Identity(next)
        }>
    }"""
    function = gradc.compile(gradc.grad(load(text), "x"))
    assert [result.tolist() for result in function(3)] == [[6, 12], 6]
    assert [result.tolist() for result in function(0.25)] == [[0.5, 1, 2, 4, 8], 62]


def test_a_branch_that_a_shape_rules_out_is_not_read():
    text = """g (float[n,3] x) => (y) <int64[1] three = {3}> {
        width = Shape<start=1>(x)
        fits = Equal(width, three)
        y = If(fits) <then_branch = a () => (same) { same = Identity(x) },
                      else_branch = b () => (odd) { odd = local.Unheard(x) }>
    }"""
    assert str(load(text).outputs["y"]) == "f32[n,3]"


def test_a_position_in_a_sequence_may_be_data():
    text = """g (float[2,3] x, int64 at) => (y) {
        columns = SplitToSequence<axis=1, keepdims=0>(x)
        y = SequenceAt(columns, at)
    }"""
    np.testing.assert_array_equal(run(load(text), X, -1)[0], X[:, 2])


def test_optionals():
    text = """g (float[2,3] x) => (y, has_some, has_none) {
        some = Optional(x)
        none = Optional()
        y = OptionalGetElement(some)
        has_some = OptionalHasElement(some)
        has_none = OptionalHasElement(none)
    }"""
    y, has_some, has_none = run(load(text), X)
    assert np.array_equal(y, X) and has_some and not has_none


def test_a_function_s_defaults_and_omitted_inputs():
    text = """g (float[2,3] x) => (y) <float top = {0.25}> { y = local.Bound(x, "", top) }
        <domain: "local", opset_import: ["": 21]>
        Bound <slope: float = 0.5> (a, low, high) => (c) {
            b = LeakyRelu<alpha: float = @slope>(a)
            c = Clip(b, low, high)
        }"""
    np.testing.assert_array_equal(run(load(text), X)[0], np.where(X < 0, X / 2, X).clip(None, 0.25))


def test_each_iteration_draws_anew():
    text = """g () => (rows) <int64 n = {2}> {
        rows = Loop(n, "") <body = b (i, go) => (on, row) {
            on = Identity(go)
            row = RandomUniform<shape=[4]>()
        }>
    }"""
    first, second = run(load(text))[0]
    assert not np.array_equal(first, second)


REFUSED = {
    "Loop-21 never ends": 'y = Loop("", "", x) <body = b (i, go, v) => (go, v) {}>',
    "Loop-21 needs a body with 2 outputs": 'y = Loop(n, "", x) <body = b (i, go, v) => (go) {}>',
    "SequenceAt-11 cannot use position 5": "s = SequenceConstruct(x) y = SequenceAt(s, n)",
    "Relu-14 needs tensors, not a sequence of tensors": "s = SequenceConstruct(x) y = Relu(s)",
    "Scan-21 cannot scan over 3 of 1 input": (
        "y = Scan(x) <num_scan_inputs=3, body = b (v) => (v) {}>"
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises(gradc.Error, match=f"node 'y': error: {message}"):
        load(f"g (float[2,3] x) => (y) <int64 n = {{5}}> {{ {REFUSED[message]} }}")


def test_a_function_that_calls_itself_is_refused():
    text = """g (float[2] x) => (y) { y = local.Again(x) }
        <domain: "local", opset_import: ["local": 1]> Again (a) => (b) { b = local.Again(a) }"""
    with pytest.raises(gradc.Error, match=r"in function 'local\.Again': error: .* calls itself"):
        load(text)
