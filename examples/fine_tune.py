"""Fine-tunes an imported model with optax. JAX takes the gradient through `gradc.as_jax`."""

from pathlib import Path

import jax
import numpy as np
import optax

import gradc

# Any file that gradc reads will do, such as a SavedModel.
module = gradc.load(Path(__file__).with_name("regressor.txt"))
model = gradc.as_jax(module)
optimizer = optax.adam(0.03)


def loss_of(weights: dict[str, jax.Array], x: jax.Array, target: jax.Array) -> jax.Array:
    (prediction,) = model(x, **weights)
    return ((prediction - target) ** 2).mean()


@jax.jit
def step(
    weights: optax.Params, state: optax.OptState, x: jax.Array, target: jax.Array
) -> tuple[optax.Params, optax.OptState, jax.Array]:
    loss, gradients = jax.value_and_grad(loss_of)(weights, x, target)
    updates, state = optimizer.update(gradients, state)
    return optax.apply_updates(weights, updates), state, loss


x = np.random.default_rng(0).normal(size=(32, 4)).astype(np.float32)
target = np.sin(x[:, :1]) + x[:, 1:2]
weights = {name: module.variables[name] for name in module.trainable}
state = optimizer.init(weights)
for number in range(201):
    weights, state, loss = step(weights, state, x, target)
    if number % 50 == 0:
        print(f"step {number:3}: loss {loss:.4f}")
