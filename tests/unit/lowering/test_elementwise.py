"""Elementwise ops at kinks, poles and the limits of their dtypes, and what they refuse."""

import numpy as np
import pytest
from harness import Sample, assert_close, run

import gradc

INF, NAN = np.inf, np.nan


def derivatives(y, x, order, dtype="f64"):
    """y and its first derivatives at each element of x."""
    lines = [f"input x: {dtype}[{len(x)}]", f"d0 = {y}"]
    lines += [f"d{n + 1} = grad(d{n}, x)" for n in range(order)]
    lines.append("output " + ", ".join(f"d{n}" for n in range(order + 1)))
    return run("\n".join(lines), x)


@pytest.mark.parametrize(
    ("y", "x", "expected"),
    [
        ("Relu(x)", [0, NAN], [[0, NAN], [0, 0]]),
        ("Relu6(x)", [0, 6], [[0, 6], [0, 0]]),
        ("LeakyRelu(x, alpha=0.5)", [0], [[0], [0.5]]),
        ("Abs(x)", [0], [[0], [0], [0]]),
        ("Maximum(x, 1)", [1, NAN], [[1, NAN], [1, 0]]),
        ("Minimum(1, x)", [1, NAN], [[1, NAN], [0, 1]]),
        ("ClipByValue(x, 0, 1)", [0, 1, 2], [[0, 1, 1], [1, 1, 0]]),
        ("Elu(x)", [-1e-30, 1000], [[0, 1000], [1, 1], [1, 0]]),
        ("Softplus(x)", [-1e4, 0, 1e4], [[0, np.log(2), 1e4], [0, 0.5, 1], [0, 0.25, 0]]),
        ("Sigmoid(x)", [-1e4, 1e4], [[0, 1], [0, 0], [0, 0]]),
        ("x ** 2", [0, -3], [[0, 9], [0, -6], [2, 2], [0, 0], [0, 0]]),
        ("0 ** x", [2], [[0], [0], [0]]),
        ("Xlogy(x, 2)", [0], [[0], [np.log(2)]]),
        ("Xlogy(0, x)", [0, -1], [[0, 0], [0, 0], [0, 0]]),
        ("Xlogy(x, x)", [0], [[0], [0]]),
        ("Xdivy(x, x)", [0], [[0], [0]]),
        ("DivNoNan(1, x)", [0, 2], [[0, 0.5], [0, -0.25], [0, 0.25]]),
        ("MulNoNan(1 / x, 0)", [0], [[0], [0]]),
        ("0 * Sqrt(x)", [0], [[0], [0]]),
        ("1e200 * Atan2(x, 1e200)", [1e200], [[1e200 * np.pi / 4], [0.5]]),
        ("Round(x)", [0.5, 1.5, -2.5], [[0, 2, -2], [0, 0, 0]]),
    ],
)
def test_values_and_derivatives_at_edges(y, x, expected):
    assert_close(derivatives(y, x, len(expected) - 1), expected)


def test_power_has_no_slope_where_it_is_discontinuous():
    program = """
        input x: f64[]
        input y: f64[]
        z = x ** y
        alone = grad(z, x)
        jointly, by_y = grad(z, [x, y])
        output alone, jointly
    """
    assert_close(run(program, 0.0, 0.0), [0, NAN])


def test_half_precision_slope_does_not_overflow_on_the_way():
    _, slope = derivatives("0.001 * Rsqrt(x)", [2.0**-12], 1, "f16")
    assert_close(slope, [-0.0005 * 2**18])


def test_long_half_precision_sum_does_not_stall():
    terms = [np.array([2048], np.float16), *[np.ones(1, np.float16)] * 4]
    assert Sample("AddN", terms).run()[0].tolist() == [2052]


def test_integer_power_reads_the_whole_exponent():
    x = np.array([0, 2, 3, -1, -1, 1, 5], np.int64)
    y = np.array([64, 64, 100, 2**40 + 1, -3, -3, -1], np.int64)
    wrapped = np.uint64(pow(3, 100, 2**64)).astype(np.int64)
    assert_close(Sample("Pow", x, y).run()[0], [0, 0, wrapped, -1, -1, 1, 0])


def test_complex_power_of_zero():
    assert_close(Sample("Pow", np.zeros(2, complex), np.array([2 + 1j, 0])).run()[0], [0, 1])


def test_complex_numbers_are_clipped_part_by_part():
    assert_close(Sample("ClipByValue", np.array(3 - 3j), -1 - 2j, 1 + 2j).run()[0], 1 - 2j)


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (Sample("ReluGrad", np.ones(2), np.ones(1)), r"'gradients' to have shape \[1\]"),
        (Sample("ClipByValue", np.ones(1), np.ones(2), 1.0), r"cannot clip f64\[1\]"),
        (Sample("AddN", [np.ones(2), np.ones(1)]), "needs operands of one shape"),
        (Sample("AccumulateNV2", [np.ones(2)], shape=[3]), r"needs a tensor of shape \[3\]"),
        (Sample("Real", np.ones(2, np.complex128)), "needs Tout=f64"),
        (Sample("FloorDiv", np.ones(2, np.complex64), 2), "FloorDiv does not take c64"),
        (Sample("ApproximateEqual", np.int32([1]), [1]), "compare i32.* with Equal"),
        (Sample("Select", np.ones(3, bool), np.ones((2, 3)), np.ones((2, 3))), "cannot choose"),
    ],
)
def test_bad_operands_are_refused(sample, message):
    with pytest.raises(gradc.Error, match=message):
        sample.module()
