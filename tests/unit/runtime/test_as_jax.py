"""`as_jax` under JAX's transformations, against the same function written in JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gradc

LAYER = """
input x: f32[3]
input n: i32[]
param w: f32[3] = [0.5, -1.0, 2.0]
y = Sum(Sin(x * w), [0]) * Cast(n, DstT=f32)
best = ArgMax(x, 0)
output y, best
"""
X = np.array([0.3, 1.2, -0.7], np.float32)
W = np.array([0.5, -1.0, 2.0], np.float32)
ROWS = np.stack([X, 2 * X])


@pytest.fixture(scope="module")
def layer():
    return gradc.as_jax(gradc.parse(LAYER))


def scanned(f):
    return lambda x: jax.lax.scan(lambda total, row: (total + f(row * x), None), 0.0, ROWS)[0]


def exported(f):
    artifact = jax.export.export(jax.jit(f))(X)
    assert "custom_call" not in artifact.mlir_module()
    return artifact.call


TRANSFORMS = {
    "plain": lambda f: f,
    "jit of grad": lambda f: jax.jit(jax.grad(f)),
    "grad of jit": lambda f: jax.grad(jax.jit(f)),
    "hessian": lambda f: jax.jit(jax.hessian(f)),
    "grad of jvp": lambda f: jax.grad(lambda x: jax.jvp(f, (x,), (x,))[1]),
    "third order": lambda f: jax.jit(jax.jacrev(jax.jacrev(jax.grad(f)))),
    "vmap of grad": lambda f: lambda x: jax.vmap(jax.grad(f), 1)((ROWS * x).T),
    "grad of vmap": lambda f: jax.jit(jax.grad(lambda x: jax.vmap(f)(ROWS * x).sum())),
    "grad of shared": lambda f: jax.grad(lambda x: jax.vmap(lambda row: f(x) * f(row))(ROWS).sum()),
    "vmap of vmap": lambda f: lambda x: jax.vmap(jax.vmap(f))(ROWS[:, None] + ROWS * x),
    "grad of scan": lambda f: jax.grad(scanned(f)),
    "grad of export": lambda f: jax.grad(exported(f)),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transformations_nest(layer, name):
    found = TRANSFORMS[name](lambda x: layer(x, 2)[0])(X)
    expected = jax.jit(TRANSFORMS[name](lambda x: 2 * jnp.sin(x * W).sum()))(X)
    assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


def test_an_export_may_map_over_a_symbolic_size(layer):
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rows, 3"), np.float32)
    artifact = jax.export.export(jax.jit(jax.vmap(lambda x: layer(x, 1)[0])))(rows)
    assert_allclose(artifact.call(ROWS), np.sin(ROWS * W).sum(1), rtol=1e-5)


def test_variables_go_by_keyword(layer):
    variables = gradc.parse(LAYER).variables
    gradients = jax.grad(lambda variables: layer(n=1, x=X, **variables)[0])(variables)
    assert_allclose(gradients["w"], X * np.cos(X * W), rtol=1e-5)


def test_a_traced_argument_of_the_wrong_type_is_named(layer):
    with pytest.raises(gradc.Error, match=r"'x' must be f32\[3\], but .* is f32\[2,3\]"):
        jax.jit(layer)(ROWS, 1)


def test_64_bit_types_leave_the_configuration_alone():
    f = gradc.as_jax(gradc.parse("input x: f64[]\ny = (x + 1e-10 - x) * x\noutput y"))
    (eager,), (traced,) = f(np.float64(1)), jax.jit(f)(1.0)
    assert (eager.dtype, traced.dtype) == (np.float64, np.float32)
    assert_allclose([eager, traced], 1e-10, rtol=1e-5)
    with jax.enable_x64(True):
        slope = jax.grad(lambda x: f(x)[0])(1.0)
    assert slope.dtype == np.float64
    assert not jax.config.jax_enable_x64


def test_complex_gradients_follow_jax():
    f = gradc.as_jax(gradc.parse("input z: c64[]\ny = Real(z * z * z)\noutput y"))
    assert_allclose(jax.grad(lambda z: f(z)[0])(1 + 2j), 3 * (1 + 2j) ** 2)


def test_grad_passes_through_an_unbounded_loop():
    doubling = """
input x: f32[]
def small(y) {
    return y < 10.0
}
def grow(y) {
    return y * x
}
y = While(x, cond=small, body=grow)
output y
"""
    f = gradc.as_jax(gradc.parse(doubling))
    slope = jax.grad(lambda x: f(x)[0])
    assert_allclose(jax.vmap(slope)(jnp.array([2.0, 4.0])), [4 * 2**3, 2 * 4])
    assert_allclose(jax.grad(slope)(2.0), 12 * 2**2)


def test_one_export_holds_each_platforms_tuning():
    source = """
input x: f32[1, 8, 8, 2]
y = MaxPool(x, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID")
output y
"""
    f = gradc.as_jax(gradc.parse(source))
    slope, x = jax.jit(jax.grad(lambda x: f(x)[0].sum())), np.zeros((1, 8, 8, 2), np.float32)
    cpu, tpu = (jax.export.export(slope, platforms=[name])(x) for name in ("cpu", "tpu"))
    assert "select_and_scatter" in tpu.mlir_module()
    assert "select_and_scatter" not in cpu.mlir_module()


def test_rows_share_one_product_for_a_weights_gradient():
    module = gradc.parse("input x: f32[1, 3]\nparam w: f32[3, 5]\ny = Tanh(x @ w)\noutput y")
    w, rows = np.linspace(-1, 1, 15, dtype=np.float32).reshape(3, 5), ROWS[:, None]

    def curvature(f):
        slope = jax.grad(lambda w: jax.vmap(f, (0, None))(rows, w)[0].sum())
        assert "2x3x5xf32" not in jax.jit(slope).lower(w).as_text()
        return jax.jit(jax.grad(lambda w: (slope(w) ** 2).sum()))(w)

    expected = curvature(lambda x, w: [jnp.tanh(x @ w)])
    assert_allclose(curvature(gradc.as_jax(module)), expected, rtol=1e-4)
