"""Hands a gradient to programs that do not have gradc: as bytecode, and as an export of JAX's."""

import jax
import numpy as np

import gradc

module = gradc.parse("""
input x: f32[3]
param w: f32[3] = [1.0, 2.0, 3.0]
loss = Sum(Square(x * w), [0])
output loss
""")
lowered = gradc.lower(gradc.grad(module, wrt=["w"]))
print(f"{len(lowered.as_bytecode('1.0.0'))} bytes for any consumer of StableHLO 1.0.0 or later")

exported = lowered.as_exported()  # Its `serialize` gives bytes for `jax.export.deserialize`.
loss, gradient = jax.jit(exported.call)(np.ones(3, np.float32), *module.variables.values())
print(f"loss {loss}, gradient {gradient}")
assert gradient.tolist() == [2, 4, 6]
