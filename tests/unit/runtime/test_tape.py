"""Ops that run at once, `GradientTape` and `ForwardAccumulator`."""

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gradc
from gradc import ForwardAccumulator, GradientTape, ops
from gradc.runtime import tensors

X = np.array([1.0, 2.0, 3.0])


def test_python_decides_what_runs():
    with GradientTape() as tape:
        y = x = tape.watch(2.0)
        while y < 10.0:
            y = y * x
    assert (float(y), float(tape.gradient(y, x))) == (16, 32)
    with pytest.raises(gradc.Error, match="persistent=True"):
        tape.gradient(y, x)


@pytest.mark.parametrize("x", [X, jnp.array(X, jnp.bfloat16)], ids=["numpy", "jax"])
def test_a_watched_array_stands_for_its_tensor(x):
    with GradientTape(persistent=True) as tape:
        unused = tape.watch({"x": x, "z": np.ones(2)})["z"]
        y = ops.Mul(x, x)
    gradients = tape.gradient(y, {"x": x, "y": y, "z": unused}, output_gradients=[1, 0, 2])
    assert gradients["x"].dtype == x.dtype
    assert [g.numpy().tolist() for g in gradients.values()] == [[2, 0, 12], [1, 0, 2], [0, 0]]
    assert_array_equal(tape.gradient([y, y], x), 4 * X)


def test_equality_compares_contents():
    x = ops.constant(X)
    assert_array_equal(x == 2, [False, True, False])
    assert_array_equal(x != x[::-1], [True, False, True])


def test_what_the_tape_cannot_know_is_refused():
    x, other = ops.constant(X), ops.constant(X)
    with GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = x * other
    with pytest.raises(gradc.Error, match="not watched"):
        tape.gradient(y, other)
    with pytest.raises(gradc.Error, match="inside the `with` block"):
        tape.gradient(y * 2, x)
    with pytest.raises(gradc.Error, match="not floating point"):
        tape.watch(1)


def test_nested_tapes_see_intermediate_values():
    with GradientTape() as outer:
        x = outer.watch(X)
        with GradientTape() as inner:
            inner.watch(x)
            h = ops.Exp(x)
            y = h * h
        slope = inner.gradient(y, x)
    dx, dh = outer.gradient(slope, [x, h])
    assert_allclose([dx, dh], [4 * np.exp(2 * X), 4 * np.exp(X)])


def test_the_branch_that_was_not_chosen_contributes_zero():
    with GradientTape() as tape:
        x = tape.watch(np.array([-1.0, 4.0]))
        y = ops.SelectV2(x > 0, ops.Sqrt(x), x)
    assert_array_equal(tape.gradient(y, x), [1, 0.25])


def test_tensors_serve_where_constants_are_needed():
    with GradientTape() as tape:
        x = tape.watch(np.arange(6.0).reshape(2, 3))
        y = ops.Sum(ops.Reshape(x, ops.Shape(x)[::-1]) ** 2, np.array([0]))
    assert_array_equal(tape.gradient(y, x), 2 * x.numpy())
    assert_array_equal(ops.Range(0.0, ops.constant(1.0), 0.5), [0, 0.5])


def test_both_modes_nest():
    x = ops.constant(X)
    with ForwardAccumulator(x, np.ones(3)) as outer, ForwardAccumulator(x, X) as inner:
        with GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = x**3
        slope = tape.gradient(y, x)
    assert_allclose(inner.jvp(y), 3 * X**3)
    assert_allclose(outer.jvp(slope), 6 * X)
    assert_allclose(outer.jvp(inner.jvp(y)), 6 * X**2)
    assert_allclose(tape.gradient(inner.jvp(y), x), 6 * X**2)


def test_a_modules_variables_are_watched():
    program = "input x: f64[3]\nparam w: f64[3] = 2\nstate s: f64[] = 5\ny = grad(x*x*w*s, x)"
    module = gradc.parse(program + "\noutput y")
    with GradientTape() as tape:
        y = module(X)[0] + module(x=X)[0]
    assert (list(tape.variables), list(tape.trainable_variables)) == (["w", "s"], ["w"])
    assert_allclose(tape.gradient(y, tape.trainable_variables)["w"], 20 * X)


def test_the_gradient_has_the_same_draw():
    with GradientTape() as tape:
        x = tape.watch(np.ones(4, np.float32))
        y = x * ops.RandomUniform([4], dtype="f32")
    assert_array_equal(tape.gradient(y, x), y)
    assert not np.array_equal(y, ops.RandomUniform([4], dtype="f32"))


def test_a_repeated_step_compiles_once():
    x, counts = ops.constant(np.ones(5000)), []
    for rate in (0.5, 0.25):
        with GradientTape() as tape:
            y = tape.watch(x) * rate
        assert_array_equal(tape.gradient(y, x), rate)
        counts.append(tensors._compiled.cache_info().misses)
    assert counts[0] == counts[1] > 0
