"""Ops on tensors that reach XLA's vector loops and library kernels, with NaN and infinities."""

import jax
import numpy as np
import pytest
from harness import assert_close, normal
from numpy.lib.stride_tricks import sliding_window_view
from samples import all_samples
from scipy import special

import gradc
from gradc.compiler import dtypes
from gradc.compiler.module import anonymous_module
from gradc.compiler.sizes import bounded_in
from gradc.lowering.folding import evaluate_ops, flattened
from gradc.passes.vectorize import vectorize

LONG = 8192 + 7  # Past the library's threshold, and no multiple of a vector's length.
SPECIALS = [np.nan, np.inf, -np.inf]
NAMESAKES = """
    Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Erfc Erfinv Exp Expm1 Floor Log Log1p
    Reciprocal Rint Sign Sin Sinh Sqrt Square Tan Tanh
"""
UNARY = {
    op: getattr(np, op.lower(), None) or getattr(special, op.lower()) for op in NAMESAKES.split()
}
ELEMENTWISE = {
    **{f"{op}(x)": function for op, function in UNARY.items()},
    "Sigmoid(x)": special.expit,
    "Rsqrt(x)": lambda x: 1 / np.sqrt(x),
    "Softplus(x)": lambda x: np.logaddexp(x, 0),
    "Relu(x)": lambda x: np.maximum(x, 0),
    "Relu6(x)": lambda x: np.clip(x, 0, 6),
    "Maximum(1 - x, 0)": lambda x: np.maximum(1 - x, 0),
    "Minimum(0.5, x) * 2": lambda x: np.minimum(0.5, x) * 2,
    "ClipByValue(x, -1, 2)": lambda x: np.clip(x, -1, 2),
    "Atan2(x, 2)": lambda x: np.arctan2(x, 2),
    "Pow(1.5, x)": lambda x: 1.5**x,
    "Cast(Cast(x, DstT=i8), DstT=$T)": lambda x: np.trunc(np.nan_to_num(x).clip(-128, 127)),
}


@pytest.fixture(autouse=True)
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def compiled(dtype, shape, calls, opt_level=1):
    lines = [f"input x: {dtype}{list(shape)}", *(f"y{i} = {call}" for i, call in enumerate(calls))]
    lines.append(f"output {', '.join(f'y{i}' for i in range(len(calls)))}")
    return gradc.compile(gradc.parse("\n".join(lines).replace("$T", dtype)), opt_level=opt_level)


def assert_alike(name, actual, expected, tolerance):
    actual, expected = np.asarray(actual), np.asarray(expected).astype(actual.dtype)
    np.testing.assert_allclose(
        actual.astype(complex), expected.astype(complex), tolerance, tolerance, err_msg=name
    )


@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [
        ("f32", 2e-5),
        *(pytest.param(*case, marks=pytest.mark.slow) for case in [("f16", 1e-2), ("bf16", 5e-2)]),
        pytest.param("f64", 1e-10, marks=pytest.mark.slow),
    ],
)
def test_elementwise_ops_alone_and_inside_a_reduction(dtype, tolerance):
    x = (2 * normal(LONG, 2)).astype(dtypes.parse(dtype))
    x[[5, 4000, -1], 0] = x[[9, 6000, -2], 1] = SPECIALS
    for spelling, reduce in {"{}": np.asarray, "Sum({}, [1])": lambda y: y.sum(1)}.items():
        results = compiled(dtype, x.shape, list(map(spelling.format, ELEMENTWISE)))(x)
        for (call, function), result in zip(ELEMENTWISE.items(), results, strict=True):
            terms = function(x.astype(np.float64))
            is_tame = reduce(np.isfinite(terms) & (np.abs(terms) > 20)) == 0  # Or they may cancel.
            assert_alike(spelling.format(call), result[is_tame], reduce(terms)[is_tame], tolerance)


def windows(x):
    return sliding_window_view(x, (3, 3), (1, 2))


