"""The branch that Select did not choose contributes exactly 0, in both modes and at every order."""

import itertools

import numpy as np
import pytest
from harness import assert_close, run

# Only the last element takes the branch. At the others it is infinite or NaN, or its slope is.
X = np.array([0.0, -1.0, -1000.0, 0.5])
MODES = {"reverse": "grad", "forward": "jvp"}


def derivatives(y, orders, **inputs):
    """The derivatives of y in x, one for each sequence of modes. All ops are elementwise."""
    lines = [f"input {name}: {dtype}[{len(array)}]" for name, (dtype, array) in inputs.items()]
    lines.append(f"d = {y}")
    names = ["_".join(["d", *modes]) for modes in orders]
    for modes, name in zip(orders, names, strict=True):
        lines.append(f"{name} = {MODES[modes[-1]]}({name.rpartition('_')[0]}, x)")
    lines.append(f"output {', '.join(names)}")
    return run("\n".join(lines), *(array for _, array in inputs.values()))


def up_to(order):
    return [modes for n in range(1, order + 1) for modes in itertools.product(MODES, repeat=n)]


@pytest.mark.parametrize(
    ("branch", "expected"),
    [
        ("Sqrt(x)", [0.5**0.5, -(0.5**0.5), 3 * 0.5**0.5]),
        ("x * Log(x)", [1 + np.log(0.5), 2, -4]),
        ("1 / x", [-4, 16, -96]),
        ("x ** 1.5", [1.5 * 0.5**0.5, 0.75 * 2**0.5, -0.75 * 2**0.5]),
        ("Exp(-x) * Exp(-x)", np.exp(-1) * np.array([-2, 4, -8])),
        ("Softplus(Log(x))", [1 / 1.5, -1 / 1.5**2, 2 / 1.5**3]),
        ("Tanh(Log(x))", [1.28, 0.512, -7.3728]),
    ],
)
def test_unchosen_branch_has_no_derivative_of_any_order(branch, expected):
    orders = up_to(3)
    results = derivatives(f"SelectV2(x > 0, {branch}, 0)", orders, x=("f64", X))
    for modes, result in zip(orders, results, strict=True):
        assert result[:3].tolist() == [0, 0, 0], modes
        assert_close(result[3], expected[len(modes) - 1])


def test_chosen_branch_keeps_its_derivatives_beside_a_singular_one():
    orders = up_to(3)
    results = derivatives("Select(x <= 0, x * x * x, Log(x))", orders, x=("f64", X))
    expected = [[0, 3, 3e6, 2], [0, -6, -6e3, -4], [6, 6, 6, 16]]
    for modes, result in zip(orders, results, strict=True):
        assert_close(result, expected[len(modes) - 1])


def test_cotangent_that_is_zero_by_chance_does_not_hide_the_next_derivative():
    # The square's cotangent, 2 log x, is 0 at x = 1.
    y, orders = "Square(SelectV2(x > 0, Log(x), 0))", up_to(3)
    results = derivatives(y, orders, x=("f64", np.array([1.0, 0.0])))
    for modes, result in zip(orders, results, strict=True):
        assert_close(result, [[0, 2, -6][len(modes) - 1], 0])


def test_complex_branch_is_masked():
    y, orders = "SelectV2(NotEqual(x, 0), Log(x), 0)", up_to(2)
    results = derivatives(y, orders, x=("c128", np.array([0, 2 + 0j])))
    for modes, result in zip(orders, results, strict=True):
        assert_close(result, [0, [0.5, -0.25][len(modes) - 1]])


def test_shared_weight_counts_only_chosen_elements():
    program = """
        input x: f64[4]
        input w: f64[]
        y = SelectV2(x > 0, Square(w * Log(x)), 0)
        dw = grad(y, w)
        ddw = grad(dw, w)
        output dw, ddw
    """
    assert_close(run(program, X, 3.0), np.log(0.5) ** 2 * np.array([6, 2]))


def test_singular_slope_of_a_chosen_element_is_not_hidden():
    (slope,) = derivatives("SelectV2(x >= 0, Log(x), 0)", [("reverse",)], x=("f64", X))
    assert slope.tolist() == [np.inf, 0, 0, 2]


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ("Acos(ClipByValue(x, -0.25, 1) * 4)", None),
        ("Relu(x) ** 0.5", [0.5**0.5, -(0.5**0.5)]),
        ("Maximum(Log(Relu(x)), -100)", [2, -4]),
        ("Asin(Minimum(Square(x - 1.125), 1))", None),
    ],
)
def test_an_active_clamp_has_no_slope_beside_a_steep_op(y, expected):
    orders = up_to(2)
    results = derivatives(y, orders, x=("f64", X))
    for modes, result in zip(orders, results, strict=True):
        assert result[1:3].tolist() == [0, 0], modes
        if expected:
            assert_close(result[3], expected[len(modes) - 1])


def test_the_slope_of_a_half_precision_power_may_be_out_of_range():
    (slope,) = derivatives("x ** -0.5 * 0.001", [("reverse",)], x=("f16", np.float16([1e-4])))
    assert_close(slope, [-500])
