"""What JAX exports as custom calls, for any platform, runs and is differentiated as gradc's ops."""

import jax
import jax.numpy as jnp
import jax.scipy.linalg
import numpy as np
import pytest
from jax import lax

import gradc
from gradc.runtime.executable import Executable

X = np.random.default_rng(0).normal(size=(2, 4, 3)).astype(np.float32)


def square(x):
    return x[:, 1:]


def with_phases(x):
    return x + 1j * jnp.cos(3 * x)


def flat(*parts):
    joined = jnp.concatenate([part.ravel() for part in parts])
    return jnp.stack([joined.real, joined.imag]).astype(np.float32)


def from_eigh(a, **options):
    vectors, values = lax.linalg.eigh(a, **options)
    return flat(values, vectors * jnp.tanh(values[:, None]) @ vectors.conj().mT)


def from_svd(a, **options):
    u, s, vh = lax.linalg.svd(a, full_matrices=False, **options)
    return flat(s, u @ vh)


def tridiagonal(x):
    below, above = x[..., 0].at[:, 0].set(0), x[..., 2].at[:, -1].set(0)
    return lax.linalg.tridiagonal_solve(below, x[..., 1] + 3, above, x[..., :2])


FUNCTIONS = {
    "solve": lambda x: jnp.linalg.solve(square(x), x.mT),
    "inv": lambda x: flat(jnp.linalg.inv(with_phases(square(x)))),
    "slogdet": lambda x: flat(*jnp.linalg.slogdet(x @ x.mT - jnp.eye(4))),
    "lu_tall": lambda x: flat(*lax.linalg.lu(x)),
    "lu_wide": lambda x: flat(*lax.linalg.lu(x.mT)),
    "cholesky": lambda x: jnp.linalg.cholesky(x.mT @ x),
    "qr_tall": lambda x: flat(*jnp.linalg.qr(with_phases(x))),
    "qr_wide": lambda x: flat(*jnp.linalg.qr(x.mT)),
    "qr_of_a_triangle": lambda x: flat(*jnp.linalg.qr(square(x) - jnp.tril(square(X), -1))),
    "eigh": lambda x: from_eigh(with_phases(square(x))),
    "svd_tall": lambda x: from_svd(with_phases(x)),
    "svd_wide": lambda x: from_svd(x.mT, algorithm=lax.linalg.SvdAlgorithm.QR),
    "lstsq": lambda x: jnp.linalg.lstsq(x[0], x[1])[0],
    "expm": lambda x: jax.scipy.linalg.expm(x[0, 1:]),
    "tridiagonal": tridiagonal,
}
QUICK = [("solve", "cpu"), ("qr_wide", "tpu")]
SLOW = [
    *((name, "cpu") for name in FUNCTIONS if name != "solve"),
    *((name, "cuda") for name in ("lu_tall", "cholesky", "qr_tall", "eigh", "tridiagonal")),
    *(("svd_tall", "cuda"), ("svd_wide", "cuda"), ("lu_wide", "tpu"), ("eigh", "tpu")),
]
CASES = QUICK + [pytest.param(*case, marks=pytest.mark.slow) for case in SLOW]


def read(function, argument=X, platform="cpu", **options):
    unstable = [jax.export.DisabledSafetyCheck.custom_call("lapack_sgesvd_ffi")]
    export = jax.export.export(jax.jit(function), platforms=[platform], disabled_checks=unstable)
    return gradc.parse(export(argument).mlir_module(), **options)


def assert_as_in_jax(module, function, x=X):
    assert "gradc.opaque" not in module.main.op_names
    y = jax.eval_shape(function, x)
    dy = np.random.default_rng(1).normal(size=y.shape).astype(np.float32)
    expected = jax.jit(lambda x: (function(x), *jax.vjp(function, x)[1](dy)))(x)
    found = Executable(gradc.vjp(module, "arg0"), 1, quick=True)(x, dy)
    for mine, jaxs in zip(found, expected, strict=True):
        np.testing.assert_allclose(mine, jaxs, atol=1e-4 * np.abs(jaxs).max())


@pytest.mark.parametrize(("name", "platform"), CASES)
def test_values_and_gradients(name, platform):
    assert_as_in_jax(read(FUNCTIONS[name], platform=platform), FUNCTIONS[name])


@pytest.mark.slow
@pytest.mark.parametrize("platform", ["cpu", "cuda", "tpu"])
def test_values_that_jax_does_not_differentiate(platform):
    def function(x):
        packed, taus = jnp.linalg.qr(x, "raw")
        upper = from_eigh(square(x), lower=False, symmetrize_input=False)[0]
        product = lax.linalg.householder_product(x, x[:, 0, :2])
        return flat(packed, taus, jnp.linalg.qr(x, "complete")[0], upper, product)

    (found,) = Executable(read(function, platform=platform), 1, quick=True)(X)
    np.testing.assert_allclose(found, function(X), atol=1e-4)


def test_a_matrix_function_has_its_derivative_at_equal_eigenvalues():
    def root(a):
        values, vectors = jnp.linalg.eigh(a)
        return vectors * jnp.sqrt(values) @ vectors.T

    a, direction = 4 * np.eye(3, dtype=np.float32), X[0].T @ X[0]
    _, slope = Executable(gradc.vjp(read(root, a), "arg0"), 1, quick=True)(a, direction)
    np.testing.assert_allclose(slope, direction / 4, atol=1e-5)


WITH_ANY_BATCH = {
    "cumsum": lambda x: jnp.cumsum(x, 0) * lax.cummax(x, 0, reverse=True),
    "windows": lambda x: lax.reduce_window(x, 0.0, lax.add, (1, 2, 2), (1, 2, 1), "SAME"),
    "top_k": lambda x: lax.approx_max_k(x, 2)[0] + lax.approx_min_k(x, x.shape[0], 0)[0][..., :2],
    "solve": lambda x: jnp.linalg.solve(square(x), x.mT),
}
ANY_BATCH = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 4, 3"), np.float32)


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_ANY_BATCH)
def test_a_symbolic_batch(name):
    module = read(WITH_ANY_BATCH[name], ANY_BATCH, "tpu")
    y, dx = gradc.compile(gradc.grad(module, "arg0"))(X)
    np.testing.assert_allclose(y, WITH_ANY_BATCH[name](X), 1e-4, 1e-5)
    expected = jax.grad(lambda x: WITH_ANY_BATCH[name](x).sum())(X)
    np.testing.assert_allclose(dx, expected, 1e-4, 1e-4)


def test_random_bits_of_a_dynamic_shape():
    def bits(x):
        return jax.random.bits(jax.random.key(1, impl="rbg"), x.shape)

    (found,) = gradc.compile(read(bits, ANY_BATCH, inputs={"arg0": X}))(X)
    np.testing.assert_array_equal(found, bits(X))
