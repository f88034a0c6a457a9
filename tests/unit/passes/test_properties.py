"""Random graphs and their derivatives mean the same however they are optimized, run or printed."""

import numpy as np
from harness import assert_close, normal, run_passes
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

import gradc
from gradc.frontends.text.printer import print_module
from gradc.lowering import mlir
from gradc.runtime.executable import Executable

INPUTS = {"a": normal(3, 3), "b": normal(3, 3, seed=1), "row": normal(3), "scalar": normal()}
# Each takes 3x3 matrices to one, and keeps it finite. Many give the optimizer something to remove.
STEPS = [
    "{0} + {1}",
    "{0} - {1} * row",
    "Tanh({0} * {1})",
    "{0} / (2 + Cos({1}))",
    "Sin({0} @ {1})",
    "Cos(MatMul({0}, {1}, transpose_a=true))",
    "Exp(-Square({0})) * scalar",
    "Sigmoid({0})",
    "Softmax({0})",
    "Maximum({0}, row)",
    "Relu({0} - 0.25)",
    "SelectV2(a > 0, {0}, {1})",
    "SelectV2(true, {0}, {1})",
    "{0} * 1 - 0",
    "{0} / OnesLike({1}) + ZerosLike({1})",
    "-(-{0})",
    "{0} * Exp(Const([0.5, 0, -1], dtype=f64))",
    "StopGradient({0}) * Sin({1})",
    "Transpose({0}, [1, 0])",
    "Sum(Transpose(Transpose([{0}, {1}], [1, 2, 0]), [0, 2, 1]), [1])",
    "Reshape(Reshape({0}, [9])[::-1], [3, 3])",
    "BroadcastTo(Reshape({0}[1], [3, 1]), [3, 3])",
    "{0} - Mean({1}, [1], keep_dims=true)",
    "{0} * Tanh(Max({1}, [0]))",
    "ConcatV2([{0}[:, 1:], {1}[:, :1]], 1)",
    "Pad({0}[1:], [[1, 0], [0, 0]])",
    "GatherV2({0}, [2, 0, 2], 1)",
]
ENDINGS = [
    "z = grad(y, a)",
    "z = grad(y * y, row)",
    "z = jvp(y, [a, scalar], tangents=[b, 2])",
    "z = grad(Sin(grad(y, a)), b)",
]


@st.composite
def modules(draw):
    lines = [f"input {name}: f64{list(array.shape)}" for name, array in INPUTS.items()]
    names = ["a", "b"]
    for index in range(draw(st.integers(3, 10))):
        step, other = draw(st.sampled_from(STEPS)), draw(st.sampled_from(names))
        lines.append(f"t{index} = {step.format(*draw(st.permutations([names[-1], other])))}")
        names.append(f"t{index}")
    lines += [f"y = {' + '.join(names[-3:])}", draw(st.sampled_from(ENDINGS)), "output y, z"]
    return gradc.parse("\n".join(lines))


def seeded(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def on_xla(module, opt_level=1):
    return Executable(module, opt_level, quick=True)(*INPUTS.values())


def on_the_reference_interpreter(module):
    parsed = mlir.parse_stablehlo(gradc.lower(module).as_text())
    with parsed.context, ir.Location.unknown():
        arguments = [ir.DenseElementsAttr.get(array) for array in INPUTS.values()]
        results = stablehlo.eval_module(parsed, arguments)
        return [np.array(ir.DenseElementsAttr(result)) for result in results]


def assert_same(left, right):
    for actual, expected in zip(left, right, strict=True):
        assert_close(actual, expected)


@seeded(30)
@given(modules())
def test_optimized_code_computes_what_unoptimized_code_does(module):
    assert_same(on_xla(module), on_xla(module, opt_level=0))


@seeded(30)
@given(modules())
def test_xla_agrees_with_the_reference_interpreter(module):
    assert_same(on_xla(module), on_the_reference_interpreter(module))


@seeded(40)
@given(modules(), st.sampled_from([[], ["differentiate"], ["differentiate", "legalize"]]))
def test_printed_text_parses_back(module, passes):
    again = gradc.parse(print_module(run_passes(module, passes)))
    assert (again.inputs, again.outputs) == (module.inputs, module.outputs)
    assert_same(on_the_reference_interpreter(again), on_the_reference_interpreter(module))
