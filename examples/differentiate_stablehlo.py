"""Differentiates a function that JAX exported. JAX has no reverse mode for this loop."""

import jax
import numpy as np

import gradc


def square_root(a: jax.Array) -> jax.Array:
    def improve(x: jax.Array) -> jax.Array:
        return (x + a / x) / 2

    return jax.lax.while_loop(lambda x: abs(x * x - a) > 1e-5, improve, a)


stablehlo = jax.export.export(jax.jit(square_root))(np.float32(1)).mlir_module()
root, slope = gradc.compile(gradc.grad(gradc.parse(stablehlo), wrt=["arg0"]))(4.0)
print(f"sqrt(4) = {root:.3f}, with slope {slope:.3f}")
assert np.isclose(slope, 0.25)
