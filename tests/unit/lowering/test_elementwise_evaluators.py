"""Folding an elementwise primitive with NumPy gives what XLA gives, at the edges too."""

import contextlib
import itertools

import ml_dtypes
import numpy as np
import pytest
from harness import run

import gradc
from gradc.compiler import dtypes
from gradc.compiler.ir import call
from gradc.compiler.module import Module, Parameter
from gradc.compiler.types import TensorType
from gradc.lowering import traits
from gradc.lowering.builder import Builder
from gradc.lowering.folding import evaluate
from gradc.lowering.registry import PRIMITIVES


def edge_values(dtype):
    if dtype == dtypes.BOOL:
        return [False, True]
    if dtypes.is_integer(dtype):
        limits = np.iinfo(dtype)
        small = [0, 1, 2, 7, 8, 31, 32, 63, 64, -1, -2, -7]
        return [limits.min, limits.max, *(number for number in small if number >= limits.min)]
    if dtypes.is_complex(dtype):
        return [1, 0.5 + 0.25j, -2 + 1j, 3 - 2j, -0.3 - 4j]
    return [0.0, -0.0, 1, -1, 0.5, -1.5, 2.5, 300, -300, 6e4, 3e9, -1e19, np.inf, -np.inf, np.nan]


def uses(x, y):
    """Every way to apply an elementwise primitive that folds. Some do not suit the dtype."""
    for name, primitive in PRIMITIVES.items():
        if name in traits.ELEMENTWISE and primitive.evaluate:
            yield name, [x], {}
            yield name, [x, y], {}
    for direction in ("EQ", "NE", "LT", "LE", "GT", "GE"):
        yield "stablehlo.compare", [x, y], {"direction": direction}
    for dtype in dtypes.BY_NAME.values():
        yield "stablehlo.convert", [x], {"dtype": dtype}


def comparable(array):
    return array.astype(np.complex128) if dtypes.is_inexact(array.dtype) else array


@pytest.mark.parametrize(
    "name", ["bool", "i8", "u8", "i32", "i64", "u64", "f16", "bf16", "f32", "f64", "c128"]
)
def test_evaluators_agree_with_xla(name):
    dtype = dtypes.parse(name)
    with np.errstate(over="ignore"):
        inputs = np.array(list(itertools.product(edge_values(dtype), repeat=2)), dtype).T.copy()
    with Builder() as builder:
        params = [builder.parameter(TensorType(dtype, item.shape)) for item in inputs]
        results = []
        for primitive, operands, attrs in uses(*params):
            with contextlib.suppress(gradc.Error):
                results += call(primitive, *operands, **attrs)
        main = builder.finish(results)
    names = tuple(f"y{index}" for index in range(len(results)))
    computed = run(Module(main, (Parameter("x"), Parameter("y")), names), *inputs)
    assert len(computed) > 25
    disagreements = []
    for result, actual in zip(results, computed, strict=True):
        op = result.op
        (folded,) = evaluate(op, inputs[: len(op.operands)])
        agrees = folded == actual
        if dtypes.is_inexact(result.dtype):
            tolerance = float(ml_dtypes.finfo(result.dtype).eps) ** 0.75
            agrees = np.isclose(
                comparable(folded), comparable(actual), tolerance, 0, equal_nan=True
            )
        if op.name == "stablehlo.power" and dtypes.is_integer(dtype):
            # XLA departs from the specification for these exponents, so Pow never passes them.
            agrees |= (inputs[1] < 0) | (inputs[1] > 63)
        for index in np.flatnonzero(~agrees)[:3]:
            use = f"{op.name}{inputs[:, index]} as {result.dtype}"
            disagreements.append(f"{use}: {folded[index]}, not {actual[index]}")
    assert not disagreements, "\n".join(disagreements)
