"""A loop that JAX exports with symbolic sizes, as in a recurrent layer of Keras."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from harness import assert_close, normal

import gradc


@pytest.mark.slow
def test_a_scan_over_a_named_length():
    def recur(xs):
        return jax.lax.scan(lambda h, x: (jnp.tanh(h + x),) * 2, xs[0], xs)[1].sum()

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("steps, batch"), np.float32)
    text = jax.export.export(jax.jit(recur))(spec).mlir_module()
    assert "real_dynamic_slice" in text
    compiled = gradc.compile(gradc.grad(gradc.parse(text), "arg0"))
    xs = normal(4, 3, dtype=np.float32)
    for found, wanted in zip(compiled(xs), jax.value_and_grad(recur)(xs), strict=True):
        assert_close(found, wanted)
