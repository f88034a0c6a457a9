"""`differentiable` gives the same JAX function, with derivatives through any loop."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from numpy.testing import assert_allclose

import gradc


def power_above(limit, x):
    return lax.while_loop(lambda y: y < limit, lambda y: y * x, x)


def test_a_while_loop_works_under_every_transformation():
    f = gradc.differentiable(lambda x: power_above(10.0, x))
    assert f(2.0) == 16
    assert jax.jit(jax.hessian(f))(2.0) == 48
    assert_allclose(jax.jit(jax.vmap(jax.grad(f)))(jnp.array([2.0, 4.0])), [32, 8])


def test_an_array_that_it_closes_over_gets_a_gradient():
    def loss(x):
        return gradc.differentiable(lambda limit: power_above(limit, x))(10.0)

    assert jax.grad(loss)(2.0) == 32


def test_a_rule_that_closes_over_a_traced_array_is_refused():
    def scaled(scale, x):
        identity = jax.custom_vjp(lambda x: x)
        identity.defvjp(lambda x: (x, None), lambda _, dy: (scale * dy,))
        return identity(x)

    with pytest.raises(gradc.Error, match="closes over a traced array"):
        jax.grad(gradc.differentiable(scaled), 1)(jnp.array(2.0), 3.0)


def test_pytrees_keep_their_structure_and_their_static_leaves():
    traces = []

    @gradc.differentiable
    def apply(layer, x, *, times):
        traces.append(x.shape)
        for _ in range(times):
            x = layer["activation"](x * layer["w"])
        return {"y": x, "rest": (layer["name"], None)}

    layer = {"w": np.float32(2), "activation": jnp.negative, "name": "first"}
    for x in (np.ones(2, np.float32), np.zeros(2, np.float32), np.ones(3, np.float32)):
        result = apply(layer, x, times=3)
        assert_allclose(result["y"], -8 * x)
        assert result["rest"] == ("first", None)
    assert traces == [(2,), (3,)]


@pytest.mark.slow
def test_the_value_and_the_gradient_share_their_products():
    def loss(w, x):
        return jnp.sum(jax.nn.softmax(jax.nn.relu(x @ w) @ w) ** 2)

    def flops(function):
        step = jax.jit(jax.value_and_grad(function))
        return step.lower(*[np.ones((128, 128), np.float32)] * 2).compile().cost_analysis()["flops"]

    assert flops(gradc.differentiable(loss)) < 1.02 * flops(loss)


def test_a_collective_over_an_outer_axis_is_refused():
    total = gradc.differentiable(lambda x: lax.psum(x, "rows"))
    with pytest.raises(gradc.Error, match="psum needs a mapped axis"):
        jax.vmap(total, axis_name="rows")(jnp.ones(2))


@pytest.mark.slow
def test_random_keys_go_in_and_out():
    def noisy(key, x):
        key, used = jax.random.split(key)
        return (x * jax.random.normal(used, x.shape)).sum(), key

    arguments = jax.random.key(1), jnp.ones(3)
    expected = jax.grad(noisy, 1, has_aux=True)(*arguments)
    found = jax.grad(gradc.differentiable(noisy), 1, has_aux=True)(*arguments)
    assert_allclose(found[0], expected[0], rtol=1e-6)
    assert found[1] == expected[1]


@pytest.mark.slow
def test_it_nests():
    inner = gradc.differentiable(lambda x: power_above(10.0, x))
    assert jax.grad(gradc.differentiable(jax.grad(inner)))(2.0) == 48
