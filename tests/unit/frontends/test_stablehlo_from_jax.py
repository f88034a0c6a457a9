"""Modules that JAX exports give JAX's values and gradients."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import assert_close, run_passes
from jax import lax

import gradc
from gradc.compiler.ir import walk
from gradc.runtime.executable import Executable

X = np.random.default_rng(0).uniform(0.2, 0.9, (4, 5, 3)).astype(np.float32)
QUICK = {"xla_backend_optimization_level": 0, "xla_llvm_disable_expensive_passes": True}
ROWS = np.int32([3, 0, 3, 7, -1])
STARTS = np.int32([[0, 1], [3, 4], [1, -2], [1, 1]])


def windows(x):
    return jax.vmap(lambda start: lax.dynamic_slice(x, (start[1], start[0], 1), (2, 3, 2)))(STARTS)


def add_windows(x):
    numbers = lax.ScatterDimensionNumbers((0, 2), (2,), (1, 0))
    return lax.scatter_add(x, STARTS, jnp.moveaxis(x[:, :2, :2], 0, 1), numbers)


def recurrence(x):
    def step(state, row):
        state = jnp.tanh(state * row + 1)
        return state, state.sum(0)

    return lax.scan(step, x[0], x)[1] * lax.scan(step, x[1], x, reverse=True)[1]


def convolve(x):
    kernel = x[:2, :2, None, :].repeat(2, 3)
    numbers = ("NHWC", "HWIO", "NCHW")
    return lax.conv_general_dilated(
        x[None], kernel, (1, 2), [(1, 0), (2, 1)], (2, 1), (1, 2), numbers, 3
    )


def pool(x):
    return lax.reduce_window(x, -np.inf, lax.max, (2, 2, 1), (2, 1, 1), "SAME")


def solve(x):
    factor = jnp.linalg.cholesky(x.mT @ x + jnp.eye(3))
    return jax.scipy.linalg.cho_solve((factor, True), x.mT)


def sharded(x):
    mesh = jax.make_mesh((1,), ("a",), axis_types=(jax.sharding.AxisType.Auto,))
    return lax.with_sharding_constraint(x * x, jax.NamedSharding(mesh, jax.P("a")))


FUNCTIONS = {
    "gather": lambda x: x.at[ROWS, 1:3].get(mode="clip") + x[:, ROWS[:2], 0].sum(),
    "gather_windows": windows,
    "gather_batched": lambda x: jnp.take_along_axis(x, jnp.argsort(x, 1), 1),
    "scatter": lambda x: x.at[ROWS[:4]].add(x * x).at[1, :, 2].set(x[0, :, 0]),
    "scatter_windows": add_windows,
    "scatter_batched": lambda x: jax.vmap(lambda r, i: r.at[i].max(r[0] * 2))(x, ROWS[:4]),
    "reductions": lambda x: x.max(0) * x.prod(0) + x.argmin(0),
    "reduce_any_body": lambda x: lax.reduce(x, np.float32(0), lambda a, b: a + b + a * b, (0, 1)),
    "cumulative": lambda x: jnp.cumsum(x, 0) + lax.cummax(x, 1, True) + lax.cumlogsumexp(x, 2),
    "pool": pool,
    "pool_gradient": lambda x: jax.grad(lambda x: jnp.sum(pool(x) ** 3))(x),
    "convolution": convolve,
    "sort": lambda x: jnp.sort(x, 0) + lax.sort((jnp.round(x), -x), dimension=1, num_keys=2)[1],
    "top_k": lambda x: lax.top_k(x, 2)[0] * lax.approx_min_k(x, 2)[0],
    "relu_at_0": lambda x: jax.nn.relu(x - x[0]),
    "scan": recurrence,
    "switch": lambda x: lax.switch(jnp.int32(x[0, 0, 0] > 0), [jnp.sin, jnp.exp, jnp.cos], x),
    "chlo": lambda x: lax.erf(x) + lax.asin(x) + lax.lgamma(x) + lax.clamp(0.4, x, 0.7),
    "fft": lambda x: jnp.abs(jnp.fft.rfft2(x)),
    "half": lambda x: jnp.einsum(
        "abc,dbc", *[x.astype(jnp.bfloat16)] * 2, preferred_element_type="f"
    ),
    "sharded": sharded,
    "lapack": solve,
}


def exported(function, *arguments):
    return jax.export.export(jax.jit(function))(*arguments)


def read(function, *arguments):
    return gradc.parse(exported(function, *arguments).mlir_module())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients(name, tmp_path):
    function = FUNCTIONS[name]
    (tmp_path / "f").write_bytes(exported(function, X).mlir_module_serialized)
    module = gradc.load(tmp_path / "f")
    dy = np.random.default_rng(1).normal(size=module.outputs["result0"].shape).astype(np.float32)
    y, dx = Executable(gradc.vjp(module, "arg0"), 1, quick=True)(X, dy)
    expected = jax.jit(
        lambda x: (function(x), jax.vjp(function, x)[1](dy)[0]), compiler_options=QUICK
    )(X)
    tolerance = 2e-2 if name == "half" else 1e-4
    np.testing.assert_allclose(y, expected[0], tolerance, tolerance)
    np.testing.assert_allclose(dx, expected[1], tolerance, tolerance)


def test_a_counted_loop_becomes_a_scan_over_rows():
    main = run_passes(read(recurrence, X), ["slice-loops"]).main
    assert [op.attrs["scanned"] for op in main.ops if op.name == "gradc.scan"] == [1, 1]
    assert not {"gradc.read_at", "gradc.write_at"} & {op.name for op in walk(main)}


def test_a_loop_that_jax_cannot_differentiate():
    module = read(lambda x: lax.while_loop(lambda y: y < 100, lambda y: y * x, x), np.float32(3))
    assert [*map(float, gradc.compile(gradc.grad(module, "arg0"))(3.0))] == [3**5, 5 * 3**4]


def test_a_scatter_with_any_body_meets_repeated_indices_in_turn():
    module = read(lambda x: x.at[np.int32([1, 1, 9])].apply(jnp.square), np.float32([2, 3]))
    y, dx = gradc.compile(gradc.grad(module, "arg0"))([2, 3])
    assert_close(y, np.float32([2, 81]))
    assert_close(dx, np.float32([1, 108]))


def test_an_export_for_any_batch_size_takes_the_size_that_is_given():
    def function(x):
        return jnp.mean(x.reshape(-1, 15) * jnp.arange(x.shape[0])[:, None], 0)[1:]

    any_batch = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 5, 3"), np.float32)
    module = gradc.parse(exported(function, any_batch).mlir_module(), inputs={"arg0": X})
    y, dx = gradc.compile(gradc.grad(module, "arg0"))(X)
    assert_close(y, function(X))
    assert_close(dx, jax.grad(lambda x: function(x).sum())(X))


def test_a_custom_call_runs_and_is_refused_by_name():
    matrix = np.float32([[2, 1], [1, 2]])
    module = read(lambda a, x: jnp.linalg.eigvals(a).real * x, matrix, np.float32(1))
    assert_close(gradc.compile(gradc.grad(module, "arg1"))(matrix, 1.0)[1], np.float32(4))
    with pytest.raises(gradc.UnsupportedError, match="the custom call @lapack_sgeev_ffi"):
        gradc.lower(gradc.grad(module, "arg0"))
