"""Programs that others wrote go through `differentiable` unchanged."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gradc

pytestmark = pytest.mark.slow

BALL = """
<mujoco>
  <option timestep="0.005" iterations="20"/>
  <worldbody>
    <geom type="plane" size="5 5 0.1"/>
    <body pos="0 0 0.099"><freejoint/><geom type="sphere" size="0.1"/></body>
  </worldbody>
</mujoco>
"""


def quickly_compiled(function):
    return jax.jit(function, compiler_options={"xla_backend_optimization_level": 0})


def test_a_rolling_ball_is_differentiated_through_mujocos_contact_solver():
    mujoco, mjx = pytest.importorskip("mujoco"), pytest.importorskip("mujoco.mjx")
    with jax.enable_x64(True):
        model = mjx.put_model(mujoco.MjModel.from_xml_string(BALL))
        start = mjx.make_data(model)

        def distance(velocity):
            def step(data, _):
                return mjx.step(model, data), None

            end, _ = jax.lax.scan(step, start.replace(qvel=velocity), length=10)
            return jnp.sum(end.qpos[:3] ** 2) + jnp.sum(end.qvel**2)

        velocity = jnp.array([1.0, 0.3, 0.0, 0.2, 0.5, 0.1])
        with pytest.raises(ValueError, match="Reverse-mode differentiation does not work"):
            jax.eval_shape(jax.grad(distance), velocity)
        found = quickly_compiled(jax.grad(gradc.differentiable(distance)))(velocity)
        assert_allclose(found, quickly_compiled(jax.jacfwd(distance))(velocity), rtol=1e-6)


def assert_same_gradients(loss, parameters, grad=jax.grad):
    found, expected = grad(gradc.differentiable(loss))(parameters), grad(loss)(parameters)
    assert jax.tree.structure(found) == jax.tree.structure(expected)
    for one, other in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert_allclose(one, other, rtol=1e-4, atol=1e-5)


def draw(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("name", ["mlp", "convolution", "attention"])
def test_flax_layers_get_jaxs_gradients(name):
    nn = pytest.importorskip("flax.linen")
    layers, x = {
        "mlp": ([nn.Dense(8), nn.gelu, nn.LayerNorm(), nn.Dense(2)], draw(4, 3)),
        "convolution": (
            [nn.Conv(4, (3, 3)), nn.relu, lambda x: nn.max_pool(x, (2, 2), (2, 2))],
            draw(2, 6, 6, 3),
        ),
        "attention": ([nn.MultiHeadDotProductAttention(2)], draw(2, 5, 4)),
    }[name]
    model = nn.Sequential(layers)
    parameters = jax.jit(model.init)(jax.random.key(0), x)
    assert_same_gradients(
        lambda parameters: jnp.mean(model.apply(parameters, x) ** 2),
        parameters,
        lambda loss: jax.jit(jax.grad(loss)),
    )


@pytest.mark.parametrize("name", ["mlp", "convolution", "attention"])
def test_equinox_layers_get_jaxs_gradients(name):
    eqx, key = pytest.importorskip("equinox"), jax.random.key(0)
    make, inputs = {
        "mlp": (lambda: eqx.nn.MLP(3, 2, 8, 2, key=key), [draw(4, 3)]),
        "convolution": (lambda: eqx.nn.Conv2d(3, 4, 3, key=key), [draw(2, 3, 6, 6)]),
        "attention": (lambda: eqx.nn.MultiheadAttention(2, 4, key=key), [draw(2, 5, 4)] * 3),
    }[name]
    assert_same_gradients(
        lambda model: jnp.mean(jax.vmap(model)(*inputs) ** 2),
        make(),
        lambda loss: eqx.filter_jit(eqx.filter_grad(loss)),
    )
