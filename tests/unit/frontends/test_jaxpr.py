"""`from_jax` keeps JAX's values and derivatives, and shows a function's structure to the passes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from numpy.testing import assert_allclose

import gradc
from gradc import from_jax, ops
from gradc.frontends.text.printer import print_module
from gradc.passes.pipeline import Stage, run_pipeline
from gradc.runtime.executable import Executable

X = np.array([0.0, 1.5, -2.0], np.float32)


def traced(function, *types):
    return gradc.trace(lambda x: from_jax(function)(x), *(types or [X]))


def run(module, *arrays):
    return Executable(module, 1, quick=True)(*arrays)


def gradient(function, x=X):
    return run(gradc.grad(traced(function, x), "x"), x)[1]


@jax.custom_jvp
def steep(x):
    return jnp.sin(x)


steep.defjvp(lambda xs, dxs: (steep(*xs), 3 * steep(*xs) * dxs[0]))


def with_backward(backward):
    function = jax.custom_vjp(lambda x: x)
    function.defvjp(lambda x: (x, None), lambda _, dy: (backward(dy),))
    return function


def through_a_reference(x):
    total = jax.new_ref(x)
    total[...] = total[...] * x
    return total[...]


def scanned(x):
    def step(state, row):
        return jnp.tanh(state * row + x[1]), jnp.maximum(state, row)

    return lax.scan(step, x[0], x, reverse=True)[1]


LIKE_JAX = {
    "tie": lambda x: jnp.maximum(x, 0) + 2 * jnp.abs(x) + 4 * jnp.clip(x, -2, 1.5),
    "out_of_range": lambda x: x[np.array([1, 7])] ** 2,
    "saturated": lambda x: lax.logistic(100 * x),
    "base_two": lambda x: jnp.exp2(x) + jnp.log2(x + 3),
    "stop_gradient": lambda x: x * lax.stop_gradient(x),
    "custom_vjp": lambda x: with_backward(jnp.negative)(x) * x,
    "scan": scanned,
    "switch": lambda x: lax.switch(x.argmax(), [jnp.sin, jnp.exp, jnp.cos], x),
    "platform": lambda x: lax.platform_dependent(x, cpu=jnp.sin, default=jnp.cos),
    "reference": through_a_reference,
}
SLOW_LIKE_JAX = {
    "complex": lambda x: jnp.abs(jnp.arcsinh(x + 1j * x[::-1] + 0.5)),
    "keys": lambda x: x * lax.map(jax.random.normal, jax.random.split(jax.random.key(0), 3)),
    "cg": lambda x: jax.scipy.sparse.linalg.cg(lambda v: v + x * (x @ v), x + 1)[0],
    "solve": lambda x: jnp.linalg.solve(jnp.outer(x, x + 1) + jnp.eye(3), x),
    "eigh": lambda x: jnp.linalg.eigh(jnp.outer(x, x + 1) + jnp.diag(x))[1] ** 2,
}


@pytest.mark.parametrize(
    "name", [*LIKE_JAX, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_LIKE_JAX)]
)
def test_values_and_gradients_are_jaxs(name):
    function = (LIKE_JAX | SLOW_LIKE_JAX)[name]
    y, dx = run(gradc.grad(traced(function), "x"), X)
    expected = jax.jit(lambda x: (function(x), jax.grad(lambda x: function(x).sum())(x)))(X)
    assert_allclose(y, expected[0], rtol=1e-4, atol=1e-5)
    assert_allclose(dx, expected[1], rtol=1e-4, atol=1e-5)


def test_a_rule_that_calls_its_function_holds_at_every_order_and_in_both_modes():
    def derivatives(x):
        y = from_jax(steep)(x)
        first = ops.grad(y, x)
        second = ops.jvp(first, x)
        return first, second, ops.grad(second, x)

    expected = [factor * np.sin(X) for factor in (3, 9, 27)]
    assert_allclose(run(gradc.trace(derivatives, X), X), expected, rtol=1e-5)


def test_a_custom_vjp_has_a_forward_mode_only_if_it_is_linear():
    assert_allclose(run(gradc.jvp(traced(with_backward(jnp.negative)), "x"), X, X)[1], -X)
    with pytest.raises(gradc.Error, match="not linear"):
        gradc.lower(gradc.jvp(traced(with_backward(jnp.tanh)), "x"))


def doubled_past_ten(x):
    return lax.while_loop(lambda y: y < 10, lambda y: jax.nn.relu(2 * y), x)


def test_each_row_of_a_mapped_loop_has_its_own_trip_count():
    assert_allclose(gradient(jax.vmap(doubled_past_ten), np.float32([1, 6, 20])), [16, 2, 1])


def test_a_rule_may_carry_its_tangent_through_a_loop_that_the_tangent_does_not_steer():
    def with_rule(rule):
        function = jax.custom_jvp(doubled_past_ten)
        function.defjvp(rule)
        return function

    x = np.float32(1)
    assert gradient(with_rule(lambda xs, dxs: jax.jvp(doubled_past_ten, xs, dxs)), x) == 16
    with pytest.raises(gradc.Error, match="differentiating custom_jvp_call failed in JAX"):
        gradient(with_rule(lambda xs, dxs: (doubled_past_ten(*xs), doubled_past_ten(*dxs))), x)


def test_a_counted_loop_is_a_scan():
    def counted(x):
        return lax.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, s[1] * x), (0, x))[1]

    assert "gradc.scan" in traced(counted).main.op_names
    assert_allclose(gradient(counted), 4 * X**3)


def test_remat_reaches_inside():
    def deep(x):
        for _ in range(16):
            x = jnp.sin(x)
        return x

    def sines(function, remat):
        module = run_pipeline(gradc.grad(traced(function), "x", remat=remat), until=Stage.HLO)
        return sum(op.name == "stablehlo.sine" for op in module.main.ops)

    assert sines(deep, remat=False) == 16
    assert sines(deep, remat=True) > 16
    assert sines(jax.checkpoint(deep), remat=False) > 16


def test_sizes_may_be_named():
    def function(x):
        repeated = lax.fori_loop(0, x.shape[0], lambda _, y: y * 2, x)
        return jax.nn.relu(repeated[1:]) / x.shape[0]

    module = gradc.grad(traced(function, "f32[n]"), "x")
    assert "tensor<?xf32>" in gradc.lower(module).as_text()
    assert_allclose(gradc.compile(module)(X)[1], [0, 8 / 3, 0], rtol=1e-6)


def test_a_dict_keeps_its_structure_and_a_list_is_one_tensor():
    scale = from_jax(lambda weights, x: {"y": [weights["w"] * x + weights["b"][0]]})
    with gradc.GradientTape() as tape:
        weights = tape.watch({"w": X, "b": [X + 1]})
        (y,) = scale(weights, 2.0)["y"]
    assert_allclose(y, 3 * X + 1)
    assert_allclose(tape.gradient(y, weights)["w"], [2, 2, 2])
    assert_allclose(from_jax(lambda rows: {"total": rows.sum(0)})([y, y]), 2 * y)


def test_a_printed_graph_runs_but_has_lost_its_rules():
    module = gradc.parse(print_module(traced(steep)))
    assert_allclose(run(module, X)[0], np.sin(X), rtol=1e-6)
    with pytest.raises(gradc.Error, match="was Python code"):
        gradc.lower(gradc.grad(module, "x"))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x @ jnp.ones(4), "failed in JAX: dot_general"),
        (lambda x: jax.pure_callback(np.sin, x, x), r"test_jaxpr.py:\d+.*cannot call Python"),
        (lambda x: lax.zeta(x + 4, x + 3), "differentiating zeta failed in JAX"),
    ],
)
def test_what_cannot_be_done_is_refused(function, message):
    with pytest.raises(gradc.Error, match=message):
        gradc.lower(gradc.grad(traced(function), "x"))


def test_a_tensor_by_keyword_and_an_outer_reference_are_refused():
    with pytest.raises(gradc.Error, match="'params' is a static attribute"):
        from_jax(lambda x, *, params: x)(X, params={"w": X})
    total = jax.new_ref(jnp.zeros(3))
    with pytest.raises(gradc.Error, match="a mutable reference that it did not make"):
        traced(lambda x: jax.ref.swap(total, ..., x))
