"""Squares of magnitudes at 0, and log-sums over -inf, have their true derivatives."""

import numpy as np
import pytest
from differences import Differences
from harness import assert_close, run

import gradc
from gradc.autodiff.derivatives import FORWARD_RULES, RULES
from gradc.passes.pipeline import Stage, run_pipeline

Z = np.array([[0, 1 + 2j, 0], [0, 0, 0]])
MAGNITUDE = "m = ComplexAbs(x, Tout=f64)\n"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    "body",
    [
        "y = Square(m)",
        slow("y = m ** 2"),
        slow("y = m * [1.0, 2.0, 3.0] / 4 * m"),
        slow("y = Log1p(m * ComplexAbs(x, Tout=f64))"),
        slow("y = Square(Reshape(Identity(m)[:, 1:], [4]) / 3)"),
        slow("y = L2Loss(m)"),
        slow('y = Einsum([m, Transpose(m, [1, 0])], equation="ij,ji->i")'),
        slow("y = Square(Abs(Real(x, Tout=f64)))"),
        slow("y = Square(Sqrt(Sum(m * m, [1])))"),
        slow("y = Square(EuclideanNorm(x, [1]))"),
    ],
)
def test_square_of_a_magnitude(body):
    Differences(MAGNITUDE + body, Z).check(Z)


def test_a_product_of_different_elements_is_left_alone():
    z = np.array([[1, 2j], [3 + 1j, -2]])
    Differences(MAGNITUDE + "y = m * Transpose(m, [1, 0])", z, order=1).check(z)


def test_a_magnitude_that_a_later_derivative_is_taken_for_gets_its_own():
    program = "input x: f64[]\nm = Abs(x)\nd = grad(Square(m), x)\ndd = grad(d, m)\noutput d, dd"
    assert run(program, -3.0) == [-6, -2]


def test_a_stopped_magnitude_stays_stopped():
    program = "input x: f64[]\nm = Abs(x)\nd = grad(m * StopGradient(m), x)\noutput d"
    assert run(program, -3.0) == [-3]


@pytest.mark.parametrize(("op", "expected"), [("Abs", 12), ("Identity", -12), ("Square", -2)])
def test_a_registered_gradient_is_not_bypassed(op, expected, monkeypatch):
    monkeypatch.setitem(RULES, op, RULES[op])
    monkeypatch.setitem(FORWARD_RULES, op, None)
    gradc.register_gradient(op, lambda _, dy: dy + dy)
    program = "input x: f64[]\nd = grad(Square(Identity(Abs(x))), x)\noutput d"
    assert run(program, -3.0) == [expected]


def test_the_forward_ops_stay_in_the_gradient():
    module = gradc.grad(gradc.parse("input x: c64[2]\ny = Square(ComplexAbs(x))\noutput y"), "x")
    square = run_pipeline(module, until=Stage.GRAD).main.results[0].op
    assert [square.name, square.operands[0].op.name] == ["Square", "ComplexAbs"]


LOG_SUMS = """
def logsumexp(terms) {
    top = Max(terms, [-1], keep_dims=true)
    shift = StopGradient(SelectV2(IsFinite(top), top, 0))
    return Log(Sum(Exp(terms - shift), [-1])) + shift[..., 0]
}
masked = x + Log(Const([[0, 0, 0], [0, 1, 1], [1, 0, 1]], dtype=f64))
"""


@pytest.mark.parametrize(
    "body",
    [
        "y = logsumexp(logsumexp(masked) / (2 + x[0, 0]))",
        slow("y = logsumexp(masked)[1:]"),
        slow("y = Softplus(Log(Exp(masked[0]) + Exp(masked[1])))"),
        slow("y = Exp(Log(Exp(masked) @ Exp(Transpose(masked, [1, 0]))))"),
        slow("y = Log(Cumsum(Exp(masked), 1))[1, 1:]"),
        slow("y = logsumexp(Log(Sum(Exp(x) * [[0.0], [1.0], [1.0]], [1])))"),
        slow("s = Sum(Exp(masked), [1])\ny = Exp(Log(s)) + Exp(Log(s * s))"),
        slow("y = Softmax(masked[1:] * Exp(x[0, 0]))"),
        slow("y = LogSoftmax(masked[1:] / (2 + x[0, 0]))[:, 2]"),
        slow("y = Exp(CumulativeLogsumexp(masked, 1, exclusive=true, reverse=true))"),
    ],
)
def test_log_sums_over_minus_infinity(body):
    x = np.linspace(-0.5, 0.5, 9).reshape(3, 3)
    Differences(LOG_SUMS + body, x).check(x)


def test_a_sum_that_underflows_is_not_taken_for_empty():
    program = """
        input x: f32[2]
        y = Log(Sum(Exp(x), [0]))
        reverse = grad(y, x)
        forward = jvp(y, x)
        output reverse, forward
    """
    assert all(np.isnan(slope).all() for slope in run(program, np.float32([-200, -np.inf])))
    for slope in run(program, np.float32([-np.inf, -np.inf])):
        assert_close(slope, np.zeros_like(slope))
