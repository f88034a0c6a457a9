"""Times each way to compute a convolution on this CPU, to derive the rules that choose one.

    taskset -c 0 python benchmarks/derive_convolutions.py [ROLE ...]

A row is one shape in one role, in microseconds. A star marks the form that
`lowering/targets/cpu/convolutions.py` chooses, and `loss` is its time over the best. One core gives
the steadier figures, and ranks the forms as a busy model does, which has work for every core.
"""

from __future__ import annotations

import statistics
import sys
import timeit
from collections.abc import Callable
from typing import TypeAlias

import jax
import numpy as np

import gradc
from gradc.compiler import dtypes
from gradc.compiler.ir import Value
from gradc.compiler.module import Module, Parameter
from gradc.compiler.types import TensorType
from gradc.lowering.builder import Builder
from gradc.lowering.legalizations.convolutions import STANDARD, Convolution, Method
from gradc.lowering.targets.cpu import dense
from gradc.lowering.targets.cpu.convolutions import choose
from gradc.lowering.targets.cpu.depthwise import SHIFTED
from gradc.lowering.windows import padded_window

Form: TypeAlias = Callable[[Convolution, Value, Value], Value]

# Batch, side of the image, inputs, outputs, side of the filter, stride. No outputs is depthwise.
SHAPES = [
    *((4, 24, 64, 256, 1, 1), (4, 24, 256, 64, 1, 1), (8, 7, 1024, 256, 1, 1)),
    *((4, 3, 2048, 512, 1, 1), (4, 3, 512, 2048, 1, 1), (4, 28, 256, 512, 1, 2)),
    *((4, 48, 16, 96, 1, 1), (4, 48, 96, 24, 1, 1), (4, 64, 16, 4, 1, 1)),
    *((4, 64, 3, 16, 3, 1), (4, 64, 16, 16, 3, 1), (2, 56, 48, 16, 3, 1), (32, 28, 8, 8, 5, 1)),
    *((4, 32, 32, 32, 3, 1), (1, 56, 64, 64, 3, 1), (4, 14, 128, 128, 3, 1)),
    *((4, 8, 256, 128, 3, 1), (16, 7, 256, 256, 3, 1), (4, 6, 256, 256, 3, 1)),
    *((4, 4, 128, 256, 3, 1), (4, 3, 512, 512, 3, 1), (32, 4, 64, 64, 3, 1)),
    *((4, 96, 3, 64, 7, 2), (4, 64, 32, 64, 3, 2), (4, 24, 128, 128, 3, 2)),
    *((4, 12, 256, 256, 3, 2), (4, 16, 64, 128, 2, 2), (8, 32, 32, 64, 4, 2)),
    *((4, 28, 144, 0, 3, 1), (4, 48, 96, 0, 3, 2), (4, 7, 480, 0, 5, 1)),
]
REPEATS = 12


def describe(
    batch: int, side: int, inputs: int, outputs: int, size: int, stride: int
) -> Convolution:
    window = padded_window([side] * 2, [size] * 2, [stride] * 2, "SAME")
    channels, groups = ((inputs, outputs), 1) if outputs else ((1, inputs), inputs)
    shape = (batch, side, side, inputs)
    return Convolution(shape, (size, size, *channels), (0, 3, 1, 2), window, groups)


def forms(conv: Convolution, role: str) -> dict[str, Form]:
    methods = {"standard": STANDARD}
    methods |= {"product": dense.PRODUCT} if conv.groups == 1 else {"shifted": SHIFTED}
    found = {name: getattr(method, role) for name, method in methods.items()}
    if role == "to_filter" and conv.groups == 1:
        found["standard"] = dense.to_filter_by_convolving
        found["transposing"] = dense.to_filter_by_transposing
        found["columns"] = dense.to_filter_by_columns
    return found


def microseconds(conv: Convolution, role: str, form: Form) -> float:
    shapes = {
        "forward": (conv.input_shape, conv.filter_shape),
        "to_input": (conv.filter_shape, conv.output_shape),
        "to_filter": (conv.input_shape, conv.output_shape),
    }[role]
    with Builder() as builder:
        first, second = (builder.parameter(TensorType(dtypes.F32, shape)) for shape in shapes)
        main = builder.finish([form(conv, first, second)])
    function = gradc.compile(Module(main, (Parameter("a"), Parameter("b")), ("c",)), cache=False)
    generator = np.random.default_rng(0)
    arrays = jax.device_put([generator.standard_normal(shape, np.float32) for shape in shapes])
    timer = timeit.Timer(lambda: function(*arrays)[0].block_until_ready())
    return 1e6 * min(timer.repeat(REPEATS, 1))


def compare(shape: tuple[int, ...], role: str) -> float:
    """Prints a row, and returns the chosen form's loss."""
    conv = describe(*shape)
    candidates, chosen = forms(conv, role), getattr(choose(conv), role)
    times = {form: microseconds(conv, role, form) for form in candidates.values()}
    loss = times[chosen] / min(times.values())
    cells = (
        f"{name} {times[form]:6.0f}{'*' if form is chosen else ' '}"
        for name, form in candidates.items()
    )
    print(f"{shape!s:28} loss {loss:4.2f} ", *cells, flush=True)
    return loss


def main() -> None:
    for role in sys.argv[1:] or Method._fields:
        print(f"\n{role}: batch, side, inputs, outputs, filter, stride")
        losses = [compare(shape, role) for shape in SHAPES]
        print(f"geometric mean loss {statistics.geometric_mean(losses):.2f}")


if __name__ == "__main__":
    main()