WHOLE = {
    "Max(x, [0, 1, 2, 3])": np.max,
    "Min(x, [1, 2])": lambda x: x.min((1, 2)),
    "Max(Abs(x), [3])": lambda x: np.abs(x).max(3),
    "Mean(Relu(x), [0, 1, 2, 3])": lambda x: np.maximum(x, 0).mean(),
    "Sum(x * x, [0, 1, 2])": lambda x: (x * x).sum((0, 1, 2)),
    "Prod(x, [0])": lambda x: x.prod(0),
    "Cumsum(x, 1)": lambda x: x.cumsum(1),
    "Softmax(x)": lambda x: special.softmax(x, -1),
    "x @ Fill([16, 64], $ONE)": lambda x: x @ np.ones((16, 64)),
    'MaxPool(x, ksize=[1,3,3,1], strides=[1,1,1,1], padding="VALID")': lambda x: windows(x).max(
        (4, 5)
    ),
    'MaxPool(x, ksize=[1,32,32,1], strides=[1,1,1,1], padding="VALID")': lambda x: x.max(
        (1, 2), keepdims=True
    ),
    'AvgPool(x, ksize=[1,3,3,1], strides=[1,1,1,1], padding="VALID")': lambda x: windows(x).mean(
        (4, 5)
    ),
    'Conv2D(x, Fill([3, 3, 16, 1], $ONE), strides=[1,1,1,1], padding="VALID")[..., 0]': lambda x: (
        windows(x).sum((3, 4, 5))
    ),
}


@pytest.mark.parametrize("opt_level", [pytest.param(0, marks=pytest.mark.slow), 1])
@pytest.mark.parametrize("dtype", ["f32", pytest.param("f64", marks=pytest.mark.slow)])
def test_reductions_products_and_windows(dtype, opt_level):
    calls = [call.replace("$ONE", "Const(1, dtype=$T)") for call in WHOLE]
    run = compiled(dtype, (2, 32, 32, 16), calls, opt_level)
    for special_value in SPECIALS:
        for index in (0, 1234, -1):
            x = normal(2, 32, 32, 16, dtype=dtypes.parse(dtype))
            x.flat[index] = special_value
            for (call, function), result in zip(WHOLE.items(), run(x), strict=True):
                assert_alike(call, result, function(x.astype(np.float64)), 1e-4)


def test_a_nan_survives_inside_a_jax_program():
    program = (
        f"input x: f32[{LONG}]\nhigh = Max(x, [0])\nloss = Sum(Relu(x), [0])\noutput high, loss"
    )
    function, x = gradc.as_jax(gradc.parse(program)), np.ones(LONG, np.float32)
    x[5] = np.nan
    assert np.isnan(jax.jit(function)(x)).all()
    short = gradc.as_jax(gradc.parse(program.replace(str(LONG), "9")))
    assert np.isnan(jax.vmap(short)(np.tile(x[:9], (1000, 1)))).all()


def with_special(array, value, index):
    changed = array.copy()
    if dtypes.is_float(array.dtype) and array.size:
        changed.flat[index % array.size] = value
    return changed


def short_results(function, rows):
    """From NumPy's evaluators; for a loop or the like, from XLA's code for a short tensor."""
    first = evaluate_ops(function.ops, dict(zip(function.params, rows[0], strict=True)))
    if first is None:
        run = gradc.compile(anonymous_module(function), opt_level=0)
        return [run(*row) for row in rows]
    evaluated = (
        evaluate_ops(function.ops, dict(zip(function.params, row, strict=True))) for row in rows
    )
    return [[arrays[result] for result in function.results] for arrays in evaluated]


def first_samples():
    """For each op that reads a float, its first sample that does."""
    samples = {}
    for sample in all_samples():
        if any(dtypes.is_inexact(x.dtype) and x.size for x in sample.inputs):
            samples.setdefault(sample.op, sample)
    return list(samples.values())


@pytest.mark.slow
@pytest.mark.parametrize("sample", first_samples(), ids=lambda sample: sample.op)
def test_every_op_on_many_rows(sample):
    function = flattened(sample.module().main)
    if bounded_in([result.shape for result in function.results]):
        pytest.skip("results whose sizes depend on data cannot be stacked")
    rows = [sample.inputs]
    # XLA has two solvers. One multiplies by the inverse, and so has NaN for the other's infinities.
    is_solver = "stablehlo.triangular_solve" in function.op_names
    for index, value in enumerate([] if is_solver else SPECIALS):
        for operand in range(len(sample.inputs))[:3]:
            rows.append(list(sample.inputs))
            rows[-1][operand] = with_special(sample.inputs[operand], value, index)
    repeats = -(-LONG // (len(rows) * max(x.size for x in sample.inputs)))
    stacks = [np.stack(column * repeats) for column in zip(*rows, strict=True)]
    long = vectorize(function, len(stacks[0]), range(len(stacks)))
    expected = zip(*short_results(function, rows), strict=True)
    for actual, column in zip(
        gradc.compile(anonymous_module(long))(*stacks), expected, strict=True
    ):
        tolerance = {2: 5e-2, 4: 1e-4}.get(dtypes.real_part(actual.dtype).itemsize, 1e-6)
        assert_close(actual, np.stack(column * repeats), tolerance)
