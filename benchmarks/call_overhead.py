"""The cost of calling a compiled module, beside that of `jax.jit`, on a tiny graph.

python benchmarks/call_overhead.py
"""

from __future__ import annotations

import timeit
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

import gradc

PROGRAM = """
input x: f32[4]
input y: f32[4]
z = x * y + x
output z
"""
CALLS = 500
ROUNDS = 40


def microseconds(functions: Sequence[Callable[..., Any]], x: Any) -> list[float]:
    """The best round of each. They take turns, so that a busy moment does not hit just one."""
    timers = [timeit.Timer(lambda f=f: f(x, x)[0].block_until_ready()) for f in functions]  # type: ignore[misc]
    rounds = [[timer.timeit(CALLS) for timer in timers] for _ in range(ROUNDS)]
    return [1e6 * min(times) / CALLS for times in zip(*rounds, strict=True)]


def main() -> None:
    compiled, jitted = gradc.compile(gradc.parse(PROGRAM)), jax.jit(lambda x, y: (x * y + x,))
    host = np.ones(4, np.float32)
    print(f"{'arguments':14}{'gradc':>10}{'jax.jit':>10}{'ratio':>8}")
    for kind, x in (("JAX arrays", jax.device_put(host)), ("NumPy arrays", host)):
        ours, theirs = microseconds([compiled, jitted], x)
        print(f"{kind:14}{ours:7.1f} us{theirs:7.1f} us{ours / theirs:8.2f}")


if __name__ == "__main__":
    main()
