"""The time and memory of the gradient of a loop whose trip count has no bound.

    python -m benchmarks.loops

Keeping every iteration's state would take 16 KiB an iteration, or 1.5 GiB for the longer run.
"""

from __future__ import annotations

import multiprocessing
import timeit
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import gradc

from .contenders import peak_megabytes
from .report import loop_table

_TRIPS = (1_000, 100_000)
_SIZE = 4096
_PROGRAM = f"""
input start: f32[{_SIZE}]
input rate: f32[]
input iterations: i32[]

def unfinished(iteration, x) {{
    return iteration < iterations
}}

def advance(iteration, x) {{
    return iteration + 1, x + rate * x * (1 - x)
}}

_, end = While([0, start], cond=unfinished, body=advance)
total = Sum(end, [0])
output total
"""


def _measure_one(iterations: int) -> dict[str, float]:
    module = gradc.parse(_PROGRAM)
    forward = gradc.compile(module, cache=False)
    gradient = gradc.compile(gradc.grad(module, ["start", "rate"]), cache=False)
    start = np.linspace(0.1, 0.9, _SIZE, dtype=np.float32)
    inputs = start, np.float32(1 / iterations), np.int32(iterations)
    # The steps follow the logistic equation for one unit of time, which has a closed form.
    expected = np.e / (1 + (np.e - 1) * start) ** 2
    np.testing.assert_allclose(gradient(*inputs)[1], expected, rtol=1e-2)
    forward_s = min(timeit.repeat(lambda: np.asarray(forward(*inputs)[0]), number=1, repeat=3))
    gradient_s = min(timeit.repeat(lambda: np.asarray(gradient(*inputs)[1]), number=1, repeat=3))
    return {
        "iterations": iterations,
        "forward_ms": 1e3 * forward_s,
        "gradient_ms": 1e3 * gradient_s,
        "peak_mb": peak_megabytes(),
    }


def measure() -> list[dict[str, float]]:
    """A new process for each count, so that each has a peak of its own."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        return list(pool.map(_measure_one, _TRIPS))


if __name__ == "__main__":
    print(loop_table(measure()))
