"""Fits a parameter through an adaptive Runge-Kutta solver that is written in plain JAX.

The solver takes as many steps as its error estimate asks for, so `jax.grad` refuses its loop.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import gradc

State = tuple[jax.Array, jax.Array, jax.Array]  # The time, the solution, and the next step's size.
DURATION, TOLERANCE = 5.0, 1e-6


def van_der_pol(y: jax.Array, damping: jax.Array) -> jax.Array:
    position, velocity = y
    return jnp.stack([velocity, damping * (1 - position**2) * velocity - position])


def solve(damping: jax.Array, while_loop: Callable[..., Any] = lax.while_loop) -> jax.Array:
    """The oscillator's last state, by Bogacki and Shampine's method of orders 3 and 2."""

    def advance(state: State) -> State:
        time, y, step = state
        step = jnp.minimum(step, DURATION - time)
        k1 = van_der_pol(y, damping)
        k2 = van_der_pol(y + step / 2 * k1, damping)
        k3 = van_der_pol(y + 3 * step / 4 * k2, damping)
        proposed = y + step * (2 * k1 + 3 * k2 + 4 * k3) / 9
        k4 = van_der_pol(proposed, damping)
        error = jnp.linalg.norm(step * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * k4) / 72) / TOLERANCE
        # The step size is the solver's choice, and no part of the solution.
        following = lax.stop_gradient(step * jnp.clip(0.9 * error ** (-1 / 3), 0.2, 5))
        is_kept = error <= 1
        return jnp.where(is_kept, time + step, time), jnp.where(is_kept, proposed, y), following

    start = jnp.zeros(()), jnp.array([2.0, 0.0]), jnp.full((), 0.01)
    end: State = while_loop(lambda state: state[0] < DURATION, advance, start)
    return end[1]


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    observed = solve(jnp.array(1.5))

    def loss(damping: jax.Array) -> jax.Array:
        return jnp.sum((solve(damping) - observed) ** 2)

    differentiable = gradc.differentiable(loss)
    slope, curvature = jax.jit(jax.grad(differentiable)), jax.jit(jax.hessian(differentiable))

    # Forward mode is the one that JAX has for such a loop.
    damping = jnp.array(1.4, float)
    np.testing.assert_allclose(slope(damping), jax.jacfwd(loss)(damping), rtol=1e-9)
    np.testing.assert_allclose(curvature(damping), jax.jacfwd(jax.jacfwd(loss))(damping), rtol=1e-9)

    for number in range(6):
        damping -= slope(damping) / curvature(damping)
        print(f"Newton step {number}: damping {damping:.8f}")
    np.testing.assert_allclose(damping, 1.5, rtol=1e-5)


if __name__ == "__main__":
    main()
