"""Times each layout of a matrix product on this CPU, to derive the rules that choose one.

    taskset -c 0 python benchmarks/derive_products.py

Times are in microseconds, and `chosen` is what `passes/arrange_products.py` makes of the product.
"""

from __future__ import annotations

import time
import timeit
from collections.abc import Callable, Sequence

import jax
import numpy as np

import gradc
from gradc.compiler import dtypes
from gradc.compiler.ir import Value
from gradc.compiler.module import Module, Parameter
from gradc.compiler.types import Shape, TensorType
from gradc.lowering import hlo
from gradc.lowering.builder import Builder
from gradc.lowering.targets.cpu.products import Factor, direct, swapped

Form = Callable[[Value, Value], Value]

# A layer's rows, inputs and outputs.
LAYERS = [
    *((64, 64, 64), (128, 96, 96), (128, 512, 512), (384, 192, 768), (384, 768, 192)),
    *((2048, 128, 512), (2048, 512, 32), (256, 4096, 128), (32, 1024, 1024)),
]
RECURRENCES = [(8, 2048, 512), (16, 512, 128), (48, 768, 192), (64, 256, 256)]
TRIPS = 20
REPEATS = 12


def microseconds(form: Form, shapes: Sequence[Shape], opt_level: int = 0) -> float:
    with Builder() as builder:
        first, second = (builder.parameter(TensorType(dtypes.F32, shape)) for shape in shapes)
        main = builder.finish([form(first, second)])
    module = Module(main, (Parameter("a"), Parameter("b")), ("c",))
    function = gradc.compile(module, opt_level=opt_level, cache=False)
    generator = np.random.default_rng(0)
    arrays = jax.device_put([generator.standard_normal(shape, np.float32) for shape in shapes])
    timer = timeit.Timer(lambda: function(*arrays)[0].block_until_ready(), timer=time.process_time)
    return 1e6 * min(timer.repeat(REPEATS, 1))


def weight_gradient(x: Value, dy: Value) -> Value:
    return hlo.dot_general(x, dy, [0], [0])


def arranged(layout: Callable[[Factor, Factor], Value]) -> Form:
    return lambda x, dy: layout(Factor(x, [], [0]), Factor(dy, [], [0]))


def recurrence(summed_axis: int) -> Form:
    def run(state: Value, weight: Value) -> Value:
        def step(_: Value, state: Value) -> Sequence[Value]:
            product = hlo.tanh(hlo.dot_general(state, weight, [1], [summed_axis]))
            return [hlo.concatenate([product] * (state.shape[1] // product.shape[1]), 1)]

        return hlo.for_loop(TRIPS, step, [state])[0]

    return run


def show(label: object, *columns: float | str) -> None:
    cells = (
        f"{column:>10}" if isinstance(column, str) else f"{column:10.0f}" for column in columns
    )
    print(f"{label!s:20}", *cells, flush=True)


def main() -> None:
    show("a weight's gradient", "standard", "direct", "swapped", "chosen")
    for rows, inputs, outputs in LAYERS:
        shapes = [(rows, inputs), (rows, outputs)]
        forms = [weight_gradient, arranged(direct), arranged(swapped)]
        times = [microseconds(form, shapes) for form in forms]
        show((rows, inputs, outputs), *times, microseconds(weight_gradient, shapes, opt_level=1))
    show("an iteration of a loop", "sums last", "sums first", "chosen")
    for rows, inputs, outputs in RECURRENCES:
        last, first = [(rows, inputs), (outputs, inputs)], [(rows, inputs), (inputs, outputs)]
        times = [microseconds(recurrence(1), last), microseconds(recurrence(0), first)]
        times.append(microseconds(recurrence(1), last, opt_level=1))
        show((rows, inputs, outputs), *(time / TRIPS for time in times))


if __name__ == "__main__":
    main()
