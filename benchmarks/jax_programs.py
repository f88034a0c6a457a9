"""JAX programs through `gradc.differentiable`, beside what JAX's own libraries offer.

    python -m benchmarks.jax_programs [solver] [layers]

It needs the extra `jax-libraries`. Contenders take turns, and each one's best round counts.
"""

from __future__ import annotations

import functools
import sys
import timeit
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from runpy import run_path
from typing import Any

import equinox as eqx
import equinox.internal
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

import gradc

Apply = Callable[[Any, jax.Array], jax.Array]
_ROUNDS, _ROUND_SECONDS = 40, 0.03
_MOST_STEPS = 4096  # Equinox needs a bound, or a number of checkpoints. This is Diffrax's default.


def _milliseconds(contenders: Mapping[str, Callable[[], Any]]) -> dict[str, float]:
    def seconds(run: Callable[[], Any], number: int) -> float:
        return timeit.timeit(lambda: jax.block_until_ready(run()), number=number) / number

    for run in contenders.values():
        seconds(run, 1)  # It compiles.
    numbers = {name: 1 + int(_ROUND_SECONDS / seconds(run, 1)) for name, run in contenders.items()}
    rounds = [
        {name: seconds(run, numbers[name]) for name, run in contenders.items()}
        for _ in range(_ROUNDS)
    ]
    return {name: 1e3 * min(times[name] for times in rounds) for name in contenders}


def solver() -> None:
    solve = run_path(str(Path(__file__).parents[1] / "examples" / "adaptive_solver.py"))["solve"]
    checkpointed = functools.partial(
        equinox.internal.while_loop, kind="checkpointed", max_steps=_MOST_STEPS
    )

    def loss(damping: jax.Array, *loop: Any) -> jax.Array:
        return jnp.sum(solve(damping, *loop) ** 2)

    with jax.enable_x64(True):
        functions = {
            "forward, JAX": loss,
            "gradient, gradc": jax.grad(gradc.differentiable(loss)),
            "gradient, Equinox": jax.grad(lambda damping: loss(damping, checkpointed)),
        }
        damping = jnp.array(1.4, float)
        runs = {name: functools.partial(jax.jit(f), damping) for name, f in functions.items()}
        np.testing.assert_allclose(runs["gradient, gradc"](), runs["gradient, Equinox"](), 1e-9)
        times = _milliseconds(runs)
    print("| adaptive solver | ms | forward runs |\n| --- | --- | --- |")
    for name, time in times.items():
        print(f"| {name} | {time:.3f} | {time / times['forward, JAX']:.1f} |")


def _flax_models(key: jax.Array) -> Iterator[tuple[str, Apply, Any, jax.Array]]:
    pool = functools.partial(nn.max_pool, window_shape=(2, 2), strides=(2, 2))
    models = {
        "MLP": ([nn.Dense(512), nn.relu, nn.Dense(512), nn.relu, nn.Dense(10)], (128, 784)),
        "convolution": ([nn.Conv(32, (3, 3)), nn.relu, pool, nn.Conv(64, (3, 3))], (16, 28, 28, 3)),
        "attention": ([nn.LayerNorm(), nn.MultiHeadDotProductAttention(4)], (8, 128, 128)),
    }
    for name, (layers, shape) in models.items():
        model, x = nn.Sequential(layers), jax.random.normal(key, shape)
        yield f"Flax {name}", model.apply, model.init(key, x), x


def _equinox_models(key: jax.Array) -> Iterator[tuple[str, Apply, Any, jax.Array]]:
    convolutions = [
        eqx.nn.Conv2d(3, 32, 3, padding=1, key=key),
        eqx.nn.Lambda(jax.nn.relu),
        eqx.nn.MaxPool2d(2, 2),
        eqx.nn.Conv2d(32, 64, 3, padding=1, key=key),
    ]
    models = {
        "MLP": (eqx.nn.MLP(784, 10, 512, 2, key=key), 1, (128, 784)),
        "convolution": (eqx.nn.Sequential(convolutions), 1, (16, 3, 28, 28)),
        "attention": (eqx.nn.MultiheadAttention(4, 128, key=key), 3, (8, 128, 128)),
    }

    def apply(rest: Any, count: int, arrays: Any, x: jax.Array) -> Any:
        return jax.vmap(eqx.combine(arrays, rest))(*[x] * count)

    for name, (model, count, shape) in models.items():
        arrays, rest = eqx.partition(model, eqx.is_array)
        x = jax.random.normal(key, shape)
        yield f"Equinox {name}", functools.partial(apply, rest, count), arrays, x


def _steps(apply: Apply, parameters: Any, x: jax.Array) -> dict[str, Callable[[], Any]]:
    def loss(parameters: Any, x: jax.Array) -> jax.Array:
        return jnp.mean(apply(parameters, x) ** 2)

    losses = {"JAX": loss, "gradc": gradc.differentiable(loss)}
    return {
        name: functools.partial(jax.jit(jax.value_and_grad(function)), parameters, x)
        for name, function in losses.items()
    }


def layers() -> None:
    print("| loss and gradients | JAX, ms | gradc, ms | ratio |\n| --- | --- | --- | --- |")
    key = jax.random.key(0)
    for name, apply, parameters, x in (*_flax_models(key), *_equinox_models(key)):
        steps = _steps(apply, parameters, x)
        close = functools.partial(np.testing.assert_allclose, rtol=1e-3, atol=1e-5)
        jax.tree.map(close, steps["gradc"](), steps["JAX"]())
        theirs, ours = _milliseconds(steps).values()
        print(f"| {name} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    for part in (solver, layers):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
